"""Lemmas for the lab's almost sure limits. They hold for any process, and not only for bandits."""

from fractions import Fraction

from verigame.symbolic import (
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
    pair,
    quotient,
)
from verigame.symbolic.events import event, peak
from verigame.symbolic.library.foundations import (
    archimedes,
    exp_tangent,
    limit_from_windows,
    stages_apart,
    windows_from_limit,
)
from verigame.symbolic.library.functions import (
    below_positive_part,
    exp_increases,
    log_increases,
    log_of_exp,
    log_of_product,
    log_tangent,
    maximum_at_most,
)
from verigame.symbolic.library.limits import limit_of_sum, square_root_limit
from verigame.symbolic.library.processes import any_process
from verigame.symbolic.library.tails import maximal


@Lemma
def has_happened(p: Proof) -> None:
    """The running maximum of an event's indicator is at most 1, never falls, and is 1 whenever the
    event happens."""
    H = any_process(p).histories
    hit = event(p.real("Y", H), p.real("θ"), STAGES.element("K"))
    ever, h = peak(hit), H.any()
    after, missed = h.then(H.draws.any()), (1 - hit) ** 2
    with p.induction_on(h, hit[h], "≤", ever[h], by=(ever[h] - hit[after]).plus) as covers:
        pass
    with p.induction_on(h, ever[h], "≤", 1, by=missed) as room:
        p.use(maximum_at_most, a=ever[h], b=hit[after], c=1, by=[room, missed[after]])
    rises = p.at_most(ever[h], ever[after], slack=(hit[after] - ever[h]).plus)
    certain = p.equal(hit[h] * ever[h], hit[h], by=[hit[h] * covers, hit[h] * room])
    p.conclude(covers, room, rises, certain)


@Lemma
def maximal_until(p: Proof) -> None:
    """The maximal inequality, for a Z ≥ 0 that is a supermartingale until Y reaches θ after stage
    K. If until then Z ≥ 1 whenever X ≥ η after stage N, then X reaches η with at most twice the
    chance that Y reaches θ, plus 2Z_0."""
    H = (play := any_process(p)).histories
    X, Y, Z = p.real("X", H), p.real("Y", H), p.nonnegative("Z", H)
    eta, theta, N, K = p.real("η"), p.real("θ"), STAGES.element("N"), STAGES.element("K")
    h, w, M = H.any(), H.draws.any(), STAGES.any("M")
    hit, bad, after = event(X, eta, N), event(Y, theta, K), h.then(w)
    falls = p.given_at_most(0, (1 - bad) * (Z - play.next_mean(Z)))
    high = p.given_at_most(hit, bad + Z)
    covers, room, rises, certain = p.use(has_happened)
    ever = peak(bad)
    p.at_most(0, ever, slack=covers + bad)

    W = (1 - ever) * Z
    lost = play.law[h] @ (rises[h, w] * Z[after]).over(w)
    slack = lost + (room * falls - certain * (Z - play.next_mean(Z)))[h]
    killed = p.at_most(play.next_mean(W)[h], W[h], slack=slack)
    half, missed = Fraction(1, 2), (1 - hit[h]) ** 2
    far = event(W, half, STAGES.first)
    level = p.split(half, W[h], lambda gap: p.at_most(half * far[h], W[h], by=[gap, room * Z]))
    (ville,) = p.use(
        maximal, Z=W, X=W, c=half, η=half, N=STAGES.first, by=[killed, level, room * Z]
    )

    goal = hit[h], 2 * ever[h] + far[h]

    def low(gap: Fact) -> Fact:
        reasons = hit[h] * gap, (hit * room * high)[h], (hit * certain)[h], missed * ever[h]
        return p.at_most(*goal, by=reasons)

    covered = p.split(half, W[h], lambda _: p.at_most(*goal, by=[missed, ever[h]]), low)
    either = 2 * ever + peak(far)
    with p.induction_on(h, peak(hit)[h], "≤", either[h], by=covered) as below:
        gap = peak(far)[h] - far[after]
        reasons = below, covered.subs(h, after), rises[h, w], gap.plus, (-gap).plus
        p.use(maximum_at_most, a=peak(hit)[h], b=hit[after], c=either[after], by=reasons)
    slack = play.mean(below.over(h), M) + 2 * ville[M] + 2 * (ever * Z)[H.first]
    bound = 2 * play.reaches(Y, theta, K, M) + 2 * Z[H.first]
    p.conclude(p.at_most(play.reaches(X, eta, N, M), bound, slack=slack))


