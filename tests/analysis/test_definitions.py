"""The analysis against its definitions, where a wrong step would still give a valid answer."""

from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest

import verigame as vg
from verigame import analysis as a
from verigame.analysis.approachability import decision, search
from verigame.analysis.approachability.cell_programs import Side
from verigame.analysis.incomplete import concavification
from verigame.analysis.incomplete.uninformed import auxiliary
from verigame.analysis.signals.constants import (
    payoff_lipschitz_squared,
    worst_case_lipschitz_squared,
)
from verigame.exact.lp import Program
from verigame.exact.matrices import fmpqs, fractions


def test_the_simplest_rational_has_the_least_denominator():
    for low, width in product(range(1, 60, 3), (1, 4, 13)):
        ends = F(low, 61), F(low + width, 61)
        inside = (
            F(p, q) for q in range(1, 62) for p in range(2 * q) if ends[0] <= F(p, q) <= ends[1]
        )
        assert fractions([concavification._simplest(*fmpqs(ends))])[0] == next(inside)


def test_an_edge_is_split_at_the_simplest_point_of_its_middle_half():
    for low, high, middle in (0, 60, 30), (30, 60, 40), (15, 35, 30), (21, 33, 30), (16, 32, 20):
        ends = fmpqs([[F(1, 7), F(k, 60), F(6, 7) - F(k, 60)] for k in (low, high)])
        for first, second in ends, ends[::-1]:
            point = fractions(concavification._between(first, second))
            assert point.tolist() == [F(1, 7), F(middle, 60), F(6, 7) - F(middle, 60)]


def test_constraints_are_scaled_to_like_ranges():
    normals = fmpqs([[1, 0], [0, -1], [3, -6], [1, 1], [0, 0], [1, 0]])
    excess = fmpqs([[-900, 60], [-1, 121], [5, -1], [7, 7], [0, 0], [-1, 119]])
    factors = fractions(decision._scales(normals, excess.min(axis=1), excess.max(axis=1)))
    assert (factors * 512).tolist() == [1, 1, F(512, 6), 64, 512, 8]


def test_long_weights_are_rounded_up_and_short_ones_kept():
    assert fractions(search._law(np.array([1, 0, 6]), bits=3)).tolist() == [F(1, 7), 0, F(6, 7)]
    assert fractions(search._law(np.array([1, 0, 99]), bits=3)).tolist() == [F(1, 9), 0, F(8, 9)]


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("name", ["nature", "constraints"])
def test_a_relaxation_is_exact_at_a_point_and_above_on_a_cell(name, hidden):
    excess = fmpqs(np.random.default_rng(0).integers(-5, 6, (3, 2, 3)))
    side = Side(name, excess, fmpqs([[1, 1, 0], [0, 0, 1]]) if hidden else None)
    points = fmpqs([["1/2", "1/2", 0], [0, "1/3", "2/3"], [1, 0, 0]])
    whole = side.relax(points)
    assert whole.duals.shape[:2] == (3, 3) and not np.tril(whole.duals.sum(axis=2), -1).any()
    for point in *points, points.sum(axis=0) / 3:
        assert side.relax(point[None]).excess <= whole.excess
        if not hidden:
            table = np.tensordot(excess, point, (2 * (name == "nature"), 0))
            table = table.T if name == "nature" else table
            assert side.relax(point[None]).excess == -vg.value(fractions(-table)).value


def test_the_uninformed_players_ceiling_rises_by_a_share_of_the_range():
    states, prior = [[[3, 0], [0, 0]], [[0, 0], [0, -1]]], [0.5, 0.5]
    common, telling = [["a", "a"], ["b", "b"]], [[["a", "a"], ["b", "b"]], [["b", "b"], ["c", "c"]]]
    for signals, rise in (None, 0), (common, F(4, 10**6)), (telling, F(4, 100)):
        task = auxiliary(vg.IncompleteGame(states, prior, signals), [3, 0])
        assert task.ceiling == (3 + rise, rise)
    assert task.columns == (range(2), range(2, 4))
    assert task.game.payoffs.exact[0].tolist() == [[3, -4], [0, -4], [-1, 0], [-1, 0]]
    flat = vg.IncompleteGame(np.ones((2, 2, 2)), prior, common)
    assert auxiliary(flat, [1, 1], slack="1e-9").ceiling == (1 + F(1, 10**9),) * 2


