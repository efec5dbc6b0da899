"""Deterministic weak calibration (Kakade and Foster, 2004)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.guarantees.calibration import (
    WeakCalibration,
    at_fixed_point,
    forecast_errors,
    mean_forecasts,
)
from verigame.guarantees.conditions import plays
from verigame.guarantees.history import History, Inequality
from verigame.learners.setting import Setting
from verigame.model.numbers import Integers
from verigame.model.triangulation import Triangulation
from verigame.numerics import Array
from verigame.strategies.calibration.fixed_points import FixedPointSearch, fixed_point
from verigame.strategies.calibration.forecasting import OnGrid


@compiled
@dataclass(frozen=True)
class WeakForecasterState:
    """For each set V of vertices, `sums[V]` is Σ_m ω_V(μ_m)(e_s − μ_m), with ω_V = Σ_{v ∈ V} ω_v.

    Vertex v lies in K sets, which are `sets[vK : (v + 1)K]`. Its label is the total of their sums.
    Forecasting a fixed point of these labels keeps Σ_V ‖sums[V]‖² below 2Kn.
    """

    search: FixedPointSearch
    sets: Integers
    sums: Array

    def mix(self) -> Array:
        return self.search.solve()

    def observe(self, action: int, outcome: int) -> None:
        search, labels = self.search, self.search.labels
        depth = len(self.sets) // len(labels)
        for i in range(search.sizes[search.cell[0]]):
            vertex = search.vertices[search.cell[0], i]
            for s in range(labels.shape[1]):
                error = search.x[vertex] * (int(s == outcome) - search.mean[s])
                for k in range(depth):
                    self.sums[self.sets[vertex * depth + k], s] += error
        for vertex in range(len(labels)):
            for s in range(labels.shape[1]):
                labels[vertex, s] = self.sums[self.sets[vertex * depth], s]
                for k in range(1, depth):
                    labels[vertex, s] += self.sums[self.sets[vertex * depth + k], s]


def weak_state(grid: Triangulation, sets: Integers, setting: Setting) -> WeakForecasterState:
    """The state before stage 1. Row v of `sets` lists the sets that hold vertex v."""
    sums = setting.zeros(sets.max() + 1, grid.outcomes)
    return WeakForecasterState(fixed_point(grid, setting), sets.flatten(), sums)


@dataclass(frozen=True)
class WeakForecaster(OnGrid):
    """A deterministic forecaster whose weak calibration error is at most √(2/n) on every path.

    It forecasts a fixed point μ for the labels Σ_m ω_v(μ_m)(s_m − μ_m), where ω_v is the hat
    function of a point v of the grid on `outcomes` states, in steps of 1/`divisions`. Its mix is
    the random rounding of μ to the grid, which is calibrated up to the diameter of a cell. `online`
    gives μ itself, or with `rounded` the point drawn.

    >>> WeakForecaster(outcomes=2, divisions=5).online().predict()
    array([0.5, 0.5])
    """

    outcomes: int = 2
    divisions: int = 10
    rounded: bool = False

    def __post_init__(self) -> None:
        self.use_grid(self.outcomes, self.divisions)

    @property
    def deterministic(self) -> bool:
        return not self.rounded

    def state(self, setting: Setting) -> WeakForecasterState:
        self.require(setting)
        return weak_state(self.grid, np.arange(setting.actions), setting)

    @property
    def guarantee(self) -> WeakCalibration:
        conditions = self._rounds, self._at_fixed_point
        return WeakCalibration(self._bound, grid=self.grid, game=self.game, conditions=conditions)

    def _bound(self, n: int, setting: Setting) -> float:
        return math.sqrt(2 / n)

    def _rounds(self, history: History) -> Inequality:
        hats = self.grid.hats(history.at(mean_forecasts(history, self.grid)))
        allowance = 16 * history.setting.actions * self.outcomes * history.epsilon
        return plays(history, "the rounding of its mean", hats, allowance)

    def _at_fixed_point(self, history: History) -> Inequality:
        sums = history.mean(forecast_errors(history, self.grid), history.mixes, before=True)
        labels = (history.at(history.mixes)[:, :, None] * sums).sum(axis=1)
        return at_fixed_point(history, self.grid, labels, history.rounding)
