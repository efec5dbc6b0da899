"""The exact value of a zero-sum game."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verigame.errors import InputError
from verigame.exact.deadline import NEVER, Deadline
from verigame.exact.lp import Program
from verigame.exact.matrices import extremes, fmpqs, fractions
from verigame.model.catalog import Loaded, Problem, TwoPlayers, problem_of
from verigame.model.games import Game
from verigame.model.laws import Law
from verigame.model.numbers import Entries, Exact, blockwise
from verigame.printing import Printable


@dataclass(frozen=True)
class Value(Printable):
    """ρ(strategy, j) ≥ value ≥ ρ(i, nature) for every row i and column j.

    >>> print(vg.value([[2, -1], [-1, 1]]).strategy)
    (2/5, 3/5)
    """

    value: Fraction
    strategy: Law
    nature: Law

    def __str__(self) -> str:
        return f"value {self.value}, with the player on {self.strategy} and Nature on {self.nature}"


class Maximin(Value):
    """The value of player 1's own table in a game that is not zero-sum: a security level.

    `nature` proves that no more can be guaranteed. Player 2 need have no reason to play it.
    """

    def __str__(self) -> str:
        return (
            f"maximin {self.value} for player 1, who guarantees it with {self.strategy}; "
            "the game is not zero-sum, so this is a security level and need not be an equilibrium"
        )


def value(game: Loaded | Entries, *, time_limit: float | None = None) -> Value:
    """max_x min_y ρ(x,y) and a saddle point, for a `game` with scalar payoffs.

    If the game has a second table and is not zero-sum, the answer is player 1's `Maximin`. It
    raises `OutOfTime` after `time_limit` seconds.

    >>> print(value([[2, -1], [-1, 1]]))
    value 1/5, with the player on (2/5, 3/5) and Nature on (2/5, 3/5)
    """
    with Deadline(time_limit).watching() as deadline:
        game = (
            problem_of(game).game if isinstance(game, Game | Problem | TwoPlayers) else Game(game)
        )
        if game.dimension != 1:
            raise InputError(
                f"payoffs have {game.dimension} coordinates; "
                "a value needs scalars, so give a target"
            )
        kind = Value if game.zero_sum else Maximin
        best, x, y = saddle(game.vectors[..., 0], deadline)
    return kind(best, Law(x), Law(y))


def saddle(payoffs: Entries, deadline: Deadline = NEVER) -> tuple[Fraction, Exact, Exact]:
    """(value, x, y) of a matrix whose rows maximise. Unlike `value`, it builds no `Game`."""
    table = fmpqs(payoffs)
    rows, columns = table.shape
    # With payoffs made positive, y / value maximises Σ y under (table) y ≤ 1, which 0 satisfies.
    low, high = extremes(table)
    shift = (high - low or 1) - low
    positive = blockwise(lambda block: block + shift, table)
    best = Program([1] * columns, (positive, [1] * rows)).maximum(deadline)
    scale = 1 / best.value
    return scale - fractions(np.array([shift]))[0], best.duals * scale, best.point * scale
