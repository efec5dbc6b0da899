"""The search for the fixed point that a deterministic forecaster announces (Lemma 5.13)."""

from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.learners.setting import Setting
from verigame.model.laws import Law
from verigame.model.numbers import Integers
from verigame.model.triangulation import Triangulation
from verigame.numerics import Array, Real, dot, fill, largest, like, normalise, positive, scaled

ROUNDING = 2.0**-47
"""The relative error that rounding can leave in a gap: 32 units in the last place of a double."""


@compiled
@dataclass(frozen=True)
class FixedPointSearch:
    """Finds μ with ⟨F(μ), e_s − μ⟩ ≤ 0 for every state s, where F(μ) = Σ_v ω_v(μ) labels[v].

    So F(μ) must be greatest on every outcome to which μ gives mass. By Scarf's lemma some cell of
    the triangulation has such a point, where F is equal on all the outcomes of the cell's face.
    Cell c has `sizes[c]` entries in `vertices[c]` and in `faces[c]`. The search moves outwards from
    the last answer, which has the barycentric `weights` in `cell`. `label` is F at the last point
    tried, and `trial` and `system` are work space.
    """

    points: Array
    vertices: Integers
    faces: Integers
    sizes: Integers
    labels: Array
    label: Array
    x: Array
    mean: Array
    weights: Array
    trial: Array
    system: Array
    cell: Integers
    tolerance: Real

    def solve(self) -> Array:
        """Write μ to `mean`, and return its random rounding ω(μ)."""
        last = self.cell[0]
        least = self.gap(last, self.weights)
        for step in range(2 * len(self.sizes)):
            if least <= 0:
                break
            cell = last - step // 2 if step % 2 == 0 else last + step // 2 + 1
            if 0 <= cell < len(self.sizes) and self.may_level(cell) and self.level(cell):
                gap = self.gap(cell, self.trial)
                if gap < least:
                    least, self.cell[0] = gap, cell
                    scaled(self.trial, 1, self.weights)
        for i in range(self.sizes[last]):
            self.x[self.vertices[last, i]] = like(least, 0)
        for i in range(self.sizes[self.cell[0]]):
            self.x[self.vertices[self.cell[0], i]] = self.weights[i]
        self.blend(self.points, self.cell[0], self.weights, self.mean)
        return self.x

    def blend(self, table: Array, cell: int, weights: Array, out: Array) -> None:
        """out = the mean, under `weights`, of the rows of `table` at the vertices of the cell."""
        for s in range(len(out)):  # Rows are so short that `add_scaled` would be slower.
            out[s] = weights[0] * table[self.vertices[cell, 0], s]
            for i in range(1, self.sizes[cell]):
                out[s] += weights[i] * table[self.vertices[cell, i], s]

    def gap(self, cell: int, weights: Array) -> Real:
        """max_s ⟨F(μ), e_s − μ⟩ at a point of the cell, less what rounding explains."""
        self.blend(self.labels, cell, weights, self.label)
        self.blend(self.points, cell, weights, self.mean)
        scale: Real = abs(self.label[0])
        for s in range(len(self.mean)):
            for i in range(self.sizes[cell]):
                scale = max(scale, abs(self.labels[self.vertices[cell, i], s]))
        return largest(self.label) - dot(self.mean, self.label) - self.tolerance * scale

    def may_level(self, cell: int) -> bool:
        """False if, at every vertex, one outcome has a larger label than an outcome of the face.

        The cell then has no fixed point, and `level` need not be tried.
        """
        for j in range(self.sizes[cell]):
            for s in range(len(self.mean)):
                beaten = True
                for i in range(self.sizes[cell]):
                    label = self.labels[self.vertices[cell, i]]
                    beaten &= label[s] > label[self.faces[cell, j]]
                if beaten:
                    return False
        return True

    def level(self, cell: int) -> bool:
        """Write to `trial` the weights that make F equal on the face, clipped to a law."""
        size, a = self.sizes[cell], self.system
        for j in range(size):
            for i in range(size):
                label = self.labels[self.vertices[cell, i]]
                a[j, i] = label[self.faces[cell, j]] - label[self.faces[cell, size - 1]]
            a[j, size] = like(self.tolerance, 0)
        fill(a[size - 1], 1)  # The last equation says that the weights sum to 1.
        if not eliminate(a, size):
            return False
        for i in range(size):
            self.trial[i] = positive(a[i, size])
        return bool(normalise(self.trial[:size])[0] >= 0)  # An overflow leaves NaN.


def eliminate(a: Array, size: int) -> bool:
    """Solve a[:size, :size] w = a[:size, size] into that last column, if the system is regular."""
    for k in range(size):
        pivot = k
        for i in range(k + 1, size):
            if abs(a[i, k]) > abs(a[pivot, k]):
                pivot = i
        if a[pivot, k] == 0:
            return False
        for j in range(k, size + 1):
            a[k, j], a[pivot, j] = a[pivot, j], a[k, j]
        for i in range(k + 1, size):
            ratio = a[i, k] / a[k, k]
            for j in range(k + 1, size + 1):
                a[i, j] -= ratio * a[k, j]
    for k in range(size - 1, -1, -1):
        for j in range(k + 1, size):
            a[k, size] -= a[k, j] * a[j, size]
        a[k, size] /= a[k, k]
    return True


def fixed_point(grid: Triangulation, setting: Setting) -> FixedPointSearch:
    """A search on `grid` that starts from the uniform law, with all labels 0."""
    (vertices, faces), size = grid.cells, grid.outcomes
    hats = setting.array(grid.rounding(Law.uniform(size)).weights)
    cell = int(np.isin(vertices, np.flatnonzero(hats)).sum(axis=1).argmax())
    return FixedPointSearch(
        points=setting.array(grid.points),
        vertices=vertices,
        faces=faces,
        sizes=(faces >= 0).sum(axis=1),
        labels=setting.zeros(len(hats), size),
        label=setting.zeros(size),
        x=setting.zeros(len(hats)),
        mean=setting.zeros(size),
        weights=hats[vertices[cell]],
        trial=setting.zeros(size),
        system=setting.zeros(size, size + 1),
        cell=np.array([cell]),
        tolerance=setting.number(0 if setting.exact else ROUNDING),
    )
