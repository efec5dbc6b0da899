"""Sections on exact answers, `check`, the command line and long runs."""

import signal
import sys
from collections import Counter
from fractions import Fraction
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from harness import ROOT, command, figure, judged, peer, rate, timed, versus, within

import verigame as vg
from verigame.analysis.certificates import certificate
from verigame.analysis.signals.arrangements import refine
from verigame.analysis.signals.observability import classify
from verigame.analysis.signals.responses import response_complex
from verigame.play import parallel

verigame = partial(command, "-m", "verigame")
scratch = TemporaryDirectory()


def cddlib_value(payoffs):
    """Maximise v under v ≤ ρ(x,j), x ≥ 0 and Σ x = 1. A row (b, a) means b + a·(x, v) ≥ 0."""
    import cdd.gmp

    size, rows = len(payoffs), [[0, *column, -1] for column in payoffs.T.tolist()]
    rows += [*np.eye(size, size + 2, 1, dtype=int).tolist(), [-1, *[1] * size, 0]]
    goal = {"obj_type": cdd.LPObjType.MAX, "obj_func": [0] * (size + 1) + [1]}
    kind = cdd.RepType.INEQUALITY
    matrix = cdd.gmp.matrix_from_array(rows, lin_set={len(rows) - 1}, rep_type=kind, **goal)
    cdd.gmp.linprog_solve(program := cdd.gmp.linprog_from_matrix(matrix))
    return program.obj_value


def decisions(game):
    """Whether each is right, and its time, for z ≤ (c, c, c) at 1% on each side of the boundary."""

    def verdict(c, **options):
        decision = vg.decide(game, vg.Polyhedron(np.eye(3, dtype=int), [c] * 3), **options)
        decided = decision.approachable is not None and vg.recheck(certificate(game, decision))
        return decision.approachable if decided else None

    low, high = Fraction(0), Fraction(1000)
    while high - low > 1:
        middle = (low + high) / 2
        low, high = (low, middle) if verdict(middle, time_limit=2) else (middle, high)
    for c, expected in (low + 10, True), (high - 10, False):
        answer, seconds = timed(verdict, c)
        yield answer is expected, seconds


def exact(rng):
    def signalled(rng):
        return vg.Game(rng.integers(-9, 10, (5, 8)), rng.integers(0, 2, (5, 8)))

    u = rng.integers(-100, 101, (60, 60))
    ours = rate(lambda n: [vg.value(u) for _ in range(n)], 1)
    theirs = peer("cdd", lambda n: [cddlib_value(u) for _ in range(n)], 1)
    right = not theirs or cddlib_value(u) == vg.value(u).value
    yield versus("Value, 60 x 60", ours, "pycddlib", theirs, 10, right)
    for shape, rows in ((12, 10), 0), ((4, 5), 2), ((4, 5), 3):
        labels = rng.integers(2, size=(10, *shape)) * (np.arange(shape[0]) < rows)[:, None]
        games = (vg.Game(rng.integers(1001, size=(*shape, 3)), l if rows else None) for l in labels)
        right, times = np.transpose([result for game in games for result in decisions(game)])
        name = f"Decide and recheck, {shape[0]} x {shape[1]}" + f", {rows} signalling" * (rows > 0)
        yield within(f"{name}: slowest of 20", right.all(), times.max(), target=10)
    found, times = zip(*(timed(response_complex, signalled(rng)) for _ in range(20)), strict=True)
    name = f"Complex, 5 x 8, up to {max(map(len, found))} cells: slowest of 20"
    yield within(name, True, max(times), target=10)
    (pieces, _), seconds = timed(refine, response_complex(signalled(np.random.default_rng(4))))
    yield within(f"Arrangement of one fixed 5 x 8 game, {len(pieces):,} cells", True, seconds)
    yield within("Class of a 60 x 60 bandit game", True, timed(classify, vg.Game(u % 9, u % 9))[1])


