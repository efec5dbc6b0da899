"""Fixed share: exponential weights mixed with the uniform law, to track the best action."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import in_lanes
from verigame.errors import InputError, require_positive
from verigame.guarantees.conditions import delayed, plays, relative_payoffs
from verigame.guarantees.history import PRECISION, History, Inequality
from verigame.guarantees.tracking import IntervalRegret, SwitchingRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, Real, normalise, softmax, with_uniform


@in_lanes
@compiled
@dataclass(frozen=True)
class FixedShareState:
    """`factors` is proportional to exp(rate · the last payoffs)."""

    x: Array
    factors: Array
    rate: Real
    share: Real

    def mix(self) -> Array:
        return self.x

    def observe(self, action: int, payoffs: Array) -> None:
        softmax(payoffs, self.rate, self.factors)
        for i in range(len(self.x)):
            self.x[i] *= self.factors[i]
        with_uniform(normalise(self.x), self.share, self.x)


@dataclass(frozen=True)
class FixedShare(Strategy[Payoffs]):
    """From the uniform law, x_{t+1} = (1 − α) v_t + α/I, where v_t ∝ x_t exp(η U_t/Δ).

    η is the `rate`, α is the `share`, and Δ is the range of the payoffs. Herbster and Warmuth
    (1998) give the share to the other actions only, so their parameter is α(I − 1)/I.

    On every path and every interval of L stages, the total regret is at most
    Δ((ln(I/α) − (L − 1) ln(1 − α))/η + ηL/8). For intervals of about L stages, take α = 1/L and
    η = √(8 ln(I L)/L). `switching` gives the guarantee against a comparator that changes action.

    Proof. By Hoeffding's lemma, the regret of stage t against k is at most
    Δ(ln(v_t(k)/x_t(k))/η + η/8). The logarithms telescope, since x_{t+1}(k) ≥ (1 − α) v_t(k). They
    start from x_t(k) ≥ α/I, or 1/I at stage 1, and end at v_t(k) ≤ 1.

    >>> learner = FixedShare(rate=np.log(3), share=0.2).start(vg.Setting(actions=2))
    >>> learner.observe(0, [0.0, 1.0])
    >>> learner.mix().round(2)
    array([0.3, 0.7])
    """

    rate: float = 0.25
    share: float = 0.001

    def __post_init__(self) -> None:
        require_positive(rate=self.rate or 0, share=self.share or 0)
        if self.share > 0.5:
            raise InputError(f"share is {self.share}; give a probability of at most 1/2")

    def state(self, setting: Setting) -> FixedShareState:
        (x, factors), rate = setting.zeros(2, setting.actions), setting.number(self.rate)
        return FixedShareState(
            normalise(x), factors, rate / setting.span, setting.number(self.share)
        )

    @property
    def guarantee(self) -> IntervalRegret:
        return IntervalRegret(self._on_interval, total=True, conditions=(self._rule,))

    def switching(self, switches: int) -> SwitchingRegret:
        """The guarantee against every sequence of actions with at most m = `switches` changes.

        The total regret is at most Δ((ln I + m ln(I/α) − (n − 1 − m) ln(1 − α))/η + ηn/8), with m
        cut to n − 1. In the proof above, a switch starts again from α/I. As α ≤ 1/2 that costs more
        than a stay, so the bound covers fewer switches too.
        """

        def bound(n: int, setting: Setting) -> float:
            m, entropy = min(switches, n - 1), math.log(setting.actions)
            entropy += m * (entropy - math.log(self.share)) - (n - 1 - m) * math.log1p(-self.share)
            return setting.span * (entropy / self.rate + self.rate * n / 8)

        return SwitchingRegret(bound, switches=switches, total=True, conditions=(self._rule,))

    def _on_interval(self, length: int, setting: Setting) -> float:
        entropy = math.log(setting.actions / self.share) - (length - 1) * math.log1p(-self.share)
        return setting.span * (entropy / self.rate + self.rate * length / 8)

    def _rule(self, history: History) -> Inequality:
        setting, gains = history.setting, relative_payoffs(history).astype(float)
        exponents = float(self.rate / setting.span) * (gains - gains.max(axis=1, keepdims=True))
        weights = delayed(history.mixes * np.exp(exponents))
        weights[0] = 1
        law = (1 - self.share) * weights / weights.sum(axis=1, keepdims=True).clip(math.ulp(0))
        rounding = (PRECISION + 4 * history.rounding / setting.span) * (2 + self.rate)
        return plays(
            history, "the shared weights", history.at(law) + self.share / setting.actions, rounding
        )
