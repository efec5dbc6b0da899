"""The report of `verify` as HTML and as Markdown."""

from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from verigame.claims.checks import certificate, proof, statistical
from verigame.claims.claim import Claim, Erratum, Grade, erratum
from verigame.claims.runner import verify
from verigame.report.pages import formula, html, markdown, theorems_used

WORDS = '<script>alert(1)</script> a|b *c* [d](e) &amp; "{{ 7 * 7 }}" $f$'


@certificate
def holds(t):
    """<b>One</b> is at most x^2."""
    t.at_most(1, 2)


@certificate
def breaks(t):
    """Two is at most one."""
    t.true(False, WORDS)


@statistical(1e-7)
def coin(t):
    """A fair coin."""
    t.mean_at_most(t.rng.random(100) < 0.5, 0.5, (0, 1))


@erratum(7, Grade.FALSE, printed="2 < 1", correction="1 < 2")
def inverted(t):
    t.refute(False, "2 is above 1")


SLIP = Erratum(3, Grade.SLIP, WORDS, "x_n")
REPORT = verify(
    Claim('a"><i>', "1.1", WORDS, [holds], errata=[inverted, SLIP]),
    Claim("broken", "2", "False.", [breaks], errata=[inverted]),
    Claim("coin", "2", "Fair.", [coin]),
)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x_n² + x_{n+1}", "x<sub>n</sub>² + x<sub>n+1</sub>"),
        ("n^(1/(S+1)) (ln n)", "n<sup>1/(S+1)</sup> (ln n)"),
        ("e^(−x_n^2)", "e<sup>−x<sub>n</sub><sup>2</sup></sup>"),
        ("δ_(x,y), c_ab, ‖z‖_∞", "δ<sub>(x,y)</sub>, c<sub>ab</sub>, ‖z‖<sub>∞</sub>"),
        ("sup_{n<N} θ_A(1)", "sup<sub>n&lt;N</sub> θ<sub>A</sub>(1)"),
        ("self_play, my_app, `a_b<`", "self_play, my_app, <code>a_b&lt;</code>"),
        ("x_{open and y^ and _z", "x_{open and y^ and _z"),
    ],
)
def test_scripts_are_set(source, expected):
    assert formula(source) == expected


def test_the_page_is_whole_and_a_users_words_stay_text():
    page = BeautifulSoup(html(REPORT, WORDS), "html.parser")
    assert not page.select("script, link, img, i, [src]")
    assert all(a["href"].startswith("#") for a in page.select("a"))
    assert page.find(id='claim-a"><i>').select_one(".math").text == WORDS
    assert "<b>One</b> is at most x2." in page.text
    assert "false-alarm level is 1e-07" in page.text


def test_a_failure_is_named_at_the_top_and_shown_open():
    page = BeautifulSoup(html(REPORT), "html.parser")
    assert page.select_one(".alarm").text == "Failed: broken"
    assert WORDS in page.select_one("#claim-broken details[open] .alarm").text
    assert len(page.select("details[open]")) == 1


@proof
def square(p):
    """A square is not <i>negative."""
    p.at_most(0, p.real("x") ** 2)


@proof
def shifted(p):
    """Nor is the square of y + 1."""
    y = p.real("y")
    p.use(square, x=y + 1)
    p.at_most(0, (y + 1) ** 2)


PROVED = [
    Claim(check.function.__name__, "1", "So.", proved_by=[check]) for check in (square, shifted)
]


def test_each_theorem_is_shown_with_what_its_proof_uses():
    report = verify(*PROVED)
    page = BeautifulSoup(html(report, used=theorems_used(report, PROVED)), "html.parser")
    assert "Then 0 ≤ x²." in page.select_one("#claim-square .theorem").text
    assert "uses no other theorem" in page.select_one("#claim-square").text
    (used,) = page.select("#claim-shifted .used li")
    assert (used.a["href"], used.small.text) == ("#claim-square", square.description)
    assert "uses no other theorem" not in html(report)


@pytest.mark.parametrize(
    ("answer", "badge", "alarm"),
    [
        ({}, "not checked by Lean", None),
        ({"kernel_checked": True}, "✓ accepted by Lean", None),
        ({"kernel_objection": "No Lean"}, "not checked by Lean", "Lean was asked"),
        ({"kernel_objection": "No", "kernel_rejected": True}, "✗ refused by Lean", "Refused by"),
    ],
)
def test_only_a_theorem_that_lean_accepted_looks_checked(answer, badge, alarm):
    report = verify(PROVED[0])
    report = replace(report, claims=(replace(report["square"], **answer),))
    page, accepted = BeautifulSoup(html(report), "html.parser"), "kernel_checked" in answer
    assert page.select_one("article .kernel").text == badge
    assert bool(page.select(".accepted")) == ("accepted the" in page.text) == accepted
    alarms = [p.text for p in page.select("body > .alarm")]
    assert [p.startswith(alarm) and p.endswith("square") for p in alarms] == [True] * bool(alarm)


def test_slips_stand_apart_from_false_statements():
    page = BeautifulSoup(html(REPORT), "html.parser")
    false, slips = page.select("section")
    assert [p.text for p in false.select(".math")] == ["2 < 1", "1 < 2"]
    assert (false.h3.text, len(false.select("header a"))) == ("False as printed (1)", 2)
    assert (slips.h3.text, slips.h4.text) == ("Slips of print (1)", "E3")
    assert "2 is above 1" in false.text and "text conversion" in page.text


def test_markdown_keeps_a_users_words_in_their_cell():
    for page in markdown(REPORT).values():
        shown = BeautifulSoup(MarkdownIt().enable("table").render(page), "html.parser")
        assert any(cell.text.startswith(WORDS) for cell in shown.select("td"))
        assert not shown.select("script, i")


def test_markdown_ignores_the_seed_and_the_budget_but_not_the_statement():
    claim = Claim("coin", "2", "Fair.", [coin])
    pages = markdown(verify(claim))
    assert pages == markdown(verify(claim, seed=5, thorough=True))
    assert pages != markdown(verify(replace(claim, statement="Unfair.")))


def test_the_command_writes_the_pages(typed, tmp_path):
    status, out, _ = typed("verify lemma-6.12 --html report.html --markdown . --json")
    assert (status, out["passed"]) == (0, True)
    for name in ("report.html", "claims.md"):
        assert "lemma-6.12" in (tmp_path / name).read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--html missing/report.html", "cannot be written"),
        ("--html lemma-5.3", "ends in .html"),
        ("--markdown missing", "cannot be written"),
    ],
)
def test_a_bad_path_is_refused_before_any_claim_is_looked_for(typed, options, cause):
    status, _, errors = typed(f"verify no-such-claim {options}")
    assert status == 2 and cause in errors
