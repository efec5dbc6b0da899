import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pytest

import verigame as vg
from verigame.checking.check import check
from verigame.checking.counterexamples import Verdict
from verigame.compiler import kernels
from verigame.strategies.regret.accelerated_matching import (
    DiscountedRegretMatching,
    PredictiveRegretMatching,
)
from verigame.strategies.regret.adaptive_hedge import AdaHedge, OptimisticHedge
from verigame.strategies.regret.deviations import SwapMatching, WideRangeMatching
from verigame.strategies.regret.experts import (
    ABSOLUTE_LOSS,
    LOG_LOSS,
    SQUARE_LOSS,
    Aggregating,
    aggregate,
)
from verigame.strategies.regret.fictitious_play import (
    FictitiousPlay,
    SmoothFictitiousPlay,
)
from verigame.strategies.regret.perturbed_leader import PerturbedLeader
from verigame.strategies.regret.potentials import PolynomialWeights, PotentialMatching
from verigame.strategies.regret.reductions import BlumMansour, StoltzLugosi
from verigame.strategies.regret.regret_testing import RegretTesting


class Squares:
    def gradient(self, regrets, weights):
        weights[:] = np.maximum(regrets, 0)

    def curvature(self, actions):
        return actions - 1


PAIRS = [
    (lambda past, i: past.phase == 0, lambda past, i: 0),
    (lambda past, i: past.phase == 1, lambda past, i: past.best),
    (lambda past, i: i == past.played, lambda past, i: (i + 1) % 3),
    (lambda past, i: True, lambda past, i: 2),
]
SWAPS = [[1, 2, 0], [0, 0, 0], [2, 1, 1], [0, 2, 2]]
SCALE_FREE = {
    "regret matching": vg.RegretMatching(),
    "regret matching plus": vg.RegretMatchingPlus(),
    "internal regret matching": vg.InternalRegretMatching(),
    "polynomial weights": PolynomialWeights(),
    "polynomial weights, p = 40": PolynomialWeights(40),
    "a user's potential": PotentialMatching(Squares()),
    "predictive": PredictiveRegretMatching(plus=False),
    "predictive plus": PredictiveRegretMatching(),
    "discounted": DiscountedRegretMatching(),
    "discounted linearly": DiscountedRegretMatching(1, 1),
    "AdaHedge": AdaHedge(),
    "Stoltz-Lugosi on AdaHedge": StoltzLugosi(AdaHedge()),
    "Stoltz-Lugosi on regret matching": StoltzLugosi(vg.RegretMatching()),
    "Blum-Mansour": BlumMansour(),
    "swaps": SwapMatching(SWAPS),
    "pairs": WideRangeMatching(PAIRS, actions=3, period=2),
}
GIVEN_THE_RANGE = {
    "Hedge": vg.Hedge(),
    "optimistic Hedge": OptimisticHedge(),
    "optimistic Hedge, constant rate": OptimisticHedge(0.5),
    "smooth fictitious play": SmoothFictitiousPlay(),
    "perturbed leader": PerturbedLeader(),
    "Stoltz-Lugosi": StoltzLugosi(),
    "Blum-Mansour on Hedge": BlumMansour(vg.Hedge()),
    "swaps on Hedge": SwapMatching(SWAPS, vg.Hedge()),
    "regret testing": RegretTesting(divisions=4, block=5),
}
LEARNERS = SCALE_FREE | GIVEN_THE_RANGE | {"aggregating": Aggregating(2), "Exp3": vg.Exp3()}
PAYOFFS = np.random.default_rng(0).random((30, 3))


@pytest.fixture
def interpreted(monkeypatch):
    monkeypatch.setattr(kernels, "PATIENCE", math.inf)


def quick(strategy, guarantee=None, **options):
    actions = (guarantee or strategy.guarantee).actions or (2, 3)
    return check(
        strategy, guarantee, **{"actions": actions, "stages": 100, "examples": 10} | options
    )


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_keeps_its_guarantee(name, interpreted):
    report = quick(LEARNERS[name])
    assert report.passed, report


