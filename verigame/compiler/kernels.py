"""`compiled` marks a dataclass of arrays; a `Kernel` runs a function on such states.

A state is handed to numba as a *twin*, which shares its arrays and carries its methods.
Since the arrays are shared, a kernel can start as plain Python and switch at any call. When it
switches depends on its own calls alone: never on the clock, nor on what the process did before.
"""

import warnings
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from functools import partial
from types import FunctionType
from typing import Any, Generic, TypeVar, cast

from verigame.compiler.comparison import both_ways
from verigame.compiler.snapshots import NotCompilable, Snapshot, is_shipped, snapshot
from verigame.compiler.states import all_shipped, bookmark, entries, kind, parts
from verigame.errors import InputError

Class = TypeVar("Class", bound=type)
Method = TypeVar("Method", bound=Callable[[Any], float])
Result = TypeVar("Result")

EAGER = 50_000
"""With this many stages to play in all, any loop is compiled before the first."""
PATIENCE: float = 10 * EAGER
"""The work, in stages x entries of the state, that takes Python about as long as loading numba."""
SMALLEST = 10
"""A stage costs Python at least as much as this many entries."""
COMPARED = 100
"""The stages of a user's code that are played both ways. Huge states get fewer, but at least 3."""

_CONTAINER_METHODS = {"__bool__", "__contains__", "__getitem__", "__iter__", "__len__"}


def compiled(cls: Class) -> Class:
    """Let long runs compile the frozen dataclass `cls`, its methods and the functions they call.

    Fields hold numbers, numeric arrays, a `numpy.random.Generator`, other compiled states, or
    lists of compiled states of one type. Methods change the arrays in place: a counter is an array
    of length one. With any other field, such as a plain learner or an array of Fractions, the same
    methods run as plain Python, as does code that numba cannot compile, with a warning. The first
    compiled stages are also played in Python, and a difference beyond rounding is an `InputError`.

    >>> from dataclasses import dataclass
    >>> @vg.compiled
    ... @dataclass(frozen=True)
    ... class Constant:
    ...     x: np.ndarray
    ...     def mix(self): return self.x
    ...     def observe(self, action, payoffs): pass
    """
    if not is_dataclass(cls) or not vars(cls)["__dataclass_params__"].frozen:
        raise InputError(f"{cls.__name__} needs @dataclass(frozen=True) below @compiled")
    cls._compiled = cls  # type: ignore[attr-defined]
    return cast(Class, cls)


def compiled_once(method: Method) -> Method:
    """Mark a large shipped method that all its callers share, where each would compile it again.

    It takes only `self`, returns a float, and must not raise. It is not even compiled for a state
    that says it is `unused`, and must never be called on one.
    """
    vars(method)["compiled_once"] = True
    return method


def patience(size: int) -> float:
    """How many stages are not worth compiling for, on a state of `size` entries."""
    return PATIENCE / max(size, SMALLEST)


