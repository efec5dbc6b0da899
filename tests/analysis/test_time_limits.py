"""A time limit covers the reading of the input. The clock here counts the numbers converted."""

from fractions import Fraction as F
from types import SimpleNamespace

import numpy as np
import pytest

import verigame as vg
from verigame.analysis import classify, concavify, response_complex
from verigame.exact import deadline, matrices
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.files import games
from verigame.model import numbers

RATE = 2000
"""The numbers converted in a second of the counting clock."""
RNG = np.random.default_rng(0)
TABLES = {
    "floats": RNG.normal(size=(100, 100, 2)),
    "integers": RNG.integers(-(2**60), 2**60, (100, 100, 2)),
    "fractions": RNG.integers(-99, 99, (100, 100, 2)).astype(object) * F(3**300, 7**170),
}
LABELS = RNG.integers(0, 2, (100, 100))


@pytest.fixture
def clock(monkeypatch):
    clock, rational = SimpleNamespace(now=0.0), numbers.rational

    def counted(*arguments):
        clock.now += 1 / RATE
        return rational(*arguments)

    for module in numbers, matrices:
        monkeypatch.setattr(module, "rational", counted)
    monkeypatch.setattr(deadline, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("answer", [vg.value, classify, response_complex, concavify])
def test_an_answer_stops_while_it_reads(kind, answer, request):
    game = vg.Game(TABLES[kind][..., 0], LABELS)
    if answer is concavify:
        game = vg.IncompleteGame(TABLES[kind].T, [0.5, 0.5])
    clock = request.getfixturevalue("clock")
    with pytest.raises(OutOfTime):
        answer(game, time_limit=1)
    assert 1 <= clock.now < 1.2


@pytest.mark.parametrize("kind", TABLES)
def test_solve_and_decide_stop_with_true_bounds(kind, request):
    vector, scalar = vg.Game(TABLES[kind]), vg.Game(TABLES[kind][..., 0], LABELS)
    orthant, clock = vg.Orthant(2), request.getfixturevalue("clock")
    decision = vg.decide(vector, orthant, time_limit=1)
    assert (decision.approachable, clock.now < 1.2) == (None, True)
    assert decision.margin[0] <= -TABLES[kind].max() <= -TABLES[kind].min() <= decision.margin[1]
    assert "Undecided" in str(decision)
    with pytest.raises(vg.InputError, match="more time"):
        decision.response([1] + [0] * 99)
    clock.now = 0
    assert vg.solve(scalar, time_limit=1).undecided == ("value", "class", "responses")
    assert clock.now < 1.2


def test_a_witness_costs_little_beyond_the_reading(clock):
    game = vg.Game(abs(TABLES["floats"][:40, :40]))
    assert vg.decide(game, vg.Orthant(2), time_limit=None).excludable
    assert clock.now * RATE < 4 * 40 * 40 * 2


def test_a_deadline_that_has_passed_harms_no_later_work():
    game = vg.Game(TABLES["floats"][:20, :20, 0])
    with pytest.raises(OutOfTime), Deadline(0).watching():
        game.payoffs.tolist()
    assert vg.value(game) == vg.value(TABLES["floats"][:20, :20, 0])


def test_the_command_counts_the_reading(typed, clock, monkeypatch):
    read = games.read

    def slow(source, **options):
        clock.now += 1.9
        return read(source)

    monkeypatch.setattr(games, "read", slow)
    line = "solve game.json --json --time-limit 2"
    status, out, _ = typed(line, payoffs=TABLES["integers"][:30, :30, 0])
    assert (status, out["value"], out["shape"], clock.now < 2.2) == (3, None, [30, 30], True)

    status, out, errors = typed(line, payoffs=TABLES["integers"][..., 0].astype(str))
    assert (status, out["undecided"], out["value"]) == (3, ["reading"], None)
    assert "--time-limit" in errors
