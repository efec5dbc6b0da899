"""Potential-based strategies (section 4.3), and polynomial weights among them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import InputError, require_positive
from verigame.guarantees.conditions import proportional
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, Real, largest, like, normalise
from verigame.strategies.regret.matching import RegretMatching, RegretMatchingState


class Potential(Protocol):
    """A function P of the cumulative regret with P(0) = 0, ∇P ≥ 0 and P(R) ≥ (max_k R_k⁺)².

    Make it a `@compiled` dataclass to have it compiled.

    >>> PNorm(2).curvature(5)  # The potential of regret matching.
    4.0
    """

    def gradient(self, regrets: Array, weights: Array, /) -> object:
        """Write a positive multiple of ∇P(regrets) into `weights`."""

    def curvature(self, actions: int, /) -> float:
        """A C with P(R + r) ≤ P(R) + ⟨∇P(R), r⟩ + CΔ² for each stage regret r of range Δ."""


@compiled
@dataclass(frozen=True)
class PotentialMatchingState:
    """Keeps the regrets of `inner`, and plays the gradient of `potential` at them."""

    inner: RegretMatchingState
    potential: Potential

    def mix(self) -> Array:
        self.potential.gradient(self.inner.regrets, self.inner.x)
        return normalise(self.inner.x)

    def observe(self, action: int, payoffs: Array) -> None:
        self.inner.observe(action, payoffs)


@dataclass(frozen=True)
class PotentialMatching(Strategy[Payoffs]):
    """Play x ∝ ∇P(R) at the cumulative regret R, and uniformly where the gradient vanishes.

    The next regret is orthogonal to x, so P grows by at most CΔ² a stage, where C is the
    curvature of `potential`. On every path the external regret is at most Δ√(C/n).

    >>> round(PotentialMatching(PNorm(2)).guarantee.bound(100, vg.Setting(actions=5)), 3)
    0.2
    """

    potential: Potential

    def __post_init__(self) -> None:
        if not all(hasattr(self.potential, name) for name in ("gradient", "curvature")):
            raise InputError(
                f"potential is {self.potential!r}; give one with gradient() and curvature()"
            )

    def state(self, setting: Setting) -> PotentialMatchingState:
        return PotentialMatchingState(RegretMatching().state(setting), self.potential)

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(self._bound)

    def _bound(self, n: int, setting: Setting) -> float:
        return setting.span * math.sqrt(self.potential.curvature(setting.actions) / n)


@compiled
@dataclass(frozen=True)
class PNorm:
    """P(R) = ‖R⁺‖_p², for p ≥ 2."""

    p: Real

    def __post_init__(self) -> None:
        require_positive(p=self.p or 0)
        if self.p < 2:  # Below 2 the potential is not smooth, and `curvature` would be false.
            raise InputError(f"p is {self.p}; give at least 2")

    def gradient(self, regrets: Array, weights: Array) -> None:
        top = largest(regrets)
        for k in range(len(regrets)):  # Powers of ratios, so that no scale overflows.
            weights[k] = (regrets[k] / top) ** (self.p - 1) if regrets[k] > 0 else like(top, 0)

    def curvature(self, actions: int) -> float:
        return float((self.p - 1) * (actions - 1) ** (2 / self.p))


@dataclass(frozen=True)
class PolynomialWeights(Strategy[Payoffs]):
    """Play x ∝ (R⁺)^(p−1): the potential ‖R⁺‖_p². Regret matching is `p` = 2.

    On every path ‖r̄_n⁺‖_p² ≤ (p − 1) Σ‖r_m‖_p²/n² ≤ (p − 1)(I − 1)^(2/p) Δ²/n. The default,
    p = max(2, 2 ln I), keeps the external regret below Δ√(e(p − 1)/n).

    >>> learner = PolynomialWeights(p=3).start(vg.Setting(actions=3))
    >>> learner.observe(0, [0.0, 1.0, 0.8])
    >>> learner.mix().round(2)
    array([0. , 0.8, 0.2])
    """

    p: float | None = None

    def __post_init__(self) -> None:
        if self.p is not None:
            PNorm(self.p)  # Refuses a p below 2.

    def _power(self, setting: Setting) -> float:
        return self.p or max(2, 2 * math.log(setting.actions))

    def state(self, setting: Setting) -> PotentialMatchingState:
        return PotentialMatching(PNorm(setting.number(self._power(setting)))).state(setting)

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(self._bound, sharper=(self._norm_bound,), conditions=(self._rule,))

    def _bound(self, n: int, setting: Setting) -> float:
        return setting.span * math.sqrt(PNorm(self._power(setting)).curvature(setting.actions) / n)

    def _norm_bound(self, history: History) -> Inequality:
        p, regrets = self._power(history.setting), history.instant_regrets.astype(float)
        left = _norm(np.maximum(history.mean(regrets), 0), p)
        right = np.sqrt((p - 1) * history.mean(_norm(regrets, p) ** 2) / history.stages)
        rounding = history.setting.actions * history.rounding + 1e-14 * right
        return Inequality("‖r̄⁺‖_p ≤ √((p − 1) Σ‖r‖_p²)/n", left, right, rounding)

    def _rule(self, history: History) -> Inequality:
        p = self._power(history.setting)
        excess = np.maximum(history.mean(history.instant_regrets, before=True), 0)
        top, ratios = _relative(excess)
        # This scale makes the weights 1-Lipschitz in the regrets, so they round no worse.
        weights = top * ratios ** history.setting.number(p - 1) / history.setting.number(2 * p)
        return proportional(history, "Blackwell's condition ⟨∇P(r̄), next r⟩ ≤ 0", weights)


def _relative(values: Array) -> tuple[Array, Array]:
    """The largest magnitude in each row, and the magnitudes as shares of it."""
    top = abs(values).max(axis=1, keepdims=True)
    return top, abs(values) / np.where(top == 0, 1, top)


def _norm(values: Array, p: float) -> Array:
    top, ratios = _relative(values)
    return np.asarray(top[:, 0] * (ratios**p).sum(axis=1) ** (1 / p))
