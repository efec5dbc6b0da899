"""Two facts about the stages after a given one: monotone sequences, and Doob's inequality."""

from verigame.symbolic import STAGES, Fact, Index, Lemma, Proof, Term, indicator
from verigame.symbolic.events import event, peak
from verigame.symbolic.library.foundations import same_stage, stages_apart
from verigame.symbolic.library.functions import maximum_at_most
from verigame.symbolic.library.processes import any_process


@Lemma
def increasing(p: Proof) -> None:
    """If u_n ≤ u_{n+1} at every stage, then u_m ≤ u_n whenever m ≤ n."""
    u, m, n = p.real("u", STAGES), STAGES.element("m"), STAGES.any("n")
    step = p.given_at_most(u[n], u[n.next])
    rise = indicator(m.value, n.value) * (u[n] - u[m])

    def no_later(k: Index) -> Fact:
        def same(_: Fact) -> Fact:
            return p.at_most(0, rise.subs(n, k), by=p.use(same_stage, n=k))

        return p.split(m.value, k.value, same, lambda _: p.at_most(0, rise.subs(n, k)))

    with p.induction_on(n, 0, "≤", rise, by=no_later(STAGES.first)) as so_far:
        goal = 0, rise.subs(n, n.next)

        def begun(gap: Fact) -> Fact:
            p.at_most(m.value, n.value + 1, by=gap)
            return p.at_most(*goal, by=[so_far, step])

        def not_begun(_: Fact) -> Fact:
            p.use(stages_apart, n=n)
            return no_later(n.next)

        p.split(m.value, n.value, begun, not_begun)
    p.conclude(so_far)


@Lemma
def doob(p: Proof) -> None:
    """Doob's maximal inequality. If from stage N on the mean of X ≥ 0 grows by at most c a stage,
    and r bounds the remainders of Σ E c_n, then η·P(X_n ≥ η for some n ≥ N) ≤ E X_N + r_N."""
    H = (play := any_process(p)).histories
    X, c, r = p.nonnegative("X", H), p.nonnegative("c", H), p.nonnegative("r", STAGES)
    eta, N, n, h = p.nonnegative("η"), STAGES.element("N"), STAGES.any("n"), H.any()
    grows = p.given_at_most(indicator(N.value, h.length) * (play.next_mean(X) - X - c)[h], 0)
    remainders = p.given_at_most(play.mean(c, n) + r[n.next], r[n])
    p.instance(c=0)
    hit, after = event(X, eta, N), h.then(H.draws.any())
    missed = (1 - hit) ** 2
    # B becomes 1 at the first hit. From stage N on, W is X stopped there, at the value η.
    B = p.recursion("B", H, hit[H.first], lambda b, h, w: b + (1 - b) * hit[h.then(w)])
    with p.induction_on(h, 0, "≤", B[h]) as low:
        p.at_most(0, B[after], slack=low * missed[after] + hit[after])
    with p.induction_on(h, B[h], "≤", 1, by=missed) as room:
        p.at_most(B[after], 1, slack=room * missed[after])
    with p.induction_on(h, peak(hit)[h], "≤", B[h]) as covered:
        reasons = covered, room * hit[after], low * missed[after]
        p.use(maximum_at_most, a=peak(hit)[h], b=hit[after], c=B[after], by=reasons)
    high = p.split(eta, X[h], lambda _: p.at_most(eta * hit[h], X[h] * hit[h])).over(h)
    W = H.each(lambda h: eta * B[h] + indicator(N.value, h.length) * (1 - B[h]) * X[h])
    begun, excess = indicator(N.value, n.value), play.mean(X, n) + r[n]
    left, right = play.mean(W, n) + begun * r[n], begun * excess.subs(n, N)

    def no_later(k: Index, by: list[Term]) -> Fact:
        def same(_: Fact) -> Fact:
            equal = p.use(same_stage, u=excess.over(n), n=k, m=N)
            return p.at_most(left.subs(n, k), right.subs(n, k), by=[equal, *by])

        return p.split(
            N.value, k.value, same, lambda _: p.at_most(left.subs(n, k), right.subs(n, k), by=by)
        )

    with p.induction_on(n, left, "≤", right, by=no_later(STAGES.first, [high[H.first]])) as bound:
        stopped = play.mean(room.over(h) * play.next_mean(high), n)

        def late(gap: Fact) -> Fact:
            p.at_most(N.value, n.value + 1, by=gap)
            drift = play.mean((room * grows + low * c[h]).over(h), n)
            slack = bound + stopped + drift + remainders
            return p.at_most(left.subs(n, n.next), right.subs(n, n.next), slack=slack)

        def early(_: Fact) -> Fact:
            p.use(stages_apart, n=n, m=N)
            return no_later(n.next, [bound, stopped, play.mean(low.over(h) * play.next_mean(X), n)])

        p.split(N.value, n.value, late, early)
    rest = play.mean((eta * covered + indicator(N.value, h.length) * room * X[h]).over(h), n)
    slack = bound + rest + begun * r[n] + (1 - begun) ** 2 * excess.subs(n, N)
    p.conclude(p.at_most(eta * play.reaches(X, eta, N, n), excess.subs(n, N), slack=slack))
