"""Why a learner is not proved: the open obligation, and a state that breaks it if there is one."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from verigame.proving.breaches import MARGIN, Replay, breach, fails_on_a_stage
from verigame.proving.conclusions import as_conclusion, is_of_a_stage
from verigame.proving.evaluation import Valuation
from verigame.proving.missing import definitions, one_stage, open_goal, text
from verigame.proving.search.stuck import Stuck
from verigame.proving.tracing.dynamics import Dynamics
from verigame.proving.tracing.play import NOW
from verigame.symbolic.syntax import Node, substituted

KEY = (
    "I is the set of actions. After n stages, x[n] is the next mix, U[n] its payoffs, and R[n, k] "
    "the total regret against k."
)
_SHRINKS = (
    "Its margin shrinks at some stages. "
    "If the paper derives it from other comparisons, return those before it."
)
_LARGE = (1, 2, 3, 10, *(10**k for k in (2, 3, 4, 6, 9, 12, 18)))
"""The numbers of actions and of stages at which two bounds are compared."""


def _comparison(
    dynamics: Dynamics, stage: Node, proved: Node, total: bool, least: int
) -> Iterator[str]:
    """State the bound that was `proved`, and sizes at which it exceeds the user's, if any."""
    yield f"What is proved is R[{text(stage)}, k] ≤ {text(proved)}."
    claimed = substituted(dynamics.bound, {NOW: stage})
    for actions, n in sorted(product(_LARGE, (0, *_LARGE)), key=max):
        stages = int(Valuation(actions, 1, n).vector(stage)[0])
        if actions >= max(least, 2) and stages:
            state = Valuation(actions, stages, n)
            ours = state.vector(proved)[0]
            theirs = state.vector(claimed)[0] * (1 if total else stages)
            if ours > theirs * (1 + MARGIN):
                yield (
                    f"With {actions:,} actions, at stage {stages:,}, that is {ours:.9g}, "
                    f"where the bound allows a total of {theirs:.9g}."
                )
                return


def explained(stuck: Stuck, dynamics: Dynamics, total: bool, least: int, replay: Replay) -> str:
    lines, nodes, false, story = [f"It is not shown that {stuck}."], list[Node](), False, ""
    sizes = [1] if stuck.single else [max(least, 2) + k for k in (0, 1, 3)]
    if stuck.conclusion:
        false, story = breach(dynamics, stuck.conclusion, sizes, replay)
    if stuck.goal:
        goal, invariant = stuck.goal.goal, stuck.conclusion
        lines += open_goal(goal, stuck.goal.suppositions)
        nodes += goal.sides
        if (
            invariant
            and invariant in map(as_conclusion, dynamics.invariants)
            and NOW in goal.difference.free
            and not (false or is_of_a_stage(invariant))
        ):
            left, _, right = step = one_stage(dynamics, invariant)
            if fails_on_a_stage(dynamics, step, sizes):
                lines.append(_SHRINKS)
            else:
                inequality = f"{text(left)} ≤ {text(right)}"
                lines.append(f"It would follow from this, on one stage: {inequality}")
                nodes += left, right
    if stuck.proved_bound:
        lines += _comparison(dynamics, *stuck.proved_bound, total, least)
    lines.append(story)
    if stuck.single:
        lines.append("This fails only with one action. To prove the rest, pass `least_actions=2`.")
    if names := [*definitions(dynamics, nodes)]:
        lines += ["Here", *names, KEY]
    return "\n".join(filter(None, lines))
