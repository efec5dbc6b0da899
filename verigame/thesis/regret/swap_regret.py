"""Swap regret: Stoltz-Lugosi, Blum-Mansour, wide-range regret, and Theorems 4.9 and 5.6."""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

import verigame as vg
from verigame.analysis.regret import external_regret, internal_regret, regrets, swap_regret
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    Sample,
    erratum,
    exact_play,
    for_all,
    keeps,
    meets_conditions,
    proof,
    statistical,
    uneven,
)
from verigame.model.numbers import Rationals
from verigame.numerics.invariant_laws import invariant_law
from verigame.strategies import BlumMansour, StoltzLugosi, SwapMatching, WideRangeMatching
from verigame.strategies.regret.deviations import Pair, Past
from verigame.symbolic import Index, Proof, Term
from verigame.symbolic.library.foundations import below_maximum, maximum_attained
from verigame.symbolic.library.laws import below_sum, maximum_below
from verigame.thesis.regret.reductions import (
    experts_give_internal_consistency,
    experts_have_a_fixed_point,
    experts_regret_is_internal,
    mixes_have_a_fixed_point,
    shares_give_swap_consistency,
    swap_regret_is_a_sum,
)
from verigame.thesis.regret.wide_range import no_regret_on_pairs, pairs_have_a_fixed_point


@proof
def ordering(p: Proof) -> None:
    """Let z be the mean play. The constant swaps gain r, the swap of i to k alone gains R[i, k],
    and the largest gain of any swap φ is `swap`. Then max r ≤ (I − 1) max R, and
    max R ≤ swap ≤ I max R."""
    I, J = p.sets("I J")
    z, rho, phi = p.nonnegative("z", I, J), p.real("ρ", I, J), p.choice("φ", I, I)
    delta, i, k = I.identity, I.any("i"), I.any("k")

    def gain(replacement: Callable[[Index], Term]) -> Term:
        """The gain from earning the row `replacement(l)` wherever l was played."""
        return I.sum(lambda l: z[l] @ (replacement(l) - rho[l]))

    r = p.define("r", gain(lambda _: rho[k]).over(k))
    R = p.define("R", (z[i] @ (rho[k] - rho[i])).over(i, k))
    swap, internal = p.define("swap", R.max(axis=1).sum()), R.max()
    single = gain(lambda l: delta[l, i] * rho[k] + (1 - delta[l, i]) * rho[l])
    p.conclude(p.equal(single, R[i, k]))

    (row,), attained = p.use(below_maximum, u=R[i]), p.use(maximum_attained, u=R[i])
    best = attained.element("best")
    p.conclude(p.at_most(gain(lambda l: rho[phi(l)]), swap, slack=row[phi(i)].over(i).sum()))
    p.conclude(p.equal(gain(lambda l: rho[best.subs(i, l)]), swap, attained[0].over(i).sum()))

    (rows,) = p.use(below_maximum, u=R.max(axis=1))
    column = ((1 - delta[i, k]) ** 2 * (row[k] + rows[i])).over(i).sum()
    p.conclude(*p.use(maximum_below, u=r, c=(I.size - 1) * internal, by=column))
    each = p.use(below_sum, u=R.max(axis=1), by=row[i])
    p.conclude(*p.use(maximum_below, u=R.max(axis=1), c=swap, by=each))
    p.conclude(p.at_most(swap, I.size * internal, slack=rows.sum()))


@for_all()
def measures(t: Example) -> None:
    """On 3 rows, the shipped measures are the best gains over constant, single and all swaps."""
    game = vg.Game(t.array(3, t.integer(2, 3)))
    payoffs, size = game.payoffs.exact, game.actions
    z = t.law(payoffs.size).reshape(payoffs.shape)
    gain = {s: (z * (payoffs[[*s]] - payoffs)).sum() for s in product(range(size), repeat=size)}
    constant = max(g for s, g in gain.items() if len(set(s)) == 1)
    single = max(g for s, g in gain.items() if (np.arange(size) != s).sum() <= 1)
    table = regrets(z, payoffs)
    found = [measure(table) for measure in (external_regret, internal_regret, swap_regret)]
    t.equal(found, [constant, single, max(gain.values())])
    t.at_most([constant, single, found[2]], [(size - 1) * single, found[2], size * single])
    t.reach("three different regrets", len(set(found)) == 3)


REGRET_ORDERING = Claim(
    "claim-regret-ordering",
    "4.2",
    """After any play, external regret ≤ (I − 1)·internal regret, and internal ≤ swap ≤ I·internal.
    Each is the largest gain in its class of swaps.""",
    [measures],
    proved_by=[ordering],
)


