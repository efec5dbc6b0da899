"""Convex games, and displacement approachability: Theorems 9.28 and 9.29, and Lemma 9.30."""

from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.analysis import InformativeGame, convexity, w2_squared
from verigame.analysis.wasserstein.convex_games import explanation
from verigame.checking.generators import targets
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    certificate,
    erratum,
    for_all,
    proof,
)
from verigame.model.catalog import GAMES
from verigame.model.grids import simplex_grid
from verigame.model.measures import Measure
from verigame.symbolic import STAGES, Index, Proof, Term
from verigame.thesis.stepping import Player
from verigame.thesis.transport.informative_game import HALF, apart_and_merged
from verigame.thesis.transport.wasserstein import GENERAL_MEASURES, some_measure

_PRINTED = GAMES["convex-game"].game


@proof
def additive_games(p: Proof) -> None:
    """A game with payoffs a_i + b_j and flags s_j is convex. If θ weighs the mixes x[w] and y[w],
    their mean payoff is that of x̄ against ȳ, and ȳ has their mean flag."""
    W, I, J, D, S = p.sets("W I J D S")
    theta, x, y = p.law("θ", W), p.law("x", W, I), p.law("y", W, J)
    a, b, flags = p.real("a", I, D), p.real("b", J, D), p.real("s", J, S)
    rho = p.define("ρ", I.each(lambda i: a[i] + b))
    mean_x, mean_y = p.define("x̄", theta @ x), p.define("ȳ", theta @ y)
    earned = W.sum(lambda w: theta[w] * (y[w] @ x[w].weigh(rho)))
    p.equal(earned, mean_y @ mean_x.weigh(rho))
    p.equal(theta @ (y @ flags), mean_y @ flags)


@proof
def printed_game(p: Proof) -> None:
    """Whatever θ, a point ∫ρ(x,y) dθ of ρ(θ) is earned by the table z = ∫x ⊗ y dθ, whose marginals
    are E x and a mix of flag E ξ. In the example, every such table earns what its marginals do."""
    cells = [[f"z_{row}{column}" for column in "LCR"] for row in "TB"]
    z = np.array([[p.nonnegative(name) for name in row] for row in cells])
    mass = p.given_equal(z.sum(), 1)
    p.instance({name: Fraction(1, 6) for row in cells for name in row})
    x = np.array([p.define(f"x_{row}", z[i].sum()) for i, row in enumerate("TB")])
    y = np.array([p.define(f"y_{column}", z[:, j].sum()) for j, column in enumerate("LCR")])
    for payoffs in np.moveaxis(_PRINTED.vectors, -1, 0):
        earned = (z * payoffs).sum()
        p.equal(earned, x @ payoffs @ y, using=-mass * earned)


@certificate
def convex_game_test(t: Evidence) -> None:
    """The shipped test accepts the example, whose 56 joint laws with denominator 3 each have an
    explanation. It rejects matching pennies, observed or in the dark."""
    t.equal(convexity(_PRINTED, time_limit=None).convex, True)
    for z in simplex_grid(6, 3).reshape(-1, 2, 3):
        y = explanation(_PRINTED, z) or ()
        t.equal(_PRINTED.payoff(z.sum(axis=1), y), np.tensordot(z, _PRINTED.vectors))
        t.equal(_PRINTED.flag(y), _PRINTED.flag(z.sum(axis=0)))
    for name in ("matching-pennies", "pennies-in-the-dark"):
        t.equal(convexity(GAMES[name].game, time_limit=None).witness, [[HALF, 0], [0, HALF]])


@erratum(
    49,
    Grade.SLIP,
    printed="After Definition 9.26, ρ(θ̂_n) ⊂ ρ(θ̄_n) in a convex game.",
    correction="The inclusion is ρ(θ̄_n) ⊂ ρ(θ̂_n).",
)
def reversed_inclusion(t: Evidence) -> None:
    (point,), (low, high) = apart_and_merged()
    t.equal(convexity(GAMES["optimistic-evaluation"].game, time_limit=None).convex, True)
    t.refute(
        low == point == high,
        f"in the convex game optimistic-evaluation, after L and R, ρ(θ̂) = [{low}, {high}] and "
        f"ρ(θ̄) = {{{point}}}.",
    )
    t.true(low <= point <= high, "ρ(θ̄) lies in ρ(θ̂)")


