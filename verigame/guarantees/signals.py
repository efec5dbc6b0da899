"""What a learner that sees only signals can guarantee. Each bound holds in expectation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from verigame.analysis.signals.regret import Benchmark
from verigame.guarantees.approachability import mean_payoff
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History
from verigame.learners.feedback import Signal
from verigame.model.games import Game
from verigame.model.numbers import Exact, Floats, Integers, Rationals
from verigame.model.targets import Polyhedron
from verigame.numerics import Array


def columns(history: History) -> Integers:
    """Nature's column at each stage."""
    assert history.outcomes is not None
    return history.outcomes


def _cumulative_regrets(history: History, chosen: Array | slice, earned: Floats) -> Floats:
    """The cumulative regret after each of the `chosen` stages, counting those stages only."""
    game = history.setting.known_game()
    counts = np.cumsum(np.eye(game.outcomes)[columns(history)[chosen]], axis=0)
    return Benchmark.of(game).total(counts) - np.cumsum(earned[chosen])


def _stage_payoffs(history: History) -> Floats:
    """Each action's payoff at each stage, measured from the origin that `Benchmark` uses."""
    return np.asarray(Benchmark.of(history.setting.known_game()).payoffs.T[columns(history)])


def _earned(history: History) -> Floats:
    return np.asarray(np.vecdot(history.weights.astype(float), _stage_payoffs(history)))


def _external_regret(history: History, earned: Floats) -> Array:
    regrets = _cumulative_regrets(history, slice(None), earned)
    return np.asarray(history.at(regrets) / history.stages)


def by_type(history: History, totals: Callable[[Array], Floats]) -> Array:
    """max_l (the total of type l so far)⁺/n, at each n of `history.stages`.

    Given the indices of one type's stages, `totals` returns that type's total after each of them.
    """
    worst = np.zeros(len(history.stages))
    for label in np.unique(np.asarray(history.types)):
        own = np.flatnonzero(history.types == label)
        latest = np.append(0, totals(own))[np.searchsorted(own, history.stages)]
        worst = np.maximum(worst, latest)
    return worst / history.stages


@dataclass(frozen=True)
class SignalRegret(Guarantee[Signal]):
    """E[V(μ̄_n) − ρ̄_n] ≤ `bound` on each fixed sequence: Rustichini's regret (Definition 7.15).

    V(μ) is the most that one mixed action guarantees against every law of Nature with the flag μ,
    so it needs a `game`. For `sampled`, `sharper`, `conditions` and `actions`, see `Guarantee`.

    >>> print(SignalRegret(lambda n, setting: 2 * n ** (-1 / 3)).feedback)
    signal
    """

    name = "external regret under signals"

    def measure(self, history: History) -> Array:
        return _external_regret(history, _earned(history))

    def floor(self, history: History) -> Array:
        return _external_regret(history, _stage_payoffs(history).max(axis=1))


@dataclass(frozen=True, kw_only=True)
class RegretByType(Guarantee[Signal]):
    """E max_l f_n(l)(V(μ̄_n(l)) − ρ̄_n(l))⁺ ≤ bound, on actual payoffs (Definition 7.16).

    A learner that does not declare its types is held to what the bound implies: an external regret
    of at most `spread(game)` times the bound. Without `spread`, its types are its actions.
    """

    spread: Callable[[Game], float] | None = None
    sampled: bool = True
    name = "regret by type"

    def measure(self, history: History) -> Array:
        earned = _earned(history)
        if history.types is None and self.spread:
            external = np.maximum(_external_regret(history, earned), 0)
            return np.asarray(external / self.spread(history.setting.known_game()))
        typed = history if history.types is not None else replace(history, types=history.actions)
        return by_type(typed, lambda own: _cumulative_regrets(history, own, earned))


def constraints(target: Polyhedron) -> tuple[Exact, Exact]:
    """The target's normals and offsets, each constraint scaled to a largest coefficient of 1."""
    sizes = np.array([abs(normal).max() or Fraction(1) for normal in target.normals])
    return target.normals.exact / sizes[:, None], target.offsets.exact / sizes


@dataclass(frozen=True, kw_only=True)
class SignalApproachability(Guarantee[Signal]):
    """E‖(Aρ̄_n − b)⁺‖ ≤ bound, where each row of the target's A has largest coefficient 1.

    On a box that is the distance to the target. On any polyhedron it is within a constant factor.
    """

    target: Polyhedron = field()
    name = "excess over the target's constraints"

    @cached_property
    def _constraints(self) -> list[Array]:
        return [Rationals(part).floats for part in constraints(self.target)]

    def measure(self, history: History) -> Array:
        normals, offsets = self._constraints
        means = mean_payoff(history).astype(float)
        return np.asarray(np.hypot.reduce(np.maximum(means @ normals.T - offsets, 0), axis=1))
