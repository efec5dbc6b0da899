"""Weak calibration and random rounding, by fixed points: Lemma 5.13 and Theorem 5.14."""

from fractions import Fraction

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
    uneven,
)
from verigame.guarantees.calibration import forecast_errors
from verigame.model.grids import simplex_grid
from verigame.model.triangulation import Triangulation
from verigame.strategies import MultiscaleForecaster, WeakForecaster
from verigame.strategies.calibration.fixed_points import fixed_point
from verigame.symbolic import Proof, log
from verigame.thesis.calibration.rounding import rounding_is_calibrated, rounding_moves_little
from verigame.thesis.stepping import holds_compiled, long_errors

HALF = Fraction(1, 2)


@proof
def balancing_step(p: Proof) -> None:
    """For any test functions ω and any dimension: if ⟨Σ ω_v E_v, e⟩ ≤ 0 for the error e = s − μ,
    then Σ‖E_v + ω_v e‖² ≤ Σ‖E_v‖² + ‖ω‖²‖e‖²."""
    V, S = p.sets("V S")
    E, omega, e = p.real("E", V, S), p.real("ω", V), p.real("e", S)
    fixed = p.given_at_most(omega @ E @ e, 0)
    after = V.sum(lambda v: (E[v] + omega[v] * e).norm2())
    p.at_most(after, E.norm2() + omega.norm2() * e.norm2(), slack=2 * fixed)


@for_all(20)
def weak_on_fractions(t: Example) -> None:
    """On 2 to 4 states, exactly: each forecast is a fixed point, the mix is its rounding, and
    n Σ_v ‖(1/n) Σ ω_v(μ_m)(s_m − μ_m)‖² ≤ 2. The same holds in compiled play."""
    forecaster = WeakForecaster(size := t.integer(2, 4), t.integer(1, 5 - size))
    history = exact_play(t, forecaster, forecaster.game, stages=5)
    meets_conditions(t, forecaster, history)
    sums = history.mean(forecast_errors(history, forecaster.grid), history.mixes)
    t.at_most((sums**2).sum(axis=(1, 2)) * history.stages, 2)
    t.reach("a mix of unequal weights", uneven(history))
    holds_compiled(t, forecaster, forecaster.game)


@statistical()
def weak_against_adversaries(t: Sample) -> None:
    """The deterministic forecaster keeps its bound, also against Oakes's adversary."""
    for forecaster in (WeakForecaster(2, 5), WeakForecaster(3, 3)):
        keeps(t, forecaster, examples=0)


WEAK_CALIBRATION = Claim(
    "algorithm-weak-calibration",
    "3.3",
    """A deterministic forecaster sends (1/n) Σ ω(μ_m)(s_m − μ_m) to 0 for each Lipschitz ω. For the
    hat functions of one triangulation, the squared norms of these means sum to at most 2/n.""",
    [balancing_step, weak_on_fractions, weak_against_adversaries],
    unchecked="all Lipschitz functions at once",
)


@for_all(30)
def rounding_on_fractions(t: Example) -> None:
    """On 2 to 5 states, exactly: the weights are a law with mean μ, on the vertices of one cell,
    and each of those is within the diameter of μ."""
    grid = Triangulation(size := t.integer(2, 5), parts := t.integer(1, 4))
    law = t.law(size)
    weights = grid.hats(law[None])[0]
    t.at_most(0, weights)
    t.equal([weights.sum(), *(weights @ grid.points)], [1, *law])
    used = np.flatnonzero(weights)
    t.true(np.isin(grid.cells[0], used).sum(axis=1).max() == len(used), "one cell holds them")
    squares = ((grid.points[used] - law) ** 2).sum(axis=1)
    t.at_most(squares, Fraction(round((grid.diameter * parts) ** 2), parts**2))
    t.reach("three vertices or more", len(used) > 2)


@erratum(
    8,
    Grade.SLIP,
    printed="To round 0.529, forecast 0.5 with probability 0.65 and 0.6 with probability 0.34.",
    correction="The probabilities are 0.71 and 0.29.",
)
def E8(t: Evidence) -> None:
    """The printed weights give the right mean, but are not a law."""
    weights = Triangulation(2, 10).rounding([0.471, 0.529]).exact
    t.equal(weights[5:7], [Fraction(71, 100), Fraction(29, 100)])
    total = Fraction("0.65") + Fraction("0.34")
    t.refute(total == 1, f"the weights sum to {total}")


