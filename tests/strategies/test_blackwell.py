import pickle
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pytest

from verigame.checking.check import check
from verigame.compiler.kernels import compiled
from verigame.compiler.states import kind
from verigame.errors import InputError
from verigame.learners.natures import Adversary, Fixed, Iid
from verigame.learners.setting import Setting
from verigame.model.auxiliary import epigraph, excesses
from verigame.model.games import Game
from verigame.model.targets import Ball, Box, Orthant, Point, Polyhedron, Projection, Target, Union
from verigame.play.simulation import simulate
from verigame.strategies.approachability.blackwell import Blackwell, NotABSet
from verigame.strategies.approachability.bounded_memory import Restarting, Windowed
from verigame.strategies.approachability.continuous_time import flow
from verigame.strategies.approachability.excludability import Excluding
from verigame.strategies.approachability.reductions import FromLearner, Reduced
from verigame.strategies.approachability.responses import (
    CalibratedResponse,
    NoResponse,
    ResponseBased,
)
from verigame.strategies.approachability.weak_approachability import GAME, SEGMENTS, TwoPhases
from verigame.strategies.approachability.weighted_stages import Activated, Timed
from verigame.strategies.bandits.exp3 import Exp3
from verigame.strategies.regret.hedge import Hedge

CYCLIC = np.array([[0, -1, 2], [1, 0, -1], [-2, 1, 0]])
REGRETS = CYCLIC.T[None] - CYCLIC[:, :, None]
DIFFERENCE = Game(np.eye(3)[:, None] - np.eye(3)[None])
"""The payoff is x − y."""
LINE = Polyhedron([[1, -1, 0], [-1, 1, 0], [1, 1, -2], [-1, -1, 2]], [0] * 4)
ORIGIN = Blackwell(Point([0, 0, 0]))
NATURE = Iid([0.25, 0.5, 0.25])
QUICK = {"stages": 40, "examples": 3}


@pytest.mark.parametrize(
    "strategy",
    [
        ORIGIN,
        Blackwell(LINE),
        Blackwell(Ball([0.1, 0, 0], 0.1)),
        Blackwell(Orthant(3), sampled=True),
        Blackwell(Projection(lambda z: np.minimum(z, 0), 3)),
        Timed(ORIGIN, lambda n: n),
        Timed(ORIGIN, np.outer([1, 2, 5], [1, 2, 5])),
        Activated(ORIGIN, lambda n: [n % 2 == 0, n % 7 == 0, n % 5 > 0]),
        Restarting(ORIGIN, 7),
        Windowed(ORIGIN, 7),
        FromLearner(LINE, Hedge()),
        ResponseBased(LINE),
        ResponseBased(Ball([0, 0, 0], 0), lambda y: y),
        CalibratedResponse(LINE, 2),
    ],
    ids=lambda strategy: type(strategy).__name__,
)
def test_strategies_keep_their_guarantees_and_a_fixed_mix_does_not(strategy):
    assert (report := check(strategy, game=DIFFERENCE, **QUICK)), report
    assert not check(Stubborn, strategy.guarantee, game=DIFFERENCE, stages=100, examples=0)


class Stubborn:
    def __init__(self, setting):
        self.x = np.eye(setting.actions)[0]

    def mix(self):
        return self.x

    def observe(self, action, outcome):
        pass


def test_reductions_and_the_weak_example_bring_their_own_game():
    assert check(Reduced(*epigraph(Game(CYCLIC))), **QUICK)
    assert check(TwoPhases(), **QUICK)


def test_a_union_with_tied_projections():
    # Payoffs lie in the plane, and the player can hold either coordinate at 0.
    game = Game([[[1, 0], [-1, 0]], [[0, 1], [0, -1]]])
    axes = Union(Box([-1, 0], [1, 0]), Box([0, -1], [0, 1]))
    assert check(Blackwell(axes), game=game, **QUICK)
    swapped = Blackwell(Union(*axes.pieces[::-1]))
    assert check(swapped, Blackwell(axes).guarantee, game=game, **QUICK)


def test_the_condition_tells_another_algorithm_apart():
    report = check(Windowed(ORIGIN, 30), ORIGIN.guarantee, game=DIFFERENCE, **QUICK)
    assert "Blackwell's condition" in str(report)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
@pytest.mark.parametrize("shift", [0, 1000])
def test_margin_zero_raises_no_alarm_and_a_small_miss_does(scale, shift):
    game, stages = Game((REGRETS + shift) * scale), 50_000
    for target in (Box(high=[shift * scale] * 3), LINE):
        played = game if target is not LINE else Game((DIFFERENCE.payoffs.floats + shift) * scale)
        run = simulate(played, Blackwell(target), NATURE, stages=stages)
        assert run.distance[0, -1] <= 4 * scale / stages**0.5
    with pytest.raises(NotABSet) as caught:
        simulate(game, Blackwell(Box(high=[(shift - 0.01) * scale] * 3)), NATURE, stages=stages)
    error = pickle.loads(pickle.dumps(caught.value))
    assert ((error.nature @ game.payoffs.floats - error.nearest) @ error.direction).min() > 0
    assert "not a B-set" in str(error)


