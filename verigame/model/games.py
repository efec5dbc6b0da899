"""Finite games of the player (rows, maximising) against Nature (columns)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verigame import checker
from verigame.errors import InputError, LimitError, require_instance
from verigame.exact.deadline import watcher
from verigame.model.doubles import playable_gaps
from verigame.model.laws import Flag, law_on, laws
from verigame.model.numbers import Entries, Exact, Floats, Rationals, blockwise, place, rectangular
from verigame.printing import Printable, brief, in_full, in_parentheses, one_line

SHOWN = 12
"""A printed table is cut after this many rows and columns."""
MAX_SIGNAL_ENTRIES = 10**7
"""The limit on I x J x S when labels are turned into laws."""


@dataclass(frozen=True, init=False)
class Game(Printable):
    """Payoffs ρ(i,j), in R or R^d, and the law s(i,j) of the signal that the player then sees.

    `payoffs` is I x J or I x J x d. `signals` is I x J labels or I x J x S laws; without it the
    player sees Nature's action. Labels are numbered in reading order, as in `signal_names`.
    A pandas frame of payoffs names the rows and the columns.

    `opponent` is the column player's own I x J payoffs. A strategy on the columns earns them, and
    without them it earns −ρ.

    `rows` and `columns` name the actions, which are otherwise numbered from 0.

    >>> print(Game([[3, -1], [-1, 1]]).payoff([0.5, 0.5], [1, 0]))
    1
    """

    payoffs: Rationals
    signals: Rationals | None
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    signal_names: tuple[str, ...]
    opponent: Rationals | None

    def __init__(
        self,
        payoffs: Entries,
        signals: Entries | None = None,
        *,
        rows: Sequence[str] | None = None,
        columns: Sequence[str] | None = None,
        signal_names: Sequence[str] | None = None,
        opponent: Entries | None = None,
    ) -> None:
        table = Rationals(payoffs, "payoffs", [2, 3])
        other = None if opponent is None else Rationals(opponent, "opponent", [2])
        if other is not None and other.shape != table.shape:
            raise InputError(
                f"opponent has shape {other.shape} and payoffs {table.shape}; "
                "give each player one number for each cell"
            )
        index, header = getattr(payoffs, "axes", (None, None))
        columns = _names(header if columns is None else columns, table.shape[1], "columns")
        seen, labels = (None, columns) if signals is None else _signals(signals, table.shape[:2])
        vars(self).update(
            payoffs=table,
            signals=seen,
            opponent=other,
            rows=_names(index if rows is None else rows, table.shape[0], "rows"),
            columns=columns,
            signal_names=_names(
                labels if signal_names is None else signal_names, len(labels), "signal_names"
            ),
        )

    @property
    def actions(self) -> int:
        """I, the number of rows."""
        return self.payoffs.shape[0]

    @property
    def outcomes(self) -> int:
        """J, the number of columns."""
        return self.payoffs.shape[1]

    @property
    def scalar(self) -> bool:
        return self.payoffs.ndim == 2

    @property
    def dimension(self) -> int:
        """d, the length of a payoff; 1 if payoffs are scalar."""
        return 1 if self.scalar else self.payoffs.shape[2]

    @property
    def vectors(self) -> Exact:
        """The payoffs as an I x J x d array, scalar or not."""
        return self.payoffs.exact.reshape(self.actions, self.outcomes, self.dimension)

    @cached_property
    def zero_sum(self) -> bool:
        """False if the column player has payoffs of their own, whose sum with ρ is not constant."""
        if self.opponent is None:
            return True
        sums = blockwise(np.add, self.payoffs.exact, self.opponent.exact)
        return bool((sums == sums[0, 0]).all())

    @cached_property
    def column_game(self) -> Game:
        """A game of scalar payoffs as the column player sees it, with their actions for rows."""
        own = -self.payoffs if self.opponent is None else self.opponent
        return Game(own.transposed(), rows=self.columns, columns=self.rows)

    @cached_property
    def gaps(self) -> Floats:
        """Each payoff less the best of its column. `LimitError` if doubles cannot play the game."""
        return playable_gaps(self.payoffs)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the exact payoffs and signal laws, the same as a certificate's."""
        signals = [] if self.signals is None else [self.signals.tolist()]
        return checker.fingerprint([self.vectors.tolist(), *signals], watcher().check)

    @cached_property
    def signal_laws(self) -> Rationals:
        """s as an I x J x S array. Under full monitoring the signal is the column."""
        if self.signals is not None:
            return self.signals
        return Rationals(np.tile(np.eye(self.outcomes, dtype=np.int64), (self.actions, 1, 1)))

    @property
    def labelled(self) -> bool:
        """Whether every signal is deterministic."""
        return self.signals is None or self.signals.integral

    def payoff(self, x: Entries, y: Entries) -> Fraction | Exact:
        """ρ(x,y) = Σ x_i y_j ρ(i,j)."""
        mixes = law_on(self.actions, "actions", x, "x"), law_on(self.outcomes, "actions", y, "y")
        weights = np.outer(*(mix.exact for mix in mixes))
        mean: Exact = np.tensordot(weights, self.payoffs.exact)[()]
        return mean

    def flag(self, y: Entries) -> Flag:
        """s(y) = (Σ_j y_j s(i,j))_i: all that the player can learn about y."""
        law = law_on(self.outcomes, "actions", y, "y").exact
        if self.signals is None:
            return Flag.repeated(law, self.actions)
        # Most signals have probability 0 in most cells, and products of Fractions are slow.
        signals = self.signals.exact
        i, j, s = np.nonzero(signals.astype(bool) & law.astype(bool)[:, None])
        flag = np.zeros(signals.shape[::2], object)
        np.add.at(flag, (i, s), law[j] * signals[i, j, s])
        return Flag(flag)

    def __str__(self) -> str:
        corner = self.payoffs.head(SHOWN, SHOWN)
        if self.opponent is not None:
            corner = np.stack([corner, self.opponent.head(SHOWN, SHOWN)], axis=2)
        table = [["", *self.columns[:SHOWN]]]
        for i, row in enumerate(corner):
            cells = (_text(payoff) + self._signal_text(i, j) for j, payoff in enumerate(row))
            table.append([self.rows[i], *cells])
        table = [list(map(one_line, line)) for line in table]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.rjust, line, widths)) for line in table]
        if max(self.actions, self.outcomes) > SHOWN:
            lines.append(f"… {self.actions} rows and {self.outcomes} columns in all")
        if self.opponent is not None:
            lines.append("Each cell is (player 1's payoff, player 2's). Player 1 picks the row.")
        return "\n".join(lines)

    def _signal_text(self, i: int, j: int) -> str:
        if self.signals is None:
            return ""
        law = zip(self.signal_names, self.signals.part(i, j), strict=True)
        return " → " + " + ".join(name if p == 1 else f"{p} {name}" for name, p in law if p)


