"""B-sets, Blackwell's rate and the convex case: section 2.1, and its echoes in chapters 6 to 9."""

import copy
from fractions import Fraction
from typing import Any

import numpy as np

from verigame.analysis.approachability.decision import decide
from verigame.analysis.values import saddle
from verigame.claims.checks import certificate, for_all, proof, statistical
from verigame.claims.claim import Claim
from verigame.claims.evidence import Evidence, Example, Sample
from verigame.claims.learning import exact_play, meets_conditions
from verigame.guarantees.history import History
from verigame.learners.feedback import Outcome
from verigame.learners.natures import Adversary, Iid
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.model.numbers import Exact
from verigame.model.targets import Box, Orthant, Point, Polyhedron, Target, Union
from verigame.play.simulation import simulate
from verigame.strategies.approachability.blackwell import Approaching, Blackwell, NotABSet, steering
from verigame.strategies.approachability.excludability import Excluding
from verigame.strategies.approachability.reductions import FromLearner
from verigame.strategies.approachability.responses import ResponseBased
from verigame.strategies.regret.matching import RegretMatching
from verigame.symbolic.proof import Proof
from verigame.thesis.approachability.blackwell_rate import BLACKWELL_RATE

DIFFERENCE = Game([[0, 1], [-1, 0]])
"""The payoff is the probability of the second column less that of the second row."""
REGRETS = Game([[[0, -1], [0, 1]], [[1, 0], [-1, 0]]], rows=["H", "B"], columns=["G", "D"])
"""Zapechelnyuk's game. Each row keeps the payoff on one axis."""
AXES = Union(Box([-1, 0], [1, 0]), Box([0, -1], [0, 1]))
B_SETS: dict[str, tuple[Game, Target]] = {
    "a point": (DIFFERENCE, Point(0)),
    "a regret orthant": (REGRETS, Orthant(2)),
    "two crossing segments": (REGRETS, AXES),
}


def approachable(t: Example, box: bool = False) -> tuple[Game, Polyhedron]:
    """A game, and a polyhedron with a corner that the player can hold against every y.

    Up to a shift, three rows are skew-symmetric, so x = y earns the corner; a fourth is arbitrary.
    """
    # Hypothesis favours zeros, which would put every payoff in the target: it draws only a seed.
    rng = np.random.default_rng(t.integer(0, 2**32))
    rows, columns, size = rng.integers([3, 2, 1], [5, 4, 4]).tolist()
    payoffs, corner = rng.integers(-2, 3, (4, 3, size)), rng.integers(-2, 3, size)
    payoffs[:3] = payoffs[:3] - payoffs[:3].swapaxes(0, 1)
    axes = np.eye(size, dtype=int)
    normals = np.vstack([axes, -axes]) if box else rng.integers(-2, 3, (rng.integers(2, 5), size))
    offsets = normals @ corner + (rng.random(len(normals)) < 0.2)
    return Game(rng.permutation(payoffs[:rows, :columns]) + corner), Polyhedron(normals, offsets)


def either_way(t: Example) -> tuple[Game, Polyhedron]:
    """Such a pair with the polyhedron moved, so that it may be excludable, and a little widened."""
    game, target = approachable(t)
    # A margin of exactly 0 can take `decide` longer than a claim should.
    shift = target.normals.exact @ t.array(game.dimension) + Fraction(1, 29)
    return game, Polyhedron(target.normals, target.offsets.exact + shift)


def plays_exactly(t: Example, strategy: Strategy[Outcome], game: Game, stages: int = 5) -> History:
    """On Fractions the strategy meets its conditions and, unless it is sampled, its bound."""
    history, promise = exact_play(t, strategy, game, stages), strategy.guarantee
    meets_conditions(t, strategy, history)
    measure = promise.measure(history)
    if not promise.sampled:
        bounds = [promise.bound(n + 1, history.setting) for n in range(stages)]
        t.at_most(measure, bounds, tolerance=1e-12)
    t.reach("a mean outside the target", bool(measure[1:-1].any()))
    return history


def stage_table(game: Game, target: Target, z: Exact) -> Exact:
    """⟨ρ(i,j) − π, z − π⟩ for each cell, where π is the projection of z."""
    nearest = target.project(z)
    return np.asarray((game.vectors - nearest) @ (z - nearest))


