"""The package's exceptions, and checks of arguments that raise them.

A refuted claim or a broken bound is a result, never an error.
"""

import math
from numbers import Integral, Real

from verigame.printing import brief


class VerigameError(Exception):
    """The base of every error that verigame raises on purpose.

    >>> issubclass(InputError, VerigameError)
    True
    """


class InputError(VerigameError, ValueError):
    """Malformed input. The message names the entry, the requirement and a remedy.

    >>> vg.Setting(0)
    Traceback (most recent call last):
    verigame.errors.InputError: actions is 0; give a whole number of at least 1
    """


class LimitError(InputError):
    """A request past a stated limit, refused before the work starts.

    >>> vg.worst_case(vg.Hedge(), stages=99)
    Traceback (most recent call last):
    verigame.errors.LimitError: the tree has over 300,000 leaves; ask for fewer stages
    """


def whole(value: object, name: str, least: int = 1) -> int:
    """`value` as an int, if it is a whole number (1e6 counts) of at least `least`."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {brief(value)}; give a whole number of at least {least}")
    return int(value)


def require_instance(value: object, kind: type, name: str, remedy: str) -> None:
    """Refuse the argument `name` unless it is a `kind`. `remedy` says what to give."""
    if not isinstance(value, kind):
        raise InputError(f"{name} is a {type(value).__name__}; give {remedy}")


def require_positive(**parameters: object) -> None:
    """Refuse any of the named parameters that is neither None nor a finite number above 0."""
    for name, value in parameters.items():
        if value is not None and not (isinstance(value, Real) and 0 < _double(value) < math.inf):
            raise InputError(f"{name} is {brief(value)}; give a finite number above 0")


def _double(value: Real) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf
