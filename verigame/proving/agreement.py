"""A guard on the reading of Python: the formulas and the real code must play alike.

They are compared with a few actions, and at each threshold on the actions or the stages that the
code tests. A late stage is reached by advancing the learner's counters.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import takewhile
from typing import Any

import numpy as np

from verigame.guarantees.guarantee import Guarantee
from verigame.learners.adapters import Plain
from verigame.learners.protocols import Maker
from verigame.learners.setting import Setting
from verigame.learners.strategy import state
from verigame.proving.evaluation import State, played
from verigame.proving.tracing.dynamics import Dynamics
from verigame.proving.tracing.play import DRAWN, MIX, PAYOFFS
from verigame.proving.tracing.values import ACTIONS, Refused

STAGES = 5
MAX_ACTIONS, MAX_STAGE = 10**5, 10**15
"""Thresholds above these are not tried."""


@dataclass(frozen=True)
class _Trial:
    """A short play. An `extreme` one is at a threshold in the code, and may skip stages."""

    actions: int
    extreme: bool = True
    skipped: int = 0

    def __str__(self) -> str:
        late = f" near stage {self.skipped:,}" if self.skipped else ""
        return f"with {self.actions:,} actions{late}"


def _trials(dynamics: Dynamics, least: int) -> Iterator[_Trial]:
    few = max(least, 2)
    yield from (_Trial(few, extreme=False), _Trial(least + 3, extreme=False))
    for test in dynamics.tests:
        if not any(variable.arguments[1:] for variable in test.free):
            levels = (int(part.value) for part in test.parts() if part.head == "number")
            for level in (level for level in levels if STAGES <= level <= MAX_STAGE):
                if not test.free <= ACTIONS.free:
                    yield _Trial(few + 1, skipped=level - STAGES // 2)
                elif least <= level <= MAX_ACTIONS:
                    yield from (_Trial(level), _Trial(level + 1))


def _part(owner: Any, name: str) -> Any:
    if isinstance(owner, list | tuple):
        return owner
    return owner[name] if isinstance(owner, dict) else getattr(owner, name)


def _skip(learner: Any, traced: State, stages: int) -> State:
    """Advance each counter by `stages`, in the real learner and in the traced one."""
    root, values = learner.learner if isinstance(learner, Plain) else learner, {**traced.values}
    for counter in traced.dynamics.counters:
        _, *path, name = counter.name.split(".")
        if isinstance(owner := reduce(_part, path, root), list | tuple):
            continue  # What a list or a tuple holds stays where it is.
        if isinstance(old := _part(owner, name), list | np.ndarray):
            old[0] += stages
        elif isinstance(owner, dict):
            owner[name] += stages
        else:
            object.__setattr__(owner, name, old + stages)
        if counter in values:
            values[counter] = values[counter] + stages
    return replace(traced, stages=traced.stages + stages, values=values)


def _is_defined(traced: State) -> bool:
    """Whether the formulas are defined here in doubles. The proof covers the real numbers."""
    needs = ((o.relation, traced.vector(o.node)) for o in traced.dynamics.obligations)
    return bool(np.isfinite(traced.values[MIX]).all()) and all(
        (value > 0 if relation == "<" else value >= 0).all() for relation, value in needs
    )


def _follows(learner: Any, traced: State) -> bool:
    """Whether the learner has this state's mix. If so, it is shown the state's next stage."""
    if not np.allclose(np.asarray(learner.mix()), traced.values[MIX]):
        return False
    learner.observe(int(traced.values[DRAWN][0]), traced.values[PAYOFFS].copy())
    return True


def _play_alike(
    learner: Any, guarantee: Guarantee[Any], setting: Setting, start: State, trial: _Trial
) -> bool:
    def alike(traced: State) -> bool:
        most = guarantee.bound(traced.stages, setting) if traced.stages else np.inf
        if not _follows(learner, traced):
            return False
        return bool(most == np.inf or np.allclose(most, traced.vector(traced.dynamics.bound)))

    if trial.skipped:
        if not alike(first := next(played(start, 1))):
            return False
        start = _skip(learner, first.following(), trial.skipped - 1)
    if not trial.extreme:
        return all(map(alike, played(start, STAGES)))
    # No play need reach such a state, so an overflow in it says nothing.
    with suppress(OverflowError), np.errstate(all="ignore"):
        return all(map(alike, takewhile(_is_defined, played(start, STAGES))))
    return True


def replays(make: Maker[Any], ends: tuple[float, float], play: list[State]) -> bool:
    """Whether the code has the mixes of this play of its formulas, from the first stage on."""
    with suppress(Exception), np.errstate(all="ignore"):
        learner = state(make, Setting(play[0].actions, play[0].horizon, ends))
        return all(_follows(learner, traced) for traced in play)
    return False


def require_agreement(
    make: Maker[Any],
    guarantee: Guarantee[Any],
    dynamics: Dynamics,
    ends: tuple[float, float],
    least: int,
) -> None:
    """Raise `Refused` unless the code and its formulas give the same mixes and the same bound."""
    for trial in dict.fromkeys(_trials(dynamics, least)):
        setting = Setting(trial.actions, horizon := trial.skipped + 2 * STAGES, ends)
        try:
            start = State.first(dynamics, trial.actions, horizon)
            alike = _play_alike(state(make, setting), guarantee, setting, start, trial)
        except Exception as error:
            raise Refused(f"{trial}, the code raises {type(error).__name__}: {error}") from error
        if not alike:
            raise Refused(
                f"{trial}, the code does not do what its source says over the real numbers"
            )
