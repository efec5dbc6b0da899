"""The stochastic bandit: simulated, or for Bernoulli arms unfolded as an exact tree.

Arms count from 0: the lab's A is arm 0 and B is arm 1. U_n is the arm of stage n, X_n its reward.
"""

from __future__ import annotations

import inspect
import math
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from copy import deepcopy
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import islice, product
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from verigame.compiler.lanes import widened
from verigame.errors import InputError, LimitError, require_positive, whole
from verigame.learners.feedback import REWARD, Reward, require_feedback
from verigame.learners.natures import Iid
from verigame.learners.protocols import Maker, State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy, state
from verigame.model.games import Game
from verigame.model.laws import Law
from verigame.model.numbers import Entries, Exact, Integers, Rationals
from verigame.numerics import Array
from verigame.play.bandit_loop import MAX_ARMS, Arms, UsersArms, arms_of, pull
from verigame.play.checkpoints import Checkpoints, kept_stages
from verigame.play.matches import MOST_IN_LANES, Loop, Match, Tables
from verigame.play.parallel import play_all
from verigame.play.progress import Progress
from verigame.printing import Printable, brief

Rewards: TypeAlias = Literal["bernoulli", "gaussian"] | Callable[[int, Generator], float]
"""A family of laws, or a function that draws the reward of an arm with a generator."""

MAX_DEPTH = 16
MAX_PATHS = 2**14
"""A tree copies the learner at each node and computes on Fractions, so it must stay small."""


@dataclass(frozen=True, eq=False, repr=False)
class BanditRun(Printable):
    """Measures are arrays of runs x `stages`; those of each arm have a last axis of arms.

    `pulls` is N^L_n, `wins` is Σ X_k 1{U_k = L}, and `mixes` is the law that U_n was drawn from.
    The arms have the means `theta`, and the `variances` of Bernoulli arms unless they are given.
    `strategy` played them, and was told that rewards lie in `payoff_range`.

    >>> vg.Bandit([1, 0]).play(vg.strategies.UCB1(), stages=2).pulls[0, -1].tolist()
    [1, 1]
    """

    theta: Array
    stages: Integers
    pulls: Array
    wins: Array
    mixes: Array
    variances: Array | None = field(default=None, kw_only=True)
    strategy: Strategy[Any] | None = field(default=None, kw_only=True)
    payoff_range: tuple[float, float] = field(default=(0.0, 1.0), kw_only=True)

    @property
    def gain(self) -> Array:
        """G_n = (X_1 + … + X_n)/n."""
        return np.asarray(self.wins.sum(axis=-1) / self.stages)

    @property
    def pseudo_regret(self) -> Array:
        """Σ_L (max θ − θ_L) N^L_n/n, an average per stage like every regret."""
        return np.asarray(self.pulls @ (self.theta.max() - self.theta) / self.stages)

    @property
    def estimates(self) -> Array:
        """θ̂^L_n = wins/pulls, and 0 for an arm not yet pulled."""
        return np.asarray(self.wins / np.maximum(self.pulls, 1))

    @property
    def martingales(self) -> Array:
        """M^L_n = wins − θ_L N^L_n."""
        return np.asarray(self.wins - self.theta * self.pulls)

    @property
    def brackets(self) -> Array:
        """⟨M^L⟩_n = σ_L² N^L_n, where a Bernoulli arm has the variance σ_L² = θ_L(1 − θ_L)."""
        if self.variances is None:
            return np.asarray(self.theta * (1 - self.theta) * self.pulls)
        if np.isnan(self.variances).any():
            raise InputError("the variances of your rewards are unknown; multiply pulls by them")
        return np.asarray(self.variances * self.pulls)

    @property
    def martingale(self) -> Array:
        """M_n = Σ_L M^L_n."""
        return np.asarray(self.martingales.sum(axis=-1))

    @property
    def bracket(self) -> Array:
        """⟨M⟩_n = Σ_L ⟨M^L⟩_n."""
        return np.asarray(self.brackets.sum(axis=-1))

    @property
    def p(self) -> Array:
        """p_n, the probability with which stage n pulled arm 0."""
        return self.mixes[..., 0]

    def __repr__(self) -> str:
        gain = self.gain[:, -1].mean()
        return f"BanditRun(runs={len(self.pulls)}, stages={self.stages[-1]}, gain={gain:.4g})"


