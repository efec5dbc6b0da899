"""The purely informative game on a grid, and its link with a game's payoffs (chapter 9)."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from verigame.analysis.signals.flags import Flags, extreme_points
from verigame.analysis.values import Value, value
from verigame.analysis.wasserstein.transport import squared_distances
from verigame.errors import InputError, LimitError, require_instance
from verigame.exact.deadline import Deadline
from verigame.exact.lp import Optimum, Program
from verigame.exact.polytopes import Point
from verigame.model.games import Game
from verigame.model.laws import Law
from verigame.model.measures import Measure, pairs, points
from verigame.model.numbers import Entries, Exact, Rationals
from verigame.model.targets import Polyhedron, require_dimension
from verigame.printing import Printable

MAX_ROUTES = 20_000
"""The most pairs of an atom and a grid point in one projection."""


@dataclass(frozen=True)
class MeasureProjection(Printable):
    """The projection ν of θ̄ on a set of measures, with `cost` = W₂²(ν, θ̄).

    `weights` (those of ν) and `potential` are X₀ x Ξ₀ tables. The potential φ is optimal from ν to
    θ̄, and ∫φ dν is its least integral over the set. Other optimal potentials lack that property.
    """

    cost: Fraction
    measure: Measure
    weights: Rationals
    potential: Rationals

    @property
    def level(self) -> Fraction:
        """∫φ dν."""
        return Fraction((self.weights.exact * self.potential.exact).sum())

    def step(self) -> Value:
        """The x that maximises min_ξ ∫φ d(x ⊗ ξ): it meets (9.9) if that reaches `level`.

        Repeating this step need not converge on a grid. Play on `InformativeGame.excess`.
        """
        return value(self.potential)

    def __str__(self) -> str:
        return f"W₂² = {self.cost} to {self.measure}"


@dataclass(frozen=True, init=False)
class InformativeGame(Printable):
    """The players choose laws x on the points `actions` and ξ on `flags`; the outcome is x ⊗ ξ.

    A target is a `Polyhedron` on the weights of a measure at the points of `grid`.

    >>> print(InformativeGame([0, 1], [0, 1]).measure(["1/4", 0, 0, "3/4"]))
    1/4 δ(0, 0) + 3/4 δ(1, 1)
    """

    actions: Rationals
    flags: Rationals

    def __init__(self, actions: Entries, flags: Entries) -> None:
        vars(self).update(
            actions=Rationals(points(actions, "actions")), flags=Rationals(points(flags, "flags"))
        )

    @classmethod
    def of(cls, game: Game, mixes: Entries, outcomes: Entries) -> Self:
        """The grid of these mixed actions, and of what `game` reveals of these laws of Nature."""
        xs, ys = ([Law(p).exact for p in points(v, "laws")] for v in (mixes, outcomes))
        return cls(xs, ys if game.signals is None else [game.flag(y).exact.ravel() for y in ys])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.actions), len(self.flags)

    @property
    def grid(self) -> Exact:
        """The points (x, ξ), with ξ varying faster."""
        return pairs(self.actions.exact, self.flags.exact)

    def measure(self, weights: Entries) -> Measure:
        """The measure with this table of weights, such as `run.joint[r, c]`."""
        return Measure(self.grid, Rationals(weights, "weights").exact.ravel())

    def excess(self, target: Polyhedron) -> Game:
        """The game whose payoff at z is A e_z − b, for the target {ν : Aν ≤ b}.

        The target is approachable exactly when this game's negative orthant is (Theorem 9.24).
        `Blackwell` there makes ‖(Aθ̄_n − b)⁺‖ = O(1/√n), and with it W₂², by duality.
        """
        return Game((self._normals(target).T - target.offsets.exact).reshape(*self.shape, -1))

    @property
    def displacement(self) -> Game:
        """The game whose payoff is the point (x, ξ), so that θ̂_n is δ at the average payoff.

        `Blackwell` there, for the target {z : δ_z ∈ Ê}, is the strategy of Theorem 9.28.
        """
        return Game(self.grid.reshape(*self.shape, -1))

    def project(
        self, measure: Measure, target: Polyhedron, *, time_limit: float | None = None
    ) -> MeasureProjection:
        """A measure of the target nearest in W₂ to any `measure`, by one linear program."""
        deadline, normals = Deadline(time_limit), self._normals(target)
        size, atoms = target.dimension, len(measure.atoms)
        if size * atoms > MAX_ROUTES:
            raise LimitError(
                f"{atoms} atoms times {size} grid points is past the limit of {MAX_ROUTES:,}; "
                "use a coarser grid"
            )
        best = Program(
            -squared_distances(self.grid, measure.atoms).ravel(),
            (normals.repeat(atoms, axis=1), target.offsets),
            (np.tile(np.eye(atoms, dtype=int), size), measure.weights),
        ).solve(deadline)
        if not isinstance(best, Optimum):
            raise InputError("no measure on the grid lies in the target; loosen a constraint")
        weights = best.point.reshape(*self.shape, atoms).sum(axis=2)
        potential = Rationals(-(best.duals @ normals).reshape(self.shape))
        return MeasureProjection(-best.value, self.measure(weights), Rationals(weights), potential)

    def lift(self, game: Game, target: Polyhedron) -> Polyhedron:
        """ρ̃(C) = {θ : ρ(θ) ⊂ C} on this grid. It may be empty.

        The constraint ⟨q,z⟩ ≤ β becomes ∫ max ⟨q, P(x,ξ)⟩ dθ ≤ β.
        """
        require_dimension(game, target)
        flags = Flags(game)
        rows = [(_payoffs(flags, z) @ target.normals.exact.T).max(axis=0) for z in self.grid]
        return Polyhedron(np.transpose(rows), target.offsets)

    def _normals(self, target: Polyhedron) -> Exact:
        size = len(self.actions) * len(self.flags)
        if not isinstance(target, Polyhedron) or target.dimension != size:
            raise InputError(f"give a Polyhedron on the {size} weights of a measure on the grid")
        return target.normals.exact


def compatible(game: Game, measure: Measure) -> list[Point]:
    """The vertices of ρ(θ) = ∫ P(x,ξ) dθ, the payoffs of `game` compatible with θ = `measure`.

    Its atoms are pairs (x, ξ), as in `InformativeGame.of`.

    >>> dark = Game([[1, -1], [-1, 1]], [["c", "c"], ["c", "c"]])
    >>> pure = InformativeGame.of(dark, [[1, 0], [0, 1]], [[1, 0]])
    >>> sorted(int(z) for (z,) in compatible(dark, pure.measure([0.5, 0.5])))
    [-1, 1]
    """
    require_instance(measure, Measure, "measure", "a Measure(atoms, weights)")
    flags, total = Flags(game), [(Fraction(0),) * game.dimension]
    for atom, weight in zip(measure.atoms, measure.weights, strict=True):
        total = extreme_points([z + v for v in weight * _payoffs(flags, atom) for z in total])
    return total


def _payoffs(flags: Flags, atom: Exact) -> Exact:
    """The vertices of P(x,ξ), one per row."""
    game = flags.game
    x, seen = atom[: game.actions], atom[game.actions :]
    size = game.outcomes if game.signals is None else game.actions * len(game.signal_names)
    if len(seen) != size:
        raise InputError(
            f"a point has {len(atom)} coordinates; give {game.actions} for the mixed action and "
            f"{size} for what is seen, as InformativeGame.of does"
        )
    if game.signals is None:
        return np.array(game.payoff(x, seen), object).reshape(1, -1)
    return np.array(flags.compatible(x, seen.reshape(game.actions, -1)), object)
