"""The proofs of Proposition 8.9 and of its example, a game without signals.

The rows are T = (0, 1) and B = (−1, 0). So a stage pays top + right − 1, where top is the weight of
T and right that of the second column.
"""

from fractions import Fraction

from verigame.claims import proof
from verigame.symbolic import (
    BITS,
    STAGES,
    Fact,
    Histories,
    Index,
    Lemma,
    Process,
    Proof,
    Term,
    exp,
    indicator,
    log,
    maximum,
)
from verigame.symbolic.library.foundations import stages_apart
from verigame.symbolic.library.functions import (
    below_positive_part,
    exp_increases,
    log_increases,
)
from verigame.thesis.approachability.plays import mean_of

HALF, QUARTER = Fraction(1, 2), Fraction(1, 4)


def _to_interval(z: Term) -> Term:
    """The distance from z to [0, 1/2]."""
    return (-z).plus + (z - HALF).plus


def _both_columns(p: Proof, top: Term) -> Fact:
    """The distances against the two columns sum to at least 1/2."""
    parts = [p.use(below_positive_part, u=u) for u in (1 - top, top - HALF)]
    spare = (top - 3 * HALF).plus + (-top).plus
    return p.at_most(HALF, _to_interval(top - 1) + _to_interval(top), slack=spare, by=parts)


@proof
def margin_of_a_quarter(p: Proof) -> None:
    """Whatever the weight of T, some column leaves the payoff 1/4 or more from [0, 1/2]. With the
    weight 3/4, no mix of Nature leaves it farther."""
    top, right = p.real("top"), p.nonnegative("right")
    column, both = p.given_at_most(right, 1), _both_columns(p, top)
    distances = p.define("d_left", _to_interval(top - 1)), p.define("d_right", _to_interval(top))
    gap = distances[0] - distances[1]
    p.conclude(p.at_most(QUARTER, maximum(*distances), slack=(both + gap.plus + (-gap).plus) / 2))
    z = p.define("z", 3 * QUARTER + right - 1)

    def negative(gap: Fact) -> Fact:
        p.at_most(z, HALF, by=gap)
        return p.at_most(_to_interval(z), QUARTER)

    def positive(_: Fact) -> Fact:
        return p.split(z, HALF, lambda _: p.at_most(_to_interval(z), QUARTER, by=column))

    p.conclude(p.split(z, 0, negative, positive))


@proof
def interval_is_not_approachable(p: Proof) -> None:
    """Without signals a strategy x depends only on the player's own rows, with 1 for T. Let f be
    the frequency of T. The mean payoff is f − 1 if Nature always plays left, and f if right. At
    each stage the two expected distances to [0, 1/2] sum to at least 1/2."""
    H, n = Histories(BITS), STAGES.any("n")
    play, h = Process(p, p.law("x", H, BITS)), H.any()
    f = mean_of(p, "f", H, BITS.each(lambda row: row.value), 0)
    left, right = p.define("d_left", _to_interval(f - 1)), p.define("d_right", _to_interval(f))
    slack = play.mean(_both_columns(p, f[h]).over(h), n)
    p.conclude(p.at_most(HALF, play.mean(left, n) + play.mean(right, n), slack=slack))


def _any_path(p: Proof) -> tuple[Term, Fact]:
    right = p.nonnegative("right", STAGES)
    return right, p.given_at_most(right, 1)


@proof
def half_lines_are_approachable(p: Proof) -> None:
    """A half-line {az ≤ b} around [0, 1/2] contains 0, so b ≥ 0. Playing T always if a ≤ 0, and B
    always if not, keeps the mean payoff S_n/n in it at every stage."""
    a, b, n, (right, column) = p.real("a"), p.nonnegative("b"), STAGES.any("n"), _any_path(p)
    top = p.define("top", indicator(a, 0))
    S = p.recursion("S", STAGES, 0, lambda S, n: S + top + right[n] - 1)
    goal = a * (top + right[n] - 1), 0
    safe = p.split(
        a,
        0,
        lambda sign: p.at_most(*goal, slack=sign * right[n]),
        lambda sign: p.at_most(*goal, slack=sign * column[n]),
    )
    with p.induction_on(n, a * S[n], "≤", b * n.value, by=safe) as inside:
        pass
    p.conclude(inside)


def _during(first: Index, last: Index, n: Index) -> Term:
    """1 if first ≤ n < last, and 0 if not, where first ≤ last."""
    return indicator(first.value, n.value) - indicator(last.value, n.value)


