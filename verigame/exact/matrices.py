"""Exact linear algebra, and the passage between Fractions and FLINT's faster rationals."""

import math
from collections.abc import Sequence
from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat, fmpz
from numpy.typing import NDArray

from verigame.exact.deadline import watcher
from verigame.model.numbers import BLOCK, Entries, Exact, blockwise, rational

Fmpqs: TypeAlias = NDArray[Any]
"""An object array of `flint.fmpq`, which computes ten times faster than Fraction."""


class _Reduced(NamedTuple):
    """Fraction copies the terms of a Rational without the gcd that FLINT has already taken."""

    numerator: int
    denominator: int


Rational.register(_Reduced)


def _fraction(value: Any) -> Fraction:
    terms: Any = _Reduced(int(value.numerator), int(value.denominator))
    return Fraction(terms)


def _fmpq(value: Any) -> fmpq:
    if type(value) is fmpq:
        return value
    if type(value) in (int, fmpz):
        return fmpq(value)
    return fmpq(*rational(value).as_integer_ratio())


_fmpqs = np.frompyfunc(_fmpq, 1, 1)
_fractions = np.frompyfunc(_fraction, 1, 1)


def fmpqs(values: Entries) -> Fmpqs:
    return blockwise(_fmpqs, np.asarray(values, object))


def fractions(values: Fmpqs | Sequence[fmpq]) -> Exact:
    return blockwise(_fractions, np.asarray(values, object))


def extremes(values: Fmpqs) -> tuple[Any, Any]:
    """The least and the greatest entry. Long numbers compare slowly, so it watches the clock."""
    flat, deadline = values.reshape(-1), watcher()
    low = high = flat[0]
    for start in range(0, len(flat), BLOCK):
        deadline.check()
        block = flat[start : start + BLOCK]
        low, high = block.min(initial=low), block.max(initial=high)
    return low, high


def matrix(values: Fmpqs) -> fmpq_mat:
    """A two-dimensional array as a FLINT matrix."""
    return fmpq_mat(values.shape[0], values.shape[1], values.ravel().tolist())


def array(values: fmpq_mat) -> Fmpqs:
    entries = np.fromiter(values.entries(), object)
    return entries.reshape(values.nrows(), values.ncols())


def seconds_per_entry(block: Fmpqs) -> float:
    """About how long FLINT takes for each number that it derives from the inverse of `block`.

    FLINT cannot be interrupted, so a deadline has to look ahead. The time goes as the power 1.5
    of the determinant's length, which a few rows and columns give away.
    """
    step, bits = len(block) // 2 + 1, 0
    for line in (*block[::step], *block.T[::step]):
        common = fmpz(1)
        for denominator in {entry.denominator for entry in line}:
            watcher().check()
            common = common.lcm(denominator)
        bits = max(bits, (max(abs(line)) * common).numerator.bit_length())
    return 5e-10 * math.pow(len(block) * (bits + 4), 1.5)


def row_basis(rows: Fmpqs) -> Fmpqs:
    """The non-zero rows of the reduced echelon form."""
    echelon, count = matrix(rows).rref()
    return array(echelon)[:count]


def rank(rows: Entries) -> int:
    table = fmpqs(rows)
    return matrix(table).rank() if table.size else 0


def affine_dimension(points: Entries) -> int:
    """The dimension of the affine hull of `points`: 0 for one point, -1 for none."""
    table = fmpqs(points)
    return rank(table - table[0]) if len(table) else -1
