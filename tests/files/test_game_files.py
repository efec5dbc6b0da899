import gzip
import io
import json
import math
from contextlib import suppress
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verigame.errors import InputError, LimitError
from verigame.files import games
from verigame.files.games import load, read
from verigame.files.matrix import parse_matrix
from verigame.files.nfg import parse_nfg
from verigame.files.notation import reading
from verigame.model.catalog import BLACKWELL_SEGMENTS, GAMES
from verigame.model.games import Game
from verigame.model.incomplete import IncompleteGame
from verigame.model.numbers import rational

DATA = Path(__file__).parents[2] / "examples" / "data"
HEAD = 'NFG 1 R "t" { "a" "b" } '
NAMED = HEAD + '{ { "u" "d" } { "l" "r" } } '


@pytest.fixture
def saved(tmp_path):
    def save(suffix, text, encoding="utf-8"):
        path = tmp_path / f"game.{suffix}"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def test_shipped_games_load_by_name_and_an_unknown_name_lists_them():
    assert load("no-signal-interval").game.payoffs == load(DATA / "interval.toml").game.payoffs
    assert load("no-signal-interval").target == load(DATA / "interval.toml").target
    with pytest.raises(InputError, match=", ".join(GAMES)):
        load("matching-penies")


def test_shipped_games_have_the_properties_they_are_known_for():
    label = load("label-efficient").game
    assert label.rows[np.argmax(label.payoffs[:, label.columns.index("G")])] == "g"
    assert label.flag([1, 0]) != label.flag([0, 1])
    optimist = load("optimistic-evaluation").game
    assert optimist.flag([0.5, 0, 0.5]) == optimist.flag([0, 1, 0])
    convex = load("convex-game").game.vectors
    assert (convex[1] - convex[0] == 1).all()
    losses = [[0, 1, 2, 3], [2, 0, 1, 2], [2, 2, 0, 1], [2, 2, 2, 0]]
    assert load("dynamic-pricing").game.payoffs == -np.array(losses)
    weak = load("blackwell-weak").game
    assert weak.payoff([0.5, 0.5], [0.5, 0.5]) in BLACKWELL_SEGMENTS[0]
    assert weak.payoff([0, 1], [0.5, 0.5]) in BLACKWELL_SEGMENTS[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("toml", 'rows = ["é"]\r\npayoffs = [[0.1, 0.123_456789012345678901, "1/3"]]\r\n'),
        ("JSON", '{"rows": ["é"], "payoffs": [[0.1, 0.123456789012345678901, "1/3"]]}'),
        ("csv", "é;0,1;0,123456789012345678901;1/3\r\n"),
    ],
)
def test_numbers_and_names_survive_every_encoding(saved, suffix, text, encoding):
    game = load(saved(suffix, text, encoding)).game
    assert game.payoffs.tolist() == [[F(1, 10), F(123456789012345678901, 10**21), F(1, 3)]]
    assert game.rows == ("é",)


def test_equal_numbers_are_the_same_signal(saved):
    game = load(saved("toml", "payoffs = [[0, 1, 2]]\nsignals = [[1, 1.0, 0.5]]")).game
    assert len(game.signal_names) == 2


