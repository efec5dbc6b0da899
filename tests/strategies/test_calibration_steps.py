"""The steps inside forecasters, on inputs that play seldom reaches."""

from fractions import Fraction

import numpy as np
import pytest
from plays import softmax

import verigame as vg
from verigame import strategies as s
from verigame.model.grids import simplex_grid
from verigame.model.triangulation import Triangulation
from verigame.strategies.calibration.fixed_points import eliminate, fixed_point
from verigame.strategies.calibration.weak import weak_state

EXACT = vg.Setting(1, exact=True)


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
