"""Calibration on grids and graphs: Theorems 3.12 and 5.11, and Lemmas 5.10, 5.12 and 6.3."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import cast

import numpy as np

import verigame as vg
from verigame.analysis.regret import internal_regret, regrets
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    Sample,
    certificate,
    erratum,
    exact_play,
    for_all,
    keeps,
    meets_conditions,
    proof,
    statistical,
)
from verigame.claims.claim import Erratum
from verigame.model.numbers import Exact, Floats
from verigame.model.triangulation import Triangulation
from verigame.strategies import (
    CalibratedResponse,
    Graph,
    Recalibrator,
    RefiningForecaster,
    SparseForecaster,
)
from verigame.strategies.approachability.responses import lipschitz
from verigame.symbolic import Proof
from verigame.thesis.approachability.instances import approachable_polyhedron
from verigame.thesis.calibration.best_replies import (
    replies_are_consistent,
    replies_regret_only_errors,
)
from verigame.thesis.calibration.calibrated_play import calibrated_on_a_graph
from verigame.thesis.calibration.from_internal_regret import THEOREM_5_7, joint
from verigame.thesis.calibration.nets import finite_net, net_gives_epsilon
from verigame.thesis.calibration.regret_rates import rule_can_be_followed
from verigame.thesis.regret.matching import squared_excess
from verigame.thesis.stepping import Player, holds_compiled, long_errors

HALF = Fraction(1, 2)


@proof
def neighbour_regret(p: Proof) -> None:
    """In any dimension, with d = s̄ − μ: the neighbour μ + h(e_i − e_j) is nearer in square by
    2h(d_i − d_j − h), and ‖d‖² ≤ S (max d − min d)²/4 since Σd = 0."""
    (S,) = p.sets("S")
    d, h, i, j = p.real("d", S), p.positive("h"), S.element(), S.element()
    apart, moved = p.given_equal(S.identity[i, j], 0), d - h * (S.identity[i] - S.identity[j])
    p.equal(d.norm2() - moved.norm2(), 2 * h * (d[i] - d[j] - h), using=2 * h**2 * apart)
    low, high, centred = p.real("min d"), p.real("max d"), p.given_equal(d.sum(), 0)
    between = p.given_at_most(low, d) @ p.given_at_most(d, high)
    slack = between + S.size * (high + low) ** 2 / 4 - (high + low) * centred
    p.at_most(d.norm2(), S.size * (high - low) ** 2 / 4, slack=slack)


@for_all(30)
def neighbours_suffice(t: Example) -> None:
    """On the shipped grids, at every point μ and for random s̄, exactly:
    ‖s̄ − μ‖ ≤ (√S/2)(h + r⁺/(2h)), where r is the regret towards the best neighbour."""
    forecaster = SparseForecaster(size := t.integer(2, 4), parts := t.integer(1, 3))
    squares, (sources, targets) = forecaster.diagram.powers(t.law(size)), forecaster.graph.ends
    best = np.full(len(squares), Fraction(0))
    np.maximum.at(best, sources, squares[sources] - squares[targets])
    bounds = size * (Fraction(1, parts) + best * parts / 2) ** 2 / 4
    t.at_most(squares, bounds)
    t.equal(forecaster.epsilon, math.sqrt(size) / (2 * parts), 1e-15)
    t.reach("equality", any(squares == bounds))


def cube(states: int, parts: int) -> vg.Forecaster:
    """The grid {0, 1/m, …, 1}^(S−1) with edges along the axes. State 0 is the origin."""
    counts = np.array(list(product([0], *[range(parts + 1)] * (states - 1))))
    edges = np.argwhere(abs(counts[:, None] - counts).sum(axis=2) == 1)
    diagram = vg.LaguerreDiagram(counts * Fraction(1, parts))
    return vg.Forecaster(diagram, graph=Graph(len(counts), edges))


@for_all(15)
def cube_suffices(t: Example) -> None:
    """On the whole cube grid, with ε = √(S − 1)/(2m): ‖s̄ − μ‖ ≤ ε + (m/2)‖r⁺‖ over the neighbours,
    and the bound of Lemma 5.10 makes the summed excess at most √(2L(S − 1 + ε²)/n)."""
    forecaster = cube(size := t.integer(2, 4), parts := t.integer(1, 2))
    mean, (sources, targets) = t.law(size).astype(float), cast(Graph, forecaster.graph).ends
    squares = ((forecaster.forecasts - mean)[:, 1:] ** 2).sum(axis=1)
    gains = np.bincount(sources, np.maximum(squares[sources] - squares[targets], 0) ** 2)
    epsilon = math.sqrt(size - 1) / (2 * parts)
    t.at_most(np.sqrt(squares), epsilon + parts / 2 * np.sqrt(gains), 1e-12)
    radius = forecaster.bound(1, vg.Setting(len(squares)))
    t.at_most((parts / 2 * radius) ** 2, 2 * (size - 1 + epsilon**2), 1e-12)


@statistical()
def sparse_against_adversaries(t: Sample) -> None:
    """The forecasters on neighbours keep their bounds, on the simplex and on the cube."""
    for forecaster in (SparseForecaster(2, 6), SparseForecaster(3, 3), cube(3, 2)):
        keeps(t, forecaster, examples=0)


@for_all(8)
def forecasts_online(t: Example) -> None:
    """Used online, the sparse forecaster starts nearest to its prior. It then announces points
    drawn from an invariant law of its regrets. So does each forecaster that `Recalibrator` starts
    at the point nearest to a prediction, on the stages of that point."""
    size, parts, seed = t.integer(2, 3), t.integer(2, 4), t.integer(0, 2**32)
    rng = np.random.default_rng(seed)
    # With a prime denominator, rounding never decides which point is nearest.
    priors = rng.multinomial(1009, rng.dirichlet([1] * size, 2)).astype(object) * Fraction(1, 1009)
    sparse = SparseForecaster(size, parts, sampled=True, prior=priors[0])
    online, recalibrator = sparse.online(seed), Recalibrator(size, parts, seed)
    squares = np.array([sparse.diagram.powers(prior) for prior in priors], float)
    scores, joined = sparse.game.payoffs.floats, np.zeros((len(sparse.diagram),) * 2)
    joined[*sparse.graph.ends] = 1
    regrets: dict[object, Floats] = {}
    for k, state in rng.integers([2, size], size=(40, 2)).tolist():
        given = priors[k].astype(float)
        said = np.asarray(recalibrator.predict(given[1] if size == 2 else given))
        point = ((sparse.forecasts - given) ** 2).sum(axis=1).argmin()
        for key, prior, law in (None, 0, online.predict()), (point, k, said):
            gaps = abs(sparse.forecasts[:, -law.size :] - law).sum(axis=1)
            t.at_most(gaps[l := gaps.argmin()], 0, 1e-12)
            if key not in regrets:
                t.at_most(squares[prior, l], squares[prior].min(), 1e-12)
            table = regrets.setdefault(key, 0 * joined)
            # An invariant law has no weight on a point that the positive regrets leave for good.
            leads = np.linalg.matrix_power(
                (table > 1e-9) | np.eye(len(table), dtype=bool), len(table)
            )
            t.equal(leads[table[l] > 1e-9, l], True)
            table[l] += joined[l] * (scores[:, state] - scores[l, state])
        online.update(state)
        recalibrator.update(state)
    t.reach("two points in use", len(regrets) > 2)


def printed_grid(states: int, mesh: Fraction) -> Exact:
    """The multiples of `mesh` inside the simplex, in the thesis's S − 1 coordinates."""
    points = np.array(list(product(range(int(1 / mesh) + 1), repeat=states - 1))) * mesh
    return np.asarray(points[points.sum(axis=1) <= 1])


