"""The proofs for Blackwell's two segments, which are weakly approachable but not approachable.

The top row pays (0, 0), and the bottom row (1, 0) on the left and (1, 1) on the right. The sums of
the two coordinates are U and V. The theorems hold on every path.
"""

from fractions import Fraction

from verigame.claims import proof
from verigame.symbolic import (
    STAGES,
    Fact,
    Index,
    Lemma,
    Proof,
    Term,
    indicator,
    maximum,
    minimum,
    quotient,
)
from verigame.symbolic.library.foundations import same_stage, stages_apart
from verigame.symbolic.library.functions import below_positive_part, from_squares
from verigame.thesis.approachability.doob import increasing

HALF, QUARTER, TENTH = Fraction(1, 2), Fraction(1, 4), Fraction(1, 10)


def _to_segments(u: Term, v: Term) -> tuple[Term, Term]:
    """The squared distances from (u, v) to {1/2} × [0, 1/4] and to {1} × [1/4, 1]."""
    low = (u - HALF) ** 2 + (-v).plus**2 + (v - QUARTER).plus ** 2
    return low, (u - 1) ** 2 + (QUARTER - v).plus ** 2 + (v - 1).plus ** 2


@Lemma
def switched_sum(p: Proof) -> None:
    """Let c sum the terms r, and V the same terms, less the share a of each from stage h on. Then
    V_n = c_n − a(c_n − c_h) for n ≥ h."""
    r, a, h, n = p.real("r", STAGES), p.real("a"), STAGES.element("h"), STAGES.any("n")
    c = p.recursion("c", STAGES, 0, lambda c, n: c + r[n])
    V = p.recursion("V", STAGES, 0, lambda V, n: V + (1 - a * indicator(h.value, n.value)) * r[n])
    lost = a * indicator(h.value, n.value) * (c[n] - c[h])

    def nothing_lost(k: Index) -> Fact:
        def same(_: Fact) -> Fact:
            return p.equal(lost.subs(n, k), 0, using=a * p.use(same_stage, u=c, n=k, m=h)[0])

        return p.split(h.value, k.value, same, lambda _: p.equal(lost.subs(n, k), 0))

    with p.induction_on(n, V[n], "=", c[n] - lost, by=nothing_lost(STAGES.first)) as so_far:
        goal = V[n.next], c[n.next] - lost.subs(n, n.next)

        def late(gap: Fact) -> Fact:
            p.at_most(h.value, n.value + 1, by=gap)
            return p.equal(*goal, by=so_far)

        def early(_: Fact) -> Fact:
            p.use(stages_apart, n=n, m=h)
            return p.equal(*goal, by=[so_far, nothing_lost(n.next)])

        p.split(h.value, n.value, late, early)
    p.conclude(so_far)


