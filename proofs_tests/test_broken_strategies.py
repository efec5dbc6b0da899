"""A fault in a shipped strategy fails the claim about it, on every seed."""

import math
from dataclasses import replace
from functools import partial

import pytest

import verigame as vg
from verigame.claims import checks
from verigame.numerics import positive
from verigame.strategies import CBP, Constrained, FromSignals, NeighbourhoodWatch
from verigame.strategies.signals import blackwell, estimation
from verigame.thesis.approachability.constrained import CONSTRAINED
from verigame.thesis.signals import found_cells, observable_games
from verigame.thesis.signals.approachability_8_8 import THEOREM_8_8, tight_targets
from verigame.thesis.signals.laguerre_rates_7_20 import THEOREM_7_20, compiled_stages


def exploration_decays_too_fast(patch):
    """Only in machine code, which no exact check runs."""

    def decay(scale, stage):
        return scale / math.pow(stage, 2 / 3)

    patch.setattr(estimation.decay, "when_compiled", decay)


def sums_keep_their_sign(patch):
    assert blackwell.positive is positive
    patch.setattr(blackwell, "positive", lambda r: r)


def exploring_is_free(patch):
    def bound(self, n, setting, right=vg.Laguerre.bound):
        return right(self, n, setting) - self.plan(setting.game).loss(n)

    patch.setattr(vg.Laguerre, "bound", bound)


@pytest.mark.parametrize(
    ("fault", "claim", "check"),
    [
        (exploration_decays_too_fast, THEOREM_7_20, compiled_stages),
        (sums_keep_their_sign, THEOREM_8_8, tight_targets),
        (exploring_is_free, THEOREM_7_20, compiled_stages),
    ],
    ids=["exponent", "positive", "cost"],
)
def test_a_fault_fails_on_ten_seeds_of_ten(fault, claim, check, monkeypatch):
    assert check in claim.checks
    fault(monkeypatch)
    fails_on_ten_seeds(check, monkeypatch)


@pytest.mark.parametrize(
    ("strategy", "field", "claim"),
    [
        (NeighbourhoodWatch, "floors", observable_games.NEIGHBOURHOOD_WATCH),
        (CBP, "ranges", observable_games.CONFIDENCE_BOUNDS),
        (FromSignals, "payoffs", observable_games.DECODED_SIGNALS),
        (vg.Laguerre, "steepest", found_cells.FOUND_CELLS),
        (Constrained, "squared_diameter", CONSTRAINED),
    ],
    ids=["watch", "cbp", "decoded", "growing", "constrained"],
)
def test_a_halved_constant_fails_on_ten_seeds_of_ten(strategy, field, claim, monkeypatch):
    def halved(state):
        if not hasattr(state, field):
            return replace(state, inner=halved(state.inner))
        return replace(state, **{field: getattr(state, field) / 2})

    right = strategy.state
    monkeypatch.setattr(strategy, "state", lambda self, setting: halved(right(self, setting)))
    fails_on_ten_seeds(claim.checks[0], monkeypatch)


def fails_on_ten_seeds(check, monkeypatch):
    monkeypatch.setattr(checks, "search", partial(checks.search, shrinks=0))
    for seed in range(10):
        result = check.run(seed)
        assert not result.passed
        assert result.details[0].startswith("it is false that")
