"""Laguerre diagrams: Proposition 7.10, rescaling, Buck's bound on the cells, and Lemma 7.11."""

from fractions import Fraction
from itertools import product

import numpy as np

import verigame as vg
from verigame.analysis import arrangement, buck_bound, refine, response_complex
from verigame.analysis.signals.constants import hoffman_squared
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    certificate,
    erratum,
    for_all,
    proof,
    tie,
)
from verigame.exact.lp import Constraints
from verigame.exact.polytopes import Polytope, project
from verigame.model.laguerre import from_signs, powers, rescale
from verigame.model.numbers import Entries, Exact
from verigame.symbolic import Fact, Proof, indicator
from verigame.thesis.calibration.arrangements import (
    cells_cover,
    cells_refine,
    least_power,
    only_least_power,
)
from verigame.thesis.signals.shared_checks import random_game


def _wall(diagram: vg.LaguerreDiagram) -> Fraction:
    """Where two cells of the line meet: the difference of their powers is affine."""
    at_0, at_1 = (np.diff(diagram.powers([x]))[0] for x in (0, 1))
    return Fraction(at_0 / (at_0 - at_1))


@tie
def arrangement_as_shipped(p: Proof) -> None:
    """The shipped sites and weights obey the power identity, for 1 to 3 lines of the plane."""
    for count in (1, 2, 3):
        c, b, X = p.array("c", count, 2), p.array("b", count), p.array("X", 2)
        signs = p.array("σ", 2, count)
        p.all_equal(powers(*from_signs(c, b, signs), X), X @ X - 2 * signs @ (c @ X - b) / count)


@for_all()
def random_arrangements(t: Example) -> None:
    """In rational arrangements of 1 to 4 hyperplanes, in dimension 1 to 3, each point has least
    power for exactly the cells that hold it."""
    count, dimension = t.integer(1, 4), t.integer(1, 3)
    c, b, points = t.array(count, dimension), t.array(count), t.array(6, dimension, low=-3, high=3)
    sides = points @ c.T - b
    signs = np.unique(np.where(sides < 0, -1, 1), axis=0)
    diagram = vg.LaguerreDiagram.from_hyperplanes(c, b, signs)
    for point, side in zip(points, sides, strict=True):
        t.equal(diagram.cells(point), np.flatnonzero((signs * side >= 0).all(axis=1)))
    cutting = b[np.ptp(signs, axis=0) > 0]
    for case, offsets in {"0": cutting == 0, "> 0": cutting > 0, "< 0": cutting < 0}.items():
        t.reach(f"an offset {case} that separates points", offsets.any())


@erratum(
    31,
    Grade.SLIP,
    printed="Formula (7.3) takes σ_t = 1 on the origin's side, and ω = ‖μ‖² + 2Σσ_t b_t / T.",
    correction="""A sign is lost: σ_t is the sign of ⟨X,c_t⟩ − b_t in the cell, and
    ω = ‖μ‖² − 2Σσ_t b_t / T. The proposition stands.""",
)
def E31(t: Evidence) -> None:
    c, b, signs = 1, 1, (1, -1)
    weights = [(s * c) ** 2 + 2 * s * b for s in signs]
    printed = vg.LaguerreDiagram([[s * c] for s in signs], weights)
    t.refute(
        _wall(printed) == 1,
        f"for the hyperplane X = 1, the printed diagram splits the line at X = {_wall(printed)}.",
    )
    t.equal(_wall(vg.LaguerreDiagram.from_hyperplanes([[c]], [b], [[1], [-1]])), 1)


PROPOSITION_7_10 = Claim(
    "proposition-7.10",
    "7.1",
    """For T hyperplanes ⟨X,c_t⟩ = b_t, give each σ in {−1,1}^T the site μ = Σσ_t c_t / T and the
    weight ω = ‖μ‖² − 2Σσ_t b_t / T. Its power at X is ‖X‖² − (2/T) Σσ_t (⟨X,c_t⟩ − b_t), and its
    Laguerre cell, which may be empty, is where each σ_t (⟨X,c_t⟩ − b_t) ≥ 0. So each polytope of a
    complex is a union of cells, once the hyperplanes include those that define it.""",
    [arrangement_as_shipped, random_arrangements],
    proved_by=[least_power, only_least_power, cells_cover, cells_refine],
    errata=[E31],
)