def check(rng):
    sys.path.append(str(ROOT / "tests"))
    run, theorems = partial(vg.check, seed=int(rng.integers(10**6))), import_module("theorems")
    cases = [
        *((*pair, {}) for pair in import_module("zoo").CORRECT.values()),
        *theorems.CORRECT.values(),
    ]
    for kind, bandit, target in ("with full information", False, 5), ("for bandits", True, 30):
        own = [case for case in cases if case[1].feedback.depends_on_draw == bandit]
        reports, times = zip(
            *(timed(partial(run, m, g, **more)) for m, g, more in own), strict=True
        )
        name = f"Median of {len(own)} plain learners {kind}"
        yield within(name, all(reports), np.median(times), target=target)
        yield within("The slowest", all(reports), max(times))
    faults = theorems.FAULTY.values()
    reports, times = zip(*(timed(partial(run, m, g, **more)) for m, g, more in faults), strict=True)
    caught = all(report.verdict == "bound-broken" for report in reports)
    yield within(f"Median of {len(faults)} faulty learners", caught, np.median(times))
    yield within("`RegretMatching`", *timed(run, vg.RegretMatching()))


def prove(rng):
    sys.path.append(str(ROOT / "tests"))
    written, seed = import_module("written"), int(rng.integers(10**6))
    for name, learners in ("known", written.CORRECT), ("new", written.NEW):
        runs = (
            partial(
                vg.prove,
                make,
                vg.ExternalRegret(bound),
                invariant=next(iter(hint), None),
                seed=seed,
            )
            for make, bound, *hint in learners.values()
        )
        reports, times = zip(*map(timed, runs), strict=True)
        yield within(
            f"Median of {len(times)} {name} algorithms", all(reports), np.median(times), target=10
        )
        yield within("The slowest", all(reports), max(times))


def commands(rng):
    proof, game = Path(scratch.name, "proof.json"), "rock-paper-scissors"
    yield within("`import verigame`", *command("-c", "import verigame"), target=1)
    yield within("`--help`", *verigame("--help"), target=1)
    yield within("`solve`, 3 x 3", *verigame("solve", game, "--certificate", proof), target=1)
    yield within("`recheck`", *verigame("recheck", proof), target=1)
    for n in 1000, 10**7:
        twice = [verigame("simulate", game, "--strategy", "hedge", "--stages", n) for _ in range(2)]
        yield within(f"`simulate`, {n:,} stages", *twice[1])


def audit(rng):
    log, p = Path(scratch.name, "log.csv"), rng.random(size := 10**6)
    days = (np.datetime64("2015-01-01") + rng.integers(3000, size=size)).astype(str)
    columns = days, rng.integers(20, size=size), p, rng.random(size) < p
    lines = "".join(map("{},m{},{:.6f},{:d}\n".format, *(c.tolist() for c in columns)))
    for millions in 1, 10:
        log.write_text("day,model,p,y\n" + lines * millions)
        for name, more in ("", ""), (", `--by` and `--order`", "--by model --order day"):
            result = verigame("audit", log, *f"--forecast p --outcome y {more}".split())
            yield within(f"{millions} million rows{name}", *result, target=5 * millions)


