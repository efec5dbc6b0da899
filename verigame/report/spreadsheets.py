"""Tables as columns: stacking several, and writing CSV that a spreadsheet opens safely."""

import csv
import math
from collections.abc import Iterable, Mapping
from io import StringIO
from numbers import Number
from typing import Any, TypeAlias

from verigame.errors import InputError

Columns: TypeAlias = dict[str, list[Any]]


def stacked(keys: tuple[str, ...], tables: Mapping[tuple[Any, ...], Columns]) -> Columns:
    """The rows of each table in turn, after columns that give its values of the `keys`.

    A column that a table lacks is NaN in its rows.

    >>> stacked(("rate",), {(1,): {"x": [5, 6]}, (2,): {"y": [7]}})
    {'rate': [1, 1, 2], 'x': [5, 6, nan], 'y': [nan, nan, 7]}
    """
    names = dict.fromkeys(name for table in tables.values() for name in table)
    for key in names.keys() & keys:
        raise InputError(f"the table has its own column {key!r}; rename that parameter")
    columns: Columns = {name: [] for name in (*keys, *names)}
    for values, table in tables.items():
        fixed, rows = dict(zip(keys, values, strict=True)), len(next(iter(table.values())))
        for name, column in columns.items():
            column += table[name] if name in table else [fixed.get(name, math.nan)] * rows
    return columns


def csv_text(columns: Mapping[str, Iterable[object]]) -> str:
    """The columns under their names. Text that would be run as a formula gets a leading quote.

    >>> csv_text({"=A1": [-0.5], "name": ["-1+2"]})
    "'=A1,name\\r\\n-0.5,'-1+2\\r\\n"
    """
    rows = [columns, *zip(*columns.values(), strict=True)]
    csv.writer(out := StringIO()).writerows(map(_inert, row) for row in rows)
    return out.getvalue()


def _inert(cell: object) -> str:
    formula = not isinstance(cell, Number) and str(cell).lstrip().startswith(tuple("=+-@"))
    return "'" * formula + str(cell)
