"""Regret on every path: what any learner keeps, regret matching in all its forms, and Hedge."""

from verigame.symbolic.elementary import exp, log, sqrt
from verigame.symbolic.lemmas import Lemma
from verigame.symbolic.library.functions import (
    below_positive_part,
    from_squares,
    positive_part_grows,
)
from verigame.symbolic.library.laws import below_sum
from verigame.symbolic.library.weights import falling_rate
from verigame.symbolic.proof import Fact, Proof
from verigame.symbolic.sets import STAGES
from verigame.symbolic.terms import Term


@Lemma
def regrets_are_bounded(p: Proof) -> None:
    """If the payoffs U lie in a range of length Δ, then ‖U − U_i‖² ≤ (I − 1)Δ²."""
    (I,) = p.sets("I")
    U, low, span, i = p.real("U", I), p.real("a"), p.real("Δ"), I.any("i")
    above, below = p.given_at_most(low, U), p.given_at_most(U, low + span)
    room = (below + above[i]) * (above + below[i]) * (1 - I.identity[i]) ** 2
    p.at_most((U - U[i]).norm2(), (I.size - 1) * span**2, slack=room.sum())


@Lemma
def centred_gains(p: Proof) -> None:
    """Gains r that lie in a range of length Δ, and have mean 0 under a law, have
    ‖r‖² ≤ (K − 1)Δ²."""
    (K,) = p.sets("K")
    theta, r, low, span = p.law("θ", K), p.real("r", K), p.real("a"), p.real("Δ")
    bounded = p.given_at_most(low, r), p.given_at_most(r, low + span)
    centred = p.given_equal(theta @ r, 0)
    (short,) = p.use(regrets_are_bounded, U=r, by=bounded)
    slack = theta @ short + K.size * (theta @ r**2) - 2 * centred * r.sum()
    p.conclude(p.at_most(r.norm2(), (K.size - 1) * span**2, slack=slack))


class _Play:
    """Laws x against payoffs U in [a, a + Δ]. Stage n has the regret r, and R sums it."""

    def __init__(self, p: Proof) -> None:
        (I,), n = p.sets("I"), STAGES.any("n")
        x, U = p.law("x", STAGES, I), p.real("U", STAGES, I)
        low, span, r = p.real("a"), p.positive("Δ"), U[n] - x[n] @ U[n]
        self.R = p.recursion("R", STAGES, I.each(lambda k: 0), lambda R, m: R + r.subs(n, m))
        self.bounded = p.given_at_most(low, U), p.given_at_most(U, low + span)
        above, below = (fact[n] for fact in self.bounded)
        self.at_most_span = p.at_most(r, span, slack=below + x[n] @ above)
        (self.short,) = p.use(centred_gains, θ=x[n], r=r, a=low - x[n] @ U[n], by=self.bounded)
        self.I, self.n, self.x, self.U, self.low, self.span, self.r = I, n, x, U, low, span, r


@Lemma
def any_learner(p: Proof) -> None:
    """The regret after n stages is at most Δn, and at most Δn√(I − 1)."""
    play = _Play(p)
    n, k, root = play.n, play.I.any("k"), sqrt(p.use(below_sum, u=1)[0][play.I.first])
    (entry,) = p.use(below_sum, u=play.r**2)
    small = p.use(from_squares, a=play.r[k], b=play.span * root, by=[entry, play.short])
    for most, fact in (play.span, play.at_most_span), (play.span * root, small):
        with p.induction_on(n, play.R[n], "≤", most * n.value, by=fact) as bound:
            p.conclude(bound)


