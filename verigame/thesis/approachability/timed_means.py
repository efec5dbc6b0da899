"""The proofs for stages of unequal length: given durations, and the lift of Lemma 2.13."""

from collections.abc import Callable

from verigame.claims import proof
from verigame.symbolic import STAGES, Fact, Index, Lemma, Proof, Term, sqrt
from verigame.symbolic.library.functions import from_squares
from verigame.symbolic.library.laws import cauchy_schwarz
from verigame.symbolic.library.processes import any_process, stages
from verigame.thesis.approachability.b_sets import potential_grows
from verigame.thesis.approachability.plays import (
    RepeatedGame,
    clock,
    mean_of,
    projections,
    timed_mean,
)
from verigame.thesis.approachability.rates import reaches_less_often
from verigame.thesis.approachability.summable import (
    from_means,
    means_converge,
    robbins_siegmund,
    tends_to_infinity,
)


def _timed_play(p: Proof, game: RepeatedGame) -> tuple[Term, Term, Term, Term, Fact]:
    """τ, T, d² and K under Blackwell's strategy, and what one stage adds to the mean of (T d)²."""
    H, h, w, v = game.H, game.H.any("h"), game.H.draws.any(), game.H.draws.any()
    K, pi = p.nonnegative("K"), p.real("π", H, game.D)
    tau, T, z = timed_mean(p, "ρ̄", H, game.cells, game.origin)
    diameter = p.given_at_most((game.cells[w] - game.cells[v]).norm2(), K**2)
    squares, nearest = projections(p, H, z, pi)
    separates = p.given_at_most(T[h.stage] * (game.x[h] @ game.projected(z[h], pi[h])), 0)
    p.instance(ρ=0, π=0, τ=1)
    given = {"q": game.play.law, "ρ": game.cells, "z₀": 0, "z": z, "K": K**2}
    (step,) = p.use(potential_grows, given, by=[nearest, diameter, game.y[h] @ separates])
    return tau, T, squares, K, step


@proof
def timed_rate(p: Proof) -> None:
    """Let stage n + 1 last τ[n], and let the payoffs have the diameter K. If x meets Blackwell's
    condition at the weighted mean, then E d² ≤ K² Q/T², where T sums the τ and Q their squares."""
    game = RepeatedGame(p)
    n, h = STAGES.any("n"), game.H.any()
    tau, T, squares, K, step = _timed_play(p, game)
    Q = p.recursion("Q", STAGES, 0, lambda Q, n: Q + tau[n] ** 2)
    V = (T[h.stage] ** 2 * squares[h]).over(h)
    (mean,) = p.use(stages, q=game.play.law, V=V, b=K**2 * Q, a=1, by=step)
    p.conclude(p.at_most(T[n] ** 2 * game.play.mean(squares, n), K**2 * Q[n], slack=mean[n]))


def _robbins_monro(p: Proof, tau: Term, T: Term) -> tuple[Term, Term, Callable[..., Index]]:
    """The steps a = τ/T, and the hypotheses that Σ a² converges and that T is unbounded."""
    a = p.define("a", STAGES.each(lambda n: tau[n] / T[n.next]))
    p.instance(τ=1, r=lambda n: 2 / (2 * n.value + 1), m=lambda k: k.next, l=lambda k: k)
    r, m = means_converge(p, a**2)
    tends_to_infinity(p, T)
    return a, r, m


@Lemma
def small_steps(p: Proof) -> None:
    """Let Σ (τ/T)² converge and T be unbounded. If a stage adds at most τ²K to the mean of T²X,
    then X ≥ 0 tends to 0 almost surely."""
    H = (play := any_process(p)).histories
    X, K, (tau, T), h = p.nonnegative("X", H), p.nonnegative("K"), clock(p), H.any()
    V, n = (T[h.stage] ** 2 * X[h]).over(h), h.stage
    step = p.given_at_most(play.next_mean(V)[h], V[h] + tau[n] ** 2 * K)
    a, r, m = _robbins_monro(p, tau, T)
    bound = T[n] * X[h] + T[n.next] * K * a[n] ** 2
    slack = (step + T[n] * tau[n] * X[h]) / T[n.next]
    p.at_most(T[n.next] * play.next_mean(X)[h], bound, slack=slack)
    c = (a[n] ** 2).over(h)
    p.conclude(*p.use(robbins_siegmund, from_means(p, play, c, r, m), c=c))


@proof
def timed_limit(p: Proof) -> None:
    """Let a = τ/T be the steps. If Σ a² converges, with the remainders r, and T is unbounded, then
    the distance tends to 0 almost surely."""
    game = RepeatedGame(p)
    tau, T, squares, K, step = _timed_play(p, game)
    _robbins_monro(p, tau, T)
    given = {"q": game.play.law, "X": squares, "K": K**2}
    p.conclude(*p.use(small_steps, given, by=step))


@proof
def steps_measure_time(p: Proof) -> None:
    """The sum A of the steps a is at most T/τ[0]. So T is unbounded if Σ a = ∞."""
    (tau, T), n = clock(p), STAGES.any("n")
    with p.induction_on(n, tau[STAGES.first], "≤", T[n.next]) as long:
        pass
    A = p.recursion("A", STAGES, 0, lambda A, n: A + tau[n] / T[n.next])
    with p.induction_on(n, tau[STAGES.first] * A[n], "≤", T[n]) as bound:
        p.at_most(tau[STAGES.first] * A[n.next], T[n.next], slack=bound + long * tau[n] / T[n.next])
    p.conclude(bound)


