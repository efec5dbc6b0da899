"""The betting test of `audit`: its level on ordinary logs, and its power."""

from itertools import product

import numpy as np
import pytest

from verigame.analysis.logs import betting
from verigame.analysis.logs.betting import log_wealth, p_value
from verigame.analysis.logs.dependence import Rounds
from verigame.auditing.audit import audit

LOGS = 500


def law(p):
    return np.stack([p, 1 - np.asarray(p, float)])


@pytest.mark.parametrize(
    ("classes", "rounds", "copies"), [(2, 6, 1), (3, 4, 1), (5, 3, 1), (2, 5, 3)]
)
def test_wealth_is_a_martingale(classes, rounds, copies):
    """With forecasts that depend on the past: a sceptic who peeked at the outcome would gain."""
    rng = np.random.default_rng(0)
    pasts = (past for n in range(rounds) for past in np.ndindex(*[classes] * n))
    theory = {past: rng.dirichlet([0.5] * classes) for past in pasts}
    codes, means = np.repeat(range(rounds), copies), 0
    for path in np.ndindex(*[classes] * rounds):
        p, y = np.array([theory[path[:t]] for t in range(rounds)]).T, np.eye(classes)[:, path]
        wealth = np.exp(log_wealth(p[:, codes], y[:, codes], Rounds(codes, timed=True)))
        means += (p * y).sum(axis=0).prod() * wealth
    assert means == pytest.approx(np.ones(rounds), abs=1e-9)


def test_forecasters_who_know_more_than_each_other_give_no_free_wealth():
    """One says 1/2, and the other knows whether the chance is 0.1 or 0.9. Both are calibrated."""
    mean, codes = 0, np.repeat(range(3), 2)
    for path in product([(0.1, 0), (0.1, 1), (0.9, 0), (0.9, 1)], repeat=3):
        chance, y = np.transpose(path)
        p = np.c_[[0.5] * 3, chance].ravel()
        wealth = np.exp(log_wealth(law(p), law(y[codes]), Rounds(codes)))
        mean += np.prod(np.where(y, chance, 1 - chance) / 2) * wealth[0]
    assert 0.9 < mean <= 1


def test_wealth_depends_neither_on_blocks_nor_on_the_order_of_untimed_rows(monkeypatch):
    p, y = (rng := np.random.default_rng(0)).random((2, 500))
    whole, order = log_wealth(law(p), law(y)), rng.permutation(500)
    monkeypatch.setattr(betting, "_BLOCK", 64)
    assert log_wealth(law(p[order]), law(y[order])) == pytest.approx(whole)
    timed = log_wealth(law(p), law(y), Rounds(order, timed=True))
    assert timed[-1:] == pytest.approx(whole)


def panel(rng, forecasters, by_outcome, events=40):
    """Each forecaster rounds the true chance to the middle of a cell of a grid of their own."""
    chance, cells = rng.random((events, 1)), 5 + np.arange(forecasters)
    day, model = np.divmod(np.arange(events * forecasters), forecasters)
    p = ((np.floor(chance * cells) + 0.5) / cells).ravel()
    log = {"day": day, "model": model, "p": p, "y": (rng.random((events, 1)) < chance)[day, 0]}
    rows = np.argsort(log["y"], kind="stable") if by_outcome else slice(None)
    return {name: column[rows] for name, column in log.items()}


@pytest.mark.parametrize("by_outcome", [False, True], ids=["in time order", "sorted by outcome"])
@pytest.mark.parametrize("forecasters", [1, 2, 5, 35])
def test_the_level_holds_on_a_panel(forecasters, by_outcome):
    rng = np.random.default_rng(forecasters)
    options = [{"order": "day"}, {"event": "day"}, {}, {"order": "day"}, {"event": "day"}, {}]
    options[3] = {"order": "day", "by": "model"} if forecasters < 35 else options[3]
    options[5] = {"by": "model"} if forecasters < 35 else options[5]
    rejected = [
        audit("p", "y", panel(rng, forecasters, by_outcome), **options[k % 6]).rejected
        for k in range(LOGS)
    ]
    assert np.mean(rejected) <= 0.05


def test_the_level_fails_only_where_no_column_shows_that_rows_repeat():
    rng = np.random.default_rng(0)
    logs = [panel(rng, 35, False) for _ in range(20)]
    assert np.mean([audit(log["p"], log["y"], independent=True).rejected for log in logs]) > 0.5
    told = {"independent": True}, {"independent": True, "order": "day"}
    for options in ({}, {"by": "model"}, {"by": "model", "order": "day"}, *told):
        assert sum(audit("p", "y", log, **options).rejected for log in logs) <= 1


