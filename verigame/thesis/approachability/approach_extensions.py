"""Continuous time, stages of unequal length, and bounded memory (section 2.3)."""

import math
from fractions import Fraction

import numpy as np

from verigame.analysis.approachability.decision import decide
from verigame.claims.checks import certificate, for_all, proof
from verigame.claims.claim import Claim, Grade, erratum
from verigame.claims.evidence import Evidence, Example
from verigame.guarantees.approachability import radius
from verigame.learners.natures import Fixed
from verigame.learners.setting import Setting
from verigame.model.auxiliary import duration_lift
from verigame.model.games import Game
from verigame.model.targets import Orthant, Point
from verigame.strategies.approachability.blackwell import Blackwell
from verigame.strategies.approachability.bounded_memory import Restarting, Windowed
from verigame.strategies.approachability.continuous_time import flow
from verigame.strategies.approachability.weighted_stages import Timed
from verigame.symbolic.proof import Proof
from verigame.thesis.approachability.approachable_sets import (
    REGRETS,
    approachable,
    either_way,
    plays_exactly,
)


@proof
def lyapunov(p: Proof) -> None:
    """Under Blackwell's condition a step h towards ω gives d'² ≤ (1 − 2h) d² + h²‖ω − z‖², so the
    derivative of d² is at most −2d². The condition says that ω − π, the drift at π, points in."""
    (D,) = p.sets("D")
    h, z, pi, omega = p.nonnegative("h"), p.real("z", D), p.real("π", D), p.real("ω", D)
    condition = p.assume_at_most((omega - pi) @ (z - pi), 0)
    bound = (1 - 2 * h) * (z - pi).norm2() + h**2 * (omega - z).norm2()
    p.at_most((z + h * (omega - z) - pi).norm2(), bound, slack=2 * h * condition)


@for_all(10)
def euler_steps(t: Example) -> None:
    """On random polyhedra, each shipped Euler step of 1/20 obeys that inequality, and so
    d_t² ≤ e^(−2t) d_0² + hK²/2, where K is the greatest speed."""
    game, target = approachable(t)
    nature = Fixed([t.integer(0, game.outcomes - 1) for _ in range(3)])
    path = flow(game, target, nature, t.array(game.dimension, low=-9, high=9), time=2, step=0.05)
    squares, moves = target.squared_distance(path), (np.diff(path, axis=0) ** 2).sum(axis=1)
    t.at_most(squares[1:], 0.9 * squares[:-1] + moves, tolerance=1e-9)
    t.at_most(squares[-1], math.exp(-4) * squares[0] + moves.max() / 0.1, tolerance=1e-9)
    t.reach("a start far from the target", squares[0] > 1)


CONTINUOUS = Claim(
    "algorithm-continuous-approachability",
    "2.3",
    """Along ż ∈ N(z) − z, where N(z) holds the payoffs that meet Blackwell's condition at z, the
    distance is at most d(0) e^(−t). The B-sets are the discriminating domains of that dynamics.""",
    [lyapunov, euler_steps],
    unchecked="the passage from Euler's scheme to the differential inclusion",
)


@proof
def weighted_step(p: Proof) -> None:
    """After time T, a stage of length τ that meets Blackwell's condition adds at most τ²‖ρ − z‖²
    to (time · distance)²."""
    (D,) = p.sets("D")
    T, tau = p.nonnegative("T"), p.nonnegative("τ")
    z, pi, rho = p.real("z", D), p.real("π", D), p.real("ρ", D)
    condition, square = p.assume_at_most((rho - pi) @ (z - pi), 0), (z - pi).norm2()
    p.at_most(
        (T * z + tau * rho - (T + tau) * pi).norm2(),
        T**2 * square + tau**2 * (rho - z).norm2(),
        slack=2 * tau * (T + tau) * condition + tau**2 * square,
    )


@for_all(15)
def given_durations(t: Example) -> None:
    """On random polyhedra and durations, the weighted mean meets the condition and the bound."""
    game, target = approachable(t)
    lengths = [t.integer(1, 9) for _ in range(5)]
    plays_exactly(t, Timed(Blackwell(target), lambda n: lengths[n - 1]), game)


VARIABLE_DURATIONS = Claim(
    "algorithm-variable-durations",
    "2.3",
    """If stage n lasts a given τ_n, Blackwell's strategy on a B-set keeps the weighted mean at
    E d² ≤ K² Σ τ²/(Σ τ)², where K is the diameter of the payoffs. It converges if the steps
    a_n = τ_n/Σ_{k ≤ n} τ_k have Σ a = ∞ and Σ a² < ∞.""",
    [weighted_step, given_durations],
    unchecked="the almost-sure limit",
)


@proof
def ratio_identity(p: Proof) -> None:
    """R/t − R'/t' = (R − R' + (t' − t) R/t)/t', whence the constant (1 + M)/τ_0."""
    (D,) = p.sets("D")
    R, S, t, s = p.real("R", D), p.real("R'", D), p.positive("t"), p.positive("t'")
    p.equal(R / t - S / s, (R - S + (s - t) * R / t) / s)


