"""Which theorems of the library could bear on a goal, going by its atoms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import permutations, product
from math import isqrt
from typing import TypeAlias

from flint import fmpq, fmpz

from verigame.proving.tracing.play import NOW, PAYOFFS
from verigame.proving.tracing.values import ACTIONS, AXIS
from verigame.symbolic import polynomials
from verigame.symbolic.constants import constant
from verigame.symbolic.lemmas import Lemma
from verigame.symbolic.library import foundations, functions, laws, simplex
from verigame.symbolic.polynomials import multiplied, read, written_product
from verigame.symbolic.reasons import NONNEGATIVE, NONPOSITIVE, POSITIVE, Signs
from verigame.symbolic.syntax import (
    ONE,
    ZERO,
    Node,
    Variable,
    add,
    at,
    family,
    make,
    mul,
    neg,
    number,
    sub,
    substituted,
)

Use: TypeAlias = tuple[Lemma, dict[str, Node]]
"""A lemma, and the values of its real variables."""

_SCALE = 10**9
"""The root of a number is enclosed between multiples of 1/_SCALE."""
_LEVELS = Fraction(69, 100), Fraction(1), Fraction(2)
"""Lower bounds on ln I, on a stage and on I, when there are two actions or more."""
_LOG_TWO_AT_MOST = Fraction(7, 10)


def opened(node: Node, index: Variable) -> Iterator[Node]:
    """The parts of a node, inner ones first. A sum or a maximum is opened at `index`."""
    seen: set[Node] = set()

    def visit(part: Node) -> Iterator[Node]:
        if part not in seen and not part.is_index:
            seen.add(part)
            if part.head != "family":
                for arg in part.args:
                    yield from visit(arg)
                yield part
            elif index not in part.free:
                yield from visit(at(part, index()))

    return visit(node)


def _root(value: Fraction, above: bool = False) -> Node:
    return constant(Fraction(isqrt(int(value * _SCALE**2)) + above, _SCALE))


def suggested(atoms: list[Node], entries: list[Node]) -> Iterator[Use]:
    """Instances for these atoms, and for the atoms of their `entries` under sums."""
    inside: dict[object, list[Node]] = {head: [] for head in ("sqrt", "log", "exp", "plus")}
    for atom in atoms:
        inside.get(atom.head, []).extend(atom.args[:1])
        if atom.head == "sum":
            yield laws.below_sum, {"u": atom.args[1]}
            if (part := at(atom.args[1], AXIS())).head == "plus":  # It may be written as (−u)⁺.
                yield laws.below_sum, {"u": family([AXIS], make("plus", neg(*part.args)))}
        elif isinstance(atom.head, Variable) and atom.args[1:]:
            yield functions.square_of_gap, {"a": atom, "b": ONE}
        elif atom.head == "greatest":
            yield simplex.largest_and_sum, {"u": atom.args[1]}
            yield foundations.below_maximum, {"u": atom.args[1]}
    for u in inside["sqrt"]:
        value = Fraction(int(u.value.p), int(u.value.q)) if u.head == "number" else None
        for level in [value] if value else _LEVELS:
            yield functions.from_squares, {"a": _root(level), "b": make("sqrt", u)}
        if most := value or _LOG_TWO_AT_MOST * (u is make("log", number(2))):
            yield functions.from_squares, {"a": make("sqrt", u), "b": _root(most, above=True)}
    for u, v in permutations((u for u in inside["sqrt"] if u.free), 2):
        if u.head == v.head == "log":
            yield functions.root_of_log_increases, {"a": u.args[0], "b": v.args[0]}
        if (ACTIONS.free <= u.free) == (ACTIONS.free <= v.free):
            for times in ONE, _root(Fraction(2), above=True):
                yield (
                    functions.from_squares,
                    {"a": make("sqrt", u), "b": mul(times, make("sqrt", v))},
                )
            yield functions.square_of_gap, {"a": make("sqrt", u), "b": make("sqrt", v)}
    for u in inside["log"]:
        if u.head == "number":
            root = round(float(u.value) ** (1 / 16) * 10**6)
            ends = (constant(Fraction(root + side, 10**6)) for side in (-1, 1))
            yield functions.log_between, dict(zip("abc", (u, *ends), strict=True))
        yield functions.log_of_two, {}
        yield functions.log_increases, {"a": number(2), "b": u}
        # A payoff moves the argument away from this value, so the tangent there fits best.
        unmoved = substituted(u, {PAYOFFS: family([NOW, AXIS], ZERO)})
        for v in dict.fromkeys([unmoved] if unmoved is not u else [ONE, *inside["log"]]):
            for lemma in (functions.log_gap, functions.log_increases, functions.log_of_a_rise) * (
                u is not v
            ):
                yield from ((lemma, {"a": a, "b": b}) for a, b in ((u, v), (v, u)))
    for u in inside["exp"]:
        yield from ((foundations.exp_tangent, {"x": x}) for x in (u, neg(u)))
    parts = [entry.args[0] for entry in entries if entry.head == "plus"]
    yield from ((functions.below_positive_part, {"u": u}) for u in inside["plus"] + parts)
    for u, v in permutations(parts, 2):
        # The normal form may have changed the sign of either argument.
        for start, end in product((u, neg(u)), (v, neg(v))):
            yield functions.positive_part_grows, {"u": start, "r": sub(end, start)}


def factored(atom: Node, signs: Callable[[Node], Signs]) -> Use | None:
    """An equality that takes the factors of known sign out of a root, a logarithm or u⁺."""
    (u,) = atom.args
    if u is ZERO:
        return None
    content, exponents = polynomials.factored(read(u))
    if atom.head == "plus":
        outside = {base: k for base, k in exponents.items() if signs(base) == POSITIVE}
        rest = written_product(content, {b: k for b, k in exponents.items() if b not in outside})
        values = {"c": written_product(fmpq(1), outside), "u": rest}
        return (functions.positive_part_scales, values) if outside else None
    bases = {}
    for base, k in exponents.items():
        if not signs(base) <= NONNEGATIVE:
            if not signs(base) <= NONPOSITIVE:
                return None
            base, content = neg(base), content * (-1) ** (k % 2)
        bases[base] = k
    if content < 0:
        return None
    if atom.head == "sqrt":
        primes = {number(int(p)): int(k) for p, k in fmpz(content.p * content.q).factor()}
        whole = written_product(
            1 / fmpq(content.q), {b: k // 2 for b, k in (bases | primes).items()}
        )
        roots = [make("sqrt", base) for base, k in (bases | primes).items() if k % 2]
        return functions.root_is, {"a": u, "b": multiplied([whole, *roots])}
    bases[number(max(content, 1 / content))] = 1 if content > 1 else -1
    logs = (
        mul(number(k), b.args[0] if b.head == "exp" else make("log", b)) for b, k in bases.items()
    )
    return functions.log_is, {"a": u, "b": polynomials.balanced([*logs], add)}
