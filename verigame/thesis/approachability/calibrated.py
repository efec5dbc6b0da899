"""The proof that responding to calibrated forecasts approaches a convex set (sections 5.3, 6.1)."""

from verigame.claims import proof
from verigame.symbolic import BITS, Fact, Histories, Index, Lemma, Process, Proof, Term, sqrt
from verigame.symbolic.library.functions import below_positive_part, positive_part_grows
from verigame.symbolic.library.laws import below_sum, cauchy_schwarz
from verigame.symbolic.library.processes import mean_and_root
from verigame.thesis.approachability.plays import mean_of
from verigame.thesis.approachability.rates import blackwell_induction, late_stage
from verigame.thesis.calibration.calibrated_play import gains_are_short, square_below_two, squares
from verigame.thesis.calibration.regret_rates import plays_invariant_law


@Lemma
def forecast_step(p: Proof) -> None:
    """If the forecast has a law that is invariant for R⁺, then against the outcome j a stage adds
    at most 4|L| to the mean of ‖R⁺‖², where R sums the differences of squared errors."""
    L, J = p.sets("L J")
    weights, R, y, j = p.law("λ", L), p.real("R", L, L), p.law("y", L, J), J.element("j")
    invariant = plays_invariant_law(p, weights, R.plus)
    drawn, l, k = L.any(), L.any(), L.any()
    errors = squares(J.identity[j], y)
    near = p.use(square_below_two, μ=y[l], s=j)
    (short,) = p.use(gains_are_short, c=errors, Δ=2, by=near)
    r = L.identity[drawn, l] * (errors[l] - errors[k])
    (grows,) = p.use(positive_part_grows, u=R[l, k], r=r)
    slack = weights @ (grows.over(l, k).sum().over(drawn) + short) + 2 * (invariant @ errors)
    after = weights @ ((R[l, k] + r).plus ** 2).over(l, k).sum().over(drawn)
    p.conclude(p.at_most(after, R.plus.norm2() + 4 * L.size, slack=slack))


@Lemma
def distance_from_regrets(p: Proof) -> None:
    """Forecast l is used w_l times of n, with the squared error e_l, and moves the payoff by v_l.
    If ‖v_l‖² ≤ Λ²e_l, some regret R[l, k] is at least w_l(e_l − δ²), and nz = S + Σ w_l v_l, then
    n²(‖z‖ − 2Λδ)⁺² ≤ Λ²|L|‖R⁺‖²/(2δ²) + 2‖S‖²."""
    L, D = p.sets("L D")
    w, e, v, R = p.nonnegative("w", L), p.real("e", L), p.real("v", L, D), p.real("R", L, L)
    n, slope, delta = p.nonnegative("n"), p.nonnegative("Λ"), p.positive("δ")
    z, S, better, l = p.real("z", D), p.real("S", D), p.choice("k", L, L), L.any()
    counted, total = p.given_equal(w.sum(), n), p.given_equal(n * z, S + w @ v)
    lipschitz = p.given_at_most(v[l].norm2(), slope**2 * e[l])
    regrets = p.given_at_most(w[l] * (e[l] - delta**2), R[l, better(l)])
    p.instance(w=0, n=0, S=0, R=0)
    p.rewrite(counted)

    part, drift = R[l, better(l)].plus, (w @ v).norm2()
    u, (signed,) = part.over(l).sum(), p.use(below_positive_part, u=R[l, better(l)])
    spread = L.sum(lambda k: w[k] * (w @ ((v - v[k]) ** 2).sum(axis=1))) / 2
    slack = spread + n * (w[l] * lipschitz + slope**2 * (regrets + signed)).over(l).sum()
    moved = p.at_most(drift, n * slope**2 * (n * delta**2 + u), slack=slack)
    inner, _ = p.use(cauchy_schwarz, w=1, u=part.over(l), v=1)
    entries = p.use(below_sum, u=R[l].plus ** 2)[0][better(l)].over(l).sum()
    small = p.at_most(u**2, L.size * R.plus.norm2(), slack=inner + L.size * entries)

    bound = slope**2 * L.size * R.plus.norm2() / (2 * delta**2) + 2 * S.norm2()
    slack = 2 * moved + (S - w @ v).norm2() - total @ (n * z + S + w @ v)
    slack += slope**2 * (small + (u - 2 * n * delta**2) ** 2) / (2 * delta**2)
    epsilon, norm = 2 * slope * delta, sqrt(z.norm2())
    squared = p.at_most(n**2 * (z.norm2() - epsilon**2), bound, slack=slack)
    goal = n**2 * (norm - epsilon).plus ** 2, bound

    def outside(gap: Fact) -> Fact:
        return p.at_most(*goal, slack=squared + 2 * n**2 * epsilon * gap)

    p.conclude(p.split(norm, epsilon, lambda _: p.at_most(*goal), outside))


