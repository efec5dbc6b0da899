"""Plays one stage as Python and as machine code, and refuses code whose two versions differ."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, TypeVar

import numpy as np

from verigame.compiler.states import bookmark, changing, contents, walk
from verigame.errors import InputError

Result = TypeVar("Result")

DIGITS = 0.6
"""The share of a float's digits that must agree, relative to the largest entry of its array."""
CANCELLATION = 256
"""A difference of near numbers may also be off by so many roundings of the largest one in sight."""


def both_ways(
    python: Callable[..., Result],
    machine: Callable[..., Result],
    states: object,
    arguments: tuple[object, ...],
    stage: int,
) -> Result:
    """`machine(*arguments)`, if it leaves the same `states` and result as `python(*arguments)`.

    Both start from the same state, so that rounding cannot build up from stage to stage.
    """
    watched, rewind = changing((states, arguments)), bookmark((states, arguments))
    expected = [deepcopy(python(*arguments)), *(contents(part) for _, part in watched)]
    rewind()
    result = machine(*arguments)
    found = [result, *(contents(part) for _, part in watched)]
    names = ["the result", *(path or "an array of the loop" for path, _ in watched)]
    inputs = (states, arguments)
    for k in [*range(1, len(names)), 0]:  # A field says more than the result that follows from it.
        if not _agree(expected[k], found[k], inputs):
            raise InputError(
                f"at stage {stage}, {names[k]} is {_shown(expected[k])} in Python but "
                f"{_shown(found[k])} when compiled; mend the code, or remove @compiled"
            )
    return result


def _agree(expected: Any, found: Any, inputs: object) -> bool:
    if isinstance(expected, dict):  # The state of a generator.
        return repr(expected) == repr(found)
    a, b = np.asarray(expected), np.asarray(found)
    if np.array_equal(a, b):
        return True
    if a.shape != b.shape or a.dtype.kind != "f":
        return False
    numbers = [np.asarray(x) for _, x in walk(inputs) if isinstance(x, float | np.ndarray)]
    floats = [x for x in (a, *numbers) if x.dtype.kind == "f"]
    rounding = max(float(np.finfo(x.dtype).eps) for x in floats)
    sizes = [float(abs(x[np.isfinite(x)]).max(initial=0)) for x in floats]
    tolerance = rounding**DIGITS * sizes[0] + CANCELLATION * np.finfo(float).eps * max(sizes)
    return np.allclose(a, b, rtol=0, atol=tolerance, equal_nan=True)


def _shown(value: Any) -> str:
    return np.array2string(np.asarray(value), precision=12, separator=", ")
