"""Functions that act entry by entry, and those that turn a vector into a law."""

from __future__ import annotations

from fractions import Fraction
from functools import wraps

from verigame.proving.tracing.arithmetic import (
    comparison,
    entry,
    entrywise,
    ufunc,
    vector,
)
from verigame.proving.tracing.arrays import Primitive, an_array, an_ndarray, assign_all, to_float
from verigame.proving.tracing.heap import Heap, either
from verigame.proving.tracing.reductions import log_sum_exp, total
from verigame.proving.tracing.values import (
    ACTIONS,
    AXIS,
    Array,
    Boxed,
    Condition,
    Number,
    Refused,
    Selection,
    Value,
    as_number,
    described,
    numeric,
)
from verigame.symbolic.syntax import ONE, ZERO, family, make


def numpy_function(head: str, arity: int) -> Primitive:
    def function(heap: Heap, *operands: Value, out: Value = None, where: Value = True) -> Value:
        if len(operands) != arity:
            raise Refused(f"give this function {arity} operands, and name `out=`")
        if all(type(u) is int for u in operands):  # The result is numpy's integer, not Python's.
            operands = as_number(operands[0]), *operands[1:]
        if where is True:
            result = ufunc(heap, head, *operands)
        elif isinstance(where, Condition) and out is not None:
            with heap.supposing(entry(heap, where)):
                result = ufunc(heap, head, *operands)
            result = selected(heap, where, result, out)
        else:
            raise Refused("`where=` needs a comparison, and `out=`")
        return result if out is None else assign_all(heap, an_ndarray(out), result)

    return function


def selected(heap: Heap, condition: Value, yes: Value, no: Value, /) -> Value:
    def rule(test: Value, a: Value, b: Value) -> Value:
        if isinstance(test, bool):
            test = Condition(ZERO, ZERO, test)
        if not isinstance(test, Condition):
            raise Refused(f"`where` needs a comparison, and this is {described(test)}")
        return as_number(either(test, numeric(a), numeric(b)))

    if any(isinstance(u, Selection) for u in (condition, yes, no)):
        raise Refused("`where` is not read on what a mask selects")
    result = entrywise(heap, rule, condition, yes, no)
    return Boxed(result, single=False) if isinstance(result, Number) else result


def clip(
    heap: Heap,
    a: Value,
    a_min: Value = ...,
    a_max: Value = ...,
    out: Value = None,
    *,
    min: Value = ...,
    max: Value = ...,
) -> Value:
    if (a_min, a_max) == (..., ...):
        a_min, a_max = min, max
    elif ... in (a_min, a_max) or (min, max) != (..., ...):
        raise Refused("give `clip` both `a_min` and `a_max`, or else `min=` or `max=`")
    ends = [("maximum", a_min), ("minimum", a_max)]
    if not (ends := [(head, end) for head, end in ends if end not in (None, ...)]):
        raise Refused("give `clip` an end")
    for head, end in ends:
        a = ufunc(heap, head, a, end)
    return a if out is None else assign_all(heap, an_ndarray(out), a)


def clip_method(
    heap: Heap, a: Value, min: Value = None, max: Value = None, out: Value = None
) -> Value:
    return clip(heap, a, min, max, out)


def is_finite(finite: bool) -> Primitive:
    """Every real number is finite."""
    return lambda heap, x, /: entrywise(
        heap, lambda u: Condition(node := as_number(u).node, node, finite), x
    )


def is_close(
    heap: Heap,
    a: Value,
    b: Value,
    rtol: Value = Fraction(1, 10**5),
    atol: Value = Fraction(1, 10**8),
) -> Value:
    if not all(type(u) in (int, Fraction) and u >= 0 for u in (rtol, atol)):
        raise Refused("the tolerances of `isclose` must be constants, and not negative")
    room = ufunc(heap, "add", atol, ufunc(heap, "mul", rtol, ufunc(heap, "abs", b)))
    return comparison(heap, "le", ufunc(heap, "abs", ufunc(heap, "sub", a, b)), room)


def shifted(head: str, before: int, after: int) -> Primitive:
    def function(heap: Heap, x: Value, /) -> Value:
        inner = ufunc(heap, "add", x if isinstance(x, Array) else numeric(x), before)
        return ufunc(heap, "add", ufunc(heap, head, inner), after)

    return function


def on_numbers(function: Primitive) -> Primitive:
    @wraps(function)  # A call must fit the parameters of the function.
    def on_floats(heap: Heap, *operands: Value, **keywords: Value) -> Value:
        if keywords:
            raise Refused("the functions of `math` take no keywords")
        return function(heap, *(to_float(heap, numeric(u)) for u in operands))

    return on_floats


def logarithm(heap: Heap, x: Value, base: Value = None, /) -> Value:
    value = ufunc(heap, "log", x)
    return value if base is None else ufunc(heap, "div", value, ufunc(heap, "log", base))


def softmax(heap: Heap, x: Value, /, axis: Value = None) -> Value:
    weights = ufunc(heap, "exp", an_array(x))
    return ufunc(heap, "div", weights, total(heap, weights, axis))


def log_softmax(heap: Heap, x: Value, /, axis: Value = None) -> Value:
    return ufunc(heap, "sub", x, log_sum_exp(heap, x, axis))


def to_a_law(head: str) -> Primitive:
    def function(heap: Heap, x: Value, /) -> Array:
        values = family([AXIS], vector(heap, an_ndarray(x)).node)
        heap.write(x, Number(ONE if x.single else make(head, ACTIONS, values, AXIS())))
        return an_array(x)

    return function
