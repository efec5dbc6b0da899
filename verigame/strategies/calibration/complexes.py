"""Calibration on any polytopial complex, with no Laguerre diagram (Theorem 7.22)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from verigame.errors import InputError
from verigame.guarantees.approachability import Approachability
from verigame.learners.feedback import Outcome
from verigame.learners.protocols import State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.model.targets import Orthant, Polyhedron
from verigame.strategies.approachability.blackwell import Blackwell


@dataclass(frozen=True)
class ComplexForecaster(Strategy[Outcome]):
    """Announce one of the `cells`, so that the mean state on its stages ends up inside it.

    The cells K(l) = {μ : ⟨c_t, μ⟩ ≤ b_t} must cover the laws on the states, or `NotABSet` may be
    raised. In `game`, cell l pays ⟨c_t, e_s⟩ − b_t in one coordinate for each of its walls, and 0
    elsewhere. So the mean payoff is f_n(l)(⟨c_t, s̄_n(l)⟩ − b_t), which Blackwell's strategy takes
    to the negative orthant (Theorem 7.22). With `sampled`, it learns from the cell that was drawn.

    >>> halves = [vg.Polyhedron([[1, -1]], [0]), vg.Polyhedron([[-1, 1]], [0])]
    >>> ComplexForecaster(halves).game.payoffs.shape
    (2, 2, 2)
    """

    cells: Sequence[Polyhedron]
    sampled: bool = False

    def __post_init__(self) -> None:
        cells = tuple(self.cells) if isinstance(self.cells, Sequence) else ()
        sizes = {cell.dimension if isinstance(cell, Polyhedron) else None for cell in cells}
        if len(sizes) != 1 or None in sizes:
            raise InputError("give a list of cells, each a Polyhedron with a coordinate per state")
        vars(self).update(cells=cells)

    @cached_property
    def game(self) -> Game:
        walls = [cell.normals.exact - cell.offsets.exact[:, None] for cell in self.cells]
        owners = np.repeat(np.arange(len(walls)), list(map(len, walls)))
        return Game([np.where(owners == l, np.vstack(walls).T, 0) for l in range(len(walls))])

    @cached_property
    def target(self) -> Orthant:
        return Orthant(self.game.dimension)

    def state(self, setting: Setting) -> State[Outcome]:
        if setting.known_game().payoffs != self.game.payoffs:
            raise InputError("this forecaster plays a game of its own; give its `game`")
        return Blackwell(self.target, self.sampled).state(setting)

    @property
    def guarantee(self) -> Approachability:
        return replace(Blackwell(self.target, self.sampled).guarantee, game=self.game)
