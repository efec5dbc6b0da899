"""Each promised bound is its theorem's formula. No play can show that a bound is too generous."""

from itertools import product
from math import comb, e, inf, log, pi, sqrt

import numpy as np
import pytest
from plays import BOX, VECTORS

import verigame as vg
from verigame import strategies as s
from verigame.guarantees.approachability import radius
from verigame.strategies.approachability.responses import lipschitz

I, D = 5, 3.7
SETTING = vg.Setting(I, 99, (-1.5, 2.2))
STAGES = 1, 2, 7, 8, 9, 30, 1001
SWAPS = [[1, 2, 0, 4, 3], [0] * 5, [2, 1, 1, 3, 3]]
STAR = s.Graph(I, [(2, 0), (2, 1), (2, 4), (0, 2), (1, 1)])
P = 2 * log(I)


def blackwell(n):
    return D * sqrt((I - 1) / n)


def hedge(n, size=I, c=4):
    return D * (sqrt(log(size) / (c * n)) + sqrt(c * log(size)) * (2 * sqrt(n) - 1) / (8 * n))


REGRETS = [
    (vg.RegretMatching(), blackwell),
    (vg.RegretMatchingPlus(), blackwell),
    (vg.InternalRegretMatching(), blackwell),
    (s.FictitiousPlay(), blackwell),
    (s.PredictiveRegretMatching(), lambda n: 2 * blackwell(n)),
    (s.DiscountedRegretMatching(), lambda n: blackwell(n) * (1 + (0.5 + log(n)) / sqrt(n))),
    (s.DiscountedRegretMatching(4.5), lambda n: blackwell(n) * (1 + (2.5 - n**-3) / 3 / sqrt(n))),
    (vg.Hedge(), hedge),
    (vg.Hedge(c=3), lambda n: hedge(n, c=3)),
    (vg.Hedge(0.3), lambda n: D * (log(I) / (0.3 * n) + 0.3 / 8)),
    (vg.Exp3(), lambda n: 2 * D * sqrt(I * log(I) / n)),
    (vg.Exp3(0.3), lambda n: D * ((e - 1) * 0.3 + I * log(I) / (0.3 * n))),
    (s.OptimisticHedge(), lambda n: 2 * D * sqrt(log(I) / n)),
    (s.OptimisticHedge(0.3), lambda n: D * (log(I) / (0.3 * n) + 0.3 / 2)),
    (s.Aggregating(), lambda n: log(I) / n),
    (s.Aggregating(0.3), lambda n: log(I) / (0.3 * n)),
    (s.SmoothFictitiousPlay(), lambda n: D * (log(I) / 20 + 20 * (2 + log(n)) / (8 * n))),
    (s.AdaHedge(), lambda n: D * (1 + sqrt(1 + n * log(I))) / n),
    (s.PerturbedLeader(), lambda n: D * sqrt(2 * (1 / 2 + 1 / 3 + 1 / 4 + 1 / 5) / n)),
    (s.PolynomialWeights(), lambda n: D * sqrt((P - 1) * (I - 1) ** (2 / P) / n)),
    (s.PolynomialWeights(2), blackwell),
    (s.PotentialMatching(s.PolynomialWeights(2).state(SETTING).potential), blackwell),
    (s.StoltzLugosi(), lambda n: hedge(n, I * I - I + 1)),
    (s.BlumMansour(), lambda n: sqrt(I) * blackwell(n)),
    (s.BlumMansour(vg.Hedge()), lambda n: I * hedge(n)),
    (s.SwapMatching(SWAPS), lambda n: D * sqrt(2 / n)),
    (s.GraphRegretMatching(STAR), lambda n: D * sqrt(3 / n)),
    (s.GraphRegretMatching(s.Graph(I, [])), lambda n: 0),
    (s.RegretTesting(), lambda n: D),
    (s.Greedy(), lambda n: D),
]


def agree(strategy, setting, formula):
    bounds = [strategy.guarantee.bound(n, setting) for n in STAGES]
    assert bounds == pytest.approx(list(map(formula, STAGES)), rel=1e-12)


def name(value):
    return type(value).__name__ if isinstance(value, vg.Strategy) else ""


@pytest.mark.parametrize(("strategy", "formula"), REGRETS, ids=name)
def test_regret_bounds(strategy, formula):
    agree(strategy, SETTING, formula)


def test_polynomial_weights_on_two_actions_are_regret_matching():
    agree(s.PolynomialWeights(), vg.Setting(2), lambda n: 1 / sqrt(n))


def reach(forecaster, edges=None):
    """M = max over sites l and states of ‖(U_k − U_l)_k‖, where U_l = −‖e_s − μ(l)‖²."""
    sites = forecaster.forecasts
    payoffs = -((sites[:, None] - np.eye(sites.shape[1])) ** 2).sum(axis=2)
    squares = np.zeros_like(payoffs)
    for l, k in edges or product(range(len(sites)), repeat=2):
        squares[l] += (payoffs[k] - payoffs[l]) ** 2
    return sqrt(squares.max())


def sparse(n, states, divisions):
    forecaster = s.SparseForecaster(states, divisions)
    M, L = reach(forecaster, forecaster.graph.edges), comb(divisions + states - 1, divisions)
    return sqrt(states) / (2 * divisions) + sqrt(states * L) * M * divisions / (4 * sqrt(n))


def by_blocks(n, lengths, total):
    """(1/n) Σ total(k, the stages in block k), for k = 1, 2, …"""
    ends = np.minimum(np.cumsum([0, *lengths, n]), n)
    return sum(total(k, m) for k, m in enumerate(np.diff(ends), 1) if m) / n


def multiscale(k, m):
    return sqrt(2 * k * m) + m * sqrt(2) / 3**k / 4


