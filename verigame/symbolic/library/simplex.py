"""The projection onto the simplex, and the sizes that a finite set can have."""

from verigame.symbolic.elementary import indicator, quotient
from verigame.symbolic.lemmas import Lemma
from verigame.symbolic.library.foundations import below_maximum, maximum_attained, nearest_law
from verigame.symbolic.library.functions import below_positive_part
from verigame.symbolic.library.laws import below_sum
from verigame.symbolic.proof import Fact, Proof
from verigame.symbolic.vectors import nearest


@Lemma
def at_least_two(p: Proof) -> None:
    """A set of more than one element has at least two."""
    (I,) = p.sets("I")
    several, other = p.given_at_most(1, I.size, strict=True), 1 - I.identity[I.first]
    best = p.use(maximum_attained, u=other)
    (most,), k = p.use(below_maximum, u=other), best.element("best")
    apart = p.at_most(
        0, other[k], strict=True, slack=(several + most.sum() - I.size * best[0]) / I.size
    )
    one = p.split(
        1,
        other[k],
        lambda _: p.at_most(1, other[k]),
        lambda less: p.at_most(0, 0, less * apart, True),
    )
    p.at_most(2, I.size, by=[one, p.use(below_sum, u=other**2)[0][k]])


@Lemma
def largest_and_sum(p: Proof) -> None:
    """max u ≤ Σu⁺ ≤ |I| (max u)⁺."""
    u, i = p.real("u", I := p.sets("I")[0]), I.any()
    best, (most,) = p.use(maximum_attained), p.use(below_maximum)
    below = [p.use(below_positive_part, u=v) for v in (u[i], u.max())]
    p.conclude(p.at_most(u.max(), u.plus.sum(), by=[best, below, p.use(below_sum, u=u.plus)]))
    each = p.split(u[i], 0, lambda _: p.at_most(u[i].plus, u.max().plus, by=[most, below]))
    p.conclude(p.at_most(u.plus.sum(), I.size * u.max().plus, slack=each.over(i).sum()))


@Lemma
def level_gives_a_law(p: Proof) -> None:
    """Let no set of highest entries of v sum to more than 1, and let one sum to 1. Then Σv⁺ = 1."""
    v, i, b = p.real("v", I := p.sets("I")[0]), I.any("i"), I.element("b")
    at_most = p.given_at_most(indicator(v[i], v) @ v, 1)
    exactly = p.given_equal(indicator(v[b], v) @ v, 1)
    (above,) = p.use(below_positive_part, u=v[i])
    part = p.split(
        v[b], v[i], lambda _: p.at_most(indicator(v[b], v[i]) * v[i], v[i].plus, by=above)
    )
    enough = p.at_most(1, v.plus.sum(), slack=part.over(i).sum() + exactly)
    # The smallest positive entry has the largest inverse.
    highest, inverse = p.use(maximum_attained, u=v.plus), quotient(1, v.plus)
    (most,), j = p.use(below_maximum, u=v.plus), highest.element("best")
    slack = (1 + enough + most.sum()) / I.size + highest[0]
    p.at_most(0, v[j].plus, strict=True, slack=slack)
    smallest, (least,) = p.use(maximum_attained, u=inverse), p.use(below_maximum, u=inverse)
    k = smallest.element("best")
    first = p.at_most(inverse, inverse[k], slack=least + smallest[0])
    positive = p.at_most(0, inverse[k], strict=True, slack=first[j] + inverse[j])
    p.split(
        v[k], 0, lambda _: p.at_most(0, 0, positive, True), lambda _: p.at_most(0, v[k], 0, True)
    )

    def covered(_: Fact) -> Fact:
        return p.at_most(v[i].plus, indicator(v[k], v[i]) * v[i])

    def low(fact: Fact) -> Fact:
        p.at_most(v[i], v[k], strict=True, slack=fact + v[k])
        return covered(fact)

    def high(fact: Fact) -> Fact:
        p.at_most(v[k], v[i], slack=first[i] * v[i] * v[k])
        return covered(fact)

    each = p.split(v[i], 0, low, high).over(i)
    p.conclude(p.equal(v.plus.sum(), 1, by=[enough, each.sum(), at_most.subs(i, k)]))


@Lemma
def projection(p: Proof) -> None:
    """The projection of u is a law, and is no farther than u from any vertex."""
    u, i, k = p.real("u", I := p.sets("I")[0]), I.any("i"), I.any("k")
    kept, y = indicator(u[k], u), nearest(u)
    p.rewrite(*p.use(nearest_law))
    count = p.at_most(0, kept.sum(), strict=True, by=p.use(below_sum, u=kept)[0][k])
    levels = quotient(kept @ u - 1, count).over(k)
    best, (most,) = p.use(maximum_attained, u=levels), p.use(below_maximum, u=levels)
    v, b = u - levels.max(), best.element("best")
    reasons = count * most[k], count.subs(k, b) * best[0]
    (mass,) = p.use(level_gives_a_law, v=v, b=b, by=reasons)
    p.conclude(p.at_most(0, y), p.equal(y.sum(), 1, by=mass))
    p.conclude(p.at_most(y[k], 1, by=[p.use(below_sum, u=y)[0][k], mass]))
    vertex, (gap,) = I.identity[k], p.use(below_positive_part, u=v[i])
    slack = (u - y).norm2() + 2 * gap.subs(i, k) + 2 * levels.max() * mass
    p.conclude(p.at_most((y - vertex).norm2(), (u - vertex).norm2(), slack=slack))
