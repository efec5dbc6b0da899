"""The naive grid: Theorems 6.16, 7.17 and 8.12, Lemma 6.17, and Propositions 6.22 and 7.7."""

import math
from fractions import Fraction
from itertools import product

import numpy as np

import verigame as vg
from verigame.analysis import Flags
from verigame.analysis.signals.constants import payoff_lipschitz_squared
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    Sample,
    erratum,
    for_all,
    statistical,
)
from verigame.model.catalog import GAMES
from verigame.strategies import NaiveGrid
from verigame.thesis.signals.consistency_from_calibration import naive_consistency
from verigame.thesis.signals.flag_estimates import estimates_follow_flags
from verigame.thesis.signals.observed_outcomes import calibration_rate
from verigame.thesis.signals.regular_evaluation import errors_vanish, regret_follows_errors
from verigame.thesis.signals.shared_checks import (
    LABELS,
    check_stage,
    check_transfer,
    mean_within,
    plays,
    random_game,
    regret_within_bound,
)
from verigame.thesis.signals.stage_conditions import follows_its_proof
from verigame.thesis.signals.typed_play import rule_can_be_followed


@for_all(20)
def grid_stage(t: Example) -> None:
    """On random games with random signals, over every draw of one stage on Fractions: the scores
    are differences of squared distances, their estimates are unbiased, and Blackwell's condition
    holds. The last two hold at each compiled stage too, and the shipped bound is between one and
    two times that of the proof."""
    game, strategy = random_game(t, 3), NaiveGrid(t.integer(1, 2), Fraction(1, t.integer(1, 5)))
    plan, sites = strategy.plan(game), np.array([flag.exact for flag in strategy.grid(game)])
    squares = ((game.signal_laws.exact.swapaxes(0, 1) - sites[:, None]) ** 2).sum(axis=(2, 3))
    t.equal(plan.scores.exact * plan.unit, squares[0] - squares, 1e-9)
    state, _ = check_stage(t, strategy, game)
    t.reach("exploration", state.weight[0] > 0)
    follows_its_proof(t, strategy, game)


@erratum(
    24,
    Grade.FALSE,
    printed="Given that type l has N stages or more, its estimate is within θ with chance 1 − θ.",
    correction="""The type may follow the noise, so bound instead the chance of both many stages
    and a large error. That is all that Theorem 6.16 needs.""",
)
def E24(t: Evidence) -> None:
    for stages in (4, 10):
        paths = [path for path in product((0, 1), repeat=stages) if all(path[:-1])]
        error = min(abs(Fraction(sum(path), stages) - Fraction(1, 2)) for path in paths)
        t.equal(error, Fraction(1, 2) - Fraction(1, stages))
        t.refute(
            error <= Fraction(1, 5),
            f"Keep the type until a fair signal shows 0. It lasts {stages} stages with chance "
            f"{Fraction(len(paths), 2**stages)}, and then errs by at least 1/2 − 1/N = {error}, "
            "which exceeds θ = 1/5.",
        )


LEMMA_6_17 = Claim(
    "lemma-6.17",
    "6.2",
    """Let each type explore uniformly with the weight η. The importance-weighted signal is then
    an unbiased estimate of the flag. The chance that type l ever has N stages or more and a mean
    error above θ is at most Σ_{k≥N} 2 exp(−kθ²/(2K²)), with K = I/η + √I. This joint chance
    replaces the printed conditional one, which is false (E24).""",
    [grid_stage],
    proved_by=[estimates_follow_flags],
    errata=[E24],
)


