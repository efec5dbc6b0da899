"""Everything that touches numba. Imported only when something is compiled."""

import gc
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numba
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.errors import NumbaError
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_builtin
from numba.typed import List

from verigame.compiler.cache import CacheEntry
from verigame.compiler.references import borrow
from verigame.compiler.snapshots import Snapshot, digest
from verigame.errors import VerigameError

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
_built: dict[str, Any] = {}
_environments: dict[str, Any] = {}
"""What inlined code needs to raise an error, by the symbol that the entry point defines."""
_lock = threading.RLock()


class _Unfinished(JITCodeLibrary):
    """Code that is only ever inlined, so that only the entry point is optimised and assembled.

    numba would do both again at each level of calls, which takes half as long again.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=_environments.__setitem__)


class _Inlining(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def entry(function: Snapshot, arguments: tuple[object, ...]) -> Callable[..., Any]:
    """Machine code for `function` on the types of `arguments`, from the disk cache if it is there.

    Each signature has its own cache file, so processes that compile at once cannot mix theirs up.
    """
    signature = tuple(map(numba.typeof, arguments))
    name = digest(function.digest, list(map(str, signature)), _own_source())
    with _lock:
        if name not in _built:
            collecting = gc.isenabled()
            gc.disable()  # The collector would take a tenth of the time.
            try:
                dispatcher = _compile(_thaw(function, name), signature, name)
            except NumbaError as error:
                raise VerigameError(
                    f"numba cannot compile this code; mend it or remove @compiled.\n{error}"
                ) from error
            finally:
                if collecting:
                    gc.enable()
            codegen = dispatcher.targetctx.codegen()
            for symbol in filter(codegen._engine.is_symbol_defined, _environments):
                codegen.set_env(symbol, _environments[symbol])
            _built[name] = dispatcher
        compiled: Callable[..., Any] = _built[name].get_overload(signature)
        return compiled


def _compile(function: Any, signature: tuple[Any, ...], tag: str) -> Any:
    """A dispatcher that holds `signature`. The cache serves only while it is sound and writable."""
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    try:
        dispatcher.enable_caching()
        cached = CacheEntry(Path(dispatcher.stats.cache_path), tag)
        cached.discard_if_damaged()
    except (RuntimeError, OSError):  # Nowhere to write, or damaged files that cannot be deleted.
        return numba.njit([signature], **_OPTIONS)(function)
    with suppress(OSError):  # A full disk stops the saving, which comes after the compiling.
        dispatcher.compile(signature)
        if dispatcher.stats.cache_misses:
            cached.seal()
    return dispatcher if dispatcher.signatures else numba.njit([signature], **_OPTIONS)(function)


@cache
def _own_source() -> str:
    with open(__file__, "rb") as file:
        return digest(file.read())


def _thaw(frozen: Snapshot, tag: str) -> Any:
    """The function or module of a snapshot, with what it calls replaced by compiled versions."""
    scope = {name: _link(value) for name, value in frozen.scope.items()}
    source = frozen.source
    if isinstance(source, ModuleType):
        module = ModuleType(source.__name__)
        vars(module).update(scope)
        return module
    code = source.__code__
    cells = tuple(CellType(scope.get(name)) for name in code.co_freevars)
    scope["__name__"] = source.__module__
    function = FunctionType(code, scope, source.__name__, source.__defaults__, cells)
    function.__qualname__ = f"{source.__name__}_{tag}"
    return function


def _link(value: object) -> object:
    if value is borrow:
        return _borrow
    if not isinstance(value, Snapshot):
        return value
    if value.digest not in _built:
        linked = _thaw(value, value.digest)
        if isinstance(linked, FunctionType):
            scope = linked.__globals__
            options: Any = (
                {"pipeline_class": _Inlining} if _is_ours(value) else {"boundscheck": True}
            )
            linked = numba.njit(**_INNER, **options)(linked)
            scope.setdefault(value.source.__name__, linked)  # It may call itself.
        _built[value.digest] = linked
    return _built[value.digest]


def _is_ours(function: Snapshot) -> bool:
    """Users' code keeps its index checks, so that a slip raises instead of corrupting memory."""
    return function.source.__module__.startswith("verigame.")


@infer_getattr
class _Methods(AttributeTemplate):
    """Teaches numba that `twin.name(...)` calls the method that the twin's class carries."""

    key = types.BaseNamedTuple

    def generic_resolve(self, twin: Any, name: str) -> Any:
        method = getattr(twin.instance_class, "methods_", {}).get(name)
        return method and types.BoundFunction(_call(_link(method)), twin)


@cache
def _call(method: Any) -> Any:
    function = numba.typeof(method)

    @lower_builtin(method.py_func, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_function(function, signature)(builder, arguments)

    class Call(AbstractTemplate):
        key = staticmethod(method.py_func)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            given = (self.this, *map(types.unliteral, arguments))
            return function.get_call_type(self.context, given, keywords).as_method()

    return Call


@intrinsic
def _borrow(_: Any, state: Any) -> Any:
    def strip(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        if isinstance(kind, types.BaseTuple):
            for i, member in enumerate(kind.types):
                part = strip(context, builder, member, builder.extract_value(value, i))
                value = builder.insert_value(value, part, i)
            return value
        context.nrt.incref(builder, kind, value)
        return value

    return state(state), lambda context, builder, _, args: strip(context, builder, state, args[0])


def singleton(item: Any) -> Any:
    items = List()
    items.append(borrow(item))
    return items


def append(item: Any, items: Any) -> None:
    items.append(borrow(item))
