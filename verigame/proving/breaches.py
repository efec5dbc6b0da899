"""Plays and states that break a relation, which tell a false invariant from a hard one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import TypeAlias

import numpy as np

from verigame.model.numbers import Floats
from verigame.proving.conclusions import Conclusion, as_conclusion, is_of_a_stage
from verigame.proving.evaluation import Nature, State, played
from verigame.proving.tracing.dynamics import Dynamics
from verigame.proving.tracing.play import DRAWN, HORIZON, MIX, PAYOFFS, REGRET

Replay: TypeAlias = Callable[[list[State]], bool]
"""Whether the real learner has the mixes of this play of its formulas."""

PLAYS, STAGES = 30, 12
"""How many short plays are searched for a state that breaks a relation."""
LONG_PLAYS = (0, 200), (8, 100), (48, 100)
"""The longer plays: how many actions each has beyond the fewest, and how many stages."""
MARGIN = 1e-9
"""A smaller breach could be rounding, so it is not shown."""
_ENTRIES = 6
"""A longer vector is shown by its first entries."""


def _only(state: State, action: int) -> Floats:
    return np.array(np.arange(state.actions) == action, float)


_NATURES: dict[str, Nature] = {
    "the first action always pays the most, and the others the least": lambda s, _: _only(s, 0),
    "the first action always pays the least, and the others the most": lambda s, _: 1 - _only(s, 0),
    "the action with the least probability pays the most, and the others the least": (
        lambda s, _: _only(s, int(s.mix().argmin()))
    ),
    "the less probable half of the actions pays the most, and the other half the least": (
        lambda s, _: 1.0 * (s.mix().argsort(kind="stable").argsort() < s.actions / 2)
    ),
}


def _is_broken(state: State, relation: Conclusion) -> bool:
    left, sign, right = relation
    gap = state.vector(right) - state.vector(left)
    broken = {"=": abs(gap) > MARGIN, "≤": gap < -MARGIN, "<": (gap < -MARGIN) | (gap == 0)}
    return bool((broken[sign] | np.isnan(gap)).any())


def _vector(values: Floats) -> str:
    entries = [f"{v:.4g}" for v in values[:_ENTRIES]] + ["…"] * (len(values) > _ENTRIES)
    return f"({', '.join(entries)})"


def _shown(state: State, next_stage: bool = False) -> str:
    hidden = (DRAWN,) if next_stage else (DRAWN, MIX, PAYOFFS)
    parts = [f"|I| = {state.actions}", f"n = {state.stages}"]
    parts += [f"T = {state.horizon}"] * (HORIZON in state.dynamics.free)
    for variable, values in state.values.items():
        if variable not in hidden:
            several = _vector(np.resize(values, state.actions))
            parts.append(
                f"{variable.name} = {several if variable.arguments[1:] else f'{values[0]:.4g}'}"
            )
    return ", ".join(parts)


def _short_plays(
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


def fails_on_a_stage(dynamics: Dynamics, relation: Conclusion, sizes: list[int]) -> bool:
    """Whether some short play breaks a relation between the stages n and n + 1."""
    plays = _short_plays(dynamics, sizes, np.random.default_rng(0))
    try:
        return any(_is_broken(state, relation) for states in plays for state in states)
    except KeyError:  # It speaks of the action of the next stage, which has no value yet.
        return False


def _in_a_long_play(dynamics: Dynamics, relation: Conclusion, least: int, replay: Replay) -> str:
    """Describe a longer play that breaks the relation, or return ""."""
    for (more, stages), (story, nature) in product(LONG_PLAYS, _NATURES.items()):
        play = []
        for state in played(State.first(dynamics, least + more, stages), stages, nature):
            play.append(state)
            left, right = state.vector(relation[0]), state.vector(relation[2])
            excess = left - right
            # Late in a play, a weight that underflows or a sum that is rounded says nothing.
            if not np.isfinite(excess).all():
                break
            if (broken := excess > 1e-6 * (1 + abs(left) + abs(right))).any():
                if not replay(play):
                    break
                k = int(broken.argmax())
                sides = (np.resize(side, len(broken))[k] for side in (left, right))
                return (
                    f"It is false after {state.stages} stages with {state.actions} actions, if "
                    f"{story}: its sides are then {' and '.join(f'{v:.6g}' for v in sides)}, in "
                    f"the state {_shown(state, is_of_a_stage(relation))}."
                )
    return ""


def breach(
    dynamics: Dynamics, relation: Conclusion, sizes: list[int], replay: Replay
) -> tuple[bool, str]:
    """Whether a play breaks the relation, and a description of it, which is "" if none is found.

    For an invariant, a state from which the step of its induction fails is described too.
    """
    rng, plays = np.random.default_rng(0), []
    for states in _short_plays(dynamics, sizes, rng):
        plays.append(states)
        for k, state in sorted(enumerate(states), key=lambda item: item[1].actions):
            if _is_broken(state, relation):
                shown = _shown(state, is_of_a_stage(relation))
                past = ", ".join(_vector(stage[k].values[PAYOFFS]) for stage in plays[:-1])
                story = f" The payoffs were {past}." * bool(past)
                return True, f"It is false in a state that the learner reaches: {shown}.{story}"
    if relation not in (invariants := [*map(as_conclusion, dynamics.invariants)]):
        return False, ""
    if sizes != [1] and (story := _in_a_long_play(dynamics, relation, sizes[0], replay)):
        return True, story
    for state, scale in product((state for states in plays for state in states), (1, 10)):
        shift = scale * rng.standard_normal(state.actions)
        state = replace(state, values={**state.values, REGRET: state.values[REGRET] + shift})
        after = state.following().seeing(0, state.values[PAYOFFS])
        if not any(_is_broken(state, own) for own in invariants) and _is_broken(after, relation):
            return False, (
                "It may be true, but it is too weak for an induction. It holds in this state, "
                f"and not after it: {_shown(state, next_stage=True)}."
            )
    return False, ""