@dataclass(frozen=True, eq=False, repr=False)
class BanditTree(BanditRun):
    """Every possible play in place of the runs, with its chance. The measures are Fractions.

    `arms` and `rewards` are U_n and X_n, as paths x stages.
    """

    arms: Integers
    rewards: Integers
    chances: Exact

    def mean(self, values: Array) -> Any:
        """The expectation of `values`, whose first axis is the paths."""
        return np.tensordot(self.chances, values, 1)[()]

    def given_past(self, values: Array) -> Exact:
        """E[values_n | F_{n−1}], for paths x stages. F_{n−1} holds U_1, X_1, …, X_{n−1} and U_n."""
        if np.shape(values) != self.arms.shape:
            raise InputError(f"values has shape {np.shape(values)}; give {self.arms.shape}")
        means, events = np.empty(self.arms.shape, object), defaultdict[Any, list[int]](list)
        for path, n in np.ndindex(means.shape):
            past = self.arms[path, : n + 1].tobytes(), self.rewards[path, :n].tobytes()
            events[n, past].append(path)
        for (n, _), paths in events.items():
            means[paths, n] = self.chances[paths] @ values[paths, n] / self.chances[paths].sum()
        return means

    def __repr__(self) -> str:
        gain = self.mean(self.gain[:, -1])
        return f"BanditTree(paths={len(self.pulls)}, stages={self.stages[-1]}, gain={gain})"


def _takes_arm_and_rng(rewards: Any) -> bool:
    try:
        inspect.signature(rewards).bind("arm", "rng")
    except (TypeError, ValueError) as error:
        return isinstance(error, ValueError)  # A built-in function may have no signature.
    return True


@dataclass(frozen=True, eq=False)
class _AgainstArms(Match):
    """The players are a strategy and the bandit's `rewards`."""

    bandit: Bandit
    summed = slice(2)

    @property
    def loop(self) -> tuple[Loop, int]:
        return pull, 3

    def start(self, rngs: list[Generator]) -> tuple[Any, ...]:
        strategy, rewards = self.players
        require_feedback(strategy, REWARD)
        setting = Setting(len(self.bandit.theta), self.horizon, self.bandit.payoff_range, rngs[0])
        require_feedback(learner := state(strategy, setting), REWARD)
        return learner, UsersArms(rewards, rngs[1]) if callable(rewards) else self._arms

    @cached_property
    def _arms(self) -> Arms:
        return arms_of(self.bandit.theta, self.bandit.sigma or 0.0)

    def in_lanes(self, states: tuple[Any, ...]) -> tuple[Loop, tuple[Any, ...]] | None:
        return (pull, widened(states)) if len(self.bandit.theta) <= MOST_IN_LANES else None

    def tables(self, runs: int, checkpoints: int) -> Tables:
        shape = runs, checkpoints, len(self.bandit.theta)
        return np.zeros(shape), np.zeros(shape, np.int64), np.zeros(shape)

    def explain(self, fault: int) -> str:
        return "the learner's mix() is not a law on its arms; check() shows where it goes wrong"


