"""Hedge: exponential weights with full information."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import in_lanes
from verigame.errors import require_positive
from verigame.guarantees.conditions import follows_softmax, past_gains
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, Real, add_shifted, log, softmax, sqrt


@in_lanes
@compiled
@dataclass(frozen=True)
class HedgeState:
    """`gains` sums the payoffs, less those of action 0, and `stage[0]` is the coming stage t.

    The rate is `rate`/√t if `decreasing`, and otherwise `rate`.
    """

    gains: Array
    x: Array
    stage: Array
    rate: Real
    decreasing: bool

    def mix(self) -> Array:
        rate = self.rate / sqrt(self.stage[0]) if self.decreasing else self.rate
        return softmax(self.gains, rate, self.x)

    def observe(self, action: int, payoffs: Array) -> None:
        add_shifted(self.gains, payoffs, -payoffs[0])
        self.stage[0] += 1


def start_hedge(setting: Setting, rate: Real, decreasing: bool) -> HedgeState:
    gains, x = setting.zeros(2, setting.actions)
    return HedgeState(gains, x, setting.zeros(1) + 1, rate, decreasing)


@dataclass(frozen=True)
class Hedge(Strategy[Payoffs]):
    """At stage t play x ∝ exp(η_t Σ_{m<t} U_m / Δ), where Δ is the range of the payoffs.

    η_t is the constant `rate`, or by default √(`c` ln I / t). On every path the external regret is
    at most Δ(ln I/(n η_n) + Σ η_t/(8n)), which is below Δ√(ln I/n) for c = 4 (Theorem 4.3).
    Hedge never uses its own action, so `sampled` changes only how it is scored.

    >>> learner = Hedge(rate=np.log(3)).start(vg.Setting(actions=2))
    >>> learner.observe(0, [0.0, 1.0])
    >>> learner.mix().round(2)
    array([0.25, 0.75])
    """

    rate: float | None = None
    c: float = 4
    sampled: bool = False

    def __post_init__(self) -> None:
        require_positive(rate=self.rate, c=self.c or 0)

    def state(self, setting: Setting) -> HedgeState:
        if self.rate is None:
            rate = sqrt(setting.number(self.c) * log(setting.number(setting.actions)))
        else:
            rate = setting.number(self.rate)
        return start_hedge(setting, rate / setting.span, self.rate is None)

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(self._bound, sampled=self.sampled, conditions=(self._rule,))

    def _bound(self, n: int, setting: Setting) -> float:
        entropy = math.log(setting.actions)
        if self.rate is not None:
            return setting.span * (entropy / (n * self.rate) + self.rate / 8)
        # Σ_{t ≤ n} 1/√t ≤ 2√n − 1.
        rates = math.sqrt(self.c * entropy) * (2 * math.sqrt(n) - 1)
        return setting.span * (math.sqrt(entropy / (self.c * n)) + rates / (8 * n))

    def _rule(self, history: History) -> Inequality:
        t, size, span = history.stages, history.setting.actions, history.setting.span
        rates = np.sqrt(self.c * math.log(size) / t) if self.rate is None else self.rate
        return follows_softmax(history, past_gains(history), t * rates / span, history.rounding)
