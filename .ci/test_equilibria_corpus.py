"""Self-play on Gambit's games, against values found by other software."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import verigame as vg
from verigame.analysis.equilibria import gaps
from verigame.files.games import read
from verigame.play.self_play import self_play

CASES = Path(__file__).parents[2] / "shared" / "cases"
GAMES = json.loads((CASES / "nfg.json").read_text())
STAGES = 50_000


@pytest.mark.parametrize("case", GAMES, ids=lambda case: case["file"])
def test_internal_regret_brings_the_correlated_gap_within_its_bound(case):
    game = read(CASES / "nfg" / case["file"])
    play = self_play(game, vg.InternalRegretMatching(), stages=STAGES)
    exact = gaps(game, play.joint[0, -1])
    for l, own in enumerate(game.payoffs):
        squared = (own.shape[l] - 1) * np.ptp(own) ** 2
        assert STAGES * exact.internal[l] ** 2 <= squared
        assert np.all(play.internal_regret[0, :, l] <= np.sqrt(float(squared) / play.stages))


@pytest.mark.parametrize(
    "case", [case for case in GAMES if len(case["shape"]) == 2], ids=lambda case: case["file"]
)
def test_the_value_lies_in_the_interval_of_self_play(case):
    payoffs = read(CASES / "nfg" / case["file"]).payoffs[0]
    interval = self_play(payoffs, vg.RegretMatching(), stages=STAGES).bracket()
    assert Fraction(case["value"]) in interval
    assert STAGES * interval.gap**2 <= 4 * (max(payoffs.shape) - 1) * np.ptp(payoffs) ** 2
