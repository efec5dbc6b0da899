"""Exponential weights at any falling rate: the lemmas behind Hedge and smooth fictitious play.

The potential is the sum of exp(η(S − V)), where S holds the experts' total payoffs and V is the
learner's total plus an allowance. Neither a stage nor a fall of η takes it above |I|.
"""

from verigame.symbolic.elementary import exp, log
from verigame.symbolic.lemmas import Lemma
from verigame.symbolic.library.foundations import exp_tangent
from verigame.symbolic.library.functions import exp_increases, from_exponentials
from verigame.symbolic.library.laws import below_sum, hoeffding, jensen_for_exp
from verigame.symbolic.proof import Proof
from verigame.symbolic.sets import STAGES


@Lemma
def lower_rate(p: Proof) -> None:
    """If the mean of exp(ηu) is at most 1, it stays so at a lower rate θ ≥ 0."""
    (I,) = p.sets("I")
    u, eta, theta, i = p.real("u", I), p.positive("η"), p.nonnegative("θ"), I.any()
    lower, small = p.given_at_most(theta, eta), p.given_at_most(exp(eta * u).sum(), I.size)
    # The tangent of exp at θu lies below its values at 0 and at ηu.
    (to_zero,) = p.use(exp_tangent, x=-theta * u[i])
    (to_end,) = p.use(exp_tangent, x=(eta - theta) * u[i])
    chord = (exp(theta * u[i]) * (lower * to_zero + theta * to_end)).over(i)
    p.instance(u=0)
    p.conclude(p.at_most(exp(theta * u).sum(), I.size, slack=(chord.sum() + theta * small) / eta))


@Lemma
def below_soft_maximum(p: Proof) -> None:
    """u_k ≤ ln Σ exp(u)."""
    u, k = p.real("u", I := p.sets("I")[0]), I.any("k")
    term = p.use(below_sum, u=exp(u))[0][k]
    p.conclude(*p.use(from_exponentials, a=u[k], b=log(exp(u).sum()), by=term))


@Lemma
def below_exponential_mean(p: Proof) -> None:
    """⟨x, u⟩ ≤ ln⟨x, exp u⟩ for a law x."""
    x, u = p.law("x", I := p.sets("I")[0]), p.real("u", I)
    (gap,) = p.use(jensen_for_exp)
    mean = p.at_most(0, x @ exp(u), strict=True, slack=gap + exp(x @ u))
    p.conclude(*p.use(from_exponentials, a=x @ u, b=log(mean), by=gap))


@Lemma
def weights_step(p: Proof) -> None:
    """Let x ∝ exp(ηS), and let the payoffs U have the range 1. If V gains at least ⟨x, U⟩ + η/8, to
    become W, then Σ exp(η(S + U − W)) ≤ Σ exp(η(S − V))."""
    (I,) = p.sets("I")
    S, U, low, eta = p.real("S", I), p.real("U", I), p.real("a"), p.positive("η")
    V, W, x = p.real("V"), p.real("W"), p.law("x", I)
    bounded = p.given_at_most(low, U), p.given_at_most(U, low + 1)
    follows = p.given_equal(x * exp(eta * S).sum(), exp(eta * S))
    gain = p.given_at_most(V + x @ U + eta / 8, W)
    (moment,) = p.use(hoeffding, u=U, Δ=1, t=eta, by=bounded)
    (paid,) = p.use(exp_increases, a=eta * (x @ U) + eta**2 / 8, b=eta * (W - V), by=eta * gain)
    slack = (exp(eta * S).sum() * (moment + paid) + follows @ exp(eta * U)) * exp(-eta * W)
    p.instance(S=0)
    p.conclude(p.at_most(exp(eta * (S + U - W)).sum(), exp(eta * (S - V)).sum(), slack=slack))


@Lemma
def from_potential(p: Proof) -> None:
    """If the mean of exp(ηu) is at most 1, then no entry of u exceeds ln I/η."""
    (I,) = p.sets("I")
    u, eta, k = p.real("u", I), p.positive("η"), I.any("k")
    small = p.given_at_most(exp(eta * u).sum(), I.size)
    (entry,) = p.use(below_sum, u=exp(eta * u))
    (gap,) = p.use(from_exponentials, a=eta * u[k], b=log(I.size), by=[small, entry[k]])
    p.conclude(p.at_most(u[k], log(I.size) / eta, slack=gap / eta))


@Lemma
def falling_rate(p: Proof) -> None:
    """Let S sum payoffs U of range 1, and let x ∝ exp(ηS) at rates η that never rise. If V starts
    at 0 and gains at least ⟨x, U⟩ + η/8 at each stage, then S_n ≤ V_n + ln I/η_n, and also
    S_{n+1} ≤ V_{n+1} + ln I/η_n."""
    (I,), n = p.sets("I"), STAGES.any("n")
    U, low, eta = p.real("U", STAGES, I), p.real("a"), p.positive("η", STAGES)
    S, V, x = p.real("S", STAGES, I), p.real("V", STAGES), p.law("x", STAGES, I)
    bounded = p.given_at_most(low, U), p.given_at_most(U, low + 1)
    p.rewrite(p.given_equal(S[STAGES.first], 0))
    p.rewrite(p.given_equal(S[n.next], S[n] + U[n]))
    p.rewrite(p.given_equal(V[STAGES.first], 0))
    falls = p.given_at_most(eta[n.next], eta[n])
    follows = p.given_equal(x[n] * exp(eta[n] * S[n]).sum(), exp(eta[n] * S[n]))
    gain = p.given_at_most(V[n] + x[n] @ U[n] + eta[n] / 8, V[n.next])
    now = {"S": S[n], "U": U[n], "η": eta[n], "V": V[n], "W": V[n.next], "x": x[n]}
    step = p.use(weights_step, now, by=[bounded, follows, gain])
    with p.induction_on(n, exp(eta[n] * (S[n] - V[n])).sum(), "≤", I.size) as small:
        lead = S[n.next] - V[n.next]
        p.use(lower_rate, u=lead, η=eta[n], θ=eta[n.next], by=[falls, step, small])
    p.instance(U=0, S=0, V=lambda n: n.value)
    p.conclude(*p.use(from_potential, u=S[n] - V[n], η=eta[n], by=small))
    p.conclude(*p.use(from_potential, u=lead, η=eta[n], by=[step, small]))
