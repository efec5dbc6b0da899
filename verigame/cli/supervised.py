"""The child process in which a command runs users' code. `supervisor` is the other side.

The child's standard output is a pipe. It keeps that pipe for messages, each a line of JSON, and
points descriptor 1 at standard error, so that nothing else can get into a report.
"""

import io
import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import TextIO

from verigame.cli.processes import Family, alive

ORPHAN_POLL = 0.5
"""How often, in seconds, the child makes sure that its supervisor still runs."""

_pipe: TextIO | None = None
_report: "_Report | None" = None


class _Report(io.StringIO):
    """Stands for the supervisor's standard output, to which each flush sends what was written."""

    def __init__(self, terminal: bool, encoding: str) -> None:
        super().__init__()
        self._terminal, self._encoding = terminal, encoding

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._encoding

    def isatty(self) -> bool:
        return self._terminal

    def flush(self) -> None:
        if written := self.getvalue():
            tell("output", written)
            self.seek(0)
            self.truncate()


def stdout() -> TextIO:
    """Where a command prints its report."""
    return _report or sys.stdout


def tell(kind: str, value: object) -> None:
    """Send a message to the supervisor, if there is one."""
    if _pipe:
        print("", json.dumps([kind, value]), sep="\n", file=_pipe, flush=True)


def serve(supervisor: int, terminal: bool, encoding: str) -> None:
    """Run the command in `sys.argv` for the process `supervisor`."""
    global _pipe, _report
    from verigame.cli import run

    _pipe, _report = os.fdopen(os.dup(1), "w"), _Report(terminal, encoding)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # Ctrl-C goes to the supervisor alone, which answers it with SIGTERM.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with, args=(supervisor,), daemon=True).start()
    own, status = os.getpid(), run()
    if os.getpid() == own:  # A process that the user's code forked has no say.
        with suppress(OSError):
            tell("status", status)


def _end_with(supervisor: int) -> None:
    """A supervisor that is killed outright cannot end this process, so it ends itself."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(supervisor)
        while alive(process):
            time.sleep(ORPHAN_POLL)
    Family(os.getpid()).end()
    os._exit(128 + signal.SIGTERM)
