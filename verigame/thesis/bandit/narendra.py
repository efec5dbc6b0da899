"""Narendra's scheme (questions 17 to 22 of the lab), with the steps γ_n = c/(c + n)."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.claims import Evidence, Example, Sample, certificate, for_all, proof, statistical, tie
from verigame.strategies import Narendra
from verigame.symbolic import BITS, Proof, exp, pair
from verigame.thesis.bandit import scheme
from verigame.thesis.bandit.exploration import APART, agrees_with_its_tree
from verigame.thesis.bandit.martingales import UNEVEN, question


@tie
def shipped_update(p: Proof) -> None:
    """On symbolic p, c and n, the shipped strategy moves from p to p + γ_n f."""
    x, c, n = p.real("p"), p.positive("c"), p.positive("n")
    bits = BITS.no, BITS.yes
    for arm, reward in np.ndindex(2, 2):
        state = Narendra().state(vg.Setting(2, exact=True))
        state = replace(state, c=c)  # type: ignore[arg-type]
        state.x[0], state.x[1], state.stage[0] = x, 1 - x, n - 1
        state.observe(arm, reward)
        after = x + c / (c + n) * scheme.direction(x, pair(bits[arm], bits[reward]))
        p.all_equal(state.mix(), [after, 1 - after])


@certificate
def drift_on_a_tree(t: Evidence) -> None:
    """On a tree of 4 stages, given each value of p_n, the mean of p_{n+1} − p_n is γ_n h(p_n)."""
    tree = UNEVEN.tree(Narendra(3, Fraction(1, 3)), stages=4)
    for n in (1, 2, 3):
        now, after = tree.p[:, n - 1], tree.p[:, n]
        for x in set(now):
            mean = tree.mean((now == x) * (after - x)) / tree.mean(now == x)
            t.equal(mean, Fraction(3, 3 + n) * (tree.theta[0] - tree.theta[1]) * x * (1 - x))


@proof
def logistic_flow(p: Proof) -> None:
    """With δ = θ_A − θ_B > 0 and r = (1 − p)/p, x(t) = 1/(1 + r e^{−δt}) solves x' = h(x) from p.
    It rises, and 0 < 1 − x(t) ≤ r e^{−δt}. At the equilibria, h'(0) = δ and h'(1) = −δ."""
    delta, r, time, y = p.positive("δ"), p.positive("r"), p.real("t"), p.real("x")
    fading = r * exp(-delta * time)
    x, h = 1 / (1 + fading), delta * y * (1 - y)
    p.equal(x.subs(time, 0), 1 / (1 + r))
    p.equal(x.diff(time), h.subs(y, x))
    p.at_most(0, x.diff(time), strict=True)
    p.at_most(0, 1 - x, slack=fading * x, strict=True)
    p.at_most(1 - x, fading, slack=fading**2 * x)
    for point, slope in ((0, delta), (1, -delta)):
        p.equal(h.subs(y, point), 0)
        p.equal(h.diff(y).subs(y, point), slope)


@for_all(20)
def shipped_flow(t: Example) -> None:
    """`Narendra.ode` gives the solution of x' = h(x) at the time γ_1 + … + γ_{n−1}, to 10⁻¹²."""
    theta, n = t.array(2, low=0), t.integer(1, 30)
    c, start = Fraction(t.integer(1, 40), 4), Fraction(t.integer(1, 9), 10)
    time = sum(c / (c + k) for k in range(1, n))
    expected = 1 / (1 + (1 - start) / start * math.exp((theta[1] - theta[0]) * time))
    t.equal(Narendra(c, start).ode(vg.Bandit(theta), n), expected, tolerance=1e-12)
    t.reach("a flow that has moved", n > 1 and theta[0] != theta[1])


@statistical()
def narendra_matches_its_tree(t: Sample) -> None:
    """In simulation, Narendra's scheme has the exact means at stage 4."""
    agrees_with_its_tree(t, Narendra(5, Fraction(1, 3)), 4)


