import io
import itertools
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

import verigame as vg
from verigame.compiler import kernels
from verigame.learners import memory
from verigame.play import matches, parallel, progress
from verigame.strategies.regret.matching import RegretMatchingState

GAME = vg.Game([[3, -1, 0], [-2, 1, 4]])
NATURE = vg.Iid([0.3, 0.2, 0.5])


@dataclass(frozen=True)
class RandomStart(vg.RegretMatching):
    spawn: bool = False

    def state(self, setting):
        state, rng = super().state(setting), setting.rng
        state.mix()
        state.observe(0, (rng.spawn(1)[0] if self.spawn else rng).normal(size=2) * 9)
        return state


@vg.compiled
@dataclass(frozen=True)
class Coin:
    rng: np.random.Generator

    def mix(self):
        p = self.rng.random()
        return np.array([p, 1 - p])

    def observe(self, action, feedback):
        pass


@dataclass(frozen=True)
class Tossing(vg.RegretMatching):
    def state(self, setting):
        return Coin(setting.rng)


@pytest.mark.parametrize(
    ("strategy", "nature"),
    [
        (vg.Exp3(), vg.Fixed([0, 1, 2, 2])),
        (vg.RegretMatching(), vg.RegretMatching()),
        (RandomStart(), NATURE),
        (RandomStart(spawn=True), NATURE),
        (Tossing(), NATURE),
    ],
)
def test_runs_in_a_row_equal_runs_started_alone(strategy, nature):
    together = vg.simulate(GAME, strategy, nature, stages=21, runs=6)
    with ThreadPoolExecutor(1) as pool:
        alone = vg.simulate(GAME, strategy, nature, stages=21, runs=6, executor=pool)
    assert np.array_equal(together.weights, alone.weights)
    assert np.array_equal(together.counts, alone.counts)


def test_carrying_loses_nothing(monkeypatch):
    def run():
        return vg.simulate(GAME, vg.Hedge(), NATURE, stages=60, runs=2, checkpoints=[3, 7, 8, 30])

    expected = run()
    monkeypatch.setattr(matches, "CARRY", 7)
    np.testing.assert_allclose(run().weights, expected.weights, rtol=1e-13)
    assert expected.counts.sum(axis=(2, 3, 4)).tolist() == [[3, 7, 8, 30, 60]] * 2


@dataclass(frozen=True)
class OwnRandomness(vg.RegretMatching):
    """Runs 0 and 1 start alike, and only later ones differ."""

    starts: object = None

    def state(self, setting):
        state = super().state(setting)
        state.regrets[int(next(self.starts) > 3)] = 1
        return state


def test_a_users_strategy_starts_anew_in_each_run():
    run = vg.simulate(GAME, OwnRandomness(starts=itertools.count()), NATURE, stages=1, runs=9)
    assert run.row_frequencies[[0, -1], 0].tolist() == [[1, 0], [0, 1]]


def test_a_users_strategy_inside_a_shipped_one_is_not_rewound():
    assert matches._shipped((vg.strategies.BlumMansour(vg.Hedge(0.5)), NATURE))
    assert not matches._shipped(vg.strategies.BlumMansour(RandomStart()))
    assert not matches._shipped(vg.strategies.BlumMansour(lambda setting: None))


@pytest.mark.parametrize("shared", [False, True])
def test_states_that_share_an_array_stay_on_one_thread(shared, monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    scratch, threads = np.zeros(2), set()

    def make(setting):
        threads.add(threading.current_thread())
        return RegretMatchingState(np.zeros(2), scratch if shared else scratch.copy(), False, False)

    options = {"stages": 10**5, "runs": 8}
    expected = vg.simulate(GAME, vg.RegretMatching(), NATURE, **options).weights
    with ThreadPoolExecutor(2) as pool:
        for executor in None, pool:
            run = vg.simulate(GAME, make, NATURE, executor=executor, **options)
            assert np.array_equal(run.weights, expected)
    assert (len(threads) == 1) == shared


def test_self_play_is_the_same_on_threads_and_on_one_core(monkeypatch):
    def joint(cores):
        monkeypatch.setattr(parallel, "cores", lambda: cores)
        return vg.self_play(GAME, vg.RegretMatching(), stages=10**4, runs=5, sampled=True).joint

    assert np.array_equal(joint(1), joint(3))
    assert not np.array_equal(*joint(3)[:2])


@pytest.mark.parametrize(
    "play",
    [
        lambda **options: vg.simulate(GAME, vg.Hedge(), NATURE, stages=3, **options),
        lambda **options: vg.self_play(GAME, vg.Hedge(), stages=3, **options),
    ],
)
def test_the_bar_shows_in_a_terminal_only_and_never_inside_other_work(play, monkeypatch):
    def shown(terminal, **options):
        monkeypatch.setattr("sys.stderr", errors := io.StringIO())
        errors.isatty = lambda: terminal
        play(**options)
        return "playing" in errors.getvalue()

    monkeypatch.setattr(kernels, "PATIENCE", math.inf)
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setenv("TERM", "xterm")
    assert shown(True)
    assert not shown(False) and not shown(True, progress=False)
    with progress.reporting(False, 1, "outer"):
        assert not shown(True)


def test_an_interruption_stops_every_thread(monkeypatch):
    def interrupt(stages):
        raise KeyboardInterrupt

    monkeypatch.setattr(parallel, "cores", lambda: 2)
    with pytest.raises(KeyboardInterrupt):
        vg.simulate(GAME, vg.RegretMatching(), NATURE, stages=10**15, runs=4, progress=interrupt)


def test_a_learner_too_large_for_memory_is_refused(monkeypatch):
    tall, internal = vg.Game(np.zeros((10**5, 1))), vg.InternalRegretMatching()
    with pytest.raises(vg.LimitError, match="this learner would take"):
        vg.simulate(tall, internal, vg.Iid([1]), stages=1)
    with pytest.raises(vg.LimitError, match="this learner would take"):
        vg.self_play(tall, internal, stages=1)
    monkeypatch.setattr(memory, "MEMORY", 10**5)
    with pytest.raises(vg.LimitError, match="the learners would take"):
        vg.simulate(
            GAME,
            lambda _: RegretMatchingState(*np.zeros((2, 10**5)), False, False),
            NATURE,
            stages=1,
        )
