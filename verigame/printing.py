"""Readable forms that never raise: a base for results, and users' text made safe to show."""

import reprlib
import sys
import threading
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from decimal import Context
from fractions import Fraction
from functools import wraps
from typing import Any

BRIEF = 200
"""An error message shows at most this many characters of a value."""

_ASCII = {
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "≈": "~",
    "±": "+/-",
    "−": "-",
    "–": "-",
    "—": "--",
    "→": "->",
    "…": "...",
    "·": "*",
    "×": "x",
    "²": "^2",
    "√": "sqrt",
    "∞": "inf",
    "∈": "in",
    "‖": "||",
    "⟨": "<",
    "⟩": ">",
    "Σ": "sum",
    "λ": "lambda",
    "⁺": "+",
    "′": "'",
}
_digit_limit = threading.RLock()


class Printable:
    """The base class of results, whose `str` and `repr` never raise.

    They print integers of any length, and give only characters that standard output can encode.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # This runs before @dataclass, which then leaves `__repr__` as it finds it.
        for name in ("__str__", "__repr__"):
            setattr(cls, name, _printable(getattr(cls, name)))

    def __repr__(self) -> str:
        if not is_dataclass(self):
            return super().__repr__()
        shown = (f"{f.name}={getattr(self, f.name)!r}" for f in fields(self) if f.repr)
        return f"{type(self).__qualname__}({', '.join(shown)})"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """A notebook shows the readable form, and not the fields of the dataclass."""
        return {"text/plain": str(self)}


def _printable(form: Callable[[Any], str]) -> Callable[[Any], str]:
    @wraps(form)
    def method(self: object) -> str:
        return encodable(in_full(form, self))

    return method


def in_full(form: Callable[[Any], Any], value: object) -> Any:
    """`form(value)`, with Python's limit on the digits of an integer lifted if it is in the way."""
    try:
        return form(value)
    except ValueError:
        with _digit_limit:  # The limit is global, so two threads must not restore each other's.
            limit = sys.get_int_max_str_digits()
            sys.set_int_max_str_digits(0)
            try:
                return form(value)
            finally:
                sys.set_int_max_str_digits(limit)


def encodable(line: str) -> str:
    """`line` with each character that standard output cannot encode spelt in ASCII: ≤ as <=."""
    if line.isascii():
        return line
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return line.translate(
        {ord(c): _spelt(c) for c in set(line) if not c.encode(encoding, "ignore")}
    )


def _spelt(character: str) -> str:
    if character in _ASCII:
        return _ASCII[character]
    match unicodedata.name(character, "").split():
        case ["GREEK", case, "LETTER", letter]:
            return letter.lower() if case == "SMALL" else letter.title()
    return character.encode("ascii", "backslashreplace").decode()


def brief(value: object, form: Callable[[Any], str] = reprlib.repr) -> str:
    """A value of any size or depth, cut short for an error message. Give `str` for a number."""
    line: str = in_full(form, value)
    return line if len(line) <= BRIEF else f"{line[: BRIEF // 2]}...{line[-BRIEF // 2 :]}"


def rounded(number: Fraction, digits: int) -> str:
    """`number` to so many significant digits, even beyond the range of a float."""
    if not number or sys.float_info.min < abs(number) < sys.float_info.max:
        return f"{float(number):.{digits}g}"
    return f"{Context(digits).divide(number.numerator, number.denominator):g}"


def in_parentheses(entries: Iterable[object]) -> str:
    """A vector as it is printed: (1/3, 2/3)."""
    return f"({', '.join(map(str, entries))})"


def one_line(name: str) -> str:
    """A user's name for something, quoted and escaped if it holds a control character."""
    return name if name.isprintable() else repr(name)


def text(value: object) -> str:
    """`str(value)` with its control characters spelt out, so that it cannot drive a terminal."""
    return "".join(
        c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in in_full(str, value)
    )
