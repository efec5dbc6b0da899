"""Reductions: another game on the same actions, whose target stands for the original aim."""

import math
from fractions import Fraction

import numpy as np

from verigame.errors import InputError
from verigame.model.games import Game
from verigame.model.numbers import Entries, Exact, Rationals, place
from verigame.model.targets import Orthant, Polyhedron, require_dimension, require_target


def positive_table(values: Entries, name: str, shape: tuple[int, ...]) -> Exact:
    """`values` as an exact array of this shape, all of whose entries must be above 0."""
    table = Rationals(values, name).exact
    if table.shape != shape:
        raise InputError(f"{name} has shape {table.shape}; give shape {shape}, to fit the game")
    for index in np.argwhere(table <= 0)[:1]:
        raise InputError(f"{place(name, index)} is {table[*index]}; give a number above 0")
    return table


def _constraints(game: Game, target: Polyhedron) -> tuple[Exact, Exact]:
    require_target(target, Polyhedron)
    require_dimension(game, target)
    return target.normals.exact, target.offsets.exact


def excesses(game: Game, target: Polyhedron) -> tuple[Game, Polyhedron]:
    """Payoffs ⟨ρ, a_t⟩ − b_t and the negative orthant: remark (d) of section 5.3."""
    normals, offsets = _constraints(game, target)
    return Game(game.vectors @ normals.T - offsets), Orthant(len(offsets))


def epigraph(game: Game) -> tuple[Game, Polyhedron]:
    """Payoffs (e_j, ρ(i,j)) and {(y, z) : z ≥ max_i ρ(i,y)} (Proposition 5.1).

    The external regret is at most the distance to that set times √(1 + max_i ‖ρ(i,·)‖²).
    """
    if not game.scalar:
        raise InputError("regret needs scalar payoffs; give an I x J game")
    columns = np.tile(np.eye(game.outcomes, dtype=object), (game.actions, 1, 1))
    normals = np.column_stack([game.payoffs.exact, [-1] * game.actions])
    return Game(np.dstack([columns, game.vectors])), Polyhedron(normals, [0] * game.actions)


def duration_lift(game: Game, target: Polyhedron, durations: Entries) -> tuple[Game, Polyhedron]:
    """Payoffs (τρ, τ) and {(R, t) : R/t ∈ target, min τ ≤ t ≤ max τ} (Lemma 2.13)."""
    normals, offsets = _constraints(game, target)
    tau = positive_table(durations, "durations", (game.actions, game.outcomes))[..., None]
    time = np.eye(game.dimension + 1, dtype=object)[-1]
    cone = np.vstack([np.column_stack([normals, -offsets]), time, -time])
    lifted = Polyhedron(cone, [*0 * offsets, tau.max(), -tau.min()])
    return Game(np.dstack([tau * game.vectors, tau])), lifted


def weighted(game: Game, target: Polyhedron, weights: Entries) -> tuple[Game, Polyhedron]:
    """Coordinate k stretched by √w_k, so that distances are those of L²(w) (Theorem 2.9).

    A root that is not rational is rounded, to 60 bits. The target stretches with the payoffs, so
    that changes neither whether it is approachable nor whether a point lies in it.
    """
    normals, offsets = _constraints(game, target)
    roots = [
        Fraction(math.isqrt(w.numerator * w.denominator << 120), w.denominator << 60)
        for w in positive_table(weights, "weights", (game.dimension,))
    ]
    return Game(game.vectors * roots), Polyhedron(normals / roots, offsets)
