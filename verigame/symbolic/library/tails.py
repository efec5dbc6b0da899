"""Chances of ever going far: the maximal inequality, Azuma's bound and the square-root law."""

from verigame.symbolic.elementary import exp, indicator
from verigame.symbolic.events import event, peak
from verigame.symbolic.lemmas import Lemma
from verigame.symbolic.library.foundations import stages_apart
from verigame.symbolic.library.functions import exp_increases, maximum_at_most
from verigame.symbolic.library.laws import hoeffding
from verigame.symbolic.library.processes import Process, any_process, stages
from verigame.symbolic.proof import Fact, Proof
from verigame.symbolic.sets import STAGES
from verigame.symbolic.terms import Term


@Lemma
def maximal(p: Proof) -> None:
    """Ville's maximal inequality. If a supermartingale Z ≥ 0 is at least c whenever X ≥ η from
    stage N on, then c·P(X_n ≥ η for some n from N to M) ≤ Z_0."""
    H = (play := any_process(p)).histories
    Z, X, c, eta = p.nonnegative("Z", H), p.real("X", H), p.nonnegative("c"), p.real("η")
    N, M, h, w = STAGES.element("N"), STAGES.any("M"), H.any(), H.draws.any()
    falls, hit = p.given_at_most(play.next_mean(Z), Z), event(X, eta, N)
    high, missed = p.given_at_most(c * hit, Z), (1 - hit) ** 2
    # B becomes 1 at the first hit, and W is Z stopped there, at the value c.
    B = p.recursion("B", H, hit[H.first], lambda b, h, w: b + (1 - b) * hit[h.then(w)])
    after = h.then(w)
    with p.induction_on(h, 0, "≤", B[h]) as low:
        p.at_most(0, B[after], slack=low * missed[after] + hit[after])
    with p.induction_on(h, B[h], "≤", 1, by=missed) as room:
        p.at_most(B[after], 1, slack=room * missed[after])
    with p.induction_on(h, peak(hit)[h], "≤", B[h]) as covered:
        reasons = covered, room * hit[after], low * missed[after]
        p.use(maximum_at_most, a=peak(hit)[h], b=hit[after], c=B[after], by=reasons)
    W = c * B + (1 - B) * Z
    stopped = room * (falls[h] + play.next_mean(hit * high)[h])
    (mean,) = p.use(stages, V=W, b=Z[H.first], a=1, by=[stopped, (hit * high)[H.first]])
    rest = play.mean((c * covered + room * Z[h]).over(h), M)
    p.conclude(p.at_most(c * play.reaches(X, eta, N, M), Z[H.first], slack=mean[M] + rest))


@Lemma
def union(p: Proof) -> None:
    """The union bound. If X is at η after stage N only when some Y_i is at θ after stage K_i, then
    the chance that X ever is, up to stage M, is at most the sum of the chances for the Y_i."""
    H, (I,) = (play := any_process(p)).histories, p.sets("I")
    X, Y, eta, theta = p.real("X", H), p.real("Y", I, H), p.real("η"), p.real("θ")
    N, K, M, h = STAGES.element("N"), p.choice("K", STAGES, I), STAGES.any("M"), H.any()
    hit, others = event(X, eta, N), I.each(lambda i: event(Y[i], theta, K(i)))
    covered = p.given_at_most(hit, others.sum(axis=0))
    peaks, after = I.each(lambda i: peak(others[i])), h.then(H.draws.any())
    with p.induction_on(h, peak(hit)[h], "≤", peaks.sum(axis=0)[h], by=covered) as below:
        gaps = I.each(lambda i: peaks[i, h] - others[i, after])
        reasons = below, covered[after], gaps.plus.sum(), (-gaps).plus.sum()
        top = peaks.sum(axis=0)[after]
        p.use(maximum_at_most, a=peak(hit)[h], b=hit[after], c=top, by=reasons)
    total = I.sum(lambda i: play.reaches(Y[i], theta, K(i), M))
    p.conclude(p.at_most(play.reaches(X, eta, N, M), total, slack=play.mean(below.over(h), M)))


def _bounded_steps(p: Proof) -> tuple[Process, Term, Term, Term]:
    """A supermartingale S from 0 or below, each of whose steps lies in an interval of length Δ."""
    H = (play := any_process(p)).histories
    S, low, span, h, w = p.real("S", H), p.real("a", H), p.positive("Δ"), H.any(), H.draws.any()
    p.given_at_most(S[H.first], 0)
    p.given_at_most(play.next_mean(S), S)
    p.given_at_most(low[h], S[h.then(w)] - S[h])
    p.given_at_most(S[h.then(w)] - S[h], low[h] + span)
    return play, S, low, span


