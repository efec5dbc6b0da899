"""A state as compiled code sees it: the address of a frame that describes its fields.

A method then takes one pointer, however many arrays the state and its parts hold, and counts no
references to them. That keeps the code small, and so quick to compile and quick to call.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, ClassVar, NoReturn, Self

import numba
import numpy as np
from llvmlite import ir
from numba import NumbaError, types
from numba.experimental.structref import define_attributes
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from verigame.compiler.inlining import keep_small
from verigame.compiler.snapshots import NotCompilable, digest

ROOM = 16
"""The words of a frame for a field that numba lays out itself, such as a list or a generator."""

_WORD = ir.IntType(64)
_NUMBERS = types.boolean, types.int64, types.float64

Store = Callable[[Any, Any], object]
"""`store(room, value)` is `store_in`, compiled."""


class _Structure(types.Type):
    """numba gives its attributes the types in `field_dict`. A subclass says how to read them."""

    field_dict: dict[str, Any]


define_attributes(_Structure)


class TwinType(_Structure):
    """The numba type of the twins whose fields have the types `members`."""

    names: ClassVar[Sequence[str]]

    def __init__(self, members: tuple[Any, ...]) -> None:
        self.members, self.words = members, sum(map(_words, members))
        self.field_dict = dict(zip(self.names, members, strict=True))
        super().__init__(f"{type(self).__name__}_{digest(list(map(str, members)))}")


class Twin(int):
    """The address of a frame that never changes. The twin keeps the frame and its `members` alive.

    A view that compiled code returns does not keep its array alive. Copy it, or keep the twin.
    """

    kind: TwinType
    members: Sequence[object]
    frame: Any

    @classmethod
    def of(cls, family: type[TwinType], members: Sequence[object], store: Store) -> Self:
        kinds = types_of(members)
        frame = np.array(_all_written(kinds, members, store), np.int64)
        twin = cls(_address(frame))
        twin.kind, twin.members, twin.frame = _kind(family, kinds), members, frame
        return twin

    def __reduce__(self) -> NoReturn:
        """A copy would hold the address of the original's frame, even after that is freed."""
        raise TypeError("bound machine code cannot be copied; copy the state, and bind it again")


class Twins(np.ndarray[Any, Any]):
    """Twins of one type in an array, for code that only indexes them and counts them."""

    members: Sequence[Twin]

    @classmethod
    def of(cls, members: Sequence[Twin]) -> Self:
        addresses = np.array(members, np.int64).view(cls)
        addresses.members = members
        return addresses


def types_of(values: Sequence[object]) -> tuple[Any, ...]:
    """The numba type of each value. Some have none, such as a masked array or a long double."""
    try:
        return tuple(map(numba.typeof, values))
    except (ValueError, NumbaError) as error:
        raise NotCompilable(f"numba says: {error}") from error


@cache
def _kind(family: type[TwinType], members: tuple[Any, ...]) -> TwinType:
    return family(members)


def twin_family(name: str, fields: Sequence[str]) -> type[TwinType]:
    """A new class for the types of the twins that have these fields."""
    family = type(name, (TwinType,), {"__module__": __name__, "names": fields})
    register_model(family)(_Model)
    globals()[name] = family  # numba's cache pickles it, and finds it again only by its name.
    return family


class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: TwinType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())

    def from_argument(self, builder: Any, value: Any) -> Any:
        """Tell LLVM what it cannot know about a function that takes a twin."""
        if isinstance(value, ir.Argument):  # This lets a load from the frame move out of any loop.
            value.attributes.dereferenceable = 8 * self.fe_type.words
        keep_small(builder)
        return value


typeof_impl.register(Twin, lambda twin, _: twin.kind)
typeof_impl.register(Twins, lambda twins, _: types.Array(twins.members[0].kind, 1, "C", True))


