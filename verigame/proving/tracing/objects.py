"""Functions, methods and attributes. Only classes with Python's plain rules of lookup are read."""

from __future__ import annotations

import abc
import dataclasses
import typing
from collections import Counter, namedtuple
from dataclasses import dataclass
from enum import EnumType
from functools import partial
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np
from scipy.special import logsumexp

from verigame.proving.tracing.source import Definition
from verigame.proving.tracing.values import (
    UNSET,
    Cell,
    Either,
    Instance,
    Outside,
    Refused,
    Started,
    Value,
    View,
    described,
    lifted,
)

_HEAP_TYPE = 1 << 9
_PLAIN_BASES = object, abc.ABC, typing.Generic, typing.Protocol
_PLAIN_METACLASSES = type, abc.ABCMeta, type(typing.Protocol)
_HOOKS = "__new__", "__getattribute__", "__getattr__", "__setattr__", "__del__"
REDUCTIONS = {np.add: np.sum, np.maximum: np.max, np.minimum: np.min, np.logaddexp: logsumexp}
_FIELD = type(vars(namedtuple("Model", "field"))["field"])
_COSMETIC = {"__doc__", "__module__", "__repr__", "__str__", "_field_defaults"}
_LAZY_PACKAGES = "numpy", "scipy", "verigame"


@dataclass(eq=False)
class Frame(Cell):
    """Local names. The others are the `outer` frame's, or in the end the real `function`'s.

    A comprehension's frame is not `bindable`, since `:=` there would bind a name outside it.
    """

    function: FunctionType | None = None
    outer: Frame | None = None
    bindable: bool = True

    @property
    def code(self) -> CodeType:
        """The code of the real function, whose source holds what this frame runs."""
        if self.outer:
            return self.outer.code
        assert self.function
        return self.function.__code__


@dataclass(frozen=True, eq=False)
class Closure:
    """A definition, the frame that it was made in, and the defaults of its parameters."""

    node: Definition
    frame: Frame
    defaults: tuple[Value, ...]
    keywords: dict[str, Value]


@dataclass(frozen=True)
class Method:
    function: Value
    owner: Value


@dataclass(frozen=True)
class Getter:
    """A property: reading it calls the `method`."""

    method: Method


@dataclass(frozen=True)
class Super:
    kind: type
    owner: Value


class Namespace:
    """What `types.SimpleNamespace` makes."""


def references(root: Value) -> Counter[Cell]:
    """How many times each cell is held, by what can be reached from the root."""
    counts, waiting = Counter[Cell](), [root]
    while waiting:
        if isinstance(value := waiting.pop(), Cell):
            counts[value] += 1
            if counts[value] == 1:
                waiting += [*value.slots.values(), getattr(value, "outer", None)]
        elif isinstance(value, Either | Closure | Method | Getter | Super | Started | View):
            waiting += vars(value).values()
        elif isinstance(value, partial):
            waiting += value.args
        elif isinstance(value, dict | tuple):
            waiting += value.values() if isinstance(value, dict) else value
    return counts


def tuple_fields(kind: type) -> tuple[str, ...] | None:
    """The fields of a named tuple, if the class is one and overrides nothing of a tuple's."""
    own = vars(kind)
    if type(kind) is not type or kind.__bases__ != (tuple,):
        return None
    if type(fields := own.get("_fields")) is not tuple:
        return None
    plain = namedtuple("Model", fields, rename=True)  # type: ignore[misc]
    model = vars(plain)  # `plain` must stay alive: collecting it would empty this view.
    for name in (own.keys() & {*dir(tuple), *_HOOKS} | model.keys()) - _COSMETIC:
        if name not in own or name not in model or _meaning(own[name]) != _meaning(model[name]):
            return None
    return fields


def _meaning(found: Any) -> object:
    function = getattr(found, "__func__", found)
    if type(function) is FunctionType:
        return type(found), function.__code__
    return found.__reduce__()[1][0] if type(found) is _FIELD else found


def unpacked(value: Value) -> Value:
    """A named tuple as a plain one. Other values stay."""
    if isinstance(value, Instance | Outside) and (names := tuple_fields(kind_of(value))):
        if isinstance(value, Outside):
            return lifted(tuple(value.content))
        return tuple(value.slots[name] for name in names)
    return value


def is_generated(function: object) -> bool:
    """Whether `dataclass` wrote this method."""
    return (
        isinstance(function, FunctionType)
        and function.__code__.co_filename == "<string>"
        and function.__code__.co_qualname.startswith("__create_fn__")
    )


def plain_class(kind: type) -> type:
    if not any(type(kind) is other for other in _PLAIN_METACLASSES):
        raise Refused(f"`{kind.__name__}` has a metaclass, which can change what its objects do")
    for base in () if tuple_fields(kind) else kind.__mro__:
        if any(base is other for other in _PLAIN_BASES):
            continue
        if not base.__flags__ & _HEAP_TYPE:
            raise Refused(f"a `{base.__name__}` from outside the learner could hide state")
        for hook in _HOOKS:
            if hook in vars(base) and not is_generated(vars(base)[hook]):
                raise Refused(f"`{base.__name__}` defines `{hook}`, which can hide state")
        for name, found in vars(base).items():
            if (is_slot(found) and found.__name__ != name) or (
                name == "__dict__" and type(found) is not GetSetDescriptorType
            ):
                raise Refused(f"`{base.__name__}` redefines `{name}`, which can hide state")
    return kind


