"""How many cells the printed refinement has, and how far a point can be from its cell."""

from fractions import Fraction
from itertools import product

import numpy as np

from verigame.analysis.signals.arrangements import arrangement, buck_bound, refine
from verigame.analysis.signals.constants import hoffman_squared
from verigame.analysis.signals.responses import response_complex
from verigame.claims.checks import certificate, for_all, proof
from verigame.claims.claim import Claim, Grade, erratum
from verigame.claims.evidence import Evidence, Example
from verigame.exact.lp import Constraints
from verigame.exact.polytopes import Polytope, project
from verigame.model.laguerre import LaguerreDiagram
from verigame.model.numbers import Entries, Exact
from verigame.symbolic.proof import Proof
from verigame.thesis.signals.evaluations import random_game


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
    printed="a remark says that φ(n,d) ≤ n^d.",
    correction="that needs n, d ≥ 2. In general φ(n,d) ≤ n^d + 1.",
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


def _cell(diagram: LaguerreDiagram, cell: int) -> Constraints:
    sites, heights = diagram.sites.exact, diagram.powers([0] * diagram.dimension)
    return 2 * (sites - sites[cell]), heights - heights[cell]


def _empty(diagram: LaguerreDiagram, cell: int) -> bool:
    return Polytope.space(diagram.dimension).intersect(_cell(diagram, cell)).empty


def _excess(diagram: LaguerreDiagram, cell: int, point: Entries) -> Fraction:
    """The least θ in the hypothesis."""
    powers = diagram.powers(point)
    return Fraction(powers[cell] - powers.min())


def _squared_distance(diagram: LaguerreDiagram, cell: int, point: Exact) -> Fraction:
    return Fraction(((point - project(point, _cell(diagram, cell))) ** 2).sum())


@proof
def hoffman_step(p: Proof) -> None:
    """If X − Π(X) = Σ u_k a_k with u ≥ 0, each ⟨a_k, X − Π(X)⟩ ≤ θ and each ⟨a_k, w⟩ ≥ 1, then
    ‖X − Π(X)‖ ≤ θ‖w‖. For independent a_k the least such ‖w‖² is at most 1ᵀG⁻¹1."""
    K, D = p.sets("K D")
    a, u, w, theta = p.real("a", K, D), p.nonnegative("u", K), p.real("w", D), p.nonnegative("θ")
    step = u @ a
    room = p.assume_at_most(a @ step, theta) + theta * p.assume_at_most(1, a @ w)
    p.at_most(step.norm2(), theta**2 * w.norm2(), slack=(theta * w - step).norm2() + 2 * u @ room)


@for_all()
def random_diagrams(t: Example) -> None:
    """In diagrams of 2 to 5 sites, in dimension 1 to 3, the exact distance from a random point to
    each non-empty cell is at most M_P θ."""
    count, dimension = t.integer(2, 5), t.integer(1, 3)
    diagram = LaguerreDiagram(t.array(count, dimension), t.array(count))
    point, constant = t.array(dimension, low=-3, high=3), hoffman_squared(diagram)
    for cell in (cell for cell in range(count) if not _empty(diagram, cell)):
        distance = _squared_distance(diagram, cell, point)
        bound = constant * _excess(diagram, cell, point) ** 2
        t.at_most(distance, bound)
        t.reach("equality, outside the cell", 0 < distance == bound)


@certificate
def sharp_at_a_corner(t: Evidence) -> None:
    """For the sites (0,0), (4,1) and (−4,1), the constant is attained beyond the tip of a cell."""
    diagram, point = LaguerreDiagram([[0, 0], [4, 1], [-4, 1]]), np.array([0, 10], object)
    bound = hoffman_squared(diagram) * _excess(diagram, 0, point) ** 2
    t.equal(_squared_distance(diagram, 0, point), bound)


@erratum(
    33,
    Grade.FALSE,
    printed="the conclusion holds for every cell, with (7.4) asked of all l and k.",
    correction="(7.4) is for one l and all k, and P(l) must not be empty.",
)
def E33(t: Evidence) -> None:
    diagram = LaguerreDiagram([[-1], [0], [1]], [0, -2, 0])
    t.at_most([_excess(diagram, cell, [0]) for cell in range(3)], 1)
    t.refute(
        not _empty(diagram, 1),
        "with sites (−1, 0, 1) and weights (0, −2, 0), θ = 1 holds at 0 for each l, yet the middle "
        "cell is empty, so at no finite distance.",
    )


@erratum(
    33,
    Grade.GAP,
    printed="the proof ends on M_P = 2√(d/λ), λ the least eigenvalue of Gram matrices of the c_t.",
    correction="""the c_t must be the rows 2(μ(k) − μ(l)), not the normals of the arrangement. One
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
    [hoffman_step, sharp_at_a_corner, random_diagrams],
    errata=[E33, E33_constant],
)
