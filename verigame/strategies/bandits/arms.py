"""What the learners for bandits share: rewards on a scale of 0 to 1, and counts for each arm."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import every, in_lanes, select
from verigame.errors import InputError
from verigame.guarantees.conditions import delayed
from verigame.guarantees.history import PRECISION, History, Inequality
from verigame.learners.setting import Setting
from verigame.model.numbers import Floats
from verigame.numerics import Array, Real, like


@in_lanes
@compiled
@dataclass(frozen=True)
class Scale:
    """The range of the rewards."""

    low: Real
    high: Real

    def share(self, reward: Real) -> Real:
        """`reward` rescaled to [0, 1]."""
        if not every((self.low <= reward) & (reward <= self.high)):
            raise InputError(
                "a reward is outside the payoff_range; widen it, or use UCB1 on unbounded rewards"
            )
        return (reward - self.low) / (self.high - self.low)


def scale_of(setting: Setting) -> Scale:
    return Scale(*map(setting.number, setting.payoff_range))


def sure_of(arm: int, x: Array) -> Array:
    """Make x, which holds a law or zeros, the law that is sure of `arm`.

    Usually x is that law already. The processor predicts this, and plays on without waiting.
    """
    if not every(x[arm] == 1):
        for i in range(len(x)):
            x[i] = like(x[0], int(i == arm))
    return x


def leader(scores: Array) -> int:
    """The first arm with the highest score."""
    arm, best = 0, scores[0]
    for i in range(1, len(scores)):  # Compiled, this is faster than argmax.
        arm, best = select(scores[i] > best, i, arm), max(best, scores[i])
    return arm


def over_gaps(cost: Callable[[Floats], Floats], span: float, gaps: Floats) -> float:
    """Δ Σ cost(g_i/Δ) over the arms whose gap g_i is positive, for a `span` Δ."""
    shares = np.asarray(gaps, float) / span
    return float(span * cost(shares[shares > 0]).sum())


def pulled_and_won(history: History) -> tuple[Array, Array]:
    """For each stage and arm, 1 if it was pulled, and what it then paid above the lowest payoff."""
    pulled, setting = history.scored(sampled=True).weights, history.setting
    return pulled, pulled * (history.payoffs - setting.number(setting.payoff_range[0]))


def past_estimates(history: History) -> tuple[Array, Array]:
    """Before each stage, each arm's pulls, and its mean reward above the lowest payoff, or 0."""
    pulls, wins = (delayed(values).cumsum(axis=0) for values in pulled_and_won(history))
    return pulls, wins / np.maximum(pulls, 1)


def past_losses(history: History, bias: Floats | float = 0) -> Floats:
    """Before each stage judged, Σ_m 1{i_m = i} ℓ_m/(x_m(i) + bias_m), for losses ℓ in [0, 1]."""
    pulled, won = pulled_and_won(history)
    chances = (pulled * history.mixes).sum(axis=1) + bias
    losses = (pulled - won / history.setting.span) / chances[:, None]
    return history.at(delayed(losses).cumsum(axis=0)).astype(float)


def follows_index(
    history: History, index: Callable[[Floats, Floats, Floats], Floats]
) -> Inequality:
    """x is on arms not yet pulled, or else on those of highest `index(means, pulls, stages)`.

    The means are rescaled to [0, 1]. Any order of the first pulls, and any tie rule, will do.
    """
    pulls, means = (history.at(values).astype(float) for values in past_estimates(history))
    span, stages = float(history.setting.span), history.stages[:, None].astype(float)
    scores = index(means / span, np.maximum(pulls, 1), stages)
    scores = np.where(pulls.min(axis=1, keepdims=True) > 0, scores, pulls == 0)
    shortfall = history.at(history.mixes) * (scores.max(axis=1, keepdims=True) - scores)
    rounding = (PRECISION + history.rounding / span) * (4 + abs(scores).max(axis=1))
    return Inequality(
        "the highest index − the index played ≤ 0", shortfall.sum(axis=1), 0, rounding
    )
