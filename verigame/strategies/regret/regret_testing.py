"""Regret testing: an uncoupled random search for Nash equilibria (section 4.3)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import require_positive, whole
from verigame.guarantees.conditions import past_regrets, trivial_bound
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.grids import simplex_grid
from verigame.model.numbers import Integers
from verigame.numerics import Array, Real, fill, largest, shifted
from verigame.strategies.regret.matching import RegretMatching, RegretMatchingState

MAX_POINTS = 10**5
"""The most points in the grid of mixes, which is held in memory."""


@compiled
@dataclass(frozen=True)
class RegretTestingState:
    """`tally` holds the mix and sums its regrets; `left` counts down the stages of the block."""

    tally: RegretMatchingState
    grid: Array
    left: Integers
    block: int
    allowed: Real
    rng: np.random.Generator

    def mix(self) -> Array:
        return self.tally.x

    def observe(self, action: int, payoffs: Array) -> None:
        self.tally.observe(action, payoffs)
        self.left[0] -= 1
        if self.left[0] == 0:
            if largest(self.tally.regrets) > self.allowed:
                self.redraw()
            fill(self.tally.regrets, 0)
            self.left[0] = self.block

    def redraw(self) -> None:
        shifted(self.grid[int(self.rng.random() * len(self.grid))], 0, self.tally.x)


@dataclass(frozen=True)
class RegretTesting(Strategy[Payoffs]):
    """Hold a mix in multiples of 1/`divisions` for `block` stages, then test it (Foster and Young).

    If the block's mean regret exceeds `tolerance`·Δ, draw the next mix uniformly from the grid.
    In self-play on mixed payoffs, almost surely, the players settle only where no regret exceeds
    that level. Against Nature its only bound is the trivial Δ, so its guarantee checks the rule.

    >>> play = vg.self_play([[1, 0], [0, 2]], RegretTesting(divisions=3, block=1), stages=500)
    >>> play.marginals[0][0, -1].round(1)
    array([0.7, 0.3])
    """

    divisions: int = 10
    block: int = 1000
    tolerance: float = 0.05

    def __post_init__(self) -> None:
        require_positive(tolerance=self.tolerance or 0)
        vars(self).update({name: whole(vars(self)[name], name) for name in ("divisions", "block")})

    def state(self, setting: Setting) -> RegretTestingState:
        grid = setting.array(simplex_grid(setting.actions, self.divisions, MAX_POINTS))
        allowed = setting.number(self.tolerance) * setting.span * self.block
        tally, left = RegretMatching().state(setting), np.array([self.block])
        state = RegretTestingState(tally, grid, left, self.block, allowed, setting.rng)
        state.redraw()
        return state

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(
            trivial_bound, conditions=(self._on_grid, self._changes_after_failing)
        )

    def _on_grid(self, history: History) -> Inequality:
        steps = history.at(history.mixes) * self.divisions
        gap = abs(steps - (2 * steps + 1) // 2).max(axis=1)
        return Inequality("x is on the grid", gap, 0, 4 * self.divisions * history.epsilon)

    def _changes_after_failing(self, history: History) -> Inequality:
        t, span, sums = history.stages, history.setting.span, past_regrets(history)
        regret = (sums[t - 1] - sums[np.maximum(t - 1 - self.block, 0)]).max(axis=1) / self.block
        failed = regret + 2 * t * history.rounding > history.setting.number(self.tolerance) * span
        change = abs(history.mixes[t - 1] - history.mixes[np.maximum(t - 2, 0)]).sum(axis=1)
        free = failed & ((t - 1) % self.block == 0)
        return Inequality("x changes only after a failed test", np.where(free, 0, change), 0, 0)