@unbox(TwinType)
def _unbox(_: TwinType, twin: Any, c: Any) -> Any:
    return NativeValue(c.builder.inttoptr(c.pyapi.long_as_longlong(twin), _WORD.as_pointer()))


@lower_getattr_generic(TwinType)
def _field(context: Any, builder: Any, kind: TwinType, frame: Any, name: str) -> Any:
    return _member(context, builder, kind.members, kind.names.index(name), frame)


def _words(kind: Any) -> int:
    """The room that a value of this type takes in a frame."""
    if isinstance(kind, TwinType):
        return kind.words
    if isinstance(kind, types.BaseTuple):
        return sum(map(_words, kind.types))
    if isinstance(kind, types.Array):
        return 2 + 2 * int(kind.ndim)
    return 0 if kind == types.none else 1 if kind in _NUMBERS else ROOM


def _address(array: Any) -> int:
    return int(array.ctypes.data)


def _all_written(kinds: Sequence[Any], values: Sequence[object], store: Store) -> list[int]:
    return [w for pair in zip(kinds, values, strict=True) for w in _written(*pair, store)]


def _written(kind: Any, value: Any, store: Store) -> list[int]:
    """The words of `value` in a frame."""
    if isinstance(kind, TwinType):
        return list(value.frame.tolist())
    if isinstance(kind, types.BaseTuple):
        return _all_written(kind.types, value, store)
    if isinstance(kind, types.Array):
        return [id(value), _address(value), *value.shape, *value.strides]
    if kind in _NUMBERS:
        return [int(np.float64(value).view(np.int64) if kind == types.float64 else value)]
    if len(room := np.zeros(_words(kind), np.int64)):
        store(room, value)
    return list(room.tolist())


def _member(context: Any, builder: Any, kinds: Sequence[Any], place: int, frame: Any) -> Any:
    """The value at this `place` among those of the types `kinds`, which `frame` holds in order."""
    kind, start = kinds[place], builder.gep(frame, [_WORD(sum(map(_words, kinds[:place])))], True)
    machine = context.get_value_type(kind)

    def load(word: int, what: Any = _WORD) -> Any:
        at = builder.gep(start, [_WORD(word)], True)
        value = builder.load(builder.bitcast(at, what.as_pointer()), align=8)
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(kind, TwinType):
        return start
    if isinstance(kind, types.BaseTuple):
        items = [_member(context, builder, kind.types, k, start) for k in range(len(kind))]
        return context.make_tuple(builder, kind, items)
    if isinstance(kind, types.Array):
        array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
        axes = [load(2 + k) for k in range(2 * kind.ndim)]
        context.populate_array(
            array,
            parent=load(0, array.parent.type),
            data=load(1, item.as_pointer()),
            shape=axes[: kind.ndim],
            strides=axes[kind.ndim :],
            itemsize=context.get_abi_sizeof(item),
            meminfo=None,
        )
        return array._getvalue()
    if kind == types.none:
        return context.get_dummy_value()
    if kind == types.boolean:
        return builder.trunc(load(0), machine)
    context.nrt.incref(builder, kind, value := load(0, machine))
    return value


def uncounted(context: Any, builder: Any, kind: Any, generator: Any) -> Any:
    """The same generator, to which no references are counted."""
    fields = context.make_helper(builder, kind, generator)
    fields.meminfo = fields.meminfo.type(None)
    return fields._getvalue()


@intrinsic
def store_in(_: Any, room: Any, value: Any) -> Any:
    """Write `value` to the array `room`, as numba lays it out. Its owner must keep it alive."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        words, native = context.make_array(room)(context, builder, arguments[0]), arguments[1]
        assert context.get_abi_sizeof(native.type) <= 8 * ROOM
        if isinstance(value, types.NumPyRandomGeneratorType):  # Its count ends with this call.
            native = uncounted(context, builder, value, native)
        builder.store(native, builder.bitcast(words.data, native.type.as_pointer()), align=8)

    return types.none(room, value), emit
