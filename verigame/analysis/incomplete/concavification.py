"""Cav u(p), the value of a repeated game with one informed player (Theorem 8.14), from both sides.

A splitting of p proves a lower bound. A vector m with u(q) ≤ ⟨m,q⟩ at every belief q proves the
upper bound ⟨m,p⟩. To show that of m, cover the beliefs by simplices and give each corner q_v a
reply y_v. At q = Σ a_v q_v the reply Σ a_v y_v concedes at most Σ a_v a_w h_vw, where
h_vw = max_i (ρ(q_v; i, y_w) + ρ(q_w; i, y_v)) / 2. So h_vw ≤ ⟨m, q_v + q_w⟩ / 2 is enough.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from verigame.analysis.incomplete.non_revealing import (
    NonRevealing,
    non_revealing,
    non_revealing_games,
)
from verigame.errors import InputError
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.exact.lp import Optimum, Program
from verigame.exact.matrices import Fmpqs, extremes, fmpqs, fractions
from verigame.model.incomplete import IncompleteGame, require_incomplete_game
from verigame.model.laws import Law
from verigame.model.numbers import Number, rational
from verigame.printing import Printable, brief, in_parentheses

EXTRA_STEPS = 8
"""Steps taken after the precision is reached: bounds that can meet often do so within these."""


@dataclass(frozen=True)
class Concavification(Printable):
    """lower ≤ Cav u(p) ≤ upper, exactly. Cav u(p) may be irrational, so they need not meet.

    `splitting` lists weights α_r and plays at beliefs q_r, with Σ α_r q_r = p and
    Σ α_r u(q_r) = lower. The uninformed player can hold each state k to `ceiling[k]`, whose mean
    under p is `upper`. `non_revealing` is u(p), with None for −∞. `timed_out` says that the
    search stopped before the bounds were as close as asked.
    """

    lower: Fraction
    upper: Fraction
    splitting: tuple[tuple[Fraction, NonRevealing], ...]
    ceiling: tuple[Fraction, ...]
    non_revealing: Fraction | None
    timed_out: bool

    @property
    def value(self) -> Fraction | None:
        """Cav u(p) if the bounds meet."""
        return self.lower if self.lower == self.upper else None

    def lottery(self, state: int) -> list[tuple[Fraction, Law]]:
        """The splitting strategy: in this state, draw one of these mixed actions and keep to it.

        Action r has the probability α_r q_r(k) / p(k), so that it leaves the belief q_r.
        """
        plays = [(a, play) for a, play in self.splitting if state in play.actions]
        if not plays:
            raise InputError(f"state is {state!r}; give the index of a state that the prior allows")
        total = sum(a * play.belief[state] for a, play in plays)
        return [(a * play.belief[state] / total, play.actions[state]) for a, play in plays]

    def __str__(self) -> str:
        head = f"value {self.lower}"
        if self.value is None:
            head = f"value between {_decimal(self.lower, -1)} and {_decimal(self.upper, 1)}"
            head += " when the time ran out" * self.timed_out
        hidden = "−∞" if self.non_revealing is None else self.non_revealing
        ceiling = (m if m.denominator < 10**6 else _decimal(m, 1) for m in self.ceiling)
        return "\n".join(
            [
                f"{head}; revealing nothing gives {hidden}",
                "the informed player splits the prior:",
                *(f"  with probability {weight}, {play}" for weight, play in self.splitting),
                f"the uninformed player holds the states to {in_parentheses(ceiling)}",
            ]
        )


def _decimal(number: Fraction, direction: int) -> str:
    """Nine decimals, rounded up (1) or down (−1) so that a bound stays one."""
    units = direction * math.ceil(direction * number * 10**9)
    return f"{'-' * (units < 0)}{abs(units) // 10**9}.{abs(units) % 10**9:09}"


def concavify(
    game: IncompleteGame, *, precision: Number = "1e-6", time_limit: float | None = 10
) -> Concavification:
    """Exact bounds on Cav u(p), the value of the repeated `game` at its prior p (Theorem 8.14).

    They differ by at most `precision` times the range of the payoffs. After `time_limit` seconds
    the best bounds so far are returned, or `OutOfTime` is raised if u itself is not yet known.

    >>> result = concavify(IncompleteGame([[[-1, 0], [0, 0]], [[0, 0], [0, -1]]], [0.5, 0.5]))
    >>> print(result.non_revealing, result.value)
    -1/4 0
    """
    require_incomplete_game(game)
    if (gap := rational(precision, "precision")) < 0:
        raise InputError(f"precision is {brief(precision)}; give a number of at least 0")
    with Deadline(time_limit).watching() as deadline:
        search = _Benders(game, deadline)
    gap *= search.span
    with suppress(OutOfTime), deadline.watching():
        search.cover()
        while search.upper - search.lower > gap:
            search.improve()
        for _ in range(EXTRA_STEPS):
            if search.upper > search.lower:
                search.improve()
    at_prior = search.plays[tuple(search.prior)]
    return Concavification(
        search.lower,
        search.upper,
        search.splitting,
        tuple(fractions(search.ceiling)),
        at_prior.value if at_prior else None,
        search.upper - search.lower > gap,
    )


class _Cut(NamedTuple):
    """A cell can prove u ≤ m only if ⟨m, belief⟩ ≥ height. It is best split along `edge`."""

    belief: Fmpqs
    height: Any
    edge: tuple[int, int]


class _Cell:
    """A simplex of beliefs in one non-revealing game, with the last replies found for it."""

    def __init__(self, payoffs: Fmpqs, corners: Fmpqs) -> None:
        self.payoffs, self.corners = payoffs, corners
        self.v, self.w = np.triu_indices(len(corners))
        self.middles = (corners[self.v] + corners[self.w]) / 2
        self.heights = self.middles @ payoffs.max(axis=(1, 2))
        self.cuts: list[_Cut] = []

    def excess(self, m: Fmpqs) -> Any:
        """An upper bound on u(q) − ⟨m,q⟩ over the cell."""
        return (self.heights - self.middles @ m).max()

    def reply(self, m: Fmpqs, deadline: Deadline) -> None:
        """Choose the replies that make the excess least, and keep the dual as a cut."""
        games = np.tensordot(self.corners, self.payoffs, 1) / 2
        count, rows, columns = games.shape
        pairs = np.arange(len(self.v))
        table = np.zeros((len(pairs), rows, count, columns), object)
        table[pairs, :, self.w] += games[self.v]
        table[pairs, :, self.v] += games[self.w]
        table = table.reshape(len(pairs) * rows, -1)
        sums = np.eye(count, dtype=int).repeat(columns, axis=1)
        best = Program(
            [1] + [0] * count * columns,
            (np.insert(table, 0, -1, axis=1), (self.middles @ m).repeat(rows)),
            (np.insert(sums, 0, 0, axis=1), [1] * count),
            free=[0],
        ).minimum(deadline)
        self.heights = (table @ fmpqs(best.point[1:])).reshape(-1, rows).max(axis=1)
        weights = -fmpqs(best.duals).reshape(-1, rows).sum(axis=1)
        lengths = abs(self.corners[self.v] - self.corners[self.w]).sum(axis=1)
        pair = (weights * lengths).argmax()
        if self.v[pair] != self.w[pair]:  # Otherwise the values of u at the corners imply the cut.
            belief = weights @ self.middles
            self.cuts.append(
                _Cut(belief, self.excess(m) + belief @ m, (self.v[pair], self.w[pair]))
            )

    def split(self, point: Fmpqs, corners: Iterable[int]) -> list[_Cell]:
        """The cells in which `point`, a mixture of these corners, replaces one of them."""
        indices = np.arange(len(self.corners))[:, None]
        return [_Cell(self.payoffs, np.where(indices == v, point, self.corners)) for v in corners]


class _Benders:
    """Benders's method for the ceiling m. Cells add cuts, and those whose cuts bind are split."""

    def __init__(self, game: IncompleteGame, deadline: Deadline) -> None:
        self.game, self.deadline, self.prior = game, deadline, fmpqs(game.prior.exact)
        self.corners = fmpqs(np.eye(len(self.prior), dtype=int))
        self.plays: dict[tuple[Any, ...], NonRevealing | None] = {}
        self.cells: list[_Cell] = []
        self.sample([self.prior, *self.corners[self.prior != 0]])
        lows, highs = fmpqs(list(map(extremes, fmpqs(game.states.exact)))).T
        self.trivial = self.ceiling = highs
        self.span: Fraction = fractions([highs.max() - lows.min()])[0]

    @property
    def upper(self) -> Fraction:
        return sum(fractions(self.ceiling * self.prior), Fraction(0))

    def envelope(self, points: list[tuple[Any, Any]]) -> Optimum:
        """The concave envelope of the points (belief, height) at the prior."""
        beliefs, heights = zip(*points, strict=True)
        means = np.transpose(beliefs), self.prior
        return Program(heights, equalities=means).maximum(self.deadline)

    def sample(self, beliefs: Iterable[Fmpqs]) -> None:
        """Compute u at more beliefs, and the best splitting among all those known."""
        for q in map(tuple, beliefs):
            if q not in self.plays:
                self.plays[q] = non_revealing(self.game, fractions(q), self.deadline)
        plays = {q: play for q, play in self.plays.items() if play}
        self.points = [(q, play.value) for q, play in plays.items()]
        best = self.envelope(self.points)
        self.lower = best.value
        self.splitting = tuple((a, x) for a, x in zip(best.point, plays.values(), strict=True) if a)
        if (whole := plays.get(tuple(self.prior))) and whole.value == best.value:
            self.splitting = ((Fraction(1), whole),)

    def cover(self) -> None:
        """Make the first cells. A corner at the prior lets the bounds meet if Cav u(p) = u(p)."""
        for states, payoffs in non_revealing_games(self.game, self.deadline):
            cell = _Cell(payoffs, self.corners[states])
            inside = self.prior[states].sum() == 1
            self.cells += cell.split(self.prior, range(len(states))) if inside else [cell]

    def improve(self) -> None:
        """Find the least m that meets the cuts, and raise it by its excess to get a ceiling.

        If the cuts hold the bounds apart more than that excess does, split the cells that bind.
        """
        cuts = [(cell, cut) for cell in self.cells for cut in cell.cuts]
        best = self.envelope([(cut.belief, cut.height) for _, cut in cuts] + self.points)
        m, excess = fmpqs(best.equality_duals), fmpqs([0])[0]
        known = sorted(((cell.excess(m), cell) for cell in self.cells), key=lambda pair: -pair[0])
        for bound, cell in known:
            if bound > excess:
                cell.reply(m, self.deadline)
                excess = max(excess, cell.excess(m))
        if (m + excess) @ self.prior < self.ceiling @ self.prior:
            self.ceiling = np.where(self.prior != 0, m + excess, self.trivial)
        if fractions([excess])[0] <= best.value - self.lower:
            active = {cell: cut for (cell, cut), a in zip(cuts, best.point, strict=False) if a}
            points = {cell: _between(*cell.corners[[*cut.edge]]) for cell, cut in active.items()}
            self.cells = [cell for cell in self.cells if cell not in active]
            for cell, point in points.items():
                self.cells += cell.split(point, active[cell].edge)
            self.sample(points.values())


def _between(a: Fmpqs, b: Fmpqs) -> Fmpqs:
    """A simple point of the middle half of [a,b]: rational kinks of u then become corners."""
    k = abs(a - b).argmax()
    low, high = sorted([(3 * a[k] + b[k]) / 4, (a[k] + 3 * b[k]) / 4])
    return np.asarray(a + (b - a) * ((_simplest(low, high) - a[k]) / (b[k] - a[k])))


def _simplest(low: Any, high: Any) -> Any:
    """The rational of least denominator in [low, high], by continued fractions."""
    if low.ceil() <= high:
        return low * 0 + low.ceil()
    return low.floor() + 1 / _simplest(1 / (high - low.floor()), 1 / (low - low.floor()))
