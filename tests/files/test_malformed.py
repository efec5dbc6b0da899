"""Whatever a game file or a certificate holds, it is read as meant or refused with its cause."""

import json
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import verigame as vg
from verigame.checker import Unreadable

PLAIN = {
    "payoffs": [[0, 1], [-1, 0]],
    "signals": [["a", "b"], ["c", "c"]],
    "target": {"normals": [[1], [-1]], "offsets": [0.5, 0]},
    "rows": ["T", "B"],
    "signal_names": ["x", "y", "z"],
}
STATES = {"states": [[[1, 0]], [[0, 1]]], "prior": [0.5, 0.5], "signals": [[[1, 0], [0, 1]]]}


def nested(depth, entry=1):
    for _ in range(depth):
        entry = [entry]
    return entry


def with_each_table(table):
    for game in PLAIN, STATES:
        yield from (game | {key: table} for key in game if key != "target")
    for key in PLAIN["target"]:
        yield PLAIN | {"target": PLAIN["target"] | {key: table}}


@pytest.mark.parametrize("depth", [5, 33, 40, 65, 500])
def test_deep_lists_are_refused_everywhere(typed, depth):
    for table in nested(depth), [nested(depth), nested(depth + 1)], [nested(depth), 1]:
        for game in with_each_table(table):
            status, _, errors = typed("solve game.json", **game)
            assert (status, len(errors) < 500) == (2, True), errors


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ({"payoffs": nested(40)}, "nested over 32 deep"),
        ({"payoffs": [[0, 1]], "signals": [[1, "1"]]}, "one label or two"),
        (PLAIN | {"rows": ["T", None]}, "list of 2 names"),
        (PLAIN | {"rows": {"T": 0, "B": 1}}, "list of 2 names"),
        (PLAIN | {"rows": "TB"}, "list of 2 names"),
    ],
)
def test_nothing_is_read_as_something_else(typed, game, cause):
    status, _, errors = typed("solve game.json", **game)
    assert (status, cause in errors) == (2, True), errors


def test_true_is_a_label_of_its_own_and_boolean_payoffs_are_ones_and_zeros():
    assert vg.Game([[0, 1]], [[True, 1]]).signal_names == ("True", "1")
    assert vg.Game(np.eye(2) == 1).payoffs == [[1, 0], [0, 1]]


JUNK = [None, True, 0, -1, 0.5, 10**400, float("nan"), "", "0", "-1", "1/0", "\ud800", "9" * 4400]
JUNK += [[], {}, [[]], {"a": 1}, [1, [2]], ["1"], [["1"]], *map(nested, (1, 2, 3, 33, 65))]


def mutated(value, rng):
    if isinstance(value, dict):
        key = rng.choice(list(value))
        return value | {key: mutated(value[key], rng)}
    if isinstance(value, list) and rng.random() < 0.75:
        k = rng.randrange(len(value))
        part = rng.choices([[], [value[k]] * 2, [mutated(value[k], rng)]], [1, 1, 10])[0]
        return value[:k] + part + value[k + 1 :]
    return rng.choice(JUNK)


def test_a_mutated_file_is_answered_or_refused(tmp_path):
    stored = sorted((Path(__file__).parents[1] / "released").glob("certificate-*"))
    seeds = [PLAIN, STATES] * 3 + [json.loads(path.read_bytes()) for path in stored]
    rng, path, answers = random.Random(0), tmp_path / "file.json", []
    for seed in seeds * 100:
        path.write_text(json.dumps(mutated(seed, rng)))
        with suppress(vg.InputError, Unreadable):
            answers.append(str(vg.recheck(path) if "claims" in seed else vg.solve(vg.read(path))))
    assert 50 < len(answers) < 600
