"""Exact optimal transport between measures with finitely many atoms (sections 9.1 and 9.2)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verigame.errors import InputError, LimitError
from verigame.exact.deadline import NEVER, Deadline
from verigame.exact.lp import Program
from verigame.exact.matrices import Fmpqs, fmpqs, fractions
from verigame.model.laws import Law
from verigame.model.measures import Measure, points, proportion
from verigame.model.numbers import Entries, Exact, Number, Rationals
from verigame.printing import Printable

MAX_ATOMS = 300
"""The most atoms that two measures may have between them."""
NEW_ROUTES = 3
"""Each round adds so many of the cheapest routes of each atom, which keeps the programs small."""


@dataclass(frozen=True)
class Transport(Printable):
    """An optimal `plan` γ, and the potentials that prove it so (Proposition 9.2).

    φ_a + ψ_b ≤ c_ab for all a and b, and `cost` = Σ γ_ab c_ab = ∫φ dμ + ∫ψ dν.
    """

    cost: Fraction
    plan: Rationals
    phi: Rationals
    psi: Rationals

    def __str__(self) -> str:
        moves = (f"{mass} from {a} to {b}" for (a, b), mass in np.ndenumerate(self.plan) if mass)
        return f"cost {self.cost}, moving {', '.join(moves)}"


def transport(
    source: Entries, target: Entries, costs: Entries, *, time_limit: float | None = None
) -> Transport:
    """The plan γ with the marginals `source` and `target` that minimises Σ γ_ab `costs`[a,b].

    Raises `OutOfTime` after `time_limit` seconds.

    >>> print(transport(["1/4", "3/4"], ["1/2", "1/2"], [[3, 1], [2, 5]]))
    cost 5/2, moving 1/4 from 0 to 1, 1/2 from 1 to 0, 1/4 from 1 to 1
    """
    deadline, mu, nu = Deadline(time_limit), Law(source, "source"), Law(target, "target")
    _within_limit(len(mu) + len(nu))
    if (given := Rationals(costs, "costs", [2])).shape != (len(mu), len(nu)):
        raise InputError(f"costs has shape {given.shape}; give {len(mu)} rows of {len(nu)} costs")
    return _cheapest(mu, nu, fmpqs(given.exact), deadline)


def _cheapest(mu: Law, nu: Law, costs: Fmpqs, deadline: Deadline = NEVER) -> Transport:
    """Column generation: solve on a few routes (a, b), then add those with c_ab < φ_a + ψ_b."""
    rows, columns = costs.shape
    # The north-west corner rule gives routes that carry a first plan.
    left, right = np.cumsum(mu.exact), np.cumsum(nu.exact)
    levels = np.concatenate([left, right])
    routes = np.zeros(costs.shape, bool)
    routes[np.searchsorted(left, levels), np.searchsorted(right, levels)] = True
    reduced, ends = costs, np.eye(rows + columns, dtype=int)
    while True:
        routes[np.arange(rows)[:, None], reduced.argsort(axis=1)[:, :NEW_ROUTES]] = True
        routes[reduced.argsort(axis=0)[:NEW_ROUTES], np.arange(columns)] = True
        a, b = routes.nonzero()
        marginals = ends[:, a] + ends[:, rows + b], [*mu, *nu]
        best = Program(costs[a, b], equalities=marginals).minimum(deadline)
        phi, psi = np.split(best.equality_duals, [rows])
        reduced = costs - fmpqs(phi)[:, None] - fmpqs(psi)
        if reduced.min() >= 0:
            plan = np.zeros(costs.shape, object)
            plan[a, b] = best.point
            return Transport(best.value, *map(Rationals, (plan, phi - phi[0], psi + phi[0])))


def _within_limit(atoms: int) -> None:
    if atoms > MAX_ATOMS:
        raise LimitError(f"there are {atoms} atoms in all; the limit is {MAX_ATOMS}, so merge some")


def squared_distances(first: Entries, second: Entries) -> Fmpqs:
    """‖a − b‖² for each point a of the first list and b of the second."""
    a, b = fmpqs(first), fmpqs(second)
    if a.shape[1] != b.shape[1]:
        raise InputError(f"points have {a.shape[1]} and {b.shape[1]} coordinates; use one space")
    return np.asarray((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T)


@dataclass(frozen=True)
class Coupling(Transport):
    """An optimal transport from `source` to `target` for the cost ‖a − b‖²: `cost` is W₂²."""

    source: Measure
    target: Measure

    def potential(self, places: Entries) -> Exact:
        """φ at any points, as min_b ‖z − b‖² − ψ_b."""
        costs = squared_distances(points(places, "places"), self.target.atoms)
        return fractions((costs - fmpqs(self.psi)).min(axis=1))

    @property
    def fields(self) -> tuple[Exact, Exact]:
        """p(a) = a − E[b | a] and q(b) = E[a | b] − b, with a row per atom (Lemma 9.12)."""
        a, b, plan = self.source.atoms.exact, self.target.atoms.exact, self.plan.exact
        return a - plan @ b / plan.sum(axis=1)[:, None], plan.T @ a / plan.sum(axis=0)[:, None] - b

    def interpolate(self, t: Number) -> Measure:
        """The displacement interpolation: mass γ_ab at (1 − t)a + tb (Definition 9.25)."""
        share, (a, b) = proportion(t), self.plan.exact.nonzero()
        atoms = (1 - share) * self.source.atoms[a] + share * self.target.atoms[b]
        return Measure(atoms, self.plan[a, b])


def w2_squared(source: Measure, target: Measure, *, time_limit: float | None = None) -> Coupling:
    """W₂²(μ,ν) = min Σ γ_ab ‖a − b‖², from μ = `source` to ν = `target`, within `time_limit`.

    The result holds a plan and potentials (Proposition 9.2). Neither need be unique.

    >>> best = w2_squared(Measure([0, 1]), Measure([2, 4]))
    >>> print(best.cost, "through", best.interpolate("1/3"))
    13/2 through 1/2 δ(2/3) + 1/2 δ(2)
    """
    deadline, costs = Deadline(time_limit), _costs(source, target)
    best = _cheapest(source.weights, target.weights, costs, deadline)
    return Coupling(**vars(best), source=source, target=target)


def w1(
    source: Measure, target: Measure, *, time_limit: float | None = None
) -> tuple[Fraction, Fraction]:
    """Rationals below and above W₁(μ,ν) = min Σ γ_ab ‖a − b‖, within a ratio of 1 + 2⁻⁶⁴.

    They are equal if every distance is rational, as on the line. `source`, `target` and
    `time_limit` are as in `w2_squared`.

    >>> print(*w1(Measure([0, 1]), Measure([2, 4])))
    5/2 5/2
    """
    deadline = Deadline(time_limit)
    below, above = np.vectorize(_root, [object, object])(fractions(_costs(source, target)))
    best = _cheapest(source.weights, target.weights, fmpqs(below), deadline)
    return best.cost, (best.plan.exact * above).sum()


def _costs(source: Measure, target: Measure) -> Fmpqs:
    if not (isinstance(source, Measure) and isinstance(target, Measure)):
        raise InputError("a distance is between two measures; give Measure(atoms, weights) twice")
    _within_limit(len(source.atoms) + len(target.atoms))
    return squared_distances(source.atoms, target.atoms)


def _root(square: Fraction) -> tuple[Fraction, Fraction]:
    """Rationals below and above √square, within a ratio of 1 + 2⁻⁶⁴, and equal if they can be."""
    scale, scaled = square.denominator << 64, square.numerator * square.denominator << 128
    root = math.isqrt(scaled)
    return Fraction(root, scale), Fraction(root + (root * root < scaled), scale)
