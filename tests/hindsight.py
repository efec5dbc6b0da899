"""The reward in hindsight by brute force, for games whose payoffs are (reward, costs…)."""

from itertools import combinations
from pathlib import Path

import numpy as np

import verigame as vg


def budgeted(seed, actions, outcomes, costs):
    """A random game, costs of at most 4, and the reward. Row 0 earns and costs little."""
    payoffs = np.random.default_rng(seed).integers(0, 10, (actions, outcomes, 1 + costs))
    payoffs[0] //= 3
    axes = np.eye(1 + costs, dtype=int)
    return vg.Game(payoffs), vg.Polyhedron(axes[1:], [4] * costs), axes[0]


def in_hindsight(game, target, laws):
    """r*(y) for each law y, as the best vertex of the polytope of the mixes that are allowed."""
    means = np.einsum("nj,ijd->ndi", np.asarray(laws, float), game.payoffs.floats)
    count, _, size = means.shape
    signs = np.broadcast_to(-np.eye(size), (count, size, size))
    excesses = target.normals.floats @ means - target.offsets.floats[:, None]
    walls, best = np.concatenate([signs, excesses], axis=1), np.full(count, -np.inf)
    for tight in combinations(range(walls.shape[1]), size - 1):
        system = np.concatenate([np.ones((count, 1, size)), walls[:, tight]], axis=1)
        regular = abs(np.linalg.det(system)) > 1e-9
        x = np.linalg.inv(np.where(regular[:, None, None], system, np.eye(size)))[..., 0]
        allowed = regular & (np.einsum("nti,ni->nt", walls, x).max(axis=1) < 1e-9)
        best = np.maximum(best, np.where(allowed, (means[:, 0] * x).sum(axis=1), -np.inf))
    return best


def grid(outcomes, divisions):
    cuts = np.array([*combinations(range(divisions + outcomes - 1), outcomes - 1)])
    return (np.diff(cuts, prepend=-1, append=divisions + outcomes - 1) - 1) / divisions


def envelope(game, target, share):
    """The convex envelope of r* in a game of two columns, where the second has this share."""
    laws = grid(2, 400)
    p, r = laws[:, 1], in_hindsight(game, target, laws)
    left, right = p <= share, p >= share
    a, b = p[left, None], p[right]
    return (r[left, None] + (r[right] - r[left, None]) * (share - a) / (b - a + 1e-300)).min()


SERVER = vg.load(Path(__file__).parents[1] / "examples" / "data" / "server.toml")
