"""The cells of the best-response complex that play has met, in compiled code."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.learners.memory import require_memory
from verigame.model.numbers import Floats, Integers
from verigame.numerics import dot, fill
from verigame.numerics.matrices import add_weighted_rows
from verigame.numerics.stage_game import StageGame, stage_game

PENALTY = 1024.0
"""M, the penalty on the distance to a flag. A cell whose form is steeper than M is not found."""


@compiled
@dataclass(frozen=True)
class FoundCells:
    """Rows l < `count[0]` of `responses` and `floors` hold x(l) and a linear form ≤ ρ(x(l), ·).

    That form is the floor of cell l. Row j of `points` is a(j), the flag of column j in
    coordinates, and a(y) = Σ y_j a(j). The entries of `points` and `payoffs` are in [−1, 1]. Each
    floor depends on y through a(y) alone. A floor found on a wall may be a mixture of the forms
    that meet there. The last row is never a cell, and `find` may overwrite it. Responses mix only
    the Pareto optimal rows, `pareto`. Any other row could be as good in the worst case, and yet
    earn less against Nature's true law.
    """

    payoffs: Floats
    pareto: Integers
    points: Floats
    responses: Floats
    floors: Floats
    count: Integers
    game: StageGame
    inside: Floats
    slope: Floats

    @classmethod
    def empty(cls, payoffs: Floats, pareto: Integers, points: Floats, capacity: int) -> Self:
        (actions, outcomes), size = payoffs.shape, points.shape[1]
        rows = 2 * size * len(pareto)
        need = 16 * (rows + capacity) * (actions + outcomes)
        require_memory(need, "Laguerre's cells", "give a smaller game or capacity")
        tables = np.zeros((capacity + 1, actions)), np.zeros((capacity + 1, outcomes))
        solver = stage_game(rows, outcomes, exact=False)
        count = np.zeros(1, np.int64)
        return cls(payoffs, pareto, points, *tables, count, solver, *np.zeros((2, size)))

    def decode(self, row: int) -> tuple[int, int, int]:
        """The action i, the coordinate k and the sign that make up this row of `game`."""
        actions = len(self.pareto)
        return self.pareto[row % actions], row // actions // 2, 1 - row // actions % 2 * 2

    def nearest(self, z: Floats) -> Floats:
        """The y that minimises max_i ρ(i,y) + M‖a(y) − z‖∞, which is the value of a matrix game.

        So a(y) is nearly the flag closest to z, and y is the worst law with that flag.
        """
        for row in range(len(self.game.x)):
            i, k, sign = self.decode(row)
            for j in range(len(self.points)):
                miss = sign * (z[k] - self.points[j, k])
                self.game.payoffs[row, j] = self.payoffs[i, j] + PENALTY * miss
        self.game.solve()
        return self.game.y

    def find(self, z: Floats, epsilon: float) -> int:
        """A cell for the flag z, added if need be; −1 if there is none, or no room for it.

        Its floor is within ε of V at some flag within ε of z. That is checked on a law y, by
        V(a(y)) ≤ max_i ρ(i,y), so it does not rest on the solver.
        """
        (actions, outcomes), size = self.payoffs.shape, len(z)
        # On the boundary of the flags, steep forms of no cell attain V too, so step inside.
        step = epsilon / (4 * size)
        for k in range(size):
            self.inside[k] = (1 - step) * z[k]
            for j in range(outcomes):
                self.inside[k] += step * self.points[j, k] / outcomes
        y, miss, value = self.nearest(self.inside), 0.0, -1.0
        for k in range(size):
            miss += (dot(y, self.points[:, k]) - z[k]) ** 2
        for i in range(actions):
            value = max(value, dot(y, self.payoffs[i]))
        if miss > epsilon**2:
            return -1
        self.read_cell(self.count[0])
        for l in range(min(self.count[0] + 1, len(self.floors) - 1)):
            if dot(y, self.floors[l]) >= value - epsilon:
                self.count[0] = max(self.count[0], l + 1)
                return l
        return -1

    def read_cell(self, l: int) -> None:
        """Write to row l the response x and the floor that the last call of `nearest` found.

        The floor takes its slope from that solution, and is as high as ρ(x,·) allows.
        """
        outcomes = len(self.points)
        x, slope = fill(self.responses[l], 0), fill(self.slope, 0)
        for row in range(len(self.game.x)):
            i, k, sign = self.decode(row)
            x[i] += self.game.x[row]
            slope[k] += PENALTY * sign * self.game.x[row]
        room = np.inf
        for j in range(outcomes):
            room = min(room, dot(x, self.payoffs[:, j]) - dot(slope, self.points[j]))
        for j in range(outcomes):
            self.floors[l, j] = dot(slope, self.points[j]) + room

    def flag(self, y: Floats, out: Floats) -> Floats:
        """out = a(y)."""
        return add_weighted_rows(fill(out, 0), y, self.points, 1.0)
