"""The proof of Lemma 7.9.

A convex part of Δ(J) has full dimension when it holds a shrunken copy of Δ(J). Such a copy has the
vertices z + e_j, scaled to sum to 1, for some z ≥ 0.
"""

from verigame.claims import proof
from verigame.symbolic import Fact, Lemma, Proof, quotient
from verigame.symbolic.library.foundations import below_maximum, maximum_attained
from verigame.symbolic.library.laws import below_sum


@Lemma
def lexicographic_maximum(p: Proof) -> None:
    """For some weight A ≥ 0, one index maximises both u and Au + v."""
    (I,) = p.sets("I")
    u, v = p.real("u", I), p.nonnegative("v", I)
    (gaps,) = p.use(below_maximum)
    first = p.use(maximum_attained)
    inverses = quotient(1, gaps)
    A = p.witness("A", (1 + v.sum()) * inverses.sum())
    found = p.use(maximum_attained, u=A * u + v)
    i, k = found.element("best"), first.element("best")
    best = p.at_most(A * u + v, A * u[i] + v[i], by=[found, p.use(below_maximum, u=A * u + v)])
    (inverse,), (part,) = p.use(below_sum, u=inverses), p.use(below_sum, u=v)

    def behind(gap: Fact) -> Fact:
        reasons = best[k], A * first[0], (1 + v.sum()) * gap * inverse[i], part[i]
        return p.at_most(0, 0, strict=True, by=reasons)

    ahead = p.split(u.max(), u[i], lambda _: p.at_most(u.max(), u[i]), behind)
    p.conclude(p.at_most(0, A), p.at_most(u, u[i], by=[ahead, gaps]), best)


@Lemma
def square_outweighs(p: Proof) -> None:
    """If B ≥ 1 + (1 ⊘ d)², then Bd² + d ≥ 0."""
    d, B = p.real("d"), p.real("B")
    large = p.given_at_most(1 + quotient(1, d) ** 2, B)

    def apart(_: Fact) -> Fact:
        return p.at_most(0, B * d**2 + d, slack=large * d**2 + (2 * d + 1) ** 2 / 4)

    def null(_: Fact) -> Fact:
        return p.at_most(0, B * d**2 + d, slack=(large + quotient(1, d) ** 2 + 1) * d**2)

    p.conclude(p.split(0, d, null, apart))


@proof
def full_areas_cover(p: Proof) -> None:
    """Each law y has a best response whose area has full dimension: it is best against z + e_j for
    each j. Among the best responses to y, take a longest row, after a shift to ρ ≥ 0."""
    I, J = p.sets("I J")
    rho, y, i, k, j = p.real("ρ", I, J), p.law("y", J), I.any("i"), I.any("k"), J.any("j")
    shifts = (-rho).plus.sum(axis=0)
    (shift,) = p.use(below_sum, u=(-rho).plus.T[j])
    rows = rho + shifts
    positive = p.at_most(0, rows[i, j], slack=shift[i] + rho[i, j].plus).over(i, j)
    gaps = (rho[i] - rho[k]).over(i, k)
    inverses = quotient(1, gaps) ** 2
    B = 1 + inverses.sum()
    found = p.use(lexicographic_maximum, u=rho @ y, v=B * (rows**2).sum(axis=1))
    (weight, best, longest), top = found, found.element("best")
    z = p.witness("z", found.term("A") * y + 2 * B * rows[top])

    levels = inverses[top, k], inverses[top].sum(axis=1), inverses.sum(axis=2).sum(axis=1)
    parts = [p.use(below_sum, u=u)[0][at] for u, at in zip(levels, (j, k, top), strict=True)]
    (outweighs,) = p.use(square_outweighs, d=gaps[top, k, j], B=B, by=parts)
    (entry,) = p.use(below_sum, u=gaps[top, k] ** 2)
    vertex, slack = z + J.identity[j], longest[k] + B * entry[j] + outweighs
    p.conclude(p.at_most(rho[k] @ y, rho[top] @ y, by=best))
    p.conclude(p.at_most(0, z, slack=weight * y + 2 * B * positive[top]))
    p.conclude(p.at_most(rho[k] @ vertex, rho[top] @ vertex, slack))


@proof
def full_overlap_is_equality(p: Proof) -> None:
    """If the areas of i and k meet in a set of full dimension, their rows are equal, and so the
    areas are the same. The reason is that both rows then earn the same against each z + e_j."""
    I, J = p.sets("I J")
    rho, z = p.real("ρ", I, J), p.nonnegative("z", J)
    i, k, j = I.element("i"), I.element("k"), J.any("j")
    vertex = z + J.identity[j]
    same = p.given_equal(rho[i] @ vertex, rho[k] @ vertex).over(j)
    p.conclude(p.equal(rho[i], rho[k], using=same - (z @ same) / (1 + z.sum())))
