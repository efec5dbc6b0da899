"""What the functions of numpy, math and Python itself mean. No other function is taken on trust.

Each takes the heap first. A call that does not fit its parameters is refused.
"""

from __future__ import annotations

import _operator
import builtins
import math
from collections import defaultdict
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import scipy.special

from verigame import numerics
from verigame.learners.setting import Setting
from verigame.numerics import scalars, vectors
from verigame.proving.tracing import arrays, containers, functions, reductions
from verigame.proving.tracing.arithmetic import (
    comparison,
    operation,
    scalar,
    truth,
    ufunc,
)
from verigame.proving.tracing.arrays import Primitive
from verigame.proving.tracing.heap import Heap
from verigame.proving.tracing.values import (
    Array,
    Condition,
    Number,
    Refused,
    Selection,
    Value,
    as_number,
    described,
    numeric,
)
from verigame.symbolic.syntax import neg


def _on_an_array(function: Primitive) -> Primitive:
    return lambda heap, u, /: function(heap, arrays.an_ndarray(u))


def _double(value: Value) -> Value:
    """On an integer, `verigame.numerics` turns to Fractions or sympy, on which numpy may fail."""
    if as_number(numeric(value)).whole:
        raise Refused("this may be an integer, which would start exact arithmetic; use `float`")
    return value


def _on_a_double(function: Primitive) -> Primitive:
    return lambda heap, r, /: function(heap, _double(r))


def _like(heap: Heap, example: Value, value: Value, /) -> Value:
    _double(example)
    return arrays.to_float(heap, value)


def _positive(heap: Heap, r: Value, /) -> Number:
    return Number(scalar(heap, "maximum", r, 0).node, as_number(r).whole)


def _exp_of_negative(heap: Heap, r: Value, /) -> Value:
    heap.require("the argument of `exp_of_negative` is at most 0", "≤", neg(as_number(r).node))
    return scalar(heap, "exp", r)


_UNARY = {"exp": "exp", "log": "log", "sqrt": "sqrt", "abs": "abs", "negative": "neg"}
_BINARY = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "div", "power": "pow"}
_BINARY |= {"maximum": "maximum", "minimum": "minimum", "fmax": "maximum", "fmin": "minimum"}
_SHARED: dict[str, Primitive] = {
    "log1p": functions.shifted("log", 1, 0),
    "expm1": functions.shifted("exp", 0, -1),
    "log2": lambda heap, x, /: functions.logarithm(heap, x, 2),
    "log10": lambda heap, x, /: functions.logarithm(heap, x, 10),
    **{name: functions.numpy_function(head, 1) for name, head in _UNARY.items()},
}
_METHODS: dict[str, Primitive] = {
    "sum": reductions.total,
    "max": reductions.largest,
    "min": reductions.least,
    "argmax": reductions.leader(1),
    "argmin": reductions.leader(-1),
    "mean": reductions.mean,
    "any": reductions.some,
    "all": reductions.every,
    "dot": reductions.dot,
    "clip": functions.clip,
    "copy": lambda heap, a, /: arrays.copied(heap, a),
}
_NUMPY: dict[str, Primitive] = {
    **_SHARED,
    **_METHODS,
    **{name: functions.numpy_function(head, 2) for name, head in _BINARY.items()},
    "zeros": arrays.filled(0),
    "ones": arrays.filled(1),
    "empty": lambda heap, shape, dtype=None: arrays.unset(
        arrays.full(heap, shape, Fraction(0), dtype)
    ),
    "empty_like": lambda heap, a, /, dtype=None: arrays.unset(arrays.full_like(heap, a, 0, dtype)),
    "exp2": lambda heap, x, /: functions.numpy_function("pow", 2)(heap, Fraction(2), x),
    "full": arrays.full,
    "full_like": arrays.full_like,
    "zeros_like": arrays.filled_like(0),
    "ones_like": arrays.filled_like(1),
    "asarray": arrays.as_array,
    "amax": reductions.largest,
    "amin": reductions.least,
    "inner": reductions.dot,
    "vdot": reductions.dot,
    "matmul": reductions.dot,
    "where": functions.selected,
    "average": reductions.average,
    "einsum": reductions.einsum,
    "eye": arrays.eye,
    "identity": arrays.eye,
    "isfinite": functions.is_finite(True),
    "isnan": functions.is_finite(False),
    "asanyarray": arrays.as_array,
    "fromiter": arrays.converted,
    "count_nonzero": lambda heap, a, /: reductions.total(
        heap, a if isinstance(a, Condition) else comparison(heap, "ne", arrays.an_array(a), 0)
    ),
    "isclose": functions.is_close,
    "float64": arrays.to_float,
    "array": lambda heap, a, /, dtype=None: arrays.copied(heap, a, dtype),
    "square": lambda heap, x, /: functions.numpy_function("pow", 2)(heap, x, 2),
    "repeat": lambda heap, a, repeats: arrays.full(heap, repeats, a),
    "allclose": lambda heap, a, b, /: reductions.every(heap, functions.is_close(heap, a, b)),
}
_MATH: dict[str, Primitive] = {
    **{name: functions.on_numbers(_SHARED[name]) for name in _SHARED.keys() & vars(math)},
    "log": functions.on_numbers(functions.logarithm),
    "pow": functions.on_numbers(_NUMPY["power"]),
    "fsum": lambda heap, a, /: arrays.to_float(heap, reductions.total(heap, arrays.an_array(a))),
}
_BUILTINS: dict[str, Primitive] = {
    "len": arrays.length,
    "range": arrays.to_range,
    "float": arrays.to_float,
    "int": arrays.to_int,
    "any": reductions.some,
    "all": reductions.every,
    "max": reductions.builtin_extreme("maximum", reductions.largest),
    "min": reductions.builtin_extreme("minimum", reductions.least),
    "sum": reductions.builtin_sum,
    "abs": lambda heap, x, /: ufunc(
        heap, "abs", arrays.an_ndarray(x) if isinstance(x, Array) else x
    ),
    "bool": lambda heap, x, /: truth(x),
    "list": arrays.to_list,
    "tuple": arrays.to_tuple,
    "pow": lambda heap, a, b, /: operation(heap, "pow", a, b),
}
_SCIPY: dict[str, Primitive] = {
    "softmax": functions.softmax,
    "log_softmax": functions.log_softmax,
    "logsumexp": reductions.log_sum_exp,
}
_OPERATOR: dict[str, Primitive] = {
    name: partial(lambda head, heap, a, b, /: operation(heap, head, a, b), head)
    for name, head in {"add": "add", "sub": "sub", "mul": "mul", "truediv": "div"}.items()
}
_VOCABULARY: dict[Any, Primitive] = {
    numerics.size: _on_an_array(arrays.length),
    numerics.total: _on_an_array(reductions.total),
    numerics.largest: _on_an_array(reductions.largest),
    numerics.dot: lambda heap, u, v, /: reductions.dot(heap, arrays.an_ndarray(u), v),
    numerics.normalise: functions.to_a_law("proportional"),
    numerics.onto_simplex: functions.to_a_law("nearest"),
    **{getattr(numerics, name): _on_a_double(_MATH[name]) for name in ("exp", "log", "sqrt")},
    scalars.exp_of_negative: _on_a_double(_exp_of_negative),
    numerics.positive: _positive,
    numerics.like: _like,
    vectors._indices: lambda heap, u, /: arrays.to_range(
        heap, arrays.length(heap, arrays.an_ndarray(u))
    ),
    Setting.zeros: arrays.zeros_of,
    defaultdict: containers.with_default,
}