def in_class(kind: type, name: str, after: type | None = None) -> Any:
    bases = plain_class(kind).__mro__
    if after and after not in bases:
        raise Refused(f"`super()` needs a `{after.__name__}`, and this is a `{kind.__name__}`")
    rest = bases[bases.index(after) + 1 :] if after else bases
    return next((vars(base)[name] for base in rest if name in vars(base)), UNSET)


def bound(found: Any, owner: Value, kind: type) -> Value:
    """What an entry of a class gives through an object, or through the class if `owner` is None."""
    if type(found) is staticmethod:
        return lifted(found.__func__)
    if type(found) is classmethod and type(found.__func__) is FunctionType:
        return Method(lifted(found.__func__), Outside(kind))
    if owner is not None and type(found) is property:
        return Getter(Method(lifted(found.fget), owner))
    if type(found) is FunctionType or found is object.__init__ or found is object.__setattr__:
        return Outside(found) if owner is None else Method(Outside(found), owner)
    if hasattr(type(found), "__get__") or _takes_over(found):
        raise Refused(f"a `{type(found).__name__}` can hide state, so it is not read")
    return found if found is UNSET else lifted(found)


def kind_of(owner: Value) -> type:
    if not isinstance(owner, Instance | Outside):
        raise Refused(f"no attribute of {described(owner)} is read")
    return owner.kind if isinstance(owner, Instance) else type(owner.content)


def attribute(owner: Value, name: str) -> Value:
    if isinstance(owner, Super):
        kind = kind_of(owner.owner)
        return bound(in_class(kind, name, owner.kind), owner.owner, kind)
    kind = kind_of(owner)
    if kind is ModuleType:
        module = owner.content
        if name in vars(module) or module.__name__.partition(".")[0] in _LAZY_PACKAGES:
            return lifted(getattr(module, name)) if hasattr(module, name) else UNSET
        return UNSET
    if kind is np.ufunc and name == "reduce" and owner.content in REDUCTIONS:
        return Outside(REDUCTIONS[owner.content])
    if kind is EnumType and name in owner.content.__members__:
        return Outside(owner.content[name])
    if name in (names := tuple_fields(kind) or ()):
        return unpacked(owner)[names.index(name)]
    if issubclass(kind, type):
        return bound(in_class(owner.content, name), None, owner.content)
    found = in_class(kind, name)
    if isinstance(owner, Outside) and is_slot(found):
        return lifted(getattr(owner.content, name)) if hasattr(owner.content, name) else UNSET
    if not _takes_over(found):
        if isinstance(owner, Instance) and name in owner.slots:
            return owner.slots[name]
        if isinstance(owner, Outside) and name in getattr(owner.content, "__dict__", ()):
            return lifted(vars(owner.content)[name])
    return bound(found, owner, kind)


def is_slot(found: object) -> bool:
    return type(found) is MemberDescriptorType


def _takes_over(found: object) -> bool:
    """Whether this is a data descriptor, which takes precedence over an object's own attribute."""
    hooks = "__set__", "__delete__"
    return not is_slot(found) and any(hasattr(type(found), h) for h in hooks)


def set_attribute(owner: Value, name: str, value: Value, forced: bool = False) -> None:
    """`owner.name = value`, or if `forced` what `object.__setattr__` does."""
    if not isinstance(owner, Instance):
        raise Refused(f"this keeps state outside the learner, in {described(owner)}")
    if owner.frozen:
        raise Refused(f"this changes an object, but {owner.frozen}")
    if not isinstance(name, str):
        raise Refused(f"the name of an attribute must be a string, and this is {described(name)}")
    found = in_class(owner.kind, name)
    frozen = not forced and in_class(owner.kind, "__setattr__") is not object.__setattr__
    homeless = in_class(owner.kind, "__dict__") is UNSET and not is_slot(found)
    if frozen or homeless or _takes_over(found) or name.startswith("__"):
        raise Refused(
            f"`{name}` is not a plain attribute that `{owner.kind.__name__}` lets one set"
        )
    owner.slots[name] = value


def data_fields(kind: type, initialiser: FunctionType) -> list[dataclasses.Field[Any]]:
    """The fields of the dataclass that wrote this `__init__`, in order."""
    home = next(
        (base for base in kind.__mro__ if vars(base).get("__init__") is initialiser), object
    )
    borrowed = initialiser.__qualname__ != f"{home.__qualname__}.__init__"
    if borrowed or not dataclasses.is_dataclass(home):
        raise Refused(f"`{kind.__name__}.__init__` has no source to read")
    return list(home.__dataclass_fields__.values())
