"""Calibration on a grid, a Laguerre diagram or a graph, by internal regret matching."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import InputError, require_positive, whole
from verigame.guarantees.calibration import CalibrationError as CalibrationError  # Re-exported.
from verigame.guarantees.deviations import GraphCalibration
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.regret import Calibration
from verigame.learners.feedback import Outcome, Payoffs
from verigame.learners.protocols import State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.graphs import Graph
from verigame.model.grids import simplex_grid
from verigame.model.laguerre import LaguerreDiagram
from verigame.model.laws import Law
from verigame.model.numbers import Entries, Floats
from verigame.model.triangulation import MAX_SITES
from verigame.numerics import Array
from verigame.strategies.calibration.forecasting import Forecasting, OnGrid
from verigame.strategies.regret.graph_matching import GraphRegretMatching
from verigame.strategies.regret.internal_matching import InternalRegretMatching


@compiled
@dataclass(frozen=True)
class ForecasterState:
    """A learner of internal regret, to which state s pays the vector `scores[s]`."""

    inner: State[Payoffs]
    scores: Array

    def mix(self) -> Array:
        return self.inner.mix()

    def observe(self, action: int, outcome: int) -> None:
        self.inner.observe(action, self.scores[outcome])


@dataclass(frozen=True)
class Forecaster(Forecasting):
    """Forecast a state by a site of `diagram`, without internal regret (Theorems 5.7 and 7.12).

    Action l announces site μ(l), and state s pays U_l = −pow_l(e_s) = ω(l) − ‖e_s − μ(l)‖².
    On every path ‖R̄_n⁺‖ ≤ M/√n with M² = max_{l,s} Σ_k (U_k − U_l)², and M ≤ 2√(L − 1) for a
    grid in the simplex. With `sampled`, the bound holds in mean square. With a `graph`, k is only
    a neighbour of l, and play begins at site `first` (Lemma 5.10).

    >>> Forecaster.on_grid(outcomes=2, divisions=4).forecasts[1]
    array([0.75, 0.25])
    """

    diagram: LaguerreDiagram = field()
    sampled: bool = False
    graph: Graph | None = None
    first: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.diagram, LaguerreDiagram):
            raise InputError("give a LaguerreDiagram(sites), or use Forecaster.on_grid()")
        if (self._inner.guarantee.actions or len(self.diagram)) != len(self.diagram):
            raise InputError(f"graph is {self.graph}; give one on {len(self.diagram)} sites")

    @classmethod
    def on_grid(cls, outcomes: int = 2, divisions: int = 10, sampled: bool = False) -> Self:
        """Forecasts in multiples of 1/`divisions`. On two outcomes, l means P(1) = l/divisions.

        A stage takes up to L³ steps: on a fine grid, use `SparseForecaster`.
        """
        return cls(LaguerreDiagram(simplex_grid(outcomes, divisions, MAX_SITES)), sampled)

    @property
    def _inner(self) -> Strategy[Payoffs]:
        if self.graph is None:
            return InternalRegretMatching(self.sampled)
        return GraphRegretMatching(self.graph, self.sampled, self.first)

    def state(self, setting: Setting) -> ForecasterState:
        self.require(setting)
        scores = setting.array(self.game.payoffs).T.copy()
        return ForecasterState(self._inner.state(setting), scores)

    @property
    def guarantee(self) -> Guarantee[Outcome]:
        kind: Any = Calibration if self.graph is None else GraphCalibration
        guarantee: Guarantee[Outcome] = kind(**vars(self._inner.guarantee))
        return replace(guarantee, bound=self.bound, game=self.game)

    @cached_property
    def _radius(self) -> float:
        """M, the largest norm of one stage's regrets."""
        payoffs = self.game.payoffs.floats
        if self.graph is None:
            squares = (payoffs - payoffs.mean(axis=0)) ** 2
            return math.sqrt((squares.sum(axis=0) + len(payoffs) * squares).max())
        (sources, targets), squares = self.graph.ends, np.zeros(payoffs.shape)
        np.add.at(squares, sources, (payoffs[targets] - payoffs[sources]) ** 2)
        return math.sqrt(squares.max())

    def bound(self, n: int, setting: Setting) -> float:
        """M/√n."""
        return self._radius / math.sqrt(n)


@dataclass(frozen=True)
class SparseForecaster(OnGrid):
    """An ε-calibrated forecaster that compares each point of a grid only with its neighbours.

    Two of the L points are neighbours if they differ by a mass h = 1/`divisions` moved between two
    of the S `outcomes`. Let ε = h√S/2, and let r_l be the largest regret of point l towards a
    neighbour. Then f(l)(‖s̄(l) − μ(l)‖ − ε) ≤ √S r_l⁺/(4h). So on every path the calibration error
    is at most ε + √(SL) M/(4h√n), with M as in `Forecaster`. This is Lemma 5.12, on a grid to which
    erratum E2 does not apply. With `sampled`, the bound is on the drawn forecasts and holds in
    expectation. Play begins at the point nearest to the law `prior`, by default the uniform one.

    >>> SparseForecaster(outcomes=2, divisions=10, prior=[0.28, 0.72]).online().predict()
    array([0.3, 0.7])
    """

    outcomes: int = 2
    divisions: int = 10
    sampled: bool = False
    prior: Entries | None = None
    _first: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self.use_grid(self.outcomes, self.divisions)
        size = self.grid.outcomes
        prior = Law.uniform(size) if self.prior is None else Law(self.prior, "prior")
        if len(prior) != size:
            raise InputError(f"prior has {len(prior)} entries; give {size}, one for each outcome")
        vars(self).update(prior=None if self.prior is None else prior)
        vars(self).update(_first=nearest(self.forecasts, prior.floats))

    @classmethod
    def within(cls, epsilon: float, outcomes: int = 2, sampled: bool = False) -> Self:
        """The forecaster on the coarsest grid whose `epsilon` is at most the one given."""
        require_positive(epsilon=epsilon or 0)
        divisions = math.sqrt(whole(outcomes, "outcomes", 2)) / (2 * epsilon)
        return cls(outcomes, math.ceil(min(divisions, 1e18)), sampled)  # ceil refuses infinity.

    @property
    def epsilon(self) -> float:
        """ε, the bound on the calibration error that remains in the limit."""
        return math.sqrt(self.outcomes) / (2 * self.divisions)

    @cached_property
    def graph(self) -> Graph:
        return Graph(len(self.diagram), self.grid.neighbours.tolist())

    @cached_property
    def on_graph(self) -> Forecaster:
        """The same play, with the guarantee of Lemma 5.10."""
        return Forecaster(self.diagram, self.sampled, self.graph, self._first)

    def state(self, setting: Setting) -> ForecasterState:
        return self.on_graph.state(setting)

    @property
    def guarantee(self) -> CalibrationError:
        edges = self.on_graph.guarantee
        return CalibrationError(
            self.bound,
            forecasts=self.forecasts,
            game=self.game,
            sampled=self.sampled,
            sharper=edges.sharper,
            conditions=edges.conditions,
        )

    def bound(self, n: int, setting: Setting) -> float:
        """ε + √(SL) M/(4h√n)."""
        scale = math.sqrt(self.outcomes * len(self.diagram)) * self.divisions / 4
        return self.epsilon + scale * self.on_graph.bound(n, setting)


def nearest(forecasts: Floats, law: Floats) -> int:
    """The first row of `forecasts` that is nearest to `law`."""
    return int(((forecasts - law) ** 2).sum(axis=1).argmin())
