"""Learners as other people write them: with other method names, on losses, or with no law."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from verigame.errors import InputError
from verigame.learners.feedback import index
from verigame.learners.setting import Setting

Theirs = TypeVar("Theirs")


class Acting:
    """Wraps a learner that shows only its action, and gives that action probability 1."""

    def __init__(self, learner: Any, setting: Setting) -> None:
        self.learner, self.setting = learner, setting

    def mix(self) -> Any:
        action = self.learner.act()
        if self.setting.domain is not None:
            return action
        law = [0] * self.setting.actions
        law[index(action, len(law), "what act() returned")] = 1
        return law

    @property
    def observe(self) -> Any:
        return self.learner.observe

    def __getattr__(self, name: str) -> Any:
        wanted = name in ("observe", "types", "last_type", "feedback")
        return getattr(self.learner if wanted else None, name)


def with_mix(learner: Any, setting: Setting) -> Any:
    """`learner` itself, unless it has `act` in place of `mix`."""
    lawless = not hasattr(learner, "mix") and hasattr(learner, "act")
    return Acting(learner, setting) if lawless else learner


def factory_of(maker: object) -> Any:
    """What makes a learner from a setting: the `start` method of a strategy, or `maker` itself."""
    return maker if isinstance(maker, type) else getattr(maker, "start", maker)


def adapt(
    factory: Callable[[Setting], Theirs],
    *,
    act: str | Callable[[Theirs, Setting], Any] | None = None,
    mix: str | Callable[[Theirs, Setting], Any] | None = None,
    observe: str | Callable[[Theirs, int, Any], object] = "observe",
    losses: bool = False,
) -> Callable[[Setting], Any]:
    """A maker of learners, from a `factory(setting)` of objects that have other conventions.

    - `act` names the method that returns an action, or `mix` the one that returns a law. Either may
      be a function `(object, setting)`.
    - `observe` names the method that takes the action and the feedback, or the feedback alone. It
      may be a function `(object, action, feedback)`.
    - With `losses`, the object sees low + high − payoff, for the setting's payoff range. On [0, 1]
      that is 1 − payoff. On a `domain` it sees −payoff, the gradient of its loss.

    >>> class Leader:
    ...     def __init__(self, setting): self.losses = np.zeros(setting.actions)
    ...     def choose(self): return self.losses.argmin()
    ...     def update(self, losses): self.losses += losses
    >>> make = adapt(Leader, act="choose", observe="update", losses=True)
    >>> learner = make(vg.Setting(2))
    >>> learner.observe(0, np.array([0.0, 1.0]))
    >>> print(learner.act())
    1
    """
    if act is not None and mix is not None:
        raise InputError("act and mix are both given; give mix if the learner shows its law")
    if not callable(build := factory_of(factory)):
        raise InputError(f"factory is {factory!r}; give `lambda setting: TheirLearner(...)`")
    return partial(_Adapted, build, {"act": act, "mix": mix}, observe, losses)


class _Adapted:
    def __init__(
        self, build: Any, choosers: dict[str, Any], observe: Any, losses: bool, setting: Setting
    ) -> None:
        self.inner = inner = build(setting)
        own = "act" if hasattr(inner, "act") and not hasattr(inner, "mix") else "mix"
        for name, how in ({k: v for k, v in choosers.items() if v} or {own: own}).items():
            setattr(self, name, partial(how, inner, setting) if callable(how) else self._find(how))
        self._update = partial(observe, inner) if callable(observe) else self._find(observe)
        self._mirror = (0 if setting.domain else sum(setting.payoff_range)) if losses else None
        self._alone: bool | None = None

    def _find(self, name: str) -> Any:
        if not callable(method := getattr(self.inner, name, None)):
            raise InputError(
                f"{type(self.inner).__name__} has no {name}(); name its methods with act= or mix=, "
                "and observe="
            )
        return method

    def observe(self, action: int, feedback: Any) -> None:
        if self._alone is None:
            # If one or two arguments would both fit, a vector is passed alone, and a number is not.
            vector = hasattr(feedback, "__len__")
            self._alone = _takes(self._update, 1) and (vector or not _takes(self._update, 2))
        seen = feedback if self._mirror is None else self._mirror - feedback
        self._update(*(seen,) if self._alone else (action, seen))


def _takes(method: Any, count: int) -> bool:
    """Whether `method` accepts `count` arguments. One with `*args` is taken to want two."""
    try:
        bound = inspect.signature(method).bind(*range(count))
    except (TypeError, ValueError):
        return False
    kinds = [parameter.kind for parameter in bound.signature.parameters.values()]
    return count == 2 or inspect.Parameter.VAR_POSITIONAL not in kinds
