"""Regret under signals: what the flag of some stages guarantees, less what those stages earned."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from verigame.analysis.signals.flags import Flags
from verigame.analysis.signals.responses import ResponseComplex, response_complex
from verigame.errors import VerigameError
from verigame.exact.deadline import OutOfTime
from verigame.exact.matrices import fractions
from verigame.model.games import Game
from verigame.model.numbers import Floats, Rationals
from verigame.numerics import Array

T = TypeVar("T")

SECONDS_PER_POINT = 5e-4
"""Roughly how long a linear program takes to find V at one point, without the complex."""
PROGRAMS_PER_CALL = 64
"""This many small programs are solved as one, since a call to the solver costs more than each."""
VALUES_PER_BLOCK = 2**20
"""The most values of linear forms that are held in memory at once."""
OUTLIER = 1e4
"""Subtracting a number that is this many times larger costs a payoff four of its digits."""


def once(game: Game, key: Hashable, make: Callable[[], T]) -> T:
    """Call `make()` once and store the result on the game, since every run asks for it again."""
    kept: dict[Hashable, T] = vars(game).setdefault("_once", {})
    if key not in kept:
        kept[key] = make()
    return kept[key]


def complex_of(game: Game, time_limit: float | None = None) -> ResponseComplex:
    """`response_complex`, cached on the game."""
    return once(game, "complex", lambda: response_complex(game, time_limit=time_limit))


class Benchmark:
    """V(s(y)) = max_x min {ρ(x,y′) : s(y′) = s(y)} in floats, at many points at once.

    `payoffs` and V are both measured from ρ(0,0), so that a large common term costs no accuracy.
    If ρ(0,0) dwarfs another payoff, they are measured from the payoff nearest to 0.
    """

    def __init__(self, game: Game) -> None:
        self.game, self._flags, self._waited = game, Flags(game), 0.0
        sizes = abs(game.payoffs.floats).ravel()
        huge = sizes[0] / OUTLIER > sizes[sizes > 0].min(initial=np.inf)
        self._origin = game.vectors.flat[sizes.argmin() if huge else 0]
        self.payoffs = Rationals(fractions(self._flags.payoffs) - self._origin).floats
        self._floors = self.payoffs if game.signals is None or self._flags.revealing else None

    @staticmethod
    def of(game: Game) -> "Benchmark":
        return once(game, "benchmark", lambda: Benchmark(game))

    def total(self, counts: Array) -> Floats:
        """N · V(flag of the mean column), for counts of N columns along the last axis."""
        points = counts.reshape(-1, self.game.outcomes)
        # Try for the complex for as long as the linear programs would take. After a failure, try
        # again only with more than twice the time.
        wait = 1 + SECONDS_PER_POINT * np.count_nonzero(points.any(axis=1))
        if self._floors is None and wait > 2 * self._waited:
            self._waited = wait
            with suppress(OutOfTime):
                exact = complex_of(self.game, wait).floors.exact
                self._floors = Rationals(exact - self._origin).floats
        if (floors := self._floors) is None:
            return self.by_programs(points).reshape(counts.shape[:-1])
        blocks = np.array_split(points, 1 + len(points) * len(floors) // VALUES_PER_BLOCK)
        values = np.concatenate([(floors @ block.T).max(axis=0) for block in blocks])
        return values.reshape(counts.shape[:-1])

    def regret(self, counts: Array) -> Floats:
        """`total` less the payoffs earned, for counts of (i, j) on the last two axes."""
        return self.total(counts.sum(axis=-2)) - np.tensordot(counts, self.payoffs)

    def by_programs(self, points: Floats) -> Floats:
        """`total` without the complex: the least max_i ρ(i,y) on each point's fibre."""
        sizes = points.sum(axis=1)
        laws, index = np.unique(points[sizes > 0] / sizes[sizes > 0, None], False, True, axis=0)
        starts = range(0, len(laws), PROGRAMS_PER_CALL)
        values = [self._solve(laws[k : k + PROGRAMS_PER_CALL]) for k in starts]
        totals = np.zeros(len(points))
        totals[sizes > 0] = np.concatenate([[], *values])[index.ravel()]
        return np.asarray(totals * sizes)

    @cached_property
    def _basis(self) -> Floats:
        return np.linalg.qr(fractions(self._flags.basis).astype(float).T)[0].T

    def _solve(self, laws: Floats) -> Floats:
        from scipy import sparse
        from scipy.optimize import linprog

        size, unit = self.game.outcomes, abs(self.payoffs).max() or 1

        def each(rows: Floats, last: int) -> Any:
            block = sparse.coo_array(np.insert(rows, size, last, axis=1))
            return sparse.block_diag([block] * len(laws))

        found = linprog(
            np.tile([0] * size + [1], len(laws)),
            each(self.payoffs / unit + 1, -1),
            np.zeros(len(laws) * self.game.actions),
            each(self._basis, 0),
            (laws @ self._basis.T).ravel(),
            options={"primal_feasibility_tolerance": 1e-10, "presolve": False},
        )
        if not found.success or found.x is None:
            raise VerigameError(f"the value of a flag was not found in doubles: {found.message}")
        return np.asarray((found.x[size :: size + 1] - 1) * unit)
