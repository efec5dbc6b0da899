"""Where each parameter's range ends, from both sides, and what it is when left out."""

import inspect
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from plays import BOX, NUMBERS, VECTORS

import verigame as vg
from verigame import analysis as a
from verigame import strategies as s
from verigame.analysis.incomplete.uninformed import auxiliary
from verigame.analysis.logs.reliability import bin_of
from verigame.analysis.signals.constants import hoffman_squared
from verigame.model.catalog import GAMES
from verigame.model.measures import Measure
from verigame.strategies.regret.potentials import PNorm

INNER, LABELS = vg.Blackwell(BOX), GAMES["label-efficient"].game
CORNERS = vg.Union(vg.Point([0, 0]), vg.Point([1, 1]))
HIDDEN = vg.IncompleteGame([[[1, 0], [0, 0]], [[0, 0], [0, 1]]], [0.5, 0.5])
RULE, ARMS, PATH = s.InspectionRule(), vg.Bandit([0.7, 0.2]), s.Graph(3, [(0, 1), (1, 2)])
flow = partial(s.flow, VECTORS, BOX, vg.Fixed([0]), [0, 0])


def started(strategy, game):
    return strategy.state(vg.Setting.of(game, 5))


def rewarded(reward):
    s.Narendra().state(vg.Setting(2, payoff_range=(-1, 2))).observe(0, reward)


