"""What a forecaster can guarantee: small calibration errors, or a small log loss."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import Outcome
from verigame.model.numbers import Floats, Integers, Rationals
from verigame.model.triangulation import Triangulation
from verigame.numerics import Array


def states(history: History, count: int) -> Array:
    """The state of each stage, as the unit vector e_s among `count` states."""
    assert history.outcomes is not None
    return history.indicators(history.outcomes, count)


def biases(history: History, forecasts: Floats) -> Array:
    """(1/n) Σ x_l (e_s − μ(l)) = f_n(l)(s̄_n(l) − μ(l)), as stages x sites x states."""
    joint = history.mean(states(history, forecasts.shape[1]), history.weights)
    return np.asarray(joint - joint.sum(axis=2, keepdims=True) * forecasts, float)


def mean_forecasts(history: History, grid: Triangulation) -> Array:
    """The mean μ of each stage's mix over the points of `grid`."""
    return np.asarray(history.mixes @ history.setting.array(grid.points))


def forecast_errors(history: History, grid: Triangulation) -> Array:
    """e_s − μ at each stage, where μ is the mean forecast."""
    return np.asarray(states(history, grid.outcomes) - mean_forecasts(history, grid))


def at_fixed_point(
    history: History, grid: Triangulation, labels: Array, rounding: Array
) -> Inequality:
    """The condition ⟨F(μ), e_s − μ⟩ ≤ 0 for every s. `labels` holds F(μ) at `history.stages`."""
    gaps = labels.max(axis=1) - (labels * history.at(mean_forecasts(history, grid))).sum(axis=1)
    return Inequality("⟨F(μ), next state − μ⟩ ≤ 0", gaps, 0, rounding)


@dataclass(frozen=True, kw_only=True)
class CalibrationError(Guarantee[Outcome]):
    """Σ_l f_n(l)‖s̄_n(l) − μ(l)‖ ≤ `bound`, where action l announces the law μ(l) = `forecasts[l]`.

    Here f_n(l) is the frequency of l, and s̄_n(l) the mean state on its stages. The sum bounds
    ‖(1/n) Σ 1{μ_m ∈ A}(μ_m − s_m)‖ for every set A of forecasts (Theorem 5.11). `sampled`,
    `sharper`, `conditions`, `game` and `actions` are as in `Guarantee`.

    >>> print(vg.strategies.SparseForecaster().guarantee.name)
    calibration error
    """

    forecasts: Floats = field(repr=False, compare=False)
    name = "calibration error"

    def measure(self, history: History) -> Array:
        return np.asarray(np.linalg.norm(biases(history, self.forecasts), axis=2).sum(axis=1))


@dataclass(frozen=True, kw_only=True)
class BoxCalibration(Guarantee[Outcome]):
    """max_V ‖(1/n) Σ 1{μ_m ∈ V}(μ_m − s_m)‖ ≤ bound. `boxes[l]` lists the boxes V of site l."""

    forecasts: Floats = field(repr=False, compare=False)
    boxes: Integers = field(repr=False, compare=False)
    name = "calibration error of a box"

    def measure(self, history: History) -> Array:
        sites = biases(history, self.forecasts).swapaxes(0, 1)
        sums = np.zeros((self.boxes.max() + 1, *sites.shape[1:]))
        for level in self.boxes.T:
            np.add.at(sums, level, sites)
        return np.asarray(np.linalg.norm(sums, axis=2).max(axis=0))


@dataclass(frozen=True, kw_only=True)
class WeakCalibration(Guarantee[Outcome]):
    """√(Σ_v ‖(1/n) Σ ω_v(μ_m)(s_m − μ_m)‖²) ≤ bound, for the hat functions ω_v of `grid`.

    The forecast μ_m is the mean of the mix, so it is deterministic.
    """

    grid: Triangulation = field(repr=False)
    name = "weak calibration error"

    def measure(self, history: History) -> Array:
        hats = self.grid.hats(mean_forecasts(history, self.grid))
        sums = history.mean(forecast_errors(history, self.grid), hats)
        return np.asarray(np.linalg.norm(sums.astype(float), axis=(1, 2)))


@dataclass(frozen=True, kw_only=True)
class LogLoss(Guarantee[Outcome]):
    """max_θ (1/n) Σ (ln θ(s_m) − ln x_m(s_m)) ≤ bound, over `theories`, or if None all laws."""

    theories: Rationals | None = field(default=None, repr=False)
    name = "log-loss regret"

    def measure(self, history: History) -> Array:
        seen = states(history, history.setting.actions).astype(float)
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
