"""Checks shared by the claims about strategies that see only signals."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

import numpy as np

from verigame.claims.evidence import Example, Sample
from verigame.learners.natures import Adversary, Fixed, Iid
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.model.numbers import Exact, Floats
from verigame.play.runs import Run
from verigame.play.simulation import simulate
from verigame.strategies.signals.approach import Lowering
from verigame.strategies.signals.estimation import Estimating, Plan


def midway(t: Example, strategy: Any, game: Game) -> Estimating:
    """The strategy on Fractions, just before a stage n³, with random sums of gains.

    Blackwell's condition must hold for any sums, and play would seldom reach the hard ones.
    """
    rng = np.random.default_rng(t.integer(0, 2**32))
    state: Estimating = strategy.state(Setting.of(game, rng=rng, exact=True))
    sums = _sums(state)
    for _ in range(2):  # The first mix leaves a support or a basis for the next to start from.
        state.mix()
        sums[:] = rng.integers(-2, 6, len(sums)).astype(object) * Fraction(1)
    state.clock[0] = rng.choice([2, 5, 10]) ** 3 - 1
    return state


def _sums(state: Estimating) -> Exact:
    inner: Any = state.inner
    return np.asarray(inner.sums if isinstance(inner, Lowering) else inner.regrets)


def _branches(t: Example, state: Estimating, game: Game) -> Iterator[tuple[int, Exact, Estimating]]:
    """For each type, action and signal: the type, their chance under each column, the new state."""
    x, e = state.mix(), state.weight[0]
    joint = state.law[:, None] * ((1 - e) * state.responses + e * state.explored)
    t.at_most(0, joint)
    t.equal([*joint.sum(axis=0), joint.sum()], [*x, 1])
    for l, i in np.argwhere(joint != 0).tolist():
        for s in np.flatnonzero(game.signal_laws.floats[i].any(axis=0)).tolist():
            # The type is drawn by inverting its law given the action: try both ends of its share.
            u = (joint[:l, i].sum() + joint[l, i] * Fraction(1 + 998 * (s % 2), 1000)) / x[i]
            rng: Any = SimpleNamespace(random=lambda u=u: u)
            own = {name: deepcopy(getattr(state, name)) for name in ("inner", "clock", "estimates")}
            (branch := replace(state, rng=rng, **own)).observe(i, s)
            t.equal(branch.last_type(), l)
            yield l, joint[l, i] * game.signal_laws.exact[i, :, s], branch


def one_stage(t: Example, plan: Plan, state: Estimating) -> Exact:
    """Go through every draw of the next stage, against every column, and return E‖gains‖².

    The estimated gains are unbiased, meet Blackwell's condition exactly, and have the second
    moment on which the bounds rest.
    """
    before, scores = _sums(state), plan.scores.exact
    labels, chances, branches = zip(*_branches(t, state, plan.game), strict=True)
    weights = np.array(chances).T
    steps = np.array([_sums(branch) - before for branch in branches])
    t.equal(weights @ np.array([branch.estimates for branch in branches]), scores.T)
    gains = [p * (scores[a] - scores[b]) for p, (a, b) in zip(state.law, plan.gains, strict=True)]
    if len(before) and any(len(gain) for gain in gains):
        own_sums = len(before) == sum(map(len, gains))
        t.equal(weights @ steps, (np.vstack(gains) if own_sums else np.sum(gains, axis=0)).T)
    t.at_most(weights @ steps @ np.maximum(before, 0), 0)
    squares, (size, noise, _) = weights @ (steps**2).sum(axis=1), plan.constants
    t.at_most(squares, size + noise / (state.weight[0] or 1), 1e-9 * (1 + float(squares.max())))
    t.reach("a positive sum and a random type", (before > 0).any() and len(set(labels)) > 1)
    return np.asarray(squares)


def plays(t: Sample, strategy: Any, game: Game, stages: int = 20_000) -> Iterator[Run]:
    """48 runs against each of: a random law, a switch of column, and a reader of the mix."""
    shares = t.rng.integers(1, 10, game.outcomes).astype(object)
    switch = np.repeat([0, game.outcomes - 1], [stages // 3, stages - stages // 3])
    for nature in Iid(shares * Fraction(1, shares.sum())), Fixed(switch), Adversary():
        seed, runs = int(t.rng.integers(2**32)), 48 * t.effort
        yield simulate(game, strategy, nature, stages=stages, runs=runs, seed=seed, checkpoints=[])


def mean_within(t: Sample, values: Floats, bound: float) -> None:
    """Test E X⁺ ≤ bound. Cutting X at thrice the bound keeps the test valid and makes it sharp."""
    t.mean_at_most(np.clip(values.ravel(), 0, 3 * bound), bound, (0, 3 * bound))


def regret_within_bound(t: Sample, strategy: Any, game: Game, stages: int = 20_000) -> None:
    """The expected regret by type keeps the strategy's bound, which is too low to be trivial."""
    bound = strategy.bound(stages, setting := Setting.of(game))
    t.less(3 * bound, setting.span)
    for run in plays(t, strategy, game, stages):
        mean_within(t, run.type_regrets.max(axis=2), bound)
