"""The chance that the largest of some sums is far out, if they meet Blackwell's condition.

The smoothed norm √(‖R⁺‖² + c²) stays below a sum of small steps with little drift. Azuma's bound or
Bernstein's applies to that sum. This fills the gap E29.
"""

from verigame.symbolic import (
    STAGES,
    Fact,
    Histories,
    Index,
    Lemma,
    Proof,
    Term,
    exp,
    indicator,
    sqrt,
)
from verigame.symbolic.library.foundations import exp_tangent
from verigame.symbolic.library.functions import exp_increases, from_squares
from verigame.symbolic.library.laws import cauchy_schwarz
from verigame.symbolic.library.processes import any_process, stages
from verigame.symbolic.library.tails import azuma
from verigame.thesis.signals.largest_sum import blackwell_sums, largest_below_norm, square_grows


@Lemma
def event_within(p: Proof) -> None:
    """If x − a ≤ y − b, then 1{a ≤ x} ≤ 1{b ≤ y}."""
    a, x, b, y = map(p.real, "axby")
    order, goal = p.given_at_most(x - a, y - b), (indicator(a, x), indicator(b, y))

    def reached(gap: Fact) -> Fact:
        p.at_most(b, y, by=[gap, order])
        return p.at_most(*goal)

    p.conclude(p.split(a, x, reached, lambda _: p.at_most(*goal)))


@Lemma
def either_event(p: Proof) -> None:
    """If x ≤ y + z, then x reaches a + b only if y reaches a or z reaches b."""
    x, y, z, a, b = map(p.real, "xyzab")
    below = p.given_at_most(x, y + z)
    goal = indicator(a + b, x), indicator(a, y) + indicator(b, z)

    def reached(_: Fact) -> Fact:
        return p.split(a + b, x, lambda _: p.at_most(*goal))

    def missed(gap: Fact) -> Fact:
        return p.at_most(*goal, by=p.use(event_within, a=a + b, y=z, by=[gap, below]))

    p.conclude(p.split(a, y, reached, missed))


@Lemma
def smoothed_norm(p: Proof) -> None:
    """U = √(‖u⁺‖² + c²) is at least max u. A step r raises it by at most ξ + ‖r‖²/(2c), where
    ξ = ⟨u⁺, r⟩/U has ξ² ≤ ‖r‖²."""
    (I,) = p.sets("I")
    u, r, c = p.real("u", I), p.real("r", I), p.positive("c")
    square = u.plus.norm2()
    U, after = sqrt(square + c**2), sqrt((u + r).plus.norm2() + c**2)
    norm = p.use(from_squares, a=sqrt(square), b=U)
    p.conclude(p.at_most(u.max(), U, by=[norm, p.use(largest_below_norm)]))
    (wide,), (grows,) = p.use(from_squares, a=c, b=U, by=square), p.use(square_grows)
    xi, tangent = (u.plus @ r) / U, (after - U) ** 2
    slack = (tangent + grows + r.norm2() * wide / c) / (2 * U)
    p.conclude(p.at_most(after, U + xi + r.norm2() / (2 * c), slack))
    angle, _ = p.use(cauchy_schwarz, w=1, u=u.plus, v=r)
    p.conclude(p.at_most(xi**2, r.norm2(), (angle + c**2 * r.norm2()) / U**2))