@proof
def two_phases_reach(p: Proof) -> None:
    """At the horizon T, play bottom for h = ⌊T/2⌋ stages. Then play top if the count c of right
    columns, which is the sum of the second coordinate so far, is below h/2, and bottom if not.
    Whatever the columns, the mean (u, v) ends within (T − 2h)/(2T) of the segments."""
    right, h, T = p.nonnegative("right", STAGES), STAGES.element("h"), STAGES.element("T")
    n, column = STAGES.any("n"), p.given_at_most(right, 1)
    odd, _ = p.given_at_most(2 * h.value, T.value), p.given_at_most(0, T.value, strict=True)
    c = p.recursion("c", STAGES, 0, lambda c, n: c + right[n])
    switch = 1 - indicator(h.value, 2 * c[h])
    bottom = p.define("bottom", (1 - switch * indicator(h.value, n.value)).over(n))
    U = p.recursion("U", STAGES, 0, lambda U, n: U + bottom[n])
    V = p.recursion("V", STAGES, 0, lambda V, n: V + bottom[n] * right[n])
    u, v = p.define("u", U[T] / T.value), p.define("v", V[T] / T.value)
    low, high = _to_segments(u, v)
    square = p.define("d²", minimum(low, high))

    p.at_most(h.value, T.value, slack=odd + h.value)
    with p.induction_on(n, 0, "≤", c[n]) as some:
        pass
    with p.induction_on(n, c[n], "≤", n.value, by=column) as few:
        pass
    (more,) = p.use(increasing, u=c, m=h)
    (first,) = p.use(switched_sum, r=1, c=lambda n: n.value, V=U, a=switch)
    (second,) = p.use(switched_sum, r=right, a=switch)
    p.rewrite(p.equal(U[T], T.value - switch * (T.value - h.value), by=first[T]))
    p.rewrite(p.equal(V[T], c[T] - switch * (c[T] - c[h]), by=second[T]))
    gap = (T.value - 2 * h.value) / (2 * T.value)

    def stays(many: Fact) -> Fact:
        p.at_most(v, 1, slack=few.subs(n, T) / T.value)
        above = p.at_most(QUARTER - v, gap, slack=(many / 2 + more[T] + odd / 4) / T.value)

        def below(short: Fact) -> Fact:
            return p.at_most(high, gap**2, slack=above * (above + 2 * short))

        near = p.split(v, QUARTER, below, lambda _: p.at_most(high, gap**2, slack=gap**2))
        return p.at_most(square, gap**2, slack=near + (high - low).plus)

    def switches(scarce: Fact) -> Fact:
        p.at_most(0, v, slack=some.subs(n, h) / T.value)
        p.at_most(v, QUARTER, slack=(scarce / 2 + odd / 4) / T.value)
        return p.at_most(square, gap**2, slack=(low - high).plus)

    p.conclude(p.split(h.value, 2 * c[h], stays, switches))


@Lemma
def near_a_segment(p: Proof) -> None:
    """Within 1/10 of the segments, u is at least 3/20 from 3/4. If it is less, u − v ≥ 1/20, and if
    it is more, v ≥ 1/20."""
    u, v = p.real("u"), p.real("v")
    low, high = _to_segments(u, v)
    near, left = p.given_at_most(minimum(low, high), TENTH**2), indicator(3 * QUARTER, u)
    p.instance(u=1, v=1)
    apart = 3 * TENTH / 2, (2 * left - 1) * (u - 3 * QUARTER)
    kept = TENTH / 2, left * v + (1 - left) * (u - v)

    def small(parts: list[Term]) -> list[Term]:
        """Each of the three parts of the distance is at most 1/10."""
        squares = [p.at_most(0, part**2) for part in parts]
        signed = -parts[0], *parts
        return [p.use(from_squares, a=a, b=TENTH, by=[near, squares])[0] for a in signed]

    def on_low(goal: tuple[Fraction, Term]) -> Fact:
        bounds = small([u - HALF, (-v).plus, (v - QUARTER).plus])
        p.at_most(u, 3 * QUARTER, strict=True, by=bounds)
        return p.at_most(*goal, by=[bounds, p.use(below_positive_part, u=v - QUARTER)])

    def on_high(goal: tuple[Fraction, Term]) -> Fact:
        bounds = small([u - 1, (QUARTER - v).plus, (v - 1).plus])
        p.at_most(3 * QUARTER, u, by=bounds)
        return p.at_most(*goal, by=[bounds, p.use(below_positive_part, u=QUARTER - v)])

    p.conclude(p.split(low, high, lambda _: on_low(apart), lambda _: on_high(apart)))
    p.conclude(p.split(low, high, lambda _: on_low(kept), lambda _: on_high(kept)))


