import math
import pickle
from fractions import Fraction as F

import numpy as np
import pytest

import verigame as vg
from verigame.compiler import kernels
from verigame.model.triangulation import Triangulation
from verigame.play import matches
from verigame.strategies.calibration.bayes import BayesMixture, Laplace
from verigame.strategies.calibration.grids import Forecaster, SparseForecaster
from verigame.strategies.calibration.inspection import InspectedForecaster, InspectionRule
from verigame.strategies.calibration.recalibration import Recalibrator
from verigame.strategies.calibration.refining import MultiscaleForecaster, RefiningForecaster
from verigame.strategies.calibration.weak import WeakForecaster
from verigame.strategies.regret.graph_matching import Graph, GraphRegretMatching

RULES = [
    InspectionRule([0], universe=[0, 2]),
    InspectionRule([1], when=lambda past: len(past) % 2),
    InspectionRule([2], forecast=lambda law: law[2] < 0.5),
]
FORECASTERS = {
    "sparse": SparseForecaster(3, 3),
    "weak": WeakForecaster(3, 3),
    "refining": RefiningForecaster(3, 2),
    "multiscale": MultiscaleForecaster(3, 2, growth=3),
    "inspected": InspectedForecaster(RULES, 3, 3),
    "mixture": BayesMixture([[1, 0, 0], [0.2, 0.3, 0.5], [0.6, 0.3, 0.1]]),
    "laplace": Laplace(3),
}


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setattr(kernels, "PATIENCE", math.inf)


def mixes(forecaster, outcomes, exact=False):
    learner, seen = forecaster.start(vg.Setting.of(forecaster.game, exact=exact)), []
    for outcome in outcomes:
        seen.append(learner.mix())
        learner.observe(int(np.argmax(seen[-1])), outcome)
    return np.array(seen)


def quick(make, guarantee=None, stages=150):
    return vg.check(make, guarantee, stages=stages, examples=0)


@pytest.mark.parametrize("exact", [True, False])
def test_the_law_on_any_graph_is_invariant(exact):
    rng, sizes = np.random.default_rng(0), set()
    for _ in range(60):
        size = int(rng.integers(1, 12))
        graph = Graph(size, rng.integers(0, size, (rng.integers(0, 50), 2)))
        state = GraphRegretMatching(graph).state(setting := vg.Setting(size, exact=exact))
        for _ in range(3):
            state.regrets[:] = [
                setting.number(int(r)) for r in rng.integers(-1, 5, len(graph.edges))
            ]
            x, rates = state.mix(), setting.zeros(size, size)
            rates[*graph.ends] = np.maximum(state.regrets, 0)
            residuals = [x.sum() - 1, *(x @ rates - x * rates.sum(axis=1))]
            assert x.min() >= 0 and max(map(abs, residuals)) <= (0 if exact else 1e-13)
            sizes.add(np.count_nonzero(x))
    assert sizes >= set(range(1, 9))


def test_a_long_steep_chain_neither_overflows_nor_loses_digits():
    graph = Graph(200, [(l + a, l + 1 - a) for l in range(199) for a in (0, 1)])
    for down in (1e30, 1e-30):
        state = GraphRegretMatching(graph).state(vg.Setting(200))
        state.regrets[:] = np.where(graph.ends[1] < graph.ends[0], down, 1)
        x = state.mix()[:: 1 if down > 1 else -1]
        np.testing.assert_allclose(x[:5], 1e-30 ** np.arange(5), rtol=1e-12)


@pytest.mark.parametrize(("outcomes", "divisions"), [(2, 7), (3, 4), (4, 3), (5, 2)])
def test_cells_tile_each_face(outcomes, divisions):
    grid = Triangulation(outcomes, divisions)
    assert np.array_equal(grid.index(grid.counts), np.arange(len(grid.points)))
    vertices, faces = grid.cells
    assert len(np.unique(vertices, axis=0)) == ((divisions + 1) ** outcomes - 1) // divisions
    for cell, face in zip(vertices, faces, strict=True):
        corners = grid.counts[cell[cell >= 0]][:, face[face >= 0]]
        assert round(abs(np.linalg.det(corners))) == divisions
    steps = grid.counts[grid.neighbours[:, 0]] - grid.counts[grid.neighbours[:, 1]]
    pairs = (abs(grid.counts[:, None] - grid.counts).sum(axis=2) == 2).sum()
    assert len(steps) == pairs and set(abs(steps).sum(axis=1)) == {2}


