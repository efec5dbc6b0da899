"""Rewrites a user's source to check what numba would silently get wrong.

numba's own index checks miss arrays of indices and `.flat`, its integers wrap around at 64 bits,
it changes its own copy of a list, and its `is` does not recognise a state. The rewritten code calls
the guards of `guard_code.py`.
"""

import ast
import linecache
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from types import CodeType

SOURCES: dict[str, str] = {}
"""The text of each file that was rewritten. It goes with the work to other processes."""

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.FloorDiv: "floor_divide",
    ast.Pow: "power",
    ast.LShift: "shift_left",
    ast.RShift: "shift_right",
}
_ROUNDINGS = "int", "round", "math.floor", "math.ceil", "math.trunc"
_ARGUMENTS = {"abs": "negatable", "sum": "summable"} | dict.fromkeys(_ROUNDINGS, "roundable")
"""The guard on the argument of each function that may return too large a whole number."""
_LIST_CHANGES = {"append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"}


def guarded(code: CodeType) -> CodeType | None:
    """`code` with its guards, or None if no source at hand compiles to this very code."""
    file, key = code.co_filename, fingerprint(code)
    if key not in _rewritten(SOURCES.get(file, ""), file):
        linecache.checkcache(file)
        text = "".join(linecache.getlines(file))
        if key not in _rewritten(text, file):
            return None
        SOURCES[file] = text
    return _rewritten(SOURCES[file], file)[key]


