"""The command line. Each command has a module, which imports its machinery only when it runs."""

import sys
from importlib import import_module
from io import TextIOWrapper

import typer

from verigame.cli import loading
from verigame.cli.placeholders import Command, Group
from verigame.cli.statuses import CLOSED_PIPE, FAILED, Ended, guarded, status_of
from verigame.cli.supervisor import supervising

COMMANDS = ("verify", "check", "prove", "solve", "recheck", "simulate", "audit")

app = typer.Typer(
    cls=Group,
    help="Verify learning in repeated games: approachability, calibration and regret.",
    epilog="Exit status: 0 nothing failed, 1 a check failed, 2 bad input, 3 undecided, "
    "4 an internal error.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)
for name in COMMANDS:
    app.command(name, cls=Command)(guarded(import_module(f"{__name__}.{name}").command))


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # Formulas must not crash a narrow encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    with supervising(sys.argv[1:]):
        sys.exit(run())


def run() -> int:
    """Run the command in `sys.argv`, and return its exit status."""
    loading.forget()
    try:
        app(prog_name="verigame")
    except Ended as end:
        return end.status
    except SystemExit as end:  # After help or a usage error. typer gives 1 for a closed pipe.
        return CLOSED_PIPE if end.code == FAILED else int(end.code or 0)
    except BaseException as error:
        return status_of(error)
    return 0
