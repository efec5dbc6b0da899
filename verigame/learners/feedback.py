"""What a learner sees after each stage. Every stage loop delivers it through a `Feedback`."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import (
    Annotated,
    Any,
    ClassVar,
    Generic,
    Literal,
    NewType,
    Protocol,
    TypeAlias,
    TypeVar,
    get_args,
    get_origin,
)

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import in_lanes
from verigame.errors import InputError
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.model.numbers import Floats, Rationals, rational
from verigame.numerics import Array, draw

Payoffs: TypeAlias = Floats
"""Full information: the payoff that each action would have earned."""
Reward: TypeAlias = float
"""Bandit feedback: the payoff of the action played."""
Outcome = NewType("Outcome", int)
"""Full monitoring of a known game: Nature's column."""
Signal = NewType("Signal", int)
"""Partial monitoring of a known game: the index of the signal in `game.signal_names`."""

Seen = TypeVar("Seen")
Sent = TypeVar("Sent", covariant=True)


class Channel(Protocol[Sent]):
    """What delivers one kind of feedback in one setting. If it is `@compiled`, so is the loop."""

    def send(self, action: int, outcome: int, payoffs: Array, u: float, /) -> Sent:
        """What the learner sees of a stage.

        `outcome` is Nature's column if the setting has a game. `payoffs` holds what each action
        would have earned, and must not be changed. `u` is a fresh uniform number in [0, 1).
        """


class Feedback(ABC, Generic[Seen]):
    """A kind of feedback, which shows the learner a value of type `Seen`.

    A subclass gives a `name` and a `channel`. A strategy or a guarantee asks for it with the type
    argument `Annotated[Seen, YourFeedback()]`. Bounds under it hold only in expectation, unless it
    sets `depends_on_draw = False`: what it shows then depends on neither the action nor `u`.
    Feedback with parameters should be a frozen dataclass, so that equal ones compare equal.

    >>> class Best(Feedback[int]):
    ...     name, depends_on_draw = "best action", False
    ...     def channel(self, setting):
    ...         return self
    ...     def send(self, action, outcome, payoffs, u):
    ...         return int(payoffs.argmax())
    >>> class Imitation(SeesFeedback[Annotated[int, Best()]]): ...
    >>> print(Imitation().feedback)
    best action
    """

    name: ClassVar[str]
    depends_on_draw: ClassVar[bool] = True

    @abstractmethod
    def channel(self, setting: Setting) -> Channel[Seen]:
        """What sends this feedback in `setting`. It refuses a setting that cannot give it."""

    def validate(self, seen: Any, setting: Setting) -> Seen:
        """`seen` as a strategy takes it, when a user steps that strategy by hand."""
        return seen  # type: ignore[no-any-return]

    def possibilities(
        self, setting: Setting, action: int, outcome: int, payoffs: Array
    ) -> Iterator[tuple[Any, Seen]]:
        """Each value that a stage may show, with its chance. A channel that draws overrides it."""
        no_draw: Any = None  # A channel that draws fails on None, so it must override this.
        yield 1, self.channel(setting).send(action, outcome, payoffs, no_draw)

    def __str__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return self is other or (type(self) is type(other) and not (vars(self) or vars(other)))

    def __hash__(self) -> int:
        return hash(type(self))


@in_lanes
@compiled
@dataclass(frozen=True)
class _SendsPayoffs:
    actions: int

    def send(self, action: int, outcome: int, payoffs: Array, u: float) -> Any:
        return payoffs


@dataclass(frozen=True)
class FullInformation(Feedback[Payoffs]):
    name, depends_on_draw = "payoffs", False

    def channel(self, setting: Setting) -> Channel[Payoffs]:
        _require_payoffs_shown(self, setting.game)
        return _SendsPayoffs(setting.actions)

    def validate(self, seen: Any, setting: Setting) -> Payoffs:
        if setting.exact:
            payoffs = np.array(
                [_number(u, setting, self) for u in np.ravel(np.array(seen, object))]
            )
        elif _finite_floats(seen):
            payoffs = np.array(seen)
        else:
            payoffs = Rationals(seen, self.name).floats.copy()
        if payoffs.shape != (setting.actions,):
            raise InputError(
                f"payoffs has shape {payoffs.shape}; give {setting.actions}, one for each action"
            )
        return payoffs


