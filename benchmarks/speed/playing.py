"""Sections on learners. Each peer plays the same game against the same kind of columns."""

import random
import warnings
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import bare
import numpy as np
from harness import peer, rate, versus
from numba import njit

import verigame as vg
from verigame import strategies as s
from verigame.compiler.kernels import Compiler, Kernel
from verigame.compiler.references import borrow
from verigame.model.catalog import GAMES
from verigame.numerics.stage_game import stage_game
from verigame.play import parallel
from verigame.strategies.regret.potentials import PNorm

parallel.cores = lambda: 1


def played(game, strategy, nature=None, stages=50_000):
    nature = nature or vg.Iid(vg.Law.uniform(game.outcomes))
    return rate(lambda n: vg.simulate(game, strategy, nature, stages=n), stages)


def stepped(mix, observe, inputs, n):
    for k in range(n):
        mix()
        observe(inputs[k % len(inputs)])


def rival(strategy, columns, n):
    from pyblackwell import online

    learner = getattr(online, type(strategy).__name__)(columns.shape[1])
    stepped(learner.predict, learner.update, list(-columns), n)


def learners(rng):
    for strategy, small, large in (s.RegretMatching(), 100, 30), (s.Hedge(), 50, 15):
        for size, target in {3: small, 10: small, 12: small, 100: large}.items():
            columns = (u := rng.random((size, size))).T[rng.integers(size, size=1000)]
            ours, work = played(vg.Game(u), strategy), partial(rival, strategy, columns)
            name = f"`{type(strategy).__name__}`, {size} actions"
            yield versus(name, ours, "pyblackwell", peer("pyblackwell", work), target)


def limit(rng):
    loops = {s.RegretMatching(): bare.matching, s.Hedge(): bare.hedge, s.Exp3(): bare.exp3}
    cases = [(vg.Game(rng.random((k, k))), *pair) for pair in loops.items() for k in (3, 10, 100)]
    cases += [(game, s.InternalRegretMatching(), bare.internal) for game, *_ in cases[:2]]
    grid, arms = s.Forecaster.on_grid(), vg.Game([[1, 1, 1, 0, 0], [0, 0, 1, 1, 0]])
    cases += [(arms, s.Narendra(), bare.narendra), (grid.game, grid, bare.internal)]
    for game, strategy, loop in cases:
        theirs = rate(partial(loop, game.payoffs.floats.T.copy(), rng=rng))
        name = f"`{type(strategy).__name__}`, {game.actions} actions"
        yield versus(name, played(game, strategy), "bare loop", theirs, 0.5)


def stepping(rng):
    for strategy in s.RegretMatching(), s.Hedge():
        for size in 3, 10, 100:
            columns, own = rng.random((1000, size)), strategy.start(vg.Setting(size))
            ours = rate(partial(stepped, own.mix, partial(own.observe, 0), list(columns)), 10**5)
            theirs = peer("pyblackwell", partial(rival, strategy, columns))
            name = f"`{type(strategy).__name__}`, {size} actions"
            yield versus(name, ours, "pyblackwell", theirs, 2)


def approach(game, target, columns, n):
    import pyblackwell as pb

    zero, matrix = [0] * target.dimension, pb.MatrixGame(game.payoffs.floats)
    point = isinstance(target, vg.Point)
    goal = pb.PointTarget(zero) if point else pb.BoxTarget([-10] * len(zero), zero)
    solver = pb.BlackwellApproachability(matrix, goal, summary_only=True)
    for j in columns[:n].tolist():
        solver.update(matrix.payoff(solver.strategy(), j))


def solve_each(solver, tables, n):
    solver = borrow(solver)
    for k in range(n):
        for i in range(tables.shape[1]):
            for j in range(tables.shape[2]):
                solver.payoffs[i, j] = tables[k % len(tables), i, j]
        solver.solve()


