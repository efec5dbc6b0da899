"""The uniform numbers of each run: from numpy for one run, and the same numbers in lanes.

numpy draws one number at a time, which takes longer than all the rest of a stage in lanes. Its
PCG64 steps by s ↦ a s + b modulo 2^128, and outputs the two halves of s, xored and rotated
(O'Neill, 2014). Here a and b are read from numpy, and the steps are taken in every lane at once.
"""

from typing import Any

import numpy as np
from numpy.random import PCG64

from verigame.compiler.kernels import Compiler
from verigame.compiler.lanes import LANES, packed
from verigame.model.numbers import Floats, Integers

JUMP = 0x9E3779B97F4A7C15F39CC0605CEDC835
"""Run r draws from r + 1 jumps along the seed's stream. This is the stride of `PCG64.jumped`."""
_HALF = 2**32 - 1


def stream(seed: int, run: int) -> PCG64:
    """The generator of the loop's uniform numbers, before stage 1 of this run."""
    return PCG64(seed).advance((run + 1) * JUMP)


class LaneStreams:
    """The streams of `LANES` runs from `first` on, drawn in blocks of at most this `shape`.

    A block has a row for each stage, and a run has `horizon` stages.
    """

    def __init__(
        self, compiler: Compiler, seed: int, first: int, horizon: int, shape: tuple[int, int]
    ) -> None:
        starts = [stream(seed, first + lane).state["state"]["state"] for lane in range(LANES)]
        self._state, self._block = packed(_words(0)), packed(np.zeros(shape))
        self._state.lanes.T[...] = _words(*starts).reshape(LANES, 2)
        self._step, self._jump = _affine(seed, 1), _affine(seed, LANES * JUMP - shape[1] * horizon)
        self._fill: Any = compiler.bind(_fill, [self._state], (self._step, self._block))

    def draws(self, stages: int) -> Floats:
        """The numbers of the next `stages` stages."""
        self._fill(self._step, uniforms := self._block[:stages])
        return uniforms

    def next_runs(self) -> None:
        """Go from the end of these runs to the start of the next `LANES`, in one long step."""
        self._fill(self._jump, self._block[:1, :1])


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
