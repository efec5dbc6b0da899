"""Seeded plays of the strategies for signals, calibration and approachability, as plain Python.

`mutants.py --verify` says that a mutant changes play if it changes what one of these returns.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import verigame as vg
from verigame import strategies as s
from verigame.model.auxiliary import excesses

STAGES = 320

CLEAR, FAINT, NONE = [[0.9, 0.1], [0.2, 0.8]], [[0.75, 0.25], [0.5, 0.5]], [[1, 0], [1, 0]]
COSTLY = vg.Game([[-3, -1], [0, 0.5], [7, -2], [-1, 4], [4, 2]], [CLEAR, FAINT, NONE, NONE, NONE])
NOISY = vg.Game(COSTLY.payoffs[2:], [CLEAR, FAINT, CLEAR])
HIDDEN = vg.Game([[1, -3, -2], [3, 2, -2], [-1, -2, 4]], [["a", "a", "b"], ["c"] * 3, ["c"] * 3])
WIDE = vg.Game(
    [[-2, 0, -1, -2], [5, -3, 1, 0], [-1, 4, -2, 2], [0, -1, 3, 1]],
    [[*CLEAR, *FAINT], [*NONE[:1], [0, 1], [0, 1], [0.5, 0.5]], NONE * 2, NONE * 2],
)
REGRETS = vg.Game(COSTLY.payoffs[2:4].T - COSTLY.payoffs[..., None], COSTLY.signals)
EASY = vg.Game(
    [[9, 0], [8, 4], [7, 5], [4, 8], [0, 9], [1, 1]], [NONE, CLEAR, FAINT, NONE, CLEAR, CLEAR]
)
"""The third row lies between its neighbours, and the last is dominated."""
APPLES = vg.load("apple-tasting").game
_CYCLE = np.array(
    [[[3, 1], [-1, 2], [2, -3]], [[0, -2], [4, 1], [1, 3]], [[-2, 2], [1, -1], [0, 1]]]
)
VECTORS = vg.Game(_CYCLE - _CYCLE.swapaxes(0, 1) + [1, 2])
"""The mix x = y earns (1, 2). That is the corner of both targets, so neither has room to spare."""
BOX, WEDGE = (
    vg.Box([1, 2], [1, 9]),
    vg.Polyhedron([[2, 1], [-1, 3], [-1, -2], [1, 1]], [4, 5, -5, 99]),
)
LOW = s.InspectionRule(forecast=lambda law: law[1] < 0.5)
RULES = s.InspectionRule([0], universe=[0, 1]), s.InspectionRule(when=lambda past: len(past) % 2)


def mixes(strategy: Any, game: vg.Game | None = None, hostile: bool = False) -> list[Any]:
    """The mixes and the types of `strategy`, against a Nature whose law changes every 40 stages.

    A `hostile` one plays the worst column for the mix instead.
    """
    game, rng, played = game or strategy.game, np.random.default_rng(0), []
    setting = vg.Setting.of(game, STAGES, rng=np.random.default_rng(1))
    learner, channel = strategy.start(setting), strategy.feedback.channel(setting)
    learner.patience = np.inf
    for law in np.repeat(rng.dirichlet([0.7] * game.outcomes, STAGES // 40), 40, axis=0):
        x = learner.mix()
        i, j = (int((p.cumsum()[:-1] <= rng.random()).sum()) for p in (x, law))
        j = int((x @ game.payoffs.floats).argmin()) if hostile else j
        learner.observe(i, channel.send(i, j, game.payoffs.floats[:, j], rng.random()))
        played.append([*x, getattr(learner.state, "last_type", int)()])
    return played


def recalibrated() -> list[float]:
    recalibrator, rng, forecasts = s.Recalibrator(divisions=4, seed=0), np.random.default_rng(0), []
    for p, u in rng.random((STAGES, 2)):
        forecasts.append(recalibrator.predict(p))
        recalibrator.update(int(u < p * p))
    return forecasts


def columns(nature: vg.Nature) -> list[int]:
    """The replies of `nature` to random mixes."""
    chooser, rng = nature.state(VECTORS), np.random.default_rng(0)
    return [chooser.choose(rng.dirichlet([1, 1, 1]), rng.random()) for _ in range(STAGES)]


def _cases() -> list[tuple[Any, ...]]:
    learning = vg.Laguerre(), vg.Laguerre(printed=True), s.NaiveGrid(3, 0.3), s.BlockWeights()
    games = COSTLY, NOISY, HIDDEN, WIDE
    growing = vg.Laguerre(grow=True, capacity=16), vg.Laguerre(grow=True, capacity=1)
    cases: list[tuple[Any, ...]] = [(one, g) for one in (*learning, *growing) for g in games]
    cases += [(one, g) for one in (s.NeighbourhoodWatch(), s.CBP()) for g in (EASY, APPLES, NOISY)]
    cases += [
        (growing[0], vg.Game([[3, -1, 0], [-2, 2, 1], [0, 1, -2]], [["a", "b", "c"]] * 3), True),
        (s.CBP(), vg.load("label-efficient").game),
        (s.FromSignals(s.TsallisINF()), vg.Game(WIDE.payoffs, WIDE.payoffs.floats.astype(int))),
        (s.FromSignals(s.AdaHedge()), vg.Game(HIDDEN.payoffs, [["a", "b", "c"]] * 3)),
        (s.Constrained(WEDGE, [1, -1]), VECTORS),
        (s.Constrained(vg.Polyhedron([[1, 1]], [4]), [2, 1]), VECTORS),
        (vg.Laguerre(), vg.Game(HIDDEN.payoffs)),
        (vg.Laguerre(calibration="neighbours"), COSTLY),
        (vg.Laguerre(calibration="complex"), COSTLY),
        (vg.Laguerre(True, "complex"), NOISY),
        (s.NaiveGrid(2, 0.2, lambda x, flag: -abs(x.exact[2] - flag.exact[0, 0])), COSTLY),
        (s.SignalBlackwell(vg.Orthant(2)), REGRETS),
        (s.SignalBlackwell(WEDGE), vg.Game(VECTORS.payoffs, [["a", "b", "c"]] * 3)),
        (s.CalibratedResponse(BOX, 3), VECTORS),
        (s.FromLearner(WEDGE, vg.Hedge()), VECTORS),
        (s.Reduced(*excesses(VECTORS, WEDGE)), VECTORS),
        (s.TwoPhases(), vg.load("blackwell-weak").game),
        (s.SparseForecaster(3, 4),),
        (s.SparseForecaster(2, 5, prior=[0.2, 0.8]),),
        (s.WeakForecaster(3, 3),),
        (s.WeakForecaster(4, 2),),
        (s.RefiningForecaster(2, 3),),
        (s.MultiscaleForecaster(2, 3),),
        (s.MultiscaleForecaster(3, 2, growth=3),),
        (s.InspectedForecaster(RULES, 3, 2),),
        (s.InspectedForecaster([LOW, RULES[1]], 2, 4),),
        (s.BayesMixture([[0.5, 0.5], [0.01, 0.99], [0.99, 0.01]], [0.5, 0.2, 0.3]),),
        (s.Laplace(3),),
    ]
    halves = [vg.Polyhedron([[2, -1, 0]], [0.1]), vg.Polyhedron([[-2, 1, 0]], [-0.1])]
    for sampled in False, True:
        inner = vg.Blackwell(BOX, sampled)
        approaching = (
            vg.Blackwell(WEDGE, sampled),
            s.ResponseBased(BOX, sampled=sampled),
            s.Restarting(inner, 7),
            s.Windowed(inner, 7),
            s.Timed(inner, lambda n: 1 + n % 3),
            s.Timed(inner, np.outer([1, 2, 3], [2, 1, 1])),
            s.Activated(inner, lambda n: [n % 2 == 0, n % 3 > 0]),
        )
        cases += [(one, VECTORS) for one in approaching]
        cases += [(vg.Forecaster.on_grid(3, 3, sampled),), (s.ComplexForecaster(halves, sampled),)]
    return cases


def plays() -> dict[str, Callable[[], Any]]:
    """Each play by its name."""
    named = {f"{type(c[0]).__name__} {k}": partial(mixes, *c) for k, c in enumerate(_cases())}
    far = vg.Box(high=[0, 1])
    return named | {
        "Recalibrator": recalibrated,
        "flow": partial(s.flow, VECTORS, BOX, vg.Iid([0.2, 0.3, 0.5]), [4, 3], time=1),
        "Excluding": partial(columns, s.Excluding(far)),
        "Excluding, adaptive": partial(columns, s.Excluding(far, adaptive=True)),
    }