def test_a_file_with_states_is_a_game_of_incomplete_information():
    states = [[[1, 0], [0, 0]], [[0, 0], [0, 1]]]
    assert read(DATA / "two-states.toml") == IncompleteGame(states, [0.5, 0.5])
    with pytest.raises(InputError, match="has states"):
        load(DATA / "two-states.toml")


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("1.5,-2\n3,1500", "01", "01"),
        ("1.5 -2\n  3  1500\n", "01", "01"),
        ("L,R\n1.5,-2\n3,1500", "01", "LR"),
        ("T,1.5,-2\nB,3,1500", "TB", "01"),
        (",L,R\nT,1.5,−2\n\nB, 3, 1500,\n,,\n", "TB", "LR"),
        ('"L","R"\n"T",1.5,-2\n"B",3,"1,500"\n', "TB", "LR"),
        ("Poker, simplified\nVersion;2\n\nme;L;R\nT;1,5;-2\nB;3;1.500", "TB", "LR"),
        ("sep=;\r;;L;R\r;T;150 %;-2\r;B;3;1 500", "TB", "LR"),
        (",0,1\n0,1.5,-2\n1,3,1500", "01", "01"),
        ("\tL\tR\n7\t1.5\t-2\n8\t3\t1.5e3", "78", "LR"),
        ("me\\you,5,6\n7,1.5,-2\n8,3,1500", "78", "56"),
    ],
)
def test_a_matrix_as_people_save_it(text, rows, columns):
    assert parse_matrix(text).game == Game([[1.5, -2], [3, 1500]], rows=[*rows], columns=[*columns])


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n1,0",
        "1,2\n3,4",
        "1,2,3\n4,5,6\n7,8,9",
        "0,-1,1\n1,0,-1\n-1,1,0",
        "1,0,0\n0,1,0\n0,0,1",
        "0,0\n1,0\n0,1",
        "1,0\n0,1\n0.5,0.5",
        "2,2,2\n2,2,2\n2,2,2",
        "0,0,0\n0,0,0\n0,0,0",
        "2020,1990\n1950,2000",
        "1.125,2\n30,4.250",
        "7",
        "1\n2\n3",
    ],
)
def test_a_clean_matrix_needs_no_option(text):
    payoffs = [line.split(",") for line in text.split()]
    assert parse_matrix(text).game == Game(payoffs)


def test_a_name_alone_makes_no_total():
    assert parse_matrix("demand,low,Average\nsmall,3,1\nlarge,0,4\nTotal,1,1").game.actions == 3


A = [[3, -1], [-1, 1]]


@pytest.mark.parametrize(
    ("text", "name", "payoffs"),
    [
        ("Plan,2024,2025\nA,3,-1\nB,-1,1", "header", A),
        ("Jahr;2025;2024\nhoch;3;-1\ntief;-1;1", "header", A),
        ("Stock,7,5\nA,3,-1\nB,-1,1", "header", A),
        ("Demand,100,250\nsmall,3,-1\nlarge,-1,1", "header", A),
        ("0,1\n3,-1\n-1,1", "header", A),
        ("1\t2\n3\t-1\n-1\t1", "header", A),
        ("5,10,15\n9,8,7\n1,20,4", "header", [[9, 8, 7], [1, 20, 4]]),
        ("id,L,R\n1,3,-1\n2,-1,1", "row_names", A),
        ("price,L,R\n7.5,3,-1\n2,-1,1", "row_names", A),
        ("x,L,R\n07,3,-1\n02,-1,1", "row_names", A),
        ("0,3,-1\n1,-1,1", "row_names", A),
        (",L,R\nT,3,-1\nB,-1,1\nTotal:,2,0", "totals", A),
        (",L,R\nT,3,-1\nB,-1,1\nMoyenne,1,0", "totals", A),
        (",L,R\nT,3,-1\nB,-1,1\n,2,0\nbest,3,1", "totals", A),
        (",L,R,worst\nT,3,-1,-1\nB,-1,1,-1", "totals", A),
        (",L,R,min\nT,3,-1,-1\nB,-1,1,-1\nmax,3,1,9", "totals", A),
        ("3,-1\n-1,1\n2,0", "totals", A),
        (",L,M,R,mid\nT,3,-1,7,3\nB,-2,5,1,1", "totals", [[3, -1, 7], [-2, 5, 1]]),
        ("a,1,0\nb,0,0\nc,0,2\navg,0.33,0.67", "totals", [[1, 0], [0, 0], [0, 2]]),
    ],
)
def test_two_readings_are_refused_and_an_option_gives_each(text, name, payoffs):
    flag = name.replace("_", "-")
    with pytest.raises(InputError, match=f"may hold .* or, since .*--no-{flag} .* --{flag} "):
        load(io.StringIO(text))
    assert load(io.StringIO(text), **{name: True}).game.payoffs == payoffs
    assert np.size(load(io.StringIO(text), **{name: False}).game.payoffs) > np.size(payoffs)


