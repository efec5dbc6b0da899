"""The machine code of `lanes.py`: a numba type for a number in every lane, and its operations."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    overload,
    register_model,
    type_callable,
    typeof_impl,
)

from verigame.compiler.lanes import LANES, Packed

_MACHINE = {
    types.boolean: ir.IntType(1),
    types.int64: ir.IntType(64),
    types.float64: ir.DoubleType(),
}
"""What a lane may hold. Each converts to those after it."""
_WORDS = ir.VectorType(ir.IntType(64), LANES)
_BITS = ir.IntType(LANES)
_PLACES = [ir.IntType(32)(lane) for lane in range(LANES)]


class Lanes(types.Type):
    """A `number` in each lane. A plain number that meets one is repeated in every lane."""

    def __init__(self, number: Any) -> None:
        self.number = number
        super().__init__(f"{LANES} x {number}")

    def unify(self, context: Any, other: Any) -> Any:
        return _common(self, other)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        """The worst grade of conversion, so that code for one run never picks a callee in lanes."""
        unsafe = context.can_convert(types.float64, types.int32)
        return unsafe if _common(self, other) == self else None


BOOLS, INTS, FLOATS = _KINDS = tuple(map(Lanes, _MACHINE))


def _common(*kinds: Any, least: Lanes = BOOLS) -> Lanes | None:
    """The lanes that hold numbers of all these kinds, if one of them is in lanes."""
    ranks = [_KINDS.index(least)]
    for kind in kinds:
        number = kind.number if isinstance(kind, Lanes) else types.unliteral(kind)
        if number not in (*_MACHINE, types.uint64):
            return None
        ranks.append(list(_MACHINE).index(types.int64 if number == types.uint64 else number))
    return _KINDS[max(ranks)] if any(isinstance(kind, Lanes) for kind in kinds) else None


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(_MACHINE[kind.number], LANES))


@typeof_impl.register(Packed)
def _typeof(array: Packed, _: Any) -> Any:
    assert array.flags.c_contiguous
    return types.Array(Lanes(numba.from_dtype(array.lanes.dtype)), array.ndim, "C", aligned=False)


def _repeat(builder: Any, number: Any) -> Any:
    empty = ir.VectorType(number.type, LANES)(None)
    first = builder.insert_element(empty, number, _PLACES[0])
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), LANES)(None))


@lower_cast(types.Boolean, Lanes)
@lower_cast(types.Number, Lanes)
def _spread(context: Any, builder: Any, source: Any, target: Lanes, value: Any) -> Any:
    return _repeat(builder, context.cast(builder, value, source, target.number))


@lower_cast(Lanes, Lanes)
def _convert(context: Any, builder: Any, source: Lanes, target: Lanes, value: Any) -> Any:
    steps = {
        (BOOLS, INTS): builder.zext,
        (BOOLS, FLOATS): builder.uitofp,
        (INTS, FLOATS): builder.sitofp,
        (FLOATS, INTS): builder.fptosi,
    }
    return steps[source, target](value, context.get_value_type(target))


def _define(
    function: Any, emit: Callable[..., Any], arity: int, least: Lanes, result: Lanes | None = None
) -> None:
    """Give `function` the code `emit(builder, *values)`, on operands brought to a common kind."""

    def typer(*kinds: Any) -> Any:
        common = _common(*kinds, least=least)
        return common and (result or common)(*[common] * arity)

    exact = (lambda a: typer(a)) if arity == 1 else (lambda a, b: typer(a, b))
    type_callable(function)(lambda _: exact)
    lower_builtin(function, *[Lanes] * arity)(lambda _, builder, __, values: emit(builder, *values))


def _real(value: Any) -> bool:
    return isinstance(value.type.element, ir.DoubleType)


def _instruction(on_floats: str | None, on_ints: str | None) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, str(on_floats if _real(a) else on_ints))(a, b)


def _comparison(sign: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        on_floats = builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered
        return (on_floats if _real(a) else builder.icmp_signed)(sign, a, b)

    return emit


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(_comparison(sign)(builder, b, a), b, a)


def _call(builder: Any, name: str, *values: Any) -> Any:
    """A function of LLVM or of the C library, whose arguments and result have one type."""
    prototype = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(builder.module.declare_intrinsic(name, fnty=prototype), values)


def _builtin(name: str) -> Callable[..., Any]:
    """One of LLVM's functions on vectors of doubles."""
    return lambda builder, a: _call(builder, f"llvm.{name}.v{LANES}f64", a)


def _all(builder: Any, conditions: Any) -> Any:
    return builder.icmp_signed("==", builder.bitcast(conditions, _BITS), _BITS(-1))


def _lane_by_lane(builder: Any, name: str, *values: Any) -> Any:
    """Call a function of the C library in each lane, except to give NaN for a first value NaN."""
    start, loop = builder.block, builder.append_basic_block()
    wanted = builder.bitcast(builder.fcmp_ordered("==", values[0], values[0]), _BITS)
    builder.branch(loop)
    builder.position_at_end(loop)
    left, result = builder.phi(_BITS), builder.phi(values[0].type)
    left.add_incoming(wanted, start)
    result.add_incoming(values[0], start)
    with builder.if_then(builder.icmp_signed("!=", left, _BITS(0))):
        lane = builder.cttz(left, ir.IntType(1)(1))
        number = _call(builder, name, *(builder.extract_element(v, lane) for v in values))
        left.add_incoming(builder.and_(left, builder.sub(left, _BITS(1))), builder.block)
        result.add_incoming(builder.insert_element(result, number, lane), builder.block)
        builder.branch(loop)
    return result