@proof
def threshold_repels(p: Proof) -> None:
    """Let Nature play left if the mean first coordinate is at least 3/4, and right if not. Whatever
    the rows, the largest squared distance P from stage N ≥ 7 on is at least 1/100 by stage 23N. So
    the mean converges to the segments on no path."""
    bottom, N, n = p.nonnegative("bottom", STAGES), p.real("N"), STAGES.any("n")
    row, long = p.given_at_most(bottom, 1), p.given_at_most(7, N)
    U = p.recursion("U", STAGES, 0, lambda U, n: U + bottom[n])
    left = p.define("left", indicator(3 * n.value, 4 * U[n]).over(n))
    V = p.recursion("V", STAGES, 0, lambda V, n: V + bottom[n] * (1 - left[n]))
    u = p.define("u", quotient(U[n], n.value).over(n))
    v = p.define("v", quotient(V[n], n.value).over(n))
    squares = p.define("d²", minimum(*_to_segments(u[n], v[n])).over(n))
    P = p.recursion("P", STAGES, 0, lambda P, n: maximum(P, indicator(N, n.value) * squares[n]))

    right = (1 - left) ** 2
    with p.induction_on(n, U[n], "≤", n.value, by=row) as few:
        pass
    with p.induction_on(n, 0, "≤", V[n], by=bottom * right) as some:
        pass
    with p.induction_on(n, V[n], "≤", U[n]) as fewer:
        pass
    # Ψ stays as it is while Nature keeps its column, but it grows like n near either segment.
    psi = left * V + (1 - left) * (U - V)
    slack = few + left[n] * fewer + right[n] * some
    short = p.at_most(psi[n], n.value, slack=slack).over(n)
    far = indicator(TENTH**2, P)
    gap = P[n] - indicator(N, n.value) * squares[n]
    rises = p.at_most(P[n], P[n.next], slack=(-gap).plus)
    covers = p.at_most(indicator(N, n.value) * squares[n], P[n.next], slack=gap.plus)

    def near_facts(near: Fact, late: Fact) -> tuple[Term, Term]:
        p.at_most(P[n], TENTH**2, strict=True, slack=rises + near)
        p.at_most(0, n.value, strict=True, by=[late, long])
        apart, kept = p.use(near_a_segment, u=u[n], v=v[n], by=[covers, near])
        return n.value * apart, n.value * kept

    def at_left(gap: Fact) -> None:
        p.at_most(3 * QUARTER, u[n], slack=gap / (4 * n.value))

    def at_right(gap: Fact) -> None:
        p.at_most(u[n], 3 * QUARTER, strict=True, slack=gap / (4 * n.value))

    with p.induction_on(n, psi[n], "≤", N + 1 + n.value * far[n], by=long) as bound:
        goal = psi[n.next], N + 1 + (n.value + 1) * far[n.next]

        def stays_near(near: Fact, late: Fact) -> Fact:
            apart, _ = near_facts(near, late)
            turn = 3 * n.value + 3, 4 * U[n.next]

            def keeps_left(gap: Fact) -> Fact:
                at_left(gap)
                p.at_most(*turn, by=[apart, late, long])
                return p.at_most(*goal, by=bound)

            def keeps_right(gap: Fact) -> Fact:
                at_right(gap)
                p.at_most(*turn[::-1], strict=True, by=[apart, late, long, row])
                return p.at_most(*goal, by=bound)

            return p.split(3 * n.value, 4 * U[n], keeps_left, keeps_right)

        def plain(gap: Fact) -> Fact:
            return p.at_most(*goal, by=[short[n.next], gap, long])

        def not_far(near: Fact) -> Fact:
            return p.split(N, n.value, lambda late: stays_near(near, late), plain)

        p.split(TENTH**2, P[n.next], plain, not_far)

    final = indicator(23 * N, n.value), 100 * P[n.next]

    def too_late(late: Fact) -> Fact:
        since = p.at_most(N, n.value, by=[late, long])

        def absurd(near: Fact) -> Fact:
            _, kept = near_facts(near, since)
            reasons = kept, bound, late, long

            def on_left(gap: Fact) -> Fact:
                at_left(gap)
                return p.at_most(0, 0, strict=True, by=reasons)

            def on_right(gap: Fact) -> Fact:
                at_right(gap)
                return p.at_most(0, 0, strict=True, by=reasons)

            return p.split(3 * n.value, 4 * U[n], on_left, on_right)

        return p.split(TENTH**2, P[n.next], lambda gap: p.at_most(*final, by=gap), absurd)

    with p.induction_on(n, 0, "≤", P[n], by=rises) as positive:
        pass
    p.conclude(
        p.split(23 * N, n.value, too_late, lambda _: p.at_most(*final, by=[positive, rises]))
    )