@statistical()
def drift_simulated(t: Sample) -> None:
    """With c = 3, θ = (1/2, 1/4) and p_1 = 1/3, the mean of p_n − Σ_{k<n} γ_k h(p_k) is still 1/3
    at stage 50."""
    stages, runs = np.arange(1, 51), 4000 * t.effort
    rule = Narendra(3, Fraction(1, 3))
    p = UNEVEN.play(rule, stages=50, runs=runs, seed=t.seed, checkpoints=stages.tolist()).p
    gamma = 3 / (3 + stages[:-1])
    drift = (p * (1 - p) / 4)[:, :-1] @ gamma
    t.mean_equal(p[:, -1] - drift, 1 / 3, (-gamma.sum() / 16, 1))


@statistical()
def fair_on_equal_arms(t: Sample) -> None:
    """On equal arms p_n is a martingale: from p_1 = 0.3 its mean at stage 500 is 0.3."""
    run = vg.Bandit([0.5, 0.5]).play(
        Narendra(3, 0.3), stages=500, runs=4000 * t.effort, seed=t.seed
    )
    t.mean_equal(run.p[:, -1], 0.3, (0, 1))


@statistical()
def learns_with_small_steps(t: Sample) -> None:
    """With c = 1, θ = (0.9, 0.1) and p_1 = 1/2, p_n ≥ p_1/n on every run. E p_n rises, so at
    stage 1,000 it is at least its exact value at stage 4, which exceeds 1/2."""
    tree = APART.tree(Narendra(), stages=4)
    t.less(Fraction(1, 2), early := tree.mean(tree.p[:, -1]))
    run = APART.play(Narendra(), stages=1000, runs=2000 * t.effort, seed=t.seed)
    t.at_most(0.5 / run.stages, run.p.min(axis=0), tolerance=1e-12)
    t.mean_at_least(run.p[:, -1], early, (0, 1))


@statistical()
def failure_simulated(t: Sample) -> None:
    """With c = 10, θ = (0.7, 0.5) and p_1 = 1/10, A is not pulled in 500 stages with probability
    0.9^2.5 ≈ 0.768 or more."""
    run = vg.Bandit([0.7, 0.5]).play(
        Narendra(10, 0.1), stages=500, runs=5000 * t.effort, seed=t.seed, checkpoints=[]
    )
    t.mean_at_least(run.pulls[:, -1, 0] == 0, 0.9**2.5, (0, 1))


CLAIMS = [
    question(
        17,
        """Narendra's scheme is p_{n+1} = p_n + γ_n f, with f = (1 − p_n) 1{A wins} − p_n 1{B wins},
        and p_n stays in (0, 1) if p_1 and the steps γ_n lie there.""",
        [shipped_update],
        proved_by=[scheme.update_rewritten],
    ),
    question(
        18,
        "In Narendra's scheme p_{n+1} = p_n + γ_n f, E[f | p_n] = (θ_A − θ_B) p_n(1 − p_n).",
        [shipped_update, drift_on_a_tree],
        proved_by=[scheme.drift],
    ),
    question(
        19,
        """In Narendra's scheme p_{n+1} − p_n = γ_n(h(p_n) + ε_{n+1}), with h(x) = (θ_A − θ_B)
        x(1 − x) and ε centred. If θ_A > θ_B, then for x' = h(x) the equilibrium 0 repels and 1
        attracts.""",
        [scheme.drift, logistic_flow, shipped_update, drift_on_a_tree, shipped_flow],
        unchecked="the stability of the equilibria, beyond the formulas of the flow and of h'",
    ),
    question(
        20,
        """In simulations of Narendra's scheme, p_n has the drift γ_n(θ_A − θ_B) p_n(1 − p_n), and
        so none on equal arms.""",
        [narendra_matches_its_tree, drift_simulated, fair_on_equal_arms],
    ),
    question(
        21,
        """In Narendra's scheme, let γ_n = c/(c + n) and θ_A > θ_B. Then E p_n rises. If c ≤ 1,
        then p_n ≥ p_1/n on every path. If cθ_B ≤ 1, then p_n → 1 almost surely (Lamberton, Pagès
        and Tarrès, 2004).""",
        [shipped_update, learns_with_small_steps],
        proved_by=[scheme.mean_rises, scheme.never_gives_up, scheme.finds_the_better_arm],
    ),
    question(
        22,
        """If γ_n = c/(c + n) and cθ_B > 1, Narendra's scheme can fail from any p_1 in (0, 1): A is
        never pulled with probability at least (1 − p_1)^{c/(cθ_B − 1)} > 0.""",
        [shipped_update, failure_simulated],
        proved_by=[scheme.may_never_pull_the_best],
    ),
]
