import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "verigame"
LAYERS = [
    {"errors", "printing", "writing", "checker"},
    {"compiler", "model", "exact", "symbolic", "numerics"},
    {"analysis"},
    {"learners", "guarantees"},
    *({name} for name in ("play", "strategies", "checking", "proving", "claims", "thesis")),
    *({name} for name in ("files", "auditing", "report", "cli")),
    {"__init__", "__main__"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_no_folder_imports_from_a_later_layer():
    upward = [
        f"{file.relative_to(PACKAGE)} imports {'.'.join(name)}"
        for file in PACKAGE.rglob("*.py")
        for name in imports(file)
        if name[0] == "verigame"
        and not (name == ["verigame"] and "thesis" in file.parts)  # It uses the public names.
        and RANK[[*name, "__init__"][1]] > RANK[Path(file.relative_to(PACKAGE).parts[0]).stem]
    ]
    assert upward == []


def test_the_dependencies_are_the_libraries_imported():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    listed = project["dependencies"] + extras["plot"] + extras["table"]
    imported = {name[0] for file in PACKAGE.rglob("*.py") for name in imports(file)}
    libraries, homes = imported - {*sys.stdlib_module_names, "verigame"}, packages_distributions()
    used = {homes[name][0].lower().replace("_", "-") for name in libraries}
    assert used == {re.match(r"[\w-]+", line)[0] for line in listed}


def test_the_checker_imports_only_the_standard_library():
    assert {name[0] for name in imports(PACKAGE / "checker.py")} <= sys.stdlib_module_names


def test_importing_the_package_imports_no_heavy_library():
    script = "import sys, verigame.cli; print(*{'numpy', 'numba', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
