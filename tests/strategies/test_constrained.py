"""`Constrained`, against brute force and plain simulation; and broken strategies being caught."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hindsight import SERVER, budgeted, envelope, in_hindsight

import verigame as vg
from verigame.analysis.approachability import hindsight
from verigame.model.catalog import Problem
from verigame.model.numbers import Rationals
from verigame.strategies import Constrained
from verigame.strategies.approachability.responses import NoResponse

STRATEGY = Constrained(SERVER.target, SERVER.reward)
TRAP = vg.Game([[[0, 0], [0, 0]], [[1, 0], [1, 2]], [[1, 2], [1, 0]]])
"""Each paid row is free against one column. A best response to the past costs 2 at every stage."""
HALF = vg.Polyhedron([[0, 1]], ["1/2"])


def played(strategy, game, choose, stages, exact=False):
    """The mean payoff and Nature's empirical law, by a loop that shares nothing with `simulate`."""
    learner = strategy.start(setting := vg.Setting.of(game, exact=exact))
    payoffs, total, counts = setting.array(game.payoffs), 0, np.zeros(game.outcomes)
    for n in range(stages):
        x = learner.mix()
        j = int(choose(n, x))
        total, counts[j] = total + x @ payoffs[:, j], counts[j] + 1
        learner.observe(int(x.argmax()), j)
    return total / stages, counts / stages


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("nature", ["costly", "stingy", "switching"])
def test_the_constraints_are_kept_and_the_envelope_is_earned(seed, nature):
    game, target, reward = budgeted(seed, 3, 2, 1)
    gains, costs = game.payoffs.floats.transpose(2, 0, 1)
    choose = {
        "costly": lambda n, x: (x @ costs).argmax(),
        "stingy": lambda n, x: (x @ gains).argmin(),
        "switching": lambda n, x: n > 600,
    }[nature]
    (earned, cost), (_, p) = played(Constrained(target, reward), game, choose, 1500)
    error, ends = (4 / 1500) ** 0.5, np.clip([p - 0.01, p + 0.01], 0, 1)
    slope = np.diff([envelope(game, target, end) for end in ends])[0] / np.diff(ends)[0]
    assert cost <= 4 + error * np.ptp(costs)
    assert earned >= envelope(game, target, p) - error * np.hypot(np.ptp(gains), slope / 2**0.5)


def test_a_stationary_nature_yields_the_reward_in_hindsight_above_its_envelope():
    (earned, cost), y = played(STRATEGY, SERVER.game, lambda n, x: n % 5 == 4, 1000)
    assert earned == pytest.approx(in_hindsight(SERVER.game, SERVER.target, [y])[0], abs=0.02)
    assert earned > envelope(SERVER.game, SERVER.target, y[1]) + 0.15
    assert cost < 3.02


def test_exact_play_agrees_with_doubles_and_ignores_the_units():
    def choose(n, x):
        return n % 7 > 3

    exact, _ = played(STRATEGY, SERVER.game, choose, 20, exact=True)
    assert all(isinstance(z, Fraction) for z in exact)
    game = vg.Game(SERVER.game.vectors * [10**6, Fraction(1, 1000)] + [10**7, 0])
    scaled, _ = played(Constrained(vg.Polyhedron([[0, 1]], [0.003]), [1, 0]), game, choose, 20)
    assert (scaled - [10**7, 0]) / [10**6, 0.001] == pytest.approx(exact.astype(float))


class Greedy(Constrained):
    """Always plays the best response to the past."""

    def state(self, setting):
        return replace(super().state(setting), squared_diameter=1e99)


@pytest.mark.parametrize(
    ("game", "target", "broken"),
    [
        (TRAP, HALF, Greedy(HALF, [1, 0])),
        (SERVER.game, SERVER.target, Constrained(vg.Box(high=[9, 9]), [1, 0])),
        (SERVER.game, SERVER.target, Constrained(SERVER.target, [0, -1])),
        (SERVER.game, SERVER.target, vg.Blackwell(vg.Box([2, 0], [2, 3]))),
    ],
    ids=["greedy", "over budget", "wrong reward", "only the guaranteed reward"],
)
def test_check_catches_a_broken_strategy(game, target, broken):
    guarantee = Constrained(target, [1, 0]).guarantee
    report = vg.check(broken, guarantee, game=game, stages=1000, examples=0)
    assert report.verdict == "bound-broken"


@pytest.mark.parametrize(("game", "target"), [(TRAP, HALF), (SERVER.game, SERVER.target)])
def test_check_passes_the_strategy(game, target):
    report = vg.check(Constrained(target, [1, 0]), game=game, stages=150, examples=3)
    assert report.passed, report


def test_what_cannot_be_kept_or_bounded_is_an_error(monkeypatch):
    tight = Constrained(vg.Polyhedron([[0, 1]], [0.75]), [1, 0])
    with pytest.raises(NoResponse):
        vg.simulate(SERVER, tight, vg.Fixed([1]), stages=9)
    with pytest.raises(vg.InputError, match="no strategy keeps"):
        vg.check(STRATEGY, tight.guarantee, game=SERVER.game, stages=9)
    monkeypatch.setattr(hindsight, "TIME_LIMIT", 0)
    with pytest.raises(vg.LimitError, match="not bounded"):
        vg.check(Constrained(SERVER.target, [3, 1]), game=SERVER.game, stages=9)
    with pytest.raises(vg.InputError, match="Polyhedron"):
        Constrained(vg.Ball([0, 0], 1), [1, 0])
    with pytest.raises(vg.InputError, match="dimension"):
        vg.simulate(vg.Game([[1]]), STRATEGY, vg.Fixed([0]), stages=1)


def test_the_command_line_takes_the_reward_from_the_file(typed):
    target = {"normals": [[0, 1]], "offsets": [3]}
    file = {"payoffs": SERVER.game.payoffs.floats, "target": target}
    line = "simulate game.json --strategy constrained --nature fixed:0 --stages 500 --json"
    status, out, _ = typed(line, **file, reward=[3, 0])
    assert (status, out["reward"]) == (0, pytest.approx(10, abs=0.05))
    assert out["distance"] < 0.01
    status, _, errors = typed(line, **file)
    assert (status, "needs a reward" in errors) == (2, True)


@pytest.mark.parametrize("signals", [None, [["a", "b"], ["a", "b"]]])
def test_the_default_strategy_of_a_file_with_a_reward_plays_for_it(signals):
    game = vg.Game([[[0, 0], [0, 0]], [[3, 1], [2, 4]]], signals)
    problem = Problem(game, vg.Polyhedron([[0, 1]], [1]), reward=Rationals([1, 0]))
    run = vg.simulate(game, vg.strategy_for(problem), vg.Fixed([1]), stages=4000)
    assert run.payoff[0, -1] == pytest.approx([0.5, 1], abs=0.15)
