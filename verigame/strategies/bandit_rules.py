"""Rules for arms that pay independently: the oracle, greedy, forced exploration and Narendra's.

They read a reward as a share of the payoff range. None has a regret bound on arbitrary sequences.
Each guarantee checks the rule itself at every stage, and a bound on pseudo-regret if there is one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import every, in_lanes
from verigame.errors import InputError, LimitError, require_positive, whole
from verigame.guarantees.conditions import FollowsRule, trivial_bound
from verigame.guarantees.history import PRECISION, History, Inequality
from verigame.guarantees.regret import BanditRegret
from verigame.guarantees.stochastic import PseudoRegret
from verigame.learners.feedback import Reward
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Floats, Integers, rational
from verigame.numerics import Array, Real, add_scaled, largest, like, normalise
from verigame.play.bandit import Bandit
from verigame.strategies.bandits.arms import leader, past_estimates, pulled_and_won, sure_of

Schedule = Callable[[int], int] | Collection[int]
"""An arm's forced dates, or the function that gives its k-th date for k = 1, 2, …"""
MAX_DATES = 10**6
"""The forced dates are all listed before stage 1."""


def _plays(history: History, what: str, declared: Array) -> Inequality:
    """x is `declared`, which has a row for each stage or one for all.

    Each stage that is judged reports the largest difference since the last one that was judged.
    """
    gaps = abs(history.mixes - declared).sum(axis=1)
    worst = np.maximum.reduceat(gaps, [0, *history.stages[:-1]])
    return Inequality(f"‖x − {what}‖₁ ≤ 0", worst, 0, PRECISION + 64 * history.epsilon)


@in_lanes
@compiled
@dataclass(frozen=True)
class GreedyState:
    """Each arm's rewards above `low`, its pulls, and their ratio."""

    wins: Array
    pulls: Array
    estimates: Array
    x: Array
    low: Real

    def mix(self) -> Array:
        best, leaders = largest(self.estimates), 0
        for i in range(len(self.x)):
            leaders += int(self.estimates[i] == best)
        if every(leaders == 1):
            return sure_of(leader(self.estimates), self.x)
        for i in range(len(self.x)):
            self.x[i] = like(best, int(self.estimates[i] == best))
        return normalise(self.x)

    def observe(self, action: int, reward: Real) -> None:
        self.wins[action] += reward - self.low
        self.pulls[action] += 1
        self.estimates[action] = self.wins[action] / self.pulls[action]


def _follows_leader(history: History, forced: dict[int, int], fair: bool) -> Inequality:
    """x is the arm `forced` at that date, or else the leader: any one if `fair`, or the first."""
    pulls, estimates = past_estimates(history)
    best, setting = estimates.max(axis=1, keepdims=True), history.setting
    leaders = estimates == best
    declared = history.indicators(leaders.argmax(axis=1), setting.actions)
    if fair:
        declared = (leaders + setting.zeros(1)) / leaders.sum(axis=1, keepdims=True)
    if history.epsilon:
        # Rounding may settle a tie either way, except among estimates that are all 0.
        error = 4 * history.epsilon * max(map(abs, setting.payoff_range)) * (1 + pulls.max(axis=1))
        near = estimates >= best - error[:, None]
        declared = np.where(best > 0, near * history.mixes, declared)
    dates = [date for date in forced if date < len(history)]
    declared[dates] = history.indicators(np.array([forced[d] for d in dates]), setting.actions)
    return _plays(history, "the forced arm, or else the best estimate", declared)


@dataclass(frozen=True)
class Greedy(Strategy[Reward]):
    """Pull the arm with the best mean reward so far. Estimates start at 0, and ties are fair.

    The first arm to pay is kept for ever: on two arms that is B with probability θ_B/(θ_A + θ_B).
    So its pseudo-regret is linear, and its guarantee is only its rule.

    >>> vg.Bandit([0.6, 0.4]).tree(Greedy(), stages=2)
    BanditTree(paths=12, stages=2, gain=101/200)
    """

    def state(self, setting: Setting) -> GreedyState:
        wins, pulls, estimates, x = setting.zeros(4, setting.actions)
        return GreedyState(wins, pulls, estimates, x, setting.number(setting.payoff_range[0]))

    @property
    def guarantee(self) -> BanditRegret:
        return FollowsRule(trivial_bound, conditions=(lambda h: _follows_leader(h, {}, fair=True),))


@in_lanes
@compiled
@dataclass(frozen=True)
class ForcedExplorationState:
    """`dates[upcoming[0]]` is the next forced date, and `arms` gives the arm of each date.

    The last date is past the horizon, and has the arm −1. `played` counts the stages.
    """

    greedy: GreedyState
    dates: Integers
    arms: Integers
    upcoming: Integers
    played: Integers

    def mix(self) -> Array:
        if every(self.dates[self.upcoming[0]] != self.played[0]):  # All runs have the same dates.
            return sure_of(leader(self.greedy.estimates), self.greedy.x)
        arm = self.arms[self.upcoming[0]]
        if every(arm < 0):
            raise InputError("the dates were listed up to the horizon; give a later one")
        return sure_of(arm, self.greedy.x)

    def observe(self, action: int, reward: Real) -> None:
        self.greedy.observe(action, reward)
        self.upcoming[0] += int(self.dates[self.upcoming[0]] == self.played[0])
        self.played[0] += 1