def _replayed(strategy: vg.Strategy[vg.Payoffs], history: vg.History) -> Any:
    """The state of `strategy` after the payoffs of `history`."""
    state = strategy.state(history.setting)
    for payoffs in history.payoffs:
        state.mix()
        state.observe(0, payoffs)
    return state


@for_all(15)
def experts_on_fractions(t: Example) -> None:
    """Over regret matching, exactly: the play is the fixed point, and the inner learner's regrets
    are the internal regrets."""
    game, strategy = t.game(3, least=2), StoltzLugosi(vg.RegretMatching())
    history = exact_play(t, strategy, game, stages=4)
    meets_conditions(t, strategy, history)
    table, inner = 4 * history.regrets()[-1], _replayed(strategy, history).inner
    t.equal(inner.regrets, [*table[~np.eye(game.actions, dtype=bool)], 0])
    t.reach("a mix of unequal weights", uneven(history))


@statistical()
def experts_against_adversaries(t: Sample) -> None:
    """Over Hedge, the internal regret stays below Δ√(ln(I² − I + 1)/n)."""
    keeps(t, StoltzLugosi(), stages=200, actions=3)
    t.at_most(StoltzLugosi().guarantee.bound(100, vg.Setting(3)), math.sqrt(math.log(7) / 100))


STOLTZ_LUGOSI = Claim(
    "algorithm-stoltz-lugosi",
    "4.3",
    """Run an external learner Θ on the experts i→k and play p = ΣΘ^{i→k} p^{i→k}. On mixed payoffs,
    the external regret of Θ is then the internal regret of p. Such a p exists. If the payoffs are
    bounded and Θ is externally consistent, then p is internally consistent on the actions drawn,
    almost surely.""",
    [experts_on_fractions, experts_against_adversaries],
    proved_by=[
        experts_have_a_fixed_point,
        experts_regret_is_internal,
        experts_give_internal_consistency,
    ],
)


@for_all(15)
def shares_on_fractions(t: Example) -> None:
    """Over regret matching, exactly: the swap regret is the sum of the learners' external regrets,
    and n·regret² ≤ I(I − 1)Δ²."""
    game = t.game(3, least=2)
    history = exact_play(t, BlumMansour(), game, stages=4)
    learners = _replayed(BlumMansour(), history).learners
    regret, size = swap_regret(history.regrets()), game.actions
    t.equal(4 * regret[-1], sum(own.regrets.max() for own in learners))
    t.at_most(history.stages * regret**2, size * (size - 1) * np.ptp(game.payoffs.exact) ** 2)
    t.reach("a mix of unequal weights", uneven(history))


@statistical()
def shares_against_adversaries(t: Sample) -> None:
    """The swap regret keeps its bound over regret matching and over Hedge."""
    for inner in vg.RegretMatching(), vg.Hedge():
        keeps(t, BlumMansour(inner), stages=150, actions=3)


@erratum(
    11,
    Grade.SLIP,
    printed="At stage n + 1, learner i receives p_n(i) U_{n+1}.",
    correction="It receives p_{n+1}(i) U_{n+1}, with the fixed point of the same stage.",
)
def E11(t: Evidence) -> None:
    Q, before = Rationals([["1/2", "1/2"], ["1/4", "3/4"]]).exact, np.full(2, Fraction(1, 2))
    p = invariant_law(Q.copy(), 0 * before)
    t.refute(
        before @ Q[:, 0] == p[0],
        "with rows (1/2, 1/2) and (1/4, 3/4), p_n uniform and U = (1, 0), the learners earn "
        f"{before @ Q[:, 0]} and the player {p[0]}",
    )
    t.equal(p @ Q[:, 0], p[0])


BLUM_MANSOUR = Claim(
    "algorithm-blum-mansour",
    "4.3",
    """Run one external learner for each action, play p = pQ for the matrix Q of their mixes, and
    give learner i the payoffs p(i)U. On mixed payoffs, the swap regret is the sum of their external
    regrets. Such a p exists. If the payoffs are bounded and no learner has external regret on mixed
    payoffs, then p has no swap regret on the actions drawn, almost surely.""",
    [shares_on_fractions, shares_against_adversaries],
    proved_by=[mixes_have_a_fixed_point, swap_regret_is_a_sum, shares_give_swap_consistency],
    errata=[E11],
)


