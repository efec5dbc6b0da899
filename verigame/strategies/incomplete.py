"""Both players' strategies in a game with one informed player, and their match (Theorem 8.14)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from verigame.analysis.incomplete.concavification import Concavification, concavify
from verigame.analysis.incomplete.uninformed import AuxiliaryGame, auxiliary
from verigame.learners.natures import Iid
from verigame.learners.protocols import Maker
from verigame.learners.strategy import Strategy
from verigame.model.incomplete import IncompleteGame
from verigame.model.numbers import Floats, Integers
from verigame.play.simulation import simulate
from verigame.strategies.approachability.blackwell import Blackwell
from verigame.strategies.signals.blackwell import SignalBlackwell


def uninformed_strategy(task: AuxiliaryGame) -> Strategy[Any]:
    """A strategy on the rows of `task.game` that holds every state to its ceiling (Theorem 8.14).

    `task` comes from `auxiliary`. The excess is O(n^(−1/2)) on every path with observed actions,
    and O(n^(−1/3)) in expectation with signals.

    >>> uninformed_strategy(auxiliary(vg.IncompleteGame([[[1]], [[2]]], [0.5, 0.5]), [1, 2])).target
    Box(low=[-inf, -inf], high=[1, 2])
    """
    return Blackwell(task.target) if task.game.signals is None else SignalBlackwell(task.target)


@dataclass(frozen=True, eq=False, repr=False)
class Duel:
    """payoffs[r,c,k] is the informed player's average payoff in state k, in run r at `stages[c]`.

    It is averaged over that player's lottery, and is 0 in a state that the prior rules out.
    """

    game: IncompleteGame
    solution: Concavification
    stages: Integers
    payoffs: Floats

    @property
    def payoff(self) -> Floats:
        """The mean under the prior, runs x checkpoints. It tends to the value."""
        return self.payoffs @ self.game.prior.floats

    def __repr__(self) -> str:
        runs, mean = len(self.payoffs), self.payoff[:, -1].mean()
        return f"Duel(runs={runs}, stages={self.stages[-1]}, payoff={mean:.4g})"


def duel(
    game: IncompleteGame,
    *,
    stages: int,
    runs: int = 1,
    seed: int = 0,
    solution: Concavification | None = None,
    uninformed: Maker[Any] | None = None,
) -> Duel:
    """Play the splitting strategy of `game` against `uninformed`, by default `uninformed_strategy`.

    That learner plays the rows of the `auxiliary` game. `solution` defaults to `concavify(game)`.
    Each run plays out every state and every draw of the lottery, and weighs them by their
    probabilities. `stages`, `runs` and `seed` are as in `simulate`.

    >>> duel(vg.IncompleteGame([[[1]], [[2]]], [0.5, 0.5]), stages=10)
    Duel(runs=1, stages=10, payoff=1.5)
    """
    solution = solution or concavify(game)
    task = auxiliary(game, solution.ceiling)
    strategy = uninformed_strategy(task) if uninformed is None else uninformed
    parts = []
    for k in np.flatnonzero(game.prior.exact).tolist():
        for chance, x in solution.lottery(k):
            nature = Iid(task.outcome(k, x))
            run = simulate(task.game, strategy, nature, stages=stages, runs=runs, seed=seed)
            parts.append(float(chance) * run.payoff * (np.arange(len(game.states)) == k))
    return Duel(game, solution, run.stages, np.sum(parts, axis=0))
