"""Approachability in L² (2.9 to 2.12), unbounded payoffs, and activations (2.15 and 2.16).

A finite probability space makes L² a weighted R^d. The checks bear on that case.
"""

from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Sample,
    certificate,
    for_all,
    proof,
    statistical,
)
from verigame.guarantees.approachability import mean_payoff
from verigame.model.auxiliary import weighted
from verigame.strategies import Activated
from verigame.symbolic import Proof
from verigame.thesis.approachability.b_sets import blackwell_theorem
from verigame.thesis.approachability.blackwell import minimiser_or_witness
from verigame.thesis.approachability.convex_sets import approachable_or_excludable
from verigame.thesis.approachability.instances import approachable_polyhedron, plays_exactly
from verigame.thesis.approachability.unbounded import kolmogorov, summable_payoffs

INFINITE = "infinite probability spaces, and the almost-sure limit"


@for_all(15)
def weighted_space(t: Example) -> None:
    """On up to 3 weighted points, the play meets Blackwell's condition in L²(w). The residual f has
    ‖f_n‖² ≤ 4‖B‖²/n and moves by at most 2‖B‖/(n + 1), half of what is printed."""
    game, target = approachable_polyhedron(t)
    weights = np.array([Fraction(t.integer(1, 5), 5) ** 2 for _ in range(game.dimension)])
    stretched, goal = weighted(game, target, weights)
    t.equal((stretched.vectors**2).sum(axis=2), game.vectors**2 @ weights)
    means = mean_payoff(plays_exactly(t, vg.Blackwell(goal), stretched, 4))
    f, n = means - goal.project(means), np.arange(1, 5)
    dominating = (game.vectors**2).max(axis=(0, 1)) @ weights
    t.at_most(n * (f**2).sum(axis=1), 4 * dominating)
    t.at_most(n[1:] ** 2 * (np.diff(f, axis=0) ** 2).sum(axis=1), 4 * dominating)


@proof
def residual_is_lipschitz(p: Proof) -> None:
    """For a convex set, z ↦ z − Π(z) is 1-Lipschitz, in any weighted inner product."""
    (W,) = p.sets("Ω")
    w, (a, b, pa, pb) = p.nonnegative("w", W), (p.real(name, W) for name in ("a", "b", "π", "π'"))
    one = p.given_at_most(w @ ((a - pa) * (pb - pa)), 0)
    obtuse = one + p.given_at_most(w @ ((b - pb) * (pa - pb)), 0)
    p.at_most(w @ (a - pa - b + pb) ** 2, w @ (a - b) ** 2, slack=2 * obtuse + w @ (pa - pb) ** 2)


THEOREM_2_9 = Claim(
    "theorem-2.9",
    "2.2",
    "A convex B-set of L²(Ω, λ) is approachable: the mean payoff converges to it λ-almost surely.",
    [blackwell_theorem, weighted_space],
    unchecked=INFINITE,
)
LEMMA_2_10 = Claim(
    "lemma-2.10",
    "2.2",
    """If the g_n are dominated by B in L² and meet Blackwell's condition for a closed convex set,
    the residual f_n = ḡ_n − Π(ḡ_n) has ‖f_n‖² ≤ 4‖B‖²/n and ‖f_{n+1} − f_n‖ ≤ 4‖B‖/(n + 1), and
    tends to 0 almost surely.""",
    [blackwell_theorem, residual_is_lipschitz, weighted_space],
    unchecked=INFINITE,
)


@certificate
def blocks_of_the_proof(t: Evidence) -> None:
    """The proof cuts the stages into blocks that end at M_k = ⌈k^(6/5)⌉, so that Σ 1/M_k converges.
    For k ≤ 300, the term (M_{k+1} − M_k)³/M_k² of its other series is at most 27 k^(−9/5)."""
    ends = [1]
    for k in range(2, 302):
        ends.append(next(m for m in range(ends[-1], k**2) if m**5 >= k**6))
    for k in t.each(range(1, 301)):  # A block is at most (6/5)(2k)^(1/5) + 1 ≤ 3 k^(1/5) long.
        start, length = ends[k - 1], ends[k] - ends[k - 1]
        t.at_most(Fraction(length**3, start**2) ** 5 * k**9, 27**5)


