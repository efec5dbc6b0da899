"""Rows and columns of totals, which are known by their arithmetic, whatever they are called."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verigame.errors import InputError
from verigame.files.notation import option
from verigame.model.numbers import Exact, Floats, rational

SUMMARIES: dict[str, Callable[[NDArray[Any]], Any]] = {
    "sums": np.sum,
    "means": lambda values: np.sum(values) / len(values),
    "minima": np.min,
    "maxima": np.max,
}
MAX_LINES = len(SUMMARIES)
"""A matrix may close with this many rows, and columns, of totals."""
FINE = 30
"""A figure may have been rounded if its last digit is this many times finer than the data."""


def without_totals(
    table: Exact, rows: Sequence[str], columns: Sequence[str], named: tuple[bool, bool], drop: bool
) -> Exact:
    """Find the closing rows and columns that summarise the others, and refuse or `drop` them.

    `table` is rows x columns x players. `rows` and `columns` give each one's place in the file,
    and `named` says whether the rows, and the columns, have names.
    """
    own = table[..., 0]
    for below, beside in product(range(MAX_LINES, -1, -1), repeat=2):
        height, width = len(rows) - below, len(columns) - beside
        if below + beside and min(height, width) > 1:
            core = own[:height, :width]
            kinds = [_summary(core, line, named[0]) for line in own[height:, :width]]
            kinds += [_summary(core.T, line, named[1]) for line in own[:height, width:].T]
            if all(kinds) and drop:
                return table[:height, :width]
            if all(kinds):
                raise _ambiguous(rows[height] if below else columns[width], kinds[0])
    if drop:
        raise InputError("no closing row or column holds totals of the others; delete it yourself")
    for block, place in ((own, rows[0]), (own.T, columns[0])):
        if min(block[1:].shape) > 1 and _summary(block[1:], block[0], named=False):
            raise _ambiguous(place, "sums", "delete it")
    return table


def refuse_closing_totals(values: Floats, place: str) -> None:
    """Refuse the last row of a log, given as columns x rows, if it sums or averages the others."""
    columns, last = [column[~np.isnan(column)] for column in values[:, :-1]], values[:, -1]
    if all(map(len, columns)) and np.isfinite(last).all():
        rounding = _rounding(map(rational, last), rational(max(map(np.ptp, columns))))
        if kind := _kind(columns, last, max(float(rounding), 1e-9), ["sums", "means"]):
            raise _ambiguous(place, kind)


def _ambiguous(place: str, kind: str | None, remedy: str | None = None) -> InputError:
    remedy = remedy or f"{option('totals')} to leave it out"
    return InputError(
        f"{place} may hold data or, since it has the {kind} of the others, totals; give "
        f"{option('totals', False)} to keep it, or {remedy}"
    )


def _summary(block: Exact, line: Exact, named: bool) -> str | None:
    """How `line` summarises the rows of `block`. Nobody leaves means or extremes without a name."""
    rounding = _rounding(line, max(np.ptp(block[:, 0]), np.ptp(block[0])))
    kind = _kind(block.T, line, rounding, SUMMARIES if named else ["sums"])
    if kind and not named and (not line.any() or any((row == line).all() for row in block)):
        return None  # Zeros and repeated rows are sums by accident.
    return kind


def _kind(
    columns: Iterable[NDArray[Any]], line: NDArray[Any], rounding: Any, kinds: Iterable[str]
) -> str | None:
    """The first of `kinds` of which `line` holds one for each column, up to `rounding` a cell."""
    left = list(kinds)
    for column, value in zip(columns, line, strict=True):
        # The terms of a sum were rounded too. An extreme is one of the cells as it is shown.
        slack = {"sums": 3 * rounding, "means": rounding}
        left = [kind for kind in left if abs(SUMMARIES[kind](column) - value) <= slack.get(kind, 0)]
        if not left:
            return None
    return left[0]


def _rounding(line: Iterable[Fraction], spread: Fraction) -> Fraction:
    """Half the last decimal place of these figures, or 0 if that is too coarse to be rounding."""
    denominators = {value.denominator for value in line}
    for scale in (10**digits for digits in range(18)):
        if all(scale % denominator == 0 for denominator in denominators):
            return Fraction(spread * scale >= FINE, 2 * scale)
    return Fraction(0)
