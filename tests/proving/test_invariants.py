"""Invariants whose step needs estimates, hints on one stage, and the report on one that is open."""

import numpy as np
import pytest
import written
from proving.test_prove import derived, reason
from written import ESTIMATED, ETA, Losses, Prod, Stored, Sums, prod_bound, root, shares

from verigame.numerics import onto_simplex
from verigame.proving import prove as proving


@pytest.mark.parametrize("name", ESTIMATED)
def test_the_invariant_of_a_paper_is_proved_as_it_stands(name):
    theorem = str(derived(*ESTIMATED[name], total=True))
    assert "R[n + 1, k]" in theorem.partition("Then")[2] and "2 ≤ |I|" not in theorem


def test_a_rate_may_be_tuned_to_the_horizon():
    class Tuned(Prod):
        def __init__(self, setting):
            super().__init__(setting)
            self.eta = np.sqrt(np.log(setting.actions) / setting.horizon)

    def bound(n, s):
        return 2 * np.sqrt(s.horizon * np.log(s.actions))

    assert derived(Tuned, bound, written.prod_invariant, least=2, total=True)


def test_a_rate_too_large_for_the_estimate_is_not_proved():
    """ln(1 − z) ≥ −z − z² fails at z = 0.7, which shows only with many actions."""

    class Rash(Losses):
        eta = 0.7

    def invariant(me, play):
        return shares(me, play, play.total(lambda x, u: (1 - u) ** 2))

    assert "It is false" in reason(Rash, lambda n, s: n, invariant, least=2, total=True)


def test_what_is_false_only_beyond_the_probes_is_not_proved():
    def invariant(me, play):
        return play.total(lambda x, u: ((u - u.mean()) ** 2).sum()) <= 10**4 * play.stages

    assert "the invariant holds" in reason(Stored, lambda n, s: 1, invariant, least=2)


def with_a_hint(hint):
    def invariant(me, play):
        return (play.each(hint),) + trivial(me, play)  # noqa: RUF005

    return invariant


def trivial(me, play):
    return me.mix() <= 1, play.regret <= play.stages


def test_a_hint_on_one_stage_is_proved_and_stated():
    hint = with_a_hint(lambda x, u: -ETA * u - (ETA * u) ** 2 <= np.log(1 - ETA * u))
    assert "≤ ln(1 − 1/5·U[n, k]), for all n" in str(derived(Stored, lambda n, s: 1, hint, least=2))


STANDARD = {
    "second order": lambda x, u, c: np.exp(-u) <= 1 - u + c * u**2 / 2,
    "chord": lambda x, u, c: np.exp(-u) <= 1 - (1 - np.exp(-1)) * u / c,
    "Jensen": lambda x, u, c: x @ u / c <= np.log(x @ np.exp(u)),
    "from a guess": lambda x, u, c: np.exp((u - x) / 2) <= 1 + c * (u - x) / 2 + (u - x) ** 2 / 4,
}


@pytest.mark.parametrize("name", STANDARD)
def test_a_standard_inequality_on_exp_is_proved_and_a_sharper_one_is_not(name):
    def hint(c):
        return with_a_hint(lambda x, u: STANDARD[name](x, u, c))

    assert derived(Stored, lambda n, s: 1, hint(1), least=2)
    assert "invariant 1 holds" in reason(Stored, lambda n, s: 1, hint(0.5), least=2)


def test_a_mix_that_is_projected_when_asked_for_is_a_law():
    class Lazy(written.Exponential):
        def mix(self):
            return onto_simplex(-ETA * self.loss)

    assert derived(Lazy, lambda n, s: 1, trivial, least=2)


def test_no_false_inequality_is_offered_for_one_stage():
    def invariant(me, play):
        return play.regret <= np.log(len(me.loss)) / ETA + ETA * play.stages

    text = reason(written.Exponential, lambda n, s: 1, invariant, least=2)
    assert "Its margin shrinks" in text and "on one stage" not in text


def test_a_power_whose_base_may_be_zero_is_named_as_a_power():
    text = reason(written.Exponential, lambda n, s: 1, lambda me, _: me.loss ** (2 / 3) >= 0)
    assert "the base of a power is positive" in text


def test_a_false_hint_comes_with_payoffs_that_break_it():
    text = reason(Stored, lambda n, s: 1, with_a_hint(lambda x, u: u <= np.log(1 + u)), least=2)
    assert "invariant 1 holds" in text and "It is false" in text and "U = (" in text


def test_a_hint_sees_the_learner_before_it_observes():
    def invariant(me, play):
        return (play.each(lambda x, u: me.x * u <= x * u),) + trivial(me, play)  # noqa: RUF005

    assert "self.x[n, k]·U[n, k] ≤" in str(derived(Stored, lambda n, s: 1, invariant, least=2))


@pytest.mark.parametrize(
    ("invariant", "complaint"),
    [
        (lambda me, play: not play.each(lambda x, u: u <= 0), "cannot be tested for truth"),
        (lambda me, play: play.each(lambda x, u: u <= play.regret), "present stage"),
        (lambda me, play: play.each(lambda x, u: u), "one comparison"),
        (lambda me, play: (me.x,) + (me.x,), "joins tuples only"),  # noqa: RUF005
    ],
    ids=["negated", "of the present", "no comparison", "rows"],
)
def test_what_could_be_misread_is_refused(invariant, complaint):
    assert complaint in reason(Stored, lambda n, s: 1, invariant)


def late(me, play):
    return play.regret <= 8


def test_an_invariant_that_fails_late_comes_with_the_play(monkeypatch):
    story = "false after 10 stages with 10 actions, if the first action always pays the most"
    assert story in reason(Prod, prod_bound, late)
    monkeypatch.setattr(proving, "replays", lambda *given: False)
    assert "It is false" not in reason(Prod, prod_bound, late)


def test_an_open_step_is_shown_on_one_stage_with_its_names_defined():
    def invariant(me, play):
        return play.total(lambda x, u: np.sqrt(u + 1) ** 3) <= 2.829 * play.stages

    text = reason(Stored, lambda n, s: 1, invariant, least=2)
    assert "on one stage: (√(U[n, k] + 1))³ ≤ 2829/1000\n" in text
    assert "total1[n + 1, k] = total1[n, k] + (√(U[n, k] + 1))³, from 0" in text


def test_an_open_bound_is_shown_as_an_inequality():
    text = reason(Prod, prod_bound, lambda me, play: me.w >= 0)
    assert "Open: R[n, k]/n ≤ " in text and "where 1 ≤ n\n" in text and " else " not in text


def test_a_known_algorithm_needs_no_invariant_that_gives_its_bound():
    theorem = str(derived(Sums, root, lambda me, play: play.regret <= me.regret))
    assert "R[n, k] ≤ self.regret[n, k], for all" in theorem


def test_an_open_invariant_proves_nothing_but_the_report_says_that_the_bound_holds():
    text = reason(Sums, root, lambda me, play: me.regret <= 0)
    assert "the invariant holds" in text and "a proof that needs no invariant" in text
    assert "needs no invariant" not in reason(Sums, lambda n, s: 1 / n, late)
