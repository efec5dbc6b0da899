"""Optimistic Hedge: exponential weights that count the last payoffs twice."""

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import require_positive
from verigame.guarantees.conditions import delayed, follows_softmax
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.protocols import State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array
from verigame.strategies.regret.fictitious_play import past_gains
from verigame.strategies.regret.hedge import Hedge


@compiled
@dataclass(frozen=True)
class Extrapolating:
    """Feeds `inner` 2U_n − U_{n−1}, whose sums are U_n + Σ_{m ≤ n} U_m."""

    inner: State[Payoffs]
    last: Array
    fed: Array

    def mix(self) -> Array:
        return self.inner.mix()

    def observe(self, action: int, payoffs: Array) -> None:
        for k in range(len(payoffs)):
            gain = payoffs[k] - payoffs[0]
            self.fed[k], self.last[k] = 2 * gain - self.last[k], gain
        self.inner.observe(action, self.fed)


@dataclass(frozen=True)
class OptimisticHedge(Strategy[Payoffs]):
    """Play x ∝ exp(η_t (U_{t−1} + Σ_{m<t} U_m)/Δ) (Rakhlin and Sridharan, 2013).

    η_t is the constant `rate`, or by default √(ln I/t). With s_t the spread of (U_t − U_{t−1})/Δ,
    on every path the external regret is at most Δ(ln I/η_n + Σ η_t s_t²/8)/n. As s_t ≤ 2, that is
    below 2Δ√(ln I/n) by default. In self-play s_t is small, and a constant rate does far better.
    """

    rate: float | None = None

    def __post_init__(self) -> None:
        require_positive(rate=self.rate)

    def state(self, setting: Setting) -> Extrapolating:
        last, fed = setting.zeros(2, setting.actions)
        return Extrapolating(Hedge(self.rate, c=1).state(setting), last, fed)

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(self._bound, sharper=(self._surprises,), conditions=(self._follows,))

    def _bound(self, n: int, setting: Setting) -> float:
        entropy = math.log(setting.actions)
        if self.rate is None:
            return 2 * setting.span * math.sqrt(entropy / n)
        return setting.span * (entropy / (n * self.rate) + self.rate / 2)

    def _rates(self, history: History) -> Array:
        """η_t/Δ at every stage."""
        t, entropy = np.arange(1, len(history) + 1), math.log(max(history.setting.actions, 2))
        rates = np.sqrt(entropy / t) if self.rate is None else np.full(len(t), self.rate)
        return rates / history.setting.span

    def _surprises(self, history: History) -> Inequality:
        rates, size = self._rates(history), history.setting.actions
        spreads = np.ptp(history.payoffs - delayed(history.payoffs), axis=1)
        right = math.log(size) / (history.stages * history.at(rates))
        right += history.mean(rates * spreads**2) / 8
        regret = history.mean(history.instant_regrets).max(axis=1)
        return Inequality("regret ≤ (ln I/η + Σηs²/8)/n", regret, right, size * history.rounding)

    def _follows(self, history: History) -> Inequality:
        t, last = history.stages, delayed(history.payoffs - history.payoffs[:, :1])
        scores = past_gains(history) + history.at(last) / t[:, None]
        rates = t * history.at(self._rates(history))
        return follows_softmax(history, scores, rates, 3 * history.rounding)
