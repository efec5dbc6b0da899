"""`self_play`: a learner for each player of a finite game, all in one compiled loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from verigame.analysis import regret
from verigame.analysis.equilibria import Bracket, bracket, regret_tables, require_zero_sum
from verigame.errors import InputError, whole
from verigame.learners.natures import Nature
from verigame.learners.protocols import Maker
from verigame.model.numbers import Floats, Integers
from verigame.model.strategic import Players, StrategicGame
from verigame.play.checkpoints import Checkpoints, kept_stages
from verigame.play.matches import MOST_IN_LANES, Loop, Match, Tables
from verigame.play.parallel import play_all
from verigame.play.progress import Progress
from verigame.play.self_play_loop import play_together, seat_in_lanes, seat_players
from verigame.printing import Printable


@dataclass(frozen=True, eq=False, repr=False)
class SelfPlay(Printable):
    """`joint[r, c]` is the mean law of the action profile in run r, up to stage `stages[c]`.

    Measures are arrays of runs x checkpoints, with a last axis of players if each has their own.
    `game` is the game that was played, and stage t counts t^`weighting` in the means.

    >>> vg.self_play(vg.Game([[1, 0], [0, 1]]), vg.Hedge(), stages=10).external_regret.shape
    (1, 4, 2)
    """

    game: StrategicGame
    stages: Integers
    joint: Floats
    weighting: float = 0

    @cached_property
    def marginals(self) -> tuple[Floats, ...]:
        """Each player's mean mix: runs x checkpoints x actions."""
        axes = range(2, self.joint.ndim)
        return tuple(self.joint.sum(axis=tuple(a for a in axes if a != own)) for own in axes)

    @cached_property
    def payoffs(self) -> Floats:
        laws = self.joint.reshape(*self.joint.shape[:2], -1)
        return np.asarray(laws @ self.game.payoffs.floats.reshape(self.game.players, -1).T)

    @cached_property
    def external_regret(self) -> Floats:
        return self._regret(regret.external_regret)

    @cached_property
    def internal_regret(self) -> Floats:
        return self._regret(regret.internal_regret)

    @cached_property
    def swap_regret(self) -> Floats:
        return self._regret(regret.swap_regret)

    def _regret(self, measure: Callable[[Floats], Floats]) -> Floats:
        tables = (regret_tables(self.game.gaps, run) for run in self.joint)
        return np.array([np.stack(list(map(measure, run)), axis=-1) for run in tables])

    @property
    def hannan_gap(self) -> Floats:
        """The largest violation of a constraint of the Hannan set."""
        return np.asarray(self.external_regret.max(axis=2, initial=0))

    @property
    def correlated_gap(self) -> Floats:
        """The largest violation of a constraint of correlated equilibria."""
        return np.asarray(self.internal_regret.max(axis=2))

    @property
    def duality_gap(self) -> Floats:
        """max_i ρ(i, ȳ) − min_j ρ(x̄, j) in a zero-sum game: the sum of the two external regrets."""
        require_zero_sum(self.game)
        return np.asarray(self.external_regret.sum(axis=2).clip(0))

    def bracket(self, run: int = 0) -> Bracket:
        """The exact interval that the last mean mixes of a run give for the value."""
        require_zero_sum(self.game)
        return bracket(self.game, *(mix[run, -1] for mix in self.marginals))

    def __repr__(self) -> str:
        names = ["hannan_gap", "correlated_gap"] + ["duality_gap"] * self.game.constant_sum
        means = "".join(f", {name}={getattr(self, name)[:, -1].mean():.4g}" for name in names)
        return f"SelfPlay(runs={len(self.joint)}, stages={self.stages[-1]}{means})"


@dataclass(frozen=True, eq=False)
class _Together(Match):
    payoffs: Floats
    sampled: bool
    weighting: float

    @property
    def loop(self) -> tuple[Loop, int]:
        return play_together, len(self.players)

    def start(self, rngs: list[np.random.Generator]) -> tuple[Any, ...]:
        states = seat_players(self.payoffs, self.players, rngs, self.horizon)
        return *states, self.sampled, self.weighting

    def in_lanes(self, states: tuple[Any, ...]) -> tuple[Loop, tuple[Any, ...]] | None:
        if self.payoffs[0].size > MOST_IN_LANES**2:
            return None
        return play_together, (*seat_in_lanes(*states[:3]), *states[3:])

    def tables(self, runs: int, checkpoints: int) -> Tables:
        _, *others, last = self.payoffs.shape
        return (np.zeros((runs, checkpoints, math.prod(others), last)),)

    def explain(self, fault: int) -> str:
        return f"the mix() of player {fault} is not a law on their actions; check() shows why"


def self_play(
    game: Players,
    strategies: Maker[Any] | Sequence[Maker[Any]],
    *,
    stages: int,
    sampled: bool = False,
    runs: int = 1,
    seed: int = 0,
    checkpoints: Checkpoints = None,
    weighting: float = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
) -> SelfPlay:
    """Let the players of `game` follow `strategies`, one each or one for all, for `stages` stages.

    Players learn the payoff of each of their actions against the others' mixes, and the result
    averages the product of the mixes: bounds that hold on every path then bound the gaps. With
    `sampled`, they face the others' drawn actions, and the result counts the drawn profiles.
    Stage t counts t^`weighting` in the averages. `runs`, `seed`, `checkpoints`, `workers`,
    `executor` and `progress` are as in `simulate`.

    >>> play = vg.self_play(vg.Game([[3, -1], [-1, 1]]), vg.RegretMatching(), stages=1000)
    >>> play.marginals[0][0, -1].round(1)
    array([0.3, 0.7])
    """
    game = StrategicGame(game)
    stages, runs, seed = whole(stages, "stages"), whole(runs, "runs"), whole(seed, "seed", 0)
    makers = list(strategies) if isinstance(strategies, Sequence) else [strategies] * game.players
    if len(makers) != game.players:
        raise InputError(f"there are {len(makers)} strategies; give one, or {game.players}")
    if not (isinstance(weighting, Real) and 0 <= float(weighting) <= 10):
        raise InputError(f"weighting is {weighting!r}; give a number from 0 to 10")
    if any(isinstance(maker, Nature) for maker in makers):
        raise InputError("a nature does not learn; give strategies, or use simulate()")
    _ = game.gaps  # Refuses payoffs that doubles cannot carry.
    payoffs = game.payoffs.floats
    marks = kept_stages(stages, checkpoints, 8 * runs * payoffs[0].size)
    workload = stages * runs * max(payoffs.size // 8, 1)  # A stage of a 2 x 2 game counts as one.
    options = payoffs, bool(sampled), float(weighting)
    match = _Together(tuple(makers), stages, seed, workload, *options)
    [(sums,)] = play_all([match], marks, runs, workers, executor, progress)
    sums /= sums.sum(axis=(2, 3), keepdims=True)
    return SelfPlay(game, marks, sums.reshape(runs, len(marks), *game.actions), float(weighting))
