"""Sharing checks among workers so that neighbours, which use the same lemmas and the same compiled
code, mostly run in the same process."""

from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from typing import TypeVar

Key = TypeVar("Key")
Result = TypeVar("Result")

AHEAD = 2
"""A worker holds this many jobs, so that it never waits for the next."""


def in_stretches(
    workers: Sequence[Executor], jobs: Mapping[Key, Callable[[], Result]]
) -> Generator[tuple[Key, Future[Result]], None, None]:
    """Give each worker a stretch of the jobs, and yield each job as it ends.

    Two neighbouring workers move towards each other. One that runs out takes from the far end of
    the longest stretch that is left.
    """
    keys, count = list(jobs), len(workers)
    cuts = [len(keys) * place // count for place in range(count + 1)]
    stretches = [deque(keys[cuts[k] : cuts[k + 1]][:: (-1) ** k]) for k in range(count)]
    running: dict[Future[Result], tuple[Key, int]] = {}

    def feed(k: int) -> None:
        if longest := max(stretches, key=len):
            key = stretches[k].popleft() if stretches[k] else longest.pop()
            try:
                future = workers[k].submit(jobs[key])
            except BrokenExecutor as error:
                (future := Future()).set_exception(error)
            running[future] = key, k

    for k in [*range(count)] * AHEAD:
        feed(k)
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            key, k = running.pop(future)
            feed(k)
            yield key, future
