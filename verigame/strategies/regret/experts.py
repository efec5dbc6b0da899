"""Prediction with expert advice, for convex and for mixable losses (section 4.1)."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from verigame.compiler.kernels import EAGER, Kernel
from verigame.compiler.references import borrow
from verigame.errors import InputError, LimitError, require_positive
from verigame.guarantees.mixability import MixableRegret, mix_payoff
from verigame.learners.feedback import Payoffs
from verigame.learners.protocols import State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Entries, Floats, Rationals, place
from verigame.numerics import shifted
from verigame.strategies.regret.hedge import Hedge, HedgeState, start_hedge
from verigame.strategies.regret.reductions import inner_bound, start_inner

MAX_EXPONENT = 600
"""The most for η times the payoff range. Beyond it, a weight that has underflowed could matter."""
_ENTRIES_PER_CALL = 2**20
"""`aggregate` plays in calls of this size, so that Ctrl-C gets through between them."""


@dataclass(frozen=True)
class Aggregating(Strategy[Payoffs]):
    """Vovk's aggregating algorithm: play x ∝ exp(η Σ U), where η is `rate`.

    The payoffs are not rescaled, so for log-likelihoods and η = 1 these are Bayes's weights. The
    mix payoffs telescope, so on every path the mixable regret is at most ln I/(ηn).

    >>> round(Aggregating(rate=2).guarantee.bound(100, vg.Setting(actions=2)), 3)
    0.003
    """

    rate: float = 1

    def __post_init__(self) -> None:
        require_positive(rate=self.rate or 0)

    def state(self, setting: Setting) -> HedgeState:
        if not setting.exact and self.rate * setting.span > MAX_EXPONENT:
            raise LimitError(
                f"rate x the range of the payoffs is {self.rate * setting.span:g} and the limit is "
                f"{MAX_EXPONENT}; lower the rate, or rescale the payoffs"
            )
        return start_hedge(setting, setting.number(self.rate), decreasing=False)

    @property
    def guarantee(self) -> MixableRegret:
        return MixableRegret(self._bound, rate=self.rate)

    def _bound(self, n: int, setting: Setting) -> float:
        return math.log(setting.actions) / (self.rate * n)


def _average(weights: Floats, advice: Floats) -> Floats:
    return np.asarray((weights * advice).sum(axis=1))


@dataclass(frozen=True)
class Loss:
    """A loss called `name`: `function(forecasts, outcomes)`, on arrays with entries in [0, 1].

    It must be convex in the forecast. With `mixability` η, `merge(weights, advice)` must give each
    stage a forecast whose loss is at most −(1/η) ln Σ w_i exp(−η loss_i), whatever the outcome.
    The default is the weighted mean.

    >>> aggregate([[0, 1]], [1], Loss("quartic", lambda p, s: (p - s) ** 4)).loss
    0.0625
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
    """The forecasts and the weights of each stage, and the mean `loss` of the forecasts.

    `regret` is that mean less the best expert's, and is at most `bound`.
    """

    forecasts: Floats = field(repr=False)
    weights: Floats = field(repr=False)
    loss: float
    regret: float
    bound: float


def _record_mixes(learner: State[Any], payoffs: Floats, weights: Floats) -> None:
    learner = borrow(learner)
    for n in range(len(payoffs)):
        shifted(learner.mix(), 0, weights[n])
        learner.observe(0, payoffs[n])


def aggregate(
    advice: Entries, outcomes: Entries, loss: Loss, strategy: Strategy[Payoffs] | None = None
) -> Aggregate:
    """Merge `advice[n][i]`, the forecast of expert i at stage n, using only earlier `outcomes`.

    If `loss` is mixable and no `strategy` is given, the weights are those of `Aggregating`, and
    the regret is at most ln I/(ηn). Otherwise the forecast is the mean of the advice under the
    weights of `strategy`, by default Hedge, whose bound holds by convexity (Theorem 4.3). In that
    bound, Δ is the larger of 1 and the spread of the losses.

    >>> aggregate([[0.2, 0.9]] * 3, [1, 1, 0], SQUARE_LOSS).forecasts.round(2)
    array([0.53, 0.71, 0.83])
    """
    if not isinstance(loss, Loss):
        raise InputError(f"loss is {loss!r}; give a Loss, such as SQUARE_LOSS")
    table = Rationals(advice, "advice", [2]).floats
    truth = Rationals(outcomes, "outcomes", [1]).floats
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
        learner = start_inner(strategy, setting, experts)
        bound = inner_bound(strategy, lambda actions: actions)
    weights, step = np.empty(table.shape), max(_ENTRIES_PER_CALL // experts, 1)
    kernel = Kernel(_record_mixes, learner, eager=losses.size >= EAGER, by_rows=True)
    for n in range(0, stages, step):
        kernel.call(-losses[n : n + step], weights[n : n + step])
    forecasts = merge(weights, table)
    mean = float(loss.function(forecasts, truth).mean())
    regret = mean - float(losses.mean(axis=0).min())
    return Aggregate(forecasts, weights, mean, regret, bound(stages, setting))
