"""The smallest violation that a test reports is the one at which it starts to fail."""

import math

import numpy as np
import pytest
from rich.console import Console

import verigame as vg
from verigame.claims import Claim, Sample, certificate, for_all, keeps, statistical
from verigame.claims.evidence import Mismatch
from verigame.claims.sensitivity import Sensitivity
from verigame.report.pages import html
from verigame.report.terminal import rendered

NOISE = np.random.default_rng(0).uniform(-0.1, 0.1, 300)
NOISE -= NOISE.mean()


def sensitivity_of(method, mean, within, bound=0.4, size=300):
    t = Sample(seed=0, effort=1, level=1e-8)
    getattr(t, method)(mean + NOISE[:size], bound, within)
    return t.sensitivity


@pytest.mark.parametrize(
    ("method", "within", "sign"),
    [
        ("mean_at_most", (0, 1), 1),
        ("mean_at_most", (0, math.inf), 1),
        ("mean_at_least", (0, 1), -1),
        ("mean_equal", (0, 1), 1),
    ],
)
def test_a_mean_fails_from_the_reported_violation(method, within, sign):
    share = sensitivity_of(method, 0.38, within).mean_violation
    sensitivity_of(method, 0.4 * (1 + sign * 0.999 * share), within)
    with pytest.raises(Mismatch, match="fits"):
        sensitivity_of(method, 0.4 * (1 + sign * 1.001 * share), within)


def test_a_bound_of_zero_has_an_absolute_figure():
    found = sensitivity_of("mean_at_most", 0, (-1, 1), bound=0)
    assert found.mean_violation is None
    with pytest.raises(Mismatch, match="fits"):
        sensitivity_of("mean_at_most", 1.001 * found.violation, (-1, 1), bound=0)


def test_a_sample_that_cannot_fail_says_so():
    found = sensitivity_of("mean_at_most", 0.4, (0, 1), size=5)
    assert str(found) == "there is no such figure for a sample too small to refute its bound"


@pytest.mark.parametrize(
    ("method", "within"), [("mean_equal", (0, math.inf)), ("mean_at_most", (-math.inf, 1))]
)
def test_a_range_that_no_test_covers_is_refused(method, within):
    with pytest.raises(Mismatch, match="the range is finite"):
        sensitivity_of(method, 0.4, within)


def test_the_betting_test_keeps_its_level_on_a_heavy_tail():
    @statistical(level=0.2)
    def rare(t):
        """A value of 10, one time in ten, has the mean 1."""
        t.mean_at_most(10 * (t.rng.random(100) < 0.1), 1, (0, math.inf))

    assert 0 < sum(not rare.run(seed).passed for seed in range(200)) <= 20


@for_all(3)
def near(t):
    """Two comparisons, of which one is exact."""
    t.equal(t.law(2).sum(), 1)
    t.at_most(0.1 + 0.2, 0.3, 1e-9)


@statistical()
def sampled(t):
    """A mean, and a search."""
    t.mean_at_most(t.rng.random(500), 0.5, (0, 1))
    keeps(t, vg.Hedge(), stages=20, examples=0)


@certificate
def exact(t):
    """No test."""
    t.equal(1, 1)


def test_a_claim_reports_its_bluntest_comparisons():
    tested = Claim("tested", "1", "It holds.", [near, sampled, exact])
    report = vg.verify(tested, Claim("certified", "1", "It holds.", [exact]))
    found = report["tested"].sensitivity
    assert [check.sensitivity for check in report["tested"].checks[::2]] == [
        Sensitivity(1e-9),
        None,
    ]
    assert found == Sensitivity(1e-9, pytest.approx(0.275, abs=0.001), ("a search by `check`",))
    assert report["certified"].sensitivity is None
    assert str(found) in str(report) and "a sample mean 27% beyond" in html(report)
    for shown, words in (report, "[>1e-09 27% ?]"), (vg.verify(tested), "27% beyond its bound"):
        with (console := Console(width=200)).capture() as captured:
            console.print(rendered(shown))
        assert words in captured.get()


def test_a_failed_claim_has_no_figure():
    @for_all(1)
    def wrong(t):
        """One is not below zero."""
        t.less(1, 0)

    assert vg.verify(Claim("false", "1", "No.", [near, wrong]))["false"].sensitivity is None
