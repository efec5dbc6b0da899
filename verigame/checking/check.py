"""`check`: search for a play on which a learner breaks its guarantee."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any, TypedDict, TypeVar, Unpack

import numpy as np

from verigame.checking.adversaries import Arena, Arms
from verigame.checking.budget import Budget, Expired
from verigame.checking.comparing import judge_of
from verigame.checking.counterexamples import Counterexample, Verdict, false_alarm_level
from verigame.checking.custom import Adversary, opponents
from verigame.checking.hints import hints
from verigame.checking.lookahead import Lookahead, Workers
from verigame.checking.power import Power
from verigame.checking.search import Search
from verigame.checking.trials import global_randomness_kept
from verigame.errors import InputError, LimitError, require_positive, whole
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.sameness import SameAs
from verigame.guarantees.tracking import IntervalRegret
from verigame.learners.feedback import require_feedback
from verigame.learners.protocols import Maker
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy, refuse_strategy_class
from verigame.model.games import Game, require_game
from verigame.play.progress import Progress, reporting
from verigame.printing import Printable

Seen = TypeVar("Seen")

ACTIONS, MANY_ACTIONS = (2, 3, 5, 8), 20
"""The numbers of actions that are tried unless the user gives some. The last is played briefly."""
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
class CheckReport(Printable):
    """What `check` found. It is true, and `passed`, only if the verdict is not-refuted.

    `closest` is the largest measure / bound at the end of a run, a mean if the bound is one.
    `hints` name the mix-ups that probably explain a failure, and `print` shows them.
    It is `finished` unless its time ran out. The `verdict` of a failure has a `counterexample`, and
    `tried` describes the search.

    >>> report = vg.check(vg.Hedge(), actions=2, stages=50, examples=0)
    >>> report.passed, report.counterexample
    (True, None)
    """

    verdict: Verdict
    counterexample: Counterexample | None
    tried: tuple[str, ...]
    closest: float | None
    hints: tuple[str, ...] = ()
    finished: bool = True

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.NOT_REFUTED

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return "\n".join([repr(self), *self.hints])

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
    delay: int = 0,
    adversaries: Sequence[Adversary] = (),
    climb: bool = True,
    progress: Progress = True,
    workers: Workers = 1,
) -> CheckReport:
    """Search for a play on which a learner breaks its guarantee. It can refute, and never prove.

    - `make` is a strategy, or a class or function that makes a learner from a `Setting`.
    - `guarantee` is by default the strategy's own.
    - Nature picks columns of `game`, by default the guarantee's. Without one it picks any payoffs
      in `payoff_range`, by default [0, 1], for each number of `actions`: by default 2, 3, 5, 8 and,
      briefly, 20.
    - With a `delay`, `observe` for stage t comes after `mix` for stage t + delay.
    - The search tries `examples` short games from Hypothesis, a library of adversaries, and a
      family of them on runs of up to `stages` stages. `seed` fixes every draw.
    - `adversaries` are yours. Each is a table with a payoff vector for each stage, which repeats,
      or a function `(stage, mix, setting)` that returns one. In a game a move is a column's index.
      On random arms a table holds their means.
    - Without `climb` the family is not searched. The long runs that expose an overflow are kept.
    - `progress` is True for a bar in a terminal, or a function that is told of the stages played.
    - `workers` is a number of processes, or "auto" for one on each core. They start only if the
      search is long enough to repay them, and the report is the same with any number.
    - A true bound in expectation, or with `delta`, is refuted with probability at most `level`.
    - The verdict is inconclusive after `time_limit` seconds of CPU time without a failure, or if no
      play tried could have broken the guarantee. Plays in workers count as if they were made here.

    >>> too_fast = vg.ExternalRegret(lambda n, setting: 1 / n)
    >>> print(check(vg.Hedge(), too_fast, stages=50).verdict)
    bound-broken
    """
    guarantee = guarantee_of(make, guarantee)
    arena = replace(
        arena_of(guarantee, game, actions, payoff_range),
        delay=whole(delay, "delay", 0),
        intervals=isinstance(guarantee, IntervalRegret),
    )
    own = list(opponents(adversaries, arena, any_size=arena.wide is not None))
    require_positive(time_limit=time_limit)
    if not arena.game and max(arena.sizes) > MAX_ACTIONS:
        raise LimitError(f"actions is over {MAX_ACTIONS:,}; ask for fewer, or give a game")
    column = arena.menu[0].size if arena.game else max(arena.sizes)
    if whole(stages, "stages") * column > MAX_CELLS:
        raise LimitError(f"a run would record over {MAX_CELLS:,} payoffs; ask for fewer stages")
    workers = workers if workers == "auto" else whole(workers, "workers")
    rng = np.random.default_rng(whole(seed, "seed", 0))
    judge = judge_of(make, guarantee, budget=Budget(time_limit))
    search = Search(judge, arena, rng, int(stages), false_alarm_level(level), own, climb)
    lookahead = Lookahead(make, guarantee.feedback, judge.budget, workers, search.planned())
    guesses: tuple[str, ...] = ()
    finished = True
    try:
        with (
            reporting(progress, search.planned(), "Checking") as judge.advance,
            global_randomness_kept(),
            closing(lookahead) as judge.lookahead,
            judge.budget.interrupting(),
        ):
            search.run(whole(examples, "examples", 0))
            with suppress(InputError):  # The setting may not allow another feedback.
                guesses = tuple(hints(judge, search.failure)) if search.failure else ()
    except Expired:
        finished = False
        search.tried.append(judge.effort())
        search.doubt(
            f"stopped after {time_limit:g} s of CPU time; raise time_limit, or lower stages"
        )
    if judge.lawless and not isinstance(guarantee, SameAs):
        search.tried.insert(0, "the learner shows no law, so it was judged on its draws alone")
    verdict = Verdict.INCONCLUSIVE if search.doubts else Verdict.NOT_REFUTED
    verdict = search.failure.verdict if search.failure else verdict
    return CheckReport(
        verdict, search.failure, tuple(search.tried), search.closest, guesses, finished
    )


class Options(TypedDict, total=False):
    """The keywords of `check`."""

    seed: int
    game: Game | None
    actions: int | Sequence[int] | None
    payoff_range: tuple[float, float] | None
    stages: int
    examples: int
    level: float
    time_limit: float
    delay: int
    adversaries: Sequence[Adversary]
    climb: bool
    progress: Progress
    workers: Workers


def assert_guarantee(
    make: Maker[Seen], guarantee: Guarantee[Seen] | None = None, **options: Unpack[Options]
) -> CheckReport:
    """`check(make, guarantee, **options)` for a test suite.

    Any verdict but not-refuted raises AssertionError with the report.

    >>> assert_guarantee(vg.Hedge(), actions=2, stages=50, examples=5).passed
    True
    """
    __tracebackhide__ = True
    if not (report := check(make, guarantee, **options)):
        raise AssertionError(str(report))
    return report


def replayed(
    saved: Counterexample, make: Maker[Any], guarantee: Guarantee[Any], name: str
) -> CheckReport:
    """The verdict on the one play in `saved`, which the report calls `name`.

    A learner is cleared of a broken bound only by a bound that this play can break, and of a
    departure from an algorithm only by a guarantee that holds it to one.
    """
    judge, tried = judge_of(make, guarantee), f"only the play in {name}"
    if again := judge.replay(saved):
        return CheckReport(again.verdict, again, (tried,), None)
    if saved.verdict is Verdict.DIFFERS and not (
        isinstance(guarantee, SameAs) or judge.guarantee.conditions
    ):
        reason = "the saved learner left an algorithm, and this one was held only to a bound"
        return CheckReport(Verdict.INCONCLUSIVE, None, (tried, reason), None)
    if saved.verdict is Verdict.BROKEN and not isinstance(guarantee, SameAs):
        with global_randomness_kept():
            play = judge.play(saved.trial)
            # The saved learner is the best witness that the play can break the bound.
            alike = f"{judge.name} ≤ bound" == saved.reason.removeprefix("mean ")
            if not (alike and saved.left is not None and saved.left > play.bound[-1]):
                level = saved.level or 1
                finding = Power(judge, [play], lambda stages: saved.runs, level).assess()
                if finding and not finding.passes:
                    return CheckReport(Verdict.INCONCLUSIVE, None, (tried, finding.reason), None)
    return CheckReport(Verdict.NOT_REFUTED, None, (tried,), None)


def guarantee_of(make: Maker[Any], guarantee: Guarantee[Any] | None) -> Guarantee[Any]:
    """The guarantee to hold `make` to. It refuses a pair that does not fit together."""
    refuse_strategy_class(make)
    if not (callable(make) or hasattr(make, "start")):
        raise InputError(f"{make!r} starts no learner; give `lambda setting: MyLearner(...)`")
    own = getattr(make, "guarantee", None) if guarantee is None else guarantee
    if not isinstance(own, Guarantee):
        raise InputError(
            f"the guarantee is {own!r}; give one such as RegretMatching().guarantee "
            "or ExternalRegret(lambda n, setting: ...)"
        )
    if isinstance(make, Strategy):
        require_feedback(make, own.feedback)
    if isinstance(own, SameAs):
        refuse_strategy_class(own.reference)
        require_feedback(own.reference, own.feedback)
    return own


def arena_of(
    guarantee: Guarantee[Any],
    game: Game | None,
    actions: int | Sequence[int] | None,
    payoff_range: tuple[float, float] | None,
) -> Arena:
    """What Nature may do, given the options of `check`."""
    rewards, domain = (getattr(guarantee, key, None) for key in ("rewards", "domain"))
    if (game := guarantee.game if game is None else game) is not None:
        if rewards or domain:
            raise InputError(f"the {guarantee.name} is not in a game here; drop game=")
        require_game(game)
        _ = game.gaps  # Refuses payoffs that doubles cannot carry.
        guarantee.feedback.channel(Setting.of(game))
        own = Setting.of(game).payoff_range
        low, high = Setting(game.actions, None, payoff_range or own).payoff_range
        if game.payoffs.floats.min() < low or game.payoffs.floats.max() > high:
            raise InputError(f"the game's payoffs leave payoff_range; give {own} or wider")
        return Arena((low, high), (game.actions,), game, getattr(guarantee, "target", None))
    chosen = np.ravel((guarantee.actions or ACTIONS) if actions is None else actions)
    sizes = tuple(sorted({whole(size, "actions") for size in chosen.tolist() or [actions]}))
    low, high = Setting(1, None, payoff_range or (0.0, 1.0)).payoff_range
    wide = MANY_ACTIONS if actions is None and not guarantee.actions else None
    if domain and sizes != (domain.dimension,):
        raise InputError(f"actions is {actions}; give {domain.dimension}, the domain's dimension")
    shape = getattr(guarantee, "sigma", 1), getattr(guarantee, "switches", 0)
    arms = Arms(rewards, *shape) if rewards else None
    return Arena((float(low), float(high)), sizes, wide=wide, arms=arms, domain=domain)
