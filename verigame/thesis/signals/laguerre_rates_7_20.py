"""The optimal rates of regret of `Laguerre`: Theorems 7.14, 7.19, 7.20 and 7.23."""

import math
from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.analysis import Flags, compact_game
from verigame.analysis.signals.constants import complex_hoffman_squared, payoff_lipschitz_squared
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
    statistical,
)
from verigame.model.catalog import GAMES
from verigame.model.grids import simplex_grid
from verigame.strategies.signals.estimation import Exploration
from verigame.thesis.calibration.high_probability import E29
from verigame.thesis.calibration.hoeffding_azuma import E38
from verigame.thesis.signals.exploration import sums_of_weights
from verigame.thesis.signals.finite_responses import (
    pair_with_any_signals,
    pair_with_common_signals,
    zeros_decide,
)
from verigame.thesis.signals.observed_outcomes import (
    calibration_rate,
    internal_regret_rate,
    regret_follows_calibration,
)
from verigame.thesis.signals.optimal_rates import (
    consistency,
    rate_in_mean,
    rate_with_common_signals,
    rate_with_high_probability,
)
from verigame.thesis.signals.shared_checks import (
    LABELS,
    check_stage,
    check_transfer,
    falls_at_rate,
    graph_game,
    long_regret,
    mean_within,
    plays,
    random_game,
    regret_within_bound,
    with_blind_action,
    worst_on_graph,
)
from verigame.thesis.signals.stage_conditions import explores_as_tuned, follows_its_proof
from verigame.thesis.signals.typed_play import rule_can_be_followed


@for_all(15)
def full_monitoring(t: Example) -> None:
    """On random games and paths, exactly: n max (R̄^{ik})⁺² ≤ D², and
    max R̄^{ik} ≤ 2 M_ρ M_P L max (Ū^{lk})⁺. Compiled, each stage meets Blackwell's condition."""
    game, strategy = vg.Game(random_game(t, 3).payoffs), vg.Laguerre()
    cells, history = strategy.cells(game), exact_play(t, strategy, game).scored(sampled=False)
    floors, rows = cells.floors.exact, [x.exact.argmax() for x in cells.responses]
    size = ((floors[:, None] - floors) ** 2).sum(axis=1).max()
    slope = 4 * payoff_lipschitz_squared(game)[1] * complex_hoffman_squared(cells) * len(cells) ** 2
    for n, regrets in enumerate(history.regrets(), 1):
        t.at_most(n * regrets.max() ** 2, size)
        t.at_most(regrets.max() ** 2, slope * regrets[np.ix_(rows, rows)].max() ** 2)
    t.reach("regret above a quarter of the bound", 16 * n * regrets.max() ** 2 > size > 0)
    follows_its_proof(t, strategy, game)


@statistical()
def rock_paper_scissors(t: Sample) -> None:
    """In rock, paper, scissors the regret on drawn actions keeps its bound, and on long runs it
    falls as n^(−1/2)."""
    regret_within_bound(t, vg.Laguerre(), game := GAMES["rock-paper-scissors"].game, 5000)
    falls_at_rate(t, long_regret(vg.Laguerre(), game), 1 / 2)


@erratum(
    28,
    Grade.SLIP,
    printed="M_ρ, brought in as a bound on the payoffs, serves as a Lipschitz constant of ρ.",
    correction="Take M_ρ = max_i ‖ρ(i,·)‖.",
)
def E28(t: Evidence) -> None:
    game = vg.Game([[1, -1]])
    change = game.payoff([1], [1, 0]) - game.payoff([1], [0, 1])
    t.refute(change**2 <= 2, f"The row (1, −1) changes by {change} over a distance √2.")
    t.at_most(change**2, 2 * payoff_lipschitz_squared(game)[1])


@erratum(35, Grade.SLIP, printed="Ω₁ = 16 M_ρ M_P √L ‖c‖∞.", correction="Ω₁ = 16 M_ρ M_P L ‖c‖∞.")
def E35(t: Evidence) -> None:
    cells = 4
    factors, printed = 2 * cells * 8, 16 * math.isqrt(cells)
    t.refute(
        factors == printed,
        f"For L = {cells} and unit constants, the displays multiply to {factors}, not {printed}.",
    )


THEOREM_7_14 = Claim(
    "theorem-7.14",
    "7.1",
    """Under full monitoring some strategy is internally consistent, and has max R̄^{ik} =
    O(√(ln(1/δ)/n)) with probability 1 − δ. The strategy proved plays an invariant law of R̄⁺. The
    thesis's own route, through Lemma 7.11, is checked only in steps and on instances.""",
    [regret_follows_calibration, calibration_rate, full_monitoring, rock_paper_scissors],
    proved_by=[internal_regret_rate, rule_can_be_followed],
    errata=[E28, E29, E35],
)


def _best_on_its_cell(t: Example, strategy: vg.Laguerre, game: vg.Game) -> None:
    plan, flags, y = strategy.plan(game), Flags(game), t.law(game.outcomes)
    x, flag = plan.responses[(plan.scores.exact @ y).argmax()], game.flag(y)
    t.equal(flags.worst_case(x, flag), flags.best(flag).value)


