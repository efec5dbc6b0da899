"""Runs played side by side have the bits of runs played one at a time."""

import math
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import verigame as vg
from verigame import strategies as s
from verigame.compiler import backend
from verigame.compiler.kernels import Compiler
from verigame.compiler.lanes import LANES, packed
from verigame.numerics import draw
from verigame.play import matches, parallel
from verigame.play.streams import LaneStreams, LeapfrogStream, stream
from verigame.strategies.regret.hedge import HedgeState

GAME = vg.Game(np.random.default_rng(0).normal(size=(5, 3)))
NATURES = vg.Iid([0.3, 0.2, 0.5]), vg.Fixed([0, 1, 2, 2]), vg.Adversary()
WORK = {"stages": 30, "runs": LANES + 3, "seed": 7, "workers": 1}
STRATEGIES = [
    s.RegretMatching(),
    s.RegretMatching(sampled=True),
    s.RegretMatchingPlus(sampled=True),
    s.PredictiveRegretMatching(),
    s.DiscountedRegretMatching(),
    s.Hedge(),
    s.Hedge(rate=900),
    s.OptimisticHedge(),
    s.FixedShare(),
    s.ProjectedGradient(),
    s.Exp3(),
    s.Exp3(gamma=0.2),
    s.Exp3IX(),
    s.TsallisINF(),
    s.UCB1(),
    s.KLUCB(),
    s.Greedy(),
]
TWO_ARMS = [s.ForcedExploration(), s.Narendra(), s.Oracle(vg.Bandit([0.6, 0.4]))]


@pytest.fixture
def counts(monkeypatch):
    """How many runs each batch has played in lanes."""
    counts, play = [], matches.Match._play_in_lanes

    def counted(*arguments):
        counts.append(play(*arguments))
        return counts[-1]

    monkeypatch.setattr(matches.Match, "_play_in_lanes", counted)
    monkeypatch.setattr(backend, "WIDE", True)
    return counts


@pytest.fixture
def eagerly(monkeypatch):
    """Calls a function as if its work were enough for lanes."""

    def call(work):
        with monkeypatch.context() as patch:
            patch.setattr(matches, "EAGER", 0)
            patch.setattr(parallel, "LANES_PAY", 0)
            patch.setattr(parallel, "BATCHES", 2)
            return work()

    return call


@pytest.fixture
def same(counts, eagerly):
    """Asserts that these tables of a result are the same with all the runs in lanes as without."""

    def check(work, *tables):
        counts.clear()
        alone = work()
        assert counts == []
        together = eagerly(work)
        assert sum(counts) == len(getattr(alone, tables[0]))
        for table in tables:
            assert getattr(together, table).tobytes() == getattr(alone, table).tobytes()

    return check


@pytest.mark.parametrize("nature", NATURES, ids=lambda nature: type(nature).__name__)
@pytest.mark.parametrize("strategy", STRATEGIES, ids=repr)
def test_simulate(strategy, nature, same):
    same(lambda: vg.simulate(GAME, strategy, nature, **WORK), "weights", "counts")


def test_every_strategy_marked_for_lanes_is_tested():
    files = Path(s.__file__).parent.rglob("*.py")
    source = "".join(file.read_text("utf-8") for file in files)
    marked = re.findall(r"@in_lanes\n(?:@.*\n)*class (\w+State)", source)
    states = (one.state(vg.Setting(2, 30)) for one in STRATEGIES + TWO_ARMS)
    assert set(marked) == {type(state).__name__ for state in states}


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("actions", [(3, 4), (9, 14), (3, 2, 5)])
def test_self_play_rounds_alike_whichever_chances_vanish(actions, sampled, same):
    game = np.random.default_rng(1).random((len(actions), *actions))
    # Sampled regrets give the runs different supports, and this Hedge has chances that underflow.
    players = [s.RegretMatching(sampled=True), s.RegretMatchingPlus(sampled=True)]
    players = players if len(actions) == 2 else [s.Hedge(rate=300), s.Hedge(rate=200), players[0]]
    same(lambda: vg.self_play(game, players, sampled=sampled, weighting=1.5, **WORK), "joint")


@pytest.mark.parametrize("rewards", ["bernoulli", "gaussian"])
@pytest.mark.parametrize("arms", [1, 4, 12])
@pytest.mark.parametrize("strategy", [s.Exp3(), s.UCB1()], ids=repr)
def test_bandit(strategy, arms, rewards, same):
    bandit = vg.Bandit(np.random.default_rng(2).random(arms), rewards=rewards)
    same(lambda: bandit.play(strategy, **WORK), "wins", "pulls", "mixes")


def test_kl_ucb_solves_for_different_arms_in_different_runs(same):
    bandit, work = vg.Bandit([0.9, 0, 0.5, 1, 0.5, 1, 0.95]), WORK | {"stages": 150}
    same(lambda: bandit.play(s.KLUCB(), **work), "wins", "pulls", "mixes")


@pytest.mark.parametrize("strategy", TWO_ARMS, ids=lambda strategy: type(strategy).__name__)
def test_rules_for_two_arms(strategy, same):
    same(lambda: vg.Bandit([0.6, 0.4]).play(strategy, **WORK), "wins", "pulls", "mixes")