@pytest.mark.parametrize(
    ("text", "payoffs"),
    [
        (",L,R\nT,2,0\nM,0,2\nB,1,1", [[2, 0], [0, 2], [1, 1]]),
        (',"(3,0)","(2,1)"\n"(4,0)",4,2\n"(3,1)",1,3', [[4, 2], [1, 3]]),
        ("| | 20 | 10 |\n|---|:---:|---|\n| low | 3 | -1 |\n| high | -1 | 1 |", A),
        (",C,D\nC,3;3,-1;5\nD,-1;0,1;1", A),
        ("My game\ngo left,3,-1\ngo right,-1,1", A),
        ("Poker, v2\nfold;3,0;-1\ncall;-1,0;1", A),
    ],
)
def test_textbook_layouts_need_no_option(text, payoffs):
    assert parse_matrix(text).game.payoffs == payoffs


def test_the_margins_of_a_search_for_a_saddle_point_may_leave_their_corner_empty():
    text = ",L,R,Row min\nT,3,-1,-1\nB,-1,1,-1\nCol max,3,1,"
    with pytest.raises(InputError, match="--totals"):
        load(io.StringIO(text))
    assert load(io.StringIO(text), totals=True).game.payoffs == A


def test_dropping_totals_does_not_let_another_summary_pass_as_payoffs():
    text = "Plan,Low,High,EMV\nBuy,13,-1,4.3\nSell,-7,21,9.1\nHold,2,5,3.7\nTotal,8,25,17.1"
    with pytest.raises(InputError, match=r"column 4 .* deleted the closing totals"):
        load(io.StringIO(text), totals=True)


def test_an_open_file_is_read_even_if_it_has_the_name_of_a_shipped_game():
    file = io.StringIO("3,-1\n-1,1")
    file.name = "matching-pennies"
    assert load(file).game.payoffs == A


def test_a_list_of_profiles_is_not_taken_for_a_matrix():
    with pytest.raises(InputError, match="pairs of values"):
        parse_matrix("i,j,u\n0,0,3\n0,1,-1\n1,0,-1\n1,1,2")


@pytest.mark.parametrize("text", [',C,D\nC,"3,3","0,5"\nD,"5,0","1,1"', "3,3;0,5\n5,0;1,1"])
def test_a_comma_in_every_cell_may_part_two_players(text):
    with pytest.raises(InputError, match=r"one number or the payoffs of two players.*--decimal"):
        load(io.StringIO(text))
    assert load(io.StringIO(text), decimal=",").game.payoffs == [[3.3, 0.5], [5, 1.1]]
    problem = load(io.StringIO(text), decimal=".")
    assert (problem.game.payoffs, problem.opponent) == ([[3, 0], [5, 1]], [[3, 5], [0, 1]])


def test_pairs_that_are_no_decimals_need_no_option():
    problem = parse_matrix("(1, –1)\t0.5,2\n3,-3\t[1/2;0]")
    assert (problem.game.payoffs, problem.opponent) == ([[1, 0.5], [3, 0.5]], [[-1, 2], [-3, 0]])


def test_points_may_group_thousands_between_tabs():
    with pytest.raises(InputError, match=r"may be 1\.250 or 1250"):
        parse_matrix("1.250\t950\n30\t2.000")
    assert load(io.StringIO("1.250\t950"), decimal=",").game.payoffs == [[1250, 950]]


@pytest.mark.parametrize("name", ["inspection.csv", "interval.toml", "chicken.nfg"])
def test_a_game_may_be_packed_or_open(name, tmp_path):
    data, expected = (DATA / name).read_bytes(), load(DATA / name)
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(data))
    with open(DATA / name) as file:
        assert load(file) == load(io.BytesIO(data)) == load(tmp_path / f"{name}.gz") == expected


