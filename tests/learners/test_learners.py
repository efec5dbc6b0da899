import copy
import math
import pickle
from fractions import Fraction as F

import numpy as np
import pytest

import verigame as vg
from verigame.compiler import kernels
from verigame.learners.adapters import read_mix
from verigame.numerics.invariant_laws import invariant_law

CHAINS = {
    "identity": ([[1, 0, 0], [0, 1, 0], [0, 0, 1]], np.eye(3, dtype=int).tolist()),
    "transient, cycle, absorbing": (
        [[0, "1/3", 0, "2/3"], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]],
        [[0, "1/2", "1/2", 0], [0, 0, 0, 1]],
    ),
    "periodic": ([[0, "1/4", "3/4"], [1, 0, 0], [1, 0, 0]], [["1/2", "1/8", "3/8"]]),
    "diagonal rounds to 1": (
        [[1 - F("1e-20"), "1e-20"], ["3e-20", 1 - F("3e-20")]],
        [["3/4", "1/4"]],
    ),
    "two blocks": (
        [
            ["1/2", "1/2", 0, 0],
            ["1/2", F(1, 2) - F("1e-17"), "1e-17", 0],
            [0, "2e-17", F(1, 2) - F("2e-17"), "1/2"],
            [0, 0, "1/2", "1/2"],
        ],
        [["1/3", "1/3", "1/6", "1/6"]],
    ),
    "rates far apart": (
        [[0, "1e-300"], ["1e300", 0]],
        [[1 / (1 + F("1e-600")), 1 / (1 + F("1e600"))]],
    ),
}


@pytest.mark.parametrize("name", CHAINS)
def test_invariant_laws_of_hard_chains(name):
    chain, extremes = CHAINS[name]
    exact, floats = vg.Setting(len(chain), exact=True), vg.Setting(len(chain))
    law = invariant_law(exact.array(chain), exact.zeros(len(chain)))
    assert law.tolist() in exact.array(extremes).tolist()
    rounded = invariant_law(floats.array(chain), floats.zeros(len(chain)))
    np.testing.assert_allclose(rounded, law.astype(float), rtol=1e-14)


@pytest.mark.parametrize(
    ("losses", "law"),
    [
        ([[-2000, -2001, -2000]], [1 / 4, 1 / 2, 1 / 4]),
        ([[5000, 5001, 5003]], [8 / 13, 4 / 13, 1 / 13]),
        ([[1, 0]] * 1200 + [[0, 1]] * 1201, [2 / 3, 1 / 3]),
    ],
)
def test_hedge_neither_overflows_nor_forgets(losses, law):
    learner = vg.Hedge(rate=math.log(2)).start(vg.Setting(len(law)))
    for loss in losses:
        learner.observe(0, -np.array(loss))
    np.testing.assert_allclose(learner.mix(), law, rtol=1e-14)


def test_one_exact_step_of_regret_matching_in_self_play():
    payoffs = vg.Game([[3, -1, 0], [-2, 1, 4]]).payoffs.exact
    row, column = (vg.RegretMatching().start(vg.Setting(k, exact=True)) for k in (2, 3))
    x, y = row.mix(), column.mix()
    row.observe(0, payoffs @ y)
    column.observe(0, -x @ payoffs)
    assert row.mix().tolist() == [0, 1]
    assert column.mix().tolist() == [F(2, 7), F(5, 7), 0]


def mixes(strategy, setting, feedback):
    learner, seen = strategy.start(setting), []
    for entry in feedback:
        seen.append(learner.mix())
        learner.observe(int(np.argmax(seen[-1])), entry)
    return np.array(seen)


PAYOFFS = np.random.default_rng(0).integers(0, 17, (6, 3)) / 16
FORECASTER = vg.Forecaster.on_grid(divisions=2)


@pytest.mark.parametrize(
    ("strategy", "feedback", "rational"),
    [
        (vg.RegretMatching(), PAYOFFS, True),
        (vg.RegretMatchingPlus(), PAYOFFS, True),
        (vg.InternalRegretMatching(), PAYOFFS, True),
        (FORECASTER, [1, 0, 0, 1, 1, 0], True),
        (vg.Hedge(), PAYOFFS, False),
    ],
)
def test_the_three_arithmetics_agree(strategy, feedback, rational, monkeypatch):
    monkeypatch.setattr(kernels, "PATIENCE", math.inf)
    interpreted = mixes(strategy, vg.Setting(3), feedback)
    exact = mixes(strategy, vg.Setting(3, exact=True), feedback)
    monkeypatch.setattr(kernels, "PATIENCE", -1)
    assert np.array_equal(mixes(strategy, vg.Setting(3), feedback), interpreted)
    np.testing.assert_allclose(exact.astype(float), interpreted, atol=1e-13)
    assert not any(isinstance(p, float) for p in exact.flat)
    assert not rational or all(isinstance(p, F) for p in exact.flat)


@pytest.mark.parametrize(
    ("strategy", "action", "feedback", "message"),
    [
        (vg.Exp3(), 0, math.nan, "reward is nan"),
        (vg.Exp3(), 0, [0.5, 0.5, 0.5], "give a number"),
        (vg.Hedge(), 0, [0.5, math.inf, 1.0], r"payoffs\[1\] is inf"),
        (vg.Hedge(), 0, [0.5, 1.0], "give 3"),
        (vg.Hedge(), 3, [0, 0, 0], "from 0 to 2"),
        (FORECASTER, 0, 2, "from 0 to 1"),
    ],
)
def test_bad_feedback_is_refused_and_changes_nothing(strategy, action, feedback, message):
    learner = strategy.start(vg.Setting(3))
    before = learner.mix()
    with pytest.raises(vg.InputError, match=message):
        learner.observe(action, feedback)
    assert np.array_equal(learner.state.mix(), before)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_learner_and_a_returned_mix_are_independent(clone, monkeypatch):
    monkeypatch.setattr(kernels, "PATIENCE", -1)
    learner = vg.RegretMatching().start(vg.Setting(2))
    first = learner.mix()
    learner.observe(0, [1, 0])
    twin = clone(learner)
    twin.observe(0, [0, 9])
    assert (first.tolist(), learner.mix().tolist()) == ([0.5, 0.5], [1, 0])
    assert twin.mix()[1] > 0.9


@pytest.mark.parametrize("form", [list, tuple, np.array, np.float32])
def test_a_plain_mix_draws_each_action_on_its_share_of_the_unit_interval(form):
    x = form([0, 0.25, -1e-12, 0.75, 0])
    assert read_mix(x, 5)[0] == [0, 0.25, 0, 0.75, 0]
    assert [read_mix(x, 5, u)[1] for u in (0, 0.2499, 0.25, 1 - 2**-53, 1)] == [1, 1, 3, 3, 3]


@pytest.mark.parametrize(
    "x",
    [
        {0: 0.5, 1: 0.5},
        {0.25, 0.75},
        b"\0\1",
        [np.array([0.5])] * 2,
        [1, -1e-3],
        [1, 0, 0],
        [-1e-12, np.nan],
        [np.inf, 0],
        [0.5j, 1 - 0.5j],
    ],
)
def test_what_only_resembles_a_law_is_refused(x):
    with pytest.raises(vg.InputError, match="give 2 probabilities"):
        read_mix(x, 2, 0.5)
