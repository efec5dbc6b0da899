"""The regret by type of internal regret matching on unbiased estimates, for any kind of signal.

Each type k has a hidden score u_k, and a stage of type l pays f, whose mean is at least u_l less a
cost. The regret T[l, k] sums u_k − f over the stages of type l. It is at most the sum of the costs,
the estimated gains, the noise of those estimates, and the noise of the payoffs. The last three meet
Blackwell's condition.
"""

from verigame.symbolic import (
    STAGES,
    Histories,
    Index,
    Lemma,
    Proof,
    Term,
    exp,
    indicator,
    quotient,
    sqrt,
)
from verigame.symbolic.indices import pair
from verigame.symbolic.library.foundations import below_maximum
from verigame.symbolic.library.functions import from_squares
from verigame.symbolic.library.limits import limit_of_multiple
from verigame.thesis.signals.largest_sum import (
    largest_limit,
    largest_mean,
    limit_below_sum,
    root_limit,
)
from verigame.thesis.signals.largest_sum_tails import (
    before,
    either_event,
    largest_tail,
    largest_tail_by_variance,
)
from verigame.thesis.signals.typed_play import (
    flattened,
    given_invariant,
    matrix_below,
    sums_by_type,
    typed_process,
)


@Lemma
def noise_of_estimates(p: Proof) -> None:
    """If g has the mean m, then g − m has a mean square below that of g, and
    ‖g − m‖² ≤ 2‖g‖² + 2 E‖g‖²."""
    W, L = p.sets("W L")
    kappa, g, m, w = p.law("κ", W), p.real("g", W, L), p.real("m", L), W.any()
    unbiased = p.given_equal(kappa @ g, m) @ m
    squares, noise = (g**2).sum(axis=1), ((m - g) ** 2).sum(axis=1)
    p.at_most(kappa @ noise, kappa @ squares, by=[unbiased, m.norm2()])
    reasons = unbiased, kappa @ noise, (m + g[w]).norm2()
    p.at_most(noise[w], 2 * squares[w] + 2 * (kappa @ squares), by=reasons)


@Lemma
def noise_of_payoffs(p: Proof) -> None:
    """If f lies in an interval of length Δ, its variance is at most Δ²/4, and it is within Δ of its
    mean."""
    (W,) = p.sets("W")
    kappa, f, least, span = p.law("κ", W), p.real("f", W), p.real("m"), p.real("Δ")
    low, high, noise = p.given_at_most(least, f), p.given_at_most(f, least + span), kappa @ f - f
    slack = kappa @ (low * high) + (kappa @ f - least - span / 2) ** 2
    p.at_most(kappa @ noise**2, span**2 / 4, slack)
    p.at_most(noise**2, span**2, slack=(kappa @ high + low) * (kappa @ low + high))


