"""Proofs for every size: declare variables, assume hypotheses, then establish each step.

A hypothesis or an established step is returned as a *fact*: a term whose sign the prover knows.
Multiply and sum facts to justify later steps. A fact that is plainly false is refused, but the
prover does not search for a contradiction among assumptions: a reader must check their list.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
import sympy

from verigame.model.numbers import Exact
from verigame.symbolic.normal import normal, vanishes
from verigame.symbolic.syntax import (
    ENTRY,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Signs,
    Unproved,
    fresh,
    known,
    show,
)
from verigame.symbolic.terms import IndexSet, Operand, Term, require_unbound, term

Domain: TypeAlias = Literal["real", "nonnegative", "positive"]


class Proof:
    """One proof. Every method that establishes something raises `Unproved` if it cannot.

    >>> x, y = (p := Proof()).real("x"), p.real("y")
    >>> fact = p.at_most(2 * x * y, x**2 + y**2, slack=(x - y) ** 2)
    """

    def __init__(self) -> None:
        self.assumptions: list[str] = []
        self.steps = 0

    def sets(self, names: str) -> list[IndexSet]:
        """Non-empty index sets of any size: `I, J = p.sets("I J")`."""
        return [IndexSet(name) for name in names.split()]

    def real(self, name: str, *axes: IndexSet) -> Term:
        """A new variable: a scalar, or a family with one index in each of `axes`."""
        return _variable(name, axes, "real")

    def nonnegative(self, name: str, *axes: IndexSet) -> Term:
        return _variable(name, axes, "nonnegative")

    def positive(self, name: str, *axes: IndexSet) -> Term:
        return _variable(name, axes, "positive")

    def law(self, name: str, over: IndexSet) -> Term:
        """Any law on a set, written w / Σw so that its sum is 1 with no hypothesis to cite."""
        weights = self.nonnegative(name, over)
        return weights / _fact(weights.sum(), POSITIVE)

    def array(self, name: str, *shape: int, domain: Domain = "real") -> Exact:
        """A numpy array of new scalar variables, on which shipped code can run."""
        entries = [_variable(f"{name}{list(at)}", (), domain) for at in np.ndindex(shape)]
        return np.fromiter(entries, object).reshape(shape)

    def assume_equal(self, left: Operand, right: Operand) -> Term:
        """Assume left = right, entry by entry. The fact is left − right = 0."""
        self.assumptions.append(f"{left} = {right}")
        return _fact(term(left) - right, ZERO)

    def assume_at_most(self, left: Operand, right: Operand, strict: bool = False) -> Term:
        """Assume left ≤ right, entry by entry. The fact is right − left ≥ 0 (> 0 if strict)."""
        self.assumptions.append(f"{left} {'<' if strict else '≤'} {right}")
        return _fact(term(right) - left, POSITIVE if strict else NONNEGATIVE)

    def equal(self, left: object, right: object, using: Operand = 0) -> Term:
        """Establish left = right: their difference is `using`, a sum of multiples of equalities."""
        difference = term(left) - term(right)
        if term(using).signs() != ZERO:
            raise Unproved(f"{using} is not a sum of multiples of equalities")
        rest = (difference - using)._tree
        if not vanishes(rest):
            raise Unproved(f"the two sides differ by {show(normal(rest))}")
        self.steps += 1
        return _fact(difference, ZERO)

    def all_equal(self, left: object, right: object) -> None:
        """Establish that two numpy arrays of terms, of one shape, are equal."""
        these, those = np.asarray(left, object), np.asarray(right, object)
        if these.shape != those.shape:
            raise Unproved(f"the shapes {these.shape} and {those.shape} differ")
        for this, that in zip(these.flat, those.flat, strict=True):
            self.equal(this, that)

    def at_most(
        self, left: object, right: object, slack: Operand = 0, strict: bool = False
    ) -> Term:
        """Establish left ≤ right (or <), and return the fact right − left ≥ 0 (or > 0).

        `slack` is made of squares, facts and non-negative variables by sums and products. What
        right − left − slack leaves must be 0, or plainly non-negative once factored.
        """
        difference = term(right) - term(left)
        given, rest = term(slack).signs(), difference - slack
        if not given <= NONNEGATIVE:
            raise Unproved(f"the slack {slack} is not shown to be non-negative")
        left_over = ZERO if vanishes(rest._tree) else rest.signs()
        if not left_over <= NONNEGATIVE or (strict and POSITIVE not in (given, left_over)):
            wanted = "positive" if strict else "non-negative"
            raise Unproved(f"the slack leaves {show(normal(rest._tree))}, not shown to be {wanted}")
        self.steps += 1
        return _fact(difference, POSITIVE if strict else NONNEGATIVE)

    def induction(
        self,
        first: Operand,
        step: Callable[[Term, Term], Operand],
        bound: Callable[[Term], Operand],
        start: int = 1,
    ) -> None:
        """Establish u_n ≤ bound(n) for n ≥ start, given u_start ≤ first, u_{n+1} ≤ step(n, u_n).

        The step must take any value below bound(n) to one below bound(n + 1).
        """
        n = self.nonnegative(f"(n − {start})") + start
        self.at_most(first, bound(term(start)))
        self.at_most(step(n, bound(n) - self.nonnegative("gap")), bound(n + 1))


def _variable(name: str, axes: tuple[IndexSet, ...], domain: Domain) -> Term:
    require_unbound(name)
    symbol = sympy.Dummy(name, **{domain: True})
    indices = tuple(fresh(axis._size) for axis in axes)
    return Term(ENTRY(symbol, *indices) if axes else symbol, indices)


def _fact(value: Term, signs: Signs) -> Term:
    if not value.signs() & signs:
        raise Unproved(
            f"the assumptions are contradictory: they give {value} a sign it cannot have"
        )
    return Term(known(value._tree, signs), value._axes)
