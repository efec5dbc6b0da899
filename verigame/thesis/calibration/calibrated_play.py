"""Playing an invariant law of the positive regrets is calibrated: on grids, diagrams and graphs.

A history lists the type and the state of each stage. The forecaster's σ and Nature's τ are any laws
that depend on it. R sums the regrets, so it has the same invariant laws as their mean Ū.
"""

from typing import NamedTuple

from verigame.claims import proof
from verigame.symbolic import Fact, Histories, Index, IndexSet, Lemma, Proof, Term, quotient
from verigame.symbolic.library.foundations import below_maximum
from verigame.symbolic.library.laws import below_sum, cauchy_schwarz
from verigame.symbolic.proof import Facts
from verigame.symbolic.terms import Operand
from verigame.thesis.calibration.norm_tails import any_confidence, any_stage
from verigame.thesis.calibration.regret_rates import (
    internal_confidence,
    internal_rates,
    plays_invariant_law,
    regrets_of,
    two_players,
)


def squares(point: Term, sites: Term) -> Term:
    """The squared distance from the point to each site."""
    return ((point - sites) ** 2).sum(axis=1)


@Lemma
def mean_times_count(p: Proof) -> None:
    """If |T| ≤ BN, then N(T ⊘ N) = T, even for N = 0."""
    T, N, B = p.real("T"), p.nonnegative("N"), p.nonnegative("B")
    bounds = p.given_at_most(-B * N, T), p.given_at_most(T, B * N)
    p.conclude(p.split(N, 0, lambda none: p.equal(N * quotient(T, N), T, by=[bounds, B * none])))


class Tally(NamedTuple):
    """For each type: the number N of its stages, the sum T of their outcomes, and their mean s̄.
    `product` is the fact N s̄ = T."""

    number: Term
    total: Term
    mean: Term
    product: Term


def tally(p: Proof, H: Histories, outcomes: Term, B: Operand, bounds: tuple[Term, Term]) -> Tally:
    """Sort the outcomes[h, s] by type. `bounds` are the facts −B ≤ outcomes and outcomes ≤ B."""
    L, D = IndexSet(H.draws.sort.args[0]), IndexSet(outcomes.sorts[-1])
    h, w, l, d = H.any(), H.draws.any(), L.any(), D.any()

    def typed(values: Term, h: Index, w: Index) -> Term:
        return L.each(lambda l: L.identity[w.parts[0], l] * values[h, w.parts[1]])

    N = p.recursion("N", H, L.each(lambda l: 0), lambda N, h, w: N + L.identity[w.parts[0]])
    zero = L.each(lambda l: D.each(lambda d: 0))
    T = p.recursion("T", H, zero, lambda T, h, w: T + typed(outcomes, h, w))
    with p.induction_on(h, 0, "≤", N[h, l]):
        pass
    sides = []
    for sign, bound in zip((-1, 1), bounds, strict=True):
        with p.induction_on(h, sign * T[h, l, d], "≤", B * N[h, l]) as side:
            after = sign * T[h.then(w), l, d], B * N[h.then(w), l]
            p.at_most(*after, slack=side + typed(bound, h, w)[l, d])
        sides.append(side)
    mean = p.define("s̄", quotient(T[h, l], N[h, l]).over(h, l))
    (product,) = p.use(mean_times_count, T=T[h, l, d], N=N[h, l], B=B, by=sides)
    return Tally(N, T, mean, product.over(h, l, d))


def tally_states(p: Proof, H: Histories, S: IndexSet) -> Tally:
    """The tally of the states, each seen as a vertex of Δ(S)."""
    vertices = H.each(lambda h: S.identity)
    return tally(p, H, vertices, 1, (1 + vertices, (1 - vertices) ** 2))


class Rates(NamedTuple):
    """The conclusions of `internal_rates`: E‖Ū⁺‖², E‖Ū⁺‖, E max Ū, the two tails, and the limit."""

    square: Fact
    norm: Fact
    largest: Fact
    norm_tail: Fact
    largest_tail: Fact
    limit: Fact


