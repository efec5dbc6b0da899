"""Exact numbers and arrays of them. A float stands for its shortest decimal: 0.1 is 1/10."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from numbers import Rational
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from verigame.errors import InputError, LimitError
from verigame.exact.deadline import watcher
from verigame.printing import Printable, brief

Number: TypeAlias = int | float | Fraction | Decimal | str
Entries: TypeAlias = ArrayLike | Sequence["Number | Entries"]
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Exact: TypeAlias = NDArray[Any]
"""An object array of Fractions. numpy has no type for one."""

MAX_DIGITS = 4000
MAX_EXPONENT = 1000
MAX_AXES = 32
"""numpy cannot iterate over an array with more axes."""
BLOCK = 256
"""A long conversion checks its deadline after each block of this many entries."""
CLOSE = 1e-4
"""Two doubles that are closer than this share of their size lose digits in their difference."""
_NUMBER = re.compile(r"[+-]?(?:\d+/\d+|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE]([+-]?\d+))?)", re.ASCII)


def rational(value: object, name: str = "the number") -> Fraction:
    """The exact value of an int, a float, a Fraction, a Decimal, or text such as "-3/7"."""
    if isinstance(value, Fraction) and type(value.numerator) is type(value.denominator) is int:
        return value
    if type(value) is int:
        return Fraction(value)
    if not isinstance(value, float) and isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, np.bool_):
        return Fraction(int(value))
    if isinstance(value, float | np.floating):
        if not math.isfinite(value):
            raise InputError(f"{name} is {value}; give a finite number")
        return Fraction(Decimal(str(value)))
    text = str(value).strip().replace("−", "-") if isinstance(value, str | Decimal) else ""
    if len(text) > MAX_DIGITS:
        raise LimitError(f"{name} has {len(text)} characters; the limit is {MAX_DIGITS}")
    text = "/".join(part.strip() for part in text.split("/"))
    if not (match := _NUMBER.fullmatch(text)):
        raise InputError(f'{name} is {brief(value)}; give a number such as 2, 0.5 or "1/3"')
    if abs(int(match[1] or 0)) > MAX_EXPONENT:
        raise LimitError(f"{name} has an exponent beyond ±{MAX_EXPONENT}; rescale it")
    try:
        return Fraction(text)
    except ZeroDivisionError:
        raise InputError(f"{name} is {text}, with a zero denominator; correct it") from None


def place(name: str, index: Sequence[int]) -> str:
    """An entry as the user would index it: payoffs[1][0]."""
    return name + "".join(f"[{i}]" for i in index)


def blockwise(function: Callable[..., Any], *arrays: NDArray[Any]) -> NDArray[Any]:
    """`function(*arrays)` as an array of objects, for a function that acts entry by entry.

    A large array is done in blocks, and the deadline of `Deadline.watching` is checked at each.
    """
    if len(arrays) > 1:
        arrays = np.broadcast_arrays(*arrays)
    if (size := arrays[0].size) <= BLOCK:
        return np.asarray(function(*arrays), object)
    flat, result, deadline = [a.reshape(-1) for a in arrays], np.empty(size, object), watcher()
    for start in range(0, size, BLOCK):
        deadline.check()
        result[start : start + BLOCK] = function(*(a[start : start + BLOCK] for a in flat))
    return result.reshape(arrays[0].shape)


def rectangular(values: object, name: str) -> NDArray[Any]:
    """A private array copy of nested sequences. Refuses empty, ragged and over-deep ones."""
    try:
        array = np.array(values, dtype=None if hasattr(values, "__array__") else object)
    except ValueError:
        raise InputError(f"{name} is ragged; give rows of equal length") from None
    if array.ndim > MAX_AXES:
        raise LimitError(f"{name} has lists nested over {MAX_AXES} deep; remove the extra brackets")
    if array.size == 0:
        raise InputError(f"{name} is empty; give at least one entry")
    nested = (list, tuple, np.ndarray, Rationals)
    if array.dtype == object and any(issubclass(t, nested) for t in set(map(type, array.flat))):
        sizes = {
            index: f"has length {len(entry)}" if isinstance(entry, nested) else "is a single entry"
            for index, entry in np.ndenumerate(array)
        }
        first = next(iter(sizes))
        odd = next((index for index in sizes if sizes[index] != sizes[first]), None)
        where = "" if odd is None else f": {place(name, odd)} {sizes[odd]}"
        where += "" if odd is None else f" but {place(name, first)} {sizes[first]}"
        raise InputError(f"{name} is ragged{where}; give rows of equal length")
    return array


class Rationals(Printable):
    """A frozen array of rationals, seen as Fractions (`exact`) or as doubles (`floats`).

    Each view is built on first use, so a large float array pays for no Fraction until then.
    """

    def __init__(self, values: Entries, name: str = "values", axes: Sequence[int] = ()) -> None:
        """Read `values`, called `name` in errors, whose number of axes must be among `axes`."""
        self._name = name
        self._source: NDArray[Any]
        self._source = values._source if isinstance(values, Rationals) else _read(values, name)
        if axes and self.ndim not in axes:
            wanted = " or ".join(map(str, axes))
            found = f"has shape {self.shape}" if self.ndim else "is a single number"
            example = "[" * axes[0] + "1, 2" + "]" * axes[0]
            raise InputError(f"{name} {found}; give lists nested {wanted} deep, as in {example}")

    @property
    def shape(self) -> tuple[int, ...]:
        return self._source.shape

    @property
    def ndim(self) -> int:
        return self._source.ndim

    @cached_property
    def exact(self) -> Exact:
        return _frozen(_fractions(self._source, self._name))

    @cached_property
    def floats(self) -> Floats:
        try:
            return _frozen(self._source.astype(np.float64, order="C"))
        except OverflowError:
            raise LimitError(f"{self._name} has an entry too large for a float; rescale") from None

    @property
    def integral(self) -> bool:
        """Whether every entry is a whole number."""
        return self._source.dtype.kind in "biu" or not np.any(self.exact % 1)

    @property
    def bound(self) -> int:
        """A whole number above every entry's absolute value, found without building Fractions."""
        source = self._source
        ends = source.flat if source.dtype == object else (source.min(), source.max())
        return 2 * max(abs(int(end)) for end in ends) + 2

    def gaps(self, axis: int | None) -> tuple[Floats, bool]:
        """Each entry less the highest along `axis`, or of all, and whether any two differ.

        Entries that are close are subtracted exactly, before they are rounded.
        """
        floats, source = self.floats, self._source
        if axis is None:
            floats, source, axis = floats.ravel(), source.ravel(), 0
        top = floats.argmax(axis, keepdims=True)
        tops = np.broadcast_to(np.take_along_axis(source, top, axis), source.shape)
        gaps = floats - np.take_along_axis(floats, top, axis)
        close = abs(gaps) <= CLOSE * abs(floats)
        close[close] = source[close] != tops[close]
        if not close.any():
            return _frozen(gaps), bool(gaps.any())
        exact = _fractions(source[close], self._name) - _fractions(tops[close], self._name)
        gaps[close] = exact
        gaps -= gaps.max(axis, keepdims=True)  # The highest double may stand for several entries.
        return _frozen(gaps), bool(gaps.any() or exact.any())

    def part(self, *index: int) -> "Rationals":
        """The array at `index` of the first axes, without reading the rest."""
        return self._derived(self._source[index])

    def transposed(self) -> "Rationals":
        return self._derived(self._source.T)

    def __neg__(self) -> "Rationals":
        source, kind = self._source, self._source.dtype.kind
        native = kind == "f" or (kind == "i" and source.min() > np.iinfo(source.dtype).min)
        return self._derived(-(source if native else source.astype(object)))

    def _derived(self, source: NDArray[Any]) -> "Rationals":
        """An array of entries that are known to be numbers, and are not validated again."""
        derived = object.__new__(Rationals)
        derived._name, derived._source = self._name, source
        return derived

    def head(self, *sizes: int) -> Exact:
        """The first `sizes` entries along each axis, without reading the rest."""
        return _fractions(self._source[*map(slice, sizes)], self._name)

    def tolist(self) -> list[Any]:
        return list(self.exact.tolist())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if dtype is not None and np.dtype(dtype).kind == "f":
            return np.array(self.floats, dtype, copy=copy is not False)
        return np.array(self.exact, dtype, copy=copy)

    def __getitem__(self, index: Any) -> Any:
        return self.exact[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.exact)

    def __len__(self) -> int:
        return len(self._source)

    def __eq__(self, other: object) -> bool:
        try:
            return np.array_equal(self.exact, Rationals(other).exact)  # type: ignore[arg-type]
        except InputError:
            return False

    def __hash__(self) -> int:
        return hash((self.shape, *self.exact.flat))

    def __repr__(self) -> str:
        def entry(value: object) -> str:
            number = rational(value)
            return str(number) if number.denominator == 1 else f"'{number}'"

        text = np.array2string(self._source, separator=", ", formatter={"all": entry})
        return " ".join(text.split())


def _read(values: object, name: str) -> NDArray[Any]:
    """A validated copy. Integers and finite doubles stay as they are; the rest become Fractions."""
    array = rectangular(values, name)
    if array.dtype.kind in "biu":
        return array
    plain = array.dtype == object and set(map(type, array.flat)) <= {int, float}
    if plain or array.dtype == np.float64:
        with np.errstate(invalid="ignore"):
            if np.all(abs(array) < math.inf):
                return array
    return _fractions(array, name)


def _fractions(array: NDArray[Any], name: str) -> Exact:
    def read(block: NDArray[Any]) -> Exact:
        return np.fromiter(map(rational, block.flat), object, block.size).reshape(block.shape)

    try:
        return blockwise(read, array)
    except InputError:
        for index, entry in np.ndenumerate(array):  # Find the bad entry, to name it.
            rational(entry, place(name, index))
        raise


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
