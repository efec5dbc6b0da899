from fractions import Fraction as F

import numpy as np
import pytest

import verigame as vg
from verigame.model.grids import simplex_grid
from verigame.model.numbers import Rationals, rational

NAN = float("nan")


def test_entries_are_exact_whatever_their_form():
    game = vg.Game([[0.1, "1/3", F(2, 7)], [2**70 + 1, "−1e-3", np.float32(0.1)]])
    tenth = F(1, 10)
    assert game.payoffs.tolist() == [[tenth, F(1, 3), F(2, 7)], [2**70 + 1, F(-1, 1000), tenth]]
    assert vg.Game([[0.5, 2**62 + 1]]).payoffs[0, 1] == 2**62 + 1
    assert vg.Game(np.array([[0.1]])) == vg.Game([["1/10"]])
    assert hash(vg.Game(np.array([[0.1]]))) == hash(vg.Game([["1/10"]]))


def test_a_fraction_of_numpy_integers_becomes_a_plain_one():
    assert vg.value([[F(1, np.int64(2))]]).value == F(1, 2)


def test_a_float_game_makes_no_fractions_until_asked():
    game = vg.Game(np.random.default_rng(0).random((300, 300)))
    vg.simulate(game, vg.Hedge(), vg.Fixed([0]), stages=2)
    assert "300 rows" in str(game)
    assert "exact" not in vars(game.payoffs)


def test_a_game_is_frozen_and_owns_its_entries():
    source = np.eye(2)
    game = vg.Game(source)
    source[0, 0] = 5
    assert game.payoffs[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        game.payoffs.floats[0, 0] = 5


@pytest.mark.parametrize(
    "weights", [["11184811/33554432"] * 3, ["0.3333333"] * 3, np.full(3, 1 / 3, np.float32)]
)
def test_a_law_near_one_is_normalised(weights):
    assert list(vg.Law(weights)) == [F(1, 3)] * 3


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: vg.Game([[1, 2], [3]]), r"payoffs\[1\] has length 1"),
        (lambda: vg.Game([[1, [2, 3]]]), r"payoffs\[0\]\[1\] has length 2"),
        (lambda: vg.Game([[]]), "empty"),
        (lambda: vg.Game([1, 2]), "nested 2 or 3 deep"),
        (lambda: vg.Game([[1, NAN]]), r"payoffs\[0\]\[1\] is nan"),
        (lambda: vg.Game(np.array([[1, np.inf]])), r"payoffs\[0\]\[1\] is inf"),
        (lambda: vg.Game([[1, None]]), r"payoffs\[0\]\[1\] is None"),
        (lambda: vg.Game([["1/0"]]), "zero denominator"),
        (lambda: vg.Game([[1, 2]], signals=[["a"]]), "each cell"),
        (lambda: vg.Game([[1]], signals=[[[0.5, 0.6]]]), r"signals\[0\]\[0\] sums to 11/10"),
        (lambda: vg.Game([[1]], signals=[[NAN]]), r"signals\[0\]\[0\] is nan"),
        (lambda: vg.Game([[1]], rows=["a", "b"]), "1 names"),
        (lambda: vg.Law([1.5, -0.5]), r"law\[1\] is -1/2"),
        (lambda: vg.Law([0.33333] * 3), "must sum to 1"),
        (lambda: vg.Polyhedron([[1], [2]], [0]), "one offset for each"),
        (lambda: vg.Setting(actions=0), "at least 1"),
        (lambda: vg.Setting(2, payoff_range=(1, 0)), "low < high"),
        (lambda: vg.Hedge(rate=-1), "above 0"),
        (lambda: rational("1e99999999"), "exponent"),
        (lambda: rational("9" * 5000), "limit"),
        (lambda: simplex_grid(10**6, 10**6), "fewer divisions"),
    ],
)
def test_bad_input_names_the_entry(build, message):
    with pytest.raises(vg.InputError, match=message):
        build()


def test_flags_and_payoffs_are_bilinear():
    game = vg.Game([[0, 1], [-1, 0]], signals=[["a", "b"], ["c", "c"]])
    assert game.flag([0.25, 0.75]) == vg.Flag([[0.25, 0.75, 0], [0, 0, 1]])
    assert game.payoff([0.5, 0.5], [0.25, 0.75]) == F(1, 4)


def test_a_uniform_law_takes_a_whole_float_as_its_size():
    assert list(vg.Law.uniform(2.0)) == [F(1, 2)] * 2


def test_numpy_gets_exact_integers_and_doubles_of_its_own():
    assert np.asarray(Rationals([2**60 + 1]), np.int64).tolist() == [2**60 + 1]
    numbers = Rationals([0.1, 2.0])
    np.asarray(numbers, float)[0] = 5
    assert numbers.floats.tolist() == [0.1, 2] and "exact" not in vars(numbers)
    with pytest.raises(vg.LimitError, match="too large for a float"):
        np.asarray(Rationals([10**400]), float)


def test_gaps_are_measured_from_the_exact_best_when_doubles_tie():
    game = vg.Game([[10**20, 0], [10**20 + 1, 10**10]])
    assert game.gaps.tolist() == [[-1, -(10**10)], [0, 0]]


def test_a_game_prints_as_a_table():
    game = vg.Game([[0, "1/2"]], [["a", "b"]], rows=["top"], columns=["L", "\x1b[R"])
    assert str(game).splitlines() == ["         L  '\\x1b[R'", "top  0 → a   1/2 → b"]


def test_a_grid_of_few_but_long_laws_is_refused_before_it_is_built():
    with pytest.raises(ValueError, match="500,500 laws on 1,000 outcomes"):
        simplex_grid(1000, 2)


def test_the_simplex_grid_lists_each_law_once():
    grid = simplex_grid(3, 4)
    assert len({tuple(row) for row in grid}) == len(grid) == 15
    assert set(grid.sum(axis=1)) == {1}
    assert simplex_grid(2, 4)[1].tolist() == [F(3, 4), F(1, 4)]
