"""Whether a search that found nothing could have found something.

A pass needs a foil that breaks the bound at the last stage where the bound is finite. Earlier
stages do not count: a total given for an average can be broken at stage 1, and says nothing later.
"""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import tee

import numpy as np

from verigame.checking.betting import evidence
from verigame.checking.foils import foils
from verigame.checking.judging import NO_CHOICE, Finding, Judge, Ruling
from verigame.checking.trials import Trial
from verigame.guarantees.history import History
from verigame.learners.feedback import SIGNAL
from verigame.model.games import Game

NEGLIGIBLE = 1e-6
"""An allowance below this share of the worst measure hides nothing, even if the bound is 0."""
HIDDEN = 0.01
"""Rounding may excuse an excess of this share of the bound. A larger one leaves a doubt."""


@dataclass
class Power:
    """Tries foils on the `plays` that a learner has come through.

    For a bound in expectation, `most_runs` gives the runs that a betting test may spend on a
    sequence of so many stages, and `level` is the level of one test.
    """

    judge: Judge
    plays: list[Ruling]
    most_runs: Callable[[int], int]
    level: float
    _measured: dict[Trial, Iterator[float]] = field(default_factory=dict)

    def assess(self) -> Finding | None:
        """None if some play could have broken the bound itself."""
        finite = sorted((play for play in self.plays if _last_stage(play)), key=_last_stage)
        vacuous = self._vacuous(finite)
        if vacuous and self._trivial():
            return Finding(
                True,
                "all actions earn the same in this game, so the bound holds trivially for every "
                "learner and tests none",
            )
        if drowned := self._drowned(finite):
            return Finding(False, drowned)
        if vacuous is None:
            return None
        if condition := self._breakable_condition():
            return Finding(
                True, f"only the conditions, such as “{condition}”, were tested: {vacuous}"
            )
        return Finding(False, f"no play could have broken the guarantee: {vacuous}")

    def _vacuous(self, finite: list[Ruling]) -> str | None:
        """Why the bound could not have been refuted, unless it could."""
        if not finite:
            longest = max(len(play.trial) for play in self.plays)
            return (
                f"the bound is infinite at every stage up to {longest:,}; "
                "give a finite one, or raise stages"
            )
        end, too_few_runs = _last_stage(finite[-1]), False
        for play in finite:
            for worst in self._worst(play):
                if worst > play.bound[_last(play)]:
                    if self._refutes(play, worst):
                        return self._vacuous_later(play, finite)
                    too_few_runs = True
        if too_few_runs:
            return (
                "the betting test has too few runs to reject even the worst play; "
                "raise stages or level"
            )
        return self._too_high([play for play in finite if _last_stage(play) == end])

    def _vacuous_later(self, witness: Ruling, finite: list[Ruling]) -> str | None:
        """Why the bound could not have been refuted in the longest plays, unless it could.

        Those plays may be easy even for the foils. So the `witness`, a shorter play on which a foil
        breaks the bound, is also stretched to their length.
        """
        longest = [play for play in finite if _last_stage(play) == _last_stage(finite[-1])]
        if _last_stage(witness) == _last_stage(longest[0]):
            return None
        stages, trial = len(longest[0].trial), witness.trial
        outcomes = trial.outcomes[np.arange(stages) * len(trial) // stages]
        trial = replace(trial, outcomes=outcomes, horizon=longest[0].trial.horizon)
        history = self.judge.prepared(next(self._foils(replace(witness, trial=trial))), trial)
        bound, allowed = self.judge.bound(history), self.judge.allowance(history)[1]
        slowed = replace(
            witness,
            trial=trial,
            stages=history.stages,
            measure=np.full(len(bound), -np.inf),
            bound=bound + allowed,
            allowance=allowed,
        )
        longest = [slowed, *longest] if _last_stage(slowed) else longest
        if any(worst > p.bound[_last(p)] for p in longest for worst in self._worst(p)):
            return None
        return self._too_high(longest)

    def _refutes(self, play: Ruling, worst: float) -> bool:
        """Whether a learner that measured `worst` in every run would have been refuted."""
        if not self.judge.guarantee.in_expectation:
            return True
        k, runs = _last(play), self.most_runs(len(play.trial))
        foil = replace(play.at(np.array([k])), measure=np.array([max(worst, play.floor[k])]))
        wealth = evidence(np.repeat(self.judge.multiples(foil), runs), 1)
        return bool(wealth >= self.judge.threshold(self.level))

    def _too_high(self, plays: list[Ruling]) -> str:
        worst, play = max(((self._reach(play), play) for play in plays), key=lambda pair: pair[0])
        bounds, k = play.bound - play.allowance, _last(play)
        if play.trial.actions == 1:
            return NO_CHOICE
        if worst - bounds[k] > NEGLIGIBLE * abs(worst):
            return _rounding(play, k)
        remedy = "if it bounds a total, say total=True or divide it by n, since measures are means"
        falling = bounds[k] < bounds[np.isfinite(bounds)][0]
        if self.judge.guarantee.total or play.stages[k] == 1 or falling:
            remedy = "raise stages, or tighten the bound"
        return (
            f"at stage {play.stages[k]:,} the bound is {bounds[k]:.3g}, while the worst choices "
            f"give {self.judge.name} {worst:.3g}; {remedy}"
        )

    def _drowned(self, finite: list[Ruling]) -> str | None:
        """Why rounding is to blame, if its allowance outgrows the bound or excuses an excess."""
        suspects: list[tuple[float, Ruling, int]] = []
        for play in finite:
            bounds, k = play.bound - play.allowance, _last(play)
            if play.allowance[k] > abs(bounds[k]):
                suspects.append((play.allowance[k], play, k))
            if not self.judge.guarantee.in_expectation:
                with np.errstate(invalid="ignore"):
                    excess = play.measure - bounds
                for n in np.flatnonzero(excess > HIDDEN * abs(bounds))[-1:]:
                    suspects.append((excess[n], play, int(n)))
        if not suspects:
            return None
        amount, play, k = max(suspects, key=lambda suspect: suspect[0])
        harmless = (amount <= NEGLIGIBLE * self._reach(other) for other in finite)
        return None if any(harmless) else _rounding(play, k)

    def _trivial(self) -> bool:
        """Whether the game, and not the request, leaves the measure beyond the learner's reach."""
        play = self.plays[0]
        if not _equal_rows(play.trial.game):
            return False
        measures = (self._measure(history) for history in self._histories(play))
        return all(np.all(abs(other - play.measure) <= play.allowance) for other in measures)

    def _breakable_condition(self) -> str | None:
        conditions = self.judge.guarantee.conditions + self.judge.guarantee.sharper
        for play in self.plays if conditions else ():
            for history in self._histories(play):
                for condition in conditions:
                    with _off_the_domain():
                        claim = condition(history)
                        if np.any(claim.left > claim.right + claim.rounding):
                            return claim.name
        return None

    def _reach(self, play: Ruling) -> float:
        """The greatest finite measure of the learner or a foil, at the last finite bound."""
        return max(filter(math.isfinite, self._worst(play)), default=0)

    def _worst(self, play: Ruling) -> Iterator[float]:
        """Each foil's measure, then the learner's, at the last stage with a finite bound.

        A foil is measured only when it is reached, and only once.
        """
        measures = self._measured.get(play.trial) or self._final_measures(play)
        self._measured[play.trial], measures = tee(measures)
        return measures

    def _final_measures(self, play: Ruling) -> Iterator[float]:
        """If a foil has a bound of its own, its measure is shifted to compare with the play's."""
        k = _last(play)
        for history in self._histories(play):
            shift = math.nan if self.judge.guarantee.reads_play else 0
            if shift:
                with _off_the_domain():
                    shift = play.bound[k] - play.allowance[k] - self.judge.bound(history)[k]
            yield float(self._measure(history)[k]) + float(shift)
        yield float(play.measure[k])

    def _measure(self, history: History) -> np.ndarray:
        with _off_the_domain():
            return np.asarray(self.judge.measure(history), float)
        return np.full(len(history.stages), np.nan)

    def _histories(self, play: Ruling) -> Iterator[History]:
        for foil in self._foils(play):
            self.judge.budget.check()
            yield self.judge.prepared(foil, play.trial)

    def _foils(self, play: Ruling) -> Iterator[History]:
        for foil in foils(play.trial, play.types, self.judge.guarantee.feedback == SIGNAL):
            yield replace(foil, epsilon=play.epsilon)


@contextmanager
def _off_the_domain() -> Iterator[None]:
    """A guarantee need not be defined on a foil. Such a foil shows nothing."""
    with suppress(Exception), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield


def _last(play: Ruling) -> int:
    """The position in `play.stages` of the last finite bound."""
    return int(np.flatnonzero(np.isfinite(play.bound - play.allowance))[-1])


def _last_stage(play: Ruling) -> int:
    """The last stage with a finite bound, or 0 if there is none."""
    with np.errstate(invalid="ignore"):
        return int(play.stages[np.isfinite(play.bound - play.allowance)].max(initial=0))


def _equal_rows(game: Game | None) -> bool:
    return game is not None and bool(np.all(game.payoffs.exact == game.payoffs.exact[:1]))


def _rounding(play: Ruling, k: int) -> str:
    return (
        f"rounding hides the bound: at stage {play.stages[k]:,} its allowance is "
        f"{play.allowance[k]:.3g} and the bound is {play.bound[k] - play.allowance[k]:.3g}; "
        "shift the payoffs towards 0, compute in float64, or lower stages"
    )
