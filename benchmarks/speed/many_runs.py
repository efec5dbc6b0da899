"""Many compiled runs on one core, against the release, which plays them one after another.

As a script, it prints the rates of whichever verigame is on the path.
"""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import ROOT, timed, versus

RELEASE = "588174b"
RUNS, STAGES = 64, 160_000
TARGETS = {4: 3, 9: 2.5}


def rates(seed):
    """For each piece of work, its name, its target and its stages a CPU second."""
    import verigame as vg

    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    rng = np.random.default_rng(seed)
    for size, target in TARGETS.items():
        game, arms = vg.Game(rng.random((size, size))), vg.Bandit(rng.random(size))
        nature = vg.Iid(np.ones(size) / size)
        for name, play in {
            "`simulate`, `RegretMatching`": partial(vg.simulate, game, vg.RegretMatching(), nature),
            "`simulate`, `Hedge`": partial(vg.simulate, game, vg.Hedge(), nature),
            "`self_play`, `RegretMatching`": partial(vg.self_play, game, vg.RegretMatching(True)),
            "`Bandit`, `Exp3`": partial(arms.play, vg.Exp3()),
        }.items():
            work = partial(play, runs=RUNS, stages=STAGES)
            seconds = min(timed(work)[1] for _ in range(3))  # The first call compiles.
            yield f"{name}, {RUNS} runs, {size} actions", target, RUNS * STAGES / seconds


def _rates_of(folder, seed):
    line, variables = [sys.executable, __file__, str(seed)], {"PYTHONPATH": str(folder)}
    return json.loads(subprocess.check_output(line, env=os.environ | variables))


def lanes(rng):
    seed = rng.integers(10**6)
    with TemporaryDirectory() as folder:
        archive = Path(folder, "release.tar")
        line = "git", "archive", "--output", archive, RELEASE, "verigame"
        if not shutil.which("git") or subprocess.run(line, cwd=ROOT).returncode:
            yield {"Work": f"Commit {RELEASE}", "Result": "skipped: not in this clone"}
            return
        shutil.unpack_archive(archive, folder)
        both = _rates_of(ROOT, seed), _rates_of(folder, seed)
    for (work, target, ours), (*_, theirs) in zip(*both, strict=True):
        yield versus(work, ours, "release", theirs, target)


if __name__ == "__main__":
    print(json.dumps(list(rates(int(sys.argv[1])))))
