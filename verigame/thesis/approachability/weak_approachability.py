"""Weak approachability: Blackwell's segments, Theorems 2.7 and 8.7, and Proposition 8.9."""

from fractions import Fraction
from itertools import accumulate, product

import numpy as np

import verigame as vg
from verigame.checking.generators import games
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    Sample,
    certificate,
    erratum,
    for_all,
    proof,
    statistical,
)
from verigame.model.catalog import BLACKWELL_SEGMENTS, GAMES
from verigame.model.numbers import Exact
from verigame.strategies import TwoPhases
from verigame.strategies.approachability.weak_approachability import GAME, SEGMENTS, THRESHOLD
from verigame.symbolic import Proof
from verigame.thesis.approachability.b_sets import linear_program
from verigame.thesis.approachability.half_spaces import half_space_is_decided
from verigame.thesis.approachability.no_signals import (
    blocks_grow,
    blocks_pass_near_zero,
    half_lines_are_approachable,
    interval_is_not_approachable,
    margin_of_a_quarter,
)
from verigame.thesis.approachability.segments import threshold_repels, two_phases_reach
from verigame.thesis.stepping import Player

HALF, QUARTER = Fraction(1, 2), Fraction(1, 4)


def _final_mean(*columns: int) -> Exact:
    """Where `TwoPhases` ends against these columns, when it knows how many there are."""
    return np.asarray(Player(TwoPhases(), GAME, len(columns)).means(columns)[-1])


@certificate
def two_phases(t: Evidence) -> None:
    """For each horizon T ≤ 16 and every count of right columns in each phase, `TwoPhases` ends on
    one of Blackwell's two segments if T is even, and at worst exactly 1/(2T) away if T is odd."""
    for horizon in t.each(range(1, 17)):
        sizes = horizon // 2, horizon - horizon // 2
        phases = ([np.arange(size) < rights for rights in range(size + 1)] for size in sizes)
        ends = np.array([_final_mean(*early, *late) for early, late in product(*phases)])
        worst = SEGMENTS.squared_distance(ends).max()
        t.equal(worst, Fraction(horizon % 2, 2 * horizon) ** 2)


@certificate
def whole_sequences(t: Evidence) -> None:
    """At horizon 6 the strategy ends on a segment against each of the 64 sequences of columns."""
    for columns in t.each(product((0, 1), repeat=6)):
        t.true(_final_mean(*columns) in SEGMENTS, "the mean lies on a segment")


BLACKWELL_WEAK = Claim(
    "example-blackwell-weak",
    "2.1",
    """With rows (0,0), (0,0) and (1,0), (1,1), the set {1/2} x [0,1/4] ∪ {1} x [1/4,1] is reached
    at any even horizon T, and within 1/(2T) at an odd one: play bottom for half the time, then top
    if the mean of the second coordinate is below 1/2, and bottom if not.""",
    [two_phases, whole_sequences],
    proved_by=[two_phases_reach],
)


@certificate
def forced_off_each_segment(t: Evidence) -> None:
    """The segments are 1/2 apart, so a converging mean settles by one. Near each, the threshold
    rule plays one column, whose payoffs all lie 1/4 above or below a line that bounds it."""
    first, second = (np.array(piece.sides) for piece in BLACKWELL_SEGMENTS)
    t.equal(second[0, 0] - first[1, 0], HALF)
    for ends, normal in t.each({"low": (first, [-1, 1]), "high": (second, [0, -1])}):
        for bottoms in range(int(100 * ends[0, 0]) - 24, min(int(100 * ends[0, 0]) + 25, 101)):
            j = THRESHOLD.rule(np.ones(2) / 2, np.array([[100 - bottoms, 0], [0, bottoms]]))
            t.at_most((ends @ normal).max() + QUARTER, GAME.vectors[:, j] @ normal)


BLACKWELL_NOT_APPROACHABLE = Claim(
    "example-blackwell-not-approachable",
    "2.1",
    """With rows (0,0), (0,0) and (1,0), (1,1), let Nature play right while the mean of the first
    coordinate is below 3/4, and left otherwise. Then on no path does the mean payoff converge to
    {1/2} x [0,1/4] ∪ {1} x [1/4,1].""",
    [forced_off_each_segment],
    proved_by=[threshold_repels],
)


@certificate
def each_segment_excluded(t: Evidence) -> None:
    """Each of Blackwell's two segments, taken alone, is excludable by a constant mix."""
    for piece in t.each(BLACKWELL_SEGMENTS):
        t.true(vg.decide(GAME, piece).excludable is True, "the segment is excludable")


THEOREM_2_7 = Claim(
    "theorem-2.7",
    "2.1",
    "Under full monitoring, a closed set is weakly approachable or weakly excludable (Vieille).",
    [two_phases, each_segment_excluded],
    out_of_reach="""It concerns every closed set and rests on the value of a differential game. The
    three sets shown are instances of its two cases.""",
)
THEOREM_8_7 = Claim("theorem-8.7", "8.1", THEOREM_2_7.statement, restates=THEOREM_2_7)

