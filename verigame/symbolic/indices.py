"""Indices: elements of finite sets, stages and histories. Python code cannot branch on one."""

from __future__ import annotations

from typing import TYPE_CHECKING, NoReturn

from verigame.symbolic.notation import Notation, show
from verigame.symbolic.operators import is_finite, sort_of
from verigame.symbolic.syntax import BIT, STAGE, Node, Unproved, Variable, make, substituted

if TYPE_CHECKING:
    from verigame.symbolic.terms import Term


class Index:
    """An element of a set, a stage or a history. `node` is its expression.

    Two indices may or may not be equal, so comparing or hashing one raises. Write
    `I.identity[i, k]` for the number that is 1 if they are equal and 0 if not.

    >>> from verigame.symbolic import BITS, Histories
    >>> h = Histories(BITS).any()
    >>> h.then(BITS.yes).length == h.length + 1
    True
    """

    def __init__(self, node: Node) -> None:
        self.node = node

    def _refuse(self, *_: object) -> NoReturn:
        raise Unproved("code cannot branch on an index; I.identity[i, k] is 1 if i = k, else 0")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __hash__ = __bool__ = __index__ = _refuse

    def __repr__(self) -> str:
        return "an index"

    def of(self, sort: Node) -> Node:
        """Its expression, where an index of this sort is wanted."""
        if sort_of(self.node) is not sort:
            own, wanted = map(Notation(both := [sort_of(self.node), sort]), both)
            raise Unproved(f"an index of {own} is used where the axes need one of {wanted}")
        return self.node

    def subs(self, old: Index, new: Index) -> Index:
        """This index, which depends on the variable `old`, at another value of it."""
        if not isinstance(variable := old.node.head, Variable) or old.node.args:
            raise Unproved(f"{show(old.node)} is not a variable")
        return Index(substituted(self.node, {variable: new.of(variable.sort)}))

    def _sets(self, head: str, kind: str) -> tuple[Node, ...]:
        if sort_of(self.node).head != head:
            raise Unproved(f"an index of {show(sort_of(self.node))} is not {kind}")
        return sort_of(self.node).args

    def then(self, *draws: Index) -> Index:
        """This history and one more draw. Give a pair whole, or by its parts."""
        (over,) = self._sets("History", "a history")
        return Index(make("extend", over, self.node, pair(*draws).of(over)))

    @property
    def stage(self) -> Index:
        """The number of draws in this history, as an index of `STAGES`."""
        return Index(make("length", *self._sets("History", "a history"), self.node))

    @property
    def length(self) -> Term:
        """The number of draws in this history, as a real number."""
        return self.stage.value

    @property
    def next(self) -> Index:
        """The stage after this one."""
        return Index(make("next", self.of(STAGE)))

    @property
    def value(self) -> Term:
        """This stage, or this element of `BITS`, as a real number."""
        from verigame.symbolic.terms import Term

        bit = sort_of(self.node) is BIT
        return Term(make("bit", self.node) if bit else make("real", self.of(STAGE)))

    @property
    def parts(self) -> tuple[Index, Index]:
        """The two elements of this pair."""
        sets = self._sets("Pairs", "a pair")
        return Index(make("left", *sets, self.node)), Index(make("right", *sets, self.node))


def pair(*indices: Index) -> Index:
    """The element (i, j) of I * J, or (i, j, k) of I * J * K. `indices` are its parts.

    >>> from verigame.symbolic import BITS
    >>> pair(BITS.no, BITS.yes).parts[1].value == 1
    True
    """
    *others, last = indices
    if not others:
        return last
    parts = pair(*others).node, last.node
    if not all(is_finite(sort_of(part)) for part in parts):
        raise Unproved("only elements of finite sets make a pair")
    return Index(make("pair", *map(sort_of, parts), *parts))
