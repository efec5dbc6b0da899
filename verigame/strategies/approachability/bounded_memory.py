"""Blackwell's strategy on a bounded memory: restarted in blocks, or on a sliding window."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import InputError, LimitError, whole
from verigame.guarantees.approachability import Approachability, approach_bound, recall, separation
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import Outcome
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Integers
from verigame.model.targets import Target
from verigame.numerics import Array, normalise
from verigame.strategies.approachability.blackwell import Approaching, Blackwell, require_blackwell

MAX_WINDOW = 10**8
"""The most numbers that a sliding window may hold: its length times the dimension."""


@compiled
@dataclass(frozen=True)
class Forgetting:
    """Clears the sums of `inner` every `memory` stages or, with a `window`, takes old ones off.

    Row n mod `memory` of the window holds what stage n added to the sums.
    """

    inner: Approaching
    memory: int
    window: Array
    stage: Integers

    def mix(self) -> Array:
        return self.inner.mix()

    def observe(self, action: int, outcome: int) -> None:
        inner, at = self.inner, self.stage[0] % self.memory
        sums, zero = inner.sums, inner.pace[0] - inner.pace[0]
        self.stage[0] += 1
        if len(self.window):
            for k in range(len(sums)):
                sums[k] -= self.window[at, k]
                self.window[at, k] = sums[k]
        inner.observe(action, outcome)
        if len(self.window):
            for k in range(len(sums)):
                self.window[at, k] = sums[k] - self.window[at, k]
                inner.clock[k] = zero + int(min(self.stage[0], self.memory))
        elif at + 1 == self.memory:
            sums[:] = inner.clock[:] = inner.steering.game.x[:] = zero
            normalise(inner.steering.game.x)


@dataclass(frozen=True)
class _Bounded(Strategy[Outcome]):
    inner: Blackwell
    memory: int
    sliding: ClassVar[bool]

    def __post_init__(self) -> None:
        require_blackwell(self.inner)
        vars(self).update(memory=whole(self.memory, "memory"))
        if self.sliding and self.memory * self.target.dimension > MAX_WINDOW:
            raise LimitError(f"memory x dimension is over {MAX_WINDOW:,}; take a shorter memory")
        if not (self.sliding or self.target.convex):
            raise InputError("a mean of blocks stays near a convex target only; give one")

    @property
    def target(self) -> Target:
        return self.inner.target

    @property
    def sampled(self) -> bool:
        return self.inner.sampled

    def state(self, setting: Setting) -> Forgetting:
        window = setting.zeros(self.memory * self.sliding, self.target.dimension)
        return Forgetting(self.inner.state(setting), self.memory, window, np.zeros(1, np.int64))

    @property
    def guarantee(self) -> Approachability:
        conditions = (self._condition,)
        return Approachability(
            self.target, self._bound, sampled=self.sampled, conditions=conditions
        )

    def _bound(self, n: int, setting: Setting) -> float:
        if self.sliding:
            return approach_bound(n if n <= self.memory + 1 else 1, setting)
        rest = n % self.memory
        blocks = (n - rest) * approach_bound(self.memory, setting)
        return (blocks + (rest and rest * approach_bound(rest, setting))) / n

    def _condition(self, history: History) -> Inequality:
        past = history.stages - 1
        kept = np.minimum(past, self.memory) if self.sliding else past % self.memory
        return separation(self.target, history, *recall(history, past - kept))


@dataclass(frozen=True)
class Restarting(_Bounded):
    """Start `inner` afresh every m = `memory` stages (Lehrer and Solan).

    At the end of each block the mean is within r/√(m − 1) of the convex target, if a ball of
    radius r holds the payoffs: on every path, or in expectation if `inner` is sampled.
    """

    sliding = False


@dataclass(frozen=True)
class Windowed(_Bounded):
    """Play `inner` on the mean of the last `memory` stages.

    Once the window slides, nothing is promised but the diameter of the payoffs: Zapechelnyuk's
    cycle keeps bringing the window's mean back to about 1/2 from the target.
    """

    sliding = True
