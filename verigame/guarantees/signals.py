"""What a learner that sees only signals can promise. Each bound holds in expectation."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from verigame.analysis.signals.regret import Benchmark
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History
from verigame.learners.feedback import Signal
from verigame.model.games import Game
from verigame.model.numbers import Floats, Integers
from verigame.numerics import Array


def columns(history: History) -> Integers:
    assert history.outcomes is not None
    return history.outcomes


def _totals(history: History, chosen: Array | slice, earned: Floats) -> Floats:
    """The cumulative regret after each of the `chosen` stages, counting those stages only."""
    game = history.setting.known_game()
    counts = np.cumsum(np.eye(game.outcomes)[columns(history)[chosen]], axis=0)
    return Benchmark.of(game).total(counts) - np.cumsum(earned[chosen])


def _table(history: History) -> Floats:
    """Each stage's payoffs, from the benchmark's origin."""
    return np.asarray(Benchmark.of(history.setting.known_game()).payoffs.T[columns(history)])


def _earned(history: History) -> Floats:
    return np.asarray(np.vecdot(history.weights.astype(float), _table(history)))


def _external(history: History, earned: Floats) -> Array:
    return np.asarray(history.at(_totals(history, slice(None), earned)) / history.stages)


def by_type(history: History, totals: Callable[[Array], Floats]) -> Array:
    """At `stages`, (1/n) max(0, each type's latest total).

    Given the stages of one type, `totals` gives a value after each of them.
    """
    worst = np.zeros(len(history.stages))
    for label in np.unique(np.asarray(history.types)):
        own = np.flatnonzero(history.types == label)
        latest = np.append(0, totals(own))[np.searchsorted(own, history.stages)]
        worst = np.maximum(worst, latest)
    return worst / history.stages


@dataclass(frozen=True)
class SignalRegret(Guarantee[Signal]):
    """E[V(μ̄_n) − ρ̄_n] ≤ bound on each fixed sequence: Rustichini's regret (Definition 7.15).

    V(μ) is the most that one mixed action guarantees against every law of Nature with the flag μ.
    Check it with `game=`.
    """

    name = "external regret under signals"

    def measure(self, history: History) -> Array:
        return _external(history, _earned(history))

    def floor(self, history: History) -> Array:
        return _external(history, _table(history).max(axis=1))


@dataclass(frozen=True, kw_only=True)
class RegretByType(Guarantee[Signal]):
    """E max_l f_n(l)(V(μ̄_n(l)) − ρ̄_n(l))⁺ ≤ bound, on actual payoffs (Definition 7.16).

    Types are private. A learner that does not tell them is held to what they imply: its external
    regret, divided by `spread(game)`, obeys the bound. Without `spread` its types are its actions.
    """

    spread: Callable[[Game], float] | None = None
    sampled: bool = True
    name = "regret by type"

    def measure(self, history: History) -> Array:
        earned = _earned(history)
        if history.types is None and self.spread:
            external = np.maximum(_external(history, earned), 0)
            return np.asarray(external / self.spread(history.setting.known_game()))
        typed = history if history.types is not None else replace(history, types=history.actions)
        return by_type(typed, lambda own: _totals(history, own, earned))
