"""Seeded runs of a loop over stages, in memory that does not grow with the stages."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from time import perf_counter
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.random import Generator, SeedSequence, default_rng

from verigame.compiler.comparison import both_ways
from verigame.compiler.kernels import EAGER, Compiler, patience, stages_to_compare
from verigame.compiler.lanes import LANES, packed
from verigame.compiler.snapshots import NotCompilable
from verigame.compiler.states import all_in_lanes, all_shipped, bookmark, changing, entries, kind
from verigame.errors import InputError
from verigame.learners.memory import require_memory
from verigame.learners.natures import Nature
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Floats, Integers
from verigame.numerics import Array
from verigame.play.progress import Advance
from verigame.play.streams import LaneStreams, LeapfrogStream, NumpyStream, stream

Loop: TypeAlias = Callable[..., tuple[int, int, int]]
"""`loop(*states, marks, *tables, done, c, uniforms)` plays a stage for each row of `uniforms`.

A stage after marks[c − 1] and up to marks[c] adds to row c of each table. It returns the new `done`
and `c`, and the number of a fault or −1.
"""
Tables: TypeAlias = tuple[Array, ...]
"""Arrays of runs x checkpoints x … The first holds sums of floats."""

CARRY = 2**20
"""Sums move to a second accumulator every so many stages, which keeps them accurate at 10^9."""
MOST_IN_LANES = 16
"""The most actions or columns for lanes, whose advantage fades as a game grows."""
LONG_RUN = 10**5
"""A run of this many stages is worth a `LeapfrogStream`, and ten are worth loading its code."""
LONGEST_CALL = 0.05
"""The seconds after which Ctrl-C and the bar get a turn. Where a call ends changes no result."""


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

    lanes: bool = field(init=False, default=False)
    """Whether runs are played side by side, which changes no result."""
    summed: ClassVar[slice] = slice(None)
    """The tables that are summed over the checkpoints. The others hold one stage's values."""

    def __post_init__(self) -> None:
        """Start a run, so that a bad request is refused before any work."""
        self.survey(self.start(self.streams(0)))

    def survey(self, states: tuple[Any, ...]) -> None:
        """Decide from the first run's states whether the runs are compiled and trusted."""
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

    @abstractmethod
    def in_lanes(self, states: tuple[Any, ...]) -> tuple[Loop, tuple[Any, ...]] | None:
        """The loop and the states for runs side by side, or None if the game does not suit."""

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

    def prepare(self, lanes: bool) -> None:
        """Compile the loop if that pays, and compare a user's first stages with their Python.

        `lanes` says that there is enough work to play runs side by side, if the players allow it.
        """
        vars(self).update(lanes=lanes and self._lane_loop() is not None)
        if self.lanes or not self.compiled:
            return
        (loop, width), states = self.loop, self.start(self.streams(0))
        example = self._example()
        machine = self._compiler.bind(loop, states, example)
        vars(self).update(compiled=machine is not None)
        if machine and not self.trusted:
            rewind, stages = bookmark(states), stages_to_compare(entries(states))
            rng = Generator(stream(self.seed, 0))
            for done in range(min(stages, self.horizon)):
                arguments = *example[:-3], done, 0, rng.random((1, width))
                if both_ways(partial(loop, *states), machine, states, arguments, done + 1)[2] >= 0:
                    break  # `play` will report this fault.
            rewind()  # The states may share arrays with those of the real runs.

    @cached_property
    def _compiler(self) -> Compiler:
        return Compiler(checked=not self.trusted)

    def __getstate__(self) -> dict[str, Any]:
        """Only the fields travel to a worker, which computes the cached properties again."""
        return {own.name: getattr(self, own.name) for own in fields(self)}

    def _example(self) -> tuple[Any, ...]:
        """Arguments for the loop, with one checkpoint and no stage."""
        tables = (table[0] for table in self.tables(1, 1))
        return np.array([self.horizon], np.int64), *tables, 0, 0, np.empty((0, self.loop[1]))

    def _reusable(self, states: tuple[Any, ...], rngs: list[Generator], run: int) -> bool:
        """Whether every run starts as this one, which `start(rngs)` has just given.

        That is known only of built-in strategies, since a user's code may draw from any source.
        """
        return (
            self.trusted
            and kind(states) is not None
            and not any(isinstance(part, Generator) for _, part in changing(states))
            and pickle.dumps(rngs) == pickle.dumps(self.streams(run))  # It drew nothing.
        )

    def _loops(self, runs: range) -> Iterator[Loop]:
        """Yield the loop on the fresh states of each run. Reusable states are reset instead."""
        loop, example = self.loop[0], self._example()

        def bound(states: tuple[Any, ...]) -> Loop:
            machine = self._compiler.bind(loop, states, example) if self.compiled else None
            return machine or self.interpreted(states)

        first = bound(states := self.start(rngs := self.streams(runs[0])))
        reusable = len(runs) > 1 and self._reusable(states, rngs, runs[0])
        rewind = bookmark(states if reusable else ())
        yield first
        for run in runs[1:]:
            rewind()
            yield first if reusable else bound(self.start(self.streams(run)))

    def _lane_loop(self) -> tuple[Loop, Callable[[], None]] | None:
        """The compiled loop for runs side by side and what resets it, if the players allow one."""
        states = self.start(rngs := self.streams(0))
        wide = self._reusable(states, rngs, 0) and self.in_lanes(states)
        if not (wide and all_in_lanes(wide[1])):
            return None
        marks, *tables, done, c, uniforms = self._example()
        example = marks, *map(packed, tables), done, c, packed(uniforms)
        try:
            machine = self._compiler.bind(*wide, example)
        except NotCompilable:  # A method was replaced by one that branches.
            return None
        return None if machine is None else (machine, bookmark(wide[1]))

    def play(self, marks: Integers, runs: range, advance: Advance) -> Tables:
        """What these runs add up to by each of the stages `marks`."""
        tables = self.tables(len(runs), len(marks))
        played = self._play_in_lanes(marks, runs, tables, advance) if self.lanes else 0
        if played < len(runs):
            self._play_each(marks, runs[played:], tuple(t[played:] for t in tables), advance)
        for table in tables[self.summed]:
            for c in range(1, len(marks)):
                table[:, c] += table[:, c - 1]
        return tables

    def _stream(self, first: int, shape: tuple[int, int]) -> NumpyStream | LeapfrogStream:
        """The quicker source of the uniform numbers, for runs played one at a time."""
        if self.compiled and self.horizon >= LONG_RUN and self.workload >= 10 * LONG_RUN:
            from verigame.compiler import backend

            if backend.WIDE and not backend.DISABLED:
                return LeapfrogStream(self.seed, first, shape)
        return NumpyStream(self.seed, first, self.horizon, shape)

    def _play_each(self, marks: Integers, runs: range, tables: Tables, advance: Advance) -> None:
        pace = _Pace(self.horizon, min(self.horizon, 2**14))
        source = self._stream(runs[0], (pace.longest, self.loop[1]))
        for run, loop, own in zip(runs, self._loops(runs), zip(*tables, strict=True), strict=True):
            done, fault = pace.play(loop, (marks, *own), own[0], source.draws, advance)
            if fault >= 0:
                raise InputError(f"at stage {done + 1} of run {run}, {self.explain(fault)}")
            source.next_run()

    def _play_in_lanes(self, marks: Integers, runs: range, tables: Tables, advance: Advance) -> int:
        """Play the runs `LANES` at a time, and say how many were played.

        The last lanes may hold runs that nobody asked for, so `_play_each` must confirm any fault.
        """
        if (prepared := self._lane_loop()) is None:
            return 0
        (loop, rewind), pace = prepared, _Pace(self.horizon, min(self.horizon, 2**12))
        shape = pace.longest, self.loop[1]
        streams = LaneStreams(self._compiler, self.seed, runs[0], self.horizon, shape)
        own = [packed(table[0]) for table in tables]
        arrays, sums = (marks, *own), [table.lanes for table in own]
        by_run = [np.moveaxis(table, -1, 0) for table in sums]
        for first in range(0, len(runs), LANES):
            count = min(LANES, len(runs) - first)
            try:
                if pace.play(loop, arrays, sums[0], streams.draws, advance, count)[1] >= 0:
                    return first
            except InputError:
                return first
            for table, played in zip(tables, by_run, strict=True):
                table[first : first + count] = played[:count]
                played.fill(0)
            streams.next_runs()
            rewind()
        return len(runs)


