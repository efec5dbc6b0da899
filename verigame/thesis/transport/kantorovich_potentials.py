"""Approaching a set of measures by potentials: Theorems 9.20 and 9.24, and Lemma 9.22."""

from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.analysis import InformativeGame, w2_squared
from verigame.analysis.wasserstein.informative import MeasureProjection
from verigame.claims import Claim, Evidence, Example, Grade, certificate, erratum, for_all
from verigame.model.grids import simplex_grid
from verigame.model.measures import Measure
from verigame.model.numbers import Exact
from verigame.symbolic import Proof
from verigame.thesis.stepping import Player
from verigame.thesis.transport.grid_cycle import play_cycles, projection_and_step
from verigame.thesis.transport.informative_game import HALF

SQUARE = InformativeGame([0, 1], [0, 1])
NO_REGRET = vg.Polyhedron([[0, 0, 1, -1], [-1, 1, 0, 0]], [0, 0])
"""R₀ = θ₁₀ − θ₁₁ ≤ 0 and R₁ = θ₀₁ − θ₀₀ ≤ 0: no regret in matching pennies."""


def _no_regret(t: Example) -> tuple[InformativeGame, vg.Polyhedron]:
    """An approachable target that no constant action meets: no regret in a random game."""
    rows, columns = t.integer(2, 3), t.integer(2, 3)
    grid = InformativeGame(np.arange(rows), np.arange(columns) / 2)
    rho = t.array(rows, columns) + np.eye(rows, columns, dtype=int)
    return grid, vg.Polyhedron((rho[:, None] - rho).reshape(rows, -1), [0] * rows)


@for_all(20)
def potential_step(t: Example) -> None:
    """For the no-regret sets of random games, on grids of up to 3 x 3 points: the shipped
    projection lies in the set, its potential is optimal, and the shipped step meets (9.9)."""
    grid, target = _no_regret(t)
    theta = Measure(t.array(3, 2, low=0, high=2), t.law(3))
    nearest = grid.project(theta, target)
    phi = nearest.potential.exact
    t.true(nearest.weights.exact.ravel() in target, "the projection lies in the target")
    t.equal(w2_squared(nearest.measure, theta).cost, nearest.cost)
    costs = ((theta.atoms.exact[:, None] - grid.grid) ** 2).sum(axis=2)
    t.equal(nearest.level + theta.weights.exact @ (costs - phi.ravel()).min(axis=1), nearest.cost)
    t.at_most(nearest.level, nearest.step().strategy.exact @ phi)
    t.reach("a constraint that binds", phi.any())


@erratum(
    48,
    Grade.FALSE,
    printed="Definition 9.19 asks (9.9) of some potential or, equivalently, of every one.",
    correction="Ask it of some potential. With every potential, Theorem 9.20 is false.",
)
def every_potential(t: Evidence) -> None:
    def phi(x: Fraction, y: int) -> Fraction:
        return min((x - 1) ** 2 + y**2, x**2 + (y - 1) ** 2) - 1

    # φ + 1 ≤ ‖z − (1,0)‖² everywhere, with equality at the projection (0,0): it is optimal.
    nearest = SQUARE.project(Measure([[1, 0]]), vg.Polyhedron([[0, 0, 1, 1]], [0]))
    t.true(nearest.measure == Measure([[0, 0]]), "δ(1,0) projects on δ(0,0)")
    t.equal(phi(Fraction(0), 0) + 1, nearest.cost)
    x = (p := Proof()).nonnegative("x")
    p.at_most(((x - 1) ** 2 + x**2) / 2 - 1, -HALF, slack=x * p.given_at_most(x, 1))
    best = max((phi(x, 0) + phi(x, 1)) / 2 for x in simplex_grid(2, 8)[:, 1])
    t.refute(
        best >= phi(Fraction(0), 0),
        "on [0,1]², the set {θ : x = 0 a.s.} is approachable and minimal. At δ(0,0) it has the "
        "normal φ(z) = min(‖z − (1,0)‖², ‖z − (0,1)‖²) − 1, and against ξ even on 0 and 1 every x "
        f"gives ∫φ ≤ {best} < 0.",
    )
    t.at_most(nearest.level, nearest.step().value)


THEOREM_9_20 = Claim(
    "theorem-9.20",
    "9.2",
    """A closed set of measures is approachable if and only if it contains a B̃-set: one where each
    θ̄ outside has a projection ν, some potential φ from ν to θ̄ and an x with ∫φ dν ≤ ∫φ d(x ⊗ ξ)
    for all ξ (9.9).""",
    [potential_step],
    out_of_reach="""One half rests on smoothing to positive densities, without which the step can
    fail (see example-grid-cycle), and the other on Lemma 9.22. The checks give only the step (9.9),
    for polyhedra on a grid.""",
    errata=[every_potential],
)

