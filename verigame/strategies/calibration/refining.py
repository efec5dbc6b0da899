"""Forecasters that move to finer and finer grids by the doubling trick (Theorems 5.11 and 5.14)."""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import LimitError, whole
from verigame.guarantees.calibration import BoxCalibration, CalibrationError
from verigame.learners.feedback import Outcome
from verigame.learners.protocols import State
from verigame.learners.setting import Setting
from verigame.model.numbers import Integers
from verigame.model.triangulation import MAX_SITES, Triangulation
from verigame.numerics import Array
from verigame.strategies.calibration.forecasting import OnGrid
from verigame.strategies.calibration.grids import SparseForecaster
from verigame.strategies.calibration.weak import weak_state
from verigame.strategies.doubling import Doubling


@compiled
@dataclass(frozen=True)
class BlockState:
    """A block's forecaster on the finest grid: its action l is action `places[l]` here.

    `inner` learns from its mix and not from the action drawn, so it is always told action 0.
    """

    inner: State[Outcome]
    places: Integers
    x: Array

    def mix(self) -> Array:
        law = self.inner.mix()
        for l in range(len(law)):
            self.x[self.places[l]] = law[l]
        return self.x

    def observe(self, action: int, outcome: Outcome) -> None:
        self.inner.observe(0, outcome)


@dataclass(frozen=True)
class _Refining(OnGrid):
    """Block k plays on `grids[k]` for `lengths[k]` stages. The last block never ends.

    These lists and the methods number the blocks from 0, but the formulas number them from 1.
    """

    outcomes: int = 2
    levels: int = 4
    grids: list[Triangulation] = field(init=False, repr=False, compare=False)
    lengths: list[int | None] = field(init=False, repr=False, compare=False)

    def use_levels(self, base: int, growth: int) -> None:
        """Give block k = 1, …, `levels` the grid with base^k divisions, and growth^k stages."""
        levels = whole(self.levels, "levels")
        if levels > math.log(MAX_SITES, base):
            raise LimitError(f"levels is {levels}; the limit is {int(math.log(MAX_SITES, base))}")
        self.use_grid(self.outcomes, base**levels)
        grids = [Triangulation(self.outcomes, base**k) for k in range(1, levels + 1)]
        lengths = [*(growth**k for k in range(1, levels)), None]
        vars(self).update(levels=levels, grids=grids, lengths=lengths)

    @abstractmethod
    def _block(self, k: int, setting: Setting) -> State[Outcome]:
        """The forecaster of block k, on its own grid."""

    @abstractmethod
    def _total(self, k: int, n: int, setting: Setting) -> float:
        """The most that n stages of block k add to the summed error."""

    def _embedded(self, k: int, setting: Setting) -> Any:
        coarse = self.grids[k]
        places = self.grid.index(coarse.counts * (self.grid.divisions // coarse.divisions))
        inner = self._block(k, Setting(len(places), exact=setting.exact))
        return BlockState(inner, places, setting.zeros(setting.actions))

    def _maker(self, k: int) -> partial[Any]:
        return partial(self._embedded, k)

    def _length(self, k: int) -> int | None:
        return self.lengths[k]

    @cached_property
    def schedule(self) -> Doubling[Outcome]:
        # Any function but verigame's own would count as a user's, and get the slower checked code.
        return Doubling(blocks=self._maker, length=self._length)

    def state(self, setting: Setting) -> State[Outcome]:
        self.require(setting)
        # The blocks are few. A horizon in the last one starts them all now, so they can compile.
        horizon = sum(length or 1 for length in self.lengths)
        return self.schedule.state(Setting(setting.actions, horizon, exact=setting.exact))

    def bound(self, n: int, setting: Setting) -> float:
        """The mean of the blocks' bounds, weighted by their lengths."""
        spans = enumerate(self.schedule.spans(n))
        return sum(self._total(k, len(span), setting) for k, span in spans) / n


@dataclass(frozen=True)
class RefiningForecaster(_Refining):
    """A `SparseForecaster` with m = 2^k divisions, for m^(S+1) stages, in block k (Theorem 5.11).

    On S `outcomes` and every path, the calibration error is O(n^(−1/(S+1))) until play reaches the
    last of the `levels`. That block never ends, so the bound then tends to the ε of its grid.

    >>> [grid.divisions for grid in RefiningForecaster(outcomes=2, levels=3).grids]
    [2, 4, 8]
    """

    levels: int = 6

    def __post_init__(self) -> None:
        self.use_levels(2, 2 ** (min(whole(self.outcomes, "outcomes", 2), MAX_SITES) + 1))

    @cached_property
    def _blocks(self) -> list[SparseForecaster]:
        return [SparseForecaster(self.outcomes, grid.divisions) for grid in self.grids]

    def _block(self, k: int, setting: Setting) -> State[Outcome]:
        return self._blocks[k].state(setting)

    def _total(self, k: int, n: int, setting: Setting) -> float:
        return n * self._blocks[k].bound(n, setting)

    @property
    def guarantee(self) -> CalibrationError:
        return CalibrationError(self.bound, forecasts=self.forecasts, game=self.game)


@dataclass(frozen=True)
class MultiscaleForecaster(_Refining):
    """Calibrated on each of the nested boxes of side 3^(−k) at once (Theorem 5.14, erratum E5).

    Block k lasts `growth`^k stages. Its forecast on the `outcomes` is weakly calibrated for the
    boxes of levels 1 to k, and rounded to the grid with 3^k divisions. On every path, n_k stages of
    it add at most √(2k n_k) + n_k δ_k/4 to the summed error of any box, where δ_k is the diameter
    of a cell. So the error is O(√(ln n/n)) until the last of the `levels`. The thesis takes a
    `growth` of 3, and 9 keeps the same rate on far coarser grids.

    >>> MultiscaleForecaster(outcomes=2, levels=3).lengths
    [9, 81, None]
    """

    growth: int = 9

    def __post_init__(self) -> None:
        self.use_levels(3, whole(self.growth, "growth", 2))

    def boxes(self, k: int) -> Integers:
        """For each point of `grids[k]`, the number of its box at each level up to that grid's."""
        grid, keys = self.grids[k], []
        for level in range(k + 1):
            side = 3 ** (k - level)  # Odd, so that no point lies on the wall of a box.
            centres = (grid.counts[:, 1:] + side // 2) // side
            keys.append(np.insert(centres, 0, level, axis=1))
        numbers = np.unique(np.concatenate(keys), axis=0, return_inverse=True)[1]
        return numbers.reshape(k + 1, -1).T.copy()

    def _block(self, k: int, setting: Setting) -> State[Outcome]:
        return weak_state(self.grids[k], self.boxes(k), setting)

    def _total(self, k: int, n: int, setting: Setting) -> float:
        return math.sqrt(2 * (k + 1) * n) + n * self.grids[k].diameter / 4

    @property
    def guarantee(self) -> BoxCalibration:
        boxes = self.boxes(self.levels - 1)
        return BoxCalibration(self.bound, forecasts=self.forecasts, boxes=boxes, game=self.game)
