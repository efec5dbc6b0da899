"""The reliability of forecasts p in [0,1] of outcomes y in [0,1], bin by bin."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from verigame.analysis.logs.blocks import blocks, sums_by
from verigame.analysis.logs.dependence import renumbered
from verigame.errors import InputError, LimitError, whole
from verigame.model.numbers import Floats, Integers
from verigame.printing import Printable

Side: TypeAlias = Literal["left", "right"]

MAX_BINS = 10_000


def bin_of(p: Floats, bins: int = 10, closed: Side = "left") -> Integers:
    """The k with k/bins ≤ p < (k+1)/bins, or with k/bins < p ≤ (k+1)/bins if closed on the right.

    0 is in the first bin and 1 in the last. A forecast is on an edge when it is the double nearest
    to that edge, as 0.29 is to 29/100: one division rounds correctly, where p·bins does not.
    """
    if (bins := whole(bins, "bins")) > MAX_BINS:
        raise LimitError(f"bins is {bins}; the limit is {MAX_BINS}")
    if closed not in ("left", "right"):
        raise InputError(f'closed is {closed!r}; give "left" or "right"')
    edges = np.concatenate([[-np.inf], np.arange(1, bins) / bins, [np.inf]])
    reaches = np.greater_equal if closed == "left" else np.greater
    found = np.empty(len(p), np.int64)
    for block in blocks(len(p)):  # p is in one of the two bins that meet at its nearest edge.
        edge = (p[block] * bins + 0.5).astype(np.int64)
        found[block] = edge - 1 + reaches(p[block], edges.take(edge))
    return found


@dataclass(frozen=True)
class Bin:
    """The `count` forecasts between `low` and `high`: their mean, and that of their outcomes."""

    index: int
    low: float
    high: float
    count: int
    forecast: float
    outcome: float


@dataclass(frozen=True)
class Decomposition:
    """Brier = reliability − resolution + uncertainty + within_bins, an identity for any bins.

    With p̄ and ȳ the means in a row's bin and m the mean of all outcomes, the four terms are the
    means of (p̄ − ȳ)², (ȳ − m)², (y − m)² and (p − p̄)² − 2 (p − p̄)(y − ȳ). The last is 0 when
    each bin holds a single value of the forecast, which is Murphy's case.
    """

    reliability: float
    resolution: float
    uncertainty: float
    within_bins: float


@dataclass(frozen=True)
class Reliability(Printable):
    """The scores of `count` forecasts. `table` lists the bins that are not empty.

    With w_l the share of forecasts in bin l, `calibration_error` is Σ_l w_l |ȳ_l − p̄_l| and
    `calibration_regret` is max_{l,k} w_l ((ȳ_l − p̄_l)² − (ȳ_l − p̄_k)²), as in Definition 3.11.
    Its grid is the bins' mean forecasts, and the middle of each empty bin.

    `brier` is the mean of (p − y)², which `decomposition` splits, and `base_rate` is the mean of y.
    """

    count: int
    brier: float
    base_rate: float
    calibration_error: float
    calibration_regret: float
    decomposition: Decomposition
    table: tuple[Bin, ...]


def reliability(p: Floats, y: Floats, bins: int = 10, closed: Side = "left") -> Reliability:
    """Score the forecasts `p` of `y`, two vectors of the same positive length."""
    cell, bins = bin_of(p, bins, closed), int(bins)
    counts = np.bincount(cell, minlength=bins)
    used = np.flatnonzero(counts)

    def means(terms: Callable[[slice], Iterable[Floats]]) -> Floats:
        return np.asarray(sums_by(cell, bins, terms) / np.maximum(counts, 1))

    def mean(terms: Callable[[slice], Floats]) -> float:
        return math.fsum(terms(rows).sum() for rows in blocks(len(p))) / len(p)

    def within_bins(rows: slice) -> Floats:
        spread = p[rows] - grid[cell[rows]]
        return np.asarray(spread * (spread - 2 * (y[rows] - frequency[cell[rows]])))

    # Adding in order loses digits on a long log: a second pass restores them.
    said, seen = means(lambda rows: (p[rows], y[rows]))
    errors = means(lambda rows: (p[rows] - said[cell[rows]], y[rows] - seen[cell[rows]]))
    grid = np.where(counts, said + errors[0], (np.arange(bins) + 0.5) / bins)
    frequency = seen + errors[1]
    share, base, gap = counts / len(p), float(y.mean()), frequency - grid
    above = np.searchsorted(grid, frequency).clip(max=bins - 1)
    best = np.minimum(abs(frequency - grid[above]), abs(frequency - grid[(above - 1).clip(0)]))
    return Reliability(
        count=len(p),
        brier=mean(lambda rows: (p[rows] - y[rows]) ** 2),
        base_rate=base,
        calibration_error=float(share @ abs(gap)),
        calibration_regret=float(np.max(share * (gap**2 - best**2), initial=0.0)),
        decomposition=Decomposition(
            reliability=float(share @ gap**2),
            resolution=float(share @ (frequency - base) ** 2),
            uncertainty=mean(lambda rows: (y[rows] - base) ** 2),
            within_bins=mean(within_bins),
        ),
        table=tuple(
            Bin(k, k / bins, (k + 1) / bins, int(counts[k]), float(grid[k]), float(frequency[k]))
            for k in used.tolist()
        ),
    )


@dataclass(frozen=True)
class VectorScores(Printable):
    """The scores of forecasts that are laws p on `classes`, of outcomes y in the same simplex.

    `brier` is the mean of ‖p − y‖². Two forecasts share a cell when each class has them in the
    same bin, and `calibration_error` is Σ_l w_l ‖ȳ_l − p̄_l‖ over the `cells` that are not empty.
    The norm is Euclidean, as in Definition 3.11.
    """

    classes: tuple[str, ...]
    brier: float
    calibration_error: float
    cells: int

    def __str__(self) -> str:
        return (
            f"By the whole law on {len(self.classes):,} classes:\n"
            f"Brier score         {self.brier:.6f}\n"
            f"Calibration error   {self.calibration_error:.6f} (in {self.cells:,} cells)"
        )


def vector_scores(
    classes: tuple[str, ...], p: Floats, y: Floats, bins: int, closed: Side
) -> VectorScores:
    """Score the forecasts `p` of `y`, two arrays of classes x rows."""
    cell = np.zeros(count := p.shape[1], np.int64)
    for forecast in p:
        cell = renumbered(cell * int(bins) + bin_of(forecast, bins, closed))
    squares = sum(np.bincount(cell, errors) ** 2 for errors in y - p)
    brier, error = np.sum((p - y) ** 2) / count, np.sum(np.sqrt(squares)) / count
    return VectorScores(classes, float(brier), float(error), int(cell.max()) + 1)