def _library(name: str) -> Callable[..., Any]:
    """A function of the C library. It is called once if the lanes agree, as on a stage's number."""

    def emit(builder: Any, *values: Any) -> Any:
        firsts, agree = [builder.extract_element(v, _PLACES[0]) for v in values], ir.IntType(1)(1)
        for value, first in zip(values, firsts, strict=True):
            same = builder.fcmp_ordered("==", value, _repeat(builder, first))
            agree = builder.and_(agree, _all(builder, same))
        with builder.if_else(agree) as (once, each):
            with once:
                shared = _repeat(builder, _call(builder, name, *firsts)), builder.block
            with each:
                separate = _lane_by_lane(builder, name, *values), builder.block
        result = builder.phi(values[0].type)
        result.add_incoming(*shared)
        result.add_incoming(*separate)
        return result

    return emit


for _name, _emit, _least in [
    ("add", _instruction("fadd", "add"), INTS),
    ("sub", _instruction("fsub", "sub"), INTS),
    ("mul", _instruction("fmul", "mul"), INTS),
    ("truediv", _instruction("fdiv", None), FLOATS),
    ("and", _instruction(None, "and_"), BOOLS),
    ("or", _instruction(None, "or_"), BOOLS),
    ("xor", _instruction(None, "xor"), BOOLS),
    ("lshift", _instruction(None, "shl"), INTS),
    ("rshift", _instruction(None, "ashr"), INTS),
    ("pow", _library("pow"), FLOATS),
]:
    for _function in f"__{_name}__", f"__i{_name}__":
        _define(getattr(operator, _function), _emit, 2, _least)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _comparison(_sign), 2, INTS, BOOLS)
_define(max, _extreme(">"), 2, INTS)
_define(min, _extreme("<"), 2, INTS)
_define(operator.neg, lambda builder, a: (builder.fneg if _real(a) else builder.neg)(a), 1, INTS)
_define(abs, _builtin("fabs"), 1, FLOATS)
_define(float, lambda _, a: a, 1, FLOATS)
_define(int, lambda builder, a: builder.fptosi(a, _WORDS) if _real(a) else a, 1, INTS, INTS)
_define(math.sqrt, _builtin("sqrt"), 1, FLOATS)
for _name in "log", "log1p", "expm1", "cos":
    _define(getattr(math, _name), _library(_name), 1, FLOATS)


@intrinsic
def select(context: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    kind = _common(condition, chosen, otherwise) or context.unify_types(chosen, otherwise)
    test = BOOLS if isinstance(condition, Lanes) else types.boolean
    return kind(test, kind, kind), lambda _, builder, __, values: builder.select(*values)


@intrinsic
def every(_: Any, condition: Any) -> Any:
    if condition == BOOLS:
        return types.boolean(BOOLS), lambda _, builder, __, values: _all(builder, *values)
    return types.boolean(types.boolean), lambda _, __, ___, values: values[0]


def _axes(index: Any) -> tuple[Any, ...]:
    return tuple(index) if isinstance(index, types.BaseTuple) else (index,)


def _scattered(array: Any, index: Any) -> bool:
    """Whether `index` names one entry of `array`, which may differ from lane to lane."""
    whole = isinstance(array, types.Array) and array.ndim == len(_axes(index))
    return whole and array.layout == "C" and _common(*_axes(index)) == INTS


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Where each lane finds array[index]. An index must not be negative."""
    kind, index, *_ = signature.args
    array, offsets = context.make_array(kind)(context, builder, values[0]), _WORDS(None)
    for axis, part in enumerate(_axes(index)):
        at = values[1] if part is index else builder.extract_value(values[1], axis)
        offsets = builder.mul(offsets, _repeat(builder, builder.extract_value(array.shape, axis)))
        offsets = builder.add(offsets, context.cast(builder, at, part, INTS))
    entries = [builder.gep(array.data, [builder.extract_element(offsets, at)]) for at in _PLACES]
    if not isinstance(kind.dtype, Lanes):
        return entries
    numbers = _MACHINE[kind.dtype.number].as_pointer()
    return [
        builder.gep(builder.bitcast(entry, numbers), [lane])
        for entry, lane in zip(entries, _PLACES, strict=True)
    ]


@intrinsic
def _gather(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = context.get_value_type(signature.return_type)(None)
        for lane, at in zip(_PLACES, _addresses(context, builder, signature, values), strict=True):
            result = builder.insert_element(result, builder.load(at), lane)
        return result

    kind = array.dtype if isinstance(array.dtype, Lanes) else Lanes(array.dtype)
    return kind(array, index), emit


@intrinsic
def _scatter(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for lane, at in zip(_PLACES, _addresses(context, builder, signature, values), strict=True):
            builder.store(builder.extract_element(values[2], lane), at)

    return types.none(array, index, array.dtype), emit


_INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


@overload(operator.getitem, jit_options=_INLINED, strict=False)
def _get(array: Any, index: Any) -> Any:
    gather: Any = _gather
    return (lambda array, index: gather(array, index)) if _scattered(array, index) else None


@overload(operator.setitem, jit_options=_INLINED, strict=False)
def _set(array: Any, index: Any, value: Any) -> Any:
    scatter: Any = _scatter
    if _scattered(array, index) and isinstance(array.dtype, Lanes):
        return lambda array, index, value: scatter(array, index, value)
    return None
