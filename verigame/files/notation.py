"""Numbers as people write them: decimal marks, thousands separators, percentages and dashes."""

import math
import reprlib
from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from verigame.errors import InputError
from verigame.files.tables import converted
from verigame.model.numbers import Floats, rational

Mark: TypeAlias = Literal[".", ","]

MISSING = frozenset(
    {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null"}
)
"""The ways to write a missing value, in lower case."""

YEARS = range(1900, 2101)
"""The numbers that may be years."""

_WORDS = (
    dict.fromkeys(["true", "t", "yes", "y"], 1.0)
    | dict.fromkeys(["false", "f", "no", "n"], 0.0)
    | dict.fromkeys(MISSING, math.nan)
)


def option(name: str, value: object = True) -> str:
    """An option as it is given on the command line and in Python, for the remedy in a message."""
    flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    return (
        f"{flag if isinstance(value, bool) else f'{flag} {value!r}'} ({name}={value!r} in Python)"
    )


def require_mark(decimal: object) -> None:
    if decimal not in (None, ".", ","):
        raise InputError(f'decimal is {decimal!r}; give "." or ","')


def reading(cells: pl.Series, mark: Mark) -> pl.Series:
    """Each cell as a plain decimal, or null if it is no number: "1.234,5 %" gives "1234.5e-2"."""
    thousands = "[" + ".,".replace(mark, "") + r"'’ \x{a0}\x{202f}]"
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+|[0-9]+)"
    grammar = rf"^[-+]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+|\s*%)?$"
    cell = pl.first().str.replace_all("[−–‐‑－]", "-")
    plain = cell.str.replace_all(thousands, "").str.replace_many({",": ".", "%": "e-2"})
    return cells.to_frame().select(pl.when(cell.str.contains(grammar)).then(plain)).to_series()


def plain_decimals(
    cells: pl.Series, separator: str, decimal: Mark | None, place: Callable[[int], str]
) -> pl.Series:
    """The `reading` of a table's cells under its decimal mark. `place(k)` names cell k in errors.

    Only cells such as 1,234 and 1.234 have two readings. They take the decimal mark of the cells
    that have only one, and are refused if those cells do not settle it.
    """
    if decimal:
        return reading(cells, decimal)
    point, comma = reading(cells, "."), reading(cells, ",")
    only_point, only_comma = (
        (one.is_not_null() & other.is_null()).any()
        for one, other in ((point, comma), (comma, point))
    )
    if only_point != only_comma:
        return point.fill_null(comma) if only_point else comma.fill_null(point)
    unclear = (point != comma).fill_null(False)
    if not only_point and not _may_group_by_points(cells, separator):
        unclear &= cells.str.contains(",", literal=True)
    for k in unclear.arg_true()[:1]:
        raise InputError(
            f"{place(k)} is {reprlib.repr(cells[k])}, which may be {point[k]} or {comma[k]}; give "
            f"the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}"
        )
    return point.fill_null(comma)


def _may_group_by_points(cells: pl.Series, separator: str) -> bool:
    """Whether 1.250 may mean 1250, although no cell has a decimal comma.

    It may not if commas separate the cells. It may if semicolons do, since those come from locales
    that group digits by points. Otherwise it may if cells such as 1.250 and 950 both appear: a
    program that pads decimals with zeros would have written 950.000.
    """
    if separator in (",", ";"):
        return separator == ";"
    return all(cells.str.contains(form).any() for form in (r"\.[0-9]{2}0$", "^-?[0-9]{2,3}$"))


def doubles(
    cells: pl.Series, separator: str, decimal: Mark | None, place: Callable[[int], str]
) -> Floats:
    """The nearest double to each cell, which may also be a fraction, yes or no; NaN if missing."""
    values = converted(cells, lambda own: own.cast(pl.Float64, strict=False).to_numpy(), float)
    unread, fractional = ~np.isfinite(values), (values > 0) & (values < 1)
    if decimal != "," and fractional.any():  # One such cell shows that points are decimal.
        unread[fractional.argmax()] = True
    elif decimal == "," or separator != "," or unread.any():
        unread[:] = True
    rest = cells.filter(unread)
    distinct = rest.unique(maintain_order=True)

    def first_place(k: int) -> str:
        return place(cells.index_of(distinct[k]) or 0)

    plain = plain_decimals(distinct, separator, decimal, first_place)
    known = plain.cast(pl.Float64).to_numpy(writable=True)
    for k in plain.is_null().arg_true():
        try:
            word = _WORDS.get((text := distinct[k]).lower())
            if word is None and "/" not in text:
                raise InputError(f"the cell is {reprlib.repr(text)}; give a number such as 0.5")
            known[k] = float(rational(text, "the cell")) if word is None else word
        except OverflowError:
            known[k] = math.inf
        except InputError as error:
            raise type(error)(f"{first_place(k)}: {error}") from None
    if len(rest):
        values[unread] = rest.replace_strict(distinct, known).to_numpy()
    return values
