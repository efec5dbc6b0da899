"""Adapters between states, which skip validation, and users' Python objects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

import numpy as np

from verigame.compiler.kernels import Kernel, patience
from verigame.compiler.snapshots import is_shipped
from verigame.compiler.states import entries
from verigame.errors import InputError
from verigame.guarantees.history import PRECISION
from verigame.learners.feedback import Feedback, Payoffs, index
from verigame.learners.protocols import Learner, State
from verigame.learners.setting import Setting
from verigame.model.numbers import Number
from verigame.numerics import Array
from verigame.numerics.vectors import LAW_TOLERANCE

Seen = TypeVar("Seen")

SERIES = 100
"""Reusing machine code is about this many times cheaper for a learner than loading it first."""


class Running(Generic[Seen]):
    """A strategy's state, stepped from Python. Bad input is refused and changes nothing.

    It is compiled after `patience` stages. That is a count and not a time, so a copy of it switches
    to machine code at the same stage.
    """

    def __init__(self, state: State[Seen], feedback: Feedback[Seen], setting: Setting) -> None:
        self.state, self.feedback, self.setting = state, feedback, setting
        self.patience, self._stages = patience(entries(state)), 0
        self._kernels: tuple[Kernel[Array], Kernel[None]] | None = None
        self._decided = False
        self._x: Array | None = None

    def mix(self) -> Array:
        """The law of this stage's action. Asking again before `observe` gives the same law.

        If the setting has a delay, each call starts a new stage.
        """
        if self.setting.delay:
            self._x = None
        return self._law().copy()

    def _law(self) -> Array:
        if self._x is None:
            self._x = self._kernels[0].call() if self._kernels else self.state.mix()
        return self._x

    @overload
    def observe(self, action: int, feedback: Seen, /) -> None: ...
    @overload
    def observe(self: "Running[Payoffs]", action: int, feedback: Sequence[Number], /) -> None: ...
    def observe(self, action: int, feedback: object, /) -> None:
        """End the stage, given the action drawn and the feedback on it."""
        action = index(action, self.setting.actions, "action")
        seen = self.feedback.validate(feedback, self.setting)
        x = self._law()
        if self.feedback.depends_on_draw and x[action] == 0 and not self.setting.delay:
            raise InputError(f"action {action} has probability 0; give one drawn from mix()")
        if not self._decided and self._stages >= self.patience:
            self._compile(action, seen)
        (self._kernels[1].call if self._kernels else self.state.observe)(action, seen)
        # Under a delay, feedback on several stages may come at once, and starts no new stage.
        self._x, self._stages = x if self.setting.delay else None, self._stages + 1

    def among_many(self) -> None:
        """Say that this learner is one of a long series, which shares the cost of compiling.

        It is then compiled from its first stage, unless its horizon is short.
        """
        if (self.setting.horizon or 0) > self.patience / SERIES:
            self.patience = 0

    def _compile(self, *example: object) -> None:
        """Compile both methods or neither: compiled code would miss a field that Python rebinds."""
        # Only our own kinds of feedback are sure to give every stage's value the same type.
        observe = Kernel(_observe, self.state, varying=not is_shipped(type(self.feedback)))
        mix = Kernel(_mix, self.state)
        if observe.compile(example, self._stages) and mix.compile((), self._stages + 1, observe):
            self._kernels = mix, observe
        self._decided = True

    def __getstate__(self) -> dict[str, Any]:
        # Machine code points at this state's arrays, so a copy needs its own kernels.
        return vars(self) | {"_kernels": None, "_decided": False}


def _mix(state: State[Any]) -> Array:
    return state.mix()


def _observe(state: State[Any], action: int, feedback: Any) -> None:
    state.observe(action, feedback)


def read_mix(x: Any, actions: int, u: float = 0.0) -> tuple[list[Any], int]:
    """Validate what a plain `mix()` returned, and draw from it with the uniform number u in [0, 1).

    It returns the law as a list, and the action. The mix must be a law up to rounding.
    This runs at every stage, so one pass over the list both validates and draws.
    """
    try:
        if type(x) is list and type(sum(x)) in (float, int):  # It holds no numpy scalar or array.
            law = x[:]
        else:
            law = array.tolist() if (array := np.asarray(x)).ndim == 1 else []
        goal, mass, action = u * sum(law), 0.0, 0
        for p in law:
            if p < 0.0:
                if min(law) >= -PRECISION:
                    return read_mix([max(q, 0.0) for q in law], actions, u)
                break
            mass += p
            if mass <= goal:
                action += 1
        else:
            if len(law) == actions and abs(mass - 1.0) <= LAW_TOLERANCE:
                # Rounding may leave the goal at the total.
                return law, action if action < actions else int(np.flatnonzero(law)[-1])
    except (TypeError, ValueError):
        pass
    raise InputError(f"mix() returned {x!r}; give {actions} probabilities that sum to 1")


def read_point(x: Any, dimension: int, u: float = 0.0) -> tuple[list[Any], int]:
    """Like `read_mix`, for a point of a domain. The action is 0, since nothing is drawn."""
    try:
        array = np.asarray(x)
        point: list[Any] = array.tolist() if array.ndim else [array.item()]
        if len(point) == dimension and math.isfinite(sum(point)):
            return point, 0
    except (TypeError, ValueError):
        pass
    raise InputError(f"mix() returned {x!r}; give a point of the domain, in dimension {dimension}")


def own_copy(seen: Any) -> Any:
    """Feedback as a plain learner gets it: an array of its own, or a Python number."""
    if isinstance(seen, np.ndarray):
        return seen.copy()
    if type(seen) is np.float64:  # For a reward, this is ten times faster than `item`.
        return float(seen)
    return seen.item() if isinstance(seen, np.generic) else seen


@dataclass(frozen=True)
class Plain:
    """A plain learner as a `State`. Neither side can change the other's arrays."""

    learner: Learner[Any]
    setting: Setting

    def mix(self) -> Array:
        read = read_mix if self.setting.domain is None else read_point
        law, _ = read(self.learner.mix(), self.setting.actions)
        return np.array(law, object if self.setting.exact else float)

    def observe(self, action: int, feedback: Any) -> None:
        self.learner.observe(int(action), own_copy(feedback))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.learner if name in ("types", "last_type", "feedback") else None, name)
