"""Probability measures with finitely many atoms in R^d (chapter 9)."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verigame.errors import InputError
from verigame.model.laws import Law
from verigame.model.numbers import Entries, Exact, Number, Rationals, rational
from verigame.printing import Printable, brief


def points(values: Entries, name: str) -> Exact:
    """An N x d array of points. A flat list holds points of the line."""
    array = Rationals(values, name, [1, 2]).exact
    return array.reshape(len(array), -1)


def pairs(first: Exact, second: Exact) -> Exact:
    """The concatenations (a, b) of a point of each list, with b varying faster."""
    return np.hstack([first.repeat(len(second), axis=0), np.tile(second, (len(first), 1))])


def proportion(t: Number) -> Fraction:
    """The parameter t of an interpolation, which must lie in [0, 1]."""
    if not 0 <= (share := rational(t, "t")) <= 1:
        raise InputError(f"t is {brief(t)}; give a number from 0 to 1")
    return share


@dataclass(frozen=True, init=False)
class Measure(Printable):
    """Σ_a weights[a] δ_{atoms[a]}, uniform by default.

    Equal atoms are merged, those of weight 0 dropped and the rest sorted, so equal measures are ==.

    >>> print(Measure([2, 0, 2]))
    1/3 δ(0) + 2/3 δ(2)
    """

    atoms: Rationals
    weights: Law

    def __init__(self, atoms: Entries, weights: Entries | None = None) -> None:
        places = points(atoms, "atoms")
        law = Law.uniform(len(places)) if weights is None else Law(weights, "weights")
        if len(law) != len(places):
            raise InputError(
                f"there are {len(places)} atoms and {len(law)} weights; give one weight per atom"
            )
        mass: dict[tuple[Fraction, ...], Fraction] = defaultdict(Fraction)
        for atom, weight in zip(places, law, strict=True):
            mass[tuple(atom)] += weight
        support = sorted(atom for atom in mass if mass[atom])
        vars(self).update(atoms=Rationals(support), weights=Law([mass[a] for a in support]))

    @property
    def dimension(self) -> int:
        return self.atoms.shape[1]

    @property
    def mean(self) -> Exact:
        return np.asarray(self.weights.exact @ self.atoms.exact)

    def product(self, other: "Measure") -> "Measure":
        """μ ⊗ ν, on concatenated coordinates."""
        weights = np.outer(self.weights.exact, other.weights.exact).ravel()
        return Measure(pairs(self.atoms.exact, other.atoms.exact), weights)

    def mixture(self, other: "Measure", t: Number) -> "Measure":
        """(1 − t)μ + tν."""
        share = proportion(t)
        weights = [*(1 - share) * self.weights.exact, *share * other.weights.exact]
        return Measure([*self.atoms, *other.atoms], weights)

    def __str__(self) -> str:
        atoms = (", ".join(map(str, atom)) for atom in self.atoms)
        return " + ".join(f"{w} δ({atom})" for w, atom in zip(self.weights, atoms, strict=True))
