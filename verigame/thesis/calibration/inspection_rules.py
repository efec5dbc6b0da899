"""Tests of forecasters: Theorems 3.3 and 3.4, Oakes's adversary, and the examples of 3.1."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

import verigame as vg
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Sample,
    certificate,
    compiled_play,
    exact_play,
    for_all,
    keeps,
    meets_conditions,
    proof,
    statistical,
    uneven,
)
from verigame.model.numbers import Integers
from verigame.numerics.invariant_laws import invariant_law
from verigame.strategies import BayesMixture, InspectedForecaster, InspectionRule, Laplace
from verigame.symbolic import Fact, Histories, Proof, Term, indicator, quotient
from verigame.symbolic.library.limits import limit_of_multiple
from verigame.symbolic.library.processes import any_process
from verigame.thesis.calibration.binary_states import (
    alternating_errors,
    expert_is_near,
    markov_limits,
)
from verigame.thesis.calibration.calibrated_play import mean_times_count
from verigame.thesis.calibration.merging import tree
from verigame.thesis.stepping import Player


def _after(state: int) -> Callable[[Integers], object]:
    return lambda past: len(past) and past[-1] == state


HALF = Fraction(1, 2)
ALWAYS = InspectionRule()
EVEN_DATES = InspectionRule(when=lambda past: len(past) % 2)
AFTER_ONE = InspectionRule(when=_after(1))
LOW = InspectionRule(forecast=lambda law: law[1] < HALF)
HIGH = InspectionRule(forecast=lambda law: law[1] >= HALF)


def binary(chances: Sequence[Fraction]) -> list[list[Fraction]]:
    return [[1 - p, p] for p in chances]


@certificate
def blind_passing(t: Evidence) -> None:
    """On two stages, with forecasts in quarters: for two tests that accept the truth with
    probability 1 − ε, a mixture of theories passes as often on every path. No one theory passes
    the first on every path."""
    theories = list(product([Fraction(k, 4) for k in range(5)], repeat=3))
    tests: dict[str, Callable[[Fraction, Fraction], bool]] = {
        "no two surprises": lambda a, b: not all(e > HALF or e <= -HALF for e in (a, b)),
        "a summed error below 1": lambda a, b: abs(a + b) < 1,
    }
    for name in t.each(list(tests)):
        errors = [[(r - p[0], s - p[1 + r]) for r in (0, 1) for s in (0, 1)] for p in theories]
        passes = np.array([[tests[name](*e) for e in row] for row in errors], int)
        chances = np.array([[(1 - abs(a)) * (1 - abs(b)) for a, b in row] for row in errors])
        t.equal(chances.sum(axis=1), 1)
        t.at_most((chances * passes).sum(axis=1).min(), vg.value(passes).value)
        t.reach("a test that each theory can fail", passes.min(axis=1).max() == 0)


FINITE_TESTS = Claim(
    "claim-finite-test-manipulable",
    "3.1",
    """A test of finite horizon that reads only the observed data, and accepts the truth with
    probability 1 − ε, is passed blindly with probability 1 − ε.""",
    [blind_passing],
    unchecked="all tests but these two, and theories off the grid",
)
OTHER_TESTS = Claim(
    "claim-other-tests",
    "3.1",
    "The results on tests of infinite horizon, tests that cannot be gamed, and two forecasters.",
    out_of_reach="They rest on determinacy, choice, the continuum hypothesis or Baire category.",
)


@certificate
def dirac_test(t: Evidence) -> None:
    """On three stages, the test accepts a certain truth surely, and three others never."""
    truths = [BayesMixture([[0, 1]]), BayesMixture([[1, 0], [0, 1]]), BayesMixture([[0.1, 0.9]])]
    for truth, accepted in t.each(list(zip([*truths, Laplace()], [1, 0, 0, 0], strict=True))):
        law = np.array([node[0] for path, node in tree(truth, 3).items() if len(path) == 3])
        t.equal(sum(law), 1)
        t.equal(law @ (law == np.eye(8, dtype=int)).all(axis=1), accepted)


DIRAC = Claim(
    "example-dirac-test",
    "3.1",
    """The test that accepts only the Dirac mass on the realised path surely rejects every truth
    that is not a Dirac mass.""",
    [dirac_test],
    unchecked="other truths, and paths longer than three stages",
)


@proof
def true_forecasts_are_centred(p: Proof) -> None:
    """Let μ be the theory's law on the futures F, up to the date at which the events C ⊂ U are
    known, however far ahead. Then 1_U (1_C − μ(C | U)) has mean 0."""
    (F,) = p.sets("F")
    mu, event, universe = p.law("μ", F), p.nonnegative("1_C", F), p.nonnegative("1_U", F)
    inside, smaller = p.given_equal(event * universe, event), p.given_at_most(event, universe)
    given = p.define("μ(C | U)", quotient(mu @ event, mu @ universe))
    reasons = mu @ smaller, mu @ event, mu @ universe
    product = p.use(mean_times_count, T=mu @ event, N=mu @ universe, B=1, by=reasons)
    p.conclude(p.equal(mu @ (universe * (event - given)), 0, by=[mu @ inside, product]))


def truth_passes(
    t: Sample, truth: Callable[[list[int]], Fraction], rules: Sequence[InspectionRule]
) -> tuple[list[list[Fraction]], list[int]]:
    """Draw a path that starts with a 1, and hold each score to Azuma's bound for its count."""
    chances, path = [Fraction(1)], [1]
    for u in t.rng.random(1200 * t.effort):
        chances.append(truth(path))
        path.append(int(u < chances[-1]))
    forecasts = binary(chances)
    for rule in rules:
        read = [not rule.forecast or rule.forecast(law) for law in np.array(forecasts)]
        due = rule.due(np.array(path)) * np.array(read)
        allowed = math.sqrt(math.log(2 * len(path) / t.alpha()) / (2 * max(due.sum(), 1)))
        t.equal(rule.score(forecasts, path) or 0, 0, allowed)
    return forecasts, path


