"""Proving an inequality on one stage by a chain of estimates, where no combination of facts does.

Logarithms and exponentials give way to polynomials, sums are compared term by term, and what is
left is expanded over the ranges of its atoms. A step is taken only if the probes allow what it
leaves to be shown.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from flint import fmpq, fmpz

from verigame.proving.search import lemmas, relaxations
from verigame.proving.search.combinations import Known, atoms_of
from verigame.proving.search.learner_proof import LearnerProof
from verigame.proving.search.probes import Probes
from verigame.proving.search.ranges import bernstein, ends_of
from verigame.proving.search.relaxations import new_action, summed
from verigame.proving.search.tactics import QUICK_ROUNDS
from verigame.proving.tracing.play import MIX, NOW, REGRET
from verigame.proving.tracing.values import SIZE
from verigame.symbolic import polynomials
from verigame.symbolic.library import functions
from verigame.symbolic.polynomials import Polynomial, balanced, read, written
from verigame.symbolic.reasons import NONNEGATIVE, POSITIVE
from verigame.symbolic.syntax import (
    ONE,
    ZERO,
    Node,
    Unproved,
    add,
    at,
    make,
    mul,
    neg,
    number,
    sub,
)
from verigame.symbolic.theorems import Statement

MAX_GOALS, MAX_COEFFICIENTS, MAX_PROGRAMS = 100, 1000, 4
"""How many goals, coefficients of Bernstein and searches by linear programming one search has."""
MAX_DEPTH, MAX_TERMS = 14, 400
"""How deep goals may nest, and how many monomials one may have."""
_MARGINS = fmpq(1, 1000), fmpq(1, 10**9)
"""A quantity is shown to be positive as at least such a part of a positive term of its own."""


class Estimator:
    """One search. Each method establishes what it says, or raises `Unproved`."""

    def __init__(self, p: LearnerProof, probes: Probes) -> None:
        self.p, self.probes = p, probes
        self._goals, self._coefficients = MAX_GOALS, MAX_COEFFICIENTS
        self._programs, self._depth = MAX_PROGRAMS, 0
        self._failed: set[tuple[Node, tuple[Statement, ...]]] = set()

    def _is_plain(self, node: Node) -> bool:
        return self.p.n.sign(node, NONNEGATIVE).signs <= NONNEGATIVE

    def _established(self, node: Node, slack: Node = ZERO) -> Statement:
        return self.p.d.establish(self.p.d.statement(ZERO, "≤", node), slack)

    def positive(self, node: Node) -> Statement:
        """0 < node."""
        p, goal = self.p, self.p.d.statement(ZERO, "<", node)
        if p.n.sign(node).signs != POSITIVE:
            if p.is_independent_of_play(node):
                return p.show(ZERO, "<", node)
            if node.head == "abs":
                self._signed(node.args[0])
            elif self._factors(form := self._prepared(node)):
                self._signed(form)
            else:
                terms = (written({m: c}) for m, c in read(form).items())
                for term in [t for t in terms if p.n.sign(t).signs == POSITIVE][:2]:
                    for margin in (mul(number(part), term) for part in _MARGINS):
                        with suppress(Unproved):
                            rest = self.shown(sub(node, margin)).difference
                            return p.d.establish(goal, add(rest, margin))
        return p.d.establish(goal)

    def _signed(self, node: Node, strict: bool = True) -> None:
        """The sign of each factor, as the probes suggest it."""
        form = self._prepared(node)
        for base, k in polynomials.factored(read(form))[1].items() if form is not ZERO else ():
            signs = self.p.n.sign(base).signs
            if len(signs) > 1 if strict else k % 2 and {-1, 1} <= signs:
                for side in base, neg(base):
                    with suppress(Unproved):
                        if self.probes.allow(side):
                            (self.positive if strict else self.shown)(side)
                            break
                else:
                    raise Unproved("the sign of a factor is not known")

    def _factors(self, form: Node) -> bool:
        """Whether it is a product or a quotient."""
        return form is not ZERO and [*polynomials.factored(read(form))[1].values()] not in ([], [1])

    def _prepared(self, node: Node) -> Node:
        """The simplest form, once each divisor and the argument of each logarithm has a sign."""
        p, index = self.p, new_action()
        tried: set[Node] = set()
        while True:
            parts = lemmas.opened(p.simplify(node), index)
            atoms = [a for a in parts if a.head in ("log", "reciprocal") and a not in tried]
            if not atoms:
                return p.form(node)
            tried.add(atoms[0])
            with suppress(Unproved):
                if atoms[0].head == "log" and (u := atoms[0].args[0]).head == "number":
                    self._by_primes(u)
                elif not p.is_independent_of_play(atoms[0]):
                    self._signed(atoms[0].args[0])

    def _by_primes(self, u: Node) -> None:
        """Write the logarithm of a number with those of primes, so that ln 25 cancels 2 ln 5."""
        powers = [*fmpz(u.value.p).factor(), *((b, -k) for b, k in fmpz(u.value.q).factor())]
        if [k for _, k in powers] not in ([], [1]):
            logs = [mul(number(int(k)), make("log", number(int(b)))) for b, k in powers]
            self.p.rewrite(self.p.apply(functions.log_is, {"a": u, "b": balanced(logs, add)})[0])

    def shown(self, node: Node, first: Iterable[Known] = ()) -> Statement:
        """0 ≤ node. The estimates in `first` are tried before any others."""
        p = self.p
        p.budget.check()
        if self._is_plain(node):
            return self._established(node)
        self._goals -= 1
        key = p.form(node), tuple(p.suppositions)
        if self._goals > 0 and self._depth < MAX_DEPTH and key not in self._failed:
            self._failed.add(key)  # A goal that leads back to itself fails too.
            self._depth += 1
            try:
                result = self._searched(node, first)
            finally:
                self._depth -= 1
            self._failed.remove(key)
            return result
        raise Unproved("no estimate was found")

    def _searched(self, node: Node, first: Iterable[Known]) -> Statement:
        p, form = self.p, self._prepared(node)
        if self._is_plain(node):
            return self._established(node)
        if p.is_independent_of_play(form):
            return p.show(ZERO, "≤", node)
        terms = read(form)
        if len(terms) > MAX_TERMS or not self.probes.allow(form):
            raise Unproved("it is too long, or false")
        early = any(map(p.is_independent_of_play, p.undecided(node)[:1]))
        for tactic in (
            partial(self._less, node, first),
            *[partial(self._by_cases, node)] * early,
            partial(self._less, node, relaxations.by_facts(self, p.n.linear(node).polynomial)),
            partial(self._less, node, relaxations.by_polynomials(self, terms)),
            *[partial(self._by_cases, node)] * (not early),
            partial(self._by_factors, node),
            partial(self._by_ranges, node),
            partial(self._term_by_term, node, terms),
            partial(self._less, node, relaxations.of_second_moments(self, terms)),
            partial(self._less, node, relaxations.by_one_term(self, terms)),
            partial(self._by_a_program, node),
        ):
            with suppress(Unproved):
                return tactic()
        raise Unproved("no estimate was found")

    def _less(self, node: Node, estimates: Iterable[Known]) -> Statement:
        """Take away one of the estimates, and show the rest."""
        for estimate in estimates:
            if self._goals > 0 and self.probes.allow(rest := sub(node, estimate.node)):
                with suppress(Unproved):
                    estimate.establish()
                    return self._established(node, add(self.shown(rest).difference, estimate.node))
        raise Unproved("no estimate was found")

    def _by_cases(self, node: Node) -> Statement:
        for atom in self.p.undecided(node)[:1]:
            again = partial(self.shown, node)
            return self.p.cases(self.p.sides(atom)[0], again, again)
        raise Unproved("there is no case")

    def _by_a_program(self, node: Node) -> Statement:
        self._programs -= 1
        goal = self.p.d.statement(ZERO, "≤", node)
        if self._programs >= 0 and (result := self.p.combined(goal, ZERO, QUICK_ROUNDS)):
            return result
        raise Unproved("no combination of the facts was found")

    def _by_factors(self, node: Node) -> Statement:
        if self._factors(self.p.form(node)):
            self._signed(node, strict=False)
        return self._established(node)

    def _by_ranges(self, node: Node) -> Statement:
        """Expand in one atom after another, until each coefficient has a plain sign."""
        needs: dict[Node, None] = {}
        slack = self._expansion(node, needs)
        for need in needs:
            if self.p.is_independent_of_play(need) or self._is_plain(need):
                self.p.show(ZERO, "≤", need)
            else:
                self._in_range(need)
        return self._established(node, slack)

    def _expansion(self, node: Node, needs: dict[Node, None]) -> Node:
        """The node as sums and products of quantities, which it adds to `needs`."""
        p, form = self.p, self.p.form(node)
        self._coefficients -= 1
        p.budget.check()
        if form is ZERO:
            return ZERO
        if self._is_plain(form) or (p.is_independent_of_play(form) and self.probes.allow(form)):
            needs[form] = None
            return form
        if self._coefficients > 0 and self.probes.allow(form):
            terms = read(form)
            inverted = polynomials.denominators([terms])
            atoms = (a for a in atoms_of([terms]) if not p.is_independent_of_play(a))
            ranges = [(a, ends) for a in atoms if a not in inverted and (ends := ends_of(p, a))]
            for atom, (low, high) in sorted(ranges, key=lambda item: item[1][1] is not None)[:1]:
                needs |= dict.fromkeys([sub(atom, low), *([sub(high, atom)] if high else [])])
                pairs = bernstein(terms, atom, low, high)
                return balanced([mul(self._expansion(c, needs), f) for c, f in pairs], add)
        raise Unproved("a coefficient may be negative")

    def _in_range(self, margin: Node) -> None:
        """Show a bound that `ends_of` guessed, without assuming it again."""
        with suppress(Unproved):
            self.p.d.establish(self.p.d.statement(ZERO, "≤", margin), by=self.p.reasons())
            return
        with suppress(Unproved):
            self._term_by_term(margin, read(self.p.form(margin)))
            return
        self._by_cases(margin)

    def _term_by_term(self, node: Node, terms: Polynomial) -> Statement:
        """Write the goal as one sum over the actions, and show that no term is negative."""
        index, form = new_action(), self.p.form(node)
        # Only a fact can bound the regret or a projection.
        hopeless = REGRET in form.free or any(part.head == "nearest" for part in form.parts())
        for body in () if hopeless else dict.fromkeys(self._summands(terms, index())):
            with suppress(Unproved):
                return self._established(node, summed(index, self.shown(body).difference))
        raise Unproved("a term may be negative")

    def _summands(self, terms: Polynomial, j: Node) -> Iterator[Node]:
        """Open one sum in each monomial, or share the monomial out by the mix or evenly."""
        law, size = self.p.form(MIX(NOW(), j)), self.p.form(SIZE)
        sums = [a for a in atoms_of([terms]) if a.head == "sum" and a is not size]
        sums.sort(key=lambda a: -len([*a.parts()]))
        means = [a for a in sums if any(law in dict(m) for m in read(at(a.args[1], j)))]
        plain, even = [a for a in sums if a not in means], make("div", ONE, SIZE)
        mixed = [([*plain, *means, size], share) for share in (law, even) if means and plain]
        for opened, share in [(plain, even), (means, law), *mixed]:
            parts, progress = [], False
            for m, c in terms.items():
                atom = next((a for a in opened if dict(m).get(a, 0) > 0), None)
                rest = polynomials.product(
                    {m: c}, polynomials.monomial([(atom, -1)] if atom else [])
                )
                parts.append(mul(written(rest), at(atom.args[1], j) if atom else share))
                progress |= atom is not None
            if progress:
                yield balanced(parts, add)