EDGES = [
    (vg.Exp3, [1, 1e-9], [0, 1.001]),
    (vg.Hedge, [1e-9], [0]),
    (s.Aggregating, [1e-9], [0, None]),
    (lambda rate: s.Aggregating(rate).state(vg.Setting(2, None, (0, 3))), [200], [200.1]),
    (lambda rate: s.Aggregating(rate).state(vg.Setting(2, exact=True)), [10**4], []),
    (s.SmoothFictitiousPlay, [1e-9], [0, None]),
    (lambda c: vg.Hedge(c=c), [1e-9], [0, None]),
    (s.PolynomialWeights, [2], [1.999]),
    (PNorm, [2], [1.999, None]),
    (lambda loss: s.aggregate([[0]], [0], loss), [s.SQUARE_LOSS], ["square"]),
    (lambda when: s.InspectionRule(when=when), [len, None], [3]),
    (lambda test: s.InspectionRule(forecast=test), [len, None], [3]),
    (s.SparseForecaster.within, [0.5], [0, None]),
    (lambda game: s.Reduced(game, BOX), [VECTORS], [[[1]]]),
    (lambda time: flow(time=time), [0.1], [0, None]),
    (lambda k: started(s.Laguerre(grow=True, capacity=k), LABELS), [1, 8.0], [0, 1.5]),
    (s.DiscountedRegretMatching, [0.501, 10], [0.5, 10.001, "1"]),
    (lambda beta: s.DiscountedRegretMatching(beta=beta), [-9.999, 10], [-10, 10.001]),
    (lambda tolerance: s.RegretTesting(tolerance=tolerance), [1e-9], [0, None]),
    (lambda k: s.SwapMatching([[0, 1, k]]), [0, 2], [-1, 3, 0.5]),
    (lambda k: s.WideRangeMatching([(lambda *_: True, lambda *_: k)], 1), [0], [-1, 1]),
    (lambda edge: s.Graph(3, [edge]), [(0, 2), (2, 0)], [(0, 3), (-1, 0), (0,), (0, 1, 2), 1]),
    (lambda first: s.GraphRegretMatching(PATH, first=first), [0, 2], [-1, 3]),
    (s.GraphRegretMatching, [PATH], [[(0, 1)]]),
    (lambda size: s.GraphRegretMatching(PATH).state(vg.Setting(size)), [3], [2, 4]),
    (lambda p: s.aggregate([[p]], [0], s.SQUARE_LOSS), [0, 1], [-0.001, 1.001]),
    (lambda seen: s.aggregate([[0.5]], seen, s.SQUARE_LOSS), [[1]], [[0, 1], [[1]]]),
    (s.Narendra, [1e-9], [0, None]),
    (lambda p: s.Narendra(p=p), [1e-9, 0.999], [0, 1]),
    (lambda n: s.Narendra().ode(ARMS, [2, n]), [1], [0.999]),
    (rewarded, [-1, 2], [-1.001, 2.001]),
    (s.Oracle, [ARMS], [[0.7, 0.2]]),
    (s.ForcedExploration, [[[0]], [abs]], [[], [[0], 1], {0}]),
    (lambda dates: s.ForcedExploration(dates).forced(9), [[[0, 1]]], [[[-1]], [[1, 1]], [[1]] * 2]),
    (lambda event: s.InspectionRule(event, universe=[0, 1]), [[0, 1], []], [[2], [-1], 1]),
    (lambda k: s.InspectedForecaster([s.InspectionRule([k])], 3, 1), [0, 2], [3]),
    (s.InspectedForecaster, [[RULE]], [[], RULE, [RULE, 1]]),
    (
        lambda U: s.InspectedForecaster([RULE, s.InspectionRule(forecast=any, universe=U)]),
        [None],
        [[0, 1]],
    ),
    (lambda seen: RULE.score([[0.5, 0.5]] * 2, seen), [[0, 1]], [[0, 2], [0], [0, -1]]),
    (lambda p: s.InspectionRule(universe=[1]).score([[1 - p, p]], [1]), [0.5, 1], [0]),
    (lambda w: s.BayesMixture([[1, 0], [0, 1]], w), [[0.1, 0.9]], [[0, 1], [1]]),
    (s.Laplace, [2], [1]),
    (lambda k: s.RefiningForecaster(k, 1), [2], [1]),
    (lambda growth: s.MultiscaleForecaster(2, 1, growth), [2], [1]),
    (lambda k: s.SparseForecaster.within(0.5, k), [2], [1]),
    (lambda prior: s.SparseForecaster(prior=prior), [[1, 0]], [[1, 0, 0]]),
    (lambda n: vg.Forecaster(s.Laplace(n).diagram, graph=PATH), [3], [2]),
    (partial(started, s.Laplace(3)), [VECTORS], [NUMBERS, vg.Game([[0, 1, 2]])]),
    (lambda p: s.Recalibrator().predict(p), [0, 1, [0, 1], [[1, 0]]], [-0.01, 1.01, [[1], [0]]]),
    (
        lambda p: s.Recalibrator(3, 2).predict(p),
        [[0, 0, 1]],
        [1, [1, 1, -1], [0.5] * 3, [[1] * 3] * 2],
    ),
    (s.Recalibrator, ["ab"], ["aa"]),
    (lambda target: s.Restarting(vg.Blackwell(target), 3), [BOX], [CORNERS]),
    (lambda target: s.Windowed(vg.Blackwell(target), 3), [BOX, CORNERS], []),
    (lambda target: s.Activated(vg.Blackwell(target), abs), [BOX], [vg.Polyhedron([[1, 1]], [0])]),
    (
        lambda flags: started(s.Activated(INNER, lambda n: flags), VECTORS).mix(),
        [[0, 1]],
        [[1], [0, 2]],
    ),
    (lambda t: started(s.Timed(INNER, lambda n: t), VECTORS).mix(), [1e-9], [0]),
    (lambda target: s.ResponseBased(target, abs), [vg.Ball([0], 1)], [CORNERS]),
    (s.ResponseBased, [BOX], [vg.Ball([0], 1)]),
    (
        lambda inner: s.FromLearner(BOX, inner),
        [vg.Hedge(), abs],
        [vg.Exp3(), vg.Hedge(sampled=True)],
    ),
    (partial(started, s.Reduced(VECTORS, BOX)), [vg.Game(np.eye(3))], [NUMBERS]),
    (partial(started, s.TwoPhases()), [GAMES["blackwell-weak"].game], [vg.Game(np.eye(2))]),
    (lambda step: flow(time=1, step=step), [0.5], [0, 0.501]),
    (lambda seed: flow(time=0.1, seed=seed), [0], [-1]),
    (lambda e: s.NaiveGrid(exploration=e), [1e-9, 1], [0, 1.001]),
    (lambda worth: s.NaiveGrid(evaluation=worth), [None, max], [1]),
    (lambda e: s.BlockWeights(exploration=e), [1e-9, 1], [0, 1.001]),
    (lambda low: a.travelers_dilemma(low, 2), [0, 2], [-1, 3]),
    (lambda joint: a.gaps([[1, 0]], joint), [[[0, 1]]], [[[-1, 2]], [[1]]]),
    (lambda k: a.buck_bound(k, 1) + a.buck_bound(1, k), [0], [-1]),
    (lambda k: a.convexity(NUMBERS, divisions=k), [2], [1]),
    (lambda gap: a.concavify(HIDDEN, precision=gap, time_limit=0.2), [1], [-1e-9]),
    (lambda slack: auxiliary(HIDDEN, [1, 1], slack=slack), [1e-9], [0]),
    (lambda m: auxiliary(HIDDEN, m), [[1, 1]], [[1], [[1], [1]]]),
    (lambda k: a.compact_game(vg.Box([0] * 4, [1] * 4), k), [1, 2], [3, 4]),
    (lambda k: a.compact_game(vg.Box([2, k], [3, 3]), 1), [1], [2]),
    (lambda level: vg.audit([0.5], [1], level=level), [1e-9, 0.999], [0, 1]),
    (lambda u: vg.audit_regret([0], [[0, u]]), [1e150, -1e150], [1.001e150, -1.001e150]),
    (lambda game: vg.solve(game), [NUMBERS], [VECTORS, [[1]]]),
    (
        lambda pair: vg.decide(*pair),
        [(VECTORS, BOX)],
        [([[1]], BOX), (VECTORS, vg.Ball([0, 0], 1))],
    ),
    (lambda other: a.w1(Measure([0]), other), [Measure([1])], [[1], Measure([[1, 1]])]),
]