RANDOM_ROUNDING = Claim(
    "algorithm-random-rounding",
    "3.3",
    """Drawing a vertex of the cell of μ by its barycentric weights has mean μ, and moves the
    forecast by no more than the diameter of the cell. So rounding a weakly calibrated forecaster,
    on cells of diameter at most ε, makes it ε-calibrated: for every set A of forecasts,
    limsup ‖(1/n) Σ 1{μ̃_m ∈ A}(s_m − μ̃_m)‖ ≤ ε almost surely.""",
    [rounding_on_fractions],
    proved_by=[rounding_moves_little, rounding_is_calibrated],
    errata=[E8],
)


@proof
def shrinking_costs_little(p: Proof) -> None:
    """If an affine g is at most 0 at (1 − τ)x + τc, and g(c) ≥ −B, then g(x) ≤ Bτ/(1 − τ)."""
    at_x, at_c, B, tau = p.real("g(x)"), p.real("g(c)"), p.positive("B"), p.positive("τ")
    rest, bounded = p.given_at_most(tau, 1, strict=True), p.given_at_most(-B, at_c)
    inside = p.given_at_most(rest * at_x + tau * at_c, 0)
    p.at_most(at_x, B * tau / rest, slack=(inside + tau * bounded) / rest)


@for_all(40)
def fixed_points_on_fractions(t: Example) -> None:
    """For random piecewise affine F on 2 to 4 states and g(x, y) = ⟨F(y), x − y⟩, exactly: the
    search finds y in the shrunken simplex with g ≤ 0 there, and g ≤ Bτ/(1 − τ) everywhere."""
    grid = Triangulation(size := t.integer(2, 4), t.integer(1, 5 - size))
    search, tau = fixed_point(grid, vg.Setting(1, exact=True)), Fraction(1, t.integer(2, 10))
    search.labels[:] = t.array(*search.labels.shape) - t.integer(0, 3) * grid.points
    weights = search.solve()
    t.equal(weights, grid.hats(search.mean[None])[0])
    label, y = weights @ search.labels, (1 - tau) * search.mean + tau / size
    t.at_most(label, label @ search.mean)
    gains = label - label @ y
    t.at_most(gains, abs(gains).max() * tau / (1 - tau))
    t.reach("a point inside a triangle", np.count_nonzero(weights) > 2)
    t.reach("a gain near the boundary", gains.max() > 0)


@erratum(
    15,
    Grade.GAP,
    printed="At distance η from the boundary, the error is at most B(d − 1)η/(1 − (d − 1)η).",
    correction="It is at most Bη/(a − η), where a is the radius of a ball inside X.",
)
def E15(t: Evidence) -> None:
    """X = [0, 1/2]², g(x, y) = 2(y_1 − x_1), B = 1 and η = 1/10."""
    eta = Fraction(1, 10)
    # g grows with y_1 and falls with x_1, so its min-max has y_1 = η and x_1 = 0.
    error = min(max(2 * (y - x) for x in (0, HALF)) for y in (eta, HALF - eta))
    t.at_most(error, eta / (HALF / 2 - eta))
    t.refute(error <= eta / (1 - eta), f"the error is {error}, above {eta / (1 - eta)}")


LEMMA_5_13 = Claim(
    "lemma-5.13",
    "5.3",
    """Let g(x, y) be affine in x, continuous and bounded for y inside the convex compact X, and 0
    when x = y. For each ε > 0, some y inside X has g(x, y) ≤ ε for all x.""",
    [shrinking_costs_little, fixed_points_on_fractions],
    unchecked="Ky Fan's inequality, beyond piecewise affine maps of a simplex",
    errata=[E15],
)


