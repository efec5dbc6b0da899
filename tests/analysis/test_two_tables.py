"""A game with a payoff table for each player is never taken for a zero-sum one."""

from fractions import Fraction as F

import pytest
from matplotlib.figure import Figure

import verigame as vg
from verigame.analysis.equilibria import bracket

HEAD = 'NFG 1 R "Game" { "A" "B" } { { "L" "R" } { "L" "R" } }\n'
COORDINATION = "1 1  0 0  0 0  2 2"
MATCHING = vg.RegretMatching()


@pytest.fixture
def nfg(tmp_path):
    def write(payoffs=COORDINATION):
        (tmp_path / "game.nfg").write_text(HEAD + payoffs)
        return tmp_path / "game.nfg"

    return write


@pytest.mark.parametrize("opened", [vg.load, vg.read, lambda path: vg.load(path).game])
def test_each_seat_earns_its_own_payoffs(nfg, opened):
    game = opened(nfg())
    assert vg.simulate(game, MATCHING, MATCHING, stages=2000).payoff[0, -1] > 1.9
    assert vg.self_play(game, MATCHING, stages=200).payoffs[0, -1].min() > 1.9
    swept = vg.sweep(lambda k: (game, MATCHING, MATCHING), {"k": [0]}, stages=2000)
    assert swept.runs[0,].payoff[0, -1] > 1.9
    assert "not zero-sum" in str(vg.value(game))
    with pytest.raises(vg.InputError, match="constant sum"):
        bracket(game, [1, 0], [1, 0])


def test_the_command_gives_each_seat_its_own_payoffs(typed, nfg):
    nfg()
    line = "simulate game.nfg --strategy regret-matching --nature regret-matching --stages 2000"
    assert typed(f"{line} --json")[1]["payoff"] > 1.9


def test_one_table_is_still_zero_sum():
    run = vg.simulate(vg.Game([[1, 0], [0, 2]]), MATCHING, MATCHING, stages=2000)
    assert run.payoff[0, -1] == pytest.approx(2 / 3, abs=0.1)


def test_the_second_table_has_the_rows_of_the_first():
    game = vg.Game([[0, 1, 2], [0, 1, 2]], opponent=[[0, 5, 1], [0, 5, 1]])
    assert vg.simulate(game, MATCHING, MATCHING, stages=200).column_frequencies[0, -1, 1] > 0.9
    with pytest.raises(vg.InputError, match="opponent has shape"):
        vg.Game([[0, 1, 2]], opponent=[[0], [1], [2]])


def test_simulate_measures_the_loaded_target_unless_another_is_given():
    problem, uniform = vg.load("figure-1-vector"), vg.Iid([0.5, 0.5])

    def target(strategy, **options):
        return vg.simulate(problem, strategy, uniform, stages=2, **options).target

    class First:
        def __init__(self, setting):
            self.mix, self.observe = lambda: [1, 0], lambda action, outcome: None

    wide = vg.Box(high=[200] * 3)
    assert target(First) == problem.target
    assert target(First, target=wide) == target(vg.Blackwell(wide)) == wide


def test_solve_says_that_it_found_a_maximin(typed, nfg):
    nfg()
    status, out, errors = typed("solve game.nfg --certificate proof.json")
    assert (status, "not zero-sum" in out, "maximin (security level): 2/3" in out) == (0, 1, 1)
    assert "(2, 2)" in out and "Value" not in out and "Nature" not in out
    assert "maximin" in errors and "maximin" in typed("recheck proof.json --game game.nfg")[1]
    out = typed("solve game.nfg --json")[1]
    assert (out["zero_sum"], out["value"], out["shape"]) == (False, "2/3", [2, 2])
    assert out["rows"] == out["columns"] == ["L", "R"]


@pytest.mark.parametrize(
    ("payoffs", "words"),
    [("1 -1 0 0 0 0 2 -2", "is zero-sum"), ("1 2 0 3 0 3 2 1", "add up to 3), so it counts as")],
)
def test_a_constant_sum_counts_as_zero_sum(typed, nfg, payoffs, words):
    assert vg.value(vg.load(nfg(payoffs))).value == F(2, 3)
    assert words in typed("solve game.nfg")[1] and "Value: 2/3" in typed("solve game.nfg")[1]
    assert typed("solve game.nfg --json")[1]["zero_sum"] is True


@pytest.mark.parametrize("answer", [vg.solve, vg.value])
def test_a_picture_shows_no_value_and_no_play_of_player_two(nfg, answer):
    ax = vg.plot(answer(vg.load(nfg())), Figure().subplots())
    words = " ".join([ax.get_title(), ax.get_title("left"), *ax.get_legend_handles_labels()[1]])
    assert "maximin" in words and "value" not in words
    assert "Nature" not in ax.get_legend_handles_labels()[1]
