"""Typed terms: real numbers, and arrays of them whose axes are index sets of any size.

Terms combine as numpy arrays do (`+`, `*`, `@`, `.sum(axis)`, `.T`, broadcasting from the last
axis), but an axis only ever meets an axis of the same set. A pole is refused where it is written.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias

import numpy as np

from verigame.symbolic import syntax
from verigame.symbolic.constants import constant
from verigame.symbolic.derivatives import derivative
from verigame.symbolic.domains import defined
from verigame.symbolic.indices import Index
from verigame.symbolic.normal import Normaliser
from verigame.symbolic.notation import show
from verigame.symbolic.operators import is_finite, total
from verigame.symbolic.reasons import Signs
from verigame.symbolic.syntax import REAL, Node, Unproved, Variable, family, make, substituted

Operand: TypeAlias = "Term | int | Fraction"


def _arithmetic(head: str, reflected: bool = False) -> Callable[[Term, Operand], Term]:
    def method(self: Term, other: Operand) -> Term:
        if isinstance(other, np.ndarray):
            return NotImplemented
        return apply(head, other, self) if reflected else apply(head, self, other)

    return method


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

    Terms come from a `Proof`, whose facts are their `context`. `node` is the expression of one
    entry, and `sorts` are the sets of its axes.

    >>> x = vg.symbolic.Proof().positive("x")
    >>> x**2 + 1 > 0
    True
    """

    def __init__(
        self, node: Node, sorts: Sequence[Node] = (), context: Normaliser | None = None
    ) -> None:
        self.node, self.sorts, self.context = node, tuple(sorts), context

    __add__, __radd__ = _arithmetic("add"), _arithmetic("add", reflected=True)
    __sub__, __rsub__ = _arithmetic("sub"), _arithmetic("sub", reflected=True)
    __mul__, __rmul__ = _arithmetic("mul"), _arithmetic("mul", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("div"), _arithmetic("div", reflected=True)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __iter__ = None
    _op_priority = 20  # Above sympy's, so that its exact constants become terms.

    def __neg__(self) -> Term:
        return apply("neg", self)

    def __abs__(self) -> Term:
        return apply("abs", self)

    def __pow__(self, power: int) -> Term:
        if not isinstance(power, int):
            raise Unproved(f"the exponent {power} is not whole; use sqrt, or exp and log")
        if power < 0:
            return 1 / self**-power
        return Term(syntax.power(self.node, int(power)), self.sorts, self.context)

    def __matmul__(self, other: Term) -> Term:
        """numpy's product: along the last axis of this term, and the last but one of the other."""
        if not (self.sorts and isinstance(other, Term) and other.sorts):
            raise Unproved("@ needs an axis on each side; use * for a scalar")
        shared, rows = _fresh(self.sorts[-1:]), _fresh(self.sorts[-2:-1])
        columns = _fresh(other.sorts[1:][-1:])
        batch = _fresh(max(self.sorts[:-2], other.sorts[:-2], key=len))
        left = self._entry((*batch, *rows, *shared)[-len(self.sorts) :])
        right = other._entry((*batch, *shared, *columns)[-len(other.sorts) :])
        return (left * right)._with_axes((*batch, *rows, *columns, *shared)).sum(axis=-1)

    def weigh(self, other: Term) -> Term:
        """Σ_i self[i]·other[i], where `other` may have any further axes."""
        (i,) = _fresh(self.sorts[:1] or [syntax.BIT])
        return (self._entry([i]) * other[Index(i())])._with_axes([i]).sum(axis=0)

    def __getitem__(self, at: Index | tuple[Index, ...]) -> Term:
        indices = at if isinstance(at, tuple) else (at,)
        if len(indices) > len(self.sorts) or not all(isinstance(i, Index) for i in indices):
            raise Unproved(f"{self} has {len(self.sorts)} axes; give an index for each, at most")
        values = {axis: i.of(axis.sort) for axis, i in zip(self.axes, indices, strict=False)}
        return Term(substituted(self.node, values), self.sorts[len(indices) :], self.context)

    def __bool__(self) -> bool:
        return self != 0

    def _inexact(self) -> NoReturn:
        raise Unproved(f"{self} must stay exact; use exp, log and sqrt of verigame.symbolic")

    __float__ = _sympy_ = _inexact

    def __array__(self, *_: object, **__: object) -> Any:
        if self.sorts:
            raise Unproved(f"numpy would take the array {self} for one number; use its methods")
        return np.fromiter([self], object).reshape(())

    def __repr__(self) -> str:
        return show(self.node)

    @property
    def axes(self) -> tuple[Variable, ...]:
        return syntax.axes(self.sorts)

    @property
    def free_symbols(self) -> frozenset[str]:
        """The names of its variables and index sets."""
        return frozenset(variable.name for variable in self.node.free if variable.name)

    @property
    def T(self) -> Term:
        indices = _fresh(self.sorts)
        return self._entry(indices)._with_axes(indices[::-1])

    @property
    def plus(self) -> Term:
        """The positive part max(u, 0), entry by entry."""
        return apply("plus", self)

    @property
    def minus(self) -> Term:
        """The negative part min(u, 0), so that u = u.plus + u.minus."""
        return apply("minus", self)

    def sum(self, axis: int | None = None) -> Term:
        """The sum along one axis, or along all."""
        return self._folded(axis, lambda i, body: total(make("all", i.sort), i, body))

    def mean(self, axis: int | None = None) -> Term:
        result = self.sum(axis)
        for sort in self.sorts if axis is None else [self.sorts[axis]]:
            result = result / Term(make("size", sort))
        return result

    def max(self, axis: int | None = None) -> Term:
        """The largest entry along one axis, or along all."""
        return self._folded(axis, lambda i, body: make("greatest", i.sort, family([i], body)))

    def min(self, axis: int | None = None) -> Term:
        return self._folded(axis, lambda i, body: make("least", i.sort, family([i], body)))

    def norm2(self) -> Term:
        """The squared Euclidean norm, over all axes."""
        return (self**2).sum()

    def exp(self) -> Term:
        return apply("exp", self)

    def log(self) -> Term:
        return apply("log", self)

    def sqrt(self) -> Term:
        return apply("sqrt", self)

    def over(self, *indices: Index) -> Term:
        """The array of this term's values, with these indices as its first axes."""
        if not all(isinstance(index, Index) for index in indices):
            raise Unproved("only an index, from `any` or `element`, can become an axis")
        return self._with_axes([_variable(index.node) for index in indices])

    def subs(self, old: Term | Index, new: Operand | Index) -> Term:
        """The term with another value for an index, or for a scalar variable.

        It does not look inside the names that `define` and `recursion` give.
        """
        variable = _variable(old.node)
        if isinstance(new, Index):
            return Term(substituted(self.node, {variable: new.of(variable.sort)}), *self._frame)
        if variable.sort is not REAL or (value := term(new)).sorts:
            raise Unproved(f"{new} cannot stand for {old}")
        node = substituted(self.node, {variable: value.node})
        return Term(node, self.sorts, shared_context(self, value))._defined()

    def diff(self, variable: Term) -> Term:
        """The formula of the derivative in a scalar variable. Theorems speak of that formula.

        A name that `define` or `recursion` gives counts as a constant.
        """
        return Term(derivative(self.node, _variable(variable.node)), *self._frame)._defined()

    def signs(self) -> Signs:
        """The signs, among -1, 0 and 1, that the prover cannot rule out for some entry."""
        return (self.context or Normaliser()).sign(self.node).signs

    @property
    def _frame(self) -> tuple[tuple[Node, ...], Normaliser | None]:
        return self.sorts, self.context

    def _defined(self) -> Term:
        # A term made of indices alone belongs to no proof yet. It is checked when it is stated.
        if self.context or not self.node.free:
            defined(self.context or Normaliser(), self.node)
        return self

    def _entry(self, indices: Sequence[Variable]) -> Term:
        require_axes(self, [index.sort for index in indices], whole=True)
        return self[tuple(Index(index()) for index in indices)]

    def _with_axes(self, indices: Sequence[Variable]) -> Term:
        if len(set(indices)) < len(indices):
            raise Unproved("one index cannot make two axes")
        sorts = (*(index.sort for index in indices), *self.sorts)
        values = {index: axis() for index, axis in zip(indices, syntax.axes(sorts), strict=False)}
        return Term(substituted(self.node, values), sorts, self.context)

    def _folded(self, axis: int | None, fold: Callable[[Variable, Node], Node]) -> Term:
        indices = _fresh(self.sorts)
        if axis is not None and not -len(indices) <= axis < len(indices):
            raise Unproved(f"{self} has {len(indices)} axes, so none is axis {axis}")
        bound, node = indices if axis is None else [indices[axis]], self._entry(indices).node
        for index in reversed(bound):
            if not is_finite(index.sort):
                raise Unproved(f"{self} has infinitely many entries along {show(index.sort)}")
            node = fold(index, node)
        return Term(node, (), self.context)._with_axes([i for i in indices if i not in bound])


def _fresh(sorts: Sequence[Node]) -> list[Variable]:
    return [Variable("", sort, schematic=True) for sort in sorts]


def _variable(node: Node) -> Variable:
    if not isinstance(node.head, Variable) or node.args:
        raise Unproved(f"{show(node)} is not a variable")
    return node.head


def require_axes(value: Term, sorts: Sequence[Node], whole: bool = False) -> None:
    """Refuse a term whose axes are not the last of these, or not the `whole` of them."""
    if value.sorts != tuple(sorts)[0 if whole else max(len(sorts) - len(value.sorts), 0) :]:
        own, wanted = (", ".join(map(show, group)) for group in (value.sorts, sorts))
        raise Unproved(f"{value} has the axes ({own}), but is used with ({wanted})")


def shared_context(*terms: Term) -> Normaliser | None:
    contexts = {t.context for t in terms if t.context}
    if len(contexts) > 1:
        raise Unproved("these terms belong to different proofs; carry a result over with `use`")
    return next(iter(contexts), None)


def apply(head: str, *operands: object) -> Term:
    """An operator, entry by entry."""
    terms = [term(operand) for operand in operands]
    sorts = max((t.sorts for t in terms), key=len)
    for t in terms:
        require_axes(t, sorts)
    result = Term(make(head, *(t.node for t in terms)), sorts, shared_context(*terms))
    return result._defined() if head in ("div", "log", "sqrt") else result


def term(value: object) -> Term:
    """`value`, a whole number, a Fraction or an exact sympy constant, as a term. No float is one.

    >>> term(Fraction(1, 2)) + 1
    1/2 + 1
    """
    return value if isinstance(value, Term) else Term(constant(value))._defined()
