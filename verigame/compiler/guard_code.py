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
IDENTITY = "it compares with `is` what has no identity when compiled; compare indices or values"
_OVERFLOW = "a whole number outgrew 64 bits in compiled code; use floats, or remove @compiled"
_NEGATIVE = "compiled code cannot raise a whole number to a negative power; make the base a float"
_LEAST, _MOST = -(2**63), 2**63 - 1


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
def identifiable(a: Any) -> Any:
    """An operand of `is`. numba would answer False for a state or a generator and itself."""
    if not isinstance(a, types.Array | types.Boolean | types.EnumMember | types.NoneType):
        raise TypingError(IDENTITY)
    return lambda a: a


@_guard
def impossible(*arguments: Any) -> Any:
    raise TypingError(UNCHECKED)


def _whole(*numbers: Any) -> bool:
    """Unsigned integers are left alone, since they wrap around in numpy too."""
    others = [number for number in numbers if not isinstance(number, types.Boolean)]
    return bool(others) and all(isinstance(n, types.Integer) and n.signed for n in others)


@_guard
def add(a: Any, b: Any) -> Any:
    def checked(a: int, b: int) -> int:
        # The test comes before the sum, because the compiler assumes that no sum wraps around.
        if a > _MOST - b if b > 0 else a < _LEAST - b:
            raise OverflowError(_OVERFLOW)
        return a + b

    return checked if _whole(a, b) else lambda a, b: a + b


@_guard
def subtract(a: Any, b: Any) -> Any:
    def checked(a: int, b: int) -> int:
        if a < _LEAST + b if b > 0 else a > _MOST + b:
            raise OverflowError(_OVERFLOW)
        return a - b

    return checked if _whole(a, b) else lambda a, b: a - b


@_guard
def negatable(a: Any) -> Any:
    return (lambda a: (subtract(0, a), a)[1]) if _whole(a) else lambda a: a


@_guard
def roundable(a: Any) -> Any:
    def checked(a: float) -> float:
        if not -(2.0**63) <= a < 2.0**63:
            raise OverflowError(_OVERFLOW)
        return a

    return checked if isinstance(a, types.Float) else lambda a: a


@_guard
def summable(items: Any) -> Any:
    def checked(items: Any) -> Any:
        total = 0
        for term in items:
            total = add(total, term)
        return items

    listed = isinstance(items, types.List | types.UniTuple | types.RangeType)
    return checked if listed and _whole(items.dtype) else lambda items: items


@_guard
def floor_divide(a: Any, b: Any) -> Any:
    def checked(a: int, b: int) -> Any:
        return subtract(0, a) if b == -1 else a // b

    return checked if _whole(a, b) else lambda a, b: a // b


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
def shift_left(a: Any, b: Any) -> Any:
    return (lambda a, b: multiply(a, power(2, b))) if _whole(a, b) else lambda a, b: a << b


@_guard
def shift_right(a: Any, b: Any) -> Any:
    return (lambda a, b: a >> shift_count(b)) if _whole(a, b) else lambda a, b: a >> b


@_guard
def shift_count(b: Any) -> Any:
    """`b`, or 63 if that is less: the processor would shift by b modulo 64."""

    def checked(b: int) -> int:
        if b < 0:
            raise ValueError("negative shift count")
        return min(b, 63)

    return checked


@_guard
def operand(guard: Any, a: Any, b: Any) -> Any:
    """`b`, after `guard` has checked an operation in place on whole numbers."""
    if _whole(a, b) and guard.typing_key is shift_right:
        return lambda guard, a, b: shift_count(b)
    return (lambda guard, a, b: (guard(a, b), b)[1]) if _whole(a, b) else lambda guard, a, b: b
