"""The result of `simulate`. Every measure is a function of a few tables of sums."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from verigame.analysis import regret
from verigame.analysis.signals.regret import Benchmark
from verigame.errors import InputError
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.model.numbers import Floats, Integers
from verigame.printing import Printable


@dataclass(frozen=True, eq=False, repr=False)
class Run(Printable):
    """Runs of `strategy` in `game`. Measures are arrays of runs x checkpoints, listed in `stages`.

    `weights[r,c,i,j]` sums the probability of i over the stages where Nature played j, and
    `counts[r,c,l,i,j]` counts the stages of type l that played (i,j). Measures are scored as the
    strategy learns: on the mixes, or on the drawn actions if it is `sampled`. `distance` is
    measured to `target`.

    With signals, regrets are on the drawn actions, against V(μ): the most that one mixed action
    guarantees on the flag μ. A learner that is not `typed` has its actions for types.

    >>> run = vg.simulate(vg.Game([[1, 0], [0, 1]]), vg.RegretMatching(), vg.Fixed([0]), stages=5)
    >>> run.stages, run.payoff
    (array([1, 2, 5]), array([[0.5 , 0.75, 0.9 ]]))
    """

    game: Game
    stages: Integers
    weights: Floats
    counts: Integers
    sampled: bool = False
    target: Any = None
    strategy: Strategy[Any] | None = None
    typed: bool = False

    @property
    def mixed(self) -> Run:
        """The same runs, scored on the mixed actions."""
        return replace(self, sampled=False)

    @property
    def realised(self) -> Run:
        """The same runs, scored on the drawn actions."""
        return replace(self, sampled=True)

    @cached_property
    def joint(self) -> Floats:
        """The empirical law of (i, j): runs x checkpoints x I x J."""
        sums = self.counts.sum(axis=2) if self.sampled else self.weights
        joint: Floats = sums / self.stages[:, None, None]
        return joint

    @property
    def row_frequencies(self) -> Floats:
        return np.asarray(self.joint.sum(axis=3))

    @property
    def column_frequencies(self) -> Floats:
        return np.asarray(self.joint.sum(axis=2))

    @cached_property
    def payoff(self) -> Floats:
        """The average payoff, with a last axis of length d in a vector game."""
        return np.tensordot(self.joint, self.game.payoffs.floats)

    @cached_property
    def external_regret(self) -> Floats:
        """max_k ρ(k, ȳ_n) − ρ̄_n; with signals, Rustichini's V(μ̄_n) − ρ̄_n."""
        if self._hidden:
            return Benchmark.of(self.game).regret(self.counts.sum(axis=2)) / self.stages
        return self._regret(regret.external_regret)

    @cached_property
    def internal_regret(self) -> Floats:
        """The gain from the best swap of one action; with signals, the largest `type_regrets`."""
        if self._hidden:
            return np.asarray(self.type_regrets.max(axis=2))
        return self._regret(regret.internal_regret)

    @cached_property
    def swap_regret(self) -> Floats:
        """The gain from the best replacement of every action, or with signals of every type."""
        if self._hidden:
            return np.asarray(np.maximum(self.type_regrets, 0).sum(axis=2))
        return self._regret(regret.swap_regret)

    @cached_property
    def type_regrets(self) -> Floats:
        """f_n(l)(V(μ̄_n(l)) − ρ̄_n(l)) on the drawn actions: runs x checkpoints x types."""
        benchmark = Benchmark.of(self.game)
        if self.typed:
            totals = benchmark.regret(self.counts)
        else:
            counts = self.counts[:, :, 0]
            totals = benchmark.total(counts) - np.vecdot(counts, benchmark.payoffs)
        return totals / self.stages[:, None]

    @property
    def _hidden(self) -> bool:
        """Whether the player saw only signals, so that regret is measured against V(μ)."""
        return self.game.scalar and self.game.signals is not None

    @cached_property
    def distance(self) -> Floats:
        """The Euclidean distance from the average payoff to the target."""
        if self.target is None:
            raise InputError("this run has no target; pass simulate(..., target=...)")
        points = self.payoff.reshape(-1, self.game.dimension)
        return np.reshape(self.target.distance(points), self.joint.shape[:2])

    def _regret(self, measure: Callable[[Floats], Floats]) -> Floats:
        if not self.game.scalar:
            raise InputError("regret needs scalar payoffs; in a vector game read run.distance")
        laws = self.joint.reshape(-1, self.game.actions, self.game.outcomes)
        step = max(2**22 // self.game.actions**2, 1)  # Each law makes an I x I table.
        blocks = (laws[k : k + step] for k in range(0, len(laws), step))
        values = [measure(regret.regrets(block, self.game.gaps)) for block in blocks]
        return np.concatenate(values).reshape(self.joint.shape[:2])

    @property
    def measures(self) -> dict[str, Floats]:
        """The measures that make sense in this game, by name."""
        names = ["payoff", "external_regret", "internal_regret", "swap_regret"] * self.game.scalar
        names += ["distance"] * (self.target is not None)
        return {name: getattr(self, name) for name in names}

    def table(self) -> dict[str, Floats | Integers]:
        """Columns for `pandas.DataFrame`, with a row for each run and checkpoint."""
        return tidy(self.stages, self.measures | {"payoff": self.payoff})

    def __repr__(self) -> str:
        means = "".join(f", {k}={v[:, -1].mean():.4g}" for k, v in self.measures.items())
        return f"Run(runs={len(self.weights)}, stages={self.stages[-1]}{means})"


def tidy(stages: Integers, measures: Mapping[str, Floats]) -> dict[str, Floats | Integers]:
    """Arrays of runs x `stages` as columns, with a row for each run and stage.

    A measure with a last axis gets a column for each entry of it: `payoff_0`, `payoff_1`, …
    """
    runs = len(next(iter(measures.values())))
    columns: dict[str, Floats | Integers] = {"run": np.arange(runs).repeat(len(stages))}
    columns["stage"] = np.tile(stages, runs)
    for name, values in measures.items():
        parts = values.reshape(runs * len(stages), -1).T
        columns |= {name + f"_{k}" * (values.ndim > 2): part for k, part in enumerate(parts)}
    return columns
