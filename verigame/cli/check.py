"""`verigame check`: test a user's learner against a guarantee."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from verigame.cli.inputs import Guard
from verigame.cli.output import (
    AsJson,
    Plot,
    Seed,
    draw,
    print_json,
    require_picture,
    require_writable,
    show,
)
from verigame.cli.reading import Decimal, Header, RowNames, Totals
from verigame.cli.statuses import FAILED, UNDECIDED, described
from verigame.cli.supervised import tell
from verigame.cli.supervisor import Unfinished, delegate
from verigame.errors import InputError, require_positive, whole
from verigame.printing import text

if TYPE_CHECKING:
    from verigame.checking.check import CheckReport

GRACE = 2.0
"""The search gets so many seconds past the time limit to stop by itself, and say what it tried."""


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
            help="A strategy's name (Hedge, Exp3:gamma=0.1) or MODULE:NAME. By default "
            "NAME.guarantee, else MODULE.guarantee, else a generous bound on external regret."
        ),
    ] = None,
    game: Annotated[
        str | None, typer.Option(metavar="GAME", help="Play this game file or named game.")
    ] = None,
    actions: Annotated[list[int] | None, typer.Option(help="A number of actions to try.")] = None,
    payoff_range: Annotated[
        tuple[float, float] | None, typer.Option(help="The lowest and the highest payoff.")
    ] = None,
    stages: Annotated[
        float, typer.Option(metavar="N", help="The length of the longest runs.")
    ] = 100_000,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="Give up after so much CPU time.")
    ] = 120,
    workers: Annotated[
        int | None, typer.Option(help="The number of processes. By default, one for each core.")
    ] = None,
    same_as: Annotated[
        str | None, typer.Option(help="Compare the learner with this strategy or MODULE:NAME.")
    ] = None,
    feedback: Annotated[
        str | None, typer.Option(help="With --same-as: payoffs, reward, outcome or signal.")
    ] = None,
    act: Annotated[
        str | None, typer.Option(help="The learner's method that returns an action.")
    ] = None,
    mix: Annotated[
        str | None, typer.Option(help="The learner's method that returns a law.")
    ] = None,
    observe: Annotated[
        str | None, typer.Option(help="The learner's method that takes the feedback.")
    ] = None,
    losses: Annotated[
        bool, typer.Option("--losses", help="The learner expects losses, and not payoffs.")
    ] = False,
    delay: Annotated[int, typer.Option(help="Feedback comes so many stages late.")] = 0,
    adversary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODULE:NAME",
            help="An adversary of your own: a table of payoffs, or a function.",
        ),
    ] = None,
    level: Annotated[float, typer.Option(help="The chance of a false alarm.")] = 1e-6,
    save: Annotated[Path | None, typer.Option(help="Write a counterexample here.")] = None,
    replay: Annotated[Path | None, typer.Option(help="Play only this counterexample.")] = None,
    header: Header = None,
    row_names: RowNames = None,
    totals: Totals = None,
    decimal: Decimal = None,
    plot: Plot = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Search for a play on which a learner breaks its guarantee."""
    require_positive(time_limit=time_limit)
    if same_as and guarantee:
        raise InputError("--same-as and --guarantee are both given; give one")
    if feedback and not same_as:
        raise InputError("--feedback goes with --same-as; a guarantee names its own feedback")
    if replay and (delay or adversary):
        raise InputError("a counterexample holds its own delay and adversary; drop those options")
    try:
        delegate(time_limit + GRACE, "look for a call that never returns, or raise --time-limit")
    except Unfinished as end:
        if end.phase not in ("loading", "playing"):
            raise
        _unfinished(str(end), end.crashed and end.phase == "playing", as_json)
    require_writable(save, keep=(game, replay))
    require_picture(plot, save, keep=(game, replay))
    from verigame.checking.check import check, replayed
    from verigame.checking.counterexamples import Counterexample
    from verigame.cli.loading import load_object
    from verigame.cli.players import resolve
    from verigame.files.games import load
    from verigame.learners.foreign import adapt

    problem, guard = None, Guard(save, plot)
    if game is not None:
        problem = load(game, header=header, row_names=row_names, totals=totals, decimal=decimal)
    try:
        with redirect_stdout(sys.stderr):
            make, held_to, notes = resolve(learner, guarantee, same_as, feedback, problem)
            if act or mix or observe or losses:
                make = adapt(make, act=act, mix=mix, observe=observe or "observe", losses=losses)
            own = [load_object(name) for name in adversary or ()]
            guard.check()
            tell("phase", "playing")
            if replay is None:
                report = check(
                    make,
                    held_to,
                    seed=seed,
                    game=problem.game if problem else None,
                    actions=actions,
                    payoff_range=payoff_range,
                    stages=whole(stages, "stages"),
                    level=level,
                    time_limit=time_limit,
                    delay=delay,
                    adversaries=own,
                    workers="auto" if workers is None else workers,
                )
            elif notes:
                raise InputError("a replay needs the guarantee that was broken; pass --guarantee")
            else:
                report = replayed(Counterexample.load(replay), make, held_to, str(replay))
    except SystemExit as error:
        _unfinished(f"your code exited: {described(error)}", False, as_json)
    guard.check()
    _print(report, notes, as_json)
    found = report.counterexample
    if found and save:
        found.save(save)
    if found:
        with redirect_stdout(sys.stderr):
            draw(plot, found, learner=make, guarantee=held_to)
    elif plot:
        print(text(f"there is no counterexample, so {plot} was not written"), file=sys.stderr)
    if not report.passed:
        raise typer.Exit(FAILED if found else UNDECIDED)


def _print(report: "CheckReport", notes: list[str], as_json: bool) -> None:
    if not as_json:
        return show(text(report), *(f"  ({note})" for note in notes))
    fields = {"passed": report.passed, "verdict": report.verdict, "closest": report.closest}
    saved = report.counterexample.as_json() if report.counterexample else None
    texts = {"tried": [*notes, *report.tried], "hints": list(report.hints)}
    print_json(fields | texts | {"counterexample": saved})


def _unfinished(cause: str, invalid: bool, as_json: bool) -> NoReturn:
    """Give the verdict on a search that did not come back."""
    from verigame.checking.check import CheckReport
    from verigame.checking.counterexamples import Verdict

    verdict = Verdict.INVALID if invalid else Verdict.INCONCLUSIVE
    _print(CheckReport(verdict, None, (cause,), None), [], as_json)
    raise typer.Exit(FAILED if invalid else UNDECIDED)
