"""The worst case of a learner over a short horizon, by backward induction on every sequence."""

from __future__ import annotations

import copy
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any, TypeVar

import numpy as np

from verigame.checking.check import guarantee_of
from verigame.checking.trials import DOUBLE
from verigame.errors import InputError, LimitError, whole
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History
from verigame.guarantees.linear import LinearRegret
from verigame.guarantees.sameness import SameAs
from verigame.learners.feedback import SIGNAL
from verigame.learners.protocols import Maker
from verigame.learners.setting import Setting
from verigame.learners.strategy import state
from verigame.model.games import Game
from verigame.model.numbers import Number, Rationals
from verigame.printing import Printable

Seen = TypeVar("Seen")
Stage = tuple[Any, int, int, Any]
"""A mix, an action, an outcome, and what the learner saw."""

MAX_LEAVES = 300_000


@dataclass(frozen=True)
class WorstCase(Printable):
    """The greatest measure at the last stage, when Nature picks columns of `game` adaptively.

    It is a total if the bound is. For a bound in expectation it is the mean over the draws, which
    Nature sees afterwards. `outcomes` is a path of worst play: Nature's columns along the draws
    that hurt most.
    """

    value: float | Fraction
    bound: float
    game: Game
    outcomes: tuple[int, ...]

    def __str__(self) -> str:
        columns = self.game.payoffs.exact.swapaxes(0, 1)
        menu = [f"({', '.join(map(str, column.flat))})" for column in columns]
        return (
            f"Worst case after {len(self.outcomes)} stages: {self.value}, against the bound "
            f"{self.bound:.6g}\n  over the payoffs {', '.join(menu)}\n"
            f"  reached by {', '.join(menu[j] for j in self.outcomes)}"
        )


def worst_case(
    make: Maker[Seen],
    guarantee: Guarantee[Seen] | None = None,
    *,
    stages: int,
    actions: int = 2,
    payoffs: Sequence[Number] = (0, 1),
    game: Game | None = None,
    exact: bool = False,
) -> WorstCase:
    """The worst measure of `guarantee` that Nature can force on `make` in so many `stages`.

    It searches every play of `game`, or else every sequence of vectors for so many `actions`
    with entries among `payoffs`. The search is exhaustive in the learner's arithmetic; `exact`
    hands it Fractions. The learner is deep-copied at each branch. Its own random draws, if any,
    are those of seed 0.

    >>> print(worst_case(vg.RegretMatching(), stages=3, exact=True).value)
    1/3
    """
    guarantee, stages = guarantee_of(make, guarantee), whole(stages, "stages")
    if guarantee.delta or guarantee.reads_play or isinstance(guarantee, LinearRegret | SameAs):
        raise InputError("worst_case takes a fixed bound on a path or a mean of mixes; use check()")
    game = game or guarantee.game
    levels, actions = Rationals(payoffs, "payoffs", [1]).tolist(), whole(actions, "actions")
    width = game.outcomes if game else len(levels) ** min(actions, 64)
    too_many = LimitError(f"the tree has over {MAX_LEAVES:,} leaves; ask for fewer stages")
    if stages > 64 or width**stages > MAX_LEAVES:
        raise too_many
    menu = game or Game(np.transpose(list(product(levels, repeat=actions))))
    _ = menu.gaps  # Refuses payoffs that doubles cannot carry.
    ends = (min(levels), max(levels)) if game is None else Setting.of(game).payoff_range
    limits = float(ends[0]), float(ends[1])
    setting = Setting(menu.actions, stages, limits, np.random.default_rng(0), game, exact)
    table, feedback = setting.array(menu.payoffs), guarantee.feedback
    feedback.channel(setting)  # Refuses feedback that the game does not give.
    leaves = 0

    def branches(learner: Any, x: Any, j: int) -> Iterator[tuple[Any, Any, Stage]]:
        distinct = set()
        for i in np.flatnonzero(x).tolist():
            for chance, seen in feedback.possibilities(setting, i, j, table[:, j]):
                child = copy.deepcopy(learner)
                child.observe(i, seen)
                # On mixed payoffs, draws that leave the learner in the same state are one branch.
                key = object() if guarantee.in_expectation else _contents(child)
                if key not in distinct:
                    distinct.add(key)
                    yield x[i] * chance, child, (x, i, j, seen)

    def solve(learner: Any, past: tuple[Stage, ...]) -> tuple[Any, tuple[int, ...]]:
        nonlocal leaves
        if len(past) == stages:
            if (leaves := leaves + 1) > MAX_LEAVES:
                raise too_many
            *columns, seen = zip(*past, strict=True)
            x, i, j = map(np.array, columns)
            signals = np.array(seen) if feedback == SIGNAL else None
            epsilon = 0 if exact else DOUBLE
            history = History(setting, x, i, table.swapaxes(0, 1)[j], j, signals, None, epsilon)
            return guarantee.measure(history.scored(guarantee.sampled))[-1], tuple(j.tolist())
        x, options = learner.mix().copy(), []
        for column in range(menu.outcomes):
            after = [(p, solve(c, (*past, stage))) for p, c, stage in branches(learner, x, column)]
            worst, path = max(result for _, result in after)
            mean = sum(p * value for p, (value, _) in after)
            options.append((mean if guarantee.in_expectation else worst, path))
        return max(options, key=lambda option: option[0])

    value, path = solve(state(make, setting), ())
    value *= stages if guarantee.total else 1
    return WorstCase(value if exact else float(value), guarantee.bound(stages, setting), menu, path)


def _contents(learner: Any) -> object:
    try:
        return pickle.dumps(vars(getattr(learner, "learner", learner)))
    except (TypeError, AttributeError, pickle.PicklingError):
        return object()
