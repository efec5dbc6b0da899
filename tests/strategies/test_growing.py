"""`Laguerre` when it finds its cells during play. `algorithm-found-cells` checks each block."""

from dataclasses import replace
from fractions import Fraction as F
from math import inf, sqrt

import numpy as np
import pytest
from numpy.linalg import norm

import verigame as vg
from verigame.analysis.signals import constants
from verigame.analysis.signals.flags import Flags
from verigame.analysis.signals.regret import complex_of
from verigame.model.catalog import GAMES
from verigame.strategies.signals import found_cells
from verigame.strategies.signals.growing import GrowingForecaster

GROWING, LABELS = vg.Laguerre(grow=True), GAMES["label-efficient"].game
PENNIES = vg.Game([[1, 0], [0, 1]], [["a", "b"], ["b", "a"]])


def labelled(actions, outcomes, seed=0):
    rng, shape = np.random.default_rng(seed), (actions, outcomes)
    return vg.Game(rng.integers(-9, 10, shape), rng.integers(2, size=shape))


def started(game, capacity=64):
    state = replace(GROWING, capacity=capacity).state(vg.Setting.of(game, rng=0))
    return state, state.inner, state.inner.cells


def test_only_large_games_that_hide_something_grow():
    large = labelled(8, 12)
    assert vg.Laguerre().grows(large) and GROWING.grows(LABELS)
    for game in LABELS, labelled(5, 8), vg.Game(large.payoffs):
        assert not vg.Laguerre().grows(game)
    for option in {"grow": False}, {"printed": True}, {"calibration": "neighbours"}:
        assert not vg.Laguerre(**option).grows(large)


def test_a_found_cell_is_a_cell_of_the_complex():
    game, rng = labelled(4, 7), np.random.default_rng(0)
    cells, payoffs = started(game)[2], game.payoffs.floats
    exact = (complex_of(game).floors.floats - payoffs.min()) * 2 / np.ptp(payoffs) - 1

    def find(y):
        l = cells.find(y @ cells.points, 1e-3)
        assert cells.floors[l] @ y == pytest.approx((exact @ y).max(), abs=2e-3)
        assert np.all(cells.floors[l] <= cells.responses[l] @ cells.payoffs + 1e-12)

    for y in rng.dirichlet([0.3] * 7, 60):
        find(y)
    matches = [abs(exact - floor).max(axis=1) < 1e-6 for floor in cells.floors[: cells.count[0]]]
    assert np.sum(matches) == cells.count[0] > 4 and np.sum(matches, axis=0).max() == 1
    for y in np.eye(7):  # On a wall, the floor may be a mixture of those that meet there.
        find(y)


def test_no_cell_is_given_without_room_or_past_the_penalty(monkeypatch):
    cells = started(PENNIES, capacity=1)[2]
    assert [cells.find(cells.points[j], 0.01) for j in (0, 1, 0)] == [0, -1, 0]
    monkeypatch.setattr(found_cells, "PENALTY", 0.5)
    assert cells.find(cells.points[0], 0.01) == -1


@pytest.mark.parametrize("seed", range(3))
def test_no_form_is_steeper_than_the_constant(seed, monkeypatch):
    game = labelled(3, 6, seed)
    growing, payoffs = GrowingForecaster.of(game), game.payoffs.floats
    floors = (complex_of(game).floors.floats - payoffs.min()) * 2 / np.ptp(payoffs) - 1
    forms = np.linalg.lstsq(growing.plan.scores.floats[:-1].T, floors.T)[0]
    steepest = growing.steepest
    assert norm(forms, axis=0).max() <= steepest + 1e-9
    monkeypatch.setattr(constants, "MAX_WORK", 0)
    assert steepest < GrowingForecaster.of(game).steepest < inf


def test_the_constant_of_faint_signals_is_large_without_the_search(monkeypatch):
    monkeypatch.setattr(constants, "MAX_WORK", 0)
    for gap, expected in (F(1, 1000), 1000 * sqrt(8)), (F(1, 10**200), inf):
        points = np.array([[F(1), F(1)], [gap, -gap]])
        assert constants.steepest_form(np.array([[1, -1]]), points) == pytest.approx(expected)


def test_the_bound_and_its_rates():
    # In both games H = 1 and D² = 2. In the first each action sees the column, so σ = 0.
    bound = GROWING.bound(100, vg.Setting.of(PENNIES))
    assert bound == pytest.approx((18 * sqrt(800) + 7 * 10) / 2 / 100)
    setting, plan = vg.Setting.of(LABELS), GROWING.plan(LABELS)
    explored, inverses = plan.exploration.sums(100)
    assert plan.constants == pytest.approx((2, 1, 2))
    total = (18 * sqrt(800 + inverses) + 7 * 10) / 2 + explored
    assert GROWING.bound(100, setting) == pytest.approx(total / 100)
    ratio = GROWING.bound(10**12, setting) / GROWING.bound(10**15, setting)
    assert ratio == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize("shape", [(8, 12), (12, 16)])
def test_regret_falls_on_large_games(shape):
    game = labelled(*shape)
    # Against the worst law with its flag, no type's mean regret is negative.
    nature = vg.Iid(Flags(game).best(game.flag(vg.Law.uniform(game.outcomes))).outcome)
    run = vg.simulate(game, vg.Laguerre(), nature, stages=10**6, runs=3, checkpoints=[10**4])
    for regret in run.internal_regret, run.swap_regret:
        early, late = regret.mean(axis=0)
        assert late < early / 3
    assert not run.counts[:, :, -1].any()


def test_compiled_play_is_the_interpreted_play():
    game, nature = labelled(4, 7), vg.Iid(vg.Law.uniform(7))
    fast, slow = (
        vg.simulate(game, GROWING, nature, stages=n, runs=2, checkpoints=[200]).counts[:, 0]
        for n in (50_000, 200)
    )
    assert np.array_equal(fast, slow) and np.count_nonzero(slow[0].sum(axis=(1, 2))) > 1


class NeverHedges(vg.Laguerre):
    def state(self, setting):
        state = super().state(setting)
        state.inner.squares[0] = inf
        return state


def test_check_passes_the_bound_and_refutes_it_without_hedging():
    options = {"game": PENNIES, "stages": 5000, "examples": 0, "climb": False, "level": 1e-3}
    options["adversaries"] = [lambda stage, mix, setting: int(mix[0] > mix[1])]
    assert vg.check(GROWING, **options)
    report = vg.check(NeverHedges(grow=True), GROWING.guarantee, **options)
    assert report.verdict is vg.Verdict.BROKEN


@pytest.mark.parametrize(
    "act, message",
    [
        (lambda: vg.Laguerre(capacity=0), "capacity"),
        (lambda: vg.Laguerre(grow="yes"), "True, False or None"),
        (lambda: vg.Laguerre(grow=True, printed=True), "whole complex"),
        (lambda: GROWING.state(vg.Setting.of(LABELS, exact=True)), "grow=False"),
        (lambda: GROWING.plan(GAMES["convex-game"].game), "needs scalars"),
        (lambda: started(LABELS, capacity=10**9), "GiB"),
    ],
)
def test_refusals(act, message):
    with pytest.raises(vg.InputError, match=message):
        act()
