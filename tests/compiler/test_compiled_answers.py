"""Compiled code gives the answer of its Python, or is refused with the cause."""

import math
import random
import warnings
from collections import namedtuple
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import pytest

import verigame as vg
from verigame.compiler import kernels
from verigame.compiler.kernels import Kernel
from verigame.numerics import dot
from verigame.strategies.regret.matching import RegretMatchingState

GAME, NATURE = vg.Game([[3, -1], [-1, 1]]), vg.Fixed([0, 1, 1])
LATE = 2 * kernels.COMPARED
"""A stage that is no longer compared with Python."""


@pytest.fixture(autouse=True)
def compile_at_once(monkeypatch):
    monkeypatch.setattr(kernels, "PATIENCE", -1)
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # Falling back to Python must not pass for compiling.
        yield


@dataclass(frozen=True)
class Own(vg.RegretMatching):
    make: Any = None

    def state(self, setting):
        return self.make(setting)


def learner(chance, inner=lambda setting: None):
    """A strategy that plays row 0 with probability `chance(state, stage)`."""

    @vg.compiled
    @dataclass(frozen=True)
    class State:
        _x: np.ndarray
        count: np.ndarray
        index: np.ndarray
        table: np.ndarray
        k: int
        rng: np.random.Generator
        inner: Any

        @property
        def size(self):
            return len(self._x)

        def share(self, a, b=0.25):
            return a / (a + b)

        def mix(self):
            self._x[0] = chance(self, self.count[0])
            self._x[1] = 1 - self._x[0]
            return self._x

        def observe(self, action, payoffs):
            self.count[0] += 1

    def make(setting):
        arrays = np.zeros(2), np.zeros(1, int), np.arange(2), np.full((2, 3), 0.25)
        return State(*arrays, 4, setting.rng, inner(setting))

    return Own(make=make)


def play(strategy, stages=LATE + 5, **options):
    return vg.simulate(GAME, strategy, NATURE, stages=stages, **options).weights


@numba.njit("float64(int64)")
def truncated(value):
    return value


def varied(state, n):
    table, i = state.table, n % 2
    table[int(n) % 2, ...] *= 1
    table[i, 0] += 2.0**-12
    state.index[i] *= 1
    table[state.index, i] = table.flat[-1]
    cells = [table[int(i), k] * 2 for k in range(len(table) * 1)]
    columns = table[:, state.index][..., -1].sum() + table[table[:, 0] > 0].sum()
    return (cells[0] + columns + table.shape[1] ** 2 + (1 << i) + np.sort(table[0])[0]) / 40


