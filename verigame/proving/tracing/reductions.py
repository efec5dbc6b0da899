"""Sums, extremes, norms and tests over the actions."""

from __future__ import annotations

import math
import re
from functools import partial, reduce

from verigame.proving.tracing.arithmetic import (
    comparison,
    scalar,
    throughout,
    ufunc,
    vector,
)
from verigame.proving.tracing.arrays import Primitive, an_array, copied, length, to_float
from verigame.proving.tracing.heap import Heap
from verigame.proving.tracing.values import (
    Array,
    Condition,
    Number,
    Refused,
    Selection,
    Value,
    chosen,
    described,
    lifted,
    numeric,
    over_actions,
)
from verigame.symbolic.syntax import ZERO


def _reduction(head: str) -> Primitive:
    def function(heap: Heap, a: Value, /, axis: Value = None, *, keepdims: Value = False) -> Value:
        if keepdims is not False:
            if keepdims is not True:
                raise Refused("`keepdims` must be True or False")
            return heap.array(function(heap, a, axis), single=True)
        if not (axis is None or (type(axis) is int and axis in (0, -1))):
            raise Refused("a vector has only the axis 0")
        if isinstance(a, Array) and a.single:
            return heap.read(a)
        if isinstance(a, Selection) and head == "sum":
            return Number(over_actions(head, chosen(a.mask, a.entry.node, ZERO)), a.entry.whole)
        value = vector(heap, a if head == "sum" else an_array(a))
        return Number(over_actions(head, value.node), value.whole)

    return function


total, largest, least = map(_reduction, ("sum", "greatest", "least"))


def builtin_sum(heap: Heap, a: Value, /, start: Value = 0) -> Value:
    """A mask may select nothing, and Python's sum of nothing is the integer 0."""
    result = scalar(heap, "add", numeric(start), total(heap, a))
    return Number(result.node, whole=True) if isinstance(a, Selection) else result


def leader(sign: int) -> Primitive:
    """`argmax`, or with the sign −1 `argmin`."""
    return lambda heap, a, /: heap.leader(scalar(heap, "mul", sign, vector(heap, an_array(a))).node)


def log_sum_exp(heap: Heap, a: Value, /, axis: Value = None, *, keepdims: Value = False) -> Value:
    return ufunc(heap, "log", total(heap, ufunc(heap, "exp", an_array(a)), axis, keepdims=keepdims))


def mean(heap: Heap, a: Value, axis: Value = None) -> Value:
    return scalar(heap, "div", total(heap, a, axis), length(heap, a))


def dot(heap: Heap, a: Value, b: Value, /) -> Value:
    u, v = vector(heap, an_array(a)), vector(heap, an_array(b))
    return total(heap, heap.array(scalar(heap, "mul", u, v)))


def average(heap: Heap, a: Value, /, *, weights: Value = None) -> Value:
    if weights is None:
        return mean(heap, a)
    return scalar(heap, "div", dot(heap, weights, a), total(heap, weights))


def einsum(heap: Heap, subscripts: Value, a: Value, b: Value, /) -> Value:
    if not (isinstance(subscripts, str) and re.fullmatch(r"([a-z]), ?\1( ?->)?", subscripts)):
        raise Refused("`einsum` is read only as an inner product")
    return dot(heap, a, b)


def norm(heap: Heap, x: Value, ord: Value = 2) -> Value:
    if ord == 2:
        return scalar(heap, "sqrt", dot(heap, x, x))
    if ord not in (1, lifted(math.inf)):
        raise Refused("only the norms 1, 2 and inf are read")
    return to_float(heap, (total if ord == 1 else largest)(heap, ufunc(heap, "abs", x)))


def builtin_extreme(head: str, fold: Primitive) -> Primitive:
    def function(heap: Heap, first: Value, /, *others: Value) -> Value:
        if others:
            return reduce(partial(scalar, heap, head), others, first)
        return fold(heap, an_array(first))

    return function


def every(heap: Heap, a: Value, /) -> Condition:
    if isinstance(a, Array):
        a = comparison(heap, "ne", copied(heap, a), 0)
    if not (isinstance(a, Condition) and a.vector):
        raise Refused(f"a vector is needed here, and this is {described(a)}")
    return throughout(a)


def some(heap: Heap, a: Value, /) -> Condition:
    mask = comparison(heap, "ne", copied(heap, a), 0) if isinstance(a, Array) else a
    return ~every(heap, ~mask if isinstance(mask, Condition) else mask)
