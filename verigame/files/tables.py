"""Delimited text and Parquet as polars frames, with the line on which each row starts."""

import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from verigame.errors import InputError, LimitError
from verigame.model.numbers import Integers

SEPARATORS = "\t;|, "
"""In order of preference: commas and spaces also occur inside cells."""
MAX_COLUMNS = 100_000
MAX_CELLS = 5 * 10**8
BLOCK = 2**18
"""A table is split in blocks of about this many characters a column, which bounds the memory."""


@dataclass(frozen=True)
class Table:
    """The rows that are not blank, as text without surrounding space. Row k is on `lines[k]`."""

    cells: pl.DataFrame
    lines: NDArray[np.integer]
    separator: str


class Delimited:
    """Delimited text. Which separator is right depends on what the reader is looking for."""

    def __init__(self, text: str) -> None:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.separators = SEPARATORS
        if stated := re.match(rf'"?sep=([{SEPARATORS}])"?[ \t]*(?=\n)', text):  # Excel writes this.
            self.separators, text = stated[1], text[stated.end() :]
        self._text = text

    def head(self, rows: int) -> "Delimited":
        """The first lines, up to the end of any quotation that they open."""
        end = quotes = 0
        for count, line in enumerate(islice(re.finditer(".*\n?", self._text), 100 * rows), 1):
            end, quotes = line.end(), quotes + line[0].count('"')
            if count >= rows and quotes % 2 == 0:
                break
        return Delimited(self._text[:end])

    def split(self, separator: str, width: int | None = None, compact: bool = False) -> Table:
        """The first `width` cells of each row, by default all. Short rows end in empty cells.

        With `compact`, a column that repeats its cells is categorical, in a quarter of the memory.
        """
        text, quote = self._prepared(separator)
        width = width or int(self.widths(separator).max())
        if width > MAX_COLUMNS or width * self._lines > MAX_CELLS:
            raise LimitError(
                f"the table has {self._lines:,} lines of up to {width:,} cells; the limits are "
                f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
            )
        frames: list[pl.DataFrame] = []
        lines, rows, above, repetitive = np.empty(self._lines, np.int32), 0, 0, []
        for block in _blocks(text, quote, BLOCK * width):
            breaks = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            table = _split(block, separator, quote, width, breaks + (not block.endswith(b"\n")))
            if compact and not frames:
                sample = table.cells.head(100 + 10**5 // width)
                repetitive = [own.name for own in sample if 2 * own.n_unique() <= len(own)]
            frames.append(table.cells.cast(dict.fromkeys(repetitive, pl.Categorical)))
            lines[rows : rows + len(table.lines)] = above + table.lines
            rows, above = rows + len(table.lines), above + breaks - 1
        return Table(pl.concat(frames), lines[:rows], separator)

    def widths(self, separator: str) -> Integers:
        """How many cells the row that starts on each line has."""
        text, quote = self._prepared(separator)
        lines = pl.read_lines(b"\n" + text.encode()).to_series()
        if not quote:
            return (lines.str.count_matches(separator, literal=True).cast(pl.Int64) + 1).to_numpy()
        inside = (lines.str.count_matches('"').cum_sum() % 2).shift(fill_value=0).cast(pl.Boolean)
        closed = ('"' + lines).zip_with(inside, lines).str.replace_all('"[^"]*"?', "")
        row = np.cumsum(~inside.to_numpy())
        counts = np.bincount(row, closed.str.count_matches(separator, literal=True).to_numpy())
        return np.asarray(counts[row] + 1, np.int64)

    @cached_property
    def _lines(self) -> int:
        return self._text.count("\n") + 1 + (not self._text.endswith("\n"))

    def _prepared(self, separator: str) -> tuple[str, str | None]:
        """The text as polars takes it, and its quotation mark if some cell opens with one."""
        text = self._text
        if separator == " ":
            text = re.sub(r'(?<![^\n ])(?:((?:"[^"]*")+)| +)', r"\1", text)
        if not ('"' in text and (re.match(' *"', text) or re.search(f'[\n{separator}] *"', text))):
            return text, None
        if not all(_well_quoted(block, separator) for block in _blocks(text, '"', BLOCK)):
            text = _tidied("\n" + text, separator)[1:]  # polars would misread it.
        return text, '"'


def _blocks(text: str, quote: str | None, size: int) -> Iterator[bytes]:
    """The text in at least one block of whole rows, cut after `size` characters or more.

    Each starts with a blank line 0, so that rows count from 1 and none passes for compressed data.
    """
    start = 0
    while True:
        end = text.find("\n", start + size) + 1 or len(text)
        inside = quote and text.count(quote, start, end) % 2
        while quote and inside and end < len(text):
            after = text.find("\n", text.find(quote, end)) + 1 or len(text)
            inside, end = (inside + text.count(quote, end, after)) % 2, after
        yield b"\n" + text[start:end].encode()
        if (start := end) == len(text):
            return


def _split(block: bytes, separator: str, quote: str | None, width: int, height: int) -> Table:
    """The table in a block of `height` lines."""
    cells = pl.read_csv(
        block,
        has_header=False,
        separator=separator,
        quote_char=quote,
        schema={str(k): pl.String for k in range(width)},
        empty_string_is_null=False,
        missing_columns="insert",
        extra_columns="ignore",
    )
    lines, broken = np.arange(len(cells)), len(cells) < height  # Some cell holds a line break.
    if broken:
        breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches("\n"))).to_series()
        lines[1:] += breaks.cum_sum().to_numpy()[:-1]
    spaces = b" \t\v\f" if quote else b" \t\v\f".replace(separator.encode(), b"")
    if broken or not block.isascii() or any(space in block for space in spaces):
        cells = cells.select(pl.all().str.strip_chars())
    filled = cells.select(pl.any_horizontal(pl.all() != "")).to_series()
    return Table(cells.filter(filled), lines[filled.to_numpy()], separator)


