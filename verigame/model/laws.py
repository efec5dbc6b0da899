"""Probability laws, and flags: one law on signals for each action of the player."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from verigame.errors import InputError, whole
from verigame.model.numbers import Entries, Exact, Floats, Rationals, place
from verigame.printing import Printable, brief, in_parentheses

SLACK = Fraction(1, 10**6)
"""A law whose sum is this close to 1 is normalised."""


def laws(values: Entries, name: str, axes: int) -> Rationals:
    """An array with `axes` axes whose last axis holds laws, normalised exactly."""
    weights = Rationals(values, name, [axes]).exact
    _require_non_negative(weights, name)
    totals = weights.sum(axis=-1, keepdims=True)
    for index in np.argwhere(abs(totals - 1) > SLACK)[:1]:
        raise InputError(
            f"{place(name, index[:-1])} sums to {brief(totals[*index], str)}; "
            "a law must sum to 1 (within 1e-6), so divide by that sum"
        )
    return Rationals(weights / totals, name)


def law_on(size: int, points: str, weights: Entries, name: str) -> Law:
    """`weights` as a law on `size` points. Errors call those `points`, and the law `name`."""
    if len(law := Law(weights, name)) != size:
        raise InputError(f"{name} has {len(law)} entries; give one for each of {size} {points}")
    return law


def joint_law(joint: Entries, shape: tuple[int, ...]) -> Exact:
    """`joint` as a law on the cells of a game of this shape."""
    weights = Rationals(joint, "joint").exact
    if weights.shape != shape:
        raise InputError(f"joint has shape {weights.shape}; give {shape}, as in the game")
    _require_non_negative(weights, "joint")
    return Law(weights.ravel(), "joint").exact.reshape(shape)


def _require_non_negative(weights: Exact, name: str) -> None:
    for index in np.argwhere(weights < 0)[:1]:
        raise InputError(
            f"{place(name, index)} is {brief(weights[*index], str)}; a probability must be ≥ 0"
        )


@dataclass(frozen=True)
class _Weights(Printable):
    weights: Rationals

    @property
    def exact(self) -> Exact:
        return self.weights.exact

    @property
    def floats(self) -> Floats:
        return self.weights.floats

    def __len__(self) -> int:
        return len(self.weights)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.weights.__array__(dtype, copy)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.weights!r})"


@dataclass(frozen=True, init=False, repr=False)
class Law(_Weights):
    """A point of the simplex Δ(I): non-negative rationals that sum to 1.

    `weights` may be floats, Fractions or text such as "1/3". Errors call them by `name`.

    >>> print(Law([0.25, "3/4"]))
    (1/4, 3/4)
    """

    def __init__(self, weights: Entries, name: str = "law") -> None:
        super().__init__(laws(weights, name, axes=1))

    @classmethod
    def uniform(cls, size: int) -> Self:
        size = whole(size, "size")
        return cls([Fraction(1, size)] * size)

    def __getitem__(self, index: int) -> Fraction:
        return Fraction(self.weights[index])

    def __iter__(self) -> Iterator[Fraction]:
        return iter(self.weights)

    def __str__(self) -> str:
        return in_parentheses(self)


@dataclass(frozen=True, init=False, repr=False)
class Flag(_Weights):
    """A point μ of Δ(S)^I: μ[i] is the law of the signal when the player plays i.

    `weights` has a row for each action. Errors call it by `name`.

    >>> vg.Game([[0, 1]], [["a", "b"]]).flag([0.25, 0.75]) == Flag([[0.25, 0.75]])
    True
    """

    def __init__(self, weights: Entries, name: str = "flag") -> None:
        super().__init__(laws(weights, name, axes=2))

    @classmethod
    def repeated(cls, law: Entries, actions: int) -> Self:
        """The flag with the same law for every action, which is checked only once."""
        flag = object.__new__(cls)
        _Weights.__init__(flag, Rationals(np.tile(Law(law).exact, (actions, 1)), "flag"))
        return flag

    def __getitem__(self, action: int) -> Law:
        return Law(self.weights[action])
