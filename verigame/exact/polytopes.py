"""Exact vertex enumeration by double description, and Euclidean projection on a polyhedron."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from operator import mul
from typing import Self, TypeAlias

import numpy as np

from verigame.errors import InputError
from verigame.exact.deadline import NEVER, Deadline
from verigame.exact.lp import Constraints, augmented
from verigame.exact.matrices import array, fmpqs, fractions, matrix, rank
from verigame.model.numbers import Entries, Exact
from verigame.printing import Printable

Vector: TypeAlias = tuple[int, ...]
Point: TypeAlias = tuple[Fraction, ...]


@dataclass(frozen=True)
class Polytope(Printable):
    """conv(vertices) + cone(rays) + span(lines), built from the whole space one cut at a time.

    It may be degenerate, flat, unbounded or empty (no vertices). A cut returns a new polytope.

    >>> triangle = Polytope.simplex(3).cut([1, 0, 0], "1/2")
    >>> len(triangle.vertices), triangle.dimension
    (4, 2)
    """

    size: int
    cuts: int
    # The cone over the polytope: integer vectors (z, h) stand for z/h, or for a ray if h = 0.
    # Each generator has a mask of the cuts tight at it: bit 0 for h ≥ 0, bit k + 1 for cut k.
    _generators: dict[Vector, int]
    _lines: tuple[Vector, ...]

    @classmethod
    def space(cls, size: int) -> Self:
        *lines, origin = map(tuple, np.eye(size + 1, dtype=int).tolist())
        return cls(size, 0, {origin: 0}, tuple(lines))

    @classmethod
    def simplex(cls, size: int) -> Self:
        """The laws on `size` points. Cut j is z_j ≥ 0, and cut `size` is Σ z = 1."""
        every = (4 << size) - 2
        corners = enumerate(np.eye(size, dtype=int).tolist())
        return cls(size, size + 1, {(*corner, 1): every ^ (2 << j) for j, corner in corners}, ())

    def intersect(
        self,
        inequalities: Constraints = ((), ()),
        equalities: Constraints = ((), ()),
        deadline: Deadline = NEVER,
    ) -> Self:
        """The part where Az ≤ b and Ez = e. The equalities are cut, and numbered, first."""
        polytope = self
        for constraints, equality in ((equalities, True), (inequalities, False)):
            for *normal, offset in augmented(constraints, self.size):
                polytope = polytope.cut(normal, offset, equality=equality, deadline=deadline)
        return polytope

    def cut(
        self, normal: Entries, offset: object, *, equality: bool = False, deadline: Deadline = NEVER
    ) -> Self:
        """The part where normal·z ≤ offset, or = offset. This is cut number `self.cuts`."""
        deadline.check()
        row = augmented(([normal], np.array([offset], object)), self.size)[0]
        scale = math.lcm(*(int(entry.q) for entry in row))
        form = [int(entry * scale) for entry in (*row[:-1], -row[-1])]
        excess = {v: sum(map(mul, form, v)) for v in (*self._generators, *self._lines)}
        bit = 2 << self.cuts

        def crossing(inside: Vector, other: Vector) -> Vector:
            a, b = -excess[inside], excess[other]
            vector = [a * o + b * i for i, o in zip(inside, other, strict=True)]
            divisor = math.gcd(*vector)
            return tuple(entry // divisor for entry in vector)

        if line := next((line for line in self._lines if excess[line]), None):
            # Slide everything along this line onto the hyperplane; half of the line remains.
            ray = line if excess[line] < 0 else tuple(-entry for entry in line)
            excess[ray] = -abs(excess[line])
            lines = tuple(crossing(ray, other) for other in self._lines if other != line)
            kept = {crossing(ray, v): mask | bit for v, mask in self._generators.items()}
            kept |= {} if equality else {ray: bit - 1}
            return replace(self, cuts=self.cuts + 1, _generators=kept, _lines=lines)
        kept = {
            v: mask if excess[v] else mask | bit
            for v, mask in self._generators.items()
            if excess[v] == 0 or (excess[v] < 0 and not equality)
        }
        generators = list(self._generators.items())
        inside = sum(1 << k for k, (v, _) in enumerate(generators) if excess[v] < 0)
        for outer, outer_mask in generators:
            if excess[outer] > 0:
                deadline.check()
                # near[m] is the set of inner generators that miss at most m of the cuts so far.
                near = [inside] * (outer_mask.bit_count() - self._edge_rank + 1)
                for k in _bits(outer_mask):
                    face = self._faces[k]
                    near = [a | b & face for a, b in zip([0, *near], near, strict=False)]
                for inner, mask in (generators[k] for k in _bits(near[-1] if near else 0)):
                    if self._is_edge(shared := mask & outer_mask):
                        kept[crossing(inner, outer)] = shared | bit
        return replace(self, cuts=self.cuts + 1, _generators=kept)

    @cached_property
    def _edge_rank(self) -> int:
        return self.size - len(self._lines) - 1

    @cached_property
    def _faces(self) -> list[int]:
        """For each bit of a mask, the set of generators that have it, itself as a mask."""
        faces = [0] * (self.cuts + 1)
        for index, mask in enumerate(self._generators.values()):
            for k in _bits(mask):
                faces[k] |= 1 << index
        return faces

    def _is_edge(self, mask: int) -> bool:
        face = (1 << len(self._generators)) - 1
        for k in _bits(mask):
            face &= self._faces[k]
        return face.bit_count() == 2

    @cached_property
    def incidences(self) -> dict[Point, frozenset[int]]:
        """Each vertex, with the numbers of the cuts that are tight at it."""
        return {
            tuple(Fraction(entry, v[-1]) for entry in v[:-1]): frozenset(_bits(mask >> 1))
            for v, mask in self._generators.items()
            if v[-1]
        }

    @property
    def vertices(self) -> list[Point]:
        """The extreme points; if there are lines, one point of each minimal face."""
        return list(self.incidences)

    @property
    def empty(self) -> bool:
        return not any(v[-1] for v in self._generators)

    @property
    def rays(self) -> list[Vector]:
        return [] if self.empty else [v[:-1] for v in self._generators if not v[-1]]

    @property
    def lines(self) -> list[Vector]:
        return [] if self.empty else [line[:-1] for line in self._lines]

    @property
    def dimension(self) -> int:
        """The affine dimension; -1 if empty."""
        return -1 if self.empty else rank([*self._generators, *self._lines]) - 1


def _bits(mask: int) -> list[int]:
    indices = []
    while mask:
        indices.append(mask.bit_length() - 1)
        mask ^= 1 << indices[-1]
    return indices


def project(
    point: Entries, inequalities: Constraints = ((), ()), equalities: Constraints = ((), ())
) -> Exact:
    """The point of {z : Az ≤ b, Ez = e} nearest to `point`.

    Lawson and Hanson's reduction: if r is the residual of the least-squares problem
    [A | b − Ap]ᵀu ≈ (0, …, 0, −1) over u ≥ 0, the projection is p − r[:-1] / r[-1].
    """
    p = fmpqs(point)
    equal = augmented(equalities, len(p))
    rows = np.concatenate([augmented(inequalities, len(p)), equal, -equal])
    rows[:, -1] -= rows[:, :-1] @ p
    goal = fmpqs([0] * len(p) + [-1])
    weights, residual = np.zeros(len(rows), object), -goal
    while ((gains := rows @ residual) < 0).any():
        active = np.append(weights.nonzero()[0], gains.argmin())
        while True:
            span = matrix(rows[active])
            fit = array((span * span.transpose()).solve(span * matrix(goal[:, None])))[:, 0]
            now, negative = weights[active], fit < 0
            step = (now[negative] / (now - fit)[negative]).min(initial=1)
            weights[active] = now + step * (fit - now)
            if step == 1:
                break
            active = weights.nonzero()[0]
        residual = weights @ rows - goal
    if not residual[-1]:
        raise InputError("the polyhedron is empty; give constraints that some point meets")
    return fractions(p - residual[:-1] / residual[-1])
