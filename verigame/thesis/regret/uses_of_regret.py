"""Other uses of regret: congested networks, the search for equilibria, and a solution concept."""

import math
from fractions import Fraction
from itertools import product

import numpy as np

from verigame.analysis.elimination import (
    eliminate,
    maximal_regrets,
    minimise_regret,
    remove_dominated,
    travelers_dilemma,
)
from verigame.analysis.equilibria import nash_gap
from verigame.claims.checks import certificate, for_all, statistical
from verigame.claims.claim import Claim, Grade, erratum
from verigame.claims.evidence import Evidence, Example, Sample
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.model.grids import simplex_grid
from verigame.model.networks import Edge, Network
from verigame.model.numbers import Exact
from verigame.play.routing import route
from verigame.play.self_play import self_play
from verigame.strategies.regret.matching import RegretMatching
from verigame.strategies.regret.regret_testing import RegretTesting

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
    for edges, flow, cost in t.each(cases.values()):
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
    traffic = route(network, RegretMatching(), stages=stages)
    regret, lipschitz = max(traffic.regret, 0) + 1e-12, (costs @ [0, 1, 2]).sum()
    dearest = max(costs[[*path]].sum() for path in network.paths)
    t.at_most(traffic.regret, dearest * math.sqrt(2 / stages))
    t.at_most(network.potential(traffic.flow) - network.potential(t.law(3)), regret)
    t.at_most(traffic.gap, max(2 * regret, math.sqrt(2 * lipschitz * regret)))
    t.reach("a flow split unevenly", 0.55 < max(traffic.flow) < 0.9)


CONGESTION = Claim(
    "example-congestion",
    "4.3",
    """With Lipschitz costs, if the users have no external regret then for each ε the mean flow
    becomes an ε-Wardrop equilibrium.""",
    [pigou_and_braess, mean_flows],
    unchecked="general networks, and users who follow different strategies",
)

_SEARCHED = Game([[1, 0], [0, 2]])
_TESTER = RegretTesting(divisions=3, block=1, tolerance=0.01)
_GRID = simplex_grid(2, 3)


def _search_chain() -> Exact:
    """The transitions between the 16 profiles, as the shipped test decides who draws again."""

    def moves(point: int, payoffs: Exact, span: tuple[int, int]) -> Exact:
        state = _TESTER.state(Setting(2, payoff_range=span, exact=True))
        state.tally.x[:], state.grid[:] = _GRID[point], -1  # A new draw shows as −1.
        state.observe(0, payoffs)
        stays = np.arange(4) == point
        return np.full(4, Fraction(1, 4)) if state.mix()[0] < 0 else stays * Fraction(1)

    rho = _SEARCHED.payoffs.exact
    return np.array(
        [
            np.kron(moves(a, rho @ _GRID[b], (0, 2)), moves(b, -_GRID[a] @ rho, (-2, 0)))
            for a, b in product(range(4), repeat=2)
        ]
    )


@certificate
def search_chain(t: Evidence) -> None:
    """In [[1, 0], [0, 2]], on mixes in thirds, the exact chain of the blocks stops only at the Nash
    equilibrium, and reaches it from every profile."""
    chain = _search_chain()
    gaps = np.array([nash_gap(_SEARCHED, profile) for profile in product(_GRID, repeat=2)])
    t.equal(chain.diagonal() == 1, gaps == 0)
    (equilibrium,) = np.flatnonzero(gaps == 0)
    t.less(0, np.linalg.matrix_power(chain, 4)[:, equilibrium])


@statistical()
def searches(t: Sample) -> None:
    """In self-play, the chance of being at that equilibrium in block 20 is the chain's."""
    chain, runs = _search_chain().astype(float), 100 * t.effort
    chance = np.linalg.matrix_power(chain, 19).mean(axis=0) @ (chain.diagonal() == 1)
    play = self_play(_SEARCHED, _TESTER, stages=20, runs=runs, seed=t.seed, checkpoints=[19])
    last = 20 * play.joint[:, 1] - 19 * play.joint[:, 0]
    t.mean_equal(abs(9 * last - [[4, 2], [2, 1]]).max(axis=(1, 2)) < 1e-9, chance, (0, 1))


REGRET_TESTING = Claim(
    "algorithm-regret-testing",
    "4.3",
    """If each player holds a mix of a grid for a block, and draws a new one when the block's regret
    exceeds τ, play ends up near a Nash equilibrium.""",
    [search_chain, searches],
    unchecked="other games, and sampled play: no constants are stated, so this is only an instance",
)


@certificate
def travelers(t: Evidence) -> None:
    """The maximal regrets of all 99 claims and of the five survivors, and both ways to iterate."""
    game, claims = travelers_dilemma(), np.arange(2, 101)
    t.equal(maximal_regrets(game.payoffs[0]), np.maximum(3, 99 - claims))
    t.equal(maximal_regrets(game.payoffs[0][94:, 94:]), [3, 2, 3, 3, 3])
    _, first, second = minimise_regret(game).rounds
    t.equal(claims[[*first[0], *second[0], *second[1]]], [96, 97, 98, 99, 100, 97, 97])
    t.equal(nash_gap(game, [claims == 2] * 2), 0)

    def spared(payoffs: Exact) -> Exact:
        regrets = maximal_regrets(payoffs)
        return np.asarray((regrets < regrets.max()) | (regrets == regrets.min()))

    t.equal(eliminate(travelers_dilemma(80), spared).survivors, [[97 - 80]] * 2)


@erratum(
    13,
    Grade.SLIP,
    printed="The maximal regret of m₁ is the largest ρ(m₁, m) − ρ(m₁, m₂).",
    correction="""It is the largest ρ(m, m₂) − ρ(m₁, m₂). Also r(m₁, 2) = 2, and the claims fall to
    strict dominance by mixed actions only.""",
)
def E13(t: Evidence) -> None:
    payoffs = travelers_dilemma().payoffs[0]
    chosen = 2 + int(np.ptp(payoffs, axis=1).argmin())
    t.refute(chosen == 97, f"the printed regret is least for the claim {chosen}, not 97")
    t.equal(payoffs[:, 0].max() - payoffs[1:, 0], 2)
    table = payoffs.astype(int)
    t.true(not (table[:, None] > table).all(axis=2).any(), "no claim beats another everywhere")
    t.equal(remove_dominated(travelers_dilemma(2, 7)).survivors, [[0], [0]])


TRAVELERS_DILEMMA = Claim(
    "example-travelers-dilemma",
    "4.3",
    """With claims from 2 to 100 and a bonus of 2, the claim m has the maximal regret
    max(3, 99 − m). The claims 96 to 100 survive one round, and 97 the next. The Nash claim 2 has
    regret 97.""",
    [travelers],
    errata=[E13],
)


@certificate
def regret_against_dominance(t: Evidence) -> None:
    """Both eliminations, and the regrets of the two rows."""
    payoffs = np.array([[[0, 0], [99, -100]], [[100, 0], [100, 0]]])
    t.equal(maximal_regrets(payoffs[0]), [99, 100])
    t.equal(minimise_regret(payoffs).survivors, [[0], [0]])
    dominance = remove_dominated(payoffs)
    t.equal(dominance.survivors, [[1], [0]])
    t.equal(len(dominance.rounds) - 1, 2)


REGRET_VS_DOMINANCE = Claim(
    "example-regret-vs-dominance",
    "4.3",
    """In [[(0, 100), (0, 0)], [(99, 100), (−100, 0)]] the rows have the regrets 99 and 100, so
    regret minimisation selects (T, L). Two rounds of strict dominance select (B, L).""",
    [regret_against_dominance],
)
