"""A learner as a recursion on its fields, with the bound and the invariants that it must keep."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from types import MethodType
from typing import Any, TypeVar

import numpy as np

from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.proving.tracing import arithmetic
from verigame.proving.tracing.arrays import COUNT
from verigame.proving.tracing.attributes import TracedLearner
from verigame.proving.tracing.heap import Obligation
from verigame.proving.tracing.interpreter import Interpreter
from verigame.proving.tracing.play import (
    ELAPSED,
    GAIN,
    HORIZON,
    MIX,
    NEXT,
    NOW,
    PAST,
    PAYOFFS,
    REGRET,
    Field,
    entry_of,
)
from verigame.proving.tracing.values import (
    ACTIONS,
    AXIS,
    AtEachStage,
    Condition,
    Either,
    Infinity,
    Instance,
    Number,
    Outside,
    Raised,
    Refused,
    TraceAgain,
    Value,
    as_number,
    lifted,
    over_actions,
)
from verigame.symbolic.syntax import (
    ONE,
    REAL,
    STAGE,
    ZERO,
    Node,
    Variable,
    add,
    at,
    family,
    make,
    matches,
    power,
    sub,
    substituted,
)

T = TypeVar("T")


@dataclass(frozen=True)
class Dynamics:
    """What the code says, as formulas in `NOW` and `AXIS`.

    The `bound` is that after n stages. It applies under the conditions in `finite`.
    `tests` are the differences that the code takes the sign of, and `counters` the attributes that
    grow by 1 at each stage. Both include what no formula depends on. Each of the `leaders` is an
    action at each stage, which the code takes as the argmax of a vector.
    """

    fields: tuple[Field, ...]
    mix: Node
    obligations: tuple[Obligation, ...]
    bound: Node
    finite: tuple[Condition, ...]
    invariants: tuple[Condition, ...]
    payoff_range: tuple[Node, Node]
    tests: tuple[Node, ...]
    counters: tuple[Variable, ...]
    leaders: Mapping[Variable, Node]

    @property
    def free(self) -> frozenset[Variable]:
        sides = (side for c in (*self.finite, *self.invariants) for side in (c.low, c.high))
        own = (node for f in self.fields for node in (f.first, f.step))
        nodes = (self.mix, self.bound, *sides, *own, *(o.node for o in self.obligations))
        free = frozenset[Variable]().union(*(node.free for node in nodes))
        # The vector of one leader can hold only those that came before it.
        for leader, scores in reversed([*self.leaders.items()]):
            free |= scores.free if leader in free else set()
        return free


def _named(node: Node, names: dict[Node, Node]) -> Node:
    """The node with a name in place of each of these formulas, at any action."""

    @cache
    def visit(part: Node) -> Node:
        if part.head == "family":
            index = Variable("", part.args[0], schematic=True)
            return family([index], visit(at(part, index())))
        for formula, name in names.items():
            found: dict[Variable, Node] = {}
            if matches(formula, part, frozenset([AXIS]), found):
                return at(family([AXIS], name), found.get(AXIS, AXIS()))
        return part.with_args(map(visit, part.args))

    return visit(node)


def _is_worth_naming(formula: Node, variable: Variable) -> bool:
    varies = NOW in formula.free and (AXIS in formula.free) == (len(variable.arguments) == 2)
    return varies and not isinstance(formula.head, Variable) and formula is not ELAPSED


def with_the_mix_named(mix: Node, node: Node) -> Node:
    """The node with x[n] in place of the mix's formula."""
    return _named(node, {mix: entry_of(MIX)} if _is_worth_naming(mix, MIX) else {})


def _with_names(mix: Node, fields: list[Field]) -> list[Field]:
    """Shorten each update, by naming the mix and the other fields' new values inside it."""
    steps = {f: with_the_mix_named(mix, f.step) for f in fields}
    updates = {
        step: entry_of(f.variable, NEXT)
        for f, step in steps.items()
        if f.variable in step.free and _is_worth_naming(step, f.variable)
    }
    return [
        replace(f, step=step.with_args(_named(arg, updates) for arg in step.args))
        for f, step in steps.items()
    ]


def _counts(field: Field) -> bool:
    now = entry_of(field.variable)
    return AXIS not in now.free and field.step in (add(now, ONE), add(ONE, now))


def _at_each_stage(past: Node) -> Node:
    """A summand has one value at each past stage only if it does not depend on the present one."""
    if NOW in past.free:
        raise Refused(
            "this depends on the present stage; call `total` or `each` outside any branch, and let "
            "its function read only the mix, the payoffs, the learner and constants"
        )
    return substituted(past, {PAST: NOW()})


