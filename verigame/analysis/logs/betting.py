"""A test of calibration by betting against the forecaster, which is valid at any time.

A row holds a forecast p, which is a law on K classes, and an outcome y in the same simplex. Rows
come in rounds, and those of one round may depend on each other in any way. The hypothesis is that
E[y | p, the earlier rounds] = p for each row.

A direction is a gain g(p, y) ≥ −1 that is linear in y − p, so that its mean is 0. A sceptic who
stakes a fixed share s of their wealth, spread evenly over the rows of a round, ends with

    W = Π (1 + s ḡ), where ḡ is the mean gain of a round.

This is a non-negative martingale, and so is the mean of W over directions and stakes. By Ville's
inequality P(sup W ≥ 1/α) ≤ α, so 1/W is a p-value however the length of the log was chosen. The
final W does not depend on the order of the rounds. If that order is known, max W serves too.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verigame.analysis.logs.blocks import blocks, sums_by
from verigame.analysis.logs.dependence import Rounds, ranked, renumbered
from verigame.model.numbers import Floats, Integers

STAKES = 0.9 / 2.0 ** np.arange(11)
"""One of these is near the best stake on any error that ten million rows can show."""
EDGES = np.array([0.001, 0.01, 0.03, *np.arange(1, 10) / 10, 0.97, 0.99, 0.999])
"""The cells of the local sceptic: finer in the tails, and fixed, so that no choice of bins tunes
the test."""
SHARES = (0.9, 0.2, 0.02)
"""The local sceptic's guesses at the share of the cells in which the forecaster errs."""
LIKELIEST = 3
"""The local sceptic bets on this many classes of each forecast."""

_CHECKPOINTS = np.unique((1.1 ** np.arange(300)).astype(np.int64))
_LONGEST_ODDS = 1e9
_RUN = 32  # This many factors, at the longest odds, are multiplied without overflow.
_BLOCK = 256 * _RUN  # The factors of this many bets stay in the processor's cache.

_Directions = Callable[[Floats, Floats], Iterable[Floats]]
_Gains = Callable[[slice], Iterable[Floats]]
"""The gains of some rows, in each direction."""


def p_value(p: Floats, y: Floats, rounds: Rounds | None = None) -> float:
    """The p-value of K x n forecasts of K x n outcomes. By default each row is a round.

    With K = 1, the forecasts are those of an event, and stand for the laws (p, 1 − p).
    """
    laws = ((_laws(p, rows), _laws(y, rows)) for rows in blocks(p.shape[1]))
    if any(np.any((q == 0) & (z > 0)) for q, z in laws):  # The hypothesis gives it probability 0.
        return 0.0
    return float(np.exp(-log_wealth(p, y, rounds).max(initial=0.0)))


def log_wealth(p: Floats, y: Floats, rounds: Rounds | None = None) -> Floats:
    """ln W at the end of the log and, if the rounds are timed, after 1, 2, … rounds, 10% apart.

    W is the mean wealth of two sceptics. One bets in the same way on every row. The local one has
    a direction and a stake for each cell of forecasts, and so finds errors that cancel overall.
    """
    if not (size := p.shape[1]):
        return np.zeros(1)
    index = np.arange(size) if rounds is None else renumbered(rounds.codes)
    ends = _CHECKPOINTS if rounds and rounds.timed else _CHECKPOINTS[:0]
    period = np.searchsorted(ends, np.arange(index.max() + 1), side="right")

    def gains(directions: _Directions) -> _Gains:
        return lambda rows: directions(_laws(p, rows), _laws(y, rows))

    everywhere = _bet(gains(_directions), np.broadcast_to(0, size), index, period)[:, 0]
    cell: NDArray[Any] = np.empty(size, np.int16)
    for rows in blocks(size):
        cell[rows] = _cells(_laws(p, rows))
    cell = renumbered(cell)
    local = _bet(gains(_local_directions), cell, index, period)
    sparse = [np.logaddexp(np.log1p(-share), np.log(share) + local).sum(axis=1) for share in SHARES]
    return _log_mean(np.stack([everywhere, _log_mean(np.stack(sparse))]))


def _laws(values: Floats, rows: slice) -> Floats:
    own = values[:, rows]
    return own if len(own) > 1 else np.concatenate([own, 1 - own])


