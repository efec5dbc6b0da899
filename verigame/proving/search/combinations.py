"""Certificates by linear programming: a goal as a sum of facts, each times a monomial.

The multipliers come from the goal. A monomial of the wrong sign is matched with a monomial of some
fact, which leaves other monomials to be matched in the next round.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np
from flint import fmpq
from scipy.optimize import linprog
from scipy.sparse import coo_array

from verigame.symbolic import polynomials
from verigame.symbolic.functions import squared
from verigame.symbolic.linear import weights_for
from verigame.symbolic.normal import Normaliser
from verigame.symbolic.polynomials import UNIT, Monomial, Polynomial, is_compound, read, written
from verigame.symbolic.reasons import ANY, NONNEGATIVE, NULL, POSITIVE, Signs
from verigame.symbolic.signs import written_sign
from verigame.symbolic.syntax import ONE, ZERO, Node, add, make, mul, power, sub

MAX_MATCHES, MAX_PIVOTS = 40_000, 3000
"""How many pairs of monomials one search may try, and how long one linear program may run."""


@dataclass(frozen=True, eq=False)
class Known:
    """A quantity with these `signs`. The prover knows that once `establish` has been called."""

    node: Node
    signs: Signs = NONNEGATIVE
    establish: Callable[[], object] = lambda: None


def atoms_of(forms: Iterable[Polynomial]) -> list[Node]:
    return sorted({atom for form in forms for m in form for atom, _ in m}, key=lambda a: a.key)


def times(this: Monomial, that: Monomial, sign: int = 1) -> Monomial:
    powers = dict(this)
    for atom, k in that:
        powers[atom] = powers.get(atom, 0) + sign * k
    return frozenset(item for item in powers.items() if item[1])


class _Algebra:
    """Polynomials in which the argument of a root is written as its square: n becomes (√n)²."""

    def __init__(self, n: Normaliser, forms: list[Polynomial]) -> None:
        self.n, self.values = n, list[tuple[Node, Polynomial]]()
        self.signs = cache(self._signs)
        self.identities: list[Node] = []
        inverted = {atom for form in forms for m in form for atom, k in m if k < 0}
        for atom in sorted(atoms_of(forms), key=lambda a: len(read(a.args[0])) if a.args else 0):
            if is_compound(atom):
                self.identities.append(sub(mul(atom, make("inv", atom)), ONE))
            elif rule := squared(n, atom):
                self.identities.append(sub(rule.left, rule.right))
                if atom.head == "sqrt" and atom.args[0].head != "number":
                    self._eliminate(atom, inverted)

    def _eliminate(self, root: Node, inverted: set[Node]) -> None:
        inside, square = self.reduced(read(root.args[0])), read(power(root, 2))
        if is_compound(root.args[0]):
            self.values.append((root.args[0], square))
        for atom in atoms_of([inside]):
            rest = {m: c for m, c in inside.items() if atom not in dict(m)}
            slope = inside.get(frozenset([(atom, 1)]))
            if slope and len(rest) + 1 == len(inside) and not (rest and atom in inverted):
                value = polynomials.summed(square, polynomials.scaled(rest, -1))
                return self.values.append((atom, polynomials.scaled(value, 1 / slope)))

    def reduced(self, form: Polynomial) -> Polynomial:
        for atom, value in self.values:
            parts = []
            for m, c in form.items():
                k = dict(m).get(atom, 0)
                part = {times(m, frozenset([(atom, k)]), -1): c}
                factor = value if k >= 0 else {times(UNIT, m, -1): 1 / c for m, c in value.items()}
                for _ in range(abs(k)):
                    part = polynomials.product(part, factor)
                parts.append(part)
            form = polynomials.summed(*parts)
        return self.multiple(form, UNIT)

    def multiple(self, form: Polynomial, factor: Monomial) -> Polynomial:
        """The product, in which the root of a number has the exponent 0 or 1."""
        result: Polynomial = {}
        for m, c in form.items():
            m = times(m, factor)
            for atom, k in m:
                if k != 1 and atom.head == "sqrt" and atom.args[0].head == "number":
                    m = times(m, frozenset([(atom, k - k % 2)]), -1)
                    c = c * atom.args[0].value ** (k // 2)
            result[m] = result.get(m, 0) + c
        return {m: c for m, c in result.items() if c}

    def _signs(self, m: Monomial) -> Signs:
        """The possible signs of a monomial, or the empty set if it may divide by 0."""
        signs = POSITIVE
        for atom, k in m:
            own = written_sign(self.n.facts, atom).signs
            if k < 0 and 0 in own:
                return frozenset()
            signs = frozenset(a * b ** abs(k) for a in signs for b in own)
        return signs


Column = tuple[Known | None, Monomial]
"""A fact, or None for an identity that the prover sees by itself, and its multiplier."""


def _rounds(
    algebra: _Algebra, goal: Polynomial, facts: list[tuple[Known | None, Polynomial]], strict: bool
) -> Iterator[list[tuple[Column, Polynomial]]]:
    """Ever longer lists of the multiples that could cancel what is left of the goal."""
    columns: dict[tuple[int, Monomial], tuple[Column, Polynomial]] = {}
    present = set(atoms_of([goal]))
    nearby = set(atoms_of(form for _, form in facts if not present.isdisjoint(atoms_of([form]))))
    highest = max((abs(k) for m in goal for _, k in m), default=1)
    left = {(m, 1 if c > 0 else -1): None for m, c in goal.items()}
    seen, matches, size = set(left), MAX_MATCHES, 1 + sum(len(form) for _, form in facts)
    while left and matches >= size:
        wanted = [
            (m, side)
            for m, side in left
            if -side in algebra.signs(m) or (strict and 0 in algebra.signs(m))
        ]
        left = {}
        for m, side in islice(wanted, matches // size):
            matches -= size
            for place, (fact, form) in enumerate(facts):
                equality = fact is None or fact.signs == NULL
                for own, c in form.items():
                    factor = times(m, own, -1)
                    signs = algebra.signs(factor)
                    fits = signs and (equality or (signs <= NONNEGATIVE and c * side > 0))
                    # The two monomials must share an atom, unless the fact bears on the goal.
                    atoms = dict(own).keys()
                    related = bool(atoms & dict(m).keys()) or (
                        atoms <= present and all(a in nearby for o in form for a, _ in o)
                    )
                    if fits and related and (place, factor) not in columns:
                        product = algebra.multiple(form, factor)
                        if all(abs(k) <= highest + 2 for other in product for _, k in other):
                            columns[place, factor] = (fact, factor), product
                            sign = side if c > 0 else -side
                            left |= {
                                (o, -sign if d > 0 else sign): None
                                for o, d in product.items()
                                if o != m
                            }
        left = {key: None for key in left if key not in seen}
        seen.update(left)
        yield list(columns.values())


def _support(
    goal: Polynomial, columns: list[Polynomial], kinds: list[Signs], algebra: _Algebra, strict: bool
) -> list[int] | None:
    """The columns that a solution in doubles uses. The exact program then needs only those."""
    rows = {m: row for row, m in enumerate({m: None for form in (goal, *columns) for m in form})}
    spare = [(m, side) for m in rows for side in (1, -1) if -side not in (algebra.signs(m) or ANY)]
    forms = [
        *columns,
        *(polynomials.scaled(c, -1) for c in columns),
        *({m: fmpq(side)} for m, side in spare),
    ]
    allowed = [True] * len(columns) + [kind == NULL for kind in kinds] + [True] * len(spare)
    positive = (
        [kind == POSITIVE for kind in kinds]
        + [False] * len(columns)
        + [0 not in algebra.signs(m) for m, _ in spare]
    )
    scale = max((abs(c) for c in goal.values()), default=fmpq(1))
    entries = [
        (float(c), rows[m], place)
        for place, form in enumerate(forms)
        if allowed[place]
        for m, c in form.items()
    ]
    if not entries:
        return None
    values, *places = zip(*entries, strict=True)
    solution = linprog(  # type: ignore[call-overload]  # The stubs lack sparse matrices.
        np.ones(len(forms)),
        A_ub=-np.array([positive], float) if strict else None,
        b_ub=[-1e-6] if strict else None,
        A_eq=coo_array((values, places), shape=(len(rows), len(forms))),
        b_eq=[float(goal.get(m, 0) / scale) for m in rows],
        options={"primal_feasibility_tolerance": 1e-10, "maxiter": MAX_PIVOTS},
    )
    if solution.status:
        return None
    return [k for k in range(len(columns)) if solution.x[k] or solution.x[k + len(columns)]]


def slack_for(
    n: Normaliser, goal: Node, facts: Sequence[Known], strict: bool, rounds: int
) -> tuple[Node, list[Known]] | None:
    """The goal as a sum of terms of known sign, and the facts used, or None if none is found."""
    n.settled(goal)
    forms = [n.expanded(node).polynomial for node in (goal, *(fact.node for fact in facts))]
    algebra = _Algebra(n, forms)
    target, *others = map(algebra.reduced, forms)
    stated: list[tuple[Known | None, Polynomial]] = [*zip(facts, others, strict=True)]
    stated += [(None, algebra.reduced(read(node))) for node in algebra.identities]
    if not (target or strict):
        return ZERO, []
    distinct = {
        (f and f.signs, frozenset(form.items())): (f, form) for f, form in stated[::-1] if form
    }
    for _, columns in zip(
        range(rounds), _rounds(algebra, target, [*distinct.values()], strict), strict=False
    ):
        kinds = [
            NULL if fact is None or fact.signs == NULL else fact.signs | algebra.signs(m)
            for (fact, m), _ in columns
        ]
        used = _support(target, [form for _, form in columns], kinds, algebra, strict)
        if used is None:
            continue
        parts = [columns[k][1] for k in used]
        signs = {m: algebra.signs(m) or ANY for form in (target, *parts) for m in form}
        weights = weights_for(target, parts, [kinds[k] for k in used], signs, strict)
        if len(weights) == len(used):
            exact = [fmpq(c.numerator, c.denominator) for c in weights]
            rest = polynomials.summed(
                target, *(polynomials.scaled(p, -c) for p, c in zip(parts, exact, strict=True))
            )
            terms = [
                (fact, written({m: c}))
                for k, c in zip(used, exact, strict=True)
                for fact, m in [columns[k][0]]
                if fact and c
            ]
            slack = polynomials.balanced(
                [written(rest) if rest else ZERO, *(mul(m, fact.node) for fact, m in terms)], add
            )
            return slack, [fact for fact, _ in terms]
    return None