@statistical()
def expert_is_calibrated(t: Sample) -> None:
    """On a process with a memory of two stages, the true forecasts pass the rules that inspect the
    low forecasts and the high ones."""
    chances = [Fraction(k, 10) for k in (9, 3, 1)]
    truth_passes(t, lambda path: chances[sum(path[-2:])], [LOW, HIGH])


DAWID = Claim(
    "example-dawid",
    "3.1",
    """On the stages where the true conditional forecast is within ε of p, the frequency of the
    state is asymptotically within ε of p, if they are infinitely many. After K of them it is ever ε
    + θ away with probability at most 2 exp(−2Kθ²).""",
    [expert_is_near, expert_is_calibrated],
    unchecked="the passage from that bound, for every K, to the limit",
)


@proof
def oakes_errors(p: Proof) -> None:
    """Let the state s be 1 exactly when the forecast μ is below 1/2. Over any stages N, the summed
    errors of the low and of the high forecasts add up in size to N/2 or more."""
    (N,) = p.sets("N")
    mu, n = p.real("μ", N), N.any()
    s = p.define("s", 1 - indicator(HALF, mu))
    lows, highs = s * (s - mu), (1 - s) * (s - mu)
    each = p.split(HALF, mu[n], lambda gap: p.at_most(HALF, lows[n] - highs[n], by=gap))
    low, high = p.define("low", lows.sum()), p.define("high", highs.sum())
    slack = each.over(n).sum() - 2 * low.minus + 2 * high.plus
    p.conclude(p.at_most(N.size / 2, abs(low) + abs(high), slack=slack))


@for_all(20)
def oakes_as_shipped(t: Example) -> None:
    """The shipped adversary plays 1 exactly below 1/2, and forces those errors on any forecasts."""
    grid = vg.Forecaster.on_grid(2, 4)
    nature = grid.oakes.state(grid.game)
    actions = [t.integer(0, 4) for _ in range(t.integer(1, 6))]
    path = [nature.choose(np.eye(5)[action], 0.0) for action in actions]
    t.equal(path, [int(action < 2) for action in actions])
    forecasts = grid.diagram.sites.exact[actions]
    low, high = (abs(rule.score(forecasts, path) or Fraction(0)) for rule in (LOW, HIGH))
    errors = (low * sum(path) + high * path.count(0)) / len(path)
    t.at_most(HALF, errors)
    t.reach("equality", errors == HALF)


