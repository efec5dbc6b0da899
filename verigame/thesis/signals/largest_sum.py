"""How fast the largest of some sums grows, in the mean and almost surely, if their steps meet
Blackwell's condition for the negative orthant. Unlike in `regret.orthant`, the steps may grow."""

from verigame.symbolic import STAGES, Fact, Lemma, Process, Proof, Term, quotient, sqrt
from verigame.symbolic.events import event
from verigame.symbolic.library.foundations import archimedes, limit_from_windows, maximum_attained
from verigame.symbolic.library.functions import (
    below_positive_part,
    from_squares,
    positive_part_grows,
    root_increases,
)
from verigame.symbolic.library.laws import below_sum
from verigame.symbolic.library.limits import limit_of_multiple, limit_of_sum
from verigame.symbolic.library.processes import any_process, mean_and_root, stages
from verigame.symbolic.library.tails import maximal


@Lemma
def largest_below_norm(p: Proof) -> None:
    """max u ≤ ‖u⁺‖."""
    u = p.real("u", *p.sets("I"))
    top = p.use(maximum_attained)
    best, norm = top.element("best"), sqrt(u.plus.norm2())
    (entry,) = p.use(below_sum, u=u.plus**2)
    part = p.use(from_squares, a=u[best].plus, b=norm, by=entry[best])
    p.conclude(p.at_most(u.max(), norm, by=[top, part, p.use(below_positive_part, u=u[best])]))


@Lemma
def square_grows(p: Proof) -> None:
    """‖(u + r)⁺‖² ≤ ‖u⁺‖² + 2⟨u⁺, r⟩ + ‖r‖²."""
    (I,) = p.sets("I")
    u, r, i = p.real("u", I), p.real("r", I), I.any()
    slack = p.use(positive_part_grows, u=u[i], r=r[i])[0].over(i).sum()
    p.at_most((u + r).plus.norm2(), u.plus.norm2() + 2 * (u.plus @ r) + r.norm2(), slack)


def blackwell_sums(p: Proof) -> tuple[Process, Term, Term, Term]:
    """Declare sums R that start at 0, whose steps r meet Blackwell's condition E⟨r, R⁺⟩ ≤ 0.

    Return their process, R, r, and that condition at each history.
    """
    play, (D,) = any_process(p), p.sets("D")
    H, R = play.histories, p.real("R", play.histories, D)
    h, r = H.any(), H.each(lambda h: H.draws.each(lambda w: R[h.then(w)] - R[h]))
    p.rewrite(p.given_equal(R[H.first], 0))
    return play, R, r, p.given_at_most(play.law[h] @ (r[h] @ R[h].plus), 0).over(h)


def _squared_excess(p: Proof, growth: Term) -> tuple[Process, Term, Term, Term]:
    """The mean square of step n + 1 is at most growth[n]. Return the process, R, V = ‖R⁺‖², and
    the fact that the mean of V grows no faster."""
    play, R, r, condition = blackwell_sums(p)
    H, h, w = play.histories, play.histories.any(), play.histories.draws.any()
    short = p.given_at_most(play.law[h] @ (r[h] ** 2).sum(axis=1), growth[h.stage])
    grows = play.law[h] @ p.use(square_grows, u=R[h], r=r[h, w])[0].over(w)
    return play, R, H.each(lambda h: R[h].plus.norm2()), grows + 2 * condition[h] + short


@Lemma
def largest_mean(p: Proof) -> None:
    """If the mean square of step n + 1 is at most v_{n+1} − v_n, then E max R_n ≤ √v_n."""
    v, n = p.nonnegative("v", STAGES), STAGES.any("n")
    play, R, V, step = _squared_excess(p, STAGES.each(lambda n: v[n.next] - v[n]))
    h = play.histories.any()
    squares = p.use(stages, V=V, b=v, a=1, by=step)
    norm = p.use(mean_and_root, X=sqrt(V), c=sqrt(v[n]), n=n, by=squares)
    below = play.mean(p.use(largest_below_norm, u=R[h])[0].over(h), n)
    p.conclude(p.at_most(play.mean(R.max(axis=1), n), sqrt(v[n]), by=[norm, below]))


@Lemma
def reciprocal_roots(p: Proof) -> None:
    """If b > 0 and a² = b² + 1, then 1/a³ ≤ 2/b − 2/a."""
    a, b = p.positive("a"), p.positive("b")
    low = p.given_at_most(b**2 + 1, a**2)
    (gap,) = p.use(from_squares, a=b, b=a, by=low)
    slack = (gap**2 * (2 * a + b) + b * low) / (a**3 * b)
    p.instance(a=2, b=1)
    p.conclude(p.at_most(1 / a**3, 2 / b - 2 / a, slack))


