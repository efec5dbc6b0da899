"""How `verify` shares its checks among workers, and what it leaves of the garbage collector."""

import gc
from concurrent.futures import BrokenExecutor, Executor, Future
from functools import partial

import pytest

from verigame.claims import certificate
from verigame.claims.collector import THRESHOLDS
from verigame.claims.neighbours import AHEAD, in_stretches


class Instant(Executor):
    """A worker that finishes each job at once, or else is `stuck` on all of them."""

    def __init__(self, stuck=False):
        self.stuck, self.done = stuck, []

    def submit(self, job):
        self.done.append(job())
        future = Future()
        if not self.stuck:
            future.set_result(self.done[-1])
        return future


def jobs(count):
    return {k: partial(int, k) for k in range(count)}


@pytest.mark.parametrize(("workers", "count"), [(2, 2), (2, 9), (3, 2), (5, 23)])
def test_every_job_runs_once(workers, count):
    pools = [Instant() for _ in range(workers)]
    ended = [(key, future.result()) for key, future in in_stretches(pools, jobs(count))]
    assert sorted(ended) == [(k, k) for k in range(count)]
    assert sorted(k for pool in pools for k in pool.done) == list(range(count))


def test_a_quick_worker_goes_on_into_the_stretch_of_a_slow_one():
    quick, slow = Instant(), Instant(stuck=True)
    ended = in_stretches([quick, slow], jobs(10))
    assert {next(ended)[0] for _ in range(10 - AHEAD)} == set(quick.done)
    assert quick.done + slow.done[::-1] == list(range(10))


def test_a_dead_worker_fails_its_jobs():
    class Dead(Executor):
        def submit(self, job):
            raise BrokenExecutor

    errors = [future.exception() for _, future in in_stretches([Dead(), Dead()], jobs(5))]
    assert list(map(type, errors)) == [BrokenExecutor] * 5


def test_the_collector_is_as_before_once_a_check_has_run():
    @certificate
    def check(t):
        "The collector runs seldom."
        t.equal(gc.get_threshold()[:2], THRESHOLDS)

    before = gc.get_threshold()
    assert check.run().passed
    assert gc.get_threshold() == before and before[0] < THRESHOLDS[0]
