"""`sweep`: simulations over a grid of parameters, as one tidy table."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from verigame.errors import InputError, LimitError
from verigame.learners.feedback import FeedbackOrName
from verigame.play.checkpoints import Checkpoints
from verigame.play.progress import Progress
from verigame.play.runs import Run
from verigame.play.simulation import Case, simulate_each
from verigame.printing import Printable
from verigame.report.spreadsheets import csv_text, stacked
from verigame.writing import write_whole

MAX_CASES = 100_000
_COLUMNS = r"run|stage|distance|payoff(_\d+)?|(external|internal|swap)_regret"


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Printable):
    """`runs[values]` is the `Run` at those values of the `parameters`, or at their labels.

    >>> case = lambda rate: (vg.Game([[1, 0], [0, 1]]), vg.Hedge(rate), vg.Adversary())
    >>> vg.sweep(case, {"rate": [0.1, 1]}, stages=2).table()["rate"]
    [0.1, 0.1, 1, 1]
    """

    parameters: tuple[str, ...]
    runs: Mapping[tuple[Any, ...], Run]

    def table(self) -> dict[str, list[Any]]:
        """Columns for `pandas.DataFrame`, with a row for each case, run and checkpoint.

        A measure that makes no sense in a case is NaN there.
        """
        tables = {
            values: {name: column.tolist() for name, column in run.table().items()}
            for values, run in self.runs.items()
        }
        return stacked(self.parameters, tables)

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        write_whole(path, csv_text(self.table()))

    def __repr__(self) -> str:
        return f"Sweep({len(self.runs)} cases over {', '.join(self.parameters)})"


def sweep(
    case: Callable[..., Case],
    grid: Mapping[str, Iterable[Any]],
    *,
    stages: int,
    runs: int = 1,
    seed: int = 0,
    checkpoints: Checkpoints = None,
    target: Any = None,
    feedback: FeedbackOrName | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
) -> Sweep:
    """`simulate(*case(**parameters))` for each combination of the values in `grid`.

    `case` returns a game, a strategy and a nature. A parameter has a list of values, or a dict from
    labels to values. Every case gets the same `seed`, so that cases compare on the same draws.
    `stages`, `runs`, `checkpoints`, `target`, `feedback`, `workers`, `executor` and `progress` are
    as in `simulate`.

    >>> case = lambda rate: (vg.Game([[1, 0], [0, 1]]), vg.Hedge(rate), vg.Adversary())
    >>> vg.sweep(case, {"rate": [0.1, 1]}, stages=10)
    Sweep(2 cases over rate)
    """
    axes = {name: _labelled(name, values) for name, values in grid.items()}
    labels = list(islice(product(*axes.values()), MAX_CASES + 1))
    if len(labels) > MAX_CASES:
        raise LimitError(f"the grid has over {MAX_CASES:,} cases; give fewer values")
    cases = [
        case(**{n: axes[n][label] for n, label in zip(axes, row, strict=True)}) for row in labels
    ]
    for found in cases:
        if not (isinstance(found, tuple | list) and len(found) == 3):
            raise InputError(f"case returned {found!r}; return (game, strategy, nature)")
    options = stages, runs, seed, checkpoints, target, feedback, workers, executor, progress
    return Sweep(tuple(axes), dict(zip(labels, simulate_each(cases, *options), strict=True)))


def _labelled(name: str, values: Iterable[Any]) -> Mapping[Any, Any]:
    if re.fullmatch(_COLUMNS, name):
        raise InputError(f"the table has its own column {name!r}; rename that parameter")
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} is {values!r}; give a list of values")
    listed = list(values)
    try:
        labelled = values if isinstance(values, Mapping) else {value: value for value in listed}
    except TypeError:
        raise InputError(f"{name} has values that need labels; give a dict of them") from None
    if not 0 < len(listed) == len(labelled):
        raise InputError(f"{name} has no value, or the same one twice; list each once")
    return labelled
