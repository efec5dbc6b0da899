"""One recorded play, and the inequalities that guarantees state about it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from verigame.analysis.regret import regret_table
from verigame.learners.setting import Setting
from verigame.model.numbers import Integers
from verigame.numerics import Array

DENSE = 3 * 10**6
"""A history is judged at every stage while stages x actions² stays below this."""
SPARSE = 200
"""The most stages that are judged on random arms, where each run evaluates the bound anew."""
PRECISION = 1e-9
"""The relative error allowed to a mix in floats, which may come from an iterative solver."""


@dataclass(frozen=True)
class Inequality:
    """`left` ≤ `right` at each of a history's `stages`, up to what `rounding` can explain.

    A report calls it by its `name`.

    >>> def explores(history):
    ...     return Inequality("least weight", 0.1, history.at(history.mixes).min(axis=1), 1e-9)
    >>> guarantee = vg.ExternalRegret(lambda n, setting: 1, conditions=(explores,))
    >>> print(vg.check(vg.RegretMatching(), guarantee, stages=9).verdict)
    differs
    """

    name: str
    left: Array
    right: Array | float
    rounding: Array | float


@dataclass(frozen=True)
class History:
    """Row n − 1 of each array is stage n. The numbers are floats, or Fractions if exact.

    `payoffs[n − 1, i]` is what action i would have earned: a number, or a vector in a vector game.
    `outcomes` and `signals` are there when the game is known, `types` when the learner has them.
    `epsilon` is the precision of the learner's arithmetic, 0 if exact.
    `required` are stages to judge even if the history is too long to be judged at all of them.
    On random arms, `means` holds the mean of each payoff. A bound on one interval that was fixed
    in advance counts the stages after `since`.

    The learner was started in `setting`, and drew `actions` from `mixes`. With `sampled`, measures
    weigh the drawn actions in place of the mixes.

    >>> history = History(vg.Setting(2), np.full((2, 2), 0.5), np.array([0, 1]), np.eye(2))
    >>> history.mean(history.instant_regrets).max(axis=1)
    array([0.5, 0. ])
    """

    setting: Setting
    mixes: Array
    actions: Integers
    payoffs: Array
    outcomes: Integers | None = None
    signals: Integers | None = None
    types: Integers | None = None
    epsilon: float = 2.0**-52
    sampled: bool = False
    required: tuple[int, ...] = ()
    means: Array | None = None
    since: int = 0

    def __len__(self) -> int:
        return len(self.actions)

    def scored(self, sampled: bool) -> History:
        """The same play, whose `weights` are the drawn actions if `sampled`, else the mixes."""
        return self if sampled == self.sampled else replace(self, sampled=sampled)

    @cached_property
    def stages(self) -> Integers:
        """The stages judged: all, or if that is costly the first ones and then a sample."""
        count = max(DENSE // self.setting.actions**2, 16) if self.means is None else SPARSE
        if len(self) <= count:
            return np.arange(1, len(self) + 1)
        sample = np.geomspace(1, len(self), min(count, 1000)).round()
        return np.union1d(sample, [n for n in self.required if n <= len(self)]).astype(np.int64)

    @cached_property
    def weights(self) -> Array:
        """The weight of each action at each stage: its probability, or 1 on the one drawn."""
        return self.indicators(self.actions, self.setting.actions) if self.sampled else self.mixes

    @cached_property
    def earned(self) -> Array:
        """Each stage's payoff, Σ_i weights_i payoffs_i."""
        earned: Array = np.einsum("ni,ni...->n...", self.weights, self.payoffs)
        return earned

    @cached_property
    def instant_regrets(self) -> Array:
        """r_n(k) = U_k − the payoff earned, for each stage and action."""
        centred = self.payoffs - self.payoffs[:, :1]
        regrets: Array = centred - np.einsum("ni,ni->n", self.weights, centred)[:, None]
        return regrets

    @cached_property
    def rounding(self) -> Array:
        """At `stages`, how far rounding can move a running mean of payoffs or regrets."""
        if not self.epsilon:
            return np.zeros(len(self.stages), np.int64)
        size = max(map(abs, self.setting.payoff_range))
        sums = self.epsilon * size * (2 * self.stages + 4 * self.setting.actions)
        flat = self.payoffs.reshape(len(self), -1)
        most, least = flat.max(axis=1), flat.min(axis=1)
        spread = self.at(np.maximum.accumulate(most) - np.minimum.accumulate(least))
        return np.asarray(sums + PRECISION * spread, float)

    def indicators(self, indices: Integers, size: int) -> Array:
        """For each stage, the vector of length `size` with a 1 at its index."""
        return np.asarray((indices[:, None] == np.arange(size)) + self.setting.zeros(1))

    def at(self, values: Array) -> Array:
        """The rows of `values` at `stages`."""
        return values if len(self.stages) == len(values) else values[self.stages - 1]

    def mean(self, values: Array, weights: Array | None = None, *, before: bool = False) -> Array:
        """(1/n) Σ_{m ≤ n} values_m, at each n of `stages`; with `weights`, of weights_m ⊗ values_m.

        With `before`, the sum stops at m = n − 1: it is what the learner knew when it chose x_n.
        """
        ends = self.stages - before
        if weights is not None and len(self.stages) < len(self):
            spans = zip([0, *ends[:-1]], ends, strict=True)
            flat = values.reshape(len(values), -1)
            blocks = [weights[a:b].T @ flat[a:b] for a, b in spans]
            sums = np.cumsum(blocks, axis=0).reshape(len(ends), -1, *values.shape[1:])
        else:
            terms = values if weights is None else np.einsum("ni,n...->ni...", weights, values)
            sums = np.concatenate([terms[:1] - terms[:1], np.cumsum(terms, axis=0)])[ends]
        means: Array = (sums.T / self.stages.astype(sums.dtype)).T
        return means

    def regrets(self, *, before: bool = False) -> Array:
        """The table R̄_n[i,k] of average internal regrets, at `stages`."""
        centred: Any = self.payoffs - self.payoffs[:, :1]
        return regret_table(self.mean(centred, self.weights, before=before))
