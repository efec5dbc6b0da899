"""Blackwell's theorem (2.3, 6.6, 8.4), his linear program, and B-sets (2.2, 2.5, 9.11)."""

import copy
from fractions import Fraction
from typing import Any

import numpy as np

import verigame as vg
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Sample,
    certificate,
    for_all,
    proof,
    statistical,
)
from verigame.model.numbers import Exact
from verigame.strategies import NotABSet
from verigame.strategies.approachability.blackwell import projected_game
from verigame.symbolic import Proof
from verigame.thesis.approachability.b_sets import (
    blackwell_step_near_target,
    blackwell_theorem,
    blackwell_theorem_for_a_bounded_set,
    condition_on_normals,
    condition_on_points,
    linear_program,
    minimisers_approach,
    obtuse_at_projection,
)
from verigame.thesis.approachability.instances import (
    DIFFERENCE,
    REGRETS,
    any_polyhedron,
    approachable_polyhedron,
    plays_exactly,
)
from verigame.thesis.approachability.rates import blackwell_induction
from verigame.thesis.stepping import Player

AXES = vg.Union(vg.Box([-1, 0], [1, 0]), vg.Box([0, -1], [0, 1]))
B_SETS: dict[str, tuple[vg.Game, vg.Target]] = {
    "a point": (DIFFERENCE, vg.Point(0)),
    "a regret orthant": (REGRETS, vg.Orthant(2)),
    "two crossing segments": (REGRETS, AXES),
}


def _stage_table(game: vg.Game, target: vg.Target, z: Exact) -> Exact:
    """⟨ρ(i,j) − π, z − π⟩ for each cell, where π is the projection of z."""
    nearest = target.project(z)
    return np.asarray((game.vectors - nearest) @ (z - nearest))


def _shipped_mix(game: vg.Game, target: vg.Target, z: Exact) -> Exact:
    """The mix that `Blackwell` plays when the mean payoff is z."""
    projected, nearest = projected_game(vg.Setting.of(game, exact=True), target), target.project(z)
    projected.direction[:] = z - nearest
    return projected.separating_mix(nearest)


@certificate
def b_sets_on_a_grid(t: Evidence) -> None:
    """At each z of a grid of step 1/2, the shipped mix separates z from every column's payoff. It
    also does at the point halfway to π, which has the same proximal normal."""
    for game, target in t.each(B_SETS):
        for index in np.ndindex((7,) * game.dimension):
            z = (np.array(index, object) - 3) * Fraction(1, 2)
            x = _shipped_mix(game, target, z)
            t.at_most(x @ _stage_table(game, target, z), 0)
            t.at_most(x @ _stage_table(game, target, (z + target.project(z)) / 2), 0)


@for_all(25)
def minimiser_or_witness(t: Example) -> None:
    """On random polyhedra and points, the shipped mix attains the exact value of the stage game if
    that is ≤ 0; otherwise the error carries a mix of Nature that beats every row."""
    game, target = any_polyhedron(t)
    z = t.array(game.dimension, low=-3, high=3)
    table = _stage_table(game, target, z)
    value = -vg.value(-table).value
    try:
        t.equal((_shipped_mix(game, target, z) @ table).max(), value)
        t.at_most(value, 0)
    except NotABSet as error:
        t.less(0, table @ error.nature)
    t.reach("a point outside the target", z not in target and value <= 0)
    t.reach("a set that is no B-set", value > 0)


