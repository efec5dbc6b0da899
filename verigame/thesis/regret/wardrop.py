"""The theorem of Blum, Even-Dar and Ligett: routing without regret nears a Wardrop equilibrium.

P holds the paths and E the edges, and a[p, e] is 1 if the path uses the edge. The flow f of each
day is any function of the past. The costs are given by their values at the loads that occur.
"""

from fractions import Fraction

from verigame.claims import proof
from verigame.symbolic import STAGES, Fact, Histories, IndexSet, Lemma, Proof, Term, quotient
from verigame.symbolic.library.foundations import maximum_attained
from verigame.symbolic.library.functions import from_squares
from verigame.symbolic.library.limits import limit_by_comparison
from verigame.symbolic.library.processes import any_process
from verigame.thesis.regret.hoffman import below_excess


def _traffic(p: Proof, H: Histories) -> tuple[IndexSet, IndexSet, Term, Term, Term, Term, Term]:
    """The network, the daily flows f and costs c, the total flow F and the users' mean regret R."""
    P, E = p.sets("P E")
    a, f, c = p.nonnegative("a", P, E), p.law("f", H, P), p.real("c", H, E)
    p.given_at_most(a, 1)
    zero = P.each(lambda _: 0)
    F = p.recursion("F", H, zero, lambda F, h, _: F + f[h])
    R = p.recursion("R", H, zero, lambda R, h, _: R + f[h] @ a @ c[h] - a @ c[h])
    return P, E, a, f, c, F, R


def _increasing_and_lipschitz(p: Proof, rise: Term, run: Term, L: Term) -> tuple[Fact, Fact]:
    return p.given_at_most(0, rise * run), p.given_at_most(rise**2, L**2 * run**2)


@Lemma
def cost_of_an_edge(p: Proof) -> None:
    """If an increasing L-Lipschitz cost rises by u over a run v, and |w| ≤ 1, then
    −uw ≤ tLuv + 1/(4t) for each t > 0."""
    u, v, w, L, t = p.real("u"), p.real("v"), p.real("w"), p.nonnegative("L"), p.positive("t")
    increasing, lipschitz = _increasing_and_lipschitz(p, u, v, L)
    short = p.given_at_most(-1, w) * p.given_at_most(w, 1)
    (steep,) = p.use(from_squares, a=u**2, b=L * increasing, by=u**2 * lipschitz)
    slack = t * steep + ((2 * t * u + w) ** 2 + short) / (4 * t)
    p.conclude(p.at_most(-u * w, t * L * u * v + 1 / (4 * t), slack=slack))


@Lemma
def gap_of_a_flow(p: Proof) -> None:
    """Let the flow y have the costs b. Its excess over the cost of a path is bounded by the users'
    regrets, and by a drift that is 0 if y is their mean flow."""
    H = Histories(*p.sets("Ω"))
    P, E, a, f, c, F, R = _traffic(p, H)
    y, b, L, t = p.law("y", P), p.real("b", E), p.nonnegative("L"), p.positive("t")
    h, e, path = H.any(), E.any(), P.any()
    rise, run, w = c[h] - b, f[h] @ a - y @ a, y @ a - a[path]
    regular = _increasing_and_lipschitz(p, rise, run, L)
    loads = y @ a, y @ (1 - a), a, 1 - a
    (edge,) = p.use(cost_of_an_edge, u=rise[e], v=run[e], w=w[e], by=[regular, loads])
    day = (edge + regular[0][e]).over(e).sum()
    drift = (F[h] - h.length * y) @ a @ b
    bound = R[h, path] + t * L * (y @ R[h]) - (t * L + 1) * drift + h.length * E.size / (4 * t)
    with p.induction_on(h, h.length * (w @ b), "≤", bound, by=day) as summed:
        pass
    p.conclude(summed)


@proof
def mean_flow_nears_equilibrium(p: Proof) -> None:
    """Let the edges cost c at each day's flow f, and c̄ at the mean flow f̄, by increasing
    L-Lipschitz functions of the load. Let the users have on average no regret R towards any path.
    (By Fatou's lemma, which is not proved here, that holds if no user has regret.) Then the mean
    cost at f̄, less the cost of the cheapest path, tends to 0."""
    H = (play := any_process(p)).histories
    P, E, a, f, c, F, R = _traffic(p, H)
    h, g, path, k = H.any(), H.any("g"), P.any(), STAGES.any()
    mean = p.define("f̄", quotient(F[h], h.length))
    costs, L = p.nonnegative("c̄", H, E)[h], p.nonnegative("L")
    regular = _increasing_and_lipschitz(p, c[g] - costs, f[g] @ a - mean @ a, L)
    regrets = quotient(R[h], h.length)
    known = p.given_equal(play.limit(regrets[path].over(h)), 1)
    p.instance(a=1, f=Fraction(1, 2), F=lambda h, _: h.length / 2)

    with p.induction_on(h, 0, "≤", F[h]):
        pass
    with p.induction_on(h, F[h].sum(), "=", h.length) as days:
        pass
    p.rewrite(days)
    cheapest = p.use(maximum_attained, u=-a @ costs)
    best, t = cheapest.element("best"), E.size * (k.value + 1) / 4
    gap, total = mean @ a @ costs - (a @ costs).min(), regrets.plus.sum()
    (room,) = p.use(below_excess, u=regrets)
    goal = gap, 1 / (k.value + 1) + (1 + t * L) * total

    def started(_: Fact) -> Fact:
        (summed,) = p.use(gap_of_a_flow, y=mean, b=costs, t=t, by=regular)
        slack = summed[h, best] / h.length + room[best] + t * L * (mean @ room)
        return p.at_most(*goal, slack=slack, by=cheapest)

    bound = p.split(
        h.length, 0, lambda _: p.at_most(*goal, by=[cheapest, a[best] @ costs]), started
    )
    Y, weights = regrets.over(h).T, (1 + t * L).over(k)
    p.conclude(*p.use(limit_by_comparison, X=gap.over(h), Y=Y, c=weights, by=[known, bound]))