@for_all(20)
def lifted_decisions(t: Example) -> None:
    """On random polyhedra and durations: if the lift is approachable, a random y has an x with
    E[τρ]/E[τ] in the set, and the timed strategy keeps its guarantee; if not, one y puts that ratio
    beyond a half-space for every row. The two distances control each other."""
    game, target = either_way(t)
    tau = t.array(game.actions, game.outcomes, low=1, high=3)
    lift, cone = duration_lift(game, target, tau)
    witness = (decision := decide(lift, cone)).witness
    t.true(decision.approachable is not None, "the question is decided")
    y = witness.mixes[0].exact if witness else t.law(game.outcomes)
    earned, times = y @ (tau[..., None] * game.vectors), tau @ y
    ratios = earned / times[:, None]
    if witness:
        excesses = ratios @ target.normals.exact.T - target.offsets.exact
        t.less(0, excesses @ witness.weights.exact[:-2])
    else:
        x = decision.response(y).exact
        t.true(x @ earned / (x @ times) in target, "the payoff per unit of time is in the set")
        plays_exactly(t, Timed(Blackwell(target), tau), game, 4)
    here, there = target.distance(ratios), cone.distance(y @ lift.vectors)
    M = np.linalg.norm(game.payoffs.floats, axis=2).max()
    t.at_most(here, there * (1 + M) / float(tau.min()), tolerance=1e-12)
    t.at_most(there, here * float(tau.max()), tolerance=1e-12)
    t.reach("a lift that is not approachable", witness is not None)


@for_all(15)
def product_durations(t: Example) -> None:
    """Durations a_i b_j only reweigh each player's mixes, so an approachable polyhedron stays so.
    There the timed strategy meets Blackwell's condition per unit of time, with no margin."""
    game, target = approachable(t)
    rows, columns = np.arange(game.actions) + t.integer(1, 3), np.arange(game.outcomes) + 1
    plays_exactly(t, Timed(Blackwell(target), np.outer(rows, columns)), game, 4)


@erratum(
    9,
    Grade.GAP,
    printed="Within ε of the lifted set, d(R/t, E) ≤ ε(1/τ_0 + ‖ρ‖/τ_0²).",
    correction="d(R/t, E) ≤ ε(1 + ‖ρ‖)/τ_0. The lemma stands.",
)
def lifting_constant(t: Evidence) -> None:
    """E = {3/4}, durations 10 and 20, and a payoff 2 that lasts 10."""
    target = Point("3/4")
    lift, cone = duration_lift(Game([[2, 0]]), target, [[10, 20]])
    R, time = point = lift.vectors[0, 0]
    t.equal([*cone.project(point), cone.squared_distance(point)[()]], [12, 16, 10**2])
    distance = abs(R / time - target.offsets[0])
    printed = 10 * (1 / time + 2 / time**2)
    t.refute(distance <= printed, f"at ε = 10 the distance is {distance}, above {printed}")
    t.at_most(distance, 10 * (1 + 2) / time)


LEMMA_2_13 = Claim(
    "lemma-2.13",
    "2.3",
    """With durations τ(i,j) in [τ_0, τ_1] and τ_0 > 0, E is approachable if and only if
    {(R,t) : R/t ∈ E, τ_0 ≤ t ≤ τ_1} is for the payoffs (τρ, τ). That set is convex if E is.""",
    [ratio_identity, lifted_decisions, product_durations],
    unchecked="sets other than polyhedra",
    errata=[lifting_constant],
)
PROPOSITION_2_14 = Claim(
    "proposition-2.14",
    "2.3",
    """With durations τ(i,j) > 0, a closed convex set is approachable if and only if every y has an
    x with E[τρ]/E[τ] in the set.""",
    [lifted_decisions, product_durations],
    unchecked="sets other than polyhedra",
)


@for_all(15)
def restarts(t: Example) -> None:
    """On random polyhedra, three blocks of m ≤ 4 stages meet Blackwell's condition on the block's
    own mean, and end within r/√(m − 1) of the set, where r is the radius of the payoffs."""
    (game, target), m = approachable(t), t.integer(2, 4)
    history = plays_exactly(t, Restarting(Blackwell(target), m), game, 3 * m)
    ends = target.squared_distance(history.mean(history.earned)[m - 1 :: m])
    t.at_most(ends * (m - 1), radius(game) ** 2, tolerance=1e-12)


BOUNDED_MEMORY = Claim(
    "algorithm-bounded-memory",
    "2.3",
    """Restarting Blackwell's strategy every m stages approaches an O(1/√m)-neighbourhood of an
    approachable convex set, with a memory of m stages.""",
    [restarts],
    unchecked="the markers that let bounded recall do without a counter",
)


@certificate
def zapechelnyuk_cycle(t: Evidence) -> None:
    """For windows m = 2 to 13, 40 and 41, with k = ⌊m/2⌋: after blocks HG, HD, BD, BG of k, k + 1,
    k, k + 1 stages the strategy surely repeats them. The window's distance comes back to (k + 1)/m,
    and the mean of the cycle is 1/(4k + 2) in each coordinate."""
    for m in t.each([*range(2, 14), 40, 41]):
        k, target = m // 2, Orthant(2)
        cycle = [(0, 0)] * k + [(0, 1)] * (k + 1) + [(1, 1)] * k + [(1, 0)] * (k + 1)
        state = Windowed(Blackwell(target, sampled=True), m).state(Setting.of(REGRETS, exact=True))
        means = []
        for lap in range(2):
            for i, j in cycle:
                x = state.mix()
                if lap:
                    t.equal(x[i], 1)
                    means.append(state.inner.mean.copy())
                state.observe(i, j)
        t.equal(target.squared_distance(np.array(means)).max(), Fraction(k + 1, m) ** 2)
        t.equal(sum(REGRETS.vectors[cell] for cell in cycle) / len(cycle), Fraction(1, 4 * k + 2))


ZAPECHELNYUK = Claim(
    "example-zapechelnyuk",
    "2.3",
    """With rows (0,−1), (0,1) and (1,0), (−1,0), Blackwell's strategy on a sliding window of m
    stages can follow a cycle of length 2m or 2m + 2, in which the window's mean returns to about
    1/2 from the negative orthant although the mean of the cycle is near 0.""",
    [zapechelnyuk_cycle],
    unchecked="other windows, and that Nature can start the cycle from the empty history",
)
