"""The Bernoulli bandit: simulated on the engine, or unfolded as an exact tree.

Arms count from 0: the lab's A is arm 0 and B is arm 1. U_n is the arm of stage n, X_n its reward.
"""

from __future__ import annotations

import pickle
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, product
from typing import Any

import numpy as np

from verigame.errors import InputError, LimitError, whole
from verigame.learners.feedback import REWARD, Reward, require_feedback
from verigame.learners.natures import Iid
from verigame.learners.protocols import Maker, State
from verigame.learners.setting import Setting
from verigame.learners.strategy import state
from verigame.model.games import Game
from verigame.model.laws import Law
from verigame.model.numbers import Entries, Exact, Integers, Rationals
from verigame.numerics import Array
from verigame.play.checkpoints import Checkpoints, kept_stages
from verigame.play.simulation import simulate
from verigame.printing import Printable, brief

MAX_ARMS = 10
"""The game has a column for each of the 2^arms ways that the arms can pay."""
MAX_DEPTH = 16
MAX_PATHS = 2**14
"""A tree copies the learner at each node and computes on Fractions, so it must stay small."""


@dataclass(frozen=True, eq=False, repr=False)
class BanditRun(Printable):
    """Measures are arrays of runs x `stages`; those of each arm have a last axis of arms.

    `pulls` is N^L_n, `wins` is Σ X_k 1{U_k = L}, and `mixes` is the law that U_n was drawn from.
    Simulated mixes are read from running sums, so they are within about n · 10⁻¹⁶.
    """

    theta: Array
    stages: Integers
    pulls: Array
    wins: Array
    mixes: Array

    @property
    def gain(self) -> Array:
        """G_n = (X_1 + … + X_n)/n."""
        return np.asarray(self.wins.sum(axis=-1) / self.stages)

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
        """⟨M^L⟩_n = θ_L(1 − θ_L) N^L_n."""
        return np.asarray(self.theta * (1 - self.theta) * self.pulls)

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


@dataclass(frozen=True, init=False, repr=False)
class Bandit(Printable):
    """Arm L pays 1 with probability `theta[L]`, and else 0, independently of all else.

    It is a `game` whose columns say what every arm would pay, and a `nature` that draws them.

    >>> Bandit([0.6, 0.4]).tree(vg.strategies.Greedy(), stages=2)
    BanditTree(paths=12, stages=2, gain=101/200)
    """

    theta: Rationals
    game: Game
    nature: Iid

    def __init__(self, theta: Entries) -> None:
        means = Rationals(theta, "theta", [1])
        if len(means) > MAX_ARMS:
            raise LimitError(f"theta has {len(means)} arms; the limit is {MAX_ARMS}")
        for arm, mean in enumerate(means):
            if not 0 <= mean <= 1:
                raise InputError(
                    f"theta[{arm}] is {brief(mean, str)}; give a probability, from 0 to 1"
                )
        pays = np.array(list(product((0, 1), repeat=len(means))))
        law = np.where(pays, means.exact, 1 - means.exact).prod(axis=1)
        vars(self).update(theta=means, game=Game(pays.T), nature=Iid(law))

    def play(
        self,
        strategy: Maker[Reward],
        *,
        stages: int,
        runs: int = 1,
        seed: int = 0,
        checkpoints: Checkpoints = None,
    ) -> BanditRun:
        """Simulate `runs` plays of `strategy` for `stages` stages, with the reward as feedback.

        `seed` and `checkpoints` are as in `simulate`, which by default keeps stages 1, 2, 5, 10, …
        """
        stages, pays = whole(stages, "stages"), self.game.payoffs.floats.astype(np.int64)
        kept = kept_stages(stages, checkpoints, 32 * whole(runs, "runs") * pays.size)
        run = simulate(
            *(self.game, strategy, self.nature),
            stages=stages,
            runs=runs,
            seed=seed,
            checkpoints=np.union1d(kept, kept[kept > 1] - 1),
            feedback=REWARD,
        )
        at = np.searchsorted(run.stages, kept)
        counts = run.counts[:, at]
        pulls, wins = np.einsum("rclij->rci", counts), np.einsum("rclij,ij->rci", counts, pays)
        # A stage's mix is what it added to the sums.
        mixes = np.diff(np.einsum("rcij->rci", run.weights), axis=1, prepend=0)[:, at]
        return BanditRun(self.theta.floats, kept, pulls, wins, mixes / mixes.sum(axis=2)[..., None])

    def tree(self, strategy: Maker[Reward], *, stages: int) -> BanditTree:
        """Every play of positive probability, on Fractions. There may be (2 x arms)^stages."""
        if (stages := whole(stages, "stages")) > MAX_DEPTH:
            raise LimitError(
                f"stages is {stages}; the limit for a tree is {MAX_DEPTH}, so use play"
            )
        require_feedback(strategy, REWARD)
        setting = Setting.of(self.game, stages, exact=True)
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
        x, channel = Law(learner.mix(), "mix()").exact, REWARD.channel(setting)
        for (arm, mean), reward in product(enumerate(self.theta), (0, 1)):
            if not (reached := chance * x[arm] * (mean if reward else 1 - mean)):
                continue
            if left == 1:
                yield reached, [(arm, reward, x)]
                continue
            child = deepcopy(learner, {id(shared): shared for shared in (setting, setting.rng)})
            column = reward * (self.game.outcomes - 1)  # The one where every arm pays `reward`.
            child.observe(arm, channel.send(arm, column, self.game.payoffs.exact[:, column], 0.0))
            for total, rest in self._branches(child, setting, left - 1, reached):
                yield total, [(arm, reward, x), *rest]

    def __repr__(self) -> str:
        return f"Bandit({self.theta!r})"
