"""Regret matching, external and internal: Propositions 5.2 and 5.4, Theorems 4.2, 4.6 and 6.9.

Also Proposition 7.3, and Lemma 4.7, which carries the bounds from mixes to drawn actions.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.analysis.regret import internal_regret, regrets
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    Sample,
    certificate,
    erratum,
    exact_play,
    for_all,
    keeps,
    meets_conditions,
    proof,
    statistical,
    uneven,
)
from verigame.claims.claim import LIMIT
from verigame.model.numbers import Exact
from verigame.symbolic import Proof, Term

SUPREMUM = "the supremum over infinitely many stages"
HEDGED_PENNIES = vg.Game([[1, 0], [0, 1], ["1/2", "1/3"]])
"""Matching pennies with a third, safe row. Its payoffs have the range 1."""


def squared_excess(means: Exact) -> Exact:
    """‖·⁺‖² at each stage."""
    return np.asarray((np.maximum(means, 0) ** 2).reshape(len(means), -1).sum(axis=1))


def _grows(p: Proof, R: Term, r: Term) -> Term:
    """The fact (R + r)⁺² ≤ R⁺² + 2R⁺r + r², entry by entry."""
    S = R + r
    disjoint = p.equal(S.plus * S.minus, 0)
    farther = (S.minus - R.minus) ** 2 - 2 * S.plus * R.minus + 2 * disjoint
    return p.at_most(S.plus**2, R.plus**2 + 2 * R.plus * r + r**2, slack=farther)


@proof
def orthant_step(p: Proof) -> None:
    """If ⟨R⁺, r⟩ ≤ 0 then ‖(R + r)⁺‖² ≤ ‖R⁺‖² + ‖r‖², in any dimension."""
    (I,) = p.sets("I")
    R, r = p.real("R", I), p.real("r", I)
    slack = _grows(p, R, r).sum() + 2 * p.assume_at_most(R.plus @ r, 0)
    p.at_most((R + r).plus.norm2(), R.plus.norm2() + r.norm2(), slack=slack)


@proof
def internal_rate(p: Proof) -> None:
    """Let R be the summed internal regrets, and draw the action from an invariant law x of R⁺. For
    any payoffs U whose regrets have norm at most M, E‖R⁺‖² grows by at most M², and so it is at
    most nM² after n stages."""
    (I,) = p.sets("I")
    R, x, U, M2 = p.real("R", I, I), p.law("x", I), p.real("U", I), p.real("M²")
    r = I.each(lambda i: I.each(lambda row: I.identity[i, row] * (U - U[i])))
    balance = p.assume_equal(x @ R.plus, x * R.plus.sum(axis=1))
    bounded = p.assume_at_most(I.each(lambda i: r[i].norm2()), M2)
    grows = _grows(p, R, r).sum(axis=2).sum(axis=1)
    after = x @ I.each(lambda i: (R + r[i]).plus.norm2())
    p.at_most(after, R.plus.norm2() + M2, slack=x @ (grows + bounded) - 2 * (balance @ U))
    p.induction(0, lambda n, u: u + M2, lambda n: n * M2, start=0)


@proof
def regrets_are_bounded(p: Proof) -> None:
    """If the payoffs U lie in a range of length Δ, then ‖U − U_i‖² ≤ (I − 1)Δ². The payoffs
    −‖e_s − μ‖² of forecasts μ that are laws lie in [−2, 0]."""
    I, S = p.sets("I S")
    U, low, span, i = p.real("U", I), p.real("min U"), p.real("Δ"), I.element()
    above, below = p.assume_at_most(low, U), p.assume_at_most(U, low + span)
    room = (below + above[i]) * (above + below[i]) * (1 - I.identity[i]) ** 2
    p.at_most((U - U[i]).norm2(), (I.size - 1) * span**2, slack=room.sum())
    mu, s = p.law("μ", S), S.element()
    square = (S.identity[s] - mu).norm2()
    p.at_most(0, square)
    p.at_most(square, 2, slack=2 * mu[s] + mu @ (1 - S.identity) ** 2 @ mu)


def _on_fractions(
    t: Example, strategy: vg.Strategy[vg.Payoffs], means: Callable[[vg.History], Exact]
) -> None:
    game = t.game()
    history = exact_play(t, strategy, game, stages=5)
    meets_conditions(t, strategy, history)
    excess = squared_excess(means(history))
    if not history.sampled:
        t.at_most(excess * history.stages, (game.actions - 1) * np.ptp(game.payoffs.exact) ** 2)
    t.reach("a mix of unequal weights", uneven(history))
    t.reach("a rectangular game with regret", game.actions != game.outcomes and excess.any())


@for_all(30)
def external_on_fractions(t: Example) -> None:
    """On random games, exactly: Blackwell's condition at each stage, and n‖r̄⁺‖² ≤ (I − 1)Δ²."""
    strategy = (vg.RegretMatching(), vg.RegretMatchingPlus(), vg.RegretMatching(True))[
        t.integer(0, 2)
    ]
    _on_fractions(t, strategy, lambda history: history.mean(history.instant_regrets))


