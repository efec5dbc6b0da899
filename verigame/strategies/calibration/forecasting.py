"""What all forecasters share: their game, the forecast behind an action, and online use."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from verigame.errors import InputError
from verigame.learners.feedback import FullMonitoring, Outcome
from verigame.learners.natures import Adversary
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.model.laguerre import LaguerreDiagram
from verigame.model.numbers import Floats
from verigame.model.triangulation import Triangulation
from verigame.numerics import draw


@dataclass(frozen=True)
class Forecasting(Strategy[Outcome]):
    """A strategy whose action l announces `forecasts[l]`, and which then sees the state."""

    diagram: LaguerreDiagram = field(init=False, repr=False, compare=False)

    @property
    def forecasts(self) -> Floats:
        """Row l is the law on states that action l announces."""
        return self.diagram.sites.floats

    @property
    def deterministic(self) -> bool:
        """Whether the forecast is the mean `mix @ forecasts`, with no draw."""
        return False

    @cached_property
    def game(self) -> Game:
        """The game to `simulate` and `check`: site l against state s pays −pow_l(e_s)."""
        sites = self.diagram.sites.exact
        origin = self.diagram.powers([0] * self.diagram.dimension)
        return Game(2 * sites - (origin + 1)[:, None])

    @property
    def oakes(self) -> Adversary:
        """Oakes's adversary: it plays the state that the mean forecast holds least likely."""
        return Adversary(self.diagram.sites)

    def online(self, seed: int | np.random.Generator | None = None) -> Online:
        """A running forecaster with `predict()` and `update(outcome)`."""
        return Online(self, np.random.default_rng(seed))

    @property
    def feedback(self) -> FullMonitoring:
        return FullMonitoring(self.diagram.dimension)

    def require(self, setting: Setting) -> None:
        """Refuse a setting whose numbers of actions or states are not the forecaster's."""
        sites, states = self.diagram.sites.shape
        if setting.actions != sites or (setting.game and setting.game.outcomes != states):
            raise InputError(
                f"this forecaster has {sites} sites and {states} states; "
                "start it with Setting.of(forecaster.game), and simulate it on forecaster.game"
            )


@dataclass(frozen=True)
class OnGrid(Forecasting):
    """A forecaster whose sites are the vertices of `grid`."""

    grid: Triangulation = field(init=False, repr=False, compare=False)

    def use_grid(self, outcomes: int, divisions: int) -> None:
        """Set `grid` and `diagram`. A subclass calls this from its `__post_init__`."""
        grid = Triangulation(outcomes, divisions)
        vars(self).update(grid=grid, diagram=LaguerreDiagram(grid.points))


class Online:
    """A forecaster that makes its own draws. Call `predict`, then `update`, at each stage."""

    def __init__(self, forecaster: Forecasting, rng: np.random.Generator) -> None:
        self._forecaster, self._rng = forecaster, rng
        self._learner = forecaster.start(Setting.of(forecaster.game, rng=rng))
        self._stage: tuple[int, Floats] | None = None

    def _decide(self) -> tuple[int, Floats]:
        """This stage's action and forecast, which are drawn once."""
        if self._stage is None:
            x, laws = self._learner.mix(), self._forecaster.forecasts
            action = draw(x, self._rng.random())
            self._stage = action, x @ laws if self._forecaster.deterministic else laws[action]
        return self._stage

    def predict(self) -> Floats:
        """The probability of each outcome. Asking again before `update` gives the same answer."""
        return self._decide()[1].copy()

    def update(self, outcome: int | np.integer | np.bool_) -> None:
        """Learn the outcome, numbered from 0."""
        number = int(outcome) if outcome in range(self._forecaster.diagram.dimension) else outcome
        self._learner.observe(self._decide()[0], number)  # type: ignore[arg-type]
        self._stage = None