LEMMA_2_11 = Claim(
    "lemma-2.11",
    "2.2",
    "In L², ‖f_n‖² = O(1/n) and ‖f_{n+1} − f_n‖² = O(1/n²) imply that f_n → 0 almost surely.",
    [blocks_of_the_proof],
    out_of_reach="""On a finite space the first hypothesis already gives the conclusion, so the
    lemma speaks only of infinite ones.""",
)
PROPOSITION_2_12 = Claim(
    "proposition-2.12",
    "2.2",
    """Let the action sets be measurable and the payoffs be dominated in L². Suppose that for each y
    the set P¹(y) of the payoffs ρ(x,y) has a compact closure, and that each projected game has a
    value. A closed convex set is approachable if and only if it meets every such closure, if and
    only if each projected game has a value ≤ 0. Otherwise it is excludable.""",
    [approachable_or_excludable, minimiser_or_witness],
    unchecked="infinite action sets and spaces: only finite games and polyhedra are tried",
)


@statistical()
def growing_terms(t: Sample) -> None:
    """For X_n = ±n^(1/4), of variance v_n, the mean strays η = 1/2 from {0} between N = 400 and
    2000 with probability at most (Σ_{n ≤ N} v_n/N² + Σ_{n > N} v_n/n²)/η², as Doob's inequality
    says."""
    n = np.arange(1, 2001)
    means = np.cumsum(t.rng.choice([-1, 1], (400 * t.effort, 2000)) * n**0.25, axis=1) / n
    ends = np.stack([means[:, 399:].min(axis=1), means[:, 399:].max(axis=1)], axis=1)
    strays = vg.Point(0).distance(ends[..., None]).max(axis=1) >= 0.5
    t.mean_at_most(strays, 4 * (n**0.5 / np.maximum(n, 400) ** 2).sum(), (0, 1))


UNBOUNDED_PAYOFFS = Claim(
    "example-unbounded-payoffs",
    "2.3",
    """Let Nature choose, at stage n, the vector U_n of the payoffs of all the rows, and let each
    stage meet Blackwell's condition. The almost-sure convergence of Theorem 2.3 still holds if the
    payoffs are not bounded but Σ ‖U_n‖²/(n + 1)² < ∞. The same proof, for the set {0}, gives
    Kolmogorov's strong law of large numbers.""",
    [summable_payoffs, kolmogorov, growing_terms],
    unchecked="""Kolmogorov's law beyond terms with a bounded number of values, and the step from
    ‖U_n‖² to the conditional mean square of the payoff drawn, which is at most ‖U_n‖²""",
)


@proof
def activated_step(p: Proof) -> None:
    """If each coordinate moves by its own step a, and ⟨a f, g − π⟩ ≤ 0, the next residual has
    ‖f'‖² ≤ ‖f‖² − 2⟨a f, f⟩ + ‖a(g − ḡ)‖²."""
    (W,) = p.sets("Ω")
    w, a = p.nonnegative("λ", W), p.nonnegative("a", W)
    z, pi, g = (p.real(name, W) for name in ("ḡ", "π", "g"))
    f, condition = z - pi, p.given_at_most(w @ (a * (z - pi) * (g - pi)), 0)
    bound = w @ (f**2 - 2 * a * f**2 + (a * (g - z)) ** 2)
    p.at_most(w @ (z + a * (g - z) - pi) ** 2, bound, slack=2 * condition)


@for_all(20)
def activated_boxes(t: Example) -> None:
    """On random boxes and activations, the shipped strategy meets the weighted condition exactly,
    and on mixed payoffs ‖f_n‖² + 2Σ⟨a f, f⟩ ≤ (π²/6) Σ Δ_k², where coordinate k has range Δ_k."""
    game, box = approachable_polyhedron(t, box=True)
    sampled = bool(t.integer(0, 1))
    stages = 16 if sampled else 6
    periods = t.integer(1, 2) + np.arange(game.dimension)
    active = (np.arange(stages)[:, None] + t.integer(0, 1)) % periods == 0
    plays_exactly(
        t, Activated(vg.Blackwell(box, sampled), lambda n: active[(n - 1) % stages]), game, stages
    )
    t.reach("coordinates with different counts", len(set(active.sum(axis=0))) > 1)


THEOREM_2_15 = Claim(
    "theorem-2.15",
    "2.3",
    """Let almost every coordinate be active infinitely often, and be averaged over its active
    stages. A box is approached by any strategy that meets Blackwell's condition with each
    coordinate weighted by (active now)/(number of stages active).""",
    [activated_step, activated_boxes],
    unchecked=INFINITE,
)
LEMMA_2_16 = Claim(
    "lemma-2.16",
    "2.3",
    """Let the g_n be dominated by B in L² and meet the condition of Theorem 2.15 for a box, with
    a = (active now)/(number of stages active). The residual f has
    ‖f_{n+1}‖² ≤ ‖f_n‖² − 2⟨a f_n, f_n⟩ + ‖a(g_{n+1} − ḡ_n)‖², and the last terms sum to at most
    4‖B‖²π²/6. If almost every coordinate is active infinitely often, f_n → 0 almost surely.""",
    restates=THEOREM_2_15,
)
