"""Calibration from internal regret: Lemma 5.8, Theorems 5.7, 6.13 and 7.12, Proposition 7.5.

Lemma 6.12 restates Lemma 5.8.
"""

import math
from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.claims import (
    Claim,
    Example,
    Sample,
    exact_play,
    for_all,
    keeps,
    meets_conditions,
    proof,
    statistical,
    tie,
    uneven,
)
from verigame.model.laguerre import powers
from verigame.model.numbers import Exact
from verigame.strategies.calibration.grids import ForecasterState
from verigame.strategies.regret.internal_matching import InternalRegretMatchingState
from verigame.symbolic import Proof
from verigame.thesis.calibration.calibrated_play import (
    calibrated_on_a_diagram,
    calibrated_on_a_grid,
    calibrated_on_bounded_outcomes,
)
from verigame.thesis.calibration.nets import finite_net, net_gives_epsilon
from verigame.thesis.calibration.regret_rates import rule_can_be_followed
from verigame.thesis.regret.matching import squared_excess, tails
from verigame.thesis.stepping import holds_compiled


@proof
def averaging(p: Proof) -> None:
    """For any points s with mean s̄, in any dimension, the mean of ‖s − a‖² − ‖s − b‖² is
    ‖s̄ − a‖² − ‖s̄ − b‖²."""
    N, D = p.sets("N D")
    s, a, b = p.real("s", N, D), p.real("a", D), p.real("b", D)
    mean = p.define("s̄", s.mean(axis=0))
    p.equal(
        N.mean(lambda n: (s[n] - a).norm2() - (s[n] - b).norm2()),
        (mean - a).norm2() - (mean - b).norm2(),
    )


@tie
def averaging_as_shipped(p: Proof) -> None:
    """The shipped powers, which score forecasts, obey this identity for 3 points of the plane."""
    points, sites, weights = p.array("s", 3, 2), p.array("μ", 2, 2), p.array("ω", 2)
    gaps = [np.diff(powers(sites, weights, s)) for s in (*points, points.sum(axis=0) / 3)]
    p.all_equal(sum(gaps[:3]) / 3, gaps[3])


@for_all(10)
def averaging_in_play(t: Example) -> None:
    """Exactly: over the stages of one forecast, the mean regret that the shipped forecaster learns
    from is ‖s̄ − μ(l)‖² − ‖s̄ − μ(k)‖², where s̄ is the mean state."""
    forecaster = vg.Forecaster.on_grid(size := t.integer(2, 3), 2, sampled=True)
    learner = forecaster.state(vg.Setting.of(forecaster.game, exact=True))
    site = t.integer(0, len(forecaster.diagram) - 1)
    states = [t.integer(0, size - 1) for _ in range(5)]
    for state in states:
        learner.observe(site, vg.Outcome(state))
    squares = forecaster.diagram.powers([Fraction(states.count(s), 5) for s in range(size)])
    t.equal(vars(learner.inner)["regrets"][site] / 5, squares[site] - squares)
    t.reach("several states", len(set(states)) > 1)


LEMMA_5_8 = Claim(
    "lemma-5.8",
    "5.2",
    """For points s_1, …, s_n with mean s̄, and any points a and b, the mean of
    ‖s_m − a‖² − ‖s_m − b‖² is ‖s̄ − a‖² − ‖s̄ − b‖².""",
    [averaging_as_shipped, averaging_in_play],
    proved_by=[averaging],
)
LEMMA_6_12 = Claim("lemma-6.12", "6.1", LEMMA_5_8.statement, restates=LEMMA_5_8)


def joint(history: vg.History, states: int) -> Exact:
    """The empirical law of (site, state) at the last stage."""
    seen = history.indicators(np.asarray(history.outcomes), states)
    return np.asarray(history.mean(seen, history.mixes)[-1])


@tie
def calibration_as_shipped(p: Proof) -> None:
    """On two sites, the forecaster is internal regret matching on the scores of the state."""
    A = p.array("A", 2, 2, domain="positive") * (1 - np.eye(2, dtype=int))
    U = p.array("U", 2, 2)
    learner = ForecasterState(
        inner := InternalRegretMatchingState(A.copy(), 0 * A, 0 * U[0], sampled=False), U
    )
    x = learner.mix()
    learner.observe(0, 1)
    p.all_equal(inner.regrets - A, x[:, None] * (U[1] - U[1][:, None]))
    p.equal((A * (inner.regrets - A)).sum(), 0)


def calibrates(t: Example, diagram: vg.LaguerreDiagram) -> Exact:
    """Confirm Blackwell's condition, compiled and exactly. Return the exact n‖R̄⁺‖² by stage."""
    forecaster = vg.Forecaster(diagram)
    holds_compiled(t, vg.Forecaster(diagram, sampled=t.integer(0, 1) == 1), forecaster.game)
    history = exact_play(t, forecaster, forecaster.game, stages=5)
    meets_conditions(t, forecaster, history)
    table = history.regrets()
    for l, mass in enumerate(joint(history, diagram.dimension)):
        if frequency := mass.sum():
            powers = diagram.powers(mass / frequency)
            t.equal(table[-1, l], frequency * (powers[l] - powers))
    t.reach("a mix of unequal weights", uneven(history))
    return np.asarray(squared_excess(table) * history.stages)


