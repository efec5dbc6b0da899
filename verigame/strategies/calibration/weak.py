"""Deterministic weak calibration (Kakade and Foster, 2004), and the fixed points that it plays."""

import math
from dataclasses import dataclass, field

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import Outcome
from verigame.learners.setting import Setting
from verigame.model.laws import Law
from verigame.model.numbers import Floats, Integers
from verigame.model.triangulation import Triangulation
from verigame.numerics import Array, Real, dot, normalise, positive
from verigame.strategies.calibration.forecasting import OnGrid


@compiled
@dataclass(frozen=True)
class FixedPoint:
    """Finds μ with ⟨F(μ), e_s − μ⟩ ≤ 0 for every state s, where F(μ) = Σ_v ω_v(μ) labels[v].

    That asks F to be greatest on every outcome that μ charges. By Scarf's lemma it is so at the one
    point of some cell where F is level on the cell's face. The search spreads from the last cell.
    """

    points: Array
    vertices: Integers
    faces: Integers
    sizes: Integers
    labels: Array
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
                    for i in range(self.sizes[cell]):
                        self.weights[i] = self.trial[i]
        for i in range(self.sizes[last]):
            self.x[self.vertices[last, i]] -= self.x[self.vertices[last, i]]
        for i in range(self.sizes[self.cell[0]]):
            self.x[self.vertices[self.cell[0], i]] = self.weights[i]
        self.blend(self.points, self.cell[0], self.weights, self.mean)
        return self.x

    def blend(self, table: Array, cell: int, weights: Array, row: Array) -> None:
        for s in range(len(self.mean)):
            row[s] = weights[0] * table[self.vertices[cell, 0], s]
            for i in range(1, self.sizes[cell]):
                row[s] += weights[i] * table[self.vertices[cell, i], s]

    def gap(self, cell: int, weights: Array) -> Real:
        """max_s ⟨F(μ), e_s − μ⟩ at a point of the cell, less what rounding explains."""
        label = self.system[0]
        self.blend(self.labels, cell, weights, label)
        self.blend(self.points, cell, weights, self.mean)
        best, scale = label[0], abs(label[0])
        for s in range(len(self.mean)):
            best = max(best, label[s])
            for i in range(self.sizes[cell]):
                scale = max(scale, abs(self.labels[self.vertices[cell, i], s]))
        gap: Real = best - dot(self.mean, label) - self.tolerance * scale
        return gap

    def may_level(self, cell: int) -> bool:
        """False if some outcome beats one of the face at every vertex."""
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
        """Write to `trial` the weights that make F level on the face, cut back to a law."""
        size, a = self.sizes[cell], self.system
        for j in range(size):
            for i in range(size):
                label = self.labels[self.vertices[cell, i]]
                a[j, i] = label[self.faces[cell, j]] - label[self.faces[cell, size - 1]]
            a[j, size] = a[j, 0] - a[j, 0]
        for i in range(size + 1):
            a[size - 1, i] += 1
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


def fixed_point(grid: Triangulation, setting: Setting) -> FixedPoint:
    """A search that stands at the uniform law, with all labels 0."""
    (vertices, faces), size = grid.cells, grid.outcomes
    hats = setting.array(grid.rounding(Law.uniform(size)).weights)
    cell = int(np.isin(vertices, np.flatnonzero(hats)).sum(axis=1).argmax())
    return FixedPoint(
        points=setting.array(grid.points),
        vertices=vertices,
        faces=faces,
        sizes=(faces >= 0).sum(axis=1),
        labels=setting.zeros(len(hats), size),
        x=setting.zeros(len(hats)),
        mean=setting.zeros(size),
        weights=hats[vertices[cell]],
        trial=setting.zeros(size),
        system=setting.zeros(size, size + 1),
        cell=np.array([cell]),
        tolerance=setting.number(0 if setting.exact else 2.0**-47),
    )


