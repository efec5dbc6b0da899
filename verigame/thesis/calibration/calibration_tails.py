"""Calibration with high probability, on a complex, and between neighbours only."""

import math
from fractions import Fraction

import numpy as np

from verigame.analysis.signals.arrangements import arrangement
from verigame.analysis.signals.responses import response_complex
from verigame.claims.checks import for_all, statistical
from verigame.claims.claim import Claim, Grade, erratum
from verigame.claims.evidence import Evidence, Example, Sample
from verigame.claims.learning import exact_play, meets_conditions
from verigame.exact.polytopes import Polytope
from verigame.learners.feedback import Outcome
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.model.grids import simplex_grid
from verigame.model.laguerre import LaguerreDiagram
from verigame.model.numbers import Exact
from verigame.model.targets import Polyhedron
from verigame.strategies.calibration.complexes import ComplexForecaster
from verigame.strategies.calibration.grids import Forecaster
from verigame.strategies.signals.laguerre import Laguerre
from verigame.thesis.calibration.hoeffding_azuma import chernoff, cosh_coefficient, cosh_step
from verigame.thesis.signals.evaluations import random_game
from verigame.thesis.signals.monitoring_examples import LABELS
from verigame.thesis.signals.naive_calibration import transfers
from verigame.thesis.signals.shared_checks import midway, one_stage, plays, regret_within_bound


def _gains(diagram: LaguerreDiagram) -> Exact:
    """U[s, l, k] = pow_l(e_s) − pow_k(e_s)."""
    powers = np.array([diagram.powers(s) for s in np.eye(diagram.dimension, dtype=int)])
    return np.asarray(powers[:, :, None] - powers[:, None, :])


def _cosh_moments(t: Example, diagram: LaguerreDiagram) -> Fraction:
    """The forecaster's next stage meets the cosh step, in each power of λ up to 8. Returns M²."""
    forecaster, gains = Forecaster(diagram, sampled=True), _gains(diagram)
    history = exact_play(t, forecaster, forecaster.game, stages=5)
    sums, x = history.regrets(before=True)[-1] * 5, history.mixes[-1]
    start, most = (np.maximum(sums, 0) ** 2).sum(), (gains**2).sum(axis=2).max()
    steps = np.eye(len(x), dtype=int)[:, :, None] * gains[:, None]
    squares = (np.maximum(sums + steps, 0) ** 2).sum(axis=(2, 3))
    for k in range(1, 5):
        t.at_most(squares**k @ x, cosh_coefficient(k, start, most))
    t.reach("a random forecast", start > 0 and x.max() < 1)
    return Fraction(most)


@for_all(25)
def cosh_on_grids(t: Example) -> None:
    """On random grids the shipped forecaster meets the cosh step exactly, and M² ≤ 4(L − 1)."""
    diagram = LaguerreDiagram(t.law(t.integer(2, 4), t.integer(2, 3)))
    t.at_most(_cosh_moments(t, diagram), 4 * (len(diagram) - 1))


def _tail(t: Sample, diagram: LaguerreDiagram) -> None:
    forecaster, gains, stages, delta = Forecaster(diagram, True), _gains(diagram), 2000, 0.05
    radius = math.sqrt((gains**2).sum(axis=2).max() * 2 * math.log(2 / delta) / stages)
    for run in plays(t, forecaster, forecaster.game, stages):
        means = np.einsum("rls,slk->rlk", run.joint[:, 0], gains.astype(float))
        t.mean_at_most(np.linalg.norm(np.maximum(means, 0), axis=(1, 2)) > radius, delta, (0, 1))


@statistical()
def tail_on_a_grid(t: Sample) -> None:
    """On five forecasts, the bound for δ = 1/20 fails no more often than that."""
    _tail(t, LaguerreDiagram(simplex_grid(2, 4)))


