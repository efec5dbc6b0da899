"""The numerical routines inside the strategies, on inputs that play seldom reaches."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from plays import BOX, NUMBERS, VECTORS, play, softmax

import verigame as vg
from verigame import strategies as s
from verigame.model.grids import simplex_grid
from verigame.model.triangulation import Triangulation
from verigame.numerics.invariant_laws import banded_law, invariant_law
from verigame.strategies.approachability.responses import NoResponse, responder
from verigame.strategies.approachability.weak_approachability import GAME, THRESHOLD
from verigame.strategies.calibration.fixed_points import eliminate, fixed_point
from verigame.strategies.calibration.weak import weak_state

EXACT = vg.Setting(1, exact=True)


def imbalance(x, rates):
    return abs(x @ rates - x * rates.sum(axis=1)).max()


def banded(rates, width):
    size = len(rates)
    padded = np.pad(rates, ((0, 0), (width, width)))
    return np.array([padded[i, i : i + 2 * width + 1] for i in range(size)])


def test_invariant_laws_of_sparse_and_reducible_chains():
    rng = np.random.default_rng(0)
    for _ in range(150):
        size, width = int(rng.integers(1, 8)), int(rng.integers(1, 4))
        gaps = abs(np.subtract.outer(range(size), range(size)))
        rates = EXACT.array(rng.integers(-2, 6, gaps.shape).clip(0) * (gaps > 0) * (gaps <= width))
        dense = invariant_law(rates.copy(), EXACT.zeros(size) + 7)
        narrow = banded_law(banded(rates, width) + EXACT.zeros(1), width, EXACT.zeros(size) + 7)
        assert dense.tolist() == narrow.tolist()
        assert imbalance(dense, rates) == 0 and dense.sum() == 1 and dense.min() >= 0


@pytest.mark.parametrize("ratio", [1e-70, 1e-19, 1e19, 1e70])
def test_a_steep_chain_keeps_its_ratios_and_does_not_overflow(ratio):
    rates = 3 * np.eye(24, k=1) + 3 * ratio * np.eye(24, k=-1)
    for x in invariant_law(rates.copy(), np.ones(24)), banded_law(banded(rates, 1), 1, np.ones(24)):
        heavy = (x if ratio > 1 else x[::-1])[:4]
        np.testing.assert_allclose(heavy, min(ratio, 1 / ratio) ** np.arange(4), rtol=1e-12)


def test_play_on_a_graph_is_invariant_from_any_regrets():
    rng = np.random.default_rng(0)
    for size in rng.integers(2, 9, 25):
        graph = s.Graph(size, rng.integers(size, size=(3 * size, 2)).tolist())
        state = s.GraphRegretMatching(graph, first=1).state(vg.Setting(size, exact=True))
        assert state.mix().tolist() == np.eye(size)[1].tolist()
        for _ in range(6):
            state.regrets[:] = EXACT.array(rng.integers(-1, 5, len(graph.edges) + 1))[1:]
            rates = EXACT.zeros(size, size)
            rates[*graph.ends] = np.maximum(state.regrets, 0)
            assert imbalance(x := state.mix(), rates) == 0 and x.sum() == 1 and x.min() >= 0


def test_elimination_pivots_and_tells_a_singular_system():
    rng = np.random.default_rng(0)
    for size in rng.integers(1, 5, 80):
        system = rng.integers(-1, 2, (size, size + 1))
        solved = EXACT.array(system)
        regular = eliminate(solved, size)
        assert regular == (abs(np.linalg.det(system[:, :-1])) > 0.5)
        assert not regular or np.all(system[:, :-1] @ solved[:, -1] == system[:, -1])
    tilted = np.array([[-1e-20, 1, 1], [-1, 1, 0]])
    assert eliminate(tilted, 2) and tilted[:, 2].tolist() == [1, 1]


@pytest.mark.parametrize(("outcomes", "divisions"), [(2, 1), (2, 6), (3, 3), (4, 2)])
@pytest.mark.parametrize("unit", [Fraction(1), 1e-30, -1e30])
def test_any_labels_have_a_fixed_point(outcomes, divisions, unit):
    grid, rng = Triangulation(outcomes, divisions), np.random.default_rng(0)
    search = fixed_point(grid, setting := vg.Setting(1, exact=unit == 1))
    assert search.solve() @ grid.points == pytest.approx([1 / outcomes] * outcomes)
    for _ in range(15):
        search.labels[:] = unit * setting.array(rng.integers(-3, 4, search.labels.shape))
        x = search.solve().copy()
        label, mean = x @ search.labels, x @ setting.array(grid.points)
        assert label.max() - label @ mean <= (0 if setting.exact else 1e-13 * abs(unit))
        assert abs(grid.hats(mean[None])[0] - x).max() < 1e-12
        assert np.array_equal(search.solve(), x), "a point that still serves is kept"


def test_a_posterior_recovers_from_odds_that_doubles_cannot_hold():
    theories = [[0.999, 0.001, 0], [0.001, 0.999, 0], [0, 0, 1]]
    state = s.BayesMixture(theories).state(vg.Setting(3))
    lead = 0
    for outcome in [0] * 150 + [1] * 153:
        state.observe(0, outcome)
        lead += 1 - 2 * outcome
        expected = softmax(np.array([lead * np.log(999), 0])) @ theories[:2]
        np.testing.assert_allclose(state.mix(), expected, rtol=1e-9)
    state.observe(0, 2)
    assert state.mix().tolist() == [1 / 3] * 3


def test_an_unlikely_theory_keeps_its_outcomes_possible():
    state = s.BayesMixture([[1, 0], [0.5, 0.5]]).state(vg.Setting(2))
    for n in range(1, 1200):
        state.observe(0, 0)
        if n in (100, 700):
            assert state.mix()[1] == pytest.approx(2.0 ** -(n + 1), rel=1e-9, abs=0)
    assert 2.0**-833 <= state.mix()[1] <= 2.0**-768


def test_regret_testing_redraws_uniformly_just_when_a_block_fails():
    strategy = s.RegretTesting(divisions=4, block=3, tolerance=0.25)
    state, seen = strategy.state(vg.Setting(2, None, (0, 2), np.random.default_rng(0))), []
    for _ in range(400):
        held = state.mix().copy()
        for payoffs in [[2.0, 0.0]] * 3 + [[0.0, 2.0]] * 3 * int(held[0] >= 0.75):
            assert state.mix().tolist() == held.tolist()  # A regret of just 0.25 passes.
            state.observe(0, np.array(payoffs))
        seen.append(int(4 * state.mix()[0]))
    assert np.bincount(seen) == pytest.approx([80] * 5, abs=25)


@pytest.mark.parametrize("loss", [s.ABSOLUTE_LOSS, s.SQUARE_LOSS, s.LOG_LOSS])
def test_advice_is_weighed_by_its_past_losses(loss):
    rng = np.random.default_rng(0)
    advice, y = rng.uniform(0.02, 0.98, (12, 3)), rng.random((12, 1))
    logarithmic = -y * np.log(advice) - (1 - y) * np.log(1 - advice)
    losses, rate = {"absolute": (abs(advice - y), 0), "square": ((advice - y) ** 2, 2)}.get(
        loss.name, (logarithmic, 1)
    )
    for strategy in None, vg.Hedge(0.7):
        merged, span = s.aggregate(advice, y[:, 0], loss, strategy), max(np.ptp(losses), 1)
        rates = np.sqrt(4 * np.log(3) / np.arange(1, 13)) / span
        rates = [0.7 / span] * 12 if strategy else [rate] * 12 if rate else rates
        weights = np.array([softmax(-r * losses[:n].sum(axis=0)) for n, r in enumerate(rates)])
        np.testing.assert_allclose(merged.weights, weights)
        if strategy or rate != 2:
            np.testing.assert_allclose(merged.forecasts, (weights * advice).sum(axis=1))
        else:
            at_0, at_1 = (np.log((weights * np.exp(-2 * (advice - k) ** 2)).sum(1)) for k in (0, 1))
            np.testing.assert_allclose(merged.forecasts, 1 / 2 + (at_1 - at_0) / 4)
        assert merged.loss == pytest.approx(loss.function(merged.forecasts, y[:, 0]).mean())
        assert merged.regret == pytest.approx(merged.loss - losses.mean(axis=0).min())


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


def test_blum_mansour_plays_the_stationary_law_of_regret_matchers():
    history, regrets = play(s.BlumMansour(), NUMBERS), np.zeros((3, 3))
    for x, payoffs in zip(history.mixes, history.payoffs, strict=True):
        weights = np.where(regrets.max(axis=1, keepdims=True) > 1e-12, regrets.clip(0), 1)
        laws = weights / weights.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(x @ laws, x, atol=1e-9)
        regrets += x[:, None] * (payoffs - (laws @ payoffs)[:, None])


def test_a_recalibrator_starts_at_the_nearest_point_in_any_form():
    for law in simplex_grid(3, 4).astype(float):
        recalibrator, near = s.Recalibrator("abc", 4, seed=0), 0.9 * law + 0.1 / 3
        assert recalibrator.predict(near).tolist() == law.tolist()
        named = {label: p for label, p in zip("abc", law, strict=True) if p}
        assert list(recalibrator.predict(named).values()) == law.tolist()
    assert list(s.Recalibrator("abcd", 4).predict({}).values()) == [0.25] * 4
    assert s.Recalibrator().predict(0.68) == 0.7 and s.Recalibrator().forecaster.sampled


def test_a_recalibrator_leaves_a_forecast_that_fails():
    recalibrator = s.Recalibrator(seed=0)
    for _ in range(40):
        forecast = recalibrator.predict(0.2)
        recalibrator.update(1)
    assert forecast == 1 and recalibrator.predict(0.3) == 0.3


def test_exact_play_forgives_no_miss():
    game, hair = vg.Game([[3, -1], [-2, 4]]), Fraction(1, 10**30)
    setting, y = vg.Setting.of(game, exact=True), EXACT.array([0.5, 0.5])
    for response in None, lambda y: [0.6, 0.4]:
        responder(setting, vg.Box(low=[1]), response).respond(y)
        with pytest.raises(NoResponse):
            responder(setting, vg.Box(low=[1 + hair]), response).respond(y)
    with pytest.raises(s.NotABSet):
        play(vg.Blackwell(vg.Box(low=[1 + hair])), game, exact=True)


def test_a_sampled_inner_learner_draws_its_own_actions():
    state = s.SwapMatching([[0, 0], [1, 1]], vg.RegretMatching(sampled=True)).state
    after = set()
    for seed in range(12):
        learner = state(vg.Setting(2, rng=np.random.default_rng(seed)))
        learner.mix()
        learner.observe(0, np.array([0.0, 1.0]))
        after.add(learner.mix()[1])
    assert after == {0.5, 1}  # No regret if it drew the better swap.


def test_narendras_ode_is_logistic_in_the_summed_steps():
    times = np.cumsum([0, *(2.5 / (2.5 + np.arange(1, 6)))])
    found = s.Narendra(2.5, 0.3).ode(vg.Bandit([0.7, 0.2]), range(1, 7))
    np.testing.assert_allclose(found / (1 - found), 3 / 7 * np.exp(times / 2))


def test_a_multiscale_label_sums_the_errors_of_the_boxes_around_it():
    forecaster = s.MultiscaleForecaster(levels=2)
    boxes, sites = forecaster.boxes(1), forecaster.forecasts
    shared = (boxes[:, None] == boxes).sum(axis=2)
    state, errors = weak_state(forecaster.grid, boxes, vg.Setting(10)), np.zeros((10, 2))
    for outcome in np.random.default_rng(0).integers(2, size=25):
        x = state.mix()
        errors += np.outer(x, np.eye(2)[outcome] - x @ sites)
        state.observe(0, outcome)
        np.testing.assert_allclose(state.search.labels, shared @ errors, atol=1e-12)


def test_a_box_holds_the_points_nearest_to_its_centre():
    boxes, points = s.MultiscaleForecaster(levels=3).boxes(2), np.arange(28) / 27
    for own, side in zip(boxes.T, (3, 9, 27), strict=True):
        assert np.array_equal(np.diff(own) != 0, np.diff(np.round(points * side)) != 0)


def test_the_declared_softmax_survives_a_long_lead():
    strategy = vg.Hedge(400)
    found = strategy.guarantee.conditions[0](play(strategy, NUMBERS, 60))
    assert np.all(found.left <= found.rounding)


def test_greedy_splits_a_tie_among_the_leaders_alone():
    state = s.Greedy().state(vg.Setting(4))
    for arm, reward in enumerate([0.25, 0.5, 0.0, 0.5]):
        state.observe(arm, reward)
    assert state.mix().tolist() == [0, 0.5, 0, 0.5]


def test_the_first_block_speaks_for_the_doubling():
    doubling = s.Doubling(blocks=lambda k: vg.RegretMatching(sampled=k == 0))
    assert doubling.sampled and doubling.guarantee.sampled and not s.Doubling(abs).sampled


def test_results_print_without_their_tables():
    game, grid = vg.Game([[12345]]), s.WeakForecaster(2, 1)
    printed = [
        s.aggregate([[0.5]], [1], s.SQUARE_LOSS),
        s.SQUARE_LOSS,
        s.SwapMatching([[0, 0]]),
        s.SwapMatching([[0, 0]]).guarantee,
        grid,
        vg.decide(game, vg.Orthant(1)),
        vg.analysis.classify(game),
    ]
    for text in map(repr, printed):
        assert not any(f"{word}(" in text for word in ("array", "Game", "Box", "Diagram")), text
    assert grid == s.WeakForecaster(2, 1) and "function" not in repr(s.SQUARE_LOSS)


def test_a_negative_offset_adds_to_the_size_of_a_constraint():
    setting = vg.Setting.of(vg.Game([[[3, -1]], [[-1, 2]]]), exact=True)
    # The slacks are (2 − z₁)/5 and (z₁ − 1)/4, equal at z₁ = 13/9.
    x = responder(setting, vg.Polyhedron([[1, 0], [-1, 0]], [2, -1]), None).respond(
        EXACT.array([1])
    )
    assert x @ [3, -1] == Fraction(13, 9)


def test_a_later_block_may_promise_less_and_have_more_types():
    doubling = s.Doubling(blocks=lambda k: s.FictitiousPlay() if k else vg.Hedge())
    found = doubling.guarantee.conditions[0](play(doubling, NUMBERS, 4))
    assert np.all(found.left <= found.right + found.rounding)
    grids = s.Doubling(blocks=lambda k: s.NaiveGrid(k + 1))
    assert grids.state(vg.Setting.of(vg.Game(np.eye(2)), 3)).types == 3
