"""Approachability with bounded memory, and Zapechelnyuk's cycle (section 2.3)."""

from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.claims import Claim, Evidence, Example, certificate, for_all
from verigame.guarantees.approachability import radius
from verigame.strategies import Restarting, Windowed
from verigame.thesis.approachability.instances import (
    REGRETS,
    approachable_polyhedron,
    plays_exactly,
)
from verigame.thesis.stepping import Player, holds_compiled


@for_all(15)
def restarts(t: Example) -> None:
    """On random polyhedra, three blocks of m ≤ 4 stages meet Blackwell's condition on the block's
    own mean, and end within r/√(m − 1) of the set, where r is the radius of the payoffs."""
    (game, target), m = approachable_polyhedron(t), t.integer(2, 4)
    history = plays_exactly(t, Restarting(vg.Blackwell(target), m), game, 3 * m)
    ends = target.squared_distance(history.mean(history.earned)[m - 1 :: m])
    t.at_most(ends * (m - 1), radius(game) ** 2, tolerance=1e-12)


@for_all(8)
def windows(t: Example) -> None:
    """A sliding window is the other way to bound the memory. On random polyhedra, each of its
    compiled stages holds the mean of the last m ≤ 9 stages and meets Blackwell's condition."""
    (game, target), m, means = approachable_polyhedron(t), t.integer(1, 9), []
    strategy = Windowed(vg.Blackwell(target, t.integer(0, 1) == 1), m)
    history = holds_compiled(
        t, strategy, game, watch=lambda state: means.append([*state.inner.mean])
    )
    earned = history.earned.reshape(len(history), -1)
    t.equal(means[1:], [earned[:n][-m:].mean(axis=0) for n in range(1, len(history))], 1e-9)


BOUNDED_MEMORY = Claim(
    "algorithm-bounded-memory",
    "2.3",
    """Restarting Blackwell's strategy every m stages approaches an O(1/√m)-neighbourhood of an
    approachable convex set, with a memory of m stages.""",
    [restarts, windows],
    unchecked="""sets other than polyhedra, drawn actions, and the runs of actions that mark each
    block's start, so that no counter is needed""",
)


@certificate
def zapechelnyuk_cycle(t: Evidence) -> None:
    """For windows m = 2 to 13, 40 and 41, with k = ⌊m/2⌋: after blocks HG, HD, BD, BG of k, k + 1,
    k, k + 1 stages the strategy surely repeats them. The window's distance comes back to (k + 1)/m,
    and the mean of the cycle is 1/(4k + 2) in each coordinate."""
    for m in t.each([*range(2, 14), 40, 41]):
        k, target = m // 2, vg.Orthant(2)
        cycle = [(0, 0)] * k + [(0, 1)] * (k + 1) + [(1, 1)] * k + [(1, 0)] * (k + 1)
        player, means = Player(Windowed(vg.Blackwell(target, sampled=True), m), REGRETS), []
        for n, (i, j) in enumerate(2 * cycle):
            x = player.mix()
            if n >= len(cycle):
                t.equal(x[i], 1)
                means.append(player.state.inner.mean.copy())
            player.observe(j, i)
        t.equal(target.squared_distance(np.array(means)).max(), Fraction(k + 1, m) ** 2)
        t.equal(sum(REGRETS.vectors[cell] for cell in cycle) / len(cycle), Fraction(1, 4 * k + 2))


ZAPECHELNYUK = Claim(
    "example-zapechelnyuk",
    "2.3",
    """Against the columns G and D, let row H pay (0,−1) and (0,1), and row B pay (1,0) and (−1,0).
    Blackwell's strategy on a sliding window of m stages can follow a cycle of length 2m or 2m + 2,
    in which the window's mean returns to about 1/2 from the negative orthant although the mean of
    the cycle is near 0.""",
    [zapechelnyuk_cycle],
    unchecked="other windows, and that Nature can start the cycle from the empty history",
)
