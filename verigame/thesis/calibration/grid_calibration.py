"""ε-calibration from a grid (Theorem 3.12 and Lemma 6.3), and best replies to its forecasts."""

import math
from fractions import Fraction
from itertools import product

import numpy as np

import verigame as vg
from verigame.analysis.regret import internal_regret, regrets
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    certificate,
    erratum,
    exact_play,
    for_all,
)
from verigame.model.triangulation import Triangulation
from verigame.strategies import (
    CalibratedResponse,
    SparseForecaster,
)
from verigame.strategies.approachability.responses import lipschitz
from verigame.thesis.approachability.instances import approachable_polyhedron
from verigame.thesis.calibration.best_replies import (
    replies_are_consistent,
    replies_regret_only_errors,
)
from verigame.thesis.calibration.from_internal_regret import THEOREM_5_7, joint
from verigame.thesis.calibration.graph_calibration import (
    blocks_start_afresh,
    refining_keeps_the_rate,
)
from verigame.thesis.calibration.nets import finite_net, net_gives_epsilon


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
    limsup f(k)(d²(s̄(k), P(k)) − ε²) ≤ 0 almost surely, for each partition P whose diameter is at
    most half the least distance between two points of the net.""",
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