@pytest.mark.parametrize("name", FORECASTERS)
def test_forecasters_run_on_fractions(name):
    exact = mixes(FORECASTERS[name], [2, 0, 1, 1, 0, 2], exact=True)
    assert all(isinstance(p, F) and p >= 0 for p in exact.flat)
    assert set(exact.sum(axis=1)) == {1}


@pytest.mark.parametrize("name", ["sparse", "multiscale", "mixture"])
def test_compiled_and_interpreted_agree(name, monkeypatch):
    forecaster, outcomes = FORECASTERS[name], np.random.default_rng(1).integers(3, size=200)
    assert kernels.kind(forecaster.state(vg.Setting.of(forecaster.game)))
    slow = mixes(forecaster, outcomes)
    monkeypatch.setattr(kernels, "PATIENCE", -1)
    assert np.array_equal(mixes(forecaster, outcomes), slow)


@pytest.mark.parametrize("name", FORECASTERS)
def test_each_guarantee_passes_its_forecaster_and_fails_a_constant_one(name):
    forecaster = FORECASTERS[name]
    assert quick(forecaster, stages=200 if name == "refining" else 40).passed  # Vacuous earlier.
    stubborn = Deterministic(forecaster, lambda counts: 0)
    assert quick(stubborn, forecaster.guarantee, 1000).verdict is vg.Verdict.BROKEN


class Deterministic:
    def __init__(self, forecaster, choose):
        self.forecaster, self.choose = forecaster, choose
        self.counts = np.ones(forecaster.game.outcomes)

    def start(self, setting):
        return Deterministic(self.forecaster, self.choose)

    def mix(self):
        return np.arange(self.forecaster.game.actions) == self.choose(self.counts)

    def observe(self, action, outcome):
        self.counts[outcome] += 1


@pytest.mark.parametrize("forecaster", [Forecaster.on_grid(2, 10), SparseForecaster(2, 10)])
@pytest.mark.parametrize(
    "choose",
    [lambda c: 5, lambda c: round(10 * c[1] / c.sum()), lambda c: c.sum() % 11],
    ids=["one half", "the frequency", "every site in turn"],
)
def test_check_refutes_deterministic_forecasters(forecaster, choose):
    report = quick(Deterministic(forecaster, choose), forecaster.guarantee, stages=1000)
    assert report.verdict is vg.Verdict.BROKEN


def test_oakes_beats_a_weak_forecaster_only_until_it_rounds():
    def error(rounded):
        online, sums = WeakForecaster(2, 5, rounded).online(0), np.zeros(2)
        shadow = WeakForecaster(2, 5).online()
        for _ in range(1500):
            p, outcome = online.predict()[1], int(shadow.predict()[1] < 0.5)
            sums[int(p < 0.5)] += outcome - p
            online.update(outcome)
            shadow.update(outcome)
        return abs(sums).sum() / 1500

    assert error(False) >= 0.5 and error(True) < 0.15


def test_a_mixture_recovers_a_theory_that_floats_would_lose():
    forecasts = mixes(BayesMixture([[0.9, 0.1], [0.1, 0.9]]), [0] * 1000 + [1] * 1002)[:, 1]
    np.testing.assert_allclose(forecasts[[1000, 2000, 2001]], [0.1, 0.5, 0.82])
    assert mixes(BayesMixture([[1, 0], [0.5, 0.5]]), [0] * 3000)[-1, 1] > 0


def test_within_picks_the_coarsest_grid():
    assert SparseForecaster.within(0.1, 4).divisions == 10
    assert SparseForecaster(3, 10, prior=[0.1, 0.2, 0.7]).online().predict().tolist() == [
        0.1,
        0.2,
        0.7,
    ]


