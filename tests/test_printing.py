"""Printing a result never raises, whatever its digits and whatever standard output can encode."""

import io
import sys
from dataclasses import dataclass, field
from fractions import Fraction as F

import pytest

import verigame as vg
from verigame import analysis
from verigame.analysis.equilibria import bracket, gaps
from verigame.exact.lp import Program
from verigame.printing import Printable

LONG = F(10**4400 + 1, 10**4400 + 3)
GAME = vg.Game([[LONG, 0], [0, 1]], [["a", "b"], ["c", "c"]])
RESULTS = {
    "game": lambda: GAME,
    "payoffs": lambda: GAME.payoffs,
    "value": lambda: vg.value(GAME),
    "law": lambda: vg.value(GAME).strategy,
    "flag": lambda: GAME.flag([LONG, 1 - LONG]),
    "solution": lambda: vg.solve(GAME, vg.Polyhedron([[1]], [-LONG])),
    "decision": lambda: vg.decide(GAME, vg.Polyhedron([[1]], [-LONG])),
    "complex": lambda: analysis.response_complex(GAME),
    "corners": lambda: analysis.response_complex(GAME).corners(),
    "diagram": lambda: analysis.response_complex(GAME).diagram,
    "states": lambda: vg.solve(vg.IncompleteGame([[[LONG]], [[1]]], [0.5, 0.5])),
    "targets": lambda: vg.Union(vg.Box([LONG]), vg.Ball([0], LONG), vg.Point([LONG])),
    "gaps": lambda: gaps(GAME.payoffs[:], [[0, 0], [1, 0]]),
    "bracket": lambda: bracket([[LONG * 10**400]], [1], [1]),
    "optimum": lambda: Program([LONG], ([[1]], [1])).maximum(),
    "bandit": lambda: vg.Bandit([LONG]),
    "nature": lambda: vg.Iid([LONG, 1 - LONG]),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_prints_in_full_to_an_ascii_pipe(name, monkeypatch):
    result, limit = RESULTS[name](), sys.get_int_max_str_digits()
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "ascii"))
    print(result, repr(result), flush=True)
    assert len(pipe.buffer.getvalue()) > 4400
    assert sys.get_int_max_str_digits() == limit
    with pytest.raises(ValueError, match="limit"):
        str(LONG)


@pytest.mark.parametrize(
    "build",
    [
        lambda: vg.Law([LONG, 1]),
        lambda: vg.Law([-LONG, 1]),
        lambda: vg.Box([1], [LONG]),
        lambda: vg.Ball([0], -LONG),
        lambda: vg.Bandit([1 / LONG]),
        lambda: vg.Setting(-(10**4400)),
        lambda: vg.Hedge(rate=-(10**4400)),
        lambda: vg.Game([[1]], rows=[LONG, LONG]),
    ],
)
def test_an_error_about_a_long_number_is_short(build):
    with pytest.raises(vg.InputError) as refusal:
        build()
    assert len(str(refusal.value)) < 400


@dataclass(frozen=True)
class Note(Printable):
    words: str
    hidden: int = field(default=0, repr=False)

    def __str__(self):
        return self.words


@pytest.mark.parametrize(
    ("encoding", "shown"),
    [("utf-8", "ρ ≤ é 猫"), ("cp1252", "rho <= é \\u732b"), ("ascii", "rho <= \\xe9 \\u732b")],
)
def test_only_what_the_output_cannot_encode_is_spelt(encoding, shown, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    note = Note("ρ ≤ é 猫")
    assert (f"{note}", repr(note)) == (shown, f"Note(words='{shown}')")


def test_the_command_leaves_the_limit_on_digits_alone(typed):
    limit, payoffs = sys.get_int_max_str_digits(), [[f"1/{10**2500 + 1}", 0], [0, 10**2500]]
    assert len(typed("solve game.json --json", payoffs=payoffs)[1]["value"]) > 7000
    assert sys.get_int_max_str_digits() == limit