@Lemma
def largest_tail(p: Proof) -> None:
    """If no step is longer than b, then max R_n reaches 2b√n (1 + a) with chance at most
    exp(−a²)."""
    (play, R, r, condition), b = blackwell_sums(p), p.positive("b")
    H, h, w = play.histories, play.histories.any(), play.histories.draws.any()
    a, n = p.nonnegative("a"), STAGES.element("n")
    short = p.given_at_most(r[h, w].norm2(), b**2)
    p.given_at_most(0, n.value, strict=True)
    c = b * sqrt(n.value)
    U = H.each(lambda h: sqrt(R[h].plus.norm2() + c**2))
    xi = ((r[h, w] @ R[h].plus) / U[h]).over(h, w)
    S = p.recursion("S", H, 0, lambda S, h, w: S + xi[h, w])
    top, grows, small = p.use(smoothed_norm, u=R[h], r=r[h, w], c=c)
    start, drift = p.use(from_squares, a=U[H.first], b=c), h.length * c / (2 * n.value)
    with p.induction_on(h, U[h], "≤", c + S[h] + drift, by=[start, grows, short / c]) as path:
        pass
    bounded = [p.use(from_squares, a=sign * xi[h, w], by=[small, short]) for sign in (1, -1)]
    s = sqrt(2) * c * a
    (tail,) = p.use(azuma, a=-b, Δ=2 * b, s=s, by=[bounded, condition[h] / U[h]])
    spare = c * a * p.use(from_squares, a=sqrt(2), b=2)[0]
    level = 3 * c / 2 + 2 * c * a + drift
    (covered,) = p.use(event_within, a=level, x=R[h].max(), b=s, y=S[h], by=[path, top, spare])
    far = play.mean(indicator(2 * c * (1 + a), R.max(axis=1)), n)
    p.conclude(p.at_most(far, exp(-(a**2)), by=[tail, play.mean(covered.over(h), n)]))


@Lemma
def exp_below_parabola(p: Proof) -> None:
    """exp(x) ≤ 1 + x + 2x² for x ≤ 1/2."""
    x = p.real("x")
    room = p.given_at_most(2 * x, 1)
    p.at_most(x, 1, strict=True, by=room)
    slack = (exp(x) * p.use(exp_tangent, x=-x)[0] + x**2 * room) / (1 - x)
    p.conclude(p.at_most(exp(x), 1 + x + 2 * x**2, slack))


@Lemma
def chernoff_bound(p: Proof) -> None:
    """Let S start at 0, by steps of at most 1/2 whose mean is at most m and whose mean square is
    at most v. Then S_n reaches s + n(m + 2v) with chance at most exp(−s)."""
    H = (play := any_process(p)).histories
    S, m, v, s = p.real("S", H), p.real("m"), p.real("v"), p.real("s")
    h, w, n = H.any(), H.draws.any(), STAGES.any("n")
    step, q = (S[h.then(w)] - S[h]).over(w), play.law[h]
    p.rewrite(p.given_equal(S[H.first], 0))
    small = p.given_at_most(2 * step[w], 1)
    moments = p.given_at_most(q @ step, m) + 2 * p.given_at_most(q @ step**2, v)
    parabola = q @ p.use(exp_below_parabola, x=step[w], by=small)[0].over(w)
    excess, rate = S[h] - h.length * (m + 2 * v), m + 2 * v
    falls = exp(excess - rate) * (parabola + moments + p.use(exp_tangent, x=rate)[0])
    (mean,) = p.use(stages, V=exp(excess).over(h), b=1, a=1, by=falls)
    goal = indicator(s + h.length * rate, S[h]), exp(excess - s)

    def far(gap: Fact) -> Fact:
        return p.at_most(*goal, by=p.use(exp_increases, a=0, b=gap))

    markov = p.split(s + h.length * rate, S[h], far, lambda _: p.at_most(*goal))
    slack = play.mean(markov.over(h), n) + exp(-s) * mean[n]
    p.conclude(p.at_most(play.mean(indicator(s + n.value * rate, S), n), exp(-s), slack))


@Lemma
def smoothed_step(p: Proof) -> None:
    """If ξ² ≤ s ≤ b² and b ≤ c, then ζ = ξ + s/(2c) has ζ ≤ 2b and ζ² ≤ 4s."""
    xi, s, b, c = p.real("ξ"), p.nonnegative("s"), p.nonnegative("b"), p.positive("c")
    small, short, wide = p.given_at_most(xi**2, s), p.given_at_most(s, b**2), p.given_at_most(b, c)
    zeta, room = xi + s / (2 * c), s * (short + wide * (b + c)) / c**2
    square = p.at_most(zeta**2, 4 * s, by=[(xi - s / (2 * c)) ** 2, small, room])
    p.conclude(*p.use(from_squares, a=zeta, b=2 * b, by=[square, short]), square)


