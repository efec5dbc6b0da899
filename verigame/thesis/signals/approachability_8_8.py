"""Approachability under signals (Theorem 8.8), and the doubling trick (6.24 and 8.13)."""

from fractions import Fraction
from itertools import accumulate, count

import numpy as np

import verigame as vg
from verigame.analysis import Flags
from verigame.claims import Claim, Example, Sample, for_all, proof, statistical
from verigame.model.catalog import GAMES
from verigame.strategies import Doubling, NaiveGrid, SignalBlackwell
from verigame.symbolic import Proof
from verigame.thesis.regret.orthant import orthant_step
from verigame.thesis.signals.exploration import importance_weights
from verigame.thesis.signals.shared_checks import (
    LABELS,
    check_refusal,
    check_stage,
    falls_at_rate,
    mean_within,
    plays,
    random_game,
)
from verigame.thesis.signals.stage_conditions import Argument, explores_as_tuned, follows_its_proof

NUDGE = Fraction(1, 211)
"""Added to the offsets of targets, since a round offset often gives an undecided margin of 0."""


def _excluded(t: Example, game: vg.Game, target: vg.Polyhedron) -> Fraction | None:
    """The gap of a checked witness against the target, or None if it is certified approachable."""
    decision = vg.decide(game, target, time_limit=None)
    verdict = vg.recheck(vg.analysis.certificate(game, decision))
    t.true(verdict.valid is True, "the checker accepts the certificate")
    if (witness := decision.witness) is None:
        y = t.law(game.outcomes)
        for point in Flags(game).compatible(decision.response(y), game.flag(y)):
            t.true(point in target, "the response keeps every compatible payoff in the target")
        return None
    x = t.law(game.actions)
    t.equal([game.flag(y).exact for y in witness.mixes], [witness.flag.exact] * 2)
    excess = np.array([game.payoff(x, y) for y in witness.mixes]).diagonal() - target.offsets.exact
    t.at_most(witness.gap, witness.weights.exact @ excess)
    t.reach("a witness that needs the signals to hide a law", witness.nature is None)
    return witness.gap


@for_all(30)
def both_verdicts(t: Example) -> None:
    """On random games in the plane, an orthant grows until it is approachable. Each verdict has a
    certificate that the checker accepts. The strategy refuses the last orthant that is not
    approachable. On the first that is, its scores bound the excess over each constraint, and their
    estimates meet Blackwell's condition, both exactly and at each compiled stage."""
    scalar = random_game(t, 3)
    rows, rng = scalar.payoffs.exact, np.random.default_rng(t.integer(0, 2**32))
    other = rng.integers(-1, 2, rows.shape).astype(object) - rows
    game = vg.Game(np.stack([rows, other], 2), scalar.signals)
    if t.integer(0, 4) == 0:  # Few random games fail only because of their signals.
        game = vg.Game((dark := GAMES["no-signal-interval"].game).vectors * [1, -1], dark.signals)
    level = game.payoffs.exact.min() - 1 + NUDGE
    refused = target = vg.Box(high=[level] * 2)
    while (gap := _excluded(t, game, target)) is not None:
        level += Fraction(int(8 * gap) + 1, 8)
        refused, target = target, vg.Box(high=[level] * 2)
    check_refusal(t, lambda: SignalBlackwell(refused, None).plan(game), "not approachable")
    plan, excess = (strategy := SignalBlackwell(target, None)).plan(game), game.vectors - level
    excess = np.tensordot(plan.responses.exact, excess[..., (excess > 0).any(axis=(0, 1))], 1)
    if excess.size:
        ceilings = plan.scores.exact[:-1] * plan.unit
        t.at_most(excess.swapaxes(1, 2).reshape(ceilings.shape), ceilings, 1e-9)
    check_stage(t, strategy, game)
    follows_its_proof(t, strategy, game)


def _regrets(game: vg.Game) -> vg.Game:
    """`game`, paying the regret towards each action but the first."""
    return vg.Game(game.payoffs.exact[1:].T - game.payoffs.exact[..., None], game.signals)


@for_all(12)
def tight_targets(t: Example) -> None:
    """In random games where only a first action sees anything, and that through noise, the regrets
    can just be held to the negative orthant. Each compiled stage explores with the weight
    min(1, κ n^(−1/3)), has unbiased estimates, and meets Blackwell's condition. The shipped bound
    is between one and two times the bound that the proof derives from these facts."""
    rng, size = np.random.default_rng(t.integer(0, 2**32)), t.integer(2, 3)
    eye, cost = np.eye(size, dtype=int), rng.integers(-2, 1, (1, size))
    payoffs = np.vstack([cost, 3 * eye + rng.integers(-1, 2, eye.shape)])
    odds = (rng.integers(0, 2, eye.shape) + 4 * eye) * Fraction(1)
    signals = [odds / odds.sum(axis=1, keepdims=True), *[eye[[0] * size]] * size]
    strategy, game = SignalBlackwell(vg.Orthant(size), None), _regrets(vg.Game(payoffs, signals))
    explores_as_tuned(t, follows_its_proof(t, strategy, game, 300))


