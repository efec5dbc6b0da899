"""Checks that hold a strategy to its guarantee, for any claim about a learner."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from verigame.checking.check import check
from verigame.claims.evidence import Evidence, Example, Sample
from verigame.guarantees.history import PRECISION, History
from verigame.learners.feedback import SIGNAL
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.numerics import draw

PHASES = 4
"""In `compiled_play`, Nature changes its law so many times on average."""


def keeps(
    t: Sample, strategy: Strategy[Any], game: Game | None = None, stages: int = 300, **options: Any
) -> None:
    """Require of the test `t` that `check` does not refute the guarantee of `strategy`.

    Use it in a `@statistical()` check. `game`, `stages` and the `options` go to `check`.

    >>> keeps(t := Sample(seed=0, effort=1, level=1e-8), vg.Hedge(), stages=20)
    >>> t.comparisons
    1
    """
    options = {"actions": (2, 4), "examples": 10 * t.effort, **options}
    level, stages = t.alpha(), stages * t.effort
    report = check(strategy, seed=t.seed, game=game, stages=stages, level=level, **options)
    promise = f"{type(strategy).__name__} keeps its guarantee. {report}"
    t.true(report.passed, promise, kind="a search by `check`")
    t.note(f"{type(strategy).__name__}: {report.tried[-1]}")


def exact_play(t: Example, strategy: Strategy[Any], game: Game, stages: int = 6) -> History:
    """Play `strategy` in `game` on Fractions. The example `t` chooses Nature's columns and the
    draws.

    The strategy learns from payoffs or outcomes. Denominators grow fast: keep `stages` small.

    >>> @vg.claims.for_all(3)
    ... def check(t):
    ...     "Regret matching meets Blackwell's condition."
    ...     meets_conditions(t, own := vg.RegretMatching(), exact_play(t, own, t.game(), 3))
    >>> check.run().passed
    True
    """
    setting = Setting.of(game, stages, rng=np.random.default_rng(0), exact=True)
    learner, payoffs = strategy.start(setting), game.payoffs.exact.swapaxes(0, 1)
    channel, mixes, actions, outcomes = strategy.feedback.channel(setting), [], [], []
    for _ in range(stages):
        mixes.append(x := learner.mix())
        t.at_most(0, x)
        t.equal(x.sum(), 1)
        support = np.flatnonzero(x)
        actions.append(int(support[t.integer(0, len(support) - 1)]))
        outcomes.append(j := t.integer(0, game.outcomes - 1))
        learner.observe(actions[-1], channel.send(actions[-1], j, payoffs[j], 0.0))
    played, columns = np.array(actions), np.array(outcomes)
    history = History(setting, np.array(mixes), played, payoffs[columns], columns, epsilon=0)
    return history.scored(strategy.guarantee.sampled)


def compiled_play(
    t: Example,
    strategy: Strategy[Any],
    game: Game,
    stages: int = 100,
    watch: Callable[[Any], object] | None = None,
) -> History:
    """Play `strategy` in `game` for so many `stages`, on the machine code that long runs use.

    The example `t` seeds the draws, and a Nature that changes its law at random times. `watch` is
    called on the strategy's state after each stage. The first mix, and a state that cannot be
    compiled, run as Python on floats.

    >>> @vg.claims.for_all(3)
    ... def check(t):
    ...     "Compiled regret matching meets Blackwell's condition."
    ...     meets_conditions(t, own := vg.RegretMatching(), compiled_play(t, own, t.game()))
    >>> check.run().passed
    True
    """
    rng = np.random.default_rng(t.integer(0, 2**32))
    setting = Setting.of(game, stages, rng=rng.spawn(1)[0])
    learner, channel = strategy.start(setting), strategy.feedback.channel(setting)
    learner.patience, payoffs = 0, game.payoffs.floats.swapaxes(0, 1)
    phases = np.cumsum(rng.random(stages) < PHASES / stages)
    laws = rng.dirichlet(np.full(game.outcomes, 0.5), phases[-1] + 1)[phases]
    outcomes = (laws.cumsum(axis=1)[:, :-1] < rng.random((stages, 1))).sum(axis=1)
    mixes, actions, seen, types = [], [], [], []
    for j, (u, v) in zip(outcomes.tolist(), rng.random((stages, 2)).tolist(), strict=True):
        mixes.append(learner.mix())
        actions.append(i := draw(mixes[-1], u))
        seen.append(channel.send(i, j, payoffs[j], v))
        learner.observe(i, seen[-1])
        types.append(getattr(learner.state, "last_type", int)())
        if watch:
            watch(learner.state)
    t.at_most(-np.min(mixes), 0)
    t.at_most(abs(np.sum(mixes, axis=1) - 1).max(), 0, PRECISION)
    signals = np.array(seen) if strategy.feedback == SIGNAL else None
    typed = np.array(types) if hasattr(learner.state, "last_type") else None
    played = np.array(mixes), np.array(actions), payoffs[outcomes], outcomes, signals, typed
    return History(setting, *played).scored(strategy.guarantee.sampled)


def uneven(history: History) -> bool:
    """Whether some mix of `history` has unequal positive weights, unlike pure or uniform play.

    >>> mixes = np.array([[0.25, 0.75]])
    >>> history = History(Setting(2), mixes, np.zeros(1, int), np.ones((1, 2)))
    >>> uneven(history)
    True
    """
    return any(len(set(x) - {0}) > 1 for x in history.mixes)


def meets_conditions(t: Evidence, strategy: Strategy[Any], history: History) -> None:
    """Require of `t` that `history` meets the conditions and the sharper bounds of `strategy`.

    A history from `exact_play` gets no allowance for rounding at all. If the guarantee has
    neither conditions nor sharper bounds, nothing is compared.

    >>> @vg.claims.for_all(3)
    ... def check(t):
    ...     "Regret matching plus meets its condition."
    ...     meets_conditions(t, own := vg.RegretMatchingPlus(), exact_play(t, own, t.game()))
    >>> check.run().passed
    True
    """
    for condition in strategy.guarantee.conditions + strategy.guarantee.sharper:
        inequality = condition(history)
        rounding = float(np.max(inequality.rounding)) if history.epsilon else 0
        t.at_most(inequality.left, inequality.right, rounding)
