"""What loops, comprehensions and generators yield. An iterator is read only where it is made."""

from __future__ import annotations

import ast
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeAlias

from verigame.proving.tracing import arithmetic, containers, subscripts
from verigame.proving.tracing.calls import Calls, outside_the_subset, stands_for
from verigame.proving.tracing.heap import same
from verigame.proving.tracing.objects import Frame
from verigame.proving.tracing.values import (
    Actions,
    Array,
    Condition,
    Position,
    Refused,
    Value,
    View,
    described,
    numeric,
)

Items: TypeAlias = Callable[[Position], Value]
"""What a loop over the actions yields at each of them."""


class Iteration(Calls):
    @abstractmethod
    def _assign(self, target: ast.expr, value: Value, frame: Frame) -> None: ...

    def _test(self, node: ast.expr, frame: Frame) -> Condition | bool:
        return arithmetic.truth(self.evaluate(node, frame))

    @contextmanager
    def changing_nothing(self, what: str) -> Iterator[None]:
        before = self.heap.snapshot()
        yield
        if not all(same((*cell.slots.items(),), (*old.items(),)) for cell, old in before.items()):
            raise Refused(f"{what} must change nothing")

    def _iterator(self, node: ast.expr, frame: Frame) -> type | None:
        """`zip`, `enumerate` or `map`, if this is a plain call of one."""
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.args):
            return None
        function, count = self.evaluate(node.func, frame), len(node.args)
        if stands_for(function, zip):
            plain = all(
                k.arg == "strict" and isinstance(k.value, ast.Constant) for k in node.keywords
            )
            return zip if plain else None
        if stands_for(function, map if count > 1 else enumerate) and not node.keywords:
            return map if count > 1 else enumerate
        return None

    def _iterated(self, node: ast.expr, frame: Frame) -> Items | tuple[Value, ...]:
        """What a loop over this expression yields: something at each action, or a tuple's items."""
        if isinstance(node, ast.Call) and (kind := self._iterator(node, frame)):
            function = self.evaluate(node.args[0], frame) if kind is map else None
            parts = [self._items(arg, frame) for arg in node.args[kind is map :]]

            def item(position: Position) -> Value:
                values = tuple(part(position) for part in parts)
                if kind is map:
                    return self.call(function, *values)
                return (position, *values) if kind is enumerate else values

            return item
        items = containers.listed(self.heap, self.evaluate(node, frame))
        if isinstance(items, tuple):
            return items
        if isinstance(items, Actions):
            return lambda position: position
        if isinstance(items, View):
            return containers.pairs(self.heap, items)
        if not isinstance(items, Array) or items.single:
            raise Refused(f"a loop must run over the actions, and this is {described(items)}")
        return partial(subscripts.item, self.heap, items)

    def _items(self, node: ast.expr, frame: Frame) -> Items:
        if isinstance(items := self._iterated(node, frame), tuple):
            raise Refused("only a `for` statement may run over a tuple; this must have the actions")
        return items

    def _generated(self, node: ast.expr, outer: Frame, summed: bool = False) -> Items:
        """What an iterator or a comprehension yields. One that is `summed` may leave some out."""
        if not isinstance(node, ast.ListComp | ast.GeneratorExp):
            return self._items(node, outer)
        clause, *others = node.generators
        if others or len(clause.ifs) > summed:
            raise outside_the_subset(ast.ListComp(node.elt, node.generators))
        frame, items = (
            self.heap.new(Frame(outer=outer, bindable=False)),
            self._items(clause.iter, outer),
        )

        def item(position: Position) -> Value:
            self._assign(clause.target, items(position), frame)
            kept = self._test(clause.ifs[0], frame) if clause.ifs else True
            return self.heap.fork(kept, partial(self.evaluate, node.elt, frame), lambda: 0)

        return item

    def _collected(self, node: ast.expr, frame: Frame, summed: bool = False) -> Value:
        """The list of a comprehension's items, or a mask for a generator of comparisons."""
        with self.changing_nothing("a comprehension"):
            result = self.heap.each(self._generated(node, frame, summed))
        if isinstance(result, Condition) and isinstance(node, ast.GeneratorExp):
            return result
        return self.heap.array(numeric(result), listed=True)

    def _dictionary(self, node: ast.expr, frame: Frame) -> Value:
        """`dict(node)`, from pairs of an action and a number."""
        if not (isinstance(node, ast.GeneratorExp) or self._iterator(node, frame)):
            return containers.copied(self.heap, self.evaluate(node, frame))

        def value(position: Position) -> Value:
            pair = pairs(position)
            if not (isinstance(pair, tuple) and len(pair) == 2 and pair[0] == position):
                raise Refused("each key of this dictionary must be the action of its turn")
            return numeric(pair[1])

        with self.changing_nothing("a comprehension"):
            pairs = self._generated(node, frame)
            return containers.dictionary(self.heap, {}, self.heap.each(value))
