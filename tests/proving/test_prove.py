"""`prove` proves correct learners in many styles, none that is wrong, and says why not."""

import math
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import written
from written import CORRECT, NEW, Falling, Gradient, Hedge, Prod, Sums, fixed, root

import verigame as vg
from verigame.checking.budget import Budget
from verigame.proving import prove as proving
from verigame.proving.tracing import primitives
from verigame.symbolic import Unproved

ROOT = Path(__file__).parents[2]


def derived(make, bound=None, invariant=None, ends=(0.0, 1.0), least=1, **options):
    guarantee = vg.ExternalRegret(bound, **options) if bound else make.guarantee
    return proving.derive(make, guarantee, invariant, ends, least, Budget(300))


def reason(*arguments, **options):
    with pytest.raises(Unproved) as error:
        derived(*arguments, **options)
    return str(error.value)


@pytest.mark.parametrize("name", CORRECT | NEW)
def test_correct_learners_are_proved(name):
    theorem = str(derived(*(CORRECT | NEW)[name]))
    assert (
        "Σ_i x[n, i] = 1, for all n" in theorem
        and "|I| ≤" not in theorem.partition("Then")[0].partition("Suppose")[2]
    )


@pytest.mark.parametrize(
    "strategy",
    [
        vg.RegretMatching(),
        vg.RegretMatchingPlus(),
        vg.strategies.PredictiveRegretMatching(),
        vg.strategies.PredictiveRegretMatching(plus=False),
        vg.Hedge(),
        vg.Hedge(rate=0.3),
    ],
    ids=str,
)
def test_shipped_learners_are_proved_from_their_source_with_all_their_bounds(strategy):
    theorem = str(derived(strategy, ends=(-1.0, 2.0)))
    assert ("Σ_i (R[n, i]⁺)² ≤ E[n]" in theorem) == bool(strategy.guarantee.sharper)


def test_shipped_projected_gradient_is_proved_from_its_invariant():
    def invariant(me, play):
        size, distance = len(me.x), me.x @ me.x - 2 * me.x + 1
        room = 1 - 1 / size + me.rate**2 * size * play.stages / 4
        return 2 * me.rate * play.regret + distance <= room

    assert "project" in str(derived(vg.strategies.ProjectedGradient(rate=0.5), invariant=invariant))


class Crowded(Sums):
    def mix(self):
        x = super().mix()
        return np.ones(self.n) / self.n if self.n > 5000 else x


class Tired(Falling):
    def observe(self, action, payoffs):
        if self.t <= 10**9:
            super().observe(action, payoffs)


class Floored(Falling):
    def rate(self):
        return max(super().rate(), 1e-6)


class Leaky(Sums):
    def mix(self):
        return super().mix() * (1 if self.n < 10**6 else 0.999)


class Fragile(Sums):
    def observe(self, action, payoffs):
        super().observe(action, payoffs * (self.n - 7000) / (self.n - 7000))


class Strict(Sums):
    def mix(self):
        if self.n == 7000:
            raise ValueError
        return super().mix()


class Rounded(written.Means):
    """A threshold on the mean is one on the total that grows without end."""

    def mix(self):
        return written.proportional(np.maximum(self.mean, 0), 1e-12)


class Forgetful(written.Functional):
    def observe(self, action, payoffs):
        before = self.state
        super().observe(action, payoffs)
        if len(payoffs) > 5000:
            self.state = before


class Unready(Sums):
    """With a million actions it reads a name that it has not set."""

    def mix(self):
        super().mix()
        if self.n < 10**6:
            x = self.x
        return x


class Greedy(written.Leading):
    def mix(self):
        x = super().mix()
        if self.n > 5000:
            x[:] = np.eye(self.n)[self.regret.argmax()]
        return x


class Biased(Sums):
    def __init__(self, setting):
        super().__init__(setting)
        self.regret += 10**6


