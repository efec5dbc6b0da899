"""Keeping outputs off the files that a command reads, under whatever name or link."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from verigame.cli import loading
from verigame.errors import InputError


def require_distinct(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse an `output` that is one of the `inputs`, among which "-" is standard input."""
    if not output.exists():
        return
    own = output.stat()
    for name in filter(None, inputs):
        same = False
        with suppress(OSError, ValueError):
            same = os.path.samestat(own, os.fstat(0) if str(name) == "-" else os.stat(name))
        if same:
            raise InputError(f"{output} is the input's own file; give the output another name")


class Guard:
    """Watches what users' code imports and opens, since those files are inputs too.

    Make it before loading the code. Call `check` after loading, and again before writing.
    """

    def __init__(self, *outputs: Path | None) -> None:
        self._outputs = [output for output in outputs if output and output.exists()]
        self._opened: set[str] = set()
        if self._outputs:
            sys.addaudithook(self._notice)

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int) and not arguments[2] & os.O_WRONLY:
            self._opened.add(os.path.abspath(os.fsdecode(arguments[0])))

    def check(self) -> None:
        for output in self._outputs:
            require_distinct(output, self._opened | loading.sources())
