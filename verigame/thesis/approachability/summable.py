"""Almost sure limits when the noise is summable, after Robbins and Siegmund.

A series converges when its remainders tend to 0. So the theorems ask, for each k, for a stage m[k]
from which the rest of the series is at most 1/(k + 1).
"""

from collections.abc import Callable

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
    indicator,
    minimum,
)
from verigame.symbolic.events import event
from verigame.symbolic.library.foundations import archimedes, limit_from_windows
from verigame.symbolic.library.processes import any_process
from verigame.symbolic.library.tails import union
from verigame.thesis.approachability.doob import doob, increasing


@Lemma
def until_the_noise_is_spent(p: Proof) -> None:
    """Let the mean of X ≥ 0 grow by at most Kc a stage, let C sum the c from stage m on, and let
    Z ≤ X from a stage N ≥ m on. Then Z reaches η after N with chance at most (E X_m + Kε)/η, plus
    the chance that C reaches ε."""
    H = (play := any_process(p)).histories
    X, c, Z = p.nonnegative("X", H), p.nonnegative("c", H), p.real("Z", H)
    K, eta, epsilon = p.nonnegative("K"), p.positive("η"), p.positive("ε")
    m, N, n, h = STAGES.element("m"), STAGES.element("N"), STAGES.any("n"), H.any()
    begun = indicator(m.value, h.length)
    C = p.recursion("C", H, 0, lambda C, h, _: C + indicator(m.value, h.length) * c[h])
    grows = p.given_at_most(play.next_mean(X)[h], X[h] + K * c[h])
    later = p.given_at_most(m.value, N.value)
    below = p.given_at_most(indicator(N.value, h.length) * (Z[h] - X[h]), 0)
    p.instance(X=0, c=0, Z=0)
    with p.induction_on(h, 0, "≤", C[h]):
        pass

    # Y is a supermartingale from stage m on. It is scaled to reach ε when X reaches η.
    scale = epsilon / eta
    Y = scale * (1 - indicator(epsilon, C)) * (X + K * (epsilon - C))
    positive = p.split(epsilon, C[h], lambda gap: p.at_most(0, Y[h], by=K * scale * gap))
    top = scale * (X + K * epsilon)
    small = p.split(epsilon, C[h], lambda _: p.at_most(Y[h], top[h]))
    falls = begun * (play.next_mean(Y)[h] - Y[h]), 0

    def lasts(gap: Fact) -> Fact:
        p.at_most(C[h], epsilon, strict=True, slack=gap + c[h])
        return p.at_most(*falls, slack=scale * grows)

    def from_m(_: Fact) -> Fact:
        return p.split(epsilon, C[h] + c[h], lambda _: p.at_most(*falls, slack=positive), lasts)

    step = p.split(m.value, h.length, from_m, lambda _: p.at_most(*falls))
    (rare,) = p.use(doob, X=Y, c=0, r=0, η=epsilon, N=m, by=[positive, step])
    covered = event(Z, eta, N)[h], event(Y, epsilon, m)[h] + event(C, epsilon, m)[h]

    def plain(_: Fact) -> Fact:
        return p.at_most(*covered)

    def reached(high: Fact) -> Fact:
        def unspent(gap: Fact) -> Fact:
            p.at_most(epsilon, Y[h], slack=scale * (high + below + K * gap))
            return p.at_most(*covered)

        return p.split(epsilon, C[h], plain, unspent)

    def from_N(gap: Fact) -> Fact:
        p.at_most(m.value, h.length, slack=gap + later)
        return p.split(eta, Z[h], reached, plain)

    either = p.split(N.value, h.length, from_N, plain)
    both = BITS.each(lambda b: b.value * Y + (1 - b.value) * C)
    (parts,) = p.use(union, X=Z, Y=both, θ=epsilon, K=m, by=either)
    bound = (play.mean(X, m) + K * epsilon) / eta + play.reaches(C, epsilon, m, n)
    slack = parts[n] + (rare[n] + play.mean(small.over(h), m)) / epsilon
    p.conclude(p.at_most(play.reaches(Z, eta, N, n), bound, slack=slack))


