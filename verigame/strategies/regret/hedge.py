"""Hedge: exponential weights with full information."""

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import require_positive
from verigame.guarantees.conditions import follows_softmax
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, Real, add_shifted, log, softmax, sqrt


@compiled
@dataclass(frozen=True)
class ExponentialWeights:
    """Cumulative payoffs, less those of action 0. The rate is `rate`, over √t if `decreasing`."""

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


def exponential_weights(setting: Setting, rate: Real, decreasing: bool) -> ExponentialWeights:
    gains, x = setting.zeros(2, setting.actions)
    return ExponentialWeights(gains, x, setting.zeros(1) + 1, rate, decreasing)


@dataclass(frozen=True)
class Hedge(Strategy[Payoffs]):
    """At stage t play x ∝ exp(η_t Σ_{m<t} U_m / Δ), where Δ is the range of the payoffs.

    η_t is the constant `rate`, or by default √(c ln I / t). On every path the external regret is
    at most Δ(ln I/(n η_n) + Σ η_t/(8n)), which is below Δ√(ln I/n) for c = 4 (Theorem 4.3).
    Hedge never uses its own action, so `sampled` changes only how it is scored.
    """

    rate: float | None = None
    c: float = 4
    sampled: bool = False

    def __post_init__(self) -> None:
        require_positive(rate=self.rate, c=self.c)

    def state(self, setting: Setting) -> ExponentialWeights:
        if self.rate is None:
            rate = sqrt(setting.number(self.c) * log(setting.number(setting.actions)))
        else:
            rate = setting.number(self.rate)
        return exponential_weights(setting, rate / setting.span, self.rate is None)

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(self._bound, sampled=self.sampled, conditions=(self._follows,))

    def _bound(self, n: int, setting: Setting) -> float:
        entropy = math.log(setting.actions)
        if self.rate is not None:
            return setting.span * (entropy / (n * self.rate) + self.rate / 8)
        # Σ_{t ≤ n} 1/√t ≤ 2√n − 1.
        rates = math.sqrt(self.c * entropy) * (2 * math.sqrt(n) - 1)
        return setting.span * (math.sqrt(entropy / (self.c * n)) + rates / (8 * n))

    def _follows(self, history: History) -> Inequality:
        t, setting = history.stages, history.setting
        rates = np.sqrt(self.c * math.log(setting.actions) / t) if self.rate is None else self.rate
        gains = history.mean(history.payoffs - history.payoffs[:, :1], before=True)
        return follows_softmax(history, gains, t * rates / setting.span, history.rounding)