def given_unbounded(p: Proof, play: Process, V: Term) -> Fact:
    """The hypothesis that V_n → ∞ almost surely: 1/(1 + V_n) − 1/(1 + n) has limsup ≤ 0.

    The last term tends to 0. It lets the prover see that V_n = n meets the hypothesis.
    """
    H = play.histories
    return p.given_equal(play.limit(H.each(lambda h: 1 / (1 + V[h]) - 1 / (1 + h.length))), 1)


@Lemma
def time_passes(p: Proof) -> None:
    """1/(1 + n) tends to 0."""
    n = any_process(p).histories.each(lambda h: h.length)
    p.conclude(*p.use(square_root_limit, V=n, X=1 / (1 + n), K=1))


@Lemma
def reciprocal_vanishes(p: Proof) -> None:
    """If V ≥ 0 tends to ∞ almost surely, then 1/(1 + V) tends to 0."""
    H = (play := any_process(p)).histories
    V, h = p.nonnegative("V", H), H.any()
    grows, n = given_unbounded(p, play, V), h.length.over(h)
    Y, Z = 1 / (1 + V) - 1 / (1 + n), 1 / (1 + n)
    vanishes, part = p.use(time_passes), p.use(below_positive_part, u=Y[h])
    p.conclude(*p.use(limit_of_sum, X=1 / (1 + V), Y=Y, Z=Z, c=1, by=[grows, vanishes, part]))


def potential(M: Term, V: Term) -> Term:
    """M²/V² + 1/V, a supermartingale when V less a positive constant is the bracket of M."""
    return M**2 / V**2 + 1 / V


@Lemma
def potential_falls(p: Proof) -> None:
    """If M takes a centred step Y, and V rises by d ≥ E Y², the mean of M²/V² + 1/V does not
    rise."""
    (I,) = p.sets("I")
    w, Y, M, V, d = p.law("w", I), p.real("Y", I), p.real("M"), p.positive("V"), p.nonnegative("d")
    centred, variance = p.given_equal(w @ Y, 0), p.given_at_most(w @ Y**2, d)
    spare = M**2 * d * (2 * V + d) / V**2 + d**2 / V
    slack = (variance - 2 * M * centred + spare) / (V + d) ** 2
    p.at_most(w @ potential(M + Y, V + d), potential(M, V), slack=slack)


@Lemma
def potential_is_high(p: Proof) -> None:
    """If V > L and |M|/V ≥ ε, then the potential of M and V + L is at least ε²/4."""
    M, V, L, epsilon = p.real("M"), p.nonnegative("V"), p.positive("L"), p.positive("ε")
    ratio, early = abs(quotient(M, V)), indicator(1 / (1 + L), 1 / (1 + V))
    high = 4 * potential(M, V + L) / epsilon**2
    goal = indicator(epsilon, ratio), early + high

    def late(gap: Fact) -> Fact:
        past = p.at_most(L, V, strict=True, slack=gap * (1 + L) * (1 + V))
        p.at_most(0, V, strict=True, slack=past + L)

        def far(gap: Fact) -> Fact:
            squares = 4 * V**2 * gap * (gap + 2 * epsilon) / epsilon**2 + past * (3 * V + L)
            return p.at_most(*goal, slack=squares / (V + L) ** 2)

        return p.split(epsilon, ratio, far, lambda _: p.at_most(*goal, slack=high))

    def soon(_: Fact) -> Fact:
        return p.at_most(*goal, slack=high + (1 - goal[0]) ** 2)

    p.conclude(p.split(1 / (1 + L), 1 / (1 + V), soon, late))


