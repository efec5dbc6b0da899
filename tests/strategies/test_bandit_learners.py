"""The learners for bandits and for changing payoffs, against their papers' definitions."""

import math
from dataclasses import replace

import numpy as np
import pytest
from plays import LOW, NUMBERS, SPAN, play, softmax
from scipy.optimize import brentq
from scipy.special import rel_entr
from scipy.stats import beta, binom

import verigame as vg
from verigame import strategies as s
from verigame.checking.counterexamples import Verdict
from verigame.compiler import kernels
from verigame.strategies.bandits import kl_ucb, thompson
from verigame.strategies.bandits.kl_ucb import exploration, surely_below, upper_confidence


def entropy(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def confidence(p, level, top=1 - 1e-15):
    if p >= top or entropy(p, top) <= level:
        return 1.0
    return brentq(lambda q: entropy(p, q) - level, p, top, xtol=1e-15)


class Paper:
    """A plain learner on a scale of 0 to 1. `t` is the stage being played."""

    def __init__(self, setting):
        self.size, self.t, self.rng = setting.actions, 1, setting.rng
        self.low, self.span = setting.payoff_range[0], setting.span
        self.sums, self.pulls = np.zeros((2, self.size))
        self.x = np.full(self.size, 1 / self.size)

    def mix(self):
        return self.x

    def observe(self, action, seen):
        self.learn(action, (seen - self.low) / self.span)
        self.t += 1


class Ucb(Paper):
    def mix(self):
        scores = self.indices() if self.pulls.all() else self.pulls == 0
        return np.eye(self.size)[np.argmax(scores)]

    def indices(self):
        return self.sums / self.pulls + np.sqrt(2 * math.log(self.t - 1) / self.pulls)

    def learn(self, arm, reward):
        self.sums[arm] += reward
        self.pulls[arm] += 1


class KlUcb(Ucb):
    def indices(self):
        level = math.log(1 + self.t * math.log(self.t) ** 2)
        return list(map(confidence, self.sums / self.pulls, level / self.pulls))


class Thompson(Ucb):
    def mix(self):
        return np.eye(self.size)[self.rng.beta(1 + self.sums, 1 + self.pulls - self.sums).argmax()]

    def learn(self, arm, reward):
        super().learn(arm, self.rng.random() < reward)


class Exp3Ix(Paper):
    def mix(self):
        self.eta = math.sqrt(math.log(self.size) / (self.size * self.t))
        self.x = softmax(-self.eta * self.sums)
        return self.x

    def learn(self, arm, reward):
        self.sums[arm] += (1 - reward) / (self.x[arm] + self.eta / 2)


class Tsallis(Paper):
    def mix(self):
        def law(nu):
            return 4 / (2 / math.sqrt(self.t) * (self.sums - nu)) ** 2

        least = self.sums.min()
        self.x = law(brentq(lambda nu: law(nu).sum() - 1, least - 1e6, least - 0.5))
        return self.x

    def learn(self, arm, reward):
        self.sums[arm] += (1 - reward) / self.x[arm]


class Share(Paper):
    """As Herbster and Warmuth write it: each action gives a share to the others."""

    rate, share = 0.7, 0.05

    def learn(self, action, payoffs):
        w = self.x * np.exp(-self.rate * (1 - payoffs))
        alpha = self.share * (self.size - 1) / self.size
        w = (1 - alpha) * w + alpha * (w.sum() - w) / (self.size - 1)
        self.x = w / w.sum()


class Gradient(Paper):
    def rate(self):
        return 2 / math.sqrt(self.size * self.t)

    def learn(self, action, payoffs):
        y = self.x + self.rate() * payoffs
        levels = (np.sort(y)[::-1].cumsum() - 1) / np.arange(1, self.size + 1)
        self.x = np.maximum(y - levels.max(), 0)


def variant(base, **changes):
    return type(base.__name__, (base,), changes)


DEFINITIONS = [
    (s.UCB1(), Ucb),
    (s.KLUCB(), KlUcb),
    (s.ThompsonSampling(), Thompson),
    (s.Exp3IX(), Exp3Ix),
    (s.TsallisINF(), Tsallis),
    (s.FixedShare(0.7, 0.05), Share),
    (s.ProjectedGradient(), Gradient),
    (s.ProjectedGradient(0.3), variant(Gradient, rate=lambda self: 0.3)),
]
each_learner = pytest.mark.parametrize(
    ("strategy", "paper"), DEFINITIONS, ids=[repr(case[0]) for case in DEFINITIONS]
)


@each_learner
def test_a_learner_plays_as_its_definition(strategy, paper):
    history = play(strategy, NUMBERS, 300)
    learner = paper(vg.Setting(3, None, (LOW, LOW + SPAN), np.random.default_rng(0)))
    for x, action, payoffs in zip(history.mixes, history.actions, history.payoffs, strict=True):
        np.testing.assert_allclose(x, learner.mix(), atol=1e-9)
        learner.observe(action, payoffs[action] if strategy.feedback.name == "reward" else payoffs)


@each_learner
def test_compiled_and_interpreted_runs_agree(strategy, paper, monkeypatch):
    def weights(runs):
        return vg.simulate(NUMBERS, strategy, vg.Iid(["1/7"] * 7), stages=500, runs=runs).weights

    assert kernels.Kernel(id, strategy.state(vg.Setting(3))).compilable
    compiled = weights(100)
    monkeypatch.setattr(kernels, "PATIENCE", math.inf)
    np.testing.assert_allclose(weights(2), compiled[:2], atol=1e-9)


@pytest.mark.parametrize("p", [0, 1e-12, 0.01, 0.5, 0.99, 1 - 1e-12, 1])
@pytest.mark.parametrize("level", [1e-12, 1e-8, 1e-3, 0.4, 3, 50])
def test_the_kl_index_solves_its_equation(p, level):
    assert upper_confidence(p, level) == pytest.approx(confidence(p, level), abs=1e-8)


@pytest.mark.parametrize("p", [0, 0.01, 0.3, 0.5, 0.9, 1])
@pytest.mark.parametrize("pulls", [1, 30, 10**6])
def test_the_quick_test_passes_only_what_is_below_the_kl_index(p, pulls):
    index = confidence(p, 5 / pulls)
    for q in index + 1e-12, (index + 1) / 2, 1, 1.5, math.inf:
        assert not surely_below(q, p, pulls, 5)
    if 0 < p < 1 and pulls == 10**6:
        assert surely_below(index - 1e-7, p, pulls, 5)


@pytest.mark.parametrize("coins", [True, False])
@pytest.mark.parametrize(
    "means",
    [[0.5] * 4, [0, 0, 0], [1, 0.9, 1, 1], [0.02, 0.01], np.linspace(0.05, 0.999, 12)],
    ids=["equal", "zero", "sure", "rare", "many"],
)
def test_kl_ucb_pulls_the_first_arm_of_highest_index_without_solving_for_all(
    means, coins, monkeypatch
):
    rng, size, solved = np.random.default_rng(0), len(means), []
    learner, (wins, pulls) = s.KLUCB().state(vg.Setting(size)), np.zeros((2, size))
    monkeypatch.setattr(
        kl_ucb, "upper_confidence", lambda *a: solved.append(a) or upper_confidence(*a)
    )
    for t in range(1, 1001):
        indices = [
            upper_confidence(w / n, exploration(t) / n) if n else math.inf
            for w, n in zip(wins, pulls, strict=True)
        ]
        arm = np.argmax(indices)
        assert learner.mix().tolist() == np.eye(size)[arm].tolist()
        arm = arm if t % 50 else rng.integers(size)  # A caller may play another arm.
        reward = float(rng.random() < means[arm] if coins else means[arm] ** rng.uniform(0.5, 2))
        learner.observe(arm, reward)
        wins[arm], pulls[arm] = wins[arm] + reward, pulls[arm] + 1
    assert len(solved) < 2000


@pytest.mark.parametrize(("a", "b"), [(1.01, 2), (2, 2), (3, 40), (5000, 7000)])
def test_beta_draws_are_numpys(a, b):
    rng = np.random.default_rng(0)
    ours = [thompson.beta(rng, a, b) for _ in range(5000)]
    np.testing.assert_allclose(ours, np.random.default_rng(0).beta(a, b, 5000), rtol=1e-12)


@pytest.mark.parametrize(("mu", "epsilon"), [(0.21, 0.1), (0.5, 0.1), (0.7, 0.3), (1, 0.1)])
def test_the_two_steps_of_thompsons_proof(mu, epsilon):
    y, odds = mu - epsilon, 0
    for pulls in range(round(3 / epsilon**2)):
        wins = np.arange(pulls + 1)
        above = beta.sf(y, 1 + wins, 1 + pulls - wins)
        assert binom.pmf(wins, pulls, y - epsilon) @ above <= math.exp(-pulls * epsilon**2)
        odds += binom.pmf(wins, pulls, mu) @ ((1 - above) / np.maximum(above, 1e-300))
    assert odds <= (math.log(1 / epsilon) / 2 + 3 / 4) / epsilon**2


GAPS, WIDE = np.array([0.5, 0, 1, 0]), vg.Setting(4, payoff_range=(-1, 1))
LN, LN_F = math.log(100), math.log(1 + 100 * math.log(100) ** 2)


def least_kl_bound(g):
    """Theorem 10.6 under Pinsker's inequality, with its two margins searched on a grid."""
    a, b = np.meshgrid(*[np.linspace(0.001, 0.499, 500) * g] * 2)
    return g * (LN_F / (2 * (g - a - b) ** 2) + 1 / (2 * a**2) + 2 / b**2).min()


@pytest.mark.parametrize(
    ("strategy", "cost"),
    [
        (s.UCB1(), lambda g: 8 * LN / g + (1 + math.pi**2 / 3) * g),
        (s.UCB1(3), lambda g: 72 * LN / g + (1 + math.pi**2 / 3) * g),
        (s.KLUCB(), least_kl_bound),
        (
            s.ThompsonSampling(),
            lambda g: g * (1 + (LN + 1.75 - math.log(g / 2) / 2) / (g / 2) ** 2),
        ),
    ],
)
def test_bounds_on_pseudo_regret_are_their_formulas(strategy, cost):
    bound = strategy.guarantee.bound
    assert bound(100, WIDE, GAPS) == pytest.approx(2 * (cost(0.25) + cost(0.5)), rel=1e-4)
    assert bound(100, WIDE, 0 * GAPS) == 0


@pytest.mark.parametrize(
    ("guarantee", "total"),
    [
        (s.TsallisINF().guarantee, 81),
        (s.Exp3IX(2 / math.e**3).guarantee, 80 * math.log(4) ** 0.5 + 60 / math.log(4) ** 0.5 + 3),
        (s.ProjectedGradient().guarantee, 20),
        (s.ProjectedGradient(0.1).guarantee, 3.75 + 5),
        (s.FixedShare(0.4, 0.1).guarantee, -math.log(0.025 * 0.9**99) / 0.4 + 5),
        (s.FixedShare(0.4, 0.1).switching(2), -math.log(0.025**2 * 0.9**97 / 4) / 0.4 + 5),
        (s.FixedShare(0.4, 0.1).switching(500), -math.log(0.025**99 / 4) / 0.4 + 5),
        (s.Delayed(s.TsallisINF(), 2).guarantee, 8 * (34**0.5 + 2 * 33**0.5) + 3),
        (s.Delayed(s.ProjectedGradient(), 200).guarantee, 200),
    ],
)
def test_bounds_on_regret_are_their_formulas(guarantee, total):
    assert 100 * guarantee.average_bound(100, WIDE) == pytest.approx(2 * total)


def test_the_bound_of_forced_exploration_is_its_formula():
    rule, gaps = s.ForcedExploration([[0, 7], [2, 3, 9, 30], [5]]), np.array([0.5, 0, 0.25])
    best = [sum(date < t for date in (2, 3, 9)) for t in range(10)]
    costs = [
        g * f + 2 / g + g * np.exp(-(g**2) / 2 * np.array(best)).sum()
        for g, f in ((0.5, 2), (0.25, 1))
    ]
    for horizon in None, 5, 50:
        setting = vg.Setting(3, horizon, (0, 2))
        assert rule.guarantee.bound(10, setting, 2 * gaps) == pytest.approx(2 * sum(costs))


def quick(make, guarantee=None, **options):
    return vg.check(make, guarantee, **{"actions": 2, "stages": 100, "examples": 5} | options)


@each_learner
def test_a_learner_keeps_its_guarantee(strategy, paper):
    report = quick(strategy, actions=3, payoff_range=(-7, 0.3), stages=1000)
    assert report.passed, report


@pytest.mark.parametrize(
    ("strategy", "guarantee", "options"),
    [
        (s.UCB1(sigma=0.7), None, {"stages": 500}),
        (s.FixedShare(1, 0.02), s.FixedShare(1, 0.02).switching(2), {}),
        (s.FixedShare(3000, 1e-303), None, {}),
        (s.Delayed(vg.Hedge()), None, {"delay": 5}),
        (s.Delayed(s.UCB1()), None, {"delay": 1, "stages": 600}),
    ],
)
def test_other_guarantees_are_kept(strategy, guarantee, options):
    report = quick(strategy, guarantee, **options)
    assert report.verdict is Verdict.NOT_REFUTED, report


def unregularised(self):
    self.x = np.eye(self.size)[self.sums.argmin()]
    return self.x


def on_losses(base):
    return variant(base, learn=lambda self, arm, reward: base.learn(self, arm, 1 - reward))


@pytest.mark.parametrize(
    ("make", "declared", "options"),
    [
        (on_losses(Ucb), s.UCB1(), {}),
        (on_losses(Ucb), s.KLUCB(), {}),
        (on_losses(Thompson), s.ThompsonSampling(), {}),
        (on_losses(Exp3Ix), s.Exp3IX(), {"stages": 300}),
        (variant(Tsallis, mix=unregularised), s.TsallisINF(), {"stages": 500}),
        (variant(Share, share=0), s.FixedShare(0.7, 0.05), {}),
        (variant(Gradient, rate=lambda self: 1), s.ProjectedGradient(), {}),
        (vg.Hedge(), s.Delayed(vg.Hedge()), {"delay": 200, "stages": 3000}),
    ],
)
def test_a_broken_variant_breaks_the_bound_itself(make, declared, options):
    report = quick(make, replace(declared.guarantee, conditions=()), **options)
    assert report.verdict is Verdict.BROKEN, report


@pytest.mark.parametrize(
    ("strategy", "other"),
    [
        (s.UCB1(), s.UCB1(0.45)),
        (s.KLUCB(), s.UCB1(0.25)),
        (s.Exp3IX(), vg.Exp3()),
        (s.TsallisINF(), vg.Exp3()),
        (s.FixedShare(), s.FixedShare(share=0.0011)),
        (s.ProjectedGradient(0.1), s.ProjectedGradient(0.101)),
    ],
    ids=repr,
)
def test_the_rule_tells_a_near_variant_apart(strategy, other):
    [rule] = strategy.guarantee.conditions
    kept, broken = (rule(play(player, NUMBERS, 200)) for player in (strategy, other))
    assert np.all(kept.left <= kept.right + kept.rounding) and np.max(kept.rounding) < 1e-3
    assert np.any(broken.left > broken.right + broken.rounding)


def test_an_index_rule_allows_any_order_of_the_first_pulls_and_of_ties():
    def last_first(self):
        scores = self.indices() if self.pulls.all() else self.pulls == 0
        return np.eye(self.size)[::-1][np.argmax(scores[::-1])]

    for strategy, paper in (s.UCB1(), Ucb), (s.KLUCB(), KlUcb):
        report = quick(variant(paper, mix=last_first), strategy.guarantee, stages=20)
        assert report.counterexample is None, report


def test_one_missed_date_is_seen_between_the_stages_judged():
    declared, missing = s.ForcedExploration([[], [700]]), s.ForcedExploration([[], []])
    history = replace(play(missing, vg.Game([[1], [0]]), 1000), means=np.zeros((1000, 2)))
    assert 701 not in history.stages and declared.guarantee.conditions[0](history).left.max() == 2


@pytest.mark.parametrize("strategy", [case[0] for case in DEFINITIONS], ids=repr)
def test_one_arm_is_played_without_regret(strategy):
    assert play(strategy, vg.Game([[0, 1]]), 5).mixes.tolist() == [[1]] * 5


def late(learner, lags, payoffs):
    """The mixes of a learner that is told of stage t once it has played stage t + lags[t]."""
    mixes, told = [], 0
    for t in range(len(payoffs)):
        mixes.append(learner.mix())
        while told <= t and told + lags[told] <= t:
            learner.observe(0, payoffs[told])
            told += 1
    return mixes


def test_delayed_copies_take_turns_however_early_the_feedback():
    rng = np.random.default_rng(0)
    payoffs, copies, expected = rng.random((40, 3)), [Gradient(vg.Setting(3)) for _ in range(4)], []
    for t, u in enumerate(payoffs):
        expected.append(copies[t % 4].mix())
        copies[t % 4].observe(0, u)
    for lags in [0] * 40, [3] * 40, rng.integers(4, size=40):
        for inner in s.ProjectedGradient(), Gradient:
            learner = s.Delayed(inner).start(vg.Setting(3, delay=3))
            np.testing.assert_allclose(late(learner, lags, payoffs), expected, atol=1e-12)
    with pytest.raises(vg.InputError, match="later than the delay"):
        late(s.Delayed(Gradient).start(vg.Setting(3, delay=3)), [4] * 40, payoffs)


def test_delayed_copies_compile_and_each_knows_its_own_horizon():
    run = vg.Bandit([0, 1]).play(s.Delayed(s.UCB1(), 4), stages=50_000)
    assert (
        run.pulls[0, -1, 0] == 5 * vg.Bandit([0, 1]).play(s.UCB1(), stages=10_000).pulls[0, -1, 0]
    )
    settings = []
    s.Delayed(lambda own: settings.append(own) or Paper(own)).state(vg.Setting(2, 10, delay=2))
    assert settings == [vg.Setting(2, 4)] * 3


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda: s.UCB1(0), "above 0"),
        (lambda: s.Exp3IX(None), "above 0"),
        (lambda: s.Exp3IX(1), "below 1"),
        (lambda: s.FixedShare(rate=None), "above 0"),
        (lambda: s.FixedShare(share=0), "above 0"),
        (lambda: s.FixedShare(share=0.51), "at most 1/2"),
        (lambda: s.FixedShare().switching(-1), "switches"),
        (lambda: s.ProjectedGradient(-1), "above 0"),
        (lambda: s.Delayed(vg.Hedge(), -1), "at least 0"),
        (lambda: s.Delayed(vg.Hedge(), 10_001).state(vg.Setting(2)), "limit"),
        (lambda: s.Delayed(s.Exp3IX()).guarantee, "adds up"),
        (lambda: s.Delayed(Gradient).guarantee, "adds up"),
        *(
            (lambda kind=kind: kind().start(vg.Setting(1)).observe(0, 1.5), "payoff_range")
            for kind in (s.KLUCB, s.ThompsonSampling, s.Exp3IX, s.TsallisINF)
        ),
    ],
)
def test_a_bad_request_is_refused(request_, message):
    with pytest.raises(vg.InputError, match=message):
        request_()
