"""Seeded runs of a loop over stages, in memory that does not grow with the stages."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any, TypeAlias

import numpy as np
from numpy.random import PCG64, Generator, SeedSequence, default_rng

from verigame.compiler.kernels import Compiler, Kernel, kind, leaves
from verigame.errors import InputError
from verigame.learners.memory import require_memory
from verigame.learners.natures import Nature
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Floats, Integers
from verigame.numerics import Array
from verigame.play.progress import Advance

Loop: TypeAlias = Callable[..., tuple[int, int, int]]
"""`loop(*states, marks, *tables, done, c, uniforms)` plays a stage for each row of `uniforms`.

A stage after marks[c − 1] and up to marks[c] adds to row c of each table. It returns the new `done`
and `c`, and the number of a fault or −1.
"""
Tables: TypeAlias = tuple[Array, ...]
"""Arrays of runs x checkpoints x … The first holds sums of floats."""

CARRY = 2**20
"""Sums move to a second accumulator every so many stages, which keeps them accurate at 10^9."""
JUMP = 0x9E3779B97F4A7C15F39CC0605CEDC835
"""Run r draws from r + 1 jumps along the seed's stream. This is the stride of `PCG64.jumped`."""


@dataclass(frozen=True, eq=False)
class Match(ABC):
    """All that determines some runs. Run r depends on (seed, r) alone, wherever it is played."""

    players: tuple[Any, ...]
    horizon: int
    seed: int
    eager: bool
    compilable: bool = field(init=False)
    footprint: int = field(init=False)
    """The bytes that the compiled states of one run may write to."""

    def __post_init__(self) -> None:
        """Starts a run, so that a bad request is refused before any work."""
        self.survey(self.start(self.streams(0)))

    def survey(self, states: tuple[Any, ...]) -> None:
        size = sum(part.nbytes for part in _changing(states) if isinstance(part, np.ndarray))
        require_memory(size, "the learners", "give fewer actions")
        vars(self).update(compilable=kind(states) is not None, footprint=size)

    @property
    @abstractmethod
    def loop(self) -> tuple[Loop, int]:
        """The loop, and how many uniform numbers it takes at each stage."""

    @abstractmethod
    def start(self, rngs: list[Generator]) -> tuple[Any, ...]:
        """The loop's states before stage 1, given a generator for each learner."""

    @abstractmethod
    def tables(self, runs: int, checkpoints: int) -> Tables:
        """Zeros for the loop to add to."""

    @abstractmethod
    def explain(self, fault: int) -> str: ...

    def streams(self, run: int) -> list[Generator]:
        seats = (k for k, player in enumerate(self.players) if not isinstance(player, Nature))
        return [default_rng(SeedSequence(self.seed, spawn_key=(run, seat))) for seat in seats]

    @property
    def entangled(self) -> bool:
        """Whether the compiled states of two runs share what they write to, as threads must not."""
        if _shipped(self.players) or not self.compilable:
            return False
        first, second = (_changing(self.start(self.streams(run))) for run in range(2))
        return any(
            np.may_share_memory(a, b) if isinstance(a, np.ndarray) else a is b
            for a, b in zip(first, second, strict=False)
        )

    def compile(self, marks: Integers) -> None:
        """Calls the loop for no stage."""
        tables = (table[0] for table in self.tables(1, len(marks)))
        next(self._kernels(range(1))).call(marks, *tables, 0, 0, np.empty((0, self.loop[1])))

    def _kernels(self, runs: range) -> Iterator[Kernel[tuple[int, int, int]]]:
        """One a run. Shipped strategies that draw nothing start once, and are rewound.

        A user's strategy starts anew each time: nothing shows where its randomness comes from.
        """
        new = partial(Kernel, self.loop[0], eager=self.eager, compiler=Compiler())
        kernel = new(*(states := self.start(rngs := self.streams(runs[0]))))
        rewinds = len(runs) > 1 and kernel.compilable and _shipped(self.players)
        parts = _changing(states) if rewinds else []
        rewinds = rewinds and not any(isinstance(part, Generator) for part in parts)
        rewinds = rewinds and pickle.dumps(rngs) == pickle.dumps(self.streams(runs[0]))
        saved = [(array, array.copy()) for array in parts if rewinds]
        yield kernel
        for run in runs[1:]:
            for array, first in saved:
                array[...] = first
            yield kernel if rewinds else new(*self.start(self.streams(run)))

    def play(self, marks: Integers, runs: range, advance: Advance) -> Tables:
        """What these runs add up to by each of the stages `marks`."""
        tables, horizon, width = self.tables(len(runs), len(marks)), self.horizon, self.loop[1]
        rng, uniforms, step = Generator(bits := PCG64(self.seed)), np.empty((2**14, width)), 4
        bits.advance((runs[0] + 1) * JUMP)
        for run, kernel, own in zip(
            runs, self._kernels(runs), zip(*tables, strict=True), strict=True
        ):
            done, c, sums = 0, 0, own[0]
            carried: dict[int, Floats] = {}
            while done < horizon:
                size = min(step, horizon - done, CARRY - done % CARRY)
                began, draws = perf_counter(), rng.random(out=uniforms[:size])
                done, c, fault = kernel.call(marks, *own, done, c, draws)
                if fault >= 0:
                    raise InputError(f"at stage {done + 1} of run {run}, {self.explain(fault)}")
                if perf_counter() - began > 0.05:  # Short calls let Ctrl-C and the bar through.
                    step = max(size // 2, 1)
                elif size == step:
                    step = min(4 * step, len(uniforms))
                if done % CARRY == 0:
                    carried[c], sums[c] = carried.get(c, 0) + sums[c], 0
                advance(size)
            for c in carried:
                sums[c] += carried[c]
            bits.advance(JUMP - width * horizon)
        for table in tables:
            for c in range(1, len(marks)):
                table[:, c] += table[:, c - 1]
        return tables


def _changing(states: object) -> list[Any]:
    """The generators and the writeable arrays."""
    return [
        part
        for part in leaves(states)
        if isinstance(part, Generator) or (isinstance(part, np.ndarray) and part.flags.writeable)
    ]


def _shipped(value: object) -> bool:
    """Whether a player, down to its parameters, runs none of the user's code."""
    if isinstance(value, tuple | list):
        return all(map(_shipped, value))
    package = str(getattr(value, "__module__", type(value).__module__)).partition(".")[0]
    if isinstance(value, Strategy | Nature):
        return package == "verigame" and _shipped(list(vars(value).values()))
    return package == "verigame" or (package in _DATA and not callable(value))


_DATA = ("builtins", "fractions", "numpy")
