"""Exp3-IX: exponential weights with implicit exploration."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import in_lanes
from verigame.errors import InputError, require_positive
from verigame.guarantees.conditions import follows_softmax
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import BanditRegret
from verigame.learners.feedback import Reward
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, Real, log, softmax, sqrt
from verigame.strategies.bandits.arms import Scale, past_losses, scale_of


@in_lanes
@compiled
@dataclass(frozen=True)
class Exp3IXState:
    """`estimates` is minus the summed estimates of the losses. At stage t, η_t = `rate`/√t."""

    estimates: Array
    x: Array
    stage: Array
    rate: Real
    scale: Scale

    def mix(self) -> Array:
        return softmax(self.estimates, self.rate / sqrt(self.stage[0]), self.x)

    def observe(self, action: int, reward: Real) -> None:
        gamma = self.rate / sqrt(self.stage[0]) / 2
        self.estimates[action] -= (1 - self.scale.share(reward)) / (self.x[action] + gamma)
        self.stage[0] += 1


@dataclass(frozen=True)
class Exp3IX(Strategy[Reward]):
    """Play x ∝ exp(−η_t Σ_{m<t} ℓ̂_m), where ℓ̂_m(i) = 1{i_m = i} ℓ_m(i)/(x_m(i) + γ_m) (Neu, 2015).

    The losses ℓ are rescaled to [0, 1] from the range Δ, and η_t = 2γ_t = √(ln I/(I t)). At each
    stage n, with probability at least 1 − δ, the total regret of the drawn actions is at most
    Δ(4√(I n ln I) + (√(I n/ln I) + 1) ln(2/δ)). `delta` gives δ, and does not change the play.

    Proof. Since ⟨x, ℓ̂⟩ = ℓ(i_t) − γ_t Σ_i ℓ̂(i), the bound of exponential weights makes the regret
    against k at most ln I/η_n + Σ_t η_t Σ_i ℓ̂_t(i) + Σ_t (ℓ̂_t(k) − ℓ_t(k)). For weights
    0 ≤ a_t(i) ≤ 2γ_t, exp Σ a (ℓ̂ − ℓ) is a supermartingale (Neu's Lemma 1). So, each with
    probability 1 − δ/2, the second term is at most I Σ η_t + ln(2/δ), and the third is at most
    ln(2I/δ)/η_n for every k. Finally Σ η_t ≤ 2nη_n.

    >>> learner = Exp3IX().start(vg.Setting(actions=2))
    >>> learner.observe(0, 0.0)
    >>> learner.mix().round(2)
    array([0.37, 0.63])
    """

    delta: float = 0.05

    def __post_init__(self) -> None:
        require_positive(delta=self.delta or 0)
        if self.delta >= 1:
            raise InputError(f"delta is {self.delta}; give a probability below 1")

    def state(self, setting: Setting) -> Exp3IXState:
        size, (estimates, x) = setting.number(setting.actions), setting.zeros(2, setting.actions)
        rate = sqrt(log(size) / size)
        return Exp3IXState(estimates, x, setting.zeros(1) + 1, rate, scale_of(setting))

    @property
    def guarantee(self) -> BanditRegret:
        return BanditRegret(self._bound, total=True, delta=float(self.delta), conditions=(_rule,))

    def _bound(self, n: int, setting: Setting) -> float:
        if not (entropy := math.log(setting.actions)):
            return 0.0
        inverse, confidence = math.sqrt(setting.actions * n / entropy), math.log(2 / self.delta)
        return setting.span * (4 * entropy * inverse + (inverse + 1) * confidence)


def _rule(history: History) -> Inequality:
    size = history.setting.actions
    rates = np.sqrt(math.log(size) / (size * np.arange(1, len(history) + 1)))
    losses = past_losses(history, rates / 2)
    rounding = history.rounding / history.setting.span * (history.stages + losses.max(axis=1))
    return follows_softmax(history, -losses, history.at(rates), size * rounding)
