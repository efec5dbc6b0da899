"""Passes over a long log in blocks of rows, so that temporary arrays stay in the cache."""

from collections.abc import Callable, Iterable

import numpy as np

from verigame.model.numbers import Floats, Integers

ROWS = 2**15


def blocks(size: int) -> list[slice]:
    return [slice(start, start + ROWS) for start in range(0, size, ROWS)]


def sums_by(
    codes: Integers, count: int, terms: Callable[[slice], Iterable[Floats | float]]
) -> list[Floats]:
    """For each vector of terms, its sums by code. `terms(block)` gives a block of each vector."""
    sums: list[Floats] = []
    for block in blocks(len(codes)):
        for k, own in enumerate(terms(block)):
            if k == len(sums):
                sums.append(np.zeros(count))
            np.add.at(sums[k], codes[block], own)
    return sums