class _Likeliest:
    """A forecaster made deterministic: it announces the likeliest site of its mix."""

    def __init__(self, forecaster: vg.Forecaster, setting: vg.Setting) -> None:
        self.learner = forecaster.start(setting)

    def mix(self) -> Any:
        x = self.learner.mix()
        return np.eye(len(x))[x.argmax()]

    def observe(self, action: int, outcome: Any) -> None:
        self.learner.observe(action, outcome)


@statistical()
def check_refutes_determinism(t: Sample) -> None:
    """`check` finds the bound of a calibrated forecaster broken once its draws are removed."""
    grid = vg.Forecaster.on_grid(2, 2)
    options: Any = {"seed": t.seed, "stages": 300, "examples": 0, "level": t.alpha()}
    report = vg.check(lambda setting: _Likeliest(grid, setting), grid.guarantee, **options)
    t.true(report.verdict is vg.Verdict.BROKEN, "the bound is found broken")


OAKES = Claim(
    "algorithm-oakes",
    "3.1",
    """Let the state be 1 exactly when the forecast is below 1/2. For every deterministic forecaster
    and every n, the sums |Σ (s − μ)| over the low and the high forecasts add up to n/2 or more.""",
    [oakes_as_shipped, check_refutes_determinism],
    proved_by=[oakes_errors],
)


@certificate
def alternating(t: Evidence) -> None:
    """The scores on 0101…, over 2, 10 and 50 stages."""
    for pairs in t.each((1, 5, 25)):
        path, constant = [0, 1] * pairs, binary([HALF] * 2 * pairs)
        sharp = binary([Fraction(1, 100), Fraction(99, 100)] * pairs)
        t.equal([rule.score(constant, path) for rule in (HIGH, EVEN_DATES)], [0, HALF])
        t.equal([rule.score(sharp, path) for rule in (LOW, HIGH)], np.array([-1, 1]) * HALF / 50)


ALTERNATING = Claim(
    "example-alternating",
    "3.1",
    """On 0101…, the constant forecast 1/2 is calibrated but errs by 1/2 on even dates, while 0.01
    and 0.99 in turn are off by 0.01.""",
    [alternating],
    proved_by=[alternating_errors],
)


@certificate
def markov_law(t: Evidence) -> None:
    """The chain's invariant law is uniform, so 1/2 has no error in the mean."""
    exact = vg.Setting(2, exact=True)
    t.equal(invariant_law(exact.array([[0.99, 0.01], [0.01, 0.99]]), exact.zeros(2)), HALF)


@statistical()
def markov_scores(t: Sample) -> None:
    """After a 1, the forecast 0.99 passes, and 1/2 scores exactly 0.49 more."""
    forecasts, path = truth_passes(t, lambda past: Fraction(1 + 98 * past[-1], 100), [AFTER_ONE])
    constant, true = (AFTER_ONE.score(f, path) for f in (binary([HALF] * len(path)), forecasts))
    t.equal(constant, (true or 0) + Fraction(49, 100))


MARKOV = Claim(
    "example-markov",
    "3.1",
    """If the state switches with probability 0.01, then almost surely the forecast 1/2 is
    calibrated overall, but after a 1 the calibrated forecast is 0.99.""",
    [markov_law, markov_scores],
    proved_by=[markov_limits],
)


@for_all(25)
def scores_by_definition(t: Example) -> None:
    """On three states, the shipped score is the mean of 1_C − μ(C | U) over the active stages."""
    stages, period = t.integer(1, 5), t.integer(1, 2)
    laws, path = (t.law(stages, 3) + 1) / 4, [t.integer(0, 2) for _ in range(stages)]
    rule = InspectionRule([2], universe=[0, 2], when=lambda past: len(past) % period == 0)
    active = [n for n in range(0, stages, period) if path[n] != 1]
    errors = [(path[n] == 2) - laws[n, 2] / (1 - laws[n, 1]) for n in active]
    t.equal(rule.score(laws, path), sum(errors) / len(errors) if errors else None)
    t.reach("active and idle stages", 0 < len(active) < stages)