def fingerprint(code: CodeType) -> str:
    """All that decides what `code` does, and not where it stands in its file."""
    constants = [fingerprint(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars
    counts = code.co_argcount, code.co_kwonlyargcount
    return repr((code.co_code, code.co_exceptiontable, constants, names, counts))


def nested(code: CodeType) -> Iterator[CodeType]:
    """`code`, and the code of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@cache
def _rewritten(text: str, file: str) -> dict[str, CodeType]:
    """The guarded code of each function in `text`, by the fingerprint of its plain code."""
    found: dict[str, CodeType] = {}
    with suppress(SyntaxError):
        trees = ast.parse(text), ast.fix_missing_locations(_Guard().visit(ast.parse(text)))
        # A notebook compiles each statement alone, which gives slightly different code.
        for part in [*(slice(k, k + 1) for k in range(len(trees[0].body))), slice(None)]:
            with suppress(SyntaxError, ValueError):
                plain, safe = (compile(ast.Module(t.body[part], []), file, "exec") for t in trees)
                found |= dict(zip(map(fingerprint, nested(plain)), nested(safe), strict=True))
    return found


def _call(guard: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(f"_guard_{guard}", ast.Load()), list(arguments), [])


def _has_effects(node: ast.AST) -> bool:
    """Whether evaluating `node` twice might differ from evaluating it once."""
    return any(isinstance(part, ast.Call | ast.NamedExpr | ast.Lambda) for part in ast.walk(node))


def _as_value(index: ast.expr) -> ast.expr:
    """An index as an argument, with slice(a, b, c) for a:b:c."""
    if isinstance(index, ast.Tuple):
        return ast.Tuple(list(map(_as_value, index.elts)), ast.Load())
    if isinstance(index, ast.Slice):
        ends = [end or ast.Constant(None) for end in (index.lower, index.upper, index.step)]
        return _call("slice", *(ends if index.step else ends[:2]))
    return index


def _name_indices(target: ast.expr) -> Iterator[ast.Assign]:
    """Turn a[f()] into a[name], which can be read twice, and yield `name = f()`."""
    if isinstance(target, ast.Subscript):
        parts = target.slice.elts if isinstance(target.slice, ast.Tuple) else [target.slice]
        for k, part in enumerate(parts):
            if _has_effects(part) and not isinstance(part, ast.Slice | ast.Starred):
                name = f"_index_{part.lineno}_{part.col_offset}"
                yield ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], part), part)
                parts[k] = ast.Name(name, ast.Load())
        if not isinstance(target.slice, ast.Tuple):
            target.slice = parts[0]


def _is_numpy_or_float(node: ast.expr) -> bool:
    """Whether `node` is plainly no Python int, so that arithmetic on it needs no guard.

    That keeps numba's fusion of array expressions, which a guard would interrupt.
    """
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Div) or any(map(_is_numpy_or_float, (node.left, node.right)))
    if isinstance(node, ast.Call):
        return bool(re.fullmatch(r"np\.\w+|.+\.(max|min|sum|mean)", ast.unparse(node.func)))
    return isinstance(node, ast.Constant) and isinstance(node.value, float)


def _new_lists(function: ast.FunctionDef) -> set[str]:
    """The variables that are bound only once in `function`, to an empty list."""
    bound, empty = list[str](), set[str]()
    for node in ast.walk(function):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                bound.append(name)
            case ast.Assign([ast.Name(name)], ast.List([])) | ast.AnnAssign(
                ast.Name(name), _, ast.List([])
            ):
                empty.add(name)
    return {name for name in empty if bound.count(name) == 1}


class _Guard(ast.NodeTransformer):
    def __init__(self) -> None:
        self.free_to_change = {"np", "numpy"}

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """numba learns the type of a new list from its `append`, which a guard would hide."""
        outer = self.free_to_change
        self.free_to_change = {"np", "numpy"} | _new_lists(node)
        self.generic_visit(node)
        self.free_to_change = outer
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        """a[i, j] becomes a[within(a, i, 0), within(a, j, 1)], and f()[i] becomes item(f(), i)."""
        once = _has_effects(node.value) or isinstance(node.value, ast.BinOp)
        self.generic_visit(node)
        array, reads = node.value, isinstance(node.ctx, ast.Load)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        texts = [ast.unparse(part).removeprefix("np.").removeprefix("numpy.") for part in parts]
        axes = [k for k, text in enumerate(texts) if text not in ("None", "newaxis")]
        guard = "within"
        if isinstance(array, ast.Attribute) and array.attr == "flat":
            guard, array = "flat_index", array.value
        for axis, k in enumerate(axes):
            fixed = isinstance(parts[k], ast.Slice) or re.fullmatch(r"-?\d+|\.\.\.", texts[k])
            if fixed and guard == "within":  # numba itself checks constants and slices.
                continue
            if once and reads and guard == "within":
                return _call("item", array, _as_value(node.slice))
            place = ast.Constant(axis - len(axes) if "..." in texts[:k] else axis)
            parts[k] = _call("impossible" if once else guard, array, parts[k], place)
        if not isinstance(node.slice, ast.Tuple):
            node.slice = parts[0]
            if not reads:  # Guarding the index, since numba may drop a write to a call's result.
                node.slice = _call("impossible" if once else "changing", array, _as_value(parts[0]))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        """a * b becomes multiply(a, b), and likewise for the other `_OPERATORS`."""
        guard = _OPERATORS.get(type(node.op))
        if guard in ("add", "subtract", "multiply") and _is_numpy_or_float(node):
            guard = None
        self.generic_visit(node)
        match node.op, node.right:
            case ast.Pow(), ast.UnaryOp(ast.USub(), ast.Constant(int(n)) as exponent):
                exponent.value, guard = float(n), None  # As in Python, 4 ** -1 is 0.25.
            case ast.Pow(), ast.Constant(float()):
                guard = None
            case ast.Pow(), ast.Constant(2):
                guard = "square"  # numba squares faster than it takes a power.
        return _call(guard, node.left, node.right) if guard else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        """-a becomes -negatable(a)."""
        safe = isinstance(node.operand, ast.Constant) or _is_numpy_or_float(node.operand)
        self.generic_visit(node)
        if isinstance(node.op, ast.USub) and not safe:
            node.operand = _call("negatable", node.operand)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        """a is b becomes identifiable(a) is identifiable(b), unless one is a constant like None."""
        self.generic_visit(node)
        sides = [node.left, *node.comparators]
        for k, operator in enumerate(node.ops):
            pair = sides[k : k + 2]
            constant = any(isinstance(side, ast.Constant) for side in pair)
            if isinstance(operator, ast.Is | ast.IsNot) and not constant:
                sides[k : k + 2] = [_call("identifiable", side) for side in pair]
        node.left, *node.comparators = sides
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        """abs(a) becomes abs(negatable(a)), and likewise for the other `_ARGUMENTS`."""
        guard = _ARGUMENTS.get(ast.unparse(node.func))
        self.generic_visit(node)
        if guard and len(node.args) == 1 and not node.keywords:
            node.args = [_call(guard, *node.args)]
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.AST]:
        """a *= b becomes a *= operand(multiply, a, b), which checks the product and gives b."""
        named = list(_name_indices(node.target))
        target = ast.parse(ast.unparse(node.target), mode="eval").body
        self.generic_visit(node)
        if not _has_effects(target) and (guard := _OPERATORS.get(type(node.op))):
            node.value = _call("operand", _call(guard).func, self.visit(target), node.value)
        return [*map(self.visit, named), node]

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        """An index into a `.flat` that is kept in a variable could not be checked."""
        if isinstance(node.value, ast.Attribute) and node.value.attr == "flat":
            node.value = _call("impossible")
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        """a.pop becomes changeable(a).pop."""
        self.generic_visit(node)
        if node.attr in _LIST_CHANGES and ast.unparse(node.value) not in self.free_to_change:
            node.value = _call("changeable", node.value)
        return node
