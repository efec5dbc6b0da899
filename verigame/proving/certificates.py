"""The justification of one step, as a term for Lean's kernel. `Replay.lean` reads the format."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

from verigame.errors import VerigameError
from verigame.symbolic import polynomials
from verigame.symbolic.operators import origin, sort_of
from verigame.symbolic.polynomials import ARITHMETIC, read, written
from verigame.symbolic.reasons import Equation, Reason
from verigame.symbolic.syntax import REAL, ZERO, Node, Variable, add, make, mul, sub
from verigame.symbolic.theorems import Statement, Theorem


class Unexportable(VerigameError):
    """The proof has a step for which there is no Lean term."""


_BY_INTERVALS = "it bounds a constant by interval arithmetic, which Lean's kernel cannot replay"


class Certificate:
    """A table of Lean terms, each written once. `local` gives the names that are in scope."""

    def __init__(self, local: Mapping[Any, str], constant: Callable[[Theorem], str]) -> None:
        self._local, self._constant = local, constant
        self._entries: dict[tuple[Any, ...], int] = {}
        self._done: dict[int, tuple[object, int]] = {}
        self._indices: dict[Variable, int] = {}

    def line(self, reason: Reason) -> str:
        """The reason as one line of JSON. An index that it leaves open may take any value."""
        term = self._argument(reason)
        for index, place in list(self._indices.items()):
            term = self._add("replace", place, self._argument(origin(index.sort)), term)
        self._add("apply", term)
        return json.dumps([*self._entries], ensure_ascii=False, separators=(",", ":"))

    def _add(self, *entry: Any) -> int:
        return self._entries.setdefault(entry, len(self._entries))

    def _call(self, name: str, *places: int) -> int:
        head = self._add("constant", name if "." in name else f"Verigame.{name}")
        return self._add("apply", head, *places) if places else head

    def _argument(self, item: Any) -> int:
        if isinstance(item, int):
            return self._add("number", str(item))
        if isinstance(item, frozenset):
            flags = (self._call(f"Bool.{str(sign in item).lower()}") for sign in (-1, 0, 1))
            return self._call("Verigame.Signs.mk", *flags)
        if id(item) not in self._done:  # The item is kept, so that its id stays its own.
            place = self._node(item) if isinstance(item, Node) else self._reason(*item)
            self._done[id(item)] = item, place
        return self._done[id(item)][1]

    def _variable(self, variable: Variable) -> int:
        if variable in self._local:
            return self._add("local", self._local[variable].strip("«»"))
        if variable not in self._indices:
            self._indices[variable] = self._add("index", len(self._indices))
        return self._indices[variable]

    def _type(self, sort: Node) -> int:
        if sort.head == "type_of":
            (value,) = sort.args
            if value.head != "family":
                return self._type(sort_of(value) if value.is_index else REAL)
            result = self._type(make("type_of", value.args[1]))
            return self._add("arrow", self._type(value.args[0]), result)
        if sort is REAL:
            return self._call("Verigame.Reals.Carrier")
        if sort.head == "Nat":
            return self._add("constant", "Nat")
        if sort.head == "History":
            return self._call("History", *map(self._argument, sort.args))
        return self._call("Verigame.Finite.Elem", self._argument(sort))

    def _node(self, node: Node) -> int:
        match node.head:
            case Variable() as variable:
                head = self._variable(variable)
                return (
                    self._add("apply", head, *map(self._argument, node.args)) if node.args else head
                )
            case "type_of" | "ℝ":
                return self._type(node)
            case "bound":
                return self._add("bound", node.value)
            case "family":
                return self._add("family", self._type(node.args[0]), self._argument(node.args[1]))
            case "pi":
                raise Unexportable("it speaks of π, which the Lean prelude does not have")
        return self._operation("", node, self._argument)

    def _operation(self, space: str, node: Node, operand: Callable[[Node], int]) -> int:
        if node.head == "number":
            p, q = (self._argument(int(k)) for k in (node.value.p, node.value.q))
            whole = node.value.q == 1
            return self._call(f"{space}whole", p) if whole else self._call(f"{space}ratio", p, q)
        exponent = [self._argument(node.value)] if node.head == "pow" else []
        return self._call(f"{space}{node.head}", *map(operand, node.args), *exponent)

    def _reason(self, name: str, *rest: Any) -> int:
        match name, rest:
            case "function", (index, body):
                parts = self._variable(index), self._type(index.sort), self._argument(body)
                return self._add("function", *parts)
            case "applied", _:
                return self._add("apply", *map(self._argument, rest))
            case "fact", (Statement() as statement,):
                return self._add("local", self._local[statement])
            case "theorem", (Theorem() as theorem,):
                if theorem.source == "citation":
                    return self._add("local", self._local[theorem])
                cited = (self._add("local", self._local[result]) for result in theorem.citations)
                return self._call(self._constant(theorem), *cited)
            case "algebra", (left, right, inverses):
                return self._argument(_cleared(left, right, inverses))
            case "identity", (left, right):
                return self._identity(left, right)
            case "intervals", _:
                raise Unexportable(_BY_INTERVALS)
        return self._call(name, *map(self._argument, rest))

    def _identity(self, left: Node, right: Node) -> int:
        """Two polynomials in the same atoms, which the kernel multiplies out and compares."""
        atoms: dict[Node, int] = {}

        def formula(node: Node) -> int:
            if node.head in ARITHMETIC:
                return self._operation("Verigame.Formula.", node, formula)
            place = self._argument(atoms.setdefault(node, len(atoms)))
            return self._call("Verigame.Formula.atom", place)

        def tree(items: list[Node], start: int) -> int:
            if len(items) == 1:
                return self._call("Lean.RArray.leaf", self._type(REAL), self._argument(items[0]))
            half = len(items) // 2
            halves = tree(items[:half], start), tree(items[half:], start + half)
            return self._call(
                "Lean.RArray.branch", self._type(REAL), self._argument(start + half), *halves
            )

        sides = formula(left), formula(right)
        return self._call("identity", tree([*atoms] or [ZERO], 0), *sides, self._add("evaluated"))


def _cleared(left: Node, right: Node, inverses: Mapping[Node, Reason]) -> Reason:
    """Reduce an identity of rational functions to polynomial ones, by clearing denominators.

    To the kernel 1/f is one more atom. Since f ≠ 0, a difference a + b/f is 0 if a·f + b is, and
    this is repeated until the polynomial vanishes.
    """
    difference, steps = sub(left, right), []
    while polynomial := read(difference, cancel=False):
        atoms = (atom for powers in polynomial for atom, _ in powers if atom.head == "inv")
        inverse = min(atoms, key=lambda atom: atom.key)
        divided = {m: c for m, c in polynomial.items() if inverse in dict(m)}
        a = written({m: c for m, c in polynomial.items() if m not in divided})
        b = written(polynomials.product(divided, polynomials.monomial([(inverse, -1)])))
        steps.append((difference, inverse.args[0], a, b))
        difference = add(mul(a, inverse.args[0]), b)
    if not steps:
        return ("identity", left, right)
    vanishes = Equation(difference, ZERO, ("identity", difference, ZERO))
    for difference, f, a, b in reversed(steps):
        parts = add(a, mul(b, make("inv", f)))
        regrouped = Equation(difference, parts, ("identity", difference, parts))
        vanishes = regrouped.then(
            Equation(parts, ZERO, ("cleared", f, a, b, inverses[f], vanishes.reason))
        )
    return ("of_difference", left, right, vanishes.reason)