@Lemma
def ratio_vanishes(p: Proof) -> None:
    """If V ≥ 0 tends to ∞ almost surely, M starts at 0, and the potential of M and V + m + 1 is a
    supermartingale for each whole m, then M/V tends to 0 almost surely."""
    H = (play := any_process(p)).histories
    M, V, h = p.real("M", H), p.nonnegative("V", H), H.any()
    k, m = STAGES.any("k"), STAGES.any("m")
    start, grows = p.given_equal(M[H.first], 0), given_unbounded(p, play, V)
    Z = potential(M, V + m.value + 1)
    falls = p.given_at_most(play.next_mean(Z), Z)
    p.instance(M=0, V=lambda h: h.length)
    p.rewrite(start)

    small = 1 / (k.value + 1)
    large = p.use(archimedes, x=16 / small**3)
    j, scale = large.element("N"), 4 / small**2
    L, Z = j.value + 1, scale * Z.subs(m, j)
    X, Y, theta = abs(quotient(M, V)), 1 / (1 + V), 1 / (1 + L)
    vanishes = p.use(reciprocal_vanishes, by=grows)
    late = p.use(windows_from_limit, X=Y, η=theta, δ=small / 4, by=vanishes)
    N = late.element("N")

    (high,) = p.use(potential_is_high, M=M[h], V=V[h], L=L, ε=small)
    begun, bad = indicator(N.value, h.length), event(Y, theta, N)
    p.at_most(
        0, (1 - bad) * (Z - play.next_mean(Z)), slack=(1 - bad) ** 2 * scale * falls.subs(m, j)
    )
    slack = begun * high + (1 - begun) ** 2 * Z[h]
    p.at_most(event(X, small, N)[h], bad[h] + Z[h], slack=slack)
    (chance,) = p.use(maximal_until, X=X, Y=Y, Z=Z, η=small, θ=theta, N=N, K=N)
    spare = small * (large[0] + 1) / (2 * L) + 2 * scale * V[H.first] / (L * (V[H.first] + L))
    last = STAGES.any("M")
    slack = chance[last] + 2 * late[0][last] + spare
    p.at_most(play.reaches(X, small, N, last), small, slack=slack)
    p.conclude(*p.use(limit_from_windows, X=X, N=lambda i: N.subs(k, i)))


@Lemma
def ratio_vanishes_with_lots(p: Proof) -> None:
    """Let a stage draw a lot i and then an outcome j. Given the lot, let M take a centred step Y,
    and V rise by d ≥ E Y². If M starts at 0 and V → ∞, then M/V tends to 0 almost surely."""
    I, J = p.sets("I J")
    H = Histories(I * J)
    play, x, nu = Process(p, p.law("q", H, I * J)), p.nonnegative("x", H, I), p.law("ν", H, I, J)
    M, V = p.real("M", H), p.nonnegative("V", H)
    Y, d = p.real("Y", H, I, J), p.nonnegative("d", H, I)
    h, i, j, offset = H.any(), I.any("i"), J.any("j"), STAGES.any("m").value + 1
    p.rewrite(p.given_equal(x[h].sum(), 1))
    p.rewrite(p.given_equal(play.law[h, pair(i, j)], x[h, i] * nu[h, i, j]))
    p.rewrite(p.given_equal(M[h.then(i, j)], M[h] + Y[h, i, j]))
    p.rewrite(p.given_equal(V[h.then(i, j)], V[h] + d[h, i]))
    start, grows = p.given_equal(M[H.first], 0), given_unbounded(p, play, V)
    p.given_equal(nu[h, i] @ Y[h, i], 0)
    p.given_at_most(nu[h, i] @ Y[h, i] ** 2, d[h, i])
    p.instance(q=Fraction(1, 4), M=0, V=lambda h: h.length, Y=0, d=1)
    step = {"w": nu[h, i], "Y": Y[h, i], "M": M[h], "V": V[h] + offset, "d": d[h, i]}
    (falls,), Z = p.use(potential_falls, step), potential(M, V + offset)
    p.at_most(play.next_mean(Z)[h], Z[h], slack=x[h] @ falls.over(i))
    p.conclude(*p.use(ratio_vanishes, M=M, by=[start, grows]))


@Lemma
def growth_is_offset(p: Proof) -> None:
    """If r ≤ C, and r ≤ −κ from stage K on, then (1 + r/(n + 1)) exp(t_{n+1}) ≤ exp(t_n), where
    t_n = (C + κ)(K − n)⁺ + κ ln(n + 1)."""
    r, C, kappa = p.real("r"), p.nonnegative("C"), p.positive("κ")
    n, K = STAGES.element("n"), STAGES.element("K")
    m, span = n.value + 1, C + kappa
    bounded = p.given_at_most(r, C - span * indicator(K.value, n.value))
    now, after = (_exponent(C, kappa, K, stage) for stage in (n, n.next))
    product = p.use(log_of_product, a=m, b=(m + 1) / m)[0]
    rise = kappa * (p.use(log_tangent, x=(m + 1) / m)[1] - product)
    goal = r / m + after, now

    def late(gap: Fact) -> Fact:
        p.at_most(K.value, m, by=gap)
        return p.at_most(*goal, slack=rise + bounded / m)

    def early(_: Fact) -> Fact:
        p.use(stages_apart, n=n, m=K)
        return p.at_most(*goal, slack=rise + (bounded + span * n.value) / m)

    exponents = p.split(K.value, n.value, late, early)
    (increases,) = p.use(exp_increases, a=r / m + after, b=now, by=exponents)
    slack = increases + exp(after) * p.use(exp_tangent, x=r / m)[0]
    p.conclude(p.at_most((1 + r / m) * exp(after), exp(now), slack=slack))


