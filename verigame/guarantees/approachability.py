"""The guarantees of approaching a set, with Blackwell's bound and his condition at each stage."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from verigame.guarantees.guarantee import Bound, Guarantee
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import Outcome
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.model.numbers import Integers
from verigame.model.targets import Polyhedron, Target, require_dimension, require_target
from verigame.numerics import Array

CENTRING_STEPS = 64
"""Iterations towards the least ball around the payoffs. The radius is valid after any number."""
STAGE_GAME_ERROR = 2**23
"""A stage game is solved to within this many machine epsilons of its range, about 2·10⁻⁹."""


def vectors(setting: Setting, target: Target) -> Array:
    """The game's payoffs as a fresh I x J x d array, if `target` lies in the same space."""
    require_dimension(game := setting.known_game(), target)
    return setting.array(game.payoffs).reshape(game.actions, game.outcomes, -1)


def mean_payoff(history: History) -> Array:
    """ρ̄_n at each of `history.stages`, as a vector even if payoffs are scalar."""
    return history.mean(history.earned.reshape(len(history), -1))


def radius(game: Game) -> float:
    """The radius r of a ball that holds the payoffs: near the least, and at most max ‖ρ(i,j)‖."""
    if "_radius" not in vars(game):  # Bounds ask for it at every stage.
        points = game.payoffs.floats.reshape(-1, game.dimension)
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        least = np.linalg.norm(points, axis=1).max()
        for step in range(CENTRING_STEPS):  # Bădoiu and Clarkson: move to the farthest point.
            distances = np.linalg.norm(points - centre, axis=1)
            least = min(least, distances.max())
            centre += (points[distances.argmax()] - centre) / (step + 2)
        vars(game)["_radius"] = float(least)
    return float(vars(game)["_radius"])


def approach_bound(n: int, setting: Setting) -> float:
    """r/√(n − 1), where a ball of radius r holds the payoffs; 2r at the first stage."""
    return radius(setting.known_game()) * (2 if n == 1 else 1 / math.sqrt(n - 1))


@dataclass(frozen=True, init=False)
class Approachability(Guarantee[Outcome]):
    """d(ρ̄_n, `target`) ≤ `bound(n, setting)`, by default Blackwell's r/√(n − 1) (Theorem 2.3).

    Check it with `game=`. `average` replaces ρ̄_n by another mean of the payoffs, given at each of
    a history's `stages`. The other `options` are those of `Guarantee`.

    >>> Approachability(vg.Point(0)).bound(101, vg.Setting.of(vg.Game([[0, 1], [-1, 0]])))
    0.1
    """

    target: Target = field(kw_only=True)
    average: Callable[[History], Array] = field(kw_only=True)

    name = "distance to the target"

    def __init__(
        self,
        target: Target,
        bound: Bound = approach_bound,
        *,
        average: Callable[[History], Array] = mean_payoff,
        **options: Any,
    ) -> None:
        require_target(target)
        super().__init__(bound, **options)
        vars(self).update(target=target, average=average)

    def measure(self, history: History) -> Array:
        require_dimension(history.setting.known_game(), self.target)
        return self.target.distance(self.average(history))

    def rounding(self, history: History) -> Array:
        return _error(history, self.target)


@dataclass(frozen=True)
class ConstraintExcess(Guarantee[Outcome]):
    """max_t (⟨a_t, ρ̄_n⟩ − b_t)⁺ ≤ bound, for the constraints ⟨a_t, z⟩ ≤ b_t of `target`."""

    target: Polyhedron = field(kw_only=True)

    name = "largest excess over a constraint"

    def measure(self, history: History) -> Array:
        normals, offsets = map(history.setting.array, (self.target.normals, self.target.offsets))
        return np.asarray(np.maximum((mean_payoff(history) @ normals.T - offsets).max(axis=1), 0))

    def rounding(self, history: History) -> Array:
        return np.asarray(history.rounding * abs(self.target.normals.floats).sum(axis=1).max())


def _error(history: History, target: Target) -> Array:
    """How far rounding can move a mean payoff or its projection."""
    size = max(map(abs, history.setting.payoff_range))
    projection = target.precision * size if history.epsilon else 0
    return (history.rounding + projection) * target.dimension


def allowance(history: History, target: Target, squares: Array) -> Array:
    """How far rounding, and a stage game solved in doubles, move ⟨ρ − π, z − π⟩, given ‖z − π‖²."""
    error, distance = _error(history, target), np.sqrt(squares.astype(float))
    reach = 2 * radius(history.setting.known_game()) + 2 * distance + error
    return np.asarray((error + STAGE_GAME_ERROR * history.epsilon * distance) * reach)


def variance_bound(target: Target, history: History) -> Inequality:
    """(n − 1) d(ρ̄_n)² ≤ (1/n) Σ ‖ρ_m − ρ̄_n‖², which some plays attain."""
    centred = (history.earned - history.earned[:1]).reshape(len(history), -1)
    spread = history.mean((centred**2).sum(axis=1)) - (history.mean(centred) ** 2).sum(axis=1)
    squares = target.squared_distance(mean_payoff(history))
    left = (history.stages - 1).astype(squares.dtype) * squares
    rounding = 2 * history.stages * allowance(history, target, squares)
    return Inequality("(n − 1)·distance² ≤ the variance of the payoffs", left, spread, rounding)


def blackwell_condition(
    target: Target, history: History, forgotten: Integers | int = 0
) -> Inequality:
    """⟨ρ(x_n, j) − π, z − π⟩ ≤ 0 for every j, where π is the projection of z.

    z is the mean payoff of stages `forgotten` + 1 to n − 1. If there are none, nothing is asked.
    """
    earned = history.earned.reshape(len(history), -1)
    sums = np.cumsum(np.concatenate([earned[:1], earned]) - earned[:1], axis=0)
    counts = (history.stages - 1 - forgotten)[:, None]
    recent = (sums[history.stages - 1] - sums[forgotten]) / np.maximum(counts, 1).astype(sums.dtype)
    return separation(target, history, earned[:1] + recent, counts > 0)


def separation(
    target: Target, history: History, means: Array, weights: Array, durations: Array | None = None
) -> Inequality:
    """Blackwell's condition at `means`, in the inner product whose `weights` lie in [0, 1].

    With `durations`, each reply is the payoff per unit of time. Where nearest points need not be
    unique, the condition is tested by its effect on the distance after a step of 1/n.
    """
    payoffs, mixes = vectors(history.setting, target), history.at(history.mixes)
    if durations is None:
        replies = np.tensordot(mixes, payoffs, 1)
    else:
        replies = np.tensordot(mixes, payoffs * durations[..., None], 1)
        replies /= (mixes @ durations)[..., None]
    nearest = target.project(means)
    squares = ((means - nearest) ** 2).sum(axis=1)
    rounding = allowance(history, target, squares)
    if target.convex:
        gaps = (means - nearest) * weights
        products = ((replies - nearest[:, None]) * gaps[:, None]).sum(axis=2)
    else:
        n, steps = history.stages.astype(means.dtype)[:, None], replies - means[:, None]
        after = target.squared_distance(means[:, None] + steps / n[..., None])
        products = n * after - (n - 2) * squares[:, None] - (steps**2).sum(axis=2) / n
        products *= weights[:, :1]
        error, distance = _error(history, target), squares.astype(float) ** 0.5
        rounding = 2 * rounding + 4 * history.stages * error * (distance + error)
    worst = products.max(axis=1)
    return Inequality("Blackwell's condition ⟨next ρ − π, ρ̄ − π⟩ ≤ 0", worst, 0, rounding)