def _directions(p: Floats, y: Floats) -> Iterator[Floats]:
    """Bets that a class is underrated, and that the forecaster is too bold or too timid."""
    long_shots, agreement = np.zeros((2, p.shape[1]))
    for forecast, outcome in zip(p, y, strict=True):
        yield (error := outcome - forecast)
        yield (at_odds := error / np.maximum(forecast, 1 / _LONGEST_ODDS))
        long_shots += at_odds / len(p)
        agreement += forecast * error
    yield from (long_shots, agreement, -agreement)


def _likeliest(p: Floats) -> Integers:
    return np.argsort(-p, axis=0, kind="stable")[:LIKELIEST]


def _cells(p: Floats) -> Integers:
    """The cell of each forecast."""
    cell: Integers = np.zeros(p.shape[1], np.int64)
    if len(p) > LIKELIEST:
        p = np.take_along_axis(p, classes := _likeliest(p), axis=0)
        cell = classes[0] % 10  # Beyond ten, classes share their cells, or few would hold a row.
    for forecast in p[:-1]:
        cell = cell * (len(EDGES) + 1) + (EDGES[:, None] < forecast).sum(axis=0, dtype=np.uint8)
    return cell


def _local_directions(p: Floats, y: Floats) -> Floats:
    """Bets that one of the likeliest classes of a forecast is underrated."""
    return y - p if len(p) <= LIKELIEST else np.take_along_axis(y - p, _likeliest(p), axis=0)


def _bet(gains_of: _Gains, cell: Integers, index: Integers, period: Integers) -> Floats:
    """ln of the mean wealth over directions and stakes, by the end of each period, in each cell.

    A cell that holds a share w of a round's rows gets the factor (1 + s ḡ)^w. By concavity the
    product of these over the cells is at most the factor of one bet spread over the round.
    """
    cells, shares = int(cell.max()) + 1, None
    if len(period) < len(index):  # The rows of one round and one cell make one bet.
        narrow: Any = np.int32 if len(period) * cells < 2**31 else np.int64
        bet, keys = ranked(index if cells == 1 else index.astype(narrow) * cells + cell)
        rows, *sums = sums_by(bet, len(keys), lambda own: chain([1.0], gains_of(own)))
        directions: Iterable[Floats] = (np.divide(own, rows, out=own) for own in sums)
        index, cell = np.divmod(keys, cells)
        shares = rows / np.bincount(index, rows)[index] if cells > 1 else None
    else:
        directions = gains_of(slice(None))
    slots = period[index] * cells + cell
    order = np.argsort(slots.astype(np.min_scalar_type(slots.max())), kind="stable")  # By radix.
    slots = slots[order]
    runs = np.flatnonzero(np.diff(slots, prepend=-1) | (np.arange(len(slots)) % _RUN == 0))
    firsts = np.flatnonzero(np.diff(slots[runs], prepend=-1))
    filled = np.arange(_RUN)[:, None] < np.diff(runs, append=len(slots))
    members = order.take(np.arange(_RUN)[:, None] + runs, mode="clip")
    logs, wealths = np.zeros((len(STAKES), (period[-1] + 1) * cells)), []
    for gains in directions:
        products = _log_products(gains, shares, members, filled)
        logs[:, slots[runs[firsts]]] = np.add.reduceat(products, firsts, axis=1)
        wealths.append(_log_mean(logs.reshape(len(STAKES), -1, cells).cumsum(axis=1)))
    return _log_mean(np.stack(wealths))


def _log_products(
    gains: Floats, shares: Floats | None, members: Integers, filled: NDArray[np.bool_]
) -> Floats:
    """ln Π (1 + s g)^w for each stake s, over the bets in each column of `members`, where `filled`.

    Runs of bets lie side by side, so that the vector unit multiplies several at once.
    """
    products, width = np.empty((len(STAKES), members.shape[1])), _BLOCK // _RUN
    for start in range(0, members.shape[1], width):
        block = np.s_[:, start : start + width]
        factors = np.multiply.outer(STAKES, gains.take(members[block]) * filled[block])
        factors += 1
        if shares is not None:
            factors **= shares.take(members[block])
        products[block] = factors.prod(axis=1)
    return np.log(products, out=products)


def _log_mean(logs: Floats) -> Floats:
    """ln of the mean of exp(logs) along the first axis."""
    top = logs.max(axis=0)
    return np.asarray(top + np.log(np.exp(np.maximum(logs - top, -700)).mean(axis=0)))
