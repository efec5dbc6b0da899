"""Exp3: exponential weights on importance-weighted rewards."""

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
from verigame.numerics import Array, Real, log, softmax, sqrt, with_uniform


@in_lanes
@compiled
@dataclass(frozen=True)
class Exp3State:
    """`estimates` sums (reward − baseline)/x_i, for the action i played at each stage.

    With the highest payoff as the baseline they are minus the losses; with the lowest, the gains.
    """

    estimates: Array
    x: Array
    stage: Array
    rate: Real
    baseline: Real
    gamma: Real

    def mix(self) -> Array:
        rate = self.rate if self.gamma else self.rate / sqrt(self.stage[0])
        return with_uniform(softmax(self.estimates, rate, self.x), self.gamma, self.x)

    def observe(self, action: int, reward: Real) -> None:
        self.estimates[action] += (reward - self.baseline) / self.x[action]
        self.stage[0] += 1


@dataclass(frozen=True)
class Exp3(Strategy[Reward]):
    """Exponential weights on importance-weighted payoffs, rescaled to [0, 1].

    By default it estimates losses, with rate √(ln I/(I t)) and no forced exploration, and its
    expected regret is at most 2Δ√(I ln I/n) (Bubeck and Cesa-Bianchi, 2012, Theorem 3.1).
    With `gamma` it estimates gains, with rate γ/I, and explores uniformly with probability γ;
    the bound is Δ((e − 1)γ + I ln I/(γn)) (Auer, Cesa-Bianchi, Freund and Schapire, 2002).

    >>> learner = Exp3().start(vg.Setting(actions=2))
    >>> learner.observe(0, 0.0)
    >>> learner.mix().round(2)
    array([0.3, 0.7])
    """

    gamma: float | None = None

    def __post_init__(self) -> None:
        require_positive(gamma=self.gamma)
        if self.gamma is not None and self.gamma > 1:
            raise InputError(f"gamma is {self.gamma}; give a probability, at most 1")

    def state(self, setting: Setting) -> Exp3State:
        low, high = map(setting.number, setting.payoff_range)
        size, gamma = setting.number(setting.actions), setting.number(self.gamma or 0)
        rate = gamma / size if gamma else sqrt(log(size) / size)
        (estimates, x), stage = setting.zeros(2, setting.actions), setting.zeros(1) + 1
        return Exp3State(estimates, x, stage, rate / setting.span, low if gamma else high, gamma)

    @property
    def guarantee(self) -> BanditRegret:
        return BanditRegret(self._bound, conditions=(self._plays_its_softmax,))

    def _bound(self, n: int, setting: Setting) -> float:
        complexity = setting.actions * math.log(setting.actions) / n
        if self.gamma is None:
            return 2 * setting.span * math.sqrt(complexity)
        return setting.span * ((math.e - 1) * self.gamma + complexity / self.gamma)

    def _plays_its_softmax(self, history: History) -> Inequality:
        """An optional condition, by which `check` tells Exp3 from other learners with its bound."""
        t, setting = history.stages, history.setting
        size, (low, high) = setting.actions, setting.payoff_range
        drawn = history.scored(sampled=True)
        inverse = drawn.weights / (drawn.weights * history.mixes).sum(axis=1, keepdims=True)
        estimates = inverse * (drawn.earned - (low if self.gamma else high))[:, None]
        rates = self.gamma / size if self.gamma else np.sqrt(math.log(size) / (size * t))
        rounding = history.rounding * history.mean(inverse).sum(axis=1)
        scores = history.mean(estimates, before=True)
        return follows_softmax(history, scores, t * rates / setting.span, rounding, self.gamma or 0)
