"""The lab's oracle, greedy play and forced exploration (questions 1, 4, 5 and 8 to 11).

The lab takes 0 < θ_B < θ_A < 1. Forced exploration gives ties to A, so its simulations also run
with the arms exchanged.
"""

import math
from statistics import NormalDist

import numpy as np

import verigame as vg
from verigame.claims import (
    Evidence,
    Example,
    Grade,
    Sample,
    certificate,
    erratum,
    for_all,
    statistical,
)
from verigame.model.numbers import Integers
from verigame.strategies import ForcedExploration, Greedy, Oracle
from verigame.thesis.bandit.forcing import forcing_earns_the_best, worse_arm_is_rare
from verigame.thesis.bandit.gains import oracle_earns_the_best
from verigame.thesis.bandit.greedy import greedy_locks
from verigame.thesis.bandit.martingales import UNEVEN, question, trees

APART = vg.Bandit(["9/10", "1/10"])
BY_WORSE_ARM = {1: APART, 0: vg.Bandit(APART.theta.exact[::-1])}
"""Those two arms in either order, under the number of the worse one."""
EARLY_THEN_CUBES = ForcedExploration(
    [
        lambda k: 2 * k - 2 if k <= 20 else (k - 17) ** 3,
        lambda k: 2 * k - 1 if k <= 20 else (k - 17) ** 3 + 1,
    ]
)
"""The arms share the first 40 dates. Then A has the cubes from 64, and B their successors."""


def agrees_with_its_tree(t: Sample, rule: vg.Strategy[vg.Reward], stages: int) -> None:
    """Test that the simulated G_n, N^A_n/n and p_n have the means of the rule's exact tree."""
    tree = UNEVEN.tree(rule, stages=stages)
    run = UNEVEN.play(rule, stages=stages, runs=math.ceil(50_000 / stages) * t.effort, seed=t.seed)
    simulated, exact = ((r.gain, r.pulls[..., 0] / r.stages, r.p) for r in (run, tree))
    for values, truth in zip(simulated, exact, strict=True):
        t.mean_equal(values[:, -1], tree.mean(truth[:, -1]), (0, 1))


@certificate
def oracle_is_best(t: Evidence) -> None:
    """On exact trees E G_n is max θ for the oracle, and less for the other rules."""
    for tree in t.each(trees().values()):
        bandit = vg.Bandit(tree.theta)
        oracle = bandit.tree(Oracle(bandit), stages=3)
        t.equal(oracle.mean(oracle.gain), max(tree.theta))
        t.less(tree.mean(tree.gain)[-1], max(tree.theta))


@statistical()
def oracle_converges(t: Sample) -> None:
    """P(|G_n − max θ| ≥ √(2/n)) ≤ 2e⁻⁴ at n = 100 and 5,000, with B the better arm."""
    bandit = vg.Bandit([0.4, 0.6])
    run = bandit.play(
        Oracle(bandit), stages=5000, runs=400 * t.effort, seed=t.seed, checkpoints=[100]
    )
    for far in (abs(run.gain - 0.6) >= np.sqrt(2 / run.stages)).T:
        t.mean_at_most(far, 2 * math.exp(-4), (0, 1))


@certificate
def greedy_on_trees(t: Evidence) -> None:
    """On trees of 5 stages, B has paid by stage n with probability (1 − qⁿ) θ_B/(θ_A + θ_B), where
    q = 1 − (θ_A + θ_B)/2. No play leaves an arm that has paid."""
    for theta in t.each([UNEVEN.theta, APART.theta]):
        tree, (a, b) = vg.Bandit(theta).tree(Greedy(), stages=5), theta
        paid = tree.wins > 0
        expected = [(1 - (1 - (a + b) / 2) ** n) * b / (a + b) for n in range(1, 6)]
        t.equal(tree.mean(paid[..., 1]), expected)
        t.equal(tree.mixes[:, 1:][paid[:, :-1]], 1)


