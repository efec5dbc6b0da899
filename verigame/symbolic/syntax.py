"""The prover's language: trees that stay exactly as they were written.

A node is a sort, an index or a real quantity. Equal trees are one object, and a bound index is a
number that counts binders, so `is` compares trees up to the names of their bound indices.
`operators` says what each head means. The Lean prelude defines each under the same name.
"""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from typing import Any
from weakref import WeakValueDictionary

from flint import fmpq

from verigame.errors import VerigameError


class Unproved(VerigameError):
    """The prover refuses a step: it is false, or unjustified, or outside the language.

    >>> 1 / vg.symbolic.Proof().real("x")
    Traceback (most recent call last):
    verigame.symbolic.syntax.Unproved: ...
    """


_serials = count()

remembered = lru_cache(maxsize=2**14)
"""For a pure function of nodes, since proofs build the same trees again and again.

All proofs share its results, so it must read no fact, and no caller may change what it returns.
"""


@dataclass(eq=False, frozen=True)
class Variable:
    """An unknown of some `sort`, which takes one index of each sort in `arguments`.

    A `schematic` index stands for all its values at once. `rank` orders variables as they were
    made, with axes after them and indices opened under a binder last.
    """

    name: str
    sort: Node
    arguments: tuple[Node, ...] = ()
    schematic: bool = False
    rank: tuple[int, int] = field(default_factory=lambda: (0, next(_serials)))

    def __call__(self, *indices: Node) -> Node:
        return make(self, *indices)


_NONE = frozenset[Variable]()
_INDICES = {"bound", "first", "pair", "left", "right", "no", "yes"}
_INDICES |= {"zero", "next", "start", "extend", "length"}


class Node:
    """A `head` applied to `args`. Numbers, exponents and bound indices also have a `value`.

    `key` orders nodes, `free` holds their variables, `depth` says how many binders must surround
    them, and `shape` is a hash that ignores indices.
    """

    __slots__ = "__weakref__ args depth free head is_index key own shape value".split()  # noqa: SIM905

    def __init__(self, head: str | Variable, args: tuple[Node, ...], value: Any) -> None:
        self.head, self.args, self.value = head, args, value
        self.own: dict[tuple[int, int], Variable] = {}
        free, depth, keys, shapes = _NONE, 0, [], []
        for arg in args:
            if not arg.free <= free:
                free = arg.free if free <= arg.free else free | arg.free
            depth = max(depth, arg.depth)
            keys.append(arg.key)
            shapes.append(arg.shape)
        if isinstance(head, Variable):
            free |= {head, *head.sort.free}
            name: tuple[Any, ...] = (0, head.rank, head.sort.key)
            self.is_index: bool = head.sort.head not in ("ℝ", "Finite")
        else:
            name, self.is_index = (1, head, value), head in _INDICES
        if head == "bound":
            depth = value + 1
        elif head == "family":
            depth = max(depth - 1, 0)
        self.free: frozenset[Variable] = free
        self.depth: int = depth
        self.key: tuple[Any, ...] = (name, *keys)
        self.shape: int = 0 if self.is_index else hash((head, value, *shapes))

    def with_args(self, args: Iterable[Node]) -> Node:
        if (new := tuple(args)) == self.args:
            return self
        if self.value is None:  # With a keyword, `make` would remember the node a second time.
            return make(self.head, *new)
        return make(self.head, *new, value=self.value)

    def parts(self) -> Iterator[Node]:
        """Each distinct subtree, this one included, in a fixed order."""
        seen, stack = {self}, [self]
        while stack:
            yield (node := stack.pop())
            new = [arg for arg in dict.fromkeys(node.args) if arg not in seen]
            seen.update(new)
            stack += reversed(new)


_nodes: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()
_lock = threading.Lock()


@remembered
def make(head: str | Variable, *args: Node, value: Any = None) -> Node:
    key = head, args, None if value is None else str(value)  # A rational is slow to hash.
    with _lock:
        if (node := _nodes.get(key)) is None:
            node = _nodes[key] = Node(head, args, value)
    return node


REAL, FINITE, STAGE, BIT = map(make, ("ℝ", "Finite", "Nat", "Bit"))


def number(value: fmpq | int) -> Node:
    return _fraction(int(value.numerator), int(value.denominator))


@remembered
def _fraction(p: int, q: int) -> Node:
    return neg(_fraction(-p, q)) if p < 0 else make("number", value=fmpq(p, q))


