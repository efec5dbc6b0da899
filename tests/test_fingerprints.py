"""The reader of a certificate can tell which game and which target it is about."""

import hashlib
import json

import numpy as np
import pytest

import verigame as vg
from verigame.analysis import certificate

FIRST = np.eye(13, dtype=int)
SECOND = FIRST + np.diag([0] * 12 + [1])


def test_games_that_look_alike_when_cut_have_different_subjects():
    games = [vg.Game(p) for p in (FIRST, SECOND, [[10**80]], [[10**80 + 1]])]
    reports = [vg.recheck(certificate(game, vg.value(game))) for game in games]
    assert len({report.subject for report in reports}) == 4
    for game, report in zip(games, reports, strict=True):
        assert report.fingerprint == game.fingerprint
        assert game.fingerprint in report.subject
    assert reports[0].statements[0].count("1/13") == 1 + 2 * 13


def test_targets_that_look_alike_when_cut_have_different_statements():
    game, targets = vg.Game([[0]]), [vg.Polyhedron([[1]] * 13, [1] * 12 + [k]) for k in (1, 2)]
    for target in targets:
        report = vg.recheck(certificate(game, vg.decide(game, target)))
        assert report.targets == (target.fingerprint,)
        assert target.fingerprint in report.statements[0]
    assert targets[0].fingerprint != targets[1].fingerprint


def test_a_fingerprint_is_of_the_numbers_and_not_of_their_spelling():
    game = vg.Game([[0.5, -16]])
    assert game.fingerprint == hashlib.sha256(b"[[[[1/2,][-10/1,]]]]").hexdigest()[:32]
    proof = certificate(game, vg.value(game))
    proof["game"]["payoffs"][0][0][0] = "2/4"
    assert vg.recheck(proof, game=vg.Game([["1/2", -16]], rows=["named"]))
    others = [[0.5], [-16]], [[[0.5, -16]]], [[0.5, 16]]
    for other in [*map(vg.Game, others), vg.Game([[0.5, -16]], [["a", "a"]])]:
        assert vg.recheck(proof, game=other).valid is False


def test_solve_and_recheck_print_the_same_fingerprint(typed):
    mark = typed("solve game.json --json --certificate proof", payoffs=FIRST)[1]["fingerprint"]
    assert mark in typed("solve game.json")[1] and mark in typed("recheck proof")[1]
    assert typed("recheck proof --json")[1]["fingerprint"] == mark
    assert typed("recheck proof --game game.json")[0] == 0
    status, out, _ = typed("recheck proof --game game.json --json", payoffs=SECOND)
    assert (status, out["valid"], "another game" in out["reason"]) == (1, False, True)
    assert typed("recheck proof --game missing.json")[0] == 2
    assert typed("recheck proof --game game.json --time-limit 0")[0] == 3


def test_the_target_is_compared_too(typed, tmp_path):
    typed("solve no-signal-interval --certificate proof")
    assert typed("recheck proof --game no-signal-interval")[0] == 0
    proof, game = json.loads((tmp_path / "proof").read_text()), vg.load("no-signal-interval").game
    for target in None, vg.Polyhedron([[1], [-1]], [1, 0]):
        report = vg.recheck(proof, game=game, target=target)
        assert (report.valid, "another target" in report.reason) == (False, True)
    report = vg.recheck(certificate(game, vg.value(game)), game=vg.load("no-signal-interval"))
    assert report and "no claim is about your target" in str(report)
    with pytest.raises(vg.InputError, match="give game="):
        vg.recheck(proof, target=vg.Orthant(1))


def test_the_right_game_does_not_rescue_a_false_claim():
    proof = certificate(game := vg.Game(FIRST), vg.value(game))
    proof["claims"][0]["value"] = "1"
    assert vg.recheck(proof, game=game).valid is False
