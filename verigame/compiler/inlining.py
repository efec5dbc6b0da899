"""Keeping inlined code small until it reaches the function that Python calls.

numba optimises and assembles a function again in every function that it is inlined in, at each
level of calls. If these are marked to be small, their loops are unrolled and vectorised only once,
at the top. The machine code is as fast, and LLVM takes half as long to make it.
"""

from functools import cache
from types import CodeType
from typing import Any

from numba import types
from numba.extending import intrinsic

LOOPS = "range", "_indices"
"""The functions that shipped code loops over."""


def keep_small(builder: Any) -> None:
    """Mark the function that `builder` is writing, if it will be inlined."""
    if "alwaysinline" in (attributes := builder.function.attributes):
        attributes.add("minsize")
        attributes.add("optsize")


def with_small_loops(
    code: CodeType, scope: dict[str, object]
) -> tuple[CodeType, dict[str, object]]:
    """The same function and its globals, except that any loop in it marks it."""
    # The names change because numba refuses a global `range` that is not Python's own.
    names = tuple(f"small_{name}" if name in LOOPS else name for name in code.co_names)
    loops = {f"small_{name}": _marking(scope.get(name, range)) for name in LOOPS}
    return code.replace(co_names=names), scope | loops


@cache
def _marking(callee: Any) -> Any:
    """`callee`, for compiled code, except that it also marks the function that calls it."""

    def call(typing: Any, *kinds: Any) -> Any:
        function = typing.resolve_value_type(callee)
        signature = typing.resolve_function_type(function, kinds, {})

        def emit(context: Any, builder: Any, _: Any, packed: Any) -> Any:
            keep_small(builder)
            values = [builder.extract_value(packed[0], k) for k in range(len(kinds))]
            return context.get_function(function, signature)(builder, values)

        return signature.return_type(types.StarArgTuple.from_types(signature.args)), emit

    return intrinsic(call)
