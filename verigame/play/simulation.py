"""`simulate`: a learner against Nature, in many seeded runs."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import every, select, widened
from verigame.compiler.references import borrow
from verigame.errors import InputError, whole
from verigame.learners.adapters import Plain, own_copy, read_mix
from verigame.learners.feedback import (
    Channel,
    FeedbackOrName,
    as_feedback,
    feedback_of,
    natural_feedback,
    require_feedback,
)
from verigame.learners.natures import Chooser, Nature, next_columns, oblivious
from verigame.learners.protocols import Maker, State, Typed
from verigame.learners.setting import Setting, range_of
from verigame.learners.strategy import Strategy, state
from verigame.model.catalog import Loaded, problem_of
from verigame.model.games import Game
from verigame.model.numbers import Floats, Integers
from verigame.model.targets import Target, require_measurable
from verigame.numerics import draw
from verigame.numerics.vectors import spare_uniform
from verigame.play.checkpoints import Checkpoints, kept_stages
from verigame.play.matches import MOST_IN_LANES, Loop, Match, Tables
from verigame.play.parallel import play_all
from verigame.play.progress import Progress
from verigame.play.runs import Run

Case = tuple[Loaded, Maker[Any], Nature | Maker[Any]]
"""A game, who plays its rows, and who plays its columns."""


def play(
    learner: State[Any],
    typed: Typed | None,
    channel: Channel[Any],
    columns: Floats,
    nature: Chooser,
    marks: Integers,
    weights: Floats,
    counts: Integers,
    done: int,
    c: int,
    uniforms: Floats,
) -> tuple[int, int, int]:
    """A `Loop` that adds each mix to weights[c,j], and counts stages in counts[c,type,i,j]."""
    learner, channel, nature = borrow(learner), borrow(channel), borrow(nature)
    columns = borrow(columns)
    _, types, actions, outcomes = counts.shape
    for n in range(len(uniforms)):
        c += int(done + n == marks[c])
        x = learner.mix()
        action = draw(x, uniforms[n, 0])
        if action < 0 or len(x) != actions:
            return done + n, c, 0
        outcome = nature.choose(x, uniforms[n, 1])
        if not 0 <= outcome < outcomes:
            return done + n, c, 1
        for i in range(actions):
            weights[c, outcome, i] += x[i]
        learner.observe(action, channel.send(action, outcome, columns[outcome], uniforms[n, 2]))
        nature.observe(action, outcome)
        label = 0
        if typed is not None:
            label = borrow(typed).last_type()
            if not 0 <= label < types:
                return done + n, c, 2
        counts[c, label, action, outcome] += 1
    return done + len(uniforms), c, -1


def play_in_lanes(
    learner: State[Any],
    channel: Channel[Any],
    columns: Floats,
    nature: Chooser,
    payoffs: Floats,
    marks: Integers,
    weights: Floats,
    counts: Integers,
    done: int,
    c: int,
    uniforms: Floats,
) -> tuple[int, int, int]:
    """`play` for runs side by side. Their columns differ, so each stage passes over them all."""
    learner, channel, nature = borrow(learner), borrow(channel), borrow(nature)
    columns, payoffs, counts = borrow(columns), borrow(payoffs), borrow(counts)
    for n in range(len(uniforms)):
        c += int(done + n == marks[c])
        x = learner.mix()
        action = draw(x, uniforms[n, 0])
        if not every(action >= 0):
            return done + n, c, 0
        outcome = nature.choose(x, uniforms[n, 1])
        for i in range(len(x)):
            payoff, chance = 0.0, x[i]
            for j in range(len(columns)):
                payoff = select(outcome == j, columns[j, i], payoff)
                weights[c, j, i] += select(outcome == j, chance, 0.0)
            payoffs[i] = payoff
        learner.observe(action, channel.send(action, outcome, payoffs, uniforms[n, 2]))
        nature.observe(action, outcome)
        counts[c, 0, action, outcome] += 1
    return done + len(uniforms), c, -1


def play_plain(
    plain: Plain,
    channel: Channel[Any],
    columns: Floats,
    nature: Any,
    marks: Integers,
    weights: Floats,
    counts: Integers,
    done: int,
    c: int,
    uniforms: Floats,
) -> tuple[int, int, int]:
    """`play` for a plain learner against an oblivious nature.

    Python is slow on single entries of arrays, so Nature's columns and the sums are taken in bulk.
    """
    learner, size, mixes, actions = plain.learner, plain.setting.actions, array("d"), []
    outcomes, (draws, _, signals) = next_columns(nature, uniforms[:, 1]), uniforms.T.tolist()
    for u, outcome, v in zip(draws, outcomes.tolist(), signals, strict=True):
        law, action = read_mix(learner.mix(), size, u)
        mixes.fromlist(law)
        actions.append(action)
        learner.observe(action, own_copy(channel.send(action, outcome, columns[outcome], v)))
    rows = marks.searchsorted(np.arange(len(uniforms)) + done + 1)
    # With one flat index, `add.at` is fast, and it adds in the order of the stages as `play` does.
    cells = (rows * len(columns) + outcomes)[:, None] * size + np.arange(size)
    np.add.at(weights.reshape(-1), cells.ravel(), np.asarray(mixes))
    np.add.at(counts[:, 0], (rows, np.array(actions), outcomes), 1)
    return done + len(uniforms), int(rows[-1]), -1


@compiled
@dataclass(frozen=True)
class _ColumnPlayer:
    """A learner in Nature's seat. `rows[i]` holds its payoffs against the row i."""

    learner: State[Any]
    channel: Channel[Any]
    rows: Floats
    uniform: Floats

    def choose(self, x: Floats, u: float) -> int:
        y, self.uniform[0] = self.learner.mix(), spare_uniform(u)
        return draw(y, u) if len(y) == self.rows.shape[1] else -1

    def observe(self, action: int, outcome: int) -> None:
        seen = self.channel.send(outcome, action, self.rows[action], self.uniform[0])
        self.learner.observe(outcome, seen)