def shipped_mix(game: Game, target: Target, z: Exact) -> Exact:
    steer, nearest = steering(Setting.of(game, exact=True), target), target.project(z)
    steer.direction[:] = z - nearest
    return steer.steer(nearest)


@certificate
def b_sets_on_a_grid(t: Evidence) -> None:
    """At each z of a grid of step 1/2, the shipped mix separates z from every column's payoff. It
    also does at the point halfway to π, which has the same proximal normal."""
    for game, target in t.each(B_SETS):
        for index in np.ndindex((7,) * game.dimension):
            z = (np.array(index, object) - 3) * Fraction(1, 2)
            x = shipped_mix(game, target, z)
            t.at_most(x @ stage_table(game, target, z), 0)
            t.at_most(x @ stage_table(game, target, (z + target.project(z)) / 2), 0)


@for_all(25)
def minimiser_or_witness(t: Example) -> None:
    """On random polyhedra and points, the shipped mix attains the exact value of the stage game if
    that is ≤ 0; otherwise the error carries a mix of Nature that beats every row."""
    game, target = either_way(t)
    z = t.array(game.dimension, low=-3, high=3)
    table = stage_table(game, target, z)
    value = -saddle(-table)[0]
    try:
        t.equal((shipped_mix(game, target, z) @ table).max(), value)
        t.at_most(value, 0)
    except NotABSet as error:
        t.less(0, table @ error.nature)
    t.reach("a point outside the target", z not in target and value <= 0)
    t.reach("a set that is no B-set", value > 0)


DEFINITION_2_2 = Claim(
    "definition-2.2",
    "2.1",
    """E is a B-set if each z has a projection π and a mix x with ⟨ρ(x,j) − π, z − π⟩ ≤ 0 for every
    column j. The condition depends only on π and on the direction of the proximal normal z − π.""",
    [b_sets_on_a_grid, minimiser_or_witness],
    unchecked="the points z that are not tried",
)
BLACKWELL_LP = Claim(
    "algorithm-blackwell-lp",
    "6.1",
    """On a B-set, a minimiser x of max_y ⟨ρ(x,y) − Π(z), z − Π(z)⟩ is found by one linear program,
    and makes that maximum ≤ 0.""",
    [b_sets_on_a_grid, minimiser_or_witness],
)


@proof
def sharp_step(p: Proof) -> None:
    """Under Blackwell's condition n(n + 1) d²_{n+1} ≤ n(n − 1) d²_n + n/(n + 1) ‖ρ − ρ̄_n‖², and the
    last term is the growth of Σ ‖ρ_m − ρ̄‖²."""
    (D,) = p.sets("D")
    n, z, pi, rho = p.nonnegative("n"), p.real("z", D), p.real("π", D), p.real("ρ", D)
    condition, after = p.assume_at_most((rho - pi) @ (z - pi), 0), (n * z + rho) / (n + 1)
    growth = n / (n + 1) * (rho - z).norm2()
    p.equal(rho.norm2() + n * z.norm2() - (n + 1) * after.norm2(), growth)
    before = n * (n - 1) * (z - pi).norm2()
    p.at_most(n * (n + 1) * (after - pi).norm2(), before + growth, slack=2 * n * condition)


@for_all(20)
def on_every_path(t: Example) -> None:
    """On random polyhedra, Blackwell's strategy meets his condition exactly; on mixed payoffs also
    n(n − 1) d_n² ≤ Σ ‖ρ_m − ρ̄_n‖²."""
    game, target = approachable(t)
    sampled = bool(t.integer(0, 1))
    plays_exactly(t, Blackwell(target, sampled), game, 8 if sampled else 4)


