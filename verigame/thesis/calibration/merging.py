"""Merging of Bayesian forecasts, on finite trees: Blackwell and Dubins, and Theorem 3.8."""

import math
from collections.abc import Iterator
from copy import deepcopy
from fractions import Fraction
from functools import partial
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
    keeps,
    proof,
    statistical,
)
from verigame.model.numbers import Exact, Integers
from verigame.strategies import BayesMixture, InspectionRule, Laplace
from verigame.strategies.calibration.forecasting import Forecasting
from verigame.symbolic import Proof, log
from verigame.thesis.calibration.likelihood import merges_almost_weakly
from verigame.thesis.stepping import holds_compiled

Path = tuple[int, ...]

BIASES = (Fraction(1, 2), Fraction(1, 5), Fraction(9, 10), Fraction(0))
PRIOR = (Fraction(1, 2), Fraction(1, 4), Fraction(1, 8), Fraction(1, 8))
COINS = BayesMixture([[1 - p, p] for p in BIASES], PRIOR)


def tree(theory: Forecasting, depth: int) -> dict[Path, tuple[Fraction, Exact]]:
    """For each binary path of up to `depth` stages, its probability and the next forecast."""
    setting = vg.Setting.of(theory.game, exact=True)
    channel, payoffs = theory.feedback.channel(setting), theory.game.payoffs.exact

    def visit(path: Path, chance: Fraction, state: Any) -> Iterator[tuple[Path, Any]]:
        x = state.mix().copy()
        yield path, (chance, x)
        for s in range(2 * (len(path) < depth)):
            (child := deepcopy(state)).observe(0, channel.send(0, s, payoffs[:, s], 0.0))
            yield from visit((*path, s), chance * x[s], child)

    return dict(visit((), Fraction(1), theory.state(setting)))


def coin(p: Fraction, path: Path) -> Fraction:
    """The probability of `path` under independent tosses that show 1 with the chance p."""
    return p ** sum(path) * (1 - p) ** (len(path) - sum(path))


def squared_gaps(theory: Forecasting, p: Fraction, stages: int) -> Fraction:
    """Σ_n E (μ(1 | past) − p)² under the coin p."""
    nodes = tree(theory, stages - 1).items()
    return Fraction(sum(coin(p, path) * (x[1] - p) ** 2 for path, (_, x) in nodes))


@proof
def posterior_bounds_the_gap(p: Proof) -> None:
    """If the truth has posterior weight w, every event's two probabilities differ by ≤ 1 − w."""
    (K,) = p.sets("K")
    w, chances, truth = p.nonnegative("w", K), p.nonnegative("μ_k(A)", K), p.nonnegative("μ_0(A)")
    rivals, own = p.given_at_most(chances, 1), p.given_at_most(truth, 1)
    gap = (1 - w.sum()) * truth + w @ chances - truth
    p.at_most(gap, w.sum(), slack=w @ rivals + w.sum() * truth)
    p.at_most(-gap, w.sum(), slack=w @ chances + w.sum() * own)


@certificate
def mixtures_merge(t: Evidence) -> None:
    """For a mixture of four coins, on all paths of 5 stages: μ = Σ w_k μ_k, the next two stages are
    within 1 − (posterior of k) of coin k in total variation, and 2 Σ E gap² ≤ ln(1/w_k)."""
    nodes, futures = tree(COINS, 5), [(0, 0), (0, 1), (1, 0), (1, 1)]
    for path, (chance, _) in nodes.items():
        t.equal(chance, sum(w * coin(p, path) for w, p in zip(PRIOR, BIASES, strict=True)))
    for w, p in t.each(list(zip(PRIOR, BIASES, strict=True))):
        for path in (path for path in nodes if len(path) <= 3):
            chance = nodes[path][0]
            gap = sum(abs(nodes[path + next][0] / chance - coin(p, next)) for next in futures) / 2
            t.at_most(gap, 1 - w * coin(p, path) / chance)
        t.at_most(2 * squared_gaps(COINS, p, 5), log(1 / w))


