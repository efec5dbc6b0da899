"""A payoff matrix in a table, with or without a title, column names and row names.

A table that has two plausible readings is refused, with the option that settles it.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TypeAlias

import numpy as np
import polars as pl

from verigame.errors import InputError
from verigame.exact.deadline import watcher
from verigame.files.names import (
    refuse_codes,
    refuse_numbers_as_header,
    refuse_numbers_as_row_names,
    refuse_two_tables,
)
from verigame.files.notation import MISSING, Mark, option, plain_decimals, reading, require_mark
from verigame.files.tables import Delimited, Table, read_parquet
from verigame.files.totals import without_totals
from verigame.model.catalog import Problem
from verigame.model.games import Game
from verigame.model.numbers import Exact, rational

Row: TypeAlias = tuple[int, list[str]]
"""The number of a line, from 1, and its cells."""

# This matches malformed numbers too, so that a row of them is an error and not a row of names.
_PAYOFF = re.compile(r"[\W_]*\d(?:[\W\d]|e[-+]?\d)*|[-+−]?(?:inf(?:inity)?|∞)|#[\w/]+[!?]")
_PAIR = re.compile(r"[(\[]?([^,;()\[\]]+)[,;]([^,;()\[\]]+)[)\]]?")
_FRACTION = re.compile(r"[-+−–]?(\d+) ?/ ?(\d+)")
_RULE = re.compile(r"(?::?-{3,}:?)+")  # Markdown puts this below the header.
_PAIR_OR_DECIMAL = re.compile(r"[-+−–]?\d+,(?:0|[1-9]\d{0,5})")


@dataclass(frozen=True)
class Layout:
    """The options of `load`. One that is None is inferred from the table, if that is clear."""

    header: bool | None = None
    row_names: bool | None = None
    totals: bool | None = None
    decimal: Mark | None = None


def parse_matrix(text: str, layout: Layout | None = None) -> Problem:
    """The game whose payoffs are the numbers of a delimited text."""
    delimited, tables = Delimited(text), []
    for separator in filter(text.__contains__, delimited.separators):
        with suppress(InputError):
            tables.append(delimited.split(separator))
    if divided := [table for table in tables if _divides_last_row(table)]:
        table = max(divided, key=_fit)  # Ties go to the separator that is preferred.
    else:
        table = delimited.split(delimited.separators if len(delimited.separators) == 1 else ",")
    rows = list(zip(table.lines.tolist(), map(list, table.cells.iter_rows()), strict=True))
    return _problem(rows, table.separator, layout or Layout())


def _divides_last_row(table: Table) -> bool:
    """Whether the last row has several cells, and no tab or semicolon is left in the first."""
    return any(any(rest) and not {*"\t;"} & {*first} for first, *rest in table.cells[-1:].rows())


def _fit(table: Table) -> tuple[bool, int]:
    """How well a separator splits the text, as a key to maximise.

    It is whether the last row holds payoffs, and then the most rows that share a width above 1.
    """
    last, filled = pl.Series(table.cells.row(-1)[1:]), table.cells.select(pl.all() != "").to_numpy()
    payoffs = _numbers(last) | last.str.contains(f"^(?:{_PAIR.pattern})?$")
    empty_ends = filled[filled[:, 1:].any(axis=1), ::-1].argmax(axis=1)
    return payoffs.all(), int(np.bincount(empty_ends).max())


def _numbers(cells: pl.Series) -> pl.Series:
    """Which cells are numbers, under either decimal mark."""
    decimals = reading(cells, ".").fill_null(reading(cells, ","))
    return decimals.is_not_null() | cells.str.contains(f"^{_FRACTION.pattern}$")


def parquet_matrix(data: bytes, layout: Layout) -> Problem:
    """The game in a Parquet file, whose index, if pandas wrote one, names the rows."""
    frame, index = read_parquet(data)
    if any(kind.is_nested() or kind == pl.Binary for kind in frame.dtypes):
        raise InputError("a column holds lists or bytes; give one number in each cell")
    cells = frame.select(*index, pl.exclude(index)).cast(pl.String).fill_null("")
    rows = list(enumerate([cells.columns, *map(list, cells.iter_rows())]))
    named = True if index else layout.row_names
    return _problem(rows, ",", replace(layout, header=True, row_names=named))


def _problem(rows: list[Row], separator: str, layout: Layout) -> Problem:
    """The game in these rows: find its names, read its payoffs, and refuse it if ambiguous."""
    require_mark(layout.decimal)
    above, body = _above_and_body(_without_empty_margins(rows), layout.header)
    width = len(body[0][1])
    heading = above[-1][1] if above and layout.header is not False else []
    named = layout.row_names
    if named is None:
        has_corner = len(heading) == width > 1 and (not heading[0] or "\\" in heading[0])
        named = has_corner or not any(_is_payoff(cells[0]) for _, cells in body)

    columns = None
    if heading and len(heading) in (width, width - named) and all(heading[named - width :]):
        columns = above.pop()[1][named - width :]
    elif layout.header or sum(map(bool, heading)) > 1:
        raise InputError(
            f"line {above[-1][0]} does not name exactly {width - named} columns; name each, and "
            f"if the first of {width} names the rows, give {option('row_names')}"
        )
    names = [cells[0] for _, cells in body] if named else None

    # Where a row of totals meets a column of them, the corner is often left empty. It is padded
    # here, and the short row is an error after all unless the padding is dropped with the totals.
    last, gap = body[-1], width - len(body[-1][1])
    open_corner = named and columns and layout.totals is not False and 0 < gap < width - 2
    if open_corner:
        body[-1] = last[0], last[1] + last[1][-1:] * gap
    table = _payoffs(body, named, bool(columns), separator, layout.decimal)
    lines, scalar = [line for line, _ in body], table.shape[2] == 1
    if layout.totals is not False:
        places = [f"line {n}" for n in lines], [f"column {k + 1}" for k in range(named, width)]
        table = without_totals(table, places, (names, columns), drop=bool(layout.totals))
    if open_corner and (len(table) == len(body) or table.shape[1] > width - named - gap):
        raise _uneven(last, body[0])
    names, columns = names and names[: len(table)], columns and columns[: table.shape[1]]

    if scalar and layout.header is None and columns is None:
        refuse_numbers_as_header(table[..., 0], body[0][1][named:], names, lines[0])
    if scalar and layout.row_names is None and not named:
        refuse_numbers_as_row_names(table[..., 0], [cells[0] for _, cells in body], columns)
    if scalar and layout.row_names is None and columns:
        refuse_codes(table[..., 0], columns)
    refuse_two_tables(lines, names, columns if layout.header is None else None)
    title = " ".join(filter(None, above[0][1])) if above else ""
    opponent = None if scalar else table[..., 1]
    return Problem(Game(table[..., 0], rows=names, columns=columns, opponent=opponent), title=title)


def _without_empty_margins(rows: list[Row]) -> list[Row]:
    """The rows without Markdown's rules, empty leading columns or empty trailing cells."""
    rows = [(line, cells) for line, cells in rows if not _RULE.fullmatch("".join(cells))]
    if not rows:
        raise InputError("every cell is empty")
    margin = min(next((k for k, cell in enumerate(cells) if cell), 0) for _, cells in rows)
    for _, cells in rows:
        del cells[:margin]
        while len(cells) > 1 and not cells[-1]:
            cells.pop()
    return rows


