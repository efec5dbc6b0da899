"""The syntax tree of a function, checked against the code that Python really runs."""

from __future__ import annotations
import __future__

import ast
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from types import CodeType, FunctionType
from typing import TypeAlias

from verigame.proving.tracing.values import Refused

Definition: TypeAlias = ast.FunctionDef | ast.Lambda
Part: TypeAlias = ast.stmt | ast.expr | ast.arg | ast.keyword


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


@lru_cache(maxsize=64)
def _parsed(text: str, file: str, flags: int) -> tuple[ast.Module, frozenset[CodeType]]:
    """The tree of a file, and the code of all its functions.

    Each statement is also compiled alone, as in a notebook, since that can give different code.
    """
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text, file)
        units = [tree, *(ast.Module([statement], []) for statement in tree.body)]
        modules = [compile(unit, file, "exec", flags, dont_inherit=True) for unit in units]
    return tree, frozenset(code for module in modules for code in _codes(module))


def _holds(node: Definition, code: CodeType) -> bool:
    """Whether the code could be this definition's. Lambdas on one line differ by their columns."""
    if isinstance(node, ast.FunctionDef):
        first = min([node.lineno, *(part.lineno for part in node.decorator_list)])
        return (node.name, first) == (code.co_name, code.co_firstlineno)
    body = node.body
    spans = [((a, c or 0), (b, d)) for a, b, c, d in code.co_positions() if a and b and d]
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    here = ("<lambda>", node.lineno) == (code.co_name, code.co_firstlineno)
    return here and bool(spans) and all(start <= first and last <= end for first, last in spans)


def definition(function: FunctionType) -> Definition:
    code = function.__code__
    name = f"`{code.co_qualname}`, at {code.co_filename}:{code.co_firstlineno},"
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if not text:
        raise Refused(f"{name} has no source to read; put it in a file")
    try:
        flags = code.co_flags & __future__.annotations.compiler_flag
        tree, codes = _parsed(text, code.co_filename, flags)
    except SyntaxError:
        tree, codes = ast.Module([], []), frozenset()
    if code not in codes:
        rewritten = "@pytest_ar" in code.co_names
        cause = "pytest rewrote its `assert`; move it out of the test module"
        raise Refused(
            f"{name} is not the code that its source gives: "
            + (cause if rewritten else "the file has changed since it was imported")
        )
    if code.co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR):
        raise Refused(f"{name} is a generator or a coroutine, which hides its state")
    found = [n for n in ast.walk(tree) if isinstance(n, Definition) and _holds(n, code)]
    # Of lambdas inside one another, the innermost is meant.
    if not found or not all(found[-1] in ast.walk(other) for other in found):
        raise Refused(f"{name} cannot be told from another on its line; give it a line of its own")
    return found[-1]


_UNREADABLE = (
    *(ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom, ast.ClassDef, ast.AsyncFunctionDef),
    *(ast.Try, ast.TryStar, ast.Match, ast.Yield, ast.YieldFrom),
)


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The parts of a function's body, without those of the scopes inside it."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, Definition | ast.comprehension):
            yield from own_nodes(child)


def _is_mangled(node: ast.AST) -> bool:
    """Whether a class would rename this, so that it could stand for another name."""
    names = (str(getattr(node, field, "")) for field in ("id", "arg", "name"))
    return any(name.startswith("__") and not name.endswith("__") for name in names)


def unreadable(node: Definition) -> Part | None:
    """A part that changes what the function's names mean, even where it never runs."""
    parts = (part for part in ast.walk(node) if isinstance(part, Part))
    return next((p for p in parts if isinstance(p, _UNREADABLE) or _is_mangled(p)), None)


def annotations_run(node: ast.FunctionDef, outer: CodeType) -> list[ast.expr]:
    """The annotations that Python may evaluate when `outer` makes this definition."""
    if outer.co_flags & __future__.annotations.compiler_flag:
        return []
    own = (part.annotation for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg))
    return [*filter(None, (*own, node.returns))]


def assigned(node: Definition) -> set[str]:
    """The names that are local to a function, beside its parameters.

    A `:=` may bind here from a comprehension or a default, so that of any inner scope is counted.
    """
    parts = [*own_nodes(node), *(p.target for p in ast.walk(node) if isinstance(p, ast.NamedExpr))]
    stored = {p.id for p in parts if isinstance(p, ast.Name) and not isinstance(p.ctx, ast.Load)}
    return stored | {part.name for part in parts if isinstance(part, ast.FunctionDef)}
