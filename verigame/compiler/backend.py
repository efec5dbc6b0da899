"""The bridge to numba, through its public extension interface. Imported only to compile.

Code is compiled either `checked`, with every index checked, or at full speed for shipped states.
"""

import ctypes
import gc
import inspect
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
from llvmlite import ir
from llvmlite.binding import add_symbol, get_host_cpu_features
from numba import types
from numba.extending import intrinsic, overload_attribute, overload_method
from numba.typed import List

from verigame.compiler import lane_code, lanes, twins
from verigame.compiler.cache import CacheEntry
from verigame.compiler.guard_code import CHANGED_LIST, GUARDS, IDENTITY, UNCHECKED
from verigame.compiler.inlining import with_small_loops
from verigame.compiler.references import borrow
from verigame.compiler.snapshots import (
    NotCompilable,
    Snapshot,
    digest,
    draws_globally,
    is_shipped,
    snapshot,
)

DISABLED = bool(numba.config.DISABLE_JIT)
WIDE = bool(get_host_cpu_features().get("avx2"))
"""Whether lanes are known to pay on this processor. With registers of two doubles they do not."""

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True}
_INLINED = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_built: dict[str, Any] = {}
_refused: dict[str, str] = {}
_addresses: dict[str, ctypes.c_void_p] = {}
_lock = threading.RLock()


def entry(function: Snapshot, arguments: tuple[object, ...], checked: bool) -> Callable[..., Any]:
    """Machine code for `function` on the types of `arguments`, from the disk cache if it is there.

    Each signature has its own cache file, so processes that compile at once cannot mix theirs up.
    """
    signature = twins.types_of(arguments)
    if (tag := _tag(function, signature, checked)) not in _built:
        with _compiling(tag):
            jit = partial(numba.njit, [signature], boundscheck=checked, no_cfunc_wrapper=True)
            _built.setdefault(tag, _compile(jit, _thaw(function, tag, checked), tag))
    code: Callable[..., Any] = _built[tag].get_overload(signature)
    return code


def share(method: Snapshot, twin: object, needed: bool) -> None:
    """Keep a cell for the address of a `compiled_once` method, and fill it if it is `needed`."""
    signature = types.float64(kind := numba.typeof(twin))
    with _compiling(tag := _tag(method, (kind,), False)):
        if tag not in _addresses:
            _addresses[tag] = ctypes.c_void_p()
            add_symbol(f"verigame_{tag}", ctypes.addressof(_addresses[tag]))
        if needed and not _addresses[tag]:
            _built[tag] = _compile(partial(numba.cfunc, signature), _thaw(method, tag, False), tag)
            _addresses[tag].value = _built[tag].address


@contextmanager
def _compiling(tag: str) -> Iterator[None]:
    """Compile in one thread at a time, and never try again what numba has refused."""
    with _lock:
        if tag in _refused:
            raise NotCompilable(_refused[tag])
        collecting = gc.isenabled()
        gc.disable()  # The collector would take a tenth of the time.
        try:
            yield
        except (NotCompilable, MemoryError):
            raise
        except Exception as error:  # numba's refusals have no common base.
            causes = (text for text in (CHANGED_LIST, IDENTITY, UNCHECKED) if text in str(error))
            _refused[tag] = next(causes, f"numba says: {error}")
            raise NotCompilable(_refused[tag]) from error
        finally:
            if collecting:
                gc.enable()


def _compile(jit: Callable[..., Any], function: Any, tag: str) -> Any:
    """`jit` applied to `function`. The cache serves only while it is sound and writable."""
    try:
        cached = CacheEntry(Path(numba.njit(cache=True)(function).stats.cache_path), tag)
        cached.discard_if_damaged()
    except (RuntimeError, OSError):  # Nowhere to write, or damaged files that cannot be deleted.
        return jit(**_OPTIONS)(function)
    with suppress(OSError):  # A full disk.
        code = jit(cache=True, **_OPTIONS)(function)
        cached.seal()
        return code
    return jit(**_OPTIONS)(function)


def _tag(function: Snapshot, signature: tuple[Any, ...], checked: bool) -> str:
    return digest(function.digest, list(map(str, signature)), checked, _own_source())


@cache
def _own_source() -> str:
    files = sorted(Path(__file__).parent.glob("*.py"))
    return digest(numba.__version__, [file.read_bytes() for file in files])


