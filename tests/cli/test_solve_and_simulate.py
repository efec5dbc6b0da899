"""The commands `solve` and `simulate`, as a user types them."""

import json
import subprocess
import sys

import numpy as np
import pytest

import verigame as vg
from verigame.analysis.solution import solve
from verigame.cli import players
from verigame.model.catalog import GAMES

PENNIES = GAMES["matching-pennies"]


def test_a_plain_game_has_a_value_and_nothing_else(typed):
    status, out, _ = typed("solve game.json --json", payoffs=[[2, -1], [-1, 1]])
    laws = ["2/5", "3/5"]
    read = {"shape": [2, 2], "rows": ["0", "1"], "columns": ["0", "1"]}
    read["fingerprint"] = vg.Game([[2, -1], [-1, 1]]).fingerprint
    answers = {"value": "1/5", "strategy": laws, "nature": laws, "undecided": []}
    assert (status, out) == (0, read | answers)


def test_signals_add_a_class_even_if_they_are_random(typed):
    out = typed("solve label-efficient --json")[1]
    assert (out["value"], out["class"], out["pair"]) == ("1/2", "hard", [1, 2])
    assert [cell["strategy"] for cell in out["responses"]] == [["0", "1", "0"], ["0", "0", "1"]]
    assert "1/2 g + 1/2 b" in typed("solve label-efficient")[1]
    out = typed("solve optimistic-evaluation --json")[1]
    assert (len(out["responses"]), out["class"]) == (1, "trivial")


@pytest.mark.parametrize("name", [name for name, it in GAMES.items() if it.game.scalar])
def test_each_shipped_answer_is_rechecked(typed, name):
    assert typed(f"solve {name} --certificate proof.json")[0] == 0
    status, out, _ = typed("recheck proof.json --json")
    assert (status, out["valid"]) == (0, True)


def test_a_target_is_decided_and_a_refusal_is_no_failure(typed):
    status, out, _ = typed("solve no-signal-interval --json")
    assert (status, out["approachable"], out["witness"]["gap"]) == (0, False, "1/4")
    point = {"normals": [[1], [-1]], "offsets": [0, 0]}
    out = typed("solve game.json --json", payoffs=[[0, 1], [-1, 0]], target=point)[1]
    assert (out["approachable"], out["witness"]) == (True, None)


def test_a_complex_too_large_leaves_the_value_and_the_class(typed):
    rng = np.random.default_rng(0)
    game = {"payoffs": rng.integers(-9, 10, (10, 20)), "signals": rng.integers(0, 2, (10, 20))}
    status, out, errors = typed("solve game.json --json --time-limit 0.05", **game)
    assert (status, out["responses"], out["undecided"]) == (3, None, ["responses"])
    assert (out["value"], out["class"]) == (str(vg.value(game["payoffs"]).value), "hopeless")
    assert "--time-limit" in errors
    assert "too large" in typed("solve game.json --time-limit 0")[1]


def test_an_undecided_target_is_null_and_has_no_certificate(typed, tmp_path):
    payoffs = np.random.default_rng(0).integers(-9, 10, (6, 6, 2))
    game = {"payoffs": payoffs, "target": {"normals": [[1, 0], [0, 1]], "offsets": [1, 1]}}
    status, out, errors = typed("solve game.json --json --time-limit 0 --certificate out", **game)
    assert (status, out["approachable"], len(out["margin"])) == (3, None, 2)
    assert "not written" in errors
    assert not (tmp_path / "out").exists()


def test_a_game_with_states(typed):
    game = {"states": [[[-1, 0], [0, 0]], [[0, 0], [0, -1]]], "prior": [0.5, 0.5]}
    status, out, _ = typed("solve game.json --json", **game)
    assert (status, out["value"], out["non_revealing"], len(out["splitting"])) == (
        0,
        "0",
        "-1/4",
        2,
    )
    assert "splits the prior" in typed("solve game.json")[1]
    assert typed("solve game.json --certificate out")[0] == 2


def test_an_answer_longer_than_pythons_limit_on_digits(typed):
    payoffs = [[f"1/{10**2500 + 1}", 0], [0, f"{10**2500 + 3}/7"]]
    assert len(typed("solve game.json --json", payoffs=payoffs)[1]["value"]) > 7000


def test_the_certificate_never_replaces_the_game(typed, tmp_path):
    status, _, errors = typed("solve game.json --certificate ./game.json", payoffs=[[1]])
    assert (status, "own file" in errors) == (2, True)
    assert json.loads((tmp_path / "game.json").read_text()) == {"payoffs": [[1]]}


def test_names_cannot_drive_the_terminal(typed):
    game = {"payoffs": [[1]], "signals": [["a"]], "rows": ["\x1b[31m[red]"]}
    for line in ("solve game.json", "simulate game.json --strategy hedge --stages 2"):
        out = typed(line, **game)[1]
        assert ("\x1b" in out, "[red]" in out) == (False, True)
        del game["signals" if "signals" in game else "rows"]