@dataclass
class _Pace:
    """Cuts runs of `horizon` stages into calls of `step` stages, which is at most `longest`."""

    horizon: int
    longest: int
    step: int = 4

    def play(
        self,
        loop: Loop,
        arrays: tuple[Array, ...],
        sums: Floats,
        draws: Callable[[int], Array],
        advance: Advance,
        runs: int = 1,
    ) -> tuple[int, int]:
        """Play so many `runs` at once. Returns the stages done, and a fault or −1.

        `arrays` are the marks and the tables of the loop, and `sums` is a view of the first table.
        """
        done, c = 0, 0
        carried: dict[int, Floats] = {}
        while done < self.horizon:
            uniforms = draws(min(self.step, self.horizon - done, CARRY - done % CARRY))
            size, began = len(uniforms), perf_counter()
            done, c, fault = loop(*arrays, done, c, uniforms)
            if fault >= 0:
                return done, fault
            if perf_counter() - began > LONGEST_CALL:
                self.step = max(size // 2, 1)
            elif size == self.step:
                self.step = min(4 * size, self.longest)
            if done % CARRY == 0:
                carried[c], sums[c] = carried.get(c, 0) + sums[c], 0
            advance(size * runs)
        for c in carried:
            sums[c] += carried[c]
        return done, -1


def _shipped(value: object) -> bool:
    """Whether a player, down to its parameters, runs none of the user's code."""
    if isinstance(value, tuple | list):
        return all(map(_shipped, value))
    package = str(getattr(value, "__module__", type(value).__module__)).partition(".")[0]
    if isinstance(value, Strategy | Nature):
        return package == "verigame" and _shipped(list(vars(value).values()))
    data = package in ("builtins", "fractions", "numpy") and not callable(value)
    return package == "verigame" or data
