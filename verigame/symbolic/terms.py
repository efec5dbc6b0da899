"""Typed terms: real numbers, and arrays of them whose axes are index sets of any size.

Terms combine as numpy arrays do (`+`, `*`, `@`, `.sum(axis)`, `.T`, broadcasting from the last
axis), but an axis only ever meets an axis of the same set. A term is always defined: a pole is
refused where it is written, before a product with 0 or a cancellation can hide it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from numbers import Rational
from typing import TypeAlias

import numpy as np
import sympy

from verigame.symbolic import syntax
from verigame.symbolic.intervals import enclosure
from verigame.symbolic.signs import defined, signs
from verigame.symbolic.syntax import Signs, Tree, Unproved, fresh

Operand: TypeAlias = "Term | int | Fraction"

_binding = ContextVar("binding", default=False)


def require_unbound(name: str) -> None:
    """What is declared under a binder seems to vary with its index, but would not."""
    if _binding.get():
        raise Unproved(f"{name} is declared inside each, sum or mean; declare a family outside")


@dataclass(frozen=True)
class Index:
    """One element of an index set, about which nothing else is known."""

    _tree: Tree


def _arithmetic(rule: Callable[[Tree, Tree], Tree]) -> Callable[[Term, Operand], Term]:
    def method(self: Term, other: Operand) -> Term:
        if isinstance(other, np.ndarray):
            return NotImplemented
        that = term(other)
        axes = max(self._axes, that._axes, key=len)
        axes = tuple(fresh(axis.args[0]) for axis in axes)
        u, v = (t._at(axes[len(axes) - len(t._axes) :]) for t in (self, that))
        return Term(rule(u, v), axes)

    return method


def _quotient(u: Tree, v: Tree) -> Tree:
    return u / v if v.is_Rational and v != 0 else u * defined(syntax.INVERSE(v))


def _comparison(relation: Callable[[int, int], bool]) -> Callable[[Term, object], bool]:
    def method(self: Term, other: object) -> bool:
        if isinstance(other, np.ndarray):
            return NotImplemented  # type: ignore[no-any-return]
        difference = self - term(other)
        answers = {relation(sign, 0) for sign in difference.signs()}
        if len(answers) != 1:
            raise Unproved(f"the sign of {difference} is not known")
        return answers.pop()

    return method


class Term:
    """A real quantity, or an array of them. A comparison is decided for certain, or it raises.

    Terms come from a `Proof`. `tree` is the expression, and `axes` are its free indices.

    >>> x = vg.symbolic.Proof().positive("x")
    >>> x**2 + 1 > 0
    True
    """

    def __init__(self, tree: Tree, axes: tuple[Tree, ...] = ()) -> None:
        self._tree, self._axes = tree, axes

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(lambda u, v: v - u)
    __truediv__, __rtruediv__ = _arithmetic(_quotient), _arithmetic(lambda u, v: _quotient(v, u))
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __iter__ = None
    _op_priority = 20  # Above sympy's, whose own arithmetic would cancel a pole.

    def __neg__(self) -> Term:
        return self * -1

    def __abs__(self) -> Term:
        return self.plus - self.minus

    def __pow__(self, power: int) -> Term:
        if not isinstance(power, int):
            raise Unproved(f"the exponent {power} is not whole; use sqrt, or exp and log")
        return 1 / self**-power if power < 0 else Term(self._tree**power, self._axes)

    def __matmul__(self, other: Term) -> Term:
        """The sum over the last axis of this term and the first of the other."""
        if not (self._axes and other._axes):
            raise Unproved("@ needs an axis on each side; use * for a scalar")
        left, right = self._fresh_axes(), other._fresh_axes()[1:]
        product = self._at(left) * other._at((left[-1], *right))
        return Term(product, left + right).sum(axis=len(left) - 1)

    def __getitem__(self, at: Index | tuple[Index, ...]) -> Term:
        first = tuple(index._tree for index in (at if isinstance(at, tuple) else (at,)))
        rest = self._fresh_axes()[len(first) :]
        return Term(self._at(first + rest), rest)

    def __bool__(self) -> bool:
        return self != 0

    def __float__(self) -> float:
        if self.free_symbols:
            raise Unproved(f"{self} is not a constant")
        return float(enclosure(self._tree))

    def __repr__(self) -> str:
        return syntax.show(self._tree)

    def _sympy_(self) -> Tree:
        """Lets shipped code call sympy's exp, log and sqrt on a scalar; `term` reads the result."""
        return self._at(())

    @property
    def free_symbols(self) -> frozenset[str]:
        """The names of its variables and index sets."""
        return frozenset(symbol.name for symbol in self._tree.free_symbols)

    @property
    def T(self) -> Term:
        return Term(self._tree, self._axes[::-1])

    @property
    def plus(self) -> Term:
        """The positive part max(u, 0), entry by entry."""
        return Term(syntax.PLUS(self._tree), self._axes)

    @property
    def minus(self) -> Term:
        """The negative part min(u, 0), so that u = u.plus + u.minus."""
        return -(-self).plus

    def sum(self, axis: int | None = None) -> Term:
        """The sum along one axis, or along all."""
        axes = self._fresh_axes()
        bound = axes if axis is None else (axes[axis],)
        tree = syntax.SUM(self._at(axes), *bound) if bound else self._tree
        return Term(tree, tuple(index for index in axes if index not in bound))

    def mean(self, axis: int | None = None) -> Term:
        axes = self._axes if axis is None else (self._axes[axis],)
        return self.sum(axis) / Term(sympy.Mul(*(index.args[0] for index in axes)))

    def norm2(self) -> Term:
        """The squared Euclidean norm, over all axes."""
        return (self**2).sum()

    def exp(self) -> Term:
        return Term(syntax.EXP(self._tree), self._axes)

    def log(self) -> Term:
        return Term(defined(syntax.LOG(self._tree)), self._axes)

    def sqrt(self) -> Term:
        if self._tree.is_Rational and (root := sympy.sqrt(self._tree)).is_Rational:
            return Term(root, self._axes)
        return Term(defined(syntax.SQRT(self._tree)), self._axes)

    def diff(self, variable: Term) -> Term:
        """The derivative in a scalar variable. A gradient is `f(x + t * v).diff(t).subs(t, 0)`."""
        return Term(defined(syntax.derivative(self._tree, variable._as_variable())), self._axes)

    def subs(self, variable: Term, value: Operand) -> Term:
        """The term at another value of a scalar variable. What was known of that one is dropped."""
        old, new = variable._as_variable(), term(value)._at(())
        if not signs(new) <= signs(old):
            raise Unproved(f"{value} is not shown to be a possible value of {variable}")
        tree = self._tree.replace(
            lambda u: u.func == syntax.KNOWN and u.has(old), lambda u: u.args[0]
        )
        for part in tree.atoms(syntax.INVERSE, syntax.LOG, syntax.SQRT):
            defined(part.xreplace({old: new}))
        return Term(tree.xreplace({old: new}), self._axes)

    def signs(self) -> Signs:
        """The signs, among -1, 0 and 1, that the prover cannot rule out for some entry."""
        return signs(self._tree)

    def _as_variable(self) -> Tree:
        if not self._tree.is_Symbol or self._tree.is_integer:
            raise Unproved(f"{self} is not a real scalar variable")
        return self._tree

    def _fresh_axes(self) -> tuple[Tree, ...]:
        return tuple(fresh(axis.args[0]) for axis in self._axes)

    def _at(self, indices: tuple[Tree, ...]) -> Tree:
        mine, given = ([index.args[0] for index in group] for group in (self._axes, indices))
        if mine != given:
            sets = [", ".join(size.name for size in sizes) for sizes in (mine, given)]
            raise Unproved(f"{self} has the axes ({sets[0]}), but is used with ({sets[1]})")
        return self._tree.xreplace(dict(zip(self._axes, indices, strict=True)))


