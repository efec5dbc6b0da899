"""Congestion games: a continuum of users, of mass 1, crosses a network (section 4.3)."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from verigame.errors import InputError, LimitError
from verigame.model.laws import law_on
from verigame.model.numbers import Entries, Exact, Rationals
from verigame.printing import Printable

Edge: TypeAlias = tuple[Hashable, Hashable, Entries]
"""(from, to, (c_0, c_1, …)): an edge that carries the load f costs Σ c_d f^d."""

MAX_PATHS = 2000
MAX_STEPS = 10**6
"""The search for paths gives up after this many steps."""


@dataclass(frozen=True, init=False)
class Network(Printable):
    """Directed edges with polynomial costs. A flow is a law on `paths`, each a tuple of edges.

    >>> pigou = Network([("o", "d", [1]), ("o", "d", [0, 1])], "o", "d")
    >>> print(pigou.wardrop_gap([0, 1]), pigou.wardrop_gap([0.5, 0.5]))
    0 1/4
    """

    coefficients: Rationals
    paths: tuple[tuple[int, ...], ...]

    def __init__(self, edges: Sequence[Edge], origin: Hashable, destination: Hashable) -> None:
        costs = []
        for e, edge in enumerate(edges):
            if len(edge) != 3:
                raise InputError(f"edges[{e}] is {edge!r}; give (from, to, cost coefficients)")
            costs.append(Rationals(edge[2], f"the cost of edges[{e}]", [1]).tolist())
            if min(costs[-1]) < 0:
                raise InputError(f"the cost of edges[{e}] has a negative coefficient; give ≥ 0")
        paths = tuple(_paths(edges, origin, destination))
        if not paths:
            raise InputError(f"no path leads from {origin!r} to {destination!r}; add edges")
        degree = max(map(len, costs))
        table = Rationals([cost + [0] * (degree - len(cost)) for cost in costs])
        vars(self).update(coefficients=table, paths=paths)

    def loads(self, flow: Entries) -> Exact:
        """The mass on each edge."""
        law = law_on(len(self.paths), "paths", flow, "flow")
        loads = np.full(len(self.coefficients), Fraction(0))
        for path, mass in zip(self.paths, law, strict=True):
            loads[list(path)] += mass
        return loads

    def _terms(self, flow: Entries) -> Exact:
        """The terms c_d f^d of the costs, with a row for each edge."""
        degrees = np.arange(self.coefficients.shape[1], dtype=object)
        return np.asarray(self.coefficients.exact * self.loads(flow)[:, None] ** degrees)

    def costs(self, flow: Entries) -> Exact:
        """The cost of each path."""
        edges = self._terms(flow).sum(axis=1)
        return np.array([edges[list(path)].sum() for path in self.paths])

    def mean_cost(self, flow: Entries) -> Fraction:
        return Fraction(self.loads(flow) @ self._terms(flow).sum(axis=1))

    def wardrop_gap(self, flow: Entries) -> Fraction:
        """The mean cost less that of the cheapest path. It is 0 exactly at Wardrop equilibria."""
        return self.mean_cost(flow) - Fraction(self.costs(flow).min())

    def potential(self, flow: Entries) -> Fraction:
        """Σ_e ∫₀^load cost_e, a convex function whose minimisers are the Wardrop equilibria."""
        divisors = np.arange(1, self.coefficients.shape[1] + 1, dtype=object)
        return Fraction(self.loads(flow) @ (self._terms(flow) / divisors).sum(axis=1))


def _paths(edges: Sequence[Edge], origin: Hashable, end: Hashable) -> Iterator[tuple[int, ...]]:
    """The paths without loops, in lexicographic order, by a depth-first search."""
    leaving: dict[Hashable, list[int]] = {}
    for e, edge in enumerate(edges):
        leaving.setdefault(edge[0], []).append(e)
    taken: dict[Hashable, int] = {origin: -1}  # The edge by which the path reached each node.
    choices, found = [iter(leaving.get(origin, ()))], 0
    for _ in range(MAX_STEPS):
        if not choices:
            return
        if (step := next(choices[-1], None)) is None:
            choices.pop()
            taken.popitem()
        elif (node := edges[step][1]) == end != origin:
            if (found := found + 1) > MAX_PATHS:
                break
            yield (*list(taken.values())[1:], step)
        elif node not in taken:
            taken[node] = step
            choices.append(iter(leaving.get(node, ())))
    raise LimitError(
        f"the network has over {MAX_PATHS} paths, or takes over {MAX_STEPS:,} steps to search; "
        "give fewer edges"
    )