DEFINITION_2_2 = Claim(
    "definition-2.2",
    "2.1",
    """E is a B-set if each z has a projection π and a mix x with ⟨ρ(x,j) − π, z − π⟩ ≤ 0 for every
    column j. This holds if and only if each proximal normal q, at each point e of E, has a mix x
    with ⟨ρ(x,j) − e, q⟩ ≤ 0 for every column j.""",
    [b_sets_on_a_grid, minimiser_or_witness],
    proved_by=[condition_on_normals, condition_on_points],
)
BLACKWELL_LP = Claim(
    "algorithm-blackwell-lp",
    "6.1",
    """A minimiser x of max_y ⟨ρ(x,y) − Π(z), z − Π(z)⟩ is found by one linear program. Let the set
    be a B-set, or a closed convex set that holds some ρ(x,y) for every y. Then the minimiser makes
    that maximum ≤ 0, and playing it at z = ρ̄_n approaches the set.""",
    [b_sets_on_a_grid, minimiser_or_witness],
    proved_by=[linear_program, obtuse_at_projection, minimisers_approach],
)


@proof
def sharp_step(p: Proof) -> None:
    """Under Blackwell's condition n(n + 1) d²_{n+1} ≤ n(n − 1) d²_n + n/(n + 1) ‖ρ − ρ̄_n‖², and the
    last term is the growth of Σ ‖ρ_m − ρ̄‖²."""
    (D,) = p.sets("D")
    n, z, pi, rho = p.nonnegative("n"), p.real("z", D), p.real("π", D), p.real("ρ", D)
    condition, after = p.given_at_most((rho - pi) @ (z - pi), 0), (n * z + rho) / (n + 1)
    growth = n / (n + 1) * (rho - z).norm2()
    p.equal(rho.norm2() + n * z.norm2() - (n + 1) * after.norm2(), growth)
    before = n * (n - 1) * (z - pi).norm2()
    p.at_most(n * (n + 1) * (after - pi).norm2(), before + growth, slack=2 * n * condition)


@for_all(20)
def on_every_path(t: Example) -> None:
    """On random polyhedra, Blackwell's strategy meets his condition exactly; on mixed payoffs also
    n(n − 1) d_n² ≤ Σ ‖ρ_m − ρ̄_n‖²."""
    game, target = approachable_polyhedron(t)
    sampled = bool(t.integer(0, 1))
    plays_exactly(t, vg.Blackwell(target, sampled), game, 8 if sampled else 4)


@for_all(12)
def steps_as_shipped(t: Example) -> None:
    """On random polyhedra, exactly: after n draws the shipped state holds z = ρ̄_n, and against each
    column its mix meets Blackwell's condition, and bounds one stage with either constant K."""
    game, target = approachable_polyhedron(t)
    player = Player(vg.Blackwell(target, sampled=True), game)
    x, total, largest = player.mix(), 0, (game.vectors**2).sum(axis=2).max()
    for n in range(1, 4):
        drawn = np.flatnonzero(x)
        i, j = int(drawn[t.integer(0, len(drawn) - 1)]), t.integer(0, game.outcomes - 1)
        player.observe(j, i)
        x, total = player.mix(), total + game.vectors[i, j]
        t.equal(z := player.state.mean, total / n)
        t.at_most(x @ _stage_table(game, target, z), 0)
        now, far = target.squared_distance(z), ((game.vectors - target.project(z)) ** 2).sum(axis=2)
        after = (n + 1) ** 2 * x @ target.squared_distance((total + game.vectors) / (n + 1))
        t.at_most(after, min((n**2 - 1) * now + 4 * largest, n**2 * now + far.max()))
        t.reach("a mixed reply from outside the target", bool(now > 0 and x.max() < 1))


def _worst_square(player: Player, target: vg.Target, total: Exact, left: int) -> Exact:
    """The largest E d(total/4)² that Nature can force with `left` of the 4 stages to play."""
    if not left:
        return target.squared_distance(total / 4)
    x, gains = player.mix(), np.zeros(player.game.outcomes, object)
    for i, j in np.ndindex(len(x), len(gains)):
        if x[i]:
            after = copy.deepcopy(player) if left > 1 else player
            after.observe(j, i)
            gains[j] += x[i] * _worst_square(after, target, total + after.payoffs[j, i], left - 1)
    return np.asarray(gains.max())


