"""Signs that some numbers of a payoff table are names, or that it is not one matrix at all."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from verigame.errors import InputError
from verigame.files.notation import YEARS, option
from verigame.model.numbers import Exact

Line: TypeAlias = Sequence[Fraction]

APART = 10
"""A line of whole numbers, all at least this many times every other payoff, looks like codes."""

_HEADINGS = re.compile(
    r"id|idx|index|key|#|n[or°]\.?|number|unnamed: 0|row|name|label|action|strategy|plan|option"
    r"|choice|decision|alternative|payoffs?|player ?1?|price|year|quantity|.+(?:/| vs\.? ).+",
    re.IGNORECASE,
)
_CODES = re.compile(r"id|idx|index|#|unnamed: 0|.*[_ ]id|rank", re.IGNORECASE)
_PLAYER = re.compile(r"(?<=.)(?:\.1|[_ ](?:p|u|player ?)[12])$", re.IGNORECASE)


def refuse_numbers_as_header(
    table: Exact, texts: Sequence[str], rows: Sequence[str] | None, line: int
) -> None:
    """Refuse a matrix whose first row, written as `texts`, may name the columns."""
    reason = _reason(table, texts, rows)
    if not (reason or rows) and min(table.shape) > 3:  # The corner may be a number as well.
        reason = _reason(table[1:].T, [], None) and _reason(table[:, 1:], [], None)
    if not rows and table[0].tolist() == [len(table) - 1, 2] and len(table) > 2:
        reason = "they give the size of the rest"
    if reason:
        raise _ambiguous(f"line {line}", reason, "columns", "header")


def refuse_numbers_as_row_names(
    table: Exact, texts: Sequence[str], columns: Sequence[str] | None
) -> None:
    """Refuse a matrix whose first column, written as `texts`, may name the rows."""
    if reason := _reason(table.T, texts, columns):
        raise _ambiguous("the first column", reason, "rows", "row_names")
    if table.shape[1] in (3, 4):
        counts = [len(set(table[:, k])) for k in (0, 1)]
        profiles = len(set(map(tuple, table[:, :2])))
        listed = re.match(r"i j |row col", " ".join(columns or ()).lower())
        if min(counts) > 1 and len(table) == profiles and (listed or profiles == np.prod(counts)):
            raise InputError(
                "the first two columns may hold payoffs or, since they list pairs of values, a row "
                f"and a column; give {option('row_names', False)} for payoffs, or lay the game out "
                "as a matrix"
            )


def refuse_codes(table: Exact, columns: Sequence[str]) -> None:
    """Refuse a matrix with a column, anywhere, that numbers the rows under a heading such as id."""
    for name, column in zip(columns, table.T, strict=True):
        if _CODES.fullmatch(name) and len(set(column)) == len(column):
            raise InputError(
                f"the column {name!r} may hold payoffs or the numbers of the rows; delete it or, "
                "if it holds payoffs, rename it"
            )


def refuse_two_tables(
    lines: Sequence[int], rows: Sequence[str] | None, columns: Sequence[str] | None
) -> None:
    """Refuse a matrix that may be the tables of two players, one after the other.

    Its halves then have the same names, or have none and are separated by a blank line. A matrix
    whose rows all have one name is refused too.
    """
    half = len(lines) // 2
    gaps = np.flatnonzero(np.diff(lines) > 1).tolist()
    parted = not rows and half > 1 and len(lines) == 2 * half and gaps == [half - 1]
    stems = [Counter(_PLAYER.sub("", name) for name in own or ()) for own in (rows, columns)]
    if parted or any(len(own) > 1 and set(own.values()) == {2} for own in stems):
        raise InputError(
            "the two halves of the table may be one matrix or each player's own; write both "
            "players' payoffs in one cell, as (3, 0), or give each row and column its own name"
        )
    if rows and len(rows) > 1 == len(set(rows)):
        raise InputError(
            f"every row is called {rows[0]!r}, so the next cell may be a payoff or the rest of "
            "its name; give each row its own name, between quotes if it holds the separator"
        )


def _ambiguous(place: str, reason: str, named: str, name: str) -> InputError:
    return InputError(
        f"{place} may hold payoffs or, since {reason}, the names of the {named}; give "
        f"{option(name, False)} for payoffs, or {option(name)} for names"
    )


def _reason(table: Exact, texts: Sequence[str], labels: Sequence[str] | None) -> str | None:
    """Why the first row may hold names, or None. `labels` are the names of the rows, if any.

    A pattern counts only if it sets the row apart: every row of 1 2 3 / 4 5 6 / 7 8 9 counts up.
    """
    line, *others = table.tolist()
    if not others or len(set(line)) < len(line):
        return None
    if any(re.fullmatch(r"0\d+", text) for text in texts):
        return "one starts with a zero"
    if labels and _is_heading(labels[0], labels[1:]):
        return f"{labels[0]!r} reads as a heading"
    if len(line) < 2 or min(line) < 0:
        return None
    if _years(line) and not all(map(_years, others)):
        return "they may be years"
    if (
        _whole(line)
        and min(line) >= APART
        and all(min(line) >= APART * abs(u) for u in table[1:].flat)
    ):
        return "they are far larger than the rest"
    if len(others) < 2:  # A game of one action is no plausible reading of 0 1 / 1 0.
        return None
    if line[0] in (0, 1) and _steps(line) == {1} and any(_steps(own) != {1} for own in others):
        return f"they count from {line[0]}"
    if _rises_steadily(line) and not all(map(_rises_steadily, others)):
        return "they increase steadily"
    return None


def _is_heading(corner: str, names: Sequence[str]) -> bool:
    """Whether `corner` reads as the heading of `names`, and not as the first of them."""
    if _HEADINGS.fullmatch(corner):
        return not any(map(_HEADINGS.fullmatch, names))
    return in_series(names) and len(corner) > 1 + max(map(len, names))


def in_series(names: Sequence[str]) -> bool:
    """Whether these are several names of one pattern, such as T, M, B or arm1, arm2."""
    return len({re.sub(r"\d+|^[A-Za-z]$", "#", name) for name in names}) == 1 < len(names)


def _whole(line: Line) -> bool:
    return all(value.denominator == 1 for value in line)


def _years(line: Line) -> bool:
    return _whole(line) and all(value.numerator in YEARS for value in line)


def _steps(line: Line) -> set[Fraction]:
    return {b - a for a, b in pairwise(line)}


def _rises_steadily(line: Line) -> bool:
    """Whether the values rise in a way that chance seldom gives: evenly, or over four or more."""
    steps = _steps(line)
    return min(steps) > 0 and (len(line) >= 4 or (len(line) == 3 and len(steps) == 1))
