"""Regret matching: Blackwell's strategy for the negative orthant of external regrets."""

from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.guarantees.conditions import blackwell_bound, proportional, pythagoras
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, add_shifted, dot, normalise, positive_part


@compiled
@dataclass(frozen=True)
class Matching:
    """Cumulative regrets, kept non-negative if `plus`."""

    regrets: Array
    x: Array
    sampled: bool
    plus: bool

    def mix(self) -> Array:
        return normalise(positive_part(self.regrets, self.x))

    def observe(self, action: int, payoffs: Array) -> None:
        earned = payoffs[action] if self.sampled else dot(self.x, payoffs)
        add_shifted(self.regrets, payoffs, -earned)
        if self.plus:
            positive_part(self.regrets, self.regrets)


@dataclass(frozen=True)
class RegretMatching(Strategy[Payoffs]):
    """Play x ∝ r̄⁺, and uniformly while no regret is positive (Proposition 5.2).

    On every path ‖r̄_n⁺‖² ≤ Σ‖r_m‖²/n² ≤ (I − 1)Δ²/n, where r_m = U_m − ⟨x_m, U_m⟩ and Δ is the
    range of the payoffs. With `sampled`, r_m = U_m − U_m(i_m) and the bound holds in mean square.
    """

    sampled: bool = False

    def state(self, setting: Setting) -> Matching:
        return _start(setting, self.sampled, plus=False)

    @property
    def guarantee(self) -> ExternalRegret:
        sharper = () if self.sampled else (_squared_regret,)
        return ExternalRegret(
            blackwell_bound, sampled=self.sampled, sharper=sharper, conditions=(_matches,)
        )


@dataclass(frozen=True)
class RegretMatchingPlus(Strategy[Payoffs]):
    """Play x ∝ Q, where Q_n = (Q_{n−1} + r_n)⁺ (Tammelin, 2014).

    Q_n dominates the cumulative regret, and obeys the bounds of `RegretMatching`.
    """

    sampled: bool = False

    def state(self, setting: Setting) -> Matching:
        return _start(setting, self.sampled, plus=True)

    @property
    def guarantee(self) -> ExternalRegret:
        sharper = () if self.sampled else (_squared_regret,)
        return ExternalRegret(
            blackwell_bound, sampled=self.sampled, sharper=sharper, conditions=(_matches_clipped,)
        )


def _start(setting: Setting, sampled: bool, plus: bool) -> Matching:
    size = setting.actions
    return Matching(setting.zeros(size), setting.zeros(size), bool(sampled), plus)


def _squared_regret(history: History) -> Inequality:
    regrets = history.instant_regrets
    return pythagoras(history, history.mean(regrets), (regrets**2).sum(axis=1))


def _matches(history: History) -> Inequality:
    regrets = history.mean(history.instant_regrets, before=True)
    return proportional(history, "Blackwell's condition ⟨r̄⁺, next r⟩ ≤ 0", np.maximum(regrets, 0))


def _matches_clipped(history: History) -> Inequality:
    # Q is the cumulative regret less its running minimum, as for a queue.
    sums = np.cumsum(history.instant_regrets, axis=0)
    sums = np.concatenate([sums[:1] - sums[:1], sums[:-1]])
    queue = history.at(sums - np.minimum.accumulate(sums))
    weights = queue / history.stages.astype(queue.dtype)[:, None]
    return proportional(history, "Blackwell's condition ⟨Q/n, next r⟩ ≤ 0", weights)