@dataclass(frozen=True, eq=False)
class _AgainstNature(Match):
    game: Game
    feedback: FeedbackOrName | None
    seats: dict[object, Any] = field(default_factory=dict)
    types: int | None = field(init=False)

    @property
    def loop(self) -> tuple[Loop, int]:
        return play, 3

    def interpreted(self, states: tuple[Any, ...]) -> Loop:
        learner, typed, channel, columns, nature = states
        if isinstance(learner, Plain) and typed is None and oblivious(nature):
            return partial(play_plain, learner, channel, columns, nature)
        return super().interpreted(states)

    def in_lanes(self, states: tuple[Any, ...]) -> tuple[Loop, tuple[Any, ...]] | None:
        learner, typed, channel, columns, nature = states
        if typed is not None or max(columns.shape) > MOST_IN_LANES:
            return None
        return play_in_lanes, widened((learner, channel, columns, nature, columns[0].copy()))

    def seat(
        self, maker: Maker[Any], rows: bool, rng: Generator
    ) -> tuple[Any, Channel[Any], Floats]:
        """A learner on the rows or the columns, its channel, and its payoffs by opposing action."""
        if not (rows or self.game.scalar):
            raise InputError("a strategy can play the columns only of a game with scalar payoffs")
        if rows not in self.seats:
            game = self.game if rows else self.game.column_game
            _ = game.gaps  # Refuses payoffs that doubles cannot carry, before a learner sees them.
            columns = np.array(game.payoffs.floats.swapaxes(0, 1), order="C")
            columns.flags.writeable = False
            self.seats[rows] = game, range_of(columns), columns
        game, payoff_range, columns = self.seats[rows]
        learner = state(
            maker, setting := Setting(game.actions, self.horizon, payoff_range, rng, game)
        )
        feedback = feedback_of(maker, feedback_of(learner, natural_feedback(game)))
        if rows and self.feedback:
            feedback = as_feedback(self.feedback)
            require_feedback(maker if isinstance(maker, Strategy) else learner, feedback)
        return learner, feedback.channel(setting), columns

    def start(self, rngs: list[Generator]) -> tuple[Any, ...]:
        rows, columns = self.players
        learner, *told = self.seat(rows, True, rngs[0])
        player = learner, learner if hasattr(learner, "last_type") else None, *told
        if isinstance(columns, Nature):
            return *player, columns.state(self.game)
        return *player, _ColumnPlayer(*self.seat(columns, False, rngs[1]), np.zeros(1))

    def survey(self, states: tuple[Any, ...]) -> None:
        super().survey(states)
        vars(self).update(types=None if states[1] is None else whole(states[1].types, "types"))

    def tables(self, runs: int, checkpoints: int) -> Tables:
        actions, outcomes = self.game.actions, self.game.outcomes
        counts = np.zeros((runs, checkpoints, self.types or 1, actions, outcomes), np.int64)
        return np.zeros((runs, checkpoints, outcomes, actions)), counts

    def explain(self, fault: int) -> str:
        return (
            "the learner's mix() is not a law on its actions; check() shows where it goes wrong",
            "Nature did not choose one of the game's columns",
            "the learner's last_type() is not one of its types",
        )[fault]

    def result(self, marks: Integers, tables: Tables, target: Any) -> Run:
        (weights, counts), strategy = tables, self.players[0]
        sampled, typed = bool(getattr(strategy, "sampled", False)), self.types is not None
        known = strategy if isinstance(strategy, Strategy) else None
        return Run(self.game, marks, weights.swapaxes(2, 3), counts, sampled, target, known, typed)


