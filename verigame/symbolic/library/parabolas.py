"""Bounds of the second order on exp and log, as in the analyses of Prod and of Exp3."""

from fractions import Fraction

from verigame.symbolic.elementary import exp, log
from verigame.symbolic.lemmas import Lemma
from verigame.symbolic.library.foundations import archimedes, exp_adds, exp_tangent
from verigame.symbolic.library.functions import from_exponentials
from verigame.symbolic.proof import Fact, Proof
from verigame.symbolic.sets import STAGES
from verigame.symbolic.terms import Term

HALF = Fraction(1, 2)


@Lemma
def exp_above_cubic(p: Proof) -> None:
    """exp(s) ≥ (1 + s/8)⁸ ≥ 1 + s + 7s²/16 + 7s³/64 for s ≥ −8."""
    s = p.real("s")
    y, base = s / 8, p.given_at_most(-8, s) / 8
    (gap,) = p.use(exp_tangent, x=y)
    for k in 1, 2, 4:
        (double,) = p.use(exp_adds, a=k * y, b=k * y)
        slack = gap * (exp(k * y) + base**k) + double
        gap = p.at_most(base ** (2 * k), exp(2 * k * y), slack=slack)
    rest = y**4 * ((y**2 + 4 * y) ** 2 + ((6 * y + 14) ** 2 + 14) / 3)
    p.conclude(p.at_most(1 + s + 7 * s**2 / 16 + 7 * s**3 / 64, exp(s), slack=gap + rest))


@Lemma
def exp_below_parabola(p: Proof) -> None:
    """exp(t) ≤ 1 + t + t² for t ≤ 9/10."""
    t = p.real("t")
    room = p.given_at_most(t, Fraction(9, 10))
    (cubic,) = p.use(exp_above_cubic, s=-t, by=room)
    slack = exp(t) * cubic * ((2 * t + 1) ** 2 + 3) / 4
    powers = [exp(t) * t**2 * room**k for k in range(4)]
    p.conclude(p.at_most(exp(t), 1 + t + t**2, slack=slack, by=powers))


@Lemma
def exp_above_binomial(p: Proof) -> None:
    """exp(my) ≥ 1 + my + m(m − 1)y²/2 for y ≥ 0 and each whole m ≥ 1."""
    y, n = p.nonnegative("y"), STAGES.any()

    def binomial(m: Term) -> Term:
        return 1 + m * y + m * (m - 1) * y**2 / 2

    m, (tangent,) = n.value + 1, p.use(exp_tangent, x=y)
    with p.induction_on(n, binomial(m), "≤", exp(m * y), by=tangent) as gap:
        slack = exp(m * y) * tangent + (1 + y) * gap + m * n.value * y**3 / 2
        p.at_most(binomial(m + 1), exp((m + 1) * y), slack=slack)


@Lemma
def exp_of_a_positive_loss(p: Proof) -> None:
    """exp(−s) ≤ 1 − s + s²/2 for s > 0."""
    s = p.positive("s")
    parabola = 1 - s + s**2 / 2
    # The parabola times 1 + s + s²/2 is 1 + s⁴/4, which pays for the binomial's shortfall.
    many = p.use(archimedes, x=2 * parabola / s**2)
    m = (N := many.element("N")).value + 1
    y = p.witness("y", s / m)
    gap, (same,) = p.use(exp_above_binomial, y=y)[0][N], p.use(exp_tangent, x=s - m * y)
    slack = (gap + exp(m * y) * same) * ((s - 1) ** 2 + 1) / 2 + s**4 * (many[0] + 1) / (4 * m)
    p.conclude(p.at_most(exp(-s), parabola, slack=exp(-s) * slack))


@Lemma
def exp_of_a_loss(p: Proof) -> None:
    """exp(t) ≤ 1 + t + t²/2 for t ≤ 0."""
    t = p.real("t")
    s, (tangent,) = p.given_at_most(t, 0), p.use(exp_tangent, x=-t)

    def at_zero(flat: Fact) -> Fact:
        return p.at_most(exp(t), 1 + t + t**2 / 2, slack=exp(t) * (tangent + s) + flat + t**2 / 2)

    def below_zero(_: Fact) -> Fact:
        return p.at_most(exp(t), 1 + t + t**2 / 2, by=p.use(exp_of_a_positive_loss, s=-t))

    p.conclude(p.split(0, t, at_zero, below_zero))


@Lemma
def exp_below_chord(p: Proof) -> None:
    """Between a and b, exp lies below its chord."""
    t, a, b = p.real("t"), p.real("a"), p.real("b")
    p.given_at_most(a, b, strict=True)
    above, below = p.given_at_most(a, t), p.given_at_most(t, b)
    (to_a,), (to_b,) = (p.use(exp_tangent, x=end - t) for end in (a, b))
    chord = ((b - t) * exp(a) + (t - a) * exp(b)) / (b - a)
    p.conclude(p.at_most(exp(t), chord, slack=exp(t) * (below * to_a + above * to_b) / (b - a)))


@Lemma
def exp_below_line(p: Proof) -> None:
    """exp(t) ≤ 1 + z, if t ≤ z − z² and z ≥ −1/2."""
    t, z = p.real("t"), p.real("z")
    room, below = p.given_at_most(-HALF, z), p.given_at_most(t, z - z**2)
    s, square = z**2 - z, (z - HALF) ** 2
    cubic = 1 + s + 7 * s**2 / 16 + 7 * s**3 / 64

    def loss(low: Fact) -> Fact:
        products = [z**2 * room**k * low ** (5 - k) for k in range(6)]
        return p.at_most(1, (1 + z) * cubic, by=products)

    def gain(high: Fact) -> Fact:
        slack = high**3 + (1 + high) * s**2 * 7 * (4 * square + 15) / 256
        return p.at_most(1, (1 + z) * cubic, slack=slack)

    product, (above,) = p.split(z, 0, loss, gain), p.use(exp_above_cubic, s=s, by=square)
    (tangent,) = p.use(exp_tangent, x=-s - t)
    slack = exp(t) * (tangent + below) + exp(-s) * (product + (room + HALF) * above)
    p.conclude(p.at_most(exp(t), 1 + z, slack=slack))


@Lemma
def log_above_parabola(p: Proof) -> None:
    """ln a − ln b ≥ z − z², where z = a/b − 1 is at least −1/2."""
    a, b = p.positive("a"), p.positive("b")
    z, room = a / b - 1, p.given_at_most(b, 2 * a) / b
    t = p.witness("t", z - z**2)
    line = p.use(exp_below_line, t=t, z=z, by=room)
    (result,) = p.use(from_exponentials, a=t, b=log(a) - log(b), by=line)
    p.conclude(p.at_most(z - z**2, log(a) - log(b), slack=result))
