"""Which rows of a log may depend on each other, and so give their evidence only once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from verigame.analysis.logs.blocks import blocks
from verigame.model.numbers import Floats, Integers

FEWEST_EVENTS, FEWEST_IN_PANEL = 10, 4
"""A column with fewer values that tell the outcome is more likely another name for the outcome.
The second figure applies if every value has the same number of rows."""
PAIRED = 8
"""Pairs are tried among this many first columns."""
COINCIDENCE = 1e-3
"""Outcomes that would agree by chance less often than this are taken to be repeated."""


class Rounds(NamedTuple):
    """Row t belongs to round `codes[t]`. If `timed`, rounds are numbered in the order of time."""

    codes: Integers
    timed: bool = False


@dataclass(frozen=True)
class Dependence:
    """What the user said about the rows: the rank of each one's time, and the code of its event.

    The rows of one event make one round. So do the events of one time, unless they are
    `independent`. An event takes place at the time of its last row. `found_in` names the column
    that gave the events, if the user did not.
    """

    times: Integers | None = None
    events: Integers | None = None
    independent: bool = False
    found_in: str | None = None

    @property
    def pools_groups(self) -> bool:
        """Whether it is known which rows of different groups are about the same event."""
        return self.independent or (self.events is not None and self.found_in is None)

    def repeated(self, copies: int, rows: int) -> "Dependence":
        """The same for so many copies of a log, one after the other, which share their outcomes."""
        events = np.arange(rows) if self.events is None and self.independent else self.events
        tiled = [own if own is None else np.tile(own, copies) for own in (self.times, events)]
        return replace(self, times=tiled[0], events=tiled[1])

    def rounds(self, size: int) -> Rounds:
        if (times := self.times) is not None and self.events is None and not self.independent:
            return Rounds(times, timed=True)
        events = np.arange(size) if self.events is None else self.events
        if times is None:
            return Rounds(events)
        if self.events is not None:
            np.maximum.at(last := np.zeros(events.max() + 1, np.int64), events, times)
            times = last[events]
        return Rounds(times * size + events if self.independent else times, timed=True)

    def assumptions(self, grouped: bool, rounds: int) -> str:
        """The hypothesis that is tested, in words."""
        sharing = ["an event"] * (self.events is not None)
        sharing += ["a time"] * (self.times is not None and not self.independent)
        past = "rows" if self.pools_groups or not grouped else "rows of that group"
        sentences = [
            f"The hypothesis is that the mean outcome is the forecast, given the forecast"
            f"{', the group' * grouped} and the earlier {past}"
            f"{', whatever their order in the log' * (self.times is None)}."
        ]
        if grouped:
            sentences.append("This asks more than calibration on the whole log.")
        if grouped and not self.pools_groups:
            sentences.append(
                "Groups may repeat each other's events, so each is tested alone; "
                "--event adds a test of them all together."
            )
        if self.found_in is not None:
            sentences.append(
                f"The outcomes show that rows with the same {self.found_in} are about one event; "
                "if they are not, drop that column or name the true events with --event."
            )
        if sharing:
            sentences.append(
                f"Rows that share {' or '.join(sharing)} count once, so the evidence is that of "
                f"{rounds:,} rows."
            )
        if "a time" in sharing:
            sentences.append("If the events of one time are unrelated, --independent adds power.")
        if self.events is None:
            sentences.append("If other rows are about one event, name its column with --event.")
        return " ".join(sentences)


def repeated_events(keys: Mapping[str, Integers], y: Floats) -> dict[str, Integers]:
    """The columns of codes whose values look like events, and the first such pair of the others.

    `y` holds columns of outcomes. A pair is named as "day and city".
    """
    found = {name: codes for name, codes in keys.items() if _repeats_events(codes, y)}
    others = [(name, codes) for name, codes in keys.items() if name not in found]
    for (one, first), (two, second) in combinations(others[:PAIRED], 2):
        if _repeats_events(codes := renumbered(first * (second.max() + 1) + second), y):
            return found | {f"{one} and {two}": codes}
    return found


def measures_outcome(values: Floats, y: Floats) -> bool:
    """Whether a threshold on these values gives an outcome, as millimetres of rain do."""
    for outcomes in y:
        low, high = values[outcomes == 0], values[outcomes == 1]
        if len(low) and len(high) and (low.max() < high.min() or high.max() < low.min()):
            return True
    return False


def _repeats_events(codes: Integers, y: Floats) -> bool:
    """Whether the rows of one code always share their outcome, or always sum to 1 as the two sides
    of a match do, and chance does not explain it.
    """
    sizes = np.bincount(codes)
    repeated = sizes[sizes > 1]
    panel = len(repeated) >= FEWEST_IN_PANEL and np.ptp(repeated) == 0
    if len(repeated) < FEWEST_EVENTS and not panel:
        return False
    for outcomes in y:
        own, counts = codes, sizes
        if (gaps := np.isnan(outcomes)).any():
            own, outcomes = codes[~gaps], outcomes[~gaps]
            counts = np.bincount(own)
        sums = np.bincount(own, outcomes)
        means = sums / np.maximum(counts, 1)
        if all(np.allclose(outcomes[block], means[own[block]]) for block in blocks(len(own))):
            chance = np.sum((np.unique(outcomes, return_counts=True)[1] / len(own)) ** 2)
            if chance ** (len(own) - np.count_nonzero(counts)) <= COINCIDENCE:
                return True
        elif len(repeated) >= FEWEST_EVENTS and np.allclose(sums[counts > 1], 1):
            return True
    return False


def renumbered(codes: Integers) -> Integers:
    """The rank of each code among those that occur. Codes are not negative."""
    return ranked(codes)[0]


def ranked(codes: Integers) -> tuple[Integers, Integers]:
    """The codes `renumbered`, and those that occur, in order."""
    if (top := codes.max(initial=0)) > 8 * len(codes):
        return np.unique(codes, return_inverse=True)[::-1]
    occurs = np.zeros(top + 1, bool)
    occurs[codes] = True
    ranks = np.cumsum(occurs, dtype=codes.dtype) - 1
    return codes if occurs.all() else ranks[codes], np.flatnonzero(occurs)
