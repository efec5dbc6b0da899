"""The exact numbers that may enter a term."""

from functools import reduce
from numbers import Rational
from typing import Any

from flint import fmpq

from verigame.symbolic.syntax import ONE, Node, Unproved, add, make, mul, number, power


def constant(value: Any) -> Node:
    """A whole number, a Fraction, or a sympy constant made of π, exp, log and square roots."""
    if isinstance(value, Rational):
        return number(fmpq(int(value.numerator), int(value.denominator)))
    import sympy

    if value is sympy.pi or value is sympy.E:
        return make("pi") if value is sympy.pi else make("exp", ONE)
    if isinstance(value, sympy.Add | sympy.Mul):
        return reduce(add if value.is_Add else mul, map(constant, value.args))
    if isinstance(value, sympy.exp | sympy.log) and len(value.args) == 1:
        return make(type(value).__name__, constant(value.args[0]))
    if isinstance(value, sympy.Pow) and value.exp.is_Rational and value.exp.q <= 2:
        base = constant(value.base) if value.exp.q == 1 else make("sqrt", constant(value.base))
        whole = power(base, abs(value.exp.p))
        return whole if value.exp > 0 else make("div", ONE, whole)
    raise Unproved(f"{value!r} is not exact; give an int, a Fraction or a term")