def _squares(k: int) -> int:
    return k * k


def _after_squares(k: int) -> int:
    return k * k + 1


@dataclass(frozen=True)
class ForcedExploration(Strategy[Reward]):
    """If n is among arm L's `dates`, stage n + 1 pulls L. Other stages pull the best estimate.

    `dates` has one schedule for each arm, by default k² and k² + 1. Ties go to the first arm.
    On a Bernoulli bandit, infinite schedules of density 0 give G_n → max θ almost surely.

    Let F_i(t) count the forced pulls of arm i in t stages, and let b be a best arm. On i.i.d. arms
    with gaps g and rewards of range 1, the total pseudo-regret is at most
    Σ_{g_i > 0} (g_i F_i(n) + 2/g_i + g_i Σ_{t < n} exp(−F_b(t) g_i²/2)), where t counts from 0.

    Proof. A pull of i that is not forced needs its estimate to be g_i/2 too high, or that of b to
    be g_i/2 too low. By Hoeffding's inequality the first happens at Σ_{s ≥ 1} exp(−s g_i²/2) ≤
    2/g_i² of its pulls on average. The maximal inequality, over F_b(t) pulls or more, gives the
    chance of the second at stage t + 1.

    >>> ForcedExploration().forced(10)
    {1: 0, 4: 0, 9: 0, 2: 1, 5: 1}
    """

    dates: Sequence[Schedule] = (_squares, _after_squares)

    def __post_init__(self) -> None:
        schedules = self.dates if isinstance(self.dates, Sequence) else [None]
        if not schedules or not all(callable(s) or isinstance(s, Collection) for s in schedules):
            raise InputError(
                f"dates is {self.dates!r}; give a schedule for each arm, such as "
                "[lambda k: k**3, lambda k: k**3 + 1] or [[0, 10], [1, 20]]"
            )

    def forced(self, stages: int) -> dict[int, int]:
        """The arm forced at each date below `stages`."""
        forced: dict[int, int] = {}
        for arm, schedule in enumerate(self.dates):
            last = -1
            for given in map(schedule, count(1)) if callable(schedule) else sorted(schedule):
                if (last := whole(given, f"the next date of arm {arm}", last + 1)) >= stages:
                    break
                if forced.setdefault(last, arm) != arm:
                    raise InputError(f"arms {forced[last]} and {arm} share date {last}; move one")
                if len(forced) > MAX_DATES:
                    raise LimitError(f"there are over {MAX_DATES:,} forced dates; give fewer")
        return forced

    def state(self, setting: Setting) -> ForcedExplorationState:
        _require_arms(len(self.dates), setting.actions, "give one schedule for each arm")
        if setting.horizon is None:
            raise InputError("the dates are listed up to the horizon; give Setting(horizon=...)")
        table = self._table(setting.horizon).view()
        table.flags.writeable = False  # So it need not be restored between runs.
        (dates, arms), (upcoming, played) = table, np.zeros((2, 1), np.int64)
        return ForcedExplorationState(Greedy().state(setting), dates, arms, upcoming, played)

    @property
    def guarantee(self) -> PseudoRegret:
        rule, arms = (self._rule,), len(self.dates)
        return PseudoRegret(
            self._bound, total=True, rewards="bounded", conditions=rule, actions=arms
        )

    @cached_property
    def _tables(self) -> dict[int, Integers]:
        """The last `_table`, under its horizon."""
        return {}

    def _table(self, horizon: int) -> Integers:
        """A row of the forced dates in order, and a row of their arms, as the state holds them."""
        if (table := self._tables.get(horizon)) is None:
            listed = [*sorted(self.forced(horizon + 1).items()), (horizon + 1, -1)]
            self._tables.clear()
            table = self._tables[horizon] = np.array(listed, np.int64).T.copy()
        return table

    def _bound(self, n: int, setting: Setting, gaps: Floats) -> float:
        table = self._table(max(n, setting.horizon or 0))
        dates, arms = table[:, table[0] < n]
        g = np.asarray(gaps) / setting.span
        stays = np.diff([0, *(dates[arms == g.argmin()] + 1), n])  # The stages with F_b = 0, 1, …
        forced, g = np.bincount(arms, minlength=len(g))[g > 0], g[g > 0]
        misled = stays @ np.exp(-np.outer(np.arange(len(stays)), g**2 / 2))
        return float(setting.span * (g * (forced + misled) + 2 / g).sum())

    def _rule(self, history: History) -> Inequality:
        return _follows_leader(history, self.forced(len(history)), fair=False)