def blackwell(rng):
    minmax = find_spec("quantecon") and import_module("quantecon.optimize").minmax
    minmax_each = njit(lambda tables, n: [minmax(tables[k % len(tables)])[0] for k in range(n)])
    for size, wanted in {3: 200, 10: 200, 30: 100}.items():
        u, p, c = rng.random((size, size)), rng.random((size, 3)), rng.random((size, size, 3))
        for name, game, target, y in (
            ("regrets", vg.Game(u.T - u[:, :, None]), vg.Orthant(size), vg.value(u).nature.floats),
            ("x − y", vg.Game(p[:, None] - p), vg.Point([0] * 3), None),
            ("skew", vg.Game(c - c.swapaxes(0, 1)), vg.Point([0] * 3), None),
        ):
            columns, strategy = rng.choice(size, 10**6, p=y), s.Blackwell(target)
            ours = played(game, strategy, vg.Fixed(columns))
            theirs = peer("pyblackwell", partial(approach, game, target, columns), 100)
            yield versus(f"Stage, {size} actions, {name}", ours, "pyblackwell", theirs, wanted)
            learner, tables = strategy.start(vg.Setting.of(game)), []
            for j in columns[: 400 * (size > 3)]:
                learner.observe(0, j)
                if (steering := learner.state.projected).direction.any():
                    tables.append(steering.game.payoffs / np.ptp(steering.game.payoffs))
            if tables:
                states = stage_game(size, size, False), np.array(tables)
                ours = rate(Compiler(checked=False).bind(solve_each, states, (400,)), 400)
                theirs = peer("quantecon", partial(minmax_each, states[1]), 400)
                yield versus("Its stage games alone", ours, "quantecon", theirs, 2)


def selfplay(rng):
    def open_spiel(u, n):
        from open_spiel.python.algorithms.regret_matching import regret_matching

        regret_matching([u, -u], iterations=n, gamma=0)

    def pyblackwell(u, n):
        from pyblackwell.online import RegretMatching

        (row, column), losses, sums = map(RegretMatching, u.shape), -u, np.zeros((2, len(u)))
        for _ in range(n):
            x, y = row.predict(), column.predict()
            row.update(losses @ y), column.update(x @ u)
            sums += x, y

    for size, target in {3: 20, 10: 20, 100: 8}.items():
        u = rng.random((size, size))
        ours = rate(lambda n, u=u: vg.self_play([u, -u], s.RegretMatching(), stages=n))
        for other in open_spiel, pyblackwell:
            theirs = peer(other.__name__, partial(other, u))
            yield versus(f"{size} actions", ours, other.__name__, theirs, target)


