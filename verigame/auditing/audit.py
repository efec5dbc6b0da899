"""`audit` and `audit_regret`: from a user's file, data frame or arrays to a checked log."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Protocol, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from verigame.analysis.logs.audit import Audit, Forecasts, Labels, audit_forecasts
from verigame.analysis.logs.dependence import (
    Dependence,
    measures_outcome,
    renumbered,
    repeated_events,
)
from verigame.analysis.logs.regrets import RegretAudit, audit_actions
from verigame.analysis.logs.reliability import Side
from verigame.auditing.columns import folded, key, labels_of, series, vector
from verigame.auditing.forecasts import chosen, forecasts, values
from verigame.auditing.logs import Log, frame_log, read_log
from verigame.errors import InputError
from verigame.files.notation import Mark, option, reading
from verigame.files.text import Source, is_source, name_of, within
from verigame.model.numbers import Integers


class Frame(Protocol):
    """A data frame, a dictionary of columns, or anything else indexed by a column's name."""

    def __getitem__(self, name: str, /) -> Any: ...


Data: TypeAlias = Source | Frame

_SUSPECT = 0.5
"""Above this p-value it makes no difference whether rows repeat their events."""
_SEVERAL = ("forecast", "outcome", "event", "payoffs")
"""The arguments that may stand for several columns."""


def audit(
    forecast: ArrayLike,
    outcome: ArrayLike,
    data: Data | None = None,
    *,
    predicted: ArrayLike | None = None,
    by: ArrayLike | None = None,
    order: ArrayLike | None = None,
    event: ArrayLike | None = None,
    independent: bool = False,
    bins: int = 10,
    closed: Side = "left",
    level: float = 0.05,
    percent: bool = False,
    skip_missing: bool = False,
    decimal: Literal[".", ","] | None = None,
    date_format: str | None = None,
    totals: bool | None = None,
    exact_labels: bool = False,
) -> Audit:
    """Score probability forecasts, and test their calibration at the false-alarm `level`.

    The columns are vectors or, with `data` (a path, an open file or a data frame), names.

    - `forecast` and `outcome` lie in [0,1]. Several names, or n x C arrays, pool C pairs.
    - Several forecasts and one `outcome` are a classifier's log: a probability for each class, and
      the true label. With `predicted` labels, `forecast` is the confidence in each of them.
    - `by` makes each group an inspection rule.
    - `order` holds the times, and `event` (one column or several) what each row is about. Rows
      that share either may depend on each other in any way. `independent` says that those of one
      time, or of different groups, do not.
    - `bins` equal bins, `closed` on one side, serve the scores and not the test.
    - `percent` reads forecasts from 0 to 100, and `skip_missing` leaves out rows with a gap.
    - `decimal` (the mark), `date_format` (as for `strptime`, or "number"), `totals` (whether the
      last row holds them) and `exact_labels` (groups "a" and "A" differ) settle a log that has two
      plausible readings.

    >>> audit([0.25, 0.25, 0.75, 0.75], [0, 1, 1, 1]).calibration_error
    0.25
    >>> audit([[0.5, 0.25, 0.25], [0.25, 0.25, 0.5]], [0, 1]).vector.brier
    0.625
    """
    roles = {"forecast": forecast, "outcome": outcome, "predicted": predicted}
    with _naming(data, forecast):
        log, names = _log(data, roles | {"by": by, "order": order, "event": event}, decimal, totals)
        classes = _titles(data, forecast, names["forecast"])
        pairs = forecasts(log, names, classes, percent, skip_missing, check_totals=totals is None)
        if date_format and order is None:
            raise InputError("there is a date format but no column of times; name it with --order")
        groups = None if by is None else _groups(log, names["by"][0], exact_labels)
        times = None if order is None else log.times(names["order"][0], date_format)
        events = None if event is None else _events(log, names["event"])
        test = partial(audit_forecasts, pairs, groups, bins=bins, closed=closed, level=level)
        result = test(dependence := Dependence(times, events, independent))
        if result.p_value <= max(level, _SUSPECT) and event is None and not independent:
            # The column of times is left out, since rows that share a time already count once.
            for name, codes in _unnamed_events(log, pairs, names.get("by", [])).items():
                cautious = test(replace(dependence, events=codes, found_in=name))
                result = max(result, cautious, key=lambda own: own.p_value)
        return result