def inspection(n, rules):
    return len(f"{n:b}") * sqrt(rules * n * pi**2 / 6) / n


GRID = vg.Forecaster.on_grid(3, 4)
RULES = [s.InspectionRule(), s.InspectionRule([0]), s.InspectionRule(forecast=lambda p: p[0] > 0)]
FORECASTS = [
    (GRID, lambda n: reach(GRID) / sqrt(n)),
    (s.SparseForecaster(), lambda n: sparse(n, 2, 10)),
    (s.SparseForecaster(3, 4), lambda n: sparse(n, 3, 4)),
    (s.WeakForecaster(3, 2), lambda n: sqrt(2 / n)),
    (s.InspectedForecaster(RULES[:2], 3, 3), lambda n: inspection(n, 2)),
    (s.InspectedForecaster(RULES), lambda n: inspection(n, 3) + 1 / 40),
    (s.InspectedForecaster(RULES, 4, 3), lambda n: inspection(n, 3) + 2 / 12),
    (s.Laplace(), lambda n: log(n + 1) / n),
    (s.Laplace(4), lambda n: log(comb(n + 3, 3)) / n),
    (s.BayesMixture([[1, 0], [0.5, 0.5]], [0.2, 0.8]), lambda n: log(5) / n),
    (
        s.RefiningForecaster(levels=3),
        lambda n: by_blocks(n, [2**3, 4**3], lambda k, m: m * sparse(m, 2, 2**k)),
    ),
    (
        s.RefiningForecaster(3, 2),
        lambda n: by_blocks(n, [2**4], lambda k, m: m * sparse(m, 3, 2**k)),
    ),
    (s.MultiscaleForecaster(), lambda n: by_blocks(n, [9, 81, 729], multiscale)),
    (s.MultiscaleForecaster(levels=3, growth=2), lambda n: by_blocks(n, [2, 4], multiscale)),
]


@pytest.mark.parametrize(("forecaster", "formula"), FORECASTS, ids=name)
def test_calibration_bounds(forecaster, formula):
    agree(forecaster, vg.Setting.of(forecaster.game), formula)


R, INNER = radius(VECTORS), vg.Blackwell(BOX)
SAMPLED, TABLE = vg.Blackwell(BOX, sampled=True), [[2, 3, 6], [3, 3, 2], [4, 5, 2]]


def approach(n):
    return 2 * R if n == 1 else R / sqrt(n - 1)


def calibrated(n, divisions):
    forecaster = vg.Forecaster.on_grid(3, divisions)
    covering, sites = sqrt(2 / 3) / divisions, len(forecaster.forecasts)
    return lipschitz(VECTORS) * sqrt(covering**2 + sqrt(sites) * reach(forecaster) / sqrt(n))


APPROACHES = [
    (INNER, approach),
    (s.ResponseBased(BOX), lambda n: 2 * R / sqrt(n)),
    (s.CalibratedResponse(BOX, 3), lambda n: calibrated(n, 3)),
    (s.Restarting(INNER, 4), lambda n: by_blocks(n, [4] * 300, lambda k, m: m * approach(m))),
    (s.Windowed(INNER, 7), lambda n: approach(n) if n <= 8 else 2 * R),
    (s.Timed(INNER, TABLE), lambda n: 2 * R * sqrt(3 / n)),
    (s.Timed(SAMPLED, TABLE), lambda n: 4 * R * 3 / sqrt(n)),
    (s.Timed(INNER, lambda n: n), lambda n: 2 * R * sqrt((4 * n + 2) / (3 * n * (n + 1)))),
    (s.Activated(INNER, lambda n: [True, n % 2]), lambda n: sqrt(8**2 + 11**2)),
    (s.FromLearner(BOX, vg.RegretMatching()), lambda n: 11 / sqrt(n)),
]


@pytest.mark.parametrize(("strategy", "formula"), APPROACHES, ids=name)
def test_approachability_bounds(strategy, formula):
    agree(strategy, vg.Setting.of(VECTORS), formula)


def test_two_phases_promise_something_only_at_the_horizon():
    promise = s.TwoPhases().guarantee
    bounds = [promise.bound(n, vg.Setting(2, T)) for n, T in ((7, 7), (8, 8), (7, 8), (5, 5))]
    assert bounds == [1 / 14, 0, inf, 1 / 10]


def test_the_lipschitz_constant_is_the_steepest_slope_along_the_simplex():
    angles, plane = (
        np.linspace(0, pi, 2000),
        np.array([[1, -1, 0], [1, 1, -2]]) / np.sqrt([[2], [6]]),
    )
    moves = np.c_[np.cos(angles), np.sin(angles)] @ plane
    steepest = np.linalg.norm(moves @ VECTORS.payoffs.floats, axis=2).max()
    assert lipschitz(VECTORS) == pytest.approx(steepest, 1e-5)


def test_the_covering_radius_on_four_outcomes_is_the_step():
    game, forecaster = vg.Game([[0, 1, 3, 2]]), vg.Forecaster.on_grid(4, 3)
    far = sqrt(5) * sqrt(1 / 9 + sqrt(20) * reach(forecaster) / sqrt(50))
    bound = s.CalibratedResponse(vg.Box(high=[3]), 3).guarantee.bound
    assert bound(50, vg.Setting.of(game)) == pytest.approx(far)


@pytest.mark.parametrize(("epsilon", "states"), [(0.3, 2), (0.11, 2), (0.11, 3)])
def test_within_takes_the_coarsest_grid_that_will_do(epsilon, states):
    found = s.SparseForecaster.within(epsilon, states)
    assert found.epsilon <= epsilon < s.SparseForecaster(states, found.divisions - 1).epsilon
    assert not found.sampled
