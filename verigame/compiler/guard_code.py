"""The guards that `guards.py` puts into a user's code.

Each takes the numba types of its arguments, and returns the function to compile for them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import TypingError, types
from numba.extending import overload

GUARDS: dict[str, Any] = {"_guard_slice": slice}
"""The guards, under the names by which rewritten code calls them."""
CHANGED_LIST = "it changes a list of states"
UNCHECKED = "an index cannot be checked; name the array first, and write array.flat[i] in full"
_OVERFLOW = "a whole number outgrew 64 bits in compiled code; use floats, or remove @compiled"
_NEGATIVE = "compiled code cannot raise a whole number to a negative power; make the base a float"


def _guard(choose: Callable[..., Any]) -> Any:
    options: Any = {"forceinline": True, "boundscheck": True, "error_model": "numpy"}
    GUARDS[f"_guard_{choose.__name__}"] = choose
    return overload(choose, jit_options=options, strict=False)(choose)


@_guard
def within(array: Any, index: Any, axis: Any) -> Any:
    """`index`, checked against this `axis` of `array` if numba would not check it."""

    def mask(array: Any, index: Any, axis: Any) -> Any:
        for k in range(index.ndim):
            if index.shape[k] != array.shape[axis + k]:
                raise IndexError("boolean index did not match the indexed array")
        return index

    def indices(array: Any, index: Any, axis: Any) -> Any:
        for i in np.asarray(index).flat:
            if not -array.shape[axis] <= i < array.shape[axis]:
                raise IndexError("index is out of bounds")
        return index

    def several(array: Any, index: Any, axis: Any) -> Any:
        within(array, index[0], axis)
        within(array, index[1:], axis + 1)
        return index

    many = types.Array | types.List
    parts: Any = index if isinstance(index, types.BaseTuple) else ()
    if isinstance(array, types.Array) and isinstance(index, many):
        return mask if index.dtype == types.boolean else indices
    if isinstance(array, types.Array) and any(isinstance(part, many) for part in parts):
        shifted = any(isinstance(part, types.NoneType | types.EllipsisType) for part in parts)
        return None if shifted else several
    return lambda array, index, axis: index


@_guard
def flat_index(array: Any, index: Any, axis: Any) -> Any:
    """An index into `array.flat`, checked, and counted from the start as numba needs it."""

    def checked(array: Any, index: int, axis: int) -> Any:
        if not -array.size <= index < array.size:
            raise IndexError("index is out of bounds")
        return index + array.size * (index < 0)

    return checked


@_guard
def item(array: Any, index: Any) -> Any:
    return lambda array, index: array[within(array, index, 0)]


@_guard
def changeable(container: Any) -> Any:
    """`container`, unless it is a list of states, whose Python original would not follow."""
    if isinstance(container, types.ListType):
        raise TypingError(CHANGED_LIST)
    return lambda container: container


@_guard
def changing(container: Any, index: Any) -> Any:
    """The `index` of a write to a `container` that is changeable."""
    changeable(container)
    return lambda container, index: index


@_guard
def impossible(*arguments: Any) -> Any:
    raise TypingError(UNCHECKED)


def _whole(*numbers: Any) -> bool:
    """Unsigned integers are left alone, since they wrap around in numpy too."""
    return all(isinstance(number, types.Integer) and number.signed for number in numbers)


@_guard
def multiply(a: Any, b: Any) -> Any:
    def checked(a: int, b: int) -> int:
        if abs(float(a) * b) >= 2.0**63:
            raise OverflowError(_OVERFLOW)
        return a * b

    return checked if _whole(a, b) else lambda a, b: a * b


@_guard
def square(a: Any, two: Any) -> Any:
    return lambda a, two: multiply(a, a)


@_guard
def power(a: Any, b: Any) -> Any:
    def checked(a: int, b: int) -> Any:
        if b < 0:
            raise ValueError(_NEGATIVE)
        if abs(float(a)) ** float(b) >= 2.0**63:
            raise OverflowError(_OVERFLOW)
        return a**b

    return checked if _whole(a, b) else lambda a, b: a**b


@_guard
def shift(a: Any, b: Any) -> Any:
    return (lambda a, b: multiply(a, power(2, b))) if _whole(a, b) else lambda a, b: a << b


@_guard
def operand(guard: Any, a: Any, b: Any) -> Any:
    """`b`, after `guard` has checked an operation in place on whole numbers."""
    return (lambda guard, a, b: (guard(a, b), b)[1]) if _whole(a, b) else lambda guard, a, b: b
