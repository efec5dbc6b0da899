"""Vectors of any length, on which strategies written with `verigame.numerics` run unchanged."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from verigame.symbolic.normal import vanishes
from verigame.symbolic.proof import Proof
from verigame.symbolic.syntax import Unproved
from verigame.symbolic.terms import Index, IndexSet, Operand, Term, term


class _Every(Index):
    """The index of a loop whose steps are independent: what it writes, it writes everywhere."""


class Vector:
    """An array with one entry for each element of `over`. `term` is its present value.

    It belongs to `proof`, and starts at `value`. Code branches on a sum only if its sign is plain,
    or is given by one of the `facts`.

    >>> from verigame.numerics import add_scaled
    >>> p = Proof()
    >>> (I,) = p.sets("I")
    >>> u = p.real("u", I)
    >>> doubled = add_scaled(Vector(p, I, u), Vector(p, I, u), 1)
    >>> fact = p.equal(doubled.term, 2 * u)
    """

    def __init__(
        self, proof: Proof, over: IndexSet, value: Operand = 0, facts: Sequence[Term] = ()
    ) -> None:
        self._proof, self._over, self._facts = proof, over, facts
        self.term = over.each(lambda i: 0) + value

    def __getitem__(self, at: Index | int) -> Term:
        return self.term[self._element(at)]

    def __setitem__(self, at: Index | int, value: Operand) -> None:
        if isinstance(at, _Every):
            tree = term(value)._tree
            self.term = self._over.each(lambda i: Term(tree.xreplace({at._tree: i._tree})))
        else:
            self.term = self.term + self._over.identity[self._element(at)] * (value - self[at])

    def _element(self, at: Index | int) -> Index:
        if isinstance(at, Index):
            return at
        if at != 0:
            raise Unproved(f"a vector of any length need not have an entry {at}")
        return self._over.first

    def indices(self) -> Iterator[Index]:
        yield _Every(self._over.element()._tree)

    def size(self) -> Term:
        return self._over.size

    def total(self) -> Term:
        total = self.term.sum()
        return next((fact for fact in self._facts if vanishes((fact - total)._tree)), total)

    def dot(self, other: Vector) -> Term:
        return self.term @ other.term

    def largest(self) -> Term:
        """A new variable: what is proved for every number holds for the maximum."""
        return self._proof.real("max")
