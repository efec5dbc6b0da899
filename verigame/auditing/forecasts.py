"""From the columns of a log to forecasts and outcomes, for events and for a classifier's labels."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from verigame.analysis.logs.audit import Forecasts
from verigame.auditing.choices import UNKNOWN, identity, match
from verigame.auditing.logs import Log
from verigame.errors import InputError
from verigame.files.notation import option
from verigame.model.numbers import Floats, Integers

ROUNDED = 0.005
"""A class's probability may be off by this much, as when it is logged with two decimals."""
MOST_ROUNDED = 0.05
"""A law whose sum is further than this from 1 is refused, however many classes it has."""


def forecasts(
    log: Log,
    names: Mapping[str, list[str]],
    classes: Sequence[str],
    percent: bool,
    skip: bool,
    check_totals: bool,
) -> Forecasts:
    """The forecasts and outcomes in the columns that `names` gives for each role."""
    said, seen = names["forecast"], names["outcome"]
    if len(seen) not in (1, len(said)) or ("predicted" in names and len(said) > 1):
        raise InputError(
            f"there are {len(said)} columns of forecasts and {len(seen)} of outcomes; give them in "
            "pairs, or one forecast a class and the true label, or one for the predicted label"
        )
    p = values(log, said, skip)
    if len(said) > len(seen):
        # The 1 under p_win and p_loss is no position, so a class must be named.
        try:
            true = chosen(log, seen[0], classes, skip, positions=False)
        except InputError as error:
            raise InputError(
                f"{error}. If the columns are forecasters and not classes, give {option('panel')}"
            ) from None
        y = np.where(true < 0, np.nan, np.arange(len(said))[:, None] == true)
        return Forecasts(_laws(log, said, _probabilities(log, said, p, percent)), y, tuple(classes))
    if "predicted" in names:
        y = _agreement(log, names["predicted"][0], seen[0], skip)
    else:
        y = values(log, seen, skip)
        if check_totals:
            log.refuse_totals([*p, *y])
    p = _probabilities(log, said, p, percent)
    _require_range(log, seen, y, 1, " (for labels, name the predicted one with --predicted)")
    _refuse_swapped(p, y)
    return Forecasts(p, y)


def values(log: Log, names: Sequence[str], skip: bool) -> Floats:
    """The numbers in these columns, as columns x rows. Only with `skip` may some be missing."""
    numbers = log.numbers(names)
    if not skip:
        for k, row in _first(np.isnan(numbers)):
            raise _missing(log.place(names[k], row))
    return numbers


def chosen(log: Log, name: str, columns: Sequence[str], skip: bool, positions: bool) -> Integers:
    """The position among `columns` of each row's label, and −1 where it is missing."""
    codes, labels = log.labels(name)
    found = match(labels.to_list(), columns, lambda code: log.label_place(name, code), positions)
    if -1 in found and not skip:
        raise _missing(log.label_place(name, found.index(-1)))
    return np.array(found, np.int64)[codes]


def _first(marked: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The column and the row of the first marked cell, if there is one."""
    return [divmod(int(marked.argmax()), marked.shape[1])] if marked.any() else []


def _missing(place: str) -> InputError:
    return InputError(
        f"{place} is missing; fill it in, or leave such rows out with {option('skip_missing')}"
    )


def _probabilities(log: Log, names: Sequence[str], p: Floats, percent: bool) -> Floats:
    if not percent:
        _require_range(log, names, p, 1, f" (for percentages, give {option('percent')})")
        return p
    bare = ~log.percentages(names)  # The others are divided by 100 already.
    for name, own, plain in zip(names, p, bare, strict=True):
        if 0 < np.nanmax(own[plain], initial=0) <= 1:
            raise InputError(
                f"no bare number in {name} is above 1, so they may be probabilities or "
                "percentages; drop the option percent, and end every percentage with %"
            )
    _require_range(log, names, np.where(bare, p, 100 * p), 100)
    # Rounded once: 29.1/100 is not the double nearest to 0.291, and could change bins.
    scaled = np.rint(p * 1e6)
    return np.where(bare, np.where(scaled / 1e6 == p, scaled / 1e8, p / 100), p)


def _require_range(log: Log, names: Sequence[str], p: Floats, top: int, hint: str = "") -> None:
    for k, row in _first((p < 0) | (p > top)):
        raise InputError(
            f"{log.place(names[k], row)} is {p[k, row]}; give a number from 0 to {top}"
            + hint * bool(2 <= np.nanmax(p[k]) <= 100)
        )


def _laws(log: Log, names: Sequence[str], p: Floats) -> Floats:
    """The rows scaled to sum to 1, if only rounding keeps them from it."""
    sums = p.sum(axis=0)
    off = abs(sums - 1)
    for row in np.flatnonzero(off > min(ROUNDED * len(p), MOST_ROUNDED) + 1e-9)[:1]:
        raise InputError(
            f"{log.place(names[0], row)} and the other classes sum to {sums[row]:.6g}; give a "
            "column for every class or, to pool events, one outcome for each forecast"
        )
    return p / np.where(off < 1e-6, 1, sums)  # A forecast on the edge of a bin stays there.


def _agreement(log: Log, predicted: str, true: str, skip: bool) -> Floats:
    """1 where the predicted label is the true one, else 0, and NaN where either is missing."""
    book: dict[object, int] = {}

    def classes(name: str, codes: Integers, labels: pl.Series) -> Floats:
        own = [identity(label) for label in labels]
        gaps = [code for code, label in enumerate(own) if label in UNKNOWN]
        if gaps and not skip:
            raise _missing(log.label_place(name, gaps[0]))
        numbers = np.array([book.setdefault(label, len(book)) for label in own], float)
        numbers[gaps] = np.nan
        return numbers[codes]

    said, seen = (classes(name, *log.labels(name)) for name in (predicted, true))
    if len(said) > 2 and not np.isin(said, seen).any():
        raise InputError(f"{predicted} and {true} have no label in common; write both the same way")
    return np.where(np.isnan(said + seen), np.nan, said == seen)[None]


def _refuse_swapped(p: Floats, y: Floats) -> None:
    """scikit-learn takes the outcomes first, and the Brier score would not show the slip."""
    if not ((p > 0) & (p < 1)).any() and len(np.unique(y[(y > 0) & (y < 1)])) > 2:
        raise InputError(
            "every forecast is 0 or 1, while the outcomes look like probabilities; "
            "swap the forecast and the outcome"
        )
