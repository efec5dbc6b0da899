"""Logs as people save them: each gives the result of a clean one, or a refusal with its cause."""

import csv
import gzip
import io
import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from verigame.analysis.logs import blocks
from verigame.auditing import dates, logs
from verigame.auditing.audit import audit, audit_regret
from verigame.errors import InputError, LimitError
from verigame.files import tables
from verigame.files.notation import doubles, plain_decimals
from verigame.files.tables import Delimited

DATA = Path(__file__).parents[2] / "examples" / "data"


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (path := tmp_path / "log.csv").write_bytes(text.encode(encoding))
        return path

    return save


def test_every_kind_of_source_gives_the_same_audit(tmp_path):
    def audited(data):
        return audit("forecast", "rain", data, by="station", order="date")

    expected, text = audited(DATA / "rain.csv"), (DATA / "rain.csv").read_text()
    assert [g.name for g in expected.groups if g.rejected] == ["Hills"]
    (tmp_path / "rain.csv.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    table = pl.read_csv(DATA / "rain.csv", try_parse_dates=True)
    table.cast({"station": pl.Categorical, "rain": pl.Boolean}).write_parquet(
        tmp_path / "r.parquet"
    )
    frame = pd.read_csv(DATA / "rain.csv", parse_dates=["date"])
    sources = [tmp_path / "rain.csv.gz", tmp_path / "r.parquet", table, table.to_dict(), frame]
    sources += [frame.convert_dtypes(), io.StringIO(frame.to_csv(date_format="%d/%m/%Y"))]
    with open(DATA / "rain.csv") as file, gzip.open(tmp_path / "rain.csv.gz") as packed:
        for data in (*sources, file, packed):
            assert audited(data) == expected
        assert not file.closed
    assert audit(frame.forecast, frame.rain, by=frame.station, order=frame.date) == expected
    assert asdict(audited(frame[::-1]))["p_value"] == pytest.approx(expected.p_value)


def test_a_damaged_or_oversized_archive_is_refused(monkeypatch):
    packed = gzip.compress(b"p,y\n" + b"0.5,1\n" * 10**6)
    for data, cause in ((packed[:-9], "cannot be read"), (b"PAR1\x15 and no more", "Parquet")):
        with pytest.raises(InputError, match=cause):
            audit("p", "y", io.BytesIO(data))
    monkeypatch.setattr(logs, "MAX_MEGABYTES", 1)
    with pytest.raises(LimitError, match="1 MB"):
        audit("p", "y", io.BytesIO(packed))


def test_a_percent_sign_divides_once(saved):
    log = saved("forecast,rain\n80,1\n90%,1\n70%,1\n20,0")
    assert audit("forecast", "rain", log, percent=True).brier == pytest.approx(0.045)
    assert audit(["29%"], [1], percent=True) == audit([0.29], [1])
    pooled = saved("a,b,y,z\n80,0.8,1,1\n90,0.9,1,1\n20,0.2,0,0")
    with pytest.raises(InputError, match="no bare number in b is above 1"):
        audit(["a", "b"], ["y", "z"], pooled, percent=True)


def test_the_option_totals_settles_a_last_row(saved):
    log = saved("p,y\n0.2,0\n0.8,1\n0.5,0.5")
    assert [audit("p", "y", log, totals=totals).count for totals in (False, True)] == [3, 2]
    assert audit("p", "y", saved("p,y\n" + "0.5,1\n" * 3)).count == 3


@pytest.mark.parametrize("slip", ["COAST", "Coast.", "Ｃｏａｓｔ"])
def test_labels_that_nearly_agree_are_never_silently_apart(saved, slip):
    log = saved(f"p,y,g\n0.01,1,Coast\n0.01,1,{slip}")
    with pytest.raises(InputError, match=f"line 3: g is '{slip}', which may .* --exact-labels"):
        audit("p", "y", log, by="g")
    assert len(audit("p", "y", log, by="g", exact_labels=True).groups) == 2
    assert audit("p", "y", log, event="g").p_value == audit([0.01], [1]).p_value


def test_any_dash_is_a_minus_sign(saved):
    log = saved("i,a,b\na,–1,−2.5\nb,-1,‑3")
    assert audit_regret("i", ["a", "b"], log).payoff == -2


@settings(max_examples=300)
@given(st.lists(st.text("0123.,%e-_ ", max_size=6), min_size=1, max_size=3), st.sampled_from(",;"))
def test_the_fast_reading_of_numbers_is_the_exact_one(cells, separator):
    cells = pl.Series(cells).str.strip_chars()
    with suppress(InputError):
        values = doubles(cells, separator, None, str)
        for value, plain in zip(values, plain_decimals(cells, separator, None, str), strict=True):
            assert np.isnan(value) if plain is None else value == float(plain)


CELLS = st.text('a1 ,;"\n', max_size=4).map(str.strip)


@settings(max_examples=50)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",; "))
@example(rows=[("", '"  1')], separator=" ")
@pytest.mark.parametrize("block", [1, 3, tables.BLOCK])
def test_what_the_csv_module_writes_is_read_with_its_lines(block, rows, separator):
    file, lines = io.StringIO(), []
    for row in rows:
        lines.append(1 + file.getvalue().count("\n"))
        csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL).writerow(["x", *row])
    text = Delimited(file.getvalue())
    with patch.object(tables, "BLOCK", block):
        table = text.split(separator)
    assert (table.cells[:, 1:].rows(), table.lines.tolist()) == (rows, lines)
    assert set(text.widths(separator)[lines]) == {3}


