"""Many runs side by side: compiled code in which each number has a lane for each run.

Arithmetic and indexing act lane by lane, and round as they do in one run. A branch cannot, so code
that runs in lanes uses `select` and `every` wherever runs may differ. numba refuses it otherwise.
Functions such as `math.log` take time for each lane, but none for a lane that is given NaN.
"""

import math
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

LANES = 16
"""More than one vector register holds, so that the processor has independent work."""


def select(condition: Any, chosen: T, otherwise: T) -> T:
    """The number `chosen` in the runs where `condition` holds, and `otherwise` in the others."""
    return chosen if condition else otherwise


def every(condition: Any) -> bool:
    """Whether `condition` holds in all the runs being played. Of one run, whether it holds."""
    return bool(condition)


def in_lanes(cls: type[T]) -> type[T]:
    """Mark a shipped compiled class whose methods branch only on what all runs share.

    The runs share its numbers and its read-only arrays. No two of its other arrays may overlap.
    """
    cls._in_lanes = cls  # type: ignore[attr-defined]
    return cls


class Packed(np.ndarray[Any, Any]):
    """An array whose every entry holds a number for each lane."""

    @property
    def lanes(self) -> NDArray[Any]:
        """The same numbers as a plain array, with a last axis of lanes."""
        return np.asarray(self)["lanes"]


def packed(array: NDArray[Any]) -> Packed:
    """`array` in every lane. The entries start on cache lines."""
    entry = np.dtype([("lanes", array.dtype, LANES)])
    room = np.empty(entry.itemsize * math.prod(array.shape) + 64, np.uint8)
    result = Packed(array.shape, entry, room, -room.ctypes.data % 64)
    result.lanes[...] = array[..., None]
    return result


def widened(state: Any) -> Any:
    """A copy of `state` in every lane."""
    if isinstance(state, np.ndarray):
        return packed(state) if state.flags.writeable else state
    if isinstance(state, tuple):
        return tuple(map(widened, state))
    if hasattr(state, "_compiled"):
        return replace(state, **{f.name: widened(getattr(state, f.name)) for f in fields(state)})
    return state
