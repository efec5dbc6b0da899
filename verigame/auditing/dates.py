"""The order in time of a column of numbers or dates, written in any one of the usual ways."""

import re
import reprlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from verigame.errors import InputError
from verigame.files.notation import YEARS, option
from verigame.files.tables import converted
from verigame.model.numbers import Floats, Integers

NUMBER, PARTS = "number", "parts"
"""The `date_format` of plain numbers, and of two numbers joined by a point: 1.9 before 1.10."""

_ISO = "%Y-%m-%d"
_DAYS = [
    *(form.replace("%Y", y) for y in ("%Y", "%y") for form in ("%Y %m %d", "%d %m %Y", "%m %d %Y")),
    *(form.replace("%b", b) for b in ("%b", "%B") for form in ("%d %b %Y", "%b %d %Y", "%b %Y")),
    *("%d %b %y", "%Y %b %d", "%Y %m", "%Y%m", "%m %Y", ""),
]
_DIGITS = {"%d%m%Y": 8, "%m%d%Y": 8, "%d%m%y": 6, "%m%d%y": 6, "%m%Y": 6, "%V%G": 6, "%m%y": 4}
"""Dates with no separator, and their lengths. A spreadsheet drops their leading zero."""
_YEARLESS = "%d %m"
"""30.01 may be a day, so it is no sure number. Without its year it gives no order either."""
_CLOCK = r"[T ,]?(\d{1,2}:\d\d.*)$"
_STAMP = (
    r"[12]ddd-dd-dd([T ])(?:[01]d|2[0-3]):[0-5]d:[0-5]d(\.d{1,6})?(Z|[-+][01]d:[0-5]d)?"
).replace("d", "[0-9]")
_LONGEST = 60
_EPOCH = datetime(2000, 1, 1)


class _Reading(NamedTuple):
    """Sortable values for the texts, or for those before the first that this form cannot read."""

    form: str
    values: NDArray[Any]


def ranks(
    texts: pl.Series,
    place: Callable[[int], str],
    numbers: Callable[[], Floats],
    form: str | None = None,
) -> Integers:
    """The rank in time of each text, equal for equal times. `place(k)` names text k in errors.

    Without a `form`, every way of reading the whole column must give the same order. 01/02/2024 is
    refused unless another date, such as 13/02/2024, settles it, and so is 11.2023 beside 1.2024,
    which `numbers()` can read too.
    """
    readings = list(_readings(texts, place, numbers, form))
    complete = [reading for reading in readings if len(reading.values) == len(texts)]
    if all(reading.form == _YEARLESS for reading in complete):
        bad = max(len(own.values) for own in readings if own.form != _YEARLESS)
        raise InputError(
            f"{place(bad)} is {reprlib.repr(texts[bad])}, which does not match {form!r}"
            if form
            else f"{place(bad)} is {reprlib.repr(texts[bad])}; give numbers, or dates with their "
            f"year, all written in one way, or say how with {option('date_format', '%d.%m.%Y')}"
        )
    first, *others = (np.unique(own.values, return_inverse=True)[1] for own in complete)
    for other, order in zip(complete[1:], others, strict=True):
        for k in np.flatnonzero(first != order)[:1].tolist():
            one, two = (_describe(own, texts[k], k) for own in (complete[0], other))
            raise InputError(
                f"{place(k)} is {texts[k]!r}, and the order depends on how such times are read; "
                f"give {one}, or {two}"
            )
    return first


def timestamps(texts: pl.Series) -> Integers | None:
    """Fast path: the instants of ISO 8601 timestamps in one layout, which have only one reading."""
    if texts.dtype != pl.String or not (first := re.fullmatch(_STAMP, texts[0])):
        return None
    fraction, zone = first[2] and "%.f", first[3] and ("Z" if first[3] == "Z" else "%:z")
    form = f"{_ISO}{first[1]}%H:%M:%S{fraction or ''}{zone or ''}"

    def instants(own: pl.Series) -> Integers:
        moments = own.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        if moments.has_nulls() or not own.str.contains(f"^{_STAMP}$").all():
            raise ValueError(form)
        return moments.to_physical().to_numpy()

    try:
        return converted(texts, instants, np.int64)
    except ValueError:
        return None