@Lemma
def exponential_supermartingale(p: Proof) -> None:
    """For t ≥ 0, exp(tS_n − nt²Δ²/8) is a supermartingale that starts at 1 or below."""
    (play, S, low, span), t = _bounded_steps(p), p.nonnegative("t")
    H, h = play.histories, play.histories.any()
    steps = H.draws.each(lambda w: S[h.then(w)] - S[h])
    (lemma,) = p.use(hoeffding, x=play.law[h], u=steps, a=low[h])
    (drift,) = p.use(
        exp_increases, a=t * (play.law[h] @ steps), b=0, by=t * (S - play.next_mean(S))
    )
    Z = H.each(lambda h: exp(t * S[h] - h.length * t**2 * span**2 / 8))
    slack = Z[h] * (lemma * exp(-(t**2) * span**2 / 8) + drift)
    p.conclude(p.at_most(play.next_mean(Z)[h], Z[h], slack=slack))
    p.conclude(p.at_most(Z[H.first], 1, by=p.use(exp_increases, a=t * S[H.first], b=0)))


@Lemma
def azuma(p: Proof) -> None:
    """Azuma's bound: P(S_n ≥ s) ≤ exp(−2s²/(nΔ²)), for a supermartingale from 0 or below, each
    of whose steps lies in an interval of length Δ."""
    (play, S, _, span), s, n = _bounded_steps(p), p.nonnegative("s"), STAGES.element("n")
    p.given_at_most(0, n.value, strict=True)
    H, h, t = play.histories, play.histories.any(), 4 * s / (n.value * span**2)
    Z = H.each(lambda h: exp(t * S[h] - h.length * t**2 * span**2 / 8))
    (mean,) = p.use(stages, V=Z, b=1, a=1, by=p.use(exponential_supermartingale, t=t))

    def far(gap: Fact) -> Fact:
        return p.at_most(
            indicator(s, S[h]), exp(t * (S[h] - s)), by=p.use(exp_increases, a=0, b=t * gap)
        )

    markov = p.split(s, S[h], far, lambda _: p.at_most(indicator(s, S[h]), exp(t * (S[h] - s))))
    bound = exp(-2 * s**2 / (n.value * span**2))
    slack = play.mean(markov.over(h), n) + bound * mean[n]
    p.conclude(p.at_most(play.mean(indicator(s, S), n), bound, slack=slack))


def slow_growth(p: Proof) -> tuple[Process, Term, Term, Term]:
    """V ≥ 0 starts at 0, its mean grows by at most K a stage, and X_n ≤ V_n/n²."""
    H = (play := any_process(p)).histories
    V, X, K = p.nonnegative("V", H), p.real("X", H), p.nonnegative("K")
    p.given_at_most(V[H.first], 0)
    p.given_at_most(play.next_mean(V), V + K)
    p.given_at_most(H.each(lambda h: h.length**2 * X[h]), V)
    return play, V, X, K


@Lemma
def square_root_law(p: Proof) -> None:
    """If V ≥ 0 starts at 0 and its mean grows by at most K a stage, and X_n ≤ V_n/n², then
    P(X_n ≥ η for some n ≥ N) ≤ 2K/(ηN)."""
    (play, V, X, K), eta, N = slow_growth(p), p.positive("η"), STAGES.element("N")
    H, h, M = play.histories, play.histories.any(), STAGES.any("M")
    p.given_at_most(0, N.value, strict=True)
    n, grows, covers = h.length, (V + K - play.next_mean(V))[h], V[h] - h.length**2 * X[h]
    # Before stage N, Z holds the mean that V/N² + K/N will have at N.
    early = (N.value - n).plus
    p.at_most(0, n + early, strict=True, slack=N.value + (n - N.value).plus)
    Z = ((V[h] + K * early) / (n + early) ** 2 + K / (n + early)).over(h)
    high_goal = eta * event(X, eta, N)[h], Z[h]

    def late(gap: Fact) -> Fact:
        p.at_most(0, n, strict=True, by=[gap, N.value])
        p.at_most(N.value, n + 1, by=gap)
        spare = V[h] * (1 / n**2 - 1 / (n + 1) ** 2) + K / (n * (n + 1) ** 2)
        return p.at_most(play.next_mean(Z)[h], Z[h], by=[grows / (n + 1) ** 2, spare])

    def before(gap: Fact) -> Fact:
        p.use(stages_apart, n=h.stage, m=N)
        return p.at_most(play.next_mean(Z)[h], Z[h], slack=grows / N.value**2)

    def high_late(gap: Fact) -> Fact:
        p.at_most(0, n, strict=True, by=[gap, N.value])
        reached = covers / n**2
        return p.split(eta, X[h], lambda over: p.at_most(*high_goal, by=[over, reached]), plain)

    def plain(_: Fact) -> Fact:
        return p.at_most(*high_goal, slack=Z[h])

    both = p.split(N.value, n, late, before), p.split(N.value, n, high_late, plain)
    (ville,) = p.use(maximal, Z=Z, c=eta, by=both)
    slack = (ville[M] - V[H.first] / N.value**2) / eta
    p.conclude(p.at_most(play.reaches(X, eta, N, M), 2 * K / (eta * N.value), slack=slack))
