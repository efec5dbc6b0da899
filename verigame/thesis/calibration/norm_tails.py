"""Gaussian tails in any dimension: for the mean of martingale differences, and for its excess."""

from verigame.claims import proof
from verigame.symbolic import (
    STAGES,
    Fact,
    Index,
    Lemma,
    Process,
    Proof,
    Term,
    exp,
    indicator,
    log,
    quotient,
    sqrt,
)
from verigame.symbolic.events import event, peak
from verigame.symbolic.library.foundations import exp_adds, windows_from_limit
from verigame.symbolic.library.functions import (
    exp_increases,
    from_squares,
    log_tangent,
    maximum_at_most,
    positive_part_grows,
    positive_part_scales,
    quotient_cancels,
)
from verigame.symbolic.library.laws import cauchy_schwarz
from verigame.symbolic.library.limits import strong_law
from verigame.symbolic.library.processes import any_process, stages
from verigame.symbolic.proof import Facts
from verigame.thesis.calibration.hyperbolic_cosine import cosh, cosh_grows_slowly


def any_stage(p: Proof) -> Index:
    """Declare a stage n ≥ 1."""
    p.given_at_most(0, (n := STAGES.element("n")).value, strict=True)
    return n


def any_confidence(p: Proof) -> Term:
    """Declare δ in (0, 1], and establish that ln(2/δ) > 0."""
    room = p.given_at_most(delta := p.positive("δ"), 1)
    p.at_most(0, log(2 / delta), strict=True, by=[room, p.use(log_tangent, x=2 / delta)[0]])
    return delta


def _squared_norm(p: Proof) -> tuple[Process, Term, Term, Term, Term, Index]:
    """V starts at 0 and grows as a squared norm does, by steps of length K that on average do not
    point outwards. g is the inner product of the point and the step, and n²X² ≤ V."""
    H = (play := any_process(p)).histories
    V, g, X, K = p.nonnegative("V", H), p.real("g", H, H.draws), p.real("X", H), p.positive("K")
    h, w = H.any(), H.draws.any()
    p.rewrite(p.given_equal(V[H.first], 0))
    p.given_at_most(V[h.then(w)], V[h] + 2 * g[h, w] + K**2)
    p.given_at_most(g[h, w] ** 2, V[h] * K**2)
    p.given_at_most(play.law[h] @ g[h], 0)
    p.given_at_most((h.length * X[h]) ** 2, V[h])
    return play, V, g, X, K, any_stage(p)


@Lemma
def norm_tail(p: Proof) -> None:
    """Let V_0 = 0 and V′ ≤ V + 2g + K², where g² ≤ VK² and E g ≤ 0. If n²X_n² ≤ V_n, then
    P(X_n ≥ ε) ≤ 2 exp(−nε²/(2K²))."""
    (play, V, g, X, K, n), epsilon = _squared_norm(p), p.positive("ε")
    h, w, t = play.histories.any(), play.histories.draws.any(), epsilon / K**2
    radius, decay = t * sqrt(V), exp(-h.length * t * epsilon / 2)
    reasons = (
        t**2 * (V[h] + 2 * g[h, w] + K**2 - V[h.then(w)]),
        t**4 * (V[h] * K**2 - g[h, w] ** 2),
        t**2 * (play.law[h] @ g[h]),
    )
    values = {"z": radius[h.then(w)].over(w), "r": radius[h], "g": t**2 * g[h], "K": t * K}
    (grows,) = p.use(cosh_grows_slowly, values, x=play.law[h], by=reasons)
    Z = (cosh(radius[h]) * decay).over(h)
    (mean,) = p.use(stages, V=Z, b=1, a=1, by=grows * decay * exp(-t * epsilon / 2))

    (covers,) = p.use(from_squares, a=h.length * X[h], b=sqrt(V[h]))
    goal = indicator(epsilon, X[h]), 2 * Z[h] * decay

    def far(gap: Fact) -> Fact:
        (above,) = p.use(exp_increases, a=0, b=t * (covers + h.length * gap))
        (halves,) = p.use(exp_adds, a=h.length * t * epsilon / 2, b=h.length * t * epsilon / 2)
        return p.at_most(*goal, by=[above, (above + 1) * halves * decay**2])

    markov = p.split(epsilon, X[h], far, lambda _: p.at_most(*goal))
    bound = 2 * exp(-n.value * epsilon**2 / (2 * K**2))
    slack = play.mean(markov.over(h), n) + bound * mean[n]
    p.conclude(p.at_most(play.mean(indicator(epsilon, X), n), bound, slack=slack))


