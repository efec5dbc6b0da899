"""Convex games: those where ∫ P(x,ξ) dθ ⊂ P(E x, E ξ) for every θ (section 9.4)."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from verigame.errors import whole
from verigame.exact.deadline import NEVER, Deadline, OutOfTime
from verigame.exact.lp import Optimum, Program
from verigame.model.games import Game, require_game
from verigame.model.laws import Law, joint_law
from verigame.model.numbers import Entries, Rationals
from verigame.printing import Printable


@dataclass(frozen=True)
class Convexity(Printable):
    """`convex` is True, False with a joint law that has no `explanation`, or None if unknown."""

    convex: bool | None
    witness: Rationals | None = None

    def __bool__(self) -> bool:
        return self.convex is True

    def __str__(self) -> str:
        if self.witness is None:
            return "convex: payoffs are a_i + b_j" if self else "unknown: no counterexample found"
        cells = (f"{p} on {cell}" for cell, p in np.ndenumerate(self.witness) if p)
        return f"not convex: independent play cannot explain the payoff of {', '.join(cells)}"


def explanation(game: Game, joint: Entries, deadline: Deadline = NEVER) -> Law | None:
    """For a law z on I x J, a y with s(y) = s(z_J) and ρ(z_I, y) = Σ z_ij ρ(i,j), if there is one.

    The game is convex exactly when every z has one.
    """
    z = joint_law(joint, (game.actions, game.outcomes))
    signals = game.signal_laws.exact.transpose(0, 2, 1).reshape(-1, game.outcomes)
    rows = [*signals, *np.tensordot(z.sum(axis=1), game.vectors, 1).T]
    goal = [*signals @ z.sum(axis=0), *np.tensordot(z, game.vectors)]
    found = Program([0] * game.outcomes, equalities=(rows, goal)).solve(deadline)
    return Law(found.point) if isinstance(found, Optimum) else None


def convexity(game: Game, *, divisions: int = 4, time_limit: float | None = 10) -> Convexity:
    """Whether `game` is convex: ∫ P(x,ξ) dθ ⊂ P(E x, E ξ) for every θ (section 9.4).

    Additive payoffs prove it. To refute it, the joint laws with denominators up to `divisions` are
    tried, for `time_limit` seconds. The answer is unknown if none refutes it in that time. Under
    full monitoring, the second law tried refutes any game that is not additive.

    >>> print(convexity(Game([[1, -1], [-1, 1]])))
    not convex: independent play cannot explain the payoff of 1/2 on (0, 0), 1/2 on (1, 1)
    """
    require_game(game)
    deadline, divisions, rho = Deadline(time_limit), whole(divisions, "divisions", 2), game.vectors
    if not (interaction := (rho - rho[:1] - rho[:, :1] + rho[0, 0]).any(axis=2)).any():
        return Convexity(True)
    # Cell (0,0) with a cell that is not additive is the first pair tried.
    cells = [0, *np.argsort(~interaction.ravel()[1:], kind="stable") + 1]
    with suppress(OutOfTime):
        for count in range(2, divisions + 1):
            for drawn in combinations_with_replacement(cells, count):
                counts = Rationals(np.bincount(drawn, minlength=len(cells))).exact
                joint = counts.reshape(interaction.shape) / count
                deadline.check()
                if explanation(game, joint, deadline) is None:
                    return Convexity(False, Rationals(joint))
    return Convexity(None)