FALLING = CORRECT["falling"][1]
WRONG = {
    "past 5,000 actions": (Crowded, root),
    "past 10^9 stages": (Tired, FALLING),
    "a floor on the rate": (Floored, FALLING),
    "a state that is dropped": (Forgetful, written.twice_root),
    "the leader, past 5,000 actions": (Greedy, root),
    "a start that is not paid for": (Biased, root),
    "no law": (Leaky, root),
    "a pole": (Fragile, root),
    "an exception": (Strict, root),
    "a threshold on the mean": (Rounded, root),
    "a bound for few actions": (Sums, lambda n, s: math.sqrt(min(s.actions, 5000) / n)),
    "a bound for few stages": (Sums, lambda n, s: root(n, s) - 1e-15 * math.sqrt(n)),
    "a constant just too small": (Hedge, lambda n, s: fixed(0.37)(n, s) - 1e-15),
    "an undefined bound": (Sums, lambda n, s: root(n, s) + 0 / (n - 10**9)),
    "a gradient bound too small": (
        Gradient,
        lambda n, s: 0.9 * NEW["gradient"][1](n, s),
        NEW["gradient"][2],
    ),
    "an invariant that says nothing": (Prod, written.prod_bound, lambda me, play: me.w >= 0),
}


@pytest.mark.parametrize("name", WRONG)
def test_wrong_learners_and_bounds_are_not_proved(name):
    assert reason(*WRONG[name]).startswith("It is not shown that")


def test_a_name_that_may_be_unset_is_an_obligation():
    assert "not shown that this has been given a value" in reason(Unready, root)


def test_the_range_of_the_payoffs_and_the_kind_of_bound_count():
    assert "bound follows" in reason(Sums, lambda n, s: math.sqrt(s.actions / n), ends=(0.0, 2.0))
    assert "bound follows" in reason(Sums, root, total=True)
    assert derived(Sums, lambda n, s: math.sqrt(s.actions * n), total=True)


def test_what_the_theorem_would_leave_out_of_a_guarantee_is_refused():
    assert "every path" in reason(Sums, root, sampled=True)
    assert "every path" in reason(Sums, root, delta=0.1)
    assert "History" in reason(Sums, root, sharper=(lambda history: None,))
    assert "History" in reason(Sums, vg.DataBound(lambda history: history.stages))
    assert "not shown" in reason(
        Hedge, lambda n, s: 1, sharper=vg.RegretMatching().guarantee.sharper
    )
    assert "InternalRegret" in reason(vg.InternalRegretMatching())


def test_a_single_action_is_left_out_only_on_request():
    def bound(n, s):
        return root(n, s) * s.actions / (s.actions - 1)

    assert "least_actions=2" in reason(Sums, bound)
    assert "2 ≤ |I|" in str(derived(Sums, bound, least=2))


def test_a_false_invariant_comes_with_a_state_that_breaks_it():
    text = reason(Prod, written.prod_bound, lambda me, play: play.regret <= 0.2)
    assert "the invariant holds" in text and "Open: R[n + 1, k] ≤ 1/5" in text
    assert re.search(
        r"reaches: \|I\| = 2, n = 1, self\.w = \(0\.5\d*, 0\.5\d*\), R = \(-?0\.5, ", text
    )


def test_a_weak_invariant_comes_with_a_stage_that_leaves_it():
    text = reason(
        Prod,
        written.prod_bound,
        lambda me, play: play.regret <= 10 * np.log(len(me.w)) + play.stages / 10,
    )
    assert "too weak for an induction" in text and "U = (" in text


def test_a_bound_that_does_not_follow_comes_with_sizes_at_which_it_is_smaller():
    assert "With 10,000 actions" in reason(*WRONG["a bound for few actions"])


class Overflowing(Hedge):
    def mix(self):
        w = np.exp(self.eta * self.gains)
        return w / w.sum()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_overflow_wins_over_the_theorem():
    assert derived(Overflowing, fixed(0.37))
    report = vg.prove(Overflowing, vg.ExternalRegret(fixed(0.37)), stages=5000)
    assert (report.verdict, report.theorem, bool(report)) == ("refuted", None, False)
    assert report.counterexample.verdict == "invalid"


