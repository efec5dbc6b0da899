"""Lists, arrays and the columns of any data frame as polars series, and finding one by name."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from verigame.errors import InputError
from verigame.files.notation import MISSING
from verigame.files.tables import converted
from verigame.model.numbers import Integers


def series(values: ArrayLike, name: str) -> pl.Series:
    """A list, an array or a frame's column, with its numbers and dates as they are."""
    if isinstance(values, pl.Series) and len(values):
        column = values.cast(pl.String) if values.dtype in (pl.Categorical, pl.Enum) else values
    elif (array := vector(values, name)).dtype.kind in "biumM" or array.dtype in ("f4", "f8"):
        unit = {"M": "M8[ns]" if array.dtype == "M8[ns]" else "M8[us]", "m": "m8[ns]"}
        column = pl.Series(array.astype(unit.get(array.dtype.kind, array.dtype), copy=False))
    else:
        column = pl.Series([_text(value) for value in array], dtype=pl.String)
    text = column.dtype == pl.String
    return (column.fill_null("").str.strip_chars() if text else column).alias(name)


def vector(values: ArrayLike, name: str, axes: int = 1) -> NDArray[Any]:
    """`values` as an array that is not empty and has at most `axes` axes."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} is ragged; give rows of equal length") from None
    if not 1 <= array.ndim <= axes or not array.size:
        raise InputError(f"{name} has shape {array.shape}; give one entry for each row of the log")
    if isinstance(values, np.ma.MaskedArray):
        array = array.astype(object)
        array[np.ma.getmaskarray(values)] = None
    return array


def _text(value: object) -> str:
    text = str(value)
    if isinstance(value, float | np.floating):
        text = text.removesuffix(".0")
    return "" if not isinstance(value, str) and text.lower() in MISSING else text


def labels_of(column: pl.Series) -> tuple[Integers, pl.Series]:
    """Codes and labels. Labels that differ only in how an accent is stored are the same."""
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        raise InputError(f"{column.name} holds values of type {column.dtype}; give labels")
    column = column.fill_nan(None) if column.dtype.is_float() else column
    index, distinct = distinct_of(column)
    texts = distinct.cast(pl.String).fill_null("")
    if column.dtype.is_float():
        texts = texts.str.strip_suffix(".0")
    elif not distinct.has_nulls() and (texts.str.len_bytes() == texts.str.len_chars()).all():
        return index, texts  # ASCII has no accents.
    codes, labels = distinct_of(texts.str.normalize("NFC"))
    return codes[index], labels


def distinct_of(column: pl.Series) -> tuple[Integers, pl.Series]:
    """The place of each row's value among the distinct values, and those as they first appear."""
    if column.dtype != pl.Categorical:
        if column.dtype == pl.String and _hashes_differ(column[:1000]) and _hashes_differ(column):
            return np.arange(len(column)), column
        distinct = column.unique(maintain_order=True)
        return column.replace_strict(distinct, np.arange(len(distinct))).to_numpy(), distinct
    chunks = (chunk.unique(maintain_order=True) for chunk in column.get_chunks())
    distinct = pl.concat(chunks).unique(maintain_order=True)
    stored = distinct.to_physical().to_numpy()
    places = np.empty(stored.max() + 1, np.int64)
    places[stored] = np.arange(len(stored))
    index = converted(column, lambda own: places.take(own.to_physical().to_numpy()), np.int64)
    return index, distinct.cast(pl.String)


def _hashes_differ(column: pl.Series) -> bool:
    """A quick proof that no value repeats, as in a column of row numbers."""
    return bool(np.diff(np.sort(column.hash().to_numpy())).all())


def folded(labels: pl.Series) -> pl.Series:
    """The labels without what a slip of the hand changes: case, width and a final full stop."""
    return labels.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")


def key(name: str) -> str:
    """What is left of a name without its case and its spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def unknown_column(names: Sequence[str], header: Sequence[str]) -> InputError:
    present = set(map(key, header))
    absent = " or ".join(repr(name) for name in dict.fromkeys(names) if key(name) not in present)
    shown = [name[:60] for name in header if name]
    more = f" and {len(shown) - 60} more" if len(shown) > 60 else ""
    return InputError(f"there is no column {absent}; the columns are {', '.join(shown[:60])}{more}")


def position(header: list[str], name: str) -> int:
    """Where the column of that name is, in any letter case if none has it exactly."""
    found = [k for k, cell in enumerate(header) if cell == name]
    found = found or [k for k, cell in enumerate(header) if key(cell) == key(name)]
    if not found:
        raise unknown_column([name], header)
    if len(found) > 1:
        raise InputError(f"columns {found[0] + 1} and {found[1] + 1} are both {name!r}; rename one")
    return found[0]
