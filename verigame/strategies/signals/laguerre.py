"""Calibration on the best-response complex: no internal regret, at the optimal rate."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from verigame.analysis.signals.flags import Flags
from verigame.analysis.signals.regret import complex_of, once
from verigame.analysis.signals.responses import ResponseComplex, undominated
from verigame.analysis.values import saddle
from verigame.errors import InputError, LimitError, require_positive, whole
from verigame.exact.deadline import OutOfTime
from verigame.exact.lp import Program
from verigame.exact.matrices import fmpqs
from verigame.guarantees.signals import RegretByType
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.model.graphs import Graph
from verigame.model.laws import Law
from verigame.model.numbers import Exact
from verigame.strategies.regret.graph_matching import GraphRegretMatching
from verigame.strategies.signals.blackwell import orthant_state
from verigame.strategies.signals.estimation import (
    EstimationPlan,
    FlagEstimation,
    FlagEstimationState,
)
from verigame.strategies.signals.growing import GrowingForecaster

Calibrating = Literal["diagram", "neighbours", "complex"]
LARGE = 2000
"""Once C(I + J, 1 + dim F) exceeds this, a random game has dozens of cells, and play is slow."""


@dataclass(frozen=True, eq=False)
class FlagForecaster:
    """Internal regret matching along `graph`, among types that each forecast a set of flags.

    Type l is the right forecast where its score is the highest, and it plays the response x(l).
    """

    plan: EstimationPlan
    graph: Graph

    @classmethod
    def of(
        cls,
        game: Game,
        responses: Exact,
        scores: Exact,
        graph: Graph | None = None,
        printed: bool = False,
    ) -> FlagForecaster:
        """Each type is compared with those that `graph` joins it to, by default with all."""
        size, payoffs = len(responses), game.vectors
        graph = graph or Graph(size, np.ndindex(size, size))
        sources, targets = graph.ends
        gains = [(targets[sources == l], sources[sources == l]) for l in range(size)]
        losses = np.tensordot(responses, payoffs, 1).max(axis=0) - payoffs
        plan = EstimationPlan.of(game, responses, scores - scores[0], gains, losses, printed)
        return cls(plan, graph)

    def state(self, setting: Setting, sampled: bool = False) -> FlagEstimationState:
        types = replace(setting, actions=self.graph.size, game=None)
        inner = GraphRegretMatching(self.graph, sampled).state(types)
        return self.plan.state(setting, inner, sampled)

    @cached_property
    def transfer(self) -> tuple[float, float]:
        """(ε, H) with V(s(y)) − ρ(x(l), y) ≤ ε + H max_k (score_k − score_l)⁺(y), for all l and y.

        On the cell of l the left side is a maximum of linear forms. Each has its largest value at
        most ε there, and the multipliers of the cell's walls that prove it sum to at most H.
        """
        plan, game = self.plan, self.plan.game
        scores, total = plan.scores.exact, ([[1] * game.outcomes], [1])
        optima = []
        for x, (plus, minus) in zip(plan.responses, plan.gains, strict=True):
            cell, earned = (scores[plus] - scores[minus], [0] * len(plus)), x @ game.vectors[..., 0]
            for floor in complex_of(game).floors:
                optima.append(Program(floor - earned, cell, total).maximum())
        slope = max(sum(optimum.duals) for optimum in optima)
        return max(0, *(float(optimum.value) for optimum in optima)), float(slope) / plan.unit

    def bound(self, n: int, setting: Setting, slope: float, sampled: bool = False) -> float:
        """`slope` · calibration error + cost of exploring + Δ/(2√n) for the draws of actions."""
        plan = self.plan
        return slope * plan.gain(n, not sampled) + plan.loss(n) + setting.span / (2 * math.sqrt(n))


@dataclass(frozen=True)
class Laguerre(FlagEstimation):
    """Forecast the flag's cell in the best-response complex, and play that cell's response.

    The forecasts come from internal regret matching on the scores ⟨λ_l, ĉ⟩, where λ_l is the form
    of cell l and ĉ estimates the flag. If the signals of the responses suffice to estimate the
    scores, nothing is explored and the regret by type is O(n^(−1/2)). That is so under full
    monitoring (Theorem 7.14), and when signals do not depend on the action (7.19). Otherwise stage
    n explores with a weight κ n^(−1/3), and the regret is O(n^(−1/3)) (7.20). `plan` computes κ and
    the exploration law from the game. Each response earns what some mixture of Pareto optimal rows
    does (see `undominated`). So unless the game is hopeless, the regret against the best row has
    the same bound as that against V.

    With `printed`, it follows the thesis: it explores uniformly with the weight min(1, I n^(−1/3))
    (erratum E39), and updates only the drawn type. `calibration` says what a cell is compared with:
    all other cells ("diagram"), its "neighbours", or its own walls, by solving a matrix game at
    each stage ("complex", 7.22). A complex that takes over `time_limit` seconds is refused.

    With `grow`, the complex is never computed. Cells are found as play meets them, up to `capacity`
    of them, and the bound is that of `GrowingForecaster`. If play needs more cells, the bound still
    holds against V, but not against each response. This is the default in large games (`grows`).

    >>> print(Laguerre().plan(vg.load("label-efficient").game).exploration.law)
    (1, 0, 0)
    """

    printed: bool = False
    calibration: Calibrating = "diagram"
    time_limit: float | None = 60
    grow: bool | None = None
    capacity: int = 64

    def __post_init__(self) -> None:
        require_positive(time_limit=self.time_limit)
        if self.calibration not in (known := get_args(Calibrating)):
            raise InputError(f"calibration is {self.calibration!r}; give one of {known}")
        vars(self).update(capacity=whole(self.capacity, "capacity"))
        if self.grow not in (None, True, False):
            raise InputError(f"grow is {self.grow!r}; give True, False or None")
        if self.grow and not self._plain:
            raise InputError("printed and calibration need the whole complex; leave out grow")

    @property
    def _plain(self) -> bool:
        return not self.printed and self.calibration == "diagram"

    def grows(self, game: Game) -> bool:
        """Whether cells are found during play.

        If `grow` is None, they are when the flag does not determine Nature's law, the binomial
        C(I + J, 1 + dim F) is over 2,000, and `printed` and `calibration` have their defaults.
        """
        if self.grow is not None:
            return self.grow
        flags = once(game, "flags", lambda: Flags(game))
        size = math.comb(game.actions + game.outcomes, 1 + flags.dimension)
        return self._plain and not flags.revealing and size > LARGE

    def cells(self, game: Game) -> ResponseComplex:
        """The best-response complex.

        Type l is its cell l, unless one mix is best on all cells or the strategy `grows`.
        """
        try:
            return complex_of(game, self.time_limit)
        except OutOfTime:
            raise LimitError(
                f"the best-response complex takes over {self.time_limit:g} s; "
                "raise Laguerre's time_limit, or play Laguerre(grow=True)"
            ) from None

    def forecasts(self, game: Game) -> FlagForecaster:
        sparse = self.calibration != "diagram"

        def make() -> FlagForecaster:
            cells, graph = self.cells(game), None
            responses, payoffs = [x.exact for x in cells.responses], cells.flags.payoffs
            if not cells.flags.revealing:
                # A mix that is best on every cell leaves nothing to learn, and nothing to explore.
                margin, x, _ = saddle(payoffs - fmpqs(cells.floors.exact.max(axis=0)))
                if margin >= 0:
                    only = undominated(payoffs, Law(x))[None]
                    return FlagForecaster.of(game, only, cells.floors.exact[:1])
                responses = [undominated(payoffs, x) for x in cells.responses]
            if sparse:
                pairs = cells.neighbours()
                graph = Graph(len(cells), pairs + [pair[::-1] for pair in pairs])
            scores = cells.floors.exact
            return FlagForecaster.of(game, np.array(responses), scores, graph, self.printed)

        return once(game, (type(self), self.printed, sparse), make)

    def _growing(self, game: Game) -> GrowingForecaster:
        return once(game, "growing", lambda: GrowingForecaster.of(game))

    def plan(self, game: Game) -> EstimationPlan:
        return (self._growing(game) if self.grows(game) else self.forecasts(game)).plan

    def state(self, setting: Setting) -> FlagEstimationState:
        if self.grows(game := setting.known_game()):
            return self._growing(game).state(setting, self.capacity)
        forecasts = self.forecasts(game)
        if self.calibration != "complex":
            return forecasts.state(setting, self.printed)
        inner = orthant_state(setting, forecasts.plan, shared=False, sampled=self.printed)
        return forecasts.plan.state(setting, inner, self.printed)

    @property
    def guarantee(self) -> RegretByType:
        return RegretByType(self.bound, spread=self._spread, conditions=(self.explores,))

    def bound(self, n: int, setting: Setting) -> float:
        """(√(nD² + σ²S) + σ√S + D√n + C Σ e_t + Δ√n/2)/n, in the notation of `EstimationPlan`.

        With `printed` there is no term D√n. Unless `calibration` is "diagram", the H of
        `FlagForecaster.transfer` multiplies the terms before C Σ e_t. If the strategy `grows`, see
        `GrowingForecaster.bound`.
        """
        if self.grows(game := setting.known_game()):
            return self._growing(game).bound(n)
        forecasts = self.forecasts(game)
        slope = 1 if self.calibration == "diagram" else forecasts.transfer[1]
        return forecasts.bound(n, setting, slope, self.printed)

    def _spread(self, game: Game) -> float:
        if self.grows(game):
            return math.sqrt(self.capacity + 1)
        # External regret sums all types' gains towards one cell, which Cauchy-Schwarz bounds.
        size = len(self.cells(game))
        return math.sqrt(max(size - 1, 1)) if self.calibration == "diagram" else size
