"""Seeded runs of a loop over stages, in memory that does not grow with the stages."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from time import perf_counter
from typing import Any, TypeAlias

import numpy as np
from numpy.random import PCG64, Generator, SeedSequence, default_rng

from verigame.compiler.comparison import both_ways
from verigame.compiler.kernels import EAGER, Compiler, patience, stages_to_compare
from verigame.compiler.states import all_shipped, bookmark, changing, entries, kind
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
LONGEST_CALL = 0.05
"""Seconds. Short calls let Ctrl-C and the bar through, and where a call ends changes no result."""


@dataclass(frozen=True, eq=False)
class Match(ABC):
    """All that determines some runs. Run r depends on (seed, r) alone, wherever it is played.

    `workload` is the number of stages in the whole request, which decides whether to compile.
    """

    players: tuple[Any, ...]
    horizon: int
    seed: int
    workload: int
    compiled: bool = field(init=False)
    trusted: bool = field(init=False)
    """Whether only shipped code runs, which needs no index checks and no comparison with Python."""
    footprint: int = field(init=False)
    """The bytes that the compiled states of one run may write to."""

    def __post_init__(self) -> None:
        """Start a run, so that a bad request is refused before any work."""
        self.survey(self.start(self.streams(0)))

    def survey(self, states: tuple[Any, ...]) -> None:
        """Note what the first run's states show about all the runs."""
        size = entries(states)
        require_memory(8 * size, "the learners", "give fewer actions")
        long = self.workload >= EAGER or self.workload > patience(size)
        vars(self).update(
            compiled=long and kind(states) is not None,
            trusted=_shipped(self.players) and all_shipped(states),
            footprint=8 * size,
        )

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
    def explain(self, fault: int) -> str:
        """What a fault that the loop returned means."""

    def interpreted(self, states: tuple[Any, ...]) -> Loop:
        """The loop on these states, if it is not compiled."""
        return partial(self.loop[0], *states)

    def streams(self, run: int) -> list[Generator]:
        seats = (k for k, player in enumerate(self.players) if not isinstance(player, Nature))
        return [default_rng(SeedSequence(self.seed, spawn_key=(run, seat))) for seat in seats]

    @property
    def fits_threads(self) -> bool:
        """Whether runs are compiled, and no two of them write to the same array or generator."""
        if self.trusted or not self.compiled:
            return self.compiled
        first, second = (changing(self.start(self.streams(run))) for run in range(2))
        return not any(
            np.may_share_memory(a, b) if isinstance(a, np.ndarray) else a is b
            for (_, a), (_, b) in zip(first, second, strict=False)
        )

    def prepare(self) -> None:
        """Compile the loop if that pays, and compare a user's first stages with their Python."""
        if not self.compiled:
            return
        (loop, width), states = self.loop, self.start(self.streams(0))
        example = self._example()
        machine = self._compiler.bind(loop, states, example)
        vars(self).update(compiled=machine is not None)
        if machine and not self.trusted:
            rewind, stages = bookmark(states), stages_to_compare(entries(states))
            rng = Generator(PCG64(self.seed).advance(JUMP))
            for done in range(min(stages, self.horizon)):
                arguments = *example[:-3], done, 0, rng.random((1, width))
                if both_ways(partial(loop, *states), machine, states, arguments, done + 1)[2] >= 0:
                    break  # `play` will report this fault.
            rewind()  # The states may share arrays with those of the real runs.

    @cached_property
    def _compiler(self) -> Compiler:
        return Compiler(checked=not self.trusted)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_compiler"}

    def _example(self) -> tuple[Any, ...]:
        """Arguments for the loop, with one checkpoint and no stage."""
        tables = (table[0] for table in self.tables(1, 1))
        return np.array([self.horizon], np.int64), *tables, 0, 0, np.empty((0, self.loop[1]))

    def _loops(self, runs: range) -> Iterator[Loop]:
        """Yield the loop on the fresh states of each run.

        A deterministic built-in strategy reuses its state, reset between runs. A user's strategy
        starts anew each time, since nothing shows where its randomness comes from.
        """
        loop, example = self.loop[0], self._example()

        def bound(states: tuple[Any, ...]) -> Loop:
            machine = self._compiler.bind(loop, states, example) if self.compiled else None
            return machine or self.interpreted(states)

        first = bound(states := self.start(rngs := self.streams(runs[0])))
        reusable = (
            len(runs) > 1
            and self.trusted
            and kind(states) is not None
            and not any(isinstance(part, Generator) for _, part in changing(states))
            and pickle.dumps(rngs) == pickle.dumps(self.streams(runs[0]))  # It drew nothing.
        )
        rewind = bookmark(states if reusable else ())
        yield first
        for run in runs[1:]:
            rewind()
            yield first if reusable else bound(self.start(self.streams(run)))

    def play(self, marks: Integers, runs: range, advance: Advance) -> Tables:
        """What these runs add up to by each of the stages `marks`."""
        tables, horizon, width = self.tables(len(runs), len(marks)), self.horizon, self.loop[1]
        rng, uniforms, step = Generator(bits := PCG64(self.seed)), np.empty((2**14, width)), 4
        bits.advance((runs[0] + 1) * JUMP)
        for run, loop, own in zip(runs, self._loops(runs), zip(*tables, strict=True), strict=True):
            done, c, sums = 0, 0, own[0]
            carried: dict[int, Floats] = {}
            while done < horizon:
                size = min(step, horizon - done, CARRY - done % CARRY)
                began, draws = perf_counter(), rng.random(out=uniforms[:size])
                done, c, fault = loop(marks, *own, done, c, draws)
                if fault >= 0:
                    raise InputError(f"at stage {done + 1} of run {run}, {self.explain(fault)}")
                if perf_counter() - began > LONGEST_CALL:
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


def _shipped(value: object) -> bool:
    """Whether a player, down to its parameters, runs none of the user's code."""
    if isinstance(value, tuple | list):
        return all(map(_shipped, value))
    package = str(getattr(value, "__module__", type(value).__module__)).partition(".")[0]
    if isinstance(value, Strategy | Nature):
        return package == "verigame" and _shipped(list(vars(value).values()))
    data = package in ("builtins", "fractions", "numpy") and not callable(value)
    return package == "verigame" or data
