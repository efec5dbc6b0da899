"""Inspection rules, and forecasters that pass many of them: Theorems 3.3 and 3.4."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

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
from verigame.strategies import InspectedForecaster, InspectionRule
from verigame.symbolic import Fact, Histories, Proof, Term, indicator, quotient
from verigame.symbolic.library.limits import limit_of_multiple
from verigame.symbolic.library.processes import any_process
from verigame.thesis.calibration.calibrated_play import mean_times_count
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
    """If the states are all ones and the score tends to 0 almost surely, so does the share of
    forecasts below 1 − ε."""
    play = any_process(p)
    share, score, epsilon, bound = _all_ones(p, play.histories)
    passes = p.given_equal(play.limit(score), 1)
    p.conclude(*p.use(limit_of_multiple, X=share, Y=score, c=1 / epsilon, by=[bound, passes]))


@for_all(15)
def low_forecasts_as_scored(t: Example) -> None:
    """On all ones, the shipped score of random forecasts is the mean of 1 − μ. The share of
    forecasts below 1 − ε is at most that score over ε."""
    chances, epsilon = t.array(t.integer(1, 6), low=0), Fraction(t.integer(1, 11), 12)
    score = ALWAYS.score(binary(chances.tolist()), [1] * len(chances))
    t.equal(score, (1 - chances).mean())
    t.at_most(epsilon * sum(chances < 1 - epsilon) / len(chances), score)
    t.reach("low and high forecasts", chances.min() < 1 - epsilon <= chances.max())


@certificate
def passing_forces_learning(t: Evidence) -> None:
    """On 20 ones, the theory built for the rule that is always active forecasts 1 from the second
    stage on."""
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