def test_parquet_keeps_the_index_of_pandas_apart(tmp_path):
    frame, path = (
        pl.DataFrame({"2024": [3, -1], "2025": [-1.0, 1.0], "k": [9, 4]}),
        tmp_path / "g.parquet",
    )
    frame.write_parquet(path, metadata={"pandas": '{"index_columns": ["k"]}'})
    assert load(path).game == Game(A, rows=["9", "4"], columns=["2024", "2025"])


def test_the_options_of_tables_are_refused_for_other_formats():
    with pytest.raises(InputError, match="header is an option for tables"):
        load(io.StringIO('{"payoffs": [[1]]}'), header=True)


@pytest.mark.parametrize(
    ("text", "payoffs"),
    [
        (NAMED + '{ { "x" 1/2, -0.5 } { "y" -3 3 } } 1 2 2 1\n', [["1/2", -3], [-3, "1/2"]]),
        (NAMED + '{ { "x" 2, -2 } { "y" 5, -5 } } 1 0 0 2\n', [[2, 0], [0, 5]]),
        ('NFG 1 R "a \\"b\\" { c" { "a }" "b" } { 2 1 } "1 2 }" 7 0 8 0\n', [[7], [8]]),
    ],
)
def test_nfg_commas_null_outcomes_and_escapes(saved, text, payoffs):
    assert load(saved("nfg", text)).game.payoffs == payoffs