EXAMPLE_CONVEX_GAME = Claim(
    "example-convex-game",
    "9.4",
    """The game with rows T = ((0,−1), (1,−2), (2,−4)) and T + (1,1), and signals (a,a,b), is
    convex: ρ(θ) ⊂ P(E x, E ξ) for every θ.""",
    [additive_games, printed_game, convex_game_test],
    unchecked=GENERAL_MEASURES,
    errata=[reversed_inclusion],
)


@proof
def displacement_rate(p: Proof) -> None:
    """θ̂_n is the Dirac mass at the mean m of the outcomes z. Let its projection ν have the atoms π,
    and let the next outcome meet the condition of a B̂-set, within K of them. Then W₂² ≤ K²/n."""
    A, D = p.sets("A D")
    z, K, n, other = p.real("z", STAGES, D), p.real("K"), STAGES.any("n"), STAGES.any("k")
    nu, atoms = p.law("ν", STAGES, A), p.real("π", STAGES, A, D)
    mean = p.recursion("m", STAGES, z[STAGES.first], lambda m, n: m + (z[n] - m) / (n.value + 1))

    def cost(point: Term, stage: Index) -> Term:
        return nu[stage] @ ((point - atoms[stage]) ** 2).sum(axis=1)

    square = p.define("W₂²", cost(mean[n], n))
    nearest = p.given_at_most(square, cost(mean[n], other))
    obtuse = p.given_at_most(nu[n] @ ((mean[n] - atoms[n]) * (z[n] - atoms[n])).sum(axis=1), 0)
    near = p.given_at_most(cost(z[n], n), K**2)
    p.instance(z=0)
    stays = nearest.subs(n, n.next).subs(other, n)
    step = (n.value + 1) ** 2 * stays + 2 * n.value * obtuse + near
    with p.induction_on(n, n.value**2 * square, "≤", K**2 * n.value, by=step) as bound:
        pass
    p.conclude(bound)


_SQUARE = InformativeGame([-1, 1], [-1, 1])


def _in_the_square(target: vg.Polyhedron) -> vg.Polyhedron:
    sides = np.eye(2, dtype=int)
    return vg.Polyhedron([*target.normals, *sides, *-sides], [*target.offsets, 1, 1, 1, 1])


def _displace(t: Example, target: vg.Polyhedron) -> None:
    """Six exact stages: θ̂_n is a Dirac mass, within diam/√n of the measures on the target, and the
    next outcome meets the condition of a B̂-set. The bound alone is too loose to test play."""
    player = Player(vg.Blackwell(target), _SQUARE.displacement)
    means = player.means(t.integer(0, 1) for _ in range(6))
    outcomes = np.diff(means * np.arange(1, 7)[:, None], axis=0, prepend=0)
    diameter, theta = (np.ptp(_SQUARE.grid, axis=0) ** 2).sum(), Measure([[0, 0]])
    for n, (z, mean) in enumerate(zip(outcomes, means, strict=True), 1):
        theta = w2_squared(theta, Measure([z])).interpolate(Fraction(1, n))
        t.true(theta == Measure([mean]), "θ̂_n is the Dirac mass at the average")
        t.at_most(n * w2_squared(theta, Measure([target.project(mean)])).cost, diameter)
    nearest = target.project(means[:-1])
    t.at_most(((means[:-1] - nearest) * (outcomes[1:] - nearest)).sum(axis=1), 0)
    t.reach("a mean outside the target", (means[:-1] != nearest).any())


