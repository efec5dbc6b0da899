"""How a stage (i, j) becomes a learner's feedback, and how a learner takes Nature's seat."""

from dataclasses import dataclass
from typing import Any, Protocol, get_args

import numpy as np

from verigame.compiler.arithmetic import Array, draw
from verigame.compiler.kernels import compiled
from verigame.errors import InputError
from verigame.model.games import Game
from verigame.play.learners import Feedback, State


class Channel(Protocol):
    def send(self, action: int, outcome: int, u: float, /) -> Any:
        """The feedback on a stage, given a fresh uniform number."""


@compiled
@dataclass(frozen=True)
class _Payoffs:
    columns: Array

    def send(self, action: int, outcome: int, u: float) -> Any:
        return self.columns[outcome]


@compiled
@dataclass(frozen=True)
class _Reward:
    payoffs: Array

    def send(self, action: int, outcome: int, u: float) -> Any:
        return self.payoffs[action, outcome]


@compiled
@dataclass(frozen=True)
class _Outcome:
    outcomes: int

    def send(self, action: int, outcome: int, u: float) -> Any:
        return outcome


@compiled
@dataclass(frozen=True)
class _Signal:
    laws: Array

    def send(self, action: int, outcome: int, u: float) -> Any:
        return draw(self.laws[action, outcome], u)


def natural_feedback(game: Game) -> Feedback:
    """What a learner that does not say gets: the most that the game lets it see."""
    return "signal" if game.signals is not None else "payoffs" if game.scalar else "outcome"


def channel(game: Game, feedback: Feedback) -> Channel:
    """Refuses feedback that the game does not give, and payoffs that doubles cannot carry."""
    _ = game.gaps
    if feedback not in get_args(Feedback):
        raise InputError(f"feedback is {feedback!r}; give one of {get_args(Feedback)}")
    if feedback == "signal":
        return _Signal(game.signal_laws.floats)
    if game.signals is not None:
        raise InputError(
            f"this learner needs to see the {feedback}, but the game shows only signals; "
            "use Laguerre or SignalBlackwell, or drop the signals with Game(game.payoffs)"
        )
    if feedback == "outcome":
        return _Outcome(game.outcomes)
    if not game.scalar:
        raise InputError(
            "this learner needs scalar payoffs, but the game's are vectors; use Blackwell(target)"
        )
    if feedback == "reward":
        return _Reward(game.payoffs.floats)
    columns = np.array(game.payoffs.floats.T, order="C")
    columns.flags.writeable = False
    return _Payoffs(columns)


@compiled
@dataclass(frozen=True)
class Opponent:
    """A learner on the columns. Its channel belongs to the game as it sees it, transposed."""

    learner: State[Any]
    channel: Channel
    outcomes: int

    def choose(self, x: Array, u: float) -> int:
        y = self.learner.mix()
        return draw(y, u) if len(y) == self.outcomes else -1

    def observe(self, action: int, outcome: int) -> None:
        self.learner.observe(outcome, self.channel.send(outcome, action, 0.0))
