"""The naive strategy: calibrate on a grid of flags, and play best responses (Theorem 6.16)."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias
from uuid import uuid4

import numpy as np

from verigame.analysis.signals.flags import Flags, extreme_points
from verigame.analysis.signals.regret import once
from verigame.errors import InputError, LimitError, whole
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History
from verigame.guarantees.signals import RegretByType, by_type, columns
from verigame.learners.feedback import Signal
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.model.grids import simplex_grid
from verigame.model.laws import Flag, Law
from verigame.model.numbers import Exact, Floats, Number, rational
from verigame.numerics import Array
from verigame.strategies.signals.estimation import (
    EstimationPlan,
    FlagEstimation,
    FlagEstimationState,
)
from verigame.strategies.signals.laguerre import FlagForecaster

Evaluation: TypeAlias = Callable[[Law, Flag], float | Fraction]
"""G(x, μ): what the mixed action x is worth against the flag μ."""

MAX_TYPES = 500
"""The most points L in the grid of flags, since a stage takes up to L³ steps."""
MAX_EVALUATIONS = 10**6
"""The most calls of a user's evaluation in the search for best responses."""


@dataclass(frozen=True, kw_only=True)
class FlagCalibration(Guarantee[Signal]):
    """E max_{l,k} f_n(l)(‖μ̄_n(l) − μ(l)‖² − ‖μ̄_n(l) − μ(k)‖²) ≤ bound, on the unseen true flags."""

    plan: Callable[[Game], EstimationPlan]
    name = "calibration regret on flags"

    def measure(self, history: History) -> Array:
        if (types := history.types) is None:
            raise InputError("calibration is about the learner's types; give it last_type()")
        plan = self.plan(history.setting.known_game())

        def totals(own: Array) -> Floats:
            gains = plan.scores.floats - plan.scores.floats[types[own[0]]]
            return np.asarray(np.cumsum(gains.T[columns(history)[own]], axis=0).max(axis=1))

        return plan.unit * by_type(history, totals)

    def rounding(self, history: History) -> Array:
        return 1e-12 * self.plan(history.setting.known_game()).unit + 0.0 * history.stages


@dataclass(frozen=True)
class NaiveGrid(FlagEstimation):
    """Forecast the flag on a grid, and play a best response to it (6.16, 6.22, 7.7, 8.12).

    The grid mixes the extreme flags in multiples of 1/`divisions`. Unless the signals of the
    responses suffice to estimate the flag, every stage explores with the weight `exploration`. The
    expected regret by type is at most `epsilon(game)` + O(n^(−1/2)). On L points a stage takes up
    to L³ steps.

    Responses are best for the worst case W, exactly. With another `evaluation`, each is the best
    mixed action in multiples of 1/`divisions`; the guarantee is then the calibration itself, from
    which ε-consistency follows for any evaluation that is regular (Assumption 6.15).

    >>> NaiveGrid(divisions=4, exploration=0.25).epsilon(vg.load("label-efficient").game)
    0.5
    """

    divisions: int = 10
    exploration: Number = 0.1
    evaluation: Evaluation | None = None

    def __post_init__(self) -> None:
        vars(self).update(divisions=whole(self.divisions, "divisions"))
        if not 0 < rational(self.exploration, "exploration") <= 1:
            raise InputError(f"exploration is {self.exploration}; give a weight in (0, 1]")
        if not (self.evaluation is None or callable(self.evaluation)):
            raise InputError(f"evaluation is {self.evaluation!r}; give `lambda x, flag: worth`")

    def grid(self, game: Game) -> list[Flag]:
        """The forecasts μ(l)."""
        flags = Flags(game)
        corners = np.array(extreme_points(flags.basis.T), object)
        try:
            mixtures = simplex_grid(len(corners), self.divisions, MAX_TYPES)
        except LimitError as error:
            raise LimitError(f"{error}, or play Laguerre, which needs no grid") from None
        return [flags.at(z) for z in dict.fromkeys(map(tuple, mixtures @ corners))]

    def forecasts(self, game: Game) -> FlagForecaster:
        return once(game, self._key, lambda: self._forecasts(game))

    def plan(self, game: Game) -> EstimationPlan:
        """Score l is ‖μ − μ(0)‖² − ‖μ − μ(l)‖², which is affine in the flag μ."""
        return self.forecasts(game).plan

    @cached_property
    def _key(self) -> Hashable:
        # The game stores this key and must stay picklable, so a token stands for the evaluation.
        return type(self), self.divisions, self.exploration, self.evaluation and uuid4()

    def _forecasts(self, game: Game) -> FlagForecaster:
        grid = self.grid(game)
        sites = np.array([flag.exact for flag in grid])
        products = np.tensordot(sites, game.signal_laws.exact, ((1, 2), (0, 2)))
        scores = 2 * products - (sites**2).sum(axis=(1, 2))[:, None]
        made = FlagForecaster.of(game, self._responses(game, grid), scores)
        if not (tuned := made.plan.exploration).scale:
            return made
        steady = replace(tuned, scale=rational(self.exploration), decays=False)
        return replace(made, plan=replace(made.plan, exploration=steady))

    def _responses(self, game: Game, grid: list[Flag]) -> Exact:
        if (worth := self.evaluation) is None:
            flags = Flags(game)
            return np.array([flags.best(flag).strategy.exact for flag in grid])
        limit = MAX_EVALUATIONS // len(grid)
        laws = list(map(Law, simplex_grid(game.actions, self.divisions, limit)))
        values = [[rational(worth(x, flag), "the evaluation") for x in laws] for flag in grid]
        return np.array([laws[row.index(max(row))].exact for row in values])

    def state(self, setting: Setting) -> FlagEstimationState:
        return self.forecasts(setting.known_game()).state(setting)

    def epsilon(self, game: Game) -> float:
        """The regret by type that may remain in the limit, from the grid and from exploring."""
        return self.forecasts(game).transfer[0] + self.plan(game).loss(1)

    @property
    def guarantee(self) -> Guarantee[Signal]:
        if self.evaluation is not None:
            return self.calibration
        return RegretByType(self.bound, spread=self._types, conditions=(self.explores,))

    @property
    def calibration(self) -> FlagCalibration:
        """The guarantee that holds whatever the evaluation."""
        return FlagCalibration(self._gain, plan=self.plan, conditions=(self.explores,))

    def bound(self, n: int, setting: Setting) -> float:
        """ε + O(n^(−1/2)), with the constants of `FlagForecaster.transfer`."""
        forecasts = self.forecasts(setting.known_game())
        epsilon, slope = forecasts.transfer
        return epsilon + forecasts.bound(n, setting, slope)

    def _gain(self, n: int, setting: Setting) -> float:
        return self.plan(setting.known_game()).gain(n, drawn=True)

    def _types(self, game: Game) -> int:
        return len(self.plan(game).responses)