@certificate
def in_mean_square(t: Evidence) -> None:
    """Against every adaptive Nature, the sampled strategy has E d_4² ≤ M²/4, in games with M = 1.
    Where the means can lie, these sets coincide with cones, whose bound has K = M."""
    for game, target in t.each(B_SETS):
        player = Player(vg.Blackwell(target, sampled=True), game)
        worst = _worst_square(player, target, 0 * game.vectors[0, 0], 4)
        t.at_most(worst, Fraction(1, 4))
        t.note(f"worst E d² = {worst}")


@statistical()
def tail(t: Sample) -> None:
    """On a regret orthant, with K = 2 and N = 2000, against two biased coins and an adversary:
    the sampled strategy has E d_N² ≤ K²/N. Its distance, read every 50 stages from N to 2N, reaches
    η = 0.2 with probability at most 2K²/(η²N)."""
    strategy = vg.Blackwell(vg.Orthant(2), sampled=True)
    marks, bound = range(2000, 4001, 50), 4 / 2000
    natures = vg.Iid([0.8, 0.2]), vg.Iid([0.2, 0.8]), vg.Adversary([[0, 1], [1, 0]])
    for k, nature in enumerate(natures):
        options: Any = {"runs": 60 * t.effort, "seed": t.seed + k, "checkpoints": marks}
        distances = vg.simulate(REGRETS, strategy, nature, stages=4000, **options).distance
        # Clipping only lowers the mean, and a narrow range gives the test its power.
        t.mean_at_most(np.minimum(distances[:, 0] ** 2, 4 * bound), bound, (0, 4 * bound))
        t.mean_at_most(distances.max(axis=1) >= 0.2, 2 * bound / 0.2**2, (0, 1))


THEOREM_2_3 = Claim(
    "theorem-2.3",
    "2.1",
    """Playing x(ρ̄_n) on a B-set E gives E d(ρ̄_n, E)² ≤ K²/n and P(sup_{n ≥ N} d ≥ η) ≤ 2K²/(η²N),
    where K = min(2M, M + ‖E‖) and M = max ‖ρ‖. The distance tends to 0 almost surely.""",
    [
        blackwell_step_near_target,
        blackwell_induction,
        steps_as_shipped,
        sharp_step,
        on_every_path,
        in_mean_square,
        tail,
    ],
    proved_by=[blackwell_theorem, blackwell_theorem_for_a_bounded_set],
)
THEOREM_6_6 = Claim(
    "theorem-6.6",
    "6.1",
    """On a B-set, Blackwell's strategy has E d(ρ̄_n, E)² ≤ 4B/n and P(sup_{n ≥ N} d ≥ η) ≤ 8B/(η²N),
    where B = max ‖ρ‖². The distance tends to 0 almost surely.""",
    restates=THEOREM_2_3,
)
THEOREM_8_4 = Claim("theorem-8.4", "8.1", THEOREM_6_6.statement, restates=THEOREM_2_3)


@for_all(10)
def around_a_b_set(t: Example) -> None:
    """{0} ∪ {2} is no B-set in a game with payoffs in [−1, 1]. It contains the B-set {0}, and the
    strategy for {0} keeps within Blackwell's bound of it."""
    larger = vg.Union(vg.Point(0), vg.Point(2))
    t.less(vg.value(-_stage_table(DIFFERENCE, larger, np.array([Fraction(3, 2)]))).value, 0)
    history = plays_exactly(t, vg.Blackwell(vg.Point(0)), DIFFERENCE, 8)
    squares = larger.squared_distance(history.mean(history.earned)[:, None])
    t.at_most(squares * np.arange(8), 1)


PROPOSITION_2_5 = Claim(
    "proposition-2.5",
    "2.1",
    "A closed set is approachable if and only if it contains a B-set.",
    [blackwell_theorem, around_a_b_set],
    unchecked='the "only if" part, which concerns arbitrary closed sets',
)
PROPOSITION_9_11 = Claim(
    "proposition-9.11", "9.1", PROPOSITION_2_5.statement, restates=PROPOSITION_2_5
)
