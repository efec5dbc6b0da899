"""Which attributes of a learner change from stage to stage, and how."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from verigame.proving.tracing import arithmetic, containers, objects
from verigame.proving.tracing.heap import SHARED, is_truth, same
from verigame.proving.tracing.interpreter import Interpreter
from verigame.proving.tracing.play import (
    DRAWN,
    NOW,
    PAYOFFS,
    Field,
    entry_of,
)
from verigame.proving.tracing.values import (
    ACTIONS,
    AXIS,
    UNSET,
    Array,
    Condition,
    Either,
    Instance,
    Number,
    Position,
    Refused,
    Started,
    Unusable,
    Value,
    as_number,
    described,
    is_number,
)
from verigame.symbolic.syntax import (
    ONE,
    REAL,
    STAGE,
    ZERO,
    Node,
    Variable,
    make,
)

_PROBED = "mix", "observe", "act", "_compiled", "feedback", "types", "last_type"
"""The attributes that the engine looks for on a learner."""


@dataclass(frozen=True)
class _Kind:
    """What a field is: a "number", a "truth", an "action", an "array", a "list" or a "tuple"."""

    container: str
    single: bool = True
    whole: bool = field(default=False, compare=False)


def _kind(value: Value) -> _Kind | None:
    if isinstance(value, Array) and isinstance(entry := value.slots.get("entry"), Number):
        container = "tuple" if value.immutable else "list" if value.listed else "array"
        return _Kind(container, value.single, entry.whole)
    if isinstance(value, Array) and entry is UNSET:
        return _Kind("array", value.single)
    if is_number(value):
        return _Kind("number", whole=as_number(value).whole)
    if isinstance(value, Position):
        return _Kind("action", single=False)
    return _Kind("truth") if is_truth(value) else None


def _content(value: Value) -> Value:
    if isinstance(value, Position):  # An action is kept as the mix that plays it.
        return Number(make("delta", ACTIONS, value.node, AXIS()))
    return value.slots.get("entry") if isinstance(value, Array) else value


@dataclass
class _Attribute:
    """An attribute of the learner. It is taken for constant until a stage is seen to change it.

    Then it gets a `kind` and a `variable`, or is `lost` if no one kind fits all its values.
    """

    name: str
    first: Value
    first_kind: _Kind | None
    first_content: Value
    kind: _Kind | None = None
    variable: Variable | None = None
    lost: bool = False
    shared: bool = False

    def widen(self, last: Value) -> None:
        kind, old = _kind(last), self.kind or self.first_kind
        if isinstance(last, Position) and same(self.first, 0) and not self.kind:
            self.first_content = _content(Position(make("first", ACTIONS)))
            old = self.first_kind = kind
        # A placeholder, such as None or 0, may give way to another kind in the first stage.
        if (
            kind != old
            and not self.kind
            and (self.first is None or self.first is UNSET or is_number(self.first))
        ):
            old, self.first_kind = kind, None
        if kind is None or kind != old or _content(last) is UNSET:
            self.lost = True
        else:
            self.kind = replace(kind, whole=kind.whole or bool(old and old.whole))
            sorts = (STAGE,) if kind.single else (STAGE, ACTIONS)
            self.variable = self.variable or Variable(self.name, REAL, sorts)


class TracedLearner:
    """Finds the kinds of a learner's attributes, by tracing a stage until they stop changing."""

    def __init__(self, python: Interpreter, learner: Value) -> None:
        trusting = isinstance(learner, Started)
        while isinstance(learner, Started):
            learner = learner.state
        if not isinstance(learner, Instance):
            raise Refused(f"the learner must be a new object, and this is {described(learner)}")
        for name in _PROBED:
            if isinstance(objects.attribute(learner, name), objects.Getter):
                raise Refused(f"the engine reads `{name}` at any time, so it must be no property")
        trusting |= objects.attribute(learner, "_compiled") is not UNSET
        self.python, self.heap, self.learner, self.trusting = python, python.heap, learner, trusting
        self.owners = {learner: "self"}
        for owner, key in self._places():
            if owner in self.heap.cells:
                owner.slots[key] = self._boxed(owner.slots[key])
            if isinstance(inner := owner.slots[key], Instance):
                self.owners.setdefault(inner, self._name(owner, key))
        names = objects.references(learner)
        self.replaceable = {o for o in self.owners if names[o] == 1 and o in self.heap.cells}
        # An array that an attribute holds only by cases has no field, so it must not change.
        held = (owner.slots[key] for owner, key in self._places())
        own = {*self.owners, *(value for value in held if isinstance(value, Array))}
        for cell in self.heap.cells:
            if cell not in own:
                cell.frozen = "it is not an attribute of the learner, so it hides state"
        self.start, self.attributes = self.heap.snapshot(), dict[tuple[Instance, str], _Attribute]()
        self._note(self._places())
        self._note_sharing()

    def _name(self, owner: Instance, key: str) -> str:
        return self.owners[owner] + f".{key}" * (key != containers.BY_ACTION)

    def _boxed(self, value: Value) -> Value:
        """Between stages a tuple is kept as an object, so that each item is an attribute."""
        if not isinstance(value, tuple):
            return value
        return self.heap.new(Instance({str(k): item for k, item in enumerate(value)}, kind=tuple))

    def _fold_replacements(self) -> None:
        """Treat an object that a new one has replaced as if it had been changed in place.

        No code can tell the difference if neither has another name, as in `self.state = State(…)`.
        """
        end, names = self.heap.snapshot(), objects.references(self.learner)
        waiting, seen = [(self.learner, end[self.learner])], {self.learner}
        for owner, slots in waiting:
            owner.slots = dict(slots)
            for key, old in self.start[owner].items():
                new = self._boxed(slots.get(key))
                if not (isinstance(old, Instance) and isinstance(new, Instance)) or old in seen:
                    continue
                alone = old in self.replaceable and names[new] <= 1 and new in self.heap.cells
                alike = old.kind is new.kind and (
                    old.kind is not tuple or len(new.slots) == len(self.start[old])
                )
                if (new is old and old in self.start) or (alone and alike):
                    owner.slots[key], old.frozen = old, old.frozen or new.frozen
                    waiting.append((old, end.get(new, new.slots)))
                    seen.add(old)

    def _places(self) -> Iterator[tuple[Instance, str]]:
        done = 0
        while done < len(self.owners):
            owner, done = [*self.owners][done], done + 1
            yield from ((owner, key) for key in [*owner.slots])

    def _arrays(self) -> Counter[Array]:
        held = (owner.slots[key] for owner, key in self._places())
        sides = (s for v in held for s in ((v.yes, v.no) if isinstance(v, Either) else (v,)))
        return Counter(side for side in sides if isinstance(side, Array))

    def _note(self, places: Iterable[tuple[Instance, str]]) -> None:
        """Record these attributes as they are at the start, where a class may supply them."""
        for owner, key in places:
            if (owner, key) not in self.attributes:
                plain = not issubclass(owner.kind, dict | list | tuple)
                if plain and not objects.is_slot(objects.in_class(owner.kind, key)):
                    first = objects.attribute(owner, key)
                else:
                    first = owner.slots.get(key, UNSET)
                name = self._name(owner, key)
                self.attributes[owner, key] = _Attribute(name, first, _kind(first), _content(first))

    def _note_sharing(self) -> None:
        """Each attribute gets its own array, so one that may have two names must not change."""
        names = self._arrays()
        for (owner, key), attribute in self.attributes.items():
            if isinstance(array := owner.slots.get(key), Array):
                count = sum(names[alias] for alias in (array, *array.aliases))
                attribute.shared |= count > 1 or bool(array.frozen)

    def begin(self, stage: Variable = NOW) -> None:
        """Put the learner in its symbolic state after `stage` stages."""
        at_first = Condition(make("real", stage()), ZERO)
        self.heap.restore(self.start)
        for (owner, key), a in self.attributes.items():
            if isinstance(a.first, Array) and a.shared:
                a.first.frozen = a.first.frozen or SHARED
            elif isinstance(a.first, Array) and (a.lost or a.kind):
                reason = f"this is a second name for {a.name}, so it hides state"
                for alias in (a.first, *a.first.aliases):
                    alias.slots, alias.frozen = {"entry": Unusable(reason)}, reason
            if a.lost:
                owner.slots[key] = Unusable(
                    f"{a.name} holds different kinds of value at different stages"
                )
            elif a.kind and a.variable:
                value: Value = Number(entry_of(a.variable, stage()), a.kind.whole)
                if a.kind.container == "truth":
                    value = Condition(ONE, value.node)
                elif a.kind.container == "action":
                    value = self.heap.leader(value.node)
                elif a.kind.container != "number":
                    listed, immutable = a.kind.container != "array", a.kind.container == "tuple"
                    entry, value = value, self.heap.array(value, listed, a.kind.single, immutable)
                    value.frozen = SHARED * a.shared
                    if a.first_kind and a.first_content is UNSET:
                        value.slots["entry"] = Either(at_first, UNSET, entry)
                owner.slots[key] = value if a.first_kind else Either(at_first, a.first, value)
        for owner in reversed(self.owners):
            for key, box in owner.slots.items():
                if containers.is_a(box, tuple):
                    owner.slots[key] = tuple(box.slots.values())

    def _stage(self) -> Node:
        python, heap = self.python, self.heap
        returned = python.call(python.attribute(self.learner, "mix"))
        mix = as_number(heap.by_cases(partial(arithmetic.vector, heap), returned)).node
        payoffs = heap.array(Number(entry_of(PAYOFFS)))
        payoffs.frozen = "the engine owns the payoffs that it gives to a state" * self.trusting
        python.call(python.attribute(self.learner, "observe"), Position(DRAWN(NOW())), payoffs)
        self._fold_replacements()
        if self.trusting and self._arrays().keys() & {payoffs, *payoffs.aliases}:
            raise Refused(f"the learner keeps the array of payoffs, but {payoffs.frozen}; copy it")
        return mix

    def traced(self) -> tuple[Node, list[Field]]:
        """The mix, and the attributes that change."""
        count, leaders = len(self.heap.obligations), self.heap.leaders

        def kinds() -> list[object]:
            own = self.attributes.values()
            frozen = [bool(owner.frozen) for owner in self.owners]
            return [frozen, *((a.kind, a.kind and a.kind.whole, a.lost, a.shared) for a in own)]

        while True:
            known = kinds()
            del self.heap.obligations[count:]
            self.heap.leaders = dict(leaders)
            self.begin()
            mix, end, places = self._stage(), self.heap.snapshot(), [*self._places()]
            self.heap.restore(self.start)
            self._note(places)
            self.heap.restore(end)
            self._note_sharing()
            for (owner, key), a in self.attributes.items():
                last = owner.slots.get(key, UNSET)
                if a.kind or not (same(last, a.first) and same(_content(last), a.first_content)):
                    a.widen(last)
            if kinds() == known:
                break
        return mix, [
            Field(
                a.variable,
                as_number(a.first_content).node
                if a.first_kind and a.first_content is not UNSET
                else ZERO,
                as_number(_content(owner.slots[key])).node,
            )
            for (owner, key), a in self.attributes.items()
            if a.variable and not a.lost
        ]
