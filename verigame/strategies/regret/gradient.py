"""Projected gradient ascent on the simplex."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import in_lanes
from verigame.errors import require_positive
from verigame.guarantees.conditions import delayed, relative_payoffs
from verigame.guarantees.history import PRECISION, History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, Real, add_scaled, normalise, onto_simplex, shifted, sqrt


@in_lanes
@compiled
@dataclass(frozen=True)
class ProjectedGradientState:
    """`gradient` is the payoffs less `middle`. If `decreasing`, stage t divides `rate` by √t."""

    x: Array
    gradient: Array
    stage: Array
    middle: Real
    rate: Real
    decreasing: bool

    def mix(self) -> Array:
        return self.x

    def observe(self, action: int, payoffs: Array) -> None:
        rate = self.rate / sqrt(self.stage[0]) if self.decreasing else self.rate
        onto_simplex(add_scaled(self.x, shifted(payoffs, -self.middle, self.gradient), rate))
        self.stage[0] += 1


@dataclass(frozen=True)
class ProjectedGradient(Strategy[Payoffs]):
    """From the uniform law, x_{t+1} is the law nearest to x_t + η_t U_t/Δ (Zinkevich, 2003).

    Δ is the range of the payoffs. η_t is the constant `rate`, or by default 2/√(I t). On every
    path the external regret is at most Δ√(I/n) by default, and Δ((1 − 1/I)/(2ηn) + ηI/8) at the
    constant rate η.

    Proof. A shift of U moves neither the projection nor the regret, so let g = (U − the middle of
    the range)/Δ, with ‖g‖² ≤ I/4. Projecting brings x no farther from any law u, so
    ⟨g_t, u − x_t⟩ ≤ (‖x_t − u‖² − ‖x_{t+1} − u‖²)/(2η_t) + η_t I/8. Sum over t, with
    ‖x_1 − u‖² ≤ 1 − 1/I for a constant rate, and otherwise ‖x_t − u‖² ≤ 2 and Σ 1/√t ≤ 2√n.

    >>> learner = ProjectedGradient(rate=0.5).start(vg.Setting(actions=2))
    >>> learner.observe(0, [0.0, 1.0])
    >>> learner.mix()
    array([0.25, 0.75])
    """

    rate: float | None = None

    def __post_init__(self) -> None:
        require_positive(rate=self.rate)

    def state(self, setting: Setting) -> ProjectedGradientState:
        (x, gradient), stage = setting.zeros(2, setting.actions), setting.zeros(1) + 1
        middle = setting.number(setting.payoff_range[0]) + setting.span / 2
        if self.rate is None:
            rate = 2 / sqrt(setting.number(setting.actions))
        else:
            rate = setting.number(self.rate)
        return ProjectedGradientState(
            normalise(x), gradient, stage, middle, rate / setting.span, self.rate is None
        )

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(self._bound, conditions=(self._rule,))

    def _bound(self, n: int, setting: Setting) -> float:
        size = setting.actions
        if self.rate is None:
            return setting.span * math.sqrt(size / n)
        return setting.span * ((1 - 1 / size) / (2 * self.rate * n) + self.rate * size / 8)

    def _rule(self, history: History) -> Inequality:
        """x is the projection of y if and only if no action k has ⟨y − x, e_k − x⟩ > 0."""
        x, setting, t = history.mixes, history.setting, np.arange(1, len(history) + 1)[:, None]
        rates = 2 / np.sqrt(setting.actions * t) if self.rate is None else setting.number(self.rate)
        moves = history.at(delayed(x + rates * relative_payoffs(history) / setting.span) - x)
        excess = moves.max(axis=1) - (moves * history.at(x)).sum(axis=1)
        rounding = (PRECISION + 4 * history.rounding / setting.span) * (2 + (self.rate or 0))
        return Inequality("x is the projection of the last step", excess, 0, rounding)
