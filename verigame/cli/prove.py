"""`verigame prove`: prove a user's learner from its code."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verigame.cli.check import GRACE
from verigame.cli.inputs import Guard
from verigame.cli.output import AsJson, Seed, print_json, require_writable, show
from verigame.cli.statuses import FAILED, UNDECIDED, described
from verigame.cli.supervised import tell
from verigame.cli.supervisor import Unfinished, delegate
from verigame.errors import require_positive, whole
from verigame.printing import text

if TYPE_CHECKING:
    from verigame.proving.prove import ProofReport

LEAN_TIME = 3600.0
"""Lean has its own limit on each file. The command allows it so many seconds in all."""


def command(
    learner: Annotated[
        str,
        typer.Argument(
            metavar="MODULE:NAME",
            help="A strategy, or a class or function that makes a learner from a Setting.",
        ),
    ],
    guarantee: Annotated[
        str | None,
        typer.Option(
            help="A strategy's name (Hedge) or MODULE:NAME, with the same default as in check."
        ),
    ] = None,
    invariant: Annotated[
        str | None,
        typer.Option(
            metavar="MODULE:NAME",
            help="The invariant from which to prove a new algorithm. By default "
            "MODULE.invariant, if there is one; `none` leaves that out.",
        ),
    ] = None,
    payoff_range: Annotated[
        tuple[float, float], typer.Option(help="The lowest and the highest payoff.")
    ] = (0.0, 1.0),
    least_actions: Annotated[
        int, typer.Option(help="Prove the bound only for at least so many actions.")
    ] = 1,
    lean: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Write the theorem there in Lean, and have it checked."
        ),
    ] = None,
    stages: Annotated[
        float,
        typer.Option(
            metavar="N",
            help="The most stages in a run of the search for a counterexample, which comes first.",
        ),
    ] = 100_000,
    time_limit: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="The time for that search, and again for the proof."),
    ] = 120,
    save: Annotated[
        Path | None, typer.Option(help="Write the counterexample, if one is found.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Prove a learner's bound on regret, for every number of actions and every horizon."""
    require_positive(time_limit=time_limit)
    try:
        delegate(
            2 * (time_limit + GRACE) + LEAN_TIME * bool(lean),
            "look for a call that never returns, or raise --time-limit",
        )
    except Unfinished as end:
        if end.phase not in ("loading", "playing"):
            raise
        _end(_unfinished(str(end)), [], as_json)
    require_writable(save)
    from verigame.cli.loading import load_object
    from verigame.cli.players import beside, resolve
    from verigame.proving.prove import prove

    guard = Guard(save)
    try:
        with redirect_stdout(sys.stderr):
            make, held_to, notes = resolve(learner, guarantee, None, None, None)
            if not invariant:
                own = beside(learner, "invariant")
            else:
                own = None if invariant == "none" else load_object(invariant)
            guard.check()
            tell("phase", "playing")
            report = prove(
                make,
                held_to,
                invariant=own,
                payoff_range=payoff_range,
                least_actions=least_actions,
                lean=lean,
                seed=seed,
                stages=whole(stages, "stages"),
                time_limit=time_limit,
            )
    except SystemExit as error:
        report, notes = _unfinished(f"your code exited: {described(error)}"), []
    guard.check()
    if report.counterexample and save:
        report.counterexample.save(save)
    _end(report, notes, as_json)


def _unfinished(cause: str) -> "ProofReport":
    from verigame.checking.check import CheckReport
    from verigame.checking.counterexamples import Verdict
    from verigame.proving.prove import ProofReport, ProofVerdict

    tested = CheckReport(Verdict.INCONCLUSIVE, None, (cause,), None, finished=False)
    return ProofReport(ProofVerdict.UNPROVED, tested, cause)


def _end(report: "ProofReport", notes: list[str], as_json: bool) -> None:
    if as_json:
        keys = "proved", "verdict", "theorem", "legend", "reason", "kernel_checked"
        found = report.counterexample.as_json() if report.counterexample else None
        print_json(
            {key: getattr(report, key) for key in keys} | {"notes": notes, "counterexample": found}
        )
    else:
        show(text(report), *(f"  ({note})" for note in notes))
    if not report.proved:
        raise typer.Exit(FAILED if report.verdict == "refuted" else UNDECIDED)