class _Parts:
    """Declares the setting in a proof, and splits the regret into its parts.

    `sums` are the three that meet Blackwell's condition, by the facts in `conditions`. `below` is
    the fact that the regret is at most their maxima and the sum B of the costs.
    """

    def __init__(self, p: Proof) -> None:
        L, W = p.sets("L W")
        H = Histories(L * W)
        h, l, _ = self.indices = H.any(), L.any("l"), W.any("w")
        theta, kappa = self.theta, self.kappa = p.law("θ", H, L), p.law("κ", H, L, W)
        self.play = typed_process(p, H, theta, lambda h, l, w: kappa[h, l, w])
        u, g, f = p.real("u", H, L), p.real("g", H, L, W, L), p.real("f", H, L, W)
        B, least, span = p.nonnegative("B", STAGES), p.real("m"), p.positive("Δ")
        G = sums_by_type(p, "G", H, L, lambda h, l, w: g[h, l, w])
        T = sums_by_type(p, "T", H, L, lambda h, l, w: u[h] - f[h, l, w])
        cost = p.given_at_most(B[h.stage], B[h.stage.next])
        paid = p.given_at_most(u[h, l], kappa[h, l] @ f[h, l] + cost).over(l)
        unbiased = p.given_equal(kappa[h, l] @ g[h, l], u[h] - u[h, l]).over(l)
        bounded = p.given_at_most(least, f), p.given_at_most(f, least + span)
        invariant = given_invariant(p, H, theta, G)[h]

        N = sums_by_type(p, "N", H, L, lambda h, l, w: u[h] - u[h, l] - g[h, l, w])
        P = sums_by_type(p, "P", H, L, lambda h, l, w: kappa[h, l] @ f[h, l] - f[h, l, w])
        self.sums = flattened(H, L * L, G), flattened(H, L * L, N), P
        fair = [theta[h] @ (unbiased * each[h].plus).sum(axis=1) for each in (G, N)]
        self.conditions = [*fair, invariant @ u[h]]

        a, k, d = L.any("a"), L.any("k"), H.draws.any()
        own, parts = L.identity[a, d.parts[0]], G[h, a, k] + N[h, a, k] + P[h, a] + B[h.stage]
        step = own * paid[d.parts[0]] + (1 - own) ** 2 * cost
        with p.induction_on(h, T[h, a, k], "≤", parts) as split:
            p.at_most(T[h.then(d), a, k], parts.subs(h, h.then(d)), slack=split + step)
        self.largest = [each.max(axis=1) for each in self.sums]
        entries = zip(self.sums, (pair(a, k), pair(a, k), a), strict=True)
        tops = [p.use(below_maximum, u=each[h])[0][at] for each, at in entries]
        total = sum(each[h] for each in self.largest) + B[h.stage]
        entry = p.at_most(T[h, a, k], total, by=[split, tops])
        self.below = p.use(matrix_below, u=T[h], c=total, by=entry)[0].over(h)
        self.regret, self.costs, self.span = H.each(lambda h: T[h].max()), B, span

        self.squares = (g[h, l] ** 2).sum(axis=1)
        at = {"κ": kappa[h, l], "g": g[h, l], "m": u[h] - u[h, l]}
        self.estimates = p.use(noise_of_estimates, at, by=unbiased)
        self.payoffs = p.use(noise_of_payoffs, κ=kappa[h, l], f=f[h, l], by=bounded)

    def moments(self, moment: Term, weight: Term | int = 1) -> list[Term]:
        """Bound the mean square step of each sum, given that of the estimates of each type."""
        h, l, _ = self.indices
        facts = moment, weight * self.estimates[0], weight * self.payoffs[0]
        return [self.theta[h] @ fact.over(l) for fact in facts]

    def lengths(self, short: Term, weight: Term | int = 1) -> list[Term]:
        """Bound the length of the steps of each sum, given that of each estimate."""
        h, l, w = self.indices
        mean = self.kappa[h, l] @ short.over(w)
        return [short, mean, weight * self.estimates[1][w], weight * self.payoffs[1][w]]

    def union(self, p: Proof, level: Term, n: Index) -> Term:
        """The fact that at stage n the regret reaches 3·level + B only if a part reaches level."""
        h = self.indices[0]
        first, second, third = (each[h] for each in self.largest)
        x = self.regret[h] - self.costs[h.stage]
        rest = p.use(either_event, x=second + third, y=second, z=third, a=level, b=level)
        at = {"x": x, "y": first, "z": second + third, "a": level, "b": 2 * level}
        whole = p.use(either_event, at, by=self.below[h])
        return self.play.mean((whole[0] + rest[0]).over(h), n)


@Lemma
def regret_in_mean(p: Proof) -> None:
    """If v sums the mean squares of the estimates, then E max T_n ≤ 2√v_n + B_n + Δ√n/2."""
    parts, v, n = _Parts(p), p.nonnegative("v", STAGES), STAGES.any("n")
    (h, l, _), play, span = parts.indices, parts.play, parts.span
    moment = p.given_at_most(parts.kappa[h, l] @ parts.squares, v[h.stage.next] - v[h.stage])
    reasons = parts.conditions, parts.moments(moment)
    variances = v, v, (span**2 * n.value / 4).over(n)
    each = zip(parts.sums, variances, strict=True)
    means = [p.use(largest_mean, R=R, v=variance, by=reasons) for R, variance in each]
    root = p.use(from_squares, a=sqrt(variances[2][n]), b=span * sqrt(n.value) / 2)
    bound = 2 * sqrt(v[n]) + parts.costs[n] + span * sqrt(n.value) / 2
    below = play.mean(parts.below, n)
    p.conclude(p.at_most(play.mean(parts.regret, n), bound, by=[means, root, below]))


