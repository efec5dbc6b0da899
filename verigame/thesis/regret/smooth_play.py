"""Potentials, smooth fictitious play, the perturbed leader, and mixable losses."""

import math
from fractions import Fraction

import numpy as np

from verigame.analysis.regret import regrets
from verigame.claims.checks import for_all, proof, statistical
from verigame.claims.claim import Claim, Grade, erratum
from verigame.claims.evidence import Evidence, Example, Sample
from verigame.claims.learning import exact_play, keeps, uneven
from verigame.learners.setting import Setting
from verigame.model.catalog import GAMES
from verigame.strategies.regret.experts import (
    LOG_LOSS,
    SQUARE_LOSS,
    Aggregating,
    aggregate,
    mix_payoff,
)
from verigame.strategies.regret.fictitious_play import SmoothFictitiousPlay
from verigame.strategies.regret.hedge import Hedge
from verigame.strategies.regret.perturbed_leader import PerturbedLeader
from verigame.strategies.regret.potentials import PolynomialWeights
from verigame.symbolic.proof import Proof
from verigame.symbolic.terms import exp, log


@proof
def telescoping(p: Proof) -> None:
    """With x = w/Σw, a stage multiplies Σw by ⟨x, exp(−η loss)⟩, and Σw is at least each w_k."""
    (I,) = p.sets("I")
    w, loss, eta, k = p.positive("w", I), p.real("loss", I), p.positive("η"), I.element()
    factors = exp(-eta * loss)
    p.equal((w * factors).sum(), w.sum() * ((w / w.sum()) @ factors))
    p.at_most(w[k], w.sum(), slack=(1 - I.identity[k]) ** 2 @ w)


@for_all(25)
def mixable_losses(t: Example) -> None:
    """On random advice, the logarithmic loss is that of Bayes's mixture and keeps a = 1. The square
    loss keeps a = 1/2, for outcomes anywhere in [0, 1]."""
    experts, stages = t.integer(1, 4), t.integer(1, 6)
    advice, outcomes = (1 + 18 * t.array(stages, experts, low=0)) / 20, t.array(stages, low=0)
    square = aggregate(advice, outcomes, SQUARE_LOSS)
    t.at_most(square.regret, math.log(experts) / (2 * stages), 1e-12)
    for state in 0, 0.5, 1:
        mixed = mix_payoff(square.weights, -((advice - state) ** 2), 2)
        t.at_most((square.forecasts - state) ** 2, -mixed, 1e-12)
    t.reach("a square loss at over half its bound", square.regret > square.bound / 2 > 0)
    ones = outcomes > Fraction(1, 2)
    bayes = aggregate(advice, ones, LOG_LOSS)
    likelihoods = np.where(ones[:, None], advice, 1 - advice).prod(axis=0)
    t.equal(stages * bayes.loss, -math.log(likelihoods.mean()), 1e-12)
    t.at_most(bayes.regret, math.log(experts) / stages, 1e-12)


@statistical()
def aggregating_against_adversaries(t: Sample) -> None:
    """The mix payoffs of the shipped weights stay within ln I/(ηn) of the best expert."""
    keeps(t, Aggregating(2), stages=150)


MIXABLE = Claim(
    "claim-mixable",
    "4.1",
    "For an η-mixable loss, the mean loss exceeds the best expert's by at most a ln I/n, a = 1/η.",
    [telescoping, mixable_losses, aggregating_against_adversaries],
)


@proof
def gradients(p: Proof) -> None:
    """For any gradient g ≥ 0, x ∝ g makes the next regret ω orthogonal to g. So along r' = ω − r
    the potential has the derivative −⟨g, r⟩."""
    (I,) = p.sets("I")
    x, total, U, r = p.law("x", I), p.positive("Σg"), p.real("U", I), p.real("r", I)
    g, omega = total * x, U - x @ U
    p.equal(g @ omega, 0)
    p.equal(g @ (omega - r), -(g @ r))


