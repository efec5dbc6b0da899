"""Bounds of the second order on exp and log, as in the analyses of Prod and of Exp3."""

from fractions import Fraction

from verigame.symbolic.elementary import exp, log
from verigame.symbolic.lemmas import Lemma
from verigame.symbolic.library.foundations import exp_adds, exp_tangent
from verigame.symbolic.library.functions import from_exponentials
from verigame.symbolic.proof import Fact, Proof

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
