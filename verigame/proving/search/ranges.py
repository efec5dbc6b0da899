"""The range of an atom, and Bernstein's expansion of a polynomial over such a range."""

from __future__ import annotations

from math import comb
from typing import TypeAlias

from flint import fmpq

from verigame.proving.search.combinations import times
from verigame.proving.search.tactics import Tactics
from verigame.proving.tracing.play import MIX, NOW, PAYOFFS
from verigame.proving.tracing.values import ACTIONS, AXIS, over_actions
from verigame.symbolic import polynomials
from verigame.symbolic.polynomials import UNIT, Polynomial, is_compound, read, written
from verigame.symbolic.reasons import NONNEGATIVE, NULL, POSITIVE
from verigame.symbolic.syntax import ZERO, Node, Variable, at, make, mul, number, power, sub
from verigame.symbolic.syntax import substituted as put

Interval: TypeAlias = tuple[fmpq, fmpq]


def _product(this: Interval, that: Interval) -> Interval:
    corners = [a * b for a in this for b in that]
    return min(corners), max(corners)


def _from_facts(p: Tactics, atom: Node) -> Interval | None:
    """The tightest numbers that the facts compare an entry of a variable with."""
    lows, highs = list[fmpq](), list[fmpq]()
    action = atom.args[1:]
    for fact in (fact for fact in p.facts if fact.signs != NULL):
        holes = (i for i in fact.indices if i.sort is ACTIONS and i not in p.n.facts.fixed)
        node = put(fact.difference, dict.fromkeys(holes, action[0]) if action else {})
        form, own = p.n.expanded(node).polynomial, frozenset([(atom, 1)])
        if form.keys() - {UNIT} == {own}:
            (lows if form[own] > 0 else highs).append(-form.get(UNIT, fmpq(0)) / form[own])
    return (max(lows), min(highs)) if lows and highs else None


def interval_of(p: Tactics, form: Polynomial) -> Interval | None:
    """A guess at two numbers between which a polynomial lies."""
    low = high = fmpq(0)
    for m, c in form.items():
        term = c, c
        for atom, k in m:
            own = _of_atom(p, atom)
            if not own or (k < 0 and own[0] * own[1] <= 0):
                return None
            ends = [end**k for end in own] + [fmpq(0)] * (own[0] < 0 < own[1])
            term = _product(term, (min(ends), max(ends)))
        low, high = low + term[0], high + term[1]
    return low, high


def _of_atom(p: Tactics, atom: Node) -> Interval | None:
    if isinstance(atom.head, Variable):
        return _from_facts(p, atom)
    if atom.head in ("step", "delta"):
        return fmpq(0), fmpq(1)
    if is_compound(atom):
        return interval_of(p, read(atom))
    if atom.head == "plus" and (inner := interval_of(p, read(atom.args[0]))):
        return max(inner[0], fmpq(0)), max(inner[1], fmpq(0))
    return None


def ends_of(p: Tactics, atom: Node) -> tuple[Node, Node | None] | None:
    """A guess at the least and the largest value of an atom. None stands for no bound.

    A sum Σ w·f lies between Σw times the bounds on f. The weight w is the mix, or else all the
    factors that do not depend on the payoffs.
    """
    weight, inner = None, _of_atom(p, atom)
    if atom.head == "sum" and any(variable.arguments for variable in atom.free):
        law = p.form(MIX(NOW(), AXIS()))
        for m, c in read(at(atom.args[1], AXIS())).items():
            fixed = frozenset(item for item in m if PAYOFFS not in item[0].free)
            own = frozenset([(law, 1)]) if dict(m).get(law, 0) > 0 else fixed
            if own == m and PAYOFFS not in atom.free:
                own = UNIT
            weight = p.form(over_actions("sum", written({own: fmpq(1)})))
            inner = interval_of(p, {times(m, own, -1): c})
    if inner and inner[0] < inner[1] and (not weight or p.n.sign(weight).signs == POSITIVE):
        low, high = (mul(number(end), weight) if weight else number(end) for end in inner)
        return low, high
    return (ZERO, None) if p.n.sign(atom).signs <= NONNEGATIVE else None


def bernstein(
    form: Polynomial, atom: Node, low: Node, high: Node | None
) -> list[tuple[Node, Node]]:
    """A polynomial in y as Σ cᵢ sⁱ(1 − s)^(d − i), where s = (y − low)/(high − low).

    The pairs are the coefficients cᵢ, and their factors. With no upper end it is Σ cᵢ (y − low)ⁱ.
    """
    by_power: dict[int, Polynomial] = {}
    for m, c in form.items():
        k = dict(m).get(atom, 0)
        by_power.setdefault(k, {})[m - {(atom, k)}] = c
    degree, pairs = max(by_power), []
    for i in range(degree + 1):
        terms = []
        for k, part in by_power.items():
            # y = low·(1 − s) + high·s, and 1 = (1 − s) + s.
            for j in range(max(0, i + k - degree), min(i, k) + 1) if high else [i] * (i <= k):
                count = comb(k, j) * (comb(degree - k, i - j) if high else 1)
                value = mul(power(low, k - j), power(high, j)) if high else power(low, k - j)
                terms.append(mul(mul(number(count), value), written(part)))
        factor = power(sub(atom, low), i)
        if high:
            factor = mul(factor, power(sub(high, atom), degree - i))
            factor = make("div", factor, power(sub(high, low), degree))
        pairs.append((polynomials.balanced([ZERO, *terms], lambda a, b: make("add", a, b)), factor))
    return pairs
