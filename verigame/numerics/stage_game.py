"""A zero-sum game solved at every stage of a run, starting from the last stage's basis."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verigame.compiler.kernels import compiled, compiled_once
from verigame.errors import VerigameError
from verigame.model.numbers import Integers, rational
from verigame.numerics import Array, Real, fill, largest, like, normalise, positive

ROUNDING = 2.0**-44
"""In doubles, an entry of the normalised tableau this close to 0 counts as 0."""
ATTEMPTS = 8
"""Each attempt has another perturbation, and twice the tolerance of the one before."""
_JITTER = np.random.default_rng(0).integers(2**30, 2**30 + 2**26, 1021)
"""The perturbation, times 2^30: numbers just above 1, so unlike that no two ratios tie."""


@compiled
@dataclass(frozen=True)
class StageGame:
    """Fill in `payoffs`, call `solve`, and read the maximiser's `x` and the minimiser's `y`.

    Payoffs are mapped onto [1, 2], so their scale does not matter, and max Σy under (payoffs)y ≤ 1
    is solved by the parametric self-dual simplex method. That method starts from any basis, and its
    perturbation, in the last row and column of `table`, breaks the ties of degenerate games.
    Variable j < J is y_j, and variable J + i is the slack of row i. `tiny` stands in for a zero
    divisor, so that the scans have no branch.
    """

    payoffs: Array
    x: Array
    y: Array
    table: Array
    line: Array
    basic: Integers
    nonbasic: Integers
    wanted: Integers
    attempt: Integers
    highest: Array
    jitter: Array
    rounding: Real
    tiny: Real

    def solve(self) -> Real:
        """Returns max_i ρ(i, y). `x` guarantees as much, within 1e-9 of the range of payoffs."""
        column, cap, self.highest[0] = self._column_maxima(1)
        if self._saddle_point(column, cap):  # This takes less time than a call to `_try`.
            return cap
        for attempt in range(ATTEMPTS):
            self.attempt[0] = attempt
            value = self._try()
            if value == value:
                return value
        raise VerigameError("a stage game could not be solved in doubles; rescale its payoffs")

    @compiled_once
    def _try(self) -> Real:
        """One attempt at a game with no saddle point, with NaN for a failure."""
        attempt, high = int(self.attempt[0]), self.highest[0]
        low = -self._column_maxima(-1)[2]
        self._load(low, 1 / (high - low), attempt == 0)
        self._optimise(attempt)
        self._read()
        # What x and y guarantee is read off the payoffs: the tableau is not trusted.
        lower = -_best_reply(self.payoffs, self.x, -1, self.line)
        upper = _best_reply(self.payoffs.T, self.y, 1, self.line)
        noise = self.rounding * max(-low, high)
        tolerance = self.rounding * (128 << attempt) * (high - low) + noise
        return upper if upper - lower <= tolerance else math.nan

    def _column_maxima(self, sign: int) -> tuple[int, Real, Real]:
        """For sign·payoffs: the column of least maximum, that maximum, and the greatest."""
        line, (rows, columns) = self.line, self.payoffs.shape
        for j in range(columns):
            line[j] = sign * self.payoffs[0, j]
        for i in range(1, rows):
            for j in range(columns):
                entry = sign * self.payoffs[i, j]
                line[j] = entry if entry > line[j] else line[j]
        column, greatest = 0, line[0]
        for j in range(columns):
            column, greatest = j if line[j] < line[column] else column, max(greatest, line[j])
        return column, line[column], greatest

    def _saddle_point(self, column: int, cap: Real) -> bool:
        """Whether a row gets `cap` against every column. If so, play it and `column`."""
        rows, columns = self.payoffs.shape
        for i in range(rows):
            j = 0
            while j < columns and self.payoffs[i, column] == cap <= self.payoffs[i, j]:
                j += 1
            if j == columns:
                self._clear()
                self.x[i] += 1
                self.y[column] += 1
                return True
        return False

    def _clear(self) -> None:
        self.x[:] = self.y[:] = like(self.rounding, 0)

    def _load(self, low: Real, scale: Real, warm: bool) -> None:
        """Write the tableau, and if `warm` bring back as much of the last basis as is stable."""
        table, (rows, columns) = self.table, self.payoffs.shape
        zero = like(low, 0)
        self.wanted[:] = 0
        for i in range(rows):
            self.wanted[self.basic[i]] = warm
            self.basic[i] = columns + i
            for j in range(columns):
                table[i, j] = (self.payoffs[i, j] - low) * scale + 1
            table[i, columns], table[i, columns + 1] = zero + 1, zero
        for j in range(columns):
            self.nonbasic[j] = j
            table[rows, j], table[rows + 1, j] = zero - 1, zero
        for i in range(rows, rows + 2):  # Compiled, a slice of the table would be slower.
            table[i, columns] = table[i, columns + 1] = zero
        for j in range(columns):
            if self.wanted[j]:
                row, pivot = -1, self.rounding * 2**32
                for i in range(rows):
                    if not self.wanted[self.basic[i]] and abs(table[i, j]) > pivot:
                        row, pivot = i, abs(table[i, j])
                if row >= 0:
                    self._pivot(row, j)

    def _optimise(self, attempt: int) -> None:
        """Lower the perturbation μ to 0, with a pivot each time that the basis stops being best."""
        table, (rows, columns) = self.table, self.payoffs.shape
        for i in range(rows):
            table[i, columns + 1] = self.jitter[attempt + columns + i]
        for j in range(columns):
            table[rows + 1, j] = self.jitter[attempt + j]
        for _ in range(50 * (rows + columns)):
            row, mu = self._blocking(table[:rows, columns], table[:rows, columns + 1])
            column, nu = self._blocking(table[rows, :columns], table[rows + 1, :columns])
            if mu > nu:
                costs, slopes = table[rows, :columns], table[rows + 1, :columns]
                column = self._ratio_test(costs, slopes, mu, table[row, :columns], -1)
            elif column >= 0:
                values, slopes = table[:rows, columns], table[:rows, columns + 1]
                row = self._ratio_test(values, slopes, nu, table[:rows, column], 1)
            if row < 0 or column < 0:
                return
            self._pivot(row, column)

    def _blocking(self, values: Array, slopes: Array) -> tuple[int, Real]:
        """The first of values + μ·slopes to turn negative as μ falls, and that μ."""
        index, mu = -1, like(self.rounding, 0)
        for k in range(len(values)):
            ratio = (-self.rounding - values[k]) / max(slopes[k], self.tiny)
            index, mu = k if ratio > mu else index, max(mu, ratio)
        return index, mu

    def _ratio_test(self, values: Array, slopes: Array, mu: Real, pivots: Array, sign: int) -> int:
        """The first of values + μ·slopes to reach 0. Among near ties, that of the largest pivot."""
        index, best = -1, like(self.rounding, 0)
        for k in range(len(values)):
            room = max(values[k] + mu * slopes[k], self.tiny)
            speed = (sign * pivots[k] - 16 * self.rounding) / room
            index, best = k if speed > best else index, max(best, speed)
        return index

    def _pivot(self, row: int, column: int) -> None:
        table, line, width = self.table, self.line, self.table.shape[1]
        inverse = 1 / table[row, column]
        for j in range(width):
            line[j] = table[row, j] * inverse
        for i in range(len(table)):
            factor = table[i, column]
            for j in range(width):
                table[i, j] -= factor * line[j]
            table[i, column] = -factor * inverse
        for j in range(width):
            table[row, j] = line[j]
        table[row, column] = inverse
        self.basic[row], self.nonbasic[column] = self.nonbasic[column], self.basic[row]

    def _read(self) -> None:
        rows, columns = self.payoffs.shape
        self._clear()
        for i in range(rows):
            if self.basic[i] < columns:
                self.y[self.basic[i]] = positive(self.table[i, columns])
        for j in range(columns):
            if self.nonbasic[j] >= columns:
                self.x[self.nonbasic[j] - columns] = positive(self.table[rows, j])
        normalise(self.x)
        normalise(self.y)


def _best_reply(payoffs: Array, mix: Array, sign: int, line: Array) -> Real:
    """The largest entry of sign·(mix @ payoffs)."""
    rows, columns = payoffs.shape
    line = fill(line[:columns], 0)
    for i in range(rows):
        if mix[i] != 0:
            weight = sign * mix[i]
            for j in range(columns):
                line[j] += weight * payoffs[i, j]
    return largest(line)


def stage_game(rows: int, outcomes: int, exact: bool) -> StageGame:
    """A solver for `rows` x `outcomes` games. Until it has solved one, x is uniform."""
    size, zero = rows + outcomes, np.array(Fraction(0), object if exact else float)
    number: Any = rational if exact else float
    return StageGame(
        np.full((rows, outcomes), zero),
        normalise(np.full(rows, zero)),
        normalise(np.full(outcomes, zero)),
        _aligned(zero, rows + 2, outcomes + 2),
        _aligned(zero, max(rows, outcomes + 2)),
        np.arange(outcomes, size),
        np.arange(outcomes),
        np.zeros(size, np.int64),
        np.zeros(1, np.int64),
        np.full(1, zero),
        np.array([number(u) for u in np.resize(_JITTER, size + ATTEMPTS)]) / 2**30,
        number(0 if exact else ROUNDING),
        number(1e-100 if exact else ROUNDING),
    )


def _aligned(zero: Array, *shape: int) -> Array:
    """Zeros that start on a cache line, which makes a pivot a fifth faster."""
    size = int(np.prod(shape))
    spare = np.full(size + 8, zero)
    return spare[-spare.ctypes.data % 64 // 8 :][:size].reshape(shape)
