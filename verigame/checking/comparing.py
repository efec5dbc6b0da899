"""Holding a learner to a reference: mix by mix where that is possible, and else run by run."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from verigame.checking.betting import evidence
from verigame.checking.counterexamples import Counterexample, Verdict, vector
from verigame.checking.judging import MARKS, NO_CHOICE, SHOWN, Finding, Judge, Ruling
from verigame.checking.trials import SEEDS, SIDE_BY_SIDE, Play, Trial, isolation, record
from verigame.errors import InputError
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import PRECISION, History
from verigame.guarantees.sameness import SameAs
from verigame.learners.protocols import Maker
from verigame.learners.setting import Setting
from verigame.learners.strategy import state
from verigame.model.numbers import Floats

RERUNS = 26
"""Two random learners of the same law each repeat their own choice, a different one, so many times
with a chance below 4^−26 at each stage."""
JITTERS = 16
"""Rounding explains a difference if it shows in one of so many runs on jittered payoffs."""


@dataclass
class Comparison(Judge):
    """The judge of `SameAs`. It is `random` once a difference may have come from a private draw,
    and it stops comparing mixes once one of them `varies` with the seed.

    A ruling's measure is then the learner's total payoff less the reference's, in independent runs.
    If the two have the same law, each sign is as likely as the other.
    """

    guarantee: SameAs
    random: bool = False
    varies: bool = False
    compared: int = 0
    plays: int = 0
    excused: int = 0
    choice: bool = False

    @property
    def statistical(self) -> bool:
        return self.random

    @property
    def on_mean(self) -> bool:
        return False

    def settles(self, failure: Counterexample) -> bool:
        return True

    def rule(self, play: Play) -> Ruling:
        trial, history = play.trial, play.history
        if trial.name == SIDE_BY_SIDE:
            held = self.guarantee
            if fault := isolation(held.reference, held.feedback, trial, self.budget).fault:
                raise InputError(f"the reference failed: {fault}")
        self.plays += 1
        self.choice |= trial.actions > 1 or trial.domain is not None
        failure = None if self.varies else self._first_difference(play)
        zeros = excess = np.zeros(len(history.stages))
        if self.random:
            other = self._reference(trial, draws=trial.seed + SEEDS)
            if other.fault:
                raise InputError(f"the reference failed: {other.fault}")
            excess = self.guarantee.measure(history) - self.guarantee.measure(other.history)
            excess[abs(excess) <= history.stages * history.rounding] = 0
        scale = history.setting.span * np.sqrt(history.stages)
        return Ruling(trial, history.stages, excess, scale, zeros, failure, zeros)

    def _reference(self, trial: Trial, **options: Any) -> Play:
        return self._record(self.guarantee.reference, trial, **options)

    def _record(self, make: Maker[Any], trial: Trial, **options: Any) -> Play:
        play = record(make, self.guarantee.feedback, trial, budget=self.budget, **options)
        self.count(play)
        return play

    def _first_difference(self, play: Play) -> Counterexample | None:
        """Tell the reference the learner's actions, and see where the mixes first part."""
        trial, history = play.trial, play.history
        other = self._reference(trial, forced=history.actions)
        theirs = other.history.mixes
        gaps = abs(history.mixes[: len(theirs)] - theirs).max(axis=1, initial=0)
        epsilon = max(history.epsilon, other.history.epsilon, self.precision(trial))
        size = max(abs(history.mixes).max(), 1)
        tolerance = (10 * PRECISION + 64 * trial.actions * epsilon) * size
        if not (parted := np.flatnonzero(gaps > tolerance)).size:
            if other.fault and not self._parts_at_fault(play, len(theirs) + 1, tolerance):
                raise InputError(f"the reference failed: {other.fault}")
            if not other.fault:
                self.compared += len(history)
                return None
        n = int(parted[0]) + 1 if parted.size else len(theirs) + 1
        cut, x = trial.until(n), history.mixes[n - 1]
        y = self._last_mix(self.guarantee.reference, cut, history)
        assert y is not None
        self.compared += n - 1
        if self._is_rounding(cut, history, y, float(abs(x - y).max()), epsilon):
            self.excused += 1
            return None
        self.varies = self._varies(cut, history, x, y, tolerance)
        pure = trial.domain is None and any(
            np.all(m.max(axis=1) == 1) for m in (history.mixes, theirs)
        )
        if self.varies or (pure and x @ y > 0.25):  # A likely draw may repeat in every rerun.
            self.random = True
            return None
        reason = f"the reference plays {vector(y)}, which is {abs(x - y).max():.2g} from this mix"
        return Counterexample(Verdict.DIFFERS, reason, cut, history.mixes[:n][-SHOWN:])

    def _parts_at_fault(self, play: Play, n: int, tolerance: float) -> bool:
        """Whether the reference failed at stage n only on being told an action it never plays."""
        y = self._last_mix(self.guarantee.reference, play.trial.until(n), play.history)
        return y is not None and abs(play.history.mixes[n - 1] - y).max() > tolerance

    def _last_mix(self, make: Maker[Any], cut: Trial, past: History, draws: int = 0) -> Any:
        """The mix at the last stage of `cut`, after the actions of `past`. None if it fails."""
        shown: list[Any] = []

        def watch(law: list[float]) -> int:
            shown.append(law)
            return int(cut.outcomes[len(shown) - 1])

        self._record(make, cut, rule=watch, forced=past.actions, draws=cut.seed + draws * SEEDS)
        return np.array(shown[-1], float) if len(shown) == len(cut) else None

    def _varies(self, cut: Trial, past: History, x: Floats, y: Floats, tolerance: float) -> bool:
        """Whether the learner's mix x or the reference's mix y changes with the seed."""
        for run in range(1, RERUNS + 1):
            for make, mix in (self.make, x), (self.guarantee.reference, y):
                again = self._last_mix(make, cut, past, run)
                if again is None or abs(again - mix).max() > tolerance:
                    return True
        return False

    def _is_rounding(self, cut: Trial, past: History, y: Floats, gap: float, eps: float) -> bool:
        """Whether errors of the size of rounding can move the reference that far, as at a tie."""
        if self.guarantee.rewards == "bernoulli":  # The reference may count on two values only.
            return False
        rng = np.random.default_rng(0)
        # At an end of the range a payoff moves only inwards, so moving all of them may favour the
        # same action in every run. Further runs move those of the actions whose index has a given
        # bit, or lacks it. For any two actions, one of these moves the first and not the second.
        bits = np.arange(cut.actions) >> np.arange(cut.actions.bit_length())[:, None] & 1
        masks = np.vstack([np.ones((JITTERS, cut.actions)), bits, 1 - bits])
        makers = (_jittered(self.guarantee.reference, eps * mask, rng) for mask in masks)
        mixes = (self._last_mix(make, cut, past) for make in makers)
        return any(mix is not None and abs(mix - y).max() > gap / 4 for mix in mixes)

    def multiples(self, run: Ruling) -> Floats:
        return np.concatenate([1 + np.sign(run.measure), 1 - np.sign(run.measure)])

    def summary(self, ratios: Floats) -> Floats:
        return np.asarray(abs(ratios.mean(axis=0)))

    def replay(self, failure: Counterexample) -> Counterexample | None:
        self.random = self.varies = failure.level is not None
        return super().replay(failure)

    def refutation(
        self, runs: list[Ruling], count: int, k: int
    ) -> tuple[Verdict, str, float, float]:
        side, k = divmod(k, len(runs[0].stages))
        signs = np.sign([run.measure[k] for run in runs]) * (1 - 2 * side)
        reason = (
            f"share of runs in which it earns {('more', 'less')[side]} than the reference ≤ 1/2"
        )
        return Verdict.DIFFERS, reason, float((1 + signs.mean()) / 2), 0.5

    def power(self, runs: int, level: float) -> Finding:
        if not self.choice:
            return Finding(False, NO_CHOICE)
        if self.random:
            if evidence(np.full(runs, 2), 1) < self.threshold(level):
                return Finding(False, "the betting test has too few runs; raise stages or level")
            return Finding(True, "one of the two draws at random, so their payoffs were compared")
        if 2 * self.excused > self.plays:
            return Finding(False, "most plays parted from the reference where rounding decides")
        parted = f"; {self.excused} plays parted where rounding decides" * bool(self.excused)
        return Finding(True, f"the mixes agree at {self.compared:,} stages{parted}")

    def threshold(self, level: float) -> float:
        return math.log(2 * MARKS / level)


