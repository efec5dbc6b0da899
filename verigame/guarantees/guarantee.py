"""A bound on a measure of play. A new kind of guarantee is a subclass with a `measure`."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from verigame.errors import InputError
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import SeesFeedback
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.model.numbers import Floats, Integers
from verigame.numerics import Array

Seen = TypeVar("Seen")
Function = TypeVar("Function", bound=Callable[..., Inequality])

Bound: TypeAlias = Callable[[int, Setting], float]
"""The most that a measure may be after n stages: an average per stage, or else a total."""
Condition: TypeAlias = Callable[[History], Inequality]
"""An inequality that holds on every path."""


def on_draws(condition: Function) -> Function:
    """Mark a condition that only limits which actions a mix may use.

    Each action drawn then meets it too, so it is also asked of a learner that shows no law.
    """
    vars(condition)["on_draws"] = True
    return condition


@dataclass(frozen=True)
class DataBound:
    """A bound that depends on the play, for any guarantee: `function(history)` gives its value
    after each stage.

    A bound in expectation may read Nature's payoffs only, and not the learner's draws.

    >>> def second_order(history):
    ...     return np.sqrt(np.cumsum((history.instant_regrets**2).sum(axis=1)))
    >>> guarantee = vg.ExternalRegret(DataBound(second_order), total=True)
    >>> report = vg.check(vg.RegretMatching(), guarantee, actions=2, stages=50, examples=0)
    >>> report.passed, 0.5 < report.closest <= 1
    (True, True)
    """

    function: Callable[[History], ArrayLike]

    def __post_init__(self) -> None:
        _require_arguments(self.function, "history")

    def __call__(self, *arguments: object) -> float:
        raise InputError("this bound depends on the play; here give `lambda n, setting: ...`")

    def on(self, history: History) -> Floats:
        """The bound at `history.stages`."""
        values = np.asarray(self.function(history), float)
        if values.shape not in ((len(history),), history.stages.shape):
            raise InputError(f"the bound has shape {values.shape}; give one value for each stage")
        return history.at(values)


@dataclass(frozen=True)
class Guarantee(ABC, SeesFeedback[Seen]):
    """`measure` ≤ `bound(n, setting)` at every stage n.

    It is scored on mixed payoffs or, with `sampled`, on the drawn actions. It holds in expectation
    if it is `sampled` or its feedback depends on the draws, as a bandit's does, and otherwise on
    every path. With `delta` it is on the drawn actions, and at each stage it holds with probability
    at least 1 − delta. With `total` the bound is on n times the measure: a sum, not an average.

    The bound may be a `DataBound`. `sharper` are further bounds that hold on every path.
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
    total: bool = False
    delta: float | None = None
    sampled: bool = False
    sharper: tuple[Condition, ...] = ()
    conditions: tuple[Condition, ...] = ()
    game: Game | None = None
    actions: int | None = None

    name: ClassVar[str]
    arguments: ClassVar[str] = "n, setting"

    def __post_init__(self) -> None:
        _require_arguments(self.bound, self.arguments)
        if self.total not in (True, False):
            raise InputError(f"total is {self.total!r}; give True or False")
        for name, given in ("sharper", self.sharper), ("conditions", self.conditions):
            if not (isinstance(given, tuple | list) and all(map(callable, given))):
                raise InputError(f"{name} is {given!r}; give a tuple of functions of a history")
        if self.delta is not None:
            if not (isinstance(self.delta, Real) and 0 < self.delta < 1):
                raise InputError(f"delta is {self.delta!r}; give a probability between 0 and 1")
            vars(self).update(sampled=True)

    @abstractmethod
    def measure(self, history: History) -> Array:
        """The quantity bounded, at each of `history.stages`."""

    @property
    def in_expectation(self) -> bool:
        """Whether `bound` is on the law of many runs against a fixed sequence, and not on each.

        It is then on their mean or, with `delta`, on a quantile.
        """
        return self.sampled or self.feedback.depends_on_draw

    @property
    def reads_play(self) -> bool:
        """Whether `bounds` depends on more of a history than its stages and its setting."""
        return isinstance(self.bound, DataBound)

    def average_bound(self, n: int, setting: Setting, *more: Any) -> float:
        """The bound after n stages as an average per stage, whether or not it is a `total`."""
        return self.bound(n, setting, *more) / (n if self.total else 1)

    def bounds(self, history: History) -> Floats:
        """The bound, in its own units, at each of `history.stages`."""
        if isinstance(self.bound, DataBound):
            return self.bound.on(history)
        return np.array([self.bound(n, history.setting) for n in history.stages.tolist()], float)

    def lengths(self, history: History) -> Integers:
        """How many stages `measure` averages over, at each of `history.stages`."""
        return history.stages

    def floor(self, history: History) -> Array:
        """A lower bound on `measure` that depends on Nature's sequence alone, and not on the draws.

        The closer it is, the stronger the test of a bound in expectation.
        """
        return np.zeros(len(history.stages))

    def rounding(self, history: History) -> Array:
        """How far rounding can move `measure`."""
        return history.rounding * history.setting.actions


def declared_by(make: object) -> Guarantee[Any] | None:
    """The guarantee of a strategy or of a learner's class, if it has one."""
    try:
        own = getattr(make, "guarantee", None)
    except InputError:  # A combinator has none if its parts have none.
        return None
    return own if isinstance(own, Guarantee) else None


def _require_arguments(bound: Any, arguments: str) -> None:
    try:
        inspect.signature(bound).bind(*arguments.split())
    except TypeError:
        raise InputError(f"bound is {bound!r}; give `lambda {arguments}: ...`") from None
    except ValueError:  # A built-in function may have no signature.
        pass
