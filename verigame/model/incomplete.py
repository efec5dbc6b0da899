"""Repeated zero-sum games in which only the row player knows the state (section 8.4)."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from verigame.errors import InputError, require_instance
from verigame.model.games import SHOWN, Game
from verigame.model.laws import Law, law_on, laws
from verigame.model.numbers import Entries, Rationals, rectangular
from verigame.printing import Printable


@dataclass(frozen=True, init=False)
class IncompleteGame(Printable):
    """A state k is drawn once from `prior` and told to the row player, who maximises ρ^k(i,j).

    `states` is K x I x J. The column player never sees a payoff. He sees the row or, if `signals`
    are given, a signal of law s^k(i,j). They are I x J labels or I x J x S laws, as in `Game`, or a
    list of K such tables. `signals` is kept as a K x I x J x S array.

    >>> print(IncompleteGame([[[1, 0]], [[0, 1]]], prior=["1/3", "2/3"]).state(1).payoffs)
    [[0, 1]]
    """

    states: Rationals
    prior: Law
    signals: Rationals | None
    signal_names: tuple[str, ...]

    def __init__(self, states: Entries, prior: Entries, signals: Entries | None = None) -> None:
        payoffs = Rationals(states, "states", [3])
        seen, names = (None, ()) if signals is None else _signals(signals, payoffs.shape)
        vars(self).update(states=payoffs, signals=seen, signal_names=names)
        vars(self).update(prior=self.belief(prior, "prior"))

    @property
    def actions(self) -> int:
        """I, the number of the informed player's actions."""
        return self.states.shape[1]

    @property
    def outcomes(self) -> int:
        """J, the number of the uninformed player's actions."""
        return self.states.shape[2]

    def belief(self, weights: Entries, name: str = "the belief") -> Law:
        """`weights` as a law on the states."""
        return law_on(len(self.states), "states", weights, name)

    def state(self, k: int) -> Game:
        """The game of state k, with the signals that the column player receives."""
        payoffs = self.states.part(k)
        if self.signals is None:
            return Game(payoffs)
        return Game(payoffs, self.signals.part(k), signal_names=self.signal_names)

    def __str__(self) -> str:
        count = len(self.states)
        shown = range(min(count, SHOWN))
        parts = [f"state {k}, with probability {self.prior[k]}\n{self.state(k)}" for k in shown]
        return "\n".join(parts + [f"… {count} states in all"] * (count > SHOWN))


def require_incomplete_game(game: object) -> None:
    require_instance(game, IncompleteGame, "game", "an IncompleteGame(states, prior)")


def _signals(signals: Entries, shape: Sequence[int]) -> tuple[Rationals, tuple[str, ...]]:
    """The K x I x J x S laws of the signals, and a name for each signal."""
    count, rows, columns = shape
    array = rectangular(signals, "signals")
    common = array.ndim < 4 and array.shape[:2] == (rows, columns)
    separate = array.ndim < 5 and array.shape[:3] == (count, rows, columns)
    if common and separate:  # With K = I = J the shape fits both readings, so the entries decide.
        common = False
        with suppress(InputError):  # Numbers that are not all whole are meant as laws.
            entries = Rationals(array).exact
            common = bool(any(entry % 1 for entry in entries.flat) or laws(array, "signals", 3))
        if common and set(entries.flat) <= {0, 1} and array.size > 1:
            raise InputError(
                "signals could be one table of laws or a table of labels for each state; write "
                'labels as names such as "a", or repeat the table of laws for each state'
            )
    if not (common or separate):
        raise InputError(
            f"signals has shape {array.shape}; give a label or a law for each of {rows} x "
            f"{columns} cells, once or for each of {count} states"
        )
    if not common and array.ndim == 4:
        return laws(array, "signals", axes=4), tuple(map(str, range(array.shape[3])))
    # Stacking the states gives a label the same number in each.
    table = array if common else array.reshape(-1, columns)
    game = Game(np.zeros(table.shape[:2], int), table)
    seen = game.signal_laws.exact.reshape(-1, rows, columns, len(game.signal_names))
    return Rationals(np.broadcast_to(seen, (count, *seen.shape[1:]))), game.signal_names
