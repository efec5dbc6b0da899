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
    from verigame.model.numbers import Floats, Rationals
    from verigame.play.runs import Run


def command(
    file: Annotated[
        str,
        typer.Argument(
            metavar="GAME", help="A game file, or a name from `solve --list`.", show_default=False
        ),
    ],
    strategy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Such as regret-matching, Hedge:rate=0.1, or MODULE:NAME for your own. "
            "Repeat it to compare several. By default, the best shipped strategy for the game.",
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
    stages: Annotated[
        str, typer.Option(metavar="N", help="The length of a run, such as 5000 or 1e6.")
    ] = "10000",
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
    total: Annotated[
        bool, typer.Option("--total", help="In --plot and --csv, give sums in place of averages.")
    ] = False,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A name for each strategy in turn, in --plot and --csv."),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            help="Spread the runs over so many processes, as a learner in plain Python needs."
        ),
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
    if (total or label) and not (plot or csv):
        raise InputError(
            "--total and --label are for pictures and tables; give --plot or --csv too"
        )
    if label and len(label) != len(strategy or [None]):
        raise InputError("give one --label for each --strategy, or none")
    if len(labels := label or strategy or []) > len(set(labels)):
        raise InputError("two strategies have the same name; give each its own --label")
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
        chosen = [players.strategy(name, problem) for name in strategy or ()]
        chosen = chosen or [strategy_for(problem)]
        columns = players.nature(nature, problem)
        guard.check()
        if measure := measure and measure.replace("-", "_"):
            from verigame.report.measures import names_in, require_measure

            for rows in chosen:
                target = problem.target or getattr(rows, "target", None)
                require_measure(measure, names_in(game, target))
        played = [
            simulate(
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
            for rows in chosen
        ]
    if not all(
        np.isfinite(v).all() for run in played for v in (run.payoff, *run.measures.values())
    ):
        raise LimitError("the sums of payoffs overflow a float; rescale the payoffs")
    guard.check()
    named = list(zip(strategy or [players.spelt(chosen[0])], played, strict=True))
    if as_json:
        objects = [_fields(run, name, seed, problem.reward) for name, run in named]
        print_json(objects[0] if len(objects) == 1 else {"strategies": objects})
    else:
        show("\n\n".join(_report(run, name, nature, problem.reward) for name, run in named))
    result = dict(zip(labels, played, strict=True)) if label or len(played) > 1 else played[0]
    if csv:
        from verigame.report import spreadsheets, tables

        write_whole(csv, spreadsheets.csv_text(tables.columns(result, total=total)))
    draw(plot, result, measure=measure, total=total)


def _last(run: "Run", reward: "Rationals | None") -> dict[str, "Floats"]:
    """Each measure of each run at the last stage."""
    last = {name: values[:, -1] for name, values in ({"payoff": run.payoff} | run.measures).items()}
    if reward is not None:
        last["reward"] = last["payoff"].reshape(len(run.weights), -1) @ reward.floats
    return last


def _frequencies(run: "Run") -> dict[str, "Floats"]:
    return {
        "row_frequencies": run.row_frequencies[:, -1].mean(axis=0),
        "column_frequencies": run.column_frequencies[:, -1].mean(axis=0),
    }


def _fields(run: "Run", strategy: str, seed: int, reward: "Rationals | None") -> dict[str, object]:
    """The JSON object of one strategy."""
    request = {"strategy": strategy, "stages": int(run.stages[-1]), "runs": len(run.weights)}
    means = {name: values.mean(axis=0) for name, values in _last(run, reward).items()}
    return {**request, "seed": seed, **means, **_frequencies(run)}


def _report(run: "Run", strategy: str, nature: str, reward: "Rationals | None") -> str:
    game, runs, lines = run.game, len(run.weights), {}
    for name, values in _last(run, reward).items():
        lines[name] = ", ".join(
            f"{v.mean():.6g}" + (f" ± {v.std(ddof=1) / runs**0.5:.2g}" if runs > 1 else "")
            for v in values.reshape(runs, -1).T
        )
    for (name, law), names in zip(
        _frequencies(run).items(), (game.rows, game.columns), strict=True
    ):
        lines[name] = ", ".join(f"{n}: {p:.4g}" for n, p in zip(names, law, strict=True) if p)
    over = f", mean of {runs} runs ± standard error" * (runs > 1)
    width = max(map(len, lines))
    return text(
        f"{strategy} against {nature}, at stage {run.stages[-1]:,}{over}"
        + "".join(f"\n  {name.replace('_', ' '):{width}}  {line}" for name, line in lines.items())
    )