@for_all(25)
def grids_on_fractions(t: Example) -> None:
    """On random grids, exactly: R̄[l,k] = f(l)(‖s̄(l) − μ(l)‖² − ‖s̄(l) − μ(k)‖²), Blackwell's
    condition holds at each stage, and n‖R̄⁺‖² ≤ 4(L − 1)."""
    diagram = vg.LaguerreDiagram(t.law(t.integer(1, 4), t.integer(2, 3)))
    t.at_most(calibrates(t, diagram), 4 * (len(diagram) - 1))


@statistical()
def grids_against_adversaries(t: Sample) -> None:
    """The forecaster keeps a bound below 2√((L − 1)/n), on two states and on three."""
    for forecaster in (vg.Forecaster.on_grid(2, 4, sampled=True), vg.Forecaster.on_grid(3, 2)):
        keeps(t, forecaster)
        setting = vg.Setting.of(forecaster.game)
        t.at_most(forecaster.guarantee.bound(1, setting), 2 * math.sqrt(setting.actions - 1))


PROPOSITION_7_5 = Claim(
    "proposition-7.5",
    "7.1",
    """On a grid of L laws, let Ū[l,k] = f(l)(‖s̄(l) − μ(l)‖² − ‖s̄(l) − μ(k)‖²). Playing an
    invariant law of Ū⁺ is calibrated: limsup max Ū_n ≤ 0 almost surely. It gives E‖Ū_n⁺‖² ≤ 4(L −
    1)/n, and so E max Ū_n ≤ 2√((L − 1)/n).""",
    [calibration_as_shipped, grids_on_fractions, grids_against_adversaries],
    proved_by=[calibrated_on_a_grid, rule_can_be_followed],
)
THEOREM_5_7 = Claim(
    "theorem-5.7",
    "5.2",
    """For a grid of L laws, internal regret matching on −‖s − μ(l)‖² is calibrated: the maximum of
    f(l)(‖s̄(l) − μ(l)‖² − ‖s̄(l) − μ(k)‖²) has limsup at most 0 almost surely. Its mean is at most
    2√((L − 1)/n), which is below the printed 6√(L/n). It reaches η from stage N on with probability
    at most 8(L − 1)/(η²N).""",
    [*PROPOSITION_7_5.checks, tails],
    proved_by=PROPOSITION_7_5.proved_by,
)


def stage_regrets(diagram: vg.LaguerreDiagram) -> Exact:
    """U[s, l, k] = pow_l(e_s) − pow_k(e_s), the regret from site l to site k in the state s."""
    powers = np.array([diagram.powers(s) for s in np.eye(diagram.dimension, dtype=int)])
    return np.asarray(powers[:, :, None] - powers[:, None, :])


@for_all(25)
def diagrams_on_fractions(t: Example) -> None:
    """On random sites and weights, exactly: Ū[l,k] = f(l)(pow_l − pow_k)(s̄(l)), Blackwell's
    condition holds at each stage, and n‖Ū⁺‖² ≤ max ‖U‖²."""
    sites = t.integer(1, 4)
    diagram = vg.LaguerreDiagram(t.array(sites, t.integer(2, 3)), t.array(sites))
    largest = (stage_regrets(diagram) ** 2).sum(axis=2).max()
    t.at_most(calibrates(t, diagram), largest)
    forecaster = vg.Forecaster(diagram)
    t.equal(forecaster.guarantee.bound(4, vg.Setting(sites)), math.sqrt(largest) / 2, 1e-12)


@statistical()
def diagram_against_adversaries(t: Sample) -> None:
    """The forecaster keeps its bound on a diagram with sites outside the simplex."""
    diagram = vg.LaguerreDiagram([[2, 0, -1], [0, 1, 0], [-1, 0, 2], [0, 0, 0]], [4, 0, 4, "-1/2"])
    keeps(t, vg.Forecaster(diagram))


THEOREM_7_12 = Claim(
    "theorem-7.12",
    "7.1",
    """For any sites and weights, let U[l,k] = pow_l(s) − pow_k(s) on the stages of type l, and 0
    on the others. Playing an invariant law of Ū⁺ gives E‖Ū_n⁺‖² ≤ max ‖U‖²/n, and so
    E‖Ū_n⁺‖ ≤ max ‖U‖/√n.""",
    [calibration_as_shipped, diagrams_on_fractions, diagram_against_adversaries],
    proved_by=[calibrated_on_a_diagram, rule_can_be_followed],
)
THEOREM_6_13 = Claim(
    "theorem-6.13",
    "6.1",
    """Every finite grid has a calibrated strategy, also when its points are not laws and the
    outcomes are any bounded vectors. So for every ε > 0 some strategy is ε-calibrated.""",
    [diagrams_on_fractions],
    proved_by=[calibrated_on_bounded_outcomes, finite_net, net_gives_epsilon],
    restates=THEOREM_5_7,
)
