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
from verigame.model.numbers import Exact
from verigame.symbolic import Proof
from verigame.symbolic.library.limits import strong_law
from verigame.symbolic.library.processes import any_process
from verigame.thesis.regret.matching_rates import (
    external_on_mixes,
    external_rate,
    internal_on_mixes,
    internal_rate,
    internal_rate_in_the_cube,
    invariant_laws_exist,
    shipped_on_draws,
    shipped_on_mixes,
)

HEDGED_PENNIES = vg.Game([[1, 0], [0, 1], ["1/2", "1/3"]])
"""Matching pennies with a third, safe row. Its payoffs have the range 1."""


def squared_excess(means: Exact) -> Exact:
    """‖·⁺‖² at each stage."""
    return np.asarray((np.maximum(means, 0) ** 2).reshape(len(means), -1).sum(axis=1))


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
    """On random games and exact arithmetic, regret matching meets Blackwell's condition at each
    stage. On mixed payoffs it also has n‖r̄⁺‖² ≤ (I − 1)Δ²."""
    variants = vg.RegretMatching(), vg.RegretMatchingPlus(), vg.RegretMatching(sampled=True)
    strategy = variants[t.integer(0, 2)]
    _on_fractions(t, strategy, lambda history: history.mean(history.instant_regrets))


@statistical()
def external_against_adversaries(t: Sample) -> None:
    """Regret matching keeps its bound on every path, and in the mean when it uses its draws."""
    for strategy in (vg.RegretMatching(), vg.RegretMatching(sampled=True)):
        keeps(t, strategy)


@statistical()
def tails(t: Sample) -> None:
    """On drawn actions against an adversary, ‖regret⁺‖, read every 50 stages from N = 400 to 800,
    reaches η = 0.2 with probability at most 2(I − 1)Δ²/(η²N)."""
    game, first, eta = HEDGED_PENNIES, 400, 0.2
    for strategy in (vg.RegretMatching(sampled=True), vg.InternalRegretMatching(sampled=True)):
        marks, runs = range(first, 800, 50), 70 * t.effort
        run = vg.simulate(
            game, strategy, vg.Adversary(), stages=800, runs=runs, seed=t.seed, checkpoints=marks
        )
        table = regrets(run.joint, game.payoffs.floats)
        if isinstance(strategy, vg.RegretMatching):
            table = table.sum(axis=2, keepdims=True)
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
    external, internal = (
        vg.worst_case(strategy, game=game, stages=2, exact=True).value
        for strategy in (vg.RegretMatching(), vg.InternalRegretMatching())
    )
    t.equal(internal, external)
    t.refute(external == 4, f"all payoffs 1, I = n = 2: both regrets are {external}, not 4")


PROPOSITION_5_2 = Claim(
    "proposition-5.2",
    "5.1",
    """Playing in proportion to r̄⁺ is externally consistent. It gives E‖r̄_n⁺‖² ≤ (I − 1)Δ²/n, where
    Δ ≤ 2B is the range of the payoffs, and P(sup_{n ≥ N} ‖r̄_n⁺‖ ≥ η) ≤ 2(I − 1)Δ²/(η²N). On mixed
    payoffs the first bound holds on every path.""",
    [external_on_fractions, external_against_adversaries, tails],
    proved_by=[external_rate, external_on_mixes, shipped_on_draws, shipped_on_mixes],
    errata=[E7],
)


@for_all(30)
def internal_on_fractions(t: Example) -> None:
    """On random games and exact arithmetic, internal regret matching meets Blackwell's condition at
    each stage. On mixed payoffs it also has n‖R̄⁺‖² ≤ (I − 1)Δ²."""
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


PROPOSITION_5_4 = Claim(
    "proposition-5.4",
    "5.1",
    """Playing an invariant law of R̄⁺ is internally consistent. It gives E‖R̄_n⁺‖² ≤ (I − 1)Δ²/n,
    where Δ ≤ 2B is the range of the payoffs, and P(sup_{n ≥ N} ‖R̄_n⁺‖ ≥ η) ≤ 2(I − 1)Δ²/(η²N). On
    mixed payoffs the first bound holds on every path.""",
    [internal_on_fractions, internal_against_adversaries, tails],
    proved_by=[internal_rate, invariant_laws_exist, internal_on_mixes],
    errata=[E7],
)
THEOREM_6_9 = Claim(
    "theorem-6.9",
    "6.1",
    """Some strategy is internally consistent: for payoffs in [−1, 1]^I, playing an invariant law of
    R̄⁺ gives E‖R̄_n⁺‖² ≤ 4(I − 1)/n.""",
    [internal_on_fractions, internal_against_adversaries, internal_on_a_tree],
    proved_by=[internal_rate_in_the_cube, invariant_laws_exist],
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
    restates=PROPOSITION_5_4,
    errata=[E27],
)
THEOREM_4_2 = Claim(
    "theorem-4.2",
    "4.1",
    """Some strategy is externally consistent, with E‖r̄_n⁺‖ = O(1/√n): regret matching keeps it
    below Δ√((I − 1)/n).""",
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
    restates=PROPOSITION_5_4,
    errata=[E4],
)


@proof
def means_vanish(p: Proof) -> None:
    """X[h, ω] is the difference that the draw ω brings after the history h, and S sums them. If
    they are bounded and have conditional mean 0, then S_n/n tends to 0 almost surely."""
    H = (play := any_process(p)).histories
    X, B, h = p.real("X", H, H.draws), p.positive("B"), H.any()
    low, high = p.given_at_most(-B, X), p.given_at_most(X, B)
    fair = p.given_equal(play.law[h] @ X[h], 0)
    S = p.recursion("S", H, 0, lambda S, h, draw: S + X[h, draw])
    p.conclude(*p.use(strong_law, S=S, K=B**2, by=[fair, play.law[h] @ (low * high)[h]]))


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
    [means_vanish, martingale_means],
    unchecked="general probability spaces: it is proved for draws from one finite set",
)