@pytest.mark.parametrize("options", [{}, {"order": "date"}, {"order": "date", "by": "station"}])
def test_an_audit_does_not_depend_on_its_blocks(options, monkeypatch):
    def figures():
        result = audit("forecast", "rain", DATA / "rain.csv", **options)
        bins = [row for part in (result, *result.groups) for row in part.table]
        rows = [vars(row).values() for row in (*bins, *result.groups, result.decomposition)]
        numbers = [x for row in rows for x in row if not isinstance(x, str | tuple)]
        return [result.brier, result.p_value, *numbers]

    expected = figures()
    monkeypatch.setattr(tables, "BLOCK", 300)
    monkeypatch.setattr(blocks, "ROWS", 97)
    assert figures() == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0.5,maybe", "line 63: y: the cell is 'maybe'"),
        ("0.5, 1e999", "line 63: y is infinite"),
        ("0.5,\u2003", "line 63: y is missing"),
        ("0.5,1,1", "line 63 has 3 cell"),
        ('"0.5",1"', "line 63 has a stray quotation mark"),
    ],
)
def test_a_fault_in_a_late_block_is_refused_with_its_line(row, message, saved, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK", 20)
    rows = "0.5,1\n0.25,0\n\n" * 20
    with pytest.raises(InputError, match=message):
        audit("p", "y", saved(f"p,y\n{rows}\n{row}\n{rows}"))


@pytest.mark.parametrize("layout", ["T09:00:0{}", " 09:00:00.{}", "T09:00:07Z", "T09:00:00+0{}:30"])
def test_timestamps_have_the_same_order_on_the_fast_path(layout, monkeypatch):
    texts = [f"2024-02-{day}{layout.format(k)}" for day in (29, 28) for k in (3, 1, 9, 2)]
    assert dates.timestamps(pl.Series(texts)) is not None
    for impossible in texts[0].replace("-29", "-30"), texts[0].replace("09:00:0", "09:00:6"):
        with pytest.raises(InputError, match="line 10"):
            times([*texts, impossible])
    fast = times(texts)
    monkeypatch.setattr(dates, "timestamps", lambda _: None)
    assert fast == times(texts)


def times(texts, form=None):
    log = logs.read_log(io.StringIO("\n".join(f"{t}\tx" for t in ["t", *texts])), ["t"], None)
    return log.times("t", form).tolist()


@pytest.mark.parametrize(
    "texts",
    [
        ["2023-12-31", "2024-01-02 09:00", "2024-01-02T10:00"],
        ["2024-01-02T10:00+02:00", "2024-01-02T09:00Z", "2024-01-02 09:30:00 UTC"],
        ["31.12.2023", "2.1.2024", "1.2.2024"],
        ["12/31/23", "1/2/24 9:00 AM", "1/2/24 1:00 PM"],
        ["01/01/2024", "02/01/2024", "03/01/2024"],
        ["Dec 31, 2023", "Jan 2, 2024", "Feb 1, 2024"],
        ["9:30", "10:00", "21:00:05"],
        ["11.2023", "12.2023", "01.2024"],
        ["20231231", "20240102", "20240201"],
        ["9", "10", "0011"],
        ["-2.5", "0,25", "1e1"],
        [str(2**62 + k) for k in range(3)],
    ],
)
def test_times_are_sorted(texts):
    assert times([*texts[::-1], texts[0]]) == [2, 1, 0, 0]


@pytest.mark.parametrize(
    ("texts", "form", "other"),
    [
        (["01/02/2024", "02/01/2024"], "%m/%d/%Y", "%d/%m/%Y"),
        (["12.2023", "1.2024"], "%m.%Y", "number"),
        (["2024.9", "2024.10"], "parts", "number"),
        (["1.9", "1.20"], "parts", "number"),
        (["202412", "20251"], "%Y%m", "number"),
        (["1290", "0191"], "%m%y", "number"),
        (["522023", "012024"], "%V%G", "number"),
        (["30.1", "1.2"], "%d.%m", "number"),
        (["30012024", "01022024"], "%d%m%Y", "number"),
        (["30012024", "1022024"], "%d%m%Y", "number"),
        (["12312023", "01022024"], "%m%d%Y", "number"),
        (["311223", "020124"], "%d%m%y", "number"),
    ],
)
def test_times_with_two_orders_are_refused_with_the_formats_that_settle_them(texts, form, other):
    with pytest.raises(InputError, match="line 2: t is") as refusal:
        times(texts)
    assert all(f"--date-format '{own}'" in str(refusal.value) for own in (form, other))
    assert (times(texts, form), times(texts, other)) == ([0, 1], [1, 0])


@pytest.mark.parametrize(
    ("texts", "form", "message"),
    [
        (["13/01/2024", "01/13/2024"], None, "line 3: t .*one way"),
        (["30.01", "01.02"], None, "line 2: t .*with their year"),
        (["2024-01-02T10:00Z", "2024-01-02T11:00"], None, "line 2: t has a time zone"),
        (["1", ""], None, "line 3: t is empty"),
        (["1", "2", "soon"], None, "line 4: t"),
        (["2024", "May"], "%Y", "line 3: t is 'May', which does not match '%Y'"),
        (["May"], "number", "line 2: t is 'May'"),
        (["May"], "%q", "does not match"),
    ],
)
def test_unreadable_times_are_refused(texts, form, message):
    with pytest.raises(InputError, match=message):
        times(texts, form)


def test_a_leap_day_needs_no_year():
    assert times(["01.03", "29.02"], "%d.%m") == [1, 0]


def test_times_in_memory_sort_by_their_values():
    p, y, steps = np.full(40, 0.5), np.arange(40) < 20, np.arange(40)
    expected = audit(p, y, order=steps)
    assert expected.rejected and not audit(p, y, order=steps * 21 % 40).rejected
    for order in (steps.astype("m8[s]"), steps.astype("M8[D]"), steps / 4 - 3, steps + 2**62):
        assert audit(p[::-1], y[::-1], order=order[::-1]) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "p,y,café\n0.29,1,a\n0.5,0,b\n1,1,c",
        "Forecasts, 2024\r\n\r\nP; Y ;é\r\n0,29;1;a,b\r\n;;\r\n0,5;0;\r\n1,000;1;\r\n\r\n",
        'y\tp\rTRUE\t29%\rfalse\t"50,0 %"\rYes\t100%\r',
        'p   y  size\n  0.29 Y 5"\n0.5  N  x\n1 y 7"',
        'x^2, "p", "y" \n"a, b" , 0.29, "T"\nc, 0.5, F\n"d ""e""", 1, t',
        'sep=,\n"p","y",\n"0,29",1.0,\n 1/2, 0\n1e0,1,,\n',
    ],
)
def test_a_log_as_people_save_it(saved, text, encoding):
    result = audit("p", "y", saved(text, encoding), bins=100)
    assert result == audit([0.29, 0.5, 1], [1, 0, 1], bins=100)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('p,y,z\n\n0.5,1,"a\nb"\n1.2,0,c', "line 5: p is 1.2; give a number from 0 to 1$"),
        ("p,y\n50,1", "line 2: p is 50.*percent"),
        ("p,y\n0.5,-1", "line 2: y is -1"),
        ("p,y\n0.5,1\n,1", "line 3: p is missing"),
        ("p,y\n0.5,won", "line 2: y.*'won'"),
        ("p,y\n0_1,1", "line 2: p.*'0_1'"),
        ("p,y\n1e999,1", "line 2: p.*too large"),
        ("p,y\n0,5,1", "line 2 has 3 cell"),
        ("p,y,z\n0.5,1", "line 2 has 2 cell"),
        ('p,y,z\n0.5,1,"a\n0.5,1,b', "line 2.*quotation"),
        ("n,p,y\na,0.5,1\nAverage,0.5,1", "line 3 may hold data or.*--totals"),
        ("n,p,y\na,0.2,0\nb,0.9,1\nc,0.5,1\nMoyenne,0.53,0.67", "line 5 .* means .*--totals"),
        ("n,p,y\na,.2,0\nb,.8,1\nc,.6,1\nMean,.533,.667\nSD,.306,.577", "line 5 .* means"),
        ("p,y\n0.2,0\n0.9,1\n0.5,1\n1.6,2", "line 5 .* sums"),
        ("p;y\n1.000;1", "line 2: p is '1.000', which may be 1.000 or 1000.*--decimal"),
        ('p,y,z\n0.5,1,"a\nb"\n0.5,"1"', "line 4 has 2 cell"),
        ('p,y\n"0.5",1\n0.5,1"\n0.5,1', "line 3 has a stray quotation"),
        (
            "My long list of forecasts\nprob;won\n0,5;1",
            "no column 'p' or 'y'; the columns are prob, won",
        ),
        ("p,y,p\n0.5,1,0.2", "columns 1 and 3 are both 'p'"),
        ("p,y\n", "no row"),
    ],
)
def test_errors_name_the_file_the_line_and_the_cause(saved, text, message):
    with pytest.raises(InputError, match=rf"log\.csv: .*{message}"):
        audit("p", "y", saved(text))


