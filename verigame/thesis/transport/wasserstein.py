"""Kantorovich duality (9.2), barycentric fields (9.12) and Brenier's theorem (9.15 to 9.18)."""

from fractions import Fraction

import numpy as np

from verigame.analysis import w2_squared
from verigame.analysis.wasserstein.transport import Coupling
from verigame.claims import Claim, Evidence, Example, Grade, certificate, erratum, for_all, proof
from verigame.model.measures import Measure
from verigame.model.numbers import Exact
from verigame.symbolic import Proof


def some_measure(t: Example, dimension: int, low: int = -1) -> Measure:
    """A measure with 1 to 4 atoms in [low, 1]^dimension."""
    count = t.integer(1, 4)
    return Measure(t.array(count, dimension, low=low), t.law(count))


def _some_coupling(t: Example) -> Coupling:
    dimension = t.integer(1, 3)
    best = w2_squared(some_measure(t, dimension), some_measure(t, dimension))
    t.reach("an atom that is split", (np.count_nonzero(best.plan.exact, axis=1) > 1).any())
    return best


def _midpoints(count: int) -> Exact:
    return np.array([Fraction(2 * k + 1, 2 * count) for k in range(count)])


@proof
def weak_duality(p: Proof) -> None:
    """If φ_a + ψ_b ≤ c_ab, then ∫φ dμ + ∫ψ dν is at most the cost of every plan, for any numbers
    of atoms. So a plan and potentials of equal value are both optimal."""
    A, B = p.sets("A B")
    plan, c, phi, psi = p.nonnegative("γ", A, B), p.real("c", A, B), p.real("φ", A), p.real("ψ", B)
    room = p.given_at_most(A.each(lambda a: phi[a] + psi), c)
    dual = plan.sum(axis=1) @ phi + plan.sum(axis=0) @ psi
    p.at_most(dual, (plan * c).sum(), slack=(plan * room).sum())


@for_all(25)
def no_duality_gap(t: Example) -> None:
    """For measures of 1 to 4 atoms in dimension 1 to 3, the shipped plan and potentials are
    feasible and have exactly the same value."""
    _optimal(t, _some_coupling(t))


@certificate
def no_gap_on_many_atoms(t: Evidence) -> None:
    """There is no duality gap from 16 points of a parabola to 16 of a cubic, both modulo 17."""
    mu, nu = (Measure([[k, pow(k, power, 17) + 9 * power] for k in range(16)]) for power in (2, 3))
    _optimal(t, w2_squared(mu, nu))


def _optimal(t: Evidence, best: Coupling) -> None:
    mu, nu, plan = best.source, best.target, best.plan.exact
    costs = ((mu.atoms.exact[:, None] - nu.atoms.exact) ** 2).sum(axis=2)
    t.at_most(0, plan)
    t.equal([*plan.sum(axis=1), *plan.sum(axis=0)], [*mu.weights, *nu.weights])
    t.at_most(best.phi.exact[:, None] + best.psi.exact, costs)
    t.equal(best.potential(mu.atoms), best.phi)
    dual = mu.weights.exact @ best.phi.exact + nu.weights.exact @ best.psi.exact
    t.equal([(plan * costs).sum(), dual], best.cost)


GENERAL_MEASURES = "measures with infinitely many atoms, or with a continuous part"

PROPOSITION_9_2 = Claim(
    "proposition-9.2",
    "9.1",
    """W₂²(μ,ν), the least ∫‖x − y‖² dγ over the plans γ from μ to ν, is the largest
    ∫φ dμ + ∫ψ dν over the φ and ψ with φ(x) + ψ(y) ≤ ‖x − y‖².""",
    [weak_duality, no_duality_gap, no_gap_on_many_atoms],
    unchecked=GENERAL_MEASURES,
)


@proof
def barycentres(p: Proof) -> None:
    """The row and column means satisfy both identities, for any numbers of atoms and dimension."""
    A, B, D = p.sets("A B D")
    plan, x, y = p.nonnegative("γ", A, B), p.real("x", A, D), p.real("y", B, D)
    for S, joint, here, there in ((A, plan, x, y), (B, plan.T, y, x)):
        mass, test = p.given_at_most(0, joint.sum(axis=1), strict=True), p.real("ψ", S, D)
        a = S.element()
        field = here[a] - joint[a] @ there / mass[a]
        p.equal(mass[a] * (test[a] @ field), joint[a] @ ((here[a] - there) @ test[a]))


@for_all(20)
def fields_as_shipped(t: Example) -> None:
    """The shipped fields of optimal plans satisfy both identities, for each atom's indicator."""
    best = _some_coupling(t)
    gaps = best.source.atoms.exact[:, None] - best.target.atoms.exact
    moved, (p, q) = best.plan.exact[..., None] * gaps, best.fields
    t.equal(best.source.weights.exact[:, None] * p, moved.sum(axis=1))
    t.equal(best.target.weights.exact[:, None] * q, moved.sum(axis=0))


LEMMA_9_12 = Claim(
    "lemma-9.12",
    "9.2",
    """A plan γ from μ to ν has fields p and q with ∫⟨ψ,p⟩ dμ = ∫⟨ψ(x), x − y⟩ dγ and
    ∫⟨ψ,q⟩ dν = ∫⟨ψ(y), x − y⟩ dγ for all ψ: p(x) = x − E[y | x] and q(y) = E[x | y] − y.""",
    [barycentres, fields_as_shipped],
    unchecked=GENERAL_MEASURES,
)


