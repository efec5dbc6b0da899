"""Finite games of several players, each of whom maximises a payoff of their own."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np

from verigame.errors import InputError
from verigame.model.catalog import Problem
from verigame.model.doubles import playable_gaps
from verigame.model.games import Game
from verigame.model.numbers import Entries, Floats, Rationals
from verigame.printing import Printable


class Tabulated(Protocol):
    """Anything that holds payoffs: a `Game`, a `StrategicGame`, or the contents of an .nfg file."""

    @property
    def payoffs(self) -> Rationals: ...


Players: TypeAlias = Tabulated | Problem | Entries
"""What `StrategicGame` accepts."""


@dataclass(frozen=True, init=False)
class StrategicGame(Printable):
    """`payoffs[l][i_1, …, i_N]` is the payoff of player l, counted from 0.

    Give one array for each player, or what `read` finds in an .nfg file. A single matrix, or a
    `Game` without an `opponent`, is the zero-sum game in which the columns get minus the payoffs.

    >>> StrategicGame([[[6, 2], [7, 0]], [[6, 7], [2, 0]]]).constant_sum
    False
    """

    payoffs: Rationals

    def __init__(self, payoffs: Players) -> None:
        if isinstance(payoffs, StrategicGame):
            vars(self).update(vars(payoffs))  # This keeps its cached properties.
            return
        if isinstance(payoffs, str | os.PathLike):
            raise InputError(f"the game is {str(payoffs)!r}; open it with verigame.read(name)")
        if isinstance(payoffs, Problem):
            payoffs = payoffs.game
        if isinstance(payoffs, Game) and (payoffs.signals is not None or not payoffs.scalar):
            raise InputError("the game has signals or vector payoffs; give scalar payoffs alone")
        if isinstance(payoffs, Game) and payoffs.opponent is not None:
            payoffs = [payoffs.payoffs.exact, payoffs.opponent.exact]
        held = getattr(payoffs, "payoffs", None)
        table = Rationals(payoffs if held is None else held, "payoffs")  # type: ignore[arg-type]
        if table.ndim == 2 and (held is None or isinstance(payoffs, Game)):
            matrix = table.floats if getattr(payoffs, "dtype", None) == np.float64 else table.exact
            table = Rationals(np.stack([matrix, -matrix]), "payoffs")
            vars(self).update(constant_sum=True)
        if table.ndim < 2 or len(table) != table.ndim - 1:
            raise InputError(
                f"payoffs has shape {table.shape}; give a matrix for a zero-sum game, or for N "
                "players a list of N arrays with N axes each"
            )
        vars(self).update(payoffs=table)

    @property
    def players(self) -> int:
        return len(self.payoffs)

    @property
    def actions(self) -> tuple[int, ...]:
        """The number of actions of each player."""
        return self.payoffs.shape[1:]

    @cached_property
    def gaps(self) -> Floats:
        """Each payoff less that of the best reply. `LimitError` if doubles cannot play the game."""
        tables = enumerate(map(self.payoffs.part, range(self.players)))
        return np.array([playable_gaps(own, l, f"payoffs of player {l}") for l, own in tables])

    @cached_property
    def constant_sum(self) -> bool:
        """Whether there are two players, whose payoffs always have the same sum."""
        return self.players == 2 and len(set(self.payoffs.exact.sum(axis=0).flat)) == 1
