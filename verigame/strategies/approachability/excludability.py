"""Nature's side of Theorem 2.4: a polyhedron that cannot be approached can be excluded."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

from verigame.analysis.approachability.decision import Witness, decide
from verigame.errors import InputError, LimitError
from verigame.learners.natures import Adversary, Chooser, Iid, Nature
from verigame.model.games import Game
from verigame.model.targets import Polyhedron, require_target


@dataclass(frozen=True)
class Excluding(Nature):
    """Draw each column from a y against which a hyperplane separates all rows from `target`.

    Whatever the player does, the expected distance is at least `distance(game)` at every stage.
    With `adaptive`, Nature reads the mix and plays the column that pays furthest beyond the
    hyperplane. The mean of the mixed payoffs is then that far from the target on every path.

    >>> Excluding(vg.Box(low=[1])).distance(vg.Game([[0, 1], [-1, 0]]))
    1.0
    """

    target: Polyhedron
    adaptive: bool = False

    def __post_init__(self) -> None:
        require_target(self.target, Polyhedron)

    def state(self, game: Game) -> Chooser:
        witness = _witness(game, self.target)
        if self.adaptive:
            return Adversary(-game.vectors @ witness.direction.exact).state(game)
        return Iid(witness.mixes[0].weights).state(game)

    def distance(self, game: Game) -> float:
        """The width of the strip that Nature keeps between the payoff and the target."""
        self.target.projector()  # Refuses an empty target, which has no distance.
        witness = _witness(game, self.target)
        return float(witness.gap) / math.hypot(*witness.direction.floats)


@lru_cache(4)
def _witness(game: Game, target: Polyhedron) -> Witness:
    decision = decide(Game(game.payoffs), target)
    if decision.approachable is None:
        raise LimitError("no excluding mix was found in time; run decide() longer and use Iid(y)")
    if decision.witness is None:
        raise InputError("a player who sees the columns approaches this target; none excludes it")
    return decision.witness
