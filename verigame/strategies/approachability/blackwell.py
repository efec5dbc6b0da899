"""Blackwell's strategy: push the average payoff towards its projection on the target."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import InputError
from verigame.guarantees.approachability import (
    Approachability,
    blackwell_condition,
    variance_bound,
    vectors,
)
from verigame.learners.feedback import Outcome
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.targets import Target, require_target
from verigame.numerics import Array, Real
from verigame.numerics.projections import Projector
from verigame.numerics.stage_game import StageGame, stage_game


def listed(vector: Array) -> str:
    return f"({', '.join(f'{v:.6g}' if isinstance(v, float) else str(v) for v in vector)})"


class NotABSet(InputError):
    """Against `nature`, ⟨ρ(i, nature) − nearest, direction⟩ > 0 for every row i.

    `direction` is normal to the target at `nearest`, so Blackwell's condition fails there.
    """

    def __init__(self, nearest: Array, direction: Array, nature: Array) -> None:
        super().__init__(nearest, direction, nature)
        self.nearest, self.direction, self.nature = nearest, direction, nature

    def __str__(self) -> str:
        nearest, direction, nature = map(listed, self.args)
        return (
            f"the target is not a B-set: at its point {nearest} it faces the direction "
            f"{direction}, and Nature's mix {nature} puts every row's payoff further that way. "
            "A convex target is then not approachable; enlarge it"
        )


@compiled
@dataclass(frozen=True)
class Steering:
    """Finds the x that minimises max_j Σ_i x_i τ(i,j) ⟨ρ(i,j), `direction`⟩, less a level.

    Payoffs are kept d x I x J, less their `centre`, and within `reach` of it in each coordinate.
    The durations τ are at most 1, and all 1 unless stages differ in length.
    """

    payoffs: Array
    centre: Array
    durations: Array
    direction: Array
    game: StageGame
    reach: Real
    precision: Real

    def solve(self, nearest: Array) -> bool:
        """Solve `game` at the level of `nearest`. False if Nature beats that level beyond doubt.

        If `direction` is 0 every pair of mixes is a solution, and the last one stays.
        """
        direction, table = self.direction, self.game.payoffs
        length = size = level = self.reach - self.reach
        for k in range(len(direction)):
            length = max(length, abs(direction[k]))
            size = max(size, abs(nearest[k]), abs(self.centre[k]) + self.reach)
        if length == 0:
            return True
        for k in range(len(direction)):
            direction[k] /= length
            level += direction[k] * (nearest[k] - self.centre[k])
        for i in range(table.shape[0]):
            for j in range(table.shape[1]):
                table[i, j] = level
        for k in range(len(direction)):
            weight = direction[k]
            if weight != 0:
                for i in range(table.shape[0]):
                    for j in range(table.shape[1]):
                        table[i, j] -= weight * self.payoffs[k, i, j]
        for i in range(table.shape[0]):
            for j in range(table.shape[1]):
                table[i, j] *= self.durations[i, j]
        # An error e in the projection moves the level by e, and tilts the direction by e/length.
        noise = self.precision * size * len(direction) * (1 + 2 * self.reach / length)
        return self.game.solve() >= -noise

    def steer(self, nearest: Array) -> Array:
        """The mix that best keeps the payoff behind `nearest`, as seen along `direction`."""
        if not self.solve(nearest):
            raise NotABSet(nearest.copy(), self.direction.copy(), self.game.y.copy())
        return self.game.x


def steering(setting: Setting, target: Target, durations: Array | None = None) -> Steering:
    payoffs = vectors(setting, target)
    rows, columns, size = payoffs.shape
    centre = (payoffs / (rows * columns)).sum(axis=(0, 1))
    centred = np.array((payoffs - centre).transpose(2, 0, 1), order="C")
    return Steering(
        centred,
        centre,
        setting.zeros(rows, columns) + 1 if durations is None else durations / durations.max(),
        setting.zeros(size),
        stage_game(setting.actions, columns, setting.exact),
        abs(centred).max(),
        setting.number(0 if setting.exact else target.precision),
    )


@compiled
@dataclass(frozen=True)
class Approaching:
    """The sum of the centred payoffs, and the time on each coordinate's `clock`.

    The coming stage counts for pace[k] in coordinate k: 1 unless a combinator changes it.
    A coordinate that has not counted yet pulls in no direction.
    """

    steering: Steering
    projector: Projector
    sums: Array
    clock: Array
    pace: Array
    mean: Array
    sampled: bool

    def mix(self) -> Array:
        steering, mean = self.steering, self.mean
        largest = zero = steering.reach - steering.reach
        for k in range(len(mean)):
            mean[k], step = steering.centre[k], zero
            if self.clock[k] > 0:
                mean[k] += self.sums[k] / self.clock[k]
                step = self.pace[k] / (self.clock[k] + self.pace[k])
            steering.direction[k], largest = step, max(largest, step)
        nearest = self.projector.project(mean)
        for k in range(len(mean)):
            if largest > 0:
                steering.direction[k] *= (mean[k] - nearest[k]) / largest
        return steering.steer(nearest)

    def observe(self, action: int, outcome: int) -> None:
        steering = self.steering
        for i in range(len(steering.game.x)):
            weight = int(i == action) if self.sampled else steering.game.x[i]
            if weight != 0:
                time = weight * steering.durations[i, outcome]
                for k in range(len(self.sums)):
                    self.sums[k] += time * self.pace[k] * steering.payoffs[k, i, outcome]
                    self.clock[k] += time * self.pace[k]


def approaching(
    setting: Setting, target: Target, sampled: bool = False, durations: Array | None = None
) -> Approaching:
    sums, clock, pace, mean = setting.zeros(4, target.dimension)
    parts = steering(setting, target, durations), target.projector(setting.exact)
    return Approaching(*parts, sums, clock, pace + 1, mean, bool(sampled))


@dataclass(frozen=True)
class Blackwell(Strategy[Outcome]):
    """Play the x that minimises max_j ⟨ρ(x,j) − π, ρ̄ − π⟩, where π is the projection of ρ̄.

    The target must be a B-set, where that maximum is ≤ 0, as every approachable convex set is
    (Theorems 2.3 and 2.4); a stage that shows otherwise raises `NotABSet`. On every path
    n(n − 1) d(ρ̄_n)² ≤ Σ ‖ρ_m − ρ̄_n‖², so d(ρ̄_n) ≤ r/√(n − 1) if a ball of radius r holds the
    payoffs. With `sampled`, ρ̄ averages the drawn payoffs and the bound holds in mean square.
    Stage 1 is uniform, and inside the target the last mix is played again.
    """

    target: Target
    sampled: bool = False

    def __post_init__(self) -> None:
        require_target(self.target)

    def state(self, setting: Setting) -> Approaching:
        return approaching(setting, self.target, self.sampled)

    @property
    def guarantee(self) -> Approachability:
        return Approachability(
            self.target,
            sampled=self.sampled,
            sharper=() if self.sampled else (partial(variance_bound, self.target),),
            conditions=(partial(blackwell_condition, self.target),),
        )


def require_blackwell(inner: object) -> None:
    if not isinstance(inner, Blackwell):
        raise InputError(f"the first argument is {inner!r}; give Blackwell(target)")
