"""Regret against a chosen family of deviations: given swaps, or the edges of a graph."""

from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from verigame.guarantees.conditions import delayed
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History
from verigame.learners.feedback import Outcome, Payoffs
from verigame.model.graphs import Graph
from verigame.model.numbers import Integers
from verigame.numerics import Array

Seen = TypeVar("Seen")


def pasts(maps: Integers, history: History) -> tuple[Integers, ...]:
    """The first three indices of `maps` at each stage: phase, last action, last best action."""
    phases, played, best = maps.shape[:3]
    leaders = history.payoffs[:, :best].argmax(axis=1)
    return np.arange(len(history)) % phases, delayed(history.actions) % played, delayed(leaders)


def deviation_gains(maps: Integers, history: History) -> Array:
    """What each deviation would have gained at each stage."""
    past, payoffs = pasts(maps, history), history.payoffs
    gains = history.setting.zeros(len(history), maps.shape[3])
    for i in range(history.setting.actions):
        instead = np.take_along_axis(payoffs, maps[..., i][past], axis=1)
        gains += history.weights[:, [i]] * (instead - payoffs[:, [i]])
    return gains


@dataclass(frozen=True)
class DeviationRegret(Guarantee[Payoffs]):
    """max_φ (1/n) Σ x_i (U_φ(i) − U_i) ≤ bound, over the deviations φ = `maps[*past, d]`.

    The three indices of the past are those of `pasts`. An axis of length 1 ignores its index.
    """

    maps: Integers = field(kw_only=True, compare=False, repr=False)
    name = "deviation regret"

    def measure(self, history: History) -> Array:
        regret: Array = history.mean(deviation_gains(self.maps, history)).max(axis=1)
        return regret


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
