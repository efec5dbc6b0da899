"""The command `prove`, on the manual's own files."""

import re

import pytest
from manual import DOCS, save_files

PAGE = DOCS / "proving.md"


@pytest.fixture(autouse=True)
def files(tmp_path):
    save_files(PAGE, tmp_path)


def test_the_manual_shows_what_it_prints(typed):
    status, out, _ = typed("prove matching:Matching --stages 100")
    (shown,) = re.findall(r"^```text\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)
    assert (status, out.split()) == (0, shown.split())


def test_the_invariant_is_taken_from_the_module(typed, tmp_path):
    status, report, _ = typed("prove prod:Prod --stages 100 --json")
    assert (status, report["proved"], report["verdict"]) == (0, True, "proved")
    assert "total1[n, k] ≤ n" in report["theorem"] and not report["kernel_checked"]
    assert len((tmp_path / "prod.py").read_text().splitlines()) < 30


def test_a_refuted_learner_exits_with_1_and_an_unproved_one_with_3(typed, tmp_path):
    text = (tmp_path / "matching.py").read_text()
    (tmp_path / "wrong.py").write_text(text.replace("+= payoffs -", "-= payoffs -"))
    status, report, _ = typed("prove wrong:Matching --stages 100 --json --save found.json")
    assert (status, report["proved"], report["verdict"], report["theorem"]) == (
        1,
        False,
        "refuted",
        None,
    )
    assert report["counterexample"] and (tmp_path / "found.json").exists()
    (tmp_path / "odd.py").write_text(
        text.replace("if weights.sum()", "if type(weights) and weights.sum()")
    )
    status, report, _ = typed("prove odd:Matching --stages 100 --json")
    assert (status, report["verdict"]) == (3, "unproved") and "odd.py:11: " in report["reason"]


def test_a_shipped_strategy_is_named_with_its_parameters(typed):
    assert typed("prove Hedge:rate=0.5 --stages 100")[0] == 0


WITH_PARAMETER = """
from dataclasses import dataclass

@dataclass(frozen=True)
class Tuned(vg.Strategy[vg.Payoffs]):
    label: int = 0
    guarantee = property(lambda self: guarantee)

    def state(self, setting):
        return Prod(setting)
"""


@pytest.mark.parametrize("learner", ["tuned:Tuned:label=1", "eta=0.1/tuned.py:Prod"])
def test_an_equals_sign_does_not_hide_the_invariant_of_the_module(typed, tmp_path, learner):
    (tmp_path / "eta=0.1").mkdir()
    file = tmp_path / ("eta=0.1/tuned.py" if "/" in learner else "tuned.py")
    file.write_text((tmp_path / "prod.py").read_text() + WITH_PARAMETER)
    assert typed(f"prove {learner} --stages 100")[0] == 0
