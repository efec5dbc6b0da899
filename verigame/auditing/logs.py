"""The columns of a log, from a file or from memory. No row is dropped unless the user asks."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from verigame.auditing import dates
from verigame.auditing.columns import distinct_of, key, labels_of, position, series, unknown_column
from verigame.errors import InputError, LimitError
from verigame.files.notation import (
    MISSING,
    Mark,
    doubles,
    plain_decimals,
    reading,
    require_mark,
)
from verigame.files.tables import Delimited, read_parquet
from verigame.files.text import Source, decode, is_parquet, read_bytes
from verigame.files.totals import refuse_closing_totals
from verigame.model.numbers import Floats, Integers

MAX_MEGABYTES = 2000
HEADER_ROWS = 100
"""The header is among this many first rows."""

_SUMMARY = re.compile(r"(grand )?(total|sum|average|mean)s?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Log:
    """Columns of equal length, by the names that the user gave. `others` yields the rest.

    A file's row k is on `lines[k]`, and its cells are text, which may be categorical.
    """

    columns: dict[str, pl.Series]
    decimal: Mark | None = None
    others: Callable[[], Iterable[pl.Series]] = field(default=tuple)
    lines: NDArray[np.integer] | None = None
    separator: str = ","

    def __post_init__(self) -> None:
        require_mark(self.decimal)
        if len({len(column) for column in self.columns.values()}) > 1:
            found = ", ".join(f"{name} has {len(column)}" for name, column in self.columns.items())
            raise InputError(f"the columns differ in length ({found}); give one entry for each row")

    def place(self, name: str, row: int) -> str:
        """A cell as its owner would look for it."""
        return f"{name}[{row}]" if self.lines is None else f"line {self.lines[row]}: {name}"

    def numbers(self, names: Sequence[str]) -> Floats:
        """The nearest double to each cell, as an array of columns x rows. NaN marks a gap."""
        columns, size = [self.columns[name] for name in names], len(self.columns[names[0]])
        rows: dict[int, Integers] = {}  # A categorical column is read through its distinct cells.
        for k, (name, column) in enumerate(zip(names, columns, strict=True)):
            if column.dtype == pl.Categorical:
                rows[k], columns[k] = distinct_of(column)
            elif not (
                column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean, pl.Null)
            ):
                raise InputError(f"{name} holds values of type {column.dtype}; give numbers")
        starts = np.cumsum([0, *map(len, columns)])

        def place(cell: int) -> str:
            k = int(np.searchsorted(starts, cell, side="right")) - 1
            row = cell - starts[k]
            return self.place(names[k], int(np.argmax(rows[k] == row) if k in rows else row))

        # Through text, a float32 keeps the decimal that it stands for, and so its bin.
        if all(column.dtype not in (pl.String, pl.Float32) for column in columns):
            values = pl.concat(column.cast(pl.Float64) for column in columns).to_numpy()
        else:
            cells = pl.concat(column.cast(pl.String).fill_null("") for column in columns)
            values = doubles(cells, self.separator, self.decimal, place)
        for cell in np.flatnonzero(np.isinf(values))[:1]:
            raise LimitError(f"{place(cell)} is infinite, or too large for a float; give a number")
        if not rows:
            return values.reshape(len(names), size)
        parts = [own[rows.get(k, ...)] for k, own in enumerate(np.split(values, starts[1:-1]))]
        return np.stack(parts) if len(parts) > 1 else parts[0][None]

    def percentages(self, names: Sequence[str]) -> NDArray[np.bool_]:
        """Which cells end in a percent sign, as an array of columns x rows."""
        texts = (self.columns[name].cast(pl.String).fill_null("") for name in names)
        return np.stack([text.str.ends_with("%").to_numpy() for text in texts])

    def labels(self, name: str) -> tuple[Integers, pl.Series]:
        """The code of each row's label, and the labels. A missing one is ""."""
        return labels_of(self.columns[name])

    def label_place(self, name: str, code: int) -> str:
        """The first cell that holds a given label."""
        return self.place(name, int(np.argmax(self.labels(name)[0] == code)))

    def times(self, name: str, form: str | None) -> Integers:
        """The rank in time of each row."""
        if (column := self.columns[name]).dtype.is_temporal() and not column.has_nulls():
            return column.rank("dense").to_numpy().astype(np.int64) - 1
        if not form and (ticks := dates.timestamps(column)) is not None:
            return np.unique(ticks, return_inverse=True)[1]
        codes, texts = labels_of(column)

        def place(code: int) -> str:
            return self.label_place(name, code)

        def numbers() -> Floats:
            if reading(texts[:1], ".").fill_null(reading(texts[:1], ",")).has_nulls():
                return np.zeros(0)
            plain = plain_decimals(texts, self.separator, self.decimal, place)
            return plain.cast(pl.Float64).to_numpy()

        for code in texts.str.to_lowercase().is_in(MISSING).arg_true()[:1]:
            raise InputError(f"{place(code)} is empty; give it a time")
        return dates.ranks(texts, place, numbers, form)[codes]

    def without_last_row(self) -> "Log":
        columns = {name: column[:-1] for name, column in self.columns.items()}
        if not all(map(len, columns.values())):
            raise InputError("there is no row above the totals")
        return replace(self, columns=columns, others=lambda: (own[:-1] for own in self.others()))

    def ignoring(self, skipped: NDArray[np.bool_], names: Sequence[str]) -> "Log":
        """The log in which these columns repeat a kept row's cell on each `skipped` row.

        A row that is left out then needs no time or event, and moves no event's time.
        """
        if skipped.all() or not skipped.any():
            return self
        rows = np.where(skipped, skipped.argmin(), np.arange(len(skipped)))
        filled = {name: self.columns[name].gather(rows) for name in names}
        return replace(self, columns=self.columns | filled)

    def refuse_totals(self, values: Sequence[Floats]) -> None:
        """Refuse a file's last row if, in these columns, it sums or averages the others."""
        if self.lines is None:
            return
        # Where rows are alike, each is the mean of the others, and only a label can tell.
        repeated = np.all([column[:-1] == column[-1] for column in values], axis=0).any()
        cells = (column[-1] for column in (*self.columns.values(), *self.others()))
        if not repeated or any(map(_SUMMARY.match, cells)):
            refuse_closing_totals(values, self.lines)


