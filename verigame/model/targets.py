"""Closed subsets of R^d that a player may try to approach."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from verigame import checker
from verigame.compiler.kernels import Kernel
from verigame.errors import InputError, LimitError, require_positive, whole
from verigame.exact.deadline import watcher
from verigame.model.doubles import MAX_RATIO, SMALLEST
from verigame.model.games import Game
from verigame.model.numbers import Entries, Exact, Floats, Number, Rationals, rational, rectangular
from verigame.numerics import Array, projections
from verigame.numerics.projections import Projector
from verigame.printing import Printable, brief

BATCH = 256
"""Points are projected in batches of this size, so that a long job can switch to compiled code."""


class Target(ABC):
    """A closed, non-empty set, known through its nearest points.

    A subclass gives `dimension` and `projector`, and says if it is `convex`. Its projections are
    trusted to `precision`, as a share of the largest coordinate involved.

    >>> isinstance(target := Box([0], [1]), Target), target.project([3]), target.convex
    (True, array([1.]), True)
    """

    dimension: int
    convex: bool = False
    precision: float = 1e-13

    @abstractmethod
    def projector(self, exact: bool = False) -> Projector:
        """A new projector on the set, plain or `@compiled`. It takes Fractions if `exact`."""

    def project(self, points: Entries) -> Array:
        """A nearest point to each point along the last axis. An array of Fractions stays exact."""
        nearest = self._read(points)
        rows = nearest.reshape(-1, self.dimension)
        projector = self.projector(nearest.dtype.hasobject)
        kernel = Kernel(projections.project_rows, projector, by_rows=True)
        for first in range(0, len(rows), BATCH):
            kernel.call(rows[first : first + BATCH])
        return nearest

    def distance(self, points: Entries) -> Floats:
        """The Euclidean distance from each point along the last axis to the set."""
        read = self._read(points)
        distances: Floats = np.hypot.reduce(abs(read - self.project(read)).astype(float), axis=-1)
        return distances

    def squared_distance(self, points: Entries) -> Array:
        """The square of `distance`. For an array of Fractions it is exact."""
        read = self._read(points)
        return np.asarray(((read - self.project(read)) ** 2).sum(axis=-1))

    def _read(self, points: Entries) -> Array:
        numbers = Rationals(points, "the point")
        exact = isinstance(points, np.ndarray) and points.dtype.hasobject
        array = np.array(numbers.exact if exact else numbers.floats, order="C", ndmin=1)
        if array.shape[-1] != self.dimension:
            raise InputError(f"the point has {array.shape[-1]} coordinates; give {self.dimension}")
        return array

    def _exact(self, point: Entries) -> Exact:
        return self._read(Rationals(point, "the point").exact.reshape(-1))

    def __contains__(self, point: Entries) -> bool:
        return not self.distance(self._exact(point).astype(float))


def require_target(target: object, kind: type[Target] = Target) -> None:
    if not isinstance(target, kind):
        wanted = "a set such as" if kind is Target else "a"
        raise InputError(f"target is {target!r}; give {wanted} Polyhedron(normals, offsets)")


def require_dimension(game: Game, target: Target) -> None:
    if game.dimension != target.dimension:
        raise InputError(
            f"the target has dimension {target.dimension} but payoffs have {game.dimension}; "
            "give a target in the space of the payoffs"
        )


def require_measurable(game: Game, target: Target) -> None:
    """Refuse a target whose distance from the game's payoffs is lost in the rounding of doubles."""
    points = game.payoffs.floats.reshape(-1, game.dimension)
    rounding = max(max(abs(points).max(), _radius(target)) / MAX_RATIO, SMALLEST)
    if np.ptp(points, axis=0).max() >= rounding or target.distance(points).max() >= rounding:
        return
    if not all(point in target for point in game.vectors.reshape(points.shape)):
        raise LimitError(
            f"the payoffs lie within {rounding:.3g} of the target, which floats would round away; "
            "move the origin near them, rescale, or give a Polyhedron for a huge Ball"
        )


def _radius(target: Target) -> float:
    """The radius of the target's largest `Ball`, which scales the rounding of its projections."""
    if isinstance(target, Union):
        return max(map(_radius, target.pieces))
    return Rationals([target.radius], "radius").floats.item() if isinstance(target, Ball) else 0.0


