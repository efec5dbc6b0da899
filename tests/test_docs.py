"""The manual's examples run as written, in a scratch copy of what they read."""

import doctest
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from manual import save_files

import verigame as vg

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SLOW = re.compile(r"venv|benchmarks/|--scheduler|^dask|^pip |^micromamba|--lean")
"""Installing, benchmarks and clusters are run by hand, and Lean by `.ci/run`."""


@pytest.fixture(params=PAGES, ids=lambda page: page.stem)
def page(request, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "docs").mkdir()
    save_files(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    return request.param


def test_the_examples_run(page):
    text = page.read_text(encoding="utf-8")
    examples = doctest.DocTestParser().get_doctest(
        text, {"__name__": "__main__"}, page.name, None, 0
    )
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0

    programs = {"verigame": [sys.executable, "-m", "verigame"], "python": [sys.executable]}
    for block in re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S):
        for line in block.splitlines():
            if not SLOW.search(line) and "--markdown" not in line:
                program, *words = shlex.split(
                    line.replace(" verigame/", f" {ROOT.as_posix()}/verigame/"), comments=True
                )
                environment = os.environ | {"PYTHONPATH": str(ROOT)}
                done = subprocess.run(
                    programs[program] + words, capture_output=True, env=environment
                )
                assert done.returncode == 0, (line, done.stderr)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("benchmarks/*.md")], ids=lambda own: own.stem)
def test_each_link_leads_to_a_file_and_a_heading(page):
    text = re.sub(r"`.*?`", "", prose(page))
    for path, anchor in re.findall(r"(?<!\\)\]\((?!https:)([\w./-]*)(?:#([^)]*))?\)", text):
        linked = page.parent / path if path else page
        assert linked.exists() and (not anchor or anchor in anchors(linked)), (path, anchor)


def test_each_guarantee_in_the_table_of_theorems_can_be_built():
    table = prose(ROOT / "docs" / "checking.md").split("| The paper says |")[1].split("\n\n")[0]
    names = {name: getattr(vg, name) for name in vg.__all__} | {"math": math, "B": lambda *_: 1}
    names |= {"m": 1, "target": vg.Orthant(1), "reference": vg.Hedge()}
    names |= {"forecaster": vg.Forecaster.on_grid()}
    for row in table.splitlines()[2:]:
        guarantee = eval(row.split("`")[1], names)
        assert isinstance(guarantee, vg.Guarantee)
        if not guarantee.reads_play and "lambda" in row:
            assert guarantee.average_bound(10, vg.Setting(2, horizon=10)) == 0.1
