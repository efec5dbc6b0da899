"""The tests of play under signals fail on a player who ignores part of the strategy."""

from dataclasses import replace
from itertools import combinations

import pytest

from verigame.analysis import ResponseComplex
from verigame.claims import Sample
from verigame.claims.evidence import Mismatch
from verigame.errors import InputError
from verigame.strategies import BlockWeights
from verigame.strategies.signals.estimation import EstimationPlan
from verigame.thesis.signals.approachability_8_8 import regrets_of_labels
from verigame.thesis.signals.block_weights import blocks_on_labels
from verigame.thesis.signals.calibration_on_complexes_7_22 import neighbours_on_grids
from verigame.thesis.signals.naive_grid_6_16 import any_evaluation, grid_on_labels, naive_on_pennies
from verigame.thesis.signals.shared_checks import check_refusal


def sample():
    return Sample(seed=0, effort=1, level=1e-8)


def uniform_forecasts(state):
    """Equal regrets that never move have the uniform law as their invariant law."""
    state.inner.regrets[:] = 1
    return replace(state, forms=0 * state.forms, offsets=0 * state.offsets)


def one_mix_for_every_type(state):
    return replace(state, responses=0 * state.responses + state.responses.mean(axis=0))


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        (uniform_forecasts, grid_on_labels),
        (uniform_forecasts, naive_on_pennies),
        (one_mix_for_every_type, any_evaluation),
        (one_mix_for_every_type, regrets_of_labels),
    ],
    ids=["grid", "pennies", "evaluation", "orthant"],
)
def test_a_player_whose_actions_ignore_the_signals_fails(fault, check, monkeypatch):
    right = EstimationPlan.state
    monkeypatch.setattr(EstimationPlan, "state", lambda *given: fault(right(*given)))
    with pytest.raises(Mismatch, match=r"values fits|that 0\.33"):
        check.function(sample())


def test_exploring_around_one_label_does_not_pass_for_block_weights(monkeypatch):
    right = BlockWeights.state

    def stubborn(self, setting):
        state = right(self, setting)
        state.gains[1] = 10**6
        return state

    monkeypatch.setattr(BlockWeights, "state", stubborn)
    with pytest.raises(Mismatch, match="values fits"):
        blocks_on_labels.function(sample())


def test_comparing_all_cells_does_not_pass_for_comparing_neighbours(monkeypatch):
    def every_pair(cells):
        return list(combinations(range(len(cells)), 2))

    monkeypatch.setattr(ResponseComplex, "neighbours", every_pair)
    with pytest.raises(Mismatch, match="8 = 2"):
        neighbours_on_grids.function(sample())


def test_a_refusal_must_give_the_right_reason():
    def refuse():
        raise InputError("the game is too large")

    check_refusal(sample(), refuse, "too large")
    with pytest.raises(Mismatch, match="too large"):
        check_refusal(sample(), refuse, "not approachable")
    with pytest.raises(Mismatch, match="no error"):
        check_refusal(sample(), lambda: None, "not approachable")