def stages_to_compare(size: int) -> int:
    return min(COMPARED, 3 + COMPARED * 1000 // (size + 1))


class Compiler:
    """Reads each class and function once. If it is `checked`, its code checks every index."""

    def __init__(self, checked: bool) -> None:
        self.checked = checked
        self._classes: dict[type, tuple[Any, list[Snapshot]]] = {}
        self._entries: dict[Hashable, Callable[..., Any]] = {}
        self._taken: dict[FunctionType, Snapshot] = {}
        self._shared: set[Hashable] = set()

    def bind(
        self, function: Callable[..., Result], states: Any, example: Any = ()
    ) -> Callable[..., Result] | None:
        """`function` compiled and applied to `states`, for further arguments like `example`.

        None means that it must run as plain Python.
        """
        if kind(tuple(states)) is None:
            return None
        from verigame.compiler import backend

        try:
            return None if backend.DISABLED else self._bind(function, states, example)
        except (NotCompilable, RecursionError) as error:
            if not self.checked:  # Shipped code must compile.
                raise
            warnings.warn(f"this @compiled code runs as plain Python: {error}", stacklevel=2)
            return None

    def _bind(self, function: Any, states: Any, example: Any = ()) -> Callable[..., Any]:
        from verigame.compiler import backend

        twins = tuple(map(self._twin, states))
        key = function, tuple(map(kind, (*states, *example)))
        if key not in self._entries:
            frozen = snapshot(function, self._taken)
            self._entries[key] = backend.entry(frozen, (*twins, *example), self.checked)
        return partial(self._entries[key], *twins)

    def _twin(self, state: object) -> Any:
        from verigame.compiler import backend
        from verigame.compiler.twins import Twin, Twins

        cls = type(state)
        if isinstance(state, list):
            twins = list(map(self._twin, state))
            plain = isinstance(twins[0], Twin) and not self.checked
            return Twins.of(twins) if plain else backend.typed_list(twins)
        if cls is tuple:
            return tuple(map(self._twin, parts(state)))
        if not hasattr(cls, "_compiled"):
            return state
        if cls not in self._classes:
            self._classes[cls] = self._read(cls)
        family, shared = self._classes[cls]
        twin = Twin.of(family, list(map(self._twin, parts(state))), backend.store)
        for method in shared:
            needed = not getattr(state, "unused", False)
            if (key := (method.digest, kind(state), needed)) not in self._shared:
                backend.share(method, twin, needed)
                self._shared.add(key)
        return twin

    def _read(self, cls: type) -> tuple[Any, list[Snapshot]]:
        """The class of the twins of `cls`, and its methods that are compiled once."""
        from verigame.compiler import backend

        members = {name: m for base in reversed(cls.__mro__) for name, m in vars(base).items()}
        for name in sorted(_CONTAINER_METHODS & set(members)):
            raise NotCompilable(f"{cls.__name__} defines {name}")
        members = {name: m for name, m in members.items() if not name.startswith("__")}
        getters = {name: m.fget for name, m in members.items() if isinstance(m, property)}
        methods, properties = (
            {
                name: snapshot(m, self._taken)
                for name, m in group.items()
                if isinstance(m, FunctionType)
            }
            for group in (members, getters)
        )
        shared = [m for m in methods.values() if hasattr(m.source, "compiled_once")]
        shared = [] if self.checked else shared
        names = [field.name for field in fields(cls)]
        return backend.twin_class(cls.__name__, names, methods, properties, self.checked), shared


class Kernel(Generic[Result]):
    """`kernel.call(*arguments)` is `function(*states, *arguments)`, compiled once that pays.

    The arguments are numbers and arrays. Machine code misreads any whose type or layout differs
    from the first call's. If that can happen, say that they are `varying`: such calls then run as
    Python. A call is one stage or, `by_rows`, a stage for each row of its arguments. `eager`
    compiles at the first call. States that cannot be compiled stay interpreted.
    """

    call: Callable[..., Result]

    def __init__(
        self,
        function: Callable[..., Result],
        *states: object,
        eager: bool = False,
        by_rows: bool = False,
        varying: bool = False,
    ) -> None:
        self._function, self._states, self._python = function, states, partial(function, *states)
        self._eager, self._by_rows, self._varying, self._stages = eager, by_rows, varying, 0
        self.compilable = kind(states) is not None
        self._size = entries(states) if self.compilable else 0
        self.call = self._interpret if self.compilable else self._python

    def _interpret(self, *arguments: Any) -> Result:
        stages = self._stages + (len(arguments[0]) if self._by_rows else 1)
        if self._eager or stages > patience(self._size):
            self.compile(arguments, self._stages)
            return self.call(*arguments)
        self._stages = stages
        return self._python(*arguments)

    def compile(
        self, example: tuple[object, ...], stages: int, like: "Kernel[Any] | None" = None
    ) -> bool:
        """Compile for arguments like `example`, after so many `stages`. False if it cannot.

        A kernel `like` this one, compiled just now on the same states, spares reading them again.
        """
        trusted = is_shipped(self._function) and all_shipped(self._states)
        self._compiler: Compiler = like._compiler if like else Compiler(not trusted)
        machine = self._compiler.bind(self._function, self._states, example)
        if machine and self._varying:
            machine = partial(self._either, machine, kind(example))
        self.call, self._stages = machine or self._python, stages
        if machine and not trusted:
            self.call = partial(self._compare, machine, stages + stages_to_compare(self._size))
        return machine is not None

    def _either(self, machine: Callable[..., Result], known: Hashable, *arguments: Any) -> Result:
        """Call the `machine` if the arguments are of the `known` kind, and otherwise Python."""
        fits = known is not None and kind(arguments) == known
        return (machine if fits else self._python)(*arguments)

    def _compare(self, machine: Callable[..., Result], until: int, *arguments: Any) -> Result:
        """Play both ways, up to the stage `until`."""
        compare = partial(both_ways, self._python, machine, self._states)
        if self._by_rows:  # Rehearse the first rows one at a time, then start again.
            rewind = bookmark((self._states, arguments))
            for n in range(min(until - self._stages, len(arguments[0]))):
                compare(tuple(rows[n : n + 1] for rows in arguments), self._stages + n + 1)
            rewind()
            result, stages = machine(*arguments), len(arguments[0])
        else:
            result, stages = compare(arguments, self._stages + 1), 1
        self._stages += stages
        if self._stages >= until:
            self.call = machine
        return result
