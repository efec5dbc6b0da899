"""The readers on other people's files: Gambit's games and FiveThirtyEight's forecasts."""

import json
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pytest

from verigame.auditing.audit import audit
from verigame.errors import InputError
from verigame.files.games import load, read

CASES = Path(__file__).parents[2] / "shared" / "cases"
GAMES = json.loads((CASES / "nfg.json").read_text())
SCORES = json.loads((CASES / "forecasts" / "expected.json").read_text())


@pytest.mark.parametrize("case", GAMES, ids=lambda case: case["file"])
def test_gambit_games(case):
    path = CASES / "nfg" / case["file"]
    assert read(path).payoffs == case["all_payoffs"]
    if len(case["shape"]) == 2:
        assert load(path).game.payoffs == case["payoffs"]
    else:
        with pytest.raises(InputError, match="player"):
            load(path)


@pytest.mark.parametrize("case", SCORES, ids=lambda case: case["selection"])
def test_forecasts(case):
    data, selection = CASES / "forecasts" / case["file"], case["selection"]
    names = [f"round_{k}" for k in range(1, 8)] if "pooled" in selection else selection.split()[:1]
    if "ties dropped" in selection:
        data = pd.read_csv(data, dtype=str).query("prob1_outcome != '0.5'")
    result = audit(names, [f"{name}_outcome" for name in names], data)
    expected = case["brier"], case["ece_10_bins_left_closed"], float(Fraction(case["base_rate"]))
    assert result.count == case["n"]
    assert (result.brier, result.calibration_error, result.base_rate) == pytest.approx(
        expected, rel=0, abs=1e-15
    )
