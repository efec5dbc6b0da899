"""Workers that record the plays which the search is likely to ask for next.

The search never learns of them: it asks for the same plays in the same order, and judges them
itself. A worker's record is used only if the trial asked for is, byte for byte, the one that it
played. So a wrong guess costs time, and changes no result.
"""

import sys
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import lru_cache
from time import thread_time
from typing import Any, Literal, TypeAlias

import numpy as np

from verigame.checking.budget import Budget, Expired
from verigame.checking.trials import Plan, Play, Rule, Trial, record
from verigame.learners.feedback import Feedback
from verigame.learners.protocols import Maker

Workers: TypeAlias = int | Literal["auto"]
"""A number of processes, or "auto" for one on each core."""
Job: TypeAlias = bytes
"""A pickled plan, without the game and the domain, which all the trials of a search share."""

WARM_UP, WORTH_STARTING = 0.1, 1.5
"""Workers start once the search has played for the first number of CPU seconds, if the rest of it
should take more than the second."""
WORTH_SENDING = 0.003
"""A play of fewer seconds is quicker to record here than to fetch from a worker."""
DEPTH = 2
"""The search is foreseen by at most so many plays for each worker."""
SWITCH_INTERVAL = 1e-4
"""The pool's threads wait so many seconds for Python's lock while a play is recorded here."""


class Lookahead:
    """Records the plays of a search of about `planned` stages, `workers` of them at a time.

    A worker's CPU time is charged to `budget` when its play is used, so the budget allows the same
    search on any number of workers. Call `close` to end them.
    """

    def __init__(
        self,
        make: Maker[Any],
        feedback: Feedback[Any],
        budget: Budget,
        workers: Workers,
        planned: int,
    ) -> None:
        self.make, self.feedback, self.budget = make, feedback, budget
        self._workers, self._stages_left = workers, planned
        self._seconds = self._seconds_per_stage = 0.0
        self._stack, self._size, self._shared = ExitStack(), 0, b""
        self._pool: Executor | None = None
        self._probe: Play | None = None
        self._running: set[Future[Any]] = set()
        self._sent: dict[Job, Future[Any]] = {}
        self._reserved: deque[Plan] = deque()
        self._kept: dict[Job, Future[Any]] = {}
        self._guesses: Iterator[Plan] = iter(())
        self._expected: deque[Job | None] = deque()

    def reserve(self, plans: Iterable[Plan]) -> None:
        """Name long plays that the search will ask for near its end. Workers take these first."""
        self._reserved.extend(plans)

    def record(self, trial: Trial, rule: Rule | None, upcoming: Iterable[Plan] | None) -> Play:
        """The play of `trial`. `upcoming` guesses at the next ones, unless it is None."""
        self._stages_left -= len(trial)
        fetched = self._fetch(trial, rule, upcoming) if self._pool and self._ready() else None
        if fetched and not fetched.fault:
            return fetched
        probe = self._start(trial, rule) if upcoming is not None and self._pays() else False
        began = thread_time()
        play = record(self.make, self.feedback, trial, rule, budget=self.budget)
        if upcoming is not None:
            self._seconds += (seconds := thread_time() - began)
            self._seconds_per_stage = seconds / len(trial)
        self._probe = play if probe else self._probe
        # A fault is played again, since only here does its traceback name the learner's file.
        # One that does not come back still stands.
        return fetched if fetched and not play.fault else play

    def close(self) -> None:
        """End the workers. Any further play is recorded here."""
        self._pool, self._workers = None, 1
        self._stack.close()

    def _give_up(self, reason: str) -> None:
        self.close()
        print(f"check goes on in one process, since {reason}", file=sys.stderr)

    def _pays(self) -> bool:
        if self._pool or self._workers == 1 or self._seconds < WARM_UP:
            return False
        return self._stages_left * self._seconds_per_stage >= WORTH_STARTING

    def _start(self, trial: Trial, rule: Rule | None) -> bool:
        """Start the workers on a trial that is also played here, and say whether they started."""
        from verigame.play.executors import cores, packed, processes

        self._size = cores() if self._workers == "auto" else self._workers
        if self._size == 1:
            self.close()
        if self._size == 1 or (job := _job(trial, rule)) is None:
            return False
        # Whether an overflow raises depends on the last two.
        shared = self.make, self.feedback, trial.game, trial.domain, np.geterr(), warnings.filters
        try:
            self._shared = packed(shared)
            self._stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(SWITCH_INTERVAL)
            self._pool = self._stack.enter_context(processes(self._size))
            for _ in range(self._size):
                self._submit(job)
        except Exception as error:
            self._give_up(f"the learner cannot be sent to a worker ({error})")
        return self._pool is not None

    def _ready(self) -> bool:
        """Whether a worker has started, and has shown that its learner plays as the one here.

        A worker imports the learner's module afresh, so it misses any later change to that module.
        """
        if self._probe and (done := [future for future in self._running if future.done()]):
            if error := done[0].exception():
                self._give_up(f"the learner failed in a worker ({error})")
            elif not _alike(done[0].result()[0], self._probe):
                self._give_up("the learner plays differently in a worker")
            self._probe = None
        return self._pool is not None and self._probe is None

    def _fetch(
        self, trial: Trial, rule: Rule | None, upcoming: Iterable[Plan] | None
    ) -> Play | None:
        """Keep the workers busy, and wait for this play if one of them has it."""
        short = len(trial) * self._seconds_per_stage < WORTH_SENDING
        job = None if short else _job(trial, rule)
        if upcoming is not None and not (
            job and self._expected and self._expected.popleft() == job
        ):
            self._guesses = iter(() if short else upcoming)
            self._expected.clear()
        if self._reserved and self._reserved[0][0].seed == trial.seed:
            self._reserved.popleft()
        future = (self._kept.pop(job, None) or self._sent.pop(job, None)) if job else None
        try:
            self._occupy(self._size - 1)  # This process keeps a core until it has to wait.
            if future is None:
                return None
            while not future.done():
                self._occupy(self._size)
                wait(self._running | {future}, return_when=FIRST_COMPLETED)
            failed = future.exception()
        except BrokenExecutor as error:
            failed = error
        # Only a play that the search asks for may end it, so the error must come again here.
        if failed or future is None:
            self._give_up("a worker ended or raised an error")
            return None
        play, seconds = future.result()
        self.budget.spend(0 if play and play.fault else seconds)
        return _in_setting(play, trial) if play else None

    def _occupy(self, workers: int) -> None:
        """Send out plays until so many `workers` are busy, or the guesses run out."""
        self._running = {future for future in self._running if not future.done()}
        while len(self._running) < workers:
            if self._reserved:
                if job := _job(*self._reserved.popleft()):
                    self._kept[job] = self._submit(job)
            elif len(self._expected) < DEPTH * self._size and (plan := next(self._guesses, None)):
                self._expected.append(job := _job(*plan))
                if job and job not in self._sent:
                    self._sent[job] = self._submit(job)
            else:
                break
        for stale in list(self._sent)[: -2 * DEPTH * self._size]:
            del self._sent[stale]

    def _submit(self, job: Job) -> Future[Any]:
        assert self._pool is not None
        future = self._pool.submit(_work, self._shared, job, self.budget.left())
        self._running.add(future)
        return future