@erratum(
    22,
    Grade.SLIP,
    printed="“μ(B) = 0 implies μ_0(B) = 0” is written μ ≪ μ_0.",
    correction="It is μ_0 ≪ μ, as in the sentences that follow.",
)
def E22(t: Evidence) -> None:
    """A belief that is half all ones and half all zeros, when the truth is all ones."""
    belief, truth = tree(BayesMixture([[0, 1], [1, 0]]), 2), tree(BayesMixture([[0, 1]]), 2)
    t.true(all(belief[h][0] > 0 for h in truth if truth[h][0] > 0), "μ_0 ≪ μ")
    t.equal(belief[1,][1], truth[1,][1])
    chance = belief[0, 0][0]
    t.refute(truth[0, 0][0] > 0 or chance == 0, f"the path 00 has μ = {chance} and μ_0 = 0")


BLACKWELL_DUBINS = Claim(
    "claim-blackwell-dubins",
    "3.2",
    "If μ_0 ≪ μ, the conditional laws of the future under μ and μ_0 merge in total variation.",
    [posterior_bounds_the_gap, mixtures_merge],
    unchecked="the limit, beliefs other than finite mixtures, and the converse",
    errata=[E22],
)


@certificate
def laplace_is_the_uniform_prior(t: Evidence) -> None:
    """On all paths of up to 5 stages, Laplace's rule (k + 1)/(n + 2) gives k ones in n stages the
    probability ∫ p^k (1 − p)^(n−k) dp. So the number of ones is uniform, and over 400 stages its
    law is over 4/5 away from a fair coin's in total variation."""
    for path, (chance, x) in tree(Laplace(), 5).items():
        n, k = len(path), sum(path)
        t.equal(x[1], Fraction(k + 1, n + 2))
        t.equal(chance, Fraction(1, (n + 1) * math.comb(n, k)))
    gaps = (abs(Fraction(math.comb(400, k), 2**400) - Fraction(1, 401)) for k in range(401))
    t.less(Fraction(4, 5), sum(gaps) / 2)


@for_all(8)
def posterior_means(t: Example) -> None:
    """For random theories and priors, each of 400 compiled forecasts is the posterior mean, also
    once likelihoods are far too small for a double."""
    size, count = t.integer(2, 3), t.integer(1, 4)
    theories, prior = (9 * t.law(count, size) + Fraction(1, size)) / 10, t.law(count) + 1
    forecaster = BayesMixture(theories, prior / prior.sum())
    history = holds_compiled(t, forecaster, forecaster.game, stages=400)
    steps = np.log(theories.astype(float)).T[history.outcomes]
    logs = np.log(prior.astype(float)) + np.cumsum(steps, axis=0) - steps
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    means = weights @ theories.astype(float) / weights.sum(axis=1, keepdims=True)
    t.at_most(abs(history.mixes - means).max(), 0, 1e-9)
    t.reach("a likelihood below 10^(−324)", logs.min() < -746)


@statistical()
def bayes_against_adversaries(t: Sample) -> None:
    """Both forecasters keep their bounds on the log loss, and after 600 tosses of a coin of bias
    1/5 Laplace's rule is as near to it as Hoeffding's inequality says."""
    keeps(t, COINS)
    keeps(t, Laplace(3))
    online, n = Laplace().online(t.seed), 600 * t.effort
    for toss in t.rng.random(n) < 0.2:
        online.update(toss)
    t.equal(online.predict()[1], 0.2, math.sqrt(math.log(2 / t.alpha()) / (2 * n)) + 1 / n)


MERGING = Claim(
    "example-merging",
    "3.2",
    """A countable mixture of coins dominates each of them, and so merges with each. The uniform
    prior predicts the next toss as well, but not the distant future: it merges only weakly.""",
    [mixtures_merge, laplace_is_the_uniform_prior, posterior_means, bayes_against_adversaries],
    unchecked="the limits, and the event about the whole tail",
)