def _exponent(C: Term, kappa: Term, K: Index, n: Index) -> Term:
    return (C + kappa) * (K.value - n.value).plus + kappa * log(n.value + 1)


@Lemma
def fades(p: Proof) -> None:
    """Let stage n + 1 multiply the mean of X ≥ 0 by at most 1 + r/(n + 1). Let r ≤ C, and from
    stage K on let r ≤ −κ while Y < θ. Then after some stage N, X reaches η with at most twice the
    chance that Y reaches θ, plus δ."""
    H = (play := any_process(p)).histories
    X, Y, r, C = p.nonnegative("X", H), p.real("Y", H), p.real("r", H), p.nonnegative("C")
    kappa, eta, delta, theta = p.positive("κ"), p.positive("η"), p.positive("δ"), p.real("θ")
    K, M, h = STAGES.element("K"), STAGES.any("M"), H.any()
    calm = 1 - event(Y, theta, K)[h]
    step = p.given_at_most(play.next_mean(X)[h], (1 + r[h] / (h.length + 1)) * X[h])
    bounded = p.given_at_most(r[h], C)
    shrinks = p.given_at_most(indicator(K.value, h.length) * calm * (r[h] + kappa), 0)
    p.instance(X=0, r=-1, κ=1)

    # T offsets the growth of X. It grows as n^κ, so it is at least `top` from some stage N on.
    T = H.each(lambda h: exp(_exponent(C, kappa, K, h.stage)))
    top = (1 + 2 * X[H.first] * T[H.first] / delta) / eta
    (beyond,) = late = p.use(archimedes, x=exp(top / kappa))
    N, Z = late.element("N"), X * T / (eta * top)
    supermartingale = 0, calm * (Z - play.next_mean(Z))[h]

    def quiet(_: Fact) -> Fact:
        values = {"r": calm * r[h] - (1 - calm) * kappa, "n": h.stage}
        begun = indicator(K.value, h.length)
        reasons = shrinks, calm**2 * (1 - begun) ** 2 * bounded, calm**2, (1 - begun) ** 2
        (offsets,) = p.use(growth_is_offset, values, by=reasons)
        next_T = exp(_exponent(C, kappa, K, h.stage.next))
        slack = calm**2 * (step * next_T + X[h] * offsets) / (eta * top)
        return p.at_most(*supermartingale, slack=slack)

    def by_stage(_: Fact) -> Fact:
        return p.split(K.value, h.length, quiet)

    falls = p.split(theta, Y[h], by_stage)
    goal = event(X, eta, N)[h], Z[h]

    def plain(_: Fact) -> Fact:
        return p.at_most(*goal, slack=Z[h])

    def after(gap: Fact) -> Fact:
        (logs,) = p.use(log_increases, a=exp(top / kappa), b=h.length + 1, by=[gap, beyond])
        (tangent,) = p.use(exp_tangent, x=_exponent(C, kappa, K, h.stage))
        exact, early = p.use(log_of_exp, x=top / kappa)[0], (K.value - h.length).plus
        large = p.at_most(top, T[h], tangent + kappa * (logs + exact) + (C + kappa) * early + 1)
        return p.split(
            eta, X[h], lambda far: p.at_most(*goal, (far * T[h] / eta + large) / top), plain
        )

    high = p.split(N.value, h.length, after, plain)
    (chance,) = p.use(maximal_until, Z=Z, N=N, K=K, by=[falls, high])
    bound = 2 * play.reaches(Y, theta, K, M) + delta
    slack = chance[M] + delta / (eta * top)
    p.conclude(p.at_most(play.reaches(X, eta, N, M), bound, slack=slack))