@erratum(
    2,
    Grade.GAP,
    printed="On the lattice points of mesh 2ε/√(S − 1) inside the simplex, joined along the axes, "
    "‖s̄ − μ‖ is at most ε plus a multiple of the regret towards the neighbours.",
    correction="Take the whole cube grid. Or stay in the simplex, with a mesh 1/m, and join the "
    "points that differ by mass moved between any two states.",
)
def E2(t: Evidence) -> None:
    """The lattice can miss a corner, and points on the slanted face lack neighbours."""
    epsilon = Fraction(3, 10)
    miss = min(1 - printed_grid(2, 2 * epsilon)[:, 0])
    t.refute(miss <= epsilon, f"S = 2, ε = 3/10: the state 1 stays {miss} from the grid")
    grid, site, mean = printed_grid(4, HALF), np.array([1, 1, 0]) * HALF, [HALF / 2, HALF / 2, HALF]
    near, square = grid[abs(grid - site).sum(axis=1) == HALF], ((site - mean) ** 2).sum()
    t.at_most(square, ((near - mean) ** 2).sum(axis=1))
    t.refute(
        square <= 3 * HALF**2 / 4,
        f"S = 4, mesh 1/2: no neighbour of (1/2, 1/2, 0) is nearer to (1/4, 1/4, 1/2), yet the "
        f"squared error is {square}, above ε² = 3/16",
    )