def _invariants(
    learner: TracedLearner, setting: Instance, function: Any, totals: list[Field]
) -> list[Condition]:
    python, heap = learner.python, learner.heap

    def at_a_past_stage(function: Value, read: Callable[[Value], T]) -> T:
        """Call a function of a stage's mix and payoffs, on the learner as it was before it."""
        if heap.looping:
            raise Refused("`total` and `each` are not read inside a loop; work on whole vectors")
        present, count = heap.snapshot(), len(heap.obligations)
        with python.changing_nothing("a summand"):
            learner.begin(PAST)
            stage = (heap.array(Number(entry_of(v, PAST()))) for v in (MIX, PAYOFFS))
            result = read(python.call(function, *stage))
            heap.restore({cell: present[cell] for cell in learner.start})
        heap.obligations[count:] = [
            replace(o, node=_at_each_stage(o.node)) for o in heap.obligations[count:]
        ]
        return result

    def quantity(value: Value) -> tuple[Node, bool]:
        several = arithmetic.is_vector(value)
        return (arithmetic.vector(heap, value) if several else as_number(value)).node, several

    def total(summand: Value, /) -> Value:
        part, several = at_a_past_stage(summand, quantity)
        variable = Variable(f"total{len(totals) + 1}", REAL, (STAGE, ACTIONS)[: 1 + several])
        totals.append(Field(variable, ZERO, add(entry_of(variable), _at_each_stage(part))))
        return heap.array(Number(entry_of(variable))) if several else Number(entry_of(variable))

    def each(comparison: Value, /) -> Value:
        if not isinstance(own := at_a_past_stage(comparison, lambda value: value), Condition):
            raise Refused("the function given to `each` must return one comparison")
        return AtEachStage(replace(own, low=_at_each_stage(own.low), high=_at_each_stage(own.high)))

    learner.begin()
    regret, stages = heap.array(Number(entry_of(REGRET))), Number(ELAPSED, whole=True)
    play = Instance(
        {"regret": regret, "stages": stages, "setting": setting}
        | {"total": partial(total), "each": partial(each)}
    )
    result = python.call(lifted(function), learner.learner, play)
    items = result if isinstance(result, tuple) else (result,)
    conditions = [item.condition if isinstance(item, AtEachStage) else item for item in items]
    if not all(isinstance(condition, Condition) for condition in conditions):
        raise Refused(
            "the invariant must return a comparison that depends on play, or a tuple of them"
        )
    return conditions


def with_squared_errors(dynamics: Dynamics, weight: int) -> Dynamics:
    """Add the invariant ‖R⁺‖² ≤ Σ ‖r − weight·L‖², for a stage's regret r and the last one L."""
    last, errors = Variable("L", REAL, (STAGE, ACTIONS)), Variable("E", REAL, (STAGE,))
    error = sub(GAIN, entry_of(last)) if weight else GAIN
    fields = [Field(last, ZERO, GAIN)] * weight
    fields.append(Field(errors, ZERO, add(entry_of(errors), over_actions("sum", power(error, 2)))))
    norm = over_actions("sum", power(make("plus", entry_of(REGRET)), 2))
    invariants = (*dynamics.invariants, Condition(norm, entry_of(errors)))
    return replace(dynamics, fields=(*dynamics.fields, *fields), invariants=invariants)


def _finite(bound: Value) -> tuple[Node, list[Condition]]:
    """The bound where it is not infinite, and the conditions for that."""
    if isinstance(bound, Either) and Infinity(1) in (bound.yes, bound.no):
        first = bound.no == Infinity(1)
        return as_number(bound.yes if first else bound.no).node, [
            bound.condition if first else ~bound.condition
        ]
    return as_number(bound).node, []


def trace(
    make: Any, bound: Callable[..., float], payoff_range: tuple[float, float], invariant: Any = None
) -> Dynamics:
    """Read a learner, its bound and its invariant, for any number of actions and any horizon."""
    hints: set[str] = set()
    while True:
        try:
            return _trace(Interpreter(hints), make, bound, payoff_range, invariant)
        except TraceAgain as again:
            hints.add(*again.args)


def _trace(
    python: Interpreter,
    make: Any,
    bound: Callable[..., float],
    payoff_range: tuple[float, float],
    invariant: Any,
) -> Dynamics:
    ends = lifted(tuple(map(float, payoff_range)))
    heap, totals = python.heap, list[Field]()
    known = {"actions": COUNT, "horizon": Number(HORIZON(), whole=True), "payoff_range": ends}
    setting = Instance(
        known
        | {"game": None, "exact": False, "delay": 0, "rng": Outside(np.random.default_rng(0))},
        "a setting does not change",
        Setting,
    )
    try:
        most, finite = _finite(python.call(lifted(bound), Number(ELAPSED, whole=True), setting))
        # A bound is asked for only once a stage has been played.
        heap.obligations = [
            replace(o, node=substituted(o.node, {NOW: NEXT})) for o in heap.obligations
        ]
        maker = lifted(make)
        if not isinstance(make, type) and hasattr(make, "start"):
            maker = python.attribute(maker, "start")
        if isinstance(make, Strategy) and make.start != MethodType(Strategy.start, make):
            raise Refused("the engine calls only the `state` of a strategy; drop its own `start`")
        learner = TracedLearner(python, python.call(maker, setting))
        mix, fields = learner.traced()
        invariants = [] if invariant is None else _invariants(learner, setting, invariant, totals)
    except Raised as raised:
        (error := Refused("this raises an exception")).place = raised.place
        raise error from None
    low, high = (as_number(end).node for end in ends)
    obligations = tuple({(o.relation, o.node): o for o in heap.obligations}.values())
    result = Dynamics(
        fields=(),
        mix=mix,
        obligations=obligations,
        bound=most,
        finite=tuple(finite),
        invariants=tuple(invariants),
        payoff_range=(low, high),
        tests=tuple(dict.fromkeys(heap.tests)),
        counters=tuple(f.variable for f in fields if _counts(f)),
        leaders={leader: scores for scores, leader in heap.leaders.items()},
    )
    fields = [*_with_names(mix, fields), *totals]
    # A field that nothing reads, such as the sum of the past mixes, is left out.
    while (needed := tuple(f for f in fields if f.variable in result.free)) != result.fields:
        result = replace(result, fields=needed)
    return result
