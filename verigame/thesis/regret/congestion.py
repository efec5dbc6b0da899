"""Congestion games: users without regret reach a Wardrop equilibrium (section 4.3)."""

import math
from fractions import Fraction

import verigame as vg
from verigame.claims import Claim, Evidence, Example, certificate, for_all
from verigame.model.networks import Edge, Network
from verigame.play.routing import route
from verigame.thesis.regret.wardrop import mean_flow_nears_equilibrium

_BRAESS: list[Edge] = [("o", "a", [0, 1]), ("a", "d", [1]), ("o", "b", [1]), ("b", "d", [0, 1])]
_SHORTCUT: Edge = ("a", "b", [0])


@certificate
def pigou_and_braess(t: Evidence) -> None:
    """The exact equilibria cost 1 in Pigou's network, and 3/2 then 2 as Braess's shortcut opens."""
    cases: dict[str, tuple[list[Edge], list[float], Fraction | int]] = {
        "Pigou": ([("o", "d", [1]), ("o", "d", [0, 1])], [0, 1], 1),
        "Braess": (_BRAESS, [0.5, 0.5], Fraction(3, 2)),
        "Braess with the shortcut": ([*_BRAESS, _SHORTCUT], [0, 1, 0], 2),
    }
    for edges, flow, cost in t.each(cases):
        network = Network(edges, "o", "d")
        t.equal([network.wardrop_gap(flow), network.mean_cost(flow)], [0, cost])
        t.less(0, network.wardrop_gap([0.75, 0.25, 0][: len(network.paths)]))


@for_all(12)
def mean_flows(t: Example) -> None:
    """On Braess's graph with random quadratic costs and users of regret ε ≤ Δ√(2/n), no flow has a
    potential lower by over ε, and the Wardrop gap is at most max(2ε, √(2Lε)), where L sums the
    Lipschitz constants of the edges."""
    costs, stages = t.array(5, 3, low=0), 100
    edges = [(*edge[:2], cost) for edge, cost in zip([*_BRAESS, _SHORTCUT], costs, strict=True)]
    network = Network(edges, "o", "d")
    traffic = route(network, vg.RegretMatching(), stages=stages)
    regret, lipschitz = max(traffic.regret, 0) + 1e-12, (costs @ [0, 1, 2]).sum()
    dearest = max(costs[[*path]].sum() for path in network.paths)
    t.at_most(traffic.regret, dearest * math.sqrt(2 / stages))
    t.at_most(network.potential(traffic.flow) - network.potential(t.law(3)), regret)
    t.at_most(traffic.gap, max(2 * regret, math.sqrt(2 * lipschitz * regret)))
    t.reach("a flow split unevenly", 0.55 < max(traffic.flow) < 0.9)


CONGESTION = Claim(
    "example-congestion",
    "4.3",
    """With increasing Lipschitz costs, if the users have no external regret on average over them,
    then for each ε > 0 the mean flow is an ε-Wardrop equilibrium from some day on.""",
    [pigou_and_braess, mean_flows],
    proved_by=[mean_flow_nears_equilibrium],
)
