"""The statements and expressions of the subset of Python that `prove` reads."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial

import numpy as np

from verigame.proving.tracing import (
    arithmetic,
    arrays,
    containers,
    objects,
    reductions,
    source,
    subscripts,
)
from verigame.proving.tracing.calls import CONSUMERS, outside_the_subset, stands_for
from verigame.proving.tracing.iteration import Items, Iteration
from verigame.proving.tracing.objects import Closure, Frame, Super
from verigame.proving.tracing.values import (
    UNSET,
    Array,
    Boxed,
    Condition,
    Outside,
    Raised,
    Refused,
    Selection,
    Value,
    described,
    lifted,
)

_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}
_RELATIONS = {
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Eq: "eq",
    ast.NotEq: "ne",
}
_FALLS_THROUGH = Outside("the end of a block")


class Interpreter(Iteration):
    """Runs functions on `values`."""

    # Statements.

    def _block(self, statements: Sequence[ast.stmt], frame: Frame) -> Value:
        """What the block returns. If an `if` may leave it, each side runs the rest of the block."""
        for place, node in enumerate(statements):
            with self._at(node, frame):
                rest = statements[place + 1 :]
                leaves = any(
                    isinstance(n, ast.Return | ast.Continue) for n in source.own_nodes(node)
                )
                match node:
                    case ast.Return(value):
                        return self.evaluate(value, frame) if value else None
                    case ast.Continue():
                        return _FALLS_THROUGH
                    case ast.If(test, body, orelse):
                        sides = (
                            partial(self._block, [*side, *(rest if leaves else ())], frame)
                            for side in (body, orelse)
                        )
                        result = self.heap.fork(self._test(test, frame), *sides)
                        if leaves:
                            return result
                    case ast.With([ast.withitem(ast.Call(manager, [], options), None)], body) if (
                        stands_for(self.evaluate(manager, frame), np.errstate)
                    ):
                        if not all(map(_is_quiet, options)):
                            raise Refused('`errstate` is read only with "ignore" or "warn"')
                        return self._block([*body, *rest], frame)
                    case _:
                        self._execute(node, frame)
        return _FALLS_THROUGH

    def _execute(self, node: ast.stmt, frame: Frame) -> None:
        match node:
            case ast.Expr(value):
                self.evaluate(value, frame)
            case ast.Assign(targets, value):
                result = self.evaluate(value, frame)
                for target in targets:
                    self._assign(target, result, frame)
            case ast.AnnAssign(target, _, value) if value:
                self._assign(target, self.evaluate(value, frame), frame)
            case ast.AugAssign(target, op, value) if type(op) in _OPERATORS:
                read, write = self._place(target, frame)
                old = read()
                operation = partial(arithmetic.operation, self.heap, _OPERATORS[type(op)], old)
                new = self.heap.by_cases(operation, self.evaluate(value, frame))
                if isinstance(old, Array) and not old.listed:
                    new = arrays.assign_all(self.heap, old, new)
                elif (
                    arithmetic.is_vector(old)
                    or isinstance(old, Boxed)
                    or (isinstance(old, Selection) and not isinstance(target, ast.Subscript))
                ):
                    raise Refused("only an array of numbers is updated in place; write `a = a + b`")
                write(new)
            case ast.For(target, items, body, []) if not any(
                isinstance(n, ast.Return) for n in source.own_nodes(node)
            ):
                self._for(target, self._iterated(items, frame), body, frame)
            case ast.Delete([ast.Name(name)]):
                self._name(name, frame)
                frame.slots[name] = UNSET
            case ast.FunctionDef(decorator_list=[]):
                closure = self._closure(node, frame)
                for annotation in source.annotations_run(node, frame.code):
                    with self.changing_nothing("an annotation"):
                        self.evaluate(annotation, frame)
                frame.slots[node.name] = closure
            case ast.Assert(test):
                if __debug__:  # `python -O` drops the test, and whatever it would change.
                    self.heap.fork(self._test(test, frame), lambda: None, self._raise)
            case ast.Raise():
                self._raise()
            case ast.Pass() | ast.AnnAssign(ast.Name()):
                pass
            case _:
                raise outside_the_subset(node)

    def _raise(self) -> None:
        (error := Raised()).place = self.heap.place
        raise error

    def _place(
        self, node: ast.expr, frame: Frame
    ) -> tuple[Callable[[], Value], Callable[[Value], object]]:
        """How to read and how to set a name, an attribute or an entry."""
        match node:
            case ast.Name(name):
                return partial(self._name, name, frame), lambda v: frame.slots.update({name: v})
            case ast.Attribute(value, name):
                owner = self.evaluate(value, frame)
                return partial(self.attribute, owner, name), partial(
                    objects.set_attribute, owner, name
                )
            case ast.Subscript(value, key):
                both = self.evaluate(value, frame), self.evaluate(key, frame)
                return partial(subscripts.item, self.heap, *both), partial(
                    subscripts.set_item, self.heap, *both
                )
        raise outside_the_subset(node)

    def _assign(self, target: ast.expr, value: Value, frame: Frame) -> None:
        if not isinstance(target, ast.Tuple):
            self._place(target, frame)[1](value)
        elif isinstance(value := objects.unpacked(value), tuple) and len(value) == len(target.elts):
            for part, item in zip(target.elts, value, strict=True):
                self._assign(part, item, frame)
        else:
            raise Refused(f"{described(value)} cannot be unpacked into {len(target.elts)} names")

    def _for(
        self, target: ast.expr, items: Items | tuple[Value, ...], body: list[ast.stmt], frame: Frame
    ) -> None:
        def turn(item: Value) -> None:
            self._assign(target, item, frame)
            self._block(body, frame)

        if isinstance(items, tuple):
            for item in items:
                turn(item)
        else:
            self.heap.each(lambda position: turn(items(position)))

    # Expressions.

    def evaluate(self, node: ast.expr, frame: Frame) -> Value:
        with self._at(node, frame):
            return self.heap.resolved(self._value(node, frame))

    def _value(self, node: ast.expr, frame: Frame) -> Value:
        heap, value_of = self.heap, partial(self.evaluate, frame=frame)
        match node:
            case ast.Constant(value):
                return lifted(value)
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self._place(node, frame)[0]()
            case ast.NamedExpr(ast.Name(name), value) if name in frame.slots and frame.bindable:
                frame.slots[name] = result = value_of(value)
                return result
            case ast.Slice(None, None, None):
                return subscripts.WHOLE
            case ast.Tuple(items):
                return tuple(map(value_of, items))
            case ast.List(items):
                return containers.new_list(
                    heap, [*map(value_of, items)], f"{heap.place}:{node.col_offset}"
                )
            case ast.Dict(keys, values):
                named: dict[str, Value] = {}
                for key, part in zip(keys, values, strict=True):
                    if key:
                        name = containers.name(value_of(key))
                        named[name] = value_of(part)
                    else:
                        named |= containers.named_items(heap, value_of(part))
                return containers.dictionary(heap, named)
            case ast.ListComp():
                return self._collected(node, frame)
            case ast.DictComp(key, value, clauses):
                pairs = ast.GeneratorExp(ast.copy_location(ast.Tuple([key, value]), node), clauses)
                return self._dictionary(pairs, frame)
            case ast.Lambda():
                return self._closure(node, frame)
            case ast.BinOp(left, ast.MatMult(), right):
                return heap.by_cases(self._inner_product, value_of(left), value_of(right))
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as op, right):
                return arithmetic.logical(
                    isinstance(op, ast.BitAnd), value_of(left), value_of(right)
                )
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                operation = partial(arithmetic.operation, heap, _OPERATORS[type(op)])
                return heap.by_cases(operation, value_of(left), value_of(right))
            case ast.UnaryOp(ast.USub(), operand):
                return arithmetic.operation(heap, "neg", value_of(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return _negated(self._test(operand, frame))
            case ast.UnaryOp(ast.Invert(), operand):
                if not (isinstance(mask := value_of(operand), Condition) and mask.vector):
                    raise Refused("`~` is read only on an array of booleans")
                return ~mask
            case ast.IfExp(test, yes, no):
                return heap.fork(
                    self._test(test, frame), partial(value_of, yes), partial(value_of, no)
                )
            case ast.BoolOp(op, [first, *others]):
                value = value_of(first)
                rest = ast.copy_location(ast.BoolOp(op, others), node) if others[1:] else others[0]
                stops = isinstance(op, ast.Or)
                holds = arithmetic.truth(value)
                kept = stops if isinstance(value, Condition) else value
                return heap.fork(
                    holds if stops else _negated(holds), lambda: kept, partial(value_of, rest)
                )
            case ast.Compare(left, ops, others):
                return self._chain(value_of(left), list(zip(ops, others, strict=True)), frame)
            case ast.Call():
                return self._call(node, frame)
        raise outside_the_subset(node)

    def _inner_product(self, left: Value, right: Value) -> Value:
        arithmetic.require_numpy((left, right))
        return reductions.dot(self.heap, left, right)

    def _chain(self, left: Value, links: list[tuple[ast.cmpop, ast.expr]], frame: Frame) -> Value:
        (op, other), *rest = links
        if isinstance(op, ast.In | ast.NotIn) and isinstance(other, ast.List) and not rest:
            other = ast.copy_location(ast.Tuple(other.elts), other)
        right, compare = self.evaluate(other, frame), partial(arithmetic.comparison, self.heap)
        if type(op) in _RELATIONS:
            result = compare(_RELATIONS[type(op)], left, right)
        elif isinstance(op, ast.In | ast.NotIn) and isinstance(right, tuple):
            matches = [compare("eq", left, item) for item in right]
            if not all(isinstance(match, bool) for match in matches) or isinstance(left, tuple):
                raise Refused("`in` is read only among constants")
            result = any(matches) == isinstance(op, ast.In)
        elif isinstance(op, ast.Is | ast.IsNot) and (
            right is None or (arithmetic.is_member(right) and arithmetic.is_member(left))
        ):
            result = arithmetic.is_none(left) if right is None else compare("eq", left, right)
            result = result if isinstance(op, ast.Is) else _negated(result)
        else:
            raise Refused("`in` is read only among constants, and `is` with None or in an `Enum`")
        if not rest:
            return result
        return self.heap.fork(
            arithmetic.truth(result), lambda: self._chain(right, rest, frame), lambda: False
        )

    def _closure(self, node: source.Definition, frame: Frame) -> Closure:
        given = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        defaults = tuple(self.evaluate(value, frame) for value in node.args.defaults)
        return Closure(
            node, frame, defaults, {k.arg: self.evaluate(v, frame) for k, v in given if v}
        )

    def _call(self, node: ast.Call, frame: Frame) -> Value:
        function, heap = self.evaluate(node.func, frame), self.heap
        match node.args, node.keywords:
            case [], [] if stands_for(function, super):
                owner = next(iter(frame.slots.values()), None)
                if not (frame.outer and frame.outer.function):
                    raise Refused("`super()` is read only in the body of a method")
                return Super(self._name("__class__", frame).content, owner)
            case [items], [] if stands_for(function, dict):
                return self._dictionary(items, frame)
            case [items, *others], named if stands_for(function, *CONSUMERS) and (
                isinstance(items, ast.GeneratorExp | ast.ListComp) or self._iterator(items, frame)
            ):
                with self.changing_nothing("an argument after a generator"):
                    more, keywords = self._arguments(others, named, frame)
                if more and not stands_for(function, sum, np.fromiter):
                    raise outside_the_subset(node)
                collected = self._collected(items, frame, stands_for(function, sum, math.fsum))
                return self.call(function, collected, *more, **keywords)
            case [test, ast.BinOp(op=ast.Div()) as ratio, other], [] if stands_for(
                function, np.where
            ):
                condition = self.evaluate(test, frame)
                a, b = self.evaluate(ratio.left, frame), self.evaluate(ratio.right, frame)
                # numpy divides without raising, and what `where` discards needs no value.
                guarded = isinstance(condition, Condition) and isinstance(a, Array)
                with (
                    heap.supposing(arithmetic.entry(heap, condition)) if guarded else nullcontext()
                ):
                    quotient = arithmetic.operation(heap, "div", a, b)
                return self.call(function, condition, quotient, self.evaluate(other, frame))
        args, keywords = self._arguments(node.args, node.keywords, frame)
        return self.call(function, *args, **keywords)

    def _arguments(
        self, given: list[ast.expr], named: list[ast.keyword], frame: Frame
    ) -> tuple[list[Value], dict[str, Value]]:
        args: list[Value] = []
        for arg in given:
            if not isinstance(arg, ast.Starred):
                args.append(self.evaluate(arg, frame))
            elif isinstance(items := objects.unpacked(self.evaluate(arg.value, frame)), tuple):
                args += items
            else:
                raise outside_the_subset(arg)
        keywords: dict[str, Value] = {}
        for keyword in named:
            value = self.evaluate(keyword.value, frame)
            more = {keyword.arg: value} if keyword.arg else containers.named_items(self.heap, value)
            if more.keys() & keywords.keys():
                raise Raised
            keywords |= more
        return args, keywords


def _is_quiet(option: ast.keyword) -> bool:
    """Whether this option of `np.errstate` neither raises nor calls anything."""
    return (
        option.arg in ("all", "divide", "over", "under", "invalid")
        and isinstance(option.value, ast.Constant)
        and option.value.value in ("ignore", "warn")
    )


def _negated(test: Condition | bool) -> Condition | bool:
    return not test if isinstance(test, bool) else ~test