def tends_to_infinity(p: Proof, T: Term) -> Callable[..., Index]:
    """Suppose that, for each k, T is at least k at some stage l[k]."""
    late, k = p.choice("l", STAGES, STAGES), STAGES.any("k")
    p.given_at_most(k.value, T[late(k)])
    return late


def _remainders(p: Proof, H: Histories, c: Term, m: Callable[..., Index]) -> Term:
    """C[h, k], the sum of the terms c along h, from the stage m[k] on."""

    def step(C: Term, h: Index, _: Index) -> Term:
        return C + STAGES.each(lambda k: indicator(m(k).value, h.length) * c[h])

    return p.recursion("C", H, STAGES.each(lambda k: 0), step)


def converges_almost_surely(p: Proof, play: Process, c: Term) -> tuple[Term, Callable[..., Index]]:
    """Suppose that the series of the terms c ≥ 0 converges almost surely: from some stage m[k] on,
    its sum C reaches 1/(k + 1) with chance at most 1/(k + 1)."""
    m, k, n = p.choice("m", STAGES, STAGES), STAGES.any("k"), STAGES.any("n")
    C, small = _remainders(p, play.histories, c, m), 1 / (k.value + 1)
    p.given_at_most(play.reaches(C.T[k], small, m(k), n), small)
    return C, m


@Lemma
def robbins_siegmund(p: Proof) -> None:
    """Let T increase to infinity, and let a stage shrink the mean of X ≥ 0 by T_n/T_{n+1} and add
    at most Kc to it. If Σ c converges almost surely, then X tends to 0 almost surely."""
    H = (play := any_process(p)).histories
    X, c = p.nonnegative("X", H), p.nonnegative("c", H)
    K, T = p.nonnegative("K"), p.nonnegative("T", STAGES)
    h, n, k = H.any(), STAGES.any("n"), STAGES.any("k")
    passes, now, then = p.given_at_most(T[n], T[n.next]), T[h.stage], T[h.stage.next]
    p.given_at_most(0, T[n.next], strict=True)
    step = p.given_at_most(then * play.next_mean(X)[h], now * X[h] + then * K * c[h])
    (C, m), late = converges_almost_surely(p, play, c), tends_to_infinity(p, T)
    p.instance(X=0, c=0)

    small = 1 / (k.value + 1)
    fine = p.use(archimedes, x=2 * (K + small) / small**2)
    j = fine.element("N")
    epsilon, start = 1 / (j.value + 1), m(j)
    budget = 2 * T[start] * play.mean(X, start) / small**2
    far = p.use(archimedes, x=budget)
    level = far.element("N")
    horizon = level.value
    p.at_most(0, horizon, strict=True, slack=far[0] + budget)
    last = p.use(archimedes, x=start.value + late(level).value)
    N = last.element("N")

    # Until T passes the horizon, X counts only in proportion to T. So its start matters little.
    weight = minimum(T, horizon) / horizon
    weighted = (weight[h.stage] * X[h]).over(h)
    goal = play.next_mean(weighted)[h], weighted[h] + K * c[h]
    rises = passes.subs(n, h.stage)

    def before(gap: Fact) -> Fact:
        p.at_most(now, horizon, slack=gap + rises)
        return p.at_most(*goal, slack=(step + gap * K * c[h]) / horizon)

    def after(gap: Fact) -> Fact:
        def crossing(_: Fact) -> Fact:
            return p.at_most(*goal, slack=(step + now * X[h] * gap / horizon) / then)

        def beyond(_: Fact) -> Fact:
            return p.at_most(*goal, slack=(step + rises * X[h]) / then)

        return p.split(now, horizon, crossing, beyond)

    grows = p.split(then, horizon, before, after)
    whole = indicator(N.value, h.length) * (X[h] - weighted[h]), 0

    def in_full(gap: Fact) -> Fact:
        p.at_most(late(level).value, h.length, by=[gap, last])
        (longer,) = p.use(increasing, u=T, m=late(level), by=passes)
        p.at_most(horizon, now, slack=longer[h.stage] + (T[late(level)] - horizon))
        return p.at_most(*whole)

    signed = p.split(now, horizon, lambda _: p.at_most(0, weighted[h]))
    reasons = grows, p.split(N.value, h.length, in_full, lambda _: p.at_most(*whole)), signed, last
    given = {"X": weighted, "Z": X, "C": C.T[j], "η": small, "ε": epsilon, "m": start, "N": N}
    (chance,) = p.use(until_the_noise_is_spent, given, by=reasons)
    slack = (far[0] * small**2 / 2 + (T[start] - horizon).plus * play.mean(X, start)) / horizon
    faded = p.at_most(play.mean(weighted, start), small**2 / 2, slack=slack)
    slack = chance[n] + faded / small + (fine[0] + 1) * epsilon * small / 2
    slack += epsilon - play.reaches(C.T[j], epsilon, start, n)
    rare = p.at_most(play.reaches(X, small, N, n), small, slack=slack)
    p.conclude(*p.use(limit_from_windows, N=lambda i: N.subs(k, i), by=rare))