def _genuine(module: Any, table: dict[str, Primitive]) -> dict[Any, Primitive]:
    """The table, keyed by the library's functions. A function that was patched is left out."""
    found = {name: getattr(module, name) for name in table}
    home = module.__name__.partition(".")[0]
    return {
        function: table[name]
        for name, function in found.items()
        if (getattr(function, "__module__", None) or home).partition(".")[0] == home
        and getattr(function, "__name__", "") in (name, "absolute")
    }


_TABLES = (
    (np, _NUMPY),
    (np.linalg, {"norm": reductions.norm}),
    (math, _MATH),
    (builtins, _BUILTINS),
    (scipy.special, _SCIPY),
    (_operator, _OPERATOR),
)
_KNOWN = _VOCABULARY | {f: rule for pair in _TABLES for f, rule in _genuine(*pair).items()}
FUNCTIONS = {id(function): rule for function, rule in _KNOWN.items()}
"""By identity, since an object of the user's may claim to equal anything."""

_ARRAY_METHODS: dict[str, Primitive] = {
    **_METHODS,
    "clip": functions.clip_method,
    "astype": lambda heap, a, dtype, /: arrays.converted(heap, a, dtype),
    "tolist": _BUILTINS["list"],
    "fill": arrays.fill,
    "flatten": _METHODS["copy"],
    "ravel": lambda heap, a, /: arrays.an_ndarray(a),
}
_LIST_METHODS: dict[str, Primitive] = {
    "append": lambda heap, a, value, /: heap.append(a, value),
    "copy": _BUILTINS["list"],
}


def vector_attribute(heap: Heap, value: Array | Condition | Selection, name: str) -> Value:
    """The `size` or `shape` of a vector, or one of its methods as a primitive with its owner."""
    listed = isinstance(value, Array) and value.listed
    if name in ("size", "shape") and not listed:
        return arrays.length(heap, value) if name == "size" else (arrays.length(heap, value),)
    if name == "ndim" and not listed:
        return 1
    methods = _LIST_METHODS if listed else _ARRAY_METHODS
    if name not in methods or (isinstance(value, Array) and value.immutable):
        raise Refused(f"`.{name}` of {described(value)} is outside the subset that `prove` reads")
    return partial(methods[name], heap, value)
