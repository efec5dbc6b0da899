"""What signals reveal: the polytope of flags, its fibres, and the evaluations defined on them."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from verigame.errors import InputError
from verigame.exact.deadline import NEVER, Deadline
from verigame.exact.lp import Constraints, Infeasible, Program
from verigame.exact.matrices import Fmpqs, array, fmpqs, fractions, matrix, row_basis
from verigame.exact.polytopes import Point, Polytope, project
from verigame.model.games import Game, require_game
from verigame.model.laws import Flag, Law, law_on
from verigame.model.numbers import Entries, Exact, Rationals
from verigame.printing import Printable


@dataclass(frozen=True)
class BestResponse(Printable):
    """V(μ) = `value`, with a proof of each inequality.

    `outcome` has flag μ and no row earns more than `value` against it. `floor` is a linear
    function of y that depends on s(y) alone, lies below ρ(strategy, y), and equals `value` at μ.
    """

    value: Fraction
    strategy: Law
    outcome: Law
    floor: Rationals

    def __str__(self) -> str:
        return f"{self.strategy} guarantees {self.value}, and no more is possible on {self.outcome}"


class Flags:
    """The polytope F = s(Δ(J)) of the flags that Nature can produce in `game`.

    A flag is an I x S array. F has a lower dimension, so the work is done in coordinates
    z = `basis` · y, which sum to 1: two laws have the same flag exactly when they have the same z.

    >>> dark = Flags(Game([[1, -1], [-1, 1]], [["c", "c"], ["c", "c"]]))
    >>> print(dark.dimension, dark.worst_case([1, 0], [[1], [1]]), dark.best([[1], [1]]).strategy)
    0 -1 (1/2, 1/2)
    """

    def __init__(self, game: Game) -> None:
        require_game(game)
        self.game = game

    @cached_property
    def signal_matrix(self) -> Fmpqs:
        """The map s, with a row for each (action, signal) and a column for each outcome."""
        laws = fmpqs(self.game.signal_laws.exact)
        return laws.transpose(0, 2, 1).reshape(-1, self.game.outcomes)

    @cached_property
    def basis(self) -> Fmpqs:
        """Independent rows, in reduced echelon form, that span what the signals reveal of y."""
        if self.game.signals is None:
            return fmpqs(np.eye(self.game.outcomes, dtype=int))
        return row_basis(self.signal_matrix)

    @cached_property
    def pivots(self) -> list[int]:
        """Outcomes whose flags are an affine basis of F: a flag is Σ_k z_k s(pivots[k])."""
        return [int(row.nonzero()[0][0]) for row in self.basis]

    @property
    def dimension(self) -> int:
        return len(self.basis) - 1

    @property
    def revealing(self) -> bool:
        """Whether the flag determines Nature's law."""
        return len(self.basis) == self.game.outcomes

    @cached_property
    def payoffs(self) -> Fmpqs:
        """The I x J payoffs, which an evaluation needs to be scalar."""
        if self.game.dimension != 1:
            raise InputError(
                f"payoffs have {self.game.dimension} coordinates; ranking actions needs scalars"
            )
        return fmpqs(self.game.vectors[..., 0])

    def facets(self, deadline: Deadline = NEVER) -> Constraints:
        """Inequalities that, with Σ z = 1, describe F in coordinates."""
        polar = Polytope.space(len(self.basis))
        rays = polar.intersect((-self.basis.T, [0] * self.game.outcomes), deadline=deadline).rays
        return -np.array(rays, object), [0] * len(rays)

    def polytope(self, deadline: Deadline = NEVER, extra: int = 0) -> Polytope:
        """F in coordinates, times `extra` further coordinates that are free."""
        size = len(self.basis)
        normals, offsets = self.facets(deadline)
        walls = np.insert(fmpqs(normals), [size] * extra, 0, axis=1), offsets
        total = [[1] * size + [0] * extra], [1]
        return Polytope.space(size + extra).intersect(walls, total, deadline)

    @cached_property
    def vertices(self) -> list[Flag]:
        """The extreme flags."""
        return [self.at(z) for z in extreme_points(self.basis.T)]

    def at(self, coordinates: Entries) -> Flag:
        """The flag with these coordinates."""
        flat = self.signal_matrix[:, self.pivots] @ fmpqs(coordinates)
        return Flag(fractions(flat).reshape(self.game.actions, -1))

    def __contains__(self, flag: Entries) -> bool:
        return self._outcome(flag) is not None

    def coordinates(self, flag: Entries) -> Fmpqs:
        """The coordinates z of a flag. It refuses a flag outside F."""
        if (y := self._outcome(flag)) is None:
            raise InputError("no law of Nature has this flag; take its projection with `nearest`")
        return np.asarray(self.basis @ fmpqs(y))

    def nearest(self, point: Entries) -> Flag:
        """The Euclidean projection on F of any I x S array, such as an estimate of a flag."""
        span = matrix(self.signal_matrix[:, self.pivots])
        inverse = (span.transpose() * span).solve(span.transpose())
        normals, offsets = self.facets()
        off_span = array(span * inverse) - np.eye(span.nrows(), dtype=object)
        equalities = [*off_span, array(inverse).sum(axis=0)], [0] * len(off_span) + [1]
        flat = project(self._flat(point), (fmpqs(normals) @ array(inverse), offsets), equalities)
        return Flag(flat.reshape(self.game.actions, -1))

    def fibre(self, flag: Entries) -> list[Law]:
        """The vertices of s⁻¹(μ), the laws of Nature that have this flag."""
        laws, same = Polytope.simplex(self.game.outcomes), (self.basis, self.coordinates(flag))
        return list(map(Law, laws.intersect(equalities=same).vertices))

    def compatible(self, x: Entries, flag: Entries) -> list[Point]:
        """The vertices of P(x,μ) = {ρ(x,y) : s(y) = μ}, for scalar or vector payoffs."""
        return extreme_points([np.ravel(self.game.payoff(x, y)) for y in self.fibre(flag)])  # type: ignore[arg-type]

    def worst_case(self, x: Entries, flag: Entries) -> Fraction:
        """W(x,μ) = min P(x,μ)."""
        return self._on_fibre(x, flag).minimum().value

    def optimistic(self, x: Entries, flag: Entries) -> Fraction:
        """O(x,μ) = max P(x,μ)."""
        return self._on_fibre(x, flag).maximum().value

    def best(self, flag: Entries) -> BestResponse:
        """V(μ) = max_x W(x,μ), and an x that attains it."""
        return self.best_at(self.coordinates(flag))

    def best_at(self, coordinates: Entries, deadline: Deadline = NEVER) -> BestResponse:
        """`best` in coordinates. V is the least max_i ρ(i,y) on the fibre, and x is the dual."""
        rows, columns = self.payoffs.shape
        least = Program(
            [0] * columns + [1],
            (np.insert(self.payoffs, columns, -1, axis=1), [0] * rows),
            (np.insert(self.basis, columns, 0, axis=1), coordinates),
            free=[columns],
        ).minimum(deadline)
        floor = Rationals(fractions(fmpqs(least.equality_duals) @ self.basis))
        return BestResponse(least.value, Law(-least.duals), Law(least.point[:-1]), floor)

    def lift(self, floors: Entries, weights: Entries | None = None) -> Exact:
        """For each row g of `floors`, an I x S form λ with ⟨λ, s(y)⟩ = ⟨g, y⟩ for all y.

        Many forms agree on F, but their importance-weighted estimates differ in variance. This
        one is linear in g and minimises Σ_i ‖λ(i,·) − its mean‖² / weights[i], over the signals
        that i can send. The constant that remains is shared among the informative actions in
        proportion to their weights (equal by default). So λ is 0 on the actions that reveal
        nothing, unless all are such, and on those of weight 0.
        """
        actions, outcomes = self.game.actions, self.game.outcomes
        laws = self.signal_matrix.reshape(actions, -1, outcomes)
        share = fmpqs([1] * actions if weights is None else self._mixed_action(weights))
        if (informative := (laws != laws[..., :1]).any(axis=(1, 2)) & (share > 0)).any():
            share = np.where(informative, share, 0 * share)
        sent = (laws != 0).any(axis=2, keepdims=True).astype(int).astype(object)
        centred = share[:, None, None] * (laws - sent / fmpqs(sent.sum(axis=1, keepdims=True)))
        constant = share[:, None, None] * sent / share.sum()
        spanning = matrix(np.concatenate([centred, constant], axis=2).reshape(-1, outcomes + 1))
        # The optimality conditions: λ = centred·w + constant·b, with Σ w = 0.
        system = array(matrix(self.signal_matrix.T) * spanning)
        goals = fmpqs(floors).reshape(-1, outcomes)
        table = np.vstack([np.hstack([system, goals.T]), [1] * outcomes + [0] * (len(goals) + 1)])
        solution = np.zeros((outcomes + 1, len(goals)), object)
        for row in row_basis(table):
            if (pivot := row.nonzero()[0][0]) > outcomes:
                raise InputError(
                    "the signals of these actions do not determine the form; weigh more actions"
                )
            solution[pivot] = row[outcomes + 1 :]
        return fractions(array(spanning * matrix(solution)).T).reshape(len(goals), actions, -1)

    def _mixed_action(self, x: Entries) -> Exact:
        return law_on(self.game.actions, "actions", x, "x").exact

    def _flat(self, point: Entries) -> Exact:
        entries, shape = Rationals(point, "the flag"), self.game.signal_laws.shape[::2]
        if entries.shape != shape:
            raise InputError(f"the flag has shape {entries.shape}; give {shape}, actions x signals")
        return entries.exact.ravel()

    def _outcome(self, flag: Entries) -> Exact | None:
        """A law of Nature with this flag, or None if there is none."""
        rows = [*self.signal_matrix, [1] * self.game.outcomes]
        found = Program([0] * self.game.outcomes, equalities=(rows, [*self._flat(flag), 1])).solve()
        return None if isinstance(found, Infeasible) else found.point

    def _on_fibre(self, x: Entries, flag: Entries) -> Program:
        earned = fmpqs(self._mixed_action(x)) @ self.payoffs
        return Program(earned, equalities=(self.basis, self.coordinates(flag)))


def extreme_points(points: Entries) -> list[Point]:
    """The distinct points that are not mixtures of the others, in the order given."""
    distinct = list(dict.fromkeys(map(tuple, fractions(fmpqs(points)))))
    lifted = np.array([(*point, 1) for point in distinct], object)

    def extreme(k: int) -> bool:
        own_weight = [int(k == other) for other in range(len(lifted))]
        return Program(own_weight, equalities=(lifted.T, lifted[k])).minimum().value > 0

    return [point for k, point in enumerate(distinct) if extreme(k)]
