"""Checks that hold a strategy to its guarantee, for any claim about a learner."""

from typing import Any

import numpy as np

from verigame.checking.check import check
from verigame.claims.evidence import Evidence, Example, Sample
from verigame.guarantees.history import History
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game


def keeps(
    t: Sample, strategy: Strategy[Any], game: Game | None = None, stages: int = 300, **options: Any
) -> None:
    """`check` does not refute the strategy's guarantee. Use it in a `@statistical()` check."""
    options = {"actions": (2, 4), "examples": 10 * t.effort, **options}
    level, stages = t.alpha(), stages * t.effort
    report = check(strategy, seed=t.seed, game=game, stages=stages, level=level, **options)
    t.true(report.passed, f"{type(strategy).__name__} keeps its guarantee. {report}")
    t.note(f"{type(strategy).__name__}: {report.tried[-1]}")


def exact_play(t: Example, strategy: Strategy[Any], game: Game, stages: int = 6) -> History:
    """Play on Fractions, with Hypothesis choosing Nature's columns and the draws.

    The strategy learns from payoffs or outcomes. Denominators grow fast: keep `stages` small.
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


def uneven(history: History) -> bool:
    """Whether some mix has unequal positive weights, which no pure or uniform play has."""
    return any(len(set(x) - {0}) > 1 for x in history.mixes)


def meets_conditions(t: Evidence, strategy: Strategy[Any], history: History) -> None:
    """The per-stage conditions and the data-dependent bounds hold with no allowance at all."""
    for condition in strategy.guarantee.conditions + strategy.guarantee.sharper:
        inequality = condition(history)
        t.at_most(inequality.left, inequality.right)
