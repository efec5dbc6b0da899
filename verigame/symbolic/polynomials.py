"""Polynomials over the rationals in atoms and their inverses.

An atom is any node that is not arithmetic. A negative exponent may also sit on an irreducible
polynomial, a *compound* denominator. sympy's polynomial rings clear and cancel those, and FLINT
factors. Every denominator is known to be non-zero by the time it gets here.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import repeat
from typing import Any, TypeAlias, TypeVar

from flint import fmpq, fmpq_mpoly_ctx

from verigame.symbolic.syntax import (
    ONE,
    ZERO,
    Node,
    Unproved,
    add,
    make,
    mul,
    number,
    power,
    remembered,
)

Monomial: TypeAlias = frozenset[tuple[Node, int]]
Polynomial: TypeAlias = dict[Monomial, fmpq]
"""Polynomials are shared, so none is ever changed in place."""
T = TypeVar("T")

UNIT: Monomial = frozenset()
ARITHMETIC = ("number", "add", "sub", "mul", "neg", "pow")
MAX_PRODUCT = 2_000_000
"""The most pairs of monomials in one product. Past it a step is refused, not left to run on."""
MAX_CLEARED = 50_000
"""The most terms over a common denominator, as those of the denominator times those to clear."""


def constant(value: fmpq | int) -> Polynomial:
    return {UNIT: fmpq(value)} if value else {}


def monomial(powers: Iterable[tuple[Node, int]]) -> Polynomial:
    return {frozenset((atom, k) for atom, k in powers if k): fmpq(1)}


def summed(*polynomials: Polynomial) -> Polynomial:
    result: Polynomial = {}
    for polynomial in polynomials:
        for powers, c in polynomial.items():
            result[powers] = result[powers] + c if powers in result else c
    return {powers: c for powers, c in result.items() if c}


def scaled(polynomial: Polynomial, factor: fmpq | int) -> Polynomial:
    return {powers: c * factor for powers, c in polynomial.items()}


def product(these: Polynomial, those: Polynomial) -> Polynomial:
    if len(these) * len(those) > MAX_PRODUCT:
        raise Unproved("this step is too large to multiply out; split it, or name a part of it")
    result: Polynomial = {}
    for left, a in these.items():
        for right, b in those.items():
            powers = _joined(left, right) if left and right else left or right
            result[powers] = result[powers] + a * b if powers in result else a * b
    return {powers: c for powers, c in result.items() if c}


def _joined(left: Monomial, right: Monomial) -> Monomial:
    joined = dict(left)
    for atom, k in right:
        if total := joined.pop(atom, 0) + k:
            joined[atom] = total
    return frozenset(joined.items())


def _operation(node: Node, parts: Sequence[Polynomial]) -> Polynomial:
    """The value of an arithmetic node, given those of its operands."""
    match node.head:
        case "number":
            return constant(node.value)
        case "add":
            return summed(*parts)
        case "sub":
            return summed(parts[0], scaled(parts[1], -1))
        case "neg":
            return scaled(parts[0], -1)
        case "mul":
            return product(*parts)
    return reduce(product, (parts[0] for _ in range(node.value)), constant(1))


def read(node: Node, cancel: bool = True) -> Polynomial:
    """The polynomial that a node spells. Unless it may `cancel`, an inverse is one more atom."""
    return _read(node, cancel)


@remembered
def _read(node: Node, cancel: bool) -> Polynomial:
    if node.head in ARITHMETIC:
        return _operation(node, [*map(_read, node.args, repeat(cancel))])
    return monomial([(node.args[0], -1) if cancel and node.head == "inv" else (node, 1)])


def ordered(powers: Iterable[tuple[Node, int]]) -> list[tuple[Node, int]]:
    return sorted(powers, key=lambda item: item[0].key)


@remembered
def rank(powers: Monomial) -> list[Any]:
    return [(atom.key, k) for atom, k in ordered(powers)]


def leading(polynomial: Polynomial) -> fmpq:
    return polynomial[max(polynomial, key=rank)]


def balanced(items: Sequence[T], join: Callable[[T, T], T]) -> T:
    """Join by halves, which keeps long sums shallow for Python and quick for Lean."""
    if len(items) == 1:
        return items[0]
    half = len(items) // 2
    return join(balanced(items[:half], join), balanced(items[half:], join))


def multiplied(factors: Sequence[Node]) -> Node:
    return reduce(mul, factors) if factors else ONE


def written(polynomial: Polynomial) -> Node:
    """The one node that stands for this polynomial."""
    terms = [_term(number(polynomial[powers]), powers) for powers in sorted(polynomial, key=rank)]
    return balanced(terms, add) if terms else ZERO


@remembered
def _term(coefficient: Node, powers: Monomial) -> Node:
    bases = ((atom if k > 0 else make("inv", atom), abs(k)) for atom, k in ordered(powers))
    factors = [base if k == 1 else power(base, k) for base, k in bases]
    return multiplied(factors if coefficient is ONE else [coefficient, *factors])


@remembered
def canonical(node: Node) -> tuple[Node, Polynomial]:
    """The rational function that a node spells, in lowest terms, and the node for that."""
    polynomial = lowest_terms(read(node))
    return written(polynomial), polynomial


def denominators(polynomials: Iterable[Polynomial]) -> dict[Node, int]:
    """The least common denominator, as the exponent of each of its factors."""
    found: dict[Node, int] = {}
    for polynomial in polynomials:
        for powers in polynomial:
            found |= {base: -k for base, k in powers if -k > found.get(base, 0)}
    return dict(ordered(found.items()))


def is_compound(base: Node) -> bool:
    return base.head in ARITHMETIC


def _atoms(*polynomials: Polynomial) -> list[Node]:
    found = {base for p in polynomials for powers in p for base, _ in powers}
    return sorted((base for base in found if not is_compound(base)), key=lambda atom: atom.key)


def _table(polynomial: Polynomial, atoms: list[Node]) -> dict[tuple[int, ...], fmpq]:
    rows = ((dict(powers), c) for powers, c in polynomial.items())
    return {tuple(row.get(atom, 0) for atom in atoms): c for row, c in rows}


def _from_table(terms: Iterable[tuple[Any, Any]], atoms: list[Node]) -> Polynomial:
    return {
        frozenset((atom, int(k)) for atom, k in zip(atoms, row, strict=True) if k): fmpq(
            int(c.numerator), int(c.denominator)
        )
        for row, c in terms
    }


def require_clearable(polynomials: Sequence[Polynomial], common: dict[Node, int]) -> None:
    """Refuse a common denominator that would make these polynomials too long."""
    terms, denominator = sum(map(len, polynomials)), constant(1)
    compound = [base for base in common if is_compound(base)]
    for factor in (read(base) for base in compound for _ in range(common[base])):
        denominator = product(denominator, factor)
        if terms * len(denominator) > MAX_CLEARED:
            raise Unproved(
                f"this step is too large to clear of its denominators ({len(compound)} of them are "
                "sums); split it, or give it fewer facts"
            )


def cleared(polynomial: Polynomial, common: dict[Node, int]) -> Polynomial:
    """The polynomial times `common`, which holds all its compound denominators."""
    require_clearable([polynomial], common)
    groups: dict[Monomial, Polynomial] = {}
    for powers, c in product(polynomial, monomial(common.items())).items():
        compound = frozenset(item for item in powers if is_compound(item[0]))
        groups.setdefault(compound, {})[powers - compound] = c
    return summed(
        *(
            reduce(product, (read(power(base, k)) for base, k in compound), rest)
            for compound, rest in groups.items()
        )
    )


def lowest_terms(polynomial: Polynomial) -> Polynomial:
    """The same rational function, with nothing in common between its numerator and denominator."""
    common = denominators([polynomial])
    divisors = {base: read(base) for base in common if is_compound(base)}
    if not divisors or not (numerator := cleared(polynomial, common)):
        return {} if divisors else polynomial
    from sympy import QQ, ring

    atoms = _atoms(numerator, *divisors.values())
    polynomials = ring([f"x{place}" for place in range(len(atoms))], QQ)[0]

    def element(p: Polynomial) -> Any:
        return polynomials({row: QQ(int(c.p), int(c.q)) for row, c in _table(p, atoms).items()})

    top = element(numerator)
    for base, divisor in divisors.items():
        while common[base] and not (division := top.div(element(divisor)))[1]:
            top, common[base] = division[0], common[base] - 1
    return product(_from_table(top.items(), atoms), monomial((b, -k) for b, k in common.items()))


def factored(polynomial: Polynomial) -> tuple[fmpq, dict[Node, int]]:
    """A non-zero rational function as a constant times powers of irreducible, monic polynomials."""
    common = denominators([polynomial])
    numerator = cleared(polynomial, common)
    exponents = {base: -k for base, k in common.items()}
    if not (atoms := _atoms(numerator)):
        return numerator[UNIT], exponents
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    content, factors = ring.from_dict(_table(numerator, atoms)).factor()
    for factor, k in factors:
        irreducible = _from_table(factor.terms(), atoms)
        content *= (lead := leading(irreducible)) ** int(k)
        base = written(scaled(irreducible, 1 / lead))
        exponents[base] = exponents.get(base, 0) + int(k)
    return content, {base: k for base, k in ordered(exponents.items()) if k}


def written_product(content: fmpq, exponents: dict[Node, int]) -> Node:
    """A product of powers, not multiplied out."""
    return written(scaled(monomial(exponents.items()), content))