def require_game(game: object) -> None:
    remedy = "its .game" if hasattr(game, "game") else "a Game(payoffs)"
    if hasattr(game, "players"):
        remedy = "load(file), or a Game(payoffs[0], opponent=payoffs[1])"
    require_instance(game, Game, "game", remedy)


def _text(payoff: Any) -> str:
    return in_parentheses(payoff) if np.ndim(payoff) else str(payoff)


def _names(names: Sequence[str] | None, size: int, name: str) -> tuple[str, ...]:
    if names is None:
        return tuple(map(str, range(size)))
    ordered = np.iterable(names) and not isinstance(names, str | bytes | dict | set)
    listed = list(names) if ordered else []
    if len(listed) != size or any(
        isinstance(one, list | dict | np.ndarray | None) for one in listed
    ):
        raise InputError(f"{name} is {brief(names)}; give a list of {size} names")
    return tuple(in_full(str, one) for one in listed)


def _signals(signals: Entries, shape: tuple[int, ...]) -> tuple[Rationals, tuple[str, ...]]:
    """The I x J x S laws of the signals, and a name for each signal."""
    array: NDArray[Any] = rectangular(signals, "signals")
    if array.shape[:2] != shape or array.ndim > 3:
        raise InputError(
            f"signals has shape {array.shape} but payoffs has {shape[0]} rows and {shape[1]} "
            "columns; give one label, or one law, for each cell"
        )
    if array.ndim == 3:
        return laws(array, "signals", axes=3), _names(None, array.shape[2], "signals")
    numbers: dict[tuple[bool, object], int] = {}
    codes = np.empty(array.shape, int)
    for index, label in np.ndenumerate(array):
        if not isinstance(label, str | int | float | Fraction | np.generic) or label != label:
            raise InputError(
                f"{place('signals', index)} is {brief(label)}; give a name or a number"
            )
        key = isinstance(label, bool | np.bool_), label  # Python would take True for 1.
        codes[index] = numbers.setdefault(key, len(numbers))
    names = tuple(in_full(str, label) for _, label in numbers)
    for label, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(
                f"signals has {brief(label)} both with and without quotes, which could be one "
                "label or two; write it one way, or rename one"
            )
    if array.size * len(numbers) > MAX_SIGNAL_ENTRIES:
        raise LimitError(
            f"signals has {array.size:,} cells and {len(numbers):,} labels, and their product may "
            f"be at most {MAX_SIGNAL_ENTRIES:,}; reuse labels, since each row is read on its own"
        )
    return Rationals(codes[..., None] == np.arange(len(numbers))), names
