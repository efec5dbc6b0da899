"""The worst-case evaluation W: Assumption 6.15, Corollary 6.19, Propositions 6.18, 6.20, 6.25."""

import math
from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.analysis import Flags
from verigame.analysis.signals.constants import (
    payoff_lipschitz_squared,
    worst_case_lipschitz_squared,
)
from verigame.claims import Claim, Evidence, Example, Grade, certificate, erratum, for_all, proof
from verigame.model.catalog import GAMES
from verigame.model.grids import simplex_grid
from verigame.model.numbers import Exact
from verigame.symbolic import Proof, Term, minimum
from verigame.symbolic.terms import term
from verigame.thesis.signals.consistency_from_calibration import external_from_internal
from verigame.thesis.signals.shared_checks import graph_game, random_game, worst_on_graph


def _squared(vector: Exact) -> Fraction:
    return Fraction((vector**2).sum())


def _above_root(square: Fraction) -> Fraction:
    """A rational just above the square root."""
    return Fraction(math.isqrt(math.ceil(square * 10**4)) + 1, 100)


@for_all(20)
def lipschitz(t: Example) -> None:
    """On random games, W is the least payoff at the vertices of the fibre. Extended by projection,
    it moves no faster than the computed constants allow, in μ and in x."""
    game = random_game(t, 3)
    flags, (x, z), points = Flags(game), t.law(2, game.actions), t.law(2, game.actions, 2)
    mu, nu = map(flags.nearest, points)
    worst, slope = flags.worst_case(x, mu), worst_case_lipschitz_squared(game)
    t.equal(worst, min(flags.compatible(x, mu))[0])
    t.at_most(_squared(mu.exact - nu.exact), _squared(points[0] - points[1]))
    t.at_most((worst - flags.worst_case(x, nu)) ** 2, slope * _squared(mu.exact - nu.exact))
    in_x = payoff_lipschitz_squared(game)[0]
    t.at_most((worst - flags.worst_case(z, mu)) ** 2, in_x * _squared(x - z))
    moves = worst != flags.worst_case(x, nu)
    t.reach("a change of W, from a point outside the flags", moves and points[0] not in flags)


@certificate
def steepest_pieces(t: Evidence) -> None:
    """In label-efficient prediction and apple tasting, M_W is the slope of the steepest row."""
    for game in t.each([GAMES["label-efficient"].game, GAMES["apple-tasting"].game]):
        step = game.flag([1, 0]).exact - game.flag([0, 1]).exact
        rise = (np.diff(game.payoffs.exact) ** 2).max()
        t.equal(worst_case_lipschitz_squared(game), rise / _squared(step))


@for_all(20)
def nearly_best(t: Example) -> None:
    """With δ = ε/(8 M_W) and η = ε/(4 M_ρ), a grid of mesh δ covers Δ(S)^I, and a point within 2η
    of a best response to μ(l) loses at most ε within 2δ of μ(l). On random games."""
    game, epsilon = random_game(t, 3), Fraction(t.integer(1, 4), 2)
    flags, (point, other), z = Flags(game), t.law(2, game.actions, 2), t.law(game.actions)
    delta = epsilon / (8 * _above_root(worst_case_lipschitz_squared(game)))
    eta = epsilon / (4 * _above_root(payoff_lipschitz_squared(game)[0]))
    divisions = math.ceil(_above_root(Fraction(game.actions, 2)) / delta)
    grid = simplex_grid(2, divisions)
    site = grid[[round(law[1] * divisions) for law in point]]
    t.at_most(_squared(site - point), delta**2)

    def towards(start: Exact, end: Exact, radius: Fraction) -> Exact:
        share = min(Fraction(1), radius / _above_root(_squared(end - start)))
        return np.asarray(start + (end - start) * share)

    x = towards(flags.best(flags.nearest(site)).strategy.exact, z, 2 * eta)
    mu = flags.nearest(towards(site, other, 2 * delta))
    loss = flags.best(mu).value - flags.worst_case(x, mu)
    t.at_most(loss, epsilon)
    t.reach("a loss above ε/10", loss > epsilon / 10)