@statistical()
def greedy_simulated(t: Sample) -> None:
    """With θ = (3/5, 2/5), greedy play is sure of one arm at stage 60, except with probability
    2⁻⁵⁹. That arm is B with probability 2/5, and E G_n is (θ_A² + θ_B²)/(θ_A + θ_B) = 13/25, less
    (1 − 2⁻ⁿ)/(25n)."""
    run = vg.Bandit([0.6, 0.4]).play(Greedy(), stages=60, runs=15_000 * t.effort, seed=t.seed)
    on_a = run.p[:, -1]
    # A false alarm here is far less likely than the share of the level that is set aside.
    t.less(len(on_a) * 2.0**-59, t.alpha())
    t.equal((on_a * (1 - on_a)).max(), 0)
    t.mean_equal(1 - on_a, 0.4, (0, 1))
    t.mean_equal(run.gain[:, -1], 13 / 25 - 1 / (25 * 60), (0, 1))


@statistical()
def greedy_matches_its_tree(t: Sample) -> None:
    """Simulated greedy play has the exact means at stage 5."""
    agrees_with_its_tree(t, Greedy(), 5)


@certificate
def follows_the_estimates(t: Evidence) -> None:
    """On a tree of 7 stages, the dates 1 and 4 bring A, 2 and 5 bring B, and the others bring B
    exactly when θ̂^A < θ̂^B."""
    tree = trees()["forced"]
    for n in range(1, 7):
        a, b = tree.estimates[:, n - 1].T
        t.equal(tree.arms[:, n], {1: 0, 4: 0, 2: 1, 5: 1}.get(n, a < b))


def _play_on(rule: ForcedExploration, pays: Integers) -> tuple[Integers, int, int]:
    """Play with the rewards pays[n − 1] at stage n. Return the arms pulled, the number of B's
    forced dates, and n_0, which is 1 more than the last n with θ̂^A_n < θ̂^B_n."""
    learner = rule.start(vg.Setting(2, len(pays), exact=True))
    arms, settled, (wins, pulls) = [], 0, np.zeros((2, 2), int)
    for n, column in enumerate(pays.tolist(), 1):
        arms.append(arm := int(learner.mix().argmax()))
        learner.observe(arm, column[arm])
        wins[arm], pulls[arm] = wins[arm] + column[arm], pulls[arm] + 1
        if wins[0] * max(pulls[1], 1) < wins[1] * max(pulls[0], 1):
            settled = n + 1
    return np.array(arms), sum(rule.forced(len(pays)).values()), settled


@for_all()
def pulls_of_the_worse_arm(t: Example) -> None:
    """On any schedule and rewards, forced dates are obeyed, N^B_n ≤ forced B dates + n_0, and
    Σ X_k is within N^B_n of what A alone would have paid."""
    size = t.integer(2, 14)
    owners, pays = t.array(size, low=-2, high=2), (t.array(size, 2) > 0).astype(np.int64)
    dates = [np.flatnonzero(owners > 1).tolist(), np.flatnonzero(owners < 0).tolist()]
    arms, forced, settled = _play_on(ForcedExploration(dates), pays)
    for arm in (0, 1):
        t.equal(arms[dates[arm]], arm)
    t.at_most(arms.sum(), forced + settled)
    t.at_most(abs(pays[np.arange(size), arms].sum() - pays[:, 0].sum()), arms.sum())
    t.reach(
        "an unforced pull of B, and then a return to A", arms.sum() > forced and settled <= size
    )


def _misordered(pulls: int) -> float:
    """A bound on the chance that the worse arm of `APART` ever leads, once each has so many pulls.

    One estimate must stray by 0.4, and Hoeffding's bound holds for all later times at once.
    """
    return 2 * math.exp(-2 * pulls * 0.4**2)


@statistical()
def forced_exploration_converges(t: Sample) -> None:
    """Take the means 0.9 and 0.1 in either order, the squares and their successors as dates, and
    n = 8,000. Except with probability 2 exp(−6.4), the worse arm is pulled only in the first 402
    stages and on its 89 dates. So E G_n ≥ 0.848, where greedy play gets 0.82."""
    for worse, bandit in BY_WORSE_ARM.items():
        run = bandit.play(ForcedExploration(), stages=8000, runs=500 * t.effort, seed=t.seed)
        t.mean_at_most(run.pulls[:, -1, worse] > 89 + 402, _misordered(20), (0, 1))
        t.mean_at_least(run.gain[:, -1], 0.9 - 0.8 * (491 / 8000 + _misordered(20)), (0, 1))