def _readings(
    texts: pl.Series, place: Callable[[int], str], numbers: Callable[[], Floats], form: str | None
) -> Iterator[_Reading]:
    if form not in (None, NUMBER, PARTS):
        yield _Reading(form, _parsed(texts, lambda text: _ticks(_strptime(text, form))))
        return
    # No program writes the number 1.1 as 1.10 beside 1.9.
    if form == PARTS or (not form and _match(texts, r"\.\d+0$") and _match(texts, r"\.[1-9]$")):
        yield _Reading(PARTS, _parsed(texts, _parts))
    if form == PARTS:
        return
    whole = texts.cast(pl.Int64, strict=False)  # Nanoseconds since 1970 do not fit a double.
    if not whole.has_nulls():
        yield _Reading(NUMBER, whole.to_numpy())
    elif form or not _match(texts, r"^0\d+[.,]\d"):  # No number starts as 01.2024 does.
        values = numbers()
        yield _Reading(NUMBER, values[: np.append(np.isnan(values), True).argmax()])
    if form:
        return
    days, clocks = texts, np.zeros(len(texts), np.int64)
    if _match(texts, ":"):
        days, clocks = texts.str.replace(_CLOCK, ""), _clocks(texts, place)
    for own in (_ISO, *_DAYS, *_DIGITS, _YEARLESS):
        if own == "%m%y" and not _match(texts, "^0"):  # Stages 1001 to 1200 are no months.
            continue
        ticks = _parsed(days, partial(_day, own))[: len(clocks)]
        yield _Reading(own, ticks + clocks[: len(ticks)])
        if own == _ISO and len(ticks) == len(texts):
            return


def _parsed(texts: pl.Series, parse: Callable[[str], int]) -> Integers:
    """`parse` on each text, up to the first that it refuses. A repeated text is parsed once."""
    values = []
    with suppress(ValueError, re.error):
        parse(texts[0])
        for text in (distinct := texts.unique(maintain_order=True)):
            values.append(parse(text))
    if not values:
        return np.zeros(0, np.int64)
    known = texts.replace_strict(distinct[: len(values)], values, default=None)
    return known[: known.is_null().append(pl.Series([True])).arg_max()].to_numpy()


def _match(texts: pl.Series, pattern: str) -> bool:
    return texts.str.contains(pattern).any()


def _strptime(text: str, form: str) -> datetime:
    """A missing year is a leap year, and a week with no day starts on Monday."""
    if not re.search("%[YyGcx]", form):
        text, form = f"{text} 2000", f"{form} %Y"
    if re.search("%[VWU]", form) and not re.search("%[uwaA]", form):
        text, form = f"{text} 1", f"{form} %u"
    return datetime.strptime(text, form)


def _parts(text: str) -> int:
    if not (match := re.fullmatch(r"(\d{1,9})\.(\d{1,9})", text)):
        raise ValueError(text)
    return int(match[1]) * 10**9 + int(match[2])


def _ticks(moment: datetime) -> int:
    return (moment - _EPOCH.replace(tzinfo=moment.tzinfo and UTC)) // datetime.resolution


def _day(form: str, text: str) -> int:
    if len(text) > _LONGEST:
        raise ValueError(text)
    if form == _ISO:
        day = datetime.combine(date.fromisoformat(text), time())
    elif form in _DIGITS:
        day = _strptime(digits := text.zfill(min(len(text) + 1, _DIGITS[form])), form)
        if day.strftime(form) != digits:
            raise ValueError(text)
    else:
        day = _strptime(" ".join(re.findall(r"[^-/.,\s]+", text)), form)
    if text.replace(".", "", 1).isdigit() and day.year not in YEARS:  # It is only a number.
        raise ValueError(text)
    return _ticks(day)


def _clocks(texts: pl.Series, place: Callable[[int], str]) -> Integers:
    """The time of day in each text, in universal time if it has a zone."""
    clocks = texts.str.extract(_CLOCK).fill_null("00:00")
    zoned = clocks.str.contains(r"(?i)(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)$")
    if zoned.any() and not zoned.all():
        raise InputError(
            f"{place(zoned.arg_max() or 0)} has a time zone and {place(zoned.arg_min() or 0)} has "
            "none; give one to every time or to none"
        )
    return _parsed(clocks, lambda text: _ticks(datetime.combine(_EPOCH, _clock(text))))


def _clock(text: str) -> time:
    text = "".join(text.upper().split())
    if text.endswith(("AM", "PM")):
        return datetime.strptime(text, "%I:%M:%S%p" if text.count(":") > 1 else "%I:%M%p").time()
    return time.fromisoformat("0" * (text[1] == ":") + text.replace("UTC", "Z").replace("GMT", "Z"))


def _describe(reading: _Reading, text: str, k: int) -> str:
    """The option that chooses this reading, with the text's own separators, and what it gives."""
    if meaning := {NUMBER: "numbers", PARTS: "1.9 before 1.10"}.get(reading.form):
        return f"{option('date_format', reading.form)} for {meaning}"
    day, fields = re.sub(_CLOCK, "", text), iter(reading.form.split())
    form = re.sub(r"[^-/.,\s]+", lambda _: next(fields), day)
    moment = _EPOCH + int(reading.values[k]) * datetime.resolution
    shown = f"{moment:%d %B}" if reading.form == _YEARLESS else moment.date()
    return f"{option('date_format', form)} for {shown}"
