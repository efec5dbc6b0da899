import math
import os
import subprocess
import sys
from dataclasses import dataclass
from textwrap import dedent

import numpy as np
import pytest

import verigame as vg
from verigame.compiler.kernels import Kernel
from verigame.numerics import softmax

GAME = vg.Game([[3, -1, 0], [-2, 1, 4]])


@vg.compiled
@dataclass(frozen=True)
class Counter:
    total: np.ndarray
    step: float

    def add(self, index):
        self.total[index] += self.step


def add_all(counters, index):
    for k in range(len(counters)):
        counters[k].add(index)


def test_a_list_of_states_shares_its_arrays_with_the_compiled_code():
    counters = [Counter(np.zeros(size), float(size)) for size in (1, 2, 3)]
    kernel = Kernel(add_all, counters, eager=True)
    kernel.call(0)
    kernel.call(0)
    assert [c.total[0] for c in counters] == [2, 4, 6]
    with pytest.raises(IndexError):
        kernel.call(2)


def test_softmax_has_the_accuracy_of_exp_and_the_same_bits_compiled():
    rng = np.random.default_rng(0)
    scores = -np.r_[0, rng.random(500), 760 * rng.random(2000), 1e300, np.inf]
    slow, fast = softmax(scores, 1.0, np.zeros_like(scores)), np.zeros_like(scores)
    Kernel(softmax, scores, 1.0, fast, eager=True).call()
    assert np.array_equal(slow, fast)
    np.testing.assert_allclose(slow / slow[0], list(map(math.exp, scores)), 6e-16, atol=1e-320)
    scores[5] = math.nan
    assert np.isnan(Kernel(softmax, scores, 1.0, fast, eager=True).call()).all()


def test_a_class_must_be_a_frozen_dataclass():
    with pytest.raises(vg.InputError, match="frozen=True"):
        vg.compiled(dataclass(type("Thawed", (), {})))


def test_code_that_numba_refuses_runs_as_python():
    def unsupported(counter):
        return {counter.step, "text"}

    with pytest.warns(UserWarning, match="plain Python: numba says"):
        assert Kernel(unsupported, Counter(np.zeros(1), 1.0), eager=True).call() == {1, "text"}


def test_a_helper_replaced_in_memory_is_recompiled(monkeypatch):
    def regret():
        run = vg.simulate(GAME, vg.RegretMatching(), vg.Iid([1, 0, 0]), stages=10**5)
        return run.external_regret[0, -1]

    assert regret() < 1e-3
    monkeypatch.setattr(vg.numerics.vectors, "positive", lambda r: max(-r, 0.0))
    assert regret() > 1
    monkeypatch.undo()
    assert regret() < 1e-3


SCRIPT = """
    from dataclasses import dataclass
    import numpy as np, verigame as vg, helper

    @vg.compiled
    @dataclass(frozen=True)
    class Constant:
        x: np.ndarray
        def mix(self):
            self.x[helper.row()] = 1
            return self.x
        def observe(self, action, payoffs):
            pass

    run = vg.simulate(vg.Game([[5], [7]]), lambda s: Constant(np.zeros(2)), vg.Iid([1]), stages=1e5)
    print(run.payoff[0, -1])
"""


def launch(folder, row, **variables):
    (folder / "main.py").write_text(dedent(SCRIPT))
    (folder / "helper.py").write_text(f"ROW = {row}\ndef row():\n    return ROW\n")
    paths = os.pathsep.join(sys.path)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONPATH": paths}
    command = [sys.executable, "-B", "main.py"]
    options = {"cwd": folder, "env": environment | variables, "stdout": subprocess.PIPE}
    return lambda: subprocess.Popen(command, text=True, **options)


def test_the_disk_cache_is_shared_and_never_stale(tmp_path):
    begin = launch(tmp_path, row=0)
    assert [p.communicate()[0] for p in (begin(), begin())] == ["5.0\n"] * 2  # Both start cold.
    warm = launch(tmp_path, row=0, NUMBA_DEBUG_CACHE="1")().communicate()[0]
    assert "data loaded" in warm
    assert "data saved" not in warm
    assert launch(tmp_path, row=1)().communicate()[0] == "7.0\n"


def test_compiling_works_with_nowhere_to_write(tmp_path):
    (tmp_path / "cache").write_text("a file, where numba wants a folder")
    only_there = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert launch(tmp_path, row=1, **only_there)().communicate()[0] == "7.0\n"


def test_a_long_run_works_with_numba_turned_off(tmp_path):
    assert launch(tmp_path, row=1, NUMBA_DISABLE_JIT="1")().communicate()[0] == "7.0\n"


def test_a_redefined_enum_or_ufunc_is_recompiled():
    import enum

    import numba

    def total(counter):
        return Sign.OF.value + scaled(2.0)

    results = []
    for sign, factor in (1, 10.0), (-1, 10.0), (-1, 20.0):
        Sign = enum.IntEnum("Sign", {"OF": sign})
        if not results or factor != 10:
            scaled = numba.vectorize(lambda x: factor * x)  # noqa: B023
        results.append(Kernel(total, Counter(np.zeros(1), 1.0), eager=True).call())
    assert results == [21, 19, 39]