@statistical()
def forced_exploration_matches_its_tree(t: Sample) -> None:
    """Simulated forced exploration has the exact means at stage 7."""
    agrees_with_its_tree(t, ForcedExploration(), 7)


@statistical()
def central_limit(t: Sample) -> None:
    """Take the means 0.9 and 0.1 in either order, and force each arm on 20 early dates and then at
    the cubes. At n = 2,500, centre G_n for the forced pulls of the worse arm, and scale it. At −1,
    0 and 1 its distribution function is within 0.034 of the normal one. That is the Berry-Esseen
    bound 0.56 · 0.82/(0.3√n), plus the chance of an unforced pull of the worse arm."""
    n, runs = 2500, 3000 * t.effort
    error = 0.56 * 0.82 / (0.3 * math.sqrt(n)) + _misordered(20)
    for worse, bandit in BY_WORSE_ARM.items():
        forced = list(EARLY_THEN_CUBES.forced(n).values()).count(worse)
        run = bandit.play(EARLY_THEN_CUBES, stages=n, runs=runs, seed=t.seed, checkpoints=[])
        z = (n * (run.gain[:, -1] - 0.9) + 0.8 * forced) / (0.3 * math.sqrt(n))
        for point in (-1, 0, 1):
            t.mean_at_most(z <= point, NormalDist().cdf(point) + error, (0, 1))
            t.mean_at_least(z <= point, NormalDist().cdf(point) - error, (0, 1))


@erratum(
    17,
    Grade.GAP,
    printed="|Σ (E^A_k − E^B_k) 1{U_k = B}| is at most the number of dates forced on B.",
    correction="It is at most N^B_n, and so at most that number plus n_0. This needs θ_A ≠ θ_B.",
)
def E17(t: Evidence) -> None:
    pays = np.array([[0, 1]] * 3)
    arms, forced, settled = _play_on(ForcedExploration([[], [1]]), pays)
    remainder = int(abs((pays[:, 0] - pays[:, 1]) @ arms))
    t.refute(
        remainder <= forced,
        f"if A pays 0 and B pays 1, one date forced on B gives the pulls "
        f"{', '.join('AB'[arm] for arm in arms)}, and the sum is {remainder}.",
    )
    t.at_most(remainder, forced + settled)


CLAIMS = [
    question(
        1,
        """A player who knows θ and always pulls the better arm has a mean gain G_n that tends to
        max(θ_A, θ_B) almost surely.""",
        [oracle_is_best, oracle_converges],
        proved_by=[oracle_earns_the_best],
    ),
    question(
        4,
        "In simulation, greedy play settles on either arm, and its mean gain stays below max θ.",
        [greedy_matches_its_tree, greedy_simulated],
    ),
    question(
        5,
        """For θ_A and θ_B in (0, 1), greedy play, with estimates that start at 0 and fair ties,
        keeps B for ever with probability θ_B/(θ_A + θ_B).""",
        [greedy_on_trees, greedy_simulated],
        proved_by=[greedy_locks],
    ),
    question(
        8,
        """If θ_A > θ_B, forcing each arm on an infinite set of dates of density 0, and following
        the estimates on the others, gives G_n → θ_A almost surely. N^B_n is at most B's forced
        dates plus n_0, the time from which θ̂^A ≥ θ̂^B.""",
        [follows_the_estimates, pulls_of_the_worse_arm, forced_exploration_converges],
        proved_by=[forcing_earns_the_best, worse_arm_is_rare],
    ),
    question(
        9,
        "In simulation, forced exploration leaves the worse arm, and its mean gain nears max θ.",
        [forced_exploration_matches_its_tree, forced_exploration_converges],
    ),
    question(
        10,
        """Let θ_A > θ_B. Force each arm on infinitely many dates, of which o(√n) come before stage
        n. Then √n(G_n − θ_A) tends in law to N(0, θ_A(1 − θ_A)).""",
        [pulls_of_the_worse_arm, central_limit],
        unchecked="the limit, which is slow when the arms are close",
        errata=[E17],
    ),
    question(
        11,
        """In simulations of forced exploration on arms far apart, the mean gain G_n is close to
        normal, once it is centred for the forced pulls.""",
        [central_limit],
    ),
]