class _Forecasting:
    """The play of σ against τ, in the proof `p`."""

    def __init__(self, p: Proof) -> None:
        self.p, (self.L, self.S) = p, p.sets("L S")
        play, self.sigma, _ = two_players(p, self.L, self.S)
        self.H = play.histories

    def match(self, costs: Term, edges: Term | None = None) -> None:
        """Sum the regrets for the costs[h, s, l], and let σ play an invariant law of their
        excess."""
        p, L, h = self.p, self.L, self.H.any()
        zero = L.each(lambda l: L.each(lambda k: 0))
        R = p.recursion("R", self.H, zero, lambda R, h, w: R + regrets_of(costs[h], edges, w))
        rates = R[h].plus if edges is None else edges * R[h].plus
        self.balance = plays_invariant_law(p, self.sigma[h], rates)
        self.R, self.costs, self.edges = R, costs, edges

    def score(self, seen: Tally, mu: Term) -> tuple[Term, Term]:
        """Define Ū[l, k] = f(l)(‖s̄(l) − μ(l)‖² − ‖s̄(l) − μ(k)‖²), on edges. Show that it is
        R/n."""
        p, h, l, k = self.p, self.H.any(), self.L.any("l"), self.L.any("k")
        edge = 1 if self.edges is None else self.edges[l, k]
        # A difference of squared distances is affine in the outcome.
        level, slope = edge * (mu[l].norm2() - mu[k].norm2()), 2 * edge * (mu[l] - mu[k])
        affine = seen.number[h, l] * level - seen.total[h, l] @ slope
        with p.induction_on(h, self.R[h, l, k], "=", affine) as summed:
            pass
        gap = (seen.mean[h, l] - mu[l]).norm2() - (seen.mean[h, l] - mu[k]).norm2()
        value = p.define("f", quotient(seen.number[h], h.length).over(h))[h, l] * gap
        U = p.define("Ū", (value if self.edges is None else edge * value).over(h, l, k))
        using = -quotient(summed + seen.product[h, l] @ slope, h.length)
        return U, p.equal(U[h, l, k], quotient(self.R[h, l, k], h.length), using=using)

    def rates(self, mean: Term, K: Term, by: Facts) -> Rates:
        """The bounds on the mean regrets, if no stage's regrets have a square above K."""
        p, edges = self.p, 1 if self.edges is None else self.edges
        n = any_stage(p)
        p.positive("η")
        values = {"R": self.R, "Z": mean, "c": self.costs, "G": edges, "K": K, "N": n}
        return Rates(*p.use(internal_rates, values, by=[self.balance, by]))


@Lemma
def square_below_two(p: Proof) -> None:
    """A law is within √2 of each vertex."""
    mu, s = p.law("μ", S := p.sets("S")[0]), S.element("s")
    slack = 2 * mu[s] + mu @ (1 - S.identity) ** 2 @ mu
    p.at_most((S.identity[s] - mu).norm2(), 2, slack=slack)


@Lemma
def gains_are_short(p: Proof) -> None:
    """If the costs c lie in [0, Δ], then Σ_k (c_l − c_k)² ≤ (L − 1)Δ²."""
    c, span, l = p.nonnegative("c", L := p.sets("L")[0]), p.real("Δ"), L.any()
    below = p.given_at_most(c, span)
    room = (below + c[l]) * (c + below[l]) * (1 - L.identity[l]) ** 2
    p.at_most((c[l] - c).norm2(), (L.size - 1) * span**2, slack=room.sum())


def _state_costs(game: _Forecasting, mu: Term) -> Term:
    return game.H.each(lambda h: game.S.each(lambda s: squares(game.S.identity[s], mu)))


