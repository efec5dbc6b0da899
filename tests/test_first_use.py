"""The slips of a first hour with the product: each works, or gets a message with its cause."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from rich.console import Console

import verigame as vg
from verigame.model.catalog import BLACKWELL_SEGMENTS, GAMES
from verigame.report.terminal import rendered
from verigame.strategies import Greedy

DATA = Path(__file__).parents[1] / "examples" / "data"
RAIN, PLAY = pd.read_csv(DATA / "rain.csv"), pd.read_csv(DATA / "play.csv")
HANDS = ["rock", "paper", "scissors"]
LAGUERRE = "verigame.thesis.calibration.laguerre_diagrams"


@pytest.mark.parametrize("name", ["figure-1-vector", "blackwell-weak", "convex-game"])
def test_the_shipped_vector_games_solve_and_recheck(typed, name):
    status, answer, _ = typed(f"solve {name} --certificate proof.json --json")
    assert (status, answer["approachable"]) == (0, True)
    assert vg.recheck("proof.json").valid


def test_the_target_of_blackwells_example_is_the_hull_of_his_set():
    hull = GAMES["blackwell-weak"].target
    for end in (0.5, 0), (0.5, 0.25), (1, 0.25), (1, 1):
        assert any(end in segment for segment in BLACKWELL_SEGMENTS)
        assert end in hull
        assert (hull.normals.floats @ end == hull.offsets.floats).sum() == 2


def test_the_target_of_the_convex_game_needs_the_signals():
    problem = GAMES["convex-game"]
    dark = vg.Game(problem.game.payoffs, signals=[["c"] * 3] * 2)
    assert vg.decide(dark, problem.target).approachable is False


def test_vector_payoffs_without_a_target_ask_for_one(typed):
    status, _, errors = typed("solve game.json", payoffs=[[[0, 1]]])
    assert status == 2
    assert "give a target" in errors


def test_a_frame_names_the_rows_and_columns():
    frame = pd.read_csv(DATA / "inspection.csv", index_col=0)
    assert vg.Game(frame) == vg.load(DATA / "inspection.csv").game
    assert vg.Game(frame, rows=["a", "b", "c"]).rows == ("a", "b", "c")


def test_signal_names_may_be_an_array():
    game = vg.Game([[0, 1]], [[0, 1]], signal_names=np.array(["low", "high"]))
    assert game.signal_names == ("low", "high")


def test_columns_of_a_frame_are_found_as_in_a_file():
    assert vg.audit("Forecast", "RAIN", RAIN) == vg.audit("forecast", "rain", DATA / "rain.csv")


def test_actions_may_name_the_columns_of_a_frame_of_payoffs():
    named = vg.audit_regret("played", HANDS, PLAY)
    assert vg.audit_regret(PLAY.played, PLAY[HANDS]) == named
    assert vg.audit_regret(PLAY.played.map(HANDS.index), PLAY[HANDS]).table == named.table


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (lambda: vg.audit(RAIN.rain, RAIN.forecast), "swap the forecast and the outcome"),
        (lambda: vg.audit("rain", "forecast", DATA / "rain.csv"), "swap the forecast"),
        (lambda: vg.audit(RAIN, "forecast", "rain"), "given first"),
        (lambda: vg.audit(DATA / "rain.csv", "forecast", "rain"), "given first"),
        (lambda: vg.audit_regret(PLAY, "played", HANDS), "given first"),
        (lambda: vg.audit("forcast", "rain", RAIN), "no column 'forcast'; the columns are date"),
        (lambda: vg.load(vg.Game([[1]])), "give a file's path or a game's name"),
        (lambda: vg.Polyhedron([[1, 1]], 1), r"offsets is a single number.* as in \[1, 2\]"),
        (lambda: vg.plot(vg.value([[1]]), "value.png"), "savefig"),
        (lambda: vg.plot(vg.Bandit([1, 0]).tree(Greedy(), stages=2)), "not equally likely"),
    ],
)
def test_a_slip_is_named(slip, cause):
    with pytest.raises(vg.InputError, match=cause):
        slip()


def test_sure_forecasts_of_games_with_ties_are_scored():
    assert vg.audit([0, 1, 1, 0], [0, 0.5, 1, 1]).brier == 1.25 / 4


def test_a_game_copied_from_a_web_page(tmp_path):
    text = (DATA / "interval.toml").read_text()
    (copy := tmp_path / "copy.toml").write_text(text.replace(" ", "\xa0"), "utf-8")
    assert vg.load(copy) == vg.load(DATA / "interval.toml")


def test_an_empty_file_gets_one_message(tmp_path, caplog):
    (empty := tmp_path / "empty.csv").touch()
    with pytest.raises(vg.InputError, match="the file is empty"):
        vg.load(empty)
    assert not caplog.records


def test_the_picture_of_a_bandits_gain():
    run = vg.Bandit([0.6, 0.4]).play(Greedy(), stages=20, runs=10)
    gain, *arms = vg.plot(run, Figure().subplots()).lines
    assert gain.get_ydata().tolist() == run.gain.mean(axis=0).tolist()
    assert [arm.get_ydata()[0] for arm in arms] == [0.6, 0.4]


@pytest.mark.parametrize("count", [1, 2])
def test_the_report_keeps_ids_whole_and_pads_no_line(count):
    report = vg.verify("proposition-7.10", modules=[LAGUERRE])
    ids = ["algorithm-calibration-to-approachability", "lemma-1"][:count]
    claims = tuple(replace(report.claims[0], id=name) for name in ids)
    Console(file=(out := io.StringIO()), width=80).print(rendered(replace(report, claims=claims)))
    lines = out.getvalue().splitlines()
    assert all(name in out.getvalue() for name in ids)
    assert all(line == line.rstrip() and len(line) <= 80 for line in lines)
