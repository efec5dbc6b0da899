"""Arrangements of hyperplanes: how Proposition 7.10 turns a complex into a Laguerre diagram."""

from __future__ import annotations

from dataclasses import dataclass
from math import comb

import numpy as np

from verigame.analysis.signals.responses import ResponseComplex
from verigame.errors import InputError, require_instance, whole
from verigame.exact.deadline import Deadline
from verigame.exact.lp import augmented
from verigame.exact.matrices import Fmpqs, array, fmpqs, fractions, matrix
from verigame.exact.polytopes import Polytope
from verigame.model.laguerre import LaguerreDiagram
from verigame.model.laws import Law
from verigame.model.numbers import Entries, Exact, Integers
from verigame.printing import Printable


@dataclass(frozen=True, eq=False)
class Arrangement(Printable):
    """The cells of full dimension into which hyperplanes ⟨X, c_t⟩ = b_t cut a convex domain.

    `points[l]` lies inside cell l, where ⟨X, c_t⟩ − b_t has the sign `signs[l][t]`. Hyperplanes
    that do not cut the domain, or cut it as an earlier one does, are left out.
    """

    normals: Exact
    offsets: Exact
    signs: Integers
    points: Exact

    def __len__(self) -> int:
        return len(self.signs)

    @property
    def diagram(self) -> LaguerreDiagram:
        """The Laguerre diagram with these cells, by formula (7.3)."""
        if len(self) == 1:
            return LaguerreDiagram(self.points)
        return LaguerreDiagram.from_hyperplanes(self.normals, self.offsets, self.signs)

    @property
    def neighbours(self) -> list[tuple[int, int]]:
        """The pairs of cells that share a facet: exactly one hyperplane separates them."""
        cells = {tuple(signs): k for k, signs in enumerate(self.signs.tolist())}
        return [
            (k, other)
            for signs, k in cells.items()
            for t, sign in enumerate(signs)
            if (other := cells.get((*signs[:t], -sign, *signs[t + 1 :]), -1)) > k
        ]

    def __str__(self) -> str:
        return f"cells: {len(self)}, hyperplanes: {len(self.offsets)}"


def buck_bound(hyperplanes: int, dimension: int) -> int:
    """φ(T,d) = Σ_{k≤d} C(T,k), the most cells that T `hyperplanes` make in `dimension` d (Buck).

    >>> buck_bound(3, 2)
    7
    """
    count, dimension = whole(hyperplanes, "hyperplanes", 0), whole(dimension, "dimension", 0)
    return sum(comb(count, k) for k in range(min(count, dimension) + 1))


def arrangement(
    normals: Entries,
    offsets: Entries,
    domain: Polytope | None = None,
    *,
    time_limit: float | None = None,
) -> Arrangement:
    """The cells into which the hyperplanes ⟨X, `normals[t]`⟩ = `offsets[t]` cut `domain`.

    The domain is all of R^d by default. After `time_limit` seconds, it raises `OutOfTime`.

    >>> print(arrangement([[1, 0], [0, 1], [1, 1]], [0, 0, 1]))
    cells: 7, hyperplanes: 3
    """
    deadline = Deadline(time_limit)
    domain = domain or Polytope.space(np.array(normals, object, ndmin=1).shape[-1])
    if domain.empty:
        raise InputError("the domain is empty; give one with at least a point")
    planes = augmented((normals, offsets), domain.size)
    kept, signs, points = _split(planes, domain, deadline)
    return Arrangement(fractions(planes[kept, :-1]), fractions(planes[kept, -1]), signs, points)


def refine(
    cells: ResponseComplex, *, time_limit: float | None = None
) -> tuple[Arrangement, tuple[Law, ...]]:
    """Extend each wall of the complex `cells` across the flag polytope (Proposition 7.10).

    Returns the arrangement, on flattened flags, and a best response for each of its cells. After
    `time_limit` seconds, it raises `OutOfTime`.

    >>> print(refine(vg.analysis.response_complex(vg.load("rock-paper-scissors").game))[0])
    cells: 6, hyperplanes: 3
    """
    require_instance(cells, ResponseComplex, "cells", "the result of response_complex(game)")
    deadline, flags = Deadline(time_limit), cells.flags
    upper, lower = np.array(cells.neighbours(deadline), int).reshape(-1, 2).T
    floors = fmpqs(cells.floors.exact[:, flags.pivots])
    planes = np.insert(floors[upper] - floors[lower], len(flags.basis), 0, axis=1)
    kept, signs, inside = _split(planes, flags.polytope(deadline), deadline)
    forms = cells.forms.exact.reshape(len(cells), -1)
    normals = (forms[upper] - forms[lower])[kept]
    points = np.array([flags.at(z).exact.ravel() for z in inside])
    responses = tuple(cells.responses[(floors @ z).argmax()] for z in fmpqs(inside))
    return Arrangement(normals, fractions(planes[kept, -1]), signs, points), responses


def _split(
    planes: Fmpqs, domain: Polytope, deadline: Deadline
) -> tuple[list[int], Integers, Exact]:
    """Cut `domain` by the rows [c | b]. Returns the rows kept, and each cell's signs and point."""
    forms, pending, signs, points = matrix(planes.T), [domain], [], []
    while pending:
        cell = pending.pop()
        directions = [*cell.rays, *cell.lines, *(-np.array(cell.lines, object))]
        generators = fmpqs([(*v, -1) for v in cell.vertices] + [(*d, 0) for d in directions])
        sides = array(matrix(generators) * forms)
        above, below = (sides > 0).any(axis=0), (sides < 0).any(axis=0)
        if (above & below).any():
            *normal, offset = planes[(above & below).argmax()]
            pending.append(cell.cut(normal, offset, deadline=deadline))
            pending.append(cell.cut([-c for c in normal], -offset, deadline=deadline))
        else:
            signs.append(np.where(above, 1, -1))
            points.append(generators.sum(axis=0)[:-1] / len(cell.vertices))
    table = np.array(signs, np.int64)
    # Keep the first hyperplane with each pattern of signs. A constant pattern cuts nothing.
    first = {(1,) * len(table): -1}
    for t, column in enumerate((table * table[0]).T.tolist()):
        first.setdefault(tuple(column), t)
    kept = list(first.values())[1:]
    return kept, table[:, kept], fractions(np.array(points))