def _is_payoff(cell: str) -> bool:
    return bool(_PAYOFF.fullmatch(cell.lower())) or cell.lower() in MISSING - {"", "none"}


def _above_and_body(rows: list[Row], header: bool | None) -> tuple[list[Row], list[Row]]:
    """The lines above the payoffs, which hold any title and header, and the rows of payoffs."""

    def full(row: Row) -> bool:
        cells = row[1]
        return len(cells) >= len(rows[-1][1]) and all(map(_is_payoff, cells[1:] or cells))

    leading = takewhile(lambda row: not full(row), rows)
    worded = [k + 1 for k, (_, cells) in enumerate(leading) if not any(map(_is_payoff, cells))]
    start = max(worded, default=0)
    if start == len(rows):
        raise InputError(f"line {rows[-1][0]} holds no number; end the file with a row of payoffs")
    named_above = start > 0 and sum(map(bool, rows[start - 1][1])) >= max(len(rows[-1][1]) - 1, 2)
    if header and not named_above and not (start and len(rows[-1][1]) == 1):
        start += 1
    elif header is None and start + 1 < len(rows):
        start += _has_corner(rows[start], [cells[0] for _, cells in rows[start + 1 :]])
    if start == len(rows):
        raise InputError("there is no row below the header")
    return rows[:start], rows[start:]