def read_log(source: Source, names: Sequence[str], decimal: Mark | None) -> Log:
    """The named columns of a delimited or Parquet file."""
    if is_parquet(data := read_bytes(source, MAX_MEGABYTES)):
        return frame_log(read_parquet(data)[0], names, decimal)
    text = Delimited(decode(data))
    del data  # A long log is held once at a time.
    separator, line, header = _header(text, names)
    table = text.split(separator, len(header) + 1, compact=True)
    start = int(np.searchsorted(table.lines, line, side="right"))
    cells, lines = table.cells[start:], table.lines[start:]
    if not len(cells):
        raise InputError("there is no row below the header")
    width = max(k for k, name in enumerate(header, 1) if name)
    odd = (cells[:, -1] != "").to_numpy()
    if (cells[:, width - 1] == "").any():
        odd = odd | (text.widths(separator)[lines] < width)
    for line in lines[odd][:1]:
        raise InputError(
            f"line {line} has {text.widths(separator)[line]} cell(s) but the header has {width}; "
            "complete or delete the row, and put between quotes any cell that holds the separator"
        )
    positions = {name: position(header, name) for name in names}
    others = [
        cells[:, k].alias(name) for k, name in enumerate(header) if k not in positions.values()
    ]
    columns = {name: cells[:, k] for name, k in positions.items()}
    return Log(columns, decimal, lambda: others, lines, separator)


def frame_log(frame: Any, names: Sequence[str], decimal: Mark | None) -> Log:
    """The named columns of a data frame, or of anything else that is indexed by name."""
    keys = list(getattr(frame, "columns", frame if isinstance(frame, Mapping) else names))
    chosen = {name: keys[position(list(map(str, keys)), name)] for name in names}
    try:
        columns = {name: series(frame[own], name) for name, own in chosen.items()}
    except (LookupError, TypeError):
        raise InputError(
            f"data has no columns {', '.join(names)}; give a file or a frame"
        ) from None

    def others() -> Iterator[pl.Series]:
        size = (len(columns[names[0]]),)
        for own in keys:
            if own not in chosen.values() and getattr(frame[own], "shape", None) == size:
                yield series(frame[own], str(own))

    return Log(columns, decimal, others)


def _header(text: Delimited, names: Sequence[str]) -> tuple[str, int, list[str]]:
    """The separator, and the line and cells of the first row under which every name is a column."""
    wanted, head, seen, errors = set(map(key, names)), text.head(HEADER_ROWS), [], []
    for separator in text.separators:
        try:
            table = head.split(separator)
        except InputError as error:
            errors.append((separator != ",", error))
            continue
        for line, cells in zip(table.lines.tolist(), table.cells.iter_rows(), strict=True):
            if wanted <= set(map(key, cells)):
                return separator, line, list(cells[: head.widths(separator)[line]])
            seen.append((separator, cells))

    def likeness(row: tuple[str, Sequence[str]]) -> tuple[int, bool, int]:
        worded = sum(any(map(str.isalpha, cell)) for cell in row[1])
        return len(wanted & set(map(key, row[1]))), row[0] != " " and worded > 1, worded

    if not seen or (errors and not likeness(max(seen, key=likeness))[1]):
        raise (
            min(errors, key=lambda pair: pair[0])[1]
            if errors
            else InputError("every cell is empty")
        )
    raise unknown_column(names, max(seen, key=likeness)[1])
