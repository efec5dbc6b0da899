"""The groups and the events of a log's rows, as the user names them or as the outcomes show."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from verigame.analysis.logs.audit import Forecasts, Labels
from verigame.analysis.logs.dependence import measures_outcome, renumbered, repeated_events
from verigame.auditing.columns import folded, labels_of
from verigame.auditing.logs import Log
from verigame.errors import InputError
from verigame.files.notation import option, reading
from verigame.model.numbers import Integers


def groups_in(log: Log, name: str, exact: bool) -> Labels:
    """The labels in a column. Unless `exact`, two that differ by a slip of the hand are refused."""
    codes, labels = log.labels(name)
    alike = folded(labels)
    for code in (~alike.is_first_distinct()).arg_true()[: 0 if exact else 1]:
        raise InputError(
            f"{log.label_place(name, code)} is {labels[code]!r}, which may or may not be the group "
            f"{labels.filter(alike == alike[code])[0]!r}; write both the same way, or keep them "
            f"apart with {option('exact_labels')}"
        )
    return Labels(codes, labels.to_list())


def events_in(log: Log, names: Sequence[str]) -> Integers:
    """A code for each combination of labels. Near ones are merged, which can only lose power."""
    events = np.zeros(1, np.int64)
    for name in names:
        codes, labels = log.labels(name)
        for code in (labels == "").arg_true():
            raise InputError(f"{log.label_place(name, code)} is empty; say which event it is about")
        events = renumbered(events * len(labels) + labels_of(folded(labels))[0][codes])
    return events


def unnamed_events(log: Log, pairs: Forecasts, named: Sequence[str]) -> dict[str, Integers]:
    """The columns of the log, `named` or unused, that the outcomes show to tell its events."""
    y, keys = pairs.y.argmax(axis=0)[None] * 1.0 if pairs.classes else pairs.y, {}
    for column in (*(log.columns[name].alias(name) for name in named), *log.others()):
        with suppress(InputError):  # A column of lists, say, tells no events.
            codes, labels = labels_of(column)
            numbers = reading(labels, ".").cast(float).to_numpy()
            if np.isnan(numbers).all() or not measures_outcome(numbers[codes], y):
                keys[repr(column.name)] = codes
    return repeated_events(keys, y)