def test_nfg_keeps_the_second_player():
    problem = load(DATA / "chicken.nfg")
    assert (problem.game.payoffs, problem.opponent) == ([[6, 2], [7, 0]], [[6, 7], [2, 0]])


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("toml", "payofs = [[1]]", "unknown key 'payofs'; did you mean 'payoffs'"),
        ("toml", "payoffs = [[1/3]]", "line 1.*between quotes"),
        ("toml", 'payoffs = [[1, "1/0"]]', r"payoffs\[0\]\[1\].*zero denominator"),
        ("toml", "payoffs = [[1, nan]]", r"payoffs\[0\]\[1\]"),
        ("toml", "payoffs = [[1, 2], [3]]", r"payoffs\[1\] has length 1"),
        ("toml", "payoffs = [[1]]\n[target]\nnormals = [[1, 1]]\noffsets = [0]", "dimension 2"),
        ("toml", "payoffs = [[1]]\n[target]\nsignals = [[1]]", r"above the line \[target\]"),
        ("toml", "payoffs = [[1]]\n[target]\nnormals = [[1]]", "target has no 'offsets'"),
        ("toml", "states = [[[1]], [[2]]]", "has no 'prior'"),
        ("json", '{"payoffs": [[1]], "payoffs": [[2]]}', "'payoffs' appears 2 times"),
        ("json", "[[1, 2]]", "not a table of keys"),
        ("json", " \n", "empty"),
        ("csv", "PK\x03\x04\0\0", "not plain text"),
        ("csv", "1,2,3\n4,5", "line 2 has 2 cells but line 1 has 3"),
        ("csv", "1,x\n3,4", "line 1: cell 2 is 'x'"),
        ("csv", "NA,NA\n3,4", "line 1: cell 1"),
        ("csv", "$1,$2\n3,4", "line 1: cell 1"),
        ("csv", "T,x,y\nM,1,2\nB,y,x", "line 3: cell 2"),
        ("csv", ",2\n3,4", "line 1 starts with an empty cell"),
        ("csv", "a,b,c\n1,2\n3,4", "line 1 does not name exactly 2 columns"),
        ("csv", "1,500;2\n3;4", "line 1.*may be 1500 or 1.500"),
        ("csv", "1.500;2\n3;4", "line 1.*may be 1.500 or 1500"),
        ("csv", '1,2\n"3,4\n5,6', "line 2.*quotation"),
        ("csv", "T,1,2\nB,3,4\nTotal,4,6", "line 3 may hold data or.*sums"),
        ("csv", "C,D\n3,0\n5,1\nC,D\n3,5\n0,1", "line 4: cell 1"),
        ("csv", "C,3,0\nD,5,1\nC,3,5\nD,0,1", "two halves"),
        ("csv", "3,0\n5,1\n\n3,5\n0,1", "two halves"),
        ("csv", ",C,C,D,D\nC,3,3,0,5\nD,5,0,1,1", "two halves"),
        ("csv", ",C_p1,C_p2,D_p1,D_p2\nC,3,3,0,5\nD,5,0,1,1", "two halves"),
        ("csv", ",C,D\nC,3/3,1/5\nD,5/1,2/2", "a fraction or the payoffs of two players"),
        ("txt", "3,3 0,5\n5,0 1,1", "one number or the payoffs of two players"),
        ("txt", "Plan 1 3 -1\nPlan 2 -2 4", "every row is called 'Plan'"),
        ("txt", "2 2\n3 -1\n-2 4", "the size of the rest"),
        ("csv", "i,j,v\n1,1,3\n1,2,-1\n2,2,4", "a row and a column"),
        ("csv", "L,R,id\n3,-1,1\n-2,4,2\n0,1,3", "the column 'id'"),
        ("csv", ",L,R\nA,3,1\nB,2,5\nSubtotal,5,6\nC,1,7\nD,4,2", "line 4 .* sums"),
        ("csv", ",L,R,mean,x\nT,3,-1,1,2.83\nB,-2,5,1.5,4.95", "column 4 .* means"),
        ("csv", ",Min,L,R\nT,-1,3,-1\nB,-2,-2,4\nC,0,0,1", "column 2 .* minima"),
        ("csv", ",good,bad,EMV\nstock,100,-40,58\nbond,30,20,27", "column 4 .* such a name"),
        ("csv", ",good,bad\nodds,0.7,0.3\nstock,100,-40\nbond,30,20", "line 2 .* probabilities"),
        ("csv", ",L,M,R\nT,3,-1,0\nM,-1,1,5\nB,7,2", "line 4 has 3 cells"),
        ("csv", ",L,R\nT,$100,50\nB,20,70", r"line 2: cell 2 is '\$100'[^;]*;[^-]*$"),
        ("csv", "T\nB", "holds no number"),
        ("csv", ",,\n,", "every cell is empty"),
        ("nfg", HEAD + "{ 2 2 } 1 -1 2 -2 3 -3\n", "line 1: expected 8 payoffs.*not 6"),
        ("nfg", HEAD + "{ 2 2 } 1 -1 2 -2 3 -3 4 -4\n5 -5\n", "line 2.*after the 8 payoffs"),
        ("nfg", HEAD + "{ 1 1 }\r\n\r\n1/0 2", "line 3.*zero denominator"),
        ("nfg", NAMED + '{ { "x" 1 2 } } 1 1 1 2', "from 0 to 1"),
        ("nfg", NAMED + '{ { "x" 1 2 3 } } 1 1 1 1', "outcome's 2 payoffs"),
        ("nfg", HEAD + "{ 2 0 }", "at least one strategy"),
        ("nfg", 'NFG 1 R "t" { "a" "b" "c" } { 1 1 1 } 1 2 3', "3 player"),
        ("xlsx", "1,2", "name ends in one of"),
    ],
)
def test_errors_name_the_file_the_place_and_the_cause(saved, suffix, text, message):
    with pytest.raises(InputError, match=rf"game\.{suffix}: .*{message}"):
        load(saved(suffix, text))


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("toml", "payoffs = [[1e999999999]]"),
        ("json", '{"payoffs": [[1e-999999999]]}'),
        ("csv", "1,1e999999999"),
        ("toml", f"payoffs = [[{'9' * 5000}]]"),
        ("json", f'{{"payoffs": [[0.{"9" * 5000}]]}}'),
        ("json", "[" * 100_000),
        ("toml", "payoffs = " + "[" * 100_000),
        ("nfg", HEAD + "{ 999999999 999999999 }"),
    ],
    ids=lambda value: value[:30],
)
def test_limits(saved, suffix, text):
    with pytest.raises(LimitError):
        load(saved(suffix, text))


