"""Internal regret along the edges of a graph (Lemma 5.10), without a full table of regrets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import InputError, whole
from verigame.guarantees.conditions import balance, pythagoras
from verigame.guarantees.deviations import GraphRegret
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.graphs import Graph as Graph  # `verigame.strategies` exports it from here.
from verigame.model.numbers import Integers
from verigame.numerics import Array, like
from verigame.numerics.invariant_laws import banded_law


@compiled
@dataclass(frozen=True)
class GraphRegretMatchingState:
    """Each edge has a cumulative regret. Those that leave l are `starts[l]` to `starts[l + 1]`.

    Take the edges of positive regret as a Markov chain. The invariant law of any of its closed
    classes will do, so a stage searches from the last class to a new one and touches no other site.
    The class is `support[:size[0]]`. `rank`, `walk`, `band` and `law` are work space.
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
            self.x[self.support[i]] = like(self.x[0], 0)
        size = self.size[0] = self.find_closed_class()
        if size == 1:
            self.x[self.support[0]] += 1
        else:
            law = banded_law(self.band, self.copy_rates(size), self.law[:size])
            for i in range(size):
                self.x[self.support[i]] = law[i]
        for i in range(size):
            self.rank[self.support[i]] = -1
        return self.x

    def find_closed_class(self) -> int:
        """Put in `support`, sorted, the first component that Tarjan's search completes.

        No edge of positive regret leaves that component. Returns its size. `rank` then gives each
        site's place in `support`, and −1 for the other sites.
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

    def copy_rates(self, size: int) -> int:
        """Copy the positive regrets within `support` to `band`, and return the bandwidth."""
        middle, width = self.band.shape[1] // 2, 0
        for i in range(size):
            for d in range(max(-i, -middle), min(size - i, middle + 1)):
                self.band[i, middle + d] = like(self.x[0], 0)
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


@dataclass(frozen=True)
class GraphRegretMatching(Strategy[Payoffs]):
    """Play an invariant law of the positive regrets R̄′ along the edges of `graph` (Lemma 5.10).

    On every path ‖R̄′⁺‖² ≤ Σ‖R′_m‖²/n² ≤ VΔ²/n, where V is the degree and Δ bounds the change of
    payoff along an edge. The guarantee takes the range of the payoffs for Δ. With `sampled`, the
    bound holds in mean square. Play begins at the site `first`. A stage is quickest when every
    edge joins two sites whose numbers are close.

    >>> GraphRegretMatching(Graph(2, [(0, 1)])).guarantee.bound(100, vg.Setting(actions=2))
    0.1
    """

    graph: Graph
    sampled: bool = False
    first: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.graph, Graph):
            raise InputError(f"graph is a {type(self.graph).__name__}; give Graph(size, edges)")
        if whole(self.first, "first", 0) >= self.graph.size:
            raise InputError(f"first is {self.first}; give a site below {self.graph.size}")

    def state(self, setting: Setting) -> GraphRegretMatchingState:
        size, (sources, targets) = self.graph.size, self.graph.ends
        if setting.actions != size:
            raise InputError(f"the graph has {size} sites; give it {size} actions")
        width = int(abs(sources - targets).max(initial=0))
        return GraphRegretMatchingState(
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
