"""The lab's martingales (questions 2, 3, 6 and 7) and their law of large numbers (12 to 16).

The arm of stage n + 1 is F_n-measurable: a random strategy makes its draw before the stage.
"""

import math
from fractions import Fraction
from functools import cache
from typing import Any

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
    statistical,
    tie,
)
from verigame.claims.checks import Check
from verigame.model.numbers import Exact
from verigame.play.bandit import BanditRun, BanditTree
from verigame.strategies import ForcedExploration, Greedy, Narendra
from verigame.symbolic import Proof
from verigame.thesis.bandit import gains, large_numbers

UNEVEN = vg.Bandit(["1/2", "1/4"])
RULES: list[vg.Strategy[vg.Reward]] = [Greedy(), ForcedExploration(), Narendra()]


def question(number: int, statement: str, checks: list[Check], **options: Any) -> Claim:
    """The claim that answers this question of the lab."""
    return Claim(f"bandit-q{number}", "lab", statement, checks, **options)


@cache
def trees() -> dict[str, BanditTree]:
    """An exact tree for each of the three rules."""
    return {
        "greedy": vg.Bandit(["1/3", "3/4", "1/5"]).tree(Greedy(), stages=3),
        "forced": UNEVEN.tree(ForcedExploration(), stages=7),
        "Narendra": UNEVEN.tree(Narendra(2, Fraction(1, 3)), stages=3),
    }


def increments(values: Exact) -> Exact:
    return np.diff(values, axis=1, prepend=0)


def _has_bracket(t: Evidence, tree: BanditTree, martingale: Exact, bracket: Exact) -> None:
    steps = increments(martingale)
    t.equal(tree.given_past(steps), 0)
    t.equal(tree.given_past(steps**2), increments(bracket))
    t.reach("a step that is not 0", np.any(steps != 0))


@tie
def shipped_measures(p: Proof) -> None:
    """On three arms, the martingales and brackets that a run reports are the formulas proved."""
    theta, pulls, wins = p.array("θ", 3), p.array("N", 3), p.array("wins", 3)
    run = BanditRun(theta, np.array([1]), pulls[None, None], wins[None, None], theta[None, None])
    p.all_equal(run.martingales[0, 0], wins - theta * pulls)
    p.all_equal(run.brackets[0, 0], theta * (1 - theta) * pulls)
    p.equal(run.martingale[0, 0], sum(wins) - theta @ pulls)
    p.equal(run.bracket[0, 0], (theta - theta**2) @ pulls)


@certificate
def total_on_trees(t: Evidence) -> None:
    """At every node of exact trees (greedy on three arms and Narendra for 3 stages, forced
    exploration for 7), M has a centred step whose variance is the step of ⟨M⟩."""
    for tree in t.each(trees().values()):
        t.equal(tree.chances.sum(), 1)
        _has_bracket(t, tree, tree.martingale, tree.bracket)


@certificate
def each_arm_on_trees(t: Evidence) -> None:
    """At every node of exact trees of three rules, M^L = N^L (θ̂_L − θ_L) has a centred step whose
    variance is the step of ⟨M^L⟩."""
    for tree in t.each(trees().values()):
        t.equal(tree.martingales, tree.pulls * (tree.estimates - tree.theta))
        for arm in range(len(tree.theta)):
            _has_bracket(t, tree, tree.martingales[..., arm], tree.brackets[..., arm])


@statistical()
def martingale_is_small(t: Sample) -> None:
    """For three rules, P(|M_n| ≥ √(2n)) ≤ 2e⁻⁴ at n = 100 and 2,000, as Hoeffding and Azuma
    give."""
    for k, rule in enumerate(RULES):
        run = UNEVEN.play(
            rule, stages=2000, runs=500 * t.effort, seed=t.seed + k, checkpoints=[100]
        )
        for far in (abs(run.martingale) >= np.sqrt(2 * run.stages)).T:
            t.mean_at_most(far, 2 * math.exp(-4), (0, 1))


