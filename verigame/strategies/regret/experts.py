"""Prediction with expert advice, for convex and for mixable losses (section 4.1)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from verigame.compiler.kernels import EAGER, Kernel
from verigame.compiler.references import borrow
from verigame.errors import InputError, LimitError, require_positive
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History
from verigame.learners.feedback import Payoffs
from verigame.learners.protocols import State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Entries, Floats, Rationals, place
from verigame.numerics import Array
from verigame.strategies.regret.hedge import ExponentialWeights, Hedge, exponential_weights
from verigame.strategies.regret.reductions import adviser, inner_bound

MAX_EXPONENT = 600
"""Past this, one stage could bring back an expert whose weight has rounded to 0."""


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
        gains = (history.payoffs - history.payoffs[:, :1]).astype(float)
        regrets = gains - mix_payoff(history.weights, gains, self.rate)[:, None]
        return np.asarray(history.mean(regrets).max(axis=1))

    def rounding(self, history: History) -> Array:
        return super().rounding(history) + 8 * history.setting.actions * 2.0**-52 / self.rate


@dataclass(frozen=True)
class Aggregating(Strategy[Payoffs]):
    """Vovk's weights x ∝ exp(η Σ U), in the payoffs' own units. For η = 1 they are Bayes's.

    The mix payoffs telescope, so on every path the mixable regret is at most ln I/(ηn).
    """

    rate: float = 1

    def __post_init__(self) -> None:
        require_positive(rate=self.rate or 0)

    def state(self, setting: Setting) -> ExponentialWeights:
        if not setting.exact and self.rate * setting.span > MAX_EXPONENT:
            raise LimitError(
                f"rate x the range of the payoffs is {self.rate * setting.span:g} and the limit is "
                f"{MAX_EXPONENT}; lower the rate, or rescale the payoffs"
            )
        return exponential_weights(setting, setting.number(self.rate), decreasing=False)

    @property
    def guarantee(self) -> MixableRegret:
        return MixableRegret(self._bound, rate=self.rate)

    def _bound(self, n: int, setting: Setting) -> float:
        return math.log(setting.actions) / (self.rate * n)


def _average(weights: Floats, advice: Floats) -> Floats:
    return np.asarray((weights * advice).sum(axis=1))


@dataclass(frozen=True)
class Loss:
    """`function(forecasts, outcomes)`, on arrays with entries in [0, 1], convex in the forecast.

    With `mixability` η, `merge(weights, advice)` must give each stage a forecast whose loss is at
    most −(1/η) ln Σ w_i exp(−η loss_i), whatever the outcome. The default is the weighted mean.
    """

    name: str
    function: Callable[[Floats, Floats], Floats] = field(repr=False)
    mixability: float | None = None
    merge: Callable[[Floats, Floats], Floats] = field(default=_average, repr=False)


def _log_loss(forecasts: Floats, outcomes: Floats) -> Floats:
    return np.asarray(-outcomes * np.log(forecasts) - (1 - outcomes) * np.log1p(-forecasts))


def _balance_squares(weights: Floats, advice: Floats) -> Floats:
    """The forecast that leaves the same slack on the outcomes 0 and 1."""
    at_0, at_1 = (mix_payoff(weights, -((advice - s) ** 2), 2) for s in (0, 1))
    return np.asarray(np.clip((1 + at_1 - at_0) / 2, 0, 1))


ABSOLUTE_LOSS = Loss("absolute", lambda forecasts, outcomes: abs(forecasts - outcomes))
SQUARE_LOSS = Loss("square", lambda forecasts, s: (forecasts - s) ** 2, 2, _balance_squares)
LOG_LOSS = Loss("logarithmic", _log_loss, 1)


@dataclass(frozen=True, eq=False)
class Aggregate:
    """The forecasts and weights of each stage, and the mean loss less the best expert's."""

    forecasts: Floats = field(repr=False)
    weights: Floats = field(repr=False)
    loss: float
    regret: float
    bound: float


def _weigh(learner: State[Any], payoffs: Floats, weights: Floats) -> None:
    learner = borrow(learner)
    for n in range(len(payoffs)):
        x = learner.mix()
        for k in range(len(x)):
            weights[n, k] = x[k]
        learner.observe(0, payoffs[n])


def aggregate(
    advice: Entries, outcomes: Entries, loss: Loss, strategy: Strategy[Payoffs] | None = None
) -> Aggregate:
    """Merge `advice[n][i]`, the forecast of expert i at stage n, using only earlier outcomes.

    A mixable loss gets `Aggregating`, and a regret of at most ln I/(ηn). Otherwise the forecast is
    the mean of the advice under the weights of `strategy`, by default Hedge, and by convexity
    keeps its bound (Theorem 4.3). The range of the losses is 1, or their spread if that is more.
    """
    table, truth = (
        Rationals(advice, "advice", [2]).floats,
        Rationals(outcomes, "outcomes", [1]).floats,
    )
    if len(table) != len(truth):
        raise InputError(
            f"advice has {len(table)} rows; give one for each of {len(truth)} outcomes"
        )
    for name, values in ("advice", table), ("outcomes", truth):
        for index in np.argwhere((values < 0) | (values > 1))[:1]:
            raise InputError(f"{place(name, index)} is {values[*index]}; rescale it to [0, 1]")
    with np.errstate(all="ignore"):
        losses = np.ascontiguousarray(loss.function(table, truth[:, None]), float)
    for index in np.argwhere(~np.isfinite(losses))[:1]:
        raise InputError(
            f"{place('advice', index)} is {table[*index]}, where the {loss.name} loss is not "
            "finite; keep the advice away from 0 and 1"
        )
    stages, experts = table.shape
    setting = Setting(experts, stages, (-max(losses.max(), losses.min() + 1), -losses.min()))
    if strategy is None and loss.mixability:
        vovk, merge = Aggregating(loss.mixability), loss.merge
        learner: State[Payoffs] = vovk.state(setting)
        bound = vovk.guarantee.bound
    else:
        strategy, merge = strategy or Hedge(), _average
        learner, bound = adviser(strategy, setting, experts), inner_bound(strategy)
    weights, step = np.empty(table.shape), max(2**20 // experts, 1)
    kernel = Kernel(_weigh, learner, eager=losses.size >= EAGER, by_rows=True)
    for n in range(0, stages, step):
        kernel.call(-losses[n : n + step], weights[n : n + step])
    forecasts = merge(weights, table)
    mean = float(loss.function(forecasts, truth).mean())
    regret = mean - float(losses.mean(axis=0).min())
    return Aggregate(forecasts, weights, mean, regret, bound(stages, setting))
