"""Blackwell's strategy on a bounded memory: restarted in blocks, or on a sliding window."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import InputError, LimitError, whole
from verigame.guarantees.approachability import approach_bound, blackwell_condition
from verigame.guarantees.history import History, Inequality
from verigame.learners.setting import Setting
from verigame.model.numbers import Integers
from verigame.model.targets import Target
from verigame.numerics import Array, add_scaled, fill, normalise, scaled
from verigame.strategies.approachability.blackwell import BlackwellState, BlackwellVariant

MAX_WINDOW = 10**8
"""The most numbers that a sliding window may hold: its length times the dimension."""


@dataclass(frozen=True)
class _BoundedMemory(BlackwellVariant):
    memory: int

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(memory=whole(self.memory, "memory"))

    @property
    def target(self) -> Target:
        return self.inner.target


@compiled
@dataclass(frozen=True)
class RestartingState:
    """Resets `inner` every `memory` stages. `stage[0]` counts the stages played."""

    inner: BlackwellState
    memory: int
    stage: Integers

    def mix(self) -> Array:
        return self.inner.mix()

    def observe(self, action: int, outcome: int) -> None:
        self.inner.observe(action, outcome)
        self.stage[0] += 1
        if self.stage[0] % self.memory == 0:
            fill(self.inner.sums, 0)
            fill(self.inner.times, 0)
            normalise(fill(self.inner.projected.game.x, 1))


@dataclass(frozen=True)
class Restarting(_BoundedMemory):
    """Start `inner` afresh every m = `memory` stages (Lehrer and Solan).

    At the end of each block the mean is within r/√(m − 1) of the convex target, if a ball of
    radius r holds the payoffs. Within a block, the bound is the mean of this and the bound of the
    unfinished block, weighted by their stages. It holds on every path, or in expectation if
    `inner` is sampled.

    >>> strategy = Restarting(vg.Blackwell(vg.Point(0)), memory=17)
    >>> strategy.guarantee.bound(34, vg.Setting.of(vg.Game([[0, 1], [-1, 0]])))
    0.25
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.target.convex:
            raise InputError("a mean of blocks stays near a convex target only; give one")

    def state(self, setting: Setting) -> RestartingState:
        return RestartingState(self.inner.state(setting), self.memory, np.zeros(1, np.int64))

    def _bound(self, n: int, setting: Setting) -> float:
        rest = n % self.memory
        blocks = (n - rest) * approach_bound(self.memory, setting)
        return (blocks + (rest and rest * approach_bound(rest, setting))) / n

    def _condition(self, history: History) -> Inequality:
        forgotten = (history.stages - 1) // self.memory * self.memory
        return blackwell_condition(self.target, history, forgotten)


@compiled
@dataclass(frozen=True)
class WindowedState:
    """Row n mod m of the m x d `window` holds what stage n + 1 added to the sums of `inner`."""

    inner: BlackwellState
    window: Array
    stage: Integers

    def mix(self) -> Array:
        return self.inner.mix()

    def observe(self, action: int, outcome: int) -> None:
        sums, row = self.inner.sums, self.window[self.stage[0] % len(self.window)]
        add_scaled(sums, row, -1)
        scaled(sums, -1, row)  # The row becomes the sums after this stage, less those before it.
        self.inner.observe(action, outcome)
        add_scaled(row, sums, 1)
        self.stage[0] += 1
        fill(self.inner.times, int(min(self.stage[0], len(self.window))))


@dataclass(frozen=True)
class Windowed(_BoundedMemory):
    """Play `inner` on the mean of the last `memory` stages.

    Blackwell's bound holds until the window first drops a stage. After that the only bound is 2r,
    where a ball of radius r holds the payoffs. In Zapechelnyuk's example, play cycles, and the
    window's mean keeps returning to a distance of about 1/2 from the target.

    >>> strategy = Windowed(vg.Blackwell(vg.Point(0)), memory=10)
    >>> strategy.guarantee.bound(100, vg.Setting.of(vg.Game([[0, 1], [-1, 0]])))
    2.0
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.memory * self.target.dimension > MAX_WINDOW:
            raise LimitError(f"memory x dimension is over {MAX_WINDOW:,}; take a shorter memory")

    def state(self, setting: Setting) -> WindowedState:
        window = setting.zeros(self.memory, self.target.dimension)
        return WindowedState(self.inner.state(setting), window, np.zeros(1, np.int64))

    def _bound(self, n: int, setting: Setting) -> float:
        return approach_bound(n if n <= self.memory + 1 else 1, setting)

    def _condition(self, history: History) -> Inequality:
        forgotten = np.maximum(history.stages - 1 - self.memory, 0)
        return blackwell_condition(self.target, history, forgotten)