def test_online_repeats_its_forecast_and_survives_pickling():
    online = SparseForecaster().online(seed=3)
    for outcome in (1, 0, np.True_, 0.0):
        assert np.array_equal(online.predict(), online.predict())
        online.update(outcome)
    with pytest.raises(vg.InputError, match="from 0 to 1"):
        online.update(0.5)
    twin = pickle.loads(pickle.dumps(online))
    for outcome in (1, 0, 0, 1, 1, 0):
        assert np.array_equal(online.predict(), twin.predict())
        online.update(outcome)
        twin.update(outcome)


def test_the_recalibrator_mends_overconfidence():
    rng, wrapper = np.random.default_rng(0), Recalibrator(seed=0)
    truth = rng.choice([0.3, 0.7], 3000)
    outcomes, raw, mended = rng.random(3000) < truth, np.where(truth > 0.5, 0.99, 0.01), []
    for p, outcome in zip(raw, outcomes, strict=True):
        mended.append(wrapper.predict(p))
        wrapper.update(outcome)
    brier = [np.mean((f - outcomes) ** 2) for f in (truth, mended, raw)]
    assert brier[1] < brier[0] + 0.01 < brier[2] - 0.05


def test_the_recalibrator_answers_in_the_form_given():
    assert Recalibrator().predict(0.87) == 0.9
    assert Recalibrator().predict({True: 0.2, False: 0.8}) == {False: 0.8, True: 0.2}
    assert Recalibrator(["a", "b"]).predict({}) == {"a": 0.5, "b": 0.5}
    assert Recalibrator(["a", "b", "c"]).predict({"c": 1.0}) == {"a": 0, "b": 0, "c": 1}
    row = np.array([[0.31, 0.2, 0.49]], np.float32)
    assert Recalibrator(3).predict(row).tolist() == [[0.3, 0.2, 0.5]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Recalibrator().predict(1.2), "from 0 to 1"),
        (lambda: Recalibrator().predict(math.nan), "finite"),
        (lambda: Recalibrator().predict([0.7, 0.7]), "must sum to 1"),
        (lambda: Recalibrator(3).predict(0.5), "give 3 probabilities"),
        (lambda: Recalibrator().predict({"spam": 1.0}), "name them all"),
        (lambda: Recalibrator().update(1), "call predict"),
        (lambda: Recalibrator(["a", "a"]), "each label once"),
        (lambda: SparseForecaster(1), "at least 2"),
        (lambda: SparseForecaster(9, 100), "fewer divisions"),
        (lambda: SparseForecaster.within(1e-300), "fewer divisions"),
        (lambda: SparseForecaster(prior=[1, 0, 0]), "give 2"),
        (lambda: SparseForecaster().start(vg.Setting(3)), "11 sites"),
        (lambda: WeakForecaster(30, 1).online(), "cells"),
        (lambda: MultiscaleForecaster(2, 10**9), "the limit is 7"),
        (lambda: Graph(3, [(0, 3)]), "from 0 to 2"),
        (lambda: Graph(3, [0, 1]), "two sites"),
        (lambda: Forecaster(Laplace().diagram, graph=Graph(3, [])), "on 2 sites"),
        (lambda: InspectedForecaster([]), "list of InspectionRule"),
        (lambda: InspectedForecaster([InspectionRule([2])]), "names outcome 2"),
        (lambda: InspectionRule([1], universe=[0]), "part of the universe"),
        (lambda: InspectionRule(1), "list of outcomes"),
        (lambda: InspectionRule().score([[0.5, 0.5]], [1, 0]), "one for each forecast"),
        (lambda: BayesMixture([[1, 0], [0, 1]], [1, 0]), "above 0"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(vg.InputError, match=message):
        call()


def test_a_refining_forecaster_is_not_taken_for_a_users_code(monkeypatch):
    monkeypatch.setattr(kernels, "PATIENCE", -1)
    monkeypatch.setattr(matches, "both_ways", lambda *_: pytest.fail("it was compared with Python"))
    forecaster = MultiscaleForecaster(levels=2)
    vg.simulate(forecaster.game, forecaster, vg.Fixed([0, 1]), stages=20)
