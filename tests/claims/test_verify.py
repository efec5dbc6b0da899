import json
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from verigame.checking.properties import search
from verigame.claims.catalogue import select
from verigame.claims.checks import certificate, for_all, proof, statistical, tie, witness
from verigame.claims.claim import Claim, Erratum, Grade
from verigame.claims.evidence import Mismatch
from verigame.claims.runner import verify
from verigame.cli import app
from verigame.errors import InputError, VerigameError

LAGUERRE = "verigame.thesis.calibration.laguerre_diagrams"


def check(kind, body=lambda t: t.equal(1, 1)):
    def function(t):
        """A check."""
        body(t)

    return kind(function)


STEP, TIE, EXACT, PROPERTY = map(check, (proof, tie, certificate, for_all()))
STAT = check(statistical(), lambda t: t.mean_at_most([0], 0.5, (0, 1)))
WITNESS = check(witness, lambda t: t.refute(False, "0 is not 1"))
NO_WITNESS = check(witness, lambda t: t.refute(True, "1 is not 1"))
WRONG = check(certificate, lambda t: t.equal(0, 1))


@pytest.mark.parametrize(
    ("evidence", "status"),
    [
        ({"proved_by": [STEP], "checks": [PROPERTY]}, "proved"),
        ({"checks": [STEP, STAT]}, "tested"),
        ({"checks": [EXACT, PROPERTY]}, "tested"),
        ({"checks": [STEP, EXACT]}, "certified"),
        ({"refuted_by": [WITNESS]}, "refuted"),
        ({"out_of_reach": "Zorn's lemma", "checks": [EXACT]}, "out-of-reach"),
        ({"out_of_reach": "Zorn's lemma", "checks": [WRONG]}, "failed"),
        ({"proved_by": [STEP], "checks": [WRONG]}, "failed"),
        ({"refuted_by": [NO_WITNESS]}, "failed"),
        ({"checks": [EXACT], "errata": [Erratum(1, Grade.FALSE, "a", "b", WITNESS)]}, "certified"),
        ({"checks": [EXACT], "errata": [Erratum(1, Grade.FALSE, "a", "b", NO_WITNESS)]}, "failed"),
    ],
)
def test_statuses_are_derived(evidence, status):
    report = verify(Claim("mine", "1", "A statement.", **evidence))
    assert report["mine"].status == status
    assert report.passed == (status != "failed")


@pytest.mark.parametrize(
    "evidence",
    [
        {},
        {"checks": [STEP, TIE]},
        {"proved_by": [TIE]},
        {"proved_by": [PROPERTY]},
        {"proved_by": [STEP], "unchecked": "the limit"},
        {"proved_by": [STEP], "refuted_by": [WITNESS]},
        {"refuted_by": [EXACT]},
        {"checks": [EXACT, lambda t: None]},
    ],
)
def test_a_claim_cannot_overclaim(evidence):
    with pytest.raises(InputError, match="claim mine"):
        Claim("mine", "1", "A statement.", **evidence)


def test_a_restatement_shares_checks_that_run_and_count_once():
    runs = []
    counted = check(certificate, lambda t: runs.append(t.equal(1, 1)))
    first = Claim("first", "1", "A statement.", [counted, STAT])
    report = verify(first, Claim("second", "2", "The same.", restates=first))
    assert (len(runs), report.false_alarm_level) == (1, 1e-8)
    assert report["second"].checks == report["first"].checks


def test_selection_and_order():
    places = {"bandit-q2": "lab", "bandit-q10": "lab", "theorem-5.11": "5.2", "theorem-5.1": "5.1"}
    places |= {"lemma-5.8": "5.2", "example": "1"}
    claims = [Claim(id, section, "A statement.", [EXACT]) for id, section in places.items()]

    def ids(*queries):
        return " ".join(claim.id for claim in select(claims, queries))

    assert ids() == "example theorem-5.1 lemma-5.8 theorem-5.11 bandit-q2 bandit-q10"
    assert ids("theorem-5.1") == ids("Theorem 5.1") == "theorem-5.1"
    assert ids("theorem") == "theorem-5.1 theorem-5.11"
    assert ids("lab", "chapter-1") == "example bandit-q2 bandit-q10"
    with pytest.raises(InputError, match=r"did you mean lemma-5\.8"):
        ids("lema-5.8")
    with pytest.raises(InputError, match="two claims"):
        select([*claims, Claim("example", "2", "Another.", [EXACT])])


def test_the_seed_decides_the_report_and_the_executor_does_not():
    with ThreadPoolExecutor(3) as pool:
        spread = verify("E31", modules=LAGUERRE, executor=pool)
    assert spread == verify("E31", modules=LAGUERRE)
    assert spread.claims != verify("E31", modules=LAGUERRE, seed=1).claims


