"""The games and the checks that the claims about signals share."""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

import numpy as np

import verigame as vg
from verigame.analysis import Flags, compact_game
from verigame.claims import Example, Sample
from verigame.exact.lp import Program
from verigame.model.catalog import GAMES
from verigame.model.numbers import Exact, Floats
from verigame.strategies.signals.blackwell import SignalBlackwellState
from verigame.strategies.signals.estimation import FlagEstimation, FlagEstimationState
from verigame.thesis.signals.stage_conditions import Argument, transfer

LABELS = GAMES["label-efficient"].game

# Points (U₁, U₂, q): payoffs in [−1,1]², and the chance q of the first signal. Nature may report U₁
# with an error, and the two payoffs nearly cancel.
_FORMS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 2], [-1, 0, 2], [1, 1, 0]], object)
_MIDDLES, _WIDTHS = np.array([0, 0, 1, 1, 0]), np.array([2, 2, 2, 1, 1]) * Fraction(1, 2)
GRAPH = np.vstack([_FORMS, -_FORMS]), np.concatenate([_WIDTHS + _MIDDLES, _WIDTHS - _MIDDLES])


def graph_game() -> vg.Game:
    """The game on the vertices of `GRAPH`. Both actions send the first signal with the chance q."""
    normals, same = np.pad(GRAPH[0], [(0, 0), (0, 3)]), np.array([0, 0, 1, 0, -1, 0])
    return compact_game(vg.Polyhedron([*normals, same, -same], [*GRAPH[1], 0, 0]), 2)


def worst_on_graph(x: Exact, q: Fraction) -> Fraction:
    """W(x,q), straight from the inequalities of `GRAPH`."""
    return Program([*x, 0], GRAPH, ([[0, 0, 1]], [q]), free=range(3)).minimum().value


def random_game(t: Example, most: int = 4) -> vg.Game:
    """A game with two signals, labels or random, that hide part of Nature's law."""
    rng = np.random.default_rng(t.integer(0, 2**32))
    rows, columns = rng.integers(2, most + 1, 2) + np.array([0, 1])
    size, grain = rng.choice([2, 9]), int(rng.choice([1, 4]))
    distinct = min(rows, rng.integers(1, columns - 1))  # Too few signal rows to reveal the law.
    kinds = rng.integers(0, grain + 1, (distinct, columns)).astype(object)
    chance = kinds[np.arange(rows) % distinct] * Fraction(1, grain)
    payoffs = rng.integers(size + 1, size=(rows, columns))
    payoffs -= payoffs.sum(axis=1, keepdims=True) // columns  # Few rows are then dominated.
    return vg.Game(payoffs, np.stack([chance, 1 - chance], 2))


def with_blind_action(game: vg.Game) -> vg.Game:
    """`game` with a first action that sees nothing, so that a strategy may have to explore."""
    return vg.Game(game.payoffs, [[[1, 0]] * game.outcomes, *game.signal_laws[1:]])


def check_refusal(t: Example, action: Callable[[], object], reason: str) -> None:
    """`action` must raise an `InputError` whose message contains `reason`."""
    try:
        action()
        message = "no error"
    except vg.InputError as error:
        message = str(error)
    t.true(reason in message, f"the strategy refuses with {reason!r} (it gives: {message})")


def _random_state(t: Example, strategy: Any, game: vg.Game) -> FlagEstimationState:
    """The strategy's state on Fractions, with random sums of gains, just before a stage n³.

    Blackwell's condition must hold for any sums, and play would seldom reach the hard ones. At a
    cube, the weight of exploration is exact.
    """
    rng = np.random.default_rng(t.integer(0, 2**32))
    state: FlagEstimationState = strategy.state(vg.Setting.of(game, rng=rng, exact=True))
    sums = _sums(state)
    for _ in range(2):  # The first mix leaves a support or a basis for the next to start from.
        state.mix()
        sums[:] = rng.integers(-2, 6, len(sums)).astype(object) * Fraction(1)
    state.stage[0] = rng.choice([2, 5, 10]) ** 3 - 1
    return state


def _sums(state: FlagEstimationState) -> Exact:
    inner: Any = state.inner
    return np.asarray(inner.sums if isinstance(inner, SignalBlackwellState) else inner.regrets)


