"""Operations on one number. Each runs on floats, on Fractions and on the prover's terms.

A float literal or a quotient of two ints would turn exact numbers into floats. Code that must stay
exact takes its constants from `like`.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from verigame.compiler.lanes import select

Real: TypeAlias = float
"""A float when compiled; a float, a Fraction or a term when interpreted."""
Array: TypeAlias = NDArray[Any]
"""An array of `Real`."""

Function = TypeVar("Function", bound=Callable[..., Any])


def when_compiled(on_floats: Callable[..., Any]) -> Callable[[Function], Function]:
    """Mark a function that tells kinds of number apart: compiled code calls `on_floats` instead."""

    def mark(function: Function) -> Function:
        vars(function)["when_compiled"] = on_floats
        return function

    return mark


def _as_float(example: Real, value: int) -> Real:
    return float(value)


@when_compiled(_as_float)
def like(example: Real, value: int) -> Real:
    """The whole number `value` in the arithmetic of `example`.

    >>> like(0.5, 1) / 4, like(Fraction(1, 2), 1) / 4
    (0.25, Fraction(1, 4))
    """
    number: Any = float if isinstance(example, float) else Fraction
    result: Real = number(value)
    return result


def _positive(r: Real) -> Real:
    return select(r > 0, r, r - r)


@when_compiled(_positive)
def positive(r: Real) -> Real:
    """r⁺ = max(r, 0).

    >>> positive(-2.0), positive(Fraction(1, 3))
    (0.0, Fraction(1, 3))
    """
    signs = getattr(r, "signs", None)  # The sign of a term may be unknown.
    return r.plus if signs and {-1, 1} <= signs() else _positive(r)  # type: ignore[attr-defined]


def _elementary(
    name: str, on_floats: Callable[[float], float], example: str
) -> Callable[[Real], Real]:
    @when_compiled(on_floats)
    def function(r: Real) -> Real:
        if isinstance(r, float):
            return on_floats(r)
        import sympy

        exact: Real = getattr(r, name)() if hasattr(r, name) else getattr(sympy, name)(r)
        return exact

    function.__doc__ = (
        f"{name}(r): a float for a float, and otherwise an exact expression.\n\n{example}"
    )
    return function


_UNDERFLOW = 746
"""In doubles, e^r rounds to 0 for every r below minus this."""
_EIGHTHS = np.array([math.exp(-k / 8) for k in range(8 * _UNDERFLOW + 1)])


def _exp_of_negative(r: float) -> float:
    """e^r for r ≤ 0, within two units in the last place: e^(−k/8) times a series in r + k/8.

    It has no call and no branch, so that a loop over it runs on vector instructions.
    """
    r = select(r < -_UNDERFLOW, -float(_UNDERFLOW), float(r))
    k = int(0.5 - 8 * select(r < 0, r, 0.0))
    f = r + k / 8
    g = f * f
    tail = (1 / 120 + f * (1 / 720)) + g * (1 / 5040 + f * (1 / 40320))
    series = f + g * ((1 / 2 + f * (1 / 6)) + g * (1 / 24 + f * tail))
    near: float = _EIGHTHS[k]
    return near + near * series


exp = _elementary("exp", math.exp, ">>> exp(0.0), exp(Fraction(1, 2))\n(1.0, exp(1/2))")
log = _elementary("log", math.log, ">>> log(1.0), log(Fraction(2))\n(0.0, log(2))")
sqrt = _elementary("sqrt", math.sqrt, ">>> sqrt(4.0), sqrt(Fraction(1, 4))\n(2.0, 1/2)")
exp_of_negative = _elementary("exp", _exp_of_negative, "Quicker than `exp`, but only for r ≤ 0.")
