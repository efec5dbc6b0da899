"""Step a strategy one stage at a time, for checks that read its state or reply to it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

import verigame as vg
from verigame.numerics import Array


class Player:
    """A strategy in `game`, in exact arithmetic unless `exact` is False."""

    def __init__(
        self,
        strategy: vg.Strategy[Any],
        game: vg.Game,
        horizon: int | None = None,
        exact: bool = True,
    ) -> None:
        self.game, self.setting = game, vg.Setting.of(game, horizon, exact=exact)
        self.state: Any = strategy.state(self.setting)
        self.channel = strategy.feedback.channel(self.setting)
        self.payoffs = self.setting.array(game.vectors).swapaxes(0, 1)

    def mix(self) -> Array:
        return np.array(self.state.mix())

    def observe(self, column: int, action: int = 0) -> None:
        """End the stage. Only a sampled strategy reads the `action`."""
        self.state.observe(action, self.channel.send(action, column, self.payoffs[column], 0.0))

    def means(self, columns: Iterable[int]) -> Array:
        """Play against `columns`, and return the mean of the mixed payoffs after each stage."""
        total, means = 0, []
        for n, column in enumerate(map(int, columns), 1):
            total = total + self.mix() @ self.payoffs[column]
            self.observe(column)
            means.append(total / n)
        return np.array(means)

    def mixes(self, moves: Iterable[tuple[int, int]]) -> Array:
        """Play these (action, column) pairs, and return the mix of each stage."""
        mixes = []
        for action, column in moves:
            mixes.append(self.mix())
            self.observe(column, action)
        return np.array(mixes)
