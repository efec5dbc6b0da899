"""Bayesian forecasters (section 3.2). The mix is the forecast: a law on the next state."""

import math
from dataclasses import dataclass, field

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import InputError, whole
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import Outcome
from verigame.learners.setting import Setting
from verigame.model.laguerre import LaguerreDiagram
from verigame.model.laws import Law, laws
from verigame.model.numbers import Entries, Integers, Rationals
from verigame.numerics import Array, Real, normalise
from verigame.strategies.calibration.forecasting import Forecasting

DEEPEST = 12
"""A weight counts as at least 2^(−64·DEEPEST) of the greatest, so that no forecast rounds to 0."""


@dataclass(frozen=True, kw_only=True)
class LogLoss(Guarantee[Outcome]):
    """max_θ (1/n) Σ (ln θ(s_m) − ln x_m(s_m)) ≤ bound, for θ in `theories` or any law."""

    theories: Rationals | None = field(default=None, repr=False)
    name = "log-loss regret"

    def measure(self, history: History) -> Array:
        assert history.outcomes is not None
        seen = history.indicators(history.outcomes, history.setting.actions).astype(float)
        shares = history.mean(seen)[:, None]
        rivals = shares if self.theories is None else self.theories.floats
        with np.errstate(divide="ignore", invalid="ignore"):
            best = np.where(shares > 0, shares * np.log(rivals), 0).sum(axis=2).max(axis=1)
            own = history.mean(np.log((seen * history.mixes.astype(float)).sum(axis=1)))
            # Once every theory is ruled out, none is left to regret.
            return np.where(best > -np.inf, best - own, 0)

    def rounding(self, history: History) -> Array:
        # Logarithms are taken in floats, whatever the learner's arithmetic.
        return np.asarray(max(history.epsilon, 2.0**-52) * 1024 * (history.stages + 16))


@dataclass(frozen=True)
class _Bayesian(Forecasting):
    def use_states(self, size: int) -> None:
        vars(self).update(diagram=LaguerreDiagram(np.eye(size, dtype=np.int64)))

    @property
    def deterministic(self) -> bool:
        return True


@compiled
@dataclass(frozen=True)
class Posterior:
    """Theory k weighs weights[k]·tiny^depths[k], which cannot underflow. Fractions use no depth."""

    theories: Array
    weights: Array
    depths: Integers
    x: Array
    tiny: Real

    def mix(self) -> Array:
        top = -1
        for k in range(len(self.weights)):
            if self.weights[k] > 0 and not 0 <= top <= self.depths[k]:
                top = self.depths[k]
        self.x[:] = self.tiny - self.tiny
        for k in range(len(self.weights)):
            weight = self.weights[k]
            for _ in range(min(self.depths[k] - top, DEEPEST) if top >= 0 else 0):
                weight *= self.tiny
            for s in range(len(self.x)):
                self.x[s] += weight * self.theories[k, s]
        return normalise(self.x)

    def observe(self, action: int, outcome: int) -> None:
        for k in range(len(self.weights)):
            self.weights[k] *= self.theories[k, outcome]
            while 0 < self.weights[k] < self.tiny:
                self.weights[k] /= self.tiny
                self.depths[k] += 1


@dataclass(frozen=True, init=False)
class BayesMixture(_Bayesian):
    """The posterior mean of independent draws from one of the rows of `theories`.

    Every path has μ ≥ w_k μ_k, for the `prior` w, by default uniform. So μ merges with each μ_k,
    and the log-loss regret is at most ln(1/min w)/n. If all are ruled out, it forecasts uniformly.
    """

    theories: Rationals
    prior: Law

    def __init__(self, theories: Entries, prior: Entries | None = None) -> None:
        table = laws(theories, "theories", axes=2)
        weights = Law.uniform(len(table)) if prior is None else Law(prior, "prior")
        if len(weights) != len(table) or min(weights) == 0:
            raise InputError(f"prior is {weights}; give {len(table)} weights, each above 0")
        vars(self).update(theories=table, prior=weights)
        self.use_states(table.shape[1])

    def state(self, setting: Setting) -> Posterior:
        self.require(setting)
        theories, weights = setting.array(self.theories), setting.array(self.prior.weights)
        depths, x = np.zeros(len(weights), np.int64), setting.zeros(setting.actions)
        tiny = setting.number(0 if setting.exact else 2.0**-64)
        return Posterior(theories, weights, depths, x, tiny)

    @property
    def guarantee(self) -> LogLoss:
        return LogLoss(self._bound, theories=self.theories, game=self.game)

    def _bound(self, n: int, setting: Setting) -> float:
        return -math.log(self.prior.floats.min()) / n


@compiled
@dataclass(frozen=True)
class Counting:
    """One more than the count of each state."""

    counts: Array
    x: Array

    def mix(self) -> Array:
        for s in range(len(self.x)):
            self.x[s] = self.counts[s]
        return normalise(self.x)

    def observe(self, action: int, outcome: int) -> None:
        self.counts[outcome] += 1


@dataclass(frozen=True)
class Laplace(_Bayesian):
    """The mixture of all laws under the uniform prior: state s gets (its count + 1)/(n + S).

    It merges weakly with every sequence of independent draws from one law, and its log-loss regret
    is at most ln C(n + S − 1, S − 1)/n.
    """

    outcomes: int = 2

    def __post_init__(self) -> None:
        self.use_states(whole(self.outcomes, "outcomes", 2))

    def state(self, setting: Setting) -> Counting:
        self.require(setting)
        return Counting(setting.zeros(setting.actions) + 1, setting.zeros(setting.actions))

    @property
    def guarantee(self) -> LogLoss:
        return LogLoss(self._bound, game=self.game, conditions=(self._follows,))

    def _bound(self, n: int, setting: Setting) -> float:
        return sum(math.log1p(n / s) for s in range(1, setting.actions)) / n

    def _follows(self, history: History) -> Inequality:
        assert history.outcomes is not None
        seen = history.indicators(history.outcomes, history.setting.actions)
        counts = history.at(np.cumsum(seen, axis=0) - seen) + 1
        gaps = abs(history.at(history.mixes) - counts / counts.sum(axis=1, keepdims=True))
        return Inequality("‖x − Laplace's rule‖₁ ≤ 0", gaps.sum(axis=1), 0, history.rounding)