DARK, INTERVAL = GAMES["no-signal-interval"].game, vg.Box([0], [HALF])


def _distances(top: Fraction, target: vg.Target = INTERVAL) -> Exact:
    """The distances against L and against R, when T has the frequency `top`."""
    means = np.tensordot(np.array([top, 1 - top]), DARK.vectors, 1)
    return np.asarray(abs(means - target.project(means))[:, 0])


@certificate
def forced_distance(t: Evidence) -> None:
    """Without signals, [0, 1/2] is not approachable, by a margin of exactly 1/4, which x(T) = 3/4
    attains. Both half-lines from 0 are approachable. With full monitoring, so is [0, 1/2]."""
    decision = vg.decide(DARK, INTERVAL)
    t.true(decision.approachable is False, "[0, 1/2] is not approachable")
    # The slack at each end, against each column, is linear in x, so the margin is a game's value.
    best = vg.value(np.hstack([DARK.payoffs.exact, HALF - DARK.payoffs.exact]))
    top = best.strategy[0]
    t.equal([-best.value, top, *_distances(top)], [QUARTER, 3 * QUARTER, QUARTER, QUARTER])
    t.true(bool(vg.decide(vg.Game(DARK.payoffs), INTERVAL)), "full monitoring approaches it")
    for line in t.each({"(−∞, 0]": vg.Box(high=[0]), "[0, ∞)": vg.Box(low=[0])}):
        t.true(bool(vg.decide(DARK, line)), "the half-line is approachable")


def _block_ends(blocks: int) -> list[Exact]:
    """The means against L and R after each block of p^(2p+1) stages: T if p is odd, else B."""
    lengths = [p ** (2 * p + 1) for p in range(1, blocks + 1)]
    sums = accumulate(n * DARK.payoffs.exact[p % 2] for p, n in enumerate(lengths))
    return [total / n for total, n in zip(sums, accumulate(lengths), strict=True)]


@certificate
def alternating_blocks(t: Evidence) -> None:
    """L is the worst column for every row and R the best. Against them, for p ≤ 40, the mean is
    ≥ −1/p after a block of T and ≤ 1/p after a block of B: on every path it passes near 0."""
    t.less(DARK.payoffs[:, 0], DARK.payoffs[:, 1])
    for p, means in t.each(list(enumerate(_block_ends(40), 1))):
        t.at_most(-means if p % 2 else means, Fraction(1, p))


@erratum(
    42,
    Grade.SLIP,
    printed="""In the proof of Proposition 8.9, Nature plays L if T has frequency below 1/4, and
    forces a distance of 1/2; T approaches (−∞,0]; the mean is at most 1/p after a block of T.""",
    correction="""The threshold is 3/4 and the distance at least 1/4; B approaches (−∞,0] and T
    approaches [0,∞); the mean is at least −1/p after a block of T, and at most 1/p after B.""",
)
def proof_of_8_9(t: Evidence) -> None:
    """Each printed step is evaluated in the game, and the corrected threshold on a grid."""
    t.refute(_distances(HALF)[1] > 0, "x(T) = 1/2 meets R, and is at distance 0")
    t.refute(_distances(3 * QUARTER).max() >= HALF, "x(T) = 3/4 is at distance 1/4 at worst")
    t.refute(DARK.payoffs[0, 1] <= 0, "T earns 1 against R")
    t.refute((mean := _block_ends(3)[2][1]) <= Fraction(1, 3), f"block 3 ends at {mean} against R")
    for top in (Fraction(k, 24) for k in range(25)):
        t.at_most(QUARTER, _distances(top)[int(top >= 3 * QUARTER)])


@erratum(
    43,
    Grade.FALSE,
    printed="""One strategy makes the expected distance to {0} small infinitely often against every
    strategy of Nature, so Nature cannot defend {0} and the game has no maxmin.""",
    correction="""The distance is small infinitely often on each path, which is all that Proposition
    8.9 needs. In expectation Nature keeps it at 1/2, and at 1/4 or more from [0, 1/2].""",
)
def defended_in_expectation(t: Evidence) -> None:
    """Nature tosses one coin and plays L or R for ever; the player's actions cannot depend on it.
    The distance to {0} is affine in the frequency of T against each column, with mean 1/2."""
    t.true(DARK.flag([1, 0]) == DARK.flag([0, 1]), "the columns give the same signals")
    tops = [Fraction(k, 24) for k in range(25)]
    means = np.array([_distances(top, vg.Point(0)).sum() / 2 for top in tops])
    t.equal(means, HALF)
    t.at_most(QUARTER, [_distances(top).sum() / 2 for top in tops])
    t.refute(means.min() < HALF, "the expected distance to {0} is 1/2 whatever the player does")


