"""Regret matching: Blackwell's strategy for the negative orthant of external regrets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import in_lanes
from verigame.guarantees.conditions import blackwell_bound, past_regrets, proportional, pythagoras
from verigame.guarantees.guarantee import Condition
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, add_shifted, dot, normalise, positive_part, positive_sum


@in_lanes
@compiled
@dataclass(frozen=True)
class RegretMatchingState:
    """The cumulative `regrets`, kept non-negative if `plus`, and the last mix `x`."""

    regrets: Array
    x: Array
    sampled: bool
    plus: bool

    def mix(self) -> Array:
        return normalise(positive_part(self.regrets, self.x))

    def observe(self, action: int, payoffs: Array) -> None:
        earned = payoffs[action] if self.sampled else dot(self.x, payoffs)
        if self.plus:
            positive_sum(self.regrets, payoffs, -earned, self.regrets)
        else:
            add_shifted(self.regrets, payoffs, -earned)


@dataclass(frozen=True)
class RegretMatching(Strategy[Payoffs]):
    """Play x ∝ r̄⁺, and uniformly while no regret is positive (Proposition 5.2).

    On every path ‖r̄_n⁺‖² ≤ Σ‖r_m‖²/n² ≤ (I − 1)Δ²/n, where r_m = U_m − ⟨x_m, U_m⟩ and Δ is the
    range of the payoffs. With `sampled`, r_m = U_m − U_m(i_m) and the bound holds in mean square.

    >>> learner = RegretMatching().start(vg.Setting(actions=3))
    >>> learner.observe(0, [0.0, 1.0, 0.8])
    >>> learner.mix().round(2)
    array([0.  , 0.67, 0.33])
    """

    sampled: bool = False

    def state(self, setting: Setting) -> RegretMatchingState:
        regrets, x = setting.zeros(2, setting.actions)
        return RegretMatchingState(regrets, x, bool(self.sampled), plus=False)

    @property
    def guarantee(self) -> ExternalRegret:
        return _guarantee(self.sampled, _matches)


@dataclass(frozen=True)
class RegretMatchingPlus(Strategy[Payoffs]):
    """Play x ∝ Q, where Q_n = (Q_{n−1} + r_n)⁺ (Tammelin, 2014).

    Q_n dominates the cumulative regret, and obeys the bounds of `RegretMatching`. With `sampled`,
    the regret r_n is measured against the action drawn, as it is there.

    >>> round(RegretMatchingPlus().guarantee.bound(100, vg.Setting(actions=5)), 3)
    0.2
    """

    sampled: bool = False

    def state(self, setting: Setting) -> RegretMatchingState:
        regrets, x = setting.zeros(2, setting.actions)
        return RegretMatchingState(regrets, x, bool(self.sampled), plus=True)

    @property
    def guarantee(self) -> ExternalRegret:
        return _guarantee(self.sampled, _matches_clipped)


def _guarantee(sampled: bool, rule: Condition) -> ExternalRegret:
    sharper = () if sampled else (squared_regret,)
    return ExternalRegret(blackwell_bound, sampled=sampled, sharper=sharper, conditions=(rule,))


def squared_regret(history: History) -> Inequality:
    """‖R⁺‖² ≤ Σ‖r‖². `prove` knows this bound by name."""
    regrets = history.instant_regrets
    return pythagoras(history, history.mean(regrets), (regrets**2).sum(axis=1))


def _matches(history: History) -> Inequality:
    regrets = history.mean(history.instant_regrets, before=True)
    return proportional(history, "Blackwell's condition ⟨r̄⁺, next r⟩ ≤ 0", np.maximum(regrets, 0))


def _matches_clipped(history: History) -> Inequality:
    queue = history.at(past_regrets(history, clipped=True))
    weights = queue / history.stages.astype(queue.dtype)[:, None]
    return proportional(history, "Blackwell's condition ⟨Q/n, next r⟩ ≤ 0", weights)
