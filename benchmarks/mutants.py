"""How many faults are noticed: python benchmarks/mutants.py [--verify] FOLDER SEED COUNT [INDEX...]

Draws COUNT mutants of the strategies and the analysis, and tries the tests on each (or on those at
the given indices) on a copy of HEAD in FOLDER, which later runs reuse. With --verify, it draws from
the strategies for signals, calibration and approachability, and tries only the checks of `verify`,
on the mutants that change play. It needs `coverage` and `fork`. mutation.md gives the method.
"""

import ast
import copy
import gc
import json
import math
import os
import random
import resource
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import cache_from_source
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import coverage
import numpy as np
import pytest
from hypothesis.internal.conjecture.shrinker import Shrinker

PACKAGES = "verigame/strategies", "verigame/analysis"
LEARNING = [f"verigame/strategies/{kind}" for kind in ("signals", "calibration", "approachability")]
LIBRARIES = "flint matplotlib.pyplot numba.typed ot pandas scipy.optimize scipy.stats sympy typer"
# These compare text, or work in other processes: neither says what a mutant does.
LEFT_OUT = "pages_are_current", "flipped_signs", "typing", "docs", "layers"
PYTEST = ["-q", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", "-p", "no:xdist"]
BUDGET = float(os.environ.get("BUDGET", 25))
"""The tests of one mutant took at most so many CPU seconds in all on the original."""
PATIENCE = 20
"""The CPU seconds after which one test has timed out."""

OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
}
PAIRS = "min max", "minimum maximum", "argmin argmax", "any all", "floor ceil", "zeros ones"
NAMES = {a: b for pair in map(str.split, PAIRS) for a, b in (pair, pair[::-1])}


@dataclass(frozen=True)
class Mutant:
    file: Path
    old: Any
    new: ast.AST

    def source(self) -> bytes:
        """The file with this one change, and every other line where it was."""
        old, lines = self.old, self.file.read_bytes().splitlines(keepends=True)
        text = ast.unparse(self.new) + "\n" * (old.end_lineno - old.lineno)
        before = [*lines[: old.lineno - 1], lines[old.lineno - 1][: old.col_offset]]
        after = [lines[old.end_lineno - 1][old.end_col_offset :], *lines[old.end_lineno :]]
        text = f"({text})" if isinstance(old, ast.expr) else text
        return b"".join([*before, text.encode(), *after])

    @contextmanager
    def applied(self) -> Iterator[None]:
        def write(source: bytes) -> None:
            self.file.write_bytes(source)
            Path(cache_from_source(self.file)).unlink(missing_ok=True)

        original = self.file.read_bytes()
        try:
            write(self.source())
            yield
        finally:
            write(original)

    def __str__(self) -> str:
        place = f"{self.file}:{self.old.lineno}:{self.old.col_offset}"
        return f"{place}  {ast.unparse(self.old)}  ->  {ast.unparse(self.new)}"


def variants(node: ast.AST) -> Iterator[ast.AST]:
    def having(**fields: object) -> ast.AST:
        changed = copy.copy(node)
        vars(changed).update(fields)
        return changed

    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op):
            yield from (having(op=other()) for other in OPERATORS.get(type(op), []))
        case ast.Compare(ops=ops):
            for i, op in enumerate(ops):
                for other in OPERATORS.get(type(op), []):
                    yield having(ops=[*ops[:i], other(), *ops[i + 1 :]])
        case ast.UnaryOp(operand=operand) | ast.Call(func=ast.Name(id="abs"), args=[operand]):
            yield operand
        case ast.Constant(value=bool(value)):
            yield having(value=not value)
        case ast.Constant(value=int(value)):
            yield having(value=value + 1)
        case ast.Constant(value=float(value)):
            yield having(value=2 * value or 1.0)
        case ast.Name(id=name) if name in NAMES and isinstance(node.ctx, ast.Load):
            yield having(id=NAMES[name])
        case ast.Attribute(attr=name) if name in NAMES:
            yield having(attr=NAMES[name])


