"""Regret from approachability (Proposition 5.1); the reductions to calibration and an orthant."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, product

import numpy as np

import verigame as vg
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    Sample,
    certificate,
    erratum,
    for_all,
    meets_conditions,
    statistical,
)
from verigame.exact.matrices import array, fmpqs, fractions, matrix
from verigame.exact.polytopes import Polytope
from verigame.guarantees.approachability import mean_payoff
from verigame.model.auxiliary import epigraph, excesses
from verigame.model.catalog import GAMES
from verigame.model.grids import simplex_grid
from verigame.strategies import CalibratedResponse, Reduced
from verigame.strategies.approachability.responses import lipschitz
from verigame.symbolic import exp
from verigame.thesis.approachability.b_sets import (
    blackwell_theorem,
    linear_program,
    obtuse_at_projection,
)
from verigame.thesis.approachability.calibrated import responses_approach
from verigame.thesis.approachability.epigraph import regret_from_the_epigraph
from verigame.thesis.approachability.instances import (
    DIFFERENCE,
    approachable_polyhedron,
    plays_exactly,
)
from verigame.thesis.calibration.regret_rates import rule_can_be_followed
from verigame.thesis.stepping import Player, holds_compiled


@certificate
def epigraphs(t: Evidence) -> None:
    """The set {(y, z) : z ≥ max_i ρ(i,y)} is approachable, with margin exactly 0."""
    names = "figure-1", "matching-pennies", "rock-paper-scissors"
    for game in t.each({name: GAMES[name].game for name in names}):
        decision = vg.decide(*epigraph(game))
        t.true(bool(decision), "the epigraph is approachable")
        t.equal(decision.margin, 0)


@for_all(15)
def regret_from_distance(t: Example) -> None:
    """In random games the strategy meets Blackwell's condition for the epigraph, and the external
    regret is at most the distance times √(1 + max_i ‖ρ(i,·)‖²)."""
    game = vg.Game(t.array(t.integer(2, 3), t.integer(2, 3)))
    lifted, target = epigraph(game)
    history = plays_exactly(t, Reduced(lifted, target), lifted, 4)
    original = replace(history, payoffs=game.payoffs.exact.T[history.outcomes])
    regret = history.mean(original.instant_regrets).max(axis=1)
    factor = 1 + (game.payoffs.exact**2).sum(axis=1).max()
    t.at_most(np.maximum(regret, 0) ** 2, factor * target.squared_distance(mean_payoff(history)))


PROPOSITION_5_1 = Claim(
    "proposition-5.1",
    "5.1",
    """Approaching {(y, z) : z ≥ max_i ρ(i,y)} with the payoffs (e_j, ρ) gives an external regret of
    O(1/√n) in expectation, with a tail of O(1/(η²N)). It tends to 0 almost surely.""",
    [epigraphs, regret_from_distance],
    proved_by=[linear_program, obtuse_at_projection, regret_from_the_epigraph],
)


@for_all(12)
def responses_to_forecasts(t: Example) -> None:
    """On random polyhedra each point of the grid has its response exactly in the set, and
    d(ρ̄) ≤ Σ_l f(l) d(ρ̄(l)) ≤ Λ Σ_l f(l) ‖ȳ(l) − y(l)‖ after a short play. Each compiled stage
    mixes the responses by an invariant law of the positive regrets of the forecasts."""
    game, target = approachable_polyhedron(t)
    player = Player(CalibratedResponse(target, 2), game)
    grid, total = simplex_grid(game.outcomes, 2), 0 * game.vectors[0, 0]
    seen, answers = 0 * grid, np.tensordot(player.state.responses, game.vectors, 1)
    for y, answer in zip(grid, answers, strict=True):
        t.true(y @ answer in target, "the response lands in the set")
    for _ in range(4):
        j = t.integer(0, game.outcomes - 1)
        seen[:, j] += player.state.forecaster.mix() / 4
        total = total + player.mix() @ game.vectors[:, j] / 4
        player.observe(j)
    used = [(y, s, a) for y, s, a in zip(grid, seen, answers, strict=True) if s.any()]
    parts = sum(s.sum() * target.distance(s @ a / s.sum()) for _, s, a in used)
    errors = sum(math.dist(s, s.sum() * y) for y, s, _ in used)
    t.at_most([target.distance(total)[()], parts], [parts, lipschitz(game) * errors], 1e-12)
    t.reach("a mean outside the target", total not in target)
    laws = []
    history = holds_compiled(
        t, CalibratedResponse(target, 2), game, watch=lambda s: laws.append([*s.forecaster.inner.x])
    )
    t.equal(history.mixes, laws @ player.state.responses.astype(float), 1e-7)
    forecaster = vg.Forecaster.on_grid(game.outcomes, 2)
    scores, setting = forecaster.game.payoffs.floats.T, vg.Setting.of(forecaster.game)
    forecasts = replace(
        history, setting=setting, mixes=np.array(laws), payoffs=scores[history.outcomes]
    )
    meets_conditions(t, forecaster, forecasts)


@statistical()
def long_calibrated_runs(t: Sample) -> None:
    """On 20 divisions and for 100,000 stages, against a drawn, a switching and an adaptive Nature,
    d(ρ̄_n) ≤ Λ√(δ² + √L r_n) at each checkpoint, where r_n is the forecaster's bound on ‖R̄_n⁺‖. On
    drawn actions the mean strays no further than Azuma's inequality allows."""
    strategy, setting = CalibratedResponse(vg.Point(0), 20), vg.Setting.of(DIFFERENCE)
    y, switching = t.rng.random() / 8, np.repeat([0, 1, 0], [1000, 9000, 90_000])
    for nature in vg.Iid([y, 1 - y]), vg.Fixed(switching), vg.Adversary([[0, 1], [1, 0]]):
        run = vg.simulate(DIFFERENCE, strategy, nature, stages=100_000, seed=t.seed)
        t.at_most(run.distance[0], [strategy.guarantee.bound(n, setting) for n in run.stages])
    straying = abs(run.realised.payoff - run.payoff)[0, -1]
    t.at_most(straying, 0, math.sqrt(math.log(2 / t.alpha()) / (2 * 100_000)))