@Lemma
def regret_in_the_limit(p: Proof) -> None:
    """If at stage n the mean square of the estimates and the growth of B² are at most K√n, then
    limsup max T_n/n ≤ 0 almost surely."""
    parts, K = _Parts(p), p.nonnegative("K")
    (h, l, _), B, span = parts.indices, parts.costs, parts.span
    root = sqrt(h.length + 1)
    moment = p.given_at_most(parts.kappa[h, l] @ parts.squares, K * root)
    slow = p.given_at_most(B[h.stage.next] ** 2, B[h.stage] ** 2 + K * root)
    start = p.given_at_most(B[STAGES.first] ** 2, 0)
    (late,) = p.use(from_squares, a=1, b=root)
    reasons = parts.conditions, parts.moments(moment), span**2 * late
    total = sqrt(B[h.stage] ** 2).over(h)
    known = p.use(root_limit, V=(B[h.stage] ** 2).over(h), by=[slow, start])
    for R, largest in zip(parts.sums, parts.largest, strict=True):
        part = p.use(largest_limit, R=R, K=K + span**2, by=reasons)
        known = p.use(limit_below_sum, X=total + largest, Y=total, Z=largest, by=[known, part])
        total += largest
    (costs,) = p.use(from_squares, a=B[h.stage], b=sqrt(B[h.stage] ** 2))
    X, Y = (quotient(each[h], h.length).over(h) for each in (parts.regret, total))
    below = quotient(1, h.length) * (parts.below[h] + costs)
    p.conclude(*p.use(limit_of_multiple, X=X, Y=Y, c=1, by=[known, below]))


@Lemma
def regret_tail(p: Proof) -> None:
    """If Δ and the lengths of the estimates are at most b, then max T_n reaches
    12b√n (1 + a) + B_n with chance at most 3 exp(−a²)."""
    parts, b, a, n = _Parts(p), p.positive("b"), p.nonnegative("a"), STAGES.element("n")
    short = p.given_at_most(parts.squares[parts.indices[2]], b**2)
    reasons = parts.conditions, parts.lengths(short), p.given_at_most(parts.span**2, b**2)
    p.given_at_most(0, n.value, strict=True)
    tails = [p.use(largest_tail, R=R, b=2 * b, by=reasons) for R in parts.sums]
    level = 4 * b * sqrt(n.value) * (1 + a)
    far = parts.play.mean(indicator(3 * level + parts.costs[n], parts.regret), n)
    p.conclude(p.at_most(far, 3 * exp(-(a**2)), by=[tails, parts.union(p, level, n)]))


@Lemma
def regret_tail_by_variance(p: Proof) -> None:
    """If Δ and the lengths of the first n estimates are at most b ≤ c/2, and their squares have
    means of at most c²/n, then max T_n reaches 6c + 18ca + 24ba² + B_n with chance at most
    3 exp(−a²)."""
    parts, b, c, a = _Parts(p), p.positive("b"), p.positive("c"), p.positive("a")
    (h, l, w), span, n = parts.indices, parts.span, STAGES.element("n")
    p.given_at_most(0, n.value, strict=True)
    on = before(h, n)
    short = p.given_at_most(on * parts.squares[w], b**2)
    moment = p.given_at_most(on * (parts.kappa[h, l] @ parts.squares), c**2 / n.value)
    small = p.given_at_most(span**2, b**2), p.given_at_most(span**2, c**2 / n.value)
    wide, off = p.given_at_most(2 * b, c), (1 - on) ** 2 * span**2
    reasons = parts.conditions, parts.lengths(short, on), parts.moments(moment, on)
    tails = [
        p.use(largest_tail_by_variance, R=R, b=2 * b, by=[reasons, small, wide, off])
        for R in parts.sums
    ]
    level = 2 * c + 6 * c * a + 8 * b * a**2
    far = parts.play.mean(indicator(3 * level + parts.costs[n], parts.regret), n)
    p.conclude(p.at_most(far, 3 * exp(-(a**2)), by=[tails, parts.union(p, level, n)]))