def _branches(
    t: Example, state: FlagEstimationState, game: vg.Game
) -> Iterator[tuple[int, Exact, FlagEstimationState]]:
    """Yield each draw of type, action and signal: the type, its chance by column, the new state."""
    x, e = state.mix(), state.weight[0]
    changed = "inner", "stage", "drawn_type", "estimates"
    joint = state.law[:, None] * ((1 - e) * state.responses + e * state.explored)
    t.at_most(0, joint)
    t.equal([*joint.sum(axis=0), joint.sum()], [*x, 1])
    for l, i in np.argwhere(joint != 0).tolist():
        for s in np.flatnonzero(game.signal_laws.floats[i].any(axis=0)).tolist():
            # The type is drawn by inverting its law given the action: try both ends of its share.
            u = (joint[:l, i].sum() + joint[l, i] * Fraction(1 + 998 * (s % 2), 1000)) / x[i]
            rng: Any = SimpleNamespace(random=lambda u=u: u)
            own = {name: deepcopy(getattr(state, name)) for name in changed}
            (branch := replace(state, rng=rng, **own)).observe(i, s)
            t.equal(branch.last_type(), l)
            yield l, joint[l, i] * game.signal_laws.exact[i, :, s], branch


def check_stage(
    t: Example, strategy: FlagEstimation, game: vg.Game
) -> tuple[FlagEstimationState, Exact]:
    """From a random state, go through every draw of a stage. Return the state and E‖gains‖².

    Against every column, the estimated gains must be unbiased, meet Blackwell's condition exactly,
    and have the second moment on which the bounds rest.
    """
    plan, state = strategy.plan(game), _random_state(t, strategy, game)
    before, scores = _sums(state), plan.scores.exact
    labels, chances, branches = zip(*_branches(t, state, game), strict=True)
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
    return state, squares


def plays(t: Sample, strategy: Any, game: vg.Game, stages: int = 20_000) -> Iterator[vg.Run]:
    """Yield 48 runs against each of three natures: a random law, a switch from the first column to
    the last, and an `Adversary`."""
    shares = t.rng.integers(1, 10, game.outcomes).astype(object)
    switch = np.repeat([0, game.outcomes - 1], [stages // 3, stages - stages // 3])
    for nature in vg.Iid(shares * Fraction(1, shares.sum())), vg.Fixed(switch), vg.Adversary():
        seed, runs = int(t.rng.integers(2**32)), 48 * t.effort
        yield vg.simulate(
            game, strategy, nature, stages=stages, runs=runs, seed=seed, checkpoints=[]
        )


def mean_within(t: Sample, values: Floats, bound: float) -> None:
    """Test E X⁺ ≤ bound."""
    t.mean_at_most(np.maximum(values.ravel(), 0), bound, (0, math.inf))


def regret_within_bound(t: Sample, strategy: Any, game: vg.Game, stages: int = 20_000) -> None:
    """Test E‖(f_n(l)(R_n(l) − ε))⁺‖ ≤ the proof's bound less ε, with the norm over the types.

    The proof bounds this norm, and so its largest entry. The largest alone would let a player pass
    by spreading a large regret over many types.
    """
    proof = Argument(strategy, game)
    bound, epsilon = proof.bound(stages), proof.epsilon
    t.less(3 * bound, vg.Setting.of(game).span)
    for run in plays(t, strategy, game, stages):
        excess = run.type_regrets - epsilon * run.counts.sum(axis=(3, 4)) / stages
        mean_within(t, np.linalg.norm(excess.clip(0), axis=2), bound - epsilon)


def long_regret(strategy: Any, game: vg.Game) -> dict[int, Floats]:
    """The regret by type in 32 runs against an `Adversary`, after 10³ and 10⁵ stages."""
    run = vg.simulate(game, strategy, vg.Adversary(), stages=10**5, runs=32, checkpoints=[1000])
    return dict(zip(run.stages, run.type_regrets.max(axis=2).clip(0).T, strict=True))


def falls_at_rate(t: Sample, errors: dict[int, Floats], exponent: float) -> None:
    """From the first horizon n in `errors` to the last, their mean falls as fast as n^(−exponent).

    The measured exponent may be a fifth lower. No theorem bounds its noise, so the runs must have a
    fixed seed, and then the comparison raises no alarm at random.
    """
    (early, first), *_, (late, last) = errors.items()
    measured = math.log(first.mean() / last.mean()) / math.log(late / early)
    t.at_most(exponent, measured, exponent / 5)
    t.note(f"from {early:,} to {late:,} stages, the mean falls as n^(−{measured:.2f})")


def check_transfer(t: Example, strategy: Any, game: vg.Game) -> None:
    """V(s(y)) − ρ(x(l), y) ≤ ε + H · (the best gain of type l), against an LP for V."""
    plan, (epsilon, slope) = strategy.plan(game), transfer(strategy, game)
    y = t.law(game.outcomes)
    value, scores = Flags(game).best(game.flag(y)).value, plan.scores.exact @ y * plan.unit
    for x, (plus, minus) in zip(plan.responses, plan.gains, strict=True):
        regret = value - game.payoff(x, y)
        t.at_most(regret, epsilon + slope * max([0, *(scores[plus] - scores[minus])]), 1e-9)
        t.reach("a regret above ε", regret > epsilon)
