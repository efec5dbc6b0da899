"""Positive parts, squares, roots, exp and log."""

from fractions import Fraction

from verigame.symbolic.elementary import exp, indicator, log, maximum, quotient, sqrt
from verigame.symbolic.lemmas import Lemma
from verigame.symbolic.library.foundations import exp_tangent
from verigame.symbolic.proof import Fact, Proof


@Lemma
def below_positive_part(p: Proof) -> None:
    """u ≤ u⁺."""
    u = p.real("u")
    p.at_most(u, u.plus, slack=(-u).plus)


@Lemma
def maximum_at_most(p: Proof) -> None:
    """If a ≤ c and b ≤ c, then max(a, b) ≤ c. With b = 0 this bounds a⁺."""
    a, b, c = map(p.real, "abc")
    both = p.given_at_most(a, c), p.given_at_most(b, c)
    p.conclude(p.split(a, b, lambda _: p.at_most(maximum(a, b), c, by=both)))


@Lemma
def positive_part_scales(p: Proof) -> None:
    """(cu)⁺ = c u⁺ for c ≥ 0."""
    c, u = p.nonnegative("c"), p.real("u")
    p.conclude(p.split(u, 0, lambda _: p.equal((c * u).plus, c * u.plus)))


@Lemma
def positive_part_grows(p: Proof) -> None:
    """((u + r)⁺)² ≤ (u⁺)² + 2u⁺r + r²."""
    u, r = p.real("u"), p.real("r")
    farther = ((u + r).minus - u.minus) ** 2 - 2 * (u + r).plus * u.minus
    p.at_most((u + r).plus ** 2, u.plus**2 + 2 * u.plus * r + r**2, slack=farther)


@Lemma
def quotient_cancels(p: Proof) -> None:
    """For b ≥ 0, b ⊘ b is at most 1, and multiplying by it leaves b and 1 ⊘ b as they are."""
    b = p.nonnegative("b")
    one = quotient(b, b)
    p.conclude(p.split(b, 0, lambda _: p.at_most(one, 1)))
    p.conclude(p.split(b, 0, lambda zero: p.equal(b * one, b, by=zero)))
    p.conclude(p.split(b, 0, lambda _: p.equal(quotient(one, b), quotient(1, b))))


@Lemma
def from_squares(p: Proof) -> None:
    """If a² ≤ b² and b ≥ 0, then a ≤ b."""
    a, b = p.real("a"), p.nonnegative("b")
    squares = p.given_at_most(a**2, b**2)

    def above(gap: Fact) -> Fact:
        return p.at_most(0, 0, strict=True, slack=squares + gap * (gap + 2 * b))

    p.conclude(p.split(a, b, lambda low: p.at_most(a, b), above))


@Lemma
def markov(p: Proof) -> None:
    """c·1{c ≤ u} ≤ u for u ≥ 0. Its mean is Markov's inequality."""
    c, u = p.real("c"), p.nonnegative("u")
    p.conclude(p.split(c, u, lambda _: p.at_most(c * indicator(c, u), u)))


@Lemma
def root_increases(p: Proof) -> None:
    """√a ≤ √b for 0 ≤ a ≤ b."""
    a, b = p.nonnegative("a"), p.nonnegative("b")
    p.conclude(*p.use(from_squares, a=sqrt(a), b=sqrt(b), by=p.given_at_most(a, b)))


@Lemma
def root_of_product(p: Proof) -> None:
    """√(ab) = √a √b."""
    a, b = p.nonnegative("a"), p.nonnegative("b")
    whole, parts = sqrt(a * b), sqrt(a) * sqrt(b)
    both = p.use(from_squares, a=whole, b=parts), p.use(from_squares, a=parts, b=whole)
    p.conclude(p.equal(whole, parts, by=both))


@Lemma
def exp_increases(p: Proof) -> None:
    """exp(a) ≤ exp(b) for a ≤ b."""
    a, b = p.real("a"), p.real("b")
    gap, (tangent,) = p.given_at_most(a, b), p.use(exp_tangent, x=b - a)
    p.at_most(exp(a), exp(b), slack=exp(a) * (tangent + gap))


@Lemma
def from_exponentials(p: Proof) -> None:
    """If exp(a) ≤ exp(b), then a ≤ b."""
    a, b = p.real("a"), p.real("b")
    gap, (tangent,) = p.given_at_most(exp(a), exp(b)), p.use(exp_tangent, x=a - b)
    p.at_most(a, b, slack=tangent + gap / exp(b))


@Lemma
def log_of_exp(p: Proof) -> None:
    """ln exp(x) = x."""
    x = p.real("x")
    both = [p.use(from_exponentials, a=a, b=b) for a, b in ((x, log(exp(x))), (log(exp(x)), x))]
    p.equal(log(exp(x)), x, by=both)


@Lemma
def log_increases(p: Proof) -> None:
    """ln a ≤ ln b for 0 < a ≤ b."""
    a, b = p.positive("a"), p.positive("b")
    p.conclude(*p.use(from_exponentials, a=log(a), b=log(b), by=p.given_at_most(a, b)))


