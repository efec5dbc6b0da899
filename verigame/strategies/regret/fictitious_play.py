"""Responses to the past payoffs: the best one, a smooth one, and AdaHedge's self-tuned one."""

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import require_positive
from verigame.guarantees.conditions import (
    OPENING,
    blackwell_bound,
    delayed,
    follows_softmax,
    opening,
)
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, Real, exp, log, normalise, positive


def leader_weights(lags: Array, temperature: Real, weights: Array) -> Real:
    """Write exp(lag/temperature) for lags ≤ 0, or its limit at temperature 0. Returns the sum."""
    total = temperature - temperature
    for k in range(len(lags)):
        limit = temperature - temperature + int(lags[k] == 0)
        weights[k] = exp(lags[k] / temperature) if temperature > 0 else limit
        total += weights[k]
    return total


@compiled
@dataclass(frozen=True)
class Logit:
    """Plays x ∝ exp(lags/temperature), where `lags` are the cumulative payoffs less the leader's.

    Each stage adds `step` to the temperature, times the mixability gap if `adaptive`.
    """

    lags: Array
    x: Array
    temperature: Array
    mass: Array
    step: Real
    adaptive: bool

    def mix(self) -> Array:
        self.mass[0] = leader_weights(self.lags, self.temperature[0], self.x)
        return normalise(self.x)

    def observe(self, action: int, payoffs: Array) -> None:
        lead, earned = self.lags[0], self.step - self.step
        for k in range(1, len(self.x)):
            gain = payoffs[k] - payoffs[0]
            self.lags[k] += gain
            lead, earned = max(lead, self.lags[k]), earned + self.x[k] * gain
        for k in range(len(self.x)):
            self.lags[k] -= lead
        if self.adaptive:
            mass = leader_weights(self.lags, self.temperature[0], self.x)
            gap = lead + self.temperature[0] * log(mass / self.mass[0]) - earned
            self.temperature[0] += self.step * positive(gap)
        else:
            self.temperature[0] += self.step


def _logit(setting: Setting, step: Real, adaptive: bool = False) -> Logit:
    lags, x = setting.zeros(2, setting.actions)
    return Logit(lags, x, setting.zeros(1), setting.zeros(1), step, adaptive)


def past_gains(history: History) -> Array:
    """At each stage n, (1/n) Σ_{m<n} U_m, less that of action 0."""
    return history.mean(history.payoffs - history.payoffs[:, :1], before=True)


@dataclass(frozen=True)
class FictitiousPlay(Strategy[Payoffs]):
    """Play the action that has earned most so far, and split ties evenly: follow the leader.

    It has no regret bound: against payoffs that keep changing the leader, the regret stays away
    from 0. Its `guarantee` is the bound that regret matching keeps, and `check` refutes it.
    """

    def state(self, setting: Setting) -> Logit:
        return _logit(setting, setting.number(0))

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(blackwell_bound)


@dataclass(frozen=True)
class SmoothFictitiousPlay(Strategy[Payoffs]):
    """Play argmax ⟨x, Ū⟩ + εΔ·entropy(x), which is x ∝ exp(Ū/(εΔ)) (section 4.3).

    This is Hedge with rate 1/(ε(t − 1)), so on every path the external regret is at most
    Δ(ε ln I + (2 + ln n)/(8εn)). For a fixed ε it does not tend to 0.
    """

    epsilon: float = 0.05

    def __post_init__(self) -> None:
        require_positive(epsilon=self.epsilon or 0)

    def state(self, setting: Setting) -> Logit:
        return _logit(setting, setting.number(self.epsilon) * setting.span)

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(self._bound, conditions=(self._responds,))

    def _bound(self, n: int, setting: Setting) -> float:
        bias = self.epsilon * math.log(setting.actions)
        return setting.span * (bias + (2 + math.log(n)) / (8 * self.epsilon * n))

    def _responds(self, history: History) -> Inequality:
        t = history.stages
        rates = t / (np.maximum(t - 1, 1) * self.epsilon * history.setting.span)
        return follows_softmax(history, past_gains(history), rates, 2 * history.rounding)


@dataclass(frozen=True)
class AdaHedge(Strategy[Payoffs]):
    """Hedge with the rate η_t = ln I/Σ_{m<t} δ_m (de Rooij, van Erven, Grünwald and Koolen, 2014).

    δ_m = ln⟨x_m, exp(η_m U_m)⟩/η_m − ⟨x_m, U_m⟩ is the mixability gap. It needs no payoff range.
    With s_m = max U_m − min U_m and S the largest of them, δ_m ≤ min(s_m, η_m s_m²/8), so on every
    path n·regret ≤ 2Σδ_m ≤ S + √(S² + ln I Σ s_m²) ≤ Δ(1 + √(1 + n ln I)).
    """

    def state(self, setting: Setting) -> Logit:
        return _logit(setting, 1 / log(setting.number(max(setting.actions, 2))), adaptive=True)

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(_adaptive_bound, sharper=(_spreads,), conditions=(_tuned,))


def _adaptive_bound(n: int, setting: Setting) -> float:
    return setting.span * (1 + math.sqrt(1 + n * math.log(setting.actions))) / n


def _spreads(history: History) -> Inequality:
    spreads, size = np.ptp(history.payoffs, axis=1), history.setting.actions
    widest = history.at(np.maximum.accumulate(spreads)) / history.stages
    right = widest + np.sqrt(widest**2 + math.log(size) * history.mean(spreads**2) / history.stages)
    regret = history.mean(history.instant_regrets).max(axis=1)
    return Inequality("regret ≤ (S + √(S² + ln I Σs²))/n", regret, right, size * history.rounding)


def _tuned(history: History) -> Inequality:
    gains = (history.payoffs - history.payoffs[:, :1])[: OPENING - 1]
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
