"""The examples of section 3.1 on two states: Dawid's expert, 0101…, and a Markov chain."""

from fractions import Fraction

from verigame.claims import proof
from verigame.symbolic import (
    BITS,
    STAGES,
    Fact,
    Histories,
    Lemma,
    Process,
    Proof,
    Term,
    exp,
    indicator,
    quotient,
)
from verigame.symbolic.events import event
from verigame.symbolic.library.functions import (
    below_positive_part,
    exp_increases,
    positive_part_scales,
)
from verigame.symbolic.library.laws import hoeffding
from verigame.symbolic.library.limits import limit_of_reciprocal, limit_of_sum, strong_law
from verigame.symbolic.library.tails import maximal

HALF, SWITCH = Fraction(1, 2), Fraction(1, 100)


@Lemma
def inspected_step(p: Proof) -> None:
    """Let a be 1 if the chance that s = 1 is within ε of p, and else 0. For c = ±1 and t ≥ 0, the
    mean of exp(a(tc(s − p) − tε − t²/8)) is at most 1."""
    x, centre, epsilon = p.law("x", BITS), p.real("p"), p.real("ε")
    t, c, s = p.nonnegative("t"), p.real("c"), BITS.each(lambda b: b.value)
    unit, error = p.given_equal(c**2, 1), x[BITS.yes] - centre
    towards = p.given_at_most(c * error, abs(error))
    a, cost = indicator(abs(error), epsilon), t * (c * centre + epsilon) + t**2 / 8
    mean = x @ exp(a * (t * c * s - cost))

    def active(gap: Fact) -> Fact:
        (lemma,) = p.use(hoeffding, u=s, a=0, Δ=1, t=t * c, by=(1 - s) ** 2)
        exponent = t * c * x[BITS.yes] + (t * c) ** 2 / 8 - cost
        small = p.use(exp_increases, a=exponent, b=0, by=[t * (gap + towards), t**2 * unit])
        return p.at_most(mean, 1, by=[lemma * exp(-cost), small])

    p.conclude(p.split(abs(error), epsilon, active, lambda _: p.at_most(mean, 1)))


@proof
def expert_is_near(p: Proof) -> None:
    """Let the states have any law q. N counts the stages at which the true chance of a 1 is within
    ε of p, and T the ones among them. The chance that T/N is ever ε + θ or more from p, once N ≥ K,
    is at most 2 exp(−2Kθ²)."""
    H = Histories(BITS)
    play, h, M = Process(p, q := p.law("q", H, BITS)), H.any(), STAGES.any("M")
    centre, epsilon, theta, K = p.real("p"), p.real("ε"), p.positive("θ"), p.positive("K")
    a = p.define("a", indicator(abs(q[h, BITS.yes] - centre), epsilon).over(h))
    N = p.recursion("N", H, 0, lambda N, h, s: N + a[h])
    T = p.recursion("T", H, 0, lambda T, h, s: T + a[h] * s.value)
    error, t = quotient(T[h], N[h]) - centre, 4 * theta
    X = (indicator(K, N[h]) * (abs(error) - epsilon)).over(h)
    powers = {c: t * (c * (T - centre * N) - epsilon * N) - t**2 * N / 8 for c in (1, -1)}
    Z, miss = exp(powers[1]) + exp(powers[-1]), q[h, BITS.yes] - centre
    falls = [
        exp(powers[c][h]) * p.use(inspected_step, x=q[h], t=t, c=c, by=(-c * miss).plus)[0]
        for c in powers
    ]
    goal = exp(2 * K * theta**2) * event(X, theta, STAGES.first)[h], Z[h]

    def counted(many: Fact) -> Fact:
        p.at_most(0, N[h], strict=True, by=[many, K])

        def towards(c: int, gap: Fact) -> Fact:
            reasons = theta * N[h] * gap, theta**2 * many
            high = p.use(exp_increases, a=2 * K * theta**2, b=powers[c][h], by=reasons)
            return p.at_most(*goal, by=high)

        def far(gap: Fact) -> Fact:
            return p.split(error, 0, lambda _: towards(-1, gap), lambda _: towards(1, gap))

        return p.split(theta, X[h], far, lambda _: p.at_most(*goal))

    high = p.split(K, N[h], counted, lambda _: p.at_most(*goal))
    level = exp(2 * K * theta**2)
    (ville,) = p.use(maximal, Z=Z, X=X, c=level, η=theta, N=STAGES.first, by=[falls, high])
    chance = play.reaches(X, theta, STAGES.first, M)
    p.conclude(p.at_most(chance, 2 * exp(-2 * K * theta**2), slack=ville[M] / level))


