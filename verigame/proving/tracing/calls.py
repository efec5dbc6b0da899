"""Calls of functions, methods and classes, and the names that they see."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import math
import typing
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from functools import partial
from inspect import Parameter
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any

import numpy as np

from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.printing import brief
from verigame.proving.tracing import arithmetic, containers, objects, primitives, source
from verigame.proving.tracing.heap import Heap
from verigame.proving.tracing.objects import Closure, Frame, Getter, Method
from verigame.proving.tracing.values import (
    UNSET,
    Instance,
    Outside,
    Raised,
    Refused,
    Selection,
    Started,
    Value,
    described,
    lifted,
)

MAX_DEPTH, MAX_STEPS = 30, 50_000
"""How deep calls may nest, and how many statements and expressions one trace may evaluate."""

_CAUSES: dict[type, str] = {
    **dict.fromkeys((ast.Global, ast.Nonlocal), "keeps state outside the learner"),
    **dict.fromkeys((ast.Try, ast.TryStar), "handles an exception"),
    **dict.fromkeys((ast.Yield, ast.YieldFrom, ast.GeneratorExp), "hides state in an iterator"),
}


CONSUMERS = sum, max, min, any, all, list, tuple, math.fsum, np.fromiter
"""The functions that take their items from anything that can be iterated."""


def outside_the_subset(node: ast.AST) -> Refused:
    cause = _CAUSES.get(type(node), "is outside the subset that `prove` reads")
    return Refused(f"`{brief(ast.unparse(node).splitlines()[0], str)}` {cause}")


def stands_for(value: Value, *contents: object) -> bool:
    return isinstance(value, Outside) and any(value.content is other for other in contents)


class Calls(ABC):
    """Calls functions, whose bodies a subclass runs. All that they change is in the `heap`."""

    def __init__(self, hints: Set[str]) -> None:
        self.heap, self._depth, self._steps = Heap(hints), 0, 0

    @contextmanager
    def _at(self, node: source.Part, frame: Frame) -> Iterator[None]:
        """Label the obligations and the refusals that arise in the block with this node's line."""
        outside, here = self.heap.place, f"{frame.code.co_filename}:{node.lineno}"
        self.heap.place, self._steps = here, self._steps + 1
        try:
            if self._steps > MAX_STEPS:
                raise Refused(f"reading this code takes more than {MAX_STEPS:,} steps")
            yield
        except (Refused, Raised) as error:
            error.place = error.place or here
            raise
        finally:
            self.heap.place = outside

    @abstractmethod
    def evaluate(self, node: ast.expr, frame: Frame) -> Value: ...

    @abstractmethod
    def _block(self, statements: Sequence[ast.stmt], frame: Frame) -> Value: ...

    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        content = function.content if isinstance(function, Outside) else None
        if isinstance(function, Method):
            return self.call(function.function, function.owner, *args, **keywords)
        if isinstance(function, Closure):
            return self._run(function, args, keywords)
        if stands_for(function, list) and not (args or keywords):
            return containers.new_list(self.heap, [], self.heap.place)
        if args and stands_for(function, len, *CONSUMERS):
            args = containers.listed(self.heap, args[0]), *args[1:]
        if rule := function if isinstance(function, partial) else self._primitive(content):
            try:
                inspect.signature(rule).bind(*args, **keywords)
            except TypeError as error:
                raise Refused(f"this call is not read: {error}") from None
            return self.heap.by_cases(partial(rule, **keywords), *args)
        if objects.is_generated(content) and content.__name__ == "__init__" and args:  # type: ignore[union-attr]
            return self._initialise(content, *args, **keywords)  # type: ignore[arg-type]
        if type(content) is FunctionType and _package(content) not in ("numpy", "scipy"):
            named = {k: lifted(v) for k, v in (content.__kwdefaults__ or {}).items()}
            home, defaults = Frame(function=content), lifted(content.__defaults__ or ())
            return self._run(
                Closure(source.definition(content), home, defaults, named), args, keywords
            )
        if type(content) is MethodType:
            return self.call(lifted(content.__func__), lifted(content.__self__), *args, **keywords)
        if type(content) is partial:
            named = {k: lifted(v) for k, v in content.keywords.items()} | keywords
            return self.call(lifted(content.func), *lifted(content.args), *args, **named)
        if isinstance(content, type) and (names := objects.tuple_fields(content)):
            given = _bind(
                signature := inspect.signature(content.__new__), (None, *args), keywords
            ).arguments
            slots = {k: given.get(k, lifted(signature.parameters[k].default)) for k in names}
            return self.heap.new(Instance(slots, kind=content))
        if isinstance(content, type) and content.__module__ not in ("builtins", "numpy"):
            made = self.heap.new(Instance(kind=objects.plain_class(content)))
            if (
                inspect.isabstract(content)
                or self.call(
                    objects.bound(objects.in_class(content, "__init__"), made, content),
                    *args,
                    **keywords,
                )
                is not None
            ):
                raise Raised
            return made
        if stands_for(function, isinstance, issubclass, type, hasattr, callable):
            raise Refused(f"{described(function)} tests a type, on which a proof cannot branch")
        if isinstance(function, Instance | Outside):
            found = inspect.getattr_static(kind := objects.kind_of(function), "__call__", None)
            if type(found) is FunctionType and not issubclass(objects.plain_class(kind), type):
                return self.call(Outside(found), function, *args, **keywords)
        raise Refused(f"a call of {described(function)} is outside the subset that `prove` reads")

    def _primitive(self, content: object) -> Callable[..., Value] | None:
        own: dict[int, Callable[..., Value]] = {
            id(object.__init__): lambda owner, /: None,
            id(object.__setattr__): lambda owner, name, value, /: objects.set_attribute(
                owner, name, value, forced=True
            ),
            id(dict): lambda **named: containers.dictionary(self.heap, named),
            id(SimpleNamespace): self._namespace,
            id(typing.cast): lambda kind, value, /: value,
            id(dataclasses.replace): self._replace,
            id(Strategy.start): self._start,
        }
        rule = primitives.FUNCTIONS.get(id(content))
        return partial(rule, self.heap) if rule else own.get(id(content))

    def _namespace(self, /, **named: Value) -> Instance:
        made = self.heap.new(Instance(kind=objects.Namespace))
        for name, value in named.items():
            objects.set_attribute(made, name, value)
        return made

    def _replace_fields(self, owner: Value, /, **changes: Value) -> Value:
        names = objects.tuple_fields(kind := objects.kind_of(owner)) or ()
        kept = dict(zip(names, objects.unpacked(owner), strict=True))
        return self.call(Outside(kind), **kept | changes)

    def _start(self, strategy: Value, setting: Value, /) -> Value:
        if objects.kind_of(setting) is not Setting:
            raise Raised
        return Started(self.call(self.attribute(strategy, "state"), setting))

    def _replace(self, owner: Value, /, **changes: Value) -> Value:
        if not dataclasses.is_dataclass(kind := objects.kind_of(owner)):
            raise Raised
        names = [field.name for field in dataclasses.fields(kind) if field.init]
        if {*names} != inspect.signature(kind).parameters.keys():
            raise Refused("`replace` is read only if the parameters of a class are its fields")
        kept = {name: self.attribute(owner, name) for name in names if name not in changes}
        return self.call(Outside(kind), **kept | changes)

    def _initialise(
        self, function: FunctionType, owner: Value, /, *args: Value, **keywords: Value
    ) -> None:
        """What the `__init__` of a dataclass does."""
        fields = objects.data_fields(objects.kind_of(owner), function)
        signature, code = inspect.signature(function), function.__code__
        given = _bind(signature, (owner, *args), keywords).arguments
        # The code names each field that it sets. It leaves the others to the class.
        stored, passed = {*code.co_names, *code.co_consts}, []
        for field in fields:
            value = lifted(signature.parameters.get(field.name, field).default)
            if field.name in given:
                value = given[field.name]
            elif field.default_factory is not dataclasses.MISSING:
                value = self.call(lifted(field.default_factory))
            if field.name in stored:
                objects.set_attribute(owner, field.name, value, forced=True)
            elif field.name in signature.parameters:
                passed.append(value)
        if "__post_init__" in code.co_names:
            self.call(self.attribute(owner, "__post_init__"), *passed)

    def _run(self, closure: Closure, args: Sequence[Value], keywords: dict[str, Value]) -> Value:
        node = closure.node
        if part := source.unreadable(node):
            with self._at(part, closure.frame):
                raise outside_the_subset(part)
        if self._depth >= MAX_DEPTH:
            raise Refused(f"calls nest more than {MAX_DEPTH} deep")
        bound = _bind(_signature(closure), args, keywords)
        bound.apply_defaults()
        given = dict(bound.arguments)
        if node.args.kwarg:
            given[node.args.kwarg.arg] = containers.dictionary(
                self.heap, given[node.args.kwarg.arg]
            )
        slots = given | dict.fromkeys(source.assigned(node) - given.keys(), UNSET)
        frame, self._depth = self.heap.new(Frame(slots, outer=closure.frame)), self._depth + 1
        try:
            if isinstance(node, ast.Lambda):
                return self.evaluate(node.body, frame)
            return self._block([*node.body, ast.Return(None, lineno=node.lineno)], frame)
        finally:
            self._depth -= 1

    def attribute(self, owner: Value, name: str) -> Value:
        if name.startswith("__") and name not in ("__init__", "__post_init__", "__setattr__"):
            raise Refused(f"`{name}` is not read, like most names with two underscores")
        if arithmetic.is_vector(owner) or isinstance(owner, Selection):
            return primitives.vector_attribute(self.heap, owner, name)
        if containers.is_dictionary(owner) or containers.is_a(owner, list):
            return containers.method(self.heap, owner, name)
        if stands_for(owner, dict) and name == "fromkeys":
            return partial(containers.from_keys, self.heap)
        if name == "_replace" and objects.unpacked(owner) is not owner:
            return partial(self._replace_fields, owner)
        value = objects.attribute(owner, name)
        if value is UNSET:
            raise Refused(f"`{name}` has no value that `prove` can read")
        return self.call(value.method) if isinstance(value, Getter) else self.heap.resolved(value)

    def _name(self, name: str, frame: Frame) -> Value:
        if name.startswith("__") and name != "__class__":
            raise Refused(f"`{name}` is not read, like most names with two underscores")
        while frame.outer:
            if name in frame.slots:
                return self.heap.resolved(frame.slots[name])
            frame = frame.outer
        function: Any = frame.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if name in cells:
            try:
                return lifted(cells[name].cell_contents)
            except ValueError:
                raise Raised from None
        for names in function.__globals__, function.__builtins__:
            if name in names:
                return lifted(names[name])
        raise Raised


