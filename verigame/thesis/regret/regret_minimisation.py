"""Iterated regret minimisation: the traveler's dilemma, and how it differs from dominance."""

import numpy as np

from verigame.analysis import minimise_regret, nash_gap, remove_dominated, travelers_dilemma
from verigame.analysis.elimination import eliminate, maximal_regrets
from verigame.claims import Claim, Evidence, Grade, certificate, erratum
from verigame.model.numbers import Exact


@certificate
def travelers(t: Evidence) -> None:
    """The maximal regrets of all 99 claims, and of the five survivors, are computed exactly.
    Keeping the claims of least regret leaves 97. So does deleting only those of most regret, from
    the claims 80 to 100."""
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
    """The regrets of the two rows, and the survivors of both eliminations, are computed exactly."""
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
