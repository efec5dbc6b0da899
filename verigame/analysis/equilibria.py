"""Exact distances to the Hannan set, to correlated and Nash equilibria, and to the value.

Each constraint of the Hannan set is one external regret of one player, and each constraint of
correlated equilibria one internal regret (sections 4.1 and 4.2).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verigame.analysis.regret import external_regret, internal_regret, regrets, swap_regret
from verigame.errors import InputError
from verigame.model.laws import Law, joint_law
from verigame.model.numbers import Entries, Exact
from verigame.model.strategic import Players, StrategicGame
from verigame.printing import Printable, rounded


def facing(table: NDArray[Any], player: int, players: int) -> NDArray[Any]:
    """`table` with its last `players` axes as a matrix: `player` against the others' profiles."""
    lead = table.ndim - players
    moved = np.moveaxis(table, lead + player, lead)
    return moved.reshape(*moved.shape[: lead + 1], -1)


def regret_tables(payoffs: NDArray[Any], joint: NDArray[Any]) -> list[NDArray[Any]]:
    """Each player's table of internal regrets under `joint`, which may have leading axes."""
    players = len(payoffs)
    return [
        regrets(facing(joint, l, players), facing(own, l, players)) for l, own in enumerate(payoffs)
    ]


@dataclass(frozen=True)
class Gaps(Printable):
    """The regrets of each player under a law on action profiles."""

    external: tuple[Fraction, ...]
    internal: tuple[Fraction, ...]
    swap: tuple[Fraction, ...]

    @property
    def hannan(self) -> Fraction:
        """The most that a player gains by always playing one action; 0 if none gains."""
        return max(Fraction(0), *self.external)

    @property
    def correlated(self) -> Fraction:
        """The most that a player gains by replacing one action by another."""
        return max(self.internal)

    @property
    def in_hannan_set(self) -> bool:
        """Whether the law is a coarse correlated equilibrium."""
        return self.hannan == 0

    @property
    def is_correlated_equilibrium(self) -> bool:
        return self.correlated == 0

    def __str__(self) -> str:
        return f"Hannan gap {self.hannan}, correlated gap {self.correlated}"


def gaps(game: Players, joint: Entries) -> Gaps:
    """The exact gaps of `joint[i_1, …, i_N]`, a law on the action profiles of `game`.

    >>> print(gaps([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], np.eye(3) / 3))
    Hannan gap 0, correlated gap 1/3
    """
    game = StrategicGame(game)
    law = joint_law(joint, game.actions)
    (payoffs, unit), (masses, atom) = _integers(game.payoffs.exact), _integers(law)
    tables = regret_tables(payoffs, masses)
    measures = external_regret, internal_regret, swap_regret
    return Gaps(*(tuple(measure(table) * unit * atom for table in tables) for measure in measures))


def _integers(values: Exact) -> tuple[Exact, Fraction]:
    """`values` as whole multiples of a unit, since products of Fractions are slow."""
    scale = math.lcm(*{value.denominator for value in values.flat})
    return values * scale // 1, Fraction(1, scale)


def _profile(game: StrategicGame, mixes: Sequence[Entries]) -> list[Exact]:
    laws = [Law(mix, f"mixes[{l}]").exact for l, mix in enumerate(mixes)]
    if (sizes := tuple(map(len, laws))) != game.actions:
        raise InputError(f"the mixes have lengths {sizes}; give {game.actions}, as in the game")
    return laws


def nash_gap(game: Players, mixes: Sequence[Entries]) -> Fraction:
    """The most that a player of `game` gains by leaving `mixes`. It is 0 at Nash equilibria.

    >>> print(nash_gap([[1, 0], [0, 2]], [[0.5, 0.5], [0.5, 0.5]]))
    1/4
    """
    game = StrategicGame(game)
    laws, gains = _profile(game, mixes), []
    for l, own in enumerate(game.payoffs):
        replies = reduce(np.dot, (laws[:l] + laws[l + 1 :])[::-1], np.moveaxis(own, l, 0))
        gains.append(replies.max() - laws[l] @ replies)
    return Fraction(max(gains))


@dataclass(frozen=True)
class Bracket(Printable):
    """lower = min_j ρ(x, j) ≤ the value ≤ max_i ρ(i, y) = upper."""

    lower: Fraction
    upper: Fraction

    @property
    def gap(self) -> Fraction:
        """The duality gap. It is 0 exactly when x and y are both optimal."""
        return self.upper - self.lower

    def __contains__(self, value: Fraction | float) -> bool:
        return self.lower <= value <= self.upper

    def __str__(self) -> str:
        return f"the value lies in about [{rounded(self.lower, 9)}, {rounded(self.upper, 9)}]"


def require_zero_sum(game: StrategicGame) -> None:
    if not game.constant_sum:
        raise InputError(
            "a value needs two players whose payoffs have a constant sum; "
            "give the first player's matrix alone to play it as a zero-sum game"
        )


def bracket(game: Players, x: Entries, y: Entries) -> Bracket:
    """The interval in which the mixes `x` and `y` prove the value of the zero-sum `game` to lie.

    >>> print(bracket([[1, 0], [0, 2]], [0.5, 0.5], [0.5, 0.5]))
    the value lies in about [0.5, 1]
    """
    game = StrategicGame(game)
    require_zero_sum(game)
    (rows, columns), payoffs = _profile(game, [x, y]), game.payoffs[0]
    return Bracket((rows @ payoffs).min(), (payoffs @ columns).max())
