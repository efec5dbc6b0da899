from fractions import Fraction as F
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verigame.analysis.logs.reliability import bin_of
from verigame.auditing.audit import audit, audit_regret
from verigame.errors import InputError, LimitError

DATA = Path(__file__).parents[2] / "examples" / "data"


@pytest.mark.parametrize(
    ("p", "y", "bins", "brier", "left", "right"),
    [
        (
            [0, 0.1, 0.9, 1],
            [1, 0, 1, 0],
            4,
            101 / 200,
            ([0, 0, 3, 3], 9 / 20),
            ([0, 0, 3, 3], 9 / 20),
        ),
        (
            [0.25, 0.3, 0.35, 0.6, 0.65, 0.7],
            [0, 1, 0, 1, 0, 0],
            10,
            233 / 800,
            ([2, 3, 3, 6, 6, 7], 31 / 120),
            ([2, 2, 3, 5, 6, 6], 17 / 40),
        ),
        (
            [0.29, 0.295, 0.57, 0.575],
            [1, 0, 1, 0],
            100,
            22133 / 80000,
            ([29, 29, 57, 57], 7 / 50),
            ([28, 29, 56, 57], 201 / 400),
        ),
    ],
)
def test_forecasts_on_edges(p, y, bins, brier, left, right):
    for closed, (cells, error) in {"left": left, "right": right}.items():
        for forecasts in (p, np.float32(p), [F(str(x)) for x in p]):
            result = audit(forecasts, y, bins=bins, closed=closed)
            assert [row.index for row in result.table for _ in range(row.count)] == cells
            assert (result.brier, result.calibration_error) == pytest.approx((brier, error), 1e-14)