def test_a_duel_weighs_each_state_by_its_lottery():
    game = vg.IncompleteGame([[[3, 3]], [[-1, -1]], [[5, 5]]], [0.25, 0.75, 0])
    played = vg.strategies.duel(game, stages=3)
    assert played.payoffs[0, -1].tolist() == [3, -1, 0] and played.payoff[0, -1] == 0


def test_the_lipschitz_constants_of_payoffs():
    game = vg.Game([[[1, 2], [0, -3], [1, 1]], [[2, 0], [-1, 4], [0, 0]]])
    assert payoff_lipschitz_squared(game) == (26, 21)


def test_each_row_of_an_arrangement_is_the_side_of_its_point():
    normals, offsets = [[1, 0], [0, 1], [1, 1], [-2, 0], [0, 0], [1, -1]], [0, 0, 1, 0, 1, 3]
    cells = a.arrangement(normals, offsets)
    assert len(cells) == a.buck_bound(4, 2) == 11 and len(cells.offsets) == 4
    assert np.array_equal(np.sign(cells.points @ cells.normals.T - cells.offsets), cells.signs)
    apart = (cells.signs[:, None] != cells.signs).sum(axis=2)
    assert sorted(cells.neighbours) == list(map(tuple, np.argwhere(np.triu(apart == 1)).tolist()))
    assert [cells.diagram.cells(point) for point in cells.points] == [(k,) for k in range(11)]


@pytest.fixture
def programs(monkeypatch):
    """The linear programs solved so far. Searches count their work, so that it repeats."""
    solved, solve = [], Program.solve
    monkeypatch.setattr(Program, "solve", lambda *given: solved.append(1) or solve(*given))
    return solved


# Any choice of cuts gives a true answer, so only the work shows a poor one. Each ceiling is about
# a tenth above the work measured.
@pytest.mark.parametrize(
    ("seed", "shape", "labels", "most"),
    [
        (1, (4, 3, 3), None, 424),
        (4, (4, 4, 4), None, 193),
        (7, (5, 5, 3), None, 83),
        (5, (3, 4, 2), ["a", "a", "b", "c"], 72),
        (10, (5, 3, 6), None, 312),
        (12, (4, 4, 3), ["a", "a", "b", "c"], 113),
    ],
)
def test_closing_in_on_a_threshold_takes_few_programs(seed, shape, labels, most, programs):
    game = vg.Game(
        np.random.default_rng(seed).integers(-9, 10, shape), labels and [labels] * shape[0]
    )
    low, high = F(-8), F(8)
    for _ in range(12):
        middle = (low + high) / 2
        found = vg.decide(game, vg.Box(high=[middle] * shape[2]), time_limit=None)
        low, high = (low, middle) if found else (middle, high)
        assert vg.recheck(a.certificate(game, found))
    assert len(programs) <= most


@pytest.mark.parametrize(
    ("seed", "states", "size", "most"),
    [(1, 2, 3, 27), (3, 3, 2, 21), (4, 3, 3, 70), (5, 3, 3, 28), (6, 2, 4, 25)],
)
def test_concavifying_takes_few_programs(seed, states, size, most, programs):
    payoffs = np.random.default_rng(seed).integers(-5, 6, (states, size, size))
    game = vg.IncompleteGame(payoffs, [F(1, states)] * states)
    found = a.concavify(game, precision="1e-3", time_limit=None)
    assert found.upper - found.lower <= F(1, 100) and (found.value is None) == (seed == 4)
    assert len(programs) <= most


def test_the_worst_case_has_the_slope_of_its_lowest_payoffs():
    game = vg.Game([[0, 5, 1]], [["a", "a", "b"]])  # W goes from 0 to 1 over a length of √2.
    assert worst_case_lipschitz_squared(game) == F(1, 2)