def _has_corner(row: Row, names: list[str]) -> bool:
    """Whether a row of numbers is a header, because its first cell is empty or has a backslash."""
    line, (corner, *columns) = row
    if corner:
        return "\\" in corner and bool(columns)
    counted = any(
        all(name == str(k) for own in (names, columns) for k, name in enumerate(own, first))
        for first in (0, 1)
    )
    if not counted and _numbers(pl.Series(names)).any():
        raise InputError(
            f"line {line} starts with an empty cell, which may be a missing payoff or the corner "
            f"of the names; give that payoff, or {option('header')}"
        )
    return True


def _uneven(row: Row, first: Row) -> InputError:
    return InputError(
        f"line {row[0]} has {len(row[1])} cells but line {first[0]} has {len(first[1])}; "
        "give one payoff for each column in each row"
    )


def _payoffs(
    body: list[Row], named: bool, headed: bool, separator: str, decimal: Mark | None
) -> Exact:
    """The payoffs as an array of rows x columns x players.

    `named` says that the first column names the rows, and `headed` that a header was found.
    """
    if (width := len(body[0][1])) == named:
        raise InputError(f"line {body[0][0]} has a name and no payoff; give the payoffs after it")
    for other in body:
        if len(other[1]) != width:
            raise _uneven(other, body[0])
    texts = [cell for _, cells in body for cell in cells[named:]]

    def place(k: int) -> str:
        row, column = divmod(k // players, width - named)
        return f"line {body[row][0]}: cell {column + named + 1}"

    players = 1
    if _are_pairs(texts, decimal, place(0)):
        players, decimal = 2, decimal or "."
        texts = [part.strip() for text in texts for part in _PAIR.findall(text)[0]]
    distinct = pl.Series(texts).unique(maintain_order=True)
    watcher().check()
    plain = plain_decimals(distinct, separator, decimal, lambda k: place(texts.index(distinct[k])))
    numbers = {}
    for text, number in zip(distinct, plain.fill_null(distinct), strict=True):
        watcher().check()
        try:
            numbers[text] = rational(number, "it")
        except InputError as error:
            row, column = divmod((k := texts.index(text)) // players, width - named)
            hint = f", or if its row names the columns, {option('header')}" * (row + headed == 0)
            hint += f", or if it names its row, {option('row_names')}" * (column + named == 0)
            raise type(error)(f"{place(k)}{str(error).removeprefix('it')}{hint}") from None
    values = np.fromiter(map(numbers.__getitem__, texts), object, len(texts))
    return values.reshape(len(body), width - named, players)


def _are_pairs(texts: list[str], decimal: Mark | None, first: str) -> bool:
    """Whether each cell holds the payoffs of both players, as (3, 3) does and 3,3 may.

    `first` names the first cell in errors.
    """
    if all(map(_FRACTION.fullmatch, texts)):
        terms = [_FRACTION.findall(text)[0] for text in texts]
        if len({b for _, b in terms}) > 1 and any(b in ("1", a) for a, b in terms):
            raise InputError(
                f"{first} is {texts[0]!r}, and each cell may be a fraction or the payoffs of two "
                "players; write whole numbers without a slash, or pairs as (3, 0)"
            )
    if not all(map(_PAIR.fullmatch, texts)):
        return False
    if decimal is None and all(map(_PAIR_OR_DECIMAL.fullmatch, texts)):
        raise InputError(
            f"{first} is {texts[0]!r}, and each cell may be one number or the payoffs of two "
            f"players; give {option('decimal', ',')} for numbers, or {option('decimal', '.')} for "
            "pairs"
        )
    marks: tuple[Mark, ...] = (decimal,) if decimal else (".", ",")
    return all(reading(pl.Series(texts), mark).has_nulls() for mark in marks)
