"""Why the prover believes what it does: each move names a lemma of the Lean prelude.

A reason is a tuple of that name and the lemma's arguments, which are nodes, signs, whole numbers
and other reasons. Python decides with no help from Lean; reasons only let its kernel check again.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from verigame.symbolic.syntax import Node, Variable

Reason: TypeAlias = tuple[Any, ...]
Signs: TypeAlias = frozenset[int]
"""The signs, among -1, 0 and 1, that a quantity may take."""

NULL, POSITIVE, NEGATIVE = frozenset({0}), frozenset({1}), frozenset({-1})
NONNEGATIVE, NONPOSITIVE, NONZERO = NULL | POSITIVE, NULL | NEGATIVE, POSITIVE | NEGATIVE
ANY = NULL | NONZERO

COMPUTED: Reason = ("computed",)
"""A side condition on signs or whole numbers, which the kernel evaluates."""


def for_every(indices: Iterable[Variable], reason: Reason | Node) -> Any:
    """The reason, or the quantity, as a function of these indices."""
    for index in reversed(tuple(indices)):
        reason = ("function", index, reason)
    return reason


def applied(reason: Reason, *arguments: Node | Reason) -> Reason:
    return ("applied", reason, *arguments) if arguments else reason


class Equation(NamedTuple):
    left: Node
    right: Node
    reason: Reason

    def then(self, following: Equation) -> Equation:
        if self.left is self.right:
            return following
        if following.left is following.right:
            return self
        ends = self.left, self.right, following.right
        return Equation(self.left, following.right, ("chain", *ends, self.reason, following.reason))

    def reversed(self) -> Equation:
        return Equation(self.right, self.left, ("turn", *self))


def by_definition(left: Node, right: Node | None = None) -> Equation:
    return Equation(left, right or left, ("same", left))


def by_parts(node: Node, parts: list[Equation]) -> Equation:
    """An arithmetic operation on equal operands."""
    right = node.with_args([part.right for part in parts])
    if right is node:
        return by_definition(node)
    exponent = [node.value] * (node.head == "pow")
    return Equation(node, right, (f"{node.head}_congr", *exponent, *chain(*parts)))


class Sign(NamedTuple):
    """`node` has one of these `signs`."""

    signs: Signs
    node: Node
    reason: Reason

    def meet(self, other: Sign) -> Sign:
        if self.signs <= other.signs:
            return self
        if other.signs <= self.signs:
            return other
        both = self.signs & other.signs
        return Sign(
            both, self.node, ("sign_meet", both, *self, other.signs, other.reason, COMPUTED)
        )

    def within(self, signs: Signs) -> Reason:
        """The reason for a wider set of signs."""
        return self.reason if signs == self.signs else ("sign_widen", signs, *self, COMPUTED)

    def moved(self, equation: Equation) -> Sign:
        """The same signs for the left side of an equation whose right side is this node."""
        if equation.left is self.node:
            return self
        return Sign(
            self.signs, equation.left, ("sign_of_equal", self.signs, *equation, self.reason)
        )


def unknown(node: Node) -> Sign:
    return Sign(ANY, node, ("sign_any", node))
