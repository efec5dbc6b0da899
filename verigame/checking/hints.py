"""Guesses at the mix-up behind a failure, each backed by a small experiment on the learner."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from verigame.checking.counterexamples import Counterexample, Verdict
from verigame.checking.judging import Judge
from verigame.checking.trials import Trial, record
from verigame.guarantees.regret import Regret
from verigame.learners.feedback import PAYOFFS, REWARD, Feedback
from verigame.learners.foreign import adapt
from verigame.learners.protocols import Maker

STAGES = 400
"""The length of the easy plays, in which one action always pays the most."""
CLEARLY = 0.1
"""A change is blamed if it gains this share of the payoff range at each stage of those plays."""

_FEEDBACKS = {
    PAYOFFS: "all the payoffs, and not its own reward alone; ExternalRegret gives those",
    REWARD: "its own reward, and not all the payoffs; BanditRegret and PseudoRegret give that",
}


def hints(judge: Judge, failure: Counterexample) -> Iterator[str]:
    """They change no verdict."""
    make, feedback, trial = judge.make, judge.guarantee.feedback, failure.trial
    if failure.verdict is Verdict.INVALID and failure.stage == 1 and "'Setting'" in failure.reason:
        yield (
            "The learner is made from a Setting. If its class takes the number of actions, give "
            "`lambda setting: MyLearner(setting.actions)`."
        )
    if feedback not in _FEEDBACKS or trial.columns.ndim > 2:
        return
    other = REWARD if feedback == PAYOFFS else PAYOFFS
    wrong_feedback = f"The learner seems to expect {_FEEDBACKS[other]}."
    if failure.verdict is Verdict.INVALID:
        crashes = [record(make, f, trial, budget=judge.budget).fault for f in (feedback, other)]
        if crashes[0] and not crashes[1] and _score(judge, make, other, trial) > 0.5 + CLEARLY:
            yield wrong_feedback
        return
    score = _score(judge, make, feedback, trial)
    if score < 0.5 and _score(judge, adapt(make, losses=True), feedback, trial) > score + CLEARLY:  # type: ignore[arg-type]
        yield (
            "The learner moves towards what pays least, so it seems to take payoffs for losses. "
            "If it is meant to see losses, use adapt(..., losses=True) or --losses."
        )
    elif score < 0.5 + CLEARLY < _score(judge, make, other, trial):
        yield wrong_feedback
    elif failure.verdict is Verdict.BROKEN and trial.noise is None:
        pure = bool(np.all(failure.mixes.max(axis=1) == 1)) and trial.domain is None
        regret = isinstance(judge.guarantee, Regret)
        if regret and pure and feedback == REWARD and score > 0.8:
            yield (
                "The learner does well when the payoffs stay the same, but this bound is against "
                "any sequence. If its theorem is for i.i.d. arms, use PseudoRegret."
            )
        elif judge.lawless and not regret:
            yield (
                "The learner shows no law, so it was judged on its draws. This measure may be "
                "larger there than on the mixes, so give mix() if the theorem is about those."
            )
        elif not judge.statistical and _draws(judge, trial):
            yield (
                "The learner's mix is itself random, but this bound is on every path. "
                "If its theorem is in expectation, say sampled=True."
            )


def _score(judge: Judge, make: Maker[Any], feedback: Feedback[Any], like: Trial) -> float:
    """How well the learner ends two easy plays: 1 at best, and 1/2 if it ignores the payoffs."""
    low, high = like.payoff_range
    column = np.where(np.arange(like.actions) % 2, low, high)
    mixes = []
    for payoffs in column, low + high - column:
        outcomes = np.zeros(STAGES, np.int64)
        easy = replace(like, columns=payoffs[None], outcomes=outcomes, horizon=STAGES, noise=None)
        if (play := record(make, feedback, easy, budget=judge.budget)).fault:
            return np.nan
        mixes.append(play.history.mixes[STAGES // 2 :].mean(axis=0))
    return float(0.5 + (mixes[0] - mixes[1]) @ (2 * column - low - high) / (4 * (high - low)))


def _draws(judge: Judge, trial: Trial) -> bool:
    """Whether the mixes change with the learner's seed."""
    first, *others = (
        record(judge.make, judge.guarantee.feedback, trial, budget=judge.budget, draws=seed)
        for seed in range(8)
    )
    return any(not np.array_equal(first.history.mixes, play.history.mixes) for play in others)