@statistical()
def estimates_converge(t: Sample) -> None:
    """When each arm has m forced pulls, P(|θ̂_L − θ_L| ≥ √(2/m)) ≤ 2e⁻⁴, for m = 50 and 800."""
    rule = ForcedExploration([lambda k: 4 * k - 4, lambda k: 4 * k - 3])
    run = UNEVEN.play(rule, stages=3200, runs=500 * t.effort, seed=t.seed, checkpoints=[200])
    far = abs(run.estimates - run.theta) >= np.sqrt(8 / run.stages)[:, None]
    for sample in far.reshape(len(far), -1).T:
        t.mean_at_most(sample, 2 * math.exp(-4), (0, 1))


def _damped(martingale: Exact, bracket: Exact) -> tuple[Exact, Exact]:
    """M' and V' along the second axis. V never decreases, so τ ≤ t exactly when V_t > 1."""
    weights = np.frompyfunc(lambda v: 1 / v if v > 1 else 0, 1, 1)(bracket)
    terms = weights * increments(martingale), weights**2 * increments(bracket)
    return np.cumsum(terms[0], axis=1), np.cumsum(terms[1], axis=1)


@certificate
def passage_is_predictable(t: Evidence) -> None:
    """On the tree of forced exploration with θ = (1/2, 1/4), whether τ ≤ t is known before X_t,
    and τ ≤ 1 + 1/min θ(1 − θ)."""
    tree = UNEVEN.tree(ForcedExploration([[], [1, 3]]), stages=6)
    passed = (tree.bracket > 1).astype(int)
    t.equal(tree.given_past(passed), passed)
    t.equal(passed[:, -1], 1)
    t.reach("a τ that depends on the rewards", len(set(passed.sum(axis=1))) > 1)


@certificate
def damped_on_a_tree(t: Evidence) -> None:
    """On the 7-stage tree of forced exploration, M' is a martingale with bracket V'."""
    tree = trees()["forced"]
    _has_bracket(t, tree, *_damped(tree.martingale, tree.bracket))


@for_all()
def damped_bracket_is_bounded(t: Example) -> None:
    """V'_n ≤ 2/V_τ < 2 on non-decreasing rational sequences V."""
    bracket = np.cumsum(t.array(1, t.integer(1, 12), low=0, high=2), axis=1)
    total = _damped(bracket, bracket)[1][0, -1]
    for first in bracket[bracket > 1][:1]:
        t.at_most(total, 2 / first)
        t.reach("V' above 1/V_τ", total > 1 / first)


@erratum(
    18,
    Grade.SLIP,
    printed="V'_n = 1/V_τ + Σ_{t>τ} (V_t − V_{t−1})/V_t² = 1/V_τ + Σ_{t>τ} ∫ ds/s².",
    correction="Both signs are ≤. The bound 2/V_τ stands.",
)
def E18(t: Evidence) -> None:
    bracket = vg.Bandit(["1/2"]).tree(Greedy(), stages=6).bracket[:1]
    (*_, first, second), (*_, low, high) = increments(_damped(bracket, bracket)[1])[0], bracket[0]
    t.refute(
        first == 1 / low, f"with V_t = t/4 and τ = 5, the first term is {first}, not {1 / low}."
    )
    integral = 1 / low - 1 / high
    t.refute(second == integral, f"the next term is {second}, and the integral is {integral}.")
    t.at_most([first, second], [1 / low, integral])