def test_groups_may_forecast_one_event_at_different_times():
    log = panel(np.random.default_rng(1), 35, False)
    p, y, times = log["p"], log["y"], np.arange(len(log["p"]))
    assert audit(p, y, order=times).rejected
    assert not audit(p, y, order=times, by=log["model"]).rejected
    assert not audit(p, y, order=times, by=log["model"], event=log["day"]).rejected


def test_the_level_holds_for_an_audit_repeated_every_day():
    rng = np.random.default_rng(0)
    logs = [(law(q), law(rng.binomial(2, q) / 2)) for q in rng.random((100, 400))]
    daily = [min(p_value(p[:, :n], y[:, :n]) for n in range(10, 401, 30)) for p, y in logs]
    assert np.mean(np.less_equal(daily, 0.05)) <= 0.05


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize(
    ("forecast", "rows", "power"),
    [
        (lambda q: q**2 / (q**2 + (1 - q) ** 2), 300, 0.9),
        (lambda q: 0.25 + q / 2, 500, 0.9),
        (lambda q: q + 0.05, 3000, 0.9),
        (lambda q: 0.76 * q + 0.24, 1500, 0.95),
        (lambda q: np.minimum(q + 0.12, 0.99), 1500, 0.95),
        (lambda q: q + 0.1 * np.sin(6 * np.pi * q) * (abs(q - 0.5) < 0.34), 5000, 0.9),
    ],
    ids=["overconfident", "timid", "biased by 0.05", "by 0.12 on average", "by 0.12", "wavy"],
)
def test_miscalibrated_forecasts_are_rejected(forecast, rows, power, timed):
    rng, rounds = np.random.default_rng(0), Rounds(np.arange(rows), timed)
    truths = rng.uniform(0.05, 0.95, (50, rows))
    found = [p_value(law(forecast(q)), law(rng.random(rows) < q), rounds) for q in truths]
    assert np.mean(np.less_equal(found, 0.05)) >= power


def test_independent_rows_of_one_time_regain_their_power():
    p, y, day = np.full(300, 0.3), np.arange(300) % 2, np.arange(300) // 100
    assert not audit(p, y, order=day).rejected
    assert audit(p, y, order=day, independent=True).rejected
    assert not audit(p, y, order=day, event=day, independent=True).rejected
    assert audit(p, y, event=np.c_[day, np.arange(300) % 100]).rejected


def test_a_measurement_that_tells_the_outcome_is_not_taken_for_the_event():
    rng = np.random.default_rng(0)
    rain = rng.poisson(8, 600) * (rng.random(600) < 0.5)
    log = {"p": np.full(600, 0.35), "y": rain > 0, "mm": rain, "sky": np.where(rain, "wet", "dry")}
    assert audit("p", "y", log) == audit(log["p"], log["y"])
    assert audit("p", "y", log).rejected