def _walk(p: Proof, n: Index) -> tuple[Term, Term, list[Fact]]:
    """A walk Z from 0, its steps g, and the hypothesis that they lie in [−1, 1]."""
    g = p.real("g", STAGES)
    Z = p.recursion("Z", STAGES, 0, lambda Z, n: Z + g[n])
    p.instance(g=0)
    return Z, g, [p.given_at_most(-1, g[n]), p.given_at_most(g[n], 1)]


@Lemma
def held_block(p: Proof) -> None:
    """If the walk does not fall between the stages a and b, it stays above −a until b."""
    n, a, b = STAGES.any("n"), STAGES.element("a"), STAGES.element("b")
    Z, g, steps = _walk(p, n)
    p.given_at_most(a.value, b.value)
    held = p.given_at_most(0, _during(a, b, n) * g[n])
    with p.induction_on(n, -n.value, "≤", Z[n], by=steps) as slow:
        pass
    floor = -a.value - (n.value - b.value).plus
    with p.induction_on(n, floor, "≤", Z[n]) as above:
        goal = floor.subs(n, n.next), Z[n.next]

        def after(gap: Fact) -> Fact:
            p.at_most(b.value, n.value + 1, by=gap)
            return p.at_most(*goal, by=[above, steps])

        def before(_: Fact) -> Fact:
            return p.at_most(*goal, by=[slow, steps, p.use(stages_apart, n=n, m=a)])

        def not_after(_: Fact) -> Fact:
            p.use(stages_apart, n=n, m=b)
            return p.split(a.value, n.value, lambda _: p.at_most(*goal, by=[above, held]), before)

        p.split(b.value, n.value, after, not_after)
    p.conclude(above)


def _two_blocks(p: Proof) -> tuple[Index, Index, Index, Term, list[Fact]]:
    """Two blocks, from a to b and from b to c. Each end is p times the one before, or more."""
    a, b, c = map(STAGES.element, "abc")
    ratio = p.positive("p")
    grow = [p.given_at_most(ratio * u.value, v.value) for u, v in ((a, b), (b, c))]
    whole, late = p.given_at_most(1, ratio), p.given_at_most(ratio, b.value)
    p.instance(p=1, a=STAGES.first.next, b=STAGES.first.next, c=STAGES.first.next)
    order = [
        p.at_most(u.value, v.value, slack=fact + whole * u.value)
        for fact, u, v in zip(grow, (a, b), (b, c), strict=True)
    ]
    return a, b, c, ratio, [*grow, whole, late, *order]


def _visits(p: Proof, Z: Term, ratio: Term, b: Index) -> Term:
    """How many stages, from b and before n, have |Z_n/n| ≤ 1/p."""

    def step(visits: Term, n: Index) -> Term:
        return visits + indicator(b.value, n.value) * indicator((ratio * Z[n]) ** 2, n.value**2)

    return p.recursion("visits", STAGES, 0, step)


@Lemma
def crosses_zero(p: Proof) -> None:
    """If the walk does not fall from a to b, nor rise from b to c, then |Z_n/n| ≤ 1/p at some stage
    from b to c. Its steps are too short to jump over that band."""
    n = STAGES.any("n")
    (Z, g, steps), (a, b, c, ratio, sizes) = _walk(p, n), _two_blocks(p)
    up, down = (
        p.given_at_most(0, _during(a, b, n) * g[n]),
        p.given_at_most(_during(b, c, n) * g[n], 0),
    )
    (floor,) = p.use(held_block, by=[steps, up, sizes])
    (ceiling,) = p.use(held_block, g=-g, Z=-Z, a=b, b=c, by=[steps, down, sizes])
    visits, height = _visits(p, Z, ratio, b), (ratio * Z[n] + n.value).over(n)
    with p.induction_on(n, 0, "≤", visits[n]) as counts:
        pass
    # Until its first visit, the walk is not below the band.
    waiting = (indicator(b.value, n.value) * (1 - indicator(1, visits[n])) * height[n]).over(n)

    def visit(k: Index, above: Term, below: Fact) -> Fact:
        p.at_most((ratio * Z[k]) ** 2, k.value**2, slack=above * below)
        return p.at_most(1, visits[k.next], slack=counts.subs(n, k))

    p.at_most(0, b.value, strict=True, by=sizes)
    with p.induction_on(n, 0, "≤", waiting[n]) as not_below:
        goal = 0, waiting[n.next]

        def begun(late: Fact) -> Fact:
            p.at_most(b.value, n.value + 1, by=late)
            return p.split(
                1, visits[n.next], lambda _: p.at_most(*goal), lambda no: unseen(no, late)
            )

        def unseen(none: Fact, late: Fact) -> Fact:
            p.at_most(visits[n], 1, strict=True, by=none)
            return p.split(
                ratio * Z[n],
                n.value,
                lambda low: p.at_most(0, 0, strict=True, slack=visit(n, not_below, low) + none),
                lambda high: p.at_most(*goal, by=[high, ratio * steps[0], late, sizes]),
            )

        def not_begun(_: Fact) -> Fact:
            p.use(stages_apart, n=n, m=b)

            def begins(gap: Fact) -> Fact:
                high = p.at_most(0, height[n.next], by=[ratio * floor[n.next], gap, sizes])
                return p.at_most(*goal, slack=(1 - indicator(1, visits[n.next])) ** 2 * high)

            return p.split(b.value, n.value + 1, begins, lambda _: p.at_most(*goal))

        p.split(b.value, n.value, begun, not_begun)

    def at_last(_: Fact) -> Fact:
        low = p.at_most(ratio * Z[c], c.value, by=[ratio * ceiling[c], sizes])
        return visit(c, not_below.subs(n, c), low)

    p.conclude(p.split(1, visits[c], lambda seen: p.at_most(1, visits[c.next], by=seen), at_last))