def simulate(
    game: Loaded,
    strategy: Maker[Any],
    nature: Nature | Maker[Any],
    *,
    stages: int,
    runs: int = 1,
    seed: int = 0,
    checkpoints: Checkpoints = None,
    target: Any = None,
    feedback: FeedbackOrName | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
) -> Run:
    """Play `strategy` on the rows of `game` against `nature`, for `stages` stages, `runs` times.

    `game` is a `Game`, or what `load` returns. A strategy given as `nature` plays the columns. It
    earns `game.opponent`, or minus the payoffs if the game has one table. `seed` fixes every draw.

    Measures are the row player's, kept at `checkpoints` and at the last stage; by default at 1, 2,
    5, 10, 20, … `target` is the set that `Run.distance` measures, by default the strategy's, or
    else the one loaded with the game. `feedback` says what a plain learner sees: by default the
    payoffs, the outcome in a vector game, or the signal if there are signals.

    Compiled runs spread over threads. `workers` sends the runs to so many local processes instead,
    and `executor` to any `concurrent.futures.Executor`, with the same results. Long work shows a
    bar in a terminal, unless `progress` is False, or a function to call with the number of stages
    played since its last call.

    >>> game = vg.Game([[1, 0], [0, 1]])
    >>> vg.simulate(game, vg.RegretMatching(), vg.Fixed([0]), stages=10).external_regret.round(3)
    array([[0.5 , 0.25, 0.1 , 0.05]])
    """
    options = stages, runs, seed, checkpoints, target, feedback, workers, executor, progress
    return simulate_each([(game, strategy, nature)], *options)[0]


def simulate_each(
    cases: Sequence[Case],
    stages: int,
    runs: int,
    seed: int,
    checkpoints: Checkpoints,
    target: Any,
    feedback: FeedbackOrName | None,
    workers: int | None,
    executor: Executor | None,
    progress: Progress,
) -> list[Run]:
    """`simulate` on each case, with all their runs spread together."""
    stages, runs, seed = whole(stages, "stages"), whole(runs, "runs"), whole(seed, "seed", 0)
    matches, targets, workload = [], [], len(cases) * runs * stages
    for source, strategy, nature in cases:
        game = (problem := problem_of(source)).game
        offered = target, getattr(strategy, "target", None), problem.target
        targets.append(next((one for one in offered if one is not None), None))
        if isinstance(nature, type) and issubclass(nature, Nature):
            raise InputError(f"{nature.__name__} is a class; give a nature: {nature.__name__}(…)")
        if not (isinstance(nature, Nature) or callable(nature) or hasattr(nature, "start")):
            raise InputError(f"nature is {nature!r}; give Iid(law), Fixed(columns) or a strategy")
        if isinstance(strategy, Nature):
            raise InputError(f"{strategy!r} plays columns; give the strategy first, then Nature")
        matches.append(_AgainstNature((strategy, nature), stages, seed, workload, game, feedback))
        if isinstance(targets[-1], Target):
            require_measurable(game, targets[-1])
    cells = sum((1 + (m.types or 1)) * m.game.actions * m.game.outcomes for m in matches)
    marks = kept_stages(stages, checkpoints, 8 * runs * cells)
    played = play_all(matches, marks, runs, workers, executor, progress)
    return [
        m.result(marks, sums, aim) for m, sums, aim in zip(matches, played, targets, strict=True)
    ]
