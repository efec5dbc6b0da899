"""A process and its descendants: how much time they take, and how to end them all."""

import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

TICK = 0.1
"""How often the processes are looked at, in seconds."""
FAREWELL = 1.0
"""So many seconds pass between asking a process to end and killing it."""


class Family:
    """The process `pid` and every descendant seen so far, even if its parent has since died."""

    def __init__(self, pid: int) -> None:
        import psutil

        self._root = psutil.Process(pid)
        self._cpu = {self._root: 0.0}
        self._looked = time.monotonic()

    def spent(self) -> float:
        """The seconds since the last call that the family spent computing or asleep.

        Time spent waiting for a core is left out, so the machine's load makes no difference.
        Processes that compute side by side count once.
        """
        import psutil

        now, busiest, ready = time.monotonic(), 0.0, False
        elapsed, self._looked = now - self._looked, now
        for process in self._members():
            with suppress(psutil.Error):
                used = sum(process.cpu_times()[:2])
                busiest = max(busiest, used - self._cpu[process])
                self._cpu[process] = used
                ready = ready or _wants_a_core(process)
        if ready or (busiest and sys.platform != "linux"):
            return min(busiest, elapsed)
        return min(elapsed, 2 * TICK)  # A longer gap means that this process was held up too.

    def end(self) -> None:
        """Ask the first process to end, so that it can tidy up, and then end the others."""
        for group in (self._members()[:1], self._members()):
            others = [process for process in group if process.pid != os.getpid()]
            for stop in ("terminate", "kill"):
                _stop(others, stop)

    def _members(self) -> list["Process"]:
        import psutil

        with suppress(psutil.Error):
            for child in self._root.children(recursive=True):
                self._cpu.setdefault(child, 0.0)
        self._cpu = {p: used for p, used in self._cpu.items() if p is self._root or alive(p)}
        return list(self._cpu)


def alive(process: "Process") -> bool:
    import psutil

    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def _stop(processes: list["Process"], method: str) -> None:
    import psutil

    for process in filter(alive, processes):
        with suppress(psutil.Error):
            getattr(process, method)()
    end = time.monotonic() + FAREWELL
    while any(map(alive, processes)) and time.monotonic() < end:
        time.sleep(TICK / 10)


def _wants_a_core(process: "Process") -> bool:
    """Only Linux tells. Elsewhere a process is asleep if it has used no CPU since the last look."""
    import psutil

    if sys.platform != "linux":
        return False
    states = (psutil.Process(thread.id).status() for thread in process.threads())
    return any(state in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) for state in states)