@Lemma
def remainder_is_small(p: Proof) -> None:
    """If r bounds the remainders of Σ E c_n, then the sum C of the terms c ≥ 0 from stage m on
    reaches ε with chance at most r_m/ε."""
    H = (play := any_process(p)).histories
    c, r, epsilon = p.nonnegative("c", H), p.nonnegative("r", STAGES), p.positive("ε")
    m, n, h = STAGES.element("m"), STAGES.any("n"), H.any()
    C = p.recursion("C", H, 0, lambda C, h, _: C + indicator(m.value, h.length) * c[h])
    p.given_at_most(play.mean(c, n) + r[n.next], r[n])
    p.instance(c=0)
    with p.induction_on(h, 0, "≤", C[h]):
        pass
    with p.induction_on(h, indicator(h.length, m.value) * C[h], "≤", 0) as unspent:
        goal = indicator(h.length + 1, m.value) * (C[h] + indicator(m.value, h.length) * c[h]), 0

        def early(gap: Fact) -> Fact:
            p.at_most(h.length, m.value, strict=True, by=gap)
            return p.at_most(*goal, by=unspent)

        p.split(h.length + 1, m.value, early, lambda _: p.at_most(*goal))
    (rare,) = p.use(doob, X=C, η=epsilon, N=m)
    slack = (rare[n] + play.mean(unspent.over(h), m)) / epsilon
    p.conclude(p.at_most(play.reaches(C, epsilon, m, n), r[m] / epsilon, slack=slack))


def means_converge(p: Proof, terms: Term) -> tuple[Term, Callable[..., Index]]:
    """Suppose that the series of `terms` converges: its remainders r have r[m[k]] ≤ 1/(k + 1)."""
    r, m = p.nonnegative("r", STAGES), p.choice("m", STAGES, STAGES)
    n, k = STAGES.any("n"), STAGES.any("k")
    p.given_at_most(terms[n] + r[n.next], r[n])
    p.given_at_most(r[m(k)], 1 / (k.value + 1))
    return r, m


def from_means(
    p: Proof, play: Process, c: Term, r: Term, m: Callable[..., Index]
) -> dict[str, object]:
    """If Σ E c converges, with the remainders r, then Σ c converges almost surely. Establish
    that, and return the values of m and C for `converges_almost_surely`."""
    k, n = STAGES.any("k"), STAGES.any("n")
    small = 1 / (k.value + 1)
    fine = p.use(archimedes, x=1 / small**2)
    j = fine.element("N")

    def start(i: Index) -> Index:
        return m(j.subs(k, i))

    C = _remainders(p, play.histories, c, start)
    (rare,) = p.use(remainder_is_small, c=c, C=C.T[k], ε=small, m=start(k))
    epsilon = 1 / (j.value + 1)
    slack = rare[n] + (epsilon - r[start(k)]) / small + (fine[0] + 1) * epsilon * small
    p.at_most(play.reaches(C.T[k], small, start(k), n), small, slack=slack)
    return {"m": start, "C": C}