def test_skipped_rows_are_counted(saved):
    result = audit("p", "y", saved("p,y,g\n0.5,1,a\nNA,1,b\n0.5,,a"), by="g", skip_missing=True)
    assert (result.count, result.skipped, len(result.groups)) == (1, 2, 1)
    assert "2 skipped" in str(result)


@pytest.mark.parametrize(
    ("columns", "first", "second"),
    [
        ("a,b", "A", "b"),
        ("a,b", "0", "1.0"),
        ("u_up,u_upper", "up", "upper"),
        ("u1,u11", "1", "11"),
        ("payoff_none,payoff_buy", "none", "buy"),
        ("NA,EU", "NA", "EU"),
        ("p_1.5,p_2.5", "1.50", "2.5"),
        ("d_-1,d_1", "-1", "1"),
        ("rockPayoff,paperPayoff", "rock", "paper"),
        ("hedge,no_hedge", "hedge", "no hedge"),
    ],
)
def test_actions_name_their_columns(saved, columns, first, second):
    log = saved(f"i,{columns}\n{first},0,4\n{second},2,0")
    assert audit_regret("i", columns.split(","), log).table == ((0, 2), (1, 0))


@pytest.mark.parametrize("skip", [False, True])
@pytest.mark.parametrize(
    ("columns", "played"),
    [
        ("a,b", ["1"]),
        ("no_hedge,cover", ["no_hedge", "hedge"]),
        ("no_hedge,no_cover", ["no_hedge", "hedge"]),
        ("p_1.5,p_2.5", ["1.5", "2"]),
        ("arm1,arm2", ["1", "0"]),
        ("buy,sell", ["buy", "none"]),
    ],
)
def test_an_action_with_no_column_of_its_own_is_refused(saved, columns, played, skip):
    log = saved(f"i,{columns}\n" + "".join(f"{action},0,4\n" for action in played))
    with pytest.raises(InputError, match=f"line {len(played) + 1}: i is '{played[-1]}'"):
        audit_regret("i", columns.split(","), log, skip_missing=skip)


