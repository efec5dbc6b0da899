"""Frozen copies of functions, each named by a digest of everything that it reaches.

numba's own cache watches only the file of the outermost function, so after an edit elsewhere it
would run the old code. Here a change to any function, constant or default that a function reaches,
on disk or in memory, gives another digest, and so another compilation.
"""

import hashlib
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, EnumType
from functools import cache
from types import CodeType, FunctionType, ModuleType

import numpy as np

from verigame.compiler.references import borrow

_LIBRARIES = {"numpy", "numba", "scipy", *sys.stdlib_module_names}
_PROCESS = os.urandom(16)
"""What cannot be read is named by its identity, so no other process reuses its compiled code."""
_opaque: dict[int, object] = {}


@dataclass(frozen=True)
class Snapshot:
    """A function with what its globals and closure held, or a module with the names used in it."""

    digest: str
    source: FunctionType | ModuleType
    scope: dict[str, object]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def snapshot(function: FunctionType) -> Snapshot:
    code = function.__code__
    text, names = _read(code)
    scope = {name: function.__globals__[name] for name in names if name in function.__globals__}
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    scope.update(zip(code.co_freevars, cells, strict=True))
    scope = {name: _freeze(value, names) for name, value in scope.items() if value is not function}
    parts = (
        function.__module__,
        text,
        _describe((function.__defaults__, function.__kwdefaults__, scope)),
    )
    return Snapshot(digest(*parts), function, scope)


def _freeze(value: object, names: tuple[str, ...]) -> object:
    if isinstance(value, ModuleType) and not _is_library(value.__name__):
        members = {name: vars(value)[name] for name in names if name in vars(value)}
        # Each step down uses a name up, so modules that import each other do not loop.
        scope = {k: _freeze(v, tuple(n for n in names if n != k)) for k, v in members.items()}
        return Snapshot(digest(_describe(scope)), value, scope)
    if isinstance(value, np.ndarray):
        return value.copy()
    if callable(value):
        value = getattr(value, "py_func", getattr(value, "when_compiled", value))
    if isinstance(value, FunctionType) and value is not borrow:
        return value if _is_library(value.__module__) else snapshot(value)
    return value


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _describe(value: object) -> object:
    match value:
        case Snapshot():
            return value.digest
        case CodeType():
            return _read(value)[0]
        case np.ndarray():
            return value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case dict():
            return [(name, _describe(entry)) for name, entry in value.items()]
        case tuple():
            return type(value), getattr(value, "_fields", ()), [_describe(v) for v in value]
        case FunctionType():
            return value.__module__, value.__qualname__
        case np.generic():
            return _describe(np.asarray(value))
        case EnumType():
            members: Mapping[str, Enum] = value.__members__
            return value.__name__, _describe({name: m.value for name, m in members.items()})
    if _is_opaque(value):
        _opaque[id(value)] = value  # Kept alive, so that no other object takes its id.
        return _PROCESS, id(value)
    return value


def _is_opaque(value: object) -> bool:
    """Code that a user made with numba (vectorize, jitclass, cfunc) hides its source from us."""
    kind = type(value).__module__
    wrapped = getattr(value, "_dispatcher", None) or getattr(value, "class_type", None)
    return kind.startswith("numba") and (wrapped is not None or hasattr(value, "__wrapped__"))


@cache
def _read(code: CodeType) -> tuple[str, tuple[str, ...]]:
    """A digest of the code, and the names that it or the code nested in it mentions."""
    nested = (_read(c)[1] for c in code.co_consts if isinstance(c, CodeType))
    shape = code.co_argcount, code.co_varnames, code.co_freevars, code.co_exceptiontable
    text = digest(code.co_code, code.co_names, shape, _describe(code.co_consts))
    return text, tuple(sorted(set(code.co_names).union(*nested)))
