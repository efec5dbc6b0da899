"""The base of strategies, and starting a learner from a strategy or a plain function."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, TypeVar

from verigame.errors import InputError
from verigame.guarantees.guarantee import Guarantee
from verigame.learners.adapters import Plain, Running
from verigame.learners.feedback import SeesFeedback
from verigame.learners.foreign import factory_of, with_mix
from verigame.learners.protocols import Learner, Maker, State
from verigame.learners.setting import Setting

Seen = TypeVar("Seen")


@dataclass(frozen=True, eq=False)
class Strategy(ABC, SeesFeedback[Seen]):
    """A frozen dataclass of parameters, which starts learners and states their guarantee.

    The type argument says what its learners see: `Payoffs`, `Reward`, `Outcome`, `Signal`, or a
    type annotated with a `Feedback`. A subclass gives `state` and `guarantee`.

    >>> import verigame as vg
    >>> learner = vg.RegretMatching().start(vg.Setting(actions=2))
    >>> learner.mix()
    array([0.5, 0.5])
    >>> learner.observe(0, [0.0, 1.0])
    >>> learner.mix()
    array([0., 1.])
    """

    @abstractmethod
    def state(self, setting: Setting) -> State[Seen]:
        """The state before stage 1, usually of a `@compiled` class."""

    @property
    @abstractmethod
    def guarantee(self) -> Guarantee[Seen]:
        """What `check` holds this strategy to, and any other implementation of it."""

    def start(self, setting: Setting) -> Running[Seen]:
        """A learner to step by hand with `mix()` and `observe()`."""
        if not isinstance(setting, Setting):
            raise InputError(f"setting is {setting!r}; give Setting(actions=…)")
        return Running(self.state(setting), self.feedback, setting)


def refuse_strategy_class(maker: object) -> None:
    """Refuse `Hedge` in place of `Hedge()`, which would be mistaken for a plain factory."""
    if isinstance(maker, type) and issubclass(maker, Strategy):
        raise InputError(f"{maker.__name__} is a class; give a strategy: {maker.__name__}()")


def start(maker: Maker[Seen], setting: Setting) -> Learner[Seen]:
    """A new learner from a strategy or a plain factory."""
    refuse_strategy_class(maker)
    if not callable(make := factory_of(maker)):
        raise InputError(
            f"{maker!r} cannot start a learner; give a strategy or `lambda setting: learner`"
        )
    learner: Learner[Seen] = with_mix(make(setting), setting)
    return learner


def state(maker: Maker[Seen], setting: Setting) -> State[Seen]:
    """A new learner as the engine or a combinator holds it: compiled if it can be."""
    if isinstance(maker, Strategy):
        return maker.state(setting)
    learner: Any = start(maker, setting)
    if isinstance(learner, Running):
        return learner.state
    for method in ("mix", "observe"):
        if not callable(getattr(learner, method, None)):
            raise InputError(f"{type(learner).__name__} has no {method}(); a learner needs one")
    return learner if hasattr(learner, "_compiled") else Plain(learner, setting)
