"""The rates of regret matching, of Hedge, and of calibration through internal regret."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from verigame.analysis.regret import regrets
from verigame.checking.worst_case import worst_case
from verigame.claims.checks import certificate, for_all, proof, statistical, tie
from verigame.claims.claim import LIMIT, Claim, Grade, erratum
from verigame.claims.evidence import Evidence, Example, Sample
from verigame.claims.learning import exact_play, keeps, meets_conditions, uneven
from verigame.guarantees.history import History
from verigame.learners.feedback import Payoffs
from verigame.learners.natures import Adversary
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.model.laguerre import LaguerreDiagram
from verigame.model.numbers import Exact
from verigame.play.simulation import simulate
from verigame.strategies.calibration.grids import Forecaster, ForecasterState
from verigame.strategies.regret.hedge import ExponentialWeights, Hedge
from verigame.strategies.regret.internal_matching import InternalMatching, InternalRegretMatching
from verigame.strategies.regret.matching import RegretMatching, RegretMatchingPlus
from verigame.symbolic.proof import Proof
from verigame.symbolic.terms import Term, exp, term
from verigame.thesis.regret.orthogonality import averaging

SUPREMUM = "the supremum over infinitely many stages"


def squared_excess(means: Exact) -> Exact:
    """‖·⁺‖² at each stage."""
    return np.asarray((np.maximum(means, 0) ** 2).reshape(len(means), -1).sum(axis=1))


def joint(history: History, states: int) -> Exact:
    """The empirical law of (site, state) at the last stage."""
    seen = history.indicators(np.asarray(history.outcomes), states)
    return np.asarray(history.mean(seen, history.mixes)[-1])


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
    t: Example, strategy: Strategy[Payoffs], means: Callable[[History], Exact]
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
    strategy = (RegretMatching(), RegretMatchingPlus(), RegretMatching(True))[t.integer(0, 2)]
    _on_fractions(t, strategy, lambda history: history.mean(history.instant_regrets))


@statistical()
def external_against_adversaries(t: Sample) -> None:
    """Regret matching keeps its bound on every path, and in the mean when it uses its draws."""
    for strategy in (RegretMatching(), RegretMatching(sampled=True)):
        keeps(t, strategy)


@statistical()
def tails(t: Sample) -> None:
    """On drawn actions against an adversary, P(sup_{n ≥ N} ‖regret⁺‖ ≥ η) ≤ 2(I − 1)Δ²/(η²N)."""
    game, first, eta = Game([[1, 0], [0, 1], ["1/2", "1/3"]]), 400, 0.2
    for strategy in (RegretMatching(sampled=True), InternalRegretMatching(sampled=True)):
        marks, runs = range(first, 800, 50), 70 * t.effort
        run = simulate(
            game, strategy, Adversary(), stages=800, runs=runs, seed=t.seed, checkpoints=marks
        )
        table = regrets(run.joint, game.payoffs.floats)
        table = table.sum(axis=2, keepdims=True) if isinstance(strategy, RegretMatching) else table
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
    game = Game([[1], [1]])
    for strategy in (RegretMatching(), InternalRegretMatching()):
        value = worst_case(strategy, game=game, stages=2, exact=True).value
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
    _on_fractions(t, InternalRegretMatching(sampled=t.integer(0, 2) == 2), History.regrets)


@statistical()
def internal_against_adversaries(t: Sample) -> None:
    """Internal regret matching keeps its bound on every path, and in the mean on its draws."""
    for strategy in (InternalRegretMatching(), InternalRegretMatching(sampled=True)):
        keeps(t, strategy)


@certificate
def internal_on_a_tree(t: Evidence) -> None:
    """Against every adaptive Nature with payoffs ±1 on two actions, for 1 to 3 stages, the expected
    internal regret on drawn actions is at most 2/√n."""
    for n in t.each(range(1, 4)):
        strategy = InternalRegretMatching(sampled=True)
        value = worst_case(strategy, stages=n, payoffs=(-1, 1), exact=True).value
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
    regret = regrets(np.array([[half], [half]]), Game([[0], [1]]).payoffs.exact)[0, 1]
    reworded = half * (regret / half - half)
    t.refute((regret <= half) == (reworded <= 0), f"ε = 1/2: R̄ = {regret}, the other is {reworded}")


PROPOSITION_7_3 = Claim(
    "proposition-7.3",
    "7.1",
    "For every ε ≥ 0 some strategy is ε-internally consistent.",
    restates=THEOREM_6_9,
    errata=[E27],
)


@tie
def hedge_as_shipped(p: Proof) -> None:
    """On 3 actions Hedge plays x_i ∝ exp(η G_i), and a stage adds U_i − U_k to G_i − G_k."""
    eta, lead, U = p.positive("η"), p.array("g", 3, domain="positive"), p.array("U", 3)
    gains = lead * [-1, 0, -1]
    learner = ExponentialWeights(gains.copy(), 0 * U, 0 * U[:1] + 1, eta, decreasing=False)  # type: ignore[arg-type]
    weights = np.array([exp(eta * gains[0]), term(1), exp(eta * gains[2])], object)
    p.all_equal(learner.mix(), weights / weights.sum())
    learner.observe(0, U)
    p.all_equal(np.diff(learner.gains - gains), np.diff(U))


@proof
def hedge_constants(p: Proof) -> None:
    """With η_t = √(8 ln I/t), Σ_{t ≤ n} 1/√t ≤ 2√n puts ln I/(nη_n) + Ση_t/(8n) under the bound."""
    a, b = p.positive("√t"), p.nonnegative("√(t − 1)")
    step = p.assume_equal(a**2, b**2 + 1)
    p.at_most(1 / a, 2 * (a - b), slack=((a - b) ** 2 + step) / a)
    root, c = p.positive("√n"), p.positive("√(ln I/8)")
    sharp = 8 * c**2 / (root * 8 * c) + 8 * c * 2 * root / (8 * root**2)
    p.at_most(sharp, 4 * c / root + c / root**2)


@statistical()
def hedge_against_adversaries(t: Sample) -> None:
    """Hedge keeps its sharp bound, at the rates √(8 ln I/t) and √(4 ln I/t) and a constant one."""
    for strategy in (Hedge(c=8), Hedge(), Hedge(rate=0.5)):
        keeps(t, strategy)


@for_all(20)
def convex_losses(t: Example) -> None:
    """Announcing Hedge's mean of the advice keeps the printed bound for the losses |ω − s|^p,
    against the state farthest from the announcement."""
    size, power, stages = t.integer(2, 4), t.integer(1, 3), 40
    advice = t.array(3, size, low=0).astype(float)
    learner, regret = Hedge(c=8).start(Setting(size)), np.zeros(size)
    for n in range(1, stages + 1):
        announced = learner.mix() @ advice[n % 3]
        state = int(announced < 0.5)
        losses = abs(advice[n % 3] - state) ** power
        regret += abs(announced - state) ** power - losses
        learner.observe(0, 1 - losses)
        t.at_most(regret.max(), math.sqrt(math.log(size)) * (math.sqrt(2 * n) + math.sqrt(1 / 8)))
    t.reach("positive regret", regret.max() > 0.5)


THEOREM_4_3 = Claim(
    "theorem-4.3",
    "4.1",
    """For a convex loss in [0, 1] and I experts, exponential weights with η_t = √(8 ln I/t) lose at
    most 2√(ln I/(2n)) + √(ln I/8)/n a stage more than the best expert.""",
    [hedge_as_shipped, hedge_constants, hedge_against_adversaries, convex_losses],
)


@tie
def calibration_as_shipped(p: Proof) -> None:
    """On two sites, the forecaster is internal regret matching on the scores of the state."""
    A = p.array("A", 2, 2, domain="positive") * (1 - np.eye(2, dtype=int))
    U = p.array("U", 2, 2)
    learner = ForecasterState(
        inner := InternalMatching(A.copy(), 0 * A, 0 * U[0], sampled=False), U
    )
    x = learner.mix()
    learner.observe(0, 1)
    p.all_equal(inner.regrets - A, x[:, None] * (U[1] - U[1][:, None]))
    p.equal((A * (inner.regrets - A)).sum(), 0)


def calibrates(t: Example, diagram: LaguerreDiagram) -> Exact:
    """Play exactly, confirm Blackwell's condition, and return n‖R̄⁺‖² at each stage."""
    forecaster = Forecaster(diagram)
    history = exact_play(t, forecaster, forecaster.game, stages=5)
    meets_conditions(t, forecaster, history)
    table = history.regrets()
    for l, mass in enumerate(joint(history, diagram.dimension)):
        if frequency := mass.sum():
            powers = diagram.powers(mass / frequency)
            t.equal(table[-1, l], frequency * (powers[l] - powers))
    t.reach("a mix of unequal weights", uneven(history))
    return np.asarray(squared_excess(table) * history.stages)


