"""Laguerre diagrams: each point belongs to the sites of least power.

The three formulas take arrays of any numbers, symbols included; the class validates and is exact.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from verigame.errors import InputError
from verigame.model.numbers import Entries, Exact, Number, Rationals, rational
from verigame.printing import Printable


def powers(sites: Exact, weights: Exact, point: Exact) -> Exact:
    """pow_l(X) = ‖X − μ(l)‖² − ω(l) for each site l."""
    return np.asarray(((point - sites) ** 2).sum(axis=1) - weights)


def rescale(sites: Exact, weights: Exact, gamma: Any) -> tuple[Exact, Exact]:
    """Sites γμ and weights γω + (γ² − γ)‖μ‖²: every difference of powers is multiplied by γ."""
    return gamma * sites, gamma * weights + (gamma**2 - gamma) * (sites**2).sum(axis=1)


def from_signs(normals: Exact, offsets: Exact, signs: Exact) -> tuple[Exact, Exact]:
    """Sites μ = Σσ_t c_t / T and weights ‖μ‖² − 2Σσ_t b_t / T: formula (7.3), corrected (E31)."""
    sites = signs @ normals / len(offsets)
    return sites, (sites**2).sum(axis=1) - 2 * (signs @ offsets) / len(offsets)


@dataclass(frozen=True, init=False)
class LaguerreDiagram(Printable):
    """L `sites` μ(l) in R^d with `weights` ω(l). Zero weights, the default, give Voronoi cells.

    The cell of site l is where the power pow_l(X) = ‖X − μ(l)‖² − ω(l) is least (section 7.1).

    >>> LaguerreDiagram([[0], [1]], weights=[0, -1]).cells([0.75])
    (0,)
    """

    sites: Rationals
    weights: Rationals

    def __init__(self, sites: Entries, weights: Entries | None = None) -> None:
        mu = Rationals(sites, "sites", [2])
        omega = Rationals([0] * len(mu) if weights is None else weights, "weights", [1])
        if len(mu) != len(omega):
            raise InputError(
                f"there are {len(mu)} sites and {len(omega)} weights; give one weight per site"
            )
        vars(self).update(sites=mu, weights=omega)

    @classmethod
    def from_hyperplanes(cls, normals: Entries, offsets: Entries, signs: Entries) -> Self:
        """The diagram of the arrangement of hyperplanes ⟨X, c_t⟩ = b_t (Proposition 7.10).

        `signs` has a row for each cell: signs[l][t] = ±1 is the sign of ⟨X, c_t⟩ − b_t inside it.
        """
        c, b = Rationals(normals, "normals", [2]), Rationals(offsets, "offsets", [1])
        sigma = Rationals(signs, "signs", [2])
        if not len(c) == len(b) == sigma.shape[1] or np.any(abs(sigma.exact) != 1):
            raise InputError(
                f"there are {len(c)} normals; give each one offset, "
                "and one sign, 1 or -1, in each row of signs"
            )
        return cls(*from_signs(c.exact, b.exact, sigma.exact))

    @property
    def dimension(self) -> int:
        return self.sites.shape[1]

    def __len__(self) -> int:
        return len(self.sites)

    def powers(self, point: Entries) -> Exact:
        """pow_l(X) = ‖X − μ(l)‖² − ω(l) for each site l."""
        x = Rationals(point, "the point").exact.reshape(-1)
        if len(x) != self.dimension:
            raise InputError(f"the point has {len(x)} coordinates; give {self.dimension}")
        return powers(self.sites.exact, self.weights.exact, x)

    def cells(self, point: Entries) -> tuple[int, ...]:
        """The closed cells that hold the point: the sites of least power."""
        values = self.powers(point)
        return tuple(map(int, np.flatnonzero(values == values.min())))

    def rescaled(self, gamma: Number) -> Self:
        """The same cells with sites γμ, for γ > 0 (section 7.1, corrected by E36)."""
        if (factor := rational(gamma, "gamma")) <= 0:
            raise InputError(f"gamma is {factor}; give a positive number")
        return type(self)(*rescale(self.sites.exact, self.weights.exact, factor))