def test_threads_carries_and_progress(same, monkeypatch):
    monkeypatch.setattr(matches, "CARRY", 7)
    stages = []
    with ThreadPoolExecutor(2) as pool:
        work = {"stages": 30, "runs": 3 * LANES + 1, "executor": pool, "progress": stages.append}
        same(lambda: vg.simulate(GAME, s.Exp3(), NATURES[0], **work), "weights", "counts")
    assert sum(stages) == 2 * 30 * work["runs"]


@pytest.mark.parametrize(("seed", "first"), [(0, 0), (2**70 + 1, 10**6)])
def test_the_streams_are_numpys(seed, first):
    streams = LaneStreams(Compiler(checked=False), seed, first, 500, (300, 3))
    for start in first, first + LANES:
        drawn = np.concatenate([streams.draws(stages).lanes.copy() for stages in (300, 200)])
        for lane in range(LANES):
            expected = np.random.Generator(stream(seed, start + lane)).random((500, 3))
            assert np.array_equal(drawn[..., lane], expected)
        streams.next_runs()


@pytest.mark.parametrize(("seed", "first", "width"), [(0, 0, 3), (2**70 + 1, 10**6, 2)])
def test_the_stream_of_one_long_run_is_numpys(seed, first, width):
    source = LeapfrogStream(seed, first, (40, width))
    for run in first, first + 1:
        drawn = np.concatenate([source.draws(stages).copy() for stages in (1, 40, 40, 7, 40, 3)])
        assert len(drawn) > 80
        assert np.array_equal(drawn, np.random.Generator(stream(seed, run)).random(drawn.shape))
        source.next_run()


def test_long_runs_have_the_same_bits_from_either_stream(monkeypatch):
    def play():
        return vg.simulate(GAME, s.Exp3(), NATURES[0], stages=40_001, runs=2, workers=1).weights

    expected, started = play(), []
    monkeypatch.setattr(backend, "WIDE", True)
    monkeypatch.setattr(matches, "LONG_RUN", 0)
    monkeypatch.setattr(
        matches, "LeapfrogStream", lambda *a: started.append(a) or LeapfrogStream(*a)
    )
    assert play().tobytes() == expected.tobytes() and started


def _logarithms(x):
    x[0], x[1], x[2] = math.log(x[0]), math.log1p(x[1]), math.expm1(x[2])


@pytest.mark.parametrize("skipped", [[], [0], [1, 5, LANES - 1], range(LANES)])
def test_a_function_of_the_c_library_keeps_a_nan(skipped):
    x = packed(np.zeros(3))
    x.lanes[...] = np.random.default_rng(0).random((3, LANES))
    x.lanes[:, list(skipped)] = math.nan
    expected = x.lanes.copy()
    for lane in expected.T:
        _logarithms(lane)
    Compiler(checked=False).bind(_logarithms, [x])()
    np.testing.assert_array_equal(x.lanes, expected)


def _draw(x, u, out):
    out[0] = draw(x, u[0])


def test_a_draw_above_the_total_takes_the_last_possible_action():
    x, u, out = packed(np.array([0.5, 0.4999999, 0])), packed(np.zeros(1)), packed(np.zeros(1, int))
    u.lanes[0, 1:3], x.lanes[:, 2] = 0.99999999, [0.9999999, 0, 0]
    kernel = Compiler(checked=False).bind(_draw, (x, u, out))
    kernel()
    assert out.lanes[0].tolist() == [0, 1] + [0] * (LANES - 2)
    x.lanes[:, 5] = 1.5, -0.5, 0
    kernel()
    assert out.lanes[0, 5] == -1


def test_only_a_run_that_was_asked_for_can_fail(eagerly, counts):
    bandit = vg.Bandit([0.5, 0.5], rewards="gaussian", sigma=0.2)

    def fails(runs):
        try:
            bandit.play(s.Exp3IX(), stages=2, runs=runs, seed=1, workers=1)
        except vg.InputError:
            return True
        return False

    runs = next(runs for runs in range(1, 99) if fails(runs))
    assert LANES + 1 < runs <= 2 * LANES  # So with one run less, a spare lane leaves the range.
    assert eagerly(lambda: (fails(runs - 1), fails(runs))) == (False, True)
    assert counts == [LANES, LANES]


@dataclass(frozen=True)
class Mine(vg.Hedge):
    pass


@pytest.mark.parametrize("strategy", [Mine(), s.ThompsonSampling(), s.FictitiousPlay()], ids=repr)
def test_other_strategies_get_no_lanes(strategy, counts, eagerly, monkeypatch):
    bound = []
    monkeypatch.setattr(Compiler, "bind", lambda _, loop, *rest: bound.append(loop.__name__))
    eagerly(lambda: vg.simulate(GAME, strategy, NATURES[0], **WORK))
    assert bound == ["play"]


def _branching(self, action, payoffs):
    if payoffs[0] > 0:
        self.gains[0] += 1


def test_a_replaced_method_that_branches_is_played_one_run_at_a_time(counts, eagerly, monkeypatch):
    def play():
        return vg.simulate(GAME, s.Hedge(), NATURES[0], **WORK).weights

    monkeypatch.setattr(HedgeState, "observe", _branching)
    assert np.array_equal(eagerly(play), play())
    assert counts == []
