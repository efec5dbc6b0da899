"""Work that the checkout and the release both accept: python probes.py NAME SEED

It prints, as JSON, the stages a CPU second of whichever verigame is on the path.
"""

import json
import os
import re
import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from harness import rate, timed

import verigame as vg


class Idle:
    def __init__(self, setting):
        self.x = np.full(setting.actions, 1 / setting.actions)

    def mix(self):
        return self.x

    def observe(self, action, seen):
        pass


class Matching:
    def __init__(self, setting):
        self.regrets = np.zeros(setting.actions)

    def mix(self):
        total = (plus := np.maximum(self.regrets, 0)).sum()
        self.x = plus / total if total else np.full(len(plus), 1 / len(plus))
        return self.x

    def observe(self, action, payoffs):
        self.regrets += payoffs - self.x @ payoffs


class Exp3:
    guarantee = vg.BanditRegret(lambda n, s: 2 * (s.actions * np.log(s.actions) / n) ** 0.5)

    def __init__(self, setting):
        self.losses, self.stage = np.zeros(setting.actions), 1
        self.scale = np.log(setting.actions) / setting.actions

    def mix(self):
        weights = np.exp((self.scale / self.stage) ** 0.5 * (self.losses.min() - self.losses))
        self.x = weights / weights.sum()
        return self.x

    def observe(self, action, reward):
        self.losses[action] += (1 - reward) / self.x[action]
        self.stage += 1


def play(game, strategy, stages):
    vg.simulate(game, strategy, vg.Iid(vg.Law.uniform(game.outcomes)), stages=stages)


def approaching(rng):
    cells = rng.random((10, 10, 3))
    return vg.Game(cells - cells.swapaxes(0, 1)), vg.Blackwell(vg.Point([0] * 3))


def compiled(rng):
    cases = [(vg.Game(rng.random((k, k))), vg.RegretMatching()) for k in (3, 10, 100)]
    cases += [(cases[1][0], vg.Hedge()), (cases[1][0], vg.strategies.Exp3()), approaching(rng)]
    for game, strategy in cases:
        name = f"`{type(strategy).__name__}`, {game.actions} actions"
        yield name, rate(partial(play, game, strategy))


def first_run(rng):
    with TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:  # numba is not yet imported.
        seconds = timed(play, *approaching(rng), 10**5)[1]
    yield "The first 100,000 stages of `Blackwell`, from an empty cache", 10**5 / seconds


def simulated(rng):
    game = vg.Game(rng.random((3, 3)))
    yield "`simulate`, a plain learner that does nothing", rate(partial(play, game, Idle))


def checked(rng):
    """The two searches play different numbers of stages, which their reports give."""
    for name, make, guarantee, stages in (
        ("a plain learner that does nothing", Idle, vg.ExternalRegret(lambda n, s: 2), 10**5),
        ("regret matching in numpy", Matching, vg.RegretMatching().guarantee, 10**5),
        ("Exp3 in numpy, `stages=10_000`", Exp3, Exp3.guarantee, 10**4),
    ):
        run = partial(vg.check, make, guarantee, seed=int(rng.integers(10**6)))
        run(stages=10, examples=1)  # This imports what the search needs.
        report, seconds = timed(partial(run, stages=stages))
        yield f"`check`, {name}", stages_played(str(report)) / seconds


def stages_played(report):
    return int(re.search(r"in all ([\d,]+) stages", report)[1].replace(",", ""))


def check_command(rng):
    """The whole command, with its start-up, on every core. This rate alone is by the clock."""
    environment = {name: value for name, value in os.environ.items() if "LOKY" not in name}
    for name, learner in {
        "regret matching": (f"{__file__}:Matching", "--guarantee", "RegretMatching"),
        "Exp3": (f"{__file__}:Exp3",),
    }.items():
        words = *learner, "--seed", str(rng.integers(10**6))
        line = sys.executable, "-P", "-m", "verigame", "check", *words
        run = partial(subprocess.check_output, line, env=environment, text=True)
        report, seconds = timed(run, clock=perf_counter)
        yield f"The command `check` on all cores, {name} in numpy", stages_played(report) / seconds


def many_runs(rng, runs=64, stages=160_000):
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for size in 4, 9:
        game, arms = vg.Game(rng.random((size, size))), vg.Bandit(rng.random(size))
        nature = vg.Iid(np.ones(size) / size)
        for name, play in {
            "`simulate`, `RegretMatching`": partial(vg.simulate, game, vg.RegretMatching(), nature),
            "`simulate`, `Hedge`": partial(vg.simulate, game, vg.Hedge(), nature),
            "`self_play`, `RegretMatching`": partial(vg.self_play, game, vg.RegretMatching(True)),
            "`Bandit`, `Exp3`": partial(arms.play, vg.Exp3()),
        }.items():
            work = partial(play, runs=runs, stages=stages)
            seconds = min(timed(work)[1] for _ in range(3))  # The first call compiles.
            yield f"{name}, {size} actions", runs * stages / seconds


if __name__ == "__main__":
    print(json.dumps(dict(globals()[sys.argv[1]](np.random.default_rng(int(sys.argv[2]))))))
