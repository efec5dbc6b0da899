"""Sections that time this checkout against the release, each in processes of its own."""

import compileall
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import ROOT, command, figure, judged, versus

RELEASE = "588174b"
NO_HISTORY = {"Work": f"Commit {RELEASE}", "Result": "skipped: not in this clone"}
ONE_CORE = {"LOKY_MAX_CPU_COUNT": "1", "POLARS_MAX_THREADS": "1"}
ROWS = 2 * 10**6

scratch = TemporaryDirectory()


def installed():
    """The environments of the checkout and of the release, or None if git does not have it.

    Both are fresh copies, with their bytecode and an empty compile cache.
    """
    ours, theirs, archive = (Path(scratch.name, name) for name in ("ours", "theirs", "theirs.tar"))
    line = "git", "archive", "--output", archive, RELEASE, "verigame"
    if not shutil.which("git") or subprocess.run(line, cwd=ROOT).returncode:
        return None
    shutil.unpack_archive(archive, theirs)
    shutil.copytree(ROOT / "verigame", ours / "verigame", ignore=lambda *_: ["__pycache__"])
    compileall.compile_dir(scratch.name, quiet=2)
    return [{"PYTHONPATH": str(at), "NUMBA_CACHE_DIR": str(at / "cache")} for at in (ours, theirs)]


def probe(name, seed, variables):
    line = sys.executable, Path(__file__).with_name("probes.py"), name, str(seed)
    return json.loads(subprocess.check_output(line, env=os.environ | ONE_CORE | variables))


def verigame(variables, *words, clock=False):
    """-P keeps the checkout, which is the current folder, off the path."""
    return command("-P", "-m", "verigame", *words, clock=clock, **variables)


def release(rng):
    if not (both := installed()):
        yield NO_HISTORY
        return
    seed = rng.integers(10**6)
    for name, target, turns in (
        ("first_run", 1, 2),
        ("compiled", 1, 2),
        ("simulated", 4, 2),
        ("checked", 3, 1),
        ("check_command", 3, 2),
    ):
        rates = [probe(name, seed, variables) for variables in both * turns]
        for work in rates[0]:
            ours, theirs = (max(own[work] for own in rates[k::2]) for k in (0, 1))
            yield versus(work, ours, "release", theirs, target)
    yield from audits(rng, both)


def lanes(rng):
    if not (both := installed()):
        yield NO_HISTORY
        return
    seed = rng.integers(10**6)
    ours, theirs = (probe("many_runs", seed, variables) for variables in both)
    for work in ours:
        yield versus(work, ours[work], "release", theirs[work], 3 if "4 actions" in work else 2.5)


def audits(rng, both):
    """The forecasts are a little high, since a suspect log is also searched for its events."""
    log, p = Path(scratch.name, "log.csv"), rng.random(ROWS)
    words = "audit", log, *["--forecast", "p", "--outcome", "y", "--order", "time"]
    for name, times in {
        "3,000 days": np.datetime64("2015-01-01") + rng.integers(3000, size=ROWS),
        "timestamps": np.datetime64("2015-01-01T00:00:00") + rng.integers(10**8, size=ROWS),
        "row numbers": np.arange(ROWS),
    }.items():
        columns = times.astype(str), rng.integers(20, size=ROWS), p, rng.random(ROWS) < 0.99 * p
        lines = map("{},m{},{:.6f},{:d}\n".format, *(column.tolist() for column in columns))
        log.write_text("time,model,p,y\n" + "".join(lines))
        runs = np.array([verigame(variables | ONE_CORE, *words) for variables in both * 3])
        (_, ours, peak), (_, theirs, allowed) = runs[::2].min(axis=0), runs[1::2].min(axis=0)
        row = versus(f"`audit --order`, {name}", ROWS / ours, "release", ROWS / theirs)
        row["Peak MB"] = f"{figure(peak)}, against {figure(allowed)}"
        yield row | judged(3, theirs >= 3 * ours and peak <= allowed, runs[:, 0].all())


def release_verify(rng):
    if not (both := installed()):
        yield NO_HISTORY
        return
    words = "verify", "--seed", rng.integers(10**6)
    for name in "cold", "warm":
        (right, ours, _), (sound, theirs, _) = (verigame(own, *words, clock=True) for own in both)
        row = {"Work": f"`verify`, {name}", "Seconds": figure(ours)}
        row |= {"Against": f"release, {figure(theirs)}", "Ratio": figure(ours / theirs)}
        yield row | judged("at most 1.5", ours <= 1.5 * theirs, right and sound)