@pytest.mark.parametrize("bins", [1, 3, 7, 100, 1000])
def test_every_thousandth_is_in_its_exact_bin(bins):
    k = np.arange(1001)
    assert (bin_of(k / 1000, bins) == np.minimum(k * bins // 1000, bins - 1)).all()
    assert (bin_of(k / 1000, bins, "right") == np.maximum(-(-k * bins // 1000) - 1, 0)).all()
    assert audit(k / 10, k % 2, bins=bins, percent=True) == audit(k / 1000, k % 2, bins=bins)


@given(
    st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 0.5, 1])), min_size=1),
    st.integers(1, 12),
)
def test_scores_agree_with_their_definitions(pairs, bins):
    result = audit(*zip(*pairs, strict=True), bins=bins)
    parts = result.decomposition
    total = parts.reliability - parts.resolution + parts.uncertainty + parts.within_bins
    brier = float(sum((F(p) - F(y)) ** 2 for p, y in pairs) / len(pairs))
    assert (result.brier, total) == pytest.approx((brier, brier), abs=1e-15)
    grid = {k: (k + 0.5) / bins for k in range(bins)} | {b.index: b.forecast for b in result.table}
    gains = [
        b.count * ((b.outcome - b.forecast) ** 2 - (b.outcome - other) ** 2) / len(pairs)
        for b, other in product(result.table, grid.values())
    ]
    assert result.calibration_regret == pytest.approx(max(gains), abs=1e-15)


@pytest.mark.parametrize(
    ("p", "y", "options", "message"),
    [
        ([0.5, 1.2], [0, 1], {}, r"forecast\[1\] is 1.2"),
        ([0.5, None], [0, 1], {}, r"forecast\[1\] is missing"),
        (np.ma.array([0.5, 0.5], mask=[0, 1]), [0, 1], {}, r"forecast\[1\] is missing"),
        ([0.5], [0, 1], {}, "differ in length"),
        ([], [], {}, "shape"),
        ([[0.2, 0.2, 0.6]], [[1, 0]], {}, "in pairs"),
        ([[0.4, 0.4]], [1], {}, "sum to 0.8"),
        ([[0.4, 0.6]], [2], {}, "'2', which is not exactly one of the columns"),
        (pd.DataFrame({"win": [0.9] * 2, "loss": [0.1] * 2}), [1, 0], {}, "'1', which is not"),
        ([0.5] * 3, [*"abc"], {"predicted": [0, 1, 2]}, "no label in common"),
        ([0.5, 0.5], [0, 1], {"event": ["a", None]}, r"event\[1\] is empty"),
        ([0.5], [1], {"decimal": ";"}, "decimal"),
        ([0.5], [1], {"date_format": "%Y"}, "no column of times"),
        ([0.5], [1], {"totals": True}, "no row above"),
        ([0.5], [1], {"level": 5}, "level"),
        ([0.5], [1], {"bins": 0}, "bins"),
        (["0.29"], [1], {"percent": True}, "drop the option percent"),
        ([0.5], [1], {"closed": "both"}, "closed"),
        ("p", "y", {}, "data="),
        ("p", "z", {"data": {"p": [1], "y": [1]}}, "no column 'z'; the columns are p, y"),
    ],
)
def test_bad_arguments(p, y, options, message):
    with pytest.raises(InputError, match=message):
        audit(p, y, **options)


def test_limits():
    with pytest.raises(LimitError):
        audit([0.5], [1], bins=10**9)
    with pytest.raises(LimitError):
        audit(np.ones(10_001), np.ones(10_001), by=np.arange(10_001))


def test_regrets_agree_with_trying_every_swap():
    rng = np.random.default_rng(0)
    played, payoffs = rng.integers(3, size=30), rng.integers(-9, 9, (30, 4))

    def gain(swap):
        return np.mean([u[swap[i]] - u[i] for i, u in zip(played, payoffs, strict=True)])

    swaps = list(product(range(4), repeat=4))
    result = audit_regret(played, payoffs + 10**15)
    assert result.swap_regret == pytest.approx(max(map(gain, swaps)))
    assert result.external_regret == pytest.approx(max(gain([k] * 4) for k in range(4)))
    single = (swap for swap in swaps if sum(np.not_equal(swap, range(4))) == 1)
    assert result.internal_regret == pytest.approx(max(map(gain, single)))


def test_a_frame_of_payoffs_is_matched_by_its_names():
    payoffs = pd.DataFrame([[0, 1, 5]] * 4, columns=[1, 2, 3])
    assert audit_regret([1, 2, 1, 2], payoffs).external_regret == 4.5
    with pytest.raises(InputError, match="'0', which is not exactly"):
        audit_regret([0, 1, 1, 2], payoffs)


def test_a_classifier_is_scored_by_its_top_label_and_its_whole_law():
    laws = pd.DataFrame(
        [[0.7, 0.2, 0.1], [0.7, 0.2, 0.1], [0.1, 0.3, 0.6], [0.5, 0.5, 0], [np.nan] * 3],
        columns=["p_cat", "p_dog", "p_eel"],
    )
    true = ["cat", "dog", "eel", "dog", "cat"]
    result = audit(laws, true, skip_missing=True)
    top = audit([0.7, 0.7, 0.6, 0.5], [1, 0, 1, 0])
    assert (result.table, result.brier, result.skipped) == (top.table, top.brier, 1)
    assert result.vector.brier == pytest.approx((0.14 + 1.14 + 0.26 + 0.5) / 4)
    errors = [[-0.4, 0.6, -0.2], [-0.1, -0.3, 0.4], [-0.5, 0.5, 0]]
    assert result.vector.calibration_error == pytest.approx(sum(map(np.linalg.norm, errors)) / 4)
    assert (result.vector.cells, "whole law on 3 classes" in str(result)) == (3, True)
    framed = audit([*laws], "true", laws.assign(true=true), skip_missing=True)
    assert framed == result
    assert audit([0.7, 0.7, 0.6, 0.5], true[:4], predicted=["Cat", "cat", "eel", "cat"]) == top
