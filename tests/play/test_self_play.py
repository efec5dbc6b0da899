import math
from fractions import Fraction as F
from functools import reduce

import numpy as np
import pytest

import verigame as vg
from verigame.analysis.elimination import minimise_regret, remove_dominated, travelers_dilemma
from verigame.analysis.equilibria import bracket, gaps, nash_gap
from verigame.compiler import kernels
from verigame.files.nfg import parse_nfg
from verigame.model.networks import Network
from verigame.model.strategic import StrategicGame
from verigame.play.routing import route
from verigame.play.self_play import self_play
from verigame.strategies.regret.accelerated_matching import PredictiveRegretMatching
from verigame.strategies.regret.adaptive_hedge import OptimisticHedge

CHICKEN = [[[6, 2], [7, 0]], [[6, 7], [2, 0]]]
MATRIX = [[3, -1, 0], [-2, 1, 4]]
BRAESS = [("o", "a", [0, 1]), ("a", "d", [1]), ("o", "b", [1]), ("b", "d", [0, 1]), ("a", "b", [0])]


@pytest.fixture
def interpreted(monkeypatch):
    monkeypatch.setattr(kernels, "PATIENCE", math.inf)


def random_game(*sizes):
    return np.random.default_rng(0).random((len(sizes), *sizes))


class Spy:
    def __init__(self, x, feedback="payoffs"):
        self.x, self.feedback, self.seen = x, feedback, []

    def mix(self):
        return self.x

    def observe(self, action, feedback):
        self.seen.append((action, feedback))


@pytest.mark.parametrize("sizes", [(3, 11), (2, 3, 4), (3, 1, 2, 4)])
@pytest.mark.parametrize("sampled", [False, True])
def test_each_player_faces_the_others(sizes, sampled, interpreted):
    game, rng = random_game(*sizes), np.random.default_rng(1)
    weights = [rng.random(size) * (np.arange(size) != 1) for size in sizes]
    spies = [Spy(w / w.sum()) for w in weights]
    play = self_play(game, [lambda _, s=s: s for s in spies], stages=1, sampled=sampled)
    shown = [np.eye(len(s.x))[s.seen[0][0]] if sampled else s.x for s in spies]
    np.testing.assert_allclose(play.joint[0, 0], reduce(np.multiply.outer, shown))
    for l, spy in enumerate(spies):
        expected = reduce(np.dot, (shown[:l] + shown[l + 1 :])[::-1], np.moveaxis(game[l], l, 0))
        np.testing.assert_allclose(spy.seen[0][1], expected)
        np.testing.assert_allclose(play.marginals[l][0, 0], shown[l])
        np.testing.assert_allclose(play.payoffs[0, 0, l], shown[l] @ expected)


def test_a_bandit_sees_its_own_payoff_alone(interpreted):
    spy = Spy([0, 1], "reward")
    self_play(MATRIX, [lambda _: spy, lambda _: Spy([0, 0, 1])], stages=1)
    assert spy.seen == [(1, 4)]


def test_three_different_learners_compile_together_and_play_the_same(monkeypatch):
    def play(**options):
        strategies = [vg.RegretMatching(sampled=True), vg.Exp3(), vg.InternalRegretMatching()]
        return self_play(random_game(2, 3, 7), strategies, stages=60, sampled=True, **options).joint

    monkeypatch.setattr(kernels, "PATIENCE", math.inf)
    slow = play(runs=2)
    monkeypatch.setattr(kernels, "PATIENCE", -1)
    assert np.array_equal(play(), slow[:1])
    assert not np.array_equal(slow[0], slow[1])
    assert not np.array_equal(play(seed=1), slow[:1])


def test_a_long_run_brackets_the_value_and_reports_every_stage():
    done, stages = [], 2**20 + 5
    play = self_play(MATRIX, vg.RegretMatching(), stages=stages, progress=done.append)
    assert sum(done) == stages
    assert vg.value(MATRIX).value in play.bracket()
    assert play.duality_gap[0, -1] == pytest.approx(float(play.bracket().gap), abs=1e-12)
    assert np.all(play.external_regret[0] <= 6 * np.sqrt([1, 2] / play.stages[:, None]))
    assert "duality_gap" in repr(play)


