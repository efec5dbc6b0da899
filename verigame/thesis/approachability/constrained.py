"""The most reward under constraints on the mean payoff. The thesis does not have this strategy."""

import math
from typing import Any

import numpy as np
from numpy.linalg import norm

from verigame.claims import Claim, Example, for_all
from verigame.exact.lp import Program
from verigame.exact.matrices import fmpqs
from verigame.strategies import Constrained
from verigame.thesis.approachability.instances import approachable_polyhedron
from verigame.thesis.stepping import jolted_play, vanishes

STAGES, SOLVER = 50, 1e-8
FIELDS = "inner.gap inner.projected.game.y inner.responder.game.x:response"


@for_all()
def constrained_stages(t: Example) -> None:
    """The gap sums the payoffs less the aims, and D bounds its step. On random polyhedra with no
    slack, from gaps reached in play or set at random, each compiled stage aims at a response that
    keeps the constraints and earns the exact r*(y). It plays the response to Nature's past if
    ‖gap‖ ≤ D(√n − 1), and a saddle point otherwise. So ‖gap‖² ≤ nD² ≤ n(T + 3)."""
    game, target = approachable_polyhedron(t)
    reward = np.random.default_rng(t.integer(0, 2**32)).integers(-2, 3, game.dimension)
    strategy, (I, J) = Constrained(target, reward), (game.actions, game.outcomes)
    exact = (game.vectors @ target.normals.exact.T - target.offsets.exact).transpose(2, 0, 1)
    excesses = [table.astype(float) for table in exact if table.max() > 0]
    gains = (game.vectors @ reward).astype(float)
    gains = (gains - gains.min()) / (np.ptp(gains) or 1)
    tables = np.array([*(table / np.ptp(table) for table in excesses), gains])
    lifted = np.concatenate([tables, np.repeat(np.eye(J)[:, None], I, axis=1)])
    D = math.sqrt(len(tables) + 2)

    def jolt(state: Any, rng: np.random.Generator) -> None:
        gap, most = rng.normal(size=len(lifted)), D * math.sqrt(state.counts.sum())
        state.inner.gap[:] = gap * most * rng.uniform(0.6, 1) / norm(gap)

    history, before, after = jolted_play(t, strategy, game, STAGES, FIELDS, jolt)
    x, y, response, n = history.mixes, after.y, after.response, np.arange(1, STAGES + 1)
    t.at_most(-min(y.min(), response.min()), 0)
    vanishes(t, np.r_[y.sum(axis=1) - 1, response.sum(axis=1) - 1, before.gap[0]])
    aims = np.einsum("kij,ni,nj->nk", lifted, response, y)
    t.at_most(aims[:, : len(excesses)].max(initial=0), 0, SOLVER)
    rows, rewards = fmpqs(exact), fmpqs(gains)
    for law, aim in zip(fmpqs(y), aims, strict=True):
        best = Program(rewards @ law, (rows @ law, [0] * len(rows)), ([[1] * I], [1])).maximum()
        t.at_most(best.value / float(law.sum()), aim[len(excesses)], SOLVER)
        t.reach("a constraint that costs reward", best.duals.any())

    steps = np.einsum("kij,ni->njk", lifted, x) - aims[:, None]
    columns = np.eye(J)[history.outcomes]
    vanishes(t, after.gap - before.gap - np.einsum("nj,njk->nk", columns, steps))
    room = D * (np.sqrt(n) - 1) - norm(before.gap, axis=1)
    past = (columns.cumsum(axis=0) - columns) / (n - 1).clip(1)[:, None]
    vanishes(t, np.c_[y - past, x - response][room > SOLVER])
    pulls = np.einsum("nk,njk->nj", before.gap, steps)
    t.at_most(pulls[room < -SOLVER].max(initial=0), 0, 100 * SOLVER)
    worst = norm(before.gap[:, None] + steps, axis=2).max(axis=1)
    t.at_most((worst - D * np.sqrt(n)).max(), 0, SOLVER)
    t.reach("a response to the past that a saddle point would refuse", (pulls > 0.1).any())
    t.reach("a late saddle point", (room[10:] < -SOLVER).any())
    for stage in 1, STAGES:
        bound = strategy.guarantee.bound(stage, history.setting)
        t.equal(stage * bound**2, len(target.offsets) + 3, SOLVER)


CONSTRAINED = Claim(
    "algorithm-constrained-reward",
    "2.3",
    """Beyond the thesis. Let T constraints define an approachable polyhedron, let r*(y) be the most
    reward that keeps them against y, and let ε = √((T + 3)/n). On every path of mixed payoffs,
    `Constrained` exceeds each constraint by at most ε times its range. For each linear θ ≤ r*, it
    earns at least θ·ȳ − ε √(Δ² + ‖θ − mean θ‖²), where ȳ is Nature's empirical law and Δ the range
    of the reward.""",
    [constrained_stages],
    unchecked="the last step, from the norm of the gap to the two bounds",
)
