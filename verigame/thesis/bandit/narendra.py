"""Narendra's scheme (questions 17 to 22 of the lab), with the steps γ_n = c/(c + n)."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.claims import Evidence, Example, Sample, certificate, for_all, proof, statistical, tie
from verigame.strategies import Narendra
from verigame.symbolic import Proof, Term, exp
from verigame.thesis.bandit.exploration import APART, agrees_with_its_tree
from verigame.thesis.bandit.martingales import UNEVEN, probability, question


def _direction(arm: int, reward: int, x: Term) -> Term:
    """The f of p_{n+1} = p_n + γ_n f, at p_n = x."""
    return (1 - x) * int(arm == 0 and reward == 1) - x * int(arm == 1 and reward == 1)


def _cases(x: Term, a: Term, b: Term) -> list[tuple[Term, Term]]:
    """The probability of each arm and reward given p_n = x, with the value of f."""
    arms = enumerate([(x, a), (1 - x, b)])
    return [
        (pull * (mean if won else 1 - mean), _direction(arm, won, x))
        for arm, (pull, mean) in arms
        for won in (0, 1)
    ]


@proof
def update_rewritten(p: Proof) -> None:
    """p + γf is p + γ(1 − p) if A wins, (1 − γ)p if B wins, and p otherwise, and always
    within (0, 1)."""
    x, gamma = probability(p, "p"), probability(p, "γ")
    moves = {(0, 1): x + gamma * (1 - x), (1, 1): (1 - gamma) * x, (0, 0): x, (1, 0): x}
    for (arm, reward), after in moves.items():
        p.equal(x + gamma * _direction(arm, reward, x), after)
        p.at_most(0, after, strict=True)
        p.at_most(after, 1, strict=True)


@tie
def shipped_update(p: Proof) -> None:
    """The shipped state takes that step, on symbolic p, c and n."""
    x, c, n = p.real("p"), p.positive("c"), p.positive("n")
    for arm, reward in np.ndindex(2, 2):
        state = Narendra().state(vg.Setting(2, exact=True))
        state = replace(state, c=c)  # type: ignore[arg-type]
        state.x[0], state.x[1], state.stage[0] = x, 1 - x, n - 1
        state.observe(arm, reward)
        after = x + c / (c + n) * _direction(arm, reward, x)
        p.all_equal(state.mix(), [after, 1 - after])


@proof
def drift(p: Proof) -> None:
    """Over the four cases, f has mean h(p) = (θ_A − θ_B) p(1 − p), so f − h(p) is centred."""
    x, a, b = map(p.real, ("p", "θ_A", "θ_B"))
    h = (a - b) * x * (1 - x)
    p.equal(sum(chance * f for chance, f in _cases(x, a, b)), h)
    p.equal(sum(chance * (f - h) for chance, f in _cases(x, a, b)), 0)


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
    """`Narendra.ode` is that solution at the time γ_1 + … + γ_{n−1}, to 10⁻¹²."""
    theta, n = t.array(2, low=0), t.integer(1, 30)
    c, start = Fraction(t.integer(1, 40), 4), Fraction(t.integer(1, 9), 10)
    time = sum(c / (c + k) for k in range(1, n))
    expected = 1 / (1 + (1 - start) / start * exp((theta[1] - theta[0]) * time))
    t.equal(Narendra(c, start).ode(vg.Bandit(theta), n), float(expected), tolerance=1e-12)
    t.reach("a flow that has moved", n > 1 and theta[0] != theta[1])


@statistical()
def narendra_matches_its_tree(t: Sample) -> None:
    """Simulated, Narendra's scheme has the exact means at stage 4."""
    agrees_with_its_tree(t, Narendra(5, Fraction(1, 3)), 4)


@statistical()
def fair_on_equal_arms(t: Sample) -> None:
    """On equal arms p_n is a martingale: from p_1 = 0.3 its mean at stage 500 is 0.3."""
    run = vg.Bandit([0.5, 0.5]).play(
        Narendra(3, 0.3), stages=500, runs=4000 * t.effort, seed=t.seed
    )
    t.mean_equal(run.p[:, -1], 0.3, (0, 1))


@proof
def never_gives_up(p: Proof) -> None:
    """For c ≤ 1 a step keeps at least n/(n + 1) of p_n, so p_n ≥ p_1/n, whose sum diverges."""
    n, c, first = p.positive("n"), p.positive("c"), p.positive("p_1")
    small, excess = p.assume_at_most(c, 1), p.nonnegative("(p_n − p_1/n)")
    least = (1 - c / (c + n)) * (first / n + excess)
    p.at_most(first / (n + 1), least, slack=(first * small / (n + 1) + n * excess) / (c + n))