def test_a_large_file_is_refused(saved, monkeypatch):
    monkeypatch.setattr(games, "MAX_MEGABYTES", 1)
    with pytest.raises(LimitError, match="1 MB"):
        load(saved("csv", "1" + " " * 10**6))


@given(st.lists(st.integers(1, 3), min_size=1, max_size=4), st.text(), st.booleans(), st.data())
def test_nfg_round_trip_in_both_forms(shape, title, outcomes, data):
    players, size = len(shape), math.prod(shape) * len(shape)
    values = data.draw(st.lists(st.integers(-99, 99), min_size=size, max_size=size))
    payoffs = np.array([F(v, 7) for v in values]).reshape(players, *shape)
    profiles = [index[::-1] for index in np.ndindex(*shape[::-1])]
    cells = [" ".join(map(str, payoffs[:, *profile])) for profile in profiles]
    if outcomes:
        listed = "".join(f'{{ "" {cell} }}' for cell in reversed(cells))
        cells = ["{", listed, "}", *map(str, range(len(cells), 0, -1))]
    quoted = title.replace("\\", "\\\\").replace('"', '\\"')
    names, counts = '"p" ' * players, " ".join(map(str, shape))
    form = parse_nfg(f'NFG 1 R "{quoted}" {{ {names}}} {{ {counts} }} {" ".join(cells)}')
    assert (form.title, form.payoffs) == (title, payoffs)


PIECES = st.sampled_from([*'{}",;\\\n\t 012-./e%x', "", "1/0", "²", "9" * 30, "\r", "Total"])


@settings(max_examples=300)
@given(
    st.sampled_from(
        [(parse_nfg, NAMED + '{ { "x" 1 2 } } 1 0 1 1'), (parse_matrix, ",L\nT,1\nB,2")]
    ),
    st.lists(st.tuples(st.integers(0, 99), st.integers(0, 3), PIECES), max_size=6),
)
def test_damaged_text_gives_a_game_or_an_input_error(case, edits):
    parse, text = case
    for start, length, piece in edits:
        start %= len(text) + 1
        text = text[:start] + piece + text[start + length :]
    with suppress(InputError):
        assert str(parse(text))


VALUES = st.recursive(
    st.sampled_from([0, 1, 0.5, "1/2", "x", None, True, {}]), lambda own: st.lists(own, max_size=2)
)


@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from(["payoffs", *games._OPTIONAL]), VALUES, max_size=2))
def test_any_json_gives_a_game_or_an_input_error(fields):
    with suppress(InputError):
        assert str(games._document(json.dumps({"payoffs": [[1]], **fields}), "JSON"))


@settings(max_examples=200)
@given(
    st.decimals(-(10**9), 10**9, places=3), st.sampled_from([".,", ",.", ", ", ".'"]), st.booleans()
)
def test_a_number_in_any_notation_is_read_exactly(number, marks, percent):
    cell = f"{number:,}".translate(str.maketrans(".,", marks)) + "%" * percent
    assert rational(reading(pl.Series([cell]), marks[0])[0]) == F(number) / (100 if percent else 1)


@pytest.mark.parametrize(
    "command",
    ["solve", "simulate --strategy hedge --stages 9", "check Hedge --stages 50 --game"],
)
def test_each_command_refuses_two_readings_and_takes_the_option(typed, tmp_path, command):
    (tmp_path / "years.csv").write_text("Plan,2024,2025\nA,3,-1\nB,-1,1")
    status, _, errors = typed(f"{command} years.csv")
    assert (status, "--header" in errors) == (2, True)
    status, out, _ = typed(f"{command} years.csv --header --json")
    assert (status, out.get("value", "1/3")) == (0, "1/3")
