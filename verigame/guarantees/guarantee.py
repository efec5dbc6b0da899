"""A bound on a measure of play. A new kind of guarantee is a subclass with a `measure`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, TypeAlias, TypeVar

import numpy as np

from verigame.errors import InputError
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import SeesFeedback
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.numerics import Array

Seen = TypeVar("Seen")

Bound: TypeAlias = Callable[[int, Setting], float]
"""The most that a measure may be after n stages, as an average per stage."""
Condition: TypeAlias = Callable[[History], Inequality]
"""An inequality that holds on every path."""


@dataclass(frozen=True)
class Guarantee(ABC, SeesFeedback[Seen]):
    """`measure` ≤ `bound(n, setting)` at every stage n.

    It is scored on mixed payoffs or, with `sampled`, on the drawn actions. It holds in expectation
    if it is `sampled` or its feedback depends on the draws, as a bandit's does, and otherwise on
    every path. `sharper` are further bounds that hold on every path, often data-dependent.
    `conditions` are optional, and say which algorithm this is: breaking one refutes no bound.
    With a `game`, Nature picks its columns; without, any payoffs in the setting's range.
    `actions` fixes the number of actions, for a learner built for one.

    A subclass gives its feedback as the type argument, a `name` and a `measure`. For a bound in
    expectation on a measure that can be negative, it also overrides `floor`.

    >>> class Shortfall(Guarantee[vg.Payoffs]):
    ...     name = "shortfall"
    ...     def measure(self, history):
    ...         return history.mean(history.payoffs.max(axis=1) - history.earned)
    >>> print(vg.check(vg.Hedge(), Shortfall(lambda n, setting: 0.1), stages=9).verdict)
    bound-broken
    """

    bound: Bound
    _: KW_ONLY
    sampled: bool = False
    sharper: tuple[Condition, ...] = ()
    conditions: tuple[Condition, ...] = ()
    game: Game | None = None
    actions: int | None = None

    name: ClassVar[str]

    def __post_init__(self) -> None:
        if not callable(self.bound):
            raise InputError(f"bound is {self.bound!r}; give `lambda n, setting: ...`")

    @abstractmethod
    def measure(self, history: History) -> Array:
        """The quantity bounded, at each of `history.stages`."""

    @property
    def in_expectation(self) -> bool:
        """Whether `bound` holds only for the mean over the draws, against a fixed sequence."""
        return self.sampled or self.feedback.depends_on_draw

    def floor(self, history: History) -> Array:
        """A lower bound on `measure` that depends on Nature's sequence alone, and not on the draws.

        The closer it is, the stronger the test of a bound in expectation.
        """
        return np.zeros(len(history.stages))

    def rounding(self, history: History) -> Array:
        """How far rounding can move `measure`."""
        return history.rounding * history.setting.actions
