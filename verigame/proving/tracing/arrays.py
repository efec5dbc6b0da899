"""Making, converting and filling arrays. A conversion that can round is refused."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from verigame.proving.tracing.arithmetic import (
    entry,
    is_vector,
    vector,
)
from verigame.proving.tracing.heap import Heap, same
from verigame.proving.tracing.objects import attribute
from verigame.proving.tracing.values import (
    SIZE,
    UNSET,
    Actions,
    Array,
    Condition,
    Identity,
    Instance,
    Number,
    Outside,
    Position,
    Raised,
    Refused,
    Value,
    as_number,
    described,
    lifted,
    numeric,
)

Primitive = Callable[..., Value]


COUNT = Number(SIZE, whole=True)


def _converts_to_float(dtype: Value) -> bool:
    """Whether a `dtype` is given. It must be the doubles."""
    content = dtype.content if isinstance(dtype, Outside) else dtype
    if not (
        dtype is None or content is float or content is np.float64 or dtype in ("float", "float64")
    ):
        raise Refused("a conversion to any type but `float` rounds, so it is not read")
    return dtype is not None


def an_array(value: Value) -> Array:
    if value is None:
        raise Raised
    if not isinstance(value, Array):
        raise Refused(f"an array is needed here, and this is {described(value)}")
    return value


def an_ndarray(value: Value) -> Array:
    if an_array(value).listed:
        raise Refused("a numpy array is needed here, and this is a list")
    return an_array(value)


def to_float(heap: Heap, value: Value, /) -> Value:
    """`float(value)`, which changes no number: the theorem assumes that integers fit in doubles."""
    if value in ("inf", "-inf"):
        return lifted(float(value))
    return Fraction(value) if isinstance(value, int | Fraction) else Number(as_number(value).node)


def to_int(heap: Heap, value: Value, /) -> Value:
    if not (value == COUNT or type(value) in (int, Position)):
        raise Refused("a conversion to `int` rounds, so it is not read")
    return value


def full(heap: Heap, shape: Value, fill_value: Value, dtype: Value = None) -> Array:
    size = shape[0] if isinstance(shape, tuple) and len(shape) == 1 else shape
    if not (size == COUNT or (type(size) is int and size == 1)):
        raise Refused("an array must have one entry for each action, or one in all")
    value = (
        to_float(heap, numeric(fill_value)) if _converts_to_float(dtype) else numeric(fill_value)
    )
    return heap.array(value, single=size != COUNT)


def filled(value: int) -> Primitive:
    def function(heap: Heap, shape: Value, dtype: Value = None) -> Array:
        if isinstance(dtype, Outside) and (dtype.content is int or dtype.content is np.int64):
            return full(heap, shape, value)
        return full(heap, shape, Fraction(value), dtype)

    return function


def unset(array: Array) -> Array:
    """Mark the entries of a new array as not yet set, as `np.empty` leaves them."""
    array.slots["entry"] = UNSET
    return array


def full_like(heap: Heap, a: Value, fill_value: Value, dtype: Value = None) -> Array:
    if not _converts_to_float(dtype) and heap.read(an_array(a)).whole:
        raise Refused("this array may hold integers, which would round; give it `dtype=float`")
    return full(heap, length(heap, an_array(a)), to_float(heap, numeric(fill_value)))


def filled_like(value: int) -> Primitive:
    return lambda heap, a, dtype=None: full_like(heap, a, value, dtype)


def zeros_of(heap: Heap, setting: Value, *shape: Value) -> Value:
    if attribute(setting, "exact") is not False:
        raise Refused("the zeros of an exact setting are Fractions, which are not read")
    if len(shape) == 2 and type(shape[0]) is int and 0 < shape[0] < 100:
        return tuple(zeros_of(heap, setting, shape[1]) for _ in range(shape[0]))
    return full(heap, shape, Fraction(0))


def length(heap: Heap, a: Value, /) -> Value:
    if isinstance(a, tuple):
        return len(a)
    if isinstance(a, Instance) and a.kind is list:
        return heap.resolved(a.slots["length"])
    if isinstance(a, Array) and a.listed:
        heap.read(a)  # A list that a loop is filling has no length yet.
    return COUNT if isinstance(a, Actions) or not an_array(a).single else 1


def copied(heap: Heap, a: Value, /, dtype: Value = None, listed: bool = False) -> Array:
    if isinstance(a, Condition) and a.vector and _converts_to_float(dtype):
        return heap.array(Number(a.indicator))
    value = heap.read(an_array(a))
    return heap.array(
        to_float(heap, value) if _converts_to_float(dtype) else value, listed, a.single
    )


def converted(heap: Heap, a: Value, /, dtype: Value) -> Array:
    """A copy whose `dtype` is required, so that None is refused like any type but `float`."""
    return copied(heap, a, Outside(None) if dtype is None else dtype)


def as_array(heap: Heap, a: Value, dtype: Value = None) -> Array:
    if isinstance(a, Array) and not a.listed:
        if (
            _converts_to_float(dtype) and heap.read(a).whole
        ):  # It is copied only if it holds integers.
            result = copied(heap, a, dtype)
            result.may_be(a)
            return result
        return a
    return copied(heap, a, dtype)


def assign_all(heap: Heap, array: Array, value: Value) -> Array:
    """array[:] = value."""
    if array.listed and not isinstance(value, Array):
        raise Refused("a list takes its entries from another list of numbers")
    if array.single and is_vector(value) and length(heap, value) != 1:
        raise Refused("the lengths of these arrays differ")
    heap.write(array, vector(heap, value) if array.listed else as_number(entry(heap, value)))
    return array


def fill(heap: Heap, array: Array, value: Value, /) -> None:
    assign_all(heap, an_ndarray(array), numeric(value))


def eye(heap: Heap, size: Value, /) -> Identity:
    to_range(heap, size)
    return Identity()


def to_list(heap: Heap, a: Value, /) -> Value:
    """A list of the actions can only be looped over, and so stands for their range."""
    return a if isinstance(a, Actions) else copied(heap, a, listed=True)


def to_tuple(heap: Heap, a: Value, /) -> Value:
    if isinstance(a, Actions):
        return a
    return heap.array(heap.read(an_array(a)), listed=True, single=a.single, immutable=True)


def to_range(heap: Heap, *ends: Value) -> Actions:
    if not (same(ends, (COUNT,)) or same(ends, (0, COUNT))):
        raise Refused("a loop must run over all the actions")
    return Actions()