def _job(trial: Trial, rule: Rule | None) -> Job | None:
    """None if the rule cannot leave this process."""
    from verigame.play.executors import packed

    plan = replace(trial, game=None, domain=None), rule
    with suppress(Exception):
        return packed(plan, sources=False)
    return None


def _work(shared: bytes, job: Job, seconds: float) -> tuple[Play | None, float]:
    """In a worker: the play, or None if it takes over so many `seconds`; and its CPU time."""
    from verigame.play.executors import unpacked

    make, feedback, game, domain, on_errors, filters = _unpacked_once(shared)
    bare, rule = unpacked(job)
    trial = replace(bare, game=game, domain=domain)
    began, budget, play = thread_time(), Budget(seconds), None
    with np.errstate(**on_errors), warnings.catch_warnings(), suppress(Expired):
        warnings.filters = list(filters)
        with budget.interrupting():
            play = _in_setting(record(make, feedback, trial, rule, budget=budget), bare)
    return play, thread_time() - began


@lru_cache(1)
def _unpacked_once(shared: bytes) -> Any:
    from verigame.play.executors import unpacked

    return unpacked(shared)


def _in_setting(play: Play, like: Trial) -> Play:
    """`play` with the game and the domain of `like`. These do not travel with each play."""
    trial = replace(play.trial, game=like.game, domain=like.domain)
    return replace(play, trial=trial, history=replace(play.history, setting=trial.setting()))


def _alike(play: Play | None, other: Play) -> bool:
    if play is None or play.fault != other.fault:
        return False
    return np.array_equal(play.history.mixes, other.history.mixes)
