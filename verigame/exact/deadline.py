"""Time limits that a search and everything it calls can share."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from numbers import Real

from verigame.errors import InputError, VerigameError


class OutOfTime(VerigameError):
    """A deadline passed. Whoever set it catches this and reports what is known."""


class Deadline:
    """The moment `seconds` from now on the wall clock; never, if `seconds` is None."""

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not (isinstance(seconds, Real) and seconds >= 0):
            raise InputError(f"the time limit is {seconds!r}; give a number of seconds, at least 0")
        self.seconds = math.inf if seconds is None else float(seconds)
        self._end = time.monotonic() + self.seconds

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def at_least(self, seconds: float) -> "Deadline":
        """The deadline with the same start, and a limit of no less than `seconds`."""
        later = copy(self)
        later.seconds = max(self.seconds, seconds)
        later._end += max(seconds - self.seconds, 0)
        return later

    @contextmanager
    def watching(self) -> Iterator["Deadline"]:
        """Within this block, the reading and conversion of large arrays keep to the deadline."""
        token = _watching.set(self)
        try:
            yield self
        finally:
            _watching.reset(token)

    def check(self, ahead: float = 0) -> None:
        """Raise `OutOfTime` if the moment has passed, or would during `ahead` more seconds."""
        if time.monotonic() + ahead >= self._end:
            raise OutOfTime(f"the time limit of {self.seconds:g} s is too short; allow more time")


NEVER = Deadline()
_watching = ContextVar("deadline", default=NEVER)


def watcher() -> Deadline:
    """The deadline of the innermost `watching` block, for code that is not handed one."""
    return _watching.get()
