"""Internal regret matching: Blackwell's strategy for the orthant of internal regrets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.guarantees.conditions import balance, blackwell_bound, pythagoras, relative_payoffs
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import InternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, fill, normalise, positive
from verigame.numerics.invariant_laws import invariant_law


@compiled
@dataclass(frozen=True)
class InternalRegretMatchingState:
    """The cumulative internal `regrets`. Their positive parts are the `rates` of a Markov chain."""

    regrets: Array
    rates: Array
    x: Array
    sampled: bool

    def mix(self) -> Array:
        moving = False
        for i in range(len(self.x)):
            for k in range(len(self.x)):
                self.rates[i, k] = positive(self.regrets[i, k])
                moving |= self.rates[i, k] != 0
        return invariant_law(self.rates, self.x) if moving else normalise(fill(self.x, 0))

    def observe(self, action: int, payoffs: Array) -> None:
        for i in range(len(self.x)):
            weight = int(i == action) if self.sampled else self.x[i]
            if weight != 0:
                for k in range(len(self.x)):
                    self.regrets[i, k] += weight * (payoffs[k] - payoffs[i])


@dataclass(frozen=True)
class InternalRegretMatching(Strategy[Payoffs]):
    """Play an invariant law of R̄⁺, and uniformly while no regret is positive (Proposition 5.4).

    On every path ‖R̄_n⁺‖² ≤ Σ‖R_m‖²/n² ≤ (I − 1)Δ²/n, where R_m[i,k] = x_i (U_k − U_i) and Δ is
    the range of the payoffs. With `sampled`, x_i is 1 on the drawn action and 0 elsewhere, and the
    bound holds in mean square.

    >>> learner = InternalRegretMatching().start(vg.Setting(actions=3))
    >>> learner.observe(0, [0.0, 1.0, 0.8])
    >>> learner.mix().round(2)
    array([0., 1., 0.])
    """

    sampled: bool = False

    def state(self, setting: Setting) -> InternalRegretMatchingState:
        size = setting.actions
        regrets, rates = setting.zeros(2, size, size)
        return InternalRegretMatchingState(regrets, rates, setting.zeros(size), bool(self.sampled))

    @property
    def guarantee(self) -> InternalRegret:
        sharper = () if self.sampled else (_squared_regret,)
        return InternalRegret(
            blackwell_bound, sampled=self.sampled, sharper=sharper, conditions=(_invariant,)
        )


def _squared_regret(history: History) -> Inequality:
    # Σ_k (U_k − U_i)² = Σ_k c_k² + I c_i², where c is U less its mean.
    size = history.setting.actions
    centred = relative_payoffs(history)
    squares = (centred - centred.sum(axis=1, keepdims=True) / size) ** 2
    rows = squares.sum(axis=1, keepdims=True) + size * squares
    return pythagoras(history, history.regrets(), (history.weights**2 * rows).sum(axis=1))


def _invariant(history: History) -> Inequality:
    rates = np.maximum(history.regrets(before=True), 0)
    return balance(history, "Blackwell's condition ⟨R̄⁺, next R⟩ ≤ 0", rates)
