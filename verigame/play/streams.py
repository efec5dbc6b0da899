"""The uniform numbers of each run: from numpy, or the same numbers computed in lanes.

numpy draws one number at a time, which takes longer than all the rest of a stage in lanes. Its
PCG64 steps by s ↦ a s + b modulo 2^128, and outputs the two halves of s, xored and rotated
(O'Neill, 2014). Here a and b are read from numpy, and the steps are taken in every lane at once.

Each class gives blocks of at most its `shape`, with a row for each stage, from the run `first` on.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.random import PCG64, Generator

from verigame.compiler.kernels import Compiler
from verigame.compiler.lanes import LANES, packed
from verigame.model.numbers import Floats, Integers

JUMP = 0x9E3779B97F4A7C15F39CC0605CEDC835
"""Run r draws from r + 1 jumps along the seed's stream. This is the stride of `PCG64.jumped`."""
_HALF = 2**32 - 1


def stream(seed: int, run: int) -> PCG64:
    """The generator of the loop's uniform numbers, before stage 1 of this run."""
    return PCG64(seed).advance((run + 1) * JUMP)


class NumpyStream:
    """The streams of runs of `horizon` stages, one after another."""

    def __init__(self, seed: int, first: int, horizon: int, shape: tuple[int, int]) -> None:
        self._bits, self._block = stream(seed, first), np.empty(shape)
        self._random, self._jump = Generator(self._bits).random, JUMP - shape[1] * horizon

    def draws(self, stages: int) -> Floats:
        """The numbers of the next `stages` stages."""
        return self._random(out=self._block if stages == len(self._block) else self._block[:stages])

    def next_run(self) -> None:
        self._bits.advance(self._jump)


class LeapfrogStream:
    """The streams of long runs, one after another. Each lane draws every `LANES`th number."""

    def __init__(self, seed: int, first: int, shape: tuple[int, int]) -> None:
        self._seed, self._run, self._compiler = seed, first - 1, Compiler(checked=False)
        self._step = _affine(seed, LANES)
        self._block = packed(np.zeros((-(-shape[0] // LANES), shape[1])))
        self._rows = self._block.lanes.reshape(-1, shape[1])
        self.next_run()

    def draws(self, stages: int) -> Floats:
        """The numbers of the next `stages` stages, or of fewer at the end of a block."""
        if not len(self._left):
            self._fill(self._step, self._block)
            self._left: Floats = self._rows
        uniforms, self._left = self._left[:stages], self._left[stages:]
        return uniforms

    def next_run(self) -> None:
        self._run += 1
        bits = stream(self._seed, self._run).advance(-LANES)  # A lane steps before it outputs.
        starts = (bits.advance(1) for _ in range(LANES))
        self._fill, self._left = _filler(self._compiler, starts, self._block), self._rows[:0]


class LaneStreams:
    """The streams of runs of `horizon` stages, `LANES` at a time."""

    def __init__(
        self, compiler: Compiler, seed: int, first: int, horizon: int, shape: tuple[int, int]
    ) -> None:
        starts = (stream(seed, first + lane) for lane in range(LANES))
        self._block = packed(np.zeros(shape))
        self._step, self._jump = _affine(seed, 1), _affine(seed, LANES * JUMP - shape[1] * horizon)
        self._fill = _filler(compiler, starts, self._block)

    def draws(self, stages: int) -> Floats:
        """The numbers of the next `stages` stages."""
        self._fill(self._step, uniforms := self._block[:stages])
        return uniforms

    def next_runs(self) -> None:
        """Go from the end of these runs to the start of the next `LANES`, in one long step."""
        self._fill(self._jump, self._block[:1, :1])


def _filler(compiler: Compiler, starts: Iterable[Any], block: Floats) -> Any:
    """`_fill` compiled, on lanes that start from the states of these generators."""
    state = packed(_words(0))
    words = _words(*(bits.state["state"]["state"] for bits in starts))
    state.lanes.T[...] = words.reshape(LANES, 2)
    return compiler.bind(_fill, [state], (_words(0, 0), block))


def _words(*numbers: int) -> Integers:
    """The high and the low 64 bits of each number."""
    halves = [(number >> shift) % 2**64 for number in numbers for shift in (64, 0)]
    return np.array(halves, np.uint64).view(np.int64)


def _affine(seed: int, steps: int) -> Integers:
    """The words of a and b, such that so many `steps` take the state s to a s + b."""
    bits = PCG64(seed)

    def image(s: int) -> int:
        state: Any = bits.state
        state["state"]["state"] = s
        bits.state = state
        return int(bits.advance(steps).state["state"]["state"])

    return _words(image(1) - image(0), image(0))


def _fill(state: Integers, affine: Integers, uniforms: Floats) -> None:
    """Step for each entry of `uniforms`. In lanes, whole numbers wrap around modulo 2^64."""
    high, low = state[0], state[1]
    a_high, a_low, b_high, b_low = affine[0], affine[1], affine[2], affine[3]
    a1, a0, b1, b0 = (a_low >> 32) & _HALF, a_low & _HALF, (b_low >> 32) & _HALF, b_low & _HALF
    for n in range(len(uniforms)):
        for k in range(uniforms.shape[1]):
            # The long multiplication of the low words, in digits of 32 bits.
            s1, s0 = (low >> 32) & _HALF, low & _HALF
            units = s0 * a0 + b0
            partial = s1 * a0 + b1 + ((units >> 32) & _HALF)
            middle = s0 * a1 + (partial & _HALF)
            carry = s1 * a1 + ((partial >> 32) & _HALF) + ((middle >> 32) & _HALF)
            high = high * a_low + low * a_high + b_high + carry
            low = (middle << 32) | (units & _HALF)
            word, turn = high ^ low, (high >> 58) & 63
            word = ((word >> turn) & ((2 << (63 - turn)) - 1)) | (word << 1 << (63 - turn))
            uniforms[n, k] = ((word >> 11) & (2**53 - 1)) * 2.0**-53
    state[0], state[1] = high, low
