"""What an index ranges over: a finite set of any size, the stages, or the histories of draws."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar

from verigame.symbolic.indices import Index
from verigame.symbolic.notation import show
from verigame.symbolic.operators import histories, is_finite, origin
from verigame.symbolic.syntax import BIT, FINITE, STAGE, Node, Unproved, Variable, axes, make
from verigame.symbolic.terms import Operand, Term, term

_binding = ContextVar("binding", default=False)


def require_unbound(name: str) -> None:
    """What is declared under a binder seems to vary with its index, but would not."""
    if _binding.get():
        raise Unproved(f"{name} is declared inside each, sum or mean; declare a family outside")


class Axis:
    """Anything that can index an array. `sort` is its expression."""

    def __init__(self, sort: Node) -> None:
        self.sort = sort

    @property
    def first(self) -> Index:
        """Stage 0, the empty history, or one fixed element of a set: a `Vector`'s entry 0."""
        return Index(origin(self.sort))

    def element(self, name: str = "") -> Index:
        """One index, a variable of the theorem. A hypothesis on it says nothing of the others."""
        require_unbound("an element")
        return Index(Variable(name, self.sort)())

    def any(self, name: str = "") -> Index:
        """An index that stands for all. A statement that has it holds for every value."""
        return Index(Variable(name, self.sort, schematic=True)())

    def each(self, entry: Callable[[Index], Operand]) -> Term:
        """The array of `entry(i)`, with this as its first axis."""
        index, outside = self.any(), _binding.set(True)
        try:
            return term(entry(index)).over(index)
        finally:
            _binding.reset(outside)


class IndexSet(Axis):
    """A finite set of any size from 1 up. Two sets are unrelated, even if they share a `name`.

    `I * J` is the set of pairs.

    >>> (I := IndexSet("I")).size > 0
    True
    """

    def __init__(self, name: str | Node) -> None:
        super().__init__(Variable(name, FINITE)() if isinstance(name, str) else name)
        if not is_finite(self.sort):
            raise Unproved(f"{show(self.sort)} is not a finite set")

    def __mul__(self, other: IndexSet) -> IndexSet:
        if not isinstance(other, IndexSet):
            raise Unproved("only finite sets make a set of pairs")
        return IndexSet(make("Pairs", self.sort, other.sort))

    @property
    def size(self) -> Term:
        return Term(make("size", self.sort))

    @property
    def identity(self) -> Term:
        """The Kronecker delta, as a matrix: `identity[i, k]`; `identity[i]` is the vertex e_i."""
        sorts = self.sort, self.sort
        return Term(make("delta", self.sort, *(axis() for axis in axes(sorts))), sorts)

    def sum(self, entry: Callable[[Index], Operand]) -> Term:
        return self.each(entry).sum(axis=0)

    def mean(self, entry: Callable[[Index], Operand]) -> Term:
        return self.each(entry).mean(axis=0)


class Histories(Axis):
    """All finite sequences of `draws` from a set. A family on them depends only on the past.

    >>> Histories(IndexSet("I")).first.length == 0
    True
    """

    def __init__(self, draws: IndexSet) -> None:
        if not isinstance(draws, IndexSet):
            raise Unproved("the draws of a history come from a finite set")
        super().__init__(histories(draws.sort))
        self.draws = draws


class _Bits(IndexSet):
    """The set {0, 1}. The prover spells its sums out, and `value` gives an element's number."""

    no, yes = Index(make("no")), Index(make("yes"))


BITS = _Bits(BIT)
STAGES = Axis(STAGE)
"""The whole numbers 0, 1, 2, … Their indices have `next` and `value`."""
