"""Rows and columns of totals, which are known by their arithmetic, whatever they are called."""

import re
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from verigame.errors import InputError
from verigame.files.names import in_series
from verigame.files.notation import option
from verigame.model.numbers import Exact, Floats, rational

SUMMARIES: dict[str, Callable[[NDArray[Any]], Any]] = {
    "sums": np.sum,
    "means": lambda values: np.sum(values) / len(values),
    "minima": np.min,
    "maxima": np.max,
    "medians": statistics.median,
}
MAX_LINES = 4
"""A table may close with this many rows, and columns, of totals."""
MAX_SUBTOTAL = 100
"""A first subtotal is looked for among this many rows, and columns."""
FEW = 6
"""With at most this many payoffs, one action is often the others' sum or mean by design."""
FINE = 30
"""A figure may be rounded if the data's range is at least this many units of its last digit."""


Names: TypeAlias = Sequence[str] | None

_STATISTICS = re.compile(
    r"(?:game )?value|emv|ev|expected[ _](?:value|payoff)|std|sd|st\.? ?dev|variance|.*regret",
    re.IGNORECASE,
)
"""The names of figures that arithmetic cannot recognise."""


def without_totals(
    table: Exact, places: tuple[list[str], list[str]], names: tuple[Names, Names], drop: bool
) -> Exact:
    """Refuse rows and columns that summarise the others, or `drop` those that close the table.

    `table` is rows x columns x players. `places` and `names` describe the rows, then the columns.
    """
    if closing := _closing_totals(table[..., 0], names):
        height, width, kind = closing
        if not drop:
            first = places[0][height] if height < len(table) else places[1][width]
            raise _ambiguous(first, _holding(kind))
        table = table[:height, :width]
    own = table[..., 0]
    for lines, where, called in zip((own, own.T), places, names, strict=True):
        for k, reason in _other_summaries(lines, called and called[: len(lines)]):
            also = " (once you have deleted the closing totals)" if closing else ""
            raise _ambiguous(where[k], reason, "delete it", also)
    if drop and not closing:
        raise InputError("no closing row or column holds totals of the others; delete it yourself")
    return table


def _closing_totals(own: Exact, names: tuple[Names, Names]) -> tuple[int, int, str | None] | None:
    """The height and width of the table without its closing totals, and the kind of the first."""
    for below, beside in product(range(MAX_LINES, -1, -1), repeat=2):
        height, width = own.shape[0] - below, own.shape[1] - beside
        if below + beside and min(height, width) > 1:
            core = own[:height, :width]
            kinds = [_summary(core, line, names[0]) for line in own[height:, :width]]
            kinds += [_summary(core.T, line, names[1]) for line in own[:height, width:].T]
            if all(kinds):
                return height, width, kinds[0]
    return None


def _other_summaries(lines: Exact, names: Names) -> Iterator[tuple[int, str]]:
    """The rows, other than closing totals, that may be figures about the others, and why."""
    if names:
        yield from (
            (k, "it has such a name") for k, n in enumerate(names) if _STATISTICS.fullmatch(n)
        )
    if min(lines[1:].shape) < 2:
        return
    if lines[0].any() and (kind := _summary(lines[1:], lines[0], names)):
        yield 0, _holding(kind)
    if names:
        for k in range(2, min(len(lines) - 1, MAX_SUBTOTAL)):
            if lines[k].any() and (kind := _summary(lines[:k], lines[k], names, ["sums", "means"])):
                yield k, _holding(kind)
        for k, others in ((0, lines[1:]), (-1, lines[:-1])):
            law = min(lines[k]) > 0 and sum(lines[k]) == 1 and not in_series(names)
            if law and any(abs(u) > 1 for u in others.flat):
                yield k, "it sums to 1 as probabilities do"


def refuse_closing_totals(values: Sequence[Floats], lines: NDArray[np.integer]) -> None:
    """Refuse a log, given by its columns, if one of its last rows summarises those above."""
    for k in range(len(lines) - 1, max(len(lines) - 1 - MAX_LINES, 0), -1):
        columns, row = [_known(own[:k]) for own in values], np.array([own[k] for own in values])
        last = k == len(lines) - 1
        if all(map(len, columns)) and np.isfinite(row).all():
            spread = rational(max(map(np.ptp, columns)))
            rounding = max(float(_rounding(map(rational, row), spread)), 1e-9)
            kind = _kind(columns, row, rounding, ["sums", "means"] if last else ["means"])
            if kind and (last or spread):
                remedy = None if last else "delete it and the lines below"
                raise _ambiguous(f"line {lines[k]}", _holding(kind), remedy)


def _known(values: Floats) -> Floats:
    return values[~gaps] if (gaps := np.isnan(values)).any() else values


def _holding(kind: str | None) -> str:
    return f"it has the {kind} of the others"


def _ambiguous(place: str, reason: str, remedy: str | None = None, also: str = "") -> InputError:
    remedy = remedy or f"{option('totals')} to leave it out"
    return InputError(
        f"{place} may hold data or, since {reason}, a summary; give "
        f"{option('totals', False)} to keep it{also}, or {remedy}"
    )


def _summary(
    block: Exact, line: Exact, names: Names, kinds: Iterable[str] = SUMMARIES
) -> str | None:
    """The kind of summary that `line` is of the rows of `block`, or None.

    In a table without `names` only sums count, since people label their means and extremes.
    """
    rounding = _rounding(line, max(np.ptp(block[:, 0]), np.ptp(block[0])))
    kind = _kind(block.T, line, rounding, kinds if names else ["sums"])
    if not kind or (names and block.size <= FEW and in_series(names)):
        return None
    # Without names, a line of zeros or a copy of a row is taken to be a sum only by accident.
    repeated = any((row == line).all() for row in block)
    return kind if names or (line.any() and not repeated) else None


def _kind(
    columns: Iterable[NDArray[Any]], line: NDArray[Any], rounding: Any, kinds: Iterable[str]
) -> str | None:
    """The first of `kinds` that gives each entry of `line` from its column, up to `rounding`."""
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