@proof
def rescaling(p: Proof) -> None:
    """For any sites in any dimension, rescaling multiplies every difference of powers by γ. So a
    power is within γθ of another afterwards exactly when it was within θ before: at θ = 0 the cells
    are the same."""
    L, D = p.sets("L D")
    mu, omega, X, gamma = p.real("μ", L, D), p.real("ω", L), p.real("X", D), p.positive("γ")
    theta, l, k = p.real("θ"), L.any("l"), L.any("k")
    before = p.define("pow", ((X - mu) ** 2).sum(axis=1) - omega)
    weights = p.define("ω′", gamma * omega + (gamma**2 - gamma) * (mu**2).sum(axis=1))
    after = p.define("pow′", ((X - gamma * mu) ** 2).sum(axis=1) - weights)
    p.conclude(p.equal(after[l] - after[k], gamma * (before[l] - before[k])))
    within = indicator(after[l], after[k] + gamma * theta), indicator(before[l], before[k] + theta)

    def inside(gap: Fact) -> Fact:
        p.at_most(after[l], after[k] + gamma * theta, slack=gamma * gap)
        return p.equal(*within)

    def outside(gap: Fact) -> Fact:
        p.at_most(after[k] + gamma * theta, after[l], slack=gamma * gap, strict=True)
        return p.equal(*within)

    p.conclude(p.split(before[l], before[k] + theta, inside, outside))


@tie
def rescaling_as_shipped(p: Proof) -> None:
    """The shipped rescaling multiplies each difference of powers by γ, for 3 sites of the plane."""
    mu, omega, X, gamma = p.array("μ", 3, 2), p.array("ω", 3), p.array("X", 2), p.positive("γ")
    after, before = powers(*rescale(mu, omega, gamma), X), powers(mu, omega, X)
    p.all_equal(np.diff(after), np.diff(before) * np.array(gamma))


@for_all()
def random_rescalings(t: Example) -> None:
    """Rescaling a rational diagram of 1 to 4 sites, in dimension 1 to 3, moves no point's cells,
    and divides the shipped M_P by γ."""
    count, dimension, gamma = t.integer(1, 4), t.integer(1, 3), Fraction(t.integer(1, 9), 4)
    diagram = vg.LaguerreDiagram(t.array(count, dimension), t.array(count))
    t.equal(hoffman_squared(diagram.rescaled(gamma)) * gamma**2, hoffman_squared(diagram))
    points = t.array(4, dimension)
    for point in points:
        t.equal(diagram.rescaled(gamma).cells(point), diagram.cells(point))
    t.reach(
        "γ ≠ 1 and points in different cells", gamma != 1 and len({*map(diagram.cells, points)}) > 1
    )


@erratum(
    36,
    Grade.SLIP,
    printed="The rescaled weight is γω + γ²‖μ‖² − γ‖μ‖.",
    correction="The last term is γ‖μ‖².",
)
def E36(t: Evidence) -> None:
    sites, gamma = (0, 2), Fraction(1, 2)
    original = vg.LaguerreDiagram([[mu] for mu in sites])
    weights = [gamma**2 * mu**2 - gamma * abs(mu) for mu in sites]
    printed = vg.LaguerreDiagram(gamma * original.sites.exact, weights)
    t.refute(
        _wall(printed) == _wall(original),
        f"the sites 0 and 2 split the line at {_wall(original)}; "
        f"with γ = 1/2 the printed weights split it at {_wall(printed)}.",
    )
    t.equal(_wall(original.rescaled(gamma)), _wall(original))


REMARK_RESCALING = Claim(
    "remark-rescaling",
    "7.1",
    """For γ > 0, the sites γμ with weights γω + (γ² − γ)‖μ‖² multiply every difference of powers by
    γ. So the cells are the same, and Lemma 7.11 holds with γθ and M_P/γ in place of θ and M_P.""",
    [rescaling_as_shipped, random_rescalings],
    proved_by=[rescaling],
    errata=[E36],
)