@erratum(
    2,
    Grade.SLIP,
    printed="The grid has at most γ(S)/ε^(S−1) points, with γ(S) of the order of 1/S!.",
    correction="γ(S)·S! grows as S((S − 1)/4)^((S−1)/2), and the bound takes √γ(S). The bound on "
    "the regret also needs its factor 1/√n.",
)
def E2_COUNT(t: Evidence) -> None:
    """On 17 states the mesh is ε/2, and the lattice has C(m + 16, 16) points."""
    t.equal(len(printed_grid(4, HALF / 2)), math.comb(4 + 3, 3))
    least = 17 * 2**16
    for parts in (10, 1000, 10**6):
        ratio = math.comb(parts + 16, 16) * Fraction(2, parts) ** 16 * math.factorial(17)
        t.at_most(least, ratio)
    t.refute(ratio < least, f"S = 17: L ε^(S−1) S! is {least} or more")


LEMMA_5_12 = Claim(
    "lemma-5.12",
    "5.2",
    """On a grid of L points and mesh 1/m, regret matching among neighbours makes the mean of
    Σ_l f(l)(‖s̄(l) − μ(l)‖ − ε) of the order of √(L/n), where L is of the order of ε^(1−S). On the
    cube grid, with ε = √(S − 1)/(2m), it is at most √(2L(S − 1 + ε²)/n).""",
    [
        neighbour_regret,
        neighbours_suffice,
        cube_suffices,
        sparse_against_adversaries,
        forecasts_online,
    ],
    errata=[E2, E2_COUNT],
)


@for_all(25)
def graphs_on_fractions(t: Example) -> None:
    """On random sites and directed graphs, exactly: Blackwell's condition holds at each stage, and
    n‖R̄′⁺‖² ≤ 8δ²V. The condition holds at each compiled stage too."""
    size = t.integer(2, 5)
    sites, joined = t.law(size, 3), t.array(size, size) >= 0
    graph = Graph(size, np.argwhere(joined | (np.roll(np.eye(size), 1, axis=1) > 0)))
    forecaster = vg.Forecaster(vg.LaguerreDiagram(sites), graph=graph, first=t.integer(0, size - 1))
    history = exact_play(t, forecaster, forecaster.game, stages=6)
    meets_conditions(t, forecaster, history)
    longest = ((sites[graph.ends[0]] - sites[graph.ends[1]]) ** 2).sum(axis=1).max()
    excess = squared_excess(history.regrets()[:, *graph.ends]) * history.stages
    t.at_most(excess, 8 * longest * graph.degree)
    t.at_most(forecaster.bound(1, history.setting) ** 2, 8 * longest * graph.degree, 1e-12)
    t.reach("a mix of three sites", any(np.count_nonzero(x) > 2 for x in history.mixes))
    holds_compiled(t, replace(forecaster, sampled=t.integer(0, 1) == 1), forecaster.game)


