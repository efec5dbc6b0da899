import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import verigame as vg
from verigame.compiler import kernels
from verigame.play import simulation

GAME = vg.Game([[3, -1, 0], [-2, 1, 4]])
NATURE = vg.Iid([0.3, 0, 0.7])


class Constant:
    def __init__(self, x):
        self.x, self.seen = x, []

    def mix(self):
        return self.x

    def observe(self, action, feedback):
        self.seen.append(np.copy(feedback).tolist())
        if isinstance(feedback, np.ndarray):
            feedback[:] = 99


def test_measures_of_a_play_worked_by_hand():
    run = vg.simulate(GAME, lambda s: Constant([0.25, 0.75]), vg.Fixed([0, 2, 0]), stages=3)
    assert run.stages.tolist() == [1, 2, 3]
    np.testing.assert_allclose(run.payoff, [[-3 / 4, 9 / 8, 1 / 2]])
    np.testing.assert_allclose(run.external_regret, [[15 / 4, 3 / 8, 3 / 2]])
    np.testing.assert_allclose(run.internal_regret, run.external_regret)
    assert run.realised.joint.sum(axis=(2, 3)).tolist() == [[1, 1, 1]]


def test_internal_and_swap_regret_see_what_external_regret_misses():
    class Copycat(Constant):
        def mix(self):
            return np.eye(3)[len(self.seen) % 3]

    game = vg.Game([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
    run = vg.simulate(game, lambda s: Copycat(None), vg.Fixed([0, 1, 2]), stages=3)
    last = {name: values[0, -1] for name, values in run.measures.items()}
    expected = {"payoff": 0, "external_regret": 0, "internal_regret": 1 / 3, "swap_regret": 1}
    assert last == pytest.approx(expected)


@pytest.mark.parametrize(
    ("game", "feedback", "seen"),
    [
        (GAME, None, [[0, 4], [3, -2], [0, 4]]),
        (GAME, "reward", [4, -2, 4]),
        (vg.Game(np.ones((2, 3, 2))), None, [2, 0, 2]),
        (vg.Game(GAME.payoffs, [["a", "a", "a"], ["b", "a", "c"]]), None, [2, 1, 2]),
    ],
)
def test_a_plain_learner_sees_only_its_feedback(game, feedback, seen):
    learner = Constant([0, 1])
    vg.simulate(game, lambda s: learner, vg.Fixed([2, 0]), stages=3, feedback=feedback)
    assert learner.seen == seen


def test_draws_follow_the_laws():
    run = vg.simulate(GAME, lambda s: Constant([0.2, 0.8]), NATURE, stages=10**4).realised
    np.testing.assert_allclose(run.joint[0, -1], np.outer([0.2, 0.8], [0.3, 0, 0.7]), atol=0.02)
    assert not run.counts[..., 1].any()


def test_adaptive_natures_read_the_mix():
    rule = vg.Adaptive(lambda x, counts: int(np.argmin(x @ GAME.payoffs.floats)))
    plain, built_in = (vg.simulate(GAME, vg.Hedge(), n, stages=200) for n in (rule, vg.Adversary()))
    assert np.array_equal(plain.weights, built_in.weights)
    assert np.all(plain.payoff <= 1 / 7)


def test_self_play_finds_the_value():
    run = vg.simulate(GAME, vg.RegretMatching(), vg.RegretMatching(), stages=10**6)
    assert run.payoff[0, -1] == pytest.approx(1 / 7, abs=0.01)
    np.testing.assert_allclose(run.column_frequencies[0, -1], [2 / 7, 5 / 7, 0], atol=0.01)


@pytest.mark.parametrize("strategy", [vg.RegretMatching(sampled=True), vg.Exp3()])
def test_a_seed_fixes_a_run_however_it_is_computed(strategy, monkeypatch):
    def weights(**options):
        run = vg.simulate(GAME, strategy, NATURE, **{"checkpoints": [300], "seed": 1} | options)
        return run.weights[:3, 0]

    threaded = weights(stages=10**5, runs=4)
    monkeypatch.setattr(kernels, "PATIENCE", math.inf)
    assert np.array_equal(weights(stages=300, runs=3), threaded)
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(weights(stages=300, runs=3, executor=pool), threaded)
    assert not np.array_equal(threaded[0], threaded[1])
    assert not np.array_equal(weights(stages=300, runs=3, seed=2), threaded)


class Reinforced:
    """Any feedback changes its later mixes."""

    def __init__(self, setting):
        self.weights = np.ones(setting.actions)

    def mix(self):
        return self.weights / self.weights.sum()

    def observe(self, action, feedback):
        self.weights[action] += np.sum(feedback) ** 2


@pytest.mark.parametrize("nature", [NATURE, vg.Fixed([2, 0, 0, 1, 2, 1, 1])])
@pytest.mark.parametrize("feedback", ["payoffs", "reward", "outcome", "signal"])
def test_a_plain_learner_plays_in_bulk_as_it_does_stage_by_stage(nature, feedback, monkeypatch):
    signals = [[[0.5, 0.5], [1, 0], [0.2, 0.8]]] * 2 if feedback == "signal" else None
    game = vg.Game(GAME.payoffs, signals)

    def played():
        run = vg.simulate(game, Reinforced, nature, stages=300, runs=2, feedback=feedback)
        return run.external_regret.tolist(), run.realised.internal_regret.tolist()

    with monkeypatch.context() as patch:
        patch.setattr(simulation, "play", None)
        in_bulk = played()
    monkeypatch.setattr(simulation, "oblivious", lambda nature: False)
    assert in_bulk == played()


def test_memory_does_not_grow_with_the_stages():
    vg.simulate(GAME, vg.RegretMatching(), NATURE, stages=10**5)
    tracemalloc.start()
    run = vg.simulate(GAME, vg.RegretMatching(), NATURE, stages=10**7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
    assert run.weights[0, -1].sum() == pytest.approx(10**7, rel=1e-12)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"nature": vg.Iid([0.5, 0.5])}, "give 3"),
        ({"nature": vg.Fixed([3])}, "column 3"),
        ({"nature": vg.Adaptive(lambda x, counts: 7)}, "columns"),
        ({"strategy": vg.Hedge}, r"Hedge\(\)"),
        ({"strategy": lambda s: object()}, "no mix"),
        ({"strategy": lambda s: Constant([0.5, 0.6])}, "sum to 1"),
        ({"strategy": lambda s: Constant([math.nan, 1])}, "nan"),
        ({"strategy": lambda s: Constant([1])}, "2 probabilities"),
        ({"game": vg.Game(GAME.payoffs, np.zeros((2, 3)))}, "only signals"),
        ({"game": vg.Game(np.ones((2, 3, 2)))}, "scalar payoffs"),
        ({"stages": 0}, "at least 1"),
        ({"checkpoints": [11]}, "from 1 to 10"),
        ({"runs": 10**9}, "GiB"),
    ],
)
def test_a_bad_request_is_refused(changes, message):
    request = {"game": GAME, "strategy": vg.Hedge(), "nature": NATURE, "stages": 10} | changes
    with pytest.raises(vg.InputError, match=message):
        vg.simulate(**request)