def test_fictitious_play_is_refuted(interpreted):
    assert quick(FictitiousPlay()).verdict is Verdict.BROKEN


@pytest.mark.parametrize(
    ("strategy", "declared"),
    [
        (PolynomialWeights(3), PolynomialWeights(4)),
        (PredictiveRegretMatching(plus=False), PredictiveRegretMatching()),
        (vg.RegretMatchingPlus(), PredictiveRegretMatching()),
        (DiscountedRegretMatching(beta=0.5), DiscountedRegretMatching()),
        (vg.Hedge(c=1), OptimisticHedge()),
        (vg.Hedge(), AdaHedge()),
        (vg.Hedge(), PerturbedLeader()),
        (SmoothFictitiousPlay(0.06), SmoothFictitiousPlay()),
        (Aggregating(1), Aggregating(2)),
        (BlumMansour(vg.Hedge()), StoltzLugosi()),
        (StoltzLugosi(), BlumMansour(vg.Hedge())),
        (vg.RegretMatching(), SwapMatching(SWAPS)),
        (SwapMatching(SWAPS), LEARNERS["pairs"]),
        (RegretTesting(4, 5, 0.01), RegretTesting(4, 5, 0.2)),
    ],
    ids=lambda strategy: type(strategy).__name__,
)
def test_a_guarantee_tells_its_learner_from_a_near_one(strategy, declared, interpreted):
    report = quick(strategy, declared.guarantee, stages=30, actions=3, examples=0)
    assert report.verdict in (Verdict.DIFFERS, Verdict.BROKEN)


def mixes(strategy, payoffs, limits=(0, 1), exact=False):
    setting = vg.Setting(3, payoff_range=limits, rng=np.random.default_rng(0), exact=exact)
    learner, seen = strategy.start(setting), []
    for n, stage in enumerate(payoffs):
        seen.append(learner.mix())
        learner.observe(n % 3, stage)
    return np.array(seen)


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1000), (1e-12, -3e-12)])
@pytest.mark.parametrize("name", [*SCALE_FREE, *GIVEN_THE_RANGE, "fictitious play"])
def test_scale_and_offset_change_nothing(name, scale, offset, interpreted):
    strategy = LEARNERS.get(name, FictitiousPlay())
    limits = (offset, offset + scale) if name in GIVEN_THE_RANGE else (-5, 7)
    moved = mixes(strategy, scale * PAYOFFS + offset, limits)
    np.testing.assert_allclose(moved, mixes(strategy, PAYOFFS), atol=1e-7)


@pytest.mark.parametrize(
    "strategy",
    [
        PolynomialWeights(3),
        PredictiveRegretMatching(),
        DiscountedRegretMatching(2, -1),
        FictitiousPlay(),
        BlumMansour(),
        LEARNERS["pairs"],
        LEARNERS["regret testing"],
    ],
    ids=lambda strategy: type(strategy).__name__,
)
def test_rational_learners_run_on_fractions(strategy, interpreted):
    payoffs = PAYOFFS[:6].round(1)
    exact = mixes(strategy, payoffs, exact=True)
    assert all(isinstance(p, Fraction) for p in exact.flat)
    np.testing.assert_allclose(mixes(strategy, payoffs), exact.astype(float), atol=1e-12)
    setting = vg.Setting(3, exact=True)
    history = vg.History(setting, exact, np.arange(6) % 3, setting.array(payoffs), epsilon=0)
    for condition in strategy.guarantee.conditions:
        assert np.all(condition(history).left <= 0)