@proof
def blocks_pass_near_zero(p: Proof) -> None:
    """Let the player keep one row s from stage a to b, and the other from b to c, where b ≥ pa and
    c ≥ pb. On every path, the mean payoff S_n/n is within 1/p of 0 at some stage from b to c. So
    with ever longer blocks Nature keeps it away from neither {0} nor [0, 1/2]."""
    n, top, (right, column) = STAGES.any("n"), p.nonnegative("top", STAGES), _any_path(p)
    row, s = p.given_at_most(top, 1), BITS.element("s").value
    a, b, c, ratio, sizes = _two_blocks(p)
    first = p.given_equal(_during(a, b, n) * (top[n] - s), 0)
    second = p.given_equal(_during(b, c, n) * (top[n] - (1 - s)), 0)
    S = p.recursion("S", STAGES, 0, lambda S, n: S + top[n] + right[n] - 1)
    visits, sign, other = _visits(p, S, ratio, b), 2 * s - 1, (1 - s) ** 2

    def window(u: Index, v: Index) -> Fact:
        def over(gap: Fact) -> Fact:
            p.at_most(u.value, n.value, by=[gap, sizes])
            return p.at_most(0, _during(u, v, n))

        return p.split(v.value, n.value, over, lambda _: p.at_most(0, _during(u, v, n)))

    up = window(a, b) * (s * right[n] + other * column[n]) + sign * first
    down = window(b, c) * (other * right[n] + s * column[n]) - sign * second
    low, high = top + right, row + column
    steps = s * low + other * high, s * high + other * low
    g = sign * (top + right - 1)
    p.conclude(*p.use(crosses_zero, g=g, Z=sign * S, visits=visits, by=[sizes, up, down, steps]))


@proof
def blocks_grow(p: Proof) -> None:
    """Block p = n + 1 has the length L = p^(2p+1), and ends at the stage t[p]. These ends are as
    `blocks_pass_near_zero` asks: t[p] ≥ p·t[p − 1] and t[p] ≥ p."""
    n = STAGES.any("n")
    block = n.value + 1
    L = p.define("L", exp((2 * block + 1) * log(block)).over(n))
    t = p.recursion("t", STAGES, 0, lambda t, n: t + L[n])

    def powers(a: Term | int, b: Term) -> Term:
        """The fact that a^(2n) ≤ b^(2n)."""
        (logs,) = p.use(log_increases, a=a, b=b)
        return p.use(
            exp_increases, a=2 * n.value * log(a), b=2 * n.value * log(b), by=n.value * logs
        )[0]

    with p.induction_on(n, 0, "≤", t[n]):
        pass
    with p.induction_on(n, block * t[n], "≤", L[n]) as long:
        slack = long * (block + 1) / block + (block + 1) ** 5 * powers(block, block + 1)
        p.at_most((block + 1) * t[n.next], L[n.next], slack=slack)
    p.conclude(p.at_most(block * t[n], t[n.next], slack=long + t[n]))
    p.conclude(p.at_most(block, t[n.next], slack=block**3 * powers(1, block) + t[n]))