@erratum(
    29,
    Grade.GAP,
    printed="max Ū^{lk} ≤ 2M_n/√n + Θ_n, by Azuma's and Freedman's bounds on U_n − E U_n.",
    correction="""U_n − E U_n is no martingale difference, and the printed bound is neither proved
    nor refuted here. The cosh step gives ‖Ū_n⁺‖ ≤ M√(2 ln(2/δ)/n), with the same rate.""",
)
def E29(t: Evidence) -> None:
    forecaster, means = Forecaster(diagram := LaguerreDiagram(np.eye(2, dtype=int)), True), []
    for first in range(2):
        learner = forecaster.start(Setting.of(forecaster.game, exact=True))
        learner.observe(first, Outcome(0))
        means.append(learner.mix()[0] * _gains(diagram)[0, 0, 1])
    t.refute(
        means[0] == means[1],
        f"with sites e₁, e₂ and Nature on e₁, U₂^{{12}} has mean {means[0]} or {means[1]} "
        "according to the first forecast.",
    )


COROLLARY_7_6 = Claim(
    "corollary-7.6",
    "7.1",
    """On a grid of L laws some strategy has ‖Ū_n⁺‖ ≤ M√(2 ln(2/δ)/n) with probability 1 − δ, where
    M² = max ‖U‖² ≤ 4(L − 1).""",
    [cosh_step, chernoff, cosh_on_grids, tail_on_a_grid],
    unchecked="the printed bound 2M_n/√n + Θ_n, which this one replaces",
    errata=[E29],
)


@for_all(25)
def cosh_on_arrangements(t: Example) -> None:
    """For random hyperplanes through the simplex, the forecaster on their diagram meets the cosh
    step, each U^{lk} ranges over at most 4√2 c, and M ≤ 4√L (c + b)."""
    count, size = t.integer(1, 2), t.integer(2, 3)
    normals, points = t.array(count, size), (t.law(count, size) + 1) / (size + 1)
    cells = arrangement(normals, (normals * points).sum(axis=1), Polytope.simplex(size))
    if len(cells) > 1:
        gains, square = _gains(cells.diagram), (cells.normals**2).sum(axis=1).max()
        t.at_most(np.ptp([*gains, 0 * gains[0]], axis=0) ** 2, 32 * square)
        reach = math.sqrt(square) + abs(cells.offsets).max()
        t.at_most(_cosh_moments(t, cells.diagram), 16 * len(cells) * reach**2)


@statistical()
def tail_on_a_diagram(t: Sample) -> None:
    """On the diagram of two lines in a triangle, the bound for δ = 1/20 fails no more often."""
    _tail(t, arrangement([[1, -1, 0], [0, 1, -1]], ["1/10", 0], Polytope.simplex(3)).diagram)


@erratum(
    34,
    Grade.SLIP,
    printed="K_n ≤ 8‖c‖∞, where ‖c‖∞ = max |b_t|.",
    correction="‖c‖∞ = max ‖c_t‖, and each hyperplane must meet the simplex.",
)
def E34(t: Evidence) -> None:
    for normal, offset, size in ([1, -1], Fraction(1, 10), Fraction(1, 10)), ([1, 0], 10, 1):
        diagram = LaguerreDiagram.from_hyperplanes([normal], [offset], [[1], [-1]])
        deviation = abs(_gains(diagram)).max() / 2
        t.refute(
            deviation <= 8 * size,
            f"for c = {normal}, b = {offset} and a uniform first type, K = {deviation} > 8·{size}.",
        )


COROLLARY_7_13 = Claim(
    "corollary-7.13",
    "7.1",
    """Corollary 7.6 holds for the diagram of hyperplanes that meet the simplex, with
    M ≤ 4√L (c + b), K ≤ 8c and v² ≤ 16c², where c = max ‖c_t‖ and b = max |b_t|. Here K and v²
    bound the deviation and the variance of each U^{lk}.""",
    [cosh_step, chernoff, cosh_on_arrangements, tail_on_a_diagram],
    unchecked=COROLLARY_7_6.unchecked,
    errata=[E29, E34],
)


@for_all(12)
def any_complex(t: Example) -> None:
    """On a triangle cut by a random line, with one half cut again, the mean payoff is
    f(l)(⟨c, s̄(l)⟩ − b), and exactly at each stage the matrix game has a value ≤ 0."""
    (c, d), (b, e) = t.array(2, 3), t.array(2) / 3
    cells = [Polyhedron([c], [b]), Polyhedron([-c, d], [-b, e]), Polyhedron([-c, -d], [-b, -e])]
    forecaster = ComplexForecaster(cells)
    history = exact_play(t, forecaster, forecaster.game, stages=4)
    meets_conditions(t, forecaster, history)
    masses = history.mixes.T @ history.indicators(np.asarray(history.outcomes), 3)
    walls = zip(cells, masses, strict=True)
    excess = np.concatenate([k.normals.exact @ m - k.offsets.exact * m.sum() for k, m in walls])
    t.equal(history.earned.sum(axis=0), excess)
    t.reach("a mean outside its cell", (excess > 0).any())


