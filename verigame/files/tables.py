"""Delimited text and Parquet as polars frames, with the line on which each row starts."""

import io
import json
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from verigame.errors import InputError, LimitError
from verigame.model.numbers import Integers

SEPARATORS = "\t;|, "
"""In order of preference: commas and spaces also occur inside cells."""
MAX_COLUMNS = 100_000
MAX_CELLS = 5 * 10**8


@dataclass(frozen=True)
class Table:
    """The rows that are not blank, as text without surrounding space. Row k is on `lines[k]`."""

    cells: pl.DataFrame
    lines: Integers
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

    def split(self, separator: str, width: int | None = None) -> Table:
        """The first `width` cells of each row, by default all. Short rows end in empty cells."""
        text, quote = self._prepared(separator)
        width = width or int(self.widths(separator).max())
        if width > MAX_COLUMNS or width * self._lines > MAX_CELLS:
            raise LimitError(
                f"the table has {self._lines:,} lines of up to {width:,} cells; the limits are "
                f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
            )
        cells = pl.read_csv(
            text,
            has_header=False,
            separator=separator,
            quote_char=quote,
            schema={str(k): pl.String for k in range(width)},
            empty_string_is_null=False,
            missing_columns="insert",
            extra_columns="ignore",
        )
        lines = np.arange(len(cells))
        if len(cells) < self._lines:  # Some cell holds a line break.
            breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches("\n"))).to_series()
            lines[1:] += breaks.cum_sum().to_numpy()[:-1]
        cells = cells.select(pl.all().str.strip_chars())
        filled = cells.select(pl.any_horizontal(pl.all() != "")).to_series()
        return Table(cells.filter(filled), lines[filled.to_numpy()], separator)

    def widths(self, separator: str) -> Integers:
        """How many cells the row that starts on each line has."""
        text, quote = self._prepared(separator)
        lines = pl.read_lines(text).to_series()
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

    def _prepared(self, separator: str) -> tuple[bytes, str | None]:
        """The text as polars takes it, and its quotation mark if some cell opens with one.

        A blank line 0 makes rows count from 1, and no text can pass for compressed data.
        """
        text, boundary = "\n" + self._text, f"[\n{separator}]"
        if separator == " ":
            text = re.sub(r'(?<=[\n ])(?:("[^"]*")| +)', r"\1", text)
        if not ('"' in text and re.search(f'{boundary} *"', text)):
            return text.encode(), None
        if not _well_quoted(text, separator):  # polars would misread it.
            text = _tidied(text, separator)
        return text.encode(), '"'


def _well_quoted(text: str, separator: str) -> bool:
    cell = f'(?:"(?:[^"]|"")*"|[^"\n{separator}]*)'
    return bool(pl.Series([text]).str.contains(f"^{cell}(?:[\n{separator}]{cell})*$").item())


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


def read_parquet(data: bytes) -> tuple[pl.DataFrame, list[str]]:
    """The frame, and the names of the columns that pandas wrote from its index."""
    try:
        pandas = json.loads(pl.read_parquet_metadata(io.BytesIO(data)).get("pandas", "{}"))
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, OSError, ValueError) as error:
        raise InputError(f"cannot be read as Parquet ({error}); export it again") from None
    return frame, [name for name in pandas.get("index_columns", ()) if name in frame.columns]