@statistical()
def regrets_of_labels(t: Sample) -> None:
    """With the regrets of label-efficient prediction for payoffs, the distance to the negative
    orthant keeps its bound. On long runs it falls as n^(−1/3), against a fair coin and against a
    biased one."""
    strategy, game, stages = SignalBlackwell(vg.Orthant(2)), _regrets(LABELS), 10_000
    for run in plays(t, strategy, game, stages):
        mean_within(t, run.distance, Argument(strategy, game).bound(stages))
    for coin in vg.Iid([0.5, 0.5]), vg.Iid([0.7, 0.3]):  # A blind guess is best for the fair one.
        run = vg.simulate(game, strategy, coin, stages=10**5, runs=32, checkpoints=[1000])
        falls_at_rate(t, dict(zip(run.stages, run.distance.T, strict=True)), 1 / 3)


THEOREM_8_8 = Claim(
    "theorem-8.8",
    "8.2",
    """A closed convex set C is approachable under signals if and only if each feasible flag μ has
    an x with P(x,μ) ⊂ C. If not, for some δ > 0, each strategy and each n admit a Nature with
    E d(ρ̄_n, C) ≥ δ.""",
    [importance_weights, orthant_step, both_verdicts, tight_targets, regrets_of_labels],
    unchecked="convex sets other than polyhedra, and the passage from a witness to those Natures",
)


@proof
def three_phases(p: Proof) -> None:
    """Inequalities (8.8) to (8.10). Let the first T stages have the error u = 2^(−p). A new block
    of a ≤ uT stages leaves an error of at most 2u. A block whose own error is u/4 leaves at most 2u
    for any length b, and at most u/2 for a length c ≥ 4T."""
    u, past, (a, b, c) = p.positive("u"), p.positive("T"), map(p.nonnegative, "abc")
    early, late = p.given_at_most(a, u * past), p.given_at_most(4 * past, c)
    p.at_most((u * past + a) / (past + a), 2 * u, slack=(early + 2 * u * a) / (past + a))
    p.at_most((u * past + b * u / 4) / (past + b), 2 * u, (u * past + 7 * u * b / 4) / (past + b))
    p.at_most((u * past + c * u / 4) / (past + c), u / 2, u * (late + 2 * past) / (4 * (past + c)))


@for_all(2)
def chained_grids(t: Example) -> None:
    """In label-efficient prediction, with M_p read off the bounds of three ever finer grids, the
    bound of `Doubling` is at most 2^(−p) at the end of block p, and 2^(2−p) within it once the
    block's own bound is at most 1."""
    setting = vg.Setting.of(LABELS)
    grids = [NaiveGrid(2 ** (p + 2), Fraction(1, 2 ** (p + 3))) for p in (1, 2, 3)]

    def first(grid: NaiveGrid, error: float) -> int:
        return next(1 << k for k in count() if k > 60 or grid.bound(1 << k, setting) <= error)

    needs = [first(grid, 2.0 ** -(p + 1)) for p, grid in enumerate(grids, 1)]
    lengths: list[int] = []
    for p, need in enumerate([*needs[1:], needs[-1]], 1):
        lengths.append(max(2**p * need, 4 * sum(lengths)))
    chain = Doubling(blocks=grids.__getitem__, length=lengths.__getitem__)
    for p, (end, length) in enumerate(zip(accumulate(lengths), lengths, strict=True), 1):
        t.at_most(chain.bound(end, setting), 2.0**-p)
        within = min(first(grids[p - 1], 1) << t.integer(0, 30), length)
        t.at_most(chain.bound(end - length + within, setting), 2.0 ** (2 - p))


COROLLARY_8_13 = Claim(
    "corollary-8.13",
    "8.2",
    """If C meets the condition of Theorem 8.8, one strategy approaches it to within every ε. Let
    the payoffs be bounded by 1/2, and let strategy p have an expected distance of at most 2^(−p−1)
    from stage M_p on. Play it on a block of length N_p = max(2^p M_{p+1}, 4 Σ_{k<p} N_k). The
    expected distance is then at most 2^(2−p) in block p, and at most 2^(−p) at its end. For a
    polyhedron, `SignalBlackwell` needs no blocks.""",
    [three_phases, chained_grids, regrets_of_labels],
    unchecked="the chained strategy in play; its blocks are too long, so only its bound is checked",
)
PROPOSITION_6_24 = Claim(
    "proposition-6.24",
    "6.3",
    "Chaining ε-consistent strategies on long blocks gives 0-consistency on actual payoffs.",
    [three_phases, chained_grids],
    unchecked="the almost sure limit, and the regret on each partition of the mixed actions",
)
ALGORITHM_DOUBLING_TRICK = Claim(
    "algorithm-doubling-trick",
    "6.3",
    """Restart with a smaller ε on each block. Make the block much longer than the whole past, and
    than the time that the next strategy needs to come within its own ε.""",
    restates=PROPOSITION_6_24,
)
