"""Play is in doubles. A game that they cannot carry gives right figures, or is refused."""

from fractions import Fraction as F

import numpy as np
import pytest

import verigame as vg

EYE = np.array([[1, 0], [0, 1]], object)
MATCHING = vg.RegretMatching()
LOST = [
    (EYE * F(1, 10**400), "underflows"),
    (EYE * 1e-320, "underflows"),
    (EYE * 10**400, "too large"),
    (EYE * 1e307, "overflow"),
    *((EYE + 10**k, "subtract the offset") for k in (13, 15, 17, 30)),
    (EYE / 10 + 1e13, "subtract the offset"),
    (EYE + np.array([10**17, 0]), "subtract the offset"),
    (EYE * F(1, 10**20) + 1, "subtract the offset"),
]


class Second:
    def __init__(self, setting):
        self.mix, self.observe = lambda: np.eye(setting.actions)[1], lambda action, seen: None


@pytest.mark.parametrize(("payoffs", "remedy"), LOST)
def test_every_route_to_play_refuses_gaps_that_doubles_lose(payoffs, remedy):
    game, columns = vg.Game(payoffs), vg.Game(EYE, opponent=payoffs.T)
    for play in (
        lambda: vg.simulate(game, MATCHING, vg.Fixed([0]), stages=9),
        lambda: vg.simulate(columns, MATCHING, MATCHING, stages=9),
        lambda: vg.simulate(vg.Game(EYE), MATCHING, vg.Adversary(payoffs.T), stages=9),
        lambda: vg.self_play(game, MATCHING, stages=9),
        lambda: vg.self_play(columns, MATCHING, stages=9),
        lambda: vg.sweep(lambda k: (game, MATCHING, vg.Fixed([0])), {"k": [0]}, stages=9),
        lambda: vg.check(MATCHING, game=game),
    ):
        with pytest.raises(vg.LimitError, match=remedy):
            play()


def test_the_command_gives_the_remedy(typed):
    line = "simulate game.json --strategy hedge"
    status, _, errors = typed(line, payoffs=[["1e-400", 0], [0, "1e-400"]])
    assert (status, "multiply the payoffs" in errors) == (2, True)


@pytest.mark.parametrize(
    ("payoffs", "regret"),
    [
        ([[1, "1e-400"], [0, 1]], 1),
        ([[1e-20, 10**9], [0, 1]], 1e-20),
        ([["1/3", 0], [0, "1/3"]], 1 / 3),
        ([[0.1 + 0.2, 0], [0.3, 1]], 4e-17),
        (EYE * F(1, 3) + 10**11, 1 / 3),
        (np.eye(2) / 10 + 1e11, 0.1),
        (EYE * 1e-200, 1e-200),
        ([[10**17 + 1, 0], [10**17, 10**17]], 1),
        ([[10**17 + 1, 0], [10**17, 0], [0, 0]], 1),
        ([[-(10**17), -(10**17)], [0, 1], [1, 0]], 1),
        ([[10**17, 10**17], [10**17, 10**17]], 0),
        ([[0, 0], [0, 0]], 0),
    ],
)
def test_what_plays_has_its_true_regret(payoffs, regret):
    run = vg.simulate(vg.Game(payoffs), Second, vg.Fixed([0]), stages=9)
    assert run.external_regret[0, -1] == pytest.approx(regret, rel=1e-12, abs=0)


def test_a_huge_penalty_costs_no_digits_under_signals():
    game = vg.Game([[-(10**17), -(10**17)], [0, 1], [1, 0]], [["a", "b"]] * 3)
    assert vg.simulate(game, Second, vg.Fixed([0]), stages=9).external_regret[0, -1] == 1


def test_self_play_has_its_true_regret():
    play = vg.self_play([[[0, 10**17 + 1], [10**17, 10**17]], EYE], Second, stages=9)
    assert play.external_regret[0, -1].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("payoffs", "target"),
    [
        ([[10**17 + 1]] * 2, vg.Box(high=[10**17])),
        ([[0]] * 2, vg.Box(high=["-1e-400"])),
        ([[0], [1]], vg.Ball([-(10**17)], 10**17)),
        ([[[10**17, 0]], [[10**17 + 1, 0]]], vg.Box(high=[10**17, 0])),
    ],
)
def test_a_distance_that_would_round_to_zero_is_refused(payoffs, target):
    with pytest.raises(vg.LimitError, match="round away"):
        vg.simulate(vg.Game(payoffs), Second, vg.Fixed([0]), stages=9, target=target)


def test_a_target_beyond_doubles_is_refused():
    for target in vg.Box(high=[-(10**400)]), vg.Ball([0], 10**400):
        with pytest.raises(vg.LimitError, match="too large"):
            target.distance([0])
