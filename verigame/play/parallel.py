"""Runs in batches, on threads, local processes or any executor, with the same results on each."""

import math
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from threading import Event
from time import perf_counter
from typing import TypeAlias

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

from verigame.errors import InputError
from verigame.learners.memory import MEMORY
from verigame.model.numbers import Integers
from verigame.play.executors import cores, in_worker, processes, submitted
from verigame.play.matches import Match, Tables
from verigame.play.progress import Advance, Progress, pulse, reporting

Batch: TypeAlias = tuple[Match, range]

THREADS_PAY = 2000
"""Compiled runs of fewer stages spend too much of their time holding Python's lock."""
PROCESSES_PAY = 3.0
"""The seconds that local processes must stand to save, since they take one or two to start."""


def play_all(
    matches: Sequence[Match],
    marks: Integers,
    runs: int,
    executor: Executor | None,
    progress: Progress,
) -> list[Tables]:
    """The tables of each match."""
    if not (executor is None or isinstance(executor, Executor)):
        raise InputError(
            f"executor is a {type(executor).__name__}; give a concurrent.futures.Executor, "
            "such as client.get_executor() with Dask"
        )
    with reporting(progress, len(matches) * runs * int(marks[-1]), "playing") as advance:
        work = _Work(marks, runs, advance)
        if isinstance(executor, ThreadPoolExecutor):
            work.on_threads(executor, [m for m in matches if not m.entangled], 256)
        elif executor is not None:
            work.on_workers(executor, work.left(matches, 256))
        elif len(matches) * runs > 1:
            work.on_cores(matches)
        for batch in work.left(matches, 1):
            work.here(batch)
    return [work.joined(match) for match in matches]


@dataclass(frozen=True)
class _Work:
    """Each run's tables are filed once, under its match and its batch."""

    marks: Integers
    runs: int
    advance: Advance
    done: defaultdict[Match, dict[range, Tables]] = field(default_factory=lambda: defaultdict(dict))

    def left(self, matches: Sequence[Match], pieces: int) -> list[Batch]:
        """The runs not yet played, in about so many `pieces`."""
        size, batches = -(-self.runs * len(matches) // pieces), list[Batch]()
        for match in matches:
            edges = sorted(edge for runs in self.done[match] for edge in (runs.start, runs.stop))
            for start, stop in zip([0, *edges[1::2]], [*edges[::2], self.runs], strict=True):
                batches += [
                    (match, range(r, min(r + size, stop))) for r in range(start, stop, size)
                ]
        return batches

    def joined(self, match: Match) -> Tables:
        done = self.done.pop(match)
        parts = [done[runs] for runs in sorted(done, key=lambda runs: runs.start)]
        return parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))

    def here(self, batch: Batch) -> float:
        """Returns the seconds that it took."""
        (match, runs), began = batch, perf_counter()
        self.done[match][runs] = match.play(self.marks, runs, self.advance)
        return perf_counter() - began

    def on_cores(self, matches: Sequence[Match]) -> None:
        """Plays what it pays to spread, and leaves the rest."""
        size = min(cores(), MEMORY // (2 * max(match.footprint for match in matches) + 1))
        if size < 2:
            return
        long = [m for m in matches if m.compilable and m.eager and m.horizon >= THREADS_PAY]
        # Each batch starts its learners anew, which costs as much as many stages.
        pieces = min(max(len(long) * self.runs * matches[0].horizon // 10**6, 4 * size), 32 * size)
        with ThreadPoolExecutor(size) as pool:
            self.on_threads(pool, [match for match in long if not match.entangled], pieces)
        alike = defaultdict[object, list[Match]](list)
        for match in matches:
            if not (match.compilable or in_worker()):
                alike[tuple(map(_code, match.players))].append(match)
        for group in alike.values():
            self.on_processes(group, size)

    def on_threads(self, pool: Executor, matches: Sequence[Match], pieces: int) -> None:
        stopped = Event()

        def advance(stages: int) -> None:
            if stopped.is_set():
                raise CancelledError
            self.advance(stages)

        for match in matches:  # In this thread, Ctrl-C can stop the compiler.
            match.compile(self.marks)
        jobs = {
            (match, runs): partial(match.play, self.marks, runs, advance)
            for match, runs in self.left(matches, pieces)
        }
        try:
            with submitted(pool, jobs) as finished:
                for (match, runs), future in finished:
                    self.done[match][runs] = future.result()
        finally:
            stopped.set()

    def on_workers(self, executor: Executor, batches: Sequence[Batch]) -> None:
        packed = {match: _pack(match) for match in dict(batches)}
        jobs = {batch: partial(_play, packed[batch[0]], self.marks, batch[1]) for batch in batches}
        with submitted(executor, jobs) as finished:
            for (match, runs), future in finished:
                self.done[match][runs] = future.result()
                self.advance(len(runs) * match.horizon)

    def on_processes(self, matches: Sequence[Match], size: int) -> None:
        """Plays two runs here, and the others in processes if that pays and changes nothing.

        Plain code may record what it sees, or draw from a global generator. So the second run must
        leave the players as it found them, and a new process must play it to the same bits.
        """
        count = len(matches) * self.runs
        if (saved := count - 3 - math.ceil((count - 2) / size)) < 1:
            return
        first, second = islice(((m, range(r, r + 1)) for m in matches for r in range(self.runs)), 2)
        if self.here(first) * saved < PROCESSES_PAY:
            return
        try:
            before = _pack([match.players for match in matches])
        except InputError:
            return
        slow = self.here(second) * saved >= PROCESSES_PAY
        (match, runs), batches = second, self.left(matches, 16 * size)
        with suppress(Exception), ExitStack() as stack:  # What a worker fails at is played here.
            if slow and before == _pack([match.players for match in matches]):
                pool = stack.enter_context(processes(size))
                again = pool.submit(_play, _pack(match), self.marks, runs).result()
                if all(map(np.array_equal, again, self.done[match][runs])):
                    self.on_workers(pool, batches)


def _code(player: object) -> object:
    return player if isinstance(player, type) else getattr(player, "__code__", type(player))


def _pack(value: object) -> bytes:
    """Lambdas and the classes of a script or a notebook travel too, and each job gets a copy."""
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise InputError(
            f"the players cannot be sent to another process ({error}); play without an executor"
        ) from error


def _play(packed: bytes, marks: Integers, runs: range) -> Tables:
    try:
        match: Match = cloudpickle.loads(packed)
    except (ImportError, AttributeError) as error:
        raise InputError(f"a worker lacks the players' code ({error}); install it there") from None
    return match.play(marks, runs, pulse)
