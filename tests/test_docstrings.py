"""Every docstring's example runs, and every public name is documented in full."""

import doctest
import inspect
import re
from enum import Enum
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import verigame as vg

ROOT = Path(vg.__file__).parents[1]
MODULES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted((ROOT / "verigame").rglob("*.py"))
    if ">>>" in file.read_text(encoding="utf-8")
]
NAMESPACES = ["", ".strategies", ".analysis", ".claims", ".numerics", ".symbolic"]
PUBLIC = {
    f"verigame{suffix}.{name}": value
    for suffix in NAMESPACES
    for name in import_module(f"verigame{suffix}").__all__
    if inspect.isfunction(value := getattr(import_module(f"verigame{suffix}"), name))
    or (inspect.isclass(value) and value.__module__.startswith("verigame"))
}


@pytest.mark.parametrize("module", MODULES)
def test_the_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"vg": vg, "np": np}
    result = doctest.testmod(import_module(module), extraglobs=names, optionflags=doctest.ELLIPSIS)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_and_names_its_parameters(name):
    value = PUBLIC[name]
    assert ">>>" in (value.__doc__ or "")
    if not (inspect.isclass(value) and issubclass(value, BaseException | Enum)):
        owners = getattr(value, "__mro__", [value])  # A base describes the fields that it adds.
        prose = " ".join((owner.__doc__ or "").partition(">>>")[0] for owner in owners)
        parameters = set(inspect.signature(value).parameters) - {"args", "kwargs"}
        assert {p for p in parameters if p[0] != "_"} - set(re.findall(r"\w+", prose)) == set()


@pytest.mark.parametrize("name", PUBLIC)
def test_help_shows_the_names_of_types_and_not_their_expansions(name):
    value = PUBLIC[name]
    methods = [getattr(value, key) for key in vars(value) if key == "__init__" or key[0] != "_"]
    for function in filter(inspect.isfunction, [value, *methods]):
        shown = [inspect.formatannotation(hint) for hint in function.__annotations__.values()]
        assert not re.search(r"\b(verigame|numpy|collections)\.", " ".join(shown)), function
