"""`table`: a result as columns, for pandas and for CSV. pandas is imported on demand."""

from __future__ import annotations

from dataclasses import fields
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from verigame.analysis.logs.audit import Audit, Group
from verigame.analysis.logs.regrets import RegretAudit
from verigame.analysis.logs.reliability import Reliability
from verigame.claims.results import Verification
from verigame.errors import InputError, VerigameError
from verigame.play.runs import Run, tidy
from verigame.report.measures import REGRETS, Played, cases, names_of, values_of
from verigame.report.spreadsheets import Columns, stacked

if TYPE_CHECKING:
    from verigame.report.latex import Table


def table(result: object, *, summary: bool = False, total: bool = False) -> Table:
    """`result` as a pandas DataFrame, whose `to_latex()` is ready for a paper.

    - What `simulate`, `Bandit.play`, `self_play` or `sweep` returns has a row for each run and
      checkpoint. Its `summary` is the mean of each measure at the last stage, with its standard
      error in a column ending in `_se`. With `total`, measures are sums over the stages.
    - What `verify` returns has a row for each claim. Its summary counts them by chapter.
    - What `audit` returns has a row for each bin, its `groups` one for each group, and what
      `audit_regret` returns one for each action. The summary of an audit holds its scores.
    - A dict from labels to such results gives their rows in turn, with a column `label`.
    - A DataFrame gets the same `to_latex`, which some operations of pandas, such as `agg`, lose.

    >>> game, nature = vg.Game([[1, 0], [0, 1]]), vg.Fixed([0])
    >>> run = vg.simulate(game, vg.RegretMatching(), nature, stages=10)
    >>> table({"matching": run}, summary=True, total=True)[["label", "total_external_regret"]]
          label  total_external_regret
    0  matching                    0.5
    """
    if find_spec("pandas") is None:
        raise VerigameError("tables need pandas; install it with: pip install pandas")
    from pandas import DataFrame

    from verigame.report.latex import Table

    if isinstance(result, DataFrame) and not (summary or total):
        return Table(result)
    return Table(columns(result, summary=summary, total=total))


def columns(result: object, *, summary: bool = False, total: bool = False) -> Columns:
    """The columns of `table`, by name."""
    keys, parts = cases(result)
    if parts.get(()) is not result:
        tables = {key: columns(part, summary=summary, total=total) for key, part in parts.items()}
        return stacked(keys, tables)
    if isinstance(result, Played):
        return _of_play(result, summary, total)
    if total:
        raise InputError("total= is for simulated play; leave it out")
    if isinstance(result, Verification):
        return _of_claims(result, summary)
    if isinstance(result, Reliability):
        return _of_forecasts(result, summary)
    if isinstance(result, RegretAudit):
        return _of_actions(result, summary)
    if isinstance(result, tuple) and all(isinstance(group, Group) for group in result):
        return _fields(result, *(own.name for own in fields(Group) if own.repr))
    raise InputError(
        f"there is no table of a {type(result).__name__}; give what simulate, Bandit.play, "
        "self_play, sweep, verify, audit or audit_regret returns, or a dict of them by their labels"
    )


def _of_play(played: Played, summary: bool, total: bool) -> Columns:
    names = [*played.measures, "payoff"] if isinstance(played, Run) else names_of(played)
    measures = {"total_" * total + name: values_of(played, name, total) for name in names}
    rows = tidy(played.stages, measures)
    if not summary:
        return {name: column.tolist() for name, column in rows.items()}
    last = rows.pop("stage") == played.stages[-1]
    runs = len(rows.pop("run")[last])
    means: Columns = {"runs": [runs], "stage": [int(played.stages[-1])]}
    for name, column in rows.items():
        means[name] = [float(column[last].mean())]
        means[f"{name}_se"] = [float(column[last].std(ddof=1)) / runs**0.5 if runs > 1 else np.nan]
    return means


def _of_claims(report: Verification, summary: bool) -> Columns:
    if summary:
        counts = report.counts_by_chapter
        statuses = next(iter(counts.values()))
        by_status = {str(status): [own[status] for own in counts.values()] for status in statuses}
        return {"chapter": list(counts), **by_status}
    return {
        **_fields(report.claims, "id", "section"),
        "status": [str(claim.status) for claim in report],
        "checks": [", ".join(dict.fromkeys(c.kind for c in claim.checks)) for claim in report],
        "errata": [", ".join(dict.fromkeys(e.id for e in claim.errata)) for claim in report],
        **_fields(report.claims, "kernel_checked"),
    }


def _of_forecasts(scores: Reliability, summary: bool) -> Columns:
    if not summary:
        return _fields(scores.table, "low", "high", "count", "forecast", "outcome")
    test = ("p_value", "rejected") if isinstance(scores, Audit) else ()
    return _fields((scores,), "count", "brier", "calibration_error", "calibration_regret", *test)


def _of_actions(audit: RegretAudit, summary: bool) -> Columns:
    if summary:
        return _fields((audit,), "count", "payoff", *REGRETS)
    gains = np.array(audit.table)
    return {
        "action": list(audit.actions),
        "plays": list(audit.plays),
        "regret": gains.max(axis=1).tolist(),
        "better": [audit.actions[row.argmax()] if row.max() > 0 else None for row in gains],
    }


def _fields(rows: tuple[Any, ...], *names: str) -> Columns:
    return {name: [getattr(row, name) for row in rows] for name in names}
