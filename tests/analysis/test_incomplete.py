from fractions import Fraction

import numpy as np
import pytest

from verigame.analysis.incomplete.concavification import concavify
from verigame.analysis.incomplete.non_revealing import non_revealing
from verigame.analysis.incomplete.uninformed import auxiliary
from verigame.errors import InputError
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.learners.natures import Adversary
from verigame.model.grids import simplex_grid
from verigame.model.incomplete import IncompleteGame
from verigame.play.simulation import simulate
from verigame.strategies.incomplete import duel, uninformed_strategy
from verigame.thesis.signals.incomplete_information_8_14 import examples

A = [[[1, 0], [0, 0]], [[0, 0], [0, 1]]]
EVEN = ["1/2", "1/2"]
TELLING = [[["a", "a"], ["b", "b"]], [["b", "b"], ["c", "c"]]]
"""Only the second row in state 0, or the first in state 1, hides the state."""


def random_game(seed, count, size, kind):
    rng = np.random.default_rng(seed)
    labels = rng.choice(["a", "b"], (count, size, size), p=[0.7, 0.3])
    states = rng.integers(-5, 6, (count, size, size))
    return IncompleteGame(states, [f"1/{count}"] * count, [None, labels[0], labels][kind])


def test_each_way_to_write_signals_gives_the_same_game():
    labels, laws = [["a", "b"], ["b", "b"]], [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
    tables = [IncompleteGame(A, EVEN, s).signals for s in (labels, [labels] * 2, [laws] * 2)]
    assert tables[0] == tables[1] == tables[2] == [laws] * 2
    noisy = [[[0.5, 0.5], [0, 1]], [[0, 1], [0, 1]]]
    assert IncompleteGame(A, EVEN, noisy).signals == [noisy] * 2
    assert IncompleteGame(A, EVEN, TELLING).signal_names == ("a", "b", "c")
    assert "state 1, with probability 1/2" in str(IncompleteGame(A, EVEN, TELLING))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((A[0], EVEN), "nested 3 deep"),
        ((A, [1]), "one for each of 2 states"),
        ((A, [1, 1]), "sums to 2"),
        ((A, EVEN, ["a", "b"]), "signals has shape"),
        ((A, EVEN, [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]), "could be"),
        ((A, EVEN, [[[0.5, 0.4], [0, 1]], [[0, 1], [0, 1]]]), "sums to 9/10"),
    ],
)
def test_bad_games_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        IncompleteGame(*arguments)


def test_partial_revelation_is_the_classic_lottery():
    result = concavify(examples()["reveal a part"])
    assert {x[0]: chance for chance, x in result.lottery(0)} == {1: 0.75, 0: 0.25}
    assert str(result).startswith("value 1; revealing nothing gives 0")
    with pytest.raises(InputError, match="state is 2"):
        result.lottery(2)


def test_signals_that_always_tell_the_state_leave_nothing_hidden():
    game = IncompleteGame(A, EVEN, [[["a"] * 2] * 2, [["b"] * 2] * 2])
    result = concavify(game)
    assert non_revealing(game) is None and result.value == 0 and "−∞" in str(result)


@pytest.mark.parametrize("kind", range(3))
@pytest.mark.parametrize(("count", "size"), [(1, 3), (2, 4), (3, 3), (4, 2)])
def test_the_ceiling_lies_above_u_on_a_grid(count, size, kind):
    for seed in range(3):
        game = random_game(seed, count, size, kind)
        result = concavify(game, precision="1e-3", time_limit=None)
        assert 0 <= result.upper - result.lower <= Fraction(1, 100) and not result.timed_out
        assert all(sum(a * x.belief.exact for a, x in result.splitting) == game.prior.exact)
        assert sum(a * x.value for a, x in result.splitting) == result.lower
        for q in simplex_grid(count, 24 // count**2 + 2):
            play = non_revealing(game, q)
            assert play is None or play.value <= q @ result.ceiling


def test_bounds_that_do_not_meet_are_printed_outwards():
    game = next(g for s in range(99) if concavify(g := random_game(s, 2, 3, 0)).value is None)
    result = concavify(game, precision="1e-12")
    assert 0 < result.upper - result.lower <= Fraction(1, 10**11)
    low, high = map(Fraction, str(result).split(";")[0].split()[2::2])
    assert low <= result.lower and result.upper <= high <= low + Fraction(2, 10**9)


def test_running_out_of_time_keeps_true_bounds(monkeypatch):
    game, checks = examples()["reveal a part"], 0

    def check(self, ahead=0):
        nonlocal checks
        if (checks := checks + 1) > allowed:
            raise OutOfTime

    monkeypatch.setattr(Deadline, "check", check)
    results = []
    for allowed in range(0, 200, 5):  # noqa: B007
        checks = 0
        try:
            results.append(concavify(game))
        except OutOfTime:
            assert not results
    assert all(r.lower <= 1 <= r.upper and r.timed_out == (r.value is None) for r in results)
    assert "when the time ran out" in str(results[0]) and results[-1].value == 1


def test_a_ceiling_that_is_too_low_is_refused():
    with pytest.raises(InputError, match="cannot be held"):
        auxiliary(IncompleteGame(A, EVEN, TELLING), [-1, -1])


GAMES = examples() | {
    "telling": IncompleteGame(np.negative(A), EVEN, TELLING),
    "seen through one column": IncompleteGame(np.negative(A), EVEN, [["a", "c"], ["b", "c"]]),
}


@pytest.mark.parametrize("name", GAMES)
def test_play_converges_to_the_value(name):
    played = duel(GAMES[name], stages=10**5, runs=2)
    assert abs(played.payoff[:, -1] - float(played.solution.value)).max() < 0.03


@pytest.mark.parametrize("name", GAMES)
def test_the_uninformed_player_resists_an_opponent_who_uses_the_state(name):
    game = GAMES[name]
    task = auxiliary(game, concavify(game).ceiling)
    for k, columns in enumerate(task.columns):
        costs = np.full((task.game.actions, task.game.outcomes), 100.0)
        costs[:, columns] = -game.states.floats[k].T
        run = simulate(task.game, uninformed_strategy(task), Adversary(costs), stages=10**5)
        assert run.payoff[0, -1, k] <= task.ceiling[k] + 0.05


def test_a_ceiling_tangent_to_u_can_be_played_under_signals():
    states = [[[-2, 3], [-3, 3]], [[0, -3], [3, -4]]]
    game = IncompleteGame(states, ["2/5", "3/5"], [["a", "a"], ["b", "b"]])
    played = duel(game, stages=10**5, solution=concavify(game, precision="1/100"))
    assert abs(played.payoff[0, -1] - float(played.solution.lower)) < 0.1