def _well_quoted(block: bytes, separator: str) -> bool:
    cell = f'(?:"(?:[^"]|"")*"|[^"\n{separator}]*)'
    text = pl.Series([block.decode()])
    return bool(text.str.contains(f"^{cell}(?:[\n{separator}]{cell})*$").item())


def _tidied(text: str, separator: str) -> str:
    """`text` without the space that people type around quoted cells. Other faults are refused."""
    boundary, space = f"[\n{separator}]", "" if separator == " " else " *"
    quoted = re.compile(f'(?<={boundary}){space}("(?:[^"]++|"")*+"){space}(?={boundary}|$)')
    rest = quoted.sub(lambda cell: "\n" * cell[0].count("\n"), text)
    if '"' in rest:
        line = rest.count("\n", 0, rest.index('"'))
        raise InputError(
            f"line {line} has a stray quotation mark; put whole cells between quotes, and double "
            "any quote inside one"
        )
    return quoted.sub(r"\1", text)


def converted(
    column: pl.Series, convert: Callable[[pl.Series], ArrayLike], dtype: type
) -> NDArray[Any]:
    """`convert(column)` as an array. It goes by slices, since polars keeps the memory it takes."""
    array: NDArray[Any] = np.empty(len(column), dtype)
    for start in range(0, len(column), BLOCK):
        array[start : start + BLOCK] = convert(column.slice(start, BLOCK))
    return array


def read_parquet(data: bytes) -> tuple[pl.DataFrame, list[str]]:
    """The frame, and the names of the columns that pandas wrote from its index."""
    try:
        pandas = json.loads(pl.read_parquet_metadata(io.BytesIO(data)).get("pandas", "{}"))
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, OSError, ValueError) as error:
        raise InputError(f"cannot be read as Parquet ({error}); export it again") from None
    return frame, [name for name in pandas.get("index_columns", ()) if name in frame.columns]