@pytest.mark.parametrize(
    "name",
    [
        "polynomial weights, p = 40",
        "predictive plus",
        "discounted",
        "AdaHedge",
        "optimistic Hedge",
        "perturbed leader",
        "Blum-Mansour",
        "pairs",
        "regret testing",
    ],
)
def test_compiled_and_interpreted_agree(name, monkeypatch):
    monkeypatch.setattr(kernels, "PATIENCE", math.inf)
    interpreted = mixes(LEARNERS[name], PAYOFFS)
    monkeypatch.setattr(kernels, "PATIENCE", -1)
    assert kernels.kind(LEARNERS[name].state(vg.Setting(3))) is not None
    assert np.array_equal(mixes(LEARNERS[name], PAYOFFS), interpreted)


@dataclass
class Cycling:
    """Plays the action after its last one."""

    x: np.ndarray

    def mix(self):
        return self.x

    def observe(self, action, payoffs):
        assert self.x[action] > 0
        self.x = np.roll(np.eye(len(self.x))[action], 1)


@pytest.mark.parametrize("reduction", [StoltzLugosi, BlumMansour])
def test_a_plain_inner_learner_gets_actions_from_its_own_mix(reduction):
    strategy = reduction(lambda setting: Cycling(np.eye(setting.actions)[-1]))
    np.testing.assert_allclose(mixes(strategy, PAYOFFS).sum(axis=1), 1)
    with pytest.raises(vg.InputError, match="for a guarantee"):
        _ = strategy.guarantee


@pytest.mark.parametrize("loss", [ABSOLUTE_LOSS, SQUARE_LOSS, LOG_LOSS], ids=lambda l: l.name)
def test_aggregated_advice_keeps_its_bound_and_reads_no_future(loss):
    rng = np.random.default_rng(1)
    advice, outcomes = rng.uniform(0.01, 0.99, (300, 4)), rng.integers(0, 2, 300)
    advice[:, 2] = 0.1 + 0.8 * outcomes
    merged = aggregate(advice, outcomes, loss)
    assert 0 < merged.regret <= merged.bound + 1e-15 < 0.07
    outcomes[-1] ^= 1
    assert np.array_equal(aggregate(advice, outcomes, loss).forecasts, merged.forecasts)


def test_the_mean_of_the_advice_does_not_reach_the_square_loss_constant():
    naive = replace(SQUARE_LOSS, merge=ABSOLUTE_LOSS.merge)
    advice, outcomes = [[0, 0, 0, 0.3]] * 30, [1] * 30
    assert aggregate(advice, outcomes, naive).regret > aggregate(advice, outcomes, naive).bound
    assert aggregate(advice, outcomes, SQUARE_LOSS).regret <= math.log(4) / 60


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: PolynomialWeights(1.5), "at least 2"),
        (lambda: PotentialMatching(abs), "gradient"),
        (lambda: DiscountedRegretMatching(alpha=0.5), "above 0.5"),
        (lambda: SmoothFictitiousPlay(0), "epsilon"),
        (lambda: SwapMatching([[0, 2]]), r"swaps\[0\]\[1\] is 2"),
        (lambda: SwapMatching(SWAPS).start(vg.Setting(2)), "on 3"),
        (lambda: WideRangeMatching(PAIRS, actions=2), r"pairs\[2\] replaces|pairs\[3\] replaces"),
        (lambda: WideRangeMatching(PAIRS, actions=100), "limit"),
        (lambda: BlumMansour(vg.Exp3()).start(vg.Setting(2)), "every payoff"),
        (lambda: StoltzLugosi(vg.Hedge(sampled=True)).guarantee, "sampled"),
        (lambda: aggregate([[0, 0.5]], [1], LOG_LOSS), r"advice\[0\]\[0\]"),
        (lambda: Aggregating(1000).start(vg.Setting(2)), "limit is 600"),
        (lambda: aggregate([[0.5]], [2], SQUARE_LOSS), r"outcomes\[0\]"),
    ],
)
def test_bad_parameters_are_refused(make, message):
    with pytest.raises(vg.InputError, match=message):
        make()
