"""Calibrating estimates of the flag on a grid, and the block strategy that came before."""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import product

import numpy as np

from verigame.analysis.signals.constants import payoff_lipschitz_squared
from verigame.analysis.signals.flags import Flags
from verigame.claims.checks import for_all, proof, statistical
from verigame.claims.claim import Claim, Grade, erratum
from verigame.claims.evidence import Evidence, Example, Sample
from verigame.learners.feedback import Signal
from verigame.learners.setting import Setting
from verigame.model.catalog import GAMES
from verigame.model.games import Game
from verigame.model.laws import Flag, Law
from verigame.strategies.signals.block_weights import BlockWeights
from verigame.strategies.signals.laguerre import Forecasts
from verigame.strategies.signals.naive_grid import NaiveGrid
from verigame.symbolic.proof import Proof
from verigame.symbolic.terms import Term
from verigame.thesis.calibration.hoeffding_azuma import chernoff, cosh_step
from verigame.thesis.regret.matching import orthant_step
from verigame.thesis.signals.evaluations import random_game
from verigame.thesis.signals.monitoring_examples import LABELS
from verigame.thesis.signals.shared_checks import (
    mean_within,
    midway,
    one_stage,
    plays,
    regret_within_bound,
)


@proof
def importance_weights(p: Proof) -> None:
    """For any form λ, the estimate λ(i,s)/x_i has mean ⟨λ, μ⟩. If x ≥ e·q, its second moment is at
    most Σ μ λ²/(e q)."""
    I, S = p.sets("I S")
    x, q, e = p.positive("x", I), p.positive("q", I), p.positive("e")
    mu, form, above = p.nonnegative("μ", I, S), p.real("λ", I, S), p.assume_at_most(e * q, x)

    def total(entry: Callable[..., Term]) -> Term:
        return I.sum(lambda i: S.sum(lambda s: mu[i, s] * entry(i, form[i, s])))

    p.equal(total(lambda i, f: x[i] * (f / x[i])), total(lambda i, f: f))
    p.at_most(
        total(lambda i, f: x[i] * (f / x[i]) ** 2),
        total(lambda i, f: f**2 / (e * q[i])),
        slack=total(lambda i, f: f**2 * above[i] / (x[i] * e * q[i])),
    )


@for_all(20)
def grid_stage(t: Example) -> None:
    """On random games with random signals, over every draw of one stage on Fractions: the scores
    are differences of squared distances, their estimates are unbiased, and Blackwell's condition
    holds."""
    game, strategy = random_game(t, 3), NaiveGrid(t.integer(1, 2), Fraction(1, t.integer(1, 5)))
    plan, sites = strategy.plan(game), np.array([flag.exact for flag in strategy.grid(game)])
    squares = ((game.signal_laws.exact.swapaxes(0, 1) - sites[:, None]) ** 2).sum(axis=(2, 3))
    t.equal(plan.scores.exact * plan.unit, squares[0] - squares, 1e-9)
    state = midway(t, strategy, game)
    one_stage(t, plan, state)
    t.reach("exploration", state.weight[0] > 0)


@erratum(
    24,
    Grade.FALSE,
    printed="given that type l has N stages or more, its estimate is within θ with chance 1 − θ.",
    correction="""the type may follow the noise, so bound instead the chance of both many stages
    and a large error. That is all that Theorem 6.16 needs.""",
)
def E24(t: Evidence) -> None:
    for stages in (4, 10):
        paths = [path for path in product((0, 1), repeat=stages) if all(path[:-1])]
        error = min(abs(Fraction(sum(path), stages) - Fraction(1, 2)) for path in paths)
        t.equal(error, Fraction(1, 2) - Fraction(1, stages))
        t.refute(
            error <= Fraction(1, 5),
            f"keep the type until a fair signal shows 0. It lasts {stages} stages with chance "
            f"{Fraction(len(paths), 2**stages)}, and then errs by 1/2 − 1/N = {error} > θ = 1/5.",
        )


LEMMA_6_17 = Claim(
    "lemma-6.17",
    "6.2",
    """The importance-weighted signal is an unbiased estimate of the flag. The chance that type l
    ever has N stages or more and an error above θ is at most Σ_{k≥N} 2 exp(−kθ²/(2K²)), with
    K = I/η + √I.""",
    [importance_weights, grid_stage, cosh_step, chernoff],
    errata=[E24],
    unchecked="the passage from the cosh step to the sum over k",
)