def test_optimism_and_late_weights_close_the_gap_faster(interpreted):
    def gap(strategy, **options):
        return self_play(MATRIX, strategy, stages=300, **options).duality_gap[0, -1]

    assert gap(OptimisticHedge(1)) < gap(vg.Hedge()) / 3
    assert gap(PredictiveRegretMatching(), weighting=2) < gap(vg.RegretMatching()) / 10


def test_games_come_from_arrays_games_and_files(interpreted):
    form = parse_nfg('NFG 1 R "" { "a" "b" } { 2 2 } 6 6 7 2 2 7 0 0')
    assert StrategicGame(form) == StrategicGame(form.problem()) == StrategicGame(CHICKEN)
    assert StrategicGame(vg.Game(MATRIX)) == StrategicGame([MATRIX, -np.array(MATRIX)])
    alone = self_play(parse_nfg('NFG 1 R "" { "a" } { 2 } 0 1'), vg.RegretMatching(), stages=4)
    assert alone.joint[0, -1].tolist() == [1 / 8, 7 / 8]


def test_exact_gaps_in_chicken():
    light = gaps(CHICKEN, [["1/3", "1/3"], ["1/3", 0]])
    assert light.is_correlated_equilibrium and light.in_hannan_set
    assert light.external == (F(-1, 3), F(-1, 3))
    tiny = F(1, 10**30)
    edge = gaps(CHICKEN, [[F(1, 2) + tiny, F(1, 4) - tiny], [F(1, 4), 0]])
    assert (edge.correlated, edge.is_correlated_equilibrium) == (3 * tiny, False)
    assert nash_gap(CHICKEN, [["2/3", "1/3"]] * 2) == 0
    assert nash_gap(CHICKEN, [[1, 0], [1, 0]]) == 1


def test_eliminations():
    assert minimise_regret(travelers_dilemma(2, 30, bonus=10)).survivors == ((9,), (9,))
    mixed = remove_dominated([[[3, 0], [0, 3], [1, 1]], np.zeros((3, 2))])
    assert mixed.survivors == ((0, 1), (0, 1))


def test_users_find_braess_s_shortcut():
    network = Network([*BRAESS, ("b", "a", [5]), ("a", "o", [0])], "o", "d")
    assert network.paths == ((0, 1), (0, 4, 3), (2, 3), (2, 5, 1))
    traffic = route(network, vg.RegretMatching(), stages=50_000)
    assert traffic.flow[1] > 0.99 and 0 < traffic.gap < 0.001


COMPLETE = [(a, b, [1]) for a in range(9) for b in range(9)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: self_play("game.nfg", vg.Hedge(), stages=1), r"read\(name\)"),
        (lambda: self_play(np.zeros((3, 2, 2)), vg.Hedge(), stages=1), "N arrays"),
        (lambda: self_play(MATRIX, [vg.Hedge()], stages=1), "give one, or 2"),
        (lambda: self_play(MATRIX, vg.Hedge, stages=1), "is a class"),
        (lambda: self_play(MATRIX, vg.Hedge(), stages=1, weighting=-1), "weighting"),
        (lambda: self_play(MATRIX, vg.Hedge(), stages=1, runs=10**9), "limit"),
        (lambda: self_play(MATRIX, vg.Forecaster.on_grid(), stages=1), "sees the outcome"),
        (lambda: self_play(MATRIX, lambda _: Spy([1, 0]), stages=1), "3 probabilities"),
        (lambda: self_play(vg.Game([[1]], [["a"]]), vg.Hedge(), stages=1), "signals"),
        (lambda: self_play(CHICKEN, vg.Hedge(), stages=1).duality_gap, "constant sum"),
        (lambda: gaps(CHICKEN, [[1, 1], [0, -1]]), r"joint\[1\]\[1\]"),
        (lambda: gaps(CHICKEN, [1, 0]), "shape"),
        (lambda: bracket(MATRIX, [1, 0], [1, 0]), "lengths"),
        (lambda: Network(BRAESS, "d", "o"), "no path"),
        (lambda: Network([("o", "d", [-1])], "o", "d"), "negative"),
        (lambda: Network(COMPLETE, 0, 8), "over 2000 paths"),
    ],
)
def test_bad_input_is_refused(call, message, interpreted):
    with pytest.raises(vg.InputError, match=message):
        call()
