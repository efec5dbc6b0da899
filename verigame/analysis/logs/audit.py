"""The audit of a log of forecasts: its scores, and the test of its calibration."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from verigame.analysis.logs.betting import p_value
from verigame.analysis.logs.dependence import Dependence, Rounds, renumbered
from verigame.analysis.logs.layout import aligned
from verigame.analysis.logs.reliability import (
    Bin,
    Reliability,
    Side,
    VectorScores,
    reliability,
    vector_scores,
)
from verigame.errors import InputError, LimitError
from verigame.model.numbers import Floats, Integers
from verigame.printing import Printable

MAX_GROUPS = 10_000
_SHOWN = 20
_WIDTH = 31


class Labels(NamedTuple):
    """A column of text: row t holds names[codes[t]]."""

    codes: Integers
    names: Sequence[str]


class Forecasts(NamedTuple):
    """Forecasts and their outcomes, as arrays of columns x rows. NaN marks a missing value.

    Without `classes`, each column forecasts an event of its own. With them, the columns of a row
    make one law on those classes.
    """

    p: Floats
    y: Floats
    classes: tuple[str, ...] = ()

    @property
    def known(self) -> NDArray[np.bool_]:
        """Which cells hold both a forecast and its outcome."""
        return np.asarray(~(np.isnan(self.p) | np.isnan(self.y)))

    def stacked(self, names: Sequence[str]) -> tuple[Forecasts, Labels]:
        """The columns one after the other, and the name of the column that each row came from."""
        if len(set(names)) < len(names):
            raise InputError("two forecasters have one name; rename a column")
        source = np.repeat(np.arange(len(names)), self.p.shape[1])
        return Forecasts(self.p.reshape(1, -1), self.y.reshape(1, -1)), Labels(source, names)

    def top_label(self) -> Forecasts:
        """The probability of the likeliest class, and whether it came. Ties go to the first."""
        top = self.p.argmax(axis=0)[None]  # NaN counts as the largest, so a gap stays a gap.
        return Forecasts(np.take_along_axis(self.p, top, 0), np.take_along_axis(self.y, top, 0))


@dataclass(frozen=True)
class Group(Printable):
    """One inspection rule: the rows with a given label, and their scores as in `Reliability`.

    `forecast` and `outcome` are their means. `p_value` already allows for the other tests.
    """

    name: str
    count: int
    brier: float
    calibration_error: float
    forecast: float
    outcome: float
    p_value: float
    rejected: bool
    table: tuple[Bin, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Audit(Reliability):
    """The scores of a forecaster and the test of its calibration, overall and in each group.

    Under `assumptions`, a calibrated forecaster is `rejected`, anywhere, with probability `level`
    at most. Not being rejected is no proof of calibration. `skipped` counts the pairs left out on
    request. For laws on several classes, `vector` scores the whole law, and the other scores are
    those of the top label.

    The scores are those of `Reliability`, on so many `bins`, each `closed` on one side. `p_value`
    is the least over the whole log and its `groups`.

    >>> result = vg.audit([0.1] * 20, [0, 1] * 10)
    >>> round(result.calibration_error, 2), result.rejected
    (0.4, True)
    """

    bins: int
    closed: Side
    p_value: float
    level: float
    rejected: bool
    groups: tuple[Group, ...]
    skipped: int
    assumptions: str
    vector: VectorScores | None = None

    def __str__(self) -> str:
        parts = self.decomposition
        skipped = f" ({self.skipped:,} skipped for a missing value)" if self.skipped else ""
        verdict = "rejected" if self.rejected else "not rejected"
        p = f"p = {self.p_value:.3g}" if self.p_value > 1e-99 else "p < 1e-99"
        lines = [
            *([str(self.vector), "", "By the top label:"] if self.vector else []),
            f"Forecasts           {self.count:,}{skipped}",
            f"Brier score         {self.brier:.6f}",
            f"  + reliability     {parts.reliability:.6f}",
            f"  - resolution      {parts.resolution:.6f}",
            f"  + uncertainty     {parts.uncertainty:.6f}",
            f"  + within bins    {parts.within_bins: z.6f}",
            f"Calibration error   {self.calibration_error:.6f}",
            f"Calibration regret  {self.calibration_regret:.6f}",
            "",
            *aligned(
                ["bin", "count", "forecast", "outcome", "| forecast, o outcome, from 0 to 1"],
                [self._bin_cells(row) for row in self.table],
            ),
            "",
            *self._group_lines(),
            f"Calibration is {verdict} at level {self.level:g} (anytime-valid {p}).",
            "",
            textwrap.fill(self.assumptions, 80),
        ]
        return "\n".join(lines)

    def _bin_cells(self, row: Bin) -> list[str]:
        opening = "[" if self.closed == "left" or row.low == 0 else "("
        closing = "]" if self.closed == "right" or row.high == 1 else ")"
        said, seen = (round(x * (_WIDTH - 1)) for x in (row.forecast, row.outcome))
        line = ["-" if min(said, seen) < k < max(said, seen) else "." for k in range(_WIDTH)]
        line[said], line[seen] = "|", "o"
        span = f"{opening}{row.low:.4g}, {row.high:.4g}{closing}"
        return [span, f"{row.count:,}", f"{row.forecast:.4f}", f"{row.outcome:.4f}", "".join(line)]

    def _group_lines(self) -> list[str]:
        worst = sorted(self.groups, key=lambda group: (group.p_value, -group.count))[:_SHOWN]
        rows = [
            [
                g.name or "(blank)",
                f"{g.count:,}",
                *(f"{x:.4f}" for x in (g.forecast, g.outcome, g.brier, g.calibration_error)),
                f"{g.p_value:.3g}",
                "rejected" * g.rejected,
            ]
            for g in worst
        ]
        lines = aligned(["group", "count", "forecast", "outcome", "Brier", "error", "p", ""], rows)
        if len(self.groups) > _SHOWN:
            lines.append(f"... the {_SHOWN} least p-values of {len(self.groups):,} groups")
        return [*lines, ""] if rows else []


def audit_forecasts(
    log: Forecasts, by: Labels | None, dependence: Dependence, bins: int, closed: Side, level: float
) -> Audit:
    """Score the pooled columns of a log, and test each of them under each inspection rule.

    The rules are the groups and, unless the groups may repeat each other's events, the whole log.
    A law on classes is tested by its top label and as a whole. These tests may depend on each
    other in any way, so they share `level` equally.
    """
    if not 0 < level < 1:
        raise InputError(f"level is {level}; give a probability between 0 and 1, such as 0.05")
    scored = log.top_label() if log.classes else log
    p, y, known = scored.p, scored.y, scored.known
    if not known.any():
        raise InputError("no row has both a forecast and its outcome")
    members = _members(by, known) if by else {}
    pooled = not members or (dependence.pools_groups and len(members) > 1)
    rounds, tests = dependence.rounds(p.shape[1]), (pooled + len(members)) * len(p)

    complete = known.all()  # Then the whole log is used without a copy.
    positions = np.arange(0 if complete else p.shape[1])

    def p_values(rows: Integers | slice) -> Iterator[float]:
        for k, present in enumerate(known):
            kept = rows if complete else positions[rows][present[rows]]
            own = Rounds(rounds.codes[kept], rounds.timed)
            yield p_value(p[k, kept][None], y[k, kept][None], own)
        if log.classes:
            yield p_value(log.p[:, kept], log.y[:, kept], own)

    def test(rows: Integers | slice) -> float:
        return min(1.0, tests * (2 if log.classes else 1) * min(p_values(rows)))

    def score(rows: Integers | slice) -> Reliability:
        kept = ... if complete else known[:, rows]
        return reliability(p[:, rows][kept].ravel(), y[:, rows][kept].ravel(), bins, closed)

    def group(name: str, rows: Integers) -> Group:
        own, value = score(rows), test(rows)
        mean = sum(row.count * row.forecast for row in own.table) / own.count
        scores = own.count, own.brier, own.calibration_error, mean, own.base_rate
        return Group(name, *scores, value, value <= level, own.table)

    scores, vector = score(slice(None)), None
    if log.classes:
        vector = vector_scores(log.classes, log.p[:, known[0]], log.y[:, known[0]], bins, closed)
    groups = tuple(group(*member) for member in sorted(members.items()))
    least = min([test(slice(None)) if pooled else 1.0, *(g.p_value for g in groups)])
    used = rounds.codes if complete else rounds.codes[known.any(axis=0)]
    return Audit(
        **vars(scores),
        bins=int(bins),
        closed=closed,
        p_value=least,
        level=level,
        rejected=least <= level,
        groups=groups,
        skipped=p.size - scores.count,
        assumptions=dependence.assumptions(bool(members), int(renumbered(used).max()) + 1),
        vector=vector,
    )


def weaker_evidence(first: Audit, second: Audit) -> Audit:
    """`second`, with the larger of each p-value. It is valid if either test of the log is."""
    pairs = zip(first.groups, second.groups, strict=True)
    groups = tuple(max(pair, key=lambda group: group.p_value) for pair in pairs)
    value = max(first.p_value, second.p_value)
    return replace(second, p_value=value, rejected=value <= second.level, groups=groups)


def _members(by: Labels, known: NDArray[np.bool_]) -> dict[str, Integers]:
    """The rows of each group that hold a known pair, in order."""
    if len(by.names) > MAX_GROUPS:
        raise LimitError(f"there are {len(by.names):,} groups; the limit is {MAX_GROUPS:,}")
    order = np.argsort(by.codes.astype(np.int16), kind="stable")  # A radix sort.
    order = order[known[:, order].any(axis=0)]
    ends = np.bincount(by.codes[order], minlength=len(by.names)).cumsum()
    parts = zip(by.names, np.split(order, ends[:-1]), strict=True)
    return {name: rows for name, rows in parts if len(rows)}