@statistical()
def external_against_adversaries(t: Sample) -> None:
    """Regret matching keeps its bound on every path, and in the mean when it uses its draws."""
    for strategy in (vg.RegretMatching(), vg.RegretMatching(sampled=True)):
        keeps(t, strategy)


@statistical()
def tails(t: Sample) -> None:
    """On drawn actions against an adversary, P(sup_{n ≥ N} ‖regret⁺‖ ≥ η) ≤ 2(I − 1)Δ²/(η²N)."""
    game, first, eta = HEDGED_PENNIES, 400, 0.2
    for strategy in (vg.RegretMatching(sampled=True), vg.InternalRegretMatching(sampled=True)):
        marks, runs = range(first, 800, 50), 70 * t.effort
        run = vg.simulate(
            game, strategy, vg.Adversary(), stages=800, runs=runs, seed=t.seed, checkpoints=marks
        )
        table = regrets(run.joint, game.payoffs.floats)
        table = (
            table.sum(axis=2, keepdims=True) if isinstance(strategy, vg.RegretMatching) else table
        )
        peaks = np.linalg.norm(np.maximum(table, 0), axis=(2, 3)).max(axis=1)
        t.mean_at_most(peaks >= eta, 4 / (eta**2 * first), (0, 1))


@erratum(
    7,
    Grade.SLIP,
    printed="The expected regret equals 4B√(I/n).",
    correction="It is at most that. The sharp bound is Δ√((I − 1)/n).",
)
def E7(t: Evidence) -> None:
    """With constant payoffs there is no regret."""
    game = vg.Game([[1], [1]])
    for strategy in (vg.RegretMatching(), vg.InternalRegretMatching()):
        value = vg.worst_case(strategy, game=game, stages=2, exact=True).value
        t.refute(value == 4, f"all payoffs 1, I = n = 2: the regret is {value}, not 4")


PROPOSITION_5_2 = Claim(
    "proposition-5.2",
    "5.1",
    """Playing in proportion to r̄⁺ gives E‖r̄_n⁺‖² ≤ (I − 1)Δ²/n, where Δ ≤ 2B is the range of the
    payoffs, and P(sup_{n ≥ N} ‖r̄_n⁺‖ ≥ η) ≤ 2(I − 1)Δ²/(η²N). On mixed payoffs the first bound
    holds on every path.""",
    [orthant_step, regrets_are_bounded, external_on_fractions, external_against_adversaries, tails],
    unchecked=SUPREMUM,
    errata=[E7],
)


@for_all(30)
def internal_on_fractions(t: Example) -> None:
    """On random games, exactly: Blackwell's condition at each stage, and n‖R̄⁺‖² ≤ (I − 1)Δ²."""
    _on_fractions(t, vg.InternalRegretMatching(sampled=t.integer(0, 2) == 2), vg.History.regrets)


@statistical()
def internal_against_adversaries(t: Sample) -> None:
    """Internal regret matching keeps its bound on every path, and in the mean on its draws."""
    for strategy in (vg.InternalRegretMatching(), vg.InternalRegretMatching(sampled=True)):
        keeps(t, strategy)


@certificate
def internal_on_a_tree(t: Evidence) -> None:
    """Against every adaptive Nature with payoffs ±1 on two actions, for 1 to 3 stages, the expected
    internal regret on drawn actions is at most 2/√n."""
    for n in t.each(range(1, 4)):
        strategy = vg.InternalRegretMatching(sampled=True)
        value = vg.worst_case(strategy, stages=n, payoffs=(-1, 1), exact=True).value
        t.less(0, value)
        t.at_most(n * value**2, 4)