@certificate
def buck_counts(t: Evidence) -> None:
    """Up to 6 hyperplanes in general position, in dimension 1 to 3, make exactly φ cells. The two
    estimates of φ hold for T and d up to 40."""
    for count, dimension in product(range(1, 7), range(1, 4)):
        curve = np.vander(np.arange(1, count + 1), dimension + 1, increasing=True)
        t.equal(len(arrangement(curve[:, :-1], curve[:, -1])), buck_bound(count, dimension))
    for count, dimension in product(range(1, 41), repeat=2):
        t.at_most(buck_bound(count, dimension), count**dimension + (1 in (count, dimension)))
        t.equal(buck_bound(count, dimension) == 2**count, dimension >= count)


@for_all(22)
def refined_complexes(t: Example) -> None:
    """On random games, prolonging the walls of the best-response complex makes no fewer cells and
    at most φ. Each is a cell of the diagram (7.3), and its response is best at a point inside."""
    game = random_game(t)
    cells = response_complex(game)
    pieces, responses = refine(cells)
    t.at_most(len(cells), len(pieces))
    t.at_most(len(pieces), buck_bound(len(pieces.offsets), cells.flags.dimension))
    piece = t.integer(0, len(pieces) - 1)
    flag = pieces.points[piece].reshape(game.actions, -1)
    t.equal(pieces.diagram.cells(flag), [piece])
    t.equal(cells.flags.worst_case(responses[piece], flag), cells.flags.best(flag).value)
    t.reach("more cells than the complex", len(pieces) > len(cells))


@erratum(
    32,
    Grade.FALSE,
    printed="A remark says that φ(n,d) ≤ n^d.",
    correction="That needs n, d ≥ 2. In general φ(n,d) ≤ n^d + 1.",
)
def E32(t: Evidence) -> None:
    count = len(arrangement([[1]], [0]))
    t.equal(count, buck_bound(1, 1))
    t.refute(count <= 1**1, f"one point cuts the line into φ(1,1) = {count} cells.")


REMARK_BUCK_BOUND = Claim(
    "remark-buck-bound",
    "7.1",
    """T hyperplanes cut R^d into at most φ(T,d) = Σ_{k≤d} C(T,k) cells. φ(T,d) = 2^T if d ≥ T, and
    φ(T,d) ≤ T^d + 1.""",
    [buck_counts, refined_complexes],
    errata=[E32],
)


def _cell(diagram: vg.LaguerreDiagram, cell: int) -> Constraints:
    sites, heights = diagram.sites.exact, diagram.powers([0] * diagram.dimension)
    return 2 * (sites - sites[cell]), heights - heights[cell]


def _empty(diagram: vg.LaguerreDiagram, cell: int) -> bool:
    return Polytope.space(diagram.dimension).intersect(_cell(diagram, cell)).empty


def _excess(diagram: vg.LaguerreDiagram, cell: int, point: Entries) -> Fraction:
    """The least θ with pow_l(X) ≤ pow_k(X) + θ for all k."""
    powers = diagram.powers(point)
    return Fraction(powers[cell] - powers.min())


def _squared_distance(diagram: vg.LaguerreDiagram, cell: int, point: Exact) -> Fraction:
    return Fraction(((point - project(point, _cell(diagram, cell))) ** 2).sum())


@proof
def hoffman_step(p: Proof) -> None:
    """If X − Π(X) = Σ u_k a_k with u ≥ 0, each ⟨a_k, X − Π(X)⟩ ≤ θ and each ⟨a_k, w⟩ ≥ 1, then
    ‖X − Π(X)‖ ≤ θ‖w‖."""
    K, D = p.sets("K D")
    a, u, w, theta = p.real("a", K, D), p.nonnegative("u", K), p.real("w", D), p.nonnegative("θ")
    step = u @ a
    room = p.given_at_most(a @ step, theta) + theta * p.given_at_most(1, a @ w)
    p.at_most(step.norm2(), theta**2 * w.norm2(), slack=(theta * w - step).norm2() + 2 * u @ room)


