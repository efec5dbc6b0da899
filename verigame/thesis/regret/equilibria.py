"""Learning equilibria: the Hannan set, correlated equilibria, potential games and Theorem 4.4.

Theorem 4.4 is the minimax theorem. The example of Figure 1 is here too.
"""

from fractions import Fraction
from functools import reduce

import numpy as np

import verigame as vg
from verigame.analysis import bracket, gaps, nash_gap
from verigame.analysis.regret import external_regret, internal_regret
from verigame.claims import Claim, Evidence, Example, Grade, certificate, erratum, for_all
from verigame.model.catalog import GAMES
from verigame.model.grids import simplex_grid
from verigame.model.numbers import Exact, Rationals
from verigame.symbolic import sqrt
from verigame.thesis.regret.hannan_laws import hannan_set_is_not_empty
from verigame.thesis.regret.joint_play import (
    approaches_correlated_equilibria,
    approaches_hannan_set,
    correlated_violations,
    hannan_violations,
)
from verigame.thesis.regret.zero_sum import duality_gap_is_regret, marginals_are_optimal


@certificate
def figure_1(t: Evidence) -> None:
    """The exact value and saddle point, and the regret of always playing H against G."""
    game = GAMES["figure-1"].game
    solved = vg.value(game)
    t.equal([solved.value, *solved.strategy, *solved.nature], [-1, 1, 0, 0, 1])
    t.equal([game.payoff(x, [1, 0]) for x in ([1, 0], [0, 1])], [0, 1])
    t.equal(gaps(game, [[1, 0], [0, 0]]).external[0], 1)


EXAMPLE_FIGURE_1 = Claim(
    "example-figure-1",
    "1",
    """The game [[0, −1], [1, −2]] has the value −1, at (H, D). If Nature always plays G, the
    optimal row H earns 0 where B earns 1.""",
    [figure_1],
)


def _played_exactly(
    payoffs: Exact, strategy: vg.Strategy[vg.Payoffs], stages: int
) -> tuple[Exact, ...]:
    """The mean joint play, then each player's table of mean internal regrets."""
    learners = [strategy.start(vg.Setting(size, exact=True)) for size in payoffs.shape[1:]]
    sums = [0 * payoffs[0]] + [np.zeros((size, size), object) for size in payoffs.shape[1:]]
    for _ in range(stages):
        mixes = [learner.mix() for learner in learners]
        sums[0] += reduce(np.multiply.outer, mixes)
        for l, learner in enumerate(learners):
            U = reduce(np.dot, (mixes[:l] + mixes[l + 1 :])[::-1], np.moveaxis(payoffs[l], l, 0))
            sums[1 + l] += mixes[l][:, None] * (U - U[:, None])
            learner.observe(0, U)
    return tuple(total / stages for total in sums)


def _gaps_are_regrets(t: Example, strategy: vg.Strategy[vg.Payoffs], bounded: str) -> None:
    sizes = [t.integer(2, 3) for _ in range(t.integer(2, 3))]
    t.reach("three players with unequal numbers of actions", len(sizes) > len(set(sizes)) == 2)
    payoffs = t.array(len(sizes), *sizes)
    joint, *tables = _played_exactly(payoffs, strategy, 3)
    found = gaps(payoffs, joint)
    t.equal(found.external, list(map(external_regret, tables)))
    t.equal(found.internal, list(map(internal_regret, tables)))
    t.at_most(3 * getattr(found, bounded) ** 2, (max(sizes) - 1) * np.ptp(payoffs) ** 2)
    t.reach("a gap above 0", getattr(found, bounded) > 0)

    # Rounding can break a tie among regrets, so an uneven tilt removes the ties.
    tilted = payoffs + Rationals(np.random.default_rng(0).random(payoffs.shape).round(4) / 8).exact
    joint, play = _played_exactly(tilted, strategy, 2)[0], vg.self_play(tilted, strategy, stages=2)
    t.equal(play.joint[0, -1], joint, 1e-9)
    t.equal(getattr(play, f"{bounded}_gap")[0, -1], getattr(gaps(tilted, joint), bounded), 1e-9)


