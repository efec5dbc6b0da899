"""The best-response complex (Proposition 7.18, Theorem 7.30), as an upper envelope.

By duality V(μ) = max ⟨λ, μ⟩ over the pairs (x, λ) with ⟨λ, s(j)⟩ ≤ ρ(x,j) for all j. These pairs
do not depend on μ, so V is a maximum of finitely many linear forms λ_l on the flag polytope, and
x_l is a best response wherever λ_l attains it.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import combinations

import numpy as np

from verigame.analysis.signals.flags import BestResponse, Flags
from verigame.analysis.values import saddle
from verigame.exact.deadline import NEVER, Deadline
from verigame.exact.lp import Program
from verigame.exact.matrices import Fmpqs, affine_dimension, array, fmpqs, fractions, matrix
from verigame.exact.polytopes import Point, Polytope
from verigame.model.games import Game
from verigame.model.laguerre import LaguerreDiagram
from verigame.model.laws import Flag, Law
from verigame.model.numbers import Entries, Exact, Rationals, blockwise
from verigame.printing import Printable, in_parentheses


@dataclass(frozen=True)
class Corner(Printable):
    """A vertex of the complex: the flag of `outcome`, against which no row earns over `value`.

    So V ≤ `value` there, and the forms of `cells` attain it. By convexity V is no higher than
    the envelope between the corners either.
    """

    outcome: Law
    value: Fraction
    cells: tuple[int, ...]


@dataclass(frozen=True)
class ResponseComplex(Printable):
    """Cells of full dimension that tile the flag polytope of `game`, each with one best response.

    `floors[l][j]` is ⟨λ_l, s(j)⟩ ≤ ρ(`responses[l]`, j), and V(s(y)) = max_l ⟨floors[l], y⟩.
    No smaller family of linear forms has this maximum. Two cells may share their response.

    >>> response_complex(vg.load("rock-paper-scissors").game).neighbours()
    [(0, 1), (0, 2), (1, 2)]
    """

    game: Game
    responses: tuple[Law, ...]
    floors: Rationals
    _corners: tuple[Corner, ...] = field(default=(), repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.responses)

    @cached_property
    def flags(self) -> Flags:
        return Flags(self.game)

    @cached_property
    def forms(self) -> Rationals:
        """The λ_l, as an L x I x S array. Of the forms that agree on F, `Flags.lift` picks one."""
        return Rationals(self.flags.lift(self.floors))

    @cached_property
    def diagram(self) -> LaguerreDiagram:
        """Sites λ_l/2 and weights ‖λ_l‖²/4 on flattened flags: pow_l(μ) = ‖μ‖² − ⟨λ_l, μ⟩."""
        sites = fmpqs(self.forms.exact).reshape(len(self), -1) / 2
        return LaguerreDiagram(fractions(sites), fractions((sites**2).sum(axis=1)))

    def value(self, flag: Entries) -> Fraction:
        """V(μ)."""
        return Fraction(self._heights(flag).max())

    def cells(self, flag: Entries) -> tuple[int, ...]:
        """The closed cells that hold this flag."""
        heights = self._heights(flag)
        return tuple(map(int, np.flatnonzero(heights == heights.max())))

    def corners(self, deadline: Deadline = NEVER) -> tuple[Corner, ...]:
        """Every vertex of the complex. Under full monitoring they are listed only on demand."""
        if not self._corners:
            epigraph = self.flags.polytope(deadline, extra=1)
            for floor in self.floors:
                epigraph = _raised(epigraph, floor[self.flags.pivots], deadline)
            first = epigraph.cuts - len(self)
            vars(self)["_corners"] = tuple(
                Corner(Law(v[:-1]), v[-1], tuple(sorted(k - first for k in cuts if k >= first)))
                for v, cuts in epigraph.incidences.items()
            )
        return self._corners

    def vertices(self, cell: int) -> list[Flag]:
        """The vertices of one cell."""
        return [self.game.flag(c.outcome) for c in self.corners() if cell in c.cells]

    def neighbours(self, deadline: Deadline = NEVER) -> list[tuple[int, int]]:
        """The pairs of cells that share a facet."""
        shared: dict[tuple[int, int], list[Fmpqs]] = {}
        for corner in self.corners(deadline):
            z = self.flags.basis @ fmpqs(corner.outcome.exact)
            for pair in combinations(corner.cells, 2):
                shared.setdefault(pair, []).append(z)
        wall = self.flags.dimension - 1
        return sorted(pair for pair, points in shared.items() if affine_dimension(points) == wall)

    def _heights(self, flag: Entries) -> Exact:
        self.flags.coordinates(flag)  # Outside F the forms mean nothing (E37).
        return np.tensordot(self.forms.exact, Rationals(flag).exact)

    def __str__(self) -> str:
        cells = zip(self.responses, self.floors, strict=True)
        return "\n".join(
            f"cell {k}: play {x}, which guarantees {in_parentheses(floor)}·y"
            for k, (x, floor) in enumerate(cells)
        )


def response_complex(game: Game, *, time_limit: float | None = None) -> ResponseComplex:
    """The exact best-response complex of a `game` with scalar payoffs (Proposition 7.18).

    After `time_limit` seconds, it raises `OutOfTime`.

    >>> signals = [["a", "b"], ["c", "c"], ["c", "c"]]
    >>> print(response_complex(Game([[0, 0], [1, 0], [0, 1]], signals)))
    cell 0: play (0, 1, 0), which guarantees (1, 0)·y
    cell 1: play (0, 0, 1), which guarantees (0, 1)·y
    """
    with Deadline(time_limit).watching() as deadline:
        if not (flags := Flags(game)).revealing:
            return _envelope(flags, deadline)
        rows = pareto_rows(flags.payoffs, deadline)
    pure = np.eye(game.actions, dtype=int)
    return ResponseComplex(
        game, tuple(Law(pure[i]) for i in rows), Rationals(game.vectors[rows, :, 0])
    )


def pareto_rows(payoffs: Fmpqs, deadline: Deadline = NEVER) -> list[int]:
    """The rows that are best on a set of full dimension (Lemma 7.9, E30); of equal rows, the first.

    Those are the rows that no mixture of different rows matches in every column.
    """
    first: dict[tuple[object, ...], int] = {}
    for i, row in enumerate(payoffs):
        deadline.check()
        first.setdefault(tuple(row), i)
    rows = list(first.values())
    for i in rows.copy():
        others = [k for k in rows if k != i]
        lead = blockwise(np.subtract, payoffs[others], payoffs[i])
        if others and saddle(lead, deadline)[0] >= 0:
            rows = others
    return rows


def undominated(payoffs: Fmpqs, x: Law) -> Exact:
    """An undominated mix that earns at least what x does in every column; x itself if it is one.

    A best response to a flag may give up payoffs that the flag hides. An undominated mix earns what
    some mixture of Pareto optimal rows does. So unless the game is hopeless, the flag of y
    determines how far it is below the best row against y, and that is V − W(x,·).
    """
    earned = fmpqs(x.exact) @ payoffs
    best = Program(payoffs.sum(axis=1), (-payoffs.T, -earned), ([[1] * len(x)], [1])).maximum()
    return best.point if best.value > fractions([earned.sum()])[0] else x.exact


def _raised(epigraph: Polytope, form: Exact, deadline: Deadline) -> Polytope:
    """The part of `epigraph` that lies above the linear form."""
    return epigraph.cut([*form, -1], 0, deadline=deadline)


def _envelope(flags: Flags, deadline: Deadline) -> ResponseComplex:
    """Evaluate V at each vertex of the envelope so far, and add its form if V is higher."""
    epigraph = flags.polytope(deadline, extra=1)
    found: dict[int, BestResponse] = {}  # By the number of its cut.
    settled: dict[Point, Law] = {}  # The vertices on the graph of V, with their outcomes.
    higher = [flags.best_at(flags.basis[:, 0], deadline)]
    while higher:
        for best in higher:
            found[epigraph.cuts] = best
            epigraph = _raised(epigraph, best.floor[flags.pivots], deadline)
        higher, vertices = [], [v for v in epigraph.incidences if v not in settled]
        points = fmpqs(vertices).reshape(-1, epigraph.size)
        table, stale = matrix(points), np.zeros(len(points), bool)
        for k, vertex in enumerate(vertices):
            if stale[k]:
                continue
            best = flags.best_at(points[k, :-1], deadline)
            if best.value == vertex[-1]:
                settled[vertex] = best.outcome
            else:  # The vertices below this form will be cut off, so they need no program.
                higher.append(best)
                form = fmpqs([*best.floor[flags.pivots], -1])
                stale |= array(table * matrix(form[:, None]))[:, 0] > 0

    # A form has a cell of full dimension if no other is tight at all of its vertices.
    shared: dict[int, frozenset[int]] = {}
    for cuts in epigraph.incidences.values():
        for cut in (forms := frozenset(cut for cut in cuts if cut in found)):
            shared[cut] = shared.get(cut, forms) & forms
    kept = [cut for cut in shared if len(shared[cut]) == 1]
    kept.sort(key=lambda cut: tuple(found[cut].floor), reverse=True)
    cell = {cut: k for k, cut in enumerate(kept)}
    corners = (
        Corner(settled[v], v[-1], tuple(sorted(cell[cut] for cut in cuts if cut in cell)))
        for v, cuts in epigraph.incidences.items()
    )
    return ResponseComplex(
        flags.game,
        tuple(found[cut].strategy for cut in kept),
        Rationals([found[cut].floor for cut in kept]),
        tuple(corners),
    )
