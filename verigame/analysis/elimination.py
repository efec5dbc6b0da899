"""Iterated regret minimisation and iterated dominance, exactly (section 4.3)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from verigame.analysis.equilibria import facing
from verigame.analysis.values import saddle
from verigame.errors import LimitError, whole
from verigame.model.numbers import Exact, Number, Rationals, rational
from verigame.model.strategic import Players, StrategicGame
from verigame.printing import Printable

Survivors: TypeAlias = tuple[tuple[int, ...], ...]
"""The actions that each player has left."""

MAX_CLAIMS = 1000
"""The most amounts in the traveler's dilemma, which holds an exact payoff for each pair."""


@dataclass(frozen=True)
class Elimination(Printable):
    """The actions left after each round that removed some; `rounds[0]` has them all."""

    rounds: tuple[Survivors, ...]

    @property
    def survivors(self) -> Survivors:
        return self.rounds[-1]

    def __repr__(self) -> str:
        return f"Elimination(survivors={self.survivors}, rounds={len(self.rounds) - 1})"


def maximal_regrets(payoffs: Exact) -> Exact:
    """max_j (max_k ρ(k,j) − ρ(i,j)) for each row i."""
    return np.asarray((payoffs.max(axis=0) - payoffs).max(axis=1))


def eliminate(game: Players, keep: Callable[[Exact], Exact]) -> Elimination:
    """In each round every player keeps the rows that `keep` marks in their remaining matrix."""
    game = StrategicGame(game)
    rounds = [tuple(tuple(range(size)) for size in game.actions)]
    while True:
        left = rounds[-1]
        tables = (facing(own[np.ix_(*left)], l, len(left)) for l, own in enumerate(game.payoffs))
        kept = zip(left, map(keep, tables), strict=True)
        rounds.append(tuple(tuple(np.compress(marks, own).tolist()) for own, marks in kept))
        if rounds[-1] == left:
            return Elimination(tuple(rounds[:-1]))


def minimise_regret(game: Players) -> Elimination:
    """Keep the actions of `game` whose maximal regret is least, repeatedly (Halpern and Pass).

    >>> minimise_regret(travelers_dilemma())    # Action 95 is the claim 97.
    Elimination(survivors=((95,), (95,)), rounds=2)
    """

    def least(payoffs: Exact) -> Exact:
        regrets = maximal_regrets(payoffs)
        return np.asarray(regrets == regrets.min())

    return eliminate(game, least)


def remove_dominated(game: Players) -> Elimination:
    """Remove the actions of `game` that some mixed action beats strictly, repeatedly.

    >>> remove_dominated([[1, 2], [0, 1]])
    Elimination(survivors=((0,), (0,)), rounds=1)
    """

    def undominated(payoffs: Exact) -> Exact:
        best = (payoffs == payoffs.max(axis=0)).any(axis=1)  # A best reply needs no program.
        return np.array([best[i] or saddle(payoffs - row)[0] <= 0 for i, row in enumerate(payoffs)])

    return eliminate(game, undominated)


def travelers_dilemma(lowest: int = 2, highest: int = 100, bonus: Number = 2) -> StrategicGame:
    """Two players each claim an amount from `lowest` to `highest`; action i claims lowest + i.

    Both receive the lower claim, and the one who made it also takes `bonus` from the other.

    >>> travelers_dilemma(2, 5).actions
    (4, 4)
    """
    lowest = whole(lowest, "lowest", 0)
    if (count := whole(highest, "highest", lowest) - lowest + 1) > MAX_CLAIMS:
        raise LimitError(f"there are {count} claims; the limit is {MAX_CLAIMS}")
    claims = Rationals(range(lowest, lowest + count)).exact
    sign = np.sign(np.arange(count) - np.arange(count)[:, None]).astype(object)
    first = np.minimum.outer(claims, claims) + rational(bonus, "bonus") * sign
    return StrategicGame(np.stack([first, first.T]))
