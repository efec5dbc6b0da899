"""Regret against the mix payoff, which bounds the regret under a mixable loss (section 4.1)."""

from dataclasses import dataclass, field

import numpy as np

from verigame.guarantees.conditions import relative_payoffs
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History
from verigame.learners.feedback import Payoffs
from verigame.numerics import Array


def mix_payoff(mixes: Array, payoffs: Array, rate: float) -> Array:
    """(1/η) ln Σ_i x_i exp(η U_i) for each row, which is at least ⟨x, U⟩."""
    with np.errstate(divide="ignore"):
        logits = np.log(mixes.astype(float)) + rate * payoffs.astype(float)
    return np.asarray(np.logaddexp.reduce(logits, axis=1) / rate)


@dataclass(frozen=True)
class MixableRegret(Guarantee[Payoffs]):
    """max_k (1/n) Σ (U_k − (1/η) ln⟨x, exp(ηU)⟩) ≤ bound, with η = `rate`.

    When U is minus an η-mixable loss, some forecast earns the second term.
    """

    rate: float = field(kw_only=True)
    name = "mixable regret"

    def measure(self, history: History) -> Array:
        gains = relative_payoffs(history).astype(float)
        regrets = gains - mix_payoff(history.weights, gains, self.rate)[:, None]
        return np.asarray(history.mean(regrets).max(axis=1))

    def rounding(self, history: History) -> Array:
        return super().rounding(history) + 8 * history.setting.actions * 2.0**-52 / self.rate