def test_the_witness_is_exact_on_fractions():
    learner = Blackwell(SEGMENTS).start(Setting.of(GAME, exact=True))
    with pytest.raises(NotABSet) as caught:
        for _ in range(9):
            learner.observe(int(learner.mix().argmax()), 1)
    error = caught.value
    gaps = (error.nature @ GAME.vectors - error.nearest) @ error.direction
    assert error.nearest in SEGMENTS and isinstance(gaps.min(), Fraction) and gaps.min() > 0


def test_compiled_and_interpreted_runs_agree_to_the_bit():
    strategy, columns = Blackwell(LINE), np.random.default_rng(0).integers(0, 3, 60)
    run = simulate(DIFFERENCE, strategy, Fixed(columns), stages=50_000, checkpoints=[60])
    state, weights = strategy.state(Setting.of(DIFFERENCE)), np.zeros((3, 3))
    for j in columns:
        weights[:, j] += state.mix()
        state.observe(0, j)
    assert (run.weights[0, 0] == weights).all()


@compiled
@dataclass(frozen=True)
class Clipping:
    nearest: np.ndarray

    def project(self, point):
        self.nearest[0] = min(point[0], 0.0)
        return self.nearest


class HalfLine(Target):
    dimension = 1

    def projector(self, exact=False):
        return Clipping(np.zeros(1))


def test_a_users_compiled_target_in_a_scalar_game():
    game, strategy = Game([[1, -2], [-2, 1]]), Blackwell(HalfLine())
    assert kind(strategy.state(Setting.of(game))) is not None
    assert simulate(game, strategy, Fixed([0, 1, 1]), stages=50).distance[0, -1] < 0.2


def test_the_distance_per_unit_of_time():
    strategy = Timed(Blackwell(Point(0)), [[1, 1], [9, 9]])
    run = simulate(Game([[1, 1], [-1, -1]]), strategy, Fixed([0]), stages=200)
    assert strategy.distance(run)[0, -1] < 0.03
    assert run.row_frequencies[0, -1, 0] == pytest.approx(0.9, abs=0.02)


def test_excluding_and_the_flow():
    far = Box(high=[-0.5, 1, 1])
    nature = Excluding(far, adaptive=True)
    run = simulate(DIFFERENCE, ORIGIN, nature, stages=30, target=far)
    assert run.distance.min() >= nature.distance(DIFFERENCE) == 0.5
    assert not simulate(DIFFERENCE, ORIGIN, Excluding(far), stages=30).counts[..., 0].any()
    path = flow(DIFFERENCE, LINE, Adversary(), [3, -3, 0], time=2, step=0.02)
    assert LINE.distance(path[-1]) <= LINE.distance(path[0]) * np.exp(-2)


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (lambda: Blackwell([[1], [0]]), "give a set"),
        (lambda: Blackwell(Orthant(2)), "dimension 2"),
        (lambda: Blackwell(Polyhedron([[1, 1, 0], [-1, -1, 0]], [0, -1])), "empty"),
        (lambda: Timed(LINE, lambda n: 1), r"Blackwell\(target\)"),
        (lambda: Timed(ORIGIN, lambda n: 2 - n), r"durations\(2\) is 0"),
        (lambda: Timed(ORIGIN, [[1, 0]]), r"durations\[0\]\[1\] is 0"),
        (lambda: Timed(ORIGIN, [[1, 1]]), "shape"),
        (lambda: Activated(Blackwell(LINE), lambda n: [1, 1, 1]), "Box"),
        (lambda: Activated(ORIGIN, lambda n: [1, 2, 1]), "booleans"),
        (lambda: Restarting(Blackwell(SEGMENTS), 5), "convex"),
        (lambda: Windowed(ORIGIN, 10**9), "shorter"),
        (lambda: FromLearner(LINE, Exp3()), "all payoffs"),
        (lambda: FromLearner(Ball([0], 1), Hedge()), "Polyhedron"),
        (lambda: ResponseBased(Ball([0, 0, 0], 1)), "response="),
        (lambda: Reduced(*excesses(Game([[1]]), Point(0))), "shape"),
        (lambda: TwoPhases(), "blackwell-weak"),
    ],
)
def test_bad_input_is_refused(strategy, message):
    with pytest.raises(InputError, match=message):
        simulate(DIFFERENCE, strategy(), NATURE, stages=5)


def test_a_missing_or_wrong_response_gives_natures_mix():
    far = CalibratedResponse(Box(high=[-0.5, 1, 1]), 2)
    for strategy in (far, replace(far, target=LINE, response=lambda y: [1, 0, 0])):
        with pytest.raises(NoResponse) as caught:
            simulate(DIFFERENCE, strategy, NATURE, stages=5)
        assert caught.value.nature[0] < 1
    with pytest.raises(InputError, match="approaches this target"):
        Excluding(LINE).state(DIFFERENCE)
