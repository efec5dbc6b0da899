"""`check`: search for a play on which a learner breaks its guarantee."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from verigame.checking.adversaries import Arena, Opponent, cycle
from verigame.checking.budget import Budget, Expired
from verigame.checking.counterexamples import Counterexample, Verdict, false_alarm_level
from verigame.checking.judging import SIDE_BY_SIDE, Judge, Ruling, marks
from verigame.checking.power import Power
from verigame.checking.trials import Trial, global_randomness_kept
from verigame.errors import InputError, LimitError, require_positive, whole
from verigame.guarantees.guarantee import Guarantee
from verigame.learners.feedback import require_feedback
from verigame.learners.protocols import Maker
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy, refuse_strategy_class
from verigame.model.games import Game, require_game
from verigame.printing import Printable

Seen = TypeVar("Seen")

SHORT = 1000
"""The length of the first run against each adversary."""
WIDE, BRIEF = 20, 40
"""Unless `actions` is given, each adversary also plays on so many actions, for so many stages."""
CANDIDATES = 6
"""A bound in expectation is tested on this many sequences, which share the false-alarm level."""
PATIENCE, SUSPECT_RUNS = 20, 160
"""A mean that seems too high gets the cost of so many long runs, and at least so many runs."""
MAX_CELLS = 5 * 10**7
"""A run is recorded whole: this is the most for stages x the size of a column."""
MAX_ACTIONS = 1000
"""Without a game, several adversaries hold actions x actions payoffs each."""

_HEADLINES = {
    Verdict.INVALID: "Invalid output or crash.",
    Verdict.BROKEN: "Bound broken.",
    Verdict.DIFFERS: "Differs from the declared algorithm. This alone refutes no bound.",
    Verdict.INCONCLUSIVE: "Inconclusive.",
    Verdict.NOT_REFUTED: "Not refuted.",
}


@dataclass(frozen=True, repr=False)
class Report(Printable):
    """What `check` found. It is true, and `passed`, only if the verdict is not-refuted.

    `closest` is the largest measure / bound at the end of a run, a mean if the bound is one.
    """

    verdict: Verdict
    counterexample: Counterexample | None
    tried: tuple[str, ...]
    closest: float | None

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.NOT_REFUTED

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [_HEADLINES[self.verdict]]
        if self.counterexample:
            return f"{lines[0]}\n{self.counterexample}"
        return "\n".join(lines + [f"  {line}" for line in self.tried])


def check(
    make: Maker[Seen],
    guarantee: Guarantee[Seen] | None = None,
    *,
    seed: int = 0,
    game: Game | None = None,
    actions: int | Sequence[int] | None = None,
    payoff_range: tuple[float, float] | None = None,
    stages: int = 100_000,
    examples: int = 100,
    level: float = 1e-6,
    time_limit: float = 120,
) -> Report:
    """Test the learners that `make` starts against `guarantee`, by default the strategy's own.

    Nature picks columns of `game` (by default the guarantee's, if it has one), or else payoffs in
    `payoff_range`, by default [0, 1], for each number of `actions`, by default 2, 3, 5, 8 and,
    briefly, 20. The search tries `examples` short Hypothesis games, a library of adversaries, and
    runs of up to `stages` stages. A true bound in expectation is refuted with probability at most
    `level`. The verdict is inconclusive if no play tried could have broken the promise, or after
    `time_limit` seconds of CPU time without a failure.
    """
    promise = promise_of(make, guarantee)
    arena = arena_of(promise, game, actions, payoff_range)
    require_positive(time_limit=time_limit)
    if not arena.game and max(arena.sizes) > MAX_ACTIONS:
        raise LimitError(f"actions is over {MAX_ACTIONS:,}; ask for fewer, or give a game")
    column = arena.menu[0].size if arena.game else max(arena.sizes)
    if whole(stages, "stages") * column > MAX_CELLS:
        raise LimitError(f"a run would record over {MAX_CELLS:,} payoffs; ask for fewer stages")
    rng = np.random.default_rng(whole(seed, "seed", 0))
    judge = Judge(make, promise, Budget(time_limit))
    search = _Search(judge, arena, rng, int(stages), false_alarm_level(level))
    try:
        with global_randomness_kept(), judge.budget.interrupting():
            search.run(whole(examples, "examples", 0))
    except Expired:
        search.doubt(
            f"stopped after {time_limit:g} s of CPU time; raise time_limit, or lower stages"
        )
    verdict = Verdict.INCONCLUSIVE if search.doubts else Verdict.NOT_REFUTED
    verdict = search.failure.verdict if search.failure else verdict
    return Report(verdict, search.failure, tuple(search.tried), search.closest)


def assert_guarantee(
    make: Maker[Seen], guarantee: Guarantee[Seen] | None = None, **options: Any
) -> Report:
    """`check`, for a test suite: anything but not-refuted raises AssertionError with the report."""
    __tracebackhide__ = True
    if not (report := check(make, guarantee, **options)):
        raise AssertionError(str(report))
    return report


def replayed(
    saved: Counterexample, make: Maker[Any], guarantee: Guarantee[Any], name: str
) -> Report:
    """The verdict on the one play in `saved`, which the report calls `name`.

    A learner is cleared of a broken bound only by a bound that this play can break.
    """
    judge, tried = Judge(make, guarantee), f"only the play in {name}"
    if again := judge.replay(saved):
        return Report(again.verdict, again, (tried,), None)
    if saved.verdict is Verdict.BROKEN:
        with global_randomness_kept():
            play = judge.rule(saved.trial)
            # The saved learner is the best witness that the play can break the bound.
            if saved.left is not None and not saved.left > play.bound[-1]:
                level = saved.level or 1
                finding = Power(judge, [play], lambda stages: saved.runs, level).assess()
                if finding and not finding.passes:
                    return Report(Verdict.INCONCLUSIVE, None, (tried, finding.reason), None)
    return Report(Verdict.NOT_REFUTED, None, (tried,), None)


def promise_of(make: Maker[Any], guarantee: Guarantee[Any] | None) -> Guarantee[Any]:
    refuse_strategy_class(make)
    if not (callable(make) or hasattr(make, "start")):
        raise InputError(f"{make!r} starts no learner; give `lambda setting: MyLearner(...)`")
    promise = getattr(make, "guarantee", None) if guarantee is None else guarantee
    if not isinstance(promise, Guarantee):
        raise InputError(
            f"the guarantee is {promise!r}; give one such as RegretMatching().guarantee "
            "or ExternalRegret(lambda n, setting: ...)"
        )
    if isinstance(make, Strategy):
        require_feedback(make, promise.feedback)
    return promise


def arena_of(
    guarantee: Guarantee[Any],
    game: Game | None,
    actions: int | Sequence[int] | None,
    payoff_range: tuple[float, float] | None,
) -> Arena:
    if (game := guarantee.game if game is None else game) is not None:
        require_game(game)
        _ = game.gaps  # Refuses payoffs that doubles cannot carry.
        guarantee.feedback.channel(Setting.of(game))
        own = Setting.of(game).payoff_range
        low, high = Setting(game.actions, None, payoff_range or own).payoff_range
        if game.payoffs.floats.min() < low or game.payoffs.floats.max() > high:
            raise InputError(f"the game's payoffs leave payoff_range; give {own} or wider")
        return Arena((low, high), (game.actions,), game, getattr(guarantee, "target", None))
    chosen = np.ravel((guarantee.actions or (2, 3, 5, 8)) if actions is None else actions)
    sizes = tuple(sorted({whole(size, "actions") for size in chosen.tolist() or [actions]}))
    low, high = Setting(1, None, payoff_range or (0.0, 1.0)).payoff_range
    wide = WIDE if actions is None and not guarantee.actions else None
    return Arena((float(low), float(high)), sizes, wide=wide)


class _Refuted(Exception):
    """Ends the search."""


@dataclass
class _Search:
    judge: Judge
    arena: Arena
    rng: np.random.Generator
    stages: int
    level: float
    failure: Counterexample | None = None
    closest: float | None = None
    doubts: bool = False
    tried: list[str] = field(default_factory=list)
    rulings: list[Ruling] = field(default_factory=list)
    adaptive: set[str] = field(default_factory=set)

    def run(self, examples: int) -> None:
        with suppress(_Refuted):
            library = list(self.arena.library(self.rng))
            self.play(Opponent(SIDE_BY_SIDE, cycle, library[0].menu), min(self.stages, 8))
            self.short_games(examples)
            self.adversaries(library)
            plays = [ruling for ruling in self.rulings if ruling.trial.name != SIDE_BY_SIDE]
            if self.judge.guarantee.in_expectation:
                self.expectations()
            self.tried.append(f"in all {self.judge.stages:,} stages of {self.judge.trials:,} plays")
            self.nearness()
            if not self.failure:
                self.power(plays)
        if self.failure:
            self.failure = self.judge.shrink(self.failure, self.arena.sizes, self.stages)

    def play(self, opponent: Opponent, stages: int) -> Ruling:
        trial, rule = self.arena.trial(opponent, stages, self.rng)
        if rule:
            self.adaptive.add(trial.name)
        return self.keep(self.judge.rule(trial, rule))

    def keep(self, ruling: Ruling) -> Ruling:
        self.note(ruling.failure)
        self.rulings.append(ruling)
        return ruling

    def note(self, failure: Counterexample | None) -> None:
        """After a departure from the algorithm the search goes on, for a broken bound."""
        if failure and failure.verdict is not Verdict.DIFFERS:
            self.failure = failure
            raise _Refuted
        self.failure = self.failure or failure

    def doubt(self, reason: str) -> None:
        self.doubts = True
        self.tried.append(reason)

    def short_games(self, examples: int) -> None:
        if examples:
            from verigame.checking.short_games import failing_short_game

            seed = int(self.rng.integers(2**53))
            self.note(failing_short_game(self.judge, self.arena, self.stages, examples, seed))
            self.tried.append(f"{examples} short games from Hypothesis")

    def adversaries(self, library: list[Opponent]) -> None:
        short = min(self.stages, SHORT)
        trends = [_trend(self.play(opponent, short), self.stages) for opponent in library]
        sizes = ", ".join(map(str, self.arena.sizes))
        self.tried.append(f"{len(library)} adversaries for {short:,} stages, on {sizes} actions")
        if wide := self.arena.wide:
            for opponent in replace(self.arena, sizes=(wide,)).library(self.rng):
                trial = self.arena.trial(opponent, min(self.stages, BRIEF), self.rng)
                self.note(self.judge.rule(*trial).failure)
            self.tried[-1] += f", and briefly on {wide}"
        if self.stages > short:
            ranked = [library[k] for k in np.argsort(trends)[::-1]]
            endurance = [] if self.failure else list(self.arena.endurance(self.rng))
            runs = [(o, 4) for o in ranked[1:2]] + [(ranked[0], 1 if max(trends) > 1 else 4)]
            if self.judge.guarantee.in_expectation:  # Adaptive runs overstate the mean.
                runs += [(o, 4) for o in ranked[2:] if o.name not in self.adaptive][:1]
            runs += zip(endurance, (1, 1, 2, 4), strict=False)
            for opponent, share in runs:
                self.play(opponent, max(self.stages // share, short))
            self.tried.append(f"{len(runs)} long runs, of up to {self.stages:,} stages")

    def expectations(self) -> None:
        """Single runs only nominate sequences. Fresh seeds then put each to a betting test."""
        # An adaptive adversary's sequence may suit only the draws it met, hence a second round.
        # Such sequences get half its places, or they would crowd out the others.
        halves = [[r for r in self.rulings if (r.trial.name in self.adaptive) == k] for k in (0, 1)]
        pilots = [self.pilot(trial) for half in halves for trial in _nominees(half, 2 * CANDIDATES)]
        self.rulings = [_mean(list(self.sample(trial))) for trial in _nominees(pilots, CANDIDATES)]
        self.tried.append(
            f"betting tests of the mean on {len(self.rulings)} fixed sequences, "
            f"with false-alarm level {self.level:g} in all"
        )

    def pilot(self, trial: Trial) -> Ruling:
        seeds = self.rng.integers(2**53, size=3 if len(trial) <= 2 * SHORT else 1).tolist()
        if trial.name not in self.adaptive:  # Its first run counts: a rare disaster may not recur.
            seeds.append(trial.seed)
        return _mean([self.keep(self.judge.rule(replace(trial, seed=seed))) for seed in seeds])

    def sample(self, trial: Trial) -> Iterator[Ruling]:
        """Runs until the bound is refuted, the mean is well within it, or the budget is spent."""
        runs: list[Ruling] = []
        budget = self.runs_afforded(len(trial))
        look = min(max(budget // 8, 4), 16)
        for ruling in self.judge.samples(trial):
            self.note(ruling.failure)
            runs.append(ruling)
            yield ruling
            if len(runs) < look:
                continue
            look = math.ceil(1.3 * look)
            self.note(self.judge.test(runs, self.level / CANDIDATES))
            at = marks(ruling)
            measures = np.array([r.measure[at] for r in runs])
            mean = measures.mean(axis=0) - runs[0].bound[at]
            error = measures.std(axis=0, ddof=1) / math.sqrt(len(runs))
            suspect, hinted = (np.any(mean > z * error) for z in (3, 1.5))
            patience = max(budget * (PATIENCE if hinted else 2), SUSPECT_RUNS if suspect else 16)
            if np.all(mean + 2 * error <= 0) or len(runs) >= patience:
                if suspect:
                    self.doubt(f"the mean seems above the bound ({trial.name}); raise stages")
                return

    def runs_afforded(self, stages: int) -> int:
        """How many runs of so many stages cost as much as one of the longest."""
        return max(self.stages // (stages + 100), 1)

    def power(self, plays: list[Ruling]) -> None:
        """Finding nothing is a pass only if something could have been found."""

        def most_runs(stages: int) -> int:
            return max(PATIENCE * self.runs_afforded(stages), SUSPECT_RUNS)

        if finding := Power(self.judge, plays, most_runs, self.level / CANDIDATES).assess():
            self.tried.append(finding.reason)
            self.doubts |= not finding.passes

    def nearness(self) -> None:
        nearest = max(self.rulings, key=lambda ruling: ruling.ratios[-1])
        self.closest = float(nearest.ratios[-1])
        self.tried.append(
            f"{self.judge.guarantee.name} reached {self.closest:.0%} of the bound at stage "
            f"{len(nearest.trial):,} ({nearest.trial.name}, {nearest.trial.actions} actions)"
        )


def _trend(ruling: Ruling, stages: int) -> float:
    """Where measure / bound is heading: its recent peak, extrapolated to `stages`."""
    n, ratios = ruling.stages[-1], np.maximum(ruling.ratios, 1e-9)
    early, late = (
        ratios[(n // (2 * k) < ruling.stages) & (ruling.stages <= n // k)].max(initial=1e-9)
        for k in (4, 1)
    )
    return float(late * np.clip(late / early, 0.5, 2) ** math.log(stages / n, 4))


def _mean(runs: list[Ruling]) -> Ruling:
    return replace(runs[0], measure=np.mean([ruling.measure for ruling in runs], axis=0))


def _nominees(rulings: list[Ruling], count: int) -> list[Trial]:
    ranked = sorted(map(_nominate, rulings), key=lambda pair: pair[0], reverse=True)
    return [trial for _, trial in ranked[:count]]


def _nominate(ruling: Ruling) -> tuple[float, Trial]:
    """The trial cut where a bet would gain most for each stage played, and a rank for it."""
    with np.errstate(all="ignore"):
        gains = np.nan_to_num(
            np.log((ruling.measure - ruling.floor) / (ruling.bound - ruling.floor))
        )
    if gains.max() <= 0:
        return float(min(ruling.ratios[-1], 1) - 1 - (len(ruling.trial) > SHORT)), ruling.trial
    rates = gains / np.sqrt(ruling.stages + SHORT)
    return float(rates.max()), ruling.trial.until(int(ruling.stages[rates.argmax()]))