@Lemma
def stopped_steps(p: Proof) -> None:
    """If no step before stage n raises U by more than ζ, then U_n − U_0 is at most the sum S of
    the ζ, stopped at n."""
    H = Histories(*p.sets("Ω"))
    U, zeta, n = p.real("U", H), p.real("ζ", H, H.draws), STAGES.element("n")
    h, w = H.any(), H.draws.any()
    grows = p.given_at_most(U[h.then(w)], U[h] + zeta[h, w])
    S = p.recursion("S", H, 0, lambda S, h, w: S + before(h, n) * zeta[h, w])
    excess = H.each(lambda h: indicator(h.length, n.value) * (U[h] - U[H.first] - S[h]))
    with p.induction_on(h, excess[h], "≤", 0) as so_far:

        def early(gap: Fact) -> Fact:
            p.at_most(h.length, n.value, by=gap)
            return p.at_most(excess[h.then(w)], 0, by=[so_far, grows])

        p.split(h.length + 1, n.value, early, lambda _: p.at_most(excess[h.then(w)], 0))
    p.conclude(so_far)


def before(h: Index, n: Index) -> Term:
    """1 if the step after the history h is one of the first n, and 0 if not."""
    return indicator(h.length + 1, n.value)


@Lemma
def largest_tail_by_variance(p: Proof) -> None:
    """If the first n steps have length at most b ≤ c and mean square at most c²/n, then max R_n
    reaches 2c + 6ca + 4ba² with chance at most exp(−a²)."""
    (play, R, r, condition), b, c = blackwell_sums(p), p.nonnegative("b"), p.positive("c")
    H, h, w = play.histories, play.histories.any(), play.histories.draws.any()
    a, n, q = p.positive("a"), STAGES.element("n"), play.law[h]
    p.given_at_most(0, n.value, strict=True)
    wide, on, squares = p.given_at_most(b, c), before(h, n), (r[h] ** 2).sum(axis=1)
    short = p.given_at_most(on * squares[w], b**2)
    moment = p.given_at_most(on * (q @ squares), c**2 / n.value)
    U = H.each(lambda h: sqrt(R[h].plus.norm2() + c**2))
    xi = (r[h, w] @ R[h].plus) / U[h]
    zeta = (xi + squares[w] / (2 * c)).over(h, w)
    top, grows, small = p.use(smoothed_norm, u=R[h], r=r[h, w])
    S = p.recursion("S", H, 0, lambda S, h, w: S + before(h, n) * zeta[h, w])
    path = p.use(stopped_steps, U=U, ζ=zeta, by=grows)[0][h]
    low, square = p.use(smoothed_step, ξ=on * xi, s=on * squares[w], by=[on * small, short, wide])
    t = a / (4 * b * a + 2 * c)
    drift = t * (on * condition[h] / U[h] + moment / (2 * c))
    variance = t**2 * (q @ square.over(w) + 4 * moment)
    m, v = t * c / (2 * n.value), 4 * t**2 * c**2 / n.value
    reasons = drift, variance, t * low, t * c / a
    (tail,) = p.use(chernoff_bound, S=t * S, m=m, v=v, s=a**2, by=reasons)
    level, line = 2 * c + 6 * c * a + 4 * b * a**2, a**2 + n.value * (m + 2 * v)
    (start,) = p.use(from_squares, a=U[H.first], b=c)
    goal = indicator(h.length, n.value) * indicator(level, R[h].max()), indicator(line, t * S[h])

    def early(_: Fact) -> Fact:
        def far(gap: Fact) -> Fact:
            spare = c / 2 + 16 * a * b * c * t
            p.at_most(line, t * S[h], t * (gap + top + path + start + spare))
            return p.at_most(*goal)

        return p.split(level, R[h].max(), far, lambda _: p.at_most(*goal))

    covered = p.split(h.length, n.value, early, lambda _: p.at_most(*goal))
    far = play.mean(indicator(level, R.max(axis=1)), n)
    p.conclude(p.at_most(far, exp(-(a**2)), by=[tail[n], play.mean(covered.over(h), n)]))