@proof
def calibrated_on_a_grid(p: Proof) -> None:
    """On a grid μ of L laws, let σ play an invariant law of the positive regrets. Against every τ,
    E‖Ū_n⁺‖² ≤ 4(L − 1)/n and E max Ū_n ≤ 2√((L − 1)/n). From stage n on, max Ū reaches η with
    chance at most 8(L − 1)/(η²n). Almost surely its limsup is at most 0: σ is calibrated."""
    game = _Forecasting(p)
    L, S, mu = game.L, game.S, p.law("μ", game.L, game.S)
    game.match(_state_costs(game, mu))
    U, is_mean = game.score(tally_states(p, game.H, S), mu)
    near = p.use(square_below_two, μ=mu[L.any()])
    short = p.use(gains_are_short, c=squares(S.identity[S.any()], mu), Δ=2, by=near)
    rates = game.rates(U, 4 * (L.size - 1), [is_mean, short, p.use(below_sum, I=L, u=1)])
    p.conclude(rates.square, rates.largest, rates.largest_tail, rates.limit)


def _on_a_diagram(p: Proof) -> tuple[_Forecasting, Term, Term, Fact]:
    """The play on any sites and weights, its mean regrets Ū, M² = max ‖U‖², and that ‖U‖² ≤ M²."""
    game = _Forecasting(p)
    L, S, h = game.L, game.S, game.H.any()
    mu, omega, l, s = p.real("μ", L, S), p.real("ω", L), L.any(), S.any()
    powers = p.define("pow", S.each(lambda s: squares(S.identity[s], mu) - omega))
    game.match(game.H.each(lambda h: powers))
    U = p.define("Ū", quotient(game.R[h], h.length).over(h))
    sizes = (powers[s, l] - powers[s]).norm2().over(s, l)
    K = p.define("M²", sizes.max())
    tops = p.use(below_maximum, u=sizes[s]), p.use(below_maximum, u=sizes.max(axis=1))
    short = p.at_most(sizes[s, l], K, by=tops)
    p.at_most(0, K, slack=(short + sizes[s, l]).subs(s, S.first).subs(l, L.first))
    return game, U, K, short


@proof
def calibrated_on_a_diagram(p: Proof) -> None:
    """For any sites μ and weights ω, let σ play an invariant law of the positive regrets for the
    powers. Against every τ, E‖Ū_n⁺‖² ≤ M²/n and E‖Ū_n⁺‖ ≤ M/√n, where M² = max ‖U‖². From stage n
    on, ‖Ū⁺‖ reaches η with chance at most 2M²/(η²n). Almost surely limsup max Ū ≤ 0."""
    game, U, K, short = _on_a_diagram(p)
    rates = game.rates(U, K, short)
    p.conclude(rates.square, rates.norm, rates.norm_tail, rates.limit)


@proof
def calibrated_with_confidence(p: Proof) -> None:
    """For any sites and weights, and any K > 0 with max ‖U‖ ≤ K, playing an invariant law of the
    positive regrets gives ‖Ū_n⁺‖ < K√(2 ln(2/δ)/n) with chance at least 1 − δ."""
    game, U, largest, short = _on_a_diagram(p)
    above = p.given_at_most(largest, p.positive("K") ** 2)
    any_stage(p)
    any_confidence(p)
    reasons = game.balance, short, above
    p.conclude(*p.use(internal_confidence, Z=U, c=game.costs, G=1, by=reasons))


@Lemma
def distance_below(p: Proof) -> None:
    """Points with coordinates in [−B, B] have a squared distance of at most 4B² a coordinate."""
    (D,) = p.sets("D")
    a, b, B = p.real("a", D), p.real("b", D), p.real("B")
    (low, high), (floor, top) = ((p.given_at_most(-B, u), p.given_at_most(u, B)) for u in (a, b))
    p.at_most((a - b).norm2(), 4 * B**2 * D.size, slack=(low + top) @ (high + floor))


