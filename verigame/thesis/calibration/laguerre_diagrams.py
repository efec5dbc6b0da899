"""Every arrangement of hyperplanes is a Laguerre diagram, and a diagram can be rescaled."""

from fractions import Fraction

import numpy as np

from verigame.analysis.signals.constants import hoffman_squared
from verigame.claims.checks import for_all, proof, tie
from verigame.claims.claim import Claim, Grade, erratum
from verigame.claims.evidence import Evidence, Example
from verigame.model.laguerre import LaguerreDiagram, from_signs, powers, rescale
from verigame.symbolic.proof import Proof
from verigame.symbolic.terms import Term


def _split(diagram: LaguerreDiagram) -> Fraction:
    """Where two cells of the line meet: the difference of their powers is affine."""
    at_0, at_1 = (np.diff(diagram.powers([x]))[0] for x in (0, 1))
    return Fraction(at_0 / (at_0 - at_1))


@proof
def arrangement(p: Proof) -> None:
    """The power identity; so a point has least power for its own signs, and for other signs only
    if it meets their inequalities too. For any number of hyperplanes, in any dimension."""
    T, D = p.sets("T D")
    c, b, X = p.real("c", T, D), p.real("b", T), p.real("X", D)
    own, other, side = p.real("σ", T), p.real("τ", T), c @ X - b

    def power(signs: Term) -> Term:
        site = signs @ c / T.size
        return (X - site).norm2() - (site.norm2() - 2 * signs @ b / T.size)

    p.equal(power(own), X.norm2() - 2 * (own * side).mean())
    units = p.assume_equal(own**2, 1), p.assume_equal(other**2, 1)
    inside = p.assume_at_most(0, own * side)
    agree = p.at_most(own * other, 1, slack=((own - other) ** 2 - units[0] - units[1]) / 2)
    loss = p.at_most(other * side, own * side, slack=agree * inside + other * side * units[0])
    p.at_most(power(own), power(other), slack=2 * loss.mean())
    tied, t = p.assume_at_most(power(other), power(own)), T.element()
    elsewhere = ((1 - T.identity[t]) ** 2 * loss).sum()
    p.at_most(0, other[t] * side[t], slack=inside[t] + T.size * tied / 2 + elsewhere)


@proof
def refinement(p: Proof) -> None:
    """Let X meet κ_t (⟨X,c_t⟩ − b_t) ≥ 0, with κ_t = 0 on the hyperplanes that a polyhedron does
    not use, and let s be signs of X. Then σ = κ + (1 − κ²)s are signs whose cell holds X and lies
    in the polyhedron. With κ = 0, the cells cover the space."""
    (T,) = p.sets("T")
    kappa, s = p.real("κ", T), p.real("s", T)
    at_x, at_y = p.real("(⟨X,c⟩ − b)", T), p.real("(⟨Y,c⟩ − b)", T)
    ternary, unit = p.assume_equal(kappa**3, kappa), p.assume_equal(s**2, 1)
    unused = 1 - kappa**2
    sigma = kappa + unused * s
    p.equal(sigma**2, 1, using=unused**2 * unit + (kappa - 2 * s) * ternary)
    given = p.assume_at_most(0, kappa * at_x) + unused**2 * p.assume_at_most(0, s * at_x)
    p.at_most(0, sigma * at_x, slack=given - kappa * s * at_x * ternary)
    in_cell = p.assume_at_most(0, sigma * at_y)
    p.at_most(0, kappa * at_y, slack=kappa**2 * in_cell + (kappa * s - 1) * at_y * ternary)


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
    diagram = LaguerreDiagram.from_hyperplanes(c, b, signs)
    for point, side in zip(points, sides, strict=True):
        t.equal(diagram.cells(point), np.flatnonzero((signs * side >= 0).all(axis=1)))
    cutting = b[np.ptp(signs, axis=0) > 0]
    for case, offsets in {"0": cutting == 0, "> 0": cutting > 0, "< 0": cutting < 0}.items():
        t.reach(f"an offset {case} that separates points", offsets.any())