def scale(rng):
    class Plain:
        def __init__(self, setting):
            self.gains = np.zeros(setting.actions)

        def mix(self):
            return (weights := np.exp(self.gains - self.gains.max())) / weights.sum()

        def observe(self, action, payoffs):
            self.gains += payoffs / 100

    def on(cores, play, processes):
        parallel.cores = lambda: cores
        return timed(partial(play, workers=cores if processes else None), clock=perf_counter)[1]

    game, nature = vg.Game(rng.random((10, 10))), vg.Iid([0.1] * 10)
    play = partial(vg.simulate, game, nature=nature)
    for name, work, stages, tries in (
        ("`simulate`", partial(play, vg.Hedge()), 200_000, 3),
        ("`self_play`", partial(vg.self_play, game, vg.Hedge()), 100_000, 3),
        ("A plain learner", partial(play, Plain), 75_000, 1),
    ):
        many = partial(work, stages=stages, runs=64)
        plain = "plain" in name
        one, two = (64 * stages / min(on(k, many, plain) for _ in range(tries)) for k in (1, 2))
        yield versus(f"{name}, 64 runs on two cores", two, "one core", one, 1.8)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(1)
    began = perf_counter()
    try:
        play(vg.Hedge(), stages=10**9, runs=4)
    except KeyboardInterrupt:
        yield within("Ctrl-C on two threads", True, perf_counter() - began - 1, target=1)
    script = """import sys, verigame as vg; rule = vg.strategies.Narendra(p=0.1)
run = vg.simulate(vg.Game([[0], [0]]), rule, vg.Iid([1]), stages=int(sys.argv[1]))
assert abs(run.row_frequencies[0, -1, 0] / 0.1 - 1) < 1e-10"""
    _, (right, *short), (accurate, *long) = (command("-c", script, 10**k) for k in (6, 6, 9))
    yield within("10^6 stages, sums right to 10 digits", right, *short)
    flat = judged(f"{figure(1.05 * short[1])} MB", long[1] <= 1.05 * short[1], accurate)
    yield within("10^9 stages, sums right to 10 digits", accurate, *long) | flat


def verify(rng):
    result = (run := partial(verigame, "verify", "--seed", rng.integers(10**6), clock=True))()
    yield within("`verify`, warm", *(result if result[1] <= 60 else run()), target=60)


def cold(rng):
    run = partial(command, "-m", clock=True)
    yield within("`verify`", *run("verigame", "verify", NUMBA_CACHE_DIR=scratch.name), target=180)
    result = run("pytest", "-n", "auto", NUMBA_CACHE_DIR=f"{scratch.name}/tests")
    yield within("`pytest -n auto`, without installing", *result, target=360)


def power(rng):
    """The share of 2,000 logs that the audit rejects at level 0.05, for true probabilities q."""
    for name, forecast in {
        "Calibrated: q": lambda q: q,
        "Overconfident: the odds of q, squared": lambda q: q**2 / (q**2 + (1 - q) ** 2),
        "Timid: 0.25 + q/2": lambda q: 0.25 + q / 2,
        "Biased: q + 0.05": lambda q: q + 0.05,
        "Biased: q + 0.12, at most 0.99": lambda q: np.minimum(q + 0.12, 0.99),
    }.items():
        row = {"Forecast": name}
        for n in 100, 300, 1000, 1500, 3000:
            truths = rng.uniform(0.05, 0.95, (2000, n))
            rejected = [vg.audit(forecast(q), rng.random(n) < q).rejected for q in truths]
            row[f"{n:,} rows"] = f"{np.mean(rejected):.1%}"
        yield row


def level(rng):
    """The share of 500 calibrated logs of 200 events that the audit rejects at level 0.05.

    Each forecaster rounds the true chance to the middle of a cell of a grid of their own.
    """
    for forecasters, by_outcome in product((1, 2, 5, 35), (False, True)):
        (day, model), rejected = np.divmod(np.arange(200 * forecasters), forecasters), Counter()
        for chance, luck in rng.random((500, 2, 200))[..., day]:
            p, y = (np.floor(chance * (5 + model)) + 0.5) / (5 + model), luck < chance
            rows = np.argsort(y, kind="stable") if by_outcome else slice(None)
            log = {"day": day[rows], "model": model[rows], "p": p[rows], "y": y[rows]}
            for name, options in {
                "No option": {},
                "`--event`": {"event": "day"},
                "`--order`": {"order": "day"},
                "`--by`": {"by": "model"},
                "`--by --order`": {"by": "model", "order": "day"},
            }.items():
                rejected[name] += vg.audit("p", "y", log, **options).rejected
        row = {"Forecasters": forecasters, "Sorted by": "outcome" if by_outcome else "time"}
        yield row | {name: f"{count / 500:.1%}" for name, count in rejected.items()}
