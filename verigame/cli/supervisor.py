"""Running a command in a child process, so that users' code cannot take the report down with it.

The child, in `supervised`, sends three kinds of message: a `phase` that it enters, `output` for
the report, and its final `status`. The time allowed starts afresh at each message, and nothing is
timed until the child loads code of the user's.
"""

import json
import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, NoReturn

import typer

from verigame.cli.processes import TICK, Family
from verigame.errors import VerigameError

TIDYING = 5.0
"""Exit handlers and threads get so many seconds once the child has given its status."""
WRITING = 60.0
"""After the report, pictures and files get at least so many seconds."""

_START = (
    "import json, sys; sys.path[:], *given = json.loads(sys.argv.pop(1)); "
    "from verigame.cli.supervised import serve; serve(*given)"
)
_arguments: list[str] | None = None


class Unfinished(VerigameError):
    """The child gave no status. It `crashed` by its own doing, or else hung or was killed."""

    def __init__(self, cause: str, crashed: bool, phase: str | None) -> None:
        super().__init__(cause)
        self.crashed, self.phase = crashed, phase


@contextmanager
def supervising(arguments: list[str]) -> Iterator[None]:
    """Within this, `delegate` runs the command line `arguments` in a child.

    A program that has replaced `sys.stdout` is embedding the command, and keeps it in its process.
    """
    global _arguments
    _arguments = arguments if sys.stdout is sys.__stdout__ and sys.stdout else None
    try:
        yield
    finally:
        _arguments = None


def delegate(limit: float, remedy: str, *, pulses: bool = False) -> None:
    """Run the current command in a child and exit as it says. In the child, just return.

    Raises `Unfinished` if the child dies, or spends `limit` seconds computing or asleep without a
    message; `remedy` then says what to do. With `pulses`, progress in the work counts as a message.
    """
    if _arguments is None:
        return
    with ExitStack() as stack:
        environment, pulse = dict(os.environ), None
        if pulses:
            from tempfile import TemporaryDirectory

            pulse = Path(stack.enter_context(TemporaryDirectory()), "pulse")
            pulse.touch()
            environment["VERIGAME_PULSE"] = str(pulse)
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) is signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, _signalled))
        given = json.dumps([sys.path, os.getpid(), sys.stdout.isatty(), sys.stdout.encoding])
        line = [sys.executable, *_interpreter_options(), "-c", _START, given, *_arguments]
        # Descriptors stay open, since a shell may have named an input /dev/fd/63.
        child = subprocess.Popen(line, stdout=subprocess.PIPE, env=environment, close_fds=False)
        family = Family(child.pid)
        stack.callback(child.poll)
        stack.callback(family.end)
        raise typer.Exit(_follow(child, family, limit, remedy, pulse))


def _follow(
    child: "subprocess.Popen[bytes]", family: Family, limit: float, remedy: str, pulse: Path | None
) -> int:
    """Print the child's report as it comes, and return its status."""
    messages = SimpleQueue[Any]()
    reader = threading.Thread(target=_read, args=(child.stdout, messages), daemon=True)
    reader.start()
    phase, status, allowed, spent, beat = None, None, math.inf, 0.0, 0
    while spent <= allowed:
        if dead := child.poll() is not None:
            reader.join(10 * TICK)  # A process that the child forked may hold the pipe open.
        spent += family.spent()
        if pulse and beat != (beat := pulse.stat().st_mtime_ns):
            spent = 0
        try:
            kind, value = messages.get(not dead, TICK)
        except Empty:
            if dead:
                break
            continue
        spent = 0
        if kind == "output":
            print(value, end="", flush=True)
            phase, allowed = "reported", max(allowed, WRITING)
        elif kind == "phase":
            phase, allowed = value, limit
        elif kind == "status":
            status, allowed = value, TIDYING
        else:  # The pipe has closed, so the child is about to end.
            with suppress(subprocess.TimeoutExpired):
                child.wait(TICK)
    if status is not None:
        return int(status)
    if (code := child.returncode) is None:
        raise Unfinished(f"your code did not finish in the time allowed; {remedy}", False, phase)
    if code >= 0:
        raise Unfinished(f"your code ended the process, with status {code}", True, phase)
    cause = signal.strsignal(-code)
    if -code in (signal.SIGKILL, signal.SIGTERM):
        raise Unfinished(f"the process was ended ({cause}), perhaps for memory", False, phase)
    raise Unfinished(f"the interpreter crashed ({cause})", True, phase)


def _read(pipe: IO[bytes], messages: "SimpleQueue[Any]") -> None:
    # A daemon thread must not hold the lock of a buffered file while Python exits.
    with open(os.dup(pipe.fileno()), "rb") as lines:
        pipe.close()
        for line in lines:
            with suppress(ValueError, TypeError):  # Start-up scripts may print before the child.
                kind, value = json.loads(line)
                messages.put((kind, value))
    messages.put(("closed", None))


def _signalled(number: int, _: object) -> NoReturn:
    raise typer.Exit(128 + number)


def _interpreter_options() -> list[str]:
    """This interpreter's options, and -P so that no file in the current folder shadows a module."""
    options = ["-P", *["-O"] * sys.flags.optimize, *["-B"] * sys.dont_write_bytecode]
    return options + ["-Xutf8"] * sys.flags.utf8_mode + [f"-W{rule}" for rule in sys.warnoptions]