@for_all()
def kronecker_bound(t: Example) -> None:
    """For m ≤ n with V_m > 1, |M_n − M_m|/V_n ≤ 2 max_{m≤k≤n} |M'_k − M'_m|, on rational sequences.
    So M_n/V_n → 0 if M' converges and V_n → ∞."""
    size = t.integer(2, 10)
    bracket = 1 + np.cumsum(t.array(1, size, low=0, high=4), axis=1) + Fraction(1, 12)
    martingale = np.cumsum(t.array(1, size), axis=1)
    damped = _damped(martingale, bracket)[0][0]
    left = abs(martingale[0, -1] - martingale[0, 0]) / bracket[0, -1]
    swing = abs(damped - damped[0])
    t.at_most(left, 2 * swing.max())
    t.reach("a left side above |M'_n − M'_m|", left > swing[-1])


BEYOND_FINITE_DRAWS = """martingales on a general probability space. The proofs cover any play whose
    draws come from a finite set, as the bandit's do"""

CLAIMS = [
    question(
        2,
        """Under any strategy M_n = Σ X_k − θ_A N^A_n − θ_B N^B_n is a martingale. If F_n
        includes the arm of stage n + 1, its bracket is ⟨M⟩_n = Σ_L θ_L(1 − θ_L) N^L_n.""",
        [shipped_measures, total_on_trees],
        proved_by=[gains.total_martingale],
    ),
    question(
        3,
        """Under any strategy, the martingale of question 2 has n min(θ_A(1 − θ_B), θ_B(1 − θ_A)) ≤
        ⟨M⟩_n ≤ n/4. Almost surely M_n = o(n), and every limit point of the mean gain G_n lies
        between θ_B and θ_A.""",
        [martingale_is_small],
        proved_by=[gains.bracket_grows_linearly, gains.gain_lies_between],
    ),
    question(
        6,
        """For each arm L, M^L_n = N^L_n (θ̂^L_n − θ_L) is a martingale. If F_n includes the arm of
        stage n + 1, its bracket is ⟨M^L⟩_n = θ_L(1 − θ_L) N^L_n.""",
        [shipped_measures, each_arm_on_trees],
        proved_by=[gains.arm_martingale],
    ),
    question(
        7,
        "If N^L_n → ∞ almost surely, then θ̂^L_n → θ_L almost surely.",
        [each_arm_on_trees, estimates_converge],
        proved_by=[gains.estimate_converges],
    ),
    question(
        12,
        """Let M be a square-integrable martingale whose bracket V = ⟨M⟩ tends to ∞ almost surely,
        as that of the bandit's M does with each θ in (0, 1). Then τ = inf{n : V_n > 1} is almost
        surely finite, and {τ ≤ t} is in F_{t−1}.""",
        [large_numbers.passage_time, gains.bracket_grows_linearly, passage_is_predictable],
        unchecked=BEYOND_FINITE_DRAWS,
    ),
    question(
        13,
        """Take M, V and τ from question 12, and let Y_t = M_t − M_{t−1}. Then
        M'_n = Σ Y_t 1{τ ≤ t}/V_t is a square-integrable martingale.""",
        [large_numbers.damped_martingale, damped_on_a_tree],
        unchecked=BEYOND_FINITE_DRAWS,
    ),
    question(
        14,
        "The martingale M' of question 13 has the bracket V'_n = Σ 1{τ ≤ t}(V_t − V_{t−1})/V_t².",
        [large_numbers.damped_bracket, damped_on_a_tree],
        unchecked=BEYOND_FINITE_DRAWS,
    ),
    question(
        15,
        "The martingale M' of question 13 has V'_n ≤ 2/V_τ < 2, and converges almost surely.",
        [
            large_numbers.damped_bracket_bound,
            large_numbers.damped_converges,
            damped_bracket_is_bounded,
        ],
        unchecked=BEYOND_FINITE_DRAWS,
        errata=[E18],
    ),
    question(
        16,
        """If the bracket V_n of a square-integrable martingale M tends to ∞ almost surely, then
        M_n/V_n → 0 almost surely.""",
        [large_numbers.law_of_large_numbers, kronecker_bound, martingale_is_small],
        unchecked=BEYOND_FINITE_DRAWS,
    ),
]
