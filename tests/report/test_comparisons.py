"""Pictures of several runs: their labels, totals and bounds."""

import csv
from io import BytesIO

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure

import verigame as vg
from verigame.strategies import UCB1, Delayed, Exp3IX, Greedy

HANDS = vg.load("rock-paper-scissors").game
NATURE = vg.Iid([0.3, 0.3, 0.4])
ARMS = vg.Bandit([0.6, 0.4])


def played(strategy, runs=4):
    return vg.simulate(HANDS, strategy, NATURE, stages=50, runs=runs)


def pulled(strategy, bandit=ARMS):
    return bandit.play(strategy, stages=50, runs=4)


@pytest.fixture(scope="module")
def runs():
    return {"Hedge": played(vg.Hedge()), "Matching": played(vg.RegretMatching())}


def drawn(result, **options):
    return vg.plot(result, Figure(layout="constrained").subplots(), **options)


def lines(ax, start):
    return [line for line in ax.lines if line.get_label().startswith(start)]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("total", [False, True])
def test_each_strategy_has_its_own_colour_and_bound(runs, total):
    ax, setting = drawn(runs, total=total), vg.Setting.of(HANDS, 50)
    assert legend(ax) == [*runs, "± 2 standard errors of 4 runs", "bound on every run"]
    bounds = {bound.get_color(): bound.get_ydata() for bound in lines(ax, "bound")}
    assert len(bounds) == 2
    for label, run in runs.items():
        (mean,), scale = lines(ax, label), run.stages if total else np.ones(1)
        assert mean.get_ydata() == pytest.approx(run.external_regret.mean(axis=0) * scale)
        last = run.strategy.guarantee.average_bound(50, setting) * scale[-1]
        assert bounds[mean.get_color()][-1] == pytest.approx(last)


def test_the_band_is_two_standard_errors(runs):
    (band,) = drawn(runs["Hedge"], label="Hedge", total=True).collections
    corners, last = band.get_paths()[0].vertices, 50 * runs["Hedge"].external_regret[:, -1]
    ends = last.mean() + np.array([-2, 2]) * last.std(ddof=1) / 4**0.5
    assert np.unique(corners[corners[:, 0] == 50, 1]) == pytest.approx(ends)


def test_labels_given_in_turn_draw_what_a_dict_draws(runs):
    whole, ax = drawn(runs), drawn(runs["Hedge"], label="Hedge")
    vg.plot(runs["Matching"], ax, label="Matching")
    assert legend(ax) == legend(whole)
    for label in runs:
        assert lines(ax, label)[0].get_color() == lines(whole, label)[0].get_color()


@pytest.mark.parametrize("total", [False, True])
def test_a_loose_bound_is_given_in_figures_and_stretches_nothing(runs, total):
    loose = vg.ExternalRegret(lambda n, setting: 4000)
    ax = drawn(runs["Hedge"], label="Hedge", guarantee=loose, total=total)
    assert ax.get_ylim() == drawn(runs["Hedge"], label="", bounds=False, total=total).get_ylim()
    assert legend(ax)[0] == f"Hedge (bound ends at {4000 * 50**total:,})"
    assert not lines(ax, "bound")[0].get_visible()


def test_a_run_scored_on_its_draws_stays_so_and_loses_the_bound_on_mixes(runs):
    ax = drawn(run := runs["Hedge"].realised, total=True)
    totals = run.external_regret.mean(axis=0) * run.stages
    assert [line.get_ydata() for line in ax.lines] == [pytest.approx(totals)]


def test_strategies_with_different_guarantees_are_compared_on_one_measure(runs):
    internal = played(vg.InternalRegretMatching())
    assert drawn(internal).get_title("left") == "Internal regret"
    ax = drawn({"internal": internal, "Hedge": runs["Hedge"]})
    assert ax.get_title("left") == "External regret"
    assert [bound.get_color() for bound in lines(ax, "bound")] == [ax.lines[1].get_color()]


