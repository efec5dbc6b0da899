"""Stages of unequal length: variable durations, Lemma 2.13 and Proposition 2.14."""

import numpy as np

import verigame as vg
from verigame.claims import Claim, Evidence, Example, Grade, erratum, for_all
from verigame.model.auxiliary import duration_lift
from verigame.strategies import Timed
from verigame.thesis.approachability.instances import (
    any_polyhedron,
    approachable_polyhedron,
    plays_exactly,
)
from verigame.thesis.approachability.timed_means import (
    lift_is_convex,
    lifted_distances,
    steps_measure_time,
    timed_limit,
    timed_rate,
)


@for_all(15)
def given_durations(t: Example) -> None:
    """On random polyhedra and durations, the shipped strategy meets Blackwell's condition at the
    weighted mean, and keeps its bound."""
    game, target = approachable_polyhedron(t)
    lengths = [t.integer(1, 9) for _ in range(5)]
    plays_exactly(t, Timed(vg.Blackwell(target), lambda n: lengths[(n - 1) % 5]), game)


VARIABLE_DURATIONS = Claim(
    "algorithm-variable-durations",
    "2.3",
    """If stage n lasts a given τ_n, Blackwell's strategy on a B-set keeps the weighted mean at
    E d² ≤ K² Σ τ²/(Σ τ)², where K is the diameter of the payoffs. It converges almost surely
    if the steps a_n = τ_n/Σ_{k ≤ n} τ_k have Σ a = ∞ and Σ a² < ∞.""",
    [given_durations],
    proved_by=[timed_rate, steps_measure_time, timed_limit],
)


@for_all(20)
def lifted_decisions(t: Example) -> None:
    """On random polyhedra and durations: if the lift is approachable, a random y has an x with
    E[τρ]/E[τ] in the set, and the timed strategy keeps its guarantee; if not, one y puts that ratio
    beyond a half-space for every row. The two distances control each other."""
    game, target = any_polyhedron(t)
    tau = t.array(game.actions, game.outcomes, low=1, high=3)
    lift, cone = duration_lift(game, target, tau)
    witness = (decision := vg.decide(lift, cone)).witness
    t.true(decision.approachable is not None, "the question is decided")
    y = witness.mixes[0].exact if witness else t.law(game.outcomes)
    earned, times = y @ (tau[..., None] * game.vectors), tau @ y
    ratios = earned / times[:, None]
    if witness:
        excess = ratios @ target.normals.exact.T - target.offsets.exact
        t.less(0, excess @ witness.weights.exact[:-2])
    else:
        x = decision.response(y).exact
        t.true(x @ earned / (x @ times) in target, "the payoff per unit of time is in the set")
        plays_exactly(t, Timed(vg.Blackwell(target), tau), game, 4)
    here, there = target.distance(ratios), cone.distance(y @ lift.vectors)
    M = np.linalg.norm(game.payoffs.floats, axis=2).max()
    t.at_most(here, there * (1 + M) / float(tau.min()), tolerance=1e-12)
    t.at_most(there, here * float(tau.max()), tolerance=1e-12)
    t.reach("a lift that is not approachable", witness is not None)


@for_all(15)
def product_durations(t: Example) -> None:
    """Durations a_i b_j only reweigh each player's mixes, so an approachable polyhedron stays so.
    There the timed strategy meets Blackwell's condition per unit of time, with no margin."""
    game, target = approachable_polyhedron(t)
    rows, columns = np.arange(game.actions) + t.integer(1, 3), np.arange(game.outcomes) + 1
    plays_exactly(t, Timed(vg.Blackwell(target), np.outer(rows, columns)), game, 4)


@erratum(
    9,
    Grade.GAP,
    printed="Within ε of the lifted set, d(R/t, E) ≤ ε(1/τ_0 + ‖ρ‖/τ_0²).",
    correction="d(R/t, E) ≤ ε(1 + ‖ρ‖)/τ_0. The lemma stands.",
)
def lifting_constant(t: Evidence) -> None:
    """E = {3/4}, durations 10 and 20, and a payoff 2 that lasts 10."""
    target = vg.Point("3/4")
    lift, cone = duration_lift(vg.Game([[2, 0]]), target, [[10, 20]])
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
    [lifted_decisions, product_durations],
    proved_by=[lifted_distances, lift_is_convex],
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
