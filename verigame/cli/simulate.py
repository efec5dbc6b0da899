"""`verigame simulate`: play a strategy against Nature, and print the measures of the run."""

import math
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verigame.cli.inputs import Guard
from verigame.cli.output import (
    AsJson,
    Plot,
    Scheduler,
    Seed,
    StallLimit,
    draw,
    print_json,
    require_picture,
    require_writable,
    show,
)
from verigame.cli.reading import Decimal, Header, RowNames, Totals
from verigame.cli.supervisor import delegate
from verigame.errors import InputError, LimitError, require_positive, whole
from verigame.printing import text
from verigame.writing import write_whole

if TYPE_CHECKING:
    from verigame.model.numbers import Rationals
    from verigame.play.runs import Run


def command(
    file: Annotated[
        str, typer.Argument(help="A game file, or a name from `solve --list`.", show_default=False)
    ],
    strategy: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Such as regret-matching, Hedge:rate=0.1, or MODULE:NAME for your own.",
            show_default="the best for the game",
        ),
    ] = None,
    nature: Annotated[
        str,
        typer.Option(
            "--nature",
            metavar="NATURE",
            help="uniform, iid:0.3,0.7, fixed:0,1,1, adversary, or a strategy on the columns.",
        ),
    ] = "uniform",
    stages: Annotated[str, typer.Option(metavar="N", help="Such as 5000 or 1e6.")] = "10000",
    runs: Annotated[int, typer.Option(help="Independent runs to average over.")] = 1,
    header: Header = None,
    row_names: RowNames = None,
    totals: Totals = None,
    decimal: Decimal = None,
    plot: Plot = None,
    measure: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What to draw, such as swap-regret, distance or payoff."),
    ] = None,
    csv: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each run's measures at stages 1, 2, 5, 10, …"),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes for the runs of a learner in plain Python.")
    ] = None,
    scheduler: Scheduler = None,
    stall_limit: StallLimit = 60,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Play a strategy on the rows of a game, and measure it at the last stage."""
    require_positive(stall_limit=stall_limit)
    delegate(math.inf if scheduler else stall_limit, "raise --stall-limit", pulses=True)
    require_writable(csv, ".csv", keep=file)
    require_picture(plot, csv, keep=file)
    if measure and not plot:
        raise InputError("--measure says what to draw; give --plot FILE too")
    import numpy as np

    from verigame.cli import players
    from verigame.files.games import load
    from verigame.model.numbers import rational
    from verigame.play.executors import cluster
    from verigame.play.simulation import simulate
    from verigame.strategies.choice import strategy_for

    count = rational(stages.replace("_", ""), "stages")
    horizon = whole(int(count) if count.denominator == 1 else stages, "stages")
    problem = load(file, header=header, row_names=row_names, totals=totals, decimal=decimal)
    game, guard = problem.game, Guard(csv, plot)
    with redirect_stdout(sys.stderr), cluster(scheduler) as executor:  # A user's learner may print.
        rows = strategy_for(problem) if strategy is None else players.strategy(strategy, problem)
        columns = players.nature(nature, problem)
        guard.check()
        if measure := measure and measure.replace("-", "_"):
            from verigame.report.plot_runs import measures

            measures(game, problem.target or getattr(rows, "target", None), measure)
        run = simulate(
            game,
            rows,
            columns,
            stages=horizon,
            runs=runs,
            seed=seed,
            checkpoints=None if plot or csv else (),
            target=problem.target,
            workers=workers,
            executor=executor,
        )
    if not all(np.isfinite(values).all() for values in (run.payoff, *run.measures.values())):
        raise LimitError("the sums of payoffs overflow a float; rescale the payoffs")
    guard.check()
    _print(run, strategy or players.spelt(rows), nature, seed, as_json, problem.reward)
    if csv:
        from verigame.report.spreadsheets import csv_text

        write_whole(csv, csv_text(run.table()))
    draw(plot, run, measure=measure)


def _print(
    run: "Run", strategy: str, nature: str, seed: int, as_json: bool, reward: "Rationals | None"
) -> None:
    game, runs, horizon = run.game, len(run.weights), int(run.stages[-1])
    last = {name: values[:, -1] for name, values in ({"payoff": run.payoff} | run.measures).items()}
    if reward is not None:
        last["reward"] = last["payoff"].reshape(runs, -1) @ reward.floats
    played = {
        "row_frequencies": run.row_frequencies[:, -1].mean(axis=0),
        "column_frequencies": run.column_frequencies[:, -1].mean(axis=0),
    }
    if as_json:
        means = {name: values.mean(axis=0) for name, values in last.items()}
        request = {"strategy": strategy, "stages": horizon, "runs": runs, "seed": seed}
        return print_json(request | means | played)

    over = f", mean of {runs} runs ± standard error" * (runs > 1)
    lines = {}
    for name, values in last.items():
        lines[name] = ", ".join(
            f"{v.mean():.6g}" + (f" ± {v.std(ddof=1) / runs**0.5:.2g}" if runs > 1 else "")
            for v in values.reshape(runs, -1).T
        )
    for (name, law), names in zip(played.items(), (game.rows, game.columns), strict=True):
        lines[name] = ", ".join(f"{n}: {p:.4g}" for n, p in zip(names, law, strict=True) if p)
    show(text(f"{strategy} against {nature}, at stage {horizon:,}{over}"))
    for name, line in lines.items():
        show(text(f"  {name.replace('_', ' '):{max(map(len, lines))}}  {line}"))
