"""Why a learner is not proved: the open obligation, and a state that breaks it if there is one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from verigame.proving.conclusions import Conclusion, as_conclusion
from verigame.proving.evaluation import State, Valuation
from verigame.proving.search.stuck import Stuck
from verigame.proving.tracing.dynamics import Dynamics
from verigame.proving.tracing.play import DRAWN, HORIZON, MIX, NOW, PAYOFFS, REGRET
from verigame.proving.tracing.values import SIZE
from verigame.symbolic.notation import show
from verigame.symbolic.operators import unfolded
from verigame.symbolic.syntax import Node, replaced, substituted
from verigame.symbolic.theorems import Statement

PLAYS, STAGES = 30, 12
"""How many short plays are searched for a state that breaks a relation."""
_MARGIN = 1e-9
"""A smaller breach could be rounding, so it is not shown."""
_LARGE = (1, 2, 3, 10, *(10**k for k in (2, 3, 4, 6, 9, 12, 18)))
"""The numbers of actions and of stages at which two bounds are compared."""


def _text(node: Node) -> str:
    return show(replaced(node, unfolded(SIZE) or SIZE, SIZE))


def _relation(statement: Statement) -> str:
    return f"{_text(statement.left)} {statement.relation} {_text(statement.right)}"


def _is_broken(state: State, relation: Conclusion) -> bool:
    left, sign, right = relation
    gap = state.vector(right) - state.vector(left)
    broken = {"=": abs(gap) > _MARGIN, "≤": gap < -_MARGIN, "<": (gap < -_MARGIN) | (gap == 0)}
    return bool((broken[sign] | np.isnan(gap)).any())


def _shown(state: State, next_stage: bool = False) -> str:
    hidden = (DRAWN,) if next_stage else (DRAWN, MIX, PAYOFFS)
    parts = [f"|I| = {state.actions}", f"n = {state.stages}"]
    parts += [f"T = {state.horizon}"] * (HORIZON in state.dynamics.free)
    for variable, values in state.values.items():
        if variable not in hidden:
            entries = ", ".join(
                f"{v:.4g}"
                for v in np.broadcast_to(values, state.actions if variable.arguments[1:] else 1)
            )
            parts.append(
                f"{variable.name} = {f'({entries})' if variable.arguments[1:] else entries}"
            )
    return ", ".join(parts)


def _states(
    dynamics: Dynamics, sizes: list[int], rng: np.random.Generator
) -> Iterator[list[State]]:
    """Stage by stage, the states of many short plays on extreme payoffs."""
    states = [State.first(dynamics, sizes[k % len(sizes)], STAGES) for k in range(PLAYS)]
    ends = [states[0].vector(end)[0] for end in dynamics.payoff_range]
    usual = [rng.choice(ends, state.actions) for state in states]
    for _ in range(STAGES):
        payoffs = [u if k % 2 else rng.choice(ends, len(u)) for k, u in enumerate(usual)]
        yield (states := [state.seeing(0, u) for state, u in zip(states, payoffs, strict=True)])
        states = [state.following() for state in states]


def _breach(dynamics: Dynamics, relation: Conclusion, sizes: list[int]) -> str:
    """Describe a reachable state that breaks the relation, or return "" if none is found.

    For an invariant, a state from which the step of its induction fails will also do.
    """
    rng, reached = np.random.default_rng(0), []
    for states in _states(dynamics, sizes, rng):
        for state in sorted(states, key=lambda state: state.actions):
            if _is_broken(state, relation):
                return f"It is false in a state that the learner reaches: {_shown(state)}."
        reached += states
    if relation not in (invariants := [*map(as_conclusion, dynamics.invariants)]):
        return ""
    for state, scale in product(reached, (1, 10)):
        shift = scale * rng.standard_normal(state.actions)
        state = replace(state, values={**state.values, REGRET: state.values[REGRET] + shift})
        after = state.following().seeing(0, state.values[PAYOFFS])
        if not any(_is_broken(state, own) for own in invariants) and _is_broken(after, relation):
            return (
                "It may be true, but it is too weak for an induction. It holds in this state, "
                f"and not after it: {_shown(state, next_stage=True)}."
            )
    return ""


def _comparison(
    dynamics: Dynamics, stage: Node, proved: Node, total: bool, least: int
) -> Iterator[str]:
    """State the bound that was `proved`, and sizes at which it exceeds the user's, if any."""
    yield f"What is proved is R[{_text(stage)}, k] ≤ {_text(proved)}."
    claimed = substituted(dynamics.bound, {NOW: stage})
    for actions, n in sorted(product(_LARGE, (0, *_LARGE)), key=max):
        stages = int(Valuation(actions, 1, n).vector(stage)[0])
        if actions >= max(least, 2) and stages:
            state = Valuation(actions, stages, n)
            ours = state.vector(proved)[0]
            theirs = state.vector(claimed)[0] * (1 if total else stages)
            if ours > theirs * (1 + _MARGIN):
                yield (
                    f"With {actions:,} actions, at stage {stages:,}, that is {ours:.9g}, "
                    f"where the bound allows a total of {theirs:.9g}."
                )
                return


def explained(stuck: Stuck, dynamics: Dynamics, total: bool, least: int) -> str:
    lines = [f"It is not shown that {stuck}."]
    if stuck.goal:
        lines.append(f"Open: {_relation(stuck.goal.goal)}")
        lines += [f"  where {_relation(case)}" for case in stuck.goal.suppositions]
    if stuck.proved_bound:
        lines += _comparison(dynamics, *stuck.proved_bound, total, least)
    if stuck.conclusion:
        sizes = [1] if stuck.single else [max(least, 2) + k for k in (0, 1, 3)]
        lines.append(_breach(dynamics, stuck.conclusion, sizes))
    if stuck.single:
        lines.append("This fails only with one action. To prove the rest, pass `least_actions=2`.")
    return "\n".join(filter(None, lines))
