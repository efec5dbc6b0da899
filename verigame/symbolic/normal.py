"""The normal form: a rational function of atoms, whose own arguments are in normal form.

`functions` has the rules for each kind of atom, and `sums` those for sums. Each move keeps the
value under the facts known so far, and records its reason. Equal values may have different forms;
never the reverse.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from verigame.symbolic import functions, polynomials
from verigame.symbolic.facts import Facts
from verigame.symbolic.intervals import constant_sign
from verigame.symbolic.polynomials import ARITHMETIC, Polynomial, read, written
from verigame.symbolic.reasons import Equation, Reason, Sign, Signs, by_definition, by_parts
from verigame.symbolic.signs import written_sign
from verigame.symbolic.syntax import ONE, ZERO, Node, make, mul, number, remembered


class Form(NamedTuple):
    """The right side of `equation` is arithmetic on atoms, and multiplies out to `polynomial`."""

    equation: Equation
    polynomial: Polynomial


class Normaliser:
    """The `facts` of a proof, and the normal forms that they give.

    `inverses` says why each denominator is not 0. `undecided` holds the atoms, such as u⁺, that
    would simplify if the sign of their argument became known.

    If it is `total`, a term may divide by 0 or leave the domain of a root or a logarithm. No rule
    needs those values, so this is sound, but the theorem must then say where its terms are defined.
    Without `intervals` it takes no step that Lean cannot replay.
    """

    def __init__(self, total: bool = False, intervals: bool = True) -> None:
        self.total, self.intervals = total, intervals
        self.facts = Facts()
        self.inverses: dict[Node, Reason] = {}
        self.undecided: dict[Node, None] = {}
        self._forms: dict[Node, Equation] = {}
        self._spellings: dict[Node, list[Equation]] = {}
        self._reviewed = 0

    @contextmanager
    def scope(self, facts: Facts) -> Iterator[None]:
        """Reason from these facts for a while, and then forget all that came of them."""
        outside = dict(vars(self))
        vars(self).update({name: dict(v) for name, v in outside.items() if isinstance(v, dict)})
        self.facts = facts
        try:
            yield
        finally:
            vars(self).update(outside)

    def algebra(self, left: Node, right: Node) -> Equation:
        """Two ways to write one rational function of atoms. The caller has computed both."""
        if left is right:
            return by_definition(left)
        return Equation(left, right, ("algebra", left, right, self.inverses))

    def expanded(self, node: Node) -> Form:
        """Put each atom in normal form."""
        equation = self._expansion(node)
        return Form(equation, read(equation.right))

    def _expansion(self, node: Node) -> Equation:
        if (equation := self._forms.get(node)) is None:
            if node.head in ARITHMETIC:
                equation = by_parts(node, [self._expansion(arg) for arg in node.args])
            else:
                equation = functions.simplified(self, node)
            self._forms[node] = equation
        return equation

    def onward(self, equation: Equation) -> Equation:
        """Go on from the right side, until it is arithmetic on atoms in normal form."""
        return equation.then(self._expansion(equation.right))

    def linear(self, node: Node) -> Form:
        """The form with no square that has a rule. That of a sum is the sum of the forms."""
        equation, polynomial = self.expanded(node)
        for atom in _raised(equation.right):
            if square := functions.squared(self, atom):
                high = {m: c for m, c in polynomial.items() if dict(m).get(atom, 0) > 1}
                low = written({m: c for m, c in polynomial.items() if m not in high})
                factor = written(polynomials.product(high, polynomials.monomial([(atom, -2)])))
                part = by_parts(mul(factor, square.left), [by_definition(factor), square])
                whole = by_parts(make("add", part.left, low), [part, by_definition(low)])
                rest = self.linear(whole.right)
                equation = equation.then(self.algebra(equation.right, whole.left)).then(whole)
                return Form(equation.then(rest.equation), rest.polynomial)
        return Form(equation, polynomial)

    def reduced(self, node: Node) -> Form:
        """The form in lowest terms, written canonically."""
        equation, polynomial = self.linear(node)
        if common := _denominator_with_squares(equation.right):
            top = self.reduced(written(polynomials.cleared(polynomial, common)))
            below = polynomials.monomial((base, -k) for base, k in common.items())
            parts = [top.equation, by_definition(written(below))]
            fraction = by_parts(mul(top.equation.left, written(below)), parts)
            equation = equation.then(self.algebra(equation.right, fraction.left)).then(fraction)
        lowest, polynomial = polynomials.canonical(equation.right)
        return Form(equation.then(self.algebra(equation.right, lowest)), polynomial)

    def tidied(self, form: Form) -> Form:
        equation, polynomial = form
        return Form(equation.then(self.algebra(equation.right, written(polynomial))), polynomial)

    def sign(self, node: Node, enough: Signs = frozenset()) -> Sign:
        """The signs left possible by the way the node is written and, unless they are already
        among those that are `enough`, by its normal form.
        """
        sign = written_sign(self.facts, node)
        if not sign.signs <= enough and (enough or len(sign.signs) > 1):
            equation = self.settled(node).equation
            sign = sign.meet(self.sign_of_form(equation.right).moved(equation))
        return sign

    def sign_of_form(self, node: Node) -> Sign:
        """The signs of a normal form: by its terms, as a multiple of a fact, or by its factors."""
        sign = written_sign(self.facts, node)
        if len(sign.signs) > 1:
            if node not in self._spellings:
                self._spellings[node] = [self.algebra(node, other) for other in _spellings(node)]
            for equation in self._spellings[node]:
                sign = sign.meet(written_sign(self.facts, equation.right).moved(equation))
        if len(sign.signs) > 1 and not node.free and self.intervals:
            sign = sign.meet(constant_sign(node))
        return sign

    def learn(self, sign: Sign) -> None:
        """Keep a sign, for the node as it is written and for any multiple of its normal form."""
        self.facts.add_sign(sign)
        equation, polynomial = self.settled(sign.node)
        self.learn_form(sign.moved(equation.reversed()), polynomial)

    def learn_form(self, sign: Sign, polynomial: Polynomial) -> None:
        if any(polynomial):
            self.facts.add_sign(sign)
            scale = 1 / polynomials.leading(polynomial)
            multiple = written_sign(self.facts, mul(number(scale), sign.node))
            monic = written(polynomials.scaled(polynomial, scale))
            self.facts.add_sign(multiple.moved(self.algebra(monic, multiple.node)))

    def learn_value(self, equation: Equation) -> None:
        """From now on, replace the atom on the left by the right side."""
        self.facts.add_value(equation)
        self._forms.clear()

    def settled(self, node: Node) -> Form:
        """The reduced form, once each atom has been simplified as far as the facts allow."""
        while True:
            form = self.reduced(node)
            if self._reviewed == self.facts.count:
                return form
            self._reviewed = self.facts.count
            decided = [atom for atom in [*self.undecided] if functions.decided(self, atom)]
            if not decided:
                return form
            self._forms.clear()
            for atom in decided:
                del self.undecided[atom]


def awkward_denominators(forms: list[Polynomial]) -> dict[Node, int]:
    """The common denominator that must be cleared before monomials can be compared."""
    common = polynomials.denominators(forms)
    return {b: k for b, k in common.items() if polynomials.is_compound(b) or b.head == "sqrt"}


def makes_squares(common: dict[Node, int]) -> bool:
    """Whether a denominator holds an atom whose square has a rule."""
    return any(a.head in functions.SQUARED for base in common for m in read(base) for a, _ in m)


@remembered
def _raised(node: Node) -> list[Node]:
    """The atoms that have an exponent above 1 once the node is multiplied out."""
    atoms = {atom for powers in read(node) for atom, k in powers if k > 1}
    return sorted(atoms, key=lambda atom: atom.key)


@remembered
def _denominator_with_squares(node: Node) -> dict[Node, int]:
    common = awkward_denominators([read(node)])
    return common if makes_squares(common) else {}


@remembered
def _spellings(node: Node) -> list[Node]:
    if node in (ZERO, ONE):
        return []
    polynomial = read(node)
    lead = polynomials.leading(polynomial)
    multiple = mul(number(lead), written(polynomials.scaled(polynomial, 1 / lead)))
    return [multiple, polynomials.written_product(*polynomials.factored(polynomial))]
