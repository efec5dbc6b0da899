"""One replayable play of a learner, whose every answer is validated."""

import random
import traceback
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from verigame.checking.budget import Budget
from verigame.errors import VerigameError
from verigame.guarantees.history import History
from verigame.guarantees.linear import Domain
from verigame.learners.adapters import Running, own_copy, read_mix, read_point
from verigame.learners.feedback import PAYOFFS, REWARD, SIGNAL, Feedback
from verigame.learners.foreign import Acting
from verigame.learners.protocols import Maker
from verigame.learners.setting import Setting
from verigame.learners.strategy import start
from verigame.model.games import Game
from verigame.model.numbers import Floats, Integers
from verigame.model.targets import Ball, Polyhedron

Rule: TypeAlias = Callable[[list[float]], int | Floats]
"""An adaptive adversary: it reads each mix, and answers with a column's index or a new column."""
DOUBLE, SINGLE = 2.0**-52, 2.0**-23
"""The machine epsilons of float64 and of float32."""
SEEDS = 2**53
"""Seeds are below this, so that any reader of JSON keeps them whole."""
SHARED = 1e-6
"""Two learners started alike share state if their mixes differ by more than this."""
SIDE_BY_SIDE, SHORT_GAME = "two learners side by side", "a short game"
"""The names of the trials that are played by no adversary of the library."""


class Noise(NamedTuple):
    """How rewards are drawn around their means. `size` scales their distance from the mean.

    At size 1, "bernoulli" gives an end of the range, "uniform" is uniform on the widest interval
    that fits in the range, and "gaussian" has variance 1.
    """

    law: str
    size: float

    def __str__(self) -> str:
        if not self.size:
            return "each reward equals its mean"
        if self.law == "gaussian":
            return f"Gaussian rewards, with the standard deviation {self.size:g}"
        spread = f", brought {1 - self.size:.0%} nearer to their means" * (self.size < 1)
        return f"{self.law.capitalize()} rewards{spread}"

    def around(self, means: Floats, low: float, high: float, rng: np.random.Generator) -> Floats:
        if self.law == "gaussian":
            return means + self.size * rng.standard_normal(means.shape)
        u = rng.random(means.shape)
        if self.law == "bernoulli":
            draws = np.where(u * (high - low) < means - low, high, low)
        else:
            draws = means + (2 * u - 1) * np.minimum(means - low, high - means)
        return np.asarray(np.clip(self.size * draws + (1 - self.size) * means, low, high))


@dataclass(frozen=True, eq=False)
class Trial:
    """At stage n Nature plays `columns[outcomes[n − 1]]`, which holds a payoff for each action.

    The columns are those of `game`, if there is one. With `noise` they are the means of the
    payoffs, which each run draws afresh. `seed` fixes every draw. `delay` and `domain` are those of
    the setting, and `since` is that of the history.
    """

    name: str
    columns: Floats
    outcomes: Integers
    payoff_range: tuple[float, float]
    horizon: int
    seed: int
    game: Game | None = None
    delay: int = 0
    noise: Noise | None = None
    since: int = 0
    domain: Ball | Polyhedron | None = None

    @property
    def label(self) -> str:
        """The name as reports show it, with a word for what it names."""
        kind = "test" if self.name in (SIDE_BY_SIDE, SHORT_GAME) else "adversary"
        return f"{kind}: {self.name}"

    @property
    def actions(self) -> int:
        return int(self.columns.shape[1])

    def __len__(self) -> int:
        return len(self.outcomes)

    def until(self, stage: int) -> "Trial":
        return replace(self, outcomes=self.outcomes[:stage])

    def setting(self) -> Setting:
        rng = np.random.default_rng([self.seed, 1])
        known = self.actions, self.horizon, self.payoff_range
        return Setting(*known, rng, self.game, delay=self.delay, domain=self.domain)

    def payoffs(self) -> Floats:
        """What each action pays, a row a stage."""
        columns = self.columns.take(self.outcomes, axis=0)
        if not self.noise:
            return columns
        return self.noise.around(columns, *self.payoff_range, np.random.default_rng([self.seed, 2]))

    def history(self, mixes: Floats, actions: Integers, **more: Any) -> History:
        """The record of a play of the first stages of this trial."""
        cut = self.until(len(actions))
        more |= {"means": _by_action(cut.columns.take(cut.outcomes, axis=0))} if self.noise else {}
        outcomes = cut.outcomes if self.game else None
        known = _by_action(mixes), actions, _by_action(cut.payoffs()), outcomes
        return History(self.setting(), *known, since=self.since, **more)