NO_SIGNAL_INTERVAL = Claim(
    "example-no-signal-interval",
    "8.3",
    """With rows T = (0,1) and B = (−1,0) and no signals, min_x max_y d(ρ(x,y), [0,1/2]) = 1/4, at
    x(T) = 3/4. Let the player keep T and B in turn, for p^(2p+1) stages in block p. On every path,
    the mean payoff is within 1/p of 0 at some stage between the ends of blocks p and p + 1.""",
    [forced_distance, alternating_blocks],
    proved_by=[margin_of_a_quarter, blocks_grow, blocks_pass_near_zero],
    errata=[proof_of_8_9, defended_in_expectation],
)


@for_all(25)
def half_spaces(t: Example) -> None:
    """In random games with signals, a half-space has a mix that is safe against every column, or a
    mix of Nature that beats every row; the decision agrees."""
    game = t.draw(games((1, 3), (1, 3), (1, 2), signals=(1, 2)))
    half = vg.Polyhedron([t.array(game.dimension)], [t.rational()])
    slack = half.offsets[0] - game.vectors @ half.normals[0]
    best = vg.value(slack)
    value, x, y = best.value, best.strategy.exact, best.nature.exact
    t.true(bool((x @ slack).min() >= 0 or (slack @ y).max() < 0), "one side has a constant mix")
    decision = vg.decide(game, half)
    t.equal([decision.approachable, decision.excludable], [value >= 0, value < 0])
    t.reach("an excludable half-space", value < 0)


PROPOSITION_8_9 = Claim(
    "proposition-8.9",
    "8.2",
    """With signals, some convex set is neither approachable nor excludable, although each
    half-space is one or the other. Some convex set is not approachable, although every half-space
    that contains it is.""",
    [forced_distance, alternating_blocks, half_spaces],
    proved_by=[
        interval_is_not_approachable,
        blocks_grow,
        blocks_pass_near_zero,
        linear_program,
        half_space_is_decided,
        half_lines_are_approachable,
    ],
)


@proof
def guessed_phase(p: Proof) -> None:
    """Let s sum the mean payoffs of the past phases. If s lies in [g − 1/M, g], a phase that plays
    B with frequency g, against R with frequency y, leaves the new sum s + y − g in [−1/M, 1]."""
    s, g, y, M = p.real("s"), p.real("g"), p.nonnegative("y"), p.positive("M")
    above, below = p.given_at_most(g - 1 / M, s), p.given_at_most(s, g)
    p.at_most(-1 / M, s + y - g, slack=above + y)
    p.at_most(s + y - g, 1, slack=below + p.given_at_most(y, 1))


@certificate
def no_frequency_suits_both(t: Evidence) -> None:
    """At any horizon, Nature's better column leaves an expected distance of (1 − 1/k)/2 or more
    from [0, 1/k], and of 1/2 from {0}: these are values of matrix games."""
    payoffs = DARK.payoffs.exact
    for end in t.each({name: Fraction(name) for name in ("1/2", "1/3", "1/10", "0")}):
        t.equal(-vg.value(np.hstack([payoffs, end - payoffs])).value, (1 - end) * HALF)


@statistical()
def random_guesses(t: Sample) -> None:
    """The player plays T in the first phase. In each later one it plays B with a frequency drawn
    from 1/M, 2/M, …, 1, where M = 8. Nature plays R with frequency 0, 1/2 or 1 in the first phase,
    and then pushes the mean away from the set. After k = 2 or 3 phases the mean is within 1/M of
    [0, 1/k] with probability at least 1/(2M^(k−1))."""
    runs, length, M = 20_000 * t.effort, 10**5, 8
    table = DARK.payoffs.floats
    # Nature's opening is not random: if it were, a fixed guess would do as well as a drawn one.
    for phases, opening in product((2, 3), (0, 0.5, 1)):
        surplus = np.zeros(runs)
        for phase in range(phases):
            guess = t.rng.integers(1, M + 1, runs) / M * (phase > 0)
            right = surplus > guess if phase else opening
            bottom = t.rng.binomial(length, guess) / length
            rows = np.outer(1 - bottom, table[0]) + np.outer(bottom, table[1])
            surplus += rows[:, 0] + right * (rows[:, 1] - rows[:, 0])
        near = (surplus / phases >= -1 / M) & (surplus / phases <= 1 / phases + 1 / M)
        t.mean_at_least(near, 1 / (2 * M ** (phases - 1)), (0, 1))


WEAK_APPROACHABILITY = Claim(
    "example-weak-approachability",
    "8.3",
    """With rows T = (0,1) and B = (−1,0) and no signals, {0} and the sets [0, 1/k] with k ≥ 2 are
    neither weakly approachable nor weakly excludable. For each M and each long horizon, the player
    can keep the expected distance to the complement of the 2/M-neighbourhood of [0, 1/2] at
    1/(2M²) or more if it knows Nature's strategy, and at 1/(2M³) or more by a random guess.""",
    [guessed_phase, no_frequency_suits_both, random_guesses],
    unchecked="""the law of large numbers within each phase, for every strategy of Nature, and the
    two expected distances that follow from it""",
)
