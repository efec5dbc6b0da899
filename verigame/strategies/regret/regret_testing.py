"""Regret testing: an uncoupled random search for Nash equilibria (section 4.3)."""

from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import require_positive, whole
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.grids import simplex_grid
from verigame.model.numbers import Integers
from verigame.numerics import Array, Real
from verigame.strategies.regret.matching import Matching, RegretMatching

MAX_POINTS = 10**5


@compiled
@dataclass(frozen=True)
class Testing:
    """`tally` holds the mix and sums its regrets; `left` counts down the stages of the block."""

    tally: Matching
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
            self.left[0], failed = self.block, False
            for k in range(len(payoffs)):
                failed |= self.tally.regrets[k] > self.allowed
                self.tally.regrets[k] = 0
            if failed:
                self.redraw()

    def redraw(self) -> None:
        point = int(self.rng.random() * len(self.grid))
        for k in range(len(self.tally.x)):
            self.tally.x[k] = self.grid[point, k]


@dataclass(frozen=True)
class RegretTesting(Strategy[Payoffs]):
    """Hold a mix in multiples of 1/`divisions` for `block` stages, then test it (Foster and Young).

    If the block's mean regret exceeds `tolerance`·Δ, draw the next mix uniformly from the grid.
    In mixed self-play the players stop, almost surely, only where each regret is within that.
    Against Nature it promises no more than a regret of Δ; its guarantee checks the rule itself.
    """

    divisions: int = 10
    block: int = 1000
    tolerance: float = 0.05

    def __post_init__(self) -> None:
        require_positive(tolerance=self.tolerance or 0)
        vars(self).update({name: whole(vars(self)[name], name) for name in ("divisions", "block")})

    def state(self, setting: Setting) -> Testing:
        grid = setting.array(simplex_grid(setting.actions, self.divisions, MAX_POINTS))
        allowed = setting.number(self.tolerance) * setting.span * self.block
        tally, left = RegretMatching().state(setting), np.array([self.block])
        testing = Testing(tally, grid, left, self.block, allowed, setting.rng)
        testing.redraw()
        return testing

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(_trivial, conditions=(self._on_grid, self._holds))

    def _on_grid(self, history: History) -> Inequality:
        steps = history.at(history.mixes) * self.divisions
        gap = abs(steps - (2 * steps + 1) // 2).max(axis=1)
        return Inequality("x is on the grid", gap, 0, 4 * self.divisions * history.epsilon)

    def _holds(self, history: History) -> Inequality:
        t, span = history.stages, history.setting.span
        sums = np.cumsum(history.instant_regrets, axis=0)
        sums = np.concatenate([sums[:1] - sums[:1], sums])
        regret = (sums[t - 1] - sums[np.maximum(t - 1 - self.block, 0)]).max(axis=1) / self.block
        failed = regret + 2 * t * history.rounding > history.setting.number(self.tolerance) * span
        change = abs(history.mixes[t - 1] - history.mixes[np.maximum(t - 2, 0)]).sum(axis=1)
        free = failed & ((t - 1) % self.block == 0)
        return Inequality("x changes only after a failed test", np.where(free, 0, change), 0, 0)


def _trivial(n: int, setting: Setting) -> float:
    return setting.span