@certificate
def likelihood_bounds_the_gaps(t: Evidence) -> None:
    """Laplace's rule has μ/μ_0 ≥ 1/(n + 1) against four coins on all paths of up to 5 stages, and
    its forecasts have 2 Σ E gap² ≤ ln(n + 1), so large gaps have density O(ln n/n)."""
    nodes = tree(Laplace(), 5)
    for p in t.each(BIASES):
        for path, (chance, _) in nodes.items():
            t.at_most(coin(p, path), (len(path) + 1) * chance)
        t.at_most(2 * squared_gaps(Laplace(), p, 5), log(6))


@erratum(
    3,
    Grade.FALSE,
    printed="A set of stages is full if its upper density is 1, in the third part of Theorem 3.8.",
    correction="Its complement must have upper density 0, as the end of section 3.2 reads it.",
)
def E3(t: Evidence) -> None:
    """The truth is all ones. On ((k − 1)!, k!] the forecast is 1 for even k and 1/2 for odd k."""

    def wrong(k: int) -> Fraction:
        stages = sum(math.factorial(j) - math.factorial(j - 1) for j in range(3, k + 1, 2))
        return Fraction(stages, math.factorial(k))

    block = np.searchsorted([math.factorial(k) for k in range(1, 6)], range(1, 121)) + 1
    forecasts = [["1/2", "1/2"] if k % 2 and k > 1 else [0, 1] for k in block]
    t.equal(InspectionRule().score(forecasts, [1] * 120), wrong(5) / 2)
    for k in range(4, 30, 2):
        t.at_most(wrong(k), Fraction(1, k))
    scores = [wrong(k) / 2 for k in range(9, 30, 2)]
    t.refute(
        min(scores) < Fraction(1, 3),
        f"exact forecasts fill {1 - wrong(8)} of 8! stages, yet the rule that is always active "
        f"scores {scores[0]} at 9!, and over 1/3 at each later odd factorial",
    )


LIKELIHOOD = Claim(
    "claim-3.4-likelihood",
    "3.2",
    """Suppose that μ_0-almost surely, liminf (μ(h^n)/μ_0(h^n))^(1/n) ≥ 1 along a set of stages
    whose complement has density 0. Then μ merges almost weakly with μ_0.""",
    [likelihood_bounds_the_gaps],
    proved_by=[merges_almost_weakly],
    errata=[E3],
)


def _among(gaps: dict[Path, Fraction], past: Integers) -> bool:
    return gaps[tuple(past)] > 0


@certificate
def rules_see_the_gaps(t: Evidence) -> None:
    """For two beliefs and two coins, over 4 stages: the rule that inspects the stages where the
    belief is too low has an expected summed error equal to the summed gaps on those stages."""
    for belief, p in t.each([(b, p) for b in (Laplace(), COINS) for p in BIASES[1:3]]):
        nodes = tree(belief, 4)
        gaps = {path: max(p - x[1], Fraction(0)) for path, (_, x) in nodes.items() if len(path) < 4}
        rule, total = InspectionRule(when=partial(_among, gaps)), Fraction(0)
        for path in (path for path in nodes if len(path) == 4):
            score = rule.score([nodes[path[:n]][1] for n in range(4)], path) or 0
            total += coin(p, path) * score * int(rule.due(np.array(path)).sum())
        t.equal(total, sum(coin(p, path) * gap for path, gap in gaps.items()))
        t.reach("a belief that is too low", total > 0)


THEOREM_3_8 = Claim(
    "theorem-3.8",
    "3.2",
    """Merging, weak merging and almost weak merging are the same as passing every rule that ignores
    the forecasts, every short-term one, and every short-term one that is often active.""",
    [rules_see_the_gaps],
    out_of_reach="""Each equivalence is between two almost-sure limits, over all rules. A finite
    tree shows only the identity that links gaps to scores.""",
    errata=[E3],
)