@for_all(15)
def common_signals(t: Example) -> None:
    """On random games whose signals ignore the action, nothing is explored, the top score names a
    best response, and over every draw of a stage Blackwell's condition holds exactly. It holds at
    each compiled stage too, and the shipped bound is between one and two times that of the
    proof."""
    game, strategy = random_game(t), vg.Laguerre(printed=t.integer(0, 1) == 1)
    game = vg.Game(game.payoffs, [game.signal_laws[0]] * game.actions)
    t.equal(strategy.plan(game).exploration.scale, 0)
    _best_on_its_cell(t, strategy, game)
    check_stage(t, strategy, game)
    follows_its_proof(t, strategy, game)


@statistical()
def noisy_pennies(t: Sample) -> None:
    """When the penny is reported wrongly one time in four, the regret by type keeps its bound, and
    on long runs it falls as n^(−1/2)."""
    game = vg.Game([[1, -1], [-1, 1]], [[["3/4", "1/4"], ["1/4", "3/4"]]] * 2)
    regret_within_bound(t, vg.Laguerre(), game, 5000)
    falls_at_rate(t, long_regret(vg.Laguerre(), game), 1 / 2)


THEOREM_7_19 = Claim(
    "theorem-7.19",
    "7.2",
    """If signals do not depend on the action, some strategy is (L,0)-internally consistent, and
    max_l f_n(l) R_n(l) is O(n^(−1/2)) in the mean and O(√(ln(1/δ)/n)) with probability 1 − δ. The
    first theorem takes finitely many responses x(l) and linear forms λ_l ≤ W(x(l),·) as given. By
    the next two, some such family has max_l λ_l = max_x W(x,·) at every flag. The theorems model
    the algorithm with the thesis's updates, on the drawn type, and with the forms as scores. The
    shipped `Laguerre` is only tested.""",
    [common_signals, noisy_pennies],
    proved_by=[
        rate_with_common_signals,
        pair_with_common_signals,
        zeros_decide,
        rule_can_be_followed,
    ],
    errata=[E29, E38],
)


@for_all(20)
def shipped_sums(t: Example) -> None:
    """The closed forms in the shipped bound are above Σ e_t and Σ 1/e_t, and within a factor 2."""
    exploration = Exploration(vg.Law([1]), Fraction(t.integer(1, 40), 8), decays=True)
    weights = exploration.weights(np.arange(1, (n := t.integer(1, 500)) + 1))
    exact = np.array([weights.sum(), (1 / weights).sum()])
    t.at_most(exact, exploration.sums(n), 1e-9)
    t.at_most(exploration.sums(n), 2 * exact)


def _lambda_squared(game: vg.Game) -> Fraction:
    """Λ² = max_{k,l} Σ_i max_s (λ_k − λ_l)(i,s)²."""
    forms = vg.Laguerre().cells(game).forms.exact
    return Fraction(((forms[:, None] - forms) ** 2).max(axis=3).sum(axis=2).max())


@for_all(12)
def general_signals(t: Example) -> None:
    """On random games with random signals and a blind action, tuned and as printed: the top score
    names a best response, exploring costs at most C e, and over every draw of a stage the estimates
    are unbiased and meet Blackwell's condition exactly. As printed,
    E‖gains‖² ≤ (L − 1) I Λ²/e."""
    game = with_blind_action(random_game(t))
    for strategy in vg.Laguerre(), vg.Laguerre(printed=True):
        state, squares = check_stage(t, strategy, game)
        plan, e = strategy.plan(game), state.weight[0]
        _best_on_its_cell(t, strategy, game)
        t.equal(e, plan.exploration.weights(state.stage + 1)[0], 1e-12)
        losses = (state.responses - state.explored) @ game.payoffs.exact
        t.at_most(losses, plan.constants.cost * plan.unit, 1e-9)
    if e:
        bound = (len(plan.responses) - 1) * game.actions * _lambda_squared(game) / e
        t.at_most(squares * plan.unit**2, bound * (1 + 1e-12))
    t.reach("a weight of exploration below 1", 0 < e < 1)


@for_all(16)
def compiled_stages(t: Example) -> None:
    """On random games with random signals and a blind action, tuned and as printed, each compiled
    stage explores with the weight min(1, κ n^(−1/3)), has unbiased estimates, and meets Blackwell's
    condition. A type's regret is at most its best gain, and the shipped bound is between one and
    two times the bound that the proof derives from these facts."""
    game = with_blind_action(random_game(t))
    for strategy in vg.Laguerre(), vg.Laguerre(printed=True):
        explores_as_tuned(t, follows_its_proof(t, strategy, game))
    check_transfer(t, strategy, game)