@statistical()
def graph_on_draws(t: Sample) -> None:
    """Learning from its draws, the forecaster on a path keeps its bound in the mean."""
    keeps(t, SparseForecaster(2, 4, sampled=True).on_graph, examples=0)


E14 = Erratum(
    14,
    Grade.SLIP,
    printed="The constants are 12√(Vδ) and 288Vδ², from ‖R′‖ ≤ 6Vδ.",
    correction="The first is 12δ√V, which matches the second, from ‖R′‖ ≤ 6δ√V. Both readings are "
    "true, since the sharp constant is 2√2 δ√V and δ ≤ √2.",
)
LEMMA_5_10 = Claim(
    "lemma-5.10",
    "5.2",
    """On a graph of laws, of degree V, whose edges are at most δ long, playing an invariant law of
    the positive regrets along the edges is calibrated on the graph, almost surely. It gives
    E‖R̄′_n⁺‖² ≤ 8δ²V/n and P(sup_{n ≥ N} ‖R̄′_n⁺‖ ≥ η) ≤ 16δ²V/(η²N). So the largest regret along
    an edge has mean at most δ√(8V/n), and the same tail.""",
    [graphs_on_fractions, graph_on_draws],
    proved_by=[calibrated_on_a_graph, rule_can_be_followed],
    errata=[E14],
)


@proof
def exponents_balance(p: Proof) -> None:
    """With L = m^(S−1) points and n = m^(S+1) stages, √(L/n) equals the mesh 1/m."""
    m, points = p.positive("m"), p.positive("m^(S−1)")
    p.equal(points / (points * m**2), (1 / m) ** 2)


@for_all(5)
def blocks_start_afresh(t: Example) -> None:
    """After 8 stages on halves, the refining forecaster plays as a new one on quarters, exactly."""
    refining = RefiningForecaster(2, 2)
    history = exact_play(t, refining, refining.game, stages=12)
    t.equal(history.mixes[:8, 1::2], 0)
    moves = [(0, outcome) for outcome in np.asarray(history.outcomes)[8:]]
    t.equal(history.mixes[8:], Player(SparseForecaster(2, 4), refining.game).mixes(moves))


@statistical()
def refining_keeps_the_rate(t: Sample) -> None:
    """For S = 2 and 3, the bound of the refining forecaster stays below Γ n^(−1/(S+1)) over its
    blocks, with Γ = (4/3 + 2^((S−1)/2))(√S/2 + S√(3(S − 1)/2)), and the forecaster keeps it,
    also on compiled runs of 2^18 stages."""
    for size, levels in ((2, 7), (3, 4)):
        forecaster = RefiningForecaster(size, levels)
        stages = np.unique(np.geomspace(1, 2 ** ((size + 1) * levels), 60).astype(int))
        bounds = [forecaster.bound(n, vg.Setting(1)) for n in stages.tolist()]
        # With V ≤ S(S − 1) and L ≤ (3/2) m^(S−1), a whole block adds at most `block` times m^S.
        # These sum geometrically, and the current block has m ≤ 2n^(1/(S+1)).
        block = math.sqrt(size) / 2 + size * math.sqrt(1.5 * (size - 1))
        t.at_most(bounds * stages ** (1 / (size + 1)), (4 / 3 + 2 ** ((size - 1) / 2)) * block)
        played = stages <= 2**18
        for errors in long_errors(t, forecaster, stages[played]):
            t.at_most(np.linalg.norm(errors, axis=2).sum(axis=1), np.array(bounds)[played], 1e-9)
    keeps(t, RefiningForecaster(2, 3), examples=0)


THEOREM_5_11 = Claim(
    "theorem-5.11",
    "5.2",
    """Some strategy has limsup n^(1/(S+1)) (ln n)^(−1/2) ‖(1/n) Σ 1{μ_m ∈ A}(μ_m − s_m)‖ ≤ Γ(S)
    almost surely, for every Borel set A. On mixed forecasts the logarithm is not needed.""",
    [exponents_balance, neighbours_suffice, blocks_start_afresh, refining_keeps_the_rate],
    unchecked="the almost sure limit, and blocks past the last one built",
)


