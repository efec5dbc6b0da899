"""`verigame audit`: calibration or regret, from a user's own log."""

from dataclasses import asdict
from typing import Annotated, Literal

import typer

from verigame.cli.output import AsJson, Plot, draw, print_json, require_picture
from verigame.cli.reading import DateFormat, Decimal, ExactLabels, Totals
from verigame.cli.statuses import FAILED
from verigame.errors import InputError
from verigame.printing import text


def _column(description: str) -> object:
    return typer.Option(metavar="COLUMN", help=description, show_default=False)


def command(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="A CSV, gzip or Parquet file with a header, or - for standard input.",
            show_default=False,
        ),
    ],
    forecast: Annotated[
        list[str] | None,
        _column(
            "The probabilities. Repeat it for classes, for a --panel, or with --outcome to pool."
        ),
    ] = None,
    outcome: Annotated[
        list[str] | None, _column("What happened: 1, 0, 0.5 for a tie, or the true label.")
    ] = None,
    predicted: Annotated[str | None, _column("The label that the forecast is about.")] = None,
    panel: Annotated[
        bool,
        typer.Option("--panel", help="Take each --forecast for a forecaster of the one --outcome."),
    ] = False,
    by: Annotated[str | None, _column("Test calibration within each group of rows.")] = None,
    order: Annotated[
        str | None,
        _column("The date or number that orders the rows. Rows with the same time count once."),
    ] = None,
    event: Annotated[
        list[str] | None,
        _column("The event that a row forecasts. Rows about the same event count once."),
    ] = None,
    independent: Annotated[
        bool,
        typer.Option(
            "--independent",
            help="Assume that rows with the same time, or in different groups, are independent.",
        ),
    ] = False,
    bins: Annotated[int, typer.Option(help="The number of bins, of equal width.")] = 10,
    closed: Annotated[
        Literal["left", "right"], typer.Option(help="Which end belongs to each bin.")
    ] = "left",
    level: Annotated[
        float, typer.Option(help="The largest chance of rejecting calibrated forecasts.")
    ] = 0.05,
    percent: Annotated[
        bool, typer.Option("--percent", help="Read the forecasts as percentages.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with status 1 if calibration is rejected.")
    ] = False,
    action: Annotated[str | None, _column("For regret: the action played.")] = None,
    payoff: Annotated[
        list[str] | None, _column("For regret: the payoff of an action. Repeat it for each.")
    ] = None,
    skip_missing: Annotated[
        bool,
        typer.Option(
            "--skip-missing", help="Leave out, and count, rows with no forecast or outcome."
        ),
    ] = False,
    decimal: Decimal = None,
    date_format: DateFormat = None,
    totals: Totals = None,
    exact_labels: ExactLabels = False,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Audit a log: the calibration of its forecasts, or the regret of its actions."""
    require_picture(plot, keep=file)
    from verigame.auditing.audit import audit, audit_regret

    calibration = forecast, outcome, predicted, panel, by, order, event, independent, date_format
    if action and payoff and not (any(calibration) or percent or strict):
        regrets = audit_regret(
            action, payoff, file, skip_missing=skip_missing, decimal=decimal, totals=totals
        )
        print_json(asdict(regrets)) if as_json else print(text(regrets))
        return draw(plot, regrets)
    if not forecast or not outcome or action or payoff:
        raise InputError(
            "give --forecast and --outcome to audit calibration, or else, without the options of "
            "calibration, --action and one --payoff for each action to audit regret"
        )
    result = audit(
        forecast,
        outcome,
        file,
        predicted=predicted,
        panel=panel,
        by=by,
        order=order,
        event=event,
        independent=independent,
        bins=bins,
        closed=closed,
        level=level,
        percent=percent,
        skip_missing=skip_missing,
        decimal=decimal,
        date_format=date_format,
        totals=totals,
        exact_labels=exact_labels,
    )
    print_json(asdict(result)) if as_json else print(text(result))
    draw(plot, result)
    if strict and result.rejected:
        raise typer.Exit(FAILED)
