"""The Lipschitz and Hoffman constants of chapters 6 and 7. Most are returned squared, exactly."""

from fractions import Fraction
from itertools import combinations
from math import comb, inf, lcm, prod, sqrt

import numpy as np

from verigame.analysis.signals.flags import Flags
from verigame.analysis.signals.responses import ResponseComplex
from verigame.errors import LimitError
from verigame.exact.deadline import Deadline
from verigame.exact.lp import Infeasible, Program
from verigame.exact.matrices import Fmpqs, array, fmpqs, fractions, matrix
from verigame.exact.polytopes import Polytope
from verigame.model.games import Game
from verigame.model.laguerre import LaguerreDiagram
from verigame.model.numbers import Exact

MAX_BASES = 200_000
"""The most subsets of constraints that one cell's Hoffman constant may range over."""
MAX_WORK = 2 * 10**7
"""The most products that `steepest_form` spends on solving systems, a few seconds' worth."""


def payoff_lipschitz_squared(game: Game) -> tuple[Fraction, Fraction]:
    """The squared Lipschitz constants of ρ: max_j ‖ρ(·,j)‖² in x, and max_i ‖ρ(i,·)‖² in y (E28).

    The first is a constant of W in x too.
    """
    squares = (game.vectors**2).sum(axis=2)
    return squares.sum(axis=0).max(), squares.sum(axis=1).max()


def worst_case_lipschitz_squared(game: Game, *, time_limit: float | None = None) -> Fraction:
    """The least M_W² with |W(x,μ) − W(x,ν)| ≤ M_W ‖μ − ν‖ for all x and flags (Corollary 6.19).

    W(x,·) is the maximum of the forms that lie below ρ(x,·), and the steepest piece of any of
    these maxima is a vertex of the polyhedron of such pairs (x, form).
    """
    flags, rows = Flags(game), game.actions
    size = len(flags.basis)
    below = np.concatenate(
        [-np.eye(rows, rows + size, dtype=object), np.hstack([-flags.payoffs.T, flags.basis.T])]
    )
    pairs = Polytope.space(rows + size).intersect(
        (below, [0] * len(below)), ([[1] * rows + [0] * size], [1]), Deadline(time_limit)
    )
    forms, metric = fmpqs(pairs.vertices)[:, rows:], _metric(flags)
    return Fraction(fractions(((forms @ metric) * forms).sum(axis=1)).max())


def steepest_form(payoffs: Exact, points: Exact) -> float:
    """A bound on ‖λ‖ over the vertices of {λ : ⟨λ, a(j)⟩ ≤ ρ(x,j) for all j}, for every x.

    The a(j) are the columns of `points`, which has rank d, its number of rows. All entries of both
    tables are in [−1, 1]. A vertex solves d independent equations, and is then linear in x, so it
    is enough to try each pure x on each basis. When there are too many, Cramer's rule and
    Hadamard's inequality give d^((d+1)/2) over the least non-zero determinant that d columns can
    have. Unlike `worst_case_lipschitz_squared`, this builds no polyhedron.

    >>> steepest_form(np.array([[1, -1]]), np.array([[1, 1], [Fraction(1, 4), Fraction(-1, 4)]]))
    4.0
    """
    size, outcomes = points.shape
    if comb(outcomes, size) * (size + 4) ** 2 * (size + len(payoffs)) > MAX_WORK:
        common = prod(lcm(*(entry.denominator for entry in row)) for row in points)
        square = size ** (size + 1) * common**2
    else:
        columns, earned, square = fmpqs(points.T), fmpqs(payoffs.T), 0
        for subset in map(list, combinations(range(outcomes), size)):
            if (basis := matrix(columns[subset])).det():
                forms = array(basis.solve(matrix(earned[subset])))
                square = max(square, *(forms**2).sum(axis=0))
    return sqrt(float(square)) if square < 10**300 else inf


def hoffman_squared(diagram: LaguerreDiagram) -> Fraction:
    """M_P² of Lemma 7.11, as corrected by E33.

    If the cell P(l) is not empty and pow_l(X) ≤ pow_k(X) + θ for all k, then d(X, P(l)) ≤ M_P θ.

    >>> print(hoffman_squared(LaguerreDiagram([[0], [2]])))
    1/16
    """
    sites, size = fmpqs(diagram.sites.exact), diagram.dimension
    heights = fmpqs(diagram.powers([0] * size))
    constants = [Fraction()]
    for site, height in zip(sites, heights, strict=True):
        rows = 2 * (sites - site)
        cell = Program([0] * size, (rows, heights - height), free=range(size))
        if not isinstance(cell.solve(), Infeasible):
            constants.append(_hoffman(rows @ rows.T, len(rows)))
    return max(constants)


def complex_hoffman_squared(cells: ResponseComplex) -> Fraction:
    """M_P² within the flag polytope: d(μ, cell l) ≤ M_P (V(μ) − ⟨λ_l, μ⟩) for each flag (E37)."""
    flags = cells.flags
    forms, metric = fmpqs(cells.floors.exact[:, flags.pivots]), _metric(flags)
    walls, pairs = fmpqs(flags.facets()[0]), cells.neighbours()
    constants = []
    for cell, form in enumerate(forms):
        around = [a + b - cell for a, b in pairs if cell in (a, b)]
        rows = np.concatenate([forms[around] - form, walls])
        constants.append(_hoffman(rows @ metric @ rows.T, len(around)))
    return max(constants)


def _metric(flags: Flags) -> Fmpqs:
    """M such that a form h in coordinates has squared slope hᵀMh along the flag polytope."""
    steps = matrix(fmpqs(np.diff(np.eye(len(flags.basis), dtype=int))))
    edges = matrix(flags.signal_matrix[:, flags.pivots]) * steps
    return array(steps * (edges.transpose() * edges).inv() * steps.transpose())


def _hoffman(gram: Fmpqs, violated: int) -> Fraction:
    """max bᵀG⁻¹b over independent sets of rows, where b marks the first `violated` rows.

    X − Π(X) is a non-negative combination of independent tight rows, and Cauchy-Schwarz does the
    rest. The quantity grows with the set, so the largest sets are enough.
    """
    size = matrix(gram).rank()
    if comb(len(gram), size) > MAX_BASES:
        raise LimitError(
            f"a cell has {len(gram)} constraints of rank {size}, so over {MAX_BASES:,} subsets "
            "to examine; use fewer cells or dimensions"
        )
    marks, values = fmpqs(np.arange(len(gram))[:, None] < violated), [fmpqs([0])[0]]
    for subset in map(list, combinations(range(len(gram)), size) if size else ()):
        if (block := matrix(gram[np.ix_(subset, subset)])).det():
            b = matrix(marks[subset])
            values.append((b.transpose() * block.solve(b))[0, 0])
    return Fraction(fractions([max(values)])[0])
