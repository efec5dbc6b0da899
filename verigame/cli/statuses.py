"""Exit statuses, and the one place where an exception becomes one."""

import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path

import typer

from verigame.checking.budget import is_library
from verigame.cli import loading
from verigame.errors import VerigameError
from verigame.printing import text

FAILED, BAD_INPUT, UNDECIDED, INTERNAL = 1, 2, 3, 4
INTERRUPTED, CLOSED_PIPE = 130, 141
"""What a shell reports for SIGINT and SIGPIPE."""


class Ended(BaseException):
    """Carries a command's status past typer, which would turn several exceptions into 1."""

    def __init__(self, status: int) -> None:
        self.status = status


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, raising `Ended` in place of any other exception but a usage error."""

    @wraps(command)
    def run(**options: object) -> None:
        try:
            try:
                command(**options)
            finally:
                if sys.stdout:
                    sys.stdout.flush()
        except typer.BadParameter:
            raise
        except BaseException as error:
            raise Ended(status_of(error)) from None

    return run


def status_of(error: BaseException) -> int:
    """The exit status for `error`, which is explained on standard error if it needs to be."""
    if isinstance(error, typer.Exit):
        return error.exit_code
    if isinstance(error, KeyboardInterrupt | typer.Abort):
        return INTERRUPTED
    if isinstance(error, BrokenPipeError):
        _discard_output()
        return CLOSED_PIPE
    status = BAD_INPUT
    if isinstance(error, VerigameError):
        message = str(error)
    elif isinstance(error, MemoryError):
        message = "out of memory; ask for less, or free some"
    elif isinstance(error, OSError) and error.errno and not loading.used():
        message = str(error)
        _discard_output()
    elif loading.used():
        message = f"running your code raised {described(error)}"
    else:
        trace = "".join(traceback.format_exception(error))
        status, message = INTERNAL, f"verigame itself failed; please report this\n{trace}"
    with suppress(OSError):
        print(f"error: {text(message)}", file=sys.stderr)
    return status


def described(error: BaseException) -> str:
    """The exception, and the last line of the user's own files that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not is_library(frame.filename)] or frames
    where = "".join(f" ({Path(frame.filename).name}:{frame.lineno})" for frame in own[-1:])
    return f"{type(error).__name__}: {error}{where}"


def _discard_output() -> None:
    """Python flushes standard output again as it exits, and a failure there changes the status."""
    if sys.__stdout__ and sys.stdout == sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())