RULES = Claim(
    "algorithm-inspection-rules",
    "3.1",
    """A rule (U, C), with C ⊂ U, scores a theory by the mean of 1_C − μ(C | U) over the stages at
    which U holds. Under the theory itself each term has mean 0.""",
    [scores_by_definition],
    proved_by=[true_forecasts_are_centred],
)


@proof
def weighted_step(p: Proof) -> None:
    """For any number of rules: if weights φ′ ≤ φ have Σ φ′ E g ≤ 0 and |g| ≤ 1, then
    Σ φ′(E + g)² ≤ Σ φ E² + Σ φ′."""
    (K,) = p.sets("K")
    E, g, new, old = p.real("E", K), p.real("g", K), p.nonnegative("φ′", K), p.real("φ", K)
    falling, small = p.given_at_most(new, old), p.given_at_most(g**2, 1)
    fixed = p.given_at_most(new @ (E * g), 0)
    slack = falling @ E**2 + new @ small + 2 * fixed
    p.at_most(new @ (E + g) ** 2, old @ E**2 + new.sum(), slack=slack)


def passes_exactly(t: Example, rules: list[InspectionRule], divisions: int) -> None:
    forecaster = InspectedForecaster(rules, 3, divisions)
    history = exact_play(t, forecaster, forecaster.game, stages=5)
    meets_conditions(t, forecaster, history)
    t.reach("a forecast off the grid", uneven(history))
    _balances_errors(t, forecaster)


def _balances_errors(t: Example, forecaster: InspectedForecaster) -> None:
    """On floats, Σ φ E g ≤ 0 against every state, as `weighted_step` asks. A rule has the summed
    error E, the next error g, and the weight φ = 1/(N b²), where its next count N has b bits."""
    history, points = compiled_play(t, forecaster, forecaster.game, 40), forecaster.grid.points
    states, total = np.asarray(history.outcomes), np.zeros((len(history), forecaster.outcomes))
    for rule in forecaster.rules:
        event, universe = rule.indicators(forecaster.outcomes)
        due = np.array([not rule.when or bool(rule.when(states[:n])) for n in range(len(states))])
        read = history.mixes * [not rule.forecast or bool(rule.forecast(p)) for p in points]
        mean = history.mixes @ forecaster.forecasts
        errors = np.outer(mean @ universe, event) - np.outer(mean @ event, universe)
        errors *= (due * read.sum(axis=1))[:, None]
        made, counted = errors[range(len(states)), states], due * universe[states]
        scales = [n * n.bit_length() ** 2 for n in (np.cumsum(counted) - counted + 1).tolist()]
        total += errors * ((np.cumsum(made) - made) / scales)[:, None]
    t.at_most(total.max(), 0, 1e-9)


@for_all(12)
def independent_rules(t: Example) -> None:
    """On three states and random rules with universes, exactly: each forecast is a fixed point, and
    the weighted squares of the errors stay below their bound."""
    rules = [InspectionRule([s], universe=[s, (s + 1) % 3]) for s in range(3)]
    rules.append(InspectionRule([t.integer(0, 2)], when=_after(t.integer(0, 2))))
    passes_exactly(t, rules, t.integer(1, 2))


@statistical()
def independent_against_adversaries(t: Sample) -> None:
    """For three rules on two states, the deterministic forecaster keeps the weighted squares of the
    errors below their bound. That implies the bound on the scores, which exceeds 1 this early."""
    forecaster = InspectedForecaster([ALWAYS, EVEN_DATES, AFTER_ONE], divisions=1)
    t.true(forecaster.deterministic, "the forecaster is deterministic")
    keeps(t, forecaster, stages=150, examples=0)


THEOREM_3_3 = Claim(
    "theorem-3.3",
    "3.1",
    """For any law on short-term rules that ignore the current forecast, a deterministic theory
    passes almost all of them on every path. Of K rules, one that was active N times has a score of
    at most (1 + log₂ N)√(Kπ²/(6N)).""",
    [weighted_step, independent_rules, independent_against_adversaries],
    unchecked="infinite families; a universe U is checked in Lehrer's form, weighted by μ(U)",
)


@for_all(12)
def dependent_rules(t: Example) -> None:
    """On three states and random rules that read the forecast, exactly: each mix is a fixed point,
    and the weighted squares of the errors stay below their bound."""
    rules = [LOW, HIGH, InspectionRule([0], when=_after(t.integer(0, 2)), forecast=LOW.forecast)]
    passes_exactly(t, rules, t.integer(2, 3))


