"""The checks of the bandit lab and of calibration fail on a player who ignores the strategy."""

from dataclasses import replace
from functools import partial

import pytest

import verigame as vg
from verigame.claims import checks
from verigame.strategies import ForcedExploration, Greedy, MultiscaleForecaster, Narendra
from verigame.strategies.calibration.weak import weak_state
from verigame.thesis.bandit import exploration, narendra
from verigame.thesis.calibration import high_probability, weak_calibration


def frozen(strategy, setting, right=Narendra.state):
    return replace(right(strategy, setting), c=setting.number(0))


def tosses_a_coin(strategy, setting):
    """It pulls B with the probability that greedy play settles there."""
    return frozen(Narendra(p=0.6), setting)


def ignores_its_dates(strategy, setting, right=ForcedExploration.state):
    return right(ForcedExploration([[], []]), setting)


def ignores_its_estimates(strategy, setting, right=ForcedExploration.state):
    """Off its dates it pulls A, since B is taken to have lost very often."""
    state = right(strategy, setting)
    state.greedy.wins[1] = -1e9
    return state


def matches_external_regret(strategy, setting, right=vg.Forecaster.state):
    return replace(right(strategy, setting), inner=vg.RegretMatching().state(setting))


def uses_one_level(level, strategy, k, setting):
    return weak_state(strategy.grids[k], strategy.boxes(k)[:, [level]], setting)


def fails_on_five_seeds(check, monkeypatch):
    monkeypatch.setattr(checks, "search", partial(checks.search, shrinks=0))
    for seed in range(5):
        result = check.run(seed)
        assert not result.passed
        assert result.details[0].startswith("it is false that")


@pytest.mark.parametrize(
    ("strategy", "wrong", "check"),
    [
        (Greedy, tosses_a_coin, exploration.greedy_simulated),
        (ForcedExploration, ignores_its_dates, exploration.forced_exploration_converges),
        (ForcedExploration, ignores_its_estimates, exploration.central_limit),
        (Narendra, frozen, narendra.drift_simulated),
        (Narendra, frozen, narendra.learns_with_small_steps),
        (vg.Forecaster, matches_external_regret, high_probability.cosh_on_grids),
        (vg.Forecaster, matches_external_regret, high_probability.cosh_on_arrangements),
    ],
    ids=lambda value: getattr(value, "function", value).__name__,
)
def test_a_wrong_player_fails(strategy, wrong, check, monkeypatch):
    monkeypatch.setattr(strategy, "state", wrong)
    fails_on_five_seeds(check, monkeypatch)


@pytest.mark.parametrize("level", [0, -1], ids=["coarsest", "finest"])
def test_one_level_of_boxes_does_not_pass_for_all(level, monkeypatch):
    monkeypatch.setattr(
        MultiscaleForecaster, "_block", lambda *given: uses_one_level(level, *given)
    )
    fails_on_five_seeds(weak_calibration.blocks_on_fractions, monkeypatch)
