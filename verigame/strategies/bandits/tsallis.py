"""Tsallis-INF: following the leader, regularised by the Tsallis entropy of order 1/2."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import every, in_lanes, select
from verigame.guarantees.conditions import plays
from verigame.guarantees.history import PRECISION, History, Inequality
from verigame.guarantees.regret import BanditRegret
from verigame.learners.feedback import Reward
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Floats
from verigame.numerics import Real, largest, normalise
from verigame.strategies.bandits.arms import Scale, past_losses, scale_of


@in_lanes
@compiled
@dataclass(frozen=True)
class TsallisINFState:
    """`estimates` is minus the summed estimates of the losses."""

    estimates: Floats
    x: Floats
    stage: Floats
    scale: Scale

    def mix(self) -> Floats:
        """x_i = 1/(z + lag_i)². Newton's method on the concave (Σx)^(−1/2) = 1 rises from z = 1."""
        best, rate, z = largest(self.estimates), 1 / math.sqrt(self.stage[0]), 1.0
        while True:
            mass, slope = 0.0, 0.0
            for i in range(len(self.x)):
                root = 1 / (z + rate * (best - self.estimates[i]))
                self.x[i] = root * root
                mass, slope = mass + self.x[i], slope + self.x[i] * root
            step = mass * (math.sqrt(mass) - 1) / slope
            step = select(step > 1e-13 * z, step, 0.0)  # A run that has converged waits.
            if every(step == 0):
                return normalise(self.x)
            z += step

    def observe(self, action: int, reward: Real) -> None:
        self.estimates[action] -= (1 - self.scale.share(reward)) / self.x[action]
        self.stage[0] += 1


@dataclass(frozen=True)
class TsallisINF(Strategy[Reward]):
    """At stage t play x_i = t/(L_i − ν)², for the one ν below every L_i that makes x a law.

    L_i sums 1{i_m = i} ℓ_m(i)/x_m(i) over m < t, for losses ℓ rescaled to [0, 1] from the range Δ.
    So x minimises ⟨x, L⟩ − (4/η_t) Σ √x_i, with η_t = 2/√t. On any sequence, the expected total
    regret is at most Δ(4√(I n) + 1) (Zimmert and Seldin, 2021, Theorem 1, with importance
    weights). On i.i.d. arms it grows only as ln n. The mix is computed in floats.

    >>> learner = TsallisINF().start(vg.Setting(actions=2))
    >>> learner.observe(0, 0.0)
    >>> learner.mix().round(2)
    array([0.16, 0.84])
    """

    def state(self, setting: Setting) -> TsallisINFState:
        estimates, x = setting.zeros(2, setting.actions).astype(float)
        return TsallisINFState(estimates, x, np.ones(1), scale_of(setting))

    @property
    def guarantee(self) -> BanditRegret:
        return BanditRegret(_bound, total=True, conditions=(_rule,))


def _bound(n: int, setting: Setting) -> float:
    return setting.span * (4 * math.sqrt(setting.actions * n) + 1)


def _rule(history: History) -> Inequality:
    """The largest entry of the mix gives ν, and so all the others."""
    losses = past_losses(history) / np.sqrt(history.stages)[:, None]
    z = history.at(history.mixes).astype(float).max(axis=1, keepdims=True) ** -0.5
    law = (z + losses - losses.min(axis=1, keepdims=True)) ** -2
    error = history.rounding / history.setting.span * (np.sqrt(history.stages) + losses.max(axis=1))
    return plays(history, "the declared law", law, PRECISION + 4 * history.setting.actions * error)