@pytest.mark.parametrize(("call", "taken", "refused"), EDGES)
def test_a_range_ends_where_it_says(call, taken, refused):
    for value in taken:
        call(value)
    for value in refused:
        with pytest.raises(vg.InputError):
            call(value)


def projected(atoms):
    grid = a.InformativeGame([[0], [1]], [[0]])
    return grid.project(Measure([[k, 0] for k in range(atoms)]), vg.Box(high=[1, 1]))


LIMITS = [
    # Where the limit is, its name and stated value; then a request, and the size of request(3).
    (s.BlumMansour, "MAX_ACTIONS", 1000, lambda k: s.BlumMansour().state(vg.Setting(k)), 3),
    (
        s.SwapMatching,
        "MAX_ENTRIES",
        10**6,
        lambda k: s.WideRangeMatching([(lambda *_: False, max)] * 2, k, 5),
        270,
    ),
    (s.RegretTesting, "MAX_POINTS", 10**5, lambda k: s.RegretTesting(k).state(vg.Setting(2)), 4),
    (s.Greedy, "MAX_DATES", 10**6, lambda k: s.ForcedExploration([range(9)]).forced(k), 3),
    (s.Doubling, "MAX_BLOCKS", 10_000, lambda k: [*s.Doubling(abs).spans(2**k - 1)], 3),
    (s.Windowed, "MAX_WINDOW", 10**8, lambda k: s.Windowed(INNER, k), 6),
    (s.flow, "MAX_STEPS", 10**6, lambda k: flow(time=k, step=0.5), 6),
    (s.NaiveGrid, "MAX_TYPES", 500, lambda k: s.NaiveGrid(k).grid(LABELS), 4),
    (
        s.NaiveGrid,
        "MAX_EVALUATIONS",
        10**6,
        lambda k: s.NaiveGrid(k, 1, lambda *_: 0).plan(LABELS),
        40,
    ),
    (a.travelers_dilemma, "MAX_CLAIMS", 1000, lambda k: a.travelers_dilemma(5, 4 + k), 3),
    (bin_of, "MAX_BINS", 10_000, lambda k: bin_of(np.zeros(1), k), 3),
    (a.Audit, "MAX_GROUPS", 10_000, lambda k: vg.audit([1] * k, [1] * k, by=range(k)), 3),
    (a.RegretAudit, "MAX_ACTIONS", 1000, lambda k: vg.audit_regret([0], [[0] * k]), 3),
    (a.w1, "MAX_ATOMS", 300, lambda k: a.w1(Measure(range(k)), Measure([0, 1])), 5),
    (a.w1, "MAX_ATOMS", 300, lambda k: a.transport([1], [Fraction(1, k)] * k, [[0] * k]), 4),
    (a.InformativeGame, "MAX_ROUTES", 20_000, projected, 6),
    (
        hoffman_squared,
        "MAX_BASES",
        200_000,
        lambda k: hoffman_squared(vg.LaguerreDiagram(np.arange(k)[:, None])),
        3,
    ),
    (vg.decide, "MAX_SIZE", 1000, lambda k: vg.decide(vg.Game([[0] * k]), vg.Orthant(1)), 3),
    (vg.decide, "MAX_SIZE", 1000, lambda k: vg.decide(vg.Game([[[0] * k]]), vg.Orthant(k)), 3),
    (
        vg.decide,
        "MAX_ENTRIES",
        2 * 10**6,
        lambda k: vg.decide(vg.Game(np.zeros((5, k, 2))), BOX),
        30,
    ),
    (
        vg.decide,
        "MAX_ENTRIES",
        2 * 10**6,
        lambda k: vg.decide(vg.Game(np.zeros((5, k, 2)), [["c"] * k] * 5), BOX),
        72,
    ),
]


@pytest.mark.parametrize(("home", "name", "stated", "call", "size"), LIMITS)
def test_a_limit_admits_its_own_value_and_no_more(home, name, stated, call, size, monkeypatch):
    module = inspect.getmodule(home)
    assert getattr(module, name) == stated
    monkeypatch.setattr(module, name, size - 1)
    with pytest.raises(vg.LimitError):
        call(3)
    monkeypatch.setattr(module, name, size)
    call(3)
