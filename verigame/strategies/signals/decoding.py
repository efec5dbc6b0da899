"""Learners that need payoffs, in games whose signals determine those payoffs."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from verigame.analysis.signals.regret import once
from verigame.compiler.kernels import compiled
from verigame.errors import InputError
from verigame.guarantees.best_row import BestRowRegret
from verigame.guarantees.regret import BanditRegret, ExternalRegret
from verigame.learners.feedback import PAYOFFS, REWARD, Feedback, Signal
from verigame.learners.protocols import State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.model.numbers import Integers
from verigame.numerics import Array


def decoded(game: Game, feedback: Feedback[Any]) -> Integers | None:
    """For each row and signal, a column that gives the same `feedback` as Nature's true column.

    It is None if some row gets one signal from two columns on which that `feedback` differs.
    """

    def make() -> Integers | None:
        sent, payoffs = game.signal_laws.exact.astype(bool), game.payoffs.exact
        columns = sent.argmax(axis=1)
        for i, j, signal in zip(*np.nonzero(sent), strict=True):
            seen = payoffs[[i]] if feedback == REWARD else payoffs
            if (seen[:, j] != seen[:, columns[i, signal]]).any():
                return None
        return np.asarray(columns, np.int64)

    return once(game, ("decoded", feedback), make) if game.scalar else None


@compiled
@dataclass(frozen=True)
class FromSignalsState:
    """`channel` sends `inner` its feedback, as if Nature had played `columns[action, signal]`."""

    inner: State[Any]
    channel: Any
    columns: Integers
    payoffs: Array

    def mix(self) -> Array:
        return self.inner.mix()

    def observe(self, action: int, signal: int) -> None:
        j = self.columns[action, signal]
        self.inner.observe(action, self.channel.send(action, j, self.payoffs[j], 0.0))


@dataclass(frozen=True)
class FromSignals(Strategy[Signal]):
    """Play `inner`, a strategy that learns from its reward or from all payoffs, on signals.

    The row played and its signal must determine what `inner` needs, as they do in a bandit game.
    It then plays as it would without signals, and keeps its bound on the regret.

    >>> arms = vg.Game([[1, 1, 0, 0], [1, 0, 1, 0]], [list("wwll"), list("wlwl")])
    >>> learner = FromSignals(vg.Exp3()).start(vg.Setting.of(arms))
    >>> learner.observe(0, arms.signal_names.index("l"))
    >>> learner.mix().round(2)
    array([0.3, 0.7])
    """

    inner: Strategy[Any]

    def __post_init__(self) -> None:
        if not (isinstance(self.inner, Strategy) and self.inner.feedback in (REWARD, PAYOFFS)):
            raise InputError(
                f"inner is {self.inner!r}; give a strategy that learns from its reward or from "
                "all payoffs, such as Exp3() or Hedge()"
            )

    def state(self, setting: Setting) -> FromSignalsState:
        game, feedback = setting.known_game(), self.inner.feedback
        if (columns := decoded(game, feedback)) is None:
            raise InputError(f"the signals do not determine the {feedback}; see strategy_for(game)")
        own, payoffs = replace(setting, game=None), setting.array(game.payoffs).T.copy()
        return FromSignalsState(self.inner.state(own), feedback.channel(own), columns, payoffs)

    @property
    def guarantee(self) -> BestRowRegret:
        if type(inner := self.inner.guarantee) not in (BanditRegret, ExternalRegret):
            raise InputError(
                f"{self.inner!r} has no bound on the external regret; give `check` your own"
            )
        return BestRowRegret(**{field.name: getattr(inner, field.name) for field in fields(inner)})