@in_lanes
@compiled
@dataclass(frozen=True)
class _SendsReward:
    actions: int

    def send(self, action: int, outcome: int, payoffs: Array, u: float) -> Any:
        return payoffs[action]


@dataclass(frozen=True)
class BanditFeedback(Feedback[Reward]):
    name = "reward"

    def channel(self, setting: Setting) -> Channel[Reward]:
        _require_payoffs_shown(self, setting.game)
        return _SendsReward(setting.actions)

    def validate(self, seen: Any, setting: Setting) -> Reward:
        plain = isinstance(seen, float) and math.isfinite(seen) and not setting.exact
        return seen if plain else _number(seen, setting, self)  # type: ignore[no-any-return]


@compiled
@dataclass(frozen=True)
class _SendsOutcome:
    outcomes: int

    def send(self, action: int, outcome: int, payoffs: Array, u: float) -> Any:
        return outcome


@dataclass(frozen=True)
class FullMonitoring(Feedback[Outcome]):
    """Nature's column. A forecaster gives the number of `outcomes`, as it may have no game."""

    outcomes: int | None = field(default=None, compare=False)
    name, depends_on_draw = "outcome", False

    def channel(self, setting: Setting) -> Channel[Outcome]:
        _require_no_signals(self, game := _known_game(self, setting))
        return _SendsOutcome(game.outcomes)

    def validate(self, seen: Any, setting: Setting) -> Outcome:
        return Outcome(index(seen, self.outcomes or setting.known_game().outcomes, self.name))


@compiled
@dataclass(frozen=True)
class _SendsSignal:
    laws: Array

    def send(self, action: int, outcome: int, payoffs: Array, u: float) -> Any:
        return draw(self.laws[action, outcome], u)


@dataclass(frozen=True)
class PartialMonitoring(Feedback[Signal]):
    name = "signal"

    def channel(self, setting: Setting) -> Channel[Signal]:
        return _SendsSignal(_known_game(self, setting).signal_laws.floats)

    def validate(self, seen: Any, setting: Setting) -> Signal:
        return Signal(index(seen, len(setting.known_game().signal_names), self.name))

    def possibilities(
        self, setting: Setting, action: int, outcome: int, payoffs: Array
    ) -> Iterator[tuple[Any, Signal]]:
        law = _known_game(self, setting).signal_laws[action, outcome]
        return ((setting.number(p), Signal(s)) for s, p in enumerate(law) if p)


PAYOFFS, REWARD, OUTCOME, SIGNAL = (
    FullInformation(),
    BanditFeedback(),
    FullMonitoring(),
    PartialMonitoring(),
)
_SHIPPED: dict[object, Feedback[Any]] = {
    Payoffs: PAYOFFS,
    np.ndarray: PAYOFFS,
    Reward: REWARD,
    Outcome: OUTCOME,
    Signal: SIGNAL,
}

FeedbackOrName: TypeAlias = Feedback[Any] | Literal["payoffs", "reward", "outcome", "signal"]


def as_feedback(given: FeedbackOrName) -> Feedback[Any]:
    """`given` itself, or the shipped feedback of that name."""
    named = {feedback.name: feedback for feedback in _SHIPPED.values()}
    if isinstance(given, Feedback):
        return given
    if not (isinstance(given, str) and given in named):
        raise InputError(f"feedback is {given!r}; give a Feedback, or one of {', '.join(named)}")
    return named[given]


def feedback_of(player: object, default: Feedback[Any]) -> Feedback[Any]:
    """The feedback that a strategy or a plain learner declares, or else `default`."""
    return as_feedback(getattr(player, "feedback", None) or default)


def require_feedback(player: object, given: Feedback[Any]) -> None:
    """Refuse a strategy or a learner that declares another feedback than it will be `given`."""
    if (own := feedback_of(player, given)) != given:
        wanted, sent = map(repr if str(own) == str(given) else str, (own, given))
        raise InputError(
            f"this strategy learns from the {wanted}, but would be given the {sent}; "
            "choose one with the same feedback"
        )