@statistical()
def any_evaluation(t: Sample) -> None:
    """In label-efficient prediction with G(x,μ) = −(x_g − y_G)², y being Nature's law, the true
    flags are calibrated within the bound, and each type's mean action is nearly best for G."""

    def worth(x: Law, flag: Flag) -> Fraction:
        return Fraction(-((x.exact[1] - flag.exact[0, 0]) ** 2))

    strategy, stages = NaiveGrid(4, Fraction(1, 4), worth), 20_000
    plan, bound = strategy.plan(LABELS), strategy.calibration.bound(stages, Setting.of(LABELS))
    t.equal(plan.responses[:, 1], [flag.exact[0, 0] for flag in strategy.grid(LABELS)])
    for run in plays(t, strategy, LABELS, stages):
        counts = run.counts[:, 0] / stages
        scores = counts.sum(axis=2) @ plan.scores.floats.T * plan.unit
        mean_within(t, (scores - np.einsum("rll->rl", scores)[..., None]).max(axis=(1, 2)), bound)
        # |x_g − y_G| ≤ |y(l) − y_G| + η + noise, and f(l)(2|y(l) − y_G|² − 1/32) ≤ calibration.
        gaps = counts[:, :, 1].sum(axis=2) - counts[..., 0].sum(axis=2)
        frequencies = counts.sum(axis=(2, 3))
        excess = gaps**2 / np.maximum(frequencies, 1 / stages) - frequencies * (3 / 64 + 3 / 16)
        mean_within(t, excess.max(axis=1), 1.5 * bound + 3 / (2 * math.sqrt(stages)))


THEOREM_6_16 = Claim(
    "theorem-6.16",
    "6.2",
    """If the evaluation G is regular, calibrating the estimated flags on a fine grid gives
    limsup f_n(l)(R_n(l) − ε) ≤ 0 for each type l. The excess is O(n^(−1/2)) in mean.""",
    [importance_weights, orthant_step, grid_stage, any_evaluation],
    unchecked="the almost sure limit",
)
THEOREM_8_12 = Claim(
    "theorem-8.12",
    "8.2",
    """Under Assumption 8.10 the mean excess of the regret by type over ε is O(n^(−1/2)), and it
    passes η after stage N with chance O(1/(η²N)).""",
    restates=THEOREM_6_16,
    unchecked="the almost sure limit, and the bound on the tail",
)


def transfers(t: Example, forecasts: Forecasts) -> None:
    """V(s(y)) − ρ(x(l), y) ≤ ε + H · (the best gain of type l), against an LP for V."""
    plan, (epsilon, slope) = forecasts.plan, forecasts.transfer
    game, y = plan.game, t.law(plan.game.outcomes)
    value, scores = Flags(game).best(game.flag(y)).value, plan.scores.exact @ y * plan.unit
    for x, (plus, minus) in zip(plan.responses, plan.gains, strict=True):
        regret = value - game.payoff(x, y)
        t.at_most(regret, epsilon + slope * max([0, *(scores[plus] - scores[minus])]), 1e-9)
        t.reach("a regret above ε", regret > epsilon)


@for_all(16)
def actual_payoffs(t: Example) -> None:
    """On random games each response attains V at its forecast, and its regret in actual payoffs at
    any law is at most ε plus H times the error of calibration."""
    game, strategy = random_game(t, 3), NaiveGrid(2)
    flags = Flags(game)
    for x, flag in zip(strategy.plan(game).responses, strategy.grid(game), strict=True):
        t.equal(flags.worst_case(x, flag), flags.best(flag).value)
    transfers(t, strategy.forecasts(game))


@statistical()
def grid_on_labels(t: Sample) -> None:
    """In label-efficient prediction ε shrinks with the grid and the exploration, and the regret by
    type keeps the bound ε + O(n^(−1/2))."""
    for divisions in (4, 8, 16):
        t.equal(NaiveGrid(divisions, 1 / divisions).epsilon(LABELS), 2 / divisions, 1e-12)
    regret_within_bound(t, NaiveGrid(3, 0.1), LABELS, 30_000)


PROPOSITION_6_22 = Claim(
    "proposition-6.22",
    "6.3",
    "With the worst case W for evaluation, the strategy of 6.16 is ε-consistent on actual payoffs.",
    [grid_stage, actual_payoffs, grid_on_labels],
    unchecked="the almost sure limit",
)
THEOREM_7_17 = Claim(
    "theorem-7.17",
    "7.2",
    "For each ε > 0 some strategy is (L, ε)-internally consistent on actual payoffs.",
    restates=PROPOSITION_6_22,
)


