"""Guarantees of external, internal and swap regret, and of calibration."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar

from verigame.analysis.regret import internal_regret, swap_regret
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History
from verigame.learners.feedback import Outcome, Payoffs, Reward
from verigame.numerics import Array

Seen = TypeVar("Seen")


def least_regrets(history: History) -> Array:
    """Each stage's regrets for a learner that always picks the stage's best action."""
    regrets: Array = history.payoffs - history.payoffs.max(axis=1, keepdims=True)
    return regrets


@dataclass(frozen=True)
class Regret(Guarantee[Seen]):
    """max_k (1/n) Σ (U_k − ⟨x,U⟩) ≤ bound, under the feedback that a subclass names.

    >>> class OutcomeRegret(Regret[vg.Outcome]): ...
    >>> print(OutcomeRegret(lambda n, setting: n**-0.5).feedback)
    outcome
    """

    name = "regret"

    def measure(self, history: History) -> Array:
        regret: Array = history.mean(history.instant_regrets).max(axis=1)
        return regret

    def floor(self, history: History) -> Array:
        least: Array = history.mean(least_regrets(history)).max(axis=1)
        return least


@dataclass(frozen=True)
class ExternalRegret(Regret[Payoffs]):
    """max_k (1/n) Σ (U_k − ⟨x,U⟩) ≤ bound.

    >>> guarantee = ExternalRegret(lambda n, setting: n**-0.5)
    >>> vg.check(vg.Hedge(), guarantee, actions=2, stages=50, examples=0).passed
    True
    """

    name = "external regret"


@dataclass(frozen=True)
class BanditRegret(Regret[Reward]):
    """E max_k (1/n) Σ (U_k − ⟨x,U⟩) ≤ bound on each fixed sequence, seeing one's own payoff.

    >>> BanditRegret(lambda n, setting: 2 * (setting.actions / n) ** 0.5).in_expectation
    True
    """

    name = "bandit regret"


@dataclass(frozen=True)
class _Internal(Guarantee[Seen]):
    def measure(self, history: History) -> Array:
        regret: Array = internal_regret(history.regrets())
        return regret


@dataclass(frozen=True)
class InternalRegret(_Internal[Payoffs]):
    """max_{i,k} (1/n) Σ x_i (U_k − U_i) ≤ bound.

    >>> guarantee = InternalRegret(lambda n, setting: n**-0.5)
    >>> vg.check(vg.InternalRegretMatching(), guarantee, actions=2, stages=50, examples=0).passed
    True
    """

    name = "internal regret"


@dataclass(frozen=True)
class Calibration(_Internal[Outcome]):
    """max_{l,k} f_n(l)(pow_l(s̄_n(l)) − pow_k(s̄_n(l))) ≤ bound, as in Theorems 5.7 and 7.12.

    By Lemma 5.8 this is the internal regret in the `game` with payoffs −pow_l(e_s), which is
    `Forecaster.game`. The learner mixes over the sites, and sees the state.

    >>> forecaster = vg.Forecaster.on_grid()
    >>> print(Calibration(lambda n, setting: 4 * n**-0.5, game=forecaster.game).feedback)
    outcome
    """

    name = "calibration regret"


@dataclass(frozen=True)
class SwapRegret(Guarantee[Payoffs]):
    """Σ_i max_k (1/n) Σ x_i (U_k − U_i) ≤ bound.

    >>> guarantee = SwapRegret(lambda n, setting: 2 * n**-0.5)
    >>> vg.check(vg.InternalRegretMatching(), guarantee, actions=2, stages=50, examples=0).passed
    True
    """

    name = "swap regret"

    def measure(self, history: History) -> Array:
        regret: Array = swap_regret(history.regrets())
        return regret