@proof
def dilation(p: Proof) -> None:
    """From the uniform law on [0,1] to that on [0,s], the potentials (1 − s)x² and (1 − 1/s)y² are
    tight exactly on y = sx, which is x − φ'(x)/2."""
    s, x, y = p.positive("s"), p.real("x"), p.real("y")
    phi = (1 - s) * x**2
    p.equal((x - y) ** 2 - phi - (1 - 1 / s) * y**2, (s * x - y) ** 2 / s)
    p.equal(x - phi.diff(x) / 2, s * x)


@certificate
def dilation_on_grids(t: Evidence) -> None:
    """On 2, 5 and 12 equal atoms the shipped plan is the map x ↦ x/2, and its cost is the value of
    the potentials for s = 1/2."""
    for count in (2, 5, 12):
        x = _midpoints(count)
        best = w2_squared(Measure(x), Measure(x / 2))
        t.equal(best.plan.exact * count, np.eye(count, dtype=int))
        t.equal(best.cost, (x**2 / 2 - (x / 2) ** 2).sum() / count)


@erratum(
    47,
    Grade.SLIP,
    printed="In Proposition 9.15 the optimal map is x − ∇φ(x).",
    correction="With the cost ‖x − y‖² it is x − ∇φ(x)/2. The printed map suits half that cost.",
)
def halved_map(t: Evidence) -> None:
    x = _midpoints(4)
    gradient, target = x, Measure(x / 2)  # φ = x²/2, by the proof above.
    t.refute(
        Measure(x - gradient) == target,
        "from the uniform law on [0,1] to that on [0,1/2], φ = x²/2, and the printed map sends "
        f"everything to {Measure(x - gradient)}.",
    )
    t.true(Measure(x - gradient / 2) == target, "the corrected map reaches the target")


PROPOSITION_9_15 = Claim(
    "proposition-9.15",
    "9.2",
    """(Brenier.) If μ has a positive density, the optimal plan from μ to ν and the normalised
    potential φ are unique, and the plan is the map x − ∇φ(x)/2.""",
    [dilation, dilation_on_grids],
    out_of_reach="""It is about measures with a density, and false between atoms. The checks give
    the map for the uniform laws on [0,1] and [0,s], and say nothing of uniqueness.""",
    errata=[halved_map],
)


@proof
def squaring(p: Proof) -> None:
    """From the uniform law on [0,1] to its image by x², the potential is φ = x² − 2x³/3, and the
    field x − x² of that plan is φ'/2."""
    x, u = p.nonnegative("x"), p.nonnegative("u")
    phi = x**2 - 2 * x**3 / 3
    conjugate = (u - u**2) ** 2 - (u**2 - 2 * u**3 / 3)
    p.at_most(phi + conjugate, (x - u**2) ** 2, slack=2 * (x - u) ** 2 * (x + 2 * u) / 3)
    p.equal(phi.diff(x) / 2, x - x**2)


@certificate
def squaring_on_a_grid(t: Evidence) -> None:
    """From 8 equal atoms to their squares, the shipped field is φ'/2 = x − x²."""
    x = _midpoints(8)
    t.equal(w2_squared(Measure(x), Measure(x**2)).fields[0][:, 0], x - x**2)


@erratum(
    47,
    Grade.SLIP,
    printed="In Corollary 9.16, ∇φ is a gradient normal.",
    correction="∇φ/2 is one, when the projection has a positive density.",
)
def halved_normal(t: Evidence) -> None:
    x = _midpoints(8)
    image = x - (2 * x - 2 * x**2)
    t.refute(
        bool((np.diff(image) >= 0).all()),
        "let A hold only the uniform law on [0,1], and project on it its image by x². Then "
        f"x − ∇φ = 2x² − x goes from {image[0]} at {x[0]} down to {image[1]} at {x[1]}, "
        "but on the line E[y | x] never decreases under an optimal plan.",
    )
    t.less(w2_squared(Measure(x), Measure(image)).cost, ((x - image) ** 2).sum() / len(x))


COROLLARY_9_16 = Claim(
    "corollary-9.16",
    "9.2",
    """If φ is a potential normal to A at a measure with a positive density, then ∇φ/2 is a gradient
    normal there.""",
    [squaring, squaring_on_a_grid],
    out_of_reach="It rests on Proposition 9.15. The checks give one instance, on [0,1].",
    errata=[halved_normal],
)

LEMMA_9_17 = Claim(
    "lemma-9.17",
    "9.2",
    """While μ stays in a compact set of measures with positive densities, the normalised potential
    from μ to ν is unique and uniformly continuous in (μ,ν).""",
    out_of_reach="It rests on compactness and gives no modulus. Between atoms it is false.",
)


@for_all(20)
def histograms(t: Example) -> None:
    """On [0,1], with M cells and ε = 4/M², the histogram of a measure mixed with the uniform law
    in proportion 1/M² is within ε of it. The cells' midpoints are compared exactly, and spreading
    them out costs 1/(12M²)."""
    mu, cells = some_measure(t, 1, low=0), t.integer(3, 8)
    centres, share = _midpoints(cells), Fraction(1, cells**2)
    binned = Measure([centres[min(int(x * cells), cells - 1)] for (x,) in mu.atoms], mu.weights)
    cost = w2_squared(mu, binned.mixture(Measure(centres), share)).cost
    t.at_most(2 * cost + 2 * share / 12, 4 * share)


LEMMA_9_18 = Claim(
    "lemma-9.18",
    "9.2",
    """On a polytope with an interior, for each ε > 0, some compact set of measures with positive
    densities comes within ε of every measure in W₂².""",
    [histograms],
    unchecked="dimensions above 1, and measures with a continuous part",
)
