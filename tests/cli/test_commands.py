"""Commands survive users' code, load the file that is named, and never replace an input."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from verigame.cli import loading
from verigame.cli.processes import Family, alive
from verigame.play.executors import processes
from verigame.writing import write_whole

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, modes and links")
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
LEARNERS = """
import atexit, ctypes, os, subprocess, sys, time
import verigame as vg

class First:
    def __init__(self, setting): self.size = setting.actions
    def mix(self): return [1] + [0] * (self.size - 1)
    def observe(self, action, payoffs): pass
class Sleep(First):
    def observe(self, action, payoffs): time.sleep(10**6)
class Doze(First):
    def observe(self, action, payoffs): time.sleep(0.02)
class Native(First):
    def observe(self, action, payoffs): sum(range(10**15))
class Exit(First):
    def observe(self, action, payoffs): sys.exit(0)
class Quit(First):
    def observe(self, action, payoffs): os._exit(0)
class Crash(First):
    def observe(self, action, payoffs): ctypes.string_at(0)
class Raise(First):
    def observe(self, action, payoffs): raise EOFError("no more")
class Greedy(First):
    def observe(self, action, payoffs): raise MemoryError
class Parent(First):
    def observe(self, action, payoffs):
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        print("stuck", flush=True)
        sum(range(10**15))
def Noisy(setting):
    print("print"), os.write(1, b"descriptor"), ctypes.CDLL(None).puts(b"stdio")
    atexit.register(os._exit, 0), atexit.register(print, "atexit")
    return First(setting)

faulty = vg.ExternalRegret(lambda n, setting: 1 / 0)
half, vacuous = (vg.ExternalRegret(lambda n, setting, b=b: b) for b in (0.5, 9))
"""
LATE = """
from concurrent.futures import wait
import mine, verigame as vg
from verigame.checking import lookahead

# Workers start at once, and the search waits until they have.
lookahead.WARM_UP = lookahead.WORTH_STARTING = lookahead.WORTH_SENDING = 0
ready = lookahead.Lookahead._ready
lookahead.Lookahead._ready = lambda self: wait(self._running if self._probe else ()) and ready(self)

class L:
    guarantee = vg.RegretMatching().guarantee
    def __init__(self, setting):
        self.inner, self.stage = vg.RegretMatching().state(setting), 0
        self.mix = self.inner.mix
    def observe(self, action, payoffs):
        self.stage += 1
        self.inner.observe(action, payoffs)
        if self.stage > 1000: mine.{}.observe(self, action, payoffs)
"""
ON_WORKERS = "check late.py:L --actions 2 --stages 1100 --workers 2 --time-limit 20 --json"
PLAYS = """
class L:
    def __init__(self, setting): pass
    def mix(self): return [int(i == {}) for i in range(3)]
    def observe(self, action, payoffs): pass
