"""The section on `Laguerre` in games whose complex is too large to list."""

import os
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np
from harness import figure, timed, within

import verigame as vg
from verigame.analysis import Flags

MARKS = np.array([10**4, 10**5, 10**6])


def regrets(game, nature, runs):
    run = vg.simulate(game, vg.Laguerre(), nature, stages=10**6, runs=runs, checkpoints=MARKS)
    return run.internal_regret.mean(axis=0), run.swap_regret.mean(axis=0)


def laguerre(rng):
    """Nature draws from the worst law with a random flag, so no mean regret is negative."""
    with TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:  # The first game compiles.
        for shape, _ in product([(12, 16), (8, 12)], range(4)):
            game = vg.Game(rng.integers(-9, 10, shape), rng.integers(2, size=shape))
            shares = rng.multinomial(1000, rng.dirichlet(np.ones(game.outcomes)))
            flag = game.flag([f"{share}/1000" for share in shares])
            nature = vg.Iid(Flags(game).best(flag).outcome)
            seconds = timed(regrets, game, nature, 1)[1]
            row = within(f"{shape[0]} x {shape[1]}", True, seconds, target=60)
            for name, means in zip(("By type", "Summed"), regrets(game, nature, 20), strict=True):
                row[name] = ", ".join(map(figure, means))
                row[f"{name}: exponent"] = f"{np.polyfit(np.log(MARKS), np.log(means), 1)[0]:.2f}"
            yield row