@for_all(12)
def steps_as_shipped(t: Example) -> None:
    """On random polyhedra, exactly: after n draws the shipped state holds z = ρ̄_n, and against each
    column its mix meets the assumptions and the conclusions of both steps proved."""
    game, target = approachable(t)
    state = Blackwell(target, sampled=True).state(Setting.of(game, exact=True))
    x, total, largest = state.mix(), 0, (game.vectors**2).sum(axis=2).max()
    for n in range(1, 4):
        drawn = np.flatnonzero(x)
        i, j = int(drawn[t.integer(0, len(drawn) - 1)]), t.integer(0, game.outcomes - 1)
        state.observe(i, j)
        x, total = state.mix(), total + game.vectors[i, j]
        t.equal(z := state.mean, total / n)
        t.at_most(x @ stage_table(game, target, z), 0)
        now, far = target.squared_distance(z), ((game.vectors - target.project(z)) ** 2).sum(axis=2)
        after = (n + 1) ** 2 * x @ target.squared_distance((total + game.vectors) / (n + 1))
        t.at_most(after, min((n**2 - 1) * now + 4 * largest, n**2 * now + far.max()))
        t.reach("a mixed reply from outside the target", bool(now > 0 and x.max() < 1))


def _worst_square(state: Approaching, game: Game, target: Target, total: Exact, left: int) -> Exact:
    """The largest E d(total/4)² that Nature can force with `left` of the 4 stages to play."""
    if not left:
        return target.squared_distance(total / 4)
    x, gains = state.mix().copy(), np.zeros(game.outcomes, object)
    for i, j in np.ndindex(game.actions, game.outcomes):
        if x[i]:
            after = copy.deepcopy(state) if left > 1 else state
            after.observe(i, j)
            gains[j] += x[i] * _worst_square(
                after, game, target, total + game.vectors[i, j], left - 1
            )
    return np.asarray(gains.max())


@certificate
def in_mean_square(t: Evidence) -> None:
    """Against every adaptive Nature, the sampled strategy has E d_4² ≤ M²/4, in games with M = 1.
    Within reach of the payoffs these sets are cones, for which K = M."""
    for game, target in t.each(B_SETS):
        state = Blackwell(target, sampled=True).state(Setting.of(game, exact=True))
        worst = _worst_square(state, game, target, 0 * game.vectors[0, 0], 4)
        t.at_most(worst, Fraction(1, 4))
        t.note(f"worst E d² = {worst}")


@statistical()
def tail(t: Sample) -> None:
    """On a regret orthant, with K = 2 and N = 2000, against two biased coins and an adversary:
    the sampled strategy has E d_N² ≤ K²/N, and passes η = 0.2 between N and 2N
    with probability at most 2K²/(η²N)."""
    strategy, marks, bound = Blackwell(Orthant(2), sampled=True), range(2000, 4001, 50), 4 / 2000
    for k, nature in enumerate([Iid([0.8, 0.2]), Iid([0.2, 0.8]), Adversary([[0, 1], [1, 0]])]):
        options: Any = {"runs": 60 * t.effort, "seed": t.seed + k, "checkpoints": marks}
        distances = simulate(REGRETS, strategy, nature, stages=4000, **options).distance
        # Clipping only lowers the mean, and a narrow range gives the test its power.
        t.mean_at_most(np.minimum(distances[:, 0] ** 2, 4 * bound), bound, (0, 4 * bound))
        t.mean_at_most(distances.max(axis=1) >= 0.2, 2 * bound / 0.2**2, (0, 1))


THEOREM_2_3 = Claim(
    "theorem-2.3",
    "2.1",
    """Playing x(ρ̄_n) on a B-set E gives E d(ρ̄_n, E)² ≤ K²/n and P(sup_{n ≥ N} d ≥ η) ≤ 2K²/(η²N),
    where K = min(2M, M + ‖E‖) and M = max ‖ρ‖.""",
    [*BLACKWELL_RATE, steps_as_shipped, sharp_step, on_every_path, in_mean_square, tail],
    unchecked="the supremum over infinitely many stages",
)
THEOREM_6_6 = Claim(
    "theorem-6.6",
    "6.1",
    """On a B-set, Blackwell's strategy has E d(ρ̄_n, E)² ≤ 4B/n and P(sup_{n ≥ N} d ≥ η) ≤ 8B/(η²N),
    where B = max ‖ρ‖².""",
    restates=THEOREM_2_3,
)
THEOREM_8_4 = Claim("theorem-8.4", "8.1", THEOREM_6_6.statement, restates=THEOREM_2_3)


