"""Short plays in plain Python, on games with no symmetry and no special numbers."""

from itertools import product

import numpy as np

import verigame as vg

TENTHS = [
    [-15, 7, 22, -4, 11, 3, 18],
    [9, -12, 5, 16, -7, 20, 1],
    [13, 19, -9, 2, 6, -11, 8],
]
NUMBERS = vg.Game(np.divide(TENTHS, 10))
LOW, SPAN = -1.5, 3.7
VECTORS = vg.Game(
    [[[-3, 1], [4, 6], [2, -1]], [[5, 2], [-2, -4], [1, 3]], [[1, -5], [3, -1], [-1, 0]]]
)
BOX = vg.Box(high=[1.5, 0.5])
"""Approachable in `VECTORS`, with little to spare."""


def play(strategy, game, stages=20, exact=False, seed=0):
    """The history of `strategy` against random columns."""
    setting = vg.Setting.of(game, stages, rng=np.random.default_rng(seed), exact=exact)
    state, payoffs = strategy.state(setting), setting.array(game.payoffs).swapaxes(0, 1)
    rng, mixes, actions, types = np.random.default_rng(seed + 1), [], [], []
    outcomes = rng.integers(game.outcomes, size=stages)
    for j in outcomes:
        mixes.append(state.mix().copy())
        actions.append(i := rng.choice(game.actions, p=mixes[-1].astype(float)))
        u = rng.random() if strategy.feedback.name == "signal" else 0.0
        state.observe(i, strategy.feedback.channel(setting).send(i, j, payoffs[j], u))
        types.append(state.last_type() if hasattr(state, "last_type") else 0)
    record = np.array(mixes), np.array(actions), payoffs[outcomes], outcomes, None, np.array(types)
    return vg.History(setting, *record, epsilon=0 if exact else 2.0**-52)


def wander(game, stages=9, seed=0):
    """A history that follows no rule."""
    rng = np.random.default_rng(seed)
    mixes = rng.dirichlet(np.ones(game.actions), stages)
    actions, outcomes, types = (rng.integers(k, size=stages) for k in (*game.vectors.shape[:2], 2))
    payoffs = game.payoffs.floats.swapaxes(0, 1)[outcomes]
    return vg.History(vg.Setting.of(game, stages), mixes, actions, payoffs, outcomes, None, types)


def softmax(scores):
    weights = np.exp(scores - np.max(scores))
    return weights / weights.sum()


def corners(size):
    return np.array(list(product((0, 1), repeat=size)))
