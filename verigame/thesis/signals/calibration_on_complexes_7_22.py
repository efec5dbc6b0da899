"""Calibration on any polytopial complex (Theorem 7.22), and between neighbouring cells only."""

from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.analysis import response_complex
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
from verigame.guarantees.calibration import states
from verigame.strategies import ComplexForecaster
from verigame.thesis.signals.observed_outcomes import (
    calibration_on_complex,
    complex_rule_can_be_followed,
)
from verigame.thesis.signals.shared_checks import (
    LABELS,
    check_stage,
    check_transfer,
    random_game,
    regret_within_bound,
)
from verigame.thesis.signals.stage_conditions import follows_its_proof
from verigame.thesis.stepping import holds_compiled


@for_all(12)
def any_complex(t: Example) -> None:
    """On a triangle cut by a random line, with one half cut again, the mean payoff is
    f(l)(⟨c, s̄(l)⟩ − b). At each stage the matrix game has a value of at most 0, both on Fractions
    and in compiled play."""
    (c, d), (b, e) = t.array(2, 3), t.array(2) / 3
    sides = ([c], [b]), ([-c, d], [-b, e]), ([-c, -d], [-b, -e])
    cells = [vg.Polyhedron(normals, offsets) for normals, offsets in sides]
    forecaster = ComplexForecaster(cells)
    history = exact_play(t, forecaster, forecaster.game, stages=4)
    meets_conditions(t, forecaster, history)
    masses = history.mixes.T @ states(history, 3)
    walls = zip(cells, masses, strict=True)
    excess = np.concatenate([k.normals.exact @ m - k.offsets.exact * m.sum() for k, m in walls])
    t.equal(history.earned.sum(axis=0), excess)
    t.reach("a mean outside its cell", (excess > 0).any())
    holds_compiled(t, ComplexForecaster(cells, sampled=t.integer(0, 1) == 1), forecaster.game)


@for_all(12)
def complex_stage(t: Example) -> None:
    """On the best-response complex of random games with signals, the matrix game's solution meets
    Blackwell's condition for the estimates: exactly, and at each compiled stage."""
    strategy = vg.Laguerre(printed=t.integer(0, 1) == 1, calibration="complex")
    check_stage(t, strategy, game := random_game(t))
    follows_its_proof(t, strategy, game)


@statistical()
def complex_on_labels(t: Sample) -> None:
    """In label-efficient prediction, calibration on the complex keeps the bound of Theorem 7.20."""
    regret_within_bound(t, vg.Laguerre(calibration="complex"), LABELS, 10_000)


THEOREM_7_22 = Claim(
    "theorem-7.22",
    "7.3",
    """For any finite polytopial complex that covers Δ(S), some strategy has
    limsup f_n(l)(⟨s̄_n(l), c_t⟩ − b_t) ≤ 0 almost surely, for each wall t of each cell l.""",
    [any_complex, complex_stage, complex_on_labels],
    proved_by=[calibration_on_complex, complex_rule_can_be_followed],
)
ALGORITHM_COMPLEX_CALIBRATION = Claim(
    "algorithm-complex-calibration",
    "7.3",
    """Take as payoffs the excesses over the walls of the cell played, and approach the negative
    orthant. This takes one linear program a stage, and needs no Laguerre diagram.""",
    restates=THEOREM_7_22,
)


@for_all(18)
def neighbour_stage(t: Example) -> None:
    """On random games with signals, comparing neighbours only keeps Blackwell's condition, also
    compiled, and the regret of a type is at most H times its best gain towards a neighbour."""
    game, strategy = random_game(t), vg.Laguerre(calibration="neighbours")
    forecasts = strategy.forecasts(game)
    check_stage(t, strategy, game)
    t.equal(forecasts.transfer[0], 0)
    check_transfer(t, strategy, game)
    follows_its_proof(t, strategy, game)
    t.reach("cells that are not neighbours", forecasts.graph.degree < forecasts.graph.size - 1)


@statistical()
def neighbours_on_grids(t: Sample) -> None:
    """On grids of the segment and of the triangle, a site is compared with at most 2 and 6 others,
    and M² is at most 4 times that number. On the triangle the regret keeps its bound."""
    strategy = vg.Laguerre(calibration="neighbours")
    for size, divisions, neighbours in (2, 8, 2), (3, 3, 6):
        plan = strategy.plan(game := vg.Forecaster.on_grid(size, divisions).game)
        t.equal(max(len(rivals) for rivals, _ in plan.gains), neighbours)
        t.at_most(plan.constants.size * plan.unit**2, 4 * neighbours)
    regret_within_bound(t, strategy, game)


@erratum(
    41,
    Grade.SLIP,
    printed="Some grid has 2^(−d) neighbours a site, and U′ compares unweighted distances.",
    correction="""The cubic grid has 2d neighbours and the simplex grid d(d + 1). U′ must compare
    powers, among cells of full dimension only.""",
)
def E41(t: Evidence) -> None:
    pairs = response_complex(vg.Forecaster.on_grid(3, 3).game).neighbours()
    most = max(sum(l in pair for pair in pairs) for l in range(10))
    t.refute(most == Fraction(1, 4), f"In the plane the simplex grid has {most} neighbours a site.")
    t.equal(most, 2 * 3)
    plain, weighted = (vg.LaguerreDiagram([[0], [1]], w).cells(["3/4"]) for w in ([0, 0], [0, -1]))
    t.refute(
        plain == weighted,
        f"With sites (0, 1) and weights (0, −1), 3/4 is in cell {weighted[0]}, not {plain[0]}.",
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
