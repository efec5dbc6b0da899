"""Users' own objects, named on the command line as MODULE:NAME or FILE.py:NAME."""

import ast
import os
import sys
import zlib
from functools import reduce
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from verigame.cli.supervised import tell
from verigame.errors import InputError

LIBRARIES = {"bs4", "cloudpickle", "flint", "hypothesis", "jinja2", "llvmlite", "loky", "numba"}
LIBRARIES |= {"matplotlib", "numpy", "polars", "psutil", "rich", "scipy", "sympy", "verigame"}
"""What verigame may import later. Like the standard library, no user's file may shadow these."""

_folders: list[Path] = []
_files: dict[Path, ModuleType] = {}
_retired: list[ModuleType] = []


def forget() -> None:
    """Begin a new command, which loads each file afresh."""
    for folder in _folders:
        for name in _imported_from(folder):
            del sys.modules[name]
    for loaded in _folders, _files, _retired:
        loaded.clear()


def used() -> bool:
    """Whether this command has loaded any code of the user's."""
    return bool(_folders)


def sources() -> set[str]:
    """The file of every module that has been imported."""
    modules = [*sys.modules.values(), *_files.values(), *_retired]
    return {file for module in modules if (file := _file_of(module))}


def import_from(folder: Path, *, last: bool = False) -> None:
    """Let imports find the user's modules in `folder`, and leave no __pycache__ there.

    The folder is searched first, unless `last` is set or it would shadow a library.
    """
    tell("phase", "loading")
    folder = folder.resolve()
    invalidate_caches()
    for earlier in _folders:
        if earlier != folder:
            _make_way(earlier, folder)
    last = last or any(_holds(folder, name) for name in LIBRARIES | sys.stdlib_module_names)
    sys.path[:] = [entry for entry in sys.path if not (last and entry == str(folder))]
    others = [k for k, entry in enumerate(sys.path) if Path(entry) in (*_folders, Path.cwd())]
    sys.path.insert(min(others, default=len(sys.path)) if last else 0, str(folder))
    sys.dont_write_bytecode = True
    _folders.append(folder)


def load_module(name: str) -> ModuleType:
    """A module by its dotted name, from the current folder too, or by the path of its file."""
    if name.endswith(".py") and not os.path.isfile(name):
        raise InputError(f"cannot import {name}: there is no such file; check the path")
    try:
        if name.endswith(".py"):
            return _load_file(Path(name).resolve())
        import_from(Path())
        return import_module(name)
    except Exception as error:
        raise InputError(f"cannot import {name}: {type(error).__name__}: {error}") from error


def load_object(text: str) -> Any:
    place, _, name = text.rpartition(":")
    if not (place and name):
        raise InputError(f"{text!r} names no object; write MODULE:NAME or FILE.py:NAME")
    module = load_module(place)
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise InputError(
            f"{place} has no {name}; it defines {', '.join(own) or 'nothing'}"
        ) from None


def _load_file(file: Path) -> ModuleType:
    """Import `file` under its own name if that finds it, or else under a name made for it."""
    if file not in _files:
        name = file.stem
        rival = _origin(name)
        import_from(file.parent, last=rival not in (None, file))
        _files[file] = import_module(name) if _origin(name) == file else _load_unnamed(file)
    return _files[file]


def _origin(name: str) -> Path | None:
    """The file that `import name` would give, if any."""
    if name in sys.modules:
        return Path(_file_of(sys.modules[name]) or name).resolve()
    spec = find_spec(name) if name.isidentifier() else None
    return Path(spec.origin or name).resolve() if spec else None


def _load_unnamed(file: Path) -> ModuleType:
    """Workers cannot import this module by its name, so its classes travel to them by value."""
    import cloudpickle  # type: ignore[import-untyped]

    spec = spec_from_file_location(_name_for(file), file)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a Python file")
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    cloudpickle.register_pickle_by_value(module)
    return module


def _name_for(file: Path) -> str:
    return f"_file_{zlib.crc32(os.fsencode(file)):08x}"


def _make_way(earlier: Path, folder: Path) -> None:
    """If both folders have a module of one name, give up the names taken from the `earlier`.

    Its modules live on in the objects that use them, and travel to workers by value.
    """
    modules = _imported_from(earlier)
    for module in modules.values():
        for name in _late_imports(module):
            if _holds(earlier, name) and _holds(folder, name):
                raise InputError(
                    f"{_file_of(module)} imports {name} inside a function, and {folder} has "
                    f"another {name}; import it at the top of the file, or rename one"
                )
    if any(_holds(folder, name) for name in modules if "." not in name):
        for name, module in modules.items():
            if _holds(earlier, name.partition(".")[0]):
                _retired.append(sys.modules.pop(name))
                module.__name__ = _name_for(earlier / name)


def _imported_from(folder: Path) -> dict[str, ModuleType]:
    """The modules in `sys.modules` that came from `folder` or from a package in it."""
    found = {}
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if top not in (*LIBRARIES, "__main__", "__mp_main__") and (file := _file_of(module)):
            path = Path(file)
            if path.parent == folder or path.is_relative_to(folder / top):
                found[name] = module
    return found


def _late_imports(module: ModuleType) -> set[str]:
    """The top-level modules that the functions of `module` import when they are called."""
    file, names = _file_of(module), list[str]()
    tree = ast.parse(Path(file).read_bytes() if file.endswith(".py") else "")
    for function in ast.walk(tree):
        for node in ast.walk(function) if isinstance(function, ast.FunctionDef) else ():
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                names += [module.__name__ if node.level else node.module or ""]
    return {name.partition(".")[0] for name in names}


def _holds(folder: Path, name: str) -> bool:
    """Whether `folder` has a module or a regular package of this name."""
    spec = PathFinder.find_spec(name, [str(folder)])
    return bool(spec and spec.origin)


def _file_of(module: object) -> str:
    """Read without `getattr`, which would make a lazy module load."""
    if not isinstance(module, ModuleType):
        return ""
    file = object.__getattribute__(module, "__dict__").get("__file__")
    return file if isinstance(file, str) else ""