@erratum(
    31,
    Grade.SLIP,
    printed="formula (7.3) takes σ_t = 1 on the origin's side, and ω = ‖μ‖² + 2Σσ_t b_t / T.",
    correction="""a sign is lost: σ_t is the sign of ⟨X,c_t⟩ − b_t in the cell, and
    ω = ‖μ‖² − 2Σσ_t b_t / T. The proposition stands.""",
)
def E31(t: Evidence) -> None:
    c, b, signs = 1, 1, (1, -1)
    printed = LaguerreDiagram([[s * c] for s in signs], [(s * c) ** 2 + 2 * s * b for s in signs])
    t.refute(
        _split(printed) == 1,
        f"for the hyperplane X = 1, the printed diagram splits the line at X = {_split(printed)}.",
    )
    t.equal(_split(LaguerreDiagram.from_hyperplanes([[c]], [b], [[1], [-1]])), 1)


PROPOSITION_7_10 = Claim(
    "proposition-7.10",
    "7.1",
    """For T hyperplanes ⟨X,c_t⟩ = b_t, give each σ in {−1,1}^T the site μ = Σσ_t c_t / T and the
    weight ω = ‖μ‖² − 2Σσ_t b_t / T. Its power at X is ‖X‖² − (2/T) Σσ_t (⟨X,c_t⟩ − b_t), and its
    Laguerre cell, which may be empty, is where each σ_t (⟨X,c_t⟩ − b_t) ≥ 0. So each polytope of a
    complex is a union of cells, once the hyperplanes include those that define it.""",
    [arrangement_as_shipped, random_arrangements],
    proved_by=[arrangement, refinement],
    errata=[E31],
)


@proof
def rescaling(p: Proof) -> None:
    """Every difference of powers is multiplied by γ, for any sites in any dimension."""
    L, D = p.sets("L D")
    mu, omega, X, gamma = p.real("μ", L, D), p.real("ω", L), p.real("X", D), p.positive("γ")
    before = ((X - mu) ** 2).sum(axis=1) - omega
    weights = gamma * omega + (gamma**2 - gamma) * (mu**2).sum(axis=1)
    after = ((X - gamma * mu) ** 2).sum(axis=1) - weights
    k = L.element()
    p.equal(after - after[k], gamma * (before - before[k]))


@tie
def rescaling_as_shipped(p: Proof) -> None:
    """So does the shipped rescaling, for 3 sites of the plane."""
    mu, omega, X, gamma = p.array("μ", 3, 2), p.array("ω", 3), p.array("X", 2), p.positive("γ")
    after, before = powers(*rescale(mu, omega, gamma), X), powers(mu, omega, X)
    p.all_equal(np.diff(after), np.diff(before) * np.array(gamma))


@for_all()
def random_rescalings(t: Example) -> None:
    """Rescaling a rational diagram of 1 to 4 sites, in dimension 1 to 3, moves no point's cells,
    and divides the shipped M_P by γ."""
    count, dimension, gamma = t.integer(1, 4), t.integer(1, 3), Fraction(t.integer(1, 9), 4)
    diagram = LaguerreDiagram(t.array(count, dimension), t.array(count))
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
    printed="the rescaled weight is γω + γ²‖μ‖² − γ‖μ‖.",
    correction="the last term is γ‖μ‖².",
)
def E36(t: Evidence) -> None:
    sites, gamma = (0, 2), Fraction(1, 2)
    original = LaguerreDiagram([[mu] for mu in sites])
    weights = [gamma**2 * mu**2 - gamma * abs(mu) for mu in sites]
    printed = LaguerreDiagram(gamma * original.sites.exact, weights)
    t.refute(
        _split(printed) == _split(original),
        f"the sites 0 and 2 split the line at {_split(original)}; "
        f"with γ = 1/2 the printed weights split it at {_split(printed)}.",
    )
    t.equal(_split(original.rescaled(gamma)), _split(original))


REMARK_RESCALING = Claim(
    "remark-rescaling",
    "7.1",
    """For γ > 0, the sites γμ with weights γω + (γ² − γ)‖μ‖² multiply every difference of powers by
    γ. So the cells are the same, and Lemma 7.11 holds with γθ and M_P/γ in place of θ and M_P.""",
    [rescaling_as_shipped, random_rescalings],
    proved_by=[rescaling],
    errata=[E36],
)
