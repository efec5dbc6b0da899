"""What `verigame verify` prints: one screen by default, and the list of claims on request."""

from dataclasses import replace

import pytest

import verigame as vg
from verigame.claims.catalogue import discover, select
from verigame.claims.claim import Status
from verigame.claims.results import ClaimResult, ErratumResult, Verification


@pytest.fixture(scope="module")
def thesis():
    """The report on the thesis if every check passes, without running any."""
    claims = (
        ClaimResult(
            *(c.id, c._at_best(), c.chapter, c.section, c.statement, None, "", ()),
            tuple(ErratumResult(f"E{e.number}", e.grade, "", "", "", None) for e in c.errata),
        )
        for c in select(discover())
    )
    return Verification(tuple(claims), 0, False, 1.5e-6)


@pytest.fixture
def printed(typed, monkeypatch):
    def run(report, options=""):
        monkeypatch.setenv("COLUMNS", "80")
        monkeypatch.setattr("verigame.claims.runner.verify", lambda *ids, **options: report)
        return typed(f"verify {options}")[:2]

    return run


def test_the_whole_thesis_fits_on_one_screen(thesis, printed):
    status, out = printed(thesis)
    lines = out.splitlines()
    assert status == 0 and len(lines) < 24 and max(map(len, lines)) <= 80
    assert f"{thesis!r}." in " ".join(out.split()) and "0 failed." in out and "--all" in out
    assert "Refuted as expected, by an exact counterexample: conjecture-9-rate." in lines
    (fifth,) = [line.split()[2:] for line in lines if line.startswith("Chapter 5")]
    found = [claim.status for claim in thesis if claim.chapter == "5"]
    assert fifth == [str(found.count(name) or "-") for name in lines[0].split()]


@pytest.mark.parametrize("options", ["--all", "5", "--module own"])
def test_claims_are_listed_on_request(thesis, printed, options):
    assert "lemma-5.5" not in printed(thesis)[1]
    assert {claim.id for claim in thesis} <= set(printed(thesis, options)[1].split())


def test_a_failure_is_printed_in_full(thesis, printed):
    @vg.claims.certificate
    def wrong(t):
        """Two is at most one."""
        t.true(False, "the cause")

    (failed,) = vg.verify(vg.claims.Claim("broken", "5.9", "The sentence.", [wrong]))
    status, out = printed(replace(thesis, claims=(*thesis, failed)))
    assert status == 1
    assert all(words in out for words in ("broken", "The sentence.", "the cause", "1 failed"))


def test_a_theorem_that_lean_did_not_check_is_named(thesis, printed):
    first, *others = thesis
    unchecked = replace(first, status=Status.PROVED, theorem="0 ≤ 1", kernel_objection="No Lean")
    status, out = printed(replace(thesis, claims=(unchecked, *others)))
    assert status == 3 and f"Not kernel-checked: {first.id}. No Lean." in " ".join(out.split())