@proof
def responses_approach(p: Proof) -> None:
    """The player draws a forecast y[l] by a law λ, invariant for its regrets R⁺, and a row by
    the response x[l]. Nature draws a lot ω and plays the column j[ω]. The mean c̄ of the points
    ρ(x[l], y[l]) lies in the convex set, so d = ‖ρ̄ − c̄‖ bounds the distance to the set. The
    hypothesis B[h, h] = 0 says that ȳ[l] is the mean outcome under forecast l. That mean is within
    δ of some point of the grid, and ρ is Λ-Lipschitz between it and y[l].
    Then E d_N ≤ 2Λδ + √(K/N), and the excess of d over 2Λδ has a small tail and vanishes."""
    I, J, D, L, lots = p.sets("I J D L Ω")
    H = Histories(L * I * lots)
    h, g, w, l, k = H.any("h"), H.any("g"), H.draws.any(), L.any("l"), L.any("k")
    rho, y, x = p.real("ρ", I, J, D), p.law("y", L, J), p.law("x", L, I)
    M, slope, delta = p.nonnegative("M"), p.nonnegative("Λ"), p.positive("δ")
    weights, nature, column = p.law("λ", H, L), p.law("τ", H, lots), p.choice("j", J, lots)
    mean, nearby = p.real("ȳ", H, L, J), p.choice("k", L, H, L)

    def cell(w: Index) -> tuple[Index, Index, Index]:
        return *w.parts[0].parts, column(w.parts[1])

    def payoff(l: Index, mix: Term) -> Term:
        return mix @ x[l].weigh(rho)

    def under(w: Index, l: Index) -> Term:
        return L.identity[cell(w)[0], l]

    def regrets(R: Term, _: Index, w: Index) -> Term:
        errors = squares(J.identity[cell(w)[2]], y)
        return R + L.each(lambda l: under(w, l) * (errors[l] - errors))

    def surplus(B: Term, _: Index, w: Index) -> Term:
        return B + (under(w, l) * (J.identity[cell(w)[2]] - mean[g, l])).over(g, l)

    forecast, i, j = cell(w)
    law = weights[h, forecast] * x[forecast, i] * nature[h, w.parts[1]]
    play, origin = Process(p, q := p.define("q", law.over(h, w))), D.each(lambda d: 0)
    R = p.recursion("R", H, L.each(lambda l: L.each(lambda k: 0)), regrets)
    B = p.recursion("B", H, J.each(lambda j: 0).over(g, l), surplus)
    earned = mean_of(p, "ρ̄", H, rho[i, j].over(w), origin)
    aimed = mean_of(p, "c̄", H, payoff(forecast, y[forecast]).over(w), origin)
    d = p.define("d", sqrt((earned[h] - aimed[h]).norm2()).over(h))
    K = p.define("K", 2 * (slope * L.size / delta) ** 2 + 2 * M**2)
    error, moved = (mean[h, l] - y[l]).norm2(), payoff(l, mean[h, l] - y[l])
    bounded = p.given_at_most((rho**2).sum(axis=2), M**2)
    invariant = plays_invariant_law(p, weights[h], R[h].plus)
    balanced = p.given_equal(B[h, h], 0)
    grid = p.given_at_most((mean[h, l] - y[nearby(h, l)]).norm2(), delta**2)
    lipschitz = p.given_at_most(moved.norm2(), slope**2 * error)
    # With a lot, Nature can keep to one column, which gives the hypotheses a simple instance.
    vertex = BITS.identity[BITS.no]
    p.instance({"ȳ": vertex}, ρ=0, j=BITS.no, y=vertex)
    N = late_stage(p)

    counts = p.recursion("n", H, L.each(lambda l: 0), lambda n, _, w: n + L.identity[cell(w)[0]])
    noise = rho[i, j] - x[forecast].weigh(rho)[j]
    S = p.recursion("S", H, origin, lambda S, _, v: S + noise.subs(w, v))
    with p.induction_on(h, 0, "≤", counts[h]):
        pass
    with p.induction_on(h, counts[h].sum(), "=", h.length) as counted:
        pass
    gain = counts[h, l] * ((mean[g, l] - y[l]).norm2() - (mean[g, l] - y[k]).norm2())
    with p.induction_on(h, R[h, l, k], "=", gain + 2 * (B[h, g, l] @ (y[k] - y[l]))) as by_means:
        pass
    drift = L.sum(lambda l: payoff(l, counts[h, l] * (mean[g, l] - y[l]) + B[h, g, l]))
    with p.induction_on(h, h.length * (earned[h] - aimed[h]), "=", S[h] + drift) as total:
        pass
    p.rewrite(balanced)
    reasons = counted, total.subs(g, h), lipschitz, counts[h, l] * grid
    here = {"w": counts[h], "e": error.over(l), "v": moved.over(l), "R": R[h], "S": S[h]}
    here |= {"n": h.length, "z": earned[h] - aimed[h]}
    close = by_means.subs(g, h).subs(k, nearby(h, l))
    (covers,) = p.use(distance_from_regrets, here, k=lambda l: nearby(h, l), by=[reasons, close])

    lot = lots.any()
    (step,) = p.use(forecast_step, λ=weights[h], R=R[h], j=column(lot), by=invariant)
    regret, strays = R[h].plus.norm2().over(h), S[h].norm2().over(h)
    first = p.at_most(play.next_mean(regret)[h], regret[h] + 4 * L.size, nature[h] @ step.over(lot))
    spare = q[h] @ (bounded[i, j] + x[forecast].weigh(rho)[j].norm2()).over(w)
    second = p.at_most(play.next_mean(strays)[h], strays[h] + M**2, slack=spare)
    scale, excess = slope**2 * L.size / (2 * delta**2), (d - 2 * slope * delta).plus
    V, grows = scale * regret + 2 * strays, scale * first + 2 * second
    square, tail, limit = p.use(blackwell_induction, V=V, X=excess**2, by=[covers, grows])
    (root,) = p.use(mean_and_root, X=excess, c=sqrt(K / N.value), n=N, by=square)
    slack = root + play.mean((2 * slope * delta - d).plus, N)
    p.conclude(
        p.at_most(play.mean(d, N), 2 * slope * delta + sqrt(K / N.value), slack), tail, limit
    )