@proof
def gram_solution(p: Proof) -> None:
    """If Gv = 1, where G is the Gram matrix of the rows a_k, then w = Σ v_k a_k has each
    ⟨a_k, w⟩ = 1, and ‖w‖² = Σ v_k. For independent rows, that sum is 1ᵀG⁻¹1."""
    K, D = p.sets("K D")
    a, v = p.real("a", K, D), p.real("v", K)
    solves, w = p.given_equal(a @ a.T @ v, 1), p.define("w", v @ a)
    p.equal(a @ w, 1, using=solves)
    p.equal(w.norm2(), v.sum(), using=v @ solves)


@for_all()
def random_diagrams(t: Example) -> None:
    """In diagrams of 2 to 5 sites, in dimension 1 to 3, the exact distance from a random point to
    each non-empty cell is at most M_P θ."""
    count, dimension = t.integer(2, 5), t.integer(1, 3)
    diagram = vg.LaguerreDiagram(t.array(count, dimension), t.array(count))
    point, constant = t.array(dimension, low=-3, high=3), hoffman_squared(diagram)
    for cell in (cell for cell in range(count) if not _empty(diagram, cell)):
        distance = _squared_distance(diagram, cell, point)
        bound = constant * _excess(diagram, cell, point) ** 2
        t.at_most(distance, bound)
        t.reach("equality, outside the cell", 0 < distance == bound)


@certificate
def sharp_at_a_corner(t: Evidence) -> None:
    """For the sites (0,0), (4,1) and (−4,1), the constant is attained beyond the tip of a cell."""
    diagram, point = vg.LaguerreDiagram([[0, 0], [4, 1], [-4, 1]]), np.array([0, 10], object)
    bound = hoffman_squared(diagram) * _excess(diagram, 0, point) ** 2
    t.equal(_squared_distance(diagram, 0, point), bound)


@erratum(
    33,
    Grade.SLIP,
    printed="(7.4) is asked of all l and k.",
    correction="It is asked of one l and all k, as the proof and every use of the lemma read it.",
)
def E33(t: Evidence) -> None:
    diagram, point = vg.LaguerreDiagram(np.eye(2, dtype=int)), [1, 0]
    own, other = (_excess(diagram, cell, point) for cell in range(2))
    t.equal(own, 0)
    t.refute(
        other <= own,
        f"with sites e₁, e₂, X = e₁ is in P(1), so θ = 0 should do, yet l = 2 needs θ = {other}.",
    )


@erratum(
    33,
    Grade.GAP,
    printed="The proof ends on M_P = 2√(d/λ), λ the least eigenvalue of Gram matrices of the c_t.",
    correction="""The c_t must be the rows 2(μ(k) − μ(l)), not the normals of the arrangement. One
    may take M_P² = max 1ᵀG⁻¹1, over the Gram matrices G of independent rows.""",
)
def E33_constant(t: Evidence) -> None:
    pieces = arrangement([[1]] * 9, [Fraction(k, 10) for k in range(1, 10)])
    diagram, point = pieces.diagram, np.array([Fraction(3, 20)])
    (first,) = diagram.cells([0])
    squared = _squared_distance(diagram, first, point) / _excess(diagram, first, point) ** 2
    t.refute(
        squared <= 4,
        f"for the points k/10, k = 1 to 9, and X = 3/20, the first cell needs M_P² ≥ {squared}, "
        "where the normals c_t = 1 give 4.",
    )
    t.equal(squared, hoffman_squared(diagram))


LEMMA_7_11 = Claim(
    "lemma-7.11",
    "7.1",
    """If the Laguerre cell P(l) is not empty and pow_l(X) ≤ pow_k(X) + θ for all k, then
    d(X, P(l)) ≤ M_P θ. Here M_P² is the largest 1ᵀG⁻¹1 over the Gram matrices G of independent
    rows 2(μ(k) − μ(l)).""",
    [hoffman_step, gram_solution, sharp_at_a_corner, random_diagrams],
    errata=[E33, E33_constant],
)