@Lemma
def matching_rate(p: Proof) -> None:
    """Let Q sum the regrets from q ≥ 0 on, and forgive any part of a negative sum. Let L be the
    last stage's regret, and let x ∝ (Q + cL)⁺ wherever those weights sum to more than θ. Then
    ‖R_n⁺‖² ≤ Σ‖r − cL‖² + 2θΔn + Iq², and so R_n ≤ √(n((1 + c)²(I − 1)Δ² + 2θΔ)) + q√I."""
    play = _Play(p)
    I, n, R, r, span, k = play.I, play.n, play.R, play.r, play.span, play.I.any("k")
    Q, c, theta = p.real("Q", STAGES, I), p.nonnegative("c"), p.nonnegative("θ")
    L = p.recursion("L", STAGES, I.each(lambda k: 0), lambda _, m: r.subs(n, m))
    E = p.recursion("E", STAGES, 0, lambda E, m: E + (r - c * L[n]).norm2().subs(n, m))
    p.rewrite(p.given_equal(Q[STAGES.first], q := p.nonnegative("q")))
    sums = p.given_at_most(Q[n] + r, Q[n.next])
    forgives = p.given_equal(Q[n.next].plus, (Q[n] + r).plus)
    guess = Q[n] + c * L[n]
    w, mass = guess.plus, guess.plus.sum()
    matches = p.given_equal((mass - theta).plus * (play.x[n] * mass - w), 0)

    def light(little: Fact) -> Fact:
        return p.at_most(w @ r, theta * span, slack=w @ play.at_most_span + span * little)

    def heavy(more: Fact) -> Fact:
        orthogonal = p.equal(w @ r, 0, using=-(matches @ play.U[n]) / more)
        return p.at_most(w @ r, theta * span, by=orthogonal)

    blackwell = p.split(mass, theta, light, heavy)
    # Expand ‖·⁺‖² around the guess: above by smoothness, and below by convexity.
    (smooth,) = p.use(positive_part_grows, u=guess[k], r=(r - c * L[n])[k])
    convex = (Q[n].plus - w) ** 2 - 2 * w * Q[n].minus
    kept = -forgives @ (Q[n.next].plus + (Q[n] + r).plus)
    slack = (smooth.over(k) + convex).sum() + 2 * blackwell + kept
    allowance = E[n] + 2 * theta * span * n.value + I.size * q**2
    with p.induction_on(n, Q[n].plus.norm2(), "≤", allowance) as potential:
        p.at_most(Q[n.next].plus.norm2(), allowance.subs(n, n.next), slack=slack + potential)
    with p.induction_on(n, R[n], "≤", Q[n], by=sums) as below:
        pass
    ordered = p.split(R[n, k], 0, lambda _: _positive_parts(p, R[n, k], Q[n, k], below[k]))
    spare = ordered.over(k) @ (R[n].plus + Q[n].plus)
    squares = p.at_most(R[n].plus.norm2(), allowance, slack=potential + spare)

    room = (I.size - 1) * span**2
    several = span**2 * p.use(below_sum, u=1)[0][I.first]
    with p.induction_on(n, L[n].norm2(), "≤", room, by=[play.short, several]) as last:
        pass
    each = (1 + c) * (play.short + c * last) + c * (r + L[n]).norm2()
    with p.induction_on(n, E[n], "≤", (1 + c) ** 2 * room * n.value, by=each) as errors:
        pass
    stage = p.at_most(0, (1 + c) ** 2 * room + 2 * theta * span, slack=(1 + c) ** 2 * several)
    root, entry = sqrt(n.value * stage) + q * sqrt(I.size), p.use(below_sum, u=R[n].plus ** 2)
    part = p.use(from_squares, a=R[n, k].plus, b=root, by=[entry, squares, errors])
    p.instance(U=0, Q=0, c=0, θ=1, q=0)
    p.conclude(p.at_most(R[n, k], root, by=[part, p.use(below_positive_part, u=R[n, k])]), squares)


def _positive_parts(p: Proof, a: Term, b: Term, ordered: Term) -> Fact:
    return p.at_most(a.plus, b.plus, by=[ordered, p.use(below_positive_part, u=b)])


@Lemma
def hedge_rate(p: Proof) -> None:
    """Let x ∝ exp(ηR) at rates η that never rise, and let V sum the rates. Then
    R_{n+1} ≤ ln I/η_n + Δ²V_{n+1}/8."""
    play = _Play(p)
    n, R, span, eta = play.n, play.R, play.span, p.positive("η", STAGES)
    V = p.recursion("V", STAGES, 0, lambda V, m: V + eta[m])
    falls = p.given_at_most(eta[n.next], eta[n])
    follows = p.given_equal(play.x[n] * exp(eta[n] * R[n]).sum(), exp(eta[n] * R[n]))
    # In units of Δ. The regret serves as the total, so a stage's payoffs are centred.
    A = p.recursion("A", STAGES, 0, lambda A, m: A + play.x[m] @ play.U[m])
    units = {"U": play.U / span, "a": play.low / span, "η": eta * span}
    totals = {"S": ((R[n] + A[n]) / span).over(n), "V": A / span + V * span / 8}
    reasons = [fact / span for fact in play.bounded], span * falls, follows * exp(eta[n] * A[n])
    _, bound = p.use(falling_rate, units | totals, by=reasons)
    p.instance(U=0)
    sharp = log(play.I.size) / eta[n] + span**2 * V[n.next] / 8
    p.conclude(p.at_most(R[n.next], sharp, slack=span * bound[n]))
