"""Internal regret along the edges of a graph (Lemma 5.10), at a cost that follows the edges."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import InputError, whole
from verigame.guarantees.conditions import balance, pythagoras
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import Seen
from verigame.learners.feedback import Outcome, Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Integers
from verigame.numerics import Array, normalise

HUGE = 2**60
"""An unnormalised law is rescaled before an entry passes this."""


@dataclass(frozen=True, init=False, repr=False)
class Graph:
    """Directed edges (l, k) among the sites 0, …, `size` − 1. List both ways for a two-way edge."""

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


@compiled
@dataclass(frozen=True)
class GraphMatching:
    """One cumulative regret an edge. The edges that leave l are `starts[l]` to `starts[l + 1]`.

    The law of any closed class of the positive edges is invariant. So a stage walks from the last
    support to such a class, and touches no other site.
    """

    starts: Integers
    targets: Integers
    regrets: Array
    x: Array
    support: Integers
    size: Integers
    rank: Integers
    walk: Integers
    band: Array
    law: Array
    sampled: bool

    def mix(self) -> Array:
        for i in range(self.size[0]):
            self.x[self.support[i]] -= self.x[self.support[i]]
        size = self.size[0] = self.close()
        if size == 1:
            self.x[self.support[0]] += 1
        else:
            law = banded_law(self.band, self.fill(size), self.law[:size])
            for i in range(size):
                self.x[self.support[i]] = law[i]
        for i in range(size):
            self.rank[self.support[i]] = -1
        return self.x

    def close(self) -> int:
        """Put in `support`, in order, the first component that Tarjan's search completes.

        Nothing leaves that component. `rank` then gives the places in `support`.
        """
        sites, cursor, low, parent = self.walk[0], self.walk[1], self.walk[2], self.walk[3]
        count, at, site = 0, 0, self.support[0]
        while True:
            if self.rank[site] < 0:
                sites[count], cursor[count] = site, self.starts[site]
                self.rank[site], low[count], parent[count] = count, count, at
                at, count = count, count + 1
            edge = cursor[at]
            if edge < self.starts[sites[at] + 1]:
                cursor[at] += 1
                if self.regrets[edge] > 0:
                    site = self.targets[edge]
                    if self.rank[site] >= 0:
                        low[at] = min(low[at], self.rank[site])
            elif low[at] == at:
                break
            else:
                low[parent[at]] = min(low[parent[at]], low[at])
                at = parent[at]
        for i in range(at):
            self.rank[sites[i]] = -1
        site = sites[at]
        for i in range(at, count):
            site = min(site, sites[i])
        for i in range(count - at):
            while self.rank[site] < 0:
                site += 1
            self.support[i], self.rank[site] = site, i
            site += 1
        return count - at

    def fill(self, size: int) -> int:
        """Copy the positive regrets within `support` to `band`, and return their width."""
        middle, width = self.band.shape[1] // 2, 0
        for i in range(size):
            for d in range(max(-i, -middle), min(size - i, middle + 1)):
                self.band[i, middle + d] = self.x[0]  # Zero, in this arithmetic.
            for edge in range(self.starts[self.support[i]], self.starts[self.support[i] + 1]):
                if self.regrets[edge] > 0:
                    d = self.rank[self.targets[edge]] - i
                    self.band[i, middle + d] = self.regrets[edge]
                    width = max(width, abs(d))
        return width

    def observe(self, action: int, payoffs: Array) -> None:
        for i in range(1 if self.sampled else self.size[0]):
            site = action if self.sampled else self.support[i]
            weight = 1 if self.sampled else self.x[site]
            for edge in range(self.starts[site], self.starts[site + 1]):
                self.regrets[edge] += weight * (payoffs[self.targets[edge]] - payoffs[site])


def banded_law(band: Array, width: int, x: Array) -> Array:
    """`invariant_law` for the rates A[i, i + d] = band[i, middle + d], |d| ≤ `width`.

    Elimination fills in nothing outside the band, so it takes len(x)·width² steps.
    """
    middle, last = band.shape[1] // 2, len(x) - 1
    for k in range(len(x) - 1):
        reach = min(width, len(x) - 1 - k)
        outflow = band[k, middle + 1]
        for d in range(2, reach + 1):
            outflow += band[k, middle + d]
        if outflow == 0:
            last = k
            break
        band[k, middle] = outflow
        for d in range(1, reach + 1 if k + 2 < len(x) else 0):
            share = band[k, middle + d] / outflow
            for c in range(1, reach + 1):
                band[k + c, middle + d - c] += band[k + c, middle - c] * share
    for k in range(len(x)):
        x[k] = band[0, middle] - band[0, middle] + int(k == last)
    for k in range(last - 1, -1, -1):
        for c in range(1, min(width, last - k) + 1):
            x[k] += x[k + c] * band[k + c, middle - c]
        if x[k] > HUGE * band[k, middle]:
            for i in range(last, k, -1):
                x[i] *= band[k, middle] / x[k]
            x[k] /= x[k]
        else:
            x[k] /= band[k, middle]
    return normalise(x)


@dataclass(frozen=True, kw_only=True)
class _AlongEdges(Guarantee[Seen]):
    graph: Graph

    def measure(self, history: History) -> Array:
        regret: Array = history.regrets()[:, *self.graph.ends].max(axis=1, initial=0)
        return regret


@dataclass(frozen=True)
class GraphRegret(_AlongEdges[Payoffs]):
    """max over the edges (l, k) of ((1/n) Σ x_l (U_k − U_l))⁺ ≤ bound."""

    name = "internal regret along the edges"


@dataclass(frozen=True)
class GraphCalibration(_AlongEdges[Outcome]):
    """`Calibration`, where k is only a neighbour of l (Definition 5.9)."""

    name = "calibration regret along the edges"


@dataclass(frozen=True)
class GraphRegretMatching(Strategy[Payoffs]):
    """Play an invariant law of the positive regrets R̄′ along the edges of `graph` (Lemma 5.10).

    On every path ‖R̄′⁺‖² ≤ Σ‖R′_m‖²/n² ≤ VΔ²/n, where V is the degree and Δ bounds the change of
    payoff along an edge. With `sampled`, the bound holds in mean square. Play begins at `first`.
    A stage is quickest when edges join sites of near numbers.
    """

    graph: Graph
    sampled: bool = False
    first: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.graph, Graph):
            raise InputError(f"graph is a {type(self.graph).__name__}; give Graph(size, edges)")
        if whole(self.first, "first", 0) >= self.graph.size:
            raise InputError(f"first is {self.first}; give a site below {self.graph.size}")

    def state(self, setting: Setting) -> GraphMatching:
        size, (sources, targets) = self.graph.size, self.graph.ends
        if setting.actions != size:
            raise InputError(f"the graph has {size} sites; give it {size} actions")
        width = int(abs(sources - targets).max(initial=0))
        return GraphMatching(
            starts=np.searchsorted(sources, np.arange(size + 1)),
            targets=targets.copy(),
            regrets=setting.zeros(len(targets)),
            x=setting.zeros(size),
            support=np.full(size, self.first, np.int64),
            size=np.zeros(1, np.int64),
            rank=np.full(size, -1, np.int64),
            walk=np.zeros((4, size), np.int64),
            band=setting.zeros(size, 2 * width + 1),
            law=setting.zeros(size),
            sampled=bool(self.sampled),
        )

    @property
    def guarantee(self) -> GraphRegret:
        return GraphRegret(
            self._bound,
            graph=self.graph,
            actions=self.graph.size,
            sampled=self.sampled,
            sharper=() if self.sampled else (self._squared_regret,),
            conditions=(self._invariant,),
        )

    def _bound(self, n: int, setting: Setting) -> float:
        return float(setting.span * (self.graph.degree / n) ** 0.5)

    def _squared_regret(self, history: History) -> Inequality:
        sources, targets = self.graph.ends
        gains = history.payoffs[:, targets] - history.payoffs[:, sources]
        regrets = history.weights[:, sources] * gains
        return pythagoras(history, history.mean(regrets), (regrets**2).sum(axis=1))

    def _invariant(self, history: History) -> Inequality:
        joined = np.zeros((self.graph.size,) * 2, np.int64)
        joined[*self.graph.ends] = 1
        rates = joined * np.maximum(history.regrets(before=True), 0)
        return balance(history, "Blackwell's condition ⟨R̄′⁺, next R′⟩ ≤ 0", rates)