@settings(max_examples=3)
@given(st.integers(1, 50))
def test_search_shrinks_inside_a_users_own_test(least):
    def fault(k):
        return f"k = {k}" if k >= least else None

    assert search(st.integers(0, 1000), fault, examples=50, seed=0) == f"k = {least}"
    assert search(st.integers(-9, 0), fault, examples=50, seed=0) is None


def test_one_claim_is_shown_in_full_within_80_columns():
    arguments = ["verify", "proposition-7.10", "--module", LAGUERRE]
    output = CliRunner().invoke(app, arguments, env={"COLUMNS": "80"}).stdout
    assert max(map(len, output.splitlines())) <= 80
    for words in ("proved", "erratum E31", "splits the line at X = -1", "journal versions"):
        assert words in " ".join(output.split())


OWN = '''
from hypothesis import strategies as st
from verigame.claims.checks import for_all
from verigame.claims.claim import Claim

def below(bound):
    @for_all(5)
    def short(t):
        """Numbers are small."""
        print("noise")
        t.less(t.draw(st.integers(0, 99)), bound)
    return Claim(f"below-{bound}", "1", "[bold]Small.", [short])

CLAIMS = [below(bound) for bound in (0, *range(100, 150))]
'''


def python(folder, *arguments):
    (folder / "own.py").write_text(OWN)
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=env, capture_output=True, text=True
    )


def test_a_users_claims_run_from_their_folder_and_leave_it_clean(tmp_path):
    done = python(tmp_path, "-m", "verigame", "verify", "--module", "own", "--json")
    claims = json.loads(done.stdout)["claims"]
    assert done.returncode == 1
    assert [claim["status"] for claim in claims] == ["failed"] + ["tested"] * 50
    assert {"id", "status", "checks", "errata"} <= claims[0].keys()
    assert claims[1]["sensitivity"].keys() == {"violation", "mean_violation", "unmeasured"}
    assert os.listdir(tmp_path) == ["own.py"]


def test_a_script_needs_no_main_guard_and_workers_change_nothing(tmp_path):
    (tmp_path / "script.py").write_text(
        "import own\nfrom verigame.claims.runner import verify\n"
        "print(verify(modules='own') == verify(*own.CLAIMS), file=open('out', 'a'))"
    )
    assert python(tmp_path, "script.py").returncode == 0
    assert (tmp_path / "out").read_text() == "True\n"


def test_an_unknown_id_exits_2_with_suggestions(tmp_path):
    done = python(tmp_path, "-m", "verigame", "verify", "7.10", "--module", LAGUERRE)
    assert (done.returncode, done.stdout) == (2, "")
    assert "did you mean proposition-7.10" in done.stderr


@pytest.mark.parametrize(
    ("kind", "body", "complaint"),
    [
        (statistical(), lambda t: t.mean_equal([0.5] * 99, math.nan, (0, 1)), "bound nan"),
        (for_all(), lambda t: t.at_most(5, 1, math.inf), "tolerance is infinite"),
        (for_all(), lambda t: t.equal(5, 1, math.inf), "tolerance is infinite"),
        (certificate, lambda t: t.at_most([[1, 9], [1]], [[2, 0], [2]]), "differ in length"),
        (certificate, lambda t: t.less([(1, 9), (1,)], [(2, 0), (2,)]), "differ in length"),
    ],
)
def test_a_comparison_that_would_pass_a_falsehood_is_refused(kind, body, complaint):
    result = check(kind, body).run()
    assert not result.passed and complaint in result.details[0]


@pytest.mark.parametrize("kind", [certificate, for_all()])
def test_a_failure_with_no_message_is_a_failure(kind):
    def function(t):
        """A check, which says that it comes from another module."""
        t.equal(1, 1)
        raise Mismatch

    function.__module__ = "elsewhere"
    assert not kind(function).run().passed


def test_a_worker_with_other_checks_does_not_answer_for_a_claim(monkeypatch):
    @certificate
    def older(t):
        """A check that has since been replaced."""
        t.equal(1, 1)

    def fall_behind():
        module.CLAIM = Claim("mine", "1", "A statement.", [older])

    monkeypatch.setitem(sys.modules, "changing", module := ModuleType("changing"))
    module.CLAIM = Claim("mine", "1", "A statement.", [WRONG])
    with (
        ThreadPoolExecutor(1, initializer=fall_behind) as pool,
        pytest.raises(VerigameError, match="copy of changing differs"),
    ):
        verify(modules="changing", executor=pool)
