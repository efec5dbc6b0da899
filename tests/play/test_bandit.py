import math
import runpy
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import kstest

import verigame as vg
from verigame.checking.counterexamples import Verdict
from verigame.compiler import kernels
from verigame.play.bandit import Bandit
from verigame.play.bandit_loop import arms_of
from verigame.strategies.bandit_rules import ForcedExploration, Greedy, Narendra, Oracle

BANDIT = Bandit([0.6, 0.4])
NORMAL = Bandit([-1, 3], rewards="gaussian", sigma=2)
RULES = [Oracle(BANDIT), Greedy(), ForcedExploration(), Narendra(3, 0.2)]


class OwnGreedy:
    """As a student writes it, with a running mean that rounds otherwise than wins / pulls."""

    def __init__(self, setting, start=0.0):
        self.means, self.pulls = np.full(setting.actions, start), np.zeros(setting.actions)

    def mix(self):
        best = self.means == self.means.max()
        return best / best.sum()

    def observe(self, arm, reward):
        self.pulls[arm] += 1
        self.means[arm] += (reward - self.means[arm]) / self.pulls[arm]


class Drawing(OwnGreedy):
    def __init__(self, setting):
        super().__init__(setting)
        self.rng = setting.rng

    def mix(self):
        return np.eye(2)[self.rng.integers(2)]


def quick(make, guarantee=None, **options):
    return vg.check(make, guarantee, stages=60, examples=10, **options)


@pytest.mark.parametrize("theta", [[0.3], [0, 1, "1/3"], [1, 0.5, 0], [1e-9, 0.999, 0.7] * 2])
def test_arms_pay_the_column_that_nature_draws_even_at_its_ends(theta):
    bandit = Bandit(theta)
    arms, nature = arms_of(bandit.theta, 0.0), bandit.nature.state(bandit.game)
    for u in {0.0, *arms.ends, *np.nextafter(arms.ends, 0)} - {1.0}:
        column = bandit.game.payoffs.floats[:, nature.choose(None, u)]
        assert [arms.pay(arm, u, 0.0) for arm in range(len(theta))] == column.tolist()


def test_a_play_worked_by_hand():
    # B is forced at stage 3, wins, and is kept except at stage 6.
    run = Bandit([0, 1]).play(ForcedExploration([[5], [2]]), stages=7, checkpoints=range(1, 8))
    assert run.p.tolist() == [[1, 1, 0, 0, 0, 1, 0]]
    assert run.pulls[0, -1].tolist() == [3, 4]
    assert run.estimates[0, [1, -1]].tolist() == [[0, 0], [0, 1]]
    assert run.gain[0, -1] == 4 / 7


def test_p_is_the_mix_of_that_stage_whatever_the_checkpoints():
    run = Bandit([1, 1]).play(Narendra(1, 0.25), stages=900, runs=9, checkpoints=[1, 500])
    # With c = 1 and arms that always pay, this is Pólya's urn.
    before = Bandit([1, 1]).play(Narendra(1, 0.25), stages=899, runs=9, checkpoints=[499])
    np.testing.assert_allclose(run.p[:, 1:], (0.25 + before.pulls[..., 0]) / [500, 900])
    assert np.all(run.p[:, 0] == 0.25)


def test_a_tree_worked_by_hand():
    tree = BANDIT.tree(Greedy(), stages=2)
    assert len(tree.chances) == 12
    assert tree.mean(tree.gain).tolist() == [Fraction(1, 2), Fraction(101, 200)]
    assert set(tree.given_past(tree.rewards).flat) == {Fraction(3, 5), Fraction(2, 5)}
    assert BANDIT.tree(OwnGreedy, stages=2).chances.tolist() == tree.chances.tolist()


@pytest.mark.parametrize("rule", RULES)
def test_compiled_and_interpreted_runs_agree(rule, monkeypatch):
    compiled = BANDIT.play(rule, stages=200, runs=250)
    monkeypatch.setattr(kernels, "PATIENCE", math.inf)
    plain = BANDIT.play(rule, stages=200, runs=3)
    assert np.array_equal(plain.mixes, compiled.mixes[:3])
    assert np.array_equal(plain.wins, compiled.wins[:3])