@for_all(25)
def grids_on_fractions(t: Example) -> None:
    """On random grids, exactly: R̄[l,k] = f(l)(‖s̄(l) − μ(l)‖² − ‖s̄(l) − μ(k)‖²), Blackwell's
    condition holds at each stage, and n‖R̄⁺‖² ≤ 4(L − 1)."""
    diagram = LaguerreDiagram(t.law(t.integer(1, 4), t.integer(2, 3)))
    t.at_most(calibrates(t, diagram), 4 * (len(diagram) - 1))


@statistical()
def grids_against_adversaries(t: Sample) -> None:
    """The forecaster keeps a bound below 2√((L − 1)/n), on two states and on three."""
    for forecaster in (Forecaster.on_grid(2, 4, sampled=True), Forecaster.on_grid(3, 2)):
        keeps(t, forecaster)
        setting = Setting.of(forecaster.game)
        t.at_most(forecaster.guarantee.bound(1, setting), 2 * math.sqrt(setting.actions - 1))


PROPOSITION_7_5 = Claim(
    "proposition-7.5",
    "7.1",
    """On a grid of L laws, let Ū[l,k] = f(l)(‖s̄(l) − μ(l)‖² − ‖s̄(l) − μ(k)‖²). Playing an invariant
    law of Ū⁺ gives E‖Ū_n⁺‖² ≤ 4(L − 1)/n.""",
    [calibration_as_shipped, grids_on_fractions, grids_against_adversaries],
    proved_by=[averaging, internal_rate, regrets_are_bounded],
)
THEOREM_5_7 = Claim(
    "theorem-5.7",
    "5.2",
    """For a grid of L laws, internal regret matching on −‖s − μ(l)‖² makes the expected maximum of
    f(l)(‖s̄(l) − μ(l)‖² − ‖s̄(l) − μ(k)‖²) at most 2√((L − 1)/n), which is below the printed
    6√(L/n). It reaches η after stage N with probability at most 8(L − 1)/(η²N).""",
    [*PROPOSITION_7_5.evidence, tails],
    unchecked=SUPREMUM,
)


