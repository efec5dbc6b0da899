"""A limit on CPU time, so that a loaded machine gives the same verdict as a quiet one."""

import math
import signal
import sysconfig
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic, thread_time
from types import FrameType

OVERRUN = 0.5
"""One call may run so many CPU seconds past the limit before it is taken to be stuck."""
RETRY = 0.01
"""A stuck call is looked at this often, in CPU seconds, until it is safe to interrupt."""
LONGEST_TIMER = 1e8
"""Some systems refuse a timer of more seconds."""


class Expired(BaseException):
    """Not an Exception, so that a learner's own `except Exception` lets it through."""


class Budget:
    """So many `seconds` of this thread's CPU time, from now."""

    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds = seconds
        self._end, self._earliest = thread_time() + seconds, monotonic() + seconds
        self._interrupts = False

    def check(self) -> None:
        """Raise `Expired` if the budget is spent. Call it where stopping leaves nothing undone."""
        if monotonic() < self._earliest:  # This clock is cheaper to read, and never the slower.
            return
        if (left := self.left()) <= 0:
            raise Expired
        self._earliest = monotonic() + left

    def left(self) -> float:
        return self._end - thread_time()

    def spend(self, seconds: float) -> None:
        """Count CPU time that another process spent for this thread, and then `check`."""
        self._end, self._earliest = self._end - seconds, self._earliest - seconds
        self.check()
        if self._interrupts:
            self._set_timer()

    def _set_timer(self) -> tuple[float, float]:
        delay = min(max(self.left(), 0) + OVERRUN, LONGEST_TIMER)
        return signal.setitimer(signal.ITIMER_VIRTUAL, delay, RETRY)

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        """Also raise `Expired` inside a call of the user's code that does not return.

        This takes a signal, so it does nothing on Windows or outside the main thread.
        """
        main = threading.current_thread() is threading.main_thread()
        # A handler that was installed from C reads as None, and could not be put back.
        if not (main and hasattr(signal, "setitimer")) or (
            signal.getsignal(signal.SIGVTALRM) is None
        ):
            yield
            return

        def interrupt(_: int, frame: FrameType | None) -> None:
            if frame and self.left() <= -OVERRUN and _safe_to_unwind(frame):
                raise Expired

        handler = signal.signal(signal.SIGVTALRM, interrupt)
        timer, self._interrupts = self._set_timer(), True
        try:
            yield
        finally:
            self._interrupts = False
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, handler)
            signal.setitimer(signal.ITIMER_VIRTUAL, *timer)


def is_library(file: str) -> bool:
    """Whether this source file belongs to Python, to verigame or to an installed package."""
    path = Path(file)
    homes = Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1]
    installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return installed or file.startswith("<frozen") or any(map(path.is_relative_to, homes))


def _safe_to_unwind(innermost: FrameType) -> bool:
    """Whether the user's code is running, with no import or library between it and the search.

    The package that the search called into counts as the user's, even if it is installed.
    """
    calls: list[tuple[str, str]] = []
    for frame, _ in traceback.walk_stack(innermost):
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(f"{__package__}."):
            break
        calls.append((module.partition(".")[0], frame.f_code.co_filename))
    if not calls or calls[0][0] == "verigame":
        return False
    ours = "verigame", calls[-1][0]
    return all(
        not file.startswith("<frozen") and (package in ours or not is_library(file))
        for package, file in calls
    )