@for_all(12)
def hannan_gaps(t: Example) -> None:
    """With 2 or 3 players on regret matching, exactly: each violation is that player's external
    regret, and obeys its bound. `self_play` finds the same law."""
    _gaps_are_regrets(t, vg.RegretMatching(), "hannan")


@for_all(12)
def correlated_gaps(t: Example) -> None:
    """With 2 or 3 players on internal regret matching, exactly: each violation is that player's
    internal regret, and obeys its bound. `self_play` finds the same law."""
    _gaps_are_regrets(t, vg.InternalRegretMatching(), "correlated")


SHAPLEY = Rationals([[[0, 1, 0], [0, 0, 1], [1, 0, 0]], [[0, 0, 1], [1, 0, 0], [0, 1, 0.1]]]).exact


@certificate
def long_self_play(t: Evidence) -> None:
    """After 50,000 stages in a variant of Shapley's game, the exact gaps are within √(2/n): the
    Hannan gap under regret matching, and the correlated gap under internal regret matching."""
    external, internal = (
        gaps(SHAPLEY, vg.self_play(SHAPLEY, strategy, stages=50_000, progress=False).joint[0, -1])
        for strategy in (vg.RegretMatching(), vg.InternalRegretMatching())
    )
    t.at_most([external.hannan, internal.correlated], sqrt(Fraction(2, 50_000)))
    t.reach("regret matching outside that bound", external.correlated**2 > Fraction(2, 50_000))


HANNAN_SET = Claim(
    "algorithm-hannan-set",
    "4.1",
    """At the mean joint play, the violation of each constraint of the Hannan set equals an
    external regret of one player. So if no player has external regret, the distance from the mean
    joint play to that set tends to 0 almost surely, whatever else each of them does. The same holds
    of one player and that player's own constraints, whatever the others do. The Hannan set of a
    finite game is not empty.""",
    [hannan_gaps, long_self_play],
    proved_by=[hannan_violations, approaches_hannan_set, hannan_set_is_not_empty],
)
CORRELATED_EQUILIBRIA = Claim(
    "algorithm-correlated-equilibria",
    "4.2",
    """At the mean joint play, the violation of each constraint of correlated equilibria equals an
    internal regret of one player. So if no player has internal regret, the distance from the mean
    joint play to that set tends to 0 almost surely, whatever else each of them does.""",
    [correlated_gaps, long_self_play],
    proved_by=[correlated_violations, approaches_correlated_equilibria],
)


@for_all(25)
def duality_gaps(t: Example) -> None:
    """For any law on the cells, exactly: the duality gap of its marginals is the sum of the two
    external regrets, and the value lies between the payoffs that the marginals guarantee."""
    game = t.game()
    z = t.law(game.actions * game.outcomes).reshape(game.actions, -1)
    interval = bracket(game, z.sum(axis=1), z.sum(axis=0))
    t.equal(interval.gap, sum(gaps(game, z).external))
    t.true(vg.value(game).value in interval, "the interval holds the value")
    t.reach("a rectangular game with a gap", game.actions != game.outcomes and interval.gap > 0)


@erratum(
    1,
    Grade.FALSE,
    printed="In a zero-sum game the Hannan set is the set of Nash equilibria.",
    correction="Its laws have optimal marginals and pay the value, but need not be products.",
)
def E1(t: Evidence) -> None:
    game, z = GAMES["rock-paper-scissors"].game, np.diag(vg.Law.uniform(3).exact)
    found, x, y = gaps(game, z), z.sum(axis=1), z.sum(axis=0)
    t.true(found.in_hannan_set, "the law is in the Hannan set")
    t.refute(
        found.is_correlated_equilibrium or np.array_equal(z, np.outer(x, y)),
        "in rock-paper-scissors, 1/3 on each draw is in the Hannan set; it is no product, and its "
        f"internal regret is {found.correlated}",
    )
    t.equal([bracket(game, x, y).gap, (z * game.payoffs.exact).sum()], [0, vg.value(game).value])


