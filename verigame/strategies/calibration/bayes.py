"""Bayesian forecasters (section 3.2). The mix is the forecast: a law on the next state."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import InputError, whole
from verigame.guarantees.calibration import LogLoss, states
from verigame.guarantees.conditions import plays
from verigame.guarantees.history import History, Inequality
from verigame.learners.setting import Setting
from verigame.model.laguerre import LaguerreDiagram
from verigame.model.laws import Law, laws
from verigame.model.numbers import Entries, Integers, Rationals
from verigame.numerics import Array, Real, add_scaled, fill, normalise, scaled
from verigame.strategies.calibration.forecasting import Forecasting

TINY = 2.0**-64
"""A posterior weight is kept as a float times a power of this, so that it cannot underflow."""
DEEPEST = 12
"""A weight counts as at least TINY^DEEPEST of the greatest, so that no forecast rounds to 0."""


@compiled
@dataclass(frozen=True)
class BayesMixtureState:
    """Theory k has the posterior weight weights[k]·tiny^depths[k]. On Fractions, depths stay 0."""

    theories: Array
    weights: Array
    depths: Integers
    x: Array
    tiny: Real

    def mix(self) -> Array:
        top = -1  # The least depth of a theory that is not ruled out, or −1 if all are.
        for k in range(len(self.weights)):
            if self.weights[k] > 0 and not 0 <= top <= self.depths[k]:
                top = self.depths[k]
        fill(self.x, 0)
        for k in range(len(self.weights)):
            weight = self.weights[k]
            for _ in range(min(self.depths[k] - top, DEEPEST) if top >= 0 else 0):
                weight *= self.tiny
            add_scaled(self.x, self.theories[k], weight)
        return normalise(self.x)

    def observe(self, action: int, outcome: int) -> None:
        for k in range(len(self.weights)):
            self.weights[k] *= self.theories[k, outcome]
            while 0 < self.weights[k] < self.tiny:
                self.weights[k] /= self.tiny
                self.depths[k] += 1


@dataclass(frozen=True, init=False)
class BayesMixture(Forecasting):
    """Forecast the posterior mean, believing in independent draws from one row of `theories`.

    Let w be the `prior`, by default uniform. On every path, the likelihood μ under the forecasts
    is at least w_k times the likelihood μ_k under theory k. So μ merges with each μ_k, and the
    log-loss regret is at most ln(1/min w)/n. Once every theory is ruled out, forecasts are uniform.

    >>> BayesMixture([[1, 0], [0.5, 0.5]]).online().predict()
    array([0.75, 0.25])
    """

    theories: Rationals
    prior: Law
    deterministic = True

    def __init__(self, theories: Entries, prior: Entries | None = None) -> None:
        table = laws(theories, "theories", axes=2)
        weights = Law.uniform(len(table)) if prior is None else Law(prior, "prior")
        if len(weights) != len(table) or min(weights) == 0:
            raise InputError(f"prior is {weights}; give {len(table)} weights, each above 0")
        vars(self).update(theories=table, prior=weights, diagram=_corners(table.shape[1]))

    def state(self, setting: Setting) -> BayesMixtureState:
        self.require(setting)
        theories, weights = setting.array(self.theories), setting.array(self.prior.weights)
        depths, x = np.zeros(len(weights), np.int64), setting.zeros(setting.actions)
        tiny = setting.number(0 if setting.exact else TINY)
        return BayesMixtureState(theories, weights, depths, x, tiny)

    @property
    def guarantee(self) -> LogLoss:
        return LogLoss(self._bound, theories=self.theories, game=self.game)

    def _bound(self, n: int, setting: Setting) -> float:
        return -math.log(self.prior.floats.min()) / n


@compiled
@dataclass(frozen=True)
class LaplaceState:
    """`counts[s]` is one more than the number of times that state s has occurred."""

    counts: Array
    x: Array

    def mix(self) -> Array:
        return normalise(scaled(self.counts, 1, self.x))

    def observe(self, action: int, outcome: int) -> None:
        self.counts[outcome] += 1


@dataclass(frozen=True)
class Laplace(Forecasting):
    """Laplace's rule: each of the S `outcomes` has the probability (its count + 1)/(n + S).

    This is the mixture of all laws under the uniform prior. It merges weakly with independent draws
    from any one law, and its log-loss regret is at most ln C(n + S − 1, S − 1)/n.

    >>> Laplace(outcomes=4).online().predict()
    array([0.25, 0.25, 0.25, 0.25])
    """

    outcomes: int = 2
    deterministic = True

    def __post_init__(self) -> None:
        vars(self).update(diagram=_corners(whole(self.outcomes, "outcomes", 2)))

    def state(self, setting: Setting) -> LaplaceState:
        self.require(setting)
        return LaplaceState(setting.zeros(setting.actions) + 1, setting.zeros(setting.actions))

    @property
    def guarantee(self) -> LogLoss:
        return LogLoss(self._bound, game=self.game, conditions=(self._follows,))

    def _bound(self, n: int, setting: Setting) -> float:
        return sum(math.log1p(n / s) for s in range(1, setting.actions)) / n

    def _follows(self, history: History) -> Inequality:
        seen = states(history, history.setting.actions)
        counts = history.at(np.cumsum(seen, axis=0) - seen) + 1
        law = counts / counts.sum(axis=1, keepdims=True)
        return plays(history, "Laplace's rule", law, history.rounding)


def _corners(size: int) -> LaguerreDiagram:
    """The corners of the simplex. With these for sites, a mix is its own mean forecast."""
    return LaguerreDiagram(np.eye(size, dtype=np.int64))