Plan: TypeAlias = tuple[Trial, Rule | None]
"""A trial that is yet to be played, and the rule that picks its outcomes if Nature adapts."""


@dataclass(frozen=True)
class Play:
    """The stages that were completed, and the learner's `fault` in the next one, if any.

    `single` says that the mixes had the digits of float32, whatever their type, and `lawless`
    that the learner showed only its actions.
    """

    trial: Trial
    history: History
    fault: str | None
    single: bool
    lawless: bool


def record(
    make: Maker[Any],
    feedback: Feedback[Any],
    trial: Trial,
    rule: Rule | None = None,
    between: Callable[[], object] | None = None,
    budget: Budget | None = None,
    forced: Integers | None = None,
    draws: int | None = None,
) -> Play:
    """Play `trial`, calling `mix` once a stage and handing over only copies of the `feedback`.

    A `rule` chooses the outcomes in place of the trial's; the trial returned holds its choices.
    `between` runs before each call of the learner, and `budget` is checked before each stage.
    The actions are those `forced`, if given. `draws` replaces the seed of all but Nature's rewards.
    """
    outcomes, size = trial.outcomes.tolist(), trial.actions
    seed = trial.seed if draws is None else draws
    uniforms = np.random.default_rng([seed, 0]).random((len(trial), 2)).T.tolist()
    table = trial.payoffs() if trial.noise else np.array(trial.columns)
    table.flags.writeable = False
    columns, setting = list(table), replace(trial, seed=seed).setting()
    read = read_mix if trial.domain is None else read_point
    chosen = None if forced is None or trial.domain else forced.tolist()
    copy = float if feedback == REWARD else own_copy
    send = feedback.channel(setting).send
    mixes, actions, types, dtypes = array("d"), [], [], set()
    done, delay, noisy = 0, trial.delay, trial.noise is not None
    sent: list[Any] = []
    # Payoff vectors go into the rows of one table, each at its stage. It is quick to compare.
    whole_rows = feedback == PAYOFFS
    given: Any = np.zeros((len(trial), size)) if whole_rows else []
    fault, step, lawless = None, "starting the learner", False
    check_budget = (budget or Budget()).check
    random.seed(seed)
    np.random.seed((seed + seed // SEEDS * 2654435761) % 2**32)
    try:
        learner: Any = start(make, setting)
        if isinstance(learner, Running):
            learner.among_many()
        typed = getattr(getattr(learner, "state", learner), "last_type", None)
        lawless = isinstance(learner, Acting)
        choosing = "act()" if lawless else "mix()"
        for u, v, j in zip(*uniforms, outcomes, strict=True):
            check_budget()
            if between:
                between()
            step = choosing
            x = learner.mix()
            law, i = read(x, size, u)
            mixes.fromlist(law)
            dtypes.add(getattr(x, "dtype", None))
            actions.append(i := chosen[done] if chosen else i)
            step = "Nature"
            if rule:
                if isinstance(move := rule(law), np.ndarray):
                    columns.append(move)
                    move = len(columns) - 1
                outcomes[done] = j = move
            if whole_rows:
                given[done] = columns[done if noisy else j]
            else:
                sent.append(seen := send(i, j, columns[done if noisy else j], v))
                given.append(copy(seen))
            if between:
                between()
            step = "observe()"
            if (due := done - delay) >= 0:
                learner.observe(actions[due], given[due])
            if typed and not delay:
                types.append(typed())
            done += 1
    except MemoryError:  # This depends on the machine, so it is no verdict on the learner.
        raise
    except (Exception, SystemExit) as error:
        if step == "Nature":  # This is no fault of the learner's.
            raise
        check_budget()  # The learner may have swallowed an interruption, which spoilt this play.
        fault = _describe(step, error)

    trial = replace(trial, outcomes=np.array(outcomes, np.int64))
    if len(columns) > len(table):
        trial = replace(trial, columns=np.array(columns))
    if not fault and _changed(given, trial.payoffs() if whole_rows else sent):
        # It may have kept an array and changed it later, so only the last stage surely shows it.
        done, fault = done - 1, "the learner changed the array of payoffs that it was given"
    weights = _by_action(np.asarray(mixes)[: done * size].reshape(done, size))
    if trial.domain:
        for n in np.flatnonzero(Domain(trial.domain).outside(weights))[:1].tolist():
            done, fault = n, f"mix() left the domain: it returned {weights[n].tolist()}"
    precisions = [np.finfo(t).eps for t in dtypes if isinstance(t, np.dtype) and t.kind == "f"]
    history = trial.history(
        weights[:done] if trial.domain else weights / weights.sum(axis=1, keepdims=True),
        np.array(actions[:done], np.int64),
        signals=np.array(given[:done], np.int64) if feedback == SIGNAL else None,
        types=np.array(types[:done], np.int64) if types else None,
        epsilon=float(max([*precisions, DOUBLE])),
    )
    return Play(trial, history, fault, _single(weights), lawless)


def _by_action(table: Floats) -> Floats:
    """`table` with each column in one piece: numpy takes the maximum of a row 20 times faster."""
    return np.asfortranarray(table) if table.ndim == 2 else table


def _single(mixes: Floats) -> bool:
    """Whether the mixes have the digits of float32. Halves and quarters alone do not count."""
    with np.errstate(under="ignore"):
        exact = np.all(mixes.astype(np.float32) == mixes)
    return bool(exact and np.any(np.rint(scaled := mixes * 2**12) != scaled))


def _changed(given: Any, sent: Any) -> bool:
    """Whether the learner wrote to the feedback that it was given, in a table or in a list."""
    if isinstance(sent, np.ndarray):
        return bool(given.tobytes() != sent.tobytes())
    if not (sent and isinstance(sent[0], np.ndarray)):
        return False
    return b"".join(map(np.ndarray.tobytes, given)) != b"".join(map(np.ndarray.tobytes, sent))


def _describe(step: str, error: BaseException) -> str:
    if isinstance(error, VerigameError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = "" if frame.filename == __file__ else f" ({Path(frame.filename).name}:{frame.lineno})"
    return f"{step} raised {type(error).__name__}: {error}{where}"


@contextmanager
def global_randomness_kept() -> Iterator[None]:
    """`record` seeds the global generators, for learners that use them. This puts them back."""
    states = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def isolation(make: Maker[Any], feedback: Feedback[Any], trial: Trial, budget: Budget) -> Play:
    """Play `trial` alone, then with other learners playing between its calls. Both must agree."""
    play = partial(record, make, feedback, budget=budget)
    alone = play(trial)
    other = replace(trial, outcomes=trial.outcomes[:-4:-1], seed=trial.seed + 1)

    def disturb() -> None:
        with global_randomness_kept():
            play(other)

    if alone.fault or (beside := play(trial, between=disturb)).fault:
        return alone if alone.fault else beside
    gaps = abs(alone.history.mixes - beside.history.mixes).max(axis=1)
    for n in np.flatnonzero(gaps > SHARED)[:1]:
        fault = (
            "two learners started alike mix differently: they share state (a class attribute, a "
            "global, a default argument, one instance), or draw from elsewhere than setting.rng"
        )
        return replace(play(trial.until(int(n))), trial=trial, fault=fault)
    return alone