def _bind(
    signature: inspect.Signature, args: Sequence[Value], keywords: dict[str, Value]
) -> inspect.BoundArguments:
    try:
        return signature.bind(*args, **keywords)
    except TypeError as error:
        raise Refused(f"this call does not fit the function: {error}") from None


def _signature(closure: Closure) -> inspect.Signature:
    """From the tree, since a function's own signature may be that of another which it wraps."""
    own = closure.node.args
    ordered = [*own.posonlyargs, *own.args]
    defaults = dict(zip((a.arg for a in ordered[::-1]), closure.defaults[::-1], strict=False))
    defaults |= {a.arg: closure.keywords.get(a.arg, Parameter.empty) for a in own.kwonlyargs}
    kinds = (
        (Parameter.POSITIONAL_ONLY, own.posonlyargs),
        (Parameter.POSITIONAL_OR_KEYWORD, own.args),
        (Parameter.VAR_POSITIONAL, [own.vararg] if own.vararg else []),
        (Parameter.KEYWORD_ONLY, own.kwonlyargs),
        (Parameter.VAR_KEYWORD, [own.kwarg] if own.kwarg else []),
    )
    return inspect.Signature(
        [
            Parameter(a.arg, kind, default=defaults.get(a.arg, Parameter.empty))
            for kind, group in kinds
            for a in group
        ]
    )


def _package(function: FunctionType) -> str:
    return str(function.__module__).partition(".")[0]