def adds_other_things(state, n):
    pair, cells = (1, 0.5), [1]
    grown = []
    grown.append(n - 1)
    cells += [grown[0] % 2]
    state.table[int(n) % 2, 1:] -= -state.table[0, :2] / 1024
    grid = np.ones(state.table.shape + state._x.shape[:1]) - np.abs(-state._x)
    return (sum(cells) + pair[-1] + grid.mean() + round(n / 7, 1) // 9) / 40


@pytest.mark.parametrize(
    "chance",
    [
        lambda state, n: state.k**-1,
        lambda state, n: 1 / state.size + state.share(b=9.0, a=1.0) * state.share(1.0),
        lambda state, n: truncated(1.9) / 2,
        lambda state, n: state.rng.random(),
        lambda state, n: 0.25 if state.inner is None and state._x is not state.table[0] else 0.5,
        varied,
        adds_other_things,
    ],
)
def test_compiled_code_does_what_its_python_does(chance, monkeypatch):
    compiled = play(learner(chance))
    monkeypatch.setattr(kernels, "PATIENCE", np.inf)
    np.testing.assert_allclose(compiled, play(learner(chance)), rtol=1e-14)


def adds_truths(state, n):
    """True + True is True in numpy, and 2 in numba."""
    return 0.25 if (n >= 6) + (n >= 6) == 2 else 0.5


def test_a_disagreement_is_refused_with_the_stage_and_both_values():
    message = r"stage 7, State._x is \[0.5, 0.5\] in Python but \[0.25, 0.75\] when compiled"
    with pytest.raises(vg.InputError, match=message):
        play(learner(adds_truths))
    with pytest.raises(vg.InputError, match=message):
        vg.self_play(GAME, learner(adds_truths), stages=10)
    with pytest.raises(vg.InputError, match=message):
        vg.simulate(GAME, vg.Hedge(), learner(adds_truths), stages=10)


def test_a_disagreement_is_no_pass(monkeypatch):
    monkeypatch.setattr(kernels, "PATIENCE", 10 * kernels.EAGER)
    strategy = learner(adds_truths)
    report = vg.check(strategy, vg.ExternalRegret(lambda n, s: 0.6), actions=2, stages=1000)
    assert report.verdict == "invalid" and "when compiled" in str(report)


def write_past(state, n):
    state.table[0][state.index + n // LATE * 10**9] = 0.5
    return 0.5


def write_flat(state, n):
    state.table.flat[n // LATE * 6] = 0.5
    return 0.5


def feed_too_little(state, n):
    state.inner.observe(0, state.table[0, : 2 - n // LATE])
    return 0.5


@pytest.mark.parametrize(
    ("chance", "error"),
    [
        (write_past, IndexError),
        (write_flat, IndexError),
        (feed_too_little, IndexError),
        (lambda state, n: state.table[1, state.index + n // LATE * 2].sum(), IndexError),
        (lambda state, n: state._x[state.table[0, : 2 + n // LATE] > 0].size / 4, IndexError),
        (lambda state, n: dot(state.table[0], state.table[1, n // LATE :]), IndexError),
        (lambda state, n: 1 / state.k ** int(n // LATE * 32), OverflowError),
        (lambda state, n: 1 / (2**62 * int(1 + n // LATE)), OverflowError),
        (lambda state, n: 1 / (2**62 + int(n // LATE) * 2**62), OverflowError),
        (lambda state, n: state.k ** -int(n // LATE), ValueError),
    ],
)
def test_a_late_slip_raises(chance, error):
    strategy = learner(chance, vg.RegretMatching().state)
    play(strategy, LATE)
    with pytest.raises(error):
        play(strategy)


TOP, BOTTOM = 2**63 - 1, -(2**63)


def adds_in_place(late):
    total = TOP
    total += late
    return total


def subtracts_at_a_computed_index(late):
    totals, places = [0, BOTTOM], [0, 1]
    totals[places.pop()] -= late
    return totals[1] + len(places)


@pytest.mark.parametrize(
    "whole",
    [
        lambda late: TOP + late,
        lambda late: TOP + (late > 0),
        lambda late: BOTTOM + -late,
        lambda late: BOTTOM - late,
        lambda late: (late - 1) - BOTTOM,
        lambda late: -(-TOP - late),
        lambda late: abs(-TOP - late),
        lambda late: (-TOP - late) // -1,
        lambda late: 1 << 62 + late,
        lambda late: sum([TOP, late]),
        lambda late: int(2.0**62 * (1 + late)),
        lambda late: math.floor(2.0**62 * (1 + late)),
        adds_in_place,
        subtracts_at_a_computed_index,
    ],
)
def test_a_whole_number_may_reach_the_end_of_64_bits_but_not_pass_it(whole):
    kernel = Kernel(whole, eager=True)
    assert all(kernel.call(0) == whole(0) for _ in range(LATE))
    with pytest.raises(OverflowError, match="64 bits"):
        kernel.call(1)


def shifts_in_place(a, b):
    a >>= b
    return a


@pytest.mark.parametrize("shift", [lambda a, b: a >> b, shifts_in_place])
def test_a_long_shift_to_the_right_is_that_of_python(shift):
    kernel = Kernel(shift, eager=True)
    assert all(kernel.call(5, 1) == 2 for _ in range(LATE))
    assert (kernel.call(5, 64), kernel.call(-5, 65)) == (0, -1)
    with pytest.raises(ValueError, match="negative"):
        kernel.call(5, -1)


def test_a_shipped_state_that_a_user_built_wrong_raises():
    with pytest.raises(IndexError):
        play(lambda setting: RegretMatchingState(np.zeros(1), np.zeros(2), False, False))


@pytest.mark.parametrize("chance", [lambda *_: np.random.random(), lambda *_: random.random()])
def test_a_global_generator_stays_the_one_of_python(chance):
    def seeded():
        random.seed(0)
        np.random.seed(0)
        return play(learner(chance), runs=2)

    with pytest.warns(UserWarning, match="global generator"):
        assert np.array_equal(seeded(), seeded())


@vg.compiled
@dataclass(frozen=True)
class Arm:
    x: np.ndarray


@vg.compiled
@dataclass(frozen=True)
class Rotation:
    arms: list

    def mix(self):
        return self.arms[0].x

    def observe(self, action, payoffs):
        self.arms[0], self.arms[1] = self.arms[1], self.arms[0]


def test_a_list_that_the_learner_reorders_stays_in_python():
    running = Own(make=lambda _: Rotation([Arm(x) for x in np.eye(2)])).start(vg.Setting(2))
    with pytest.warns(UserWarning, match="changes a list"):
        for n in range(LATE):
            assert running.mix()[n % 2] == 1
            running.observe(0, [0.0, 0.0])


def finds_the_leader(state, n):
    leader = None
    for arm in state.inner:
        if n >= LATE:
            leader = arm
    return 0.25 if leader is state.inner[1] else 0.5


@pytest.mark.parametrize(
    "chance",
    [
        finds_the_leader,
        lambda state, n: 0.25 if n >= LATE and state.inner[0] is state.inner[0] else 0.5,
        lambda state, n: 0.5 if n < LATE or state.rng is not state.rng else 0.25,
    ],
)
def test_code_that_asks_whether_two_states_are_one_stays_in_python(chance):
    strategy = learner(chance, lambda _: [Arm(x) for x in np.eye(2)])
    running = strategy.start(vg.Setting(2))
    with pytest.warns(UserWarning, match="no identity"):
        for n in range(LATE + 2):
            assert running.mix()[0] == (0.25 if n >= LATE else 0.5)
            running.observe(0, [0.0, 0.0])


def test_an_index_that_cannot_be_checked_stays_in_python():
    def chance(state, n):
        cells = state.table.flat
        return cells[n]

    with pytest.warns(UserWarning, match="cannot be checked"), pytest.raises(IndexError):
        play(learner(chance))


def test_a_disagreement_is_refused_in_a_loop_over_rows():
    with pytest.raises(vg.InputError, match="stage 7"):
        Kernel(step_each, learner(adds_truths).state(vg.Setting(2)), by_rows=True).call(np.eye(9))


def step_each(state, rows):
    for row in rows:
        state.mix()
        state.observe(0, row)


def test_code_without_source_stays_in_python():
    with pytest.warns(UserWarning, match="source of <lambda>"):
        play(learner(eval("lambda state, n: 1 / 3")))


def test_an_edited_namedtuple_is_compiled_again():
    def first(pair):
        return Kernel(lambda: pair(1, 2).a, eager=True).call()

    assert [first(namedtuple("Pair", fields)) for fields in ("a b", "b a")] == [1, 2]


def test_earlier_work_does_not_decide_what_is_compiled(monkeypatch):
    monkeypatch.setattr(kernels, "PATIENCE", 10 * kernels.EAGER)
    strategy = learner(adds_truths)
    before = play(strategy)
    with pytest.raises(vg.InputError, match="when compiled"):
        play(strategy, kernels.EAGER)
    assert np.array_equal(play(strategy), before)


def test_a_compiled_learner_is_the_same_in_workers():
    strategy = learner(lambda state, n: state.rng.random())
    assert np.array_equal(play(strategy, runs=2, workers=2), play(strategy, runs=2))


def second_half(values, scale):
    return scale * values[1] / 2


def test_varying_arguments_are_never_misread():
    kernel, numbers = Kernel(second_half, eager=True, varying=True), np.arange(4.0)
    assert all(kernel.call(numbers, 1) == 0.5 for _ in range(LATE))
    for arguments in (numbers, 0.5), (numbers[::2], 1), (np.arange(4), 1), (numbers, 2**70):
        assert kernel.call(*arguments) == second_half(*arguments)