@erratum(
    10,
    Grade.SLIP,
    printed="A strategy that is calibrated on a grid is ε-calibrated for ε small enough.",
    correction="It is so for ε at least the covering radius of the grid.",
)
def E10(t: Evidence) -> None:
    """On the grid {0, 1/2, 1}, always forecast 1/2 when the frequency is 2/5."""
    forecaster, mean = vg.Forecaster.on_grid(2, 2), np.array([Fraction(3, 5), Fraction(2, 5)])
    t.at_most(regrets(np.outer([0, 1, 0], mean), forecaster.game.payoffs.exact), 0)
    square = forecaster.diagram.powers(mean)[1]
    t.refute(square <= Fraction(1, 100), f"no regret, yet the squared error is {square} > (1/10)²")


@for_all(15)
def nets_give_epsilon(t: Example) -> None:
    """Exactly, on simplex grids: random laws lie within ε = √S/(2m) of the grid, and in play
    f(l)(‖s̄(l) − μ(l)‖² − ε²) ≤ max_k R̄[l,k]."""
    forecaster = vg.Forecaster.on_grid(size := t.integer(2, 3), parts := t.integer(1, 5 - size))
    radius = Fraction(size, 4 * parts**2)
    t.at_most(forecaster.diagram.powers(t.law(size)).min(), radius)
    history = exact_play(t, forecaster, forecaster.game, stages=3)
    table = history.regrets()[-1]
    for l, mass in enumerate(joint(history, size)):
        if frequency := mass.sum():
            excess = frequency * (forecaster.diagram.powers(mass / frequency)[l] - radius)
            t.at_most(excess, table[l].max())
            t.reach("an error above ε", excess > 0)


@certificate
def covering_radii(t: Evidence) -> None:
    """On 2 to 4 states, with up to 3 divisions, the centre of each cell is within √S/(2m) of one
    of its vertices, and distinct points of the grid are √2/m apart or more."""
    for size, parts in t.each(list(product((2, 3, 4), (1, 2, 3)))):
        grid = Triangulation(size, parts)
        for cell in grid.cells[0]:
            corners = grid.counts[cell[cell >= 0]]
            spread = ((len(corners) * corners - corners.sum(axis=0)) ** 2).sum(axis=1)
            t.at_most(4 * spread.min(), size * len(corners) ** 2)
        squares = ((grid.counts[:, None] - grid.counts) ** 2).sum(axis=2)
        t.equal(np.sort(squares)[:, 1], 2)


LEMMA_6_3 = Claim(
    "lemma-6.3",
    "6.1",
    """For every ε > 0 the simplex has a finite ε-net. A strategy that is calibrated on it has
    limsup f(k)(d²(s̄(k), P(k)) − ε²) ≤ 0 almost surely, for each partition P finer than half the
    least gap of the net.""",
    [covering_radii, nets_give_epsilon],
    proved_by=[finite_net, net_gives_epsilon],
)
THEOREM_3_12 = Claim(
    "theorem-3.12",
    "3.3",
    """Each finite grid has a calibrated strategy. So for every ε > 0 there is an ε-calibrated one
    and, by the doubling trick, one that is ε-calibrated for all ε at once.""",
    [*THEOREM_5_7.evidence, nets_give_epsilon, blocks_start_afresh, refining_keeps_the_rate],
    unchecked="ε-calibration on balls, and the doubling trick",
    errata=[E10],
)


