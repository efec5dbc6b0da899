"""The steps inside strategies of approachability, on inputs that play seldom reaches."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from plays import BOX, VECTORS, play

import verigame as vg
from verigame import strategies as s
from verigame.strategies.approachability.responses import NoResponse, responder
from verigame.strategies.approachability.weak_approachability import GAME, THRESHOLD

EXACT = vg.Setting(1, exact=True)


@pytest.mark.parametrize("horizon", [1, 2, 3, 4, 7, 8])
def test_two_phases_turn_on_the_share_of_right_columns(horizon):
    half = horizon // 2
    for rights in range(half + 1):
        state = s.TwoPhases().state(vg.Setting.of(GAME, horizon))
        for n in range(horizon):
            bottom = n < half or (half > 0 and rights / half >= 1 / 2)
            assert state.mix().tolist() == [not bottom, bottom]
            state.observe(int(bottom), int(n < rights or n >= half))


def test_the_threshold_is_three_quarters_of_bottom_rows():
    nature, bottoms = THRESHOLD.state(GAME), 0
    for n, row in enumerate([1, 1, 1, 0, 0, 1, 1, 1, 1, 0, 0, 1, 1], 1):
        nature.observe(row, n % 2)
        bottoms += row
        assert nature.choose(np.array([0.5, 0.5]), 0.5) == (bottoms / n < 3 / 4)


def test_the_flow_takes_euler_steps_towards_payoffs():
    game = vg.Game([[[1, -2], [-3, 0]]])
    path = s.flow(game, vg.Box(high=[1, 0]), vg.Fixed([1]), [5, 2], time=1.5, step=0.25)
    np.testing.assert_allclose(path, np.outer(0.75 ** np.arange(7), [8, 2]) - (3, 0))


def test_responses_are_the_deepest_and_a_near_miss_is_a_miss():
    game = vg.Game(np.multiply([[[3, -1], [0, -2]], [[-1, 2], [-2, 1]]], 1000))
    setting, left = vg.Setting.of(game), np.array([1.0, 0])
    exact = responder(replace(setting, exact=True), vg.Box(high=[1000, 2000]), None)
    # Each slack counts against the sizes of its terms: (2 − 4p)/4 = 3p/4.
    assert exact.respond(EXACT.array(left)).tolist() == [Fraction(2, 7), Fraction(5, 7)]
    for response, miss in (None, 1e-6), (lambda y: [0.5, 0.5], 4e-4):
        assert responder(setting, vg.Box(high=[1000, 500]), response).respond(
            left
        ) == pytest.approx(0.5)
        with pytest.raises(NoResponse):
            responder(setting, vg.Box(high=[1000, 500 - miss]), response).respond(left)
    responder(setting, vg.Box(high=[1000, 500 - 2e-4]), lambda y: [0.5, 0.5]).respond(left)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_blackwell_refuses_a_near_miss_at_any_scale(scale):
    game = vg.Game(scale * np.array([[3, -1], [-2, 4]]) + 10 * scale)  # Its value is 11·scale.
    play(vg.Blackwell(vg.Box(low=[11 * scale])), game, 60)
    with pytest.raises(s.NotABSet):
        play(vg.Blackwell(vg.Box(low=[(11 + 1e-7) * scale])), game, 60)


def test_a_learner_on_constraints_is_told_the_heaviest_and_every_excess():
    class Cycling:
        def mix(self):
            return [[0.25, 0.75], [0.5, 0.5], [0.75, 0.25]][len(told) % 3]

        def observe(self, action, excesses):
            told.append([action, *excesses])

    told = []
    history = play(s.FromLearner(BOX, lambda setting: Cycling()), VECTORS, 6)
    np.testing.assert_allclose(told, np.c_[[1, 0, 0] * 2, history.earned - [1.5, 0.5]], atol=1e-12)


def test_a_calibrated_response_mixes_the_responses_to_the_forecasts():
    history, grid = play(s.CalibratedResponse(BOX, 2), VECTORS), vg.Forecaster.on_grid(3, 2)
    respond = responder(history.setting, BOX, None).respond
    responses = [respond(y).copy() for y in grid.forecasts]
    learner = grid.state(vg.Setting.of(grid.game))
    for x, j in zip(history.mixes, history.outcomes, strict=True):
        np.testing.assert_allclose(x, learner.mix() @ responses, atol=1e-12)
        learner.observe(0, j)


def test_exact_play_forgives_no_miss():
    game, hair = vg.Game([[3, -1], [-2, 4]]), Fraction(1, 10**30)
    setting, y = vg.Setting.of(game, exact=True), EXACT.array([0.5, 0.5])
    for response in None, lambda y: [0.6, 0.4]:
        responder(setting, vg.Box(low=[1]), response).respond(y)
        with pytest.raises(NoResponse):
            responder(setting, vg.Box(low=[1 + hair]), response).respond(y)
    with pytest.raises(s.NotABSet):
        play(vg.Blackwell(vg.Box(low=[1 + hair])), game, exact=True)


def test_a_negative_offset_adds_to_the_size_of_a_constraint():
    setting = vg.Setting.of(vg.Game([[[3, -1]], [[-1, 2]]]), exact=True)
    # The slacks are (2 − z₁)/5 and (z₁ − 1)/4, equal at z₁ = 13/9.
    x = responder(setting, vg.Polyhedron([[1, 0], [-1, 0]], [2, -1]), None).respond(
        EXACT.array([1])
    )
    assert x @ [3, -1] == Fraction(13, 9)
