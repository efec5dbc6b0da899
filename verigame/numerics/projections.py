"""Nearest points of the shipped targets, on floats or Fractions."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from verigame.compiler.kernels import compiled, compiled_once
from verigame.errors import VerigameError
from verigame.model.numbers import Integers
from verigame.numerics import Array, Real, add_scaled, dot, fill, like, scaled, sqrt

ROUNDING = 2.0**-48
"""A constraint exceeded by less than this share of the terms of its sum counts as met."""


class Projector(Protocol):
    """The running state of a projection. It may remember its last answer, to start from it."""

    def project(self, point: Array, /) -> Array:
        """A nearest point of the set. It stays valid until the next call; leave `point` alone."""


def squared_distance(u: Array, v: Array) -> Real:
    total: Real = (u[0] - v[0]) * (u[0] - v[0])
    for k in range(1, len(u)):
        total += (u[k] - v[k]) * (u[k] - v[k])
    return total


@compiled
@dataclass(frozen=True)
class ActiveSet:
    """Projection on a non-empty {z : normals @ z ≤ offsets}, by Goldfarb and Idnani's dual method.

    The first `count[0]` entries of `tight` are independent constraints, kept from call to call.
    Normal tight[a] is frame[a] + Σ_{b<a} shares[a,b] frame[b], and the frame is orthogonal.
    """

    point: Array
    nearest: Array
    normals: Array
    offsets: Array
    tight: Integers
    count: Integers
    frame: Array
    squares: Array
    shares: Array
    multipliers: Array
    change: Array
    rounding: Real

    @property
    def unused(self) -> bool:
        return len(self.offsets) == 0

    def project(self, point: Array) -> None:
        """Write the projection of `point` to `nearest`."""
        if (
            self._on_tight(point) >= 0
            or self._most_exceeded(point, self.nearest, self.rounding) >= 0
        ):
            scaled(point, 1, self.point)
            if not self._settle():
                raise VerigameError(
                    "the projection did not settle; remove nearly parallel constraints"
                )

    @compiled_once
    def _settle(self) -> float:
        """The work of `project` when other constraints become tight. 1 on success, else 0."""
        point, nearest = self.point, self.nearest
        while True:
            weakest = self._on_tight(point)
            if weakest < 0:
                break
            self._release(weakest)
        slack = self.rounding
        for attempt in range(100 * (len(self.offsets) + len(point))):
            worst = self._most_exceeded(point, nearest, slack)
            if worst < 0:
                return 1.0
            # The polyhedron is not empty, so only rounding can block a constraint, or cycle.
            if not self._tighten(worst, nearest) or attempt > 10 * len(self.offsets):
                slack *= 2
        return 0.0

    def _on_tight(self, point: Array) -> int:
        """Project on the tight constraints. Returns the one most wrongly tight, or −1."""
        nearest, multipliers = scaled(point, 1, self.nearest), self.multipliers
        for a in range(self.count[0]):
            multipliers[a] = self._excess(self.tight[a], nearest) / self.squares[a]
            add_scaled(nearest, self.frame[a], -multipliers[a])
        self._unshare(multipliers)
        weakest, least = -1, like(point[0], 0)
        for a in range(self.count[0]):
            if multipliers[a] < least:
                weakest, least = a, multipliers[a]
        return weakest

    def _excess(self, t: int, point: Array) -> Real:
        excess: Real = dot(self.normals[t], point) - self.offsets[t]
        return excess

    def _unshare(self, weights: Array) -> None:
        """Turn weights on the frame into weights on the tight normals."""
        for a in range(self.count[0] - 1, 0, -1):
            for b in range(a):
                weights[b] -= weights[a] * self.shares[a, b]

    def _most_exceeded(self, point: Array, nearest: Array, slack: Real) -> int:
        size = abs(point[0])
        for k in range(len(point)):
            size = max(size, abs(point[k]), abs(nearest[k]))
        worst, most = -1, slack * size * len(point)
        for t in range(len(self.offsets)):
            excess = self._excess(t, nearest)
            if excess > most:
                worst, most = t, excess
        return worst

    def _orthogonalise(self, a: int) -> None:
        row = scaled(self.normals[self.tight[a]], 1, self.frame[a])
        fill(self.shares[a], 0)
        for _ in range(2):  # Gram-Schmidt twice is orthogonal to the last digit.
            for b in range(a):
                share = dot(row, self.frame[b]) / self.squares[b]
                self.shares[a, b] += share
                add_scaled(row, self.frame[b], -share)
        self.squares[a] = dot(row, row)

    def _release(self, first: int) -> None:
        self.count[0] -= 1
        for a in range(first, self.count[0]):
            self.tight[a], self.multipliers[a] = self.tight[a + 1], self.multipliers[a + 1]
            self._orthogonalise(a)

    def _tighten(self, t: int, nearest: Array) -> bool:
        """Raise the multiplier of t until it is met, releasing those that fall to 0 on the way."""
        gained = like(nearest[0], 0)
        while True:
            size = self.count[0]
            self.tight[size] = t
            self._orthogonalise(size)
            for a in range(size):
                self.change[a] = self.shares[size, a]
            self._unshare(self.change)
            noise = 16 * self.rounding
            free = size < len(nearest) and self.squares[size] > noise * noise
            step = self._excess(t, nearest) / self.squares[size] if free else gained
            leaving = -1
            for a in range(size):
                if self.change[a] > noise:
                    ratio = self.multipliers[a] / self.change[a]
                    if ratio < step or (leaving < 0 and not free):
                        leaving, step = a, ratio
            if leaving < 0 and not free:
                return False
            for a in range(size):
                self.multipliers[a] -= step * self.change[a]
            gained += step
            if free:
                add_scaled(nearest, self.frame[size], -step)
            if leaving < 0:
                self.multipliers[size] = gained
                self.count[0] += 1
                return True
            self._release(leaving)


@compiled
@dataclass(frozen=True)
class Convex:
    """The points within `radius` of a box, or of the polyhedron of `faces` if it has any.

    Boxes, balls and polyhedra share this type, so that a strategy compiles once for all of them.
    """

    low: Array
    high: Array
    faces: ActiveSet
    radius: Real

    def project(self, point: Array) -> Array:
        nearest = self.faces.nearest
        if not self.faces.unused:
            self.faces.project(point)
        else:
            for k in range(len(nearest)):
                nearest[k] = min(max(point[k], self.low[k]), self.high[k])
        if self.radius > 0:
            distance = sqrt(squared_distance(point, nearest))
            for k in range(len(nearest)):
                if distance <= self.radius:
                    nearest[k] = point[k]
                else:
                    nearest[k] += (point[k] - nearest[k]) * (self.radius / distance)
        return nearest


def convex(
    low: Array, high: Array, radius: Real = 0.0, faces: tuple[Array, Array] | None = None
) -> Convex:
    """A fresh state in the arithmetic of `low`. Each normal's largest entry must be about 1."""
    size, kind = len(low), low.dtype
    normals, offsets = faces or (np.zeros((0, size), kind), np.zeros(0, kind))
    most = min(len(offsets), size) + 1
    tight, count = np.zeros(most, np.int64), np.zeros(1, np.int64)
    frame, shares = np.zeros((most, size), kind), np.zeros((most, most), kind)
    squares, multipliers, change = np.zeros((3, most), kind)
    work = tight, count, frame, squares, shares, multipliers, change
    point, nearest = np.zeros((2, size), kind)
    active = ActiveSet(point, nearest, normals, offsets, *work, 0 if kind.hasobject else ROUNDING)
    return Convex(low, high, active, radius)


@compiled
@dataclass(frozen=True)
class Closest:
    """The nearest of the projections on several pieces; the first in a tie."""

    pieces: list[Projector]
    nearest: Array

    def project(self, point: Array) -> Array:
        least = point[0]
        for p in range(len(self.pieces)):
            candidate = self.pieces[p].project(point)
            square = squared_distance(point, candidate)
            if p == 0 or square < least:
                least = square
                scaled(candidate, 1, self.nearest)
        return self.nearest


def project_rows(projector: Projector, points: Array) -> None:
    """Replace each row by its projection."""
    for n in range(len(points)):
        scaled(projector.project(points[n]), 1, points[n])