@statistical()
def dependent_against_adversaries(t: Sample) -> None:
    """On Oakes's two rules and a third, the randomised forecaster keeps the weighted squares of the
    errors below their bound."""
    keeps(t, InspectedForecaster([LOW, HIGH, AFTER_ONE], divisions=4), stages=150, examples=0)


THEOREM_3_4 = Claim(
    "theorem-3.4",
    "3.1",
    """A random theory passes any countable family of short-term rules that read the forecast and
    have no universe. On a grid of step h, the mean error of each of K rules is at most
    (1 + log₂ n)√(Kπ²/(6n)) + h⌊S/2⌋/4.""",
    [weighted_step, dependent_rules, dependent_against_adversaries],
    unchecked="infinite families, and the limit of ever finer grids",
)


def _all_ones(p: Proof, H: Histories) -> tuple[Term, Term, Term, Fact]:
    """On all ones: the share of forecasts below 1 − ε, the score, ε, and Markov's inequality."""
    mu, epsilon, h = p.real("μ", H), p.positive("ε"), H.any()
    room, marked = p.given_at_most(mu[h], 1), 1 - indicator(1 - epsilon, mu)
    low = p.recursion("low", H, 0, lambda low, h, w: low + marked[h])
    errors = p.recursion("errors", H, 0, lambda errors, h, w: errors + 1 - mu[h])
    sides = epsilon * marked[h], 1 - mu[h]
    each = p.split(1 - epsilon, mu[h], lambda gap: p.at_most(*sides, by=[gap, room]))
    with p.induction_on(h, epsilon * low[h], "≤", errors[h], by=each) as summed:
        pass
    share = p.define("share", quotient(low[h], h.length).over(h))
    score = p.define("score", quotient(errors[h], h.length).over(h))
    slack = quotient(summed, h.length) / epsilon
    return share, score, epsilon, p.at_most(share[h], score[h] / epsilon, slack=slack)


@proof
def few_low_forecasts(p: Proof) -> None:
    """Let the states be all ones, and μ the forecasts of a 1, which may depend on draws from Ω. On
    every path, the share of forecasts below 1 − ε is at most the score over ε."""
    p.conclude(_all_ones(p, Histories(*p.sets("Ω")))[-1])


@proof
def low_forecasts_vanish(p: Proof) -> None:
    """If that score tends to 0, so does the share of forecasts below 1 − ε."""
    play = any_process(p)
    share, score, epsilon, bound = _all_ones(p, play.histories)
    passes = p.given_equal(play.limit(score), 1)
    p.conclude(*p.use(limit_of_multiple, X=share, Y=score, c=1 / epsilon, by=[bound, passes]))


@for_all(15)
def low_forecasts_as_scored(t: Example) -> None:
    """On all ones, the shipped score of random forecasts is the mean of 1 − μ, and obeys it."""
    chances, epsilon = t.array(t.integer(1, 6), low=0), Fraction(t.integer(1, 11), 12)
    score = ALWAYS.score(binary(chances.tolist()), [1] * len(chances))
    t.equal(score, (1 - chances).mean())
    t.at_most(epsilon * sum(chances < 1 - epsilon) / len(chances), score)
    t.reach("low and high forecasts", chances.min() < 1 - epsilon <= chances.max())


@certificate
def passing_forces_learning(t: Evidence) -> None:
    """On 20 ones, the theory built for that rule forecasts 1 from the second stage on."""
    forecaster = InspectedForecaster([ALWAYS], divisions=1)
    forecasts = Player(forecaster, forecaster.game).mixes([(1, 1)] * 20)
    t.equal(forecasts[1:, 1], 1)
    t.equal(ALWAYS.score(forecasts, [1] * 20), Fraction(1, 40))


INSPECTOR = Claim(
    "example-inspector-game",
    "3.2",
    """If the truth is all ones, the share of forecasts below 1 − ε is at most the score of the rule
    that is always active, over ε. So it vanishes if that score does.""",
    [low_forecasts_as_scored, passing_forces_learning],
    proved_by=[few_low_forecasts, low_forecasts_vanish],
)
