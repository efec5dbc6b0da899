"""Smooth fictitious play and follow the perturbed leader (section 4.3)."""

import math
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
    for_all,
    keeps,
    proof,
    statistical,
)
from verigame.strategies import PerturbedLeader, SmoothFictitiousPlay
from verigame.symbolic import STAGES, Fact, Lemma, Proof, Term, exp, log, minimum
from verigame.symbolic.library.foundations import stages_apart
from verigame.symbolic.library.functions import log_of_product, log_tangent
from verigame.symbolic.library.weights import falling_rate


@proof
def smooth_dynamics(p: Proof) -> None:
    """For W = ε ln Σ exp(U/ε) and x = softmax(U/ε), q = W − ω obeys q' + q = W − ⟨x,U⟩, which is
    ε times the entropy of x, whatever payoffs V Nature brings."""
    (I,) = p.sets("I")
    U, V = p.real("U", I), p.real("V", I)
    omega, epsilon, s = p.real("ω"), p.positive("ε"), p.real("s")
    total = exp(U / epsilon).sum()
    x, logarithm = exp(U / epsilon) / total, U / epsilon - log(total)
    q = epsilon * log(exp((U + s * (V - U)) / epsilon).sum()) - (omega + s * (x @ V - omega))
    p.equal((q.diff(s) + q).subs(s, 0), -epsilon * (x @ logarithm))


@Lemma
def harmonic_allowance(p: Proof) -> None:
    """With m = max(n, 1), 1/m never rises, and min(n, 1) + ln m − 1/m gains 1/m or more a stage."""
    n = STAGES.any("n")
    m = 1 + (n.value - 1).plus
    B = minimum(n.value, 1) + log(m) - 1 / m

    def in_both_cases(left: Term, right: Term) -> Fact:
        def at_first(_: Fact) -> Fact:
            p.rewrite(p.equal(n.value, 0))
            return p.at_most(left, right)

        def later(_: Fact) -> Fact:
            p.use(stages_apart, n=STAGES.first, m=n)
            ratio = (n.value + 1) / n.value
            reasons = p.use(log_of_product, a=n.value, b=ratio), p.use(log_tangent, x=ratio)
            return p.at_most(left, right, by=reasons)

        return p.split(n.value, 0, at_first, later)

    p.conclude(in_both_cases(1 / m.subs(n, n.next), 1 / m))
    p.conclude(in_both_cases(B + 1 / m, B.subs(n, n.next)))


@proof
def smooth_rate(p: Proof) -> None:
    """Let S sum payoffs of range 1, and T sum what x = softmax(Ū/ε) earns from them. Then the mean
    regret is at most ε ln I + (2 + ln N)/(8εN)."""
    (I,), n = p.sets("I"), STAGES.any("n")
    U, low, epsilon = p.real("U", STAGES, I), p.real("a"), p.positive("ε")
    bounded = p.given_at_most(low, U), p.given_at_most(U, low + 1)
    S = p.recursion("S", STAGES, I.each(lambda i: 0), lambda S, n: S + U[n])
    m = 1 + (n.value - 1).plus
    weights = exp(p.define("Ū", S[n] / m) / epsilon)
    x = p.define("x", weights / weights.sum()).over(n)
    T = p.recursion("T", STAGES, 0, lambda T, n: T + x[n] @ U[n])
    p.given_at_most(0, (N := STAGES.element("N")).value, strict=True)
    p.use(stages_apart, n=STAGES.first, m=N)

    V = T[n] + (minimum(n.value, 1) + 1 + log(m) - 1 / m) / (8 * epsilon)
    reasons = bounded, [fact[n] / epsilon for fact in p.use(harmonic_allowance)]
    total, _ = p.use(falling_rate, η=(1 / (epsilon * m)).over(n), V=V.over(n), by=reasons)
    bound = epsilon * log(I.size) + (2 + log(N.value)) / (8 * epsilon * N.value)
    p.conclude(p.at_most((S[N] - T[N]) / N.value, bound, slack=total[N] / N.value))


@for_all(25)
def smooth_replies(t: Example) -> None:
    """At the shipped mix, ⟨x,Ū⟩ + ε·entropy(x) equals W(Ū) = ε ln Σ exp(Ū/ε). At a random law it is
    no larger."""
    size, epsilon = t.integer(2, 4), 1 / t.integer(1, 10)
    payoffs = t.array(t.integer(1, 3), size, low=0).astype(float)
    learner, mean = SmoothFictitiousPlay(epsilon).start(vg.Setting(size)), payoffs.mean(axis=0)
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
    x = SmoothFictitiousPlay(1).start(vg.Setting(3, exact=True)).mix()
    t.equal(x, Fraction(1, 3))
    entropy = -math.log(x[0])
    t.refute(log(1 / x[0]) <= 1, f"for I = 3 and U = 0, q' + q = ε ln 3 = {entropy:.3f} ε")


SMOOTH_FICTITIOUS_PLAY = Claim(
    "algorithm-smooth-fictitious-play",
    "4.3",
    """If ψ is the entropy, ⟨x,Ū⟩ + εψ(x) has its maximum W(Ū) at x = softmax(Ū/ε). In continuous
    time, q = W(Ū) − ρ̄ obeys q' + q = εψ(x) ≤ ε ln I. On mixed payoffs of range 1, the regret is at
    most ε ln I + (2 + ln n)/(8εn) on every path.""",
    [smooth_dynamics, smooth_rate, smooth_replies, smooth_against_adversaries],
    unchecked="a general penalty ψ, and the passage from the differential inclusion to the play",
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
    harmonic = 1 / 2 + 1 / 3 + 1 / 4
    cases = (
        (PerturbedLeader(), math.sqrt(2 * harmonic / (stages + 1)), t.rng.exponential(1, draws)),
        (vg.Hedge(rate=1), 1, t.rng.gumbel(size=draws)),
    )
    for strategy, rate, noise in cases:
        learner = strategy.start(vg.Setting(4))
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
