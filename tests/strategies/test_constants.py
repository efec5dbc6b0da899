"""The constants behind two bounds, against a direct search."""

from math import pi

import numpy as np
import pytest
from plays import VECTORS

from verigame import strategies as s
from verigame.strategies.approachability.responses import lipschitz


def test_the_lipschitz_constant_is_the_steepest_slope_along_the_simplex():
    angles, plane = (
        np.linspace(0, pi, 2000),
        np.array([[1, -1, 0], [1, 1, -2]]) / np.sqrt([[2], [6]]),
    )
    moves = np.c_[np.cos(angles), np.sin(angles)] @ plane
    steepest = np.linalg.norm(moves @ VECTORS.payoffs.floats, axis=2).max()
    assert lipschitz(VECTORS) == pytest.approx(steepest, 1e-5)


@pytest.mark.parametrize(("epsilon", "states"), [(0.3, 2), (0.11, 2), (0.11, 3)])
def test_within_takes_the_coarsest_grid_that_will_do(epsilon, states):
    found = s.SparseForecaster.within(epsilon, states)
    assert found.epsilon <= epsilon < s.SparseForecaster(states, found.divisions - 1).epsilon
    assert not found.sampled