@for_all(12)
def blocks_on_fractions(t: Example) -> None:
    """In block K = 1 or 2 of the shipped forecaster, exactly: each box is the set of points within
    half a side of its centre, the boxes' summed errors have Σ‖E_V‖² ≤ 2Kn, and each forecast is a
    fixed point for the boxes of all K levels."""
    k = t.integer(0, 1)
    forecaster = MultiscaleForecaster(size := t.integer(2, 3 - k), levels=k + 1, growth=3)
    grid, boxes = forecaster.grids[k], forecaster.boxes(k)
    for level, numbers in enumerate(boxes.T):
        centres = (grid.points[:, 1:] * 3 ** (level + 1) + HALF) // 1
        t.equal(numbers[:, None] == numbers, (centres[:, None] == centres).all(axis=2))
    members = (boxes[:, :, None] == np.arange(boxes.max() + 1)).sum(axis=1)
    history = exact_play(t, forecaster, forecaster.game, stages=3 * k + 6)
    block = zip(history.mixes[-6:], np.asarray(history.outcomes)[-6:], strict=True)
    sums = np.zeros((1, size), int)
    for n, (x, s) in enumerate(block, 1):
        tests, mean = x @ members, x @ grid.points
        label = (tests[:, None] * sums).sum(axis=0)
        t.at_most(label, label @ mean)
        sums = sums + np.outer(tests, np.eye(size, dtype=int)[s] - mean)
        t.at_most((sums**2).sum(), 2 * (k + 1) * n)
    t.reach("a mix of unequal weights, on two levels", k == 1 and uneven(history))


@statistical()
def multiscale_keeps_the_rate(t: Sample) -> None:
    """With blocks of 3^k and of 9^k stages, up to the end of the fifth, the bound stays below
    √2 (K + √K/4)/√n, where K = log₃(2n + 1) bounds the blocks begun. The forecaster keeps it,
    also on compiled runs of 9⁵ stages."""
    for growth in (3, 9):
        forecaster = MultiscaleForecaster(2, 5, growth)
        stages = np.unique(np.geomspace(2, growth**5, 60).astype(int))
        bounds = [forecaster.bound(n, vg.Setting(1)) for n in stages.tolist()]
        # Block k adds at most (√(2k) + √2/4)√n_k, since n_k ≤ 9^k; and Σ √n_k ≤ √(Kn).
        blocks = np.log(2 * stages + 1) / np.log(3)
        t.at_most(bounds, (blocks + np.sqrt(blocks) / 4) * np.sqrt(2 / stages))
        members = np.eye((boxes := forecaster.boxes(4)).max() + 1)[boxes].sum(axis=1)
        for errors in long_errors(t, forecaster, stages):
            t.at_most(np.linalg.norm(members.T @ errors, axis=2).max(axis=1), bounds, 1e-9)
    keeps(t, MultiscaleForecaster(2, 3), examples=0)
    keeps(t, MultiscaleForecaster(3, 2, growth=3), examples=0)


@erratum(
    5,
    Grade.SLIP,
    printed="The bound γ″(S)(ln n)^(3/2)/√n holds almost surely, with no limit taken in n.",
    correction="It holds for the mean from n = 2 on, and almost surely as a limsup.",
)
def E5(t: Evidence) -> None:
    """At n = 1 the bound is 0, and Nature can pick a state that the forecast does not equal."""
    sites = simplex_grid(2, 3)
    least = min(max(((site - state) ** 2).sum() for state in simplex_grid(2, 1)) for site in sites)
    t.refute(least <= log(1), f"n = 1: the bound is 0, and the squared error {least} or more")


@erratum(
    5,
    Grade.GAP,
    printed="The cells around the grids of the simplex are the balls of the sup norm. Block M + 1 "
    "has M + 1 ≤ log₃ n.",
    correction="From four states on those balls do not cover the simplex: take the boxes around "
    "the whole cube grid. M + 1 ≤ log₃(2n + 1).",
)
def E5_CELLS(t: Evidence) -> None:
    """A law in no ball, and an early stage of the second block."""
    gap = abs(simplex_grid(4, 3)[:, 1:] - np.array([2, 2, 5]) * Fraction(1, 9)).max(axis=1).min()
    t.refute(gap <= Fraction(1, 6), f"S = 4, m = 3: (2/9, 2/9, 5/9) is {gap} from the grid")
    block = len(list(MultiscaleForecaster(2, 3, growth=3).schedule.spans(4)))
    t.at_most(3**block, 2 * 4 + 1)
    t.refute(3**block <= 4, f"stage 4 is in block {block}, and log₃ 4 < 2")


THEOREM_5_14 = Claim(
    "theorem-5.14",
    "5.3",
    """For each box V of the nested grids of side 3^(−k), one strategy makes the mean of
    ‖(1/n) Σ 1{μ_m ∈ V}(μ_m − s_m)‖ at most γ″(S)(ln n)^(3/2)/√n for n ≥ 2.""",
    [balancing_step, blocks_on_fractions, multiscale_keeps_the_rate],
    unchecked="the noise of the draws, and blocks past the last one built",
    errata=[E5, E5_CELLS],
)
