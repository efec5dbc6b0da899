"""Audits of logs that are small enough to work out on paper."""

import numpy as np
import pytest

import verigame as vg


def test_an_audit_by_hand():
    p, y = [0, 0.1, 0.3, 0.3, 0.9, 1], [0, 1, 0, 1, 0, 1]
    result = vg.audit(p, y, by=list("abbaab"), bins=4)
    rows = [list(vars(row).values()) for row in result.table]
    expected = [[0, 0, 0.25, 2, 0.05, 0.5], [1, 0.25, 0.5, 2, 0.3, 0.5], [3, 0.75, 1, 2, 0.95, 0.5]]
    np.testing.assert_allclose(rows, expected)
    assert [g.forecast for g in result.groups] == pytest.approx([0.4, 1.4 / 3])
    assert [g.p_value for g in result.groups] == pytest.approx(
        [min(1, 2 * vg.audit(*np.take([p, y], k, 1)).p_value) for k in ([0, 3, 4], [1, 2, 5])]
    )
    lines = str(result).splitlines()
    assert lines[9:13] == [
        "bin          count  forecast  outcome  | forecast, o outcome, from 0 to 1",
        "[0, 0.25)        2    0.0500   0.5000  ..|------------o...............",
        "[0.25, 0.5)      2    0.3000   0.5000  .........|-----o...............",
        "[0.75, 1]        2    0.9500   0.5000  ...............o------------|..",
    ]
    right = str(vg.audit(p, y, bins=4, closed="right")).splitlines()[10:13]
    assert [line.split("  ")[0] for line in right] == ["[0, 0.25]", "(0.25, 0.5]", "(0.75, 1]"]


def test_a_p_value_at_the_level_rejects():
    p, y = [0.3] * 12, [1] * 12
    level = vg.audit(p, y, by=["a"] * 12).p_value
    at, below = (vg.audit(p, y, by=["a"] * 12, level=x) for x in (level, level * 0.999))
    assert (
        at.rejected and at.groups[0].rejected and not (below.rejected or below.groups[0].rejected)
    )


@pytest.mark.parametrize("groups", [20, 21])
def test_the_worst_and_largest_groups_are_shown(groups):
    by = [f"g{k}" for k in range(groups)] + ["g7"] + ["g9"] * 30
    text = str(vg.audit([0.5] * len(by), [0.5] * (groups + 1) + [1] * 30, by=by))
    shown = [line.split() for line in text.splitlines() if line[:1] == "g" and line[1].isdigit()]
    assert [row[0] for row in shown[:2]] == ["g9", "g7"] and len(shown) == 20
    assert [row[-1] == "rejected" for row in shown[:2]] == [True, False]
    assert ("least p-values" in text) == (groups > 20)


def test_a_regret_audit_counts_what_it_skips():
    payoffs = [[1, 4], [2, 0], [np.nan, 9], [3, 8], [0, 0]]
    result = vg.audit_regret([0, 0, 1, 1, None], payoffs, skip_missing=True)
    assert (result.count, result.skipped, result.plays) == (3, 2, (2, 1))
    assert result.payoff == pytest.approx(11 / 3)
    np.testing.assert_allclose(result.table, [[0, 1 / 3], [-5 / 3, 0]])
