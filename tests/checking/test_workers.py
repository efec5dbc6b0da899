"""Workers change how soon `check` reports, and never what it reports."""

import os
import sys
import threading
from concurrent.futures import wait

import numpy as np
import psutil
import pytest
import theorems
import zoo

import verigame as vg
from verigame.checking import lookahead
from verigame.checking.budget import Budget, Expired

SMALL = {"actions": 2, "stages": 1200, "examples": 0}
GAME = vg.Game([[3, -1, 0], [-1, 1, 0]])


@pytest.fixture
def fetched(monkeypatch):
    """Workers start at once and take any play. The list gets the plays that came from them."""
    for name in "WARM_UP", "WORTH_STARTING", "WORTH_SENDING":
        monkeypatch.setattr(lookahead, name, 0)
    ready, fetch, plays = lookahead.Lookahead._ready, lookahead.Lookahead._fetch, []

    def once_started(self):
        wait(self._running if self._probe else ())
        return ready(self)

    def noted(self, *arguments):
        if play := fetch(self, *arguments):
            plays.append(play)
        return play

    monkeypatch.setattr(lookahead.Lookahead, "_ready", once_started)
    monkeypatch.setattr(lookahead.Lookahead, "_fetch", noted)
    return plays


def told(report):
    found = report.counterexample
    return str(report), report.tried, report.closest, found and found.as_json()


def in_long_runs(act):
    """Hedge, which calls `act` at stage 1,100."""
    return zoo.after(zoo.Hedge, lambda self: self.t == 1100 and act())


def spin():
    while True:
        pass


def drawing(stage, mix, setting):
    return setting.rng.random(setting.actions)


@pytest.mark.parametrize(
    ("make", "guarantee", "options", "verdict"),
    [
        (zoo.Matching, zoo.RM, {"adversaries": [drawing]}, "not-refuted"),
        (zoo.Matching, zoo.RM, {"game": GAME}, "not-refuted"),
        (zoo.LossExp3, zoo.BANDIT, {"stages": 200}, "not-refuted"),
        (in_long_runs(lambda: 1 / 0), zoo.HEDGE, {}, "invalid"),
        (
            *(zoo.KNOWN_FAULTS | zoo.FURTHER_FAULTS)["no importance weight"],
            {"stages": 500},
            "bound-broken",
        ),
        (*theorems.FAULTY["rewards cut to whole numbers"][:2], {"stages": 1000}, "bound-broken"),
    ],
    ids=["an adversary that draws", "a game", "a bandit", "a late error", "a mean", "random arms"],
)
def test_the_report_is_the_same_on_any_number_of_workers(
    fetched, make, guarantee, options, verdict
):
    alone = vg.check(make, guarantee, **SMALL | options)
    assert alone.verdict == verdict and not fetched
    assert told(vg.check(make, guarantee, **SMALL | options, workers=2)) == told(alone)
    assert len(fetched) > 10
    assert not any("popen_loky" in str(child.cmdline()) for child in psutil.Process().children())


def test_a_worker_that_ends_changes_no_report(fetched, capsys):
    home = os.getpid()
    make = in_long_runs(lambda: os.getpid() == home or os._exit(0))
    reports = [vg.check(make, zoo.HEDGE, **SMALL, workers=count) for count in (1, 3)]
    assert told(reports[0]) == told(reports[1])
    assert "a worker ended" in capsys.readouterr().err


def test_an_error_seen_only_in_a_worker_is_not_dropped(fetched):
    home = os.getpid()
    make = in_long_runs(lambda: 1 / (os.getpid() == home))
    assert vg.check(make, zoo.HEDGE, **SMALL, workers=2, climb=False).verdict == "invalid"


def test_a_play_that_hangs_in_a_worker_spends_the_time_limit(fetched):
    home = os.getpid()
    make = in_long_runs(lambda: os.getpid() == home or spin())
    report = vg.check(make, zoo.HEDGE, **SMALL, workers=2, time_limit=1, climb=False)
    assert (report.verdict, report.finished) == ("inconclusive", False)


def test_time_spent_elsewhere_counts_against_a_budget():
    budget = Budget(1000)
    budget.spend(600)
    with pytest.raises(Expired):
        budget.spend(600)


def test_a_worker_treats_an_overflow_as_this_process_does(fetched):
    with np.errstate(over="raise"):
        report = vg.check(
            in_long_runs(lambda: np.exp(1e3)), zoo.HEDGE, **SMALL, workers=2, climb=False
        )
    assert "FloatingPointError" in str(report) and fetched[-1].fault


def test_a_learner_that_cannot_travel_is_played_here(fetched, capsys):
    lock = threading.Lock()
    make = zoo.after(zoo.Hedge, lambda self: lock.locked())
    assert vg.check(make, zoo.HEDGE, **SMALL | {"stages": 50}, workers=2) and not fetched
    assert "cannot be sent" in capsys.readouterr().err


def test_a_learner_that_a_worker_would_import_differently_is_played_here(
    fetched, monkeypatch, capsys
):
    monkeypatch.setattr(zoo.Hedge, "rate", lambda self: 0.0)
    report = vg.check(zoo.Hedge, vg.ExternalRegret(lambda n, s: 0.6), **SMALL, workers=2)
    assert "reached 83% of the bound" in str(report)  # The uniform mix has regret 1/2.
    assert not fetched and "plays differently" in capsys.readouterr().err


def test_a_short_check_starts_no_worker(monkeypatch):
    monkeypatch.setattr(lookahead.Lookahead, "_start", lambda *_: sys.exit("a worker started"))
    assert vg.check(zoo.Hedge, zoo.HEDGE, actions=2, stages=20, examples=0, workers="auto")


@pytest.mark.parametrize("workers", [0, -1, 1.5, "all", None])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(vg.InputError, match="workers"):
        vg.check(vg.Hedge(), workers=workers)