@erratum(
    6,
    Grade.GAP,
    printed="""(5.6) bounds by (4L/η²) exp(−Nη²/2) the probability that an error is at most η, and
    (5.5) bounds f(l) d(ρ(x(l), ȳ(l)), C) by ε f(l) + η/(3δ²).""",
    correction="""(5.6) concerns an error of at least η, and summing its series gives the factor
    2L/(1 − exp(−η²/2)). In (5.5), η/(3δ²) is multiplied by max d(ρ, C). The theorem stands.""",
)
def displays_5_5_and_5_6(t: Evidence) -> None:
    """(5.6) with constant payoffs, L = η = 1 and N = 4; (5.5) with ρ = 24(y − x) and C = {0}."""
    t.refute(4 * exp(-2) >= 1, "the error is surely 0, and 1 > 4 exp(−2)")
    t.refute(2 / (1 - exp(Fraction(-1, 2))) <= 4, "the series has the factor 2/(1 − exp(−1/2)) > 4")
    game, half = vg.Game(24 * DIFFERENCE.payoffs.exact), Fraction(1, 2)
    square, epsilon = Fraction(1, 32), 6
    t.equal([game.payoff([1, 0], ["3/4", "1/4"]), 2 * Fraction(1, 4) ** 2], [epsilon, 4 * square])
    eta, left = half * (2 * half**2 - square), half * game.payoff([1, 0], [half, half])
    right = epsilon * half + eta / (3 * square)
    t.refute(bool(left <= right), f"at f(l) = 1/2 and η = {eta}, (5.5) reads {left} ≤ {right}")
    t.at_most(left, epsilon * half + 24 * eta / (3 * square))


@erratum(
    24,
    Grade.GAP,
    printed="""Before (6.11), Azuma's bound 2 exp(−kη²/2) on the error of forecast l is
    applied given the number k of its stages.""",
    correction="Bound the joint event, that l has k stages and an error of at least η.",
)
def conditioning_on_the_count(t: Evidence) -> None:
    """A fair draw pays 0 or 1, and forecast l is kept until the first 0, for 10 stages."""
    plays, eta = list(product((0, 1), repeat=10)), Fraction(2, 5)
    kept = [draws for draws in plays if all(draws[:-1])]
    far = sum(abs(Fraction(sum(draws) - 5, 10)) >= eta for draws in kept)
    bound = 2 * exp(-10 * eta**2 / 2)
    t.refute(bound >= Fraction(far, len(kept)), "given k = 10 the error is surely 2/5 or more")
    t.at_most(Fraction(far, len(plays)), bound)


