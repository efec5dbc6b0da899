"""What a solution prints and certifies, and how `solve` shares its time."""

import json
from fractions import Fraction as F

import pytest

import verigame as vg
from verigame import analysis as a
from verigame import checker
from verigame.analysis import solution
from verigame.analysis.approachability import decision
from verigame.analysis.incomplete import concavification
from verigame.model.catalog import GAMES


def test_a_name_cannot_add_lines_to_a_solution_or_drive_a_terminal():
    rows = ["\x1b[2Ja", "b\nValue: 7"]
    text = str(vg.solve(vg.Game([[1, -1], [-1, 1]], [["c", "c"], ["c", "c"]], rows=rows)))
    assert "\x1b" not in text and "\nValue: 7" not in text
    assert text.count(repr(rows[1])) == 3  # In the value, the class and the best response.


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda game: a.concavify(game), "give an IncompleteGame"),
        (lambda game: a.non_revealing(game), "give an IncompleteGame"),
        (lambda game: a.refine(game), "response_complex"),
        (lambda game: a.compatible(game, [1]), "give a Measure"),
        (lambda game: a.compact_game(game, 1), "give a Polyhedron"),
        (lambda game: a.convexity(GAMES["convex-game"]), "give its .game"),
    ],
)
def test_an_argument_of_the_wrong_class_is_refused_with_a_remedy(call, message):
    with pytest.raises(vg.InputError, match=message):
        call(vg.Game([[1]]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([None], "give a path"), ([3], "give a path"), ([{}, "1"], "seconds")],
)
def test_recheck_refuses_arguments_of_the_wrong_type(arguments, message):
    with pytest.raises(checker.Unreadable, match=message):
        vg.recheck(*arguments)


def test_printed_bounds_round_outwards():
    for number, down, up in [
        (F(-4, 3), "-1.333333334", "-1.333333333"),
        (F(1, 10**10), "0.000000000", "0.000000001"),
        (F(-1, 10**10), "-0.000000001", "0.000000000"),
        (F(25, 2), "12.500000000", "12.500000000"),
    ]:
        assert [concavification._decimal(number, way) for way in (-1, 1)] == [down, up]
    bounds = F(2, 999_999), F(-999_999, 2), F(7, 10**6), F(-(10**6), 3)
    printed = [decision._short(bound, "ROUND_FLOOR") for bound in bounds]
    assert printed == ["2/999999", "-999999/2", "0.000007", "-3.334e+5"]


def test_a_long_value_comes_with_its_decimal():
    for value, long in (F(1, 1000), 0), (F(-1, 1001), 1), (F(1, 10**301), 0), (F(10**305, 1001), 0):
        assert ("≈" in str(vg.solve(vg.Game([[value]])))) == long


@pytest.mark.parametrize("count", [1, 2, 20, 21, 23])
def test_a_solution_lists_twenty_cells(count):
    tangents = [[-k * k, -((count - k) ** 2)] for k in range(count)]
    cells = a.response_complex(vg.Game(tangents))
    lines = solution._cells(cells)
    assert lines[0].startswith(
        "Best responses: 1 cell," if count == 1 else f"Best responses: {count} cells"
    )
    assert lines[2 + min(count, 20) :] == [f"  … and {count - 20} more"] * (count > 20)


def test_solve_shares_its_time(monkeypatch):
    given = {}
    for name in "value", "classify", "response_complex":
        monkeypatch.setattr(
            solution, name, lambda game, time_limit, name=name: given.update({name: time_limit})
        )
    monkeypatch.setattr(solution.Deadline, "remaining", property(lambda self: self.seconds))
    game = GAMES["label-efficient"].game
    for target, limit, share in (None, 0.5, 0.5), (None, 3, 3), (vg.Orthant(1), 40, 20):
        assert vg.solve(game, target, time_limit=limit).undecided == ()
        assert given == {
            "value": max(limit, 1),
            "classify": max(limit, 1),
            "response_complex": share,
        }


def test_a_certificate_may_reach_the_checkers_limits(monkeypatch, tmp_path):
    game = vg.Game([[12345]])
    size = len(json.dumps(a.certificate(game, vg.value(game)))) + 1
    for name, limit in ("MAX_DIGITS", 5), ("MAX_BYTES", size):
        monkeypatch.setattr(checker, name, limit - 1)
        with pytest.raises(vg.LimitError):
            vg.write_certificate(tmp_path / "proof", game, vg.value(game))
        monkeypatch.setattr(checker, name, limit)
        vg.write_certificate(tmp_path / "proof", game, vg.value(game))


def test_only_names_that_could_be_numbers_are_bracketed():
    assert solution.named_mix(vg.Law([0.25, 0.75, 0]), ["a1", "2b", "c"]) == "1/4 a1 + 3/4 [2b]"