@Lemma
def along_a_ray(p: Proof) -> None:
    """If ‖z‖² ≤ B, then ‖u + αz‖² ≤ (1 + B)(‖u‖² + α²)."""
    (D,) = p.sets("D")
    u, z, alpha, B = p.real("u", D), p.real("z", D), p.real("α"), p.real("B")
    short, (inner, _) = p.given_at_most(z.norm2(), B), p.use(cauchy_schwarz, w=1, v=z)
    slack = short * (u.norm2() + alpha**2) + inner + (u @ z - alpha) ** 2
    p.at_most((u + alpha * z).norm2(), (1 + B) * (u.norm2() + alpha**2), slack=slack)


@proof
def lifted_distances(p: Proof) -> None:
    """Let (R, t) be the mean of the lifted payoffs (τρ, τ), π a point of E nearest to R/t, and
    (R′, t′) a point of Ê nearest to (R, t). So R′/t′ lies in E, and (tπ, t) in Ê. Then the
    distances d to E and d̂ to Ê bound each other on every path, in the mean and in the tail. So a
    strategy approaches either set if and only if it approaches the other."""
    game = RepeatedGame(p)
    H, D, h, w = game.H, game.D, game.H.any("h"), game.H.draws.any()
    (M, bounded), tau = game.bounded(p), p.positive("τ", game.I, game.J)
    low, high = p.positive("τ₀"), p.positive("τ₁")
    longer, shorter = p.given_at_most(low, tau)[w.parts], p.given_at_most(tau, high)[w.parts]
    lasts, rho, n, after = tau[w.parts], game.cells[w], h.length, h.then(w)
    R = mean_of(p, "R", H, (lasts * rho).over(w), game.origin)
    t = mean_of(p, "t", H, lasts.over(w), low)
    with p.induction_on(h, low, "≤", t[h]) as above:
        p.at_most(low, t[after], slack=(n * above + longer) / (n + 1))
    with p.induction_on(h, t[h], "≤", high, by=[longer, shorter]) as below:
        p.at_most(t[after], high, slack=(n * below + shorter) / (n + 1))
    p.at_most(0, t[h], strict=True, slack=above + low)
    with p.induction_on(h, R[h].norm2(), "≤", M**2 * t[h] ** 2) as inside:
        cross = inside * lasts / t[h] + lasts * t[h] * bounded[w.parts]
        cross += lasts * (R[h] - t[h] * rho).norm2() / t[h]
        slack = (n**2 * inside + n * cross + lasts**2 * bounded[w.parts]) / (n + 1) ** 2
        p.at_most(R[after].norm2(), M**2 * t[after] ** 2, slack=slack)

    pi, S, s = p.real("π", H, D), p.real("R′", H, D), p.positive("t′", H)
    z, in_range = R[h] / t[h], p.given_at_most(low, s)[h]
    d = p.define("d", sqrt((z - pi[h]).norm2()).over(h))
    lifted = p.define("d̂", sqrt((R[h] - S[h]).norm2() + (t[h] - s[h]) ** 2).over(h))
    nearest = p.given_at_most(d[h] ** 2, (z - S[h] / s[h]).norm2())
    nearest_lifted = p.given_at_most(lifted[h] ** 2, (R[h] - t[h] * pi[h]).norm2())
    p.instance({"τ₀": 1, "τ₁": 1, "R′": 0, "t′": 1}, ρ=0, τ=1, π=0)

    ray = {"u": R[h] - S[h], "z": z, "α": s[h] - t[h], "B": M**2}
    (gap,) = p.use(along_a_ray, ray, by=inside / t[h] ** 2)
    slack = gap + s[h] ** 2 * nearest + (in_range * (s[h] + low)) * d[h] ** 2
    slack += 2 * M * lifted[h] ** 2
    (first,) = p.use(from_squares, a=d[h], b=(1 + M) / low * lifted[h], by=slack / low**2)
    slack = nearest_lifted + below * (high + t[h]) * d[h] ** 2
    (second,) = p.use(from_squares, a=lifted[h], b=high * d[h], by=slack)
    p.conclude(above, below, first, second)
    N, _ = STAGES.element("N"), p.positive("η")
    for fact, X, c, Y in (first, d, (1 + M) / low, lifted), (second, lifted, high, d):
        means = game.play.mean(X, N), c * game.play.mean(Y, N)
        p.conclude(p.at_most(*means, slack=game.play.mean(fact.over(h), N)))
        p.conclude(*p.use(reaches_less_often, q=game.play.law, X=X, Y=Y, c=c, N=N, by=fact))


@proof
def lift_is_convex(p: Proof) -> None:
    """A mixture (R̄, t̄) of points (R, t) has its time in their range, and its ratio R̄/t̄ is a
    mixture, with the weights μ, of their ratios. So Ê is convex if E is."""
    L, D = p.sets("L D")
    weights, R, t = p.law("λ", L), p.real("R", L, D), p.positive("t", L)
    low, high = p.positive("τ₀"), p.positive("τ₁")
    above, below = p.given_at_most(low, t), p.given_at_most(t, high)
    total, time = p.define("R̄", weights @ R), p.define("t̄", weights @ t)
    long = p.at_most(low, time, slack=weights @ above)
    p.at_most(0, time, strict=True, slack=long + low)
    mu = p.define("μ", weights * t / time)
    p.conclude(long, p.at_most(time, high, slack=weights @ below))
    p.conclude(p.at_most(0, mu), p.equal(mu.sum(), 1))
    p.conclude(p.equal(total / time, L.sum(lambda l: mu[l] * (R[l] / t[l]))))