LEMMA_9_22 = Claim(
    "lemma-9.22",
    "9.2",
    """A compact approachable set contains a minimal one. A minimal one has no secondary point, and
    a set with no secondary point is a B̃-set.""",
    out_of_reach="It rests on Zorn's lemma, and on all the strategies of both players.",
)


def _nearest(sums: Exact) -> MeasureProjection:
    return SQUARE.project(SQUARE.measure(sums / sums.sum()), NO_REGRET)


def _cycling_column(sums: Exact) -> int:
    return int(sums[0, 1] < sums[0, 0])


_FIRST_OUTCOME = np.outer([HALF, HALF], [Fraction(3, 4), Fraction(1, 4)])


@certificate
def cycle(t: Evidence) -> None:
    """After k cycles, for k = 0 to 3, 33, 333 and 10⁹, W₂² = (4k + 1)/(24k + 8), and the shipped
    step plays one more cycle and meets (9.9) at each stage."""
    period = np.array([[1, 1], [1, 0]])
    for k in (0, 1, 2, 3, 33, 333, 10**9):
        sums = _FIRST_OUTCOME + k * period
        t.equal(_nearest(sums).cost, Fraction(4 * k + 1, 8 * (3 * k + 1)))
        for _ in range(3):
            x = (nearest := _nearest(sums)).step().strategy.exact
            t.at_most(nearest.level, x @ nearest.potential.exact)
            sums[:, _cycling_column(sums)] += x
        t.equal(sums, _FIRST_OUTCOME + (k + 1) * period)


EXAMPLE_GRID_CYCLE = Claim(
    "example-grid-cycle",
    "9.2",
    """Without the smoothing in the proof of Theorem 9.20, the step (9.9) need not converge. On
    {0,1}², let the target be no regret in matching pennies. Start from x = 1/2 and y = 1/4, and let
    Nature play 1 when θ̄₀₁ < θ̄₀₀. Play cycles through (0,1), (1/2,0), (1/2,0), and after k cycles
    W₂² = (4k + 1)/(24k + 8), which tends to 1/6.""",
    [cycle],
    proved_by=[projection_and_step, play_cycles],
)


@for_all(12)
def either_way(t: Example) -> None:
    """In the no-regret set of a random game each ξ has an x, a best response, and Blackwell's
    strategy on the constraints keeps ‖(Aθ̄_n − b)⁺‖ ≤ M/√n for 40 stages, M the largest
    ‖A e_z − b‖. Once the set is shrunk, some ξ has no x, and a random x ⊗ ξ lies outside it."""
    grid, regrets = _no_regret(t)
    game, orthant = grid.excess(regrets), vg.Orthant(len(regrets.offsets))
    run = vg.simulate(game, vg.Blackwell(orthant), vg.Adversary(-t.array(*grid.shape)), stages=40)
    excess = run.joint[0].reshape(len(run.stages), -1) @ regrets.normals.floats.T
    squares = run.stages * (np.maximum(excess, 0) ** 2).sum(axis=1)
    t.at_most(squares, (game.payoffs.floats**2).sum(axis=2).max(), 1e-9)
    t.reach("a positive regret", squares[-1] > 0)

    shrunk = vg.Polyhedron(regrets.normals, regrets.offsets.exact - Fraction(1, t.integer(8, 48)))
    game = grid.excess(shrunk)
    witness = vg.decide(game, orthant, time_limit=None).witness
    t.true(witness is not None, "some ξ has no x")
    filled = vg.decide(
        vg.Game(game.vectors.reshape(-1, 1, game.dimension)), orthant, time_limit=None
    )
    if witness and filled:
        outcome = grid.measure(np.outer(t.law(game.actions), witness.mixes[0].exact))
        t.less(0, grid.project(outcome, shrunk).cost)
    t.reach("a shrunk set that is not empty", bool(filled))


@certificate
def out_of_the_cycle(t: Evidence) -> None:
    """Against the Nature of example-grid-cycle, Blackwell's strategy on the constraints has
    W₂² ≤ 1/√(2n) at n = 10, 50 and 200."""
    player = Player(vg.Blackwell(vg.Orthant(2)), SQUARE.excess(NO_REGRET), exact=False)
    sums = np.zeros((2, 2))
    for n in range(1, 201):
        column = _cycling_column(sums)
        sums[:, column] += player.mix()
        player.observe(column)
        if n in (10, 50, 200):
            t.at_most(2 * n * _nearest(sums).cost ** 2, 1)


THEOREM_9_24 = Claim(
    "theorem-9.24",
    "9.3",
    """A closed convex set of measures is approachable if and only if each ξ has an x such that
    x ⊗ ξ lies in it.""",
    [potential_step, either_way, out_of_the_cycle],
    unchecked="sets that are not polyhedra on a grid",
)
