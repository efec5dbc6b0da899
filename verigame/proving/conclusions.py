"""What the theorem on a learner concludes. The search must establish exactly these relations."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from verigame.proving.tracing.dynamics import Dynamics
from verigame.proving.tracing.heap import Obligation
from verigame.proving.tracing.play import (
    ELAPSED,
    HORIZON,
    MIX,
    NEXT,
    NOW,
    PAYOFFS,
    REGRET,
    entry_of,
)
from verigame.proving.tracing.values import Condition, over_actions
from verigame.symbolic.normal import Normaliser
from verigame.symbolic.reasons import NONNEGATIVE, POSITIVE
from verigame.symbolic.syntax import ONE, ZERO, Node, make, sub, substituted
from verigame.symbolic.theorems import Relation

Conclusion: TypeAlias = tuple[Node, Relation, Node]
"""A relation that holds at every stage n, and for every action."""

NOT_NEGATIVE: Conclusion = ZERO, "≤", entry_of(MIX)
SUMS_TO_ONE: Conclusion = over_actions("sum", entry_of(MIX)), "=", ONE


def as_conclusion(condition: Condition) -> Conclusion:
    if condition.holds:
        return condition.low, "≤", condition.high
    return condition.high, "<", condition.low


def is_of_a_stage(conclusion: Conclusion) -> bool:
    """Whether it speaks of the next stage's payoffs, so that no induction could show it."""
    return PAYOFFS in conclusion[0].free | conclusion[2].free


def nontrivial_obligations(dynamics: Dynamics) -> Iterator[tuple[Obligation, Conclusion]]:
    """The obligations to state. Evident ones, such as that the divisor 2 is not 0, are left out."""
    n = Normaliser(total=True, intervals=False)
    for obligation in dynamics.obligations:
        inner = obligation.node
        while inner.head == "cases" and ONE in inner.args[2:]:
            inner = inner.args[2 + (inner.args[2] is ONE)]
        if not n.sign(inner).signs <= (POSITIVE if obligation.relation == "<" else NONNEGATIVE):
            yield obligation, (ZERO, obligation.relation, obligation.node)


def bound_at(stage: Node, dynamics: Dynamics, total: bool, *guards: Condition) -> Conclusion:
    """The regret is within its bound at `stage`, if that is finite and within the horizon.

    Nothing is concluded where one of the `guards` fails.
    """
    left = entry_of(REGRET) if total else make("div", entry_of(REGRET), ELAPSED)
    right, within = dynamics.bound, [Condition(ELAPSED, HORIZON())] * (HORIZON in dynamics.free)
    if conditions := [*dynamics.finite, *within, *guards]:
        left, right = sub(left, right), ZERO
        for condition in conditions:
            left = condition.choice(left, ZERO)
    return substituted(left, {NOW: stage}), "≤", substituted(right, {NOW: stage})


def conclusions(dynamics: Dynamics, total: bool) -> list[Conclusion]:
    """Each mix is a law, each operation is defined, and the invariants and the bound hold."""
    defined = (conclusion for _, conclusion in nontrivial_obligations(dynamics))
    invariants = map(as_conclusion, dynamics.invariants)
    return [NOT_NEGATIVE, SUMS_TO_ONE, *defined, *invariants, bound_at(NEXT, dynamics, total)]
