"""The operations on whole vectors in which strategies are written.

Each allocates nothing: it writes to `out`, or in place to its first argument, and returns what it
wrote. The one source runs compiled on floats, interpreted on floats or Fractions, and on the
prover's vectors of any length. Sums run in order, so that every way gives the same bits.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import wraps
from typing import Any, cast

import numpy as np

from verigame.compiler.lanes import every, select
from verigame.numerics.scalars import (
    Array,
    Function,
    Real,
    exp_of_negative,
    like,
    positive,
    when_compiled,
)

LAW_TOLERANCE = 1e-6
"""How far from 1 the sum of a law may be. Mixes computed in float32 are nearer than this."""


def _primitive(on_arrays: Function) -> Function:
    """Mark an operation that a vector of unknown length provides itself, under the same name."""

    @when_compiled(on_arrays)
    @wraps(on_arrays)
    def operation(u: Any, *others: Any) -> Any:
        if isinstance(u, np.ndarray):
            return on_arrays(u, *others)
        return getattr(u, on_arrays.__name__.lstrip("_"))(*others)

    return cast(Function, operation)


@_primitive
def _indices(u: Array) -> Iterable[int]:
    """The indices of a loop whose steps are independent. On a symbolic vector one stands for all.

    They are unsigned. The compiler cannot see through this call that a signed index is never
    negative, and its test for counting from the end would keep the loop off the vector unit.
    """
    return range(np.uintp(len(u)))


@_primitive
def size(u: Array) -> int:
    """The number of entries of u, which for a symbolic vector is a term.

    >>> size(np.zeros(3))
    3
    """
    return len(u)


@_primitive
def total(u: Array) -> Real:
    """Σ_i u_i, the sum of the entries of `u`.

    >>> print(total(np.array([1.0, 2.0])))
    3.0
    """
    result: Real = u[0]
    for i in range(1, len(u)):
        result = result + u[i]
    return result


@_primitive
def dot(u: Array, v: Array) -> Real:
    """⟨u, v⟩ = Σ_i u_i v_i.

    >>> print(dot(np.array([1.0, 2.0]), np.array([3.0, 4.0])))
    11.0
    """
    result: Real = u[0] * v[0]
    for i in range(1, len(u)):
        result = result + u[i] * v[i]
    return result


@_primitive
def largest(u: Array) -> Real:
    """max_i u_i, the largest entry of `u`.

    >>> print(largest(np.array([1.0, 2.0])))
    2.0
    """
    front: Real = u[0]
    back: Real = u[-1]
    for i in range(1, (len(u) + 1) // 2):  # The processor works from both ends at once.
        front, back = max(front, u[i]), max(back, u[len(u) - 1 - i])
    return max(front, back)


def fill(x: Array, value: int) -> Array:
    """Set every entry of x to the whole number `value`, in the arithmetic of x.

    >>> fill(np.ones(2), 0)
    array([0., 0.])
    """
    number = like(x[0], value)
    for i in _indices(x):
        x[i] = number
    return x


def scaled(u: Array, c: Real, out: Array) -> Array:
    """out = c u.

    >>> scaled(np.array([1.0, 2.0]), 3, np.zeros(2))
    array([3., 6.])
    """
    for i in _indices(out):
        out[i] = c * u[i]
    return out


def shifted(u: Array, c: Real, out: Array) -> Array:
    """out = u + c, where the number c is added to every entry. With c = 0 it copies u.

    >>> shifted(np.array([1.0, 2.0]), -1, np.zeros(2))
    array([0., 1.])
    """
    for i in _indices(out):
        out[i] = u[i] + c
    return out


def add_scaled(x: Array, u: Array, c: Real) -> Array:
    """x += c u.

    >>> add_scaled(np.ones(2), np.array([1.0, 2.0]), 3)
    array([4., 7.])
    """
    for i in _indices(x):
        x[i] = x[i] + c * u[i]
    return x


def add_shifted(x: Array, u: Array, c: Real) -> Array:
    """x += u + c, where the number c is added to every entry.

    >>> add_shifted(np.ones(2), np.array([1.0, 2.0]), -1)
    array([1., 2.])
    """
    for i in _indices(x):
        x[i] = x[i] + (u[i] + c)
    return x


def positive_part(u: Array, out: Array) -> Array:
    """out = u⁺, entry by entry.

    >>> positive_part(np.array([-1.0, 2.0]), np.zeros(2))
    array([0., 2.])
    """
    for i in _indices(out):
        out[i] = positive(u[i])
    return out


def positive_sum(u: Array, v: Array, c: Real, out: Array) -> Array:
    """out = (u + v + c)⁺, in one pass. The number c is added to every entry.

    >>> positive_sum(np.ones(2), np.array([0.0, 3.0]), -2, np.zeros(2))
    array([0., 2.])
    """
    for i in _indices(out):
        out[i] = positive(u[i] + (v[i] + c))
    return out


@_primitive
def normalise(x: Array) -> Array:
    """Scale the non-negative weights x to a law. Weights that are all 0 become the uniform law.

    >>> normalise(np.array([1.0, 3.0])), normalise(np.zeros(2))
    (array([0.25, 0.75]), array([0.5, 0.5]))
    """
    mass = total(x)
    if not every(mass != 0):
        for i in _indices(x):
            x[i] = select(mass == 0, like(x[i], 1), x[i])
        mass = total(x)
    for i in _indices(x):
        x[i] = x[i] / mass
    return x


@_primitive
def onto_simplex(x: Array) -> Array:
    """Move x to the nearest law, which is (x − τ)⁺ for the one level τ that makes it sum to 1.

    Each pass takes τ from the entries above the last level, so τ rises until they stay the same.

    >>> onto_simplex(np.array([1.0, 0.5, -1.0]))
    array([0.75, 0.25, 0.  ])
    """
    shifted(x, -largest(x), x)  # The leader is now 0, so rounding cannot lift τ above it.
    kept, level, zero = len(x), (total(x) - 1) / len(x), like(x[0], 0)
    while True:
        mass, above = zero, 0
        for i in range(len(x)):
            mass = mass + select(x[i] > level, x[i], zero)
            above += select(x[i] > level, 1, 0)
        settled = (above == 0) | (above >= kept)
        if every(settled):
            return positive_part(shifted(x, -level, x), x)
        kept, level = select(settled, kept, above), select(settled, level, (mass - 1) / above)


def softmax(scores: Array, rate: Real, out: Array) -> Array:
    """The law out ∝ exp(rate · scores), for rate ≥ 0. The leader weighs 1, so nothing overflows.

    >>> softmax(np.log([1.0, 3.0]), 1.0, np.zeros(2))
    array([0.25, 0.75])
    """
    best = largest(scores)
    for i in _indices(out):
        out[i] = exp_of_negative(rate * (scores[i] - best))
    return normalise(out)


def with_uniform(law: Array, share: Real, out: Array) -> Array:
    """out = (1 − share) law + share · the uniform law.

    >>> with_uniform(np.array([1.0, 0.0]), 0.5, np.zeros(2))
    array([0.75, 0.25])
    """
    for i in _indices(out):
        out[i] = (1 - share) * law[i] + share / size(out)
    return out


def draw(x: Array, u: float) -> int:
    """The index that the uniform number u in [0, 1) selects under x, or −1 if x is not a law.

    >>> draw(np.array([0.25, 0.75]), 0.3), draw(np.array([0.25, 0.25]), 0.3)
    (1, -1)
    """
    index, mass, unsigned = 0, 0.0, True
    for i in range(len(x)):
        mass += x[i]
        index += int(mass <= u)
        unsigned &= x[i] >= 0
    if not every(unsigned & (abs(mass - 1) <= LAW_TOLERANCE)):
        return -1
    if not every(index < len(x)):  # Rounding left u above the total.
        last = 0
        for i in range(len(x)):
            last = select(x[i] > 0, i, last)
        index = min(index, last)
    return index


def spare_uniform(u: float) -> float:
    """A second uniform number, from the low bits of u, which almost never affect `draw`."""
    moved = u * 2.0**26  # Half of the 53 bits of a double.
    return moved - int(moved)