@Lemma
def norm_confidence(p: Proof) -> None:
    """Under the hypotheses of `norm_tail`, X_n ≥ K√(2 ln(2/δ)/n) with chance at most δ."""
    (play, _, _, X, K, n), delta = _squared_norm(p), any_confidence(p)
    radius = K * sqrt(2 * log(2 / delta) / n.value)
    tail = p.use(norm_tail, ε=radius)
    p.conclude(p.at_most(play.mean(indicator(radius, X), n), delta, by=tail))


@Lemma
def count_times_mean(p: Proof) -> None:
    """(n ⊘ n)²V ≤ V for V, n ≥ 0."""
    V, n = p.nonnegative("V"), p.nonnegative("n")
    one = p.use(quotient_cancels, b=n)[0]
    p.at_most(quotient(n, n) ** 2 * V, V, slack=V * one * (1 + quotient(n, n)))


def _both_forms(p: Proof, V: Term, g: Term, X: Term, by: Facts) -> None:
    """Conclude the tail bound at ε, and its form at the confidence δ."""
    p.positive("ε")
    any_stage(p)
    any_confidence(p)
    for form in norm_tail, norm_confidence:
        p.conclude(*p.use(form, V=V, g=g, X=X, by=by))


def _differences(p: Proof) -> tuple[Process, Term, Term, Term, Term, Term, Term]:
    """Real martingale differences U within K, their sum S and mean Ū, and the two hypotheses."""
    H = (play := any_process(p)).histories
    U, K, h, w = p.real("U", H, H.draws), p.positive("K"), H.any(), H.draws.any()
    fair, small = p.given_equal(play.law[h] @ U[h], 0), p.given_at_most(abs(U[h, w]), K)
    S = p.recursion("S", H, 0, lambda S, h, w: S + U[h, w])
    mean = p.define("Ū", quotient(S[h], h.length).over(h))
    short = p.at_most(U[h, w] ** 2, K**2, slack=small * (K + abs(U[h, w])))
    return play, U, K, S, mean, fair.over(h), short.over(h, w)


@proof
def hoeffding_azuma(p: Proof) -> None:
    """For martingale differences with |U| ≤ K, P(|Ū_n| ≥ ε) ≤ 2 exp(−nε²/(2K²)). So |Ū_n| is
    K√(2 ln(2/δ)/n) or more with chance at most δ."""
    play, U, _, S, mean, fair, short = _differences(p)
    h = play.histories.any()
    covers = p.use(count_times_mean, V=S[h] ** 2, n=h.length)
    reasons = S[h] * fair[h], short, S[h] ** 2 * short[h], covers
    _both_forms(p, S**2, (S[h] * U[h]).over(h), abs(mean), reasons)