@for_all(20)
def powers_on_fractions(t: Example) -> None:
    """For p = 2, 3 and 4, exactly: x ∝ (r̄⁺)^(p−1), and ‖r̄⁺‖_p^(2p) ≤ ((p − 1)Δ²/n)^p (I − 1)²."""
    game, p = t.game(), t.integer(2, 4)
    history = exact_play(t, PolynomialWeights(p), game, stages=4)
    weights = np.maximum(history.mean(history.instant_regrets, before=True), 0) ** (p - 1)
    t.equal(history.mixes * weights.sum(axis=1, keepdims=True), weights)
    norms = (np.maximum(history.mean(history.instant_regrets), 0) ** p).sum(axis=1)
    step = (p - 1) * np.ptp(game.payoffs.exact) ** 2 / history.stages.astype(object)
    t.at_most(norms**2, step**p * (game.actions - 1) ** 2)
    t.reach("unequal weights at p > 2", p > 2 and uneven(history))


@statistical()
def powers_against_adversaries(t: Sample) -> None:
    """Polynomial weights keep their bound, with p = 2 ln I and with p = 5."""
    for strategy in PolynomialWeights(), PolynomialWeights(5):
        keeps(t, strategy, stages=150, actions=4)


@erratum(
    19,
    Grade.SLIP,
    printed="N(r) holds the ω with ‖ω‖ ≤ ‖ρ‖_∞, and dP/dt is written with ⟨P(r), ·⟩.",
    correction="Regrets reach 2‖ρ‖_∞ in the sup norm, and the derivative takes ∇P(r).",
)
def E19(t: Evidence) -> None:
    payoffs = GAMES["matching-pennies"].game.payoffs.exact
    largest, size = regrets(np.array([[0, 1], [0, 0]]), payoffs).max(), abs(payoffs).max()
    t.refute(largest <= size, f"matching pennies has a regret of {largest}, and ‖ρ‖_∞ = {size}")
    t.at_most(abs(payoffs - payoffs[:, None]), 2 * size)


POTENTIALS = Claim(
    "algorithm-potentials",
    "4.3",
    """Playing in proportion to the gradient of a potential at r̄ gives no external regret. For
    ‖r⁺‖_p², p ≥ 2, the regret is at most Δ√((p − 1)(I − 1)^(2/p)/n) on every path.""",
    [gradients, powers_on_fractions, powers_against_adversaries],
    unchecked="the limit for a general potential; the internal version is Proposition 5.4",
    errata=[E19],
)


@proof
def smooth_dynamics(p: Proof) -> None:
    """For W = ε ln Σ exp(U/ε) and x = softmax(U/ε), q = W − ω obeys q' + q = W − ⟨x,U⟩, which is
    ε times the entropy of x, whatever payoffs V Nature brings."""
    (I,) = p.sets("I")
    U, V, omega, epsilon, s = (
        p.real("U", I),
        p.real("V", I),
        p.real("ω"),
        p.positive("ε"),
        p.real("s"),
    )
    total = exp(U / epsilon).sum()
    x, logarithm = exp(U / epsilon) / total, U / epsilon - log(total)
    q = epsilon * log(exp((U + s * (V - U)) / epsilon).sum()) - (omega + s * (x @ V - omega))
    p.equal((q.diff(s) + q).subs(s, 0), -epsilon * (x @ logarithm))


@for_all(25)
def smooth_replies(t: Example) -> None:
    """The shipped mix earns W(Ū) = ε ln Σ exp(Ū/ε) in ⟨x,Ū⟩ + ε·entropy(x); no law beats it."""
    size, epsilon = t.integer(2, 4), 1 / t.integer(1, 10)
    payoffs = t.array(t.integer(1, 3), size, low=0).astype(float)
    learner, mean = SmoothFictitiousPlay(epsilon).start(Setting(size)), payoffs.mean(axis=0)
    for stage in payoffs:
        learner.observe(0, stage)
    own, other = (
        x @ mean - epsilon * sum(w * math.log(w) for w in x if w)
        for x in (learner.mix(), t.law(size).astype(float))
    )
    t.equal(own, epsilon * np.logaddexp.reduce(mean / epsilon), 1e-12)
    t.at_most(other, own, 1e-12)
    t.reach("unequal mean payoffs after several stages", len(payoffs) > 1 and np.ptp(mean) > 0)