def _jittered(
    reference: Maker[Any], epsilons: Floats, rng: np.random.Generator
) -> Callable[[Setting], Any]:
    """The reference, with the payoffs that it sees moved by as much as rounding moves their sum.

    The payoffs of each action are rounded with its own entry of `epsilons`.
    """

    class Jittered:
        def __init__(self, setting: Setting) -> None:
            self.inner, self.range, self.stage = state(reference, setting), setting.payoff_range, 0
            self.mix = self.inner.mix

        def observe(self, action: int, seen: Any) -> None:
            self.stage += 1
            if np.asarray(seen).dtype.kind == "f":
                epsilon = epsilons if np.shape(seen) == epsilons.shape else epsilons[action]
                size = epsilon * max(map(abs, self.range)) * (16 + 2 * self.stage)
                low, high = np.minimum(seen, self.range[0]), np.maximum(seen, self.range[1])
                seen = np.clip(seen + size * rng.uniform(-1, 1, np.shape(seen)), low, high)
            self.inner.observe(action, seen)

    return Jittered


def judge_of(make: Maker[Any], guarantee: Guarantee[Any], **options: Any) -> Judge:
    if isinstance(guarantee, SameAs):
        return Comparison(make, guarantee, **options)
    return Judge(make, guarantee, **options)