@pytest.mark.parametrize("payoff_range", [(0, 1), (-7, 0.3)])
@pytest.mark.parametrize("rule", [*RULES, ForcedExploration([[0, 9], range(1, 60, 7), [4]])])
def test_each_rule_keeps_its_guarantee(rule, payoff_range):
    report = quick(rule, payoff_range=payoff_range, actions=rule.guarantee.actions or 3)
    assert report.passed, report


def test_a_students_greedy_passes_and_plays_alike():
    assert quick(OwnGreedy, Greedy().guarantee, actions=(2, 3)).passed
    own, shipped = (BANDIT.play(rule, stages=30, runs=20) for rule in (OwnGreedy, Greedy()))
    assert np.array_equal(own.wins, shipped.wins)


@pytest.mark.parametrize(
    ("make", "declared"),
    [
        (lambda setting: OwnGreedy(setting, start=1.0), Greedy()),
        (ForcedExploration([[], []]), Greedy()),
        (ForcedExploration([lambda k: k * k - 1, lambda k: k * k]), ForcedExploration()),
        (Narendra(1.01), Narendra()),
        (Narendra(p=0.51), Narendra()),
    ],
)
def test_another_rule_is_told_apart(make, declared):
    assert quick(make, declared.guarantee, actions=2).verdict is Verdict.DIFFERS


@pytest.mark.parametrize(
    ("make", "declared"),
    [(ForcedExploration([[], []]), ForcedExploration()), (Oracle(Bandit([0, 1])), Oracle(BANDIT))],
)
def test_a_rule_that_keeps_the_wrong_arm_breaks_the_bound(make, declared):
    assert quick(make, declared.guarantee).verdict is Verdict.BROKEN


def test_the_oracle_takes_rewards_outside_the_range():
    assert NORMAL.play(Oracle(NORMAL), stages=50).pulls[0, -1].tolist() == [0, 50]


class Uniform:
    def __init__(self, setting):
        self.x, self.seen = np.full(setting.actions, 1 / setting.actions), []

    def mix(self):
        return self.x

    def observe(self, arm, reward):
        self.seen.append((arm, reward))


def draws(bandit, stages):
    """Each arm's rewards in a uniform play, and the run."""
    learner = Uniform(vg.Setting(len(bandit.theta)))
    run = bandit.play(lambda setting: learner, stages=stages)
    arms, rewards = np.transpose(learner.seen)
    return [rewards[arms == arm] for arm in range(len(bandit.theta))], run


@pytest.mark.parametrize("theta", [[0.6, 0.4], [0.1, 0, 0.9, 1, 0.3, 0.5, 0.2]])
def test_play_and_simulate_draw_the_same_runs(theta):
    bandit, options = Bandit(theta), {"stages": 100, "runs": 3, "seed": 5}
    run = bandit.play(vg.Exp3(), **options)
    other = vg.simulate(bandit.game, vg.Exp3(), bandit.nature, **options)
    wins = np.einsum("rclij,ij->rci", other.counts, bandit.game.payoffs.floats)
    assert np.array_equal(run.wins, wins) and run.wins.dtype == np.int64


def test_many_bernoulli_arms_pay_their_means():
    theta = np.linspace(0, 1, 61)
    rewards, run = draws(Bandit(theta), 20_000)
    assert set(np.concatenate(rewards)) == {0, 1} and run.estimates[0, -1, [0, -1]].tolist() == [
        0,
        1,
    ]
    scores = run.martingales[0, -1, 1:-1] / np.sqrt(run.brackets[0, -1, 1:-1])
    assert kstest(scores, "norm").pvalue > 1e-3


def test_gaussian_arms_pay_their_law():
    rewards, run = draws(NORMAL, 8000)
    for own, mean in zip(rewards, (-1, 3), strict=True):
        assert kstest((own - mean) / 2, "norm").pvalue > 1e-3
    assert run.bracket[0, -1] == 4 * 8000
    assert run.pseudo_regret[0, -1] == 4 * len(rewards[0]) / 8000
    assert "gaussian" in repr(NORMAL)


def test_a_users_rewards_are_seeded_wherever_they_are_played():
    bandit = Bandit([2, 1], rewards=lambda arm, rng: rng.exponential(2 - arm), payoff_range=(0, 9))
    here = bandit.play(Uniform, stages=400, runs=4)
    with ThreadPoolExecutor(2) as pool:
        assert np.array_equal(
            bandit.play(Uniform, stages=400, runs=4, executor=pool).wins, here.wins
        )
    assert len(set(here.gain[:, -1])) == 4
    assert here.estimates[:, -1].mean(axis=0) == pytest.approx([2, 1], rel=0.15)


