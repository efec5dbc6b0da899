"""`audit` and `audit_regret`: from a user's file, data frame or arrays to a checked log."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, Protocol, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from verigame.analysis.logs.audit import Audit, audit_forecasts, weaker_evidence
from verigame.analysis.logs.dependence import Dependence
from verigame.analysis.logs.regrets import RegretAudit, audit_actions
from verigame.analysis.logs.reliability import Side
from verigame.auditing.columns import key, series, vector
from verigame.auditing.events import events_in, groups_in, unnamed_events
from verigame.auditing.forecasts import chosen, forecasts, values
from verigame.auditing.logs import Log, frame_log, read_log
from verigame.errors import InputError
from verigame.files.notation import Mark
from verigame.files.text import Source, is_source, name_of, within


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
    panel: bool = False,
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
    - With `panel`, several forecasts of one `outcome` are those of so many forecasters, and each
      is a group.
    - `by` scores and tests each group of rows too, as an inspection rule.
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
        titles = _titles(data, forecast, names["forecast"])
        if panel:
            if by is not None or predicted is not None or len(names["outcome"]) > 1:
                raise InputError("a panel has one outcome, and its columns are its groups")
            names["outcome"] *= len(titles)
        pairs = forecasts(log, names, titles, percent, skip_missing, check_totals=totals is None)
        if date_format and order is None:
            raise InputError("there is a date format but no column of times; name it with --order")
        groups = None if by is None else groups_in(log, names["by"][0], exact_labels)
        skipped = np.asarray(~pairs.known.any(axis=0))
        log = log.ignoring(skipped, names.get("order", []) + names.get("event", []))
        times = None if order is None else log.times(names["order"][0], date_format)
        events = None if event is None else events_in(log, names["event"])

        def test(dependence: Dependence) -> Audit:
            if panel:
                stacked = *pairs.stacked(titles), dependence.repeated(*pairs.p.shape)
                return audit_forecasts(*stacked, bins, closed, level)
            return audit_forecasts(pairs, groups, dependence, bins, closed, level)

        result = test(Dependence(times, events, independent))
        if result.p_value <= max(level, _SUSPECT) and event is None:
            # Rows that share a time already count once, unless they were called independent.
            named = names.get("by", []) + names.get("order", []) * independent
            for name, codes in unnamed_events(log, pairs, named).items():
                result = weaker_evidence(result, test(Dependence(times, codes, independent, name)))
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