def natural_feedback(game: Game) -> Feedback[Any]:
    """The feedback of a learner that declares none: the most that the game lets it see."""
    return SIGNAL if game.signals is not None else PAYOFFS if game.scalar else OUTCOME


class SeesFeedback(Generic[Seen]):
    """The base of strategies and guarantees, whose `feedback` follows from their type argument."""

    _argument: ClassVar[Any] = Seen  # type: ignore[misc]

    @property
    def feedback(self) -> Feedback[Seen]:
        """What the learner sees. A class that is still generic in it overrides this."""
        return PAYOFFS  # type: ignore[return-value]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        before = cls._argument
        for base in vars(cls).get("__orig_bases__", ()):
            origin: Any = get_origin(base)
            if isinstance(origin, type) and issubclass(origin, SeesFeedback):
                given = zip(vars(origin)["__parameters__"], get_args(base), strict=False)
                cls._argument = dict(given).get(origin._argument, origin._argument)
        implied, own = _implied_by(cls._argument), vars(cls).get("feedback")
        if isinstance(own, str | Feedback):
            own = as_feedback(own)  # type: ignore[arg-type]
            if implied not in (None, own):
                raise InputError(
                    f"the type argument of {cls.__name__} gives it the {implied}, but it says "
                    f"that it sees the {own}; correct the type argument, and delete `feedback`"
                )
            setattr(cls, "feedback", own)  # noqa: B010
        elif own is None and cls._argument is not before:
            if implied:
                setattr(cls, "feedback", implied)  # noqa: B010
            elif not (isinstance(cls._argument, TypeVar) or cls._argument is Any):
                raise InputError(
                    f"the type argument of {cls.__name__} names no feedback; give Payoffs, Reward, "
                    "Outcome, Signal, or Annotated[your type, your Feedback()]"
                )


def _implied_by(argument: Any) -> Feedback[Any] | None:
    if get_origin(argument) is Annotated:
        own = [note for note in argument.__metadata__ if isinstance(note, Feedback)]
        return own[0] if own else _implied_by(get_args(argument)[0])
    return next((_SHIPPED[kind] for kind in _SHIPPED if kind == argument), None)


def index(value: Any, size: int, name: str) -> int:
    """`value` as an int, if it is a whole number from 0 to `size` − 1."""
    if not (isinstance(value, (int, np.integer)) and 0 <= value < size):
        raise InputError(f"{name} is {value!r}; give a whole number from 0 to {size - 1}")
    return int(value)


def _finite_floats(values: Any) -> bool:
    """The fast path for an array or a list of floats. Other input is validated entry by entry."""
    if type(values) is np.ndarray and values.dtype.type is np.float64 and values.ndim == 1:
        return 0 not in np.isfinite(values).tobytes()  # Faster than `.all()` on short arrays.
    return type(values) is list and set(map(type, values)) == {float} and math.isfinite(sum(values))


def _number(value: Any, setting: Setting, feedback: Feedback[Any]) -> Any:
    if setting.exact and hasattr(value, "free_symbols"):
        return value
    return setting.number(rational(value, f"the {feedback}"))


def _known_game(feedback: Feedback[Any], setting: Setting) -> Game:
    if setting.game is None:
        raise InputError(
            f"this learner sees the {feedback} in one known game; pass game=, or use simulate()"
        )
    return setting.game


def _require_no_signals(feedback: Feedback[Any], game: Game | None) -> None:
    if game is not None and game.signals is not None:
        raise InputError(
            f"this learner needs to see the {feedback}, but the game shows only signals; "
            "use Laguerre or SignalBlackwell, or drop the signals with Game(game.payoffs)"
        )


def _require_payoffs_shown(feedback: Feedback[Any], game: Game | None) -> None:
    _require_no_signals(feedback, game)
    if game is not None and not game.scalar:
        raise InputError(
            "this learner needs scalar payoffs, but the game's are vectors; use Blackwell(target)"
        )
