"""Holding plays to a guarantee, on every path or in expectation, and shrinking those that fail."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from verigame.checking.betting import evidence
from verigame.checking.budget import Budget
from verigame.checking.counterexamples import Counterexample, Verdict
from verigame.checking.lookahead import Lookahead
from verigame.checking.trials import (
    DOUBLE,
    SIDE_BY_SIDE,
    SINGLE,
    Plan,
    Play,
    Rule,
    Trial,
    global_randomness_kept,
    isolation,
    record,
)
from verigame.errors import InputError
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History, Inequality
from verigame.learners.protocols import Maker
from verigame.learners.setting import Setting
from verigame.model.numbers import Floats, Integers

SHOWN = 8
"""A counterexample keeps the mixes of so many last stages."""
START_COST = 100
"""Starting and judging a play costs about as much as this many stages."""
PROBE = 16
"""A play of this many stages shows whether a learner computes in float32."""
MARKS = 12
"""A bound in expectation is tested at this many stages of a trial, which share its level."""
REQUIRED = 16
"""If a bound is infinite at some judged stage, so many stages where it is finite are added."""
NO_CHOICE = "with one action a learner has no choice; give it two or more"


@dataclass(frozen=True)
class Finding:
    """A line for the report, and whether the check may pass."""

    passes: bool
    reason: str


@dataclass(frozen=True)
class Ruling:
    """A judged play: the measure, its bound and its floor at `stages`, and the gravest failure.

    They are totals if the bound is one. `bound` includes the `allowance` for rounding. `epsilon`
    and `types` are the history's. `regret` is the final external regret, as a share of the range.
    """

    trial: Trial
    stages: Integers
    measure: Floats
    bound: Floats
    floor: Floats
    failure: Counterexample | None
    allowance: Floats
    epsilon: float = DOUBLE
    types: Integers | None = None
    regret: float = 0

    def at(self, places: Integers) -> "Ruling":
        """The same ruling at some of its stages only, which takes little memory."""
        names = "stages", "measure", "bound", "floor", "allowance"
        return replace(self, types=None, **{name: getattr(self, name)[places] for name in names})

    @property
    def ratios(self) -> Floats:
        """measure / bound, where the bound is positive, and 0 elsewhere."""
        return np.divide(self.measure, self.bound, np.zeros(len(self.bound)), where=self.bound > 0)


@dataclass
class Judge:
    """Plays trials of one learner, and counts them. It tells `advance` of the stages played.

    A learner that turns out to be `lawless`, showing only its actions, is judged on its draws,
    and only by those of the guarantee's conditions that hold `on_draws`.
    """

    make: Maker[Any]
    guarantee: Guarantee[Any]
    budget: Budget = field(default_factory=Budget)
    advance: Callable[[int], object] | None = None
    lookahead: Lookahead | None = None
    lawless: bool = False
    trials: int = 0
    stages: int = 0
    _epsilons: dict[int, float] = field(default_factory=dict)
    _bounds: dict[object, Floats] = field(default_factory=dict)
    _required: dict[object, tuple[int, ...]] = field(default_factory=dict)

    @property
    def statistical(self) -> bool:
        """Whether it takes many runs to refute the bound."""
        return self.guarantee.in_expectation

    @property
    def on_mean(self) -> bool:
        """Whether one run in many can break the bound, by being bad enough."""
        return self.guarantee.in_expectation and not self.guarantee.delta

    @property
    def name(self) -> str:
        return "total " * self.guarantee.total + self.guarantee.name

    def settles(self, failure: Counterexample) -> bool:
        """Whether this failure ends the search. After a mere difference, a bound may yet break."""
        return failure.verdict is not Verdict.DIFFERS

    def power(self, runs: int, level: float) -> Finding | None:
        """Whether a search that found nothing may pass. None leaves that to the foils."""
        return None

    def effort(self) -> str:
        return f"in all {self.stages:,} stages of {self.trials:,} plays"

    def count(self, play: Play) -> None:
        self.trials += 1
        self.stages += len(play.history)
        if self.advance:
            self.advance(len(play.history))

    def play(
        self, trial: Trial, adversary: Rule | None = None, upcoming: Iterable[Plan] | None = None
    ) -> Ruling:
        """Play a trial, against an adaptive `adversary` if one is given, and judge it.

        `upcoming` guesses at the next plays, which the `lookahead` may start meanwhile.
        """
        feedback = self.guarantee.feedback
        trial = replace(trial, domain=getattr(self.guarantee, "domain", None))
        if trial.name == SIDE_BY_SIDE:
            play = isolation(self.make, feedback, trial, self.budget)
        elif self.lookahead:
            play = self.lookahead.record(trial, adversary, upcoming)
        else:
            play = record(self.make, feedback, trial, adversary, budget=self.budget)
        self.count(play)
        if play.lawless and not self.lawless:
            self.lawless, self.guarantee = True, copy.copy(self.guarantee)
            kept = tuple(c for c in self.guarantee.conditions if getattr(c, "on_draws", False))
            vars(self.guarantee).update(sampled=True, conditions=kept, sharper=())
        if play.fault:
            last = np.vstack([play.history.mixes[1 - SHOWN :], np.full(trial.actions, np.nan)])
            cut = play.trial.until(len(play.history) + 1)
            none = np.empty(0)
            invalid = Counterexample(Verdict.INVALID, play.fault, cut, last)
            return Ruling(play.trial, np.empty(0, np.int64), none, none, none, invalid, none)
        return self.rule(play)

    def rule(self, play: Play) -> Ruling:
        """Judge a play that was completed."""
        guarantee, history = self.guarantee, self.prepared(play.history, play.trial)
        play = replace(play, history=history)
        measure, bound = self.measure(history), self.bound(history)
        rounding, allowed = self.allowance(history)
        main = Inequality(f"{self.name} ≤ bound", measure, bound, allowed)
        if broken := None if self.statistical else _violation(Verdict.BROKEN, play, [main]):
            length = guarantee.lengths(history)[np.searchsorted(history.stages, broken.stage)]
            broken = replace(broken, trial=replace(broken.trial, since=broken.stage - int(length)))
        # A sharper bound rests on the declared algorithm, so a departure from it is named first.
        failure = (
            broken
            or _violation(Verdict.DIFFERS, play, [c(history) for c in guarantee.conditions])
            or _violation(Verdict.BROKEN, play, [c(history) for c in guarantee.sharper])
        )
        floor = guarantee.floor(history) * self._scale(history) if self.statistical else 0
        sides = measure, bound + allowed, floor - rounding
        more = history.epsilon, history.types, _regret(history)
        return Ruling(play.trial, history.stages, *sides, failure, allowed, *more)

    def _scale(self, history: History) -> Any:
        return self.guarantee.lengths(history) if self.guarantee.total else 1

    def measure(self, history: History) -> Floats:
        """The measure at `history.stages`, in the units of the bound."""
        if np.shape(measure := self.guarantee.measure(history)) != history.stages.shape:
            raise InputError("the guarantee's measure must give one value for each history.stages")
        return np.asarray(measure * self._scale(history))

    def prepared(self, history: History, trial: Trial) -> History:
        """`history` as it is judged: in the learner's precision, and where the bound is finite."""
        setting, stages = history.setting, history.stages
        key = setting.actions, setting.horizon, len(history)
        if self.guarantee.reads_play:
            self._required[key] = ()
        if key not in self._required:
            self._required[key] = ()
            if len(stages) < len(history) and np.isinf(self.bound(history)).any():
                everywhere = self._bounds_at(np.arange(1, len(history) + 1), setting)
                finite = np.flatnonzero(everywhere < np.inf) + 1
                places = np.linspace(0, len(finite) - 1, min(len(finite), REQUIRED)).astype(int)
                self._required[key] = tuple(finite[places].tolist())
        epsilon, sampled = max(history.epsilon, self.precision(trial)), self.guarantee.sampled
        return replace(history, epsilon=epsilon, sampled=sampled, required=self._required[key])

    def allowance(self, history: History) -> tuple[Floats, Floats]:
        """How far rounding can move the measure: ours alone, then with the learner's."""
        rounding = allowed = self.guarantee.rounding(history)
        if history.epsilon > DOUBLE:
            # The measure is summed here in doubles, so the learner's precision counts for one stage
            # only, and its allowance does not grow with the run.
            rounding = self.guarantee.rounding(replace(history, epsilon=DOUBLE))
            allowed = rounding + np.min(allowed)
        scale = np.broadcast_to(self._scale(history), history.stages.shape)
        return rounding * scale, allowed * scale

    def precision(self, like: Trial) -> float:
        """The learner's epsilon, from a play irregular enough to bring out all its digits."""
        if like.actions not in self._epsilons:
            rng, columns = np.random.default_rng(0), like.columns
            if like.game is None:
                columns = rng.uniform(*like.payoff_range, (PROBE, like.actions))
            outcomes = rng.integers(len(columns), size=min(PROBE, like.horizon))
            probe = replace(like, columns=columns, outcomes=outcomes, seed=0)
            single = record(self.make, self.guarantee.feedback, probe, budget=self.budget).single
            self._epsilons[like.actions] = SINGLE if single else DOUBLE
        return self._epsilons[like.actions]

    def bound(self, history: History) -> Floats:
        """The bound at `history.stages`."""
        if self.guarantee.reads_play:
            return _numbers(self.guarantee.bounds(history), history.stages)
        setting = history.setting
        key = setting.actions, setting.horizon, len(history), history.required
        if key not in self._bounds:
            self._bounds[key] = self._bounds_at(history.stages, setting)
        return self._bounds[key]

    def _bounds_at(self, stages: Integers, setting: Setting) -> Floats:
        bounds = np.empty(len(stages))
        for k, n in enumerate(stages.tolist()):
            self.budget.check()
            bounds[k] = self.guarantee.bound(n, setting)
        return _numbers(bounds, stages)

    def multiples(self, run: Ruling) -> Floats:
        """For each stage of a run, a number Y ≥ 0 whose mean is at most 1 if the bound is true."""
        if delta := self.guarantee.delta:
            return np.asarray(~(run.measure <= run.bound) / float(delta))
        for k in np.flatnonzero(~(run.measure >= run.floor))[:1]:
            raise InputError(
                f"the {self.name} is {run.measure[k]:.3g}, below its floor of "
                f"{run.floor[k]:.3g}; override the method `floor`, which gives 0 by default"
            )
        room = np.maximum(run.bound - run.floor, np.finfo(float).tiny)
        with np.errstate(over="ignore"):
            return np.asarray(np.minimum((run.measure - run.floor) / room, 1e100))

    def summary(self, ratios: Floats) -> Floats:
        """What the bound is about, from a row of measure / bound for each run.

        With `delta` it is a quantile, but none so high that one lucky run would hold it for long.
        """
        if delta := self.guarantee.delta:
            return np.asarray(np.quantile(ratios, 1 - max(float(delta), 0.1), axis=0))
        return np.asarray(ratios.mean(axis=0))

    def threshold(self, level: float) -> float:
        """The log of the wealth at which one of a trial's tests refutes the bound."""
        return math.log(MARKS / level)

    def test(
        self, trial: Trial, played: dict[int, Ruling], count: int, level: float
    ) -> Counterexample | None:
        """Refute the bound from `count` runs of `trial`, wrongly with chance ≤ `level`.

        Run r has the seed `trial.seed` + r. Those `played` are ruled on at their `marks`. The
        others have the multiple 0, which is at most their true one.
        """
        if not (runs := list(played.values())):
            return None
        for side in ("floor", "bound") if self.on_mean else ():
            values = np.array([getattr(run, side) for run in runs])
            slack = 2 * np.max([run.allowance for run in runs], axis=0)
            if np.any(values.max(axis=0) > values.min(axis=0) + slack):
                raise InputError(f"the guarantee's {side} must depend on Nature's sequence alone")
        own = np.array([self.multiples(run) for run in runs])
        multiples = np.zeros((count, own.shape[1]))
        multiples[np.array(list(played)) - 1] = own
        if (logs := evidence(multiples, 1)).max() < self.threshold(level):
            return None
        k, stages = int(logs.argmax()), runs[0].stages
        verdict, reason, left, right = self.refutation(runs, count, k)
        trial = trial.until(int(stages[k % len(stages)]))
        worst = replace(
            trial, seed=runs[own[:, k].argmax()].trial.seed, domain=runs[0].trial.domain
        )
        mixes = record(self.make, self.guarantee.feedback, worst).history.mixes[-SHOWN:]
        finished = tuple(played) if len(played) < count else ()
        return Counterexample(verdict, reason, trial, mixes, left, right, count, level, finished)

    def refutation(
        self, runs: list[Ruling], count: int, k: int
    ) -> tuple[Verdict, str, float, float]:
        """The verdict, the inequality and its two sides, when test number k has won."""
        if delta := self.guarantee.delta:
            share = sum(bool(self.multiples(run)[k]) for run in runs) / count
            return Verdict.BROKEN, f"P({self.name} > bound) ≤ delta", share, float(delta)
        total = sum(run.measure[k] for run in runs) + (count - len(runs)) * runs[0].floor[k]
        return Verdict.BROKEN, f"mean {self.name} ≤ bound", total / count, float(runs[0].bound[k])

    def runs(self, failure: Counterexample) -> Iterator[tuple[int, Ruling]]:
        """The runs of a counterexample to a bound on many runs, each with its number."""
        for run in failure.finished or range(1, failure.runs + 1):
            yield run, self.play(replace(failure.trial, seed=failure.trial.seed + run))

    def replay(self, failure: Counterexample) -> Counterexample | None:
        with global_randomness_kept():
            if failure.level is None:
                return self.play(failure.trial).failure
            played = {}
            for run, ruling in self.runs(failure):
                if ruling.failure and ruling.failure.verdict is Verdict.INVALID:
                    return ruling.failure
                played[run] = ruling.at(marks(ruling))
            return self.test(failure.trial, played, failure.runs, failure.level)

    def shrink(
        self, failure: Counterexample, sizes: tuple[int, ...], budget: int
    ) -> Counterexample:
        """A simpler trial with the same verdict, as far as `budget` stages of play can find one."""
        if failure.level is not None:
            return failure
        if failure.verdict is not Verdict.INVALID:  # A long play may be judged at fewer stages.
            while (again := self.play(failure.trial).failure) and again.stage < failure.stage:
                failure = again
        shrinking = True
        while shrinking:
            shrinking = False
            for trial in _simpler(failure.trial, sizes):
                if (budget := budget - len(trial) - START_COST) < 0:
                    return failure
                before = self.stages + len(trial)
                found = self.play(trial).failure
                budget -= max(self.stages - before, 0)  # Judging may take further plays.
                if found and found.verdict is failure.verdict and _cause(found) == _cause(failure):
                    failure, shrinking = found, True
                    break
        return failure


