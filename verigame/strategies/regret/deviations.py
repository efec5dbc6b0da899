"""No regret against a finite family of swaps, or of activation and replacement pairs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from verigame.errors import InputError, LimitError, whole
from verigame.guarantees.conditions import balance
from verigame.guarantees.deviations import DeviationRegret, deviation_gains, pasts
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import Payoffs
from verigame.learners.protocols import Maker
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Integers, Rationals, place
from verigame.strategies.regret.matching import RegretMatching
from verigame.strategies.regret.reductions import (
    SwapMatchingState,
    declared_weights,
    if_declared,
    inner_bound,
    start_inner,
    start_swap_matching,
)

MAX_ENTRIES = 10**6
"""The most entries in the table of replacements, with one for each `Past`, pair and action."""


class Past(NamedTuple):
    """What a pair may read before stage n. At stage 1, `played` and `best` are 0."""

    phase: int
    """(n − 1) modulo the period."""
    played: int
    """The action drawn at stage n − 1."""
    best: int
    """The first action that paid most at stage n − 1."""


Pair: TypeAlias = tuple[Callable[[Past, int], bool], Callable[[Past, int], int]]
"""Given the past and the action i: whether the stage counts, and what to play in place of i."""


@dataclass(frozen=True, init=False, eq=False)
class SwapMatching(Strategy[Payoffs]):
    """No regret against K `swaps` φ, each a list (φ(0), …, φ(I − 1)) (Definition 4.8).

    `inner` weighs the swaps, and the play is a law that their weighted mixture leaves fixed. The
    bound of `inner` holds with K actions: Δ√((K − 1)/n) for regret matching.

    >>> round(SwapMatching([[0, 0], [1, 0]]).guarantee.bound(100, vg.Setting(actions=2)), 3)
    0.1
    """

    maps: Integers = field(repr=False)
    inner: Maker[Payoffs]

    def __init__(
        self, swaps: Sequence[Sequence[int]] | Integers, inner: Maker[Payoffs] | None = None
    ) -> None:
        maps = Rationals(swaps, "swaps", [2]).floats
        size = maps.shape[1]
        for index in np.argwhere((maps < 0) | (maps >= size) | (maps % 1 != 0))[:1]:
            raise InputError(
                f"{place('swaps', index)} is {maps[*index]:g}; give an action from 0 to {size - 1}"
            )
        self._set_fields(maps.astype(np.int64)[None, None, None], inner)

    def _set_fields(self, maps: Integers, inner: Maker[Payoffs] | None) -> None:
        maps.flags.writeable = False
        vars(self).update(maps=maps, inner=RegretMatching() if inner is None else inner)

    def state(self, setting: Setting) -> SwapMatchingState:
        *shape, count, size = self.maps.shape
        if setting.actions != size:
            raise InputError(f"there are {setting.actions} actions, but the family is on {size}")
        maps = self.maps.reshape(-1, count, size)
        past, deviation, action = moved = np.nonzero(maps != np.arange(size))
        edges = np.searchsorted(past, np.arange(len(maps) + 1))
        spans = np.column_stack([edges[:-1], edges[1:]]).reshape(*shape, 2)
        moves = np.column_stack([deviation, action, maps[moved]])
        return start_swap_matching(
            start_inner(self.inner, setting, count), setting, count, moves, spans
        )

    @property
    def guarantee(self) -> DeviationRegret:
        count, size = self.maps.shape[3:]
        return DeviationRegret(
            inner_bound(self.inner, lambda actions: count),
            conditions=if_declared(self.inner, self._is_fixed_point),
            actions=size,
            maps=self.maps,
        )

    def _is_fixed_point(self, history: History) -> Inequality:
        count, size = self.maps.shape[3:]
        regrets = history.mean(deviation_gains(self.maps, history), before=True)
        weights = declared_weights(self.inner, history, regrets) / history.setting.number(count)
        past = tuple(map(history.at, pasts(self.maps, history)))
        rates = history.setting.zeros(len(weights), size, size)
        stages = np.arange(len(rates))[:, None]
        for i in range(size):
            np.add.at(rates[:, i], (stages, self.maps[..., i][past]), weights)
        return balance(history, "x is the fixed point of the weighted deviations", rates)


@dataclass(frozen=True, init=False, eq=False)
class WideRangeMatching(SwapMatching):
    """No regret against K `pairs` of an activation and a replacement function (section 4.3).

    A pair is a swap of the `actions` that depends on the `Past`, whose phase counts the stages
    modulo `period`. It changes nothing when it is not active. `inner` and the bound are those of
    `SwapMatching`; divide the bound by the share of active stages for the regret over those alone.

    >>> pair = (lambda past, i: past.phase == 0, lambda past, i: past.best)
    >>> WideRangeMatching([pair], actions=2, period=2).start(vg.Setting(2)).mix()
    array([1., 0.])
    """

    def __init__(
        self,
        pairs: Sequence[Pair],
        actions: int,
        period: int = 1,
        inner: Maker[Payoffs] | None = None,
    ) -> None:
        size, count = whole(actions, "actions"), whole(len(pairs), "the number of pairs")
        shape = whole(period, "period"), size, size
        if (entries := shape[0] * count * size**3) > MAX_ENTRIES:
            raise LimitError(
                f"period x pairs x actions³ is {entries} and the limit is {MAX_ENTRIES}; "
                "give fewer, or use SwapMatching"
            )
        maps = np.empty((*shape, count, size), np.int64)
        for *past, d, i in np.ndindex(maps.shape):
            (active, replacement), seen = pairs[d], Past(*past)
            k = replacement(seen, i) if active(seen, i) else i
            if k not in range(size):
                raise InputError(
                    f"pairs[{d}] replaces {i} by {k!r} after {seen}; give 0 to {size - 1}"
                )
            maps[*past, d, i] = k
        self._set_fields(maps, inner)