ASSUMPTION_6_15 = Claim(
    "assumption-6.15",
    "6.2",
    """The worst-case evaluation of a finite game meets the assumption: for each ε > 0, finitely
    many balls B(μ(l), δ) cover Δ(S)^I, and each x within 2η of x(l) is an ε-best response to each μ
    within 2δ of μ(l).""",
    [nearly_best],
)


@proof
def three_terms(p: Proof) -> None:
    """If moving μ to μ(l), or x to its best response x(l), changes G by at most ε/3, then no mix z
    beats x by more than ε."""
    Z, epsilon = p.sets("Z")[0], p.real("ε")
    rivals, rivals_at_site = p.real("G(z,μ)", Z), p.real("G(z,μ(l))", Z)
    own, own_at_site, best = p.real("G(x,μ)"), p.real("G(x,μ(l))"), p.real("G(x(l),μ(l))")
    slack = (
        p.given_at_most(rivals, rivals_at_site + epsilon / 3)
        + p.given_at_most(rivals_at_site, best)
        + p.given_at_most(best, own_at_site + epsilon / 3)
        + p.given_at_most(own_at_site, own + epsilon / 3)
    )
    p.at_most(rivals - epsilon, own, slack=slack)


@erratum(
    25,
    Grade.GAP,
    printed="Moduli ε/2 in μ and in x make x an ε-best response to μ.",
    correction="The optimum moves with μ too, so take ε/3 for both.",
)
def E25(t: Evidence) -> None:
    half = Fraction(1, 2)
    at_0, at_1 = (np.array([0, -m * half - half, m * half]) for m in (0, 1))
    t.equal(at_0[0], at_0.max())
    t.at_most([*abs(at_1 - at_0), at_0[0] - at_0[1]], half)
    loss = at_1.max() - at_1[1]
    t.refute(
        loss <= 1,
        "With G(x,m) = m(x₃ − x₂)/2 − x₂/2 on m in [0,1], ε = 1, x(l) = e₁ and μ(l) = 0, both "
        f"moduli hold, yet e₂ loses {loss} at m = 1.",
    )


PROPOSITION_6_18 = Claim(
    "proposition-6.18",
    "6.3",
    """If G(·,μ) is continuous for each μ and the family of the G(x,·) is equicontinuous, G meets
    Assumption 6.15.""",
    [three_terms, nearly_best],
    unchecked="that compactness gives uniform moduli for a general G",
    errata=[E25],
)

COROLLARY_6_19 = Claim(
    "corollary-6.19",
    "6.3",
    """W(x,μ) = min {ρ(x,y) : s(y) = μ}, extended to Δ(S)^I by projection on the flag polytope, is
    Lipschitz in x and in μ, and so meets Assumption 6.15.""",
    [steepest_pieces, lipschitz, nearly_best],
)


@certificate
def polytope_graph(t: Evidence) -> None:
    """For the graph |2q − 1 − U₁| ≤ 1/2, |U₁ + U₂| ≤ 1/2, on a grid of x and q, W is that of the
    finite game on the graph's vertices, and its steepest slope is that game's constant."""
    game, laws = graph_game(), simplex_grid(2, 8)
    flags = Flags(game)
    table = np.array([[worst_on_graph(x, law[0]) for law in laws] for x in laws[::2]])
    t.equal([[flags.worst_case(x, [law, law]) for law in laws] for x in laws[::2]], table)
    step = 2 * _squared(laws[1] - laws[0])
    t.equal((np.diff(table) ** 2).max() / step, worst_case_lipschitz_squared(game))


PROPOSITION_6_20 = Claim(
    "proposition-6.20",
    "6.3",
    """Let Nature choose payoffs U in [−1,1]^I and a flag in s(U). If the graph of s is closed and
    convex and its range is a polytope, W meets Assumption 6.15.""",
    [polytope_graph, three_terms],
    unchecked="every graph but the one listed; those that are not polytopes need topology",
)


@for_all(25)
def convex_value(t: Example) -> None:
    """On random games, V at the mean flag of three types is at most the mean of V."""
    game, f = random_game(t), (t.law(3) + 1) / 4
    flags, corners = Flags(game), np.eye(3, game.outcomes, dtype=int)
    outcomes = (t.law(3, game.outcomes) + 2 * corners) / 3
    by_type = f @ [flags.best(game.flag(y)).value for y in outcomes]
    whole = flags.best(game.flag(f @ outcomes)).value
    t.at_most(whole, by_type)
    t.reach("a strict inequality", whole < by_type)


