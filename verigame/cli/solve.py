"""`verigame solve`: the exact answers for one game."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from verigame.cli.output import (
    AsJson,
    Plot,
    draw,
    print_json,
    require_picture,
    require_writable,
)
from verigame.cli.reading import Decimal, Header, RowNames, Totals
from verigame.cli.statuses import UNDECIDED
from verigame.errors import InputError
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.printing import in_full, text

if TYPE_CHECKING:
    from verigame.analysis.solution import Solution
    from verigame.model.catalog import Problem
    from verigame.model.games import Game
    from verigame.model.incomplete import IncompleteGame


def command(
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="GAME",
            help="A TOML, JSON, CSV, Parquet or .nfg file, or a shipped game's name.",
        ),
    ] = None,
    certificate: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a proof of the answers, for `recheck`."),
    ] = None,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="Give up after so long, with status 3.")
    ] = 20,
    width: Annotated[
        str | None,
        typer.Option(metavar="NUMBER", help="How far apart the bounds on the best reward may be."),
    ] = None,
    names: Annotated[bool, typer.Option("--list", help="List the shipped games.")] = False,
    header: Header = None,
    row_names: RowNames = None,
    totals: Totals = None,
    decimal: Decimal = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Find a game's value, class and best responses, decide its target, and bound its reward."""
    if names or file is None:
        if plot or certificate:
            raise InputError("there is no game to solve; give a file, or a name from solve --list")
        return _list(as_json)
    require_writable(certificate, keep=file)
    require_picture(plot, certificate, keep=file)
    from verigame.analysis.solution import GRACE, solve_by
    from verigame.files.games import read
    from verigame.files.nfg import StrategicForm
    from verigame.model.catalog import Problem

    deadline = Deadline(time_limit)
    try:
        with deadline.at_least(GRACE).watching():
            contents = read(
                file, header=header, row_names=row_names, totals=totals, decimal=decimal
            )
            problem = contents.problem() if isinstance(contents, StrategicForm) else contents
    except OutOfTime:
        if as_json:
            unknown = "shape", "rows", "columns", "fingerprint", "value", "strategy"
            print_json(dict.fromkeys(unknown) | {"undecided": ["reading"]})
        _give_up("reading the file", time_limit)
    if certificate and not isinstance(problem, Problem):
        raise InputError("a game with states has no certificate; leave out --certificate")
    if plot:
        from verigame.report.plot_games import require_drawable

        require_drawable(problem.game if isinstance(problem, Problem) else problem)
    with deadline.at_least(GRACE).watching():
        description = _description(problem)
    solution = solve_by(deadline, problem, width=width)
    if as_json:
        in_full(print_json, description | _fields(solution))
    else:
        print(text(problem))
        for key, name in ("fingerprint", "game"), ("target_fingerprint", "target"):
            if description.get(key):
                print(f"Fingerprint of the {name}: {description[key]}")
        print(f"\n{text(solution)}")
    if certificate and isinstance(problem, Problem):
        _certify(certificate, problem.game, solution)
    if plot and (solution.value or solution.concavification or solution.decision is not None):
        draw(plot, solution)
    elif plot:
        print(text(f"nothing was decided, so {plot} was not written"), file=sys.stderr)
    if solution.undecided:
        _give_up(" and ".join(solution.undecided), time_limit)


def _give_up(missing: str, time_limit: float) -> NoReturn:
    print(f"undecided after {time_limit:g} s: {missing}; raise --time-limit", file=sys.stderr)
    raise typer.Exit(UNDECIDED)


def _description(problem: "Problem | IncompleteGame") -> dict[str, object]:
    """The JSON keys that say what was read. Those that take work are null if time ran out."""
    from verigame.model.incomplete import IncompleteGame

    if isinstance(problem, IncompleteGame):
        rows, columns = (list(map(str, range(size))) for size in problem.states.shape[1:])
        return {"shape": problem.states.shape, "rows": rows, "columns": columns}
    game, target = problem.game, problem.target
    fields: dict[str, object] = {
        "shape": game.payoffs.shape,
        "rows": game.rows,
        "columns": game.columns,
    }
    if problem.reward is not None:
        fields["reward"] = problem.reward
    facts: dict[str, Callable[[], object]] = {"fingerprint": lambda: game.fingerprint}
    if target is not None:
        facts["target_fingerprint"] = lambda: target.fingerprint
    if game.opponent is not None:
        facts["zero_sum"] = lambda: game.zero_sum
    for key, fact in facts.items():
        fields[key] = None
        with suppress(OutOfTime):
            fields[key] = fact()
    return fields


def _certify(path: Path, game: "Game", solution: "Solution") -> None:
    from verigame.analysis.certificates import write_certificate

    decision = None if "approachable" in solution.undecided else solution.decision
    answers = solution.value, solution.responses, decision, solution.best_reward
    if all(answer is None for answer in answers):
        return print(text(f"nothing was decided, so {path} was not written"), file=sys.stderr)
    write_certificate(path, game, *answers)
    if not game.zero_sum:
        print(
            "the certificate holds player 1's payoffs alone, and proves their maximin",
            file=sys.stderr,
        )


def _list(as_json: bool) -> None:
    from verigame.model.catalog import GAMES

    if as_json:
        return print_json({"games": {name: problem.title for name, problem in GAMES.items()}})
    print("Give a file, or one of these games:")
    for name, problem in GAMES.items():
        note = "" if problem.game.scalar or problem.target else " (no target, so nothing to solve)"
        print(f"  {name:{max(map(len, GAMES))}}  {problem.title}{note}")


def _fields(solution: "Solution") -> dict[str, object]:
    """The JSON object. A key that applies is present, and null if time ran out."""
    fields: dict[str, object] = dict.fromkeys(solution.undecided)
    if "value" in fields:
        fields["strategy"] = None
    if best := solution.value:
        fields |= {"value": best.value, "strategy": best.strategy, "nature": best.nature}
    if kind := solution.classification:
        fields |= {"class": kind.name, "pair": kind.pair, "pareto": kind.pareto}
    if cells := solution.responses:
        sites = cells.diagram.sites.exact.reshape(cells.forms.shape)
        columns = cells.responses, cells.floors, sites, cells.diagram.weights
        keys = "strategy", "floor", "site", "weight"
        rows = zip(*columns, strict=True)
        fields["responses"] = [dict(zip(keys, row, strict=True)) for row in rows]
        fields["signal_names"] = cells.game.signal_names
    if (decision := solution.decision) is not None:
        fields |= {
            "approachable": decision.approachable,
            "excludable": decision.excludable,
            "margin": decision.margin,
            "witness": decision.witness and vars(decision.witness),
        }
    if solution.reward is not None:
        most = solution.best_reward
        fields["best_reward"] = most and (most.lower, most.upper)
    if bounds := solution.concavification:
        fields |= {
            "value": bounds.value,
            "bounds": (bounds.lower, bounds.upper),
            "non_revealing": bounds.non_revealing,
            "splitting": [{"weight": weight} | vars(play) for weight, play in bounds.splitting],
            "ceiling": bounds.ceiling,
        }
    return fields | {"undecided": solution.undecided}
