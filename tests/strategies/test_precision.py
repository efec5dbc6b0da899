"""Where learners guard their digits: a large common payoff, and the level of Blackwell's game."""

import numpy as np
import pytest
from definitions import REGRETS
from plays import TENTHS, play

import verigame as vg
from verigame import strategies as s
from verigame.strategies.approachability.blackwell import projected_game
from verigame.strategies.approachability.responses import NoResponse, responder

CENTRED = (
    vg.Hedge | s.OptimisticHedge | s.SmoothFictitiousPlay | s.AdaHedge | s.PerturbedLeader
) | (vg.InternalRegretMatching | s.GraphRegretMatching | s.BlumMansour | s.Greedy | vg.Exp3)


@pytest.mark.parametrize("strategy", [case for case, _ in REGRETS if isinstance(case, CENTRED)])
def test_a_common_payoff_that_fills_the_digits_changes_no_bit(strategy):
    near, far = (play(strategy, vg.Game(np.add(TENTHS, offset))) for offset in (0, 2**52 + 64))
    assert np.array_equal(near.mixes, far.mixes)
    for condition in strategy.guarantee.conditions * (not isinstance(strategy, s.Greedy)):
        assert np.array_equal(condition(near).left, condition(far).left)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("nearest", [0, 900])
def test_the_level_may_be_missed_by_the_error_of_a_projection_and_no_more(sign, nearest):
    payoffs = sign * np.array([[[-50, -45], [-48, -30], [-52, -45]]])
    steer = projected_game(vg.Setting.of(vg.Game(payoffs)), target := vg.Orthant(2))
    assert steer.centre.tolist() == [-50 * sign, -40 * sign] and steer.reach == 10
    # The level moves by the error e in each coordinate, and the direction tilts by e/length.
    error = target.precision * max(60, nearest) * 2 * (1 + 2 * 10 / 4)
    for share, passes in (0.9, True), (1.1, False):
        steer.direction[:] = 4, 0
        level = payoffs[..., 0].max() - share * error
        assert steer.solve(np.array([level, -nearest])) == passes


@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_a_response_is_judged_in_the_units_of_the_payoffs(scale):
    setting, y = vg.Setting.of(vg.Game([[3 * scale]])), np.ones(1)
    responder(setting, vg.Polyhedron([[1], [0]], [3 * scale, 0]), None).respond(y)
    with pytest.raises(NoResponse):
        responder(setting, vg.Box(high=[2.9999 * scale]), None).respond(y)


def test_regret_testing_may_redraw_when_rounding_could_have_failed_it():
    mixes, payoffs = np.array([[0.5, 0.5]] * 3 + [[1, 0]]), np.array([[0.5, 0]] * 4)
    history = vg.History(vg.Setting(2), mixes, np.zeros(4, int), payoffs)
    for share, change in (0.9, 0), (1.1, 1):
        strategy = s.RegretTesting(2, 3, 0.25 + share * 2 * 4 * history.rounding[-1])
        assert strategy.guarantee.conditions[1](history).left.tolist() == [0, 0, 0, change]
