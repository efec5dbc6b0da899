"""The changing state of a traced program: its cells, its branches and its loops."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, TypeAlias, TypeVar

from verigame.proving.tracing.play import NOW, PAST, START
from verigame.proving.tracing.values import (
    ACTIONS,
    AXIS,
    EMPTY,
    SIZE,
    UNSET,
    Array,
    Cell,
    Condition,
    Either,
    Infinity,
    Instance,
    Number,
    Position,
    Raised,
    Refused,
    Unusable,
    Value,
    as_number,
    chosen,
    extreme,
    is_number,
    numeric,
    over_actions,
    polynomial,
)
from verigame.symbolic.syntax import (
    ONE,
    REAL,
    STAGE,
    ZERO,
    Node,
    Variable,
    add,
    make,
    mul,
    sub,
    substituted,
)

C = TypeVar("C", bound=Cell)
Snapshot: TypeAlias = dict[Cell, dict[str, Value]]
SHARED = "another name may hold the same array; give each its own copy"


@dataclass(frozen=True)
class Obligation:
    """The code at `place` needs `node` to be positive, or not negative, on its path."""

    place: str
    purpose: str
    relation: Literal["<", "≤"]
    node: Node


@dataclass
class _Loop:
    """What a turn did to the arrays that are `older` than the loop."""

    index: Variable
    older: Snapshot
    written: set[Array] = field(default_factory=set)
    used_whole: set[Array] = field(default_factory=set)


class Heap:
    """`path` lists the conditions under which the present code runs, at `place` in its file.

    `tests` has a − b for each comparison of a with b that the code makes. `hints` are what earlier
    attempts at this trace have learnt.
    """

    def __init__(self, hints: Set[str]) -> None:
        self.hints = hints
        self.cells: list[Cell] = []
        self.path: list[Condition] = []
        self.obligations: list[Obligation] = []
        self.tests: list[Node] = []
        self.leaders: dict[Node, Variable] = {}
        self.place = ""
        self._loops: list[_Loop] = []

    def new(self, cell: C) -> C:
        self.cells.append(cell)
        return cell

    def array(
        self, entry: Value, listed: bool = False, single: bool = False, immutable: bool = False
    ) -> Array:
        return self.new(Array({"entry": as_number(entry)}, "", listed, single, immutable))

    def snapshot(self) -> Snapshot:
        return {cell: dict(cell.slots) for cell in self.cells}

    def restore(self, snapshot: Snapshot) -> None:
        for cell, slots in snapshot.items():
            cell.slots = dict(slots)

    def require(self, purpose: str, relation: Literal["<", "≤"], node: Node) -> None:
        for condition in reversed(self.path):
            node = condition.choice(node, ONE)
        self.obligations.append(Obligation(self.place, purpose, relation, node))

    def leader(self, scores: Node) -> Position:
        """The argmax of a vector. The theorem takes any action, the same one for equal formulas."""
        if self.looping:
            raise Refused("the action of a largest entry is not read inside a loop")
        new = Variable(f"leader{len(self.leaders) + 1}", ACTIONS, (STAGE,))
        stage = next((stage() for stage in (NOW, PAST) if stage in scores.free), START)
        if stage is PAST():
            scores = substituted(scores, {PAST: NOW()})
        return Position(self.leaders.setdefault(scores, new)(stage))

    def require_one_action(self) -> None:
        self.require("a vector of one entry has one for each action", "≤", sub(ONE, SIZE))

    @contextmanager
    def supposing(self, condition: Condition) -> Iterator[None]:
        self.path.append(condition)
        try:
            yield
        finally:
            self.path.pop()

    def resolved(self, value: Value) -> Value:
        """The value, without the cases that the path excludes. An `Unusable` one is refused."""
        if isinstance(value, Either):
            sides = (value.condition, value.yes), (~value.condition, value.no)
            for condition, side in sides:
                if condition in self.path:
                    return self.resolved(side)
            for (condition, side), (_, other) in sides, sides[::-1]:
                if side is UNSET:
                    self.require("this has been given a value", "<", condition.choice(ZERO, ONE))
                    return self.resolved(other)
            self.resolved(value.yes), self.resolved(value.no)
        if isinstance(value, Unusable):
            raise Refused(value.reason)
        return value

    # Arrays.

    def _use(self, array: Array, at: Node | None) -> None:
        for loop in self._loops:
            if array in loop.older and (at is None or at.head is not loop.index):
                loop.used_whole.add(array)

    def is_empty(self, array: Array) -> bool:
        """Whether a list is empty. This reads every entry, since another turn may add one."""
        self._use(array, None)
        return not array.slots

    def read(self, array: Array, at: Node | None = None) -> Number:
        """The entry at an action, or by default at `AXIS`."""
        self._use(array, at)
        if not array.slots:
            array.retry_as_growing()
        entry = as_number(self.resolved(array.slots.get("entry", EMPTY)))
        return entry if at is None else Number(substituted(entry.node, {AXIS: at}), entry.whole)

    def _may_be_whole(self, entry: Value) -> bool:
        """Whether an entry may be an integer. The unset entries of `np.empty` are floats."""
        if isinstance(entry, Either):
            return self._may_be_whole(entry.yes) or self._may_be_whole(entry.no)
        return entry is not UNSET and bool(self.resolved(entry).whole)

    def write(self, array: Array, value: Number, at: Node | None = None) -> None:
        """Set one entry, or all. A loop sets every entry, so its index stands for `AXIS`."""
        if reason := array.frozen or "it is a tuple" * array.immutable:
            raise Refused(f"this changes an array in place, but {reason}")
        integers = not array.listed and self._may_be_whole(array.slots["entry"])
        if integers and (at is None or not _is_integer(sub(value.node, self.read(array, at).node))):
            raise Refused("this array may hold integers, which would round; give it `dtype=float`")
        self._use(array, at)
        outer = [loop for loop in self._loops if array in loop.older]
        for loop in self._loops:
            loop.written |= {array} if array in loop.older else array.aliases & loop.older.keys()
        node, whole = value.node, integers or (array.listed and value.whole)
        if integers and node in (ZERO, ONE, SIZE):
            node = add(node, ZERO)  # It may be a float, so it must not be accepted as a length.
        if at is not None and not (outer and at.head is outer[-1].index):
            change = sub(node, self.read(array, at).node)
            node = add(self.read(array).node, mul(make("delta", ACTIONS, at, AXIS()), change))
            whole |= self.read(array).whole
        array.slots["entry"] = Number(node, whole)
        for alias in array.aliases:
            alias.slots["entry"] = Unusable(f"this array may have changed, since {SHARED}")

    def append(self, array: Array, value: Value, at: Node | None = None) -> None:
        """Give an empty list its entry at the action of this turn, which `at` may name."""
        turn = self._loops[-1].index() if self._loops and array in self._loops[-1].older else None
        if array.slots or turn is None or at not in (None, turn):
            array.retry_as_growing()
            raise Refused("this can grow only from empty, by one entry in a loop over the actions")
        if not is_number(value):
            array.retry_as_growing()
        self.write(array, as_number(numeric(value)), turn)

    # Branches.

    def fork(
        self, condition: Condition | bool, yes: Callable[[], Value], no: Callable[[], Value]
    ) -> Value:
        """Run both sides, and merge their results and all that they changed."""
        if isinstance(condition, bool):
            return yes() if condition else no()
        if condition in self.path or ~condition in self.path:
            return yes() if condition in self.path else no()
        before, ends = self.snapshot(), []
        for side, run in (condition, yes), (~condition, no):
            self.restore(before)
            with self.supposing(side):
                try:
                    ends.append((run(), self.snapshot()))
                except Raised as raised:
                    if side is not condition and not ends:
                        raise
                    self.place = raised.place
                    self.require("the code raises no exception", "<", ZERO)
        if len(ends) == 1:
            self.restore(ends[0][1])
            return ends[0][0]
        (this, here), (that, there) = ends
        self.restore(here)  # This resets the cells that the first side made, too.
        merge = _Merge(self, condition, here, there)
        for cell in before:
            cell.slots = merge.slots(cell, cell)
        result = merge(this, that)
        for array in (array for pair in merge.arrays for array in pair):
            self._use(array, None)
        return result

    def by_cases(self, function: Callable[..., Value], *operands: Value) -> Value:
        """Call a function on each kind of value that its operands may have."""
        operands = tuple(map(self.resolved, operands))
        for operand in operands:
            if isinstance(operand, Either):
                again = partial(self.by_cases, function, *operands)
                return self.fork(operand.condition, again, again)
        return function(*operands)

    # Loops.

    @property
    def looping(self) -> bool:
        return bool(self._loops)

    def each(self, turn: Callable[[Position], Value]) -> Value:
        """Run a loop over the actions, once, at an index that stands for all of them.

        A turn may set its own entry of an array, and add to a total or a maximum. It may read
        nothing else that another turn changes. The result is the turns' own, as a vector's entry.
        """
        index, before, count = (
            Variable("", ACTIONS, schematic=True),
            self.snapshot(),
            len(self.obligations),
        )
        carried: dict[tuple[Cell, str], Variable] = {}
        opaque: set[tuple[Cell, str]] = set()
        while True:
            self.restore(before)
            del self.obligations[count:]
            for (cell, key), unknown in carried.items():
                old = before[cell].get(key)
                usable = (is_number(old) or isinstance(old, Infinity)) and (cell, key) not in opaque
                cell.slots[key] = Number(unknown(), whole=True) if usable else _LOOPED
            self._loops.append(loop := _Loop(index, self.snapshot()))
            try:
                result = turn(Position(index()))
            finally:
                self._loops.pop()
            changed = {
                (cell, key): Variable("", REAL)
                for cell, slots in loop.older.items()
                for key, value in cell.slots.items()
                if not (
                    isinstance(cell, Array)
                    or (cell, key) in carried
                    or same(value, slots.get(key, UNSET))
                )
            }
            # A turn may take a variable for a number only if the turn before it leaves one.
            others = {(cell, key) for cell, key in carried if not is_number(cell.slots[key])}
            if not changed and others <= opaque:
                break
            carried, opaque = carried | changed, opaque | others
        if any(loop.used_whole & {array, *array.aliases} for array in loop.written):
            raise Refused("this loop reads entries that its other turns change")

        def general(value: Number) -> Number:
            if not value.node.free.isdisjoint(carried.values()):
                raise Refused("this loop uses a total that its other turns change")
            return Number(substituted(value.node, {index: AXIS()}), value.whole)

        for array in loop.written:
            array.slots["entry"] = general(self.resolved(array.slots.get("entry", EMPTY)))
        for obligation in self.obligations[count:]:
            general(Number(obligation.node))
        for (cell, key), unknown in carried.items():
            cell.slots[key] = _accumulated(before[cell].get(key), cell.slots[key], unknown, general)
        if isinstance(result, Condition) and not result.vector:
            low, high = (general(Number(side)).node for side in (result.low, result.high))
            return Condition(low, high, result.holds, vector=True)
        return None if result is None else general(as_number(numeric(result)))


_LOOPED = Unusable("this holds what one turn of a loop left; only totals and maxima carry over")


def _accumulated(
    old: Value, new: Value, unknown: Variable, general: Callable[[Number], Number]
) -> Value:
    """What a variable holds after a loop, if one turn takes it from `unknown` to `new`."""
    if not isinstance(new, Number) or unknown not in new.node.free:
        return _LOOPED
    node, last = new.node, unknown()
    for head, fold, sign in ("maximum", "greatest", -1), ("minimum", "least", 1):
        if node.head == head and last in node.args:
            entry = general(Number(node.args[node.args[0] is last]))
            best = over_actions(fold, entry.node)
            return Number(
                best if old == Infinity(sign) else extreme(head, as_number(old).node, best), True
            )
    part = (
        node.args[1]
        if node.head == "add" and node.args[0] is last
        else substituted(node, {unknown: ZERO})
    )
    if polynomial(sub(node, add(last, part))):
        raise Refused("this loop carries a value that is neither a total nor a maximum")
    first, total = as_number(old).node, over_actions("sum", general(Number(part)).node)
    return Number(total if first is ZERO else add(first, total), new.whole)


def _is_integer(node: Node) -> bool:
    return all(not monomial and c.q == 1 for monomial, c in polynomial(node).items())


def same(this: Value, that: Value) -> bool:
    """Whether two values are alike in type too, where Python takes 1, 1.0 and True for equal."""
    if isinstance(this, tuple) and isinstance(that, tuple):
        return len(this) == len(that) and all(map(same, this, that))
    if isinstance(this, Either) and isinstance(that, Either):
        return same((this.condition, this.yes, this.no), (that.condition, that.yes, that.no))
    return type(this) is type(that) and bool(this == that)


def is_truth(value: Value) -> bool:
    return isinstance(value, bool) or (isinstance(value, Condition) and not value.vector)


def either(condition: Condition, yes: Value, no: Value) -> Value:
    """The value that is `yes` if the condition holds, and else `no`. `_Merge` joins arrays."""
    if same(yes, no):
        return yes
    if is_number(yes) and is_number(no):
        a, b = as_number(yes), as_number(no)
        if a.node is b.node:  # It may be a float, so it must not be accepted as a length.
            return Number(condition.choice(a.node, b.node), whole=True)
        return Number(chosen(condition, a.node, b.node), a.whole or b.whole)
    if isinstance(yes, bool) and isinstance(no, bool):
        return condition if yes else ~condition
    if is_truth(yes) and is_truth(no):
        return Condition(ONE, condition.choice(as_number(yes).node, as_number(no).node))
    sides = yes, no
    if all(
        side is None or is_number(side) or isinstance(side, Infinity | Unusable | Array)
        for side in sides
    ):
        return Either(condition, yes, no)
    return Unusable("this holds different kinds of value on the two sides of a branch")


class _Merge:
    """Joins the values that two branches left, whose cells were as in `here` and `there`."""

    def __init__(self, heap: Heap, condition: Condition, here: Snapshot, there: Snapshot) -> None:
        self.heap, self.condition, self.here, self.there = heap, condition, here, there
        self.arrays: dict[tuple[Value, Value], Array] = {}
        self.objects: dict[tuple[Value, Value], Instance] = {}

    def __call__(self, yes: Value, no: Value) -> Value:
        if isinstance(yes, Either) and yes.condition in (self.condition, ~self.condition):
            yes = yes.yes if yes.condition == self.condition else yes.no
        if isinstance(no, Either) and no.condition in (self.condition, ~self.condition):
            no = no.no if no.condition == self.condition else no.yes
        if isinstance(yes, tuple) and isinstance(no, tuple) and len(yes) == len(no):
            return tuple(map(self, yes, no))
        if yes is not no and isinstance(yes, Array) and isinstance(no, Array):
            return self._arrays(yes, no)
        if yes is not no and isinstance(yes, Instance) and isinstance(no, Instance):
            return self._objects(yes, no)
        return either(self.condition, yes, no)

    def slots(self, yes: Cell, no: Cell) -> dict[str, Value]:
        this, that = self.here.get(yes, yes.slots), self.there.get(no, no.slots)
        absent = EMPTY if isinstance(yes, Array) else UNSET
        return {key: self(this.get(key, absent), that.get(key, absent)) for key in this | that}

    def _arrays(self, yes: Array, no: Array) -> Value:
        if (yes.listed, yes.immutable) != (no.listed, no.immutable):
            return Either(self.condition, yes, no)
        if (yes, no) not in self.arrays:
            if yes.single != no.single:  # As in `if actions == 1: return [1.0]`.
                with self.heap.supposing(self.condition if yes.single else ~self.condition):
                    self.heap.require_one_action()
            merged = Array(
                self.slots(yes, no), "", yes.listed, yes.single and no.single, yes.immutable
            )
            merged.may_be(yes)
            merged.may_be(no)
            self.arrays[yes, no] = self.heap.new(merged)
        return self.arrays[yes, no]

    def _objects(self, yes: Instance, no: Instance) -> Value:
        """A merged copy. It would miss a later change to either object, so all three are frozen."""
        if yes.kind is not no.kind:
            return Unusable("this is an object of another class on one side of a branch")
        if (yes, no) not in self.objects:
            merged = self.objects[yes, no] = self.heap.new(Instance(kind=yes.kind))
            for cell in merged, yes, no:
                cell.frozen = cell.frozen or "a branch chose between it and another object"
            merged.slots = self.slots(yes, no)
        return self.objects[yes, no]