@dataclass(frozen=True, init=False, repr=False)
class Bandit(Printable):
    """Any number of arms. Arm L pays rewards of mean `theta[L]`, independently of all else.

    By default the `rewards` are "bernoulli": 1 with probability θ_L, and else 0. If "gaussian",
    they have the standard deviation `sigma`, by default 1. They may also be your own function of
    (arm, rng), whose means you give as `theta`. Learners are told that rewards lie in
    `payoff_range`, although Gaussian ones may not. Memory is linear in the number of arms.

    >>> Bandit([0.6, 0.4]).tree(vg.strategies.Greedy(), stages=2)
    BanditTree(paths=12, stages=2, gain=101/200)
    >>> uniform = Bandit([0.5, 0.25], rewards=lambda arm, rng: rng.random() / (1 + arm))
    >>> run = uniform.play(vg.strategies.ForcedExploration([[], range(9)]), stages=2)
    >>> run.pseudo_regret
    array([[0.25, 0.25]])
    """

    theta: Rationals
    rewards: Rewards
    sigma: float | None
    payoff_range: tuple[float, float]

    def __init__(
        self,
        theta: Entries,
        *,
        rewards: Rewards = "bernoulli",
        sigma: float | None = None,
        payoff_range: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        means = Rationals(theta, "theta", [1])
        low, high = map(float, Setting(1, payoff_range=payoff_range).payoff_range)
        family = rewards if isinstance(rewards, str) else None
        if not (family in ("bernoulli", "gaussian") or _takes_arm_and_rng(rewards)):
            raise InputError(
                f'rewards is {brief(rewards)}; give "bernoulli", "gaussian" or `lambda arm, rng: …`'
            )
        require_positive(sigma=sigma)
        if family == "gaussian":
            sigma = float(sigma or 1)
        elif sigma is not None:
            raise InputError('sigma is for Gaussian arms; give rewards="gaussian" too')
        if family == "bernoulli":
            if not low <= 0 < 1 <= high:
                raise InputError(f"payoff_range is {payoff_range}; Bernoulli arms pay 0 and 1")
            for arm in np.flatnonzero((means.exact < 0) | (means.exact > 1))[:1]:
                raise InputError(
                    f"theta[{arm}] is {brief(means[arm], str)}; give a probability, from 0 to 1"
                )
        vars(self).update(theta=means, rewards=rewards, sigma=sigma, payoff_range=(low, high))

    @cached_property
    def game(self) -> Game:
        """The game whose columns say what every arm would pay, for at most 10 Bernoulli arms."""
        return Game(self._columns().T)

    @cached_property
    def nature(self) -> Iid:
        """What draws the columns of `game`."""
        means = self.theta.exact
        return Iid(np.where(self._columns(), means, 1 - means).prod(axis=1))

    def _columns(self) -> Integers:
        self._require_bernoulli("a game")
        if (arms := len(self.theta)) > MAX_ARMS:
            raise LimitError(
                f"there are {arms} arms; the limit for a game is {MAX_ARMS}, so use play"
            )
        return np.array(list(product((0, 1), repeat=arms)))

    def _require_bernoulli(self, what: str) -> None:
        if self.rewards != "bernoulli":
            raise InputError(f"only Bernoulli arms have {what}; use play")

    def play(
        self,
        strategy: Maker[Reward],
        *,
        stages: int,
        runs: int = 1,
        seed: int = 0,
        checkpoints: Checkpoints = None,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress = True,
    ) -> BanditRun:
        """Simulate `runs` plays of `strategy` for `stages` stages, with the reward as feedback.

        The other parameters are as in `simulate`, which by default keeps stages 1, 2, 5, 10, …
        """
        stages, runs, seed = whole(stages, "stages"), whole(runs, "runs"), whole(seed, "seed", 0)
        theta = self.theta.floats
        marks = kept_stages(stages, checkpoints, 32 * runs * len(theta))
        match = _AgainstArms((strategy, self.rewards), stages, seed, runs * stages, self)
        [(wins, pulls, mixes)] = play_all([match], marks, runs, workers, executor, progress)
        mixes /= mixes.sum(axis=2, keepdims=True)
        known = strategy if isinstance(strategy, Strategy) else None
        told: dict[str, Any] = {"strategy": known, "payoff_range": self.payoff_range}
        if self.rewards == "bernoulli":
            return BanditRun(theta, marks, pulls, wins.astype(np.int64), mixes, **told)
        variances = np.full(len(theta), (self.sigma or math.nan) ** 2)
        return BanditRun(theta, marks, pulls, wins, mixes, variances=variances, **told)

    def tree(self, strategy: Maker[Reward], *, stages: int) -> BanditTree:
        """Every play of positive probability, on Fractions. There may be (2 x arms)^stages."""
        if (stages := whole(stages, "stages")) > MAX_DEPTH:
            raise LimitError(
                f"stages is {stages}; the limit for a tree is {MAX_DEPTH}, so use play"
            )
        self._require_bernoulli("a tree")
        require_feedback(strategy, REWARD)
        setting = Setting(len(self.theta), stages, self.payoff_range, exact=True)
        unused = pickle.dumps(setting.rng)
        branches = self._branches(state(strategy, setting), setting, stages, Fraction(1))
        paths = list(islice(branches, MAX_PATHS + 1))
        if len(paths) > MAX_PATHS:
            raise LimitError(f"the tree has over {MAX_PATHS:,} paths; ask for fewer stages")
        if pickle.dumps(setting.rng) != unused:
            raise InputError(
                "a tree cannot follow draws from setting.rng; return their law in mix()"
            )
        arms, rewards, mixes = (np.array([[s[k] for s in p] for _, p in paths]) for k in range(3))
        pulled = arms[..., None] == np.arange(len(self.theta))
        pulls, wins = pulled.cumsum(axis=1), (pulled * rewards[..., None]).cumsum(axis=1)
        measures = self.theta.exact, np.arange(1, stages + 1), pulls, wins * Fraction(1), mixes
        return BanditTree(*measures, arms, rewards, np.array([chance for chance, _ in paths]))

    def _branches(
        self, learner: State[Any], setting: Setting, left: int, chance: Fraction
    ) -> Iterator[tuple[Fraction, list[tuple[int, int, Exact]]]]:
        """The chance of each way to go on, and the (arm, reward, mix) of its stages."""
        x = Law(learner.mix(), "mix()").exact
        for (arm, mean), reward in product(enumerate(self.theta), (0, 1)):
            if not (reached := chance * x[arm] * (mean if reward else 1 - mean)):
                continue
            if left == 1:
                yield reached, [(arm, reward, x)]
                continue
            child = deepcopy(learner, {id(shared): shared for shared in (setting, setting.rng)})
            child.observe(arm, Fraction(reward))
            for total, rest in self._branches(child, setting, left - 1, reached):
                yield total, [(arm, reward, x), *rest]

    def __repr__(self) -> str:
        rewards = f", rewards={brief(self.rewards)}" * (self.rewards != "bernoulli")
        sigma = f", sigma={self.sigma}" * (self.sigma is not None)
        told = f", payoff_range={self.payoff_range}" * (self.payoff_range != (0, 1))
        return f"Bandit({self.theta!r}{rewards}{sigma}{told})"