def audit_regret(
    action: ArrayLike,
    payoffs: ArrayLike,
    data: Data | None = None,
    *,
    skip_missing: bool = False,
    decimal: Literal[".", ","] | None = None,
    totals: bool | None = None,
) -> RegretAudit:
    """The external, internal and swap regret of a log of play.

    `payoffs` is n x I: what each action would have paid at each stage. `action` holds the actions
    played, as positions from 0. With `data`, both are names of columns. Where columns have names,
    an action is that of its column, with or without what all those names share: "rock" for
    payoff_rock beside payoff_paper. `skip_missing`, `decimal` and `totals` are as for `audit`.

    >>> audit_regret([0, 1], [[0, 1], [1, 0]]).swap_regret
    1.0
    """
    with _naming(data, action):
        log, names = _log(data, {"action": action, "payoffs": payoffs}, decimal, totals)
        if len(names["payoffs"]) < 2:
            raise InputError("regret needs a column of payoffs for every action, played or not")
        actions = _titles(data, payoffs, names["payoffs"])
        played = chosen(log, names["action"][0], actions, skip_missing, positions=True)
        return audit_actions(played, values(log, names["payoffs"], skip_missing).T, actions)


def _naming(data: Data | None, first: object) -> AbstractContextManager[None]:
    """Errors name the file. A file or a frame given as the `first` argument is refused."""
    file = isinstance(first, str | os.PathLike) and os.path.isfile(first)
    names = isinstance(data, list) or (isinstance(data, str) and not os.path.exists(data))
    if names and (file or hasattr(first, "columns")):
        raise InputError("the file or frame is given first; give it after the columns' names")
    return within(name_of(cast(Source, data))) if is_source(data) else nullcontext()


def _log(
    data: Data | None, roles: Mapping[str, Any], decimal: Mark | None, totals: bool | None
) -> tuple[Log, dict[str, list[str]]]:
    """The log, and the names in it of the columns that each argument stands for."""
    given = {role: value for role, value in roles.items() if value is not None}
    if data is None:
        arrays = {role: _arrays(role, value) for role, value in given.items()}
        names = {role: list(own) for role, own in arrays.items()}
        log = Log({k: series(v, k) for own in arrays.values() for k, v in own.items()}, decimal)
    else:
        names = {role: _names(role, value) for role, value in given.items()}
        wanted = [name for own in names.values() for name in own]
        log = (read_log if is_source(data) else frame_log)(cast(Any, data), wanted, decimal)
    return log.without_last_row() if totals else log, names


def _arrays(role: str, value: Any) -> dict[str, Any]:
    if isinstance(value, str | os.PathLike):
        raise InputError(f"{role} is {value!r}; give its values, or the file or frame as data=")
    array = vector(value, role, 2 if role in _SEVERAL else 1)
    return (
        {role: array} if array.ndim == 1 else {f"{role}.T[{k}]": v for k, v in enumerate(array.T)}
    )


def _names(role: str, value: Any) -> list[str]:
    names = list(value) if role in _SEVERAL and isinstance(value, list | tuple) else [value]
    if not names or not all(isinstance(name, str) and key(name) for name in names):
        raise InputError(f"{role} is {reprlib.repr(value)}; with data, give a column's name")
    if len(set(names)) < len(names):
        raise InputError(f"{role} names a column twice; name each once")
    return names


def _titles(data: Data | None, value: object, names: Sequence[str]) -> list[str]:
    """What the user calls these columns: their names, or in a plain array their positions."""
    return list(map(str, getattr(value, "columns", range(len(names))) if data is None else names))


def _groups(log: Log, name: str, exact: bool) -> Labels:
    codes, labels = log.labels(name)
    alike = folded(labels)
    for code in (~alike.is_first_distinct()).arg_true()[: 0 if exact else 1]:
        raise InputError(
            f"{log.label_place(name, code)} is {labels[code]!r}, which may or may not be the group "
            f"{labels.filter(alike == alike[code])[0]!r}; write both the same way, or keep them "
            f"apart with {option('exact_labels')}"
        )
    return Labels(codes, labels.to_list())


def _events(log: Log, names: Sequence[str]) -> Integers:
    """A code for each combination of labels. Near ones are merged, which can only lose power."""
    events = np.zeros(1, np.int64)
    for name in names:
        codes, labels = log.labels(name)
        for code in (labels == "").arg_true():
            raise InputError(f"{log.label_place(name, code)} is empty; say which event it is about")
        events = renumbered(events * len(labels) + labels_of(folded(labels))[0][codes])
    return events


def _unnamed_events(log: Log, pairs: Forecasts, named: list[str]) -> dict[str, Integers]:
    """The columns of the log, `named` or unused, that the outcomes show to tell its events."""
    y, keys = pairs.y.argmax(axis=0)[None] * 1.0 if pairs.classes else pairs.y, {}
    for column in (*(log.columns[name].alias(name) for name in named), *log.others()):
        with suppress(InputError):  # A column of lists, say, tells no events.
            codes, labels = labels_of(column)
            numbers = reading(labels, ".").cast(float).to_numpy()
            if np.isnan(numbers).all() or not measures_outcome(numbers[codes], y):
                keys[repr(column.name)] = codes
    return repeated_events(keys, y)
