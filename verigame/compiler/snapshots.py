"""Frozen copies of functions, each named by a digest of everything that it reaches.

numba's own cache watches only the file of the outermost function, so after an edit elsewhere it
would run the old code. Here a change to any function, constant or default that a function reaches,
on disk or in memory, gives another digest, and so another compilation.
"""

import dis
import hashlib
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, EnumType
from functools import cache
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType

import numpy as np

from verigame.compiler.guards import fingerprint, guarded, nested
from verigame.compiler.lanes import every, select
from verigame.compiler.references import borrow
from verigame.errors import VerigameError

_LIBRARIES = {"numpy", "numba", "scipy", *sys.stdlib_module_names}
_PROCESS = os.urandom(16)
"""What cannot be read is named by its identity, so no other process reuses its compiled code."""
_opaque: dict[int, object] = {}


class NotCompilable(VerigameError):
    """Compiled code could not do what this Python does. The message says why."""


@dataclass(frozen=True)
class Snapshot:
    """A function with what its globals and closure held, or a module with the names used in it."""

    digest: str
    source: FunctionType | ModuleType
    scope: dict[str, object]
    code: CodeType | None = None
    """What to compile. A user's code has its guards, or is None if its source is lost."""


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def snapshot(function: FunctionType, taken: dict[FunctionType, Snapshot] | None = None) -> Snapshot:
    """Freeze `function`. Snapshots that were `taken` just now are used again, and added to."""
    taken = {} if taken is None else taken
    if function not in taken:
        taken[function] = _snapshot(function, taken)
    return taken[function]


def _snapshot(function: FunctionType, taken: dict[FunctionType, Snapshot]) -> Snapshot:
    code = function.__code__
    text, names, used = _read(code)
    scope = {name: function.__globals__[name] for name in used if name in function.__globals__}
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    scope.update(zip(code.co_freevars, cells, strict=True))
    scope = {name: _freeze(v, names, taken) for name, v in scope.items() if v is not function}
    safe = code if is_shipped(function) else guarded(code)
    shared = hasattr(function, "compiled_once")
    values = _describe((function.__defaults__, function.__kwdefaults__, shared, scope))
    return Snapshot(digest(function.__module__, text, safe is None, values), function, scope, safe)


def is_shipped(definition: object) -> bool:
    """Whether a function or a class is verigame's own."""
    return _package(definition) == "verigame"


def draws_globally(code: CodeType, scope: Mapping[str, object]) -> bool:
    """Whether `code` uses `random` or `numpy.random`, for which numba has generators of its own."""
    steps = (step.argval for step in _instructions(code))
    used = [np.random for a, b in pairwise(steps) if b == "random" and scope.get(str(a)) is np]
    homes = {_home(getattr(value, "__self__", value)) for value in (*used, *scope.values())}
    return any(home == "random" or home.startswith("numpy.random") for home in homes)


def _home(value: object) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    return str(getattr(value, "__module__", type(value).__module__))


def _package(value: object) -> str:
    return _home(value).partition(".")[0]


def _freeze(value: object, names: tuple[str, ...], taken: dict[FunctionType, Snapshot]) -> object:
    if isinstance(value, ModuleType) and _package(value) not in _LIBRARIES:
        members = {name: vars(value)[name] for name in names if name in vars(value)}
        # Each step down uses a name up, so modules that import each other do not loop.
        scope = {
            k: _freeze(v, tuple(n for n in names if n != k), taken) for k, v in members.items()
        }
        return Snapshot(digest(_describe(scope)), value, scope)
    if isinstance(value, np.ndarray):
        return value.copy()
    if callable(value):
        value = getattr(value, "when_compiled", value)
    if isinstance(value, FunctionType) and value not in (borrow, every, select):
        return value if _package(value) in _LIBRARIES else snapshot(value, taken)
    return value


def _describe(value: object) -> object:
    match value:
        case Snapshot():
            return value.digest
        case np.ndarray():
            return value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case dict():
            return [(name, _describe(entry)) for name, entry in value.items()]
        case tuple():
            return _describe(type(value)), [_describe(v) for v in value]
        case FunctionType():
            return value.__module__, value.__qualname__
        case Enum():
            return _describe(type(value)), value.name
        case np.generic():
            return _describe(np.asarray(value))
        case EnumType():
            members: Mapping[str, Enum] = value.__members__
            return value.__name__, _describe({name: m.value for name, m in members.items()})
        case type() if issubclass(value, tuple) and hasattr(value, "_fields"):
            return value.__name__, _describe((value._fields, getattr(value, "_field_defaults", {})))
    if callable(value) and _home(value) == "verigame.compiler.twins":
        return value  # The source of the compiler is part of every digest.
    # What a user made with numba (njit, vectorize, jitclass) is called as it is, unread.
    made_with_numba = _package(type(value)) == "numba" and callable(value)
    if made_with_numba or _package(value) not in {*_LIBRARIES, "verigame"}:
        _opaque[id(value)] = value  # Kept alive, so that no other object takes its id.
        return _PROCESS, id(value)
    return value


@cache
def _read(code: CodeType) -> tuple[str, tuple[str, ...], list[str]]:
    """A digest of the code, the names that it or its nested code mentions, and its globals."""
    names = {name for part in nested(code) for name in part.co_names}
    used = {step.argval for step in _instructions(code) if step.opname == "LOAD_GLOBAL"}
    return digest(fingerprint(code)), tuple(sorted(names)), sorted(used)


def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for part in nested(code) for step in dis.get_instructions(part)]
