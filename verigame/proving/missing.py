"""An open goal in the user's own terms: what one stage must show, and what each name stands for."""

from __future__ import annotations

from collections.abc import Iterator

from verigame.proving.conclusions import Conclusion
from verigame.proving.tracing.dynamics import Dynamics, with_the_mix_named
from verigame.proving.tracing.play import ELAPSED, MIX, NEXT, NOW, TOTAL_REGRET, Field, entry_of
from verigame.proving.tracing.values import ACTIONS, AXIS, SIZE
from verigame.symbolic.notation import show
from verigame.symbolic.operators import unfolded
from verigame.symbolic.polynomials import read, written
from verigame.symbolic.syntax import (
    ONE,
    ZERO,
    Node,
    Variable,
    neg,
    replaced,
    sub,
    substituted,
)
from verigame.symbolic.theorems import Statement

_ACTION = Variable("k", ACTIONS, schematic=True)


def text(node: Node) -> str:
    others = (v for v in node.free if v is AXIS or (v.name == "k" and v.sort is ACTIONS))
    node = substituted(node, dict.fromkeys(others, _ACTION()))
    return show(replaced(node, unfolded(SIZE) or SIZE, SIZE))


def _relation(left: Node, relation: str, right: Node) -> str:
    return f"{text(left)} {relation} {text(right)}"


def _balanced(case: Statement) -> str:
    """A case with no negative term on either side: 1 ≤ n, where the proof has 0 ≤ −1 + n."""
    terms = read(case.difference).items()
    left, right = ({m: abs(c) for m, c in terms if c * side > 0} for side in (-1, 1))
    return _relation(written(left), case.relation, written(right))


def open_goal(goal: Statement, cases: tuple[Statement, ...]) -> Iterator[str]:
    """The goal and its cases. "(u − v if a ≤ b else 0) ≤ 0" is written as u ≤ v, where a ≤ b."""
    left, right, guards = goal.left, goal.right, []
    while right is ZERO and goal.relation == "≤" and left.head == "cases" and ZERO in left.args[2:]:
        a, b, yes, no = left.args
        guards.append(Statement((), a, "≤", b) if no is ZERO else Statement((), b, "<", a))
        left = yes if no is ZERO else no
    if guards and left.head == "sub":
        left, right = left.args
    yield f"Open: {_relation(left, goal.relation, right)}"
    yield from dict.fromkeys(f"  where {_balanced(case)}" for case in (*guards, *cases))


def _change(node: Node, fields: tuple[Field, ...]) -> Node:
    """How much a formula grows in a stage. A total grows by its summand."""
    if NOW not in node.free or node is ELAPSED:
        return ONE if node is ELAPSED else ZERO
    for field in fields:
        if node is entry_of(field.variable) and field.step.head == "add":
            before, summand = field.step.args
            if before is node:
                return summand
    varying = [NOW in arg.free for arg in node.args]
    if node.head in ("add", "sub", "neg"):
        first, *others = parts = [_change(arg, fields) for arg in node.args]
        if others and ZERO in parts:
            return first if others[0] is ZERO else others[0] if node.head == "add" else neg(*others)
        return node.with_args(parts)
    if node.head in ("mul", "div") and not (varying[1] and (varying[0] or node.head == "div")):
        parts = [_change(arg, fields) if NOW in arg.free else arg for arg in node.args]
        return (
            parts[parts[0] is ONE] if node.head == "mul" and ONE in parts else node.with_args(parts)
        )
    return sub(substituted(node, {NOW: NEXT}), node)


def one_stage(dynamics: Dynamics, invariant: Conclusion) -> Conclusion:
    """The inequality on one stage that would carry an invariant from n to n + 1."""
    left, _, right = invariant
    fields = (*dynamics.fields, TOTAL_REGRET)
    left, right = (_change(with_the_mix_named(dynamics.mix, s), fields) for s in (left, right))
    return left, "≤", right


def definitions(dynamics: Dynamics, nodes: list[Node]) -> Iterator[str]:
    """The formulas of the mix, of the fields and of the totals that these nodes rest on."""
    steps = {field.variable: field.step for field in dynamics.fields} | {MIX: dynamics.mix}
    needed = {variable for node in nodes for variable in node.free}
    for _ in steps:
        needed = needed.union(
            *(step.free for variable, step in steps.items() if variable in needed)
        )
    if MIX in needed:
        yield f"  {_relation(entry_of(MIX), '=', dynamics.mix)}"
    for f in (field for field in dynamics.fields if field.variable in needed):
        step = _relation(entry_of(f.variable, NEXT), "=", with_the_mix_named(dynamics.mix, f.step))
        yield f"  {step}, from {text(f.first)}"