@erratum(
    26,
    Grade.SLIP,
    printed="The proof takes μ ↦ W(x,μ) to be convex, and Corollary 6.19 defines it on Δ(S)^I.",
    correction="It is convex on the flag polytope only, which is all that the proof needs.",
)
def E26(t: Evidence) -> None:
    flags = Flags(vg.Game([[0, 1]], [[["1/4", "3/4"], ["3/4", "1/4"]]]))
    chances = Fraction(1, 2), Fraction(3, 4), 1
    low, middle, high = (flags.worst_case([1], flags.nearest([[q, 1 - q]])) for q in chances)
    t.refute(
        2 * middle <= low + high,
        "With payoffs (0, 1) and chances (1/4, 3/4) of a signal, the extension of W is "
        f"{low}, {middle} and {high} at the chances 1/2, 3/4 and 1.",
    )


PROPOSITION_6_25 = Claim(
    "proposition-6.25",
    "6.3",
    """If a strategy is (L,ε)-internally consistent for the actual payoffs, then
    limsup V(μ̄_n) − ρ̄_n ≤ ε almost surely, where V(μ) = max_x W(x,μ).""",
    [convex_value],
    proved_by=[external_from_internal],
    errata=[E26],
)


@proof
def optimism_at_every_flag(p: Proof) -> None:
    """A law (a, b, c) with the flag μ pays at most O = 2 min(μ, 1 − μ), and some law with that flag
    pays O. A type that meets one end column only has the regret R_a = 0 or R_c = 0. The play that
    has both types equally often has the regret R = 1."""
    game = GAMES["optimistic-evaluation"].game
    payoffs, chances = game.payoffs.exact[0], game.signal_laws.exact[0, :, 1]
    a, b, c = law = [p.nonnegative(name) for name in "abc"]
    p.rewrite(p.given_equal(b, 1 - a - c))

    def optimistic(flag: Term) -> Term:
        return 2 * minimum(flag, 1 - flag)

    flag = p.define("μ", np.dot(law, chances))
    best, right = p.define("O", optimistic(flag)), (2 * flag - 1).plus
    p.conclude(p.split(a, c, lambda _: p.at_most(np.dot(law, payoffs), best)))
    other = [
        p.witness(*named) for named in zip("uvw", (1 - best - right, best, right), strict=True)
    ]
    p.conclude(p.at_most(0, other[0], (1 - 2 * flag).plus), p.at_most(0, other[2]))
    p.conclude(p.split(a, c, lambda _: p.at_most(0, other[1], by=[a, b, c, 1 - a - c])))
    p.conclude(p.equal(other[0] + other[1] + other[2], 1))
    p.conclude(p.equal(np.dot(other, chances), flag), p.equal(np.dot(other, payoffs), best))
    for name, columns, regret in ("R_a", [0], 0), ("R_c", [2], 0), ("R", [0, 2], 1):
        flags, earned = (term(sum(each[columns])) / len(columns) for each in (chances, payoffs))
        p.conclude(p.equal(p.define(name, optimistic(flags) - earned), regret))


@certificate
def optimism(t: Evidence) -> None:
    """Nature alternates the two end columns, and the type is the parity of the stage."""
    game = GAMES["optimistic-evaluation"].game
    flags, types = Flags(game), simplex_grid(3, 1)[::2]
    for y in types:
        t.equal(flags.optimistic([1], game.flag(y)), game.payoff([1], y))
    mean = types.sum(axis=0) / 2
    t.equal(flags.optimistic([1], game.flag(mean)) - game.payoff([1], mean), 1)
    t.equal(flags.worst_case([1], game.flag(mean)), game.payoff([1], mean))


EXAMPLE_OPTIMISTIC_EVALUATION = Claim(
    "example-optimistic-evaluation",
    "6.3",
    """Proposition 6.25 fails for O(x,μ) = max {ρ(x,y) : s(y) = μ}. With one row, payoffs (0, 1, 0)
    and chances (0, 1/2, 1) of a signal, each type can have regret 0 and the whole play regret 1.
    The thesis states the failure; the instance is ours.""",
    [optimism],
    proved_by=[optimism_at_every_flag],
)
