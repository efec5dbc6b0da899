"""The DataFrame that `table` returns, and its cells in LaTeX."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from verigame.printing import text

_LETTERS = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega le ge pm infty "
    "ell approx surd times cdot"
)
_SYMBOLS = zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΠΣΦΨΩ≤≥±∞ℓ≈√×·", _LETTERS.split(), strict=True)
_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater"}
# pandas leaves <, >, | and Greek as they are, and a [ or * that opens a row joins the \\ before it.
_ESCAPES = str.maketrans(
    {symbol: f"$\\{name}$" for symbol, name in _SYMBOLS}
    | {symbol: f"\\text{name}{{}}" for symbol, name in (_WORDS | {"|": "bar"}).items()}
    | {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | {"[": "{[}", "*": "{*}", "−": "$-$", "\n": " "}
)


class Table(pd.DataFrame):
    """A DataFrame with the defaults of `to_latex` that a paper needs. Its selections keep them."""

    @property
    def _constructor(self) -> type[Table]:
        return Table

    def to_latex(  # type: ignore[override]
        self,
        buf: Any = None,
        *,
        columns: Sequence[Hashable] | None = None,
        escape: bool = True,
        float_format: str | Callable[[float], str] | None = None,
        formatters: Mapping[Hashable, Callable[[Any], str]] | None = None,
        index: bool | None = None,
        na_rep: str = "",
        **options: Any,
    ) -> Any:
        """A `tabular` for the package booktabs. The parameters are those of pandas.

        Text is escaped, unless `escape` is False. Numbers have three significant digits, and a
        mean shares its cell with its standard error. By default, row numbers are left out.
        """
        numbered = self.index.names == [None] and pd.api.types.is_integer_dtype(self.index)
        frame = self.reset_index() if (not numbered if index is None else index) else self
        keys = list(frame.columns[: frame.shape[1] - self.shape[1]])
        names = [*keys, *(self.columns if columns is None else columns)]
        pivoted = any(frame.columns.names)  # Then the columns have a user's labels.
        numeric = [name for name in frame.columns if frame[name].dtype.kind in "iuf"]
        means = [] if pivoted else [name for name in names if name in numeric]
        errors = {name: f"{name}_se" for name in means if f"{name}_se" in numeric}
        names = [name for name in names if name not in errors.values()]
        quote = escaped if escape else str
        short = [name for name in names if name not in errors and _are_short(frame[name])]

        def cell(name: Hashable, value: Any, error: float) -> str:
            if formatters and name in formatters:
                return _joined(formatters[name], value, error)
            if pd.isna(value) is True:
                return na_rep
            if isinstance(value, bool | np.bool_):
                return "yes" if value else "no"
            if isinstance(value, Integral) and math.isnan(error):
                return f"${value:,}$".replace(",", "{,}")
            if not isinstance(value, float | Integral):
                return quote(value)
            if float_format is None:
                return f"${value:.9g}$" if name in short else number(float(value), error)
            form = float_format if callable(float_format) else float_format.__mod__
            return _joined(form, value, error)

        def heading(name: Hashable) -> str:
            words = " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
            own = (pivoted and name not in keys) or not escape
            return quote(words if own else words.replace("_", " "))

        rows = [
            [cell(name, row[name], row.get(errors.get(name), math.nan)) for name in names]
            for row in frame.to_dict("records")
        ]
        sides = "".join("r" if name in numeric else "l" for name in names)
        shown = pd.DataFrame(rows, columns=[heading(name) for name in names])
        options = {"column_format": sides} | options
        return shown.to_latex(buf, escape=False, index=False, **options)


def _joined(form: Callable[[Any], str], value: object, error: float) -> str:
    return form(value) + ("" if math.isnan(error) else f" $\\pm$ {form(error)}")


def _are_short(column: Iterable[object]) -> bool:
    """Whether these are short decimals, such as the rates of a sweep, which are not rounded."""
    return all(re.fullmatch(r"-?\d{1,4}\.\d{1,5}", str(value)) for value in column)


def escaped(words: object) -> str:
    r"""A user's words as LaTeX text.

    >>> print(escaped("ε_1 < 5%"))
    $\varepsilon$\_1 \textless{} 5\%
    """
    return text(words).translate(_ESCAPES)


def number(value: float, error: float = math.nan) -> str:
    r"""Three significant digits or, with a standard `error`, as many decimals as show two of it.

    >>> print(number(0.12345, 0.0042), number(-1234.5), number(2.5e-7))
    $0.1235 \pm 0.0042$ $-1{,}234$ $2.50 \times 10^{-7}$
    """
    if math.isinf(value):
        return "$-\\infty$" if value < 0 else "$\\infty$"
    # Runs that agree up to rounding have no error worth showing.
    shown = [value, error] if error > 1e-9 * abs(value) else [value]
    if not (size := max(map(abs, shown))):
        return "$0$"
    power = 0 if 1e-4 <= size < 1e7 else math.floor(math.log10(size))
    decimals = max(3 - len(shown) - math.floor(math.log10(abs(shown[-1]))) + power, 0)
    digits = " \\pm ".join(f"{Decimal(x).scaleb(-power):z,.{decimals}f}" for x in shown)
    if power:
        digits = (f"({digits})" if len(shown) > 1 else digits) + f" \\times 10^{{{power}}}"
    return f"${digits}$".replace(",", "{,}")