@statistical()
def learns_with_small_steps(t: Sample) -> None:
    """With c = 1, θ = (0.9, 0.1) and p_1 = 1/2, p_n ≥ p_1/n on every run. E p_n never falls, so at
    stage 1,000 it is at least its exact value at stage 4."""
    tree = APART.tree(Narendra(), stages=4)
    run = APART.play(Narendra(), stages=1000, runs=2000 * t.effort, seed=t.seed)
    t.at_most(0.5 / run.stages, run.p.min(axis=0), tolerance=1e-12)
    t.mean_at_least(run.p[:, -1], tree.mean(tree.p[:, -1]), (0, 1))


@proof
def may_never_pull_the_best(p: Proof) -> None:
    """If cθ_B > 1, then φ_n(p) = p(c + n − 1)/(cθ_B − 1) bounds the chance of pulling A within any
    horizon, by backward induction: it is not negative, and if it bounds that chance after a win and
    after a loss of B, it does so before the pull."""
    x, b, excess = probability(p, "p"), probability(p, "θ_B"), p.positive("(cθ_B − 1)")
    n, c = 1 + p.nonnegative("(n − 1)"), (1 + excess) / b

    def phi(stage: Term, at: Term) -> Term:
        return at * (c + stage - 1) / excess

    p.at_most(0, phi(n, x))
    chances = p.nonnegative("chance after a loss"), p.nonnegative("chance after a win")
    lost, won = (
        p.assume_at_most(chances[k], phi(n + 1, x + c / (c + n) * _direction(1, k, x)))
        for k in (0, 1)
    )
    later, spared = (1 - b) * chances[0] + b * chances[1], p.at_most(b, 1)
    p.at_most(
        x + (1 - x) * later,
        phi(n, x),
        slack=spared * (lost + x * chances[0]) + b * (won + x * chances[1]),
    )


@statistical()
def failure_simulated(t: Sample) -> None:
    """With c = 10, θ = (0.7, 0.5) and p_1 = 1/10, A is not pulled in 500 stages with probability
    3/4 or more."""
    run = vg.Bandit([0.7, 0.5]).play(
        Narendra(10, 0.1), stages=500, runs=5000 * t.effort, seed=t.seed, checkpoints=[]
    )
    t.mean_at_least(run.pulls[:, -1, 0] == 0, 3 / 4, (0, 1))


CLAIMS = [
    question(
        17,
        """Narendra's scheme is p_{n+1} = p_n + γ_n f, with f = (1 − p_n) 1{A wins} − p_n 1{B wins},
        and p_n stays in (0, 1) if p_1 and the steps γ_n lie there.""",
        [shipped_update],
        proved_by=[update_rewritten],
    ),
    question(
        18,
        "E[f | p_n] = (θ_A − θ_B) p_n(1 − p_n).",
        [shipped_update, drift_on_a_tree],
        proved_by=[drift],
    ),
    question(
        19,
        """p_{n+1} − p_n = γ_n(h(p_n) + ε_{n+1}), with h(x) = (θ_A − θ_B) x(1 − x) and ε centred. If
        θ_A > θ_B, then for x' = h(x) the equilibrium 0 repels and 1 attracts.""",
        [shipped_update, drift_on_a_tree, shipped_flow],
        proved_by=[drift, logistic_flow],
    ),
    question(
        20,
        "Simulated, p_n has the drift γ_n h(p_n), and none on equal arms.",
        [narendra_matches_its_tree, fair_on_equal_arms],
    ),
    question(
        21,
        """Let γ_n = c/(c + n) and θ_A > θ_B. E p_n rises, and for c ≤ 1, p_n ≥ p_1/n on every path.
        Whenever cθ_B ≤ 1, p_n → 1 almost surely (Lamberton, Pagès and Tarrès, 2004).""",
        [never_gives_up, drift, learns_with_small_steps],
        unchecked="the almost-sure limit; no simulation locates the threshold cθ_B = 1",
    ),
    question(
        22,
        """If γ_n = c/(c + n) and cθ_B > 1, the scheme can fail: A is never pulled with probability
        at least 1 − p_1 c/(cθ_B − 1).""",
        [shipped_update, failure_simulated],
        proved_by=[may_never_pull_the_best],
    ),
]