def _root_growth(p: Proof) -> tuple[Process, Term, Term, list[Term]]:
    """V ≥ 0 starts at 0, and its mean grows by at most K√n at stage n."""
    H = (play := any_process(p)).histories
    V, K, h = p.nonnegative("V", H), p.nonnegative("K"), H.any()
    start = p.given_at_most(V[H.first], 0)
    grows = p.given_at_most(play.next_mean(V)[h], V[h] + K * sqrt(h.length + 1)).over(h)
    return play, V, K, [start, grows]


@Lemma
def root_tail(p: Proof) -> None:
    """If the mean of V grows by at most K√n at stage n, then √V_n/n reaches η after stage N with
    chance at most 8K/(η²√N), because V_n/(n + N)² + 2K/√(n + N) is a supermartingale."""
    (play, V, K, (start, grows)), eta, N = _root_growth(p), p.positive("η"), STAGES.element("N")
    h, M = play.histories.any(), STAGES.any("M")
    p.given_at_most(0, N.value, strict=True)
    n, m = h.length, h.length + N.value
    Z, X = (V[h] / m**2 + 2 * K / sqrt(m)).over(h), quotient(sqrt(V[h]), n).over(h)
    (later,) = p.use(root_increases, a=n + 1, b=m + 1)
    (spare,) = p.use(reciprocal_roots, a=sqrt(m + 1), b=sqrt(m))
    shrinks = V[h] * (2 * m + 1) / (m**2 * (m + 1) ** 2)
    slack = (grows[h] + K * later) / (m + 1) ** 2 + K * spare + shrinks
    falls = p.at_most(play.next_mean(Z)[h], Z[h], slack)
    goal = eta**2 / 4 * event(X, eta, N)[h], Z[h]

    def plain(_: Fact) -> Fact:
        return p.at_most(*goal, slack=Z[h])

    def late(gap: Fact) -> Fact:
        p.at_most(0, n, strict=True, by=[gap, N.value])
        halved = V[h] * gap * (2 * n + m) / (4 * n**2 * m**2) + 2 * K / sqrt(m)

        def far(over: Fact) -> Fact:
            return p.at_most(*goal, slack=halved + over * (over + 2 * eta) / 4)

        return p.split(eta, X[h], far, plain)

    high = p.split(N.value, n, late, plain)
    (ville,) = p.use(maximal, Z=Z, X=X, c=eta**2 / 4, by=[falls, high])
    slack = 4 * (ville[M] + start / N.value**2) / eta**2
    p.conclude(p.at_most(play.reaches(X, eta, N, M), 8 * K / (eta**2 * sqrt(N.value)), slack))


@Lemma
def root_limit(p: Proof) -> None:
    """If the mean of V grows by at most K√n at stage n, then √V_n/n tends to 0 almost surely."""
    (play, V, K, known), k = _root_growth(p), STAGES.any("k")
    small = 1 / (k.value + 1)
    late = p.use(archimedes, x=(8 * K / small**3) ** 2)
    N = late.element("N")
    p.at_most(0, N.value, strict=True, slack=late[0] + (8 * K / small**3) ** 2)
    (root,) = p.use(from_squares, a=8 * K / small**3, b=sqrt(N.value), by=late)
    reasons = p.use(root_tail, η=small, N=N, by=known), root * small / sqrt(N.value)
    X = play.histories.each(lambda h: quotient(sqrt(V[h]), h.length))
    p.conclude(*p.use(limit_from_windows, X=X, N=lambda j: N.subs(k, j), by=reasons))


@Lemma
def largest_limit(p: Proof) -> None:
    """If the mean square of step n is at most K√n, then limsup max R_n/n ≤ 0 almost surely."""
    K = p.nonnegative("K")
    play, R, V, step = _squared_excess(p, STAGES.each(lambda n: K * sqrt(n.value + 1)))
    h = play.histories.any()
    below = quotient(1, h.length) * p.use(largest_below_norm, u=R[h])[0]
    X, Y = (quotient(each, h.length).over(h) for each in (R[h].max(), sqrt(V[h])))
    reasons = p.use(root_limit, V=V, by=step), below
    p.conclude(*p.use(limit_of_multiple, X=X, Y=Y, c=1, by=reasons))


@Lemma
def limit_below_sum(p: Proof) -> None:
    """If X ≤ Y + Z, and Y_n/n and Z_n/n have limsup ≤ 0 almost surely, so has X_n/n."""
    H = (play := any_process(p)).histories
    X, Y, Z, h = p.real("X", H), p.real("Y", H), p.real("Z", H), H.any()
    x, y, z = (quotient(each[h], h.length).over(h) for each in (X, Y, Z))
    known = [p.given_equal(play.limit(each), 1) for each in (y, z)]
    below = quotient(1, h.length) * p.given_at_most(X, Y + Z)[h]
    parts = [p.use(below_positive_part, u=each[h]) for each in (y, z)]
    p.conclude(*p.use(limit_of_sum, X=x, Y=y, Z=z, c=1, by=[known, below, parts]))