def test_the_action_none_is_no_gap(saved):
    log = saved("played,payoff_none,payoff_buy\n" + "none,0,1\n" * 3 + "buy,0,1\nNA,0,1")
    result = audit_regret("played", ["payoff_none", "payoff_buy"], log, skip_missing=True)
    assert (result.external_regret, result.skipped) == (0.75, 1)


def test_the_command(saved):
    def run(*arguments):
        command = [sys.executable, "-m", "verigame", "audit", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    rain = [DATA / "rain.csv", "--forecast", "forecast", "--outcome", "rain"]
    done = run(*rain, "--json")
    assert (done.returncode, json.loads(done.stdout)["count"]) == (0, 400)
    assert run(*rain, "--by", "station", "--strict").returncode == 1
    done = run(DATA / "play.csv", "--action=played", "--payoff=rock", "--payoff=paper")
    assert (done.returncode, "'scissors'" in done.stderr) == (2, True)
    log = saved("p,y,g\n0.5,1,\x1b[31m[red]")
    assert r"\x1b[31m[red]" in run(log, "--forecast=p", "--outcome=y", "--by=g").stdout


def test_the_command_reads_standard_input_and_takes_every_option(typed, monkeypatch):
    def run(text, options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        status, out, errors = typed(f"audit - {options} --json")
        assert status == 0, errors
        return out

    log = "true_label,pred_label,confidence\ncat,cat,0.9\ndog,cat,0.6"
    out = run(log, "--forecast confidence --outcome true_label --predicted pred_label")
    assert out["brier"] == pytest.approx(0.185)
    out = run("a,b,true\n0.9,0.1,a\n0.6,0.4,b", "--forecast a --forecast b --outcome true")
    assert (out["brier"], out["vector"]["brier"]) == pytest.approx((0.185, 0.37))
    log = "t;e;p;y\n01.02;a;1,000;1\n02.01;b;1,000;1\nsum;;2;2"
    options = "--order t --event e --independent --date-format %d.%m --decimal , --totals"
    assert run(log, f"--forecast p --outcome y {options}")["count"] == 2
