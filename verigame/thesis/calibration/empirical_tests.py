"""The examples of section 3.1: tests that can be gamed, Dawid's expert and Oakes's adversary."""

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
    for_all,
    proof,
    statistical,
)
from verigame.numerics.invariant_laws import invariant_law
from verigame.strategies import BayesMixture, InspectionRule, Laplace
from verigame.symbolic import Proof, indicator
from verigame.thesis.calibration.binary_states import (
    alternating_errors,
    expert_is_near,
    markov_limits,
)
from verigame.thesis.calibration.inspection_rules import (
    AFTER_ONE,
    EVEN_DATES,
    HALF,
    HIGH,
    LOW,
    binary,
)
from verigame.thesis.calibration.merging import tree


@certificate
def blind_passing(t: Evidence) -> None:
    """On two stages, with forecasts in quarters: for two tests that accept the truth with
    probability 1 − ε, a mixture of theories passes as often on every path. Under the test that
    rejects two surprises in a row, no single theory passes on every path."""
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
        if name == "no two surprises":
            t.equal(passes.min(axis=1), 0)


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
    """On three stages, the test always accepts a truth that is a Dirac mass, and never accepts
    three others."""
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


def truth_passes(
    t: Sample, truth: Callable[[list[int]], Fraction], rules: Sequence[InspectionRule]
) -> tuple[list[list[Fraction]], list[int]]:
    """Draw a path from `truth`, starting with a 1, and return its true forecasts and the path.

    Each rule's score must be within Azuma's bound for the number of stages that it inspects.
    """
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
    state is asymptotically within ε of p, if they are infinitely many. The probability that it is
    ever ε + θ or more from p, once there have been K of them, is at most 2 exp(−2Kθ²).""",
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
    """The shipped scores on 0101… have these values, over 2, 10 and 50 stages."""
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
