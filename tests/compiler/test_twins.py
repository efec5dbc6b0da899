"""Compiled code reads from a frame the very fields that Python holds."""

import gc
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import pytest

from verigame.compiler import backend, snapshots, twins
from verigame.compiler.kernels import Compiler, Kernel, compiled
from verigame.compiler.snapshots import snapshot
from verigame.numerics import add_scaled


@compiled
@dataclass(frozen=True)
class Box:
    before: Any
    content: Any
    after: Any


def fields_of(box):
    return box.before, box.content, box.after


@pytest.mark.parametrize(
    "content",
    [
        None,
        -(2**63),
        2**63 + 1,
        np.float32(0.1),
        np.complex128(1 - 2j),
        (np.int8(-3), (0.5, False)),
        [1.5, 2.5],
    ],
    ids=repr,
)
def test_a_field_comes_back_as_it_was_and_disturbs_no_other(content):
    before, found, after = Compiler(True).bind(fields_of, [Box(True, content, -0.1)])()
    assert (before, after) == (True, -0.1)
    assert (list(found) if isinstance(content, list) else found) == content


def test_one_compiler_tells_apart_whole_numbers_that_numba_lays_out_differently():
    compiler = Compiler(True)
    for seed in 1, 2**63 + 1, 2:
        assert compiler.bind(fields_of, [Box(0, seed, 0.5)])() == (0, seed, 0.5)


def test_the_code_that_fills_frames_can_be_cached(monkeypatch):
    here = snapshot(backend._store).digest
    monkeypatch.setattr(snapshots, "_PROCESS", b"another")
    assert snapshot(backend._store).digest == here
    assert "0x" not in repr(twins.store_in)


def doubled(box):
    box.content.content[1, 0] *= 2
    return box.content.content.sum(), box.after[()]


def test_an_array_of_any_layout_is_shared():
    for table in np.arange(12.0).reshape(3, 4).T, np.arange(24.0).reshape(4, 6)[::-1, ::2]:
        expected = table.sum() + table[1, 0]
        box = Box(1, Box(None, table, 2), np.array(7))
        assert Compiler(True).bind(doubled, [box])() == (expected, 7)
        assert table.sum() == expected


def drawn(box):
    return box.content[0].before.random() + box.content[1].content[0]


@pytest.mark.parametrize("checked", [True, False])
def test_bound_code_keeps_its_states_alive(checked):
    items = [Box(np.random.default_rng(k), np.full(3, 10.0 * k), 0) for k in range(2)]
    call = Compiler(checked).bind(drawn, [Box(0, items, 0)])
    del items
    gc.collect()
    others = [np.full(size, -1) for size in range(1, 64) for _ in range(8)]  # In any freed memory.
    assert [call(), call()] == list(np.random.default_rng(0).random(2) + 10)
    assert all((other == -1).all() for other in others)


@pytest.mark.parametrize("checked", [True, False])
def test_an_inlined_loop_is_kept_small_in_shipped_code(checked):
    inlined = backend.link(snapshot(add_scaled), checked)
    inlined.compile(signature := (numba.float64[::1], numba.float64[::1], numba.float64))
    assert ("minsize" in inlined.inspect_llvm(signature)) != checked


@pytest.mark.parametrize("content", [np.ma.zeros(2), np.zeros(2, ">f8"), [np.ma.zeros(2)]])
def test_a_field_that_numba_cannot_read_leaves_the_code_in_python(content):
    with pytest.warns(UserWarning, match="plain Python: numba says"):
        assert Kernel(fields_of, Box(1, content, 2), eager=True).call()[1] is content


@pytest.mark.parametrize("whole", [2**64, -(2**63) - 1])
def test_a_whole_number_beyond_64_bits_leaves_the_code_in_python(whole):
    assert Kernel(fields_of, Box(1, whole, 2), eager=True).call() == (1, whole, 2)


def test_bound_code_cannot_be_copied():
    with pytest.raises(TypeError, match="copy the state"):
        deepcopy(Compiler(True).bind(fields_of, [Box(0, np.zeros(2), 0)]))