@proof
def alternating_errors(p: Proof) -> None:
    """Let the states s be 0, 1, 0, 1, …, so that n stages hold (n − s_n)/2 ones. The errors of the
    forecast 1/2 sum to at most 1/2 in size, but they are 1/2 each on the even dates. The errors of
    the forecasts μ = 0.01, 0.99, … are −0.01 each on the low ones, and 0.01 each on the high
    ones."""
    n = STAGES.any("n")
    s = p.recursion("s", STAGES, 0, lambda s, n: 1 - s)
    with p.induction_on(n, s[n] ** 2, "=", s[n]) as whole:
        pass
    mu = p.define("μ", SWITCH + (1 - 2 * SWITCH) * s)

    def summed(name: str, values: Term) -> Term:
        return p.recursion(name, STAGES, 0, lambda total, n: total + values[n])

    ones, overall = summed("ones", s), summed("overall", s - HALF)
    with p.induction_on(n, ones[n], "=", (n.value - s[n]) / 2) as count:
        pass
    with p.induction_on(n, overall[n], "=", -s[n] / 2) as balanced:
        pass
    reasons = balanced * (overall[n] - s[n] / 2), whole, (1 - s[n]) ** 2
    p.conclude(count, p.at_most(overall[n] ** 2, HALF**2, by=reasons))
    for errors, total in (
        (summed("even", s * (s - HALF)), HALF * ones[n]),
        (summed("low", (1 - s) * (s - mu)), -SWITCH * (n.value - ones[n])),
        (summed("high", s * (s - mu)), SWITCH * ones[n]),
    ):
        with p.induction_on(n, errors[n], "=", total, by=whole) as exact:
            pass
        p.conclude(exact)


@Lemma
def score_on_half_the_stages(p: Proof) -> None:
    """If |T| ≤ A ≤ n, then |T ⊘ A| ≤ 4(|T ⊘ n| + |(A − n/2) ⊘ n|)."""
    T, A, n = p.real("T"), p.nonnegative("A"), p.nonnegative("n")
    small, few = p.given_at_most(abs(T), A), p.given_at_most(A, n)
    goal = abs(quotient(T, A)), 4 * (abs(quotient(T, n)) + abs(quotient(A - n / 2, n)))
    share = quotient(A - n / 2, n)

    def begun(_: Fact) -> Fact:
        p.at_most(0, n, strict=True, by=[few, A])
        scaled = [p.use(positive_part_scales, c=1 / c, u=T) for c in (A, n)]

        def rarely(gap: Fact) -> Fact:
            reasons = scaled, small / A, gap / n, share.plus, size / n
            return p.at_most(*goal, by=reasons)

        def often(gap: Fact) -> Fact:
            return p.at_most(*goal, by=[scaled, size * gap / (A * n), share.plus, (-share).plus])

        return p.split(4 * A, n, rarely, often)

    size = T.plus + (-T).plus
    parts = [(c * u).plus for c in (1, -1) for u in (quotient(T, n), share)]
    p.conclude(p.split(A, 0, lambda _: p.at_most(*goal, by=parts), begun))