class Underflowing(Hedge):
    def __init__(self, setting):
        self.w = np.ones(setting.actions)

    def mix(self):
        return self.w / self.w.sum()

    def observe(self, action, payoffs):
        self.w = self.mix() * np.exp(0.37 * payoffs)


def test_a_weight_that_underflows_and_never_recovers_wins_too():
    assert derived(Underflowing, fixed(0.37))
    report = vg.prove(Underflowing, vg.ExternalRegret(fixed(0.37)), stages=20_000)
    assert report.counterexample.verdict == "bound-broken"


def test_a_loose_bound_is_proved_although_no_play_could_break_it():
    report = vg.assert_proved(
        Hedge, vg.ExternalRegret(lambda n, s: 1 + fixed(0.37)(n, s)), stages=50
    )
    assert report.check.verdict == "inconclusive" and "Proved." in str(report)


def test_running_out_of_time_proves_nothing(monkeypatch):
    guarantee = vg.ExternalRegret(root)
    assert "stopped after" in vg.prove(Sums, guarantee, time_limit=0.01).reason
    monkeypatch.setattr(proving, "Budget", lambda seconds: Budget())
    report = vg.prove(Sums, guarantee, time_limit=0.01)
    assert report.verdict == "unproved" and "did not finish" in report.reason


def test_without_lean_a_theorem_that_was_to_be_checked_is_unproved(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    report = vg.prove(vg.Hedge(0.1), stages=50, lean=tmp_path)
    assert not (report.proved or report.kernel_checked) and "Install Lean" in report.reason
    assert (tmp_path / "Theorems" / "Learner.lean").exists()


def test_the_assertion_fails_with_the_report():
    with pytest.raises(AssertionError, match="Refuted"):
        vg.assert_proved(Sums, vg.ExternalRegret(lambda n, s: 1 / n), stages=50)


def test_formulas_that_differ_from_the_code_are_not_used():
    def make(setting):
        return Hedge(setting, 0.37 if 0.1 + 0.2 == 0.3 else 50)

    assert "does not do what its source says" in reason(make, fixed(0.37))


class Crossed(Sums):
    """Past a threshold, it follows the regrets that are negative."""

    def __init__(self, setting):
        super().__init__(setting)
        self.t = 0

    def mix(self):
        if self.is_far():
            self.x = written.proportional(np.abs(np.fmin(self.regret, 0)))
            return self.x
        return super().mix()

    def observe(self, action, payoffs):
        super().observe(action, payoffs)
        self.t += 1


class CrossedWhenCrowded(Crossed):
    def is_far(self):
        return self.n > 5000


class CrossedWhenLate(Crossed):
    def is_far(self):
        return self.t == 10**9


@pytest.mark.parametrize(
    ("make", "place"),
    [(CrossedWhenCrowded, "with 5,001 actions"), (CrossedWhenLate, "near stage 999,999,998")],
)
def test_a_misreading_is_noticed_at_the_sizes_that_the_code_names(make, place, monkeypatch):
    assert reason(make, root).startswith("It is not shown")
    monkeypatch.setitem(primitives.FUNCTIONS, id(np.fmin), primitives.FUNCTIONS[id(np.fmax)])
    assert f"{place}, the code does not do what its source says" in reason(make, root)


def test_a_number_too_large_for_a_double_is_refused():
    class Huge(Sums):
        def __init__(self, setting):
            super().__init__(setting)
            self.regret += (10**32) ** 32

    assert "OverflowError" in reason(Huge, root)


def test_the_example_runs(capsys):
    runpy.run_path(str(ROOT / "examples" / "proved_learners.py"), run_name="__main__")
    assert capsys.readouterr().out.count("Proved.") == 2