@statistical()
def explicit_bounds(t: Sample) -> None:
    """In label-efficient prediction the tuned strategy keeps its bound, and on long runs its regret
    falls as n^(−1/3). The printed one keeps
    n E max_l f(l)R(l) ≤ 2Λ√((L − 1) I Σ 1/e_t) + Δ Σ e_t + Δ√n/2."""
    regret_within_bound(t, vg.Laguerre(), LABELS)
    falls_at_rate(t, long_regret(vg.Laguerre(), LABELS), 1 / 3)
    stages, strategy = 20_000, vg.Laguerre(printed=True)
    e = np.minimum(LABELS.actions / np.cbrt(np.arange(1, stages + 1)), 1)
    rivals, span = len(strategy.cells(LABELS)) - 1, vg.Setting.of(LABELS).span
    estimates = _lambda_squared(LABELS) * rivals * LABELS.actions * (1 / e).sum()
    total = 2 * math.sqrt(estimates) + span * (e.sum() + math.sqrt(stages) / 2)
    for run in plays(t, strategy, LABELS, stages):
        mean_within(t, run.internal_regret, total / stages)


@erratum(
    39,
    Grade.GAP,
    printed="Each action gets the weight γ_n = n^(−1/3), at a cost of 2M_ρ γ_n.",
    correction="""Mix in the uniform law with the weight min(1, I n^(−1/3)). It costs I times more,
    which changes Ω₁ and not the rate.""",
)
def E39(t: Evidence) -> None:
    def printed(root: int) -> list[Fraction]:
        return [1 - Fraction(2, root), Fraction(1, root), Fraction(1, root)]

    t.refute(min(printed(1)) >= 0, f"For I = 3 and n = 1, the first action gets {printed(1)[0]}.")
    cost = 1 - np.dot(np.array(printed(4)), [1, -1, -1])
    t.refute(
        cost <= Fraction(2, 4), f"With payoffs (1, −1, −1) at n = 64 the cost is {cost} > 1/2."
    )
    state = vg.Laguerre(printed=True).state(vg.Setting.of(LABELS, exact=True))
    t.equal(state.mix(), Fraction(1, 3))
    state.stage[0] = 63
    t.equal(sorted(state.mix()), sorted(printed(4)))


THEOREM_7_20 = Claim(
    "theorem-7.20",
    "7.2",
    """With any signals, some strategy is (L,0)-internally consistent, and max_l f_n(l) R_n(l) is
    O(n^(−1/3)) in the mean and O(n^(−1/3) √ln(1/δ) + n^(−2/3) ln(1/δ)) with probability 1 − δ. The
    first three theorems take finitely many responses x(l) and linear forms λ_l ≤ W(x(l),·) as
    given. By the next two, some such family has max_l λ_l = max_x W(x,·) at every flag. If stage t
    explores uniformly with a weight e_t of order t^(−1/3), then n times the mean is at most
    2Λ√((L − 1) I Σ 1/e_t) + Δ Σ e_t + Δ√n/2, where Λ² = max_{k,l} Σ_i max_s (λ_k − λ_l)(i,s)² and
    Δ is the range of the payoffs. The theorems model the printed algorithm, corrected by E39 and
    with the forms as scores. The shipped `Laguerre` is only tested, and by default it explores and
    updates differently.""",
    [sums_of_weights, shipped_sums, general_signals, compiled_stages, explicit_bounds],
    proved_by=[
        rate_in_mean,
        rate_with_high_probability,
        consistency,
        pair_with_any_signals,
        zeros_decide,
        rule_can_be_followed,
    ],
    errata=[E29, E39],
)


@certificate
def compact_responses(t: Evidence) -> None:
    """For the graph |2q − 1 − U₁| ≤ 1/2, |U₁ + U₂| ≤ 1/2, the response to each q in eighths is
    best among mixes in eighths, by the program on the graph's own inequalities."""
    game = graph_game()
    plan, laws = vg.Laguerre().plan(game), simplex_grid(2, 8)
    for law in laws:
        scores = plan.offsets.exact + law @ plan.forms.exact[plan.responses[0].argmax()]
        worth = worst_on_graph(plan.responses[scores.argmax()], law[0])
        t.equal(worth, Flags(game).best([law, law]).value)
        t.at_most([worst_on_graph(x, law[0]) for x in laws], worth)


@statistical()
def compact_plays(t: Sample) -> None:
    """The regret by type keeps its bound on the graph |2q − 1 − U₁| ≤ 1/2, |U₁ + U₂| ≤ 1/2, and on
    a graph where only one action has a signal that depends on the payoffs."""
    regret_within_bound(t, vg.Laguerre(), graph_game(), 5000)
    # U₁ ∈ [0, 1], U₂ = 1 − U₁, action 1 signals 0 with a chance within 1/10 of U₁, action 2 never.
    rows = np.array(
        [[1, 0, 0, 0, 0, 0], [1, 1, 0, 0, 0, 0], [1, 0, -1, 0, 0, 0], np.eye(6)[4]], int
    )
    graph = vg.Polyhedron([*rows, *-rows], [1, 1, "1/10", 0, 0, -1, "1/10", 0])
    regret_within_bound(t, vg.Laguerre(), compact_game(graph, 2))


THEOREM_7_23 = Claim(
    "theorem-7.23",
    "7.3",
    """Theorem 7.20 holds when Nature chooses the payoffs and the flag together in a polytope. Its
    vertices are then the columns, and Nature's choice is a law on them.""",
    [compact_responses, compact_plays],
    restates=THEOREM_7_20,
)
