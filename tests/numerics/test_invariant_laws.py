"""Invariant laws of the chains that play seldom reaches: sparse, reducible or steep."""

import numpy as np
import pytest

import verigame as vg
from verigame import strategies as s
from verigame.numerics.invariant_laws import banded_law, invariant_law

EXACT = vg.Setting(1, exact=True)


def imbalance(x, rates):
    return abs(x @ rates - x * rates.sum(axis=1)).max()


def banded(rates, width):
    size = len(rates)
    padded = np.pad(rates, ((0, 0), (width, width)))
    return np.array([padded[i, i : i + 2 * width + 1] for i in range(size)])


def test_invariant_laws_of_sparse_and_reducible_chains():
    rng = np.random.default_rng(0)
    for _ in range(150):
        size, width = int(rng.integers(1, 8)), int(rng.integers(1, 4))
        gaps = abs(np.subtract.outer(range(size), range(size)))
        rates = EXACT.array(rng.integers(-2, 6, gaps.shape).clip(0) * (gaps > 0) * (gaps <= width))
        dense = invariant_law(rates.copy(), EXACT.zeros(size) + 7)
        narrow = banded_law(banded(rates, width) + EXACT.zeros(1), width, EXACT.zeros(size) + 7)
        assert dense.tolist() == narrow.tolist()
        assert imbalance(dense, rates) == 0 and dense.sum() == 1 and dense.min() >= 0


@pytest.mark.parametrize("ratio", [1e-70, 1e-19, 1e19, 1e70])
def test_a_steep_chain_keeps_its_ratios_and_does_not_overflow(ratio):
    rates = 3 * np.eye(24, k=1) + 3 * ratio * np.eye(24, k=-1)
    for x in invariant_law(rates.copy(), np.ones(24)), banded_law(banded(rates, 1), 1, np.ones(24)):
        heavy = (x if ratio > 1 else x[::-1])[:4]
        np.testing.assert_allclose(heavy, min(ratio, 1 / ratio) ** np.arange(4), rtol=1e-12)


def test_play_on_a_graph_is_invariant_from_any_regrets():
    rng = np.random.default_rng(0)
    for size in rng.integers(2, 9, 25):
        graph = s.Graph(size, rng.integers(size, size=(3 * size, 2)).tolist())
        state = s.GraphRegretMatching(graph, first=1).state(vg.Setting(size, exact=True))
        assert state.mix().tolist() == np.eye(size)[1].tolist()
        for _ in range(6):
            state.regrets[:] = EXACT.array(rng.integers(-1, 5, len(graph.edges) + 1))[1:]
            rates = EXACT.zeros(size, size)
            rates[*graph.ends] = np.maximum(state.regrets, 0)
            assert imbalance(x := state.mix(), rates) == 0 and x.sum() == 1 and x.min() >= 0
