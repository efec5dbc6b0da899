import csv
import os
import sys
import threading
from concurrent.futures import Executor, Future

import numpy as np
import pandas as pd
import pytest

import verigame as vg
from verigame.report.sweeps import sweep

GAMES = {"=wide": vg.Game([[3, -1, 0], [-2, 1, 4]]), "pennies": vg.Game([[1, 0], [0, 1]])}
GRID = {"game": GAMES, "rate": [0.1, 1]}
OPTIONS = {"stages": 50, "runs": 6, "seed": 3}


def uniform(game):
    return vg.Iid(vg.Law.uniform(game.outcomes))


def hedging(game, rate):
    return game, vg.Hedge(rate), uniform(game)


def users(event=lambda: None):
    """Cases for a learner that no worker could import. It calls `event` as it starts."""

    class Leader:
        def __init__(self, setting, rate):
            event()
            self.rate, self.gains = rate, setting.rng.random(setting.actions)

        def mix(self):
            return np.eye(len(self.gains))[self.gains.argmax()]

        def observe(self, action, payoffs):
            self.gains += self.rate * payoffs

    return lambda game, rate: (game, lambda setting: Leader(setting, rate), uniform(game))


def test_a_sweep_is_a_tidy_table_of_simulations(tmp_path):
    result = sweep(hedging, GRID, **OPTIONS)
    alone = vg.simulate(*hedging(GAMES["pennies"], 1), **OPTIONS)
    assert np.array_equal(result.runs["pennies", 1].weights, alone.weights)
    frame = pd.DataFrame(result.table()).set_index(["game", "rate", "run", "stage"])
    assert frame.index.is_unique and len(frame) == 4 * alone.external_regret.size
    assert frame.external_regret["pennies", 1, 4, 50] == alone.external_regret[4, -1]
    result.write_csv(path := tmp_path / "sweep.csv")
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert rows[0]["game"] == "'=wide"
    assert [float(row["payoff"]) for row in rows] == frame.payoff.tolist()


@pytest.mark.parametrize(
    ("case", "grid", "message"),
    [
        (hedging, GRID | {"rate": []}, "no value"),
        (hedging, GRID | {"rate": [1, 1.0]}, "twice"),
        (hedging, GRID | {"rate": 1}, "list of values"),
        (hedging, GRID | {"rate": [[1]]}, "labels"),
        (hedging, {"payoff": [1]}, "rename"),
        (hedging, dict.fromkeys("abcdef", range(99)), "over 100,000"),
        (lambda game, rate: game, GRID, "return"),
    ],
)
def test_a_bad_sweep_is_refused(case, grid, message):
    with pytest.raises(vg.InputError, match=message):
        sweep(case, grid, **OPTIONS)


def test_workers_play_elsewhere_and_change_no_result(tmp_path):
    cases = users(lambda: (tmp_path / str(os.getpid())).touch())
    here = sweep(cases, GRID, **OPTIONS).table()
    assert here == sweep(cases, GRID, workers=1, **OPTIONS).table()
    assert [file.name for file in tmp_path.iterdir()] == [str(os.getpid())]
    assert here == sweep(cases, GRID, workers=2, **OPTIONS).table()
    assert len(list(tmp_path.iterdir())) > 1


def test_workers_that_cannot_be_had_are_refused():
    lock = threading.Lock()
    with pytest.raises(vg.InputError, match="cannot be sent"):
        sweep(users(lambda: lock.locked()), GRID, workers=2, **OPTIONS)
    with pytest.raises(vg.InputError, match="workers is 0"):
        sweep(hedging, GRID, workers=0, **OPTIONS)
    with pytest.raises(vg.InputError, match="one or the other"):
        sweep(hedging, GRID, workers=2, executor=Executor(), **OPTIONS)


@pytest.mark.parametrize(
    "line",
    [
        "simulate rock-paper-scissors --strategy exp3 --stages 200 --runs 5 --json",
        "verify lemma-5.3 --json",
    ],
)
def test_workers_change_no_output(line, typed):
    status, output, _ = typed(line)
    assert (status, output) == typed(f"{line} --workers 2")[:2] and status == 0


class Unreliable(Executor):
    def __init__(self, fails):
        self.fails, self.count = fails, 0

    def submit(self, job):
        future, self.count = Future(), self.count + 1
        future.set_exception(OSError()) if self.fails(self.count) else future.set_result(job())
        return future


def test_a_failed_job_gets_one_more_try():
    table = sweep(hedging, GRID, executor=Unreliable(lambda k: k in (2, 9)), **OPTIONS).table()
    assert table == sweep(hedging, GRID, **OPTIONS).table()
    with pytest.raises(OSError):
        sweep(hedging, GRID, executor=Unreliable(lambda k: k > 3), **OPTIONS)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    quiet = {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local | quiet) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_worker_killed_in_a_sweep_loses_nothing_and_counts_nothing_twice(client, tmp_path):
    home, played = os.getpid(), []

    def die_once():
        if os.getpid() != home:
            with open(tmp_path / "starts", "a") as log:
                log.write(".")
            if (tmp_path / "starts").stat().st_size >= 8 and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os._exit(1)

    options = OPTIONS | {"executor": client.get_executor(), "progress": played.append}
    assert (
        sweep(users(die_once), GRID, **options).table() == sweep(users(), GRID, **OPTIONS).table()
    )
    assert (tmp_path / "died").exists()
    assert sum(played) == 4 * 6 * 50


@pytest.mark.parametrize(
    "line",
    [
        "simulate rock-paper-scissors --strategy exp3 --stages 200 --runs 5 --json",
        "verify E31 --module verigame.thesis.calibration.laguerre_diagrams --json",
    ],
)
def test_a_scheduler_changes_no_output(line, client, typed):
    def tasks():
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    before, (status, local, _) = tasks(), typed(line)
    assert typed(f"{line} --scheduler {client.scheduler.address}")[:2] == (status, local)
    assert status == 0 and tasks() > before


def test_a_scheduler_needs_the_extra(typed, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, errors = typed("verify --scheduler unused")
    assert status == 2 and "verigame[cluster]" in errors
