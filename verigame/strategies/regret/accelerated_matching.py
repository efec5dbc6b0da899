"""Regret matching with a prediction or a discount, as used to solve large games."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from numbers import Real as Number

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import in_lanes, select
from verigame.errors import InputError
from verigame.guarantees.conditions import (
    OPENING,
    blackwell_bound,
    delayed,
    opening,
    past_regrets,
    proportional,
    pythagoras,
)
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, Real, dot, normalise, positive_sum, shifted
from verigame.strategies.regret.matching import RegretMatching, RegretMatchingState

MAX_EXPONENT = 10
"""The exponents of the discounts stay within this, so that no power of a stage overflows."""


@in_lanes
@compiled
@dataclass(frozen=True)
class PredictiveRegretMatchingState:
    """Plays as `inner` would if the regret of the `last` stage were added a second time."""

    inner: RegretMatchingState
    last: Array

    def mix(self) -> Array:
        return normalise(positive_sum(self.inner.regrets, self.last, 0, self.inner.x))

    def observe(self, action: int, payoffs: Array) -> None:
        shifted(payoffs, -dot(self.inner.x, payoffs), self.last)
        self.inner.observe(action, payoffs)


@dataclass(frozen=True)
class PredictiveRegretMatching(Strategy[Payoffs]):
    """Play x_n ∝ (Q_{n−1} + r_{n−1})⁺ (Farina, Kroer and Sandholm, 2021).

    Q is the cumulative regret, kept non-negative if `plus`. Since ‖·⁺‖² is convex and smooth, on
    every path ‖r̄_n⁺‖² ≤ Σ‖r_m − r_{m−1}‖²/n² ≤ 4(I − 1)Δ²/n, with r_0 = 0.

    >>> round(PredictiveRegretMatching().guarantee.bound(100, vg.Setting(actions=5)), 3)
    0.4
    """

    plus: bool = True

    def state(self, setting: Setting) -> PredictiveRegretMatchingState:
        inner = replace(RegretMatching().state(setting), plus=bool(self.plus))
        return PredictiveRegretMatchingState(inner, setting.zeros(setting.actions))

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(_twice_blackwell, sharper=(squared_errors,), conditions=(self._rule,))

    def _rule(self, history: History) -> Inequality:
        predicted = past_regrets(history, self.plus) + delayed(history.instant_regrets)
        weights = np.maximum(history.at(predicted) / (2 * history.stages[:, None]), 0)
        return proportional(history, "Blackwell's condition ⟨(Q + last r)⁺, next r⟩ ≤ 0", weights)


def _twice_blackwell(n: int, setting: Setting) -> float:
    return 2 * blackwell_bound(n, setting)


def squared_errors(history: History) -> Inequality:
    """‖R⁺‖² ≤ Σ‖r − the last r‖². `prove` knows this bound by name."""
    regrets = history.instant_regrets
    errors = ((regrets - delayed(regrets)) ** 2).sum(axis=1)
    found = pythagoras(history, history.mean(regrets), errors)
    return replace(found, name="‖r̄⁺‖² ≤ Σ‖r − last r‖²/n²")


@in_lanes
@compiled
@dataclass(frozen=True)
class DiscountedRegretMatchingState:
    """Shrinks the regrets of `inner` after each stage."""

    inner: RegretMatchingState
    stage: Array
    alpha: Real
    beta: Real

    def mix(self) -> Array:
        return self.inner.mix()

    def observe(self, action: int, payoffs: Array) -> None:
        self.inner.observe(action, payoffs)
        self.stage[0] += 1
        above, below = self.stage[0] ** self.alpha, self.stage[0] ** self.beta
        above, below = above / (above + 1), below / (below + 1)
        for k in range(len(payoffs)):
            self.inner.regrets[k] *= select(self.inner.regrets[k] > 0, above, below)


@dataclass(frozen=True)
class DiscountedRegretMatching(Strategy[Payoffs]):
    """Regret matching with discounts (Brown and Sandholm, 2019).

    After stage t, it multiplies positive regrets by t^α/(t^α + 1) and the others by t^β/(t^β + 1),
    where α is `alpha` and β is `beta`. The positive part stays below Δ√((I − 1)t), and loses the
    share 1/(t^α + 1). So on every path the undiscounted external regret is at most
    Δ√(I − 1)(√n + Σ_{t<n} √t/(t^α + 1))/n. The guarantee bounds that sum by 1/2 + ∫₁ⁿ t^(1/2 − α).
    For the paper's third exponent, γ = 2, use `self_play(..., weighting=2)`.

    >>> round(DiscountedRegretMatching().guarantee.bound(100, vg.Setting(actions=5)), 3)
    0.302
    """

    alpha: float = 1.5
    beta: float = 0

    def __post_init__(self) -> None:
        for name, least in ("alpha", 0.5), ("beta", -MAX_EXPONENT):
            value = getattr(self, name)
            if not (isinstance(value, Number) and least < float(value) <= MAX_EXPONENT):
                raise InputError(
                    f"{name} is {value!r}; give a number above {least}, at most {MAX_EXPONENT}"
                )

    def state(self, setting: Setting) -> DiscountedRegretMatchingState:
        alpha, beta = setting.number(self.alpha), setting.number(self.beta)
        inner = RegretMatching().state(setting)
        return DiscountedRegretMatchingState(inner, setting.zeros(1), alpha, beta)

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(self._bound, conditions=(self._rule,))

    def _bound(self, n: int, setting: Setting) -> float:
        power = 1.5 - self.alpha
        lost = 0.5 + (math.expm1(power * math.log(n)) / power if power else math.log(n))
        return blackwell_bound(n, setting) * (1 + lost / math.sqrt(n))

    def _rule(self, history: History) -> Inequality:
        number, regrets = history.setting.number, history.instant_regrets
        kept = history.setting.zeros(*regrets.shape)
        for t in range(1, min(len(history), OPENING)):
            total = kept[t - 1] + regrets[t - 1]
            powers = np.where(total > 0, *(number(t) ** number(e) for e in (self.alpha, self.beta)))
            kept[t] = total - total / (powers + 1)
        weights = np.maximum(history.at(kept) / history.stages[:, None], 0)
        name = "Blackwell's condition ⟨discounted r⁺, next r⟩ ≤ 0"
        return opening(history, proportional(history, name, weights))