@Lemma
def means_stay_near(p: Proof) -> None:
    """If |u − cv| ≤ c, then |u ⊘ n| ≤ c(|v ⊘ n|⁺ + (1 ⊘ n)⁺)."""
    u, v, n, c = p.real("u"), p.real("v"), p.nonnegative("n"), p.nonnegative("c")
    sides = [quotient(p.given_at_most(sign * (u - c * v), c), n) for sign in (1, -1)]
    mean = quotient(v, n)
    parts = [c * part for part in (mean.plus, (-mean).plus)]
    (size,) = p.use(below_positive_part, u=abs(mean))
    goal = abs(quotient(u, n)), c * (abs(mean).plus + quotient(1, n).plus)
    p.conclude(p.split(quotient(u, n), 0, lambda _: p.at_most(*goal, by=[sides, parts, c * size])))


@proof
def markov_limits(p: Proof) -> None:
    """Let the state x start anywhere, and switch with chance 0.01. E sums the errors of the
    forecast 1/2, A counts the stages after a 1, and T sums the errors of 0.99 on those. Almost
    surely E/n tends to 0, A/n to 1/2 and T/A to 0."""
    H = Histories(BITS)
    h, b, start, n = H.any(), BITS.any(), BITS.element("x₀").value, H.each(lambda h: h.length)
    x = p.recursion("x", H, start, lambda x, h, s: s.value)
    with p.induction_on(h, x[h] ** 2, "=", x[h]) as whole:
        pass
    low = p.at_most(0, x[h], by=[whole, x[h] ** 2])
    high = p.at_most(x[h], 1, by=[whole, (1 - x[h]) ** 2])
    stays = b.value * x[h] + (1 - b.value) * (1 - x[h])
    q = p.define("q", ((1 - SWITCH) * stays + SWITCH * (1 - stays)).over(h, b))
    Process(p, q, by=[bit * side for bit in (b.value, (1 - b.value) ** 2) for side in (low, high)])
    E = p.recursion("E", H, 0, lambda E, h, s: E + s.value - HALF)
    A = p.recursion("A", H, 0, lambda A, h, s: A + x[h])
    T = p.recursion("T", H, 0, lambda T, h, s: T + x[h] * (s.value - (1 - SWITCH)))
    with p.induction_on(h, A[h], "=", n[h] / 2 + E[h] + start - x[h]) as counted:
        pass

    # S sums the errors of the true forecasts. Up to the two ends of the path, it is E/50.
    S = (E + 49 * (x - start)) / 50
    for martingale in S, T:
        p.use(strong_law, q=q, S=martingale, K=1, by=[whole, low, high])
    p.use(limit_of_reciprocal, q=q)
    means = []
    for total in E, A - n / 2:
        reasons = counted, low, high, start, (1 - start) ** 2
        near = p.use(means_stay_near, u=total[h], v=S[h], n=n[h], c=50, by=reasons)
        means.append(X := abs(quotient(total, n)))
        Y, Z = abs(quotient(S, n)), quotient(1, n)
        p.conclude(*p.use(limit_of_sum, q=q, X=X, Y=Y, Z=Z, c=50, by=near))

    with p.induction_on(h, 0, "≤", A[h], by=low):
        pass
    with p.induction_on(h, A[h], "≤", n[h], by=high) as few:
        pass
    sides = []
    for sign in 1, -1:
        with p.induction_on(h, sign * T[h], "≤", A[h]) as side:
            signs = low, low * b.value, low * (1 - b.value) ** 2
            p.at_most(sign * T[h.then(b)], A[h.then(b)], by=[side, signs])
        sides.append(side)
    small = p.split(T[h], 0, lambda _: p.at_most(abs(T[h]), A[h], by=sides))
    (score,) = p.use(score_on_half_the_stages, T=T[h], A=A[h], n=n[h], by=[small, few])
    Y, Z = abs(quotient(T, n)), means[1]
    parts = [p.use(below_positive_part, u=each[h]) for each in (Y, Z)]
    p.conclude(*p.use(limit_of_sum, q=q, X=abs(quotient(T, A)), Y=Y, Z=Z, c=4, by=[score, parts]))
