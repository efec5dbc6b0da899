"""Foils: a play as it would have gone had the learner chosen badly.

They need no learner and know nothing of the guarantee, so they serve users' own measures too.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from verigame.checking.trials import Trial
from verigame.guarantees.history import History
from verigame.guarantees.linear import Domain
from verigame.model.numbers import Floats, Integers

CONSTANTS = 8
"""At most so many foils keep to one action, and as many push a vector payoff one way."""
INTERIOR = 1e-6
"""One foil spreads this weight over all actions, for measures that need a positive mix."""


def foils(trial: Trial, types: Integers | None, signals: bool) -> Iterator[History]:
    """Histories with Nature's sequence from `trial` and extreme mixes, the most telling first.

    If the learner had `types`, each foil keeps to one of them. With `signals` each foil draws some.
    """
    rng, game = np.random.default_rng(0), trial.game
    if trial.domain:
        payoffs, best = trial.payoffs(), Domain(trial.domain).best
        for against in payoffs, np.broadcast_to(payoffs.sum(axis=0), payoffs.shape):
            yield trial.history(best(-against), np.zeros(len(trial), np.int64))
        return
    labels = None if types is None else np.unique(types)
    first: History | None = None
    distinct = set()
    for k, (actions, spread) in enumerate(_choices(trial, rng)):
        label = None if labels is None else labels[k % len(labels)]
        if (key := (actions.tobytes(), spread, label)) in distinct and not signals:
            continue
        distinct.add(key)
        mixes = np.full((len(trial), trial.actions), spread / trial.actions, order="F")
        mixes[np.arange(len(trial)), actions] += 1 - spread
        seen = None
        if game and signals:
            sums = game.signal_laws.floats.cumsum(axis=2)[actions, trial.outcomes]
            seen = (sums[:, :-1] <= rng.random((len(trial), 1))).sum(axis=1)
        typed = None if label is None else np.full(len(trial), label)
        first = first or trial.history(mixes, actions)  # The foils share Nature's payoffs.
        yield replace(first, mixes=mixes, actions=actions, signals=seen, types=typed)


def _choices(trial: Trial, rng: np.random.Generator) -> Iterator[tuple[Integers, float]]:
    """Each foil's action at every stage, and the weight that its mix spreads evenly."""
    stages, size, columns = len(trial), trial.actions, trial.columns
    scores: list[Floats] = [columns]
    if columns.ndim == 3:
        scores = [columns @ way for way in rng.normal(size=(CONSTANTS // 2, columns.shape[2]))]
    for score in scores:
        yield score.argmin(axis=1)[trial.outcomes], 0
        yield score.argmax(axis=1)[trial.outcomes], 0
    for action in np.unique(np.linspace(0, size - 1, CONSTANTS).round().astype(np.int64)):
        yield np.full(stages, action), 0
    yield np.arange(stages) % size, 0
    yield scores[0].argmin(axis=1)[trial.outcomes], INTERIOR
    yield rng.integers(size, size=stages), 1
