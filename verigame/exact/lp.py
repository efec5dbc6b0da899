"""Linear programs over the rationals. Doubles propose a basis; only exact arithmetic decides."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from verigame.errors import InputError, VerigameError
from verigame.exact.deadline import NEVER, Deadline
from verigame.exact.matrices import Fmpqs, array, fmpqs, fractions, matrix, seconds_per_entry
from verigame.exact.simplex import FREE, SIGNED, ZERO, Tableau
from verigame.model.numbers import Entries, Exact, Integers
from verigame.printing import Printable

Constraints: TypeAlias = tuple[Entries, Entries]
"""A matrix and its right-hand sides."""

SMALL = 40
"""A table of at most this many entries is solved faster without a proposal."""


@dataclass(frozen=True, eq=False)
class Optimum(Printable):
    """A basic optimal `point`, and the multipliers u (`duals`) and w with value = u·b + w·e.

    At a maximum u ≥ 0 and uA + wE ≥ c, with equality on the free variables. At a minimum both
    signs turn.
    """

    value: Fraction
    point: Exact
    duals: Exact
    equality_duals: Exact


@dataclass(frozen=True, eq=False)
class Infeasible(Printable):
    """Farkas multipliers: u ≥ 0 and uA + wE ≥ 0 (= 0 on free variables), yet u·b + w·e < 0."""

    duals: Exact
    equality_duals: Exact


@dataclass(frozen=True, eq=False)
class Unbounded(Printable):
    """point + t·ray is feasible for every t ≥ 0, and c·ray > 0."""

    point: Exact
    ray: Exact


class Program:
    """The objective c·x on {x : Ax ≤ b, Ex = e, x ≥ 0 except at the indices in `free`}.

    >>> best = Program([1, 1], inequalities=([[2, 1], [1, 3]], [1, 1])).maximum()
    >>> print(best.value, *best.point, *best.duals)
    3/5 2/5 1/5 2/5 1/5
    """

    def __init__(
        self,
        objective: Entries,
        inequalities: Constraints = ((), ()),
        equalities: Constraints = ((), ()),
        free: Iterable[int] = (),
    ) -> None:
        costs = fmpqs(objective)
        self._size = size = len(costs)
        upper, equal = augmented(inequalities, size), augmented(equalities, size)
        self._table = np.concatenate([upper, equal, [np.append(-costs, fmpqs([0]))]])
        self._inequalities = len(upper)
        self._kinds = np.array([SIGNED] * (size + len(upper)) + [ZERO] * len(equal), np.int64)
        self._kinds[:size][list(free)] = FREE

    def solve(self, deadline: Deadline = NEVER) -> Optimum | Infeasible | Unbounded:
        """Maximise. Each of the three outcomes carries its proof."""
        return self._solve(self._table.copy(), deadline)

    def maximum(self, deadline: Deadline = NEVER) -> Optimum:
        """The maximum of a program that is known to have one."""
        return _attained(self.solve(deadline))

    def minimum(self, deadline: Deadline = NEVER) -> Optimum:
        """The minimum of a program that is known to have one."""
        table = self._table.copy()
        table[-1] *= -1
        best = _attained(self._solve(table, deadline))
        return Optimum(-best.value, best.point, -best.duals, -best.equality_duals)

    def _solve(self, table: Fmpqs, deadline: Deadline) -> Optimum | Infeasible | Unbounded:
        tableau = Tableau(table, self._kinds, deadline)
        if table.size > SMALL:
            # Entries beyond doubles, or a singular proposal, leave the work to the exact simplex.
            with suppress(OverflowError, FloatingPointError, ZeroDivisionError):
                rows, columns = _propose(table, self._kinds, deadline)
                if deadline is not NEVER:
                    each = seconds_per_entry(table[np.ix_(rows, columns)])
                    deadline.check(ahead=2 * sum(table.shape) * each + 5e-7 * table.size)
                if best := self._confirm(table, rows, columns):
                    return best
                tableau.exchange(rows, columns)
        ending, index = tableau.solve()

        def spread(line: Fmpqs, variables: Integers) -> Fmpqs:
            values = np.zeros(len(self._kinds), object)
            values[variables] = line[:-1]
            return values

        if ending == "infeasible":
            multipliers = spread(table[index], tableau.nonbasic)
            multipliers[tableau.basic[index]] = 1
            sign = 1 if table[index, -1] < 0 else -1
            return Infeasible(*self._duals(sign * multipliers[self._size :]))
        point = fractions(spread(table[:, -1], tableau.basic)[: self._size])
        if ending == "unbounded":
            ray = -spread(table[:, index], tableau.basic)
            ray[tableau.nonbasic[index]] = 1
            return Unbounded(
                point, fractions(ray[: self._size] * (-1 if table[-1, index] > 0 else 1))
            )
        duals = spread(table[-1], tableau.nonbasic)[self._size :]
        return Optimum(fractions(table[-1, -1:])[0], point, *self._duals(duals))

    def _confirm(self, table: Fmpqs, rows: Integers, columns: Integers) -> Optimum | None:
        """The solution at which `rows` are tight and `columns` basic, if it is exactly optimal."""
        block, size = matrix(table[np.ix_(rows, columns)]), self._size
        x = block.solve(matrix(table[rows, -1:]))
        u = -block.transpose().solve(matrix(table[-1:, columns].T))
        primal, dual = np.zeros((2, len(self._kinds)), object)
        primal[columns], dual[size + rows] = array(x)[:, 0], array(u)[:, 0]
        slacks = table[:, -1] - array(matrix(table[:, columns]) * x)[:, 0]
        primal[size:] = slacks[:-1]
        dual[:size] = table[-1, :-1] + array(u.transpose() * matrix(table[rows, :-1]))[0]
        signed = self._kinds == SIGNED
        if (primal[signed] < 0).any() or primal[self._kinds == ZERO].any():
            return None
        if (dual[signed] < 0).any() or dual[self._kinds == FREE].any():
            return None
        return Optimum(
            fractions(slacks[-1:])[0], fractions(primal[:size]), *self._duals(dual[size:])
        )

    def _duals(self, multipliers: Fmpqs) -> tuple[Exact, Exact]:
        duals = fractions(multipliers)
        return duals[: self._inequalities], duals[self._inequalities :]


def augmented(constraints: Constraints, size: int) -> Fmpqs:
    """The rows [A | b] of constraints on `size` variables."""
    rows, bounds = map(fmpqs, constraints)
    if bounds.ndim != 1 or (rows.shape != (len(bounds), size) and rows.size + bounds.size):
        raise InputError(
            f"the constraints have shape {rows.shape} and their bounds {bounds.shape}; "
            f"give {size} coefficients and one bound for each"
        )
    return np.concatenate([rows.reshape(len(bounds), size), bounds[:, None]], axis=1)


def _propose(exact: Fmpqs, kinds: Integers, deadline: Deadline) -> tuple[Integers, Integers]:
    """The tight rows and the basic columns at which the simplex method stops in doubles."""
    size = exact.shape[1] - 1
    with np.errstate(all="raise", under="ignore"):
        table = exact.astype(float)
        for sizes, axis in ((np.s_[:, :-1], 1), (np.s_[:-1], 0), (np.s_[:, :-1], 1)):
            scale = abs(table[sizes]).max(axis, keepdims=True, initial=0)
            table /= np.where(scale > 0, scale, 1)
        # Loosening the inequalities by unequal amounts breaks the ties that stall the method.
        loosened = (kinds[size:] == SIGNED).nonzero()[0]
        table[loosened, -1] += 1e-9 * (1 + np.sqrt(loosened * 7919.0 + 2) % 1)
        guess = Tableau(table, kinds, deadline)
        guess.solve()
    return guess.nonbasic[guess.nonbasic >= size] - size, guess.basic[guess.basic < size]


def _attained(outcome: Optimum | Infeasible | Unbounded) -> Optimum:
    if not isinstance(outcome, Optimum):
        raise VerigameError(f"the linear program is {type(outcome).__name__.lower()}")
    return outcome