def computing(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes below this one, without messages, annotations and decorators."""
    printing = isinstance(node, ast.FunctionDef) and node.name in ("__repr__", "__str__")
    if printing or isinstance(node, ast.Raise | ast.JoinedStr):
        return
    yield node
    for field, value in ast.iter_fields(node):
        if field not in ("annotation", "returns", "decorator_list"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from computing(child)


def sources(packages: Iterable[str]) -> list[Path]:
    return sorted(file for package in packages for file in Path(package).rglob("*.py"))


def population(files: list[Path]) -> list[Mutant]:
    nodes = ((file, node) for file in files for node in computing(ast.parse(file.read_bytes())))
    return [Mutant(file, node, new) for file, node in nodes for new in variants(node)]


def apart(job: Callable[[], object], seconds: float) -> Any:
    """The result of a job in a silent child with limits on CPU time and memory, or its signal."""
    context = get_context("fork")
    results = context.SimpleQueue()

    def child() -> None:
        for stream in 1, 2:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
        signal.setitimer(signal.ITIMER_PROF, seconds)
        results.put(job())

    process = context.Process(target=child)
    process.start()
    process.join()
    return signal.Signals(-process.exitcode) if results.empty() else results.get()


@contextmanager
def tracing() -> Iterator[list[Any]]:
    """Fills the list with the cost of the block, and with the lines that it reaches by file."""
    tracer = coverage.Coverage(data_file=None, include=[f"{p}/*" for p in PACKAGES])
    reach, start = list[Any](), time.process_time()
    with tracer.collect():
        yield reach
    cost, data = time.process_time() - start, tracer.get_data()
    lines = {os.path.relpath(file): data.lines(file) for file in data.measured_files()}
    reach += cost, {file: seen for file, seen in lines.items() if seen}


class Survey:
    """A pytest plugin that adds to `known` each new test's cost and the lines that it reaches."""

    def __init__(self, known: dict[str, Any]) -> None:
        self.known, self.failed = known, set[str]()

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        present = {item.nodeid: item for item in items}
        self.known = {test: seen for test, seen in self.known.items() if test in present}
        items[:] = [item for test, item in present.items() if test not in self.known]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Any:
        with tracing() as reach:
            result = yield
        if item.nodeid not in self.failed:
            self.known[item.nodeid] = reach
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            self.failed.add(report.nodeid)

    def run(self) -> list[str]:
        ignored = [f"--ignore-glob=*/test_{name}.py" for name in LEFT_OUT]
        if pytest.main([*PYTEST, *ignored], [self]) == pytest.ExitCode.INTERRUPTED:
            return ["the collection"]
        Path("reach.json").write_text(json.dumps(self.known))
        return sorted(self.failed)


def relevant(mutant: Mutant, known: dict[str, Any], budget: float) -> list[str]:
    """The tests that reach the line, then those nearest to it, since compiled code leaves no
    trace; among equals the cheapest first."""

    def rank(test: str) -> float:
        cost, lines = known[test]
        gap = min(abs(line - mutant.old.lineno) for line in lines[str(mutant.file)])
        return (cost + 0.05) * (1 + 3 * min(gap, 10))

    tests = sorted((test for test in known if str(mutant.file) in known[test][1]), key=rank)
    # Beside them may be tests that read a default or a constant, and so run no line.
    files = {test.partition("::")[0] for test in tests} | {"tests/test_parameters.py"}
    tests += [test for test in known if not known[test][1] and test.partition("::")[0] in files]
    chosen, spent = [], 0.0
    for test in tests:
        if spent + known[test][0] <= budget:
            chosen.append(test)
            spent += known[test][0]
    return chosen


def first_failure(tests: list[str]) -> str | None:
    failed = []

    class Watch:
        def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
            found = {item.nodeid: item for item in items}
            items[:] = [found[test] for test in tests if test in found]

        def pytest_runtest_setup(self) -> None:
            signal.setitimer(signal.ITIMER_PROF, PATIENCE)

        def pytest_runtest_logreport(self, report: Any) -> None:
            if report.failed:
                failed.append(report.nodeid)

        pytest_collectreport = pytest_runtest_logreport

    files = dict.fromkeys(test.partition("::")[0] for test in tests)
    status = pytest.main([*PYTEST, "-x", *files], [Watch()])
    return (
        "tests/conftest.py" if status == pytest.ExitCode.USAGE_ERROR else next(iter(failed), None)
    )


def trial(known: dict[str, Any], mutant: Mutant) -> tuple[str, str]:
    """The verdict of the tests, and its cause. A test kills only if it passes on the original."""
    tests = relevant(mutant, known, BUDGET)
    with mutant.applied():
        batches = filter(None, (tests[:12], tests[12:]))  # Collecting every file is slow.
        cause = apart(lambda: next(filter(None, map(first_failure, batches)), None), PATIENCE)
    if isinstance(cause, str) and apart(lambda: first_failure([cause]), PATIENCE):
        return "unsure", cause
    return verdict_of(cause, tests)


def verdict_of(cause: str | signal.Signals | None, tried: list[str]) -> tuple[str, str]:
    if isinstance(cause, signal.Signals):
        return "timed-out" if cause == signal.SIGPROF else "crashed", cause.name
    return ("killed", cause) if cause else ("survived", f"{len(tried)} tried")


def survey_claims() -> list[str]:
    """Record the plays, and the reach of each play and each new check. Returns those that fail."""
    from repertoire import plays

    from verigame.claims.catalogue import discover

    checks = {check for claim in discover() for check in claim.all_checks if check.kind != "proof"}
    known, seen, failed, played = read("checks.json"), {}, [], {}
    for name, play in plays().items():
        with tracing() as reach:
            mixes = np.asarray(play()).tolist()
        played[name] = mixes, list(reach[1])
    for check in sorted(checks, key=lambda check: check.name):
        if (name := "::".join(check.name.rsplit(".", 1))) not in known:
            with tracing() as known[name]:
                failed += [name] * (not check.run().passed)
        seen[name] = known[name]
    Path("checks.json").write_text(json.dumps({k: v for k, v in seen.items() if k not in failed}))
    Path("plays.json").write_text(json.dumps(played))
    return failed


def changed_play(file: Path, played: dict[str, Any]) -> str | None:
    """How the first play that reaches `file` and is not as recorded differs."""
    try:
        for name, play in import_module("repertoire").plays().items():
            mixes, files = played[name]
            if str(file) in files and not np.allclose(play(), mixes, 0, 1e-7):
                return "other mixes"
    except Exception:
        return "an error"
    return None


def first_failed_check(names: list[str]) -> str | None:
    for name in names:
        signal.setitimer(signal.ITIMER_PROF, PATIENCE)
        module, _, attribute = name.partition("::")
        try:
            found = getattr(import_module(module), attribute)
        except Exception:
            return f"importing {module}"
        if not getattr(found, "witness", found).run().passed:
            return name.removeprefix("verigame.thesis.")
    return None


def trial_by_claims(
    known: dict[str, Any], played: dict[str, Any], mutant: Mutant
) -> tuple[str, str]:
    """The verdict of every check that reaches the mutant's file, if the mutant changes play."""
    checks = relevant(mutant, {k: reach for k, reach in known.items() if reach[1]}, math.inf)
    with mutant.applied():
        if not (change := apart(partial(changed_play, mutant.file, played), PATIENCE)):
            return "same-play", ""
        verdict, cause = verdict_of(apart(partial(first_failed_check, checks), PATIENCE), checks)
    return f"{verdict} ({change if isinstance(change, str) else 'no end'})", cause


def read(name: str) -> dict[str, Any]:
    return json.loads(Path(name).read_text()) if Path(name).exists() else {}


def main(folder: Path, seed: int, count: int, *indices: int, claims: bool) -> None:
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", "HEAD"], cwd=Path(__file__).parents[1])
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    os.chdir(folder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a mutant is taken back.
    sys.dont_write_bytecode = False
    os.environ["PYTHONPATH"] = os.getcwd()
    sys.path[:1] = os.getcwd(), os.path.abspath("benchmarks")
    os.environ.update(OPENBLAS_NUM_THREADS="1", LOKY_MAX_CPU_COUNT="1", MPLBACKEND="agg")
    os.environ["NUMBA_CACHE_DIR"] = os.path.abspath("compiled")
    for library in LIBRARIES.split():  # Once, for all the children.
        import_module(library)
    import_module("numba").njit(lambda: 0)()
    time.perf_counter = time.process_time  # What gets compiled must not depend on the load.
    Shrinker.shrink = lambda self: None  # Any counterexample will do.
    gc.freeze()  # Or each child spends most of its time sweeping these libraries.

    survey = survey_claims if claims else Survey(read("reach.json")).run
    print("Not passing on the original, so left out:", apart(survey, 3600))
    if claims:
        judge = partial(trial_by_claims, read("checks.json"), played := read("plays.json"))
        reached = {Path(file) for _, files in played.values() for file in files}
        files = [file for file in sources(LEARNING) if file in reached]
        unplayed = (str(file) for file in sources(LEARNING) if file not in reached)
        print("In no play, so left out:", [file for file in unplayed if "__init__" not in file])
    else:
        judge, files = partial(trial, read("reach.json")), sources(PACKAGES)
    mutants, verdicts = population(files), Counter[str]()
    random.Random(seed).shuffle(mutants)
    gc.freeze()
    for index in indices or range(count):
        start = sum(os.times()[:4])
        invalid = ast.unparse(mutants[index].new).endswith("setting.ones")
        verdict, cause = ("invalid", "no such method") if invalid else judge(mutants[index])
        verdicts[verdict] += 1
        spent = sum(os.times()[:4]) - start
        print(f"{index} {verdict} {spent:.0f}s  {mutants[index]}  [{cause:.99}]", flush=True)
    print(f"Of {len(mutants)} possible mutants:", dict(verdicts))


if __name__ == "__main__":
    if len(words := [word for word in sys.argv[1:] if word != "--verify"]) < 3:
        sys.exit(__doc__)
    main(Path(words[0]), *map(int, words[1:]), claims="--verify" in sys.argv)