@for_all(25)
def approachable_or_excludable(t: Example) -> None:
    """On random polyhedra, either a random y has a response in the set, and a random half-space
    around it has a safe mix; or one y keeps every row beyond a half-space around it, which has no
    safe mix, and the excluding Nature finds a column beyond it."""
    game, target = either_way(t)
    witness = (decision := decide(game, target)).witness
    t.true(decision.approachable is not None, "the question is decided")
    q = witness.weights.exact if witness else t.law(len(target.offsets))
    excess = (game.vectors @ target.normals.exact.T - target.offsets.exact) @ q
    if witness:
        t.less(0, witness.gap)
        t.at_most(witness.gap, excess @ witness.mixes[0].exact)
        t.less(saddle(-excess)[0], 0)
        x = t.law(game.actions)
        j = Excluding(target, adaptive=True).state(game).choose(x.astype(float), 0.0)
        t.at_most(witness.gap, x @ excess[:, j], tolerance=1e-12)
    else:
        y = t.law(game.outcomes)
        t.true(decision.response(y).exact @ (y @ game.vectors) in target, "the response lands")
        t.at_most(0, saddle(-excess)[0])
    t.reach("an excludable set", witness is not None)
    t.reach("an approachable set that some payoff leaves", not witness and excess.max() > 0)


@for_all(8)
def three_ways(t: Example) -> None:
    """For the point {0}, to which every y has a response, three strategies keep their bounds over
    150 stages: Blackwell's, the response-based one, and one driven by regret matching."""
    game = Game([[0, 3], [-1, 0]])
    target, setting, switch = Point(0), Setting.of(game), t.integer(0, 150)
    for strategy in Blackwell(target), ResponseBased(target), FromLearner(target, RegretMatching()):
        state, bound, total = strategy.state(setting), strategy.guarantee.bound, 0.0
        for n in range(1, 151):
            total += float(state.mix() @ game.payoffs.floats[:, int(n > switch)])
            state.observe(0, Outcome(int(n > switch)))
            t.at_most(abs(total) / n, bound(n, setting), tolerance=1e-12)


THEOREM_2_4 = Claim(
    "theorem-2.4",
    "2.1",
    """A closed convex set is approachable if and only if each half-space around it is, if and only
    if every y has an x with ρ(x,y) in the set. Otherwise a constant y excludes it.""",
    [approachable_or_excludable, on_every_path, three_ways],
    unchecked="convex sets other than polyhedra",
)
COROLLARY_6_7 = Claim(
    "corollary-6.7",
    "6.1",
    """A closed convex set is approachable if and only if every y has an x with ρ(x,y) in it. If
    not, a constant y excludes it.""",
    restates=THEOREM_2_4,
)
COROLLARY_8_5 = Claim("corollary-8.5", "8.1", COROLLARY_6_7.statement, restates=THEOREM_2_4)
COROLLARY_8_6 = Claim(
    "corollary-8.6",
    "8.1",
    """Under full monitoring a closed convex set is approachable or excludable, and approachable if
    and only if each half-space around it is.""",
    restates=THEOREM_2_4,
)


@for_all(10)
def around_a_b_set(t: Example) -> None:
    """{0} ∪ {2} is no B-set in a game with payoffs in [−1, 1]. It contains the B-set {0}, and the
    strategy for {0} keeps within Blackwell's bound of it."""
    larger = Union(Point(0), Point(2))
    t.less(saddle(-stage_table(DIFFERENCE, larger, np.array([Fraction(3, 2)])))[0], 0)
    history = plays_exactly(t, Blackwell(Point(0)), DIFFERENCE, 8)
    squares = larger.squared_distance(history.mean(history.earned)[:, None])
    t.at_most(squares * np.arange(8), 1)


PROPOSITION_2_5 = Claim(
    "proposition-2.5",
    "2.1",
    "A closed set is approachable if and only if it contains a B-set.",
    [*BLACKWELL_RATE, around_a_b_set],
    unchecked='the "only if" part, which concerns arbitrary closed sets',
)
PROPOSITION_9_11 = Claim(
    "proposition-9.11", "9.1", PROPOSITION_2_5.statement, restates=PROPOSITION_2_5
)