def add(a: Node, b: Node) -> Node:
    return make("add", a, b)


def sub(a: Node, b: Node) -> Node:
    return make("sub", a, b)


def mul(a: Node, b: Node) -> Node:
    return make("mul", a, b)


def neg(a: Node) -> Node:
    return make("neg", a)


def power(a: Node, exponent: int) -> Node:
    return make("pow", a, value=exponent)


ZERO, ONE = number(0), number(1)


@remembered
def _own(sort: Node, rank: tuple[int, int]) -> Variable:
    return sort.own.setdefault(rank, Variable("", sort, schematic=True, rank=rank))


def axes(sorts: Iterable[Node]) -> tuple[Variable, ...]:
    """The indices of an array. They are counted from the last, so broadcasting renames nothing."""
    ordered = tuple(sorts)
    return tuple(_own(sort, (1, place - len(ordered))) for place, sort in enumerate(ordered))


def unused(sort: Node, free: Iterable[Variable]) -> Variable:
    """An index with which to open a binder. It ranks after all the `free` variables."""
    levels = (variable.rank[1] for variable in free if variable.rank[0] == 2)
    return _own(sort, (2, 1 + max(levels, default=0)))


@remembered
def _lifted(node: Node, by: int, binders: int) -> Node:
    """The same tree, moved under so many more binders. It lies under `binders` of its own."""
    if not by or node.depth <= binders:
        return node
    if node.head == "bound":
        return make("bound", value=node.value + by)
    binders += node.head == "family"
    return node.with_args([_lifted(arg, by, binders) for arg in node.args])


@remembered
def _bound(node: Node, index: Variable, binders: int) -> Node:
    """The tree, which lies under so many `binders`, with `index` bound by the next one out."""
    if node.head is index:
        return make("bound", value=binders)
    binders += node.head == "family"
    return node.with_args([_bound(a, index, binders) if index in a.free else a for a in node.args])


@remembered
def _opened(node: Node, index: Node, binders: int) -> Node:
    """The tree, which lies under so many `binders`, with `index` in place of the next one out."""
    if node.depth <= binders:
        return node
    if node.head == "bound":
        inner = node.value == binders
        return _lifted(index, binders, 0) if inner else make("bound", value=node.value - 1)
    binders += node.head == "family"
    return node.with_args([_opened(arg, index, binders) for arg in node.args])


def family(indices: Iterable[Variable], body: Node) -> Node:
    """The function that takes these indices to `body`, in which no binder is still open."""
    for index in reversed(tuple(indices)):
        body = make("family", index.sort, _bound(body, index, 0))
    return body


def at(function: Node, *indices: Node) -> Node:
    """The value of a family at these indices."""
    for index in indices:
        function = _opened(function.args[1], index, 0)
    return function


def substituted(node: Node, values: Mapping[Variable, Node]) -> Node:
    """Replace the variables all at once. One that takes indices is replaced by a family."""
    return _substituted(node, values, frozenset(values), {})


def _substituted(
    node: Node, values: Mapping[Variable, Node], names: frozenset[Variable], done: dict[Node, Node]
) -> Node:
    if names.isdisjoint(node.free):
        return node
    if node not in done:
        args = [_substituted(arg, values, names, done) for arg in node.args]
        value = values.get(node.head) if isinstance(node.head, Variable) else None
        done[node] = at(value, *args) if value else node.with_args(args)
    return done[node]


@remembered
def replaced(node: Node, old: Node, new: Node) -> Node:
    return new if node is old else node.with_args([replaced(arg, old, new) for arg in node.args])


def matches(
    pattern: Node, node: Node, holes: frozenset[Variable], found: dict[Variable, Node]
) -> bool:
    """Whether some values of the `holes`, which are added to `found`, make `pattern` the `node`."""
    if pattern.free.isdisjoint(holes):
        return pattern is node
    if isinstance(pattern.head, Variable) and pattern.head in holes:
        return not node.depth and found.setdefault(pattern.head, node) is node
    return (pattern.head, pattern.value) == (node.head, node.value) and all(
        matches(this, that, holes, found)
        for this, that in zip(pattern.args, node.args, strict=True)
    )


def in_order(variables: Iterable[Variable]) -> list[Variable]:
    return sorted(variables, key=lambda variable: (variable.rank, variable.sort.key))
