"""Calibration with high probability, on a grid and on a diagram: Corollaries 7.6 and 7.13."""

import math
from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.analysis import arrangement
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    Sample,
    erratum,
    exact_play,
    for_all,
    meets_conditions,
    statistical,
)
from verigame.exact.polytopes import Polytope
from verigame.model.grids import simplex_grid
from verigame.thesis.calibration.calibrated_play import calibrated_with_confidence
from verigame.thesis.calibration.from_internal_regret import stage_regrets
from verigame.thesis.calibration.hoeffding_azuma import chernoff, cosh_coefficient, cosh_step
from verigame.thesis.signals.shared_checks import plays
from verigame.thesis.stepping import Player


def _cosh_moments(t: Example, diagram: vg.LaguerreDiagram) -> Fraction:
    """Confirm Blackwell's condition for five stages, and return M² = max ‖U‖².

    At the last stage, also confirm E cosh λ‖(a + U)⁺‖ ≤ cosh λ‖a⁺‖ cosh λM for the summed regrets
    a, in each power of λ up to 8.
    """
    forecaster, gains = vg.Forecaster(diagram, sampled=True), stage_regrets(diagram)
    history = exact_play(t, forecaster, forecaster.game, stages=5)
    meets_conditions(t, forecaster, history)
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
    """On random grids, exactly: the shipped forecaster meets Blackwell's condition, a stage
    multiplies E cosh λ‖(nŪ_n)⁺‖ by at most cosh λM up to the order λ⁸, and M² ≤ 4(L − 1)."""
    diagram = vg.LaguerreDiagram(t.law(t.integer(2, 4), t.integer(2, 3)))
    t.at_most(_cosh_moments(t, diagram), 4 * (len(diagram) - 1))


def _tail(t: Sample, diagram: vg.LaguerreDiagram) -> None:
    """‖Ū_n⁺‖ exceeds M√(2 ln(2/δ)/n) with a frequency of at most δ = 1/20."""
    forecaster, gains = vg.Forecaster(diagram, sampled=True), stage_regrets(diagram)
    stages, delta = 2000, 0.05
    radius = math.sqrt((gains**2).sum(axis=2).max() * 2 * math.log(2 / delta) / stages)
    for run in plays(t, forecaster, forecaster.game, stages):
        means = np.einsum("rls,slk->rlk", run.joint[:, 0], gains.astype(float))
        t.mean_at_most(np.linalg.norm(np.maximum(means, 0), axis=(1, 2)) > radius, delta, (0, 1))


@statistical()
def tail_on_a_grid(t: Sample) -> None:
    """On a grid of five forecasts, the bound for δ = 1/20 fails with probability at most δ."""
    _tail(t, vg.LaguerreDiagram(simplex_grid(2, 4)))


@erratum(
    29,
    Grade.GAP,
    printed="max Ū^{lk} ≤ 2M_n/√n + Θ_n, by Azuma's and Freedman's bounds on U_n − E U_n.",
    correction="""U_n − E U_n is no martingale difference, and the printed bound is neither proved
    nor refuted here. Bounding E cosh λ‖(nŪ_n)⁺‖ stage by stage gives ‖Ū_n⁺‖ ≤ M√(2 ln(2/δ)/n) with
    probability at least 1 − δ, which is the same rate.""",
)
def E29(t: Evidence) -> None:
    forecaster = vg.Forecaster(vg.LaguerreDiagram(np.eye(2, dtype=int)), sampled=True)
    gain = stage_regrets(forecaster.diagram)[0, 0, 1]
    means = [
        Player(forecaster, forecaster.game).mixes([(first, 0)] * 2)[1, 0] * gain for first in (0, 1)
    ]
    t.refute(
        means[0] == means[1],
        f"with sites e₁, e₂ and Nature on e₁, U₂^{{12}} has mean {means[0]} or {means[1]} "
        "according to the first forecast.",
    )


COROLLARY_7_6 = Claim(
    "corollary-7.6",
    "7.1",
    """On a grid of L laws, the strategy of Proposition 7.5 has ‖Ū_n⁺‖ ≤ M√(2 ln(2/δ)/n) with
    probability at least 1 − δ, where M² = max ‖U‖² ≤ 4(L − 1).""",
    [calibrated_with_confidence, cosh_step, chernoff, cosh_on_grids, tail_on_a_grid],
    unchecked="the printed bound 2M_n/√n + Θ_n, which this one replaces",
    errata=[E29],
)


@for_all(25)
def cosh_on_arrangements(t: Example) -> None:
    """For random hyperplanes through the simplex, the forecaster on their diagram meets
    Blackwell's condition, and a stage multiplies E cosh λ‖(nŪ_n)⁺‖ by at most cosh λM up to the
    order λ⁸. Each U^{lk} has a range of at most 4√2 c, and M ≤ 4√L (c + b)."""
    count, size = t.integer(1, 2), t.integer(2, 3)
    normals, points = t.array(count, size), (t.law(count, size) + 1) / (size + 1)
    cells = arrangement(normals, (normals * points).sum(axis=1), Polytope.simplex(size))
    if len(cells) > 1:
        gains, square = stage_regrets(cells.diagram), (cells.normals**2).sum(axis=1).max()
        t.at_most(np.ptp([*gains, 0 * gains[0]], axis=0) ** 2, 32 * square)
        reach = math.sqrt(square) + abs(cells.offsets).max()
        t.at_most(_cosh_moments(t, cells.diagram), 16 * len(cells) * reach**2)


@statistical()
def tail_on_a_diagram(t: Sample) -> None:
    """On the diagram of two lines in a triangle, the bound for δ = 1/20 fails with probability at
    most δ."""
    _tail(t, arrangement([[1, -1, 0], [0, 1, -1]], ["1/10", 0], Polytope.simplex(3)).diagram)


@erratum(
    34,
    Grade.SLIP,
    printed="K_n ≤ 8‖c‖∞, where ‖c‖∞ = max |b_t|.",
    correction="‖c‖∞ = max ‖c_t‖, and each hyperplane must meet the simplex.",
)
def E34(t: Evidence) -> None:
    for normal, offset, size in ([1, -1], Fraction(1, 10), Fraction(1, 10)), ([1, 0], 10, 1):
        diagram = vg.LaguerreDiagram.from_hyperplanes([normal], [offset], [[1], [-1]])
        deviation = abs(stage_regrets(diagram)).max() / 2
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
    [calibrated_with_confidence, cosh_step, cosh_on_arrangements, tail_on_a_diagram],
    unchecked=COROLLARY_7_6.unchecked,
    errata=[E29, E34],
)
