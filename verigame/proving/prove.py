"""`prove`: a theorem on a learner's own code, for every number of actions and every stage."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import Any, Protocol, TypeAlias, TypedDict, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from verigame.checking.budget import Budget, Expired
from verigame.checking.check import ACTIONS, CheckReport, arena_of, check, guarantee_of
from verigame.checking.counterexamples import Counterexample, Verdict
from verigame.errors import InputError, require_positive, whole
from verigame.guarantees.guarantee import Condition, Guarantee
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.protocols import Maker
from verigame.learners.setting import Setting
from verigame.model.numbers import Floats
from verigame.printing import Printable
from verigame.proving import export, kernel
from verigame.proving.agreement import replays, require_agreement
from verigame.proving.explanations import KEY, explained
from verigame.proving.search.argument import theorem_of
from verigame.proving.search.stuck import Stuck
from verigame.proving.tracing.dynamics import Dynamics, trace, with_squared_errors
from verigame.proving.tracing.play import HORIZON
from verigame.proving.tracing.values import Refused
from verigame.strategies.regret.accelerated_matching import squared_errors
from verigame.strategies.regret.matching import squared_regret
from verigame.symbolic.prose import legend
from verigame.symbolic.syntax import Unproved
from verigame.symbolic.theorems import Theorem

Summand = TypeVar("Summand")

_NEEDLESS = (
    "\nThe bound itself has a proof that needs no invariant. For that theorem, which says nothing "
    "of the invariant, leave the invariant out (`--invariant none`)."
)
_SHARPER: dict[Condition, int] = {squared_regret: 0, squared_errors: 1}
"""The data-dependent bounds of regret matching, and the weight of the last regret in each."""


class Play(Protocol):
    """What an invariant may use besides the learner's fields, once `stages` stages are played.

    `regret` is the total regret against each action, and `setting` is what the learner was told.

    >>> def invariant(learner, play: Play):
    ...     return play.regret <= play.total(lambda x, payoffs: payoffs)
    """

    @property
    def regret(self) -> Floats: ...
    @property
    def stages(self) -> int: ...
    @property
    def setting(self) -> Setting: ...
    def total(self, summand: Callable[[Floats, Floats], Summand], /) -> Summand:
        """The sum over the past stages of `summand(mix, payoffs)`, a number or a vector.

        A summand sees the learner as it was before that stage's `observe`.
        """

    def each(self, comparison: Callable[[Floats, Floats], Comparison], /) -> Comparison:
        """That `comparison(mix, payoffs)` holds at each stage, whatever the payoffs are.

        Return it among the invariants. It is proved, and those after it may use it.
        """


Comparison: TypeAlias = bool | np.bool_ | NDArray[np.bool_]
Invariant: TypeAlias = Callable[[Any, Play], Comparison | tuple[Comparison, ...]]


class ProofVerdict(StrEnum):
    """The outcome of `prove`. A bound that is unproved may be true or false.

    >>> print(ProofVerdict.UNPROVED)
    unproved
    """

    PROVED = "proved"
    REFUTED = "refuted"
    UNPROVED = "unproved"


@dataclass(frozen=True, repr=False)
class ProofReport(Printable):
    """What `prove` found. As a boolean it equals `proved`: whether the verdict is proved.

    A proved learner has a `theorem`, whose symbols the `legend` explains, and is `kernel_checked`
    if Lean accepted that theorem. For any other verdict, `reason` says why there is no proof.
    `check` is the report of the search for a counterexample on doubles.

    >>> report = vg.prove(vg.Hedge(), vg.ExternalRegret(lambda n, setting: 0))
    >>> report.proved, report.counterexample.stage
    (False, 1)
    """

    verdict: ProofVerdict
    check: CheckReport
    reason: str = ""
    theorem: str | None = None
    legend: tuple[str, ...] = ()
    kernel_checked: bool = False

    @property
    def proved(self) -> bool:
        return self.verdict is ProofVerdict.PROVED

    @property
    def counterexample(self) -> Counterexample | None:
        return self.check.counterexample

    def __bool__(self) -> bool:
        return self.proved

    def __repr__(self) -> str:
        lines = [
            self.reason,
            self.theorem,
            *self.legend,
            "Lean's kernel accepted it." * self.kernel_checked,
        ]
        return f"{self.verdict.capitalize()}.\n" + indent("\n".join(filter(None, lines)), "  ")


def _require_a_plain_bound(guarantee: Guarantee[Any]) -> None:
    if type(guarantee) is not ExternalRegret:
        raise Refused(f"only an ExternalRegret is proved, and this is a {type(guarantee).__name__}")
    if guarantee.sampled or guarantee.game is not None:
        raise Refused("only a bound on every path is proved; drop `sampled`, `delta` and `game`")
    known = [own for own in guarantee.sharper if any(own is other for other in _SHARPER)]
    if guarantee.reads_play or len(guarantee.sharper) > min(len(known), 1):
        raise Refused(
            "a bound on a `History` is not read; state it in the invariant, with `play.total`"
        )


def prove(
    make: Maker[Payoffs],
    guarantee: Guarantee[Payoffs] | None = None,
    *,
    invariant: Invariant | None = None,
    payoff_range: tuple[float, float] = (0.0, 1.0),
    least_actions: int = 1,
    lean: str | Path | None = None,
    seed: int = 0,
    stages: int = 100_000,
    time_limit: float = 120,
) -> ProofReport:
    """Prove a bound on external regret from a learner's source, or refute it, or say what is open.

    The theorem is about real numbers. It holds at every stage, for every horizon, for any payoffs
    in `payoff_range`, and for any number of actions from `least_actions` up.

    - `make` and `guarantee` are as for `check`. The code must keep to a subset of Python.
    - Regret matching, in its plain, plus and predictive forms, and Hedge need no hint. Another
      algorithm needs an `invariant(learner, play)`, which returns comparisons that hold at every
      stage and give the bound. See `Play`.
    - `check` also runs, on doubles, with this `seed` and number of `stages`. A counterexample that
      it finds overrides the proof.
    - With `lean`, the theorem is written to that folder, and is proved only if Lean accepts it.
    - The proof and `check` each have `time_limit` seconds of CPU time. If either runs out of time,
      nothing is proved.

    >>> prove(vg.Hedge(rate=0.1), stages=100).proved
    True
    """
    guarantee, least = guarantee_of(make, guarantee), whole(least_actions, "least_actions")
    ends = arena_of(guarantee, None, None, payoff_range).payoff_range
    require_positive(time_limit=time_limit)
    if not (invariant is None or callable(invariant)):
        raise InputError(f"invariant is {invariant!r}; give `lambda learner, play: ...`")
    whole(stages, "stages"), whole(seed, "seed", 0)
    sizes = None if least <= min(ACTIONS) else [least + size - min(ACTIONS) for size in ACTIONS]
    try:
        theorem, reason = derive(make, guarantee, invariant, ends, least, Budget(time_limit)), ""
    except Unproved as error:
        theorem, reason = None, str(error)
    # Once there is a theorem, only rounding or an overflow can break the bound.
    tested = check(
        make,
        guarantee,
        seed=seed,
        actions=sizes,
        payoff_range=ends,
        stages=stages,
        time_limit=time_limit,
        climb=theorem is None,
    )
    unproved = ProofReport(ProofVerdict.UNPROVED, tested, reason)
    if tested.counterexample:
        verdict = unproved.verdict if tested.verdict is Verdict.DIFFERS else ProofVerdict.REFUTED
        return ProofReport(verdict, tested, str(tested))
    if theorem is None:
        return unproved
    if not tested.finished:
        return replace(
            unproved,
            reason=f"A proof was found, but the search on doubles did not finish.\n{tested}",
        )
    if lean is not None:
        written = export.write({"learner": ("The learner keeps its bound.", [theorem])}, Path(lean))
        if objection := kernel.check(written)["learner"]:
            return replace(
                unproved,
                reason=f"A proof was found, but Lean has not accepted it. {objection.reason}.",
            )
    key = KEY + " T is the horizon." * (HORIZON in theorem.variables)
    if any(variable.name.startswith("leader") for variable in theorem.variables):
        key += " A leader is an action that the code chooses. The theorem holds whichever it is."
    symbols, checked = (key, *legend([theorem])), lean is not None
    return ProofReport(ProofVerdict.PROVED, tested, "", str(theorem), symbols, checked)


def derive(
    make: Maker[Payoffs],
    guarantee: Guarantee[Payoffs],
    invariant: Invariant | None,
    ends: tuple[float, float],
    least: int,
    budget: Budget,
) -> Theorem:
    """The theorem over the real numbers, or `Unproved` with the reason in words."""

    def read(invariant: Invariant | None) -> Dynamics:
        dynamics = trace(make, guarantee.bound, ends, invariant)
        for sharper in guarantee.sharper:
            dynamics = with_squared_errors(dynamics, _SHARPER[sharper])
        return dynamics

    def search(dynamics: Dynamics, known: bool) -> Theorem:
        return theorem_of(dynamics, guarantee.total, least, known, budget)

    try:
        _require_a_plain_bound(guarantee)
        require_agreement(make, guarantee, dynamics := read(invariant), ends, least)
        try:
            return search(dynamics, known=invariant is None)
        except Stuck as error:
            stuck, note = error, ""
        if invariant is not None:
            # The algorithm may be a known one, whose bound needs no invariant.
            with suppress(Stuck, Expired):
                search(read(None), known=True)
                note = _NEEDLESS
                return search(dynamics, known=True)
        replay = partial(replays, make, ends)
        raise Unproved(explained(stuck, dynamics, guarantee.total, least, replay) + note)
    except Refused as refusal:
        raise Unproved(f"Not read: {refusal}.") from None
    except OverflowError:
        raise Unproved("A constant in these formulas is too large for a double.") from None
    except Expired:
        raise Unproved(
            f"The search stopped after {budget.seconds:g} s of CPU time; raise time_limit."
        ) from None
    except RecursionError:
        raise Unproved("The formulas of this code nest too deeply to be read.") from None


class Options(TypedDict, total=False):
    """The keywords of `prove`."""

    invariant: Invariant | None
    payoff_range: tuple[float, float]
    least_actions: int
    lean: str | Path | None
    seed: int
    stages: int
    time_limit: float


def assert_proved(
    make: Maker[Payoffs], guarantee: Guarantee[Payoffs] | None = None, **options: Unpack[Options]
) -> ProofReport:
    """`prove(make, guarantee, **options)` for a test suite.

    Any verdict but proved raises AssertionError with the report.

    >>> assert_proved(vg.Hedge(rate=0.1), stages=100).proved
    True
    """
    __tracebackhide__ = True
    if not (report := prove(make, guarantee, **options)):
        raise AssertionError(str(report))
    return report
