"""The section on `Laguerre` in games whose complex is too large to list."""

import os
from tempfile import TemporaryDirectory

import numpy as np
from harness import figure, timed, within

import verigame as vg
from verigame.analysis import Flags

MARKS = np.array([10**4, 10**5, 10**6])
GAMES, RUNS = 20, 8


def regrets(game, nature, runs):
    run = vg.simulate(game, vg.Laguerre(), nature, stages=10**6, runs=runs, checkpoints=MARKS)
    return run.internal_regret.mean(axis=0)


def exponent(means):
    return np.polyfit(np.log(MARKS), np.log(means), 1)[0]


def measured(rng, shape):
    """Nature draws from the worst law with a random flag, so no mean regret is negative."""
    game = vg.Game(rng.integers(-9, 10, shape), rng.integers(2, size=shape))
    shares = rng.multinomial(1000, rng.dirichlet(np.ones(game.outcomes)))
    nature = vg.Iid(Flags(game).best(game.flag([f"{share}/1000" for share in shares])).outcome)
    return timed(regrets, game, nature, 1)[1], regrets(game, nature, RUNS)


def laguerre(rng):
    with TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:  # The first game compiles.
        for shape in (12, 16), (8, 12):
            seconds, games = zip(*(measured(rng, shape) for _ in range(GAMES)), strict=True)
            row = within(f"{shape[0]} x {shape[1]}", True, max(seconds), target=60)
            for name, means in ("Mean", np.mean(games, axis=0)), ("Worst", np.max(games, axis=0)):
                row[name] = f"{', '.join(map(figure, means))}: exponent {exponent(means):.2f}"
            yield row | {"Slow games": f"{sum(exponent(g) > -1 / 4 for g in games)} of {GAMES}"}