class IndexSet:
    """A finite set of any size from 1 up. Two sets are unrelated, even if they share a name.

    `name` serves only for printing.

    >>> (I := IndexSet("I")).size > 0
    True
    """

    def __init__(self, name: str) -> None:
        self._size = sympy.Dummy(name, positive=True, integer=True)

    @property
    def size(self) -> Term:
        return Term(self._size)

    @property
    def identity(self) -> Term:
        """The Kronecker delta, as a matrix: `identity[i, k]`; `identity[i]` is the vertex e_i."""
        axes = fresh(self._size), fresh(self._size)
        return Term(syntax.DELTA(*axes), axes)

    @cached_property
    def first(self) -> Index:
        """One fixed element, which code that runs on a `Vector` calls entry 0."""
        return Index(fresh(self._size))

    def element(self) -> Index:
        require_unbound("an element")
        return Index(fresh(self._size))

    def each(self, entry: Callable[[Index], Operand]) -> Term:
        """The array of `entry(i)`, with this set as its first axis."""
        index, axis, outside = Index(fresh(self._size)), fresh(self._size), _binding.set(True)
        try:
            body = term(entry(index))
        finally:
            _binding.reset(outside)
        return Term(body._tree.xreplace({index._tree: axis}), (axis, *body._axes))

    def sum(self, entry: Callable[[Index], Operand]) -> Term:
        return self.each(entry).sum(axis=0)

    def mean(self, entry: Callable[[Index], Operand]) -> Term:
        return self.each(entry).mean(axis=0)


def term(value: object) -> Term:
    """A whole number, a Fraction or a plain sympy expression as a term. Floats are refused."""
    if isinstance(value, Term):
        return value
    if isinstance(value, sympy.Basic):
        return Term(defined(syntax.adopt(value)))
    if isinstance(value, Rational):
        return Term(sympy.Rational(int(value.numerator), int(value.denominator)))
    raise Unproved(f"{value!r} is not exact; give an int, a Fraction or a term")


def exp(value: Operand) -> Term:
    """e to the power `value`, as a term.

    >>> exp(1) < 3
    True
    """
    return term(value).exp()


def log(value: Operand) -> Term:
    """The natural logarithm of `value`, which must be known to be positive.

    >>> log(3) > 1
    True
    """
    return term(value).log()


def sqrt(value: Operand) -> Term:
    """The square root of `value`, which must be known not to be negative.

    >>> sqrt(Fraction(9, 4))
    3/2
    """
    return term(value).sqrt()


PI = Term(sympy.pi)