_PAIRS: list[Pair] = [
    (lambda past, i: True, lambda past, i: 0),  # External.
    (lambda past, i: i == 0, lambda past, i: 2),  # Internal.
    (lambda past, i: True, lambda past, i: (i + 1) % 3),  # Swap.
    (lambda past, i: past.phase == 1, lambda past, i: 1),  # Conditional on the stage.
    (lambda past, i: i == past.played, lambda past, i: past.best),  # Conditional on the play.
]


@for_all(15)
def pairs_on_fractions(t: Example) -> None:
    """For five pairs on three actions, exactly: each sum of A·(U_φ − U_i), over n, is at most
    Δ√(4/n), and the play is the fixed point."""
    game, strategy = vg.Game(t.array(3, t.integer(1, 3))), WideRangeMatching(_PAIRS, 3, period=2)
    history = exact_play(t, strategy, game, stages=4)
    meets_conditions(t, strategy, history)
    past, sums, measure = Past(0, 0, 0), np.zeros(5, object), strategy.guarantee.measure(history)
    for n, (x, U) in enumerate(zip(history.mixes, history.payoffs, strict=True), 1):
        for (d, (active, phi)), i in product(enumerate(_PAIRS), range(3)):
            sums[d] += x[i] * active(past, i) * (U[phi(past, i)] - U[i])
        past = Past(n % 2, int(history.actions[n - 1]), int(U.argmax()))
        t.equal(sums.max(), n * measure[n - 1])
        t.at_most((np.maximum(sums, 0) ** 2).sum(), 4 * n * np.ptp(game.payoffs.exact) ** 2)
    t.reach("regret on a pair that reads the play", sums[4] > 0)


@statistical()
def pairs_against_adversaries(t: Sample) -> None:
    """`WideRangeMatching` keeps its bound against the same five pairs, on every path."""
    keeps(t, WideRangeMatching(_PAIRS, 3, period=2), stages=200, actions=3)


WIDE_RANGE_REGRET = Claim(
    "algorithm-wide-range-regret",
    "4.3",
    """Some strategy has no regret against K pairs of an activation and a replacement function. On
    mixed payoffs of range Δ, the total gain of each pair, divided by n, is at most Δ√((K − 1)/n).
    External, internal, swap and conditional regret are such families.""",
    [pairs_have_a_fixed_point, no_regret_on_pairs, pairs_on_fractions, pairs_against_adversaries],
    unchecked="""infinite families, drawn actions, and pairs that are active on a vanishing share of
    the stages""",
)


@for_all(6)
def continuous_swaps(t: Example) -> None:
    """On [0, 1], for four continuous swaps and payoffs −|a − s|: playing on a grid of step 1/8
    against the rounded swaps keeps the regret against the true ones below √(3/n) + 1/16."""
    grid, stages = np.arange(9) / 8, 150
    swaps = np.array([grid**2, np.sqrt(grid), 1 - grid, 0 * grid + float(t.rational(0))])
    learner = SwapMatching(np.rint(8 * swaps).astype(np.int64)).start(vg.Setting(9))
    states, gains = t.array(3, low=0).astype(float), np.zeros(4)
    for n in range(1, stages + 1):
        x = learner.mix()
        state = states[(abs(grid - states[:, None]) @ x).argmax()]
        gains += (abs(grid - state) - abs(swaps - state)) @ x
        learner.observe(int(x.argmax()), 1 - abs(grid - state))
        t.at_most(gains.max() / n, math.sqrt(3 / n) + 1 / 16)
    t.reach("a swap that gains", gains.max() > 0)


@erratum(
    20,
    Grade.SLIP,
    printed="Against a payoff function U, any global minimiser of U has no regret.",
    correction="Any global maximiser has none.",
)
def E20(t: Evidence) -> None:
    U = vg.Game([[0], [1]]).payoffs.exact
    least, most = (swap_regret(regrets((end == U) * 1, U)) for end in (U.min(), U.max()))
    t.refute(least <= 0, f"for U = (0, 1) the minimiser has regret {least}")
    t.equal(most, 0)


THEOREM_5_6 = Claim(
    "theorem-5.6",
    "5.1",
    """On a compact convex set of actions, with bounded equicontinuous payoffs, some strategy has no
    regret against every continuous swap.""",
    [pairs_have_a_fixed_point, no_regret_on_pairs, continuous_swaps],
    unchecked="the infinite family and the limit: only a finite instance is played",
    errata=[E20],
)
THEOREM_4_9 = Claim(
    "theorem-4.9",
    "4.3",
    """On a compact convex set of actions, with a bounded continuous payoff, some strategy has no
    regret against every continuous swap.""",
    restates=THEOREM_5_6,
)
