"""What a learner is told before stage 1."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from verigame.errors import InputError, whole
from verigame.learners.memory import require_memory
from verigame.model.games import Game
from verigame.model.numbers import Entries, Floats, Rationals, rational
from verigame.model.targets import Target
from verigame.numerics import Array, Real


def range_of(payoffs: Floats) -> tuple[float, float]:
    """The lowest and the highest payoff, made to differ if all are equal."""
    low, high = float(payoffs.min()), float(payoffs.max())
    return low, high if high > low else high + max(1, abs(high))


@dataclass(frozen=True)
class Setting:
    """All that a learner knows before stage 1.

    `payoff_range` is (lowest, highest). `game` is set when the learner plays a known game.
    With `exact`, shipped learners compute on Fractions, or on the sympy symbols they are fed.

    `actions` is the number of actions, and `horizon` the number of stages if that is known. A
    learner that draws at random should use `rng`. The feedback on a stage comes after `delay`
    further calls of `mix`. With a `domain`, the learner plays its points, which have `actions`
    coordinates.

    >>> Setting(actions=3, payoff_range=(-1, 1)).span
    2.0
    """

    actions: int
    horizon: int | None = None
    payoff_range: tuple[float, float] = (0.0, 1.0)
    rng: np.random.Generator = field(default_factory=np.random.default_rng, compare=False)
    game: Game | None = None
    exact: bool = False
    delay: int = 0
    domain: Target | None = None

    def __post_init__(self) -> None:
        try:
            low, high = map(float, self.payoff_range)
        except (TypeError, ValueError):
            low = high = math.nan
        if not 0 < high - low < math.inf:
            raise InputError(
                f"payoff_range is {self.payoff_range!r}; give finite (low, high) with low < high"
            )
        vars(self).update(
            actions=whole(self.actions, "actions"),
            horizon=None if self.horizon is None else whole(self.horizon, "horizon"),
            rng=np.random.default_rng(self.rng),
            delay=whole(self.delay, "delay", 0),
        )
        if self.game is not None and self.game.actions != self.actions:
            raise InputError(f"actions is {self.actions}; give {self.game.actions}, as in the game")

    @classmethod
    def of(cls, game: Game, horizon: int | None = None, **options: Any) -> Setting:
        """The setting of the row player of `game`, with the range of its payoffs."""
        return cls(game.actions, horizon, range_of(game.payoffs.floats), game=game, **options)

    @property
    def span(self) -> float:
        """Δ, the highest payoff minus the lowest."""
        return self.number(self.payoff_range[1]) - self.number(self.payoff_range[0])

    def known_game(self) -> Game:
        if self.game is None:
            raise InputError("this strategy must know the game; start it with Setting.of(game)")
        return self.game

    def number(self, value: float | Fraction) -> Real:
        """`value` in this setting's arithmetic."""
        return rational(value) if self.exact else float(value)  # type: ignore[return-value]

    def array(self, values: Entries) -> Array:
        """A fresh array of `values` in this setting's arithmetic."""
        numbers = Rationals(values)
        return (numbers.exact if self.exact else numbers.floats).copy()

    def zeros(self, *shape: int) -> Array:
        require_memory(8 * math.prod(shape), "this learner", "give it fewer actions")
        return np.full(shape, Fraction(0), object) if self.exact else np.zeros(shape)
