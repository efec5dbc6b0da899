"""The games, the random targets and the exact play that the claims on approachability share."""

from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.claims import Example, exact_play, meets_conditions
from verigame.thesis.stepping import holds_compiled

DIFFERENCE = vg.Game([[0, 1], [-1, 0]])
"""The payoff is the probability of the second column less that of the second row."""
REGRETS = vg.Game([[[0, -1], [0, 1]], [[1, 0], [-1, 0]]], rows=["H", "B"], columns=["G", "D"])
"""Zapechelnyuk's game. Each row keeps the payoff on one axis."""


def approachable_polyhedron(t: Example, box: bool = False) -> tuple[vg.Game, vg.Polyhedron]:
    """A game, and a polyhedron with a corner that the player can hold against every y.

    Up to a shift, three rows are skew-symmetric, so x = y earns the corner; a fourth is arbitrary.
    """
    rng = np.random.default_rng(t.integer(0, 2**32))
    rows, columns, size = rng.integers([3, 2, 1], [5, 4, 4]).tolist()
    payoffs, corner = rng.integers(-2, 3, (4, 3, size)), rng.integers(-2, 3, size)
    payoffs[:3] = payoffs[:3] - payoffs[:3].swapaxes(0, 1)
    axes = np.eye(size, dtype=int)
    normals = np.vstack([axes, -axes]) if box else rng.integers(-2, 3, (rng.integers(2, 5), size))
    offsets = normals @ corner + (rng.random(len(normals)) < 0.2)
    game = vg.Game(rng.permutation(payoffs[:rows, :columns]) + corner)
    return game, vg.Polyhedron(normals, offsets)


def any_polyhedron(t: Example) -> tuple[vg.Game, vg.Polyhedron]:
    """A game and a polyhedron that may be approachable or excludable."""
    game, target = approachable_polyhedron(t)
    # Widening by 1/29 avoids a margin of exactly 0, on which `decide` can be slow.
    shift = target.normals.exact @ t.array(game.dimension) + Fraction(1, 29)
    return game, vg.Polyhedron(target.normals, target.offsets.exact + shift)


def plays_exactly(
    t: Example, strategy: vg.Strategy[vg.Outcome], game: vg.Game, stages: int = 5
) -> vg.History:
    """On Fractions the strategy meets its conditions and, unless it is sampled, its bound. So it
    does on a longer compiled play. Returns the exact play."""
    holds_compiled(t, strategy, game)
    history, guarantee = exact_play(t, strategy, game, stages), strategy.guarantee
    meets_conditions(t, strategy, history)
    measure = guarantee.measure(history)
    if not guarantee.sampled:
        bounds = [guarantee.bound(n + 1, history.setting) for n in range(stages)]
        t.at_most(measure, bounds, tolerance=1e-12)
    t.reach("a mean outside the target", bool(measure[1:-1].any()))
    return history