@dataclass(frozen=True, init=False)
class Polyhedron(Target, Printable):
    """{z : `normals` @ z ≤ `offsets`}, with T x d normals and T offsets.

    >>> Polyhedron([[1, 1]], [0]).project([1, 3])
    array([-1.,  1.])
    """

    normals: Rationals
    offsets: Rationals
    convex = True

    def __init__(self, normals: Entries, offsets: Entries) -> None:
        rows = Rationals(normals, "normals", [2])
        bounds = Rationals(offsets, "offsets", [1])
        if len(rows) != len(bounds):
            raise InputError(
                f"there are {len(rows)} normals and {len(bounds)} offsets; give one offset for each"
            )
        vars(self).update(normals=rows, offsets=bounds, dimension=rows.shape[1])

    def __contains__(self, point: Entries) -> bool:
        return bool(all(self.normals.exact @ self._exact(point) <= self.offsets.exact))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the exact normals and offsets, in their order."""
        return checker.fingerprint([self.normals.tolist(), self.offsets.tolist()], watcher().check)

    @cached_property
    def sides(self) -> tuple[Exact, Exact] | None:
        """The lowest and highest value of each coordinate, possibly infinite, if this is a box."""
        low, high = (np.full(self.dimension, end, object) for end in (-math.inf, math.inf))
        for normal, offset in zip(self.normals, self.offsets, strict=True):
            axes = normal.nonzero()[0]
            if len(axes) > 1 or (len(axes) == 0 and offset < 0):
                return None
            for k in axes:
                if normal[k] > 0:
                    high[k] = min(high[k], offset / normal[k])
                else:
                    low[k] = max(low[k], offset / normal[k])
        return (low, high) if all(low <= high) else None

    @cached_property
    def _faces(self) -> tuple[Exact, Exact]:
        """The constraints, each scaled to a largest coefficient of 1."""
        from verigame.exact.lp import Infeasible, Program

        constraints = normals, offsets = self.normals.exact, self.offsets.exact
        program = Program([0] * self.dimension, constraints, free=range(self.dimension))
        if isinstance(program.solve(), Infeasible):
            raise InputError("the polyhedron is empty; give constraints that some point meets")
        sizes = abs(normals).max(axis=1)
        kept = sizes > 0
        return normals[kept] / sizes[kept, None], offsets[kept] / sizes[kept]

    def projector(self, exact: bool = False) -> Projector:
        kind = object if exact else float
        try:
            first, second = (array.astype(kind, order="C") for array in self.sides or self._faces)
        except OverflowError:
            raise LimitError("the target has an offset too large for a float; rescale") from None
        if self.sides:
            return projections.convex(first, second)
        unused = np.zeros(self.dimension, kind)
        return projections.convex(unused, unused, faces=(first, second))


class Box(Polyhedron):
    """{z : `low` ≤ z ≤ `high`}. An infinite entry, or a missing argument, leaves that side open.

    >>> [5, 0] in Box(low=[0, 0])
    True
    """

    def __init__(self, low: Entries | None = None, high: Entries | None = None) -> None:
        if low is None and high is None:
            raise InputError("the box has no side; give low, high or both")
        lows, highs = _ends(low, "low", -math.inf), _ends(high, "high", math.inf)
        lows, highs = lows or [-math.inf] * len(highs), highs or [math.inf] * len(lows)
        if len(lows) != len(highs):
            raise InputError(
                f"low has {len(lows)} entries and high {len(highs)}; give lists of the same length"
            )
        for k, (a, b) in enumerate(zip(lows, highs, strict=True)):
            if a > b:
                raise InputError(
                    f"low[{k}] is {brief(a, str)} and high[{k}] is {brief(b, str)}; give low ≤ high"
                )
        axes = np.eye(len(lows), dtype=np.int8)
        sides = [(axis, b) for axis, b in zip(axes, highs, strict=True) if b < math.inf]
        sides += [(-axis, -a) for axis, a in zip(axes, lows, strict=True) if a > -math.inf]
        normals, offsets = zip(*sides or [(0 * axes[0], 0)], strict=True)
        super().__init__(np.array(normals), offsets)
        vars(self).update(sides=(np.array(lows, object), np.array(highs, object)))

    def __repr__(self) -> str:
        low, high = (f"[{', '.join(map(str, side))}]" for side in self.sides or ())
        return f"Box(low={low}, high={high})"


def _ends(values: Entries | None, name: str, infinite: float) -> list[Fraction | float]:
    """The lower or the upper bounds of a box. Each is a rational, or `infinite` on an open side."""
    if values is None:
        return []
    ends = np.atleast_1d(rectangular(values, name))
    if ends.ndim > 1:
        raise InputError(f"{name} has shape {ends.shape}; give one number per coordinate")
    return [infinite if e == infinite else rational(e, f"{name}[{k}]") for k, e in enumerate(ends)]


class Orthant(Box):
    """{z : z ≤ 0} in R^`dimension`: the target of a regret vector.

    >>> Orthant(2).project([3, -1])
    array([ 0., -1.])
    """

    def __init__(self, dimension: int) -> None:
        super().__init__(high=[0] * whole(dimension, "dimension"))

    def __repr__(self) -> str:
        return f"Orthant({self.dimension})"


class Point(Box):
    """The single point `at`.

    >>> print(Point([0, 0]).distance([3, 4]))
    5.0
    """

    def __init__(self, at: Entries) -> None:
        point = Rationals(at, "the point", [0, 1]).exact
        super().__init__(point, point)

    def __repr__(self) -> str:
        return f"Point({Rationals(self.offsets[: self.dimension])})"


@dataclass(frozen=True, init=False)
class Ball(Target, Printable):
    """{z : ‖z − `centre`‖ ≤ `radius`}.

    >>> print(Ball([0, 0], 1).distance([3, 4]))
    4.0
    """

    centre: Rationals
    radius: Fraction
    convex = True

    def __init__(self, centre: Entries, radius: Number) -> None:
        middle, length = Rationals(centre, "centre", [1]), rational(radius, "radius")
        if length < 0:
            raise InputError(f"radius is {brief(length, str)}; give a number of at least 0")
        vars(self).update(centre=middle, radius=length, dimension=len(middle))

    def __contains__(self, point: Entries) -> bool:
        return bool(sum((self._exact(point) - self.centre.exact) ** 2) <= self.radius**2)

    def projector(self, exact: bool = False) -> Projector:
        if exact:
            raise InputError("the nearest point of a ball is irrational; use floats")
        centre = self.centre.floats.copy()
        return projections.convex(centre, centre, _radius(self))


@dataclass(frozen=True, init=False)
class Union(Target, Printable):
    """The points that lie in at least one of the `pieces`.

    >>> Union(Point(0), Point(3)).project([2])
    array([3.])
    """

    pieces: tuple[Target, ...]

    def __init__(self, *pieces: Target) -> None:
        if not pieces or not all(isinstance(piece, Target) for piece in pieces):
            raise InputError("give one target or more, each as its own argument: Union(a, b)")
        if len(sizes := sorted({piece.dimension for piece in pieces})) > 1:
            raise InputError(f"the pieces have dimensions {sizes}; give pieces of one dimension")
        precision = max(piece.precision for piece in pieces)
        vars(self).update(pieces=pieces, dimension=sizes[0], precision=precision)

    def __contains__(self, point: Entries) -> bool:
        return any(point in piece for piece in self.pieces)

    def projector(self, exact: bool = False) -> Projector:
        nearest = np.zeros(self.dimension, object if exact else float)
        return projections.Closest([piece.projector(exact) for piece in self.pieces], nearest)


@dataclass(frozen=True)
class Projection(Target):
    """The subset of R^`dimension` on which the plain function `nearest` projects.

    `convex` and `precision` are as in `Target`.
    """

    nearest: Callable[[Array], ArrayLike]
    dimension: int
    convex: bool = False
    precision: float = 1e-9

    def __post_init__(self) -> None:
        if not callable(self.nearest):
            raise InputError(f"nearest is {self.nearest!r}; give `lambda point: nearest point`")
        require_positive(precision=self.precision)
        vars(self).update(dimension=whole(self.dimension, "dimension"))

    def projector(self, exact: bool = False) -> Projector:
        return _UserProjector(self.nearest, exact)


@dataclass(frozen=True)
class _UserProjector:
    nearest: Callable[[Array], Any]
    exact: bool

    def project(self, point: Array) -> Array:
        answer = Rationals(self.nearest(point.copy()), "the projection")
        nearest: Array = (answer.exact if self.exact else answer.floats).reshape(-1)
        if len(nearest) != len(point):
            raise InputError(f"the projection has {len(nearest)} coordinates; give {len(point)}")
        return nearest
