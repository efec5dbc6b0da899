"""The analysis against its definitions, where a wrong step would still give a valid answer."""

import json
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest

import verigame as vg
from verigame import analysis as a
from verigame import checker
from verigame.analysis import solution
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
from verigame.model.catalog import GAMES
from verigame.model.measures import Measure


def test_an_audit_by_hand():
    p, y = [0, 0.1, 0.3, 0.3, 0.9, 1], [0, 1, 0, 1, 0, 1]
    result = vg.audit(p, y, by=list("abbaab"), bins=4)
    rows = [list(vars(row).values()) for row in result.table]
    expected = [[0, 0, 0.25, 2, 0.05, 0.5], [1, 0.25, 0.5, 2, 0.3, 0.5], [3, 0.75, 1, 2, 0.95, 0.5]]
    np.testing.assert_allclose(rows, expected)
    assert [g.forecast for g in result.groups] == pytest.approx([0.4, 1.4 / 3])
    assert [g.p_value for g in result.groups] == pytest.approx(
        [min(1, 2 * vg.audit(*np.take([p, y], k, 1)).p_value) for k in ([0, 3, 4], [1, 2, 5])]
    )
    lines = str(result).splitlines()
    assert lines[9:13] == [
        "bin          count  forecast  outcome  | forecast, o outcome, from 0 to 1",
        "[0, 0.25)        2    0.0500   0.5000  ..|------------o...............",
        "[0.25, 0.5)      2    0.3000   0.5000  .........|-----o...............",
        "[0.75, 1]        2    0.9500   0.5000  ...............o------------|..",
    ]
    right = str(vg.audit(p, y, bins=4, closed="right")).splitlines()[10:13]
    assert [line.split("  ")[0] for line in right] == ["[0, 0.25]", "(0.25, 0.5]", "(0.75, 1]"]


def test_a_p_value_at_the_level_rejects():
    p, y = [0.3] * 12, [1] * 12
    level = vg.audit(p, y, by=["a"] * 12).p_value
    at, below = (vg.audit(p, y, by=["a"] * 12, level=x) for x in (level, level * 0.999))
    assert (
        at.rejected and at.groups[0].rejected and not (below.rejected or below.groups[0].rejected)
    )


@pytest.mark.parametrize("groups", [20, 21])
def test_the_worst_and_largest_groups_are_shown(groups):
    by = [f"g{k}" for k in range(groups)] + ["g7"] + ["g9"] * 30
    text = str(vg.audit([0.5] * len(by), [0.5] * (groups + 1) + [1] * 30, by=by))
    shown = [line.split() for line in text.splitlines() if line[:1] == "g" and line[1].isdigit()]
    assert [row[0] for row in shown[:2]] == ["g9", "g7"] and len(shown) == 20
    assert [row[-1] == "rejected" for row in shown[:2]] == [True, False]
    assert ("least p-values" in text) == (groups > 20)


def test_a_regret_audit_counts_what_it_skips():
    payoffs = [[1, 4], [2, 0], [np.nan, 9], [3, 8], [0, 0]]
    result = vg.audit_regret([0, 0, 1, 1, None], payoffs, skip_missing=True)
    assert (result.count, result.skipped, result.plays) == (3, 2, (2, 1))
    assert result.payoff == pytest.approx(11 / 3)
    np.testing.assert_allclose(result.table, [[0, 1 / 3], [-5 / 3, 0]])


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


def test_printed_bounds_round_outwards():
    for number, down, up in [
        (F(-4, 3), "-1.333333334", "-1.333333333"),
        (F(1, 10**10), "0.000000000", "0.000000001"),
        (F(-1, 10**10), "-0.000000001", "0.000000000"),
        (F(25, 2), "12.500000000", "12.500000000"),
    ]:
        assert [concavification._decimal(number, way) for way in (-1, 1)] == [down, up]
    bounds = F(2, 999_999), F(-999_999, 2), F(7, 10**6), F(-(10**6), 3)
    printed = [decision._short(bound, "ROUND_FLOOR") for bound in bounds]
    assert printed == ["2/999999", "-999999/2", "0.000007", "-3.334e+5"]


def test_a_long_value_comes_with_its_decimal():
    for value, long in (F(1, 1000), 0), (F(-1, 1001), 1), (F(1, 10**301), 0), (F(10**305, 1001), 0):
        assert ("≈" in str(vg.solve(vg.Game([[value]])))) == long


@pytest.mark.parametrize("count", [1, 2, 20, 21, 23])
def test_a_solution_lists_twenty_cells(count):
    tangents = [[-k * k, -((count - k) ** 2)] for k in range(count)]
    cells = a.response_complex(vg.Game(tangents))
    lines = solution._cells(cells)
    assert lines[0].startswith(
        "Best responses: 1 cell," if count == 1 else f"Best responses: {count} cells"
    )
    assert lines[2 + min(count, 20) :] == [f"  … and {count - 20} more"] * (count > 20)