@proof
def calibrated_on_bounded_outcomes(p: Proof) -> None:
    """Playing an invariant law of the positive regrets is calibrated for any points μ of R^D and
    any bounded outcomes a, which may depend on the past and on Nature's draw."""
    game, (D,) = _Forecasting(p), p.sets("D")
    L, H, h, s = game.L, game.H, game.H.any(), game.S.any()
    mu, a, B = p.real("μ", L, D), p.real("a", H, game.S, D), p.nonnegative("B")
    bounds = p.given_at_most(-B, a), p.given_at_most(a, B)
    inside = p.given_at_most(-B, mu), p.given_at_most(mu, B)
    game.match(costs := squares(a[h, s], mu).over(h, s))
    U, is_mean = game.score(tally(p, H, a, B, bounds), mu)
    span = 4 * B**2 * D.size
    near = p.use(distance_below, a=a[h, s], b=mu[L.any()], by=[bounds, inside])
    short = p.use(gains_are_short, c=costs[h, s], Δ=span, by=near)
    several = span**2 * p.use(below_sum, I=L, u=1)[0]
    rates = game.rates(U, (L.size - 1) * span**2, [is_mean, short, several])
    p.conclude(rates.largest, rates.largest_tail, rates.limit)


@Lemma
def gain_on_an_edge(p: Proof) -> None:
    """For laws a and b and a vertex e, (‖e − a‖² − ‖e − b‖²)² ≤ 8‖a − b‖²."""
    a, b, s = p.law("a", S := p.sets("S")[0]), p.law("b", S), S.element("s")
    e = S.identity[s]
    across, near = 2 * e - a - b, [p.use(square_below_two, μ=law, s=s) for law in (a, b)]
    short = p.at_most(across.norm2(), 8, slack=(a - b).norm2(), by=near)
    product, _ = p.use(cauchy_schwarz, w=1, u=b - a, v=across)
    gain = (e - a).norm2() - (e - b).norm2()
    p.conclude(p.at_most(gain**2, 8 * (a - b).norm2(), slack=product + (a - b).norm2() * short))


@proof
def calibrated_on_a_graph(p: Proof) -> None:
    """Let G be 1 on the edges of a graph of laws and 0 elsewhere, with at most V edges from each
    law, each at most δ long. Let σ play an invariant law of the positive regrets along the edges.
    Against every τ, E‖Ū_n⁺‖² ≤ 8δ²V/n and E max Ū_n ≤ δ√(8V/n). From stage n on, ‖Ū⁺‖ and max Ū
    each reach η with chance at most 16δ²V/(η²n). Almost surely limsup max Ū ≤ 0."""
    game = _Forecasting(p)
    L, S, l, k, s = game.L, game.S, game.L.any("l"), game.L.any("k"), game.S.any()
    mu, G, V, delta = p.law("μ", L, S), p.real("G", L, L), p.nonnegative("V"), p.real("δ_G")
    marks, degree = p.given_equal(G**2, G), p.given_at_most(G[l].sum(), V)
    length = p.given_at_most(G[l, k] * (mu[l] - mu[k]).norm2(), delta**2)
    game.match(costs := _state_costs(game, mu), G)
    U, is_mean = game.score(tally_states(p, game.H, S), mu)
    (gain,) = p.use(gain_on_an_edge, a=mu[l], b=mu[k], s=s)
    regret = G[l, k] * (costs[game.H.first, s, l] - costs[game.H.first, s, k])
    spare = 8 * (G[l, k] * (mu[l] - mu[k]).norm2() - delta**2) * marks[l, k]
    slack = G[l, k] ** 2 * (gain + 8 * length) + spare
    each = p.at_most(regret**2, 8 * delta**2 * G[l, k], slack=slack)
    short = each.over(k).sum() + 8 * delta**2 * degree
    rates = game.rates(U, 8 * delta**2 * V, [is_mean, short])
    p.conclude(rates.square, rates.largest, rates.norm_tail, rates.largest_tail, rates.limit)