def marks(ruling: Ruling) -> Integers:
    """Positions in `ruling.stages`, evenly spread on a log scale, and the last."""
    wanted = np.geomspace(ruling.stages[-1], 1, MARKS).round()
    return np.unique(np.searchsorted(ruling.stages, wanted))


def _numbers(bounds: Floats, stages: Integers) -> Floats:
    for n in stages[np.isnan(bounds)][:1]:
        raise InputError(f"the bound at stage {n} is not a number; give math.inf for none")
    return bounds


def _regret(history: History) -> float:
    if history.payoffs.ndim > 2:
        return 0
    best = history.payoffs.sum(axis=0).max()
    return float(best - history.earned.sum()) / (len(history) * history.setting.span)


def _cause(failure: Counterexample) -> str:
    return failure.reason.partition(":")[0][:14]


def _violation(verdict: Verdict, play: Play, claims: list[Inequality]) -> Counterexample | None:
    stages = play.history.stages
    for claim in claims:
        left, right = (np.broadcast_to(side, stages.shape) for side in (claim.left, claim.right))
        for k in np.flatnonzero(~(left <= right + claim.rounding))[:1]:  # NaN fails too.
            n = int(stages[k])
            mixes, sides = play.history.mixes[:n][-SHOWN:], (float(left[k]), float(right[k]))
            return Counterexample(verdict, claim.name, play.trial.until(n), mixes, *sides)
    return None


def _simpler(trial: Trial, sizes: tuple[int, ...]) -> Iterator[Trial]:
    """Trials with fewer actions, fewer stages, or a payoff moved to an end of its range."""
    for fewer in (size for size in sizes if size < trial.actions):
        for first in (0, -1):
            yield replace(trial, columns=trial.columns[:, np.arange(first, first + fewer)].copy())
    size = len(trial) // 2
    while size:
        for first in range(0, len(trial), size):
            yield replace(trial, outcomes=np.delete(trial.outcomes, slice(first, first + size)))
        size //= 2
    if trial.game is None:
        low, high = trial.payoff_range
        for j in np.unique(trial.outcomes):
            for i, payoff in enumerate(trial.columns[j]):
                for end in (low, high)[: int(payoff > low) + int(low < payoff < high)]:
                    columns = trial.columns.copy()
                    columns[j, i] = end
                    yield replace(trial, columns=columns)
