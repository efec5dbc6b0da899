"""From any learner without external regret to one without internal or swap regret (section 4.3)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import InputError, LimitError
from verigame.guarantees.conditions import balance, blackwell_bound
from verigame.guarantees.guarantee import Bound, Condition, declared_by
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret, InternalRegret, SwapRegret
from verigame.learners.feedback import PAYOFFS, Payoffs, feedback_of
from verigame.learners.protocols import Maker, State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy, state
from verigame.model.numbers import Integers
from verigame.numerics import Array, dot, draw, like, shifted
from verigame.numerics.invariant_laws import invariant_law
from verigame.strategies.combinators import adjusted
from verigame.strategies.regret.hedge import Hedge
from verigame.strategies.regret.matching import RegretMatching, RegretMatchingPlus

MAX_ACTIONS = 1000
"""The most actions, since each stage finds an invariant law in up to I³ steps."""


@compiled
@dataclass(frozen=True)
class _DrawsItsOwnAction:
    """Wraps a learner that may read the action played, and draws one for it from its own mix."""

    inner: State[Payoffs]
    x: Array
    rng: np.random.Generator

    def mix(self) -> Array:
        return shifted(self.inner.mix(), 0, self.x)

    def observe(self, action: int, payoffs: Array) -> None:
        self.inner.observe(max(draw(self.x, self.rng.random()), 0), payoffs)


def start_inner(inner: Maker[Payoffs], setting: Setting, actions: int) -> State[Payoffs]:
    """Start `inner` on `actions` actions. The state ignores the action passed to `observe`."""
    if feedback_of(inner, PAYOFFS) != PAYOFFS:
        raise InputError(f"inner is {inner!r}; give a learner that sees every payoff")
    if setting.actions > MAX_ACTIONS:
        raise LimitError(f"there are {setting.actions} actions; the limit is {MAX_ACTIONS}")
    learner = state(inner, replace(setting, actions=actions, game=None))
    # Shipped learners without `sampled` that bound external regret never read their action.
    if type(inner).__module__.startswith("verigame.") and bounds_every_path(inner):
        return learner
    return _DrawsItsOwnAction(learner, setting.zeros(actions), setting.rng)


def bounds_every_path(inner: object) -> bool:
    """Whether `inner` has a guarantee of external regret that holds on every path."""
    guarantee = declared_by(inner)
    return isinstance(guarantee, ExternalRegret) and not guarantee.in_expectation


def inner_bound(inner: Maker[Payoffs], count: Callable[[int], int]) -> Bound:
    """The external regret bound of `inner` when it has `count(I)` actions in place of I."""
    if not (isinstance(inner, Strategy) and bounds_every_path(inner)):
        raise InputError(
            f"inner is {inner!r}; for a guarantee, give a Strategy whose own is an ExternalRegret "
            "on every path, without `sampled`"
        )
    bound = inner.guarantee.average_bound
    return lambda n, s: bound(n, adjusted(s, actions=count(s.actions), game=None, exact=False))


@compiled
@dataclass(frozen=True)
class SwapMatchingState:
    """`inner` weighs the deviations; the play is a law that their weighted mixture leaves fixed.

    A row (d, i, k) of `moves` says that deviation d replaces i by k. Which rows apply may depend
    on the `Past`: `spans[phase, played, best]` holds the start and the end of their range. If they
    do not depend on it, those three axes have length 1. `fed` is the payoff vector of `inner`,
    which holds what each deviation would have earned.
    """

    inner: State[Payoffs]
    moves: Integers
    spans: Integers
    phase: Integers
    played: Integers
    best: Integers
    rates: Array
    fed: Array
    x: Array

    def mix(self) -> Array:
        weights, rows = self.inner.mix(), self.spans[self.phase[0], self.played[0], self.best[0]]
        self.rates[:] = like(weights[0], 0)
        for m in range(rows[0], rows[1]):
            self.rates[self.moves[m, 1], self.moves[m, 2]] += weights[self.moves[m, 0]]
        return invariant_law(self.rates, self.x)

    def observe(self, action: int, payoffs: Array) -> None:
        rows = self.spans[self.phase[0], self.played[0], self.best[0]]
        self.fed[:] = dot(self.x, payoffs)
        for m in range(rows[0], rows[1]):
            i, k = self.moves[m, 1], self.moves[m, 2]
            self.fed[self.moves[m, 0]] += self.x[i] * (payoffs[k] - payoffs[i])
        self.inner.observe(0, self.fed)
        phases, played, best, _ = self.spans.shape
        self.phase[0], self.played[0] = (self.phase[0] + 1) % phases, action % played
        self.best[0] = 0
        for k in range(1, best):
            if payoffs[k] > payoffs[self.best[0]]:
                self.best[0] = k


def start_swap_matching(
    inner: State[Payoffs], setting: Setting, count: int, moves: Integers, spans: Integers
) -> SwapMatchingState:
    size, (phase, played, best) = setting.actions, np.zeros((3, 1), np.int64)
    moves, spans = np.ascontiguousarray(moves), np.ascontiguousarray(spans)
    rates, fed, x = setting.zeros(size, size), setting.zeros(count), setting.zeros(size)
    return SwapMatchingState(inner, moves, spans, phase, played, best, rates, fed, x)


def declared_weights(inner: object, history: History, regrets: Array) -> Array:
    """The weights that `inner` gives to the last axis of the mean `regrets`, up to a factor.

    `inner` is `RegretMatching()` or a `Hedge`. The factor makes the weights 1-Lipschitz in the
    regrets, so the allowance for rounding in the regrets covers the weights too.
    """
    if not isinstance(inner, Hedge):
        return np.maximum(regrets, 0)
    t = history.stages.reshape(-1, *[1] * (regrets.ndim - 1))
    rates = t * (inner.rate or np.sqrt(inner.c * np.log(regrets.shape[-1]) / t))
    span = history.setting.span
    weights = np.exp(rates / span * (regrets - regrets.max(axis=-1, keepdims=True)))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True) * span / (1 + 2 * rates))


def if_declared(inner: object, condition: Condition) -> tuple[Condition, ...]:
    """(`condition`,) if `declared_weights` knows the weights of `inner`, and otherwise ()."""
    return (condition,) if type(inner) is Hedge or inner == RegretMatching() else ()


@dataclass(frozen=True)
class StoltzLugosi(Strategy[Payoffs]):
    """Run `inner` on the experts "play k in place of i", and play their fixed point.

    One more expert changes no action. The external regret of `inner` is then the internal regret,
    so its bound holds with I² − I + 1 actions. For Hedge that is below Δ√(ln(I² − I + 1)/n).

    >>> round(StoltzLugosi().guarantee.bound(100, vg.Setting(actions=3)), 3)
    0.136
    """

    inner: Maker[Payoffs] = Hedge()  # noqa: RUF009

    def state(self, setting: Setting) -> SwapMatchingState:
        count = _experts(setting.actions)
        inner = start_inner(self.inner, setting, count)
        pairs = np.argwhere(~np.eye(setting.actions, dtype=bool))
        moves = np.column_stack([np.arange(len(pairs)), pairs])
        return start_swap_matching(inner, setting, count, moves, np.array([[[[0, len(pairs)]]]]))

    @property
    def guarantee(self) -> InternalRegret:
        conditions = if_declared(self.inner, self._is_fixed_point)
        return InternalRegret(inner_bound(self.inner, _experts), conditions=conditions)

    def _is_fixed_point(self, history: History) -> Inequality:
        table, moving = history.regrets(before=True), ~np.eye(history.setting.actions, dtype=bool)
        regrets = np.column_stack([table[:, moving], table[:, 0, 0]])
        table[:, moving] = declared_weights(self.inner, history, regrets)[:, :-1]
        return balance(history, "x is the fixed point of the weighted experts", table)


def _experts(actions: int) -> int:
    return actions**2 - actions + 1


@compiled
@dataclass(frozen=True)
class BlumMansourState:
    """One learner for each action, which is fed the payoffs times that action's probability."""

    learners: list[State[Payoffs]]
    rates: Array
    fed: Array
    x: Array

    def mix(self) -> Array:
        for i in range(len(self.x)):
            shifted(self.learners[i].mix(), 0, self.rates[i])
        return invariant_law(self.rates, self.x)

    def observe(self, action: int, payoffs: Array) -> None:
        lowest = payoffs[0]  # Counted from the lowest, every share lies in [0, Δ].
        for k in range(1, len(self.x)):
            lowest = min(lowest, payoffs[k])
        for i in range(len(self.x)):
            for k in range(len(self.x)):
                self.fed[k] = self.x[i] * (payoffs[k] - lowest)
            self.learners[i].observe(0, self.fed)