@pytest.mark.parametrize("shape", ["uneven", "two columns", "few events"])
def test_events_that_nobody_named_are_found(shape):
    rng = np.random.default_rng(0)
    sizes = {"uneven": rng.geometric(1 / 15, 100), "two columns": [20] * 100}.get(shape, [60] * 8)
    chance, event = rng.uniform(0.2, 0.8, len(sizes)), np.repeat(range(len(sizes)), sizes)
    log = {"p": chance[event], "y": (rng.random(len(sizes)) < chance)[event]}
    keys = {"day": event // 10, "city": event % 10} if shape == "two columns" else {"match": event}
    assert audit("p", "y", log).rejected
    assert audit("p", "y", log | keys).p_value == audit("p", "y", log | keys, event=[*keys]).p_value
    assert not audit("p", "y", log | keys).rejected


def test_rows_that_share_a_time_do_not_hide_the_event_that_outlasts_it():
    """Two forecasters speak at each of twenty times before each match."""
    rng, match = np.random.default_rng(0), np.repeat(range(100), 40)
    chance = rng.uniform(0.2, 0.8, 100)
    log = {"p": chance[match], "y": (rng.random(100) < chance)[match], "time": np.arange(4000) // 2}
    teams = {"home": match // 10, "away": match % 10}
    assert audit("p", "y", log, order="time").rejected
    assert not audit("p", "y", log | teams, order="time").rejected


def test_a_group_that_is_surely_wrong_does_not_spare_the_others_the_search_for_events():
    rng, match = np.random.default_rng(0), np.repeat(range(100), 40)
    chance = rng.uniform(0.2, 0.8, 100)
    log = {"p": chance[match], "y": (rng.random(100) < chance)[match], "match": match}
    log["p"][0], log["who"] = 1 - log["y"][0], np.where(np.arange(4000), "calibrated", "sure")
    assert [group.rejected for group in audit("p", "y", log, by="who").groups] == [False, True]


def test_a_panel_in_columns_is_audited_as_it_is_in_rows():
    rng = np.random.default_rng(0)
    chance, day = rng.uniform(0.1, 0.7, 600), np.arange(600) // 2
    wide = {"Ann": chance, "Bo": chance + 0.2, "y": rng.random(600) < chance, "day": day}
    p, who = np.r_[wide["Ann"], wide["Bo"]], np.repeat(["Ann", "Bo"], 600)
    result = audit(["Ann", "Bo"], "y", wide, panel=True, order="day")
    assert result == audit(p, np.tile(wide["y"], 2), by=who, order=np.tile(day, 2))
    assert [group.rejected for group in result.groups] == [False, True]
    with pytest.raises(ValueError, match=r"forecasters and not classes, give .*panel"):
        audit(["Ann", "Bo"], "y", wide)
    with pytest.raises(ValueError, match="its columns are its groups"):
        audit(["Ann", "Bo"], "y", wide, panel=True, by="day")


def test_the_columns_of_a_panel_are_never_independent_of_each_other():
    p, y = np.full((30, 20), 0.4), np.arange(30) % 2
    assert not audit(p, y, panel=True, independent=True).rejected
    assert audit(p.T.ravel(), np.tile(y, 20), independent=True).rejected


@pytest.mark.parametrize("role", ["order", "event"])
def test_a_skipped_row_needs_no_time_or_event_and_counts_as_no_evidence(role):
    log = {"p": [0.5, 0.2, 0.7, 0.4], "y": [None, 0, 1, None], "key": [None, 1, 2, 3]}
    result = audit("p", "y", log, skip_missing=True, **{role: "key"})
    assert result.p_value == audit([0.2, 0.7], [0, 1], **{role: [1, 2]}).p_value
    assert "that of 2 rows" in result.assumptions


def test_the_two_sides_of_a_match_are_one_event():
    p, y = np.tile([0.8, 0.2], 40), np.ravel([[k % 2, 1 - k % 2] for k in range(40)])
    log = {"p": p, "y": y, "match": np.arange(80) // 2}
    found = audit("p", "y", log)
    assert found.p_value == audit("p", "y", log, event="match").p_value > audit(p, y).p_value
    assert "the same 'match'" in str(found)


def test_certainty_is_rejected_only_when_wrong():
    assert audit([0, 1] * 50, [0, 1] * 50).p_value == 1
    assert audit([0, 1] * 50 + [1], [0, 1] * 50 + [0.5]).p_value == 0
    assert audit([5e-324] * 99, [1] * 99).rejected


def test_groups_find_what_the_whole_hides_and_share_the_level():
    p, y = np.full(60, 0.5), np.arange(60) % 2
    alone = p_value(law(p[:30]), law(np.ones(30)))
    assert not audit(p, y).rejected
    for rules, options in ((2, {}), (3, {"independent": True}), (3, {"event": range(60)})):
        result = audit(p, y, by=np.where(y, "odd", "even"), **options)
        assert [(g.name, g.count, g.outcome) for g in result.groups] == [
            ("even", 30, 0),
            ("odd", 30, 1),
        ]
        assert result.rejected and result.groups[1].p_value / alone == pytest.approx(rules)
        assert "given the forecast, the group and" in result.assumptions


def test_pooling_an_event_with_its_complement_adds_no_evidence():
    p, y = np.full(20, 0.3), np.arange(20) % 4 > 0
    pooled = audit(np.c_[p, 1 - p], np.c_[y, ~y])
    assert (pooled.count, pooled.brier) == (40, pytest.approx(audit(p, y).brier))
    assert pooled.p_value == pytest.approx(2 * audit(p, y).p_value)


def labels(rng, laws):
    return (rng.random((len(laws), 1)) > laws.cumsum(axis=1)).sum(axis=1)


@pytest.mark.parametrize("classes", [3, 12])
def test_the_level_holds_for_a_classifier(classes):
    rng = np.random.default_rng(0)
    logs = rng.dirichlet([0.5] * classes, (100, 200))
    assert np.mean([audit(laws, labels(rng, laws)).rejected for laws in logs]) <= 0.05


def test_the_whole_law_shows_what_no_class_shows_alone():
    """Each class is calibrated alone, and so is the top label: the errors cancel in pairs."""
    rng = np.random.default_rng(0)
    said = np.array([np.roll([0.1, 0.3, 0.6], k)[::turn] for k in range(3) for turn in (1, -1)])
    errors = np.array(
        [np.roll([0.08, -0.16, 0.08], k)[::turn] * turn for k in range(3) for turn in (1, -1)]
    )
    kinds = rng.integers(6, size=3000)
    laws, true = said[kinds], labels(rng, (said + errors)[kinds])
    assert not any(audit(laws[:, k], true == k).rejected for k in range(3))
    assert not audit(laws.max(axis=1), true, predicted=laws.argmax(axis=1)).rejected
    assert audit(laws, true).rejected
