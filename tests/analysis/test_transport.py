from fractions import Fraction

import numpy as np
import pytest

from verigame.analysis.wasserstein.convex_games import convexity, explanation
from verigame.analysis.wasserstein.informative import InformativeGame, compatible
from verigame.analysis.wasserstein.transport import transport, w1, w2_squared
from verigame.errors import InputError, LimitError
from verigame.model.catalog import GAMES
from verigame.model.games import Game
from verigame.model.measures import Measure
from verigame.model.targets import Polyhedron

SQUARE = InformativeGame([0, 1], [0, 1])
NO_REGRET = Polyhedron([[0, 0, 1, -1], [-1, 1, 0, 0]], [0, 0])
BIG = 10**30


@pytest.mark.parametrize(
    ("a", "b", "costs", "cost"),
    [
        (["1/3"] * 3, ["1/2"] * 2, [[0, 2], [1, 1], [3, 0]], "1/3"),
        (np.full(3, 1 / 3, np.float32), [0.5, 0.5], [[0, 2], [1, 1], [3, 0]], "1/3"),
        (["1/4", "3/4"], ["1/2"] * 2, np.array([[3, 1], [2, 5]]), "5/2"),
        ([0.25, 0.25, 0.5],) * 2 + ([[2, 1, BIG], [1, 3, BIG], [BIG, BIG, "1/1000"]], "1001/2000"),
        ([0, 1, 0], [1, 0], [[5, -9], [-2, -9], [7, -9]], "-2"),
    ],
)
def test_edge_cases_are_exact(a, b, costs, cost):
    assert transport(a, b, costs).cost == Fraction(cost)


@pytest.mark.parametrize("seed", range(12))
def test_distances_agree_with_pot(seed):
    ot = pytest.importorskip("ot")
    rng = np.random.default_rng(seed)
    mu, nu = (
        Measure(rng.integers(-9, 10, (n, 1 + seed % 3)) / 4, rng.dirichlet(np.ones(n)))
        for n in rng.integers(1, 25, 2)
    )
    weights, squares = (
        (mu.weights.floats, nu.weights.floats),
        ot.dist(mu.atoms.floats, nu.atoms.floats),
    )
    assert float(w2_squared(mu, nu).cost) == pytest.approx(ot.emd2(*weights, squares), abs=1e-9)
    low, high = w1(mu, nu)
    assert float(low) == pytest.approx(ot.emd2(*weights, np.sqrt(squares)), abs=1e-9)
    assert low <= high <= low * (1 + Fraction(1, 2**64)) and (low == high or mu.dimension > 1)


def test_w1_brackets_an_irrational_distance():
    low, high = w1(Measure([[0, 0]]), Measure([[1, 1]]))
    assert low**2 < 2 < high**2


def test_measures_merge_multiply_and_mix():
    assert Measure([2, 0, 2, 5], [0.25, 0.5, 0.25, 0]) == Measure([[0], [2]])
    assert Measure([0]).mixture(Measure([1]), "1/3") == Measure([0, 0, 1])
    product = Measure([0, 0, 3]).product(Measure([1, 2]))
    assert product == Measure([[0, 1], [0, 2], [3, 1], [3, 2]], ["1/3", "1/3", "1/6", "1/6"])
    assert list(product.mean) == [1, 1.5]


def test_the_projection_on_no_regret():
    nearest = SQUARE.project(SQUARE.measure([0.25, 0.25, 0.5, 0]), NO_REGRET)
    assert nearest.cost == 0.25 and nearest.weights == [[0.25] * 2] * 2
    assert nearest.potential == [[0, 0], [-0.5, 0.5]] and list(nearest.step().strategy) == [1, 0]
    for weights in np.random.default_rng(0).multinomial(16, [0.25] * 4, 30) / 16:
        regrets = np.maximum(NO_REGRET.normals.floats @ weights, 0)
        assert SQUARE.project(SQUARE.measure(weights), NO_REGRET).cost == regrets.sum() / 2


def test_a_convex_game_that_is_not_additive_stays_unknown():
    verdict = convexity(Game([[0, 1], [0, 2]], [["c", "c"], ["c", "c"]]))
    assert verdict.convex is None and not verdict and "unknown" in str(verdict)
    assert convexity(Game([[0, 1], [0, 2]])).convex is False
    assert convexity(Game([[0, 1], [0, 2]]), time_limit=0).convex is None


PENNIES = GAMES["matching-pennies"].game


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Measure([0, 1], [1]), InputError, "one weight per atom"),
        (lambda: Measure([0]).mixture(Measure([1]), 2), InputError, "from 0 to 1"),
        (lambda: transport([1], [0.5, 0.5], [[1], [2]]), InputError, "costs has shape"),
        (lambda: w1(Measure([0]), Measure([[0, 1]])), InputError, "one space"),
        (lambda: w2_squared([0], [1]), InputError, "two measures"),
        (lambda: w2_squared(Measure(range(300)), Measure([0])), LimitError, "limit is 300"),
        (lambda: SQUARE.excess(Polyhedron([[1]], [0])), InputError, "4 weights"),
        (lambda: SQUARE.project(Measure([[0, 0]]), Polyhedron([[1] * 4], [0])), InputError, "no m"),
        (lambda: compatible(PENNIES, Measure([[1, 0, 1]])), InputError, "3 coordinates"),
        (lambda: explanation(PENNIES, [[1]]), InputError, "joint has shape"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
