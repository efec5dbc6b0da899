"""What guarantees measure and demand, against the definitions taken one stage at a time.

A condition that is too kind passes every sound learner, so each is read on a play that breaks it.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from definitions import (
    CASES,
    EDGES,
    GRAPH,
    INNER,
    PAIRS,
    RULES,
    SITES,
    STATES,
    TABLE,
    WEAK,
    I,
    changes,
    deviation_gains,
    paired,
    plus,
    until,
)
from numpy.linalg import norm
from plays import NUMBERS, VECTORS, play, wander

import verigame as vg
from verigame import strategies as s
from verigame.guarantees.conditions import OPENING

each_case = pytest.mark.parametrize(
    ("strategy", "game", "rule"), CASES, ids=[type(case[0]).__name__ for case in CASES]
)


def inequalities(strategy, history):
    """Left sides, right sides and allowances, each as inequalities x stages."""
    guarantee = strategy.guarantee
    found = [
        test(history.scored(guarantee.sampled)) for test in guarantee.sharper + guarantee.conditions
    ]
    sides = [np.broadcast_arrays(one.left, one.right, one.rounding) for one in found]
    return np.array(sides).swapaxes(0, 1)


@each_case
def test_inequalities_are_their_definitions(strategy, game, rule):
    for seed in 0, 1:
        history = wander(game, seed=seed).scored(strategy.guarantee.sampled)
        expected = np.transpose([rule(until(history, n)) for n in history.stages])
        np.testing.assert_allclose(inequalities(strategy, history)[:2], expected, atol=1e-8)


@each_case
def test_learners_meet_them_within_a_small_allowance(strategy, game, rule):
    for seed in 0, 1:
        left, right, allowance = inequalities(strategy, play(strategy, game, seed=seed))
        assert np.all(left <= right + allowance)
        assert allowance.min() >= 0 and allowance.max() < 1e-3


RATIONAL = (
    vg.RegretMatching | vg.RegretMatchingPlus | vg.InternalRegretMatching | s.GraphRegretMatching
) | (s.SwapMatching | s.Restarting | s.Windowed | s.Timed | s.Laplace | s.WeakForecaster)


@pytest.mark.parametrize("case", [case for case in CASES if isinstance(case[0], RATIONAL)])
def test_exact_play_needs_and_gets_no_allowance(case):
    strategy, game, _ = case
    history = play(strategy, game, 5, exact=True)
    left, right, allowance = inequalities(strategy, history)
    assert all(isinstance(p, Fraction) for p in history.mixes.flat)
    assert np.all(left <= right) and not allowance.any()


@pytest.mark.parametrize("strategy", [s.AdaHedge(), s.DiscountedRegretMatching()], ids=repr)
def test_a_recursion_is_followed_to_the_end_of_the_opening(strategy):
    history = play(strategy, NUMBERS, OPENING + 1)
    left, right, allowance = inequalities(strategy, history)
    assert np.all(left <= right + allowance)
    history.mixes[OPENING - 1 :] = [0.2, 0.3, 0.5]
    left, right, allowance = inequalities(strategy, replace(history))[:, -1]
    assert np.flatnonzero(left > right + allowance).tolist() == [OPENING - 1]


def biases(h, sites):
    return np.array([h.x[:, l] @ (np.eye(len(site))[h.j] - site) for l, site in enumerate(sites)])


def box_error(h):
    """On the grid of ninths: each site is a box, and so are those nearest to each third."""
    errors = biases(h, [[1 - l / 9, l / 9] for l in range(10)])
    boxes = [*errors, *(part.sum(axis=0) for part in np.split(errors, [2, 5, 8]))]
    return norm(boxes, axis=1).max() / h.n


def inspection_error(h):
    seen, p, watched = STATES[h.j], h.x @ SITES, SITES[:, 0] > 0
    errors = [
        (seen - p)[:, 1].sum(),
        (seen - p)[1::3, 0].sum(),
        (seen[:, 2] * p[:, 0] - seen[:, 0] * p[:, 2]).sum(),
        biases(h, SITES)[watched][:, [0, 2]].sum(),
    ]
    return max(map(abs, errors)) / h.n


def log_loss(h, theories):
    own = np.log(h.x[range(h.n), h.j]).mean()
    return max(np.log(np.take(theory, h.j)).mean() for theory in theories) - own


def mixable(h):
    mixed = np.log((h.x * np.exp(0.7 * h.U)).sum(axis=1)) / 0.7
    return h.U.mean(axis=0).max() - mixed.mean()


def timed(h):
    shares = h.x * np.transpose(TABLE)[h.j]
    return norm(plus(np.tensordot(shares, h.U) / shares.sum() - [1.5, 0.5]))


def excesses(h):
    return SLANTED.normals.floats @ np.tensordot(h.x, h.U) / h.n - SLANTED.offsets.floats


SLANTED = vg.Polyhedron([[2, 1], [-1, 4], [0, -3]], [2, -1, 1])
THEORIES = [[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]]
MEASURES = [
    (s.Aggregating(0.7), NUMBERS, mixable),
    (s.GraphRegretMatching(GRAPH), NUMBERS, lambda h: (h.R.mean(axis=0) * EDGES).max()),
    (s.WideRangeMatching(PAIRS, I, 3), NUMBERS, lambda h: deviation_gains(h, paired).mean(0).max()),
    (s.Timed(INNER, TABLE), VECTORS, timed),
    (s.FromLearner(SLANTED, vg.Hedge()), VECTORS, lambda h: plus(excesses(h)).max()),
    (s.SignalBlackwell(SLANTED), VECTORS, lambda h: norm(plus(excesses(h)) / [2, 4, 3])),
    (s.SparseForecaster(3, 2), None, lambda h: norm(biases(h, SITES), axis=1).sum() / h.n),
    (s.MultiscaleForecaster(levels=2), None, box_error),
    (s.InspectedForecaster(RULES, 3, 2), None, inspection_error),
    (s.BayesMixture(THEORIES), None, lambda h: log_loss(h, THEORIES)),
    (s.Laplace(3), None, lambda h: log_loss(h, [STATES[h.j].mean(axis=0)])),
    (WEAK, None, lambda h: norm(WEAK.grid.hats(p := h.x @ SITES).T @ (STATES[h.j] - p)) / h.n),
]


@pytest.mark.parametrize(("strategy", "game", "measure"), MEASURES)
def test_measures_are_their_definitions(strategy, game, measure):
    for seed in range(4):
        history, guarantee = wander(game or strategy.game, seed=seed), strategy.guarantee
        expected = [measure(until(history, n)) for n in history.stages]
        np.testing.assert_allclose(guarantee.measure(history), expected, atol=1e-12)
        assert 0 < guarantee.rounding(history).min() <= guarantee.rounding(history).max() < 1e-6


@pytest.mark.parametrize("inner", [WEAK, s.Laplace(3), s.Aggregating(0.7), vg.RegretMatching()])
def test_doubling_judges_each_block_as_a_play_of_its_own(inner):
    doubling, history = s.Doubling(inner), wander(getattr(inner, "game", NUMBERS), 10)
    names, own, whole = (
        ("mixes", "actions", "payoffs", "outcomes"),
        inner.guarantee,
        doubling.guarantee,
    )
    blocks = [
        replace(history, **{name: getattr(history, name)[a:b] for name in names})
        for a, b in ((0, 1), (1, 3), (3, 7), (7, 10))
    ]
    if own.conditions:
        parts = np.concatenate([inequalities(inner, block) for block in blocks], axis=2)
        np.testing.assert_allclose(inequalities(doubling, history), parts)
    for method in ("measure", "floor", "rounding") * (type(whole) is not type(own)):
        steps = [changes(getattr(own, method)(block) * block.stages) for block in blocks]
        means = np.concatenate(steps).cumsum() / history.stages
        np.testing.assert_allclose(getattr(whole, method)(history), means)