@Lemma
def log_of_product(p: Proof) -> None:
    """ln(ab) = ln a + ln b."""
    a, b = p.positive("a"), p.positive("b")
    p.equal(log(a * b), log(a) + log(b), by=p.use(log_of_exp, x=log(a) + log(b)))


@Lemma
def log_tangent(p: Proof) -> None:
    """1 − 1/x ≤ ln x ≤ x − 1."""
    x = p.positive("x")
    p.at_most(1 - 1 / x, log(x), by=p.use(exp_tangent, x=-log(x)))
    p.at_most(log(x), x - 1, by=p.use(exp_tangent, x=log(x)))


@Lemma
def root_is(p: Proof) -> None:
    """If b ≥ 0 and b² = a, then √a = b."""
    a, b = p.real("a"), p.nonnegative("b")
    square = p.given_equal(b**2, a)
    p.at_most(0, a, slack=b**2 - square)
    both = [p.use(from_squares, a=u, b=v, by=square) for u, v in ((sqrt(a), b), (b, sqrt(a)))]
    p.conclude(p.equal(sqrt(a), b, by=both))


@Lemma
def log_is(p: Proof) -> None:
    """If exp(b) = a, then ln a = b."""
    a, b = p.positive("a"), p.real("b")
    power = p.given_equal(exp(b), a)
    both = [p.use(from_exponentials, a=u, b=v, by=power) for u, v in ((log(a), b), (b, log(a)))]
    p.conclude(p.equal(log(a), b, by=both))


@Lemma
def log_gap(p: Proof) -> None:
    """ln a − ln b ≤ a/b − 1."""
    a, b = p.positive("a"), p.positive("b")
    p.at_most(log(a) - log(b), a / b - 1, by=p.use(exp_tangent, x=log(a) - log(b)))


@Lemma
def log_of_a_rise(p: Proof) -> None:
    """ln b − ln a ≥ z − z², where z = b/a − 1 is not negative."""
    a, b = p.positive("a"), p.positive("b")
    z, (gap,) = p.given_at_most(a, b) / a, p.use(log_gap)
    p.at_most(z - z**2, log(b) - log(a), slack=gap + z**3 * a / b)


@Lemma
def log_between(p: Proof) -> None:
    """If b¹⁶ ≤ a ≤ c¹⁶, then 16(1 − 1/b) ≤ ln a ≤ 16(c − 1)."""
    a, b, c = p.positive("a"), p.positive("b"), p.positive("c")
    p.given_at_most(b**16, a), p.given_at_most(a, c**16)
    facts = [*p.use(log_increases, a=b**16, b=a), *p.use(log_increases, a=a, b=c**16)]
    for x in b, c:
        facts += p.use(log_tangent, x=x)
        facts += [p.use(log_of_product, a=x**k, b=x**k)[0] for k in (1, 2, 4, 8)]
    p.conclude(
        p.at_most(16 * (1 - 1 / b), log(a), by=facts), p.at_most(log(a), 16 * (c - 1), by=facts)
    )


@Lemma
def log_of_two(p: Proof) -> None:
    """0.69 ≤ ln 2 ≤ 0.7, from the tangent at 1 and seven squarings."""
    for start, down in (Fraction(100542, 10**5), True), (Fraction(100544, 10**5), False):
        facts, x = [*p.use(log_tangent, x=start)], start
        for last in [False] * 6 + [True]:
            y = 2 if last else Fraction(int(x**2 * 10**7) + down, 10**7)
            a, b = (x**2, y) if down else (y, x**2)
            facts += [*p.use(log_of_product, a=x, b=x), *p.use(log_increases, a=a, b=b)]
            x = Fraction(y)
        low, high = (Fraction(69, 100), log(2)) if down else (log(2), Fraction(7, 10))
        p.conclude(p.at_most(low, high, by=facts))


@Lemma
def square_of_gap(p: Proof) -> None:
    """2ab ≤ a² + b²."""
    a, b = p.real("a"), p.real("b")
    p.at_most(2 * a * b, a**2 + b**2, slack=(a - b) ** 2)


@Lemma
def root_of_log_increases(p: Proof) -> None:
    """√ln a ≤ √ln b for 1 ≤ a ≤ b."""
    a, b = p.positive("a"), p.positive("b")
    logs = (
        p.use(log_increases, a=1, b=a, by=p.given_at_most(1, a)),
        p.use(log_increases, by=p.given_at_most(a, b)),
    )
    p.at_most(0, log(a), by=logs), p.at_most(0, log(b), by=logs)
    p.conclude(*p.use(root_increases, a=log(a), b=log(b), by=logs))


@Lemma
def log_is_positive(p: Proof) -> None:
    """ln a > 0 for a > 1."""
    a = p.positive("a")
    above = p.given_at_most(1, a, strict=True)
    p.conclude(p.at_most(0, log(a), strict=True, slack=p.use(log_gap, a=1, b=a)[0] + above / a))
