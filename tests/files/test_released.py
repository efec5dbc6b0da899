"""Files from earlier releases open in every later one. Never edit those in released/."""

from pathlib import Path

import pytest
from stored import opens

import verigame as vg
from verigame.model.catalog import Problem

FOLDER = Path(__file__).parents[1] / "released"
PROBLEMS = {
    "game-interval.toml": Problem(
        vg.Game(
            [[0, 1], [-1, 0]], [["c"] * 2] * 2, rows=["top", "bottom"], columns=["left", "right"]
        ),
        vg.Polyhedron([[1], [-1]], ["1/2", 0]),
        "An interval in the dark",
    ),
    "game-vector.json": Problem(
        vg.Game([[[0, 1], ["1/3", 0]], [[1, 0], ["1/10", 1]]]),
        vg.Polyhedron([[1, 0], [0, 1]], ["1/2", 1]),
        "Two coordinates",
    ),
    "game-inspection.csv": Problem(
        vg.Game(
            [[1200.5, -300.25, -2500], [950, 400.75, -150.5], [-120.5, 250, 1800]],
            rows=["trust", "sample", "inspect"],
            columns=["comply", "shirk", "cheat"],
        )
    ),
    "game-chicken.nfg": Problem(
        vg.Game(
            [[6, 2], [7, 0]],
            rows=["swerve", "straight"],
            columns=["swerve", "straight"],
            opponent=[[6, 7], [2, 0]],
        ),
        title="Chicken",
    ),
}


@pytest.mark.parametrize("path", sorted(FOLDER.iterdir()), ids=lambda path: path.name)
def test_a_released_file_opens(path, tmp_path):
    opens(path, tmp_path)


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_game_file_means_what_it_meant(name):
    assert vg.load(FOLDER / name) == PROBLEMS[name]


def test_a_file_with_states_means_what_it_meant():
    game = vg.IncompleteGame([[[1, 0], [0, 0]], [[0, 0], [0, 1]]], [0.5, 0.5])
    assert vg.read(FOLDER / "game-states.toml") == game


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("certificate-figure-1.json", '"value": "-1"', '"value": "0"'),
        ("counterexample-external.json", '"left": 1.0', '"left": 0.9'),
    ],
)
def test_an_altered_file_is_noticed(name, old, new, tmp_path):
    (tmp_path / name).write_text((FOLDER / name).read_text().replace(old, new))
    with pytest.raises(AssertionError):
        opens(tmp_path / name, tmp_path)