@for_all(8)
def along_a_line(t: Example) -> None:
    """On [−1,1]², for the measures carried by a line x = sy, the shipped strategy meets the
    condition of a B̂-set and keeps n W₂² ≤ diam² over six exact stages. The shipped interpolation
    gives the Dirac mass at the average."""
    slope = t.rational()
    _displace(t, _in_the_square(vg.Polyhedron([[1, -slope], [-1, slope]], [0, 0])))


THEOREM_9_28 = Claim(
    "theorem-9.28",
    "9.4",
    """A closed set is displacement approachable if and only if it contains a B̂-set. The strategy
    of a B̂-set gives W₂(θ̂_n, Ê) ≤ K/√n, with K the diameter of X × Ξ.""",
    [displacement_rate, along_a_line],
    unchecked="that an approachable set contains a B̂-set, which rests on Zorn's lemma",
)


@for_all(12)
def polygons(t: Example) -> None:
    """For the measures carried by a random polygon of [−1,1]²: if each y has an x, the strategy
    meets the condition of a B̂-set and keeps its bound; if not, Nature has a y whose whole segment
    lies outside."""
    target = _in_the_square(t.draw(targets(2)))
    # Payoffs are additive, so one cell always settles this, even at a margin of 0.
    if witness := vg.decide(_SQUARE.displacement, target, time_limit=None).witness:
        ends = witness.mixes[0].exact @ _SQUARE.displacement.vectors
        t.less(witness.weights.exact @ target.offsets.exact, ends @ witness.direction.exact)
    else:
        _displace(t, target)
    t.reach("an approachable polygon", witness is None)
    t.reach("a polygon that is not", witness is not None)


THEOREM_9_29 = Claim(
    "theorem-9.29",
    "9.4",
    """A closed, displacement convex set is displacement approachable if and only if each y has an x
    such that δ_(x,y) lies in it.""",
    [polygons],
    unchecked="sets other than the measures carried by a polygon",
)


@proof
def first_order(p: Proof) -> None:
    """Glue the plan of the normal, from x to y, and a plan from x to z into a law on triples. If
    moving x towards z by λ brings it no nearer to y, then 2 E⟨x − y, x − z⟩ ≤ λ E‖x − z‖²."""
    W, D = p.sets("W D")
    chance, step = p.law("γ", W), p.positive("λ")
    x, y, z = (p.real(name, W, D) for name in "xyz")
    before, after = (chance @ ((at - y) ** 2).sum(axis=1) for at in (x, x + step * (z - x)))
    p.at_most(
        2 * chance @ ((x - y) * (x - z)).sum(axis=1),
        step * chance @ ((x - z) ** 2).sum(axis=1),
        slack=p.given_at_most(before, after) / step,
    )


@for_all(15)
def obtuse_fields(t: Example) -> None:
    """For the measures carried by a random polyhedron of the plane, the shipped fields obey the
    inequality, and the shipped interpolation stays in the set and moves at constant speed."""
    target, outside, other = t.draw(targets(2)), some_measure(t, 2, -3), some_measure(t, 2)
    nearest, inside = (Measure(target.project(m.atoms.exact), m.weights) for m in (outside, other))
    normal, path, share = w2_squared(nearest, outside), w2_squared(nearest, inside), t.rational(0)
    product = nearest.weights.exact @ (normal.fields[0] * path.fields[0]).sum(axis=1)
    t.at_most(product, 0)
    between = path.interpolate(share)
    t.true(all(z in target for z in between.atoms), "the interpolation stays in the set")
    t.equal(w2_squared(nearest, between).cost, share**2 * path.cost)
    t.reach("a strictly negative product", product < 0)


LEMMA_9_30 = Claim(
    "lemma-9.30",
    "9.4",
    """Let p̄ be a gradient normal at ν to a displacement convex set. Then ∫⟨p̄,p⟩ dν ≤ 0 for the
    field p of every optimal plan from ν to a measure of the set.""",
    [first_order, obtuse_fields],
    unchecked=GENERAL_MEASURES,
)