@statistical()
def any_evaluation(t: Sample) -> None:
    """In label-efficient prediction with G(x,μ) = −(x_g − y_G)², y being Nature's law, the true
    flags are calibrated within the bound. The actions of each type follow its mix, to within
    1/√n, and their mean is nearly best for G."""

    def worth(x: vg.Law, flag: vg.Flag) -> Fraction:
        return Fraction(-((x.exact[1] - flag.exact[0, 0]) ** 2))

    strategy, stages = NaiveGrid(4, Fraction(1, 4), worth), 20_000
    plan, bound = strategy.plan(LABELS), strategy.calibration.bound(stages, vg.Setting.of(LABELS))
    t.equal(plan.responses[:, 1], [flag.exact[0, 0] for flag in strategy.grid(LABELS)])
    mixes = 3 / 4 * plan.responses.floats + plan.exploration.law.floats / 4
    for run in plays(t, strategy, LABELS, stages):
        counts = run.counts[:, 0] / stages
        frequencies = counts.sum(axis=(2, 3))
        errors = counts.sum(axis=3) - frequencies[..., None] * mixes
        mean_within(t, np.linalg.norm(errors, axis=(1, 2)), 1 / math.sqrt(stages))
        scores = counts.sum(axis=2) @ plan.scores.floats.T * plan.unit
        mean_within(t, (scores - np.einsum("rll->rl", scores)[..., None]).max(axis=(1, 2)), bound)
        # |x_g − y_G| ≤ |y(l) − y_G| + η + noise, and f(l)(2|y(l) − y_G|² − 1/32) ≤ calibration.
        gaps = counts[:, :, 1].sum(axis=2) - counts[..., 0].sum(axis=2)
        excess = gaps**2 / np.maximum(frequencies, 1 / stages) - frequencies * (3 / 64 + 3 / 16)
        mean_within(t, excess.max(axis=1), 1.5 * bound + 3 / (2 * math.sqrt(stages)))


THEOREM_6_16 = Claim(
    "theorem-6.16",
    "6.2",
    """If the evaluation G meets Assumption 6.15, calibrating the estimated flags on its grid gives
    limsup f_n(l)(R_n(l) − ε) ≤ 0 for each type l. The excess is O(n^(−1/2)) in mean.""",
    [errors_vanish, regret_follows_errors, rule_can_be_followed, grid_stage, any_evaluation],
    unchecked="an unbounded G, which Assumption 6.15 allows but the thesis's proof does not cover",
)
THEOREM_8_12 = Claim(
    "theorem-8.12",
    "8.2",
    """Under Assumption 8.10 the mean excess of the regret by type over ε is O(n^(−1/2)), and it
    passes η after stage N with chance O(1/(η²N)).""",
    restates=THEOREM_6_16,
    unchecked="""the bound on the tail, an unbounded G, and Assumption 8.10, whose radii are half
    those of 6.15""",
)


@for_all(16)
def actual_payoffs(t: Example) -> None:
    """On random games each response attains V at its forecast, and its regret in actual payoffs at
    any law is at most ε plus H times the error of calibration."""
    game, strategy = random_game(t, 3), NaiveGrid(2)
    flags = Flags(game)
    for x, flag in zip(strategy.plan(game).responses, strategy.grid(game), strict=True):
        t.equal(flags.worst_case(x, flag), flags.best(flag).value)
    check_transfer(t, strategy, game)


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
    """With the worst case W as its evaluation, the strategy of Theorem 6.16 is (L, ε)-internally
    consistent on actual payoffs.""",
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
def naive_full_monitoring(t: Example) -> None:
    """Under full monitoring nothing is explored, a response loses at most 2M_ρδ on its cell, where
    δ is the grid's radius, and the regret follows the error of calibration."""
    game, divisions = vg.Game(random_game(t, 2).payoffs), t.integer(1, 3)
    strategy, size = NaiveGrid(divisions), game.outcomes
    t.equal(strategy.plan(game).exploration.scale, 0)
    radius = Fraction((size // 2) * (size - size // 2), size * divisions**2)
    t.at_most(strategy.epsilon(game) ** 2, 4 * payoff_lipschitz_squared(game)[1] * radius, 1e-9)
    check_transfer(t, strategy, game)
    check_stage(t, strategy, game)


@statistical()
def naive_on_pennies(t: Sample) -> None:
    """In matching pennies the regret by type keeps the bound ε + O(n^(−1/2))."""
    regret_within_bound(t, NaiveGrid(5), GAMES["matching-pennies"].game)


PROPOSITION_7_7 = Claim(
    "proposition-7.7",
    "7.1",
    """Best responses to forecasts calibrated on a δ-grid are 2ε-internally consistent once
    δ ≤ ε/M_ρ, where M_ρ = max_i ‖ρ(i,·)‖.""",
    [naive_full_monitoring, naive_on_pennies],
    proved_by=[naive_consistency, calibration_rate, rule_can_be_followed],
)
ALGORITHM_NAIVE = Claim(
    "algorithm-naive",
    "7.1",
    "Forecast Nature's law on a δ-grid by calibration, and play a best response to the forecast.",
    restates=PROPOSITION_7_7,
)