"""
SIMULATE = "simulate rock-paper-scissors --stages 10 --json"
KEYS = {"passed", "verdict", "closest", "tried", "hints", "counterexample"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(LEARNERS)
    yield tmp_path
    loading.forget()


def started(line, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    command = [sys.executable, "-m", "verigame", *line.split()]
    return subprocess.Popen(command, env=ENVIRONMENT, text=True, **options)


def shell(line):
    with started(line) as process:
        try:
            out, errors = process.communicate(timeout=300)
        finally:
            process.kill()
    return process.returncode, json.loads(out) if out else None, errors


def write(name, source):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(source)


@posix
@pytest.mark.parametrize(
    ("options", "status", "verdict"),
    [
        ("Sleep --time-limit 0.5", 3, "inconclusive"),
        ("Native --time-limit 0.5", 3, "inconclusive"),
        ("Exit", 1, "invalid"),
        ("Quit", 1, "invalid"),
        ("Crash", 1, "invalid"),
        ("Noisy --stages 200", 1, "bound-broken"),
    ],
)
def test_check_gives_a_verdict_whatever_the_learner_does(options, status, verdict):
    code, report, _ = shell(f"check mine.py:{options} --json")
    assert (code, report["verdict"], set(report)) == (status, verdict, KEYS)


@posix
@pytest.mark.parametrize("fault", ["Quit", "Crash"])
def test_a_learner_that_ends_a_worker_is_invalid(fault):
    write("late.py", LATE.format(fault))
    code, report, errors = shell(ON_WORKERS)
    assert (code, report["verdict"]) == (1, "invalid") and "a worker ended" in errors


@pytest.mark.parametrize("source", ["time.sleep(999)", "os._exit(0)", "sys.exit(0)"])
def test_a_file_that_never_finishes_loading_is_inconclusive(source):
    write("late.py", f"import os, sys, time\n{source}")
    code, report, _ = shell("check late.py:L --time-limit 0.1 --json")
    assert (code, report["verdict"]) == (3, "inconclusive")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("Exit", "SystemExit"),
        ("Quit", "ended the process"),
        ("Raise", "EOFError: no more (mine.py:"),
        ("Sleep --stall-limit 1", "--stall-limit"),
    ],
)
def test_simulate_gives_an_error(options, cause):
    code, report, errors = shell(f"{SIMULATE} --strategy mine.py:{options}")
    assert (code, report) == (2, None)
    assert cause in errors and "Traceback" not in errors


def test_slow_progress_is_no_stall():
    code, report, _ = shell(f"{SIMULATE} --strategy mine.py:Doze --stages 200 --stall-limit 3")
    assert (code, report["stages"]) == (0, 200)


def test_claims_that_end_the_process_give_an_error():
    write("own.py", "import os\nos._exit(0)")
    assert shell("verify --module own --json")[:2] == (2, None)


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_stops_native_code_and_leaves_no_process(name, status):
    def heed():  # A test run in the background inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with started(f"{SIMULATE} --strategy mine.py:Parent", preexec_fn=heed) as process:
        assert process.stderr.readline() == "stuck\n"
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(getattr(signal, name))
        assert process.wait(60) == status
    assert len(family) == 2 and not any(map(alive, family))


@posix
def test_ctrl_c_leaves_no_worker_of_check():
    def heed():
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    write("late.py", LATE.format("Parent"))
    with started(ON_WORKERS, preexec_fn=heed) as process:
        assert process.stderr.readline().startswith("stuck")
        family = psutil.Process(process.pid).children(recursive=True)
        workers = sum("popen_loky" in str(member.cmdline()) for member in family)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
    assert workers == 2 and not any(map(alive, family))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows who waits for a core")
def test_waiting_for_a_core_is_not_counted_but_sleeping_is(monkeypatch):
    sleeper = subprocess.Popen(["sleep", "60"])
    family = Family(sleeper.pid)

    def spent():
        time.sleep(0.2)
        return family.spent()

    try:
        assert sum(spent() for _ in range(3)) > 0.1
        monkeypatch.setattr(psutil.Process, "status", lambda self: psutil.STATUS_RUNNING)
        assert spent() == 0
    finally:
        sleeper.kill()
        sleeper.wait()


@posix
@pytest.mark.parametrize("line", ["solve figure-1", "--help", f"{SIMULATE} --strategy Hedge"])
def test_a_closed_pipe_is_no_failed_check(line):
    reading, writing = os.pipe()
    os.close(reading)
    with started(line, stdout=writing) as process:
        os.close(writing)
        assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.parametrize(
    ("error", "status"), [(KeyError, 4), (EOFError, 4), (MemoryError, 2), (KeyboardInterrupt, 130)]
)
def test_an_exception_is_no_failed_check(typed, monkeypatch, error, status):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr("verigame.analysis.solution.solve_by", fail)
    assert typed("solve figure-1")[0] == status


@pytest.mark.parametrize("options", ["First --guarantee mine.py:faulty", "Greedy"])
def test_a_faulty_bound_or_a_lack_of_memory_is_no_verdict(typed, options):
    assert typed(f"check mine.py:{options}")[:2] == (2, "")


def test_a_bound_broken_under_the_rounding_allowance_does_not_pass(typed):
    line = "check mine.py:First --payoff-range 1e13 10000000000001 --stages 1000 --actions 2"
    status, report, _ = typed(line)
    assert status == 3 and "rounding hides the bound" in report


def test_a_replay_against_a_vacuous_bound_clears_nobody(typed):
    assert typed("check mine.py:First --guarantee mine.py:half --save found.json")[0] == 1
    assert typed("check mine.py:First --guarantee mine.py:vacuous --replay found.json")[0] == 3
    assert typed("check Hedge --guarantee mine.py:half --replay found.json --actions 2")[0] == 0


@pytest.mark.parametrize("name", ["learner", "random", "verigame", "a.b", "numba"])
def test_two_files_of_one_name_are_two_players(typed, name):
    write(f"old/{name}.py", PLAYS.format(1))
    write(f"new/{name}.py", PLAYS.format(0))
    _, run, _ = typed(f"{SIMULATE} --strategy old/{name}.py:L --nature new/{name}.py:L")
    assert run["payoff"] == 1


def test_each_file_gets_the_helper_beside_it_even_in_a_worker(typed):
    for place, action in ("old", 1), ("new", 0):
        write(f"{place}/learner.py", "import helper" + PLAYS.format("helper.ACTION"))
        write(f"{place}/helper.py", f"ACTION = {action}")
    write("new/my learner.py", PLAYS.format(2))

    makers = [
        loading.load_object(f"{file}.py:L")
        for file in ("old/learner", "new/learner", "new/my learner")
    ]
    with processes(1) as pool:
        mixes = pool.submit(lambda: [make(None).mix() for make in makers]).result()
    assert [mix.index(1) for mix in mixes] == [1, 0, 2]


def test_a_helper_that_two_folders_could_supply_later_is_refused(typed):
    for place in "old", "new":
        write(f"{place}/learner.py", PLAYS.format("0").replace(": pass", ": import helper"))
        write(f"{place}/helper.py", "")
    status, _, errors = typed(f"{SIMULATE} --strategy old/learner.py:L --nature new/learner.py:L")
    assert status == 2 and "imports helper inside a function" in errors


def test_a_path_that_does_not_exist_is_refused(typed):
    status, _, errors = typed(f"{SIMULATE} --strategy mine.py:First --nature gone/mine.py:First")
    assert status == 2 and "no such file" in errors


@posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("line", "victim"),
    [
        ("check mine.py:First --save out.json", "mine.py"),
        ("check Hedge --guarantee mine.py:half --plot out.png", "mine.py"),
        ("check user.py:First --save out.json", "mine.py"),
        ("check late.py:make --stages 200 --save out.json", "mine.py"),
        ("check mine.py:First --replay game.json --save out.json", "game.json"),
        ("check mine.py:First --game game.json --plot out.png", "game.json"),
        (f"{SIMULATE} --strategy Hedge --nature mine:First --csv out.csv", "mine.py"),
        (f"{SIMULATE} --strategy user.py:First --csv out.csv", "game.json"),
        ("solve game.json --certificate out.json", "game.json"),
    ],
)
def test_no_output_replaces_an_input(typed, link, line, victim):
    write("game.json", '{"payoffs": [[0, 1], [1, 0]]}')
    write("user.py", "from mine import First\nopen('game.json').close()")
    write("late.py", "def make(setting):\n    import mine\n    return mine.First(setting)")
    link(victim, line.split()[-1])
    before = Path(victim).read_text()
    status, _, errors = typed(line)
    assert status == 2 and "the input's own file" in errors
    assert Path(victim).read_text() == before


@posix
def test_a_rewritten_file_keeps_its_mode():
    (path := Path("private")).touch(0o600)
    write_whole(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
