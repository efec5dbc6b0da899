import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

from verigame.analysis.approachability.decision import decide
from verigame.analysis.values import value
from verigame.compiler.kernels import Kernel
from verigame.errors import InputError
from verigame.exact.polytopes import project
from verigame.model.games import Game
from verigame.model.numbers import Rationals
from verigame.model.targets import Ball, Box, Orthant, Point, Polyhedron, Projection, Union
from verigame.numerics.stage_game import StageGame, stage_game


@pytest.mark.parametrize(
    ("target", "point", "nearest"),
    [
        (Box([0, -math.inf], [1, "1/2"]), [-2, 3], [0, 0.5]),
        (Box(low=[1, 1]), [0, 7], [1, 7]),
        (Box([-math.inf], [math.inf]), [3], [3]),
        (Orthant(3), [1, -1, 2], [0, -1, 0]),
        (Point([1, 2]), [0, 0], [1, 2]),
        (Point(0), [3], [0]),
        (Ball([1, 1], 5), [7, 9], [4, 5]),
        (Ball([1, 1], 5), [2, 2], [2, 2]),
        (Polyhedron([[2, 0], [-3, 0], [0, 0]], [1, 0, 0]), [2, 2], [0.5, 2]),
        (Polyhedron([[1, 1], [-2, -2], [0, 0]], [1, -2, 1]), [2, 5], [-1, 2]),
        (Union(Point([0, 0]), Ball([5, 0], 1), Polyhedron([[1, 1]], [-9])), [3, 0], [4, 0]),
        (Union(Point([0, 0]), Projection(lambda z: [z[0], 3], 2)), [1, 2], [1, 3]),
    ],
)
def test_nearest_points(target, point, nearest):
    assert target.project(point) == pytest.approx(nearest)
    assert target.distance([point, nearest]) == pytest.approx([math.dist(point, nearest), 0])
    assert nearest in target
    assert (point in target) == (point == nearest)


@pytest.mark.parametrize("scale", [Fraction(1), Fraction(1, 10**12), Fraction(10**12)])
def test_degenerate_polyhedra_agree_with_the_exact_projection(scale):
    rng = np.random.default_rng(0)
    for _ in range(12):
        size = rng.integers(2, 5)
        normals, corner = rng.integers(-3, 4, (5, size)), rng.integers(-2, 3, size)
        # An equality as two inequalities, a repeated constraint, and many through one point.
        normals = np.vstack([normals, -3 * normals[0], normals[1], normals[1] + normals[2]])
        loose = rng.integers(0, 2, 8) * [0, 1, 1, 1, 1, 0, 0, 0]
        offsets = (normals @ corner + loose).astype(object) * scale
        points = rng.integers(-9, 10, (6, size)).astype(object) * scale / 4
        exact = np.array([project(z, (normals, offsets)) for z in points])
        target = Polyhedron(normals, offsets)
        assert (target.project(points) == exact).all()
        assert abs(target.project(points.astype(float)) - exact).max() < 1e-12 * scale


def test_boxes_are_polyhedra():
    game = Game([[0, 1], [-1, 0]])
    assert decide(game, Point(0)) and decide(game, Orthant(1)) and not decide(game, Box(low=[0.1]))
    assert pickle.loads(pickle.dumps(Box([0], [1]))).distance([[3]]) == 2


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Polyhedron([[1], [-1]], [0, "-1e-30"]).distance([0]), "empty"),
        (lambda: Polyhedron([[1, 1], [-1, -1]], [0, -1]).projector(), "empty"),
        (lambda: Polyhedron([[0, 0]], [-1]).projector(), "empty"),
        (lambda: Box([1], [0]), "low ≤ high"),
        (lambda: Box([0, 0], [1]), "same length"),
        (lambda: Box([math.inf]), r"low\[0\]"),
        (lambda: Box(), "no side"),
        (lambda: Ball([0], -1), "radius"),
        (lambda: Ball([0], 1).projector(exact=True), "irrational"),
        (lambda: Union([Point(0)]), "own argument"),
        (lambda: Union(Point(0), Orthant(2)), "dimension"),
        (lambda: Orthant(2).distance([[1, 2, 3]]), "3 coordinates"),
        (lambda: Orthant(1).distance([math.nan]), "finite"),
        (lambda: Projection(lambda z: [0], 2).distance([1, 1]), "1 coordinates"),
    ],
)
def test_bad_targets_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


def hard_games(rng, rows, columns):
    regret, weights = rng.random((rows, columns)), rng.random(rows) ** 8
    yield rng.random((rows, columns))
    yield np.ones((rows, columns))
    yield rng.integers(0, 2, (rows, columns))
    yield rng.integers(-2, 3, (rows, 2)) @ rng.integers(-2, 3, (2, columns))
    yield weights.sum() * regret - weights @ regret
    yield rng.integers(0, 2, (rows, columns)) + 10.0 ** rng.integers(-16, -5) * regret
    yield rng.normal(size=(rows, columns)) * 10.0 ** rng.integers(-14, 1, (rows, columns))


def test_stage_games_close_their_duality_gap_from_any_basis():
    rng = np.random.default_rng(1)
    for rows, columns in [(1, 1), (1, 4), (4, 1), (3, 7), (12, 9), (30, 30)]:
        solver = stage_game(rows, columns, exact=False)
        kernel = Kernel(StageGame.solve, solver, eager=True)
        for scale in [1, 1e-12, 1e12] * 10:
            for payoffs in hard_games(rng, rows, columns):
                solver.payoffs[:] = table = payoffs * scale
                best = kernel.call()
                ends = (solver.x @ table).min(), (table @ solver.y).max()
                assert ends == pytest.approx((best, best), abs=1e-10 * abs(table).max(), rel=0)
                assert min(*solver.x, *solver.y) >= 0
                assert (solver.x.sum(), solver.y.sum()) == pytest.approx((1, 1))


def test_stage_games_are_exact_on_fractions():
    rng = np.random.default_rng(2)
    solver = stage_game(4, 5, exact=True)
    for payoffs in [*hard_games(rng, 4, 5), *hard_games(rng, 4, 5)]:
        solver.payoffs[:] = table = Rationals(payoffs).exact
        assert solver.solve() == value(table).value == (solver.x @ table).min()
