import math
import runpy
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import verigame as vg
from verigame.checking.counterexamples import Verdict
from verigame.compiler import kernels
from verigame.play.bandit import Bandit
from verigame.strategies.bandit_rules import ForcedExploration, Greedy, Narendra, Oracle

BANDIT = Bandit([0.6, 0.4])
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
        (ForcedExploration([[], []]), ForcedExploration()),
        (ForcedExploration([lambda k: k * k - 1, lambda k: k * k]), ForcedExploration()),
        (Narendra(1.01), Narendra()),
        (Narendra(p=0.51), Narendra()),
        (Oracle(Bandit([0.4, 0.6])), Oracle(BANDIT)),
    ],
)
def test_another_rule_is_told_apart(make, declared):
    assert quick(make, declared.guarantee, actions=2).verdict is Verdict.DIFFERS


def past_the_horizon():
    learner = ForcedExploration().start(vg.Setting(2, horizon=3))
    for _ in range(5):
        learner.observe(int(learner.mix().argmax()), 1.0)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda: Bandit([0.5, 60]), r"theta\[1\] is 60"),
        (lambda: Bandit(0.5), "nested 1 deep"),
        (lambda: Bandit([0.5] * 40), "limit is 10"),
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