def test_without_a_file_the_games_are_listed(typed):
    assert all(name in typed("solve")[1] for name in GAMES)
    assert list(typed("solve --list --json")[1]["games"]) == list(GAMES)


def test_solve_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "verigame", "solve", "no-signal-interval"]
    log = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert imported & {"numba", "sympy", "scipy", "hypothesis", "numpy"} == {"numpy"}


def test_solve_in_python_takes_a_game_or_a_problem():
    assert solve(PENNIES).value == solve(PENNIES.game).value
    assert solve(PENNIES, vg.Polyhedron([[1]], [0])).decision.approachable
    with pytest.raises(vg.InputError, match="give a Game"):
        solve([[1]])


def test_simulate_reports_the_means_of_the_library(typed):
    line = "simulate matching-pennies --strategy hedge --nature 0.3,0.7 --stages 1e2 --runs 3"
    status, out, _ = typed(f"{line} --seed 5 --json")
    run = vg.simulate(PENNIES.game, vg.Hedge(), vg.Iid([0.3, 0.7]), stages=100, runs=3, seed=5)
    assert (status, out["stages"]) == (0, 100)
    for name, values in run.measures.items():
        assert out[name] == pytest.approx(values[:, -1].mean(), abs=1e-12)
    assert "external regret" in typed(line)[1]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("RegretMatching", vg.RegretMatching()),
        ("regret-matching", vg.RegretMatching()),
        ("regret_matching+", vg.RegretMatchingPlus()),
        ("hedge:rate=0.1,sampled=true", vg.Hedge(rate=0.1, sampled=True)),
        ("Hedge:rate=1/4", vg.Hedge(rate=0.25)),
        ("verigame:Exp3:gamma=0.5", vg.Exp3(gamma=0.5)),
        ("uniform", vg.Iid([0.5, 0.5])),
        ("IID:1/3, 2/3", vg.Iid(["1/3", "2/3"])),
        ("[.3,.7]", vg.Iid([0.3, 0.7])),
        ("adversary", vg.Adversary()),
    ],
)
def test_players_as_typed(text, meaning):
    assert players.nature(text, PENNIES) == meaning


def test_fixed_columns_by_index_or_by_name():
    assert players.nature("fixed:0,H,T,1", PENNIES).columns.tolist() == [0, 1, 0, 1]


def test_blackwell_takes_the_files_target(typed):
    game = {"payoffs": [[[0, 1], [1, 0]], [[1, 0], [0, 1]]]}
    game["target"] = {"normals": [[1, 0], [0, 1]], "offsets": [0.5, 0.5]}
    out = typed("simulate game.json --strategy Blackwell --stages 100 --json", **game)[1]
    assert (out["distance"] < 0.15, len(out["payoff"])) == (True, 2)


def test_a_users_own_learner(typed, tmp_path):
    (tmp_path / "always_first.py").write_text(
        "class First:\n"
        "    def __init__(self, setting): pass\n"
        "    def mix(self): return [1, 0]\n"
        "    def observe(self, action, payoffs): print('chatter')\n"
    )
    line = "simulate matching-pennies --strategy always_first:First --nature adversary"
    assert typed(f"{line} --stages 9 --json")[1]["external_regret"] == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve figure-1 --time-limit -1", "time limit"),
        ("solve figure-1 --certificate missing/out", "cannot be written"),
        ("simulate figure-1 --strategy regretmaching", "did you mean RegretMatching?"),
        ("simulate figure-1 --strategy Game", "Hedge"),
        ("simulate figure-1 --strategy Hedge:speed=1", "it has rate"),
        ("simulate figure-1 --strategy Hedge:rate=fast", "rate is 'fast'"),
        ("simulate figure-1 --strategy Hedge:sampled=no", "true or false"),
        ("simulate figure-1 --strategy Hedge:0.1", "key=value"),
        ("simulate figure-1 --strategy Blackwell", "needs a target"),
        ("simulate figure-1 --strategy nowhere:Mine", "cannot import"),
        ("simulate figure-1 --strategy Hedge --nature 0.3,0.3", "sum to 1"),
        ("simulate figure-1 --strategy Hedge --nature iid", "iid:0.3,0.7"),
        ("simulate figure-1 --strategy Hedge --nature fixed:2", "not a column"),
        ("simulate figure-1 --strategy Hedge --stages 0.5", "whole number"),
        ("simulate label-efficient --strategy Hedge", "only signals"),
    ],
)
def test_bad_input_names_its_cause(typed, line, cause):
    status, _, errors = typed(line)
    assert (status, cause in errors) == (2, True), errors


@pytest.mark.parametrize(
    ("parameters", "message"), [("rate=0.1,rate=0.2", "rate twice"), ("rate={[]}", "rate is")]
)
def test_a_repeated_or_malformed_parameter_is_bad_input(typed, parameters, message):
    line = f"simulate game.json --strategy Hedge:{parameters}"
    status, _, errors = typed(line, payoffs=[[1, 0], [0, 1]])
    assert status == 2 and message in errors
