"""The limit: loops for one algorithm each, against uniform columns, with no check or measure.

`columns[j]` lists the payoffs against column j. Only the bandit rules draw an action.
"""

import numpy as np
from numba import njit

from verigame.compiler.backend import link
from verigame.compiler.snapshots import snapshot
from verigame.numerics.invariant_laws import invariant_law
from verigame.numerics.scalars import exp_of_negative

bare = njit(fastmath=True, error_model="numpy", forceinline=True)
exp = link(snapshot(exp_of_negative.when_compiled), checked=False)
invariant = link(snapshot(invariant_law), checked=False)


@bare
def matching(columns, stages, rng):
    regrets = np.zeros(columns.shape[1])
    for _ in range(stages):
        j, total, paid = int(rng.random() * len(columns)), 0.0, 0.0
        for i in range(len(regrets)):
            total += max(regrets[i], 1e-100)
            paid += max(regrets[i], 1e-100) * columns[j, i]
        for i in range(len(regrets)):
            regrets[i] += columns[j, i] - paid / total
    return regrets


@bare
def weigh(gains, rate, x):
    best, total = gains[0], 0.0
    for i in range(len(x)):
        best = max(best, gains[i])
    for i in range(len(x)):
        x[i] = exp(rate * (gains[i] - best))
        total += x[i]
    for i in range(len(x)):
        x[i] /= total


@bare
def hedge(columns, stages, rng):
    gains, x, c = 0 * columns[0], 0 * columns[0], 4 * np.log(columns.shape[1])
    for t in range(1, stages + 1):
        weigh(gains, np.sqrt(c / t), x)
        j = int(rng.random() * len(columns))
        for i in range(len(x)):
            gains[i] += columns[j, i]
    return x


@bare
def exp3(columns, stages, rng):
    size = columns.shape[1]
    gains, x, c = np.zeros(size), np.zeros(size), np.log(size) / size
    for t in range(1, stages + 1):
        weigh(gains, np.sqrt(c / t), x)
        i, u = 0, rng.random() - x[0]
        while u >= 0 and i < size - 1:
            i, u = i + 1, u - x[i + 1]
        gains[i] += (columns[int(rng.random() * len(columns)), i] - 1) / x[i]
    return x


@bare
def internal(columns, stages, rng):
    size = columns.shape[1]
    regrets, rates, x = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)
    for _ in range(stages):
        for i in range(size):
            for k in range(size):
                rates[i, k] = max(regrets[i, k], 0.0)
        invariant(rates, x)
        j = int(rng.random() * len(columns))
        for i in range(size):
            for k in range(size if x[i] else 0):
                regrets[i, k] += x[i] * (columns[j, k] - columns[j, i])
    return x


@bare
def narendra(columns, stages, rng):
    p = 0.5
    for t in range(1, stages + 1):
        arm = int(rng.random() >= p)
        p += columns[int(rng.random() * len(columns)), arm] / (1 + t) * (1 - arm - p)
    return p