HANNAN_ZERO_SUM = Claim(
    "claim-hannan-zero-sum",
    "4.1",
    """In a zero-sum game, a law in the Hannan set has optimal marginals and pays the value. For any
    law, the duality gap of the marginals is the sum of the two external regrets.""",
    [duality_gaps],
    proved_by=[marginals_are_optimal, duality_gap_is_regret],
    errata=[E1],
)


@certificate
def potential_games(t: Evidence) -> None:
    """After n = 50,000 stages of regret matching, the mean mixes of four potential games have a
    Nash gap below the regrets' bound Δ√((I − 1)/n). In the variant of Shapley's game, which has no
    potential, they do not."""

    def is_near(payoffs: Exact) -> bool:
        play = vg.self_play(payoffs, vg.RegretMatching(), stages=50_000, progress=False)
        mixes = [mix[0, -1] for mix in play.marginals]
        square = (max(payoffs.shape[1:]) - 1) * np.ptp(payoffs) ** 2 / 50_000
        return bool(nash_gap(payoffs, mixes) ** 2 <= square)

    common = {
        "a stag hunt": [[4, 0], [3, 3]],
        "a staircase": [[1, 2, -9], [-9, 3, 4], [0, -9, 5]],
        "a climbing game": [[11, -30, 0], [-30, 7, 6], [0, 0, 5]],
        "a rectangular game": [[3, 0, 1, 2], [0, 2, 4, -5]],
    }
    for table in t.each(common):
        potential = vg.Game(table).payoffs.exact
        rows, columns = np.indices(potential.shape)
        t.true(is_near(np.array([potential + columns, potential - rows])), "the mixes are near")
    t.true(not is_near(SHAPLEY), "without a potential they are not")


POTENTIAL_GAMES = Claim(
    "claim-potential-games",
    "4.1",
    """In a two-player potential game, regret matching brings the product of the mean mixes to the
    Nash equilibria.""",
    [potential_games],
    out_of_reach="It is a limit with no rate, which no finite run can confirm or contradict.",
)


@certificate
def concave_convex_grids(t: Evidence) -> None:
    """On [0, 1]², with ρ = 2xy − (x − a)² + (y − b)² − x − y: after self-play on a grid of step
    1/8, the two mean points have a duality gap of at most 1/128 + 2Δ√(8/n) on the whole square."""
    grid, stages = simplex_grid(2, 8)[:, 1], 50_000
    for a, b in t.each([(Fraction(1, 3), Fraction(1, 2)), (Fraction(9, 10), Fraction(1, 7))]):

        def rho(x: Exact, y: Exact, a: Fraction = a, b: Fraction = b) -> Exact:
            return np.asarray(2 * x * y - (x - a) ** 2 + (y - b) ** 2 - x - y)

        payoffs = rho(grid[:, None], grid)
        play = vg.self_play(payoffs, vg.RegretMatching(), stages=stages, progress=False)
        x, y = (vg.Law(mix[0, -1]).exact @ grid for mix in play.marginals)
        reply_x, reply_y = np.clip([a + y - Fraction(1, 2), b - x + Fraction(1, 2)], 0, 1)
        upper, lower = rho(reply_x, y).item(), rho(x, reply_y).item()
        t.at_most(lower, upper)
        t.at_most(upper - lower, play.bracket().gap + Fraction(1, 128))
        t.at_most(play.bracket().gap, 2 * np.ptp(payoffs) * sqrt(Fraction(8, stages)))


THEOREM_4_4 = Claim(
    "theorem-4.4",
    "4.1",
    "A continuous, concave-like and convex-like payoff on compact sets has a value.",
    [duality_gap_is_regret, concave_convex_grids],
    unchecked="general compact sets: the proof's finite step is proved, and run on two instances",
)