def bandit(rng):
    def river(stages, runs):
        from river.bandit import EpsilonGreedy

        for run in range(runs):
            policy, arms = EpsilonGreedy(epsilon=0.1, seed=run), [0, 1]
            for _ in range(stages):
                arm = policy.pull(arms)
                policy.update(arm, float(random.random() < theta[arm]))

    def verigame(rule, stages, runs):
        vg.Bandit(theta).play(rule, stages=stages, runs=runs, checkpoints=[])

    theta, rules = rng.random(2).tolist(), (s.Greedy(), s.ForcedExploration(), s.Narendra())
    for n in 100_000, 1000, 100:
        ours = n * min(rate(partial(verigame, rule, n), 10**5 // n) for rule in rules)
        theirs = peer("river", partial(river, n), 1)
        yield versus(f"Runs of {n:,} stages", ours, "river", theirs and n * theirs, 50)


def forecasters(rng):
    def pyblackwell(n):
        from pyblackwell.calibration import BinaryCalibratedForecaster

        warnings.simplefilter("ignore")  # It warns at most stages.
        other = BinaryCalibratedForecaster(n_grid=11, seed=0, store_history=False)
        stepped(other.predict, other.update, coins, n)

    nature, coins = vg.Iid([0.63, 0.37]), (rng.random(10**5) < 0.37).astype(int).tolist()
    coarse, fine = (played(f.game, f, nature) for f in map(s.SparseForecaster, (2, 2), (10, 1000)))
    theirs = peer("pyblackwell", pyblackwell, 100)
    yield versus("`SparseForecaster`, 11 points", coarse, "pyblackwell", theirs, 1000)
    yield versus("1,001 points", fine, "11 points", coarse, 0.01)
    yield versus("3 outcomes, 231 points", played((f := s.SparseForecaster(3, 20)).game, f))
    online, wrapper = s.SparseForecaster().online(0), s.Recalibrator(seed=0)
    yield versus("`online()`", rate(partial(stepped, online.predict, online.update, coins)))
    predict = partial(wrapper.predict, 0.9)
    yield versus("`Recalibrator`", rate(partial(stepped, predict, wrapper.update, coins)))


def strategies(rng):
    """Every exported strategy, with its defaults and on 10 actions unless it is listed here."""
    u, cells, origin = vg.Game(rng.random((10, 10))), rng.random((3, 3, 2)), vg.Point([0, 0])
    skew, inner = vg.Game(cells - cells.swapaxes(0, 1)), s.Blackwell(origin)
    box, arms = vg.Polyhedron(np.eye(2), [0, 0]), vg.Bandit([0.6, 0.4])
    halves = [vg.Polyhedron([row], [0]) for row in ([1, -1], [-1, 1])]
    on_skew = [inner, s.Activated(inner, lambda n: [True, True]), s.Timed(inner, np.ones((3, 3)))]
    on_skew += [s.Restarting(inner, 100), s.Windowed(inner, 100), s.Reduced(skew, origin)]
    on_skew += [s.ResponseBased(box), s.CalibratedResponse(box, 3), s.FromLearner(box, s.Hedge())]
    on_skew += [s.Constrained(vg.Box(high=[0, np.inf]), [0, 1])]
    others = [s.Doubling(s.Hedge()), s.Delayed(s.Hedge(), 20), s.PotentialMatching(PNorm(3.0))]
    others += [s.GraphRegretMatching(s.Graph(10, [(i, i + 1) for i in range(9)]))]
    others += [s.SwapMatching(rng.integers(10, size=(10, 10))), s.RegretTesting(3)]
    others += [s.WideRangeMatching([(lambda _, i: True, lambda _, i: 0)], actions=10)]
    others += [s.Forecaster.on_grid(), s.BayesMixture([[0.5, 0.5], [0.2, 0.8]])]
    others += [s.ComplexForecaster(halves), s.InspectedForecaster([s.InspectionRule()])]
    given = {type(x): (skew, x) for x in on_skew} | {type(x): (None, x) for x in others}
    given[s.SignalBlackwell] = vg.Game(skew.payoffs, np.indices((3, 3))[1]), s.SignalBlackwell(box)
    given[s.TwoPhases] = GAMES["blackwell-weak"].game, s.TwoPhases()
    given[s.NeighbourhoodWatch] = GAMES["spam-filtering"].game, s.NeighbourhoodWatch()
    given[s.FromSignals] = vg.Game(u.payoffs, u.payoffs.floats), s.FromSignals(s.Exp3())
    given[s.Oracle] = arms.game, s.Oracle(arms)
    usual = {"payoffs": u, "reward": arms.game, "signal": GAMES["label-efficient"].game}
    for name in s.__all__:
        if isinstance(kind := getattr(s, name), type) and issubclass(kind, vg.Strategy):
            game, strategy = given.get(kind) or (None, kind())
            game = game or usual.get(str(strategy.feedback)) or strategy.game
            compiles = Kernel(id, strategy.state(vg.Setting.of(game, 100))).compilable
            ours = played(game, strategy, stages=50_000 if compiles else 100)
            shape = f"{game.actions} x {game.outcomes}" + ", interpreted" * (not compiles)
            yield versus(f"`{name}`", ours) | {"Game": shape}
