"""Optimistic Hedge and AdaHedge: exponential weights that do better on easy payoffs."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import in_lanes
from verigame.errors import require_positive
from verigame.guarantees.conditions import (
    OPENING,
    delayed,
    follows_softmax,
    opening,
    past_gains,
    regret_at_most,
    relative_payoffs,
)
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.protocols import State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, like, log, normalise, positive, total
from verigame.strategies.regret.fictitious_play import FictitiousPlayState
from verigame.strategies.regret.hedge import Hedge


@in_lanes
@compiled
@dataclass(frozen=True)
class OptimisticHedgeState:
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

    >>> learner = OptimisticHedge(rate=np.log(3)).start(vg.Setting(actions=2))
    >>> learner.observe(0, [0.0, 1.0])
    >>> learner.mix().round(2)
    array([0.1, 0.9])
    """

    rate: float | None = None

    def __post_init__(self) -> None:
        require_positive(rate=self.rate)

    def state(self, setting: Setting) -> OptimisticHedgeState:
        last, fed = setting.zeros(2, setting.actions)
        return OptimisticHedgeState(Hedge(self.rate, c=1).state(setting), last, fed)

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(self._bound, sharper=(self._error_bound,), conditions=(self._rule,))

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

    def _error_bound(self, history: History) -> Inequality:
        rates, size = self._rates(history), history.setting.actions
        spreads = np.ptp(history.payoffs - delayed(history.payoffs), axis=1)
        right = math.log(size) / (history.stages * history.at(rates))
        right += history.mean(rates * spreads**2) / 8
        return regret_at_most(history, "regret ≤ (ln I/η + Σηs²/8)/n", right)

    def _rule(self, history: History) -> Inequality:
        t, last = history.stages, delayed(relative_payoffs(history))
        scores = past_gains(history) + history.at(last) / t[:, None]
        rates = t * history.at(self._rates(history))
        return follows_softmax(history, scores, rates, 3 * history.rounding)


@compiled
@dataclass(frozen=True)
class AdaHedgeState(FictitiousPlayState):
    """The temperature 1/η rises by `step` times the mixability gap.

    `mass[0]` is the sum of the weights before they were normalised to the last mix.
    """

    mass: Array

    def mix(self) -> Array:
        self.mass[0] = total(self.weights())
        return normalise(self.x)

    def observe(self, action: int, payoffs: Array) -> None:
        earned = like(self.step, 0)
        for k in range(1, len(self.x)):  # Payoffs count from that of action 0, to keep digits.
            earned += self.x[k] * (payoffs[k] - payoffs[0])
        rise = self.add(payoffs)
        mixed = rise + self.temperature[0] * log(total(self.weights()) / self.mass[0])
        self.temperature[0] += self.step * positive(mixed - earned)


@dataclass(frozen=True)
class AdaHedge(Strategy[Payoffs]):
    """Hedge with the rate η_t = ln I/Σ_{m<t} δ_m (de Rooij, van Erven, Grünwald and Koolen, 2014).

    δ_m = ln⟨x_m, exp(η_m U_m)⟩/η_m − ⟨x_m, U_m⟩ is the mixability gap. It needs no payoff range.
    With s_m = max U_m − min U_m and S the largest of them, δ_m ≤ min(s_m, η_m s_m²/8), so on every
    path n·regret ≤ 2Σδ_m ≤ S + √(S² + ln I Σ s_m²) ≤ Δ(1 + √(1 + n ln I)).

    >>> learner = AdaHedge().start(vg.Setting(actions=2))
    >>> learner.observe(0, [0.0, 1.0])
    >>> learner.mix().round(2)
    array([0.2, 0.8])
    """

    def state(self, setting: Setting) -> AdaHedgeState:
        lags, x = setting.zeros(2, setting.actions)
        step = 1 / log(setting.number(max(setting.actions, 2)))
        return AdaHedgeState(lags, x, setting.zeros(1), step, setting.zeros(1))

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(_adaptive_bound, sharper=(_spread_bound,), conditions=(_tuned_rule,))


def _adaptive_bound(n: int, setting: Setting) -> float:
    return setting.span * (1 + math.sqrt(1 + n * math.log(setting.actions))) / n


def _spread_bound(history: History) -> Inequality:
    spreads, size = np.ptp(history.payoffs, axis=1), history.setting.actions
    widest = history.at(np.maximum.accumulate(spreads)) / history.stages
    right = widest + np.sqrt(widest**2 + math.log(size) * history.mean(spreads**2) / history.stages)
    return regret_at_most(history, "regret ≤ (S + √(S² + ln I Σs²))/n", right)


def _tuned_rule(history: History) -> Inequality:
    """x is the softmax at the rate that the mixability gaps of the earlier stages give."""
    gains = relative_payoffs(history)[: OPENING - 1]
    rates, gaps = np.zeros(len(history) + 1), 0.0
    for t, (before, gain) in enumerate(zip(delayed(gains.cumsum(axis=0)), gains, strict=True)):
        if rates[t]:
            logits = rates[t] * (before - before.max())
            logits -= np.logaddexp.reduce(logits)
            mixed = np.logaddexp.reduce(logits + rates[t] * gain) / rates[t]
            gaps += max(mixed - np.exp(logits) @ gain, 0)
        else:  # Every action has earned the same so far.
            gaps += gain.max() - gain.mean()
        rates[t + 1] = math.log(len(gain)) / gaps if gaps else 0
    rates = history.at(rates[:-1]) * history.stages
    follows = follows_softmax(history, past_gains(history), rates, 64 * history.rounding)
    return opening(history, follows)