def test_a_later_curve_takes_the_measure_that_is_on_the_axes(runs):
    ax, internal = drawn(runs["Hedge"], label="Hedge"), played(vg.InternalRegretMatching())
    (mean,) = lines(vg.plot(internal, ax, label="internal"), "internal")
    assert mean.get_ydata() == pytest.approx(internal.external_regret.mean(axis=0))
    with pytest.raises(vg.InputError, match="have total=False"):
        vg.plot(internal, ax, total=True)


def test_the_title_names_every_measure_on_the_axes(runs):
    ax = vg.plot(runs["Hedge"], drawn(runs["Hedge"]), measure="swap_regret")
    assert ax.get_title("left") == "External regret and swap regret"


def test_no_curve_vanishes_when_another_is_drawn_on_its_axes(runs):
    flat = vg.simulate(vg.Game([[1, 1], [1, 1]]), vg.Hedge(), vg.Fixed([0]), stages=50)
    ax = vg.plot(flat, drawn(runs["Hedge"]), label="flat")
    (marks,) = lines(ax, "0 or less")
    assert ax.get_yscale() == "log" and marks.get_xdata().tolist() == flat.stages.tolist()
    assert vg.plot(runs["Hedge"], drawn(flat)).get_yscale() == "linear"


def test_a_curve_that_is_scored_again_for_its_bound_says_so():
    ax = drawn(run := played(Exp3IX()), label="IX", total=True)
    assert legend(ax)[0].startswith("IX, on the drawn actions")
    totals = run.realised.external_regret.mean(axis=0) * run.stages
    assert ax.lines[0].get_ydata() == pytest.approx(totals)
    assert legend(drawn(run, label="IX", bounds=False))[0] == "IX"


@pytest.mark.parametrize(("delta", "chance"), [(0.05, "0.95"), (1e-9, "1 − 1e-09")])
def test_a_probable_bound_is_never_called_sure(delta, chance):
    (bound,) = lines(drawn(played(Exp3IX(delta))), "bound")
    assert bound.get_label() == f"bound with probability {chance}"


@pytest.mark.parametrize("play", [played, pulled])
def test_a_strategy_without_a_guarantee_is_drawn_without_a_bound(play):
    assert len(drawn(play(Delayed(Exp3IX(), 2)), total=True).lines) == 1


def test_bandits_are_compared_on_their_pseudo_regret():
    ax = drawn({"UCB1": (run := pulled(UCB1())), "Greedy": pulled(Greedy())}, total=True)
    assert lines(ax, "UCB1")[0].get_ydata() == pytest.approx(0.2 * run.pulls[..., 1].mean(axis=0))
    (bound,) = lines(ax, "bound")
    assert bound.get_ydata()[-1] == pytest.approx(8 * np.log(50) / 0.2 + (1 + np.pi**2 / 3) * 0.2)


GAUSSIAN = vg.Bandit([0.6, 0.4], rewards="gaussian", sigma=2)


@pytest.mark.parametrize(
    ("strategy", "bandit", "holds"),
    [
        (vg.Exp3(), ARMS, True),
        (UCB1(sigma=2), GAUSSIAN, True),
        (UCB1(), GAUSSIAN, False),
        (UCB1(sigma=1), GAUSSIAN, False),
        (UCB1(), vg.Bandit([0.6, 0.4], rewards=lambda arm, rng: rng.normal(0.6 - arm / 5)), False),
        (Exp3IX(), ARMS, False),
        (Greedy(), ARMS, False),
    ],
)
def test_a_bandits_bound_is_drawn_only_under_its_hypotheses(strategy, bandit, holds):
    assert len(lines(drawn(pulled(strategy, bandit), total=True), "bound")) == holds


def test_a_sweep_has_a_curve_for_each_case():
    grid = {"game": {"hands": HANDS}, "rate": [0.1, 1]}
    result = vg.sweep(lambda game, rate: (game, vg.Hedge(rate), NATURE), grid, stages=20)
    ax = drawn(result, bounds=False, total=True)
    assert legend(ax) == ["hands, rate = 0.1", "hands, rate = 1"]
    run = result.runs["hands", 1]
    assert ax.lines[1].get_ydata() == pytest.approx(run.external_regret[0] * run.stages)