@statistical()
def smooth_against_adversaries(t: Sample) -> None:
    """Smooth fictitious play keeps its bound, at ε = 1/10."""
    keeps(t, SmoothFictitiousPlay(0.1), stages=200)


@erratum(
    12,
    Grade.SLIP,
    printed="With ‖ψ‖ ≤ 1, q' + q ≤ ε; the entropy is then given as such a ψ.",
    correction="The entropy reaches ln I, so q' + q ≤ ε ln I. It is smooth only in the interior.",
)
def E12(t: Evidence) -> None:
    x = SmoothFictitiousPlay(1).start(Setting(3, exact=True)).mix()
    t.equal(x, Fraction(1, 3))
    entropy = log(1 / x[0])
    t.refute(entropy <= 1, f"for I = 3 and U = 0, q' + q = ε ln 3 = {float(entropy):.3f} ε")


SMOOTH_FICTITIOUS_PLAY = Claim(
    "algorithm-smooth-fictitious-play",
    "4.3",
    """With the entropy, argmax ⟨x,Ū⟩ + εψ(x) is softmax(Ū/ε), and q = W(Ū) − ρ̄ obeys
    q' + q = εψ(x) ≤ ε ln I. For payoffs of range 1 the regret is at most
    ε ln I + (2 + ln n)/(8εn) on every path.""",
    [smooth_dynamics, smooth_replies, smooth_against_adversaries],
    errata=[E12],
)


@proof
def gumbel_is_logit(p: Proof) -> None:
    """Under Gumbel noise, with a = exp(U) and u = exp(−level), action i wins with the density
    a_i exp(−uΣa). Its tail from u on is a_i exp(−uΣa)/Σa, which starts at the logit law."""
    (I,) = p.sets("I")
    a, u = p.positive("a", I), p.nonnegative("u")
    tail = a * exp(-u * a.sum()) / a.sum()
    p.equal(-tail.diff(u), a * exp(-u * a.sum()))
    p.equal(tail.subs(u, 0), a / a.sum())


@statistical()
def perturbed_choices(t: Sample) -> None:
    """The leader under exponential noise has the shipped law, and under Gumbel noise Hedge's."""
    payoffs, stages, draws = np.array([0.3, 1, 0, 0.8]), 3, (20_000 * t.effort, 4)
    cases = (
        (PerturbedLeader(), math.sqrt(13 / 6 / (stages + 1)), t.rng.exponential(size=draws)),
        (Hedge(rate=1), 1, t.rng.gumbel(size=draws)),
    )
    for strategy, rate, noise in cases:
        learner = strategy.start(Setting(4))
        for _ in range(stages):
            learner.observe(0, payoffs)
        leaders = (rate * stages * payoffs + noise).argmax(axis=1)
        for action in 0, 1, 2:
            t.mean_equal(leaders == action, learner.mix()[action], (0, 1))


@statistical()
def perturbed_against_adversaries(t: Sample) -> None:
    """With exponential noise the regret stays below Δ√(2 ln I/n)."""
    keeps(t, PerturbedLeader(), stages=200)


FTPL = Claim(
    "algorithm-ftpl",
    "4.3",
    """Maximising the past payoffs plus noise with a smooth positive density is a smooth best reply.
    Gumbel noise gives the logit reply.""",
    [gumbel_is_logit, perturbed_choices, perturbed_against_adversaries],
    unchecked="the existence of a penalty ψ for a general noise",
)
