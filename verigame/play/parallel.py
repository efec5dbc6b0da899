"""Runs in batches, with the same results here, on threads, in processes or on any executor.

Compiled runs use threads by themselves. Work goes to other processes only when that is asked for.
"""

from collections.abc import Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import TypeAlias

import numpy as np

from verigame.compiler.lanes import LANES
from verigame.errors import InputError
from verigame.learners.memory import MEMORY
from verigame.model.numbers import Integers
from verigame.play.executors import chosen_executor, cores, packed, submitted, unpacked
from verigame.play.matches import Match, Tables
from verigame.play.progress import Advance, Progress, pulse, reporting

Batch: TypeAlias = tuple[Match, range]
Played: TypeAlias = dict[Batch, Tables]

THREADS_PAY = 2000
"""Compiled runs of fewer stages spend too much of their time holding Python's lock."""
BATCHES = 256
"""The batches for an executor of unknown size: enough to keep a cluster busy."""
LANES_PAY = 4 * 10**5
"""With this many stages in all, lanes save the time that they add to a first compilation."""
STARTING = 300
"""Starting a run by itself takes about as long as this many compiled stages."""


def play_all(
    matches: Sequence[Match],
    marks: Integers,
    runs: int,
    workers: int | None,
    executor: Executor | None,
    progress: Progress,
) -> list[Tables]:
    """The tables of each match."""
    played: Played = {}
    with (
        chosen_executor(workers, executor, len(matches) * runs) as pool,
        reporting(progress, len(matches) * runs * int(marks[-1]), "playing") as advance,
    ):
        threads = cores() if marks[-1] >= THREADS_PAY else 1
        takers = int(workers or (threads if executor is None else BATCHES))
        for match in matches:  # In this thread, Ctrl-C can stop the compiler.
            match.prepare(_lanes_pay(match, runs, len(matches) * runs, takers))
        if isinstance(pool, ThreadPoolExecutor):
            safe = [match for match in matches if not match.compiled or match.fits_threads]
            played = _on_threads(pool, _batches(safe, runs, BATCHES), marks, advance)
        elif pool is not None:
            pieces = 16 * int(workers) if workers else BATCHES
            played = _on_workers(pool, _batches(matches, runs, pieces), marks, advance)
        elif workers is None and len(matches) * runs > 1:
            played = _on_cores(matches, runs, marks, advance)
        parts: dict[Match, list[Tables]] = {match: [] for match in matches}
        for batch in sorted(played, key=lambda batch: batch[1].start):
            parts[batch[0]].append(played.pop(batch))
        return [
            tuple(map(np.concatenate, zip(*parts.pop(match), strict=True)))
            if parts[match]
            else match.play(marks, range(runs), advance)
            for match in matches
        ]


def _lanes_pay(match: Match, runs: int, in_all: int, takers: int) -> bool:
    """Whether there is enough work for lanes, and each of the `takers` would fill half of them."""
    filled = runs >= LANES and 2 * in_all >= LANES * takers
    if not (match.compiled and filled and match.workload + STARTING * in_all >= LANES_PAY):
        return False
    from verigame.compiler import backend

    return backend.WIDE


def _batches(matches: Sequence[Match], runs: int, pieces: int) -> list[Batch]:
    """The runs of the matches, in about so many `pieces`."""
    batches, least = list[Batch](), -(-runs * len(matches) // pieces)
    for match in matches:
        size = -(-least // LANES) * LANES if match.lanes else least
        batches += [(match, range(runs)[r : r + size]) for r in range(0, runs, size)]
    return batches


def _on_cores(matches: Sequence[Match], runs: int, marks: Integers, advance: Advance) -> Played:
    """Play the long compiled matches on threads, and leave the rest."""
    threads = min(cores(), MEMORY // (2 * max(match.footprint for match in matches) + 1))
    if threads < 2 or marks[-1] < THREADS_PAY:
        return {}
    safe = [match for match in matches if match.fits_threads]
    # A batch starts its learners anew, so aim at a million stages each, and 4 to 32 for a thread.
    pieces = min(max(len(safe) * runs * int(marks[-1]) // 10**6, 4 * threads), 32 * threads)
    with ThreadPoolExecutor(threads) as pool:
        return _on_threads(pool, _batches(safe, runs, pieces), marks, advance)


def _on_threads(pool: Executor, batches: list[Batch], marks: Integers, advance: Advance) -> Played:
    stopped = Event()

    def advance_or_stop(stages: int) -> None:
        if stopped.is_set():
            raise CancelledError
        advance(stages)

    jobs = {(m, runs): partial(m.play, marks, runs, advance_or_stop) for m, runs in batches}
    try:
        with submitted(pool, jobs) as finished:
            return {batch: future.result() for batch, future in finished}
    finally:
        stopped.set()


def _on_workers(pool: Executor, batches: list[Batch], marks: Integers, advance: Advance) -> Played:
    sent, played = {match: _pack(match) for match in dict(batches)}, {}
    jobs = {(match, runs): partial(_play, sent[match], marks, runs) for match, runs in batches}
    with submitted(pool, jobs) as finished:
        for (match, runs), future in finished:
            played[match, runs] = future.result()
            advance(len(runs) * match.horizon)
    return played


def _pack(match: Match) -> bytes:
    try:
        return packed(match, sources=not match.trusted)
    except Exception as error:
        raise InputError(
            f"the players cannot be sent to another process ({error}); "
            "play without workers or an executor"
        ) from error


def _play(sent: bytes, marks: Integers, runs: range) -> Tables:
    match: Match = unpacked(sent)  # Each job gets its own copy.
    return match.play(marks, runs, pulse)