def _thaw(frozen: Snapshot, tag: str, checked: bool) -> Any:
    """The function or module of a snapshot, with what it calls replaced by compiled versions."""
    scope = {name: link(value, checked) for name, value in frozen.scope.items()}
    source, code = frozen.source, frozen.code
    if isinstance(source, ModuleType):
        module = ModuleType(source.__name__)
        vars(module).update(scope)
        return module
    if code is None:
        raise NotCompilable(f"the source of {source.__name__}() is in no file, or has changed")
    if not is_shipped(source) and draws_globally(code, frozen.scope):
        raise NotCompilable(f"{source.__name__}() draws from a global generator, not setting.rng")
    if not checked:
        code, scope = with_small_loops(code, scope)
    cells = tuple(CellType(scope.get(name)) for name in code.co_freevars)
    scope |= GUARDS | {"__name__": source.__module__}
    function = FunctionType(code, scope, source.__name__, source.__defaults__, cells)
    function.__qualname__ = f"{source.__name__}_{tag}"
    function.__kwdefaults__ = source.__kwdefaults__
    return function


def link(value: object, checked: bool) -> object:
    """What compiled code uses in place of `value`: for a snapshot, its compiled version."""
    if value is borrow:
        return _borrow
    if value is lanes.select or value is lanes.every:
        return getattr(lane_code, value.__name__)
    if not isinstance(value, Snapshot):
        return value
    if (tag := digest(value.digest, checked)) not in _built:
        linked = _thaw(value, tag, checked)
        if isinstance(linked, FunctionType):
            scope = linked.__globals__
            linked = numba.njit(**_INLINED, boundscheck=checked)(linked)
            scope.setdefault(value.source.__name__, linked)  # It may call itself.
        _built[tag] = linked
    return _built[tag]


def twin_class(
    name: str,
    fields: list[str],
    methods: Mapping[str, Snapshot],
    properties: Mapping[str, Snapshot],
    checked: bool,
) -> type[twins.TwinType]:
    """The class of the types of twins that have these fields, methods and properties."""
    members = [(key, member.digest) for key, member in (*methods.items(), *properties.items())]
    name = f"{name}_{digest(fields, members, list(properties), checked)}"
    with _lock:
        if name not in _built:
            _built[name] = twins.twin_family(name, fields)
            options = {"jit_options": _INLINED | {"boundscheck": checked}, "strict": False}
            for overload, group in (overload_method, methods), (overload_attribute, properties):
                for key, member in group.items():
                    overload(_built[name], key, **options)(_implementation(member, checked))
        family: type[twins.TwinType] = _built[name]
        return family


def _implementation(method: Snapshot, checked: bool) -> Callable[..., Any]:
    """What numba calls, with the types of the arguments, for the function to compile."""

    def choose(*arguments: Any, **_: Any) -> Any:
        if checked or not hasattr(method.source, "compiled_once"):
            return _thaw(method, digest(method.digest, checked), checked)
        shared = _caller(f"verigame_{_tag(method, arguments, False)}")
        return lambda self: shared(self)

    vars(choose)["__signature__"] = inspect.signature(method.source, follow_wrapped=False)
    return choose


def _caller(symbol: str) -> Any:
    """A function for compiled code that calls the method whose address is in the cell `symbol`."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        prototype = ir.FunctionType(ir.DoubleType(), [arguments[0].type])
        cell = ir.GlobalVariable(builder.module, prototype.as_pointer(), symbol)
        return builder.call(builder.load(cell), arguments)

    return intrinsic(lambda _, twin: (types.float64(twin), emit))


@intrinsic
def _borrow(_: Any, state: Any) -> Any:
    def strip(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        if isinstance(kind, types.NumPyRandomGeneratorType):
            return twins.uncounted(context, builder, kind, value)
        if isinstance(kind, types.BaseTuple):
            for i, member in enumerate(kind.types):
                part = strip(context, builder, member, builder.extract_value(value, i))
                value = builder.insert_value(value, part, i)
            return value
        context.nrt.incref(builder, kind, value)
        return value

    return state(state), lambda context, builder, _, args: strip(context, builder, state, args[0])


def store(room: Any, value: object) -> None:
    """Write `value` to the array `room`, as numba lays it out."""
    _call(_store, room, value)


def typed_list(items: list[Any]) -> Any:
    """The items in a list of numba's, which keeps them alive."""
    typed = _call(_singleton, items[0])
    for item in items[1:]:
        _call(_append, item, typed)
    typed.members = items
    return typed


def _call(function: Any, *arguments: object) -> Any:
    return entry(snapshot(function), arguments, False)(*arguments)


def _store(room: Any, value: Any) -> None:
    twins.store_in(room, value)  # type: ignore[call-arg]


def _singleton(item: Any) -> Any:
    items = List()
    items.append(borrow(item))
    return items


def _append(item: Any, items: Any) -> None:
    items.append(borrow(item))