@for_all(12)
def naive_in_the_open(t: Example) -> None:
    """Under full monitoring nothing is explored, a response loses at most 2M_ρδ on its cell, where
    δ is the grid's radius, and the regret follows the error of calibration."""
    game, divisions = Game(random_game(t, 2).payoffs), t.integer(1, 3)
    strategy, size = NaiveGrid(divisions), game.outcomes
    t.equal(strategy.plan(game).exploration.scale, 0)
    radius = Fraction((size // 2) * (size - size // 2), size * divisions**2)
    t.at_most(strategy.epsilon(game) ** 2, 4 * payoff_lipschitz_squared(game)[1] * radius, 1e-9)
    transfers(t, strategy.forecasts(game))
    one_stage(t, strategy.plan(game), midway(t, strategy, game))


@statistical()
def naive_on_pennies(t: Sample) -> None:
    """In matching pennies the regret by type keeps the bound ε + O(n^(−1/2))."""
    regret_within_bound(t, NaiveGrid(5), GAMES["matching-pennies"].game)


PROPOSITION_7_7 = Claim(
    "proposition-7.7",
    "7.1",
    "Best responses to forecasts calibrated on a fine enough grid are 2ε-internally consistent.",
    [naive_in_the_open, naive_on_pennies],
    unchecked="the almost sure limit",
)
ALGORITHM_NAIVE = Claim(
    "algorithm-naive",
    "7.1",
    "Forecast Nature's law on a δ-grid by calibration, and play a best response to the forecast.",
    restates=PROPOSITION_7_7,
)


@for_all(12)
def block_updates(t: Example) -> None:
    """On random games, each block adds to the gains a supergradient of W at the exact projection
    of the estimate, and the next mix is the perturbed exponential weights of the gains."""
    game, strategy = random_game(t, 3), BlockWeights(length=3, exploration=0.5)
    state, flags = strategy.state(setting := Setting.of(game, 30)), Flags(game)
    rng, origin = np.random.default_rng(t.integer(0, 2**32)), game.payoffs[0, 0]
    for _ in range(2):
        estimate, gains = np.zeros(game.signal_laws.shape[::2]), state.gains.copy()
        mix = np.array([Fraction(p) for p in state.p])
        for i in rng.integers(game.actions, size=3).tolist():
            s = rng.choice(np.flatnonzero(game.signal_laws.floats[i].any(axis=0)))
            estimate[i, s] += 1 / (3 * state.mix()[i])
            state.observe(i, Signal(s))
        gradient = (state.gains - gains) * setting.span + float(origin)
        flag = flags.nearest(estimate)
        t.equal(flags.worst_case(mix / mix.sum(), flag), mix @ gradient, 1e-6)
        other = t.law(game.actions)
        t.at_most(flags.worst_case(other, flag), other @ gradient, 1e-6)
        weights = np.exp(strategy.tuning(setting)[1] * state.gains)
        t.equal(state.mix(), (weights / weights.sum() + 1 / game.actions) / 2, 1e-12)
        t.reach("an estimate that is no feasible flag", abs(flag.floats - estimate).max() > 0.1)


@for_all(3)
def blocks_in_the_dark(t: Example) -> None:
    """Without signals the estimate is exact, so the bound holds on every path. With the default
    tuning in label-efficient prediction, the bound falls tenfold as n grows 10^5-fold."""
    game, stages = Game([[2, -1], [-1, 1]], [["c", "c"]] * 2), t.integer(600, 900)
    strategy, setting = BlockWeights(length=2, exploration=0.01), Setting.of(game, stages)
    state, earned = strategy.state(setting), np.zeros(2)
    for _ in range(stages):
        earned += state.mix() @ game.payoffs.floats / stages
        state.observe(0, Signal(0))
    t.at_most(1 / 5 - earned, strategy.bound(stages, setting))
    t.less(strategy.bound(stages, setting), 1 / 5)  # The regret of never leaving (1/2, 1/2).
    bounds = [BlockWeights().bound(n, Setting.of(LABELS, n)) for n in (10**5, 10**10)]
    t.equal(bounds[0] / bounds[1], 10, 1e-9)


ALGORITHM_LMS_BLOCKS = Claim(
    "algorithm-lms-blocks",
    "6.2",
    """Hold a mix for n^(3/5) stages, estimate and project the flag, and update exponential weights
    with a supergradient of W: external regret is O(n^(−1/5)).""",
    [importance_weights, block_updates, blocks_in_the_dark],
    unchecked="the rate on sampled play with signals, which needs a million stages to show",
)
