"""`plot`, `--plot` and `--csv`: what is drawn or written is the result's own numbers."""

import csv
import sys
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure

import verigame as vg
from verigame.model.catalog import GAMES
from verigame.report.drawing import TRIANGLE
from verigame.report.pictures import plot
from verigame.report.spreadsheets import csv_text

HANDS = GAMES["rock-paper-scissors"].game
PLANE = vg.Game([[[3, 1], [0, 2]], [[-1, 1], [1, -1]], [[0, -1], [-1, 0]]])
NAMES = ["$\\frac{$", "_a\\$", "$x$"]
BOUND = vg.ExternalRegret(lambda n, setting: 2 / n**0.5)


class Leader:
    guarantee = BOUND

    def __init__(self, setting):
        self.sums = np.zeros(setting.actions)

    def mix(self):
        return np.eye(len(self.sums))[self.sums.argmax()]

    def observe(self, action, payoffs):
        self.sums += payoffs


def drawn(result, **options):
    ax = Figure().subplots()
    assert plot(result, ax, **options) is ax
    return ax


def line(ax, words):
    (found,) = [line for line in ax.lines if words in line.get_label()]
    return found.get_xydata()


def played(game=HANDS, strategy=None, **options):
    nature = vg.Iid(vg.Law.uniform(game.outcomes))
    return vg.simulate(game, strategy or vg.Hedge(), nature, stages=50, runs=3, **options)


def test_a_run_lies_under_the_bound_for_its_games_range():
    run = played(strategy=(strategy := vg.RegretMatching()))
    ax = drawn(run, learner=strategy)
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert line(ax, "3 runs")[:, 1] == pytest.approx(run.external_regret.mean(axis=0))
    wide = vg.Setting(3, payoff_range=(-1, 1))
    assert line(ax, "every run")[-1] == pytest.approx([50, strategy.guarantee.bound(50, wide)])


def test_the_guarantee_chooses_the_measure_and_its_scoring():
    run = played()
    ax = drawn(run, guarantee=vg.SwapRegret(BOUND.bound, sampled=True))
    assert line(ax, "3 runs")[:, 1] == pytest.approx(run.realised.swap_regret.mean(axis=0))
    assert len(line(ax, "in expectation"))


def test_a_bound_is_never_drawn_over_another_quantity():
    elsewhere = played(PLANE, strategy := vg.Blackwell(vg.Orthant(2)), target=vg.Point([5, 5]))
    for run, learner, measure in [
        (played(), vg.Hedge(), "swap_regret"),
        (played(GAMES["apple-tasting"].game, Leader), Leader, None),
        (elsewhere, strategy, None),
    ]:
        ax = drawn(run, learner=learner, measure=measure)
        assert not any("bound" in own.get_label() for own in ax.lines)
        with pytest.raises(vg.InputError, match="not this run's"):
            drawn(run, guarantee=learner.guarantee, measure=measure)


def test_no_regret_is_shown_rather_than_lost_on_a_log_scale():
    ax = drawn(played(vg.Game([[1, 1], [1, 1]])))
    assert ax.get_yscale() == "linear" and not line(ax, "3 runs")[:, 1].any()
    ax = drawn(vg.simulate(HANDS, Leader, vg.Fixed([2] * 5 + [0] * 45), stages=50))
    assert list(line(ax, "0 or less")[:, 0]) == [1, 2, 5, 10]


def test_the_path_and_its_target():
    run = played(PLANE, vg.Blackwell(vg.Box(high=[0, "1/2"])))
    ax = drawn(run, measure="payoff")
    assert line(ax, "first run") == pytest.approx(run.payoff[0])
    inside = ax.patches[0].get_path().contains_points([[-0.9, 0.4], [0.1, 0], [-0.5, 0.6]])
    assert list(inside) == [True, False, False]


@pytest.mark.parametrize("seed", range(4))
def test_each_point_has_the_colour_of_its_own_cell(seed):
    rng = np.random.default_rng(seed)
    signals = [list("aab"), list("abb"), list("ccc"), list("ccc")]
    cells = vg.analysis.response_complex(
        game := vg.Game(rng.integers(0, 9, (4, 3)) * 1000**seed, signals)
    )
    diagram = vg.LaguerreDiagram(rng.dirichlet([3] * 3, 5), rng.random(5) / 1000)
    for result, locate in [(cells, lambda y: cells.cells(game.flag(y))), (diagram, diagram.cells)]:
        tiles = [patch.get_path() for patch in drawn(result).patches[:-1]]
        for counts in rng.integers(1, 10**6, (20, 3)):
            y = vg.Law([f"{k}/{counts.sum()}" for k in counts])
            found = [l for l, tile in enumerate(tiles) if tile.contains_point(y.floats @ TRIANGLE)]
            assert tuple(found) == locate(y)


def test_cells_on_a_segment_end_where_the_powers_meet():
    ax = drawn(vg.LaguerreDiagram([[0], [1]], ["1/2", 0]))
    assert ax.patches[1].get_x() == pytest.approx(0.75)


@pytest.mark.parametrize("name", sorted(set(GAMES) - {"figure-1-vector"}))
def test_every_solved_game_has_a_picture(name):
    assert drawn(vg.solve(GAMES[name])).has_data()