def test_self_play_shows_its_gap_or_each_players_regret():
    game = vg.Game([[3, -1], [-1, 1]])
    play = vg.self_play(game, vg.RegretMatching(), stages=20)
    assert drawn(play).lines[0].get_ydata() == pytest.approx(play.duality_gap[0])
    (second,) = lines(drawn(play, measure="external_regret", total=True), "player 1")
    assert second.get_ydata() == pytest.approx(play.external_regret[0, :, 1] * play.stages)
    with pytest.raises(vg.InputError, match="weighted averages have no total"):
        drawn(vg.self_play(game, vg.RegretMatching(), stages=20, weighting=1), total=True)


def test_labels_are_drawn_as_typed(runs):
    labels = ["$\\frac{$", "_hidden", "$x$"]
    with rc_context({"svg.fonttype": "none"}):
        ax = drawn(dict.fromkeys(labels, runs["Hedge"]))
        ax.figure.savefig(image := BytesIO(), format="svg")
    assert all(f"{label}</text>" in image.getvalue().decode() for label in labels)


@pytest.mark.parametrize("count", [2, 12])
def test_a_long_legend_lies_inside_the_figure_and_under_the_axes(runs, count):
    ax = drawn({f"a strategy with a long name, {k}": runs["Hedge"] for k in range(count)})
    ax.figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    assert all(ax.figure.bbox.contains(*corner) for corner in box.corners())
    assert box.y1 <= ax.xaxis.label.get_window_extent().y0
    assert len({line.get_color() for line in lines(ax, "a strategy")}) == count


@pytest.mark.parametrize(
    ("make", "options", "cause"),
    [
        (lambda run: {}, {}, "empty"),
        (lambda run: {"a": run, "b": pulled(Greedy())}, {}, "different kinds"),
        (lambda run: {"a": vg.value(HANDS)}, {}, "'a' is a Value"),
        (lambda run: {1: run, "1": run}, {}, "two results have the label"),
        (lambda run: dict.fromkeys(range(13), run), {}, "at most 12"),
        (lambda run: vg.value(HANDS), {"total": True}, "is for a Run"),
    ],
)
def test_what_cannot_be_compared_says_why(runs, make, options, cause):
    with pytest.raises(vg.InputError, match=cause):
        drawn(make(runs["Hedge"]), **options)


BOTH = "simulate figure-1 --stages 10 --strategy Hedge --strategy Exp3"


def test_the_command_compares_strategies(typed, tmp_path):
    status, out, _ = typed(f"{BOTH} --label =a --label b --total --plot a.svg --csv a.csv --json")
    alone = typed("simulate figure-1 --stages 10 --strategy Exp3 --csv b.csv --json")[1]
    assert status == 0 and out["strategies"][1] == alone
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [row["label"] for row in rows] == ["'=a"] * 4 + ["b"] * 4
    assert float(rows[-1]["total_external_regret"]) == pytest.approx(10 * alone["external_regret"])
    assert all(words in (tmp_path / "a.svg").read_text() for words in ("=a", "total over"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--total", "give --plot or --csv"),
        ("--label a --csv a.csv", "one --label for each"),
        ("--strategy Hedge --csv a.csv", "the same name"),
    ],
)
def test_labels_that_do_not_fit_are_refused(typed, options, cause):
    status, out, errors = typed(f"{BOTH} {options}")
    assert (status, out, cause in errors) == (2, "", True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("figure-1 --totals", "an option for tables"),
        ("figure-1 --no-totals", "an option for tables"),
        ("game.json --totals", "an option for tables"),
        ("plain.csv --totals", "no closing row or column holds totals"),
        ("summed.csv --total", "it has the sums of the others"),
    ],
)
def test_total_and_totals_cannot_be_mistaken_for_each_other(typed, tmp_path, arguments, cause):
    (tmp_path / "plain.csv").write_text(",L,R\nT,3,-1\nB,-1,1")
    (tmp_path / "summed.csv").write_text(",L,R\nT,3,-1\nB,-1,1\nTotal,2,0")
    status, out, errors = typed(f"simulate {arguments} --stages 5 --csv a.csv", payoffs=[[1, 0]])
    assert (status, out, cause in errors) == (2, "", True)
