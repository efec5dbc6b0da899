"""Adapters between states, which skip validation, and users' Python objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

import numpy as np

from verigame.compiler.kernels import Kernel
from verigame.errors import InputError
from verigame.guarantees.history import PRECISION
from verigame.learners.feedback import Feedback, Payoffs, index
from verigame.learners.protocols import Learner, State
from verigame.learners.setting import Setting
from verigame.model.numbers import Number
from verigame.numerics import Array
from verigame.numerics.vectors import LAW_TOLERANCE

Seen = TypeVar("Seen")


class Running(Generic[Seen]):
    """A strategy's state, stepped from Python. Bad input is refused and changes nothing."""

    def __init__(self, state: State[Seen], feedback: Feedback[Seen], setting: Setting) -> None:
        self.state, self.feedback, self.setting = state, feedback, setting
        self._mix, self._observe = Kernel(_mix, state), Kernel(_observe, state)
        self._x: Array | None = None

    def mix(self) -> Array:
        """The law of this stage's action. Asking again before `observe` gives the same law."""
        if self._x is None:
            self._x = self._mix.call()
        return self._x.copy()

    @overload
    def observe(self, action: int, feedback: Seen, /) -> None: ...
    @overload
    def observe(self: "Running[Payoffs]", action: int, feedback: Sequence[Number], /) -> None: ...
    def observe(self, action: int, feedback: object, /) -> None:
        """End the stage, given the action drawn and the feedback on it."""
        action = index(action, self.setting.actions, "action")
        seen = self.feedback.validate(feedback, self.setting)
        if self._x is None:
            self._x = self._mix.call()
        if self.feedback.depends_on_draw and self._x[action] == 0:
            raise InputError(f"action {action} has probability 0; give one drawn from mix()")
        self._observe.call(action, seen)
        self._x = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A kernel's machine code points at this state's arrays, so a copy needs its own kernels.
        return Running, (self.state, self.feedback, self.setting), {"_x": self._x}


def _mix(state: State[Any]) -> Array:
    return state.mix()


def _observe(state: State[Any], action: int, feedback: Any) -> None:
    state.observe(action, feedback)


def read_mix(x: Any, actions: int) -> list[Any]:
    """What a plain `mix()` returned, as a list, if it is a law up to rounding."""
    try:
        array = np.asarray(x)
        law: list[Any] = array.tolist()
        if (
            array.shape == (actions,)
            and abs(sum(law) - 1) <= LAW_TOLERANCE
            and min(law) >= -PRECISION
        ):
            return law if min(law) >= 0 else [max(p, 0.0) for p in law]
    except (TypeError, ValueError):
        pass
    raise InputError(f"mix() returned {x!r}; give {actions} probabilities that sum to 1")


def own_copy(seen: Any) -> Any:
    """Feedback as a plain learner gets it: an array of its own, or a Python number."""
    if isinstance(seen, np.ndarray):
        return seen.copy()
    return seen.item() if isinstance(seen, np.generic) else seen


@dataclass(frozen=True)
class Plain:
    """A plain learner as a `State`. Neither side can change the other's arrays."""

    learner: Learner[Any]
    setting: Setting

    def mix(self) -> Array:
        law = read_mix(self.learner.mix(), self.setting.actions)
        return np.array(law, object if self.setting.exact else float)

    def observe(self, action: int, feedback: Any) -> None:
        self.learner.observe(int(action), own_copy(feedback))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.learner if name in ("types", "last_type", "feedback") else None, name)
