"""`table`: results as DataFrames, and those as LaTeX."""

import shutil
import subprocess
import sys
from pathlib import PurePath

import numpy as np
import pandas as pd
import pytest

import verigame as vg
from verigame.report.latex import number
from verigame.report.spreadsheets import csv_text

PENNIES, NATURE = vg.Game([[1, 0], [0, 1]]), vg.Iid([0.3, 0.7])
LABELS = ["[a] 50% & #1", "*ε ≤ 1", "\\input{x} <b>|~^_$", "ℓ ≈ 1/√n"]


@pytest.fixture(scope="module")
def run():
    return vg.simulate(PENNIES, vg.Hedge(), NATURE, stages=10, runs=3)


def body(frame, **options):
    """The cells of the heading, and of each row."""
    lines = frame.to_latex(**options).splitlines()
    return [line.removesuffix(" \\\\").split(" & ") for line in lines if line.endswith("\\\\")]


def test_a_run_has_the_columns_of_its_own_table(run):
    assert vg.table(run).equals(vg.table(pd.DataFrame(run.table())))
    assert vg.table(run).set_index(["run", "stage"]).payoff[2, 5] == run.payoff[2, 2]


def test_a_summary_is_the_mean_at_the_last_stage_with_its_standard_error(run):
    one = vg.simulate(PENNIES, vg.Hedge(), NATURE, stages=7)
    frame = vg.table({"three": run, "one": one}, summary=True, total=True).set_index("label")
    totals = 10 * run.external_regret[:, -1]
    assert frame[["runs", "stage"]].values.tolist() == [[3, 10], [1, 7]]
    assert frame.total_external_regret["three"] == pytest.approx(totals.mean())
    errors = frame.total_external_regret_se.tolist()
    assert errors == pytest.approx([totals.std(ddof=1) / 3**0.5, np.nan], nan_ok=True)


def test_bandits_and_self_play():
    pulled = vg.Bandit([0.6, 0.4]).play(vg.Exp3(), stages=10, runs=2)
    totals = vg.table(pulled, total=True).total_pseudo_regret.tolist()
    assert totals == pytest.approx(0.2 * pulled.pulls[..., 1].ravel())
    play = vg.self_play(vg.Game([[3, -1], [-1, 1]]), vg.Hedge(), stages=10)
    frame = vg.table(play)
    assert frame.duality_gap.tolist() == play.duality_gap[0].tolist()
    assert frame.payoff_1.tolist() == play.payoffs[0, :, 1].tolist()


def test_a_sweep_keeps_its_parameters_unrounded():
    grid = {"rate": [0.03125, 1]}
    result = vg.sweep(lambda rate: (PENNIES, vg.Hedge(rate), NATURE), grid, stages=5, runs=2)
    assert vg.table(result).to_dict("list") == result.table()
    assert list(vg.table({"a": result}))[:3] == ["label", "rate", "run"]
    rows = body(vg.table(result, summary=True), columns=["rate"])
    assert rows == [["rate"], ["$0.03125$"], ["$1$"]]


def test_claims():
    report = vg.verify("proposition-7.10", modules="verigame.thesis.calibration.laguerre_diagrams")
    (row,) = vg.table(report).itertuples()
    assert (row.id, row.status, row.errata) == ("proposition-7.10", "proved", "E31")
    assert not row.kernel_checked
    counts = vg.table(report, summary=True).to_dict("records")
    assert counts == [{"chapter": "7", "proved": 1, "failed": 0}]


def test_audits():
    audit = vg.audit([0.25, 0.25, 0.75], [0, 1, 1], by=["a", "a", "b"], bins=2)
    assert vg.table(audit).values.tolist() == [[0, 0.5, 2, 0.25, 0.5], [0.5, 1, 1, 0.75, 1]]
    assert vg.table(audit, summary=True).brier[0] == pytest.approx(11 / 48)
    assert vg.table(audit.groups)[["name", "count"]].values.tolist() == [["a", 2], ["b", 1]]
    regrets = vg.audit_regret([0, 0], [[0, 1], [0, 3]])
    assert body(vg.table(regrets))[1:] == [["0", "$2$", "$2$", "1"], ["1", "$0$", "$0$", ""]]
    assert vg.table(regrets, summary=True).swap_regret[0] == 2


