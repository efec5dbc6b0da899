"""Regret in a changing world: on every interval, and against a comparator that switches."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from verigame.errors import InputError, whole
from verigame.guarantees.guarantee import DataBound, Guarantee
from verigame.guarantees.history import History
from verigame.guarantees.regret import least_regrets
from verigame.learners.feedback import FeedbackOrName, as_feedback
from verigame.model.numbers import Floats, Integers
from verigame.numerics import Array

LENGTHS = 48
"""How many lengths of interval are compared at each stage, evenly spread on a log scale."""


@dataclass(frozen=True)
class _Tracking(Guarantee[Any]):
    feedback: FeedbackOrName = field(default="payoffs", kw_only=True)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(feedback=as_feedback(self.feedback))


@dataclass(frozen=True)
class SwitchingRegret(_Tracking):
    """max (1/n) Σ_m (U_m(k_m) − ⟨x_m, U_m⟩) ≤ bound, over actions k_1, …, k_n that change at most
    `switches` times.

    With `feedback="reward"` the learner is a bandit, and the bound holds in expectation.

    >>> guarantee = SwitchingRegret(lambda n, setting: 2 * n**0.5, switches=1, total=True)
    >>> print(vg.check(vg.Hedge(), guarantee, stages=1000).verdict)
    bound-broken
    """

    switches: int = field(kw_only=True)
    name = "switching regret"

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(switches=whole(self.switches, "switches", 0))

    def measure(self, history: History) -> Array:
        return self._best(history, history.instant_regrets)

    def floor(self, history: History) -> Array:
        return self._best(history, least_regrets(history))

    def _best(self, history: History, gains: Array) -> Array:
        """The best mean of `gains` along a comparator. Each pass allows one more switch."""
        sums = _sums(gains)
        best = sums.max(axis=0)
        for _ in range(min(self.switches, len(history) - 1)):
            best = (sums + np.maximum.accumulate(best - sums, axis=1)).max(axis=0)
        return np.asarray(best[history.stages] / history.stages.astype(best.dtype))


@dataclass(frozen=True)
class IntervalRegret(_Tracking):
    """max_k (1/L) Σ_{m in J} (U_k − ⟨x,U⟩) ≤ `bound(L, setting)` on every interval J of L stages.

    At each stage it searches the intervals that end there, and measures the one that comes nearest
    to its bound. With `feedback="reward"` the learner is a bandit. A bound in expectation or with
    `delta` is on each interval that is fixed in advance, and `check` then chooses where it starts.

    >>> guarantee = IntervalRegret(lambda length, setting: 2 * length**0.5, total=True)
    >>> print(vg.check(vg.Hedge(), guarantee, stages=1000).verdict)
    bound-broken
    """

    name = "regret on an interval"
    arguments = "length, setting"
    reads_play = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.bound, DataBound):
            raise InputError("this bound is on many intervals; give `lambda length, setting: ...`")

    def measure(self, history: History) -> Array:
        return self._best(history, history.instant_regrets)

    def floor(self, history: History) -> Array:
        return self._best(history, least_regrets(history))

    def rounding(self, history: History) -> Array:
        return np.asarray(super().rounding(history) * history.stages / self.lengths(history))

    def bounds(self, history: History) -> Floats:
        return self._intervals(history)[1]

    def lengths(self, history: History) -> Integers:
        return self._intervals(history)[0]

    def _best(self, history: History, gains: Array) -> Array:
        sums, ends, lengths = _sums(gains), history.stages, self.lengths(history)
        totals = (sums[:, ends] - sums[:, ends - lengths]).max(axis=0)
        return np.asarray(totals / lengths.astype(totals.dtype))

    def _intervals(self, history: History) -> tuple[Integers, Floats]:
        """The length and the bound of the interval judged at each of `history.stages`."""
        if (key := f"_intervals of {id(self)}") not in vars(history):
            ends, every = history.stages, np.arange(1, len(history) + 1)
            since = history.since if history.since < len(history) else 0
            bounds = np.array([self.bound(n, history.setting) for n in every.tolist()], float)
            if self.in_expectation:
                lengths = np.where(ends > since, ends - since, ends)
            else:
                totals = bounds if self.total else bounds * every
                lengths = history.at(_tightest(_sums(history.instant_regrets), totals, since))
            # Holding `self` keeps its id from being used again.
            vars(history)[key] = self, (lengths, bounds[lengths - 1])
        return vars(history)[key][1]  # type: ignore[no-any-return]


def _tightest(sums: Array, totals: Floats, since: int) -> Integers:
    """For each last stage, a length L on which the regret is a large share of `totals[L − 1]`.

    It tries a grid of lengths, and each interval from stage 1 or after `since`. It then improves
    the best one by moving one end at a time, which finds a peak between two lengths of the grid.
    """
    sums, count = sums.astype(float), len(totals)
    lengths, shares = np.arange(1, count + 1), np.full(count, -np.inf)

    def offer(ends: slice, before: Floats, length: Any) -> None:
        """Try the intervals with these `ends` and `length`. `before` sums the earlier stages."""
        share = _share((sums[:, 1:][:, ends] - before).max(axis=0), totals[length - 1])
        lengths[ends] = np.where(share > shares[ends], length, lengths[ends])
        shares[ends] = np.fmax(share, shares[ends])

    finite = np.flatnonzero(totals < np.inf) + 1
    places = np.geomspace(1, len(finite), LENGTHS).round().astype(int) if len(finite) else finite
    for length in finite[np.unique(places) - 1].tolist():
        offer(slice(length - 1, None), sums[:, :-length], length)
    offer(slice(None), sums[:, :1], np.arange(1, count + 1))
    start = since
    for _ in range(4):
        offer(slice(start, None), sums[:, [start]], np.arange(1, count - start + 1))
        end = int(shares.argmax()) + 1
        regrets = (sums[:, [end]] - sums[:, :end]).max(axis=0)
        start = int(_share(regrets, totals[end - 1 :: -1]).argmax())
    return lengths


def _share(regrets: Floats, bounds: Floats) -> Floats:
    """regrets / bounds. A bound of ∞ gives −∞. One that is not positive gives ∞ if broken, or 0."""
    with np.errstate(all="ignore"):
        shares = np.where(bounds > 0, regrets / bounds, np.where(regrets > bounds, np.inf, 0))
    return np.where(bounds < np.inf, shares, -np.inf)


def _sums(gains: Array) -> Array:
    """Entry [k, n] is the sum of action k's gains over the first n stages."""
    return np.concatenate([gains[:1] - gains[:1], gains]).T.copy().cumsum(axis=1)
