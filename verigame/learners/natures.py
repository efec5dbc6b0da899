"""The column player. Nature may read the player's mixed action, never the draw from it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import in_lanes, select
from verigame.errors import InputError, whole
from verigame.model.doubles import playable_gaps
from verigame.model.games import Game
from verigame.model.laws import Law
from verigame.model.numbers import Entries, Floats, Integers, Rationals
from verigame.numerics import Array, dot


class Chooser(Protocol):
    """The running state of a nature."""

    def choose(self, x: Array, u: float, /) -> int:
        """This stage's column, given the player's mix and a fresh uniform number in [0, 1)."""

    def observe(self, action: int, outcome: int, /) -> object:
        """Learn the row and the column that were played."""


@dataclass(frozen=True, eq=False)
class Nature(ABC):
    """A frozen dataclass of parameters that starts a `Chooser`, plain or `@compiled`.

    >>> Fixed([1]).state(vg.Game([[0, 1]])).choose(np.ones(1), 0.5).item()
    1
    """

    @abstractmethod
    def state(self, game: Game) -> Chooser: ...


_IID, _SEQUENCE, _ADVERSARY = range(3)


@in_lanes
@compiled
@dataclass(frozen=True)
class _Rule:
    """The built-in natures share one type, so that each strategy compiles once for all of them."""

    mode: int
    table: Floats
    sequence: Integers
    position: Integers

    def choose(self, x: Array, u: float) -> int:
        outcome = 0
        if self.mode == _IID:
            for j in range(self.table.shape[1] - 1):
                outcome += int(self.table[0, j] <= u)
        elif self.mode == _SEQUENCE:
            at = self.position[0]
            outcome = self.sequence[at]
            self.position[0] = select(at + 1 < len(self.sequence), at + 1, 0)
        else:
            least = np.inf
            for j in range(len(self.table)):
                cost = dot(x, self.table[j])
                outcome, least = select(cost < least, j, outcome), select(cost < least, cost, least)
        return outcome

    def observe(self, action: int, outcome: int) -> None:
        pass


def oblivious(nature: Chooser) -> bool:
    """Whether this is a built-in nature that ignores the player, as `next_columns` needs."""
    return isinstance(nature, _Rule) and nature.mode != _ADVERSARY


def next_columns(nature: _Rule, uniforms: Floats) -> Integers:
    """What an `oblivious` nature would `choose` with each of these uniform numbers in turn."""
    if nature.mode == _IID:
        return nature.table[0, :-1].searchsorted(uniforms, "right")
    places = (nature.position[0] + np.arange(len(uniforms) + 1)) % len(nature.sequence)
    nature.position[0] = places[-1]
    return np.asarray(nature.sequence[places[:-1]])


def _rule(mode: int, table: Any = ((0,),), sequence: Integers | None = None) -> _Rule:
    position = np.zeros(1, np.int64)
    columns = position.view() if sequence is None else sequence.view()
    table = np.array(table, float, order="C")
    columns.flags.writeable = table.flags.writeable = False
    return _Rule(mode, table, columns, position)


@dataclass(frozen=True, init=False)
class Iid(Nature):
    """Draws each column independently from `law`.

    >>> run = vg.simulate(vg.Game([[1, 0], [0, 1]]), vg.Hedge(), Iid([0, 1]), stages=4)
    >>> run.column_frequencies[0, -1]
    array([0., 1.])
    """

    law: Law

    def __init__(self, law: Entries) -> None:
        law = Law(law)
        # Summed exactly, so that a column of probability 0 is never drawn.
        vars(self).update(law=law, _cumulative=np.cumsum(law.exact).astype(float))

    def state(self, game: Game) -> Chooser:
        if len(self.law) != game.outcomes:
            raise InputError(
                f"Nature's law has {len(self.law)} entries; "
                f"give {game.outcomes}, one for each column"
            )
        return _rule(_IID, [vars(self)["_cumulative"]])


@dataclass(frozen=True, init=False, eq=False)
class Fixed(Nature):
    """Plays `columns` in order, and starts again when they run out.

    >>> run = vg.simulate(vg.Game([[1, 0], [0, 1]]), vg.Hedge(), Fixed([0, 1, 1]), stages=4)
    >>> run.column_frequencies[0, -1]
    array([0.5, 0.5])
    """

    columns: Integers

    def __init__(self, columns: Sequence[int] | Integers) -> None:
        array = Rationals(columns, "columns", [1]).floats
        for n in np.flatnonzero((array < 0) | (array % 1 != 0) | (array > 2**53))[:1]:
            raise InputError(f"columns[{n}] is {array[n]:g}; give a column's index, from 0")
        vars(self).update(columns=array.astype(np.int64), _largest=int(array.max()))

    def state(self, game: Game) -> Chooser:
        if (largest := vars(self)["_largest"]) >= game.outcomes:
            raise InputError(f"the sequence has column {largest}; give 0 to {game.outcomes - 1}")
        return _rule(_SEQUENCE, sequence=self.columns)


@dataclass(frozen=True, init=False)
class Adversary(Nature):
    """Reads the mix x and plays the first column j that minimises Σ_i x_i `costs`[i,j].

    By default the cost is the player's payoff, or in a vector game the sum of its coordinates.
    It seeks to hurt the player, so it ignores the column player's own payoffs if the game has
    any.

    >>> run = vg.simulate(vg.Game([[1, 0], [0, 1]]), vg.Hedge(), Adversary(), stages=4)
    >>> run.column_frequencies[0, -1]
    array([0.5, 0.5])
    """

    costs: Rationals | None

    def __init__(self, costs: Entries | None = None) -> None:
        vars(self).update(costs=None if costs is None else Rationals(costs, "costs", [2]))

    def state(self, game: Game) -> Chooser:
        shape = game.actions, game.outcomes
        if self.costs is None:
            return _rule(_ADVERSARY, game.payoffs.floats.reshape(*shape, -1).sum(axis=2).T)
        if self.costs.shape != shape:
            raise InputError(f"costs has shape {self.costs.shape}; give {shape}, as in the game")
        playable_gaps(self.costs, 1, "costs")
        return _rule(_ADVERSARY, self.costs.floats.T)


@dataclass(frozen=True)
class Adaptive(Nature):
    """Plays `rule(x, counts)`: x is the mix, and counts[i,j] says how often (i,j) was played.

    >>> rarest = Adaptive(lambda x, counts: counts.sum(axis=0).argmin())
    >>> run = vg.simulate(vg.Game([[1, 0], [0, 1]]), vg.Hedge(), rarest, stages=4)
    >>> run.column_frequencies[0, -1]
    array([0.5, 0.5])
    """

    rule: Callable[[Floats, Integers], int]

    def state(self, game: Game) -> Chooser:
        return _Counting(self.rule, np.zeros((game.actions, game.outcomes), np.int64))


@dataclass(frozen=True)
class _Counting:
    rule: Callable[[Floats, Integers], int]
    counts: Integers

    def choose(self, x: Array, u: float) -> int:
        return whole(self.rule(x.copy(), self.counts.copy()), "the rule's column", least=0)

    def observe(self, action: int, outcome: int) -> None:
        self.counts[action, outcome] += 1
