"""Learning from late feedback, with copies of a learner that take turns."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeVar

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.references import borrow
from verigame.errors import InputError, LimitError, whole
from verigame.guarantees.guarantee import DataBound, Guarantee
from verigame.guarantees.regret import BanditRegret, ExternalRegret, InternalRegret, SwapRegret
from verigame.guarantees.stochastic import PseudoRegret
from verigame.guarantees.tracking import IntervalRegret, SwitchingRegret
from verigame.learners.feedback import Feedback, FeedbackOrName, as_feedback, feedback_of
from verigame.learners.protocols import Maker
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy, state
from verigame.model.numbers import Integers
from verigame.numerics import Array
from verigame.strategies.combinators import adjusted, inherit_scoring

Seen = TypeVar("Seen")

MAX_DELAY = 10_000
"""The longest delay. It is limited because all the copies are started before stage 1."""
_ADDITIVE = (
    *(ExternalRegret, InternalRegret, SwapRegret, BanditRegret),
    *(PseudoRegret, IntervalRegret, SwitchingRegret),
)
"""The regrets whose total is at most the sum of the copies' totals."""


@compiled
@dataclass(frozen=True)
class DelayedState:
    """`asked` counts the calls of `mix`, and `told` those of `observe`."""

    copies: list[Any]
    asked: Integers
    told: Integers

    def mix(self) -> Array:
        if self.asked[0] - self.told[0] >= len(self.copies):
            raise InputError("the feedback is later than the delay; give a longer one")
        x: Array = borrow(self.copies[self.asked[0] % len(self.copies)]).mix()
        self.asked[0] += 1
        return x

    def observe(self, action: int, feedback: Any) -> None:
        borrow(self.copies[self.told[0] % len(self.copies)]).observe(action, feedback)
        self.told[0] += 1


@dataclass(frozen=True)
class Delayed(Strategy[Seen]):
    """d + 1 copies of `inner` take turns, so each has its feedback before it plays again.

    Feedback must come in order, at most d stages late. d is the setting's delay, or `delay` if
    that is longer. The play is the same however early the feedback comes.

    Copy k plays n_k of the first n stages. The best comparator for the whole play does no better
    than each copy's own, so a total bound B of `inner` becomes Σ_k B(n_k). A bound c√n becomes at
    most c√((d + 1) n) (Weinberger and Ordentlich, 2002). `learns_from` names the feedback of a
    plain learner; a strategy declares its own.

    >>> learner = Delayed(vg.RegretMatching()).start(vg.Setting(actions=2, delay=1))
    >>> learner.mix(), learner.mix()
    (array([0.5, 0.5]), array([0.5, 0.5]))
    >>> learner.observe(0, [0.0, 1.0])
    >>> learner.mix()
    array([0., 1.])
    """

    inner: Maker[Seen]
    delay: int = 0
    _: KW_ONLY
    learns_from: FeedbackOrName = "payoffs"

    def __post_init__(self) -> None:
        vars(self).update(delay=whole(self.delay, "delay", 0))
        inherit_scoring(self, self.inner)

    @property
    def feedback(self) -> Feedback[Seen]:
        return feedback_of(self.inner, as_feedback(self.learns_from))

    def _copies(self, setting: Setting) -> tuple[int, Setting]:
        """How many copies there are, and the setting of each."""
        if (delay := max(self.delay, setting.delay)) > MAX_DELAY:
            raise LimitError(f"the delay is {delay:,}; the limit is {MAX_DELAY:,}")
        horizon = setting.horizon and -(-setting.horizon // (delay + 1))
        return delay + 1, adjusted(setting, horizon=horizon, delay=0)

    def state(self, setting: Setting) -> DelayedState:
        count, own = self._copies(setting)
        asked, told = np.zeros((2, 1), np.int64)
        return DelayedState([state(self.inner, own) for _ in range(count)], asked, told)

    @property
    def guarantee(self) -> Guarantee[Seen]:
        inner: Any = getattr(self.inner, "guarantee", None)
        if (
            type(inner) not in _ADDITIVE
            or inner.delta
            or isinstance(inner.bound, DataBound)
            or (isinstance(inner, PseudoRegret) and inner.switches)
        ):
            raise InputError(
                f"{self.inner!r} has no bound that adds up over copies; give `check` your own"
            )

        def bound(n: int, setting: Setting, *gaps: Any) -> float:
            count, own = self._copies(setting)
            turns, ahead = divmod(n, count)
            groups = (ahead, turns + 1), (count - ahead, turns)  # k copies have played m stages.
            return float(
                sum(k * m * inner.average_bound(m, own, *gaps) for k, m in groups if k * m)
            )

        return replace(inner, bound=bound, total=True, sharper=(), conditions=())  # type: ignore[no-any-return]