@compiled
@dataclass(frozen=True)
class Balancing:
    """For each set V of vertices, `sums[V]` is Σ_m ω_V(μ_m)(e_s − μ_m), with ω_V = Σ_{v ∈ V} ω_v.

    `sets` lists, K a vertex, the sets that hold it. The fixed point keeps Σ_V ‖sums[V]‖² below 2Kn.
    """

    search: FixedPoint
    sets: Integers
    sums: Array

    def mix(self) -> Array:
        return self.search.solve()

    def observe(self, action: int, outcome: int) -> None:
        search, labels = self.search, self.search.labels
        depth = len(self.sets) // len(labels)
        for i in range(search.sizes[search.cell[0]]):
            vertex = search.vertices[search.cell[0], i]
            for s in range(labels.shape[1]):
                error = search.x[vertex] * (int(s == outcome) - search.mean[s])
                for k in range(depth):
                    self.sums[self.sets[vertex * depth + k], s] += error
        for vertex in range(len(labels)):
            for s in range(labels.shape[1]):
                labels[vertex, s] = self.sums[self.sets[vertex * depth], s]
                for k in range(1, depth):
                    labels[vertex, s] += self.sums[self.sets[vertex * depth + k], s]


def balancing(grid: Triangulation, sets: Integers, setting: Setting) -> Balancing:
    """Row v of `sets` numbers the sets that hold vertex v."""
    sums = setting.zeros(sets.max() + 1, grid.outcomes)
    return Balancing(fixed_point(grid, setting), sets.flatten(), sums)


def means(history: History, grid: Triangulation) -> Array:
    """The mean forecast of each stage."""
    return np.asarray(history.mixes @ history.setting.array(grid.points))


def errors(history: History, grid: Triangulation) -> Array:
    """e_s − μ at each stage, where μ is the mean forecast."""
    assert history.outcomes is not None
    return np.asarray(history.indicators(history.outcomes, grid.outcomes) - means(history, grid))


def outgoing(history: History, labels: Array, forecasts: Array, allowance: Array) -> Inequality:
    """The fixed point's condition, given F(μ) and μ at `history.stages`."""
    gaps = labels.max(axis=1) - (labels * forecasts).sum(axis=1)
    return Inequality("⟨F(μ), next state − μ⟩ ≤ 0", gaps, 0, allowance)


@dataclass(frozen=True, kw_only=True)
class WeakCalibration(Guarantee[Outcome]):
    """√(Σ_v ‖(1/n) Σ ω_v(μ_m)(s_m − μ_m)‖²) ≤ bound, for the hat functions ω_v of `grid`.

    The forecast μ_m is the mean of the mix, so it is deterministic.
    """

    grid: Triangulation = field(repr=False)
    name = "weak calibration error"

    def measure(self, history: History) -> Array:
        sums = history.mean(errors(history, self.grid), self.grid.hats(means(history, self.grid)))
        norms: Floats = np.linalg.norm(sums.astype(float), axis=(1, 2))
        return norms


@dataclass(frozen=True)
class WeakForecaster(OnGrid):
    """A deterministic forecaster whose weak calibration error is at most √(2/n) on every path.

    It forecasts a fixed point μ for the labels Σ_m ω_v(μ_m)(s_m − μ_m). Its mix is the random
    rounding of μ to the grid, which is calibrated up to the diameter of a cell. `online` gives
    μ itself, or with `rounded` the vertex drawn.
    """

    outcomes: int = 2
    divisions: int = 10
    rounded: bool = False

    def __post_init__(self) -> None:
        self.use_grid(self.outcomes, self.divisions)

    @property
    def deterministic(self) -> bool:
        return not self.rounded

    def state(self, setting: Setting) -> Balancing:
        self.require(setting)
        return balancing(self.grid, np.arange(setting.actions), setting)

    @property
    def guarantee(self) -> WeakCalibration:
        conditions = self._rounds, self._outgoing
        return WeakCalibration(_bound, grid=self.grid, game=self.game, conditions=conditions)

    def _rounds(self, history: History) -> Inequality:
        hats = self.grid.hats(history.at(means(history, self.grid)))
        gaps = abs(history.at(history.mixes) - hats).sum(axis=1)
        allowance = 16 * history.setting.actions * self.outcomes * history.epsilon
        return Inequality("‖x − the rounding of its mean‖₁ ≤ 0", gaps, 0, allowance)

    def _outgoing(self, history: History) -> Inequality:
        sums = history.mean(errors(history, self.grid), history.mixes, before=True)
        labels = (history.at(history.mixes)[:, :, None] * sums).sum(axis=1)
        return outgoing(history, labels, history.at(means(history, self.grid)), history.rounding)


def _bound(n: int, setting: Setting) -> float:
    return math.sqrt(2 / n)