@erratum(
    28,
    Grade.SLIP,
    printed="If payoffs are bounded by 1, any ε/2-grid will do, as if ρ were 1-Lipschitz in y.",
    correction="Divide the mesh by the Lipschitz constant, which for scalars is max_i ‖ρ(i,·)‖.",
)
def lipschitz_constant(t: Evidence) -> None:
    """The row (1, −1), between the two columns, which are √2 apart."""
    game = vg.Game([[1, -1]])
    change = game.payoff([1], [1, 0]) - game.payoff([1], [0, 1])
    t.refute(bool(change**2 <= 2 * abs(game.payoffs.exact).max() ** 2), "it changes by 2 > √2")
    t.equal(change**2, 2 * (game.payoffs.exact**2).sum())


CALIBRATION_TO_APPROACHABILITY = Claim(
    "algorithm-calibration-to-approachability",
    "5.3",
    """If every y has a response in the convex set C, forecast y on a δ-grid by the calibrated
    strategy of Theorem 5.7, an invariant law of the positive regrets, and play the response to the
    forecast. Then E d(ρ̄_n, C) ≤ ε + O(1/√n), where ε = 2Λδ and ρ is Λ-Lipschitz in y. The mean
    payoff approaches C^ε almost surely, and uniformly in Nature.""",
    [responses_to_forecasts, long_calibrated_runs],
    proved_by=[rule_can_be_followed, responses_approach],
    errata=[displays_5_5_and_5_6, conditioning_on_the_count, lipschitz_constant],
)


def _hoffman(target: vg.Polyhedron) -> Fraction:
    """An H² with d(z)² ≤ H² ‖(Az − b)⁺‖²: the largest trace of an inverse Gram matrix."""
    normals, traces = fmpqs(target.normals.exact), [Fraction(0)]
    for size in range(1, target.dimension + 1):
        for rows in combinations(normals, size):
            gram = matrix(np.array(rows) @ np.array(rows).T)
            if gram.det():
                traces.append(fractions(array(gram.inv())).trace())
    return max(traces)


@for_all(15)
def through_an_orthant(t: Example) -> None:
    """On random polyhedra the strategy meets Blackwell's condition for the orthant of excesses, and
    the distance to the set is at most an exact Hoffman constant times that to the orthant."""
    game, target = approachable_polyhedron(t)
    auxiliary, orthant = excesses(game, target)
    history = plays_exactly(t, Reduced(auxiliary, orthant), auxiliary, 4)
    means = mean_payoff(replace(history, payoffs=game.vectors.swapaxes(0, 1)[history.outcomes]))
    excess = orthant.squared_distance(mean_payoff(history))
    t.at_most(target.squared_distance(means), _hoffman(target) * excess)


def _tangents(points: list[Fraction]) -> vg.Polyhedron:
    """The half-planes that touch {y ≥ x²} above `points`."""
    return vg.Polyhedron([[2 * a, -1] for a in points], [a**2 for a in points])


@erratum(
    16,
    Grade.GAP,
    printed="Every convex set C lies in a finite intersection of half-spaces that lies in C^ε.",
    correction="First intersect C with the convex hull of the payoffs.",
)
def parabola(t: Evidence) -> None:
    """C = {y ≥ x²}. Tangents up to a keep a point far out along the last one, which a steeper
    tangent shows to be far from C. Within the unit square, 9 tangents are within 1/64 of C."""
    for a in map(Fraction, (1, 10, 100)):
        outer, far = _tangents([a * k / 4 for k in range(-4, 5)]), np.array([100 * a, 199 * a**2])
        t.true(far in outer, "the polyhedron keeps the point")
        near = _tangents([14 * a]).squared_distance(far) <= 85**2
        t.refute(bool(near), f"tangents up to {a} keep ({far[0]}, {far[1]}), over 85 away from C")
    outer = _tangents([Fraction(k, 4) for k in range(-4, 5)])
    square = Polytope.space(2).intersect(([[1, 0], [-1, 0], [0, 1]], [1, 1, 1]))
    for x, y in square.intersect((outer.normals.exact, outer.offsets.exact)).vertices:
        t.at_most(x**2 - y, Fraction(1, 64))


HALFSPACE_REMARK = Claim(
    "remark-halfspace-reduction",
    "5.3",
    """A bounded convex set C lies in a polyhedron {⟨z, c_l⟩ ≤ b_l} that lies in C^ε. Approaching
    the negative orthant with the payoffs ⟨ρ, c_l⟩ − b_l then approaches C^ε.""",
    [blackwell_theorem, through_an_orthant],
    unchecked="the existence of that polyhedron for every bounded convex set",
    errata=[parabola],
)
HALFSPACE_ALGORITHM = Claim(
    "algorithm-halfspace-reduction", "6.1", HALFSPACE_REMARK.statement, restates=HALFSPACE_REMARK
)