def _require_arms(expected: int, given: int, remedy: str) -> None:
    if given != expected:
        raise InputError(f"this strategy is for {expected} arms, not {given}; {remedy}")


@in_lanes
@compiled
@dataclass(frozen=True)
class NarendraState:
    """Moves x towards the arm pulled, by c/(c + n) times the reward."""

    x: Array
    stage: Array
    c: Real
    low: Real
    high: Real

    def mix(self) -> Array:
        return self.x

    def observe(self, action: int, reward: Real) -> None:
        if not every((self.low <= reward) & (reward <= self.high)):
            raise InputError("the reward is outside the setting's payoff_range; widen it")
        self.stage[0] += 1
        step = self.c / ((self.c + self.stage[0]) * (self.high - self.low)) * (reward - self.low)
        add_scaled(self.x, self.x, -step)
        self.x[action] += step


def _start_narendra(
    setting: Setting, x: Sequence[Fraction | int], c: Fraction | int
) -> NarendraState:
    low, high = map(setting.number, setting.payoff_range)
    return NarendraState(setting.array(x), setting.zeros(1), setting.number(c), low, high)


@dataclass(frozen=True)
class Oracle(Strategy[Reward]):
    """Knows the `bandit`, and always pulls its first best arm. Then G_n → max θ.

    On any arms its pseudo-regret is the gap of that arm, which is 0 on its own bandit.

    >>> Oracle(Bandit([0.4, 0.6])).start(vg.Setting(2)).mix()
    array([0., 1.])
    """

    bandit: Bandit

    def __post_init__(self) -> None:
        if not isinstance(self.bandit, Bandit):
            raise InputError(f"bandit is {self.bandit!r}; give a Bandit(theta)")

    @property
    def _mix(self) -> list[int]:
        theta = self.bandit.theta.exact
        return [int(arm == theta.argmax()) for arm in range(len(theta))]

    def state(self, setting: Setting) -> NarendraState:
        _require_arms(len(self._mix), setting.actions, "give it the bandit that it plays")
        return _start_narendra(setting, self._mix, c=0)  # With steps of 0, the mix never moves.

    @property
    def guarantee(self) -> PseudoRegret:
        mix = np.array(self._mix)
        rule = partial(_plays, what="the best arm", declared=mix)
        return PseudoRegret(
            lambda n, setting, gaps: float(mix @ gaps), conditions=(rule,), actions=len(mix)
        )


@dataclass(frozen=True)
class Narendra(Strategy[Reward]):
    """Pull A with probability p_n, from p_1 = `p`. A win moves p_n towards the arm that won.

    p_{n+1} = p_n + γ_n X_n (1{U_n = A} − p_n), with γ_n = `c`/(c + n). Let θ_A > θ_B. If cθ_B > 1
    the scheme may settle on B. Else p_n → 1 almost surely (Lamberton, Pagès and Tarrès, 2004).

    >>> learner = Narendra(c=1, p=0.5).start(vg.Setting(actions=2))
    >>> learner.observe(0, 1.0)
    >>> learner.mix().round(2)
    array([0.75, 0.25])
    """

    c: float | Fraction = 1
    p: float | Fraction = 0.5

    def __post_init__(self) -> None:
        require_positive(c=self.c or 0)
        if not 0 < rational(self.p, "p") < 1:
            raise InputError(f"p is {self.p}; give a probability strictly between 0 and 1")

    def state(self, setting: Setting) -> NarendraState:
        _require_arms(2, setting.actions, "play it on two")
        return _start_narendra(setting, [rational(self.p), 1 - rational(self.p)], rational(self.c))

    def ode(self, bandit: Bandit, stages: ArrayLike) -> Floats:
        """x(γ_1 + … + γ_{n−1}) at each stage n, where x' = (θ_A − θ_B) x(1 − x) and x(0) = p."""
        from scipy.special import digamma, expit

        _require_arms(2, len(bandit.theta), "play it on two")
        if not np.all((n := np.asarray(stages, float)) >= 1):
            raise InputError(f"stages is {stages!r}; they count from 1")
        (a, b), c, p = bandit.theta.floats, float(self.c), rational(self.p)
        time = c * (digamma(c + n) - digamma(c + 1))
        return np.asarray(expit(math.log(p / (1 - p)) + (a - b) * time))

    @property
    def guarantee(self) -> BanditRegret:
        return FollowsRule(trivial_bound, conditions=(self._rule,), actions=2)

    def _rule(self, history: History) -> Inequality:
        (pulled, won), setting = pulled_and_won(history), history.setting
        c, p = setting.number(self.c), history.mixes[:, 0]
        gamma = c / (c + np.arange(1, len(history) + 1))
        after = p + gamma * won.sum(axis=1) / setting.span * (pulled[:, 0] - p)
        declared = np.concatenate([[setting.number(self.p)], after[:-1]])
        return _plays(history, "Narendra's update", np.stack([declared, 1 - declared], axis=1))