def test_the_pseudo_regret_of_a_tree_is_exact():
    tree = BANDIT.tree(Greedy(), stages=2)
    assert tree.mean(tree.pseudo_regret).tolist() == [Fraction(1, 10), Fraction(19, 200)]


def test_memory_is_linear_in_the_arms():
    bandit = Bandit(np.linspace(0, 1, 10_000))
    tracemalloc.start()
    bandit.play(Uniform, stages=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * 10_000


def paying(reward):
    return Bandit([1], rewards=lambda arm, rng: reward).play(Greedy(), stages=2)


def past_the_horizon():
    learner = ForcedExploration().start(vg.Setting(2, horizon=3))
    for _ in range(5):
        learner.observe(int(learner.mix().argmax()), 1.0)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda: Bandit([0.5, 60]), r"theta\[1\] is 60"),
        (lambda: Bandit(0.5), "nested 1 deep"),
        (lambda: Bandit([]), "theta"),
        (lambda: Bandit([0.5] * 11).game, "limit for a game is 10"),
        (lambda: NORMAL.nature, "only Bernoulli"),
        (lambda: NORMAL.tree(Greedy(), stages=1), "only Bernoulli"),
        (lambda: Bandit([0.5], rewards="normal"), '"gaussian"'),
        (lambda: Bandit([0.5], rewards=np.ones(2)), '"gaussian"'),
        (lambda: Bandit([0.5], rewards=lambda arm: 1), "lambda arm, rng"),
        (lambda: Bandit([0.5], sigma=1), "for Gaussian arms"),
        (lambda: Bandit([0.5], rewards="gaussian", sigma=0), "above 0"),
        (lambda: Bandit([0.5], payoff_range=(0, 0.9)), "pay 0 and 1"),
        (lambda: Bandit([0.5], payoff_range=1), "payoff_range"),
        (lambda: paying(math.nan), "returned nan"),
        (lambda: paying(None), "returned None"),
        (lambda: paying(1).bracket, "variances"),
        (lambda: Oracle([0.6, 0.4]), "Bandit"),
        (lambda: Narendra(c=0), "above 0"),
        (lambda: Narendra(p=1), "strictly"),
        (lambda: Narendra().ode(BANDIT, [0]), "from 1"),
        (lambda: Narendra().start(vg.Setting(2)).observe(0, 5.0), "payoff_range"),
        (lambda: Bandit([0.1, 0.2, 0.3]).play(Narendra(), stages=5), "for 2 arms"),
        (lambda: ForcedExploration(lambda k: k**2), "each arm"),
        (lambda: ForcedExploration([1, 4, 9]), "each arm"),
        (lambda: ForcedExploration([[3], [3]]).forced(9), "share date 3"),
        (lambda: ForcedExploration([lambda k: 2, []]).forced(9), "at least 3"),
        (lambda: ForcedExploration([lambda k: k**1.5, []]).forced(9), "whole number"),
        (lambda: ForcedExploration().start(vg.Setting(2)), "horizon"),
        (past_the_horizon, "horizon"),
        (lambda: BANDIT.play(vg.Hedge(), stages=5), "payoffs"),
        (lambda: BANDIT.tree(vg.Hedge(), stages=2), "payoffs"),
        (lambda: BANDIT.tree(Greedy(), stages=1000), "limit"),
        (lambda: BANDIT.tree(Drawing, stages=2), "setting.rng"),
    ],
)
def test_a_bad_request_is_refused(request_, message):
    with pytest.raises(vg.InputError, match=message):
        request_()


def test_the_example_draws_every_figure(tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.setattr(sys, "argv", ["bandit_lab.py", str(tmp_path / "new"), "--runs", "20"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/bandit_lab.py"), run_name="__main__")
    assert len(list(tmp_path.glob("new/*.png"))) == 6


def test_a_tiny_probability_is_recorded_in_full():
    class Fading:
        def __init__(self, setting):
            self.chance = 0.5

        def mix(self):
            return np.array([self.chance, 1 - self.chance])

        def observe(self, arm, reward):
            self.chance /= 2

    run = Bandit([0.6, 0.4]).play(Fading, stages=100)
    assert run.p[0].tolist() == (0.5**run.stages).tolist()
