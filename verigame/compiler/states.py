"""What a compiled state is made of."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import fields
from typing import Any

import numpy as np

from verigame.compiler.lanes import Packed
from verigame.compiler.snapshots import is_shipped


def kind(state: object) -> Hashable | None:
    """What decides the machine types of a state, or None if it cannot be compiled."""
    cls: Any = type(state)
    if isinstance(state, np.ndarray):
        flags = state.flags
        layout = flags.c_contiguous, flags.c_contiguous or flags.f_contiguous, flags.writeable
        numeric = state.dtype.kind in "biuf" or cls is Packed
        return (state.dtype, state.ndim, layout) if numeric else None
    if isinstance(state, int):  # To numba, a whole number from 2^63 on is unsigned.
        return (cls, state < 2**63) if -(2**63) <= state < 2**64 else None
    if state is None or isinstance(state, float | np.number | np.bool_ | np.random.Generator):
        return (cls,)
    if isinstance(state, list):
        kinds = set(map(kind, state))
        return (cls, *kinds) if len(kinds) == 1 and None not in kinds else None
    if cls is tuple or getattr(cls, "_compiled", None) is cls:
        members = tuple(map(kind, parts(state)))
        return None if None in members else (cls, members)
    return None


def parts(state: Any) -> list[object]:
    """The items of a list or a tuple, or the fields of a compiled state."""
    if isinstance(state, tuple | list):
        return list(state)
    return [getattr(state, field.name) for field in fields(state)]


def walk(state: object, path: str = "") -> Iterator[tuple[str, Any]]:
    """`state` and its parts at any depth, each under the name of the field that holds it."""
    yield path, state
    if isinstance(state, tuple | list):
        for part in state:
            yield from walk(part, path)
    elif hasattr(state, "_compiled"):
        for field, part in zip(fields(state), parts(state), strict=True):  # type: ignore[arg-type]
            yield from walk(part, f"{type(state).__name__}.{field.name}")


def changing(state: object) -> list[tuple[str, Any]]:
    """The generators and the writeable arrays, with their names."""
    return [
        (path, part)
        for path, part in walk(state)
        if isinstance(part, np.random.Generator)
        or (isinstance(part, np.ndarray) and part.flags.writeable)
    ]


def entries(state: object) -> int:
    """How many numbers the state may write to."""
    return sum(part.size for _, part in changing(state) if isinstance(part, np.ndarray))


def all_shipped(state: object) -> bool:
    """Whether none of the compiled classes in `state` is a user's."""
    return all(is_shipped(type(part)) for _, part in walk(state) if hasattr(part, "_compiled"))


def all_in_lanes(state: object) -> bool:
    """Whether every compiled class in `state` is marked `in_lanes`."""
    classes = (type(part) for _, part in walk(state) if hasattr(part, "_compiled"))
    return all(getattr(cls, "_in_lanes", None) is cls for cls in classes)


def contents(part: Any) -> Any:
    """A copy of what an array or a generator holds now."""
    return part.copy() if isinstance(part, np.ndarray) else part.bit_generator.state


def bookmark(state: object) -> Callable[[], None]:
    """A function that puts `state` back as it is now."""
    saved = [(part, contents(part)) for _, part in changing(state)]

    def rewind() -> None:
        for part, before in saved:
            if isinstance(part, np.ndarray):
                part[...] = before
            else:
                part.bit_generator.state = before

    return rewind
