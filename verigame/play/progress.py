"""Progress bars, and the signs of life that the command line's supervisor waits for."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from multiprocessing import current_process
from time import perf_counter
from typing import TypeAlias

Advance: TypeAlias = Callable[[int], object]
"""Called with the amount of work done since its last call."""
Progress: TypeAlias = Advance | bool
"""True for a bar in a terminal, False for silence, or a function of one's own."""

DELAY = 1.0
"""The bar appears after so many seconds."""

PULSE = 0.05
"""The least number of seconds between two signs of life."""

_nested = ContextVar("nested", default=False)
_pulse_file, _next_pulse = os.environ.get("VERIGAME_PULSE"), 0.0


def pulse(_: int = 0) -> None:
    """Show the command line's supervisor, from any local process, that the work advances."""
    global _next_pulse
    if _pulse_file and perf_counter() >= _next_pulse:
        _next_pulse = perf_counter() + PULSE
        with suppress(OSError):
            os.utime(_pulse_file)


@contextmanager
def reporting(progress: Progress, total: int, title: str) -> Iterator[Advance]:
    """What to call, from any thread, as the work advances. Work inside other work has no bar."""
    with ExitStack() as stack:
        tell: Advance = progress if callable(progress) else lambda amount: None
        terminal = sys.stderr and sys.stderr.isatty()
        main = threading.current_thread() is threading.main_thread()
        outermost = main and current_process().name == "MainProcess" and not _nested.get()
        if progress is True and terminal and outermost:
            tell = _bar(total, title, stack)
        stack.callback(_nested.reset, _nested.set(True))
        lock = threading.Lock()

        def advance(amount: int) -> None:
            pulse()
            with lock:
                tell(amount)

        yield advance


def _bar(total: int, title: str, stack: ExitStack) -> Advance:
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    bar = rich.progress.Progress(console=console, transient=True, redirect_stdout=False)
    task, shown, unseen = bar.add_task(title, total=total), perf_counter() + DELAY, 0

    def advance(amount: int) -> None:
        nonlocal shown, unseen
        unseen += amount
        if perf_counter() >= shown:  # An update costs more than a short run.
            bar.advance(task, unseen)
            shown, unseen = perf_counter() + 0.1, 0
            if not bar.live.is_started:
                stack.enter_context(bar)

    return advance