@pytest.mark.parametrize("scale", [1, 10**15])
def test_u_and_its_concave_envelope(scale):
    states = scale * np.array([[[4, 0, 2], [4, 0, -2]], [[0, 4, -2], [0, 4, 2]]])
    ax = drawn(vg.solve(vg.IncompleteGame(states, [0.5, 0.5])))
    roof, u = (own.get_xydata().T for own in ax.lines[:2])
    at = [0, 0.125, 0.25, 0.5, 1]
    assert np.interp(at, *u) / scale == pytest.approx([0, 0.5, 1, 0, 0])
    assert np.interp(at, *roof) / scale == pytest.approx([0, 0.5, 1, 1, 0])


def test_the_reliability_diagram():
    ax = drawn(vg.audit([0.25, 0.25, 0.75], [0, 1, 1]))
    assert line(ax, "a bin").tolist() == [[0.25, 0.5], [0.75, 1]]


def test_the_reliability_diagram_names_the_rejected_groups():
    ax = drawn(vg.audit([0.1] * 40 + [0.5] * 40, [0, 1] * 40, by=["_low"] * 40 + ["fair"] * 40))
    assert line(ax, "rejected: _low").tolist() == [[0.1, 0.5]]
    assert line(ax, "not rejected").tolist() == [[0.5, 0.5]]


def test_a_counterexample_crosses_its_bound_at_its_last_stage():
    report = vg.check(Leader, BOUND, stages=200, examples=0)
    found, ax = report.counterexample, drawn(report, learner=Leader)
    regret, bound = line(ax, "external regret"), line(ax, "bound")
    assert regret[-1] == pytest.approx([found.stage, found.left])
    assert np.flatnonzero(regret[:, 1] > bound[:, 1]).tolist() == [found.stage - 1]
    assert np.array_equal(drawn(report).images[0].get_array(), found.mixes.T)
    with pytest.raises(vg.InputError, match="do not fail that way"):
        drawn(report, learner=vg.Hedge())


def test_names_are_drawn_as_typed():
    game = vg.Game(HANDS.payoffs, rows=NAMES, columns=NAMES)
    log = {"played": NAMES} | dict(zip(NAMES, np.eye(3)[::-1], strict=True))
    for result in (vg.solve(game), vg.audit_regret("played", NAMES, log)):
        with rc_context({"svg.fonttype": "none"}):
            drawn(result).figure.savefig(image := BytesIO(), format="svg")
        assert all(f">{name}</text>" in image.getvalue().decode() for name in NAMES)


@pytest.mark.parametrize(
    ("make", "options", "cause"),
    [
        (lambda: HANDS, {}, "no picture of a Game"),
        (played, {"measure": "distance"}, "in this game give external_regret"),
        (lambda: vg.value(HANDS), {"measure": "payoff"}, "is for a Run"),
        (lambda: vg.LaguerreDiagram(np.eye(4)), {}, "4 coordinates"),
        (lambda: vg.analysis.response_complex(vg.Game(np.eye(4))), {}, "dimension 3"),
        (lambda: vg.check(vg.Hedge(), stages=5, examples=0), {}, "not-refuted"),
    ],
)
def test_what_cannot_be_drawn_says_why(make, options, cause):
    with pytest.raises(vg.InputError, match=cause):
        drawn(make(), **options)


@pytest.mark.parametrize(
    ("command", "status", "start"),
    [
        ("solve label-efficient --plot out.png", 0, b"\x89PNG"),
        (
            "simulate figure-1 --strategy Hedge --stages 20 --measure swap-regret --plot out.SVG",
            0,
            b"<?xml",
        ),
        ("audit log.csv --forecast p --outcome y --plot out.pdf", 0, b"%PDF"),
        ("check leader.py:Leader --stages 200 --plot out.png", 1, b"\x89PNG"),
    ],
)
def test_commands_draw(typed, tmp_path, command, status, start):
    (tmp_path / "log.csv").write_text("p,y\n0.3,1\n")
    (tmp_path / "leader.py").write_bytes(Path(__file__).read_bytes())
    assert typed(command + " --json")[0] == status
    assert (tmp_path / command.split()[-1]).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--plot out.txt", "ends in .png"),
        ("--plot missing/out.png", "cannot be written"),
        ("--plot out.png --measure distance", "in this game give"),
        ("--measure payoff", "give --plot"),
        ("--csv game.csv", "own file"),
    ],
)
def test_bad_output_is_refused_before_the_run(typed, tmp_path, options, cause):
    (tmp_path / "game.csv").write_text("1,0\n0,1\n")
    status, out, errors = typed(f"simulate game.csv --strategy Hedge --stages 5 {options}")
    assert (status, out, cause in errors) == (2, "", True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["1,0\n0,1\n"]


def test_without_matplotlib_the_message_comes_first(typed, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, out, errors = typed("solve figure-1 --plot out.png")
    assert (status, out, "pip install matplotlib" in errors) == (2, "", True)
    with pytest.raises(vg.VerigameError, match="need matplotlib"):
        plot(vg.value(HANDS))


def test_the_table_has_a_row_for_each_run_and_checkpoint(typed, tmp_path):
    out = typed("simulate figure-1 --strategy Hedge --stages 10 --runs 2 --csv out.csv --json")[1]
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [int(row["stage"]) for row in rows] == [1, 2, 5, 10] * 2
    last = [float(row["external_regret"]) for row in rows[3::4]]
    assert np.mean(last) == pytest.approx(out["external_regret"])


def test_text_is_never_a_formula_and_numbers_stay_numbers():
    table = {"@name": np.array(["=1+1", "\t-2", 'a,"b"']), "x": np.array([-0.1, 1e-20, 3])}
    rows = list(csv.reader(csv_text(table).splitlines()))
    assert rows == [["'@name", "x"], ["'=1+1", "-0.1"], ["'\t-2", "1e-20"], ['a,"b"', "3.0"]]