@for_all(12)
def complex_stage(t: Example) -> None:
    """On the best-response complex of random games with signals, the matrix game's solution meets
    Blackwell's condition exactly for the estimates."""
    game, strategy = random_game(t), Laguerre(calibration="complex")
    one_stage(t, strategy.plan(game), midway(t, strategy, game))


@statistical()
def complex_on_labels(t: Sample) -> None:
    """In label-efficient prediction, calibration on the complex keeps the bound of Theorem 7.20."""
    regret_within_bound(t, Laguerre(calibration="complex"), LABELS, 10_000)


THEOREM_7_22 = Claim(
    "theorem-7.22",
    "7.3",
    """For any finite polytopial complex, some strategy has limsup f_n(l)(⟨s̄_n(l), c_t⟩ − b_t) ≤ 0
    for each wall t of each cell l.""",
    [any_complex, complex_stage, complex_on_labels],
    unchecked="the almost sure limit",
)
ALGORITHM_COMPLEX_CALIBRATION = Claim(
    "algorithm-complex-calibration",
    "7.3",
    "Approach the orthant of the walls' excesses, by one linear program a stage and no diagram.",
    restates=THEOREM_7_22,
)


def _grid_game(size: int, divisions: int) -> Game:
    return Forecaster(LaguerreDiagram(simplex_grid(size, divisions))).game


@for_all(18)
def neighbour_stage(t: Example) -> None:
    """On random games with signals, comparing neighbours only keeps Blackwell's condition, and the
    regret of a type is at most H times its best gain towards a neighbour."""
    game, strategy = random_game(t), Laguerre(calibration="neighbours")
    forecasts = strategy.forecasts(game)
    one_stage(t, forecasts.plan, midway(t, strategy, game))
    t.equal(forecasts.transfer[0], 0)
    transfers(t, forecasts)
    t.reach("cells that are not neighbours", forecasts.graph.degree < forecasts.graph.size - 1)


@statistical()
def neighbours_on_grids(t: Sample) -> None:
    """On grids M² is at most 4 times the most neighbours, and the regret keeps its bound."""
    strategy = Laguerre(calibration="neighbours")
    for game in _grid_game(2, 8), _grid_game(3, 3):
        plan = strategy.plan(game)
        t.at_most(plan.constants[0] * plan.unit**2, 4 * strategy.forecasts(game).graph.degree)
    regret_within_bound(t, strategy, game)


@erratum(
    41,
    Grade.SLIP,
    printed="some grid has 2^(−d) neighbours a site, and U′ compares unweighted distances.",
    correction="""the cubic grid has 2d neighbours and the simplex grid d(d + 1). U′ must compare
    powers, among cells of full dimension only.""",
)
def E41(t: Evidence) -> None:
    pairs = response_complex(_grid_game(3, 3)).neighbours()
    most = max(sum(l in pair for pair in pairs) for l in range(10))
    t.refute(most == Fraction(1, 4), f"in the plane the simplex grid has {most} neighbours a site.")
    t.equal(most, 2 * 3)
    plain, weighted = (LaguerreDiagram([[0], [1]], w).cells(["3/4"]) for w in ([0, 0], [0, -1]))
    t.refute(
        plain == weighted,
        f"with sites (0, 1) and weights (0, −1), 3/4 is in cell {weighted[0]}, not {plain[0]}.",
    )


ALGORITHM_NEIGHBOUR_CALIBRATION = Claim(
    "algorithm-neighbour-calibration",
    "7.3",
    """Comparing powers only across facets is enough for calibration. On an unweighted grid M² is
    then at most 4 times the largest number of neighbours.""",
    [neighbour_stage, neighbours_on_grids],
    unchecked="the almost sure limit",
    errata=[E41],
)
