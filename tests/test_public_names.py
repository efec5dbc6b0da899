"""docs/api.md is the one list of public names, and the manual and the examples keep to it."""

import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
REFERENCE = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
NAMESPACES = dict(re.findall(r"^## `(verigame[\w.]*)`$(.*?)(?=^## )", REFERENCE, re.M | re.S))
MODULES = dict(
    re.findall(r"^\| `(verigame[\w.]*)` \| ([^|]*?)(?:, as in .*)? \|$", REFERENCE, re.M)
)
LISTED = {
    module: set(re.findall(r"`(\w+)`", text)) for module, text in (NAMESPACES | MODULES).items()
}


def is_public(module, name):
    whole = f"{module}.{name}"
    return name in LISTED.get(module, ()) or whole in LISTED or ".symbolic.library" in whole


def unlisted(text):
    used = [("verigame", name) for name in re.findall(r"\bvg\.(\w+)", text)]
    for module, names in re.findall(r"from (verigame[\w.]*) import ([\w, ]+)", text):
        used += [(module, name.split()[0]) for name in names.split(",")]
    used += [path.rsplit(".", 1) for path in re.findall(r"`(verigame\.[\w.]+)`", text)]
    return [f"{module}.{name}" for module, name in used if not is_public(module, name)]


@pytest.mark.parametrize("module", NAMESPACES)
def test_each_name_of_a_namespace_loads_and_is_listed(module):
    namespace = import_module(module)
    assert [name for name in namespace.__all__ if getattr(namespace, name) is None] == []
    assert [name for name in namespace.__all__ if not is_public(module, name)] == []


@pytest.mark.parametrize("module", LISTED)
def test_each_listed_name_exists(module):
    named_in_passing = {"ValueError", "verigame"}
    names = LISTED[module] - named_in_passing
    assert names and [name for name in names if not hasattr(import_module(module), name)] == []


def test_the_manual_and_the_examples_use_only_listed_names():
    files = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.py")]
    found = {file.name: unlisted(file.read_text(encoding="utf-8")) for file in files}
    assert {name: private for name, private in found.items() if private} == {}


def test_a_private_name_is_noticed():
    text = "from verigame.play.bandit import Bandit, BanditTree\nvg.cli `verigame.exact.lp`"
    assert unlisted(text) == [
        "verigame.cli",
        "verigame.play.bandit.BanditTree",
        "verigame.exact.lp",
    ]