@dataclass(frozen=True)
class BlumMansour(Strategy[Payoffs]):
    """Run I copies of `inner`, play p = pQ for the matrix Q of their mixes, and feed copy i p_i U.

    The swap regret is the sum of their external regrets, so at most I times the bound of `inner`.
    For regret matching it is at most Δ√(I(I − 1)/n), because the probabilities p_i sum to 1.

    >>> round(BlumMansour().guarantee.bound(100, vg.Setting(actions=3)), 3)
    0.245
    """

    inner: Maker[Payoffs] = RegretMatching()  # noqa: RUF009

    def state(self, setting: Setting) -> BlumMansourState:
        size, from_zero = setting.actions, replace(setting, payoff_range=(0, setting.span))
        learners = [start_inner(self.inner, from_zero, size) for _ in range(size)]
        fed, x = setting.zeros(2, size)
        return BlumMansourState(learners, setting.zeros(size, size), fed, x)

    @property
    def guarantee(self) -> SwapRegret:
        if self.inner in (RegretMatching(), RegretMatchingPlus()):
            return SwapRegret(lambda n, s: s.actions**0.5 * blackwell_bound(n, s))
        bound = inner_bound(self.inner, lambda actions: actions)
        return SwapRegret(
            lambda n, s: s.actions * bound(n, adjusted(s, payoff_range=(0, s.span))),
            conditions=if_declared(self.inner, self._is_fixed_point),
        )

    def _is_fixed_point(self, history: History) -> Inequality:
        rates = declared_weights(self.inner, history, history.regrets(before=True))
        return balance(history, "p = pQ", rates)
