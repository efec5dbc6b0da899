"""What is known at one point of a proof. Terms carry no knowledge: it is looked up here."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from verigame.symbolic.operators import origin
from verigame.symbolic.reasons import Equation, Reason, Sign, Signs, applied, for_every, unknown
from verigame.symbolic.syntax import Node, Variable, in_order, matches, remembered, substituted

T = TypeVar("T")


@dataclass(frozen=True)
class _Entry(Generic[T]):
    pattern: Node
    holes: tuple[Variable, ...]
    content: T
    reason: Reason


_Table = dict[int, tuple[_Entry[T], ...]]


@dataclass
class Facts:
    """Signs of quantities, and values of atoms, for all values of their schematic indices.

    An index is `fixed` while a case or an induction hypothesis speaks of it alone. What is learnt
    of it then is not generalised.
    """

    fixed: frozenset[Variable] = frozenset()
    _signs: _Table[Signs] = field(default_factory=dict)
    _values: _Table[Node] = field(default_factory=dict)
    sign_cache: dict[Node, Sign] = field(default_factory=dict)
    defined: set[Node] = field(default_factory=set)
    count: int = 0

    def inner(self, fixed: frozenset[Variable]) -> Facts:
        signs, values = dict(self._signs), dict(self._values)
        return Facts(self.fixed | fixed, signs, values, {}, set(self.defined), self.count)

    def holes(self, *nodes: Node) -> list[Variable]:
        free = frozenset().union(*(node.free for node in nodes))
        return in_order(variable for variable in free - self.fixed if variable.schematic)

    def add_sign(self, sign: Sign) -> None:
        if not self.sign(sign.node).signs <= sign.signs:
            self._add(self._signs, sign.node, self.holes(sign.node), sign.signs, sign.reason)

    def add_value(self, equation: Equation) -> None:
        left, right, reason = equation
        self._add(self._values, left, self.holes(left, right), right, reason)

    def sign(self, node: Node) -> Sign:
        result = unknown(node)
        for signs, _, reason in _found(self._signs, node):
            result = result.meet(Sign(signs, node, reason))
        return result

    def value(self, node: Node) -> Equation | None:
        for right, indices, reason in _found(self._values, node):
            return Equation(node, substituted(right, indices), reason)
        return None

    def _add(
        self, table: _Table[T], pattern: Node, holes: list[Variable], content: T, reason: Reason
    ) -> None:
        entry = _Entry(pattern, tuple(holes), content, for_every(holes, reason))
        table[pattern.shape] = (*table.get(pattern.shape, ()), entry)
        self.sign_cache.clear()
        self.count += 1


def _found(table: _Table[T], node: Node) -> Iterator[tuple[T, dict[Variable, Node], Reason]]:
    for entry in table.get(node.shape, ()):
        if (indices := _matched(entry.pattern, entry.holes, node)) is not None:
            yield entry.content, indices, applied(entry.reason, *indices.values())


@remembered
def _matched(pattern: Node, holes: tuple[Variable, ...], node: Node) -> dict[Variable, Node] | None:
    """Values of the `holes` that make `pattern` the `node`, if there are any."""
    found: dict[Variable, Node] = {}
    if not matches(pattern, node, frozenset(holes), found):
        return None
    return {hole: found.get(hole) or origin(hole.sort) for hole in holes}