@proof
def late_means_are_small(p: Proof) -> None:
    """For martingale differences with |U| ≤ K and each ε > 0, some N has E sup_{n ≥ N} |Ū_n| ≤
    ε."""
    play, U, K, S, mean, fair, short = _differences(p)
    h, w, M = play.histories.any(), play.histories.draws.any(), STAGES.any("M")
    epsilon, size, after = p.positive("ε"), abs(mean), h.then(w)
    limit = p.use(strong_law, K=K**2, by=[fair, play.law[h] @ short[h]])
    rare = p.use(windows_from_limit, X=size, η=epsilon / 2, δ=epsilon / (2 * K), by=limit)
    with p.induction_on(h, S[h] ** 2, "≤", (K * h.length) ** 2) as small:
        reasons = small * K**2, S[h] ** 2 * short[h, w]
        root = p.use(from_squares, a=S[h] * U[h, w], b=K**2 * h.length, by=reasons)
        p.at_most(S[after] ** 2, (K * after.length) ** 2, by=[small, root, short[h, w]])
    covers = p.use(count_times_mean, V=K**2, n=h.length), small * quotient(1, h.length) ** 2
    (bounded,) = p.use(from_squares, a=size[h], b=K, by=covers)

    N = rare.element("N")
    late, hit = (indicator(N.value, h.length) * size[h]).over(h), event(size, epsilon / 2, N)
    goal = late[h], epsilon / 2 + K * hit[h]

    def by_size(_: Fact) -> Fact:
        return p.split(epsilon / 2, size[h], lambda gap: p.at_most(*goal, by=[gap, bounded]))

    each = p.split(N.value, h.length, by_size)
    top = epsilon / 2 + K * peak(hit)
    with p.induction_on(h, peak(late)[h], "≤", top[h], by=each) as so_far:
        gap = peak(hit)[h] - hit[after]
        both = so_far, each.subs(h, after), K * gap.plus, K * (-gap).plus
        p.use(maximum_at_most, a=peak(late)[h], b=late[after], c=top[after], by=both)
    slack = play.mean(so_far.over(h), M) + K * rare[0][M]
    p.conclude(p.at_most(play.mean(peak(late), M), epsilon, slack=slack))


@proof
def hoeffding_azuma_for_vectors(p: Proof) -> None:
    """For martingale differences in R^D with ‖U‖ ≤ K, P(‖Ū_n‖ ≥ ε) ≤ 2 exp(−nε²/(2K²)). So ‖Ū_n‖
    is K√(2 ln(2/δ)/n) or more with chance at most δ."""
    H, (D,) = (play := any_process(p)).histories, p.sets("D")
    U, K, h, w = p.real("U", H, H.draws, D), p.positive("K"), H.any(), H.draws.any()
    fair, short = p.given_equal(play.law[h] @ U[h], 0), p.given_at_most(U[h, w].norm2(), K**2)
    S = p.recursion("S", H, D.each(lambda d: 0), lambda S, h, w: S + U[h, w])
    mean, V = p.define("Ū", quotient(S[h], h.length).over(h)), S[h].norm2()
    cauchy, _ = p.use(cauchy_schwarz, w=1, u=S[h], v=U[h, w])
    reasons = S[h] @ fair, short, cauchy + V * short, p.use(count_times_mean, V=V, n=h.length)
    _both_forms(p, V.over(h), (U[h] @ S[h]).over(h), sqrt(mean[h].norm2()).over(h), reasons)


@Lemma
def orthant_confidence(p: Proof) -> None:
    """Let Z be the mean of steps no longer than K that meet Blackwell's condition for the negative
    orthant. Then ‖Z_n⁺‖ is K√(2 ln(2/δ)/n) or more with chance at most δ."""
    H, (D,) = (play := any_process(p)).histories, p.sets("D")
    R, Z, K = p.real("R", H, D), p.real("Z", H, D), p.positive("K")
    h, w, d = H.any(), H.draws.any(), D.any()
    r, V = R[h.then(w)] - R[h], R[h].plus.norm2()
    p.rewrite(p.given_equal(R[H.first], 0))
    p.rewrite(p.given_equal(Z[h], quotient(R[h], h.length)))
    condition = p.given_at_most(play.law[h] @ (R[h].plus @ r).over(w), 0)
    short = p.given_at_most(r.norm2(), K**2)
    any_stage(p)
    any_confidence(p)

    (grows,) = p.use(positive_part_grows, u=R[h, d], r=r[d])
    p.rewrite(p.use(positive_part_scales, c=quotient(1, h.length), u=R[h, d])[0])
    cauchy, _ = p.use(cauchy_schwarz, w=1, u=R[h].plus, v=r)
    covers = p.use(count_times_mean, V=V, n=h.length)
    reasons = condition, grows.over(d).sum() + short, cauchy + V * short, covers
    g, X = (R[h].plus @ r).over(h, w), sqrt(Z[h].plus.norm2()).over(h)
    p.conclude(*p.use(norm_confidence, V=V.over(h), g=g, X=X, by=reasons))