@for_all(25)
def diagrams_on_fractions(t: Example) -> None:
    """On random sites and weights, exactly: Ū[l,k] = f(l)(pow_l − pow_k)(s̄(l)), Blackwell's
    condition holds at each stage, and n‖Ū⁺‖² ≤ max ‖U‖²."""
    sites = t.integer(1, 4)
    diagram = LaguerreDiagram(t.array(sites, t.integer(2, 3)), t.array(sites))
    powers = np.array([diagram.powers(s) for s in np.eye(diagram.dimension, dtype=int)])
    largest = ((powers[:, :, None] - powers[:, None, :]) ** 2).sum(axis=2).max()
    t.at_most(calibrates(t, diagram), largest)
    forecaster = Forecaster(diagram)
    t.equal(forecaster.guarantee.bound(4, Setting(sites)), math.sqrt(largest) / 2, 1e-12)


@statistical()
def diagram_against_adversaries(t: Sample) -> None:
    """The forecaster keeps its bound on a diagram with sites outside the simplex."""
    diagram = LaguerreDiagram([[2, 0, -1], [0, 1, 0], [-1, 0, 2], [0, 0, 0]], [4, 0, 4, "-1/2"])
    keeps(t, Forecaster(diagram))


THEOREM_7_12 = Claim(
    "theorem-7.12",
    "7.1",
    """For any sites and weights, let U[l,k] = pow_l(s) − pow_k(s) on the stages of type l, and 0
    on the others. Playing an invariant law of Ū⁺ gives E‖Ū_n⁺‖² ≤ max ‖U‖²/n.""",
    [calibration_as_shipped, diagrams_on_fractions, diagram_against_adversaries],
    proved_by=[internal_rate],
)
THEOREM_6_13 = Claim(
    "theorem-6.13",
    "6.1",
    "Every finite grid has a calibrated strategy, also when its points are not laws.",
    [diagrams_on_fractions],
    restates=THEOREM_5_7,
    unchecked="the almost-sure limit, and outcomes in an infinite set",
)
