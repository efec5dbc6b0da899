"""Kuhn's triangulation of the simplex: neighbours, cells, hat functions and random rounding.

A law μ has the coordinates c_i = m Σ_{j ≥ i} μ_j for i ≥ 1. The grid is where they are whole, and
a cell is where their whole parts, and the order of their fractional parts, stay the same.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verigame.errors import LimitError, whole
from verigame.model.grids import simplex_grid
from verigame.model.laws import Law, law_on
from verigame.model.numbers import Entries, Exact, Integers
from verigame.printing import Printable

MAX_SITES = 5000
"""The regrets of a forecaster with L sites fill an L x L table."""
MAX_CELLS = 200_000
"""The search for a fixed point may visit every cell at each stage."""


@dataclass(frozen=True)
class Triangulation(Printable):
    """The laws on `outcomes` points in multiples of 1/`divisions`, and the cells between them."""

    outcomes: int = 2
    divisions: int = 10

    def __post_init__(self) -> None:
        size, parts = whole(self.outcomes, "outcomes", 2), whole(self.divisions, "divisions")
        vars(self).update(outcomes=size, divisions=parts)

    @cached_property
    def points(self) -> Exact:
        """The vertices, one per row, as in `simplex_grid`."""
        return simplex_grid(self.outcomes, self.divisions, MAX_SITES)

    @cached_property
    def counts(self) -> Integers:
        """`divisions` times the vertices."""
        return (self.points * self.divisions).astype(np.int64)

    @property
    def diameter(self) -> float:
        """The longest edge of a cell."""
        return math.sqrt(2 * (self.outcomes // 2)) / self.divisions

    def index(self, counts: Integers) -> Integers:
        """The rows of `points` that are `counts` / `divisions`."""
        return self._rank(_tails(counts))

    def _rank(self, tails: Integers) -> Integers:
        """The number of the vertex with the coordinates c, in the combinatorial number system."""
        return np.asarray(self._binomials[np.arange(self.outcomes - 1), tails].sum(axis=-1))

    @cached_property
    def _binomials(self) -> Integers:
        sizes, tails = range(self.outcomes - 1, 0, -1), range(self.divisions + 1)
        return np.array([[math.comb(c + d - 1, d) for c in tails] for d in sizes])

    @cached_property
    def neighbours(self) -> Integers:
        """The pairs of vertices that differ by 1/`divisions` moved between two outcomes."""
        unit, pairs = np.eye(self.outcomes, dtype=np.int64), []
        for source, target in permutations(range(self.outcomes), 2):
            sites = np.flatnonzero(self.counts[:, source])
            pairs.append([sites, self.index(self.counts[sites] - unit[source] + unit[target])])
        return np.hstack(pairs).T

    def _corners(self, scaled: NDArray[Any], unit: int = 1) -> tuple[Integers, NDArray[Any]]:
        """The vertices around each row of `scaled` = m·unit·μ, and `unit` times their weights."""
        tails = _tails(scaled)
        base = np.clip((tails // unit).astype(np.int64), 0, self.divisions - 1)
        rest = tails - unit * base
        order = np.argsort(-rest, axis=1, kind="stable")
        raised = np.argsort(order, axis=1)[:, None, :] < np.arange(self.outcomes)[:, None]
        falling = np.take_along_axis(rest, order, axis=1)
        return self._rank(base[:, None] + raised), -np.diff(falling, prepend=unit, append=0)

    def hats(self, laws: NDArray[Any]) -> NDArray[Any]:
        """ω_v(μ) for each row μ of `laws`, in floats or Fractions, and each vertex v."""
        vertices, weights = self._corners(laws * self.divisions)
        hats = np.zeros((len(laws), len(self.points)), weights.dtype)
        np.put_along_axis(hats, vertices, weights, axis=1)
        return hats

    def rounding(self, law: Entries) -> Law:
        """Random rounding: the law on the vertices of one cell whose mean is `law`."""
        weights = law_on(self.outcomes, "outcomes", law, "law").exact
        return Law(self.hats(weights[None])[0])

    @cached_property
    def cells(self) -> tuple[Integers, Integers]:
        """The cells that tile each face of the simplex, sorted by their first vertex.

        A cell of a face with k outcomes has k vertices. The first array has a row of those vertices
        for each cell, and the second a row of those outcomes. Both are padded with −1.
        """
        size, parts = self.outcomes, self.divisions
        if (parts + 1) ** size > parts * MAX_CELLS:
            raise LimitError(f"this grid has over {MAX_CELLS:,} cells; use fewer divisions")
        rows = []
        for k in range(1, size + 1):
            # Sorting the coordinates folds each small cube of [0, m]^(k−1) over one cell.
            cubes = np.indices((parts,) * (k - 1)).reshape(k - 1, parts ** (k - 1)).T
            inside = np.diff(np.sort(k * cubes + np.arange(1, k)), prepend=0, append=k * parts)
            for face in combinations(range(size), k):
                scaled = np.zeros((len(inside), size), np.int64)
                scaled[:, face] = inside
                vertices, weights = self._corners(scaled, k)
                row = np.full((len(inside), 2, size), -1)
                row[:, 0, :k], row[:, 1, :k] = vertices[weights > 0].reshape(-1, k), face
                rows.append(row)
        table = np.concatenate(rows)
        table = table[np.argsort(table[:, 0, 0], kind="stable")]
        return table[:, 0].copy(), table[:, 1].copy()


def _tails(weights: NDArray[Any]) -> NDArray[Any]:
    """The sums Σ_{j ≥ i} weights[j] for i ≥ 1, along the last axis."""
    return np.cumsum(weights[..., :0:-1], axis=-1)[..., ::-1]