INTERNAL_RATE = (
    internal_rate,
    regrets_are_bounded,
    internal_on_fractions,
    internal_against_adversaries,
)
PROPOSITION_5_4 = Claim(
    "proposition-5.4",
    "5.1",
    """Playing an invariant law of R̄⁺ gives E‖R̄_n⁺‖² ≤ (I − 1)Δ²/n, where Δ ≤ 2B is the range of
    the payoffs, and P(sup_{n ≥ N} ‖R̄_n⁺‖ ≥ η) ≤ 2(I − 1)Δ²/(η²N). On mixed payoffs the first bound
    holds on every path.""",
    [*INTERNAL_RATE, tails],
    unchecked=SUPREMUM,
    errata=[E7],
)
THEOREM_6_9 = Claim(
    "theorem-6.9",
    "6.1",
    """Some strategy is internally consistent: for payoffs in [−1, 1]^I, playing an invariant law of
    R̄⁺ gives E‖R̄_n⁺‖² ≤ 4(I − 1)/n.""",
    [*INTERNAL_RATE, internal_on_a_tree],
    unchecked=LIMIT,
)


@erratum(
    27,
    Grade.FALSE,
    printed="R̄[i,k] ≤ ε is equivalent to f(i)(gap − ε) ≤ 0, with gap the mean gain of k on i.",
    correction="The second form implies the first. They agree only for ε = 0.",
)
def E27(t: Evidence) -> None:
    """Half the stages play an action that is worse by 1."""
    half = Fraction(1, 2)
    regret = regrets(np.array([[half], [half]]), vg.Game([[0], [1]]).payoffs.exact)[0, 1]
    reworded = half * (regret / half - half)
    t.refute((regret <= half) == (reworded <= 0), f"ε = 1/2: R̄ = {regret}, the other is {reworded}")


PROPOSITION_7_3 = Claim(
    "proposition-7.3",
    "7.1",
    "For every ε ≥ 0 some strategy is ε-internally consistent.",
    restates=THEOREM_6_9,
    errata=[E27],
)
THEOREM_4_2 = Claim(
    "theorem-4.2",
    "4.1",
    """Some strategy is externally consistent, with E‖r̄_n⁺‖ = O(1/√n): regret matching keeps it
    below Δ√((I − 1)/n).""",
    unchecked=LIMIT,
    restates=PROPOSITION_5_2,
)


@erratum(
    4,
    Grade.SLIP,
    printed="Internal consistency reads limsup f_n(i)(ρ̄_n(i) − max_k ρ(k, j̄_n(i))) ≤ 0.",
    correction="Reverse the difference: max_k ρ(k, j̄_n(i)) − ρ̄_n(i). As printed it always holds.",
)
def E4(t: Evidence) -> None:
    payoffs = vg.Game([[0], [1]]).payoffs.exact
    printed = payoffs[0, 0] - payoffs.max()
    regret = internal_regret(regrets(payoffs[::-1], payoffs))
    t.refute(
        (printed <= 0) == (regret <= 0),
        f"always playing the row that pays 0, not 1, gives {printed} ≤ 0 with regret {regret}",
    )
    t.equal(-printed, regret)


THEOREM_4_6 = Claim(
    "theorem-4.6",
    "4.2",
    """Some strategy is internally consistent, with E‖R̄_n⁺‖ = O(1/√n): an invariant law of R̄⁺ keeps
    it below Δ√((I − 1)/n).""",
    unchecked=LIMIT,
    restates=PROPOSITION_5_4,
    errata=[E4],
)


@statistical()
def martingale_means(t: Sample) -> None:
    """Against an adversary, the drawn less the mixed payoff is a martingale difference of range 1.
    Its mean obeys P(|X̄_n| ≥ ε) ≤ 2 exp(−2nε²), which is summable, at n = 100 and 400."""
    game, epsilon = HEDGED_PENNIES, 0.1
    runs, strategy = 150 * t.effort, vg.RegretMatching()
    run = vg.simulate(
        game, strategy, vg.Adversary(), stages=400, runs=runs, seed=t.seed, checkpoints=[100]
    )
    means = run.realised.payoff - run.mixed.payoff
    for n, mean in zip(run.stages, means.T, strict=True):
        t.mean_at_most(abs(mean) >= epsilon, 2 * math.exp(-2 * n * epsilon**2), (0, 1))
    t.reach("a mean that is not 0", abs(means).max() > 0.01)


LEMMA_4_7 = Claim(
    "lemma-4.7",
    "4.3",
    "The means of bounded martingale differences tend to 0 almost surely.",
    [martingale_means],
    unchecked="the limit, which follows from the tail bound by Borel-Cantelli",
)
