"""The shipped source of regret matching and Hedge, run on vectors of any length."""

from dataclasses import replace

import numpy as np
import pytest

import verigame as vg
from verigame.symbolic.proof import Proof
from verigame.symbolic.syntax import Unproved
from verigame.symbolic.vectors import Vector

SETTING = vg.Setting(1, exact=True)


def matching(strategy, regretful):
    """A state with any regrets, of which some is positive if `regretful`, and else none."""
    p = Proof()
    (I,) = p.sets("I")
    r, U = p.real("r", I), p.real("U", I)
    mass = r.plus.sum()
    fact = p.assume_at_most(0, mass, strict=True) if regretful else p.assume_equal(mass, 0)
    state = replace(strategy.state(SETTING), regrets=Vector(p, I, r), x=Vector(p, I, facts=[fact]))
    return p, I, state, r, U


def test_regret_matching_meets_blackwells_condition():
    p, I, state, r, U = matching(vg.RegretMatching(), regretful=True)
    x = state.mix().term
    state.observe(I.element(), Vector(p, I, U))
    p.equal(x.sum(), 1)
    p.equal(state.regrets.term, r + U - x @ U)
    p.equal(r.plus @ (state.regrets.term - r), 0)
    with pytest.raises(Unproved):
        p.equal(r @ (state.regrets.term - r), 0)


def test_regret_matching_plus_is_uniform_without_regret_and_clips_its_sums():
    p, I, state, r, U = matching(vg.RegretMatchingPlus(), regretful=False)
    p.equal(state.mix().term, 1 / I.size)
    state.observe(I.element(), Vector(p, I, U))
    p.equal(state.regrets.term, (r + U - U.mean()).plus)


def test_a_branch_on_an_unknown_sign_is_refused():
    p, I, state, *_ = matching(vg.RegretMatching(), regretful=True)
    with pytest.raises(Unproved, match="not known"):
        replace(state, x=Vector(p, I)).mix()


def test_hedge_plays_the_exponential_weights_of_the_sums_of_payoffs():
    p = Proof()
    (I,) = p.sets("I")
    G, U, rate = p.real("G", I), p.real("U", I), p.positive("η")
    state = vg.Hedge(rate=1).state(SETTING)
    state = replace(state, gains=Vector(p, I, G), x=Vector(p, I), rate=rate)
    for sums in (G, G + U):
        x, weights = state.mix().term, (rate * sums).exp()
        p.equal(x * weights.sum(), weights)
        with pytest.raises(Unproved):
            p.equal(x * (1 / weights).sum(), 1 / weights)
        state.observe(I.element(), Vector(p, I, U))


def test_a_write_to_one_entry_leaves_the_others():
    p = Proof()
    (I,) = p.sets("I")
    vector, i = Vector(p, I, u := p.real("u", I)), I.element()
    vector[i] = 0
    p.equal(vector.total(), u.sum() - u[i])
    with pytest.raises(Unproved, match="need not have an entry 1"):
        vector[np.int64(1)]
