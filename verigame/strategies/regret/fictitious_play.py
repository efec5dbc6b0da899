"""Fictitious play and smooth fictitious play: the best and the logit reply to past payoffs."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import require_positive
from verigame.guarantees.conditions import blackwell_bound, follows_softmax, past_gains
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, Real, add_shifted, exp, largest, like, normalise, shifted


@compiled
@dataclass(frozen=True)
class FictitiousPlayState:
    """Plays x ∝ exp(lags/temperature), where `lags` are the cumulative payoffs less the leader's.

    Each stage adds `step` to the temperature. At temperature 0, x is uniform on the leaders.
    """

    lags: Array
    x: Array
    temperature: Array
    step: Real

    def mix(self) -> Array:
        return normalise(self.weights())

    def observe(self, action: int, payoffs: Array) -> None:
        self.add(payoffs)
        self.temperature[0] += self.step

    def weights(self) -> Array:
        """Write exp(lags/temperature) to x."""
        temperature = self.temperature[0]
        for k in range(len(self.x)):
            limit = like(temperature, int(self.lags[k] == 0))
            self.x[k] = exp(self.lags[k] / temperature) if temperature > 0 else limit
        return self.x

    def add(self, payoffs: Array) -> Real:
        """Update the lags. Return the rise of the largest cumulative payoff less `payoffs[0]`."""
        rise = largest(add_shifted(self.lags, payoffs, -payoffs[0]))
        shifted(self.lags, -rise, self.lags)
        return rise


def _start(setting: Setting, step: Real) -> FictitiousPlayState:
    lags, x = setting.zeros(2, setting.actions)
    return FictitiousPlayState(lags, x, setting.zeros(1), step)


@dataclass(frozen=True)
class FictitiousPlay(Strategy[Payoffs]):
    """Play the action that has earned most so far, and split ties evenly: follow the leader.

    It has no regret bound: against payoffs that keep changing the leader, the regret stays away
    from 0. Its `guarantee` is the bound of regret matching, which `check` then refutes.

    >>> learner = FictitiousPlay().start(vg.Setting(actions=3))
    >>> learner.observe(0, [0.0, 1.0, 1.0])
    >>> learner.mix().round(2)
    array([0. , 0.5, 0.5])
    """

    def state(self, setting: Setting) -> FictitiousPlayState:
        return _start(setting, setting.number(0))

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(blackwell_bound)


@dataclass(frozen=True)
class SmoothFictitiousPlay(Strategy[Payoffs]):
    """Play argmax ⟨x, Ū⟩ + εΔ·entropy(x), which is x ∝ exp(Ū/(εΔ)) (section 4.3).

    This is Hedge with rate 1/(ε(t − 1)), so on every path the external regret is at most
    Δ(ε ln I + (2 + ln n)/(8εn)). ε is `epsilon`; while it is fixed, the bound does not tend to 0.

    >>> round(SmoothFictitiousPlay(epsilon=0.1).guarantee.bound(100, vg.Setting(actions=2)), 3)
    0.152
    """

    epsilon: float = 0.05

    def __post_init__(self) -> None:
        require_positive(epsilon=self.epsilon or 0)

    def state(self, setting: Setting) -> FictitiousPlayState:
        return _start(setting, setting.number(self.epsilon) * setting.span)

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(self._bound, conditions=(self._rule,))

    def _bound(self, n: int, setting: Setting) -> float:
        bias = self.epsilon * math.log(setting.actions)
        return setting.span * (bias + (2 + math.log(n)) / (8 * self.epsilon * n))

    def _rule(self, history: History) -> Inequality:
        t = history.stages
        rates = t / (np.maximum(t - 1, 1) * self.epsilon * history.setting.span)
        return follows_softmax(history, past_gains(history), rates, 2 * history.rounding)
