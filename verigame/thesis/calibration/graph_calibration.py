"""Calibration between the neighbours of a graph: Lemmas 5.10 and 5.12, and Theorem 5.11."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import cast

import numpy as np

import verigame as vg
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    Sample,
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
from verigame.strategies import (
    Graph,
    Recalibrator,
    RefiningForecaster,
    SparseForecaster,
)
from verigame.symbolic import Proof
from verigame.thesis.calibration.calibrated_play import calibrated_on_a_graph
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
    """Used online, the sparse forecaster starts nearest to its prior. It then announces only
    points that an invariant law of its positive regrets can draw. So does each forecaster that
    `Recalibrator` starts at the point nearest to a prediction, on the stages of that point."""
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
    cube grid, with distances taken in S − 1 coordinates and ε = √(S − 1)/(2m), it is at most
    √(2L(S − 1 + ε²)/n).""",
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
