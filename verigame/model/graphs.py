"""Directed graphs, along whose edges internal regret may be measured."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verigame.errors import InputError, whole
from verigame.model.numbers import Integers


@dataclass(frozen=True, init=False, repr=False)
class Graph:
    """Directed `edges` (l, k) among the sites 0, …, `size` − 1. List a two-way edge both ways.

    >>> Graph(3, [(0, 1), (1, 0), (1, 2)]).degree
    2
    """

    size: int
    edges: tuple[tuple[int, int], ...]

    def __init__(self, size: int, edges: Iterable[Iterable[int]]) -> None:
        size, pairs = whole(size, "size"), set()
        for edge in edges:
            ends = tuple(edge) if isinstance(edge, Iterable) else ()
            if len(ends) != 2 or max(whole(end, "an edge's end", 0) for end in ends) >= size:
                raise InputError(f"an edge is {edge!r}; give two sites from 0 to {size - 1}")
            if ends[0] != ends[1]:
                pairs.add((int(ends[0]), int(ends[1])))
        vars(self).update(size=size, edges=tuple(sorted(pairs)))

    @cached_property
    def ends(self) -> Integers:
        """Two rows: the source and the target of each edge."""
        return np.array(self.edges, np.int64).reshape(-1, 2).T.copy()

    @cached_property
    def degree(self) -> int:
        """V, the most edges that leave one site."""
        return int(np.bincount(self.ends[0], minlength=1).max())

    def __repr__(self) -> str:
        return f"Graph({self.size} sites, {len(self.edges)} edges)"