def test_a_mean_shares_its_cell_with_its_error():
    frame = vg.table(pd.DataFrame({"total_gain": [1120.46], "total_gain_se": [7.37], "ok": [True]}))
    assert body(frame) == [["total gain", "ok"], ["$1{,}120.5 \\pm 7.4$", "yes"]]
    assert body(frame, columns=["total_gain"], float_format="%.0f")[1] == ["1120 $\\pm$ 7"]
    assert body(frame, formatters={"ok": str})[1][1] == "True"
    assert body(frame, formatters={"total_gain": "{:.0f}".format})[1][0] == "1120 $\\pm$ 7"


def test_a_column_that_ends_in_se_is_never_lost(run):
    frame = pd.DataFrame({"n": [3], "n_se": [0.5], "name": ["cat"], "name_se": ["katt"]})
    assert body(vg.table(frame))[1] == ["$3.00 \\pm 0.50$", "cat", "katt"]
    pivoted = vg.table({"ucb": run, "ucb_se": run}).pivot_table("payoff", "stage", "label")
    assert body(pivoted)[0] == ["stage", "ucb", "ucb\\_se"]


def test_the_option_index_shows_or_hides_the_frames_own(run):
    last = vg.table(run).query("stage == 10")
    assert [row[0] for row in body(last, index=True)[1:]] == ["$3$", "$7$", "$11$"]
    assert body(last.set_index("run")[["stage"]], index=False)[:2] == [["stage"], ["$10$"]]


def test_no_label_of_any_type_is_a_formula_in_csv():
    assert csv_text({"label": [PurePath("=A1"), -1.5]}).split() == ["label", "'=A1", "-1.5"]


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [
        (0.5, 1e-17, "0.500"),
        (0.0, 0.0, "0"),
        (-1e-6, 0.25, "0.00 \\pm 0.25"),
        (1.234e-6, 5.6e-8, "(1.234 \\pm 0.056) \\times 10^{-6}"),
        (-2.5e12, np.nan, "-2.50 \\times 10^{12}"),
        (5e-324, np.nan, "4.94 \\times 10^{-324}"),
    ],
)
def test_numbers(value, error, shown):
    assert number(value, error) == f"${shown}$"


def reshaped(run):
    frame = vg.table(dict.fromkeys(LABELS, run))
    yield frame.query("stage == 10")
    yield frame.groupby("label")[["payoff"]].mean()
    yield frame.pivot_table("payoff", "stage", "label")
    yield vg.table(frame.groupby("label")[["payoff"]].agg(["mean", "std"]))


def test_labels_stay_text_however_the_table_is_reshaped(run):
    for frame in reshaped(run):
        latex = frame.to_latex()
        assert "{[}a] 50\\% \\& \\#1" in latex and "{*}$\\varepsilon$ $\\le$ 1" in latex
        assert "\\textbackslash{}input\\{x\\}" in latex and "\\input" not in latex
    assert body(vg.table({"$\\eta$": run}), escape=False)[1][0] == "$\\eta$"


@pytest.mark.skipif(not shutil.which("latex"), reason="needs LaTeX")
def test_latex_typesets_them(run, tmp_path):
    tables = "\n".join(frame.to_latex() for frame in reshaped(run))
    opening = "\\documentclass{article}\\usepackage{booktabs}\\begin{document}"
    (tmp_path / "a.tex").write_text(f"{opening}{tables}\\end{{document}}", "utf-8")
    subprocess.run(["latex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True, input=b"")


def test_what_has_no_table_says_why(run, monkeypatch):
    with pytest.raises(vg.InputError, match="no table of a Game"):
        vg.table({"a": PENNIES})
    with pytest.raises(vg.InputError, match="its own column 'label'"):
        vg.table({"a": {"b": run}})
    with pytest.raises(vg.InputError, match="total= is for simulated play"):
        vg.table(vg.audit([0.5], [1]), total=True)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(vg.VerigameError, match="pip install pandas"):
        vg.table(run)


def test_csv_needs_no_pandas(typed, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert typed("simulate figure-1 --strategy Hedge --stages 5 --csv out.csv")[0] == 0
