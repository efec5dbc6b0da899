"""Invariants that are easy to misread, or that could crash the search."""

import numpy as np
import pytest
from proving.test_misreadings import ENDS
from written import Sums, root

import verigame as vg
from verigame.checking.budget import Budget
from verigame.proving.prove import derive
from verigame.proving.tracing.dynamics import trace
from verigame.proving.tracing.values import Refused
from verigame.symbolic import Unproved


class Uniform:
    def __init__(self, setting):
        self.k, self.t, self.last = setting.actions, 0, np.zeros(setting.actions)

    def mix(self):
        self.x = np.full(self.k, 1 / self.k)
        return self.x

    def observe(self, action, payoffs):
        self.t, self.last = self.t + 1, payoffs


def theorem(invariant):
    """The invariant is proved beside one that gives the trivial bound."""

    def both(learner, play):
        return play.regret <= play.stages, invariant(learner, play)

    return derive(Uniform, vg.ExternalRegret(lambda n, setting: 1.0), both, ENDS, 2, Budget(60))


# Each of these is false, or undefined, and a careless reading makes it true.


def present_count(learner, play):
    t = learner.t
    return play.total(lambda x, payoffs: t) <= t * (t - 1) / 2


def present_default(learner, play):
    return play.total(lambda x, payoffs, t=learner.t: t - learner.t) <= 0


def present_leader(learner, play):
    best = np.argmax(learner.last)
    gaps = play.total(lambda x, payoffs: payoffs[best] - payoffs[np.argmax(learner.last)])
    return gaps == 0


def present_branch(learner, play):
    if learner.t > 5:
        return play.total(lambda x, payoffs: 0.0 if learner.t > 5 else 1.0) <= 0
    return play.stages >= 0


def pole_outside_the_branch(learner, play):
    return (play.total(lambda x, payoffs: 0 / learner.t) if learner.t > 0 else 0.0) <= 0


def summand_with_a_memory(learner, play):
    calls = np.zeros(1)

    def count(x, payoffs):
        calls[0] += 1
        return calls[0]

    return play.total(count) <= play.stages


@pytest.mark.parametrize(
    ("invariant", "reason"),
    [
        (present_count, "present stage"),
        (present_default, "present stage"),
        (present_leader, "present stage"),
        (present_branch, "invariant 2"),
        (pole_outside_the_branch, "present stage"),
        (summand_with_a_memory, "must change nothing"),
    ],
)
def test_a_summand_does_not_confuse_the_past_with_the_present(invariant, reason):
    with pytest.raises(Unproved, match=reason):
        theorem(invariant)


def test_a_summand_sees_the_learner_as_it_was():
    def invariant(learner, play):
        t = learner.t
        past = play.total(lambda x, payoffs: learner.t * learner.mix().sum())
        return past == t * (learner.t - 1) / 2

    assert "total1[n + 1] = total1[n] + self.t[n]" in str(theorem(invariant))


def test_a_total_may_not_depend_on_the_turn_of_a_loop():
    """Its one recursion would hold for each action at once, which is a contradiction."""

    def invariant(learner, play):
        totals = [play.total(lambda x, payoffs, i=i: payoffs[i]) for i in range(learner.n)]
        return np.array(totals) <= play.stages

    with pytest.raises(Refused, match="loop"):
        trace(Sums, root, ENDS, invariant)


def test_an_invariant_that_is_false_as_an_object_is_not_dropped():
    class Empty:
        def __len__(self):
            return 0

        def __call__(self, learner, play):
            return play.stages < 0

    assert len(trace(Uniform, root, ENDS, Empty()).invariants) == 1


def test_a_constant_too_large_for_a_double_is_reported():
    with pytest.raises(Unproved, match="too large for a double"):
        theorem(lambda learner, play: play.stages >= 1e308 * 1e308)


@pytest.mark.parametrize("entry", [np.max, lambda row: row[0]])
def test_a_constant_vector_with_unequal_entries_is_searched(entry):
    with pytest.raises(Unproved, match="invariant 2"):
        theorem(lambda learner, play: play.stages >= entry(np.eye(learner.k)[0] ** 2))
