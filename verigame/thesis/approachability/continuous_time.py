"""Approachability in continuous time: the distance falls as e^(−t) (section 2.3)."""

import math

import numpy as np

import verigame as vg
from verigame.claims import Claim, Example, for_all, proof
from verigame.strategies import flow
from verigame.symbolic import Proof
from verigame.thesis.approachability.b_sets import (
    condition_on_normals,
    condition_on_points,
    linear_program,
)
from verigame.thesis.approachability.instances import approachable_polyhedron


@proof
def lyapunov(p: Proof) -> None:
    """If ω meets Blackwell's condition at z, a step h towards ω leaves a squared distance of at
    most (1 − 2h) d² + h²‖ω − z‖². So the derivative of d² is at most −2d²."""
    (D,) = p.sets("D")
    h, z, pi, omega = p.nonnegative("h"), p.real("z", D), p.real("π", D), p.real("ω", D)
    condition = p.given_at_most((omega - pi) @ (z - pi), 0)
    bound = (1 - 2 * h) * (z - pi).norm2() + h**2 * (omega - z).norm2()
    p.at_most((z + h * (omega - z) - pi).norm2(), bound, slack=2 * h * condition)


@for_all(10)
def euler_steps(t: Example) -> None:
    """On random polyhedra, each shipped Euler step of h = 1/100 obeys that inequality, and so
    d_t² ≤ e^(−2t) d_0² + hK²/2, where K is the greatest speed."""
    game, target = approachable_polyhedron(t)
    nature = vg.Fixed([t.integer(0, game.outcomes - 1) for _ in range(3)])
    path = flow(game, target, nature, t.array(game.dimension, low=-9, high=9), time=1)
    t.equal(len(path), 101)
    squares, moves = target.squared_distance(path), (np.diff(path, axis=0) ** 2).sum(axis=1)
    t.at_most(squares[1:], 0.98 * squares[:-1] + moves, tolerance=1e-9)
    t.at_most(squares[-1], math.exp(-2) * squares[0] + moves.max() / 0.02, tolerance=1e-9)
    t.reach("a start far from the target", squares[0] > 1)


CONTINUOUS = Claim(
    "algorithm-continuous-approachability",
    "2.3",
    """Along ż ∈ N(z) − z, where N(z) holds the payoffs that meet Blackwell's condition at z, the
    distance to the set is at most d(0) e^(−t). The B-sets are the discriminating domains of the
    differential game ż = ρ(x,y) − z.""",
    [lyapunov, euler_steps, condition_on_normals, condition_on_points, linear_program],
    unchecked="the passage from Euler's scheme to the differential inclusion",
)