@for_all(20)
def replies_on_fractions(t: Example) -> None:
    """In random games, best replies to the sparse forecaster have an internal regret of at most
    max ‖ρ_k − ρ_i‖ times its calibration error."""
    payoffs = t.array(t.integer(2, 3), size := t.integer(2, 3))
    forecaster = SparseForecaster(size, 3)
    history = exact_play(t, forecaster, forecaster.game, stages=5)
    replies = np.eye(len(payoffs), dtype=int)[(forecaster.grid.points @ payoffs.T).argmax(axis=1)]
    regret = internal_regret(regrets(replies.T @ joint(history, size), payoffs))
    spread = math.sqrt(((payoffs[:, None] - payoffs) ** 2).sum(axis=2).max())
    t.at_most(regret, spread * forecaster.guarantee.measure(history)[-1], 1e-12)
    t.reach("positive regret", regret > 0)


CALIBRATION_TO_REGRET = Claim(
    "claim-calibration-to-regret",
    "5.2",
    """Best replies to forecasts have an internal regret of at most max ‖ρ_k − ρ_i‖ times the
    calibration error Σ_l f(l)‖s̄(l) − μ(l)‖. Best replies to any calibrated forecaster, whose mean
    error on the forecasts with a given reply tends to 0 almost surely, are internally
    consistent.""",
    [replies_on_fractions],
    proved_by=[replies_regret_only_errors, replies_are_consistent],
)


@certificate
def grid_sizes(t: Evidence) -> None:
    """For J = 2, 3, 4 and ε = 1, 1/2, 1/4, the grid of radius ε/2 has at most (2/ε + 1)^(J−1)
    points."""
    for size, inverse in t.each(list(product((2, 3, 4), (1, 2, 4)))):
        forecaster = SparseForecaster.within(0.5 / inverse, size)
        t.at_most(Fraction(size, 4 * forecaster.divisions**2), Fraction(1, 2 * inverse) ** 2)
        t.at_most(len(forecaster.diagram), (2 * inverse + 1) ** (size - 1))


@for_all(6)
def grids_suffice(t: Example) -> None:
    """On random polyhedra, with ε = Λ/4 for J = 2 and Λ/2 for J = 3, where ρ is Λ-Lipschitz in y:
    responses to forecasts on at most (2Λ/ε + 1)^(J−1) points end within ε of the set, after 50,000
    compiled stages against a Nature that changes its column twice."""
    game, target = approachable_polyhedron(t)
    share, stages = 2.0 ** (game.outcomes - 4), 50_000
    grid, epsilon = SparseForecaster.within(share / 2, game.outcomes), share * lipschitz(game)
    t.at_most(len(grid.diagram), (2 / share + 1) ** (game.outcomes - 1))
    strategy = CalibratedResponse(target, grid.divisions)
    columns = [t.integer(0, game.outcomes - 1) for _ in range(3)]
    nature = vg.Fixed(np.repeat(columns, [500, 4500, 45_000]))
    bound = strategy.guarantee.bound(stages, vg.Setting.of(game))  # It holds on every path.
    distance = vg.simulate(game, strategy, nature, stages=stages, checkpoints=[]).distance.item()
    t.at_most([distance, bound], [bound, epsilon], 1e-9)
    missed = target.distance(game.vectors.astype(float).mean(axis=0)[columns[-1]])
    t.reach("a Nature that keeps uniform play further than ε", bool(missed > epsilon > 0))


@erratum(
    21,
    Grade.SLIP,
    printed="The grid has at most (ε/2)^(J−1) points, and preparing takes (ε/2)^(I+J) steps.",
    correction="Both are powers of 2/ε, up to constants, as chapter 6 prints them.",
)
def E21(t: Evidence) -> None:
    """With ε = 1/10 and J = 2, the printed bound is below one point."""
    size = len(SparseForecaster.within(0.05).diagram)
    t.refute(size <= Fraction(1, 20), f"the grid of radius ε/2 has {size} points, not 1/20")


GRID_SIZE = Claim(
    "remark-grid-size",
    "5.3",
    """To approach a set within ε through calibration, a grid with of the order of (2/ε)^(J−1)
    points is enough, if ρ is 1-Lipschitz in y (remark a).""",
    [grid_sizes, grids_suffice],
    unchecked="other values of J and ε",
    errata=[E21],
)