def test_solve_shares_its_time(monkeypatch):
    given = {}
    for name in "value", "classify", "response_complex":
        monkeypatch.setattr(
            solution, name, lambda game, time_limit, name=name: given.update({name: time_limit})
        )
    monkeypatch.setattr(solution.Deadline, "remaining", property(lambda self: self.seconds))
    game = GAMES["label-efficient"].game
    for target, limit, share in (None, 0.5, 0.5), (None, 3, 3), (vg.Orthant(1), 40, 20):
        assert vg.solve(game, target, time_limit=limit).undecided == ()
        assert given == {
            "value": max(limit, 1),
            "classify": max(limit, 1),
            "response_complex": share,
        }


def test_a_certificate_may_reach_the_checkers_limits(monkeypatch, tmp_path):
    game = vg.Game([[12345]])
    size = len(json.dumps(a.certificate(game, vg.value(game)))) + 1
    for name, limit in ("MAX_DIGITS", 5), ("MAX_BYTES", size):
        monkeypatch.setattr(checker, name, limit - 1)
        with pytest.raises(vg.LimitError):
            vg.write_certificate(tmp_path / "proof", game, vg.value(game))
        monkeypatch.setattr(checker, name, limit)
        vg.write_certificate(tmp_path / "proof", game, vg.value(game))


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


def test_w1_is_bracketed_to_64_bits():
    assert a.w1(Measure([[0, 0]]), Measure([[3, 4], ["3/7", "4/7"]])) == (F(20, 7),) * 2
    low, high = a.w1(Measure([[0, 0]]), Measure([[1, 1]]))
    assert low**2 < 2 < high**2 and high - low == F(1, 2**64)


def test_potentials_start_at_zero_and_fields_are_mean_moves():
    best = a.w2_squared(Measure([0, 2], [0.25, 0.75]), Measure([1, 5], [0.5, 0.5]))
    assert best.phi[0] == 0 and best.potential([0, 2]).tolist() == best.phi.tolist()
    assert [field.ravel().tolist() for field in best.fields] == [[-1, F(-5, 3)], [0, -3]]


def test_each_row_of_an_arrangement_is_the_side_of_its_point():
    normals, offsets = [[1, 0], [0, 1], [1, 1], [-2, 0], [0, 0], [1, -1]], [0, 0, 1, 0, 1, 3]
    cells = a.arrangement(normals, offsets)
    assert len(cells) == a.buck_bound(4, 2) == 11 and len(cells.offsets) == 4
    assert np.array_equal(np.sign(cells.points @ cells.normals.T - cells.offsets), cells.signs)
    apart = (cells.signs[:, None] != cells.signs).sum(axis=2)
    assert sorted(cells.neighbours) == list(map(tuple, np.argwhere(np.triu(apart == 1)).tolist()))
    assert [cells.diagram.cells(point) for point in cells.points] == [(k,) for k in range(11)]


def test_a_lift_has_the_least_weighted_spread():
    signals = [[[1, 0], [0.5, 0.5]], [[0.25, 0.75], [1, 0]], [[1, 0], [1, 0]]]
    flags = a.Flags(game := vg.Game(np.zeros((3, 2)), signals))
    for weights in [F(1, 3)] * 3, [F(1, 8), F(5, 8), F(1, 4)], [1, 0, 0]:
        form = flags.lift([[3, -2]], weights)[0]
        assert np.tensordot(form, game.signal_laws.exact, ((0, 1), (0, 2))).tolist() == [3, -2]
        # Slopes t_i must make up Σ t_i d_i = 5, and the least Σ t_i²/w_i has t_i ∝ w_i d_i.
        slopes = np.multiply(weights[:2], [F(1, 2), F(-3, 4)])
        slopes *= 5 / (slopes @ [F(1, 2), F(-3, 4)])
        assert (form[:2, 0] - form[:2, 1]).tolist() == slopes.tolist() and not form[2].any()
        assert form[0].sum() * weights[1] == form[1].sum() * weights[0]


def test_convexity_tries_every_law_of_its_grid(monkeypatch):
    tried = []
    monkeypatch.setattr(
        "verigame.analysis.wasserstein.convex_games.explanation",
        lambda game, joint, deadline: tried.append(tuple(joint.ravel())) or True,
    )
    assert a.convexity(vg.Game([[0, 0], [0, 1]]), divisions=3).convex is None
    assert len(tried) == 10 + 20 and len(set(tried)) == 26 and {sum(z) for z in tried} == {1}
    assert tried[1] == (F(1, 2), 0, 0, F(1, 2))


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


def test_only_names_that_could_be_numbers_are_bracketed():
    assert solution.named_mix(vg.Law([0.25, 0.75, 0]), ["a1", "2b", "c"]) == "1/4 a1 + 3/4 [2b]"
