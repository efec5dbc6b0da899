import math
from dataclasses import replace

import numpy as np
import pytest

import verigame as vg
from verigame.compiler import kernels
from verigame.strategies.calibration.weak import WeakForecaster
from verigame.strategies.delay import Delayed
from verigame.strategies.doubling import Doubling


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setattr(kernels, "PATIENCE", math.inf)


class Clock:
    """Plays action 1, of type 1, at the last stage of its horizon."""

    types = 2

    def __init__(self, setting):
        self.left = setting.horizon or math.inf

    def mix(self):
        return [self.left != 1, self.left == 1]

    def observe(self, action, payoffs):
        self.left -= 1

    def last_type(self):
        return int(self.left == 0)


def last_stages(strategy, horizon, stages):
    learner, ends = strategy.start(vg.Setting(2, horizon)), []
    for n in range(1, stages + 1):
        ends += [n] * int(learner.mix()[1])
        learner.observe(0, [0, 0])
    return ends


@pytest.mark.parametrize("horizon", [None, 20])
def test_each_block_knows_its_length(horizon):
    assert last_stages(Doubling(Clock), horizon, 20) == [1, 3, 7, 15]
    finite = Doubling(Clock, length=lambda k: (2, 5, None)[k])
    assert last_stages(finite, horizon, 20) == [2, 7]


def test_types_pass_through():
    run = vg.simulate(vg.Game([[0], [1]]), Doubling(Clock), vg.Iid([1]), stages=20)
    assert run.counts[0, -1, :, :, 0].tolist() == [[16, 0], [0, 4]]


def test_the_bound_is_the_weighted_mean_of_the_blocks():
    bound = Doubling(vg.RegretMatching()).guarantee.bound(10, vg.Setting(2))
    assert bound == pytest.approx((1 + 2**0.5 + 4**0.5 + 3**0.5) / 10)


TUNED = Doubling(blocks=lambda k: vg.Hedge(rate=2 ** (-k / 2)))


@pytest.mark.parametrize("strategy", [TUNED, Doubling(vg.Exp3()), Doubling(WeakForecaster(2, 3))])
def test_the_derived_guarantee_holds(strategy):
    assert vg.check(strategy, stages=60, examples=0, actions=2).passed


def test_the_derived_guarantee_can_fail():
    options = {"stages": 300, "examples": 0, "actions": 2}
    unbroken = vg.check(vg.RegretMatching(), Doubling(vg.RegretMatching()).guarantee, **options)
    assert not unbroken.passed and "in each block" in str(unbroken)
    weak = Doubling(WeakForecaster(2, 3))
    bound_alone = replace(weak.guarantee, conditions=())
    forgetful = replace(weak, length=lambda k: 1)
    assert vg.check(forgetful, bound_alone, **options).verdict is vg.Verdict.BROKEN


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (vg.InternalRegretMatching(), vg.Hedge()),
        (vg.RegretMatching(), vg.RegretMatching(sampled=True)),
        (vg.RegretMatching(sampled=True), vg.RegretMatching()),
    ],
)
def test_bounds_on_different_things_are_not_added(first, later):
    guarantee = Doubling(blocks=lambda k: later if k else first).guarantee
    assert guarantee.bound(1, vg.Setting(2)) == 1
    with pytest.raises(vg.InputError, match="but block 1 bounds"):
        guarantee.bound(2, vg.Setting(2))


def test_late_feedback_goes_through_delayed():
    strategy = Delayed(Doubling(vg.RegretMatching()))
    assert vg.check(strategy, delay=5, stages=60, examples=0, actions=2).passed


def test_a_plain_learner_can_be_checked():
    plain = Doubling(lambda setting: vg.RegretMatching().start(setting))
    guarantee = Doubling(vg.RegretMatching()).guarantee
    assert vg.check(plain, guarantee, stages=30, examples=0, actions=2).passed
    with pytest.raises(vg.InputError, match="declares no guarantee"):
        plain.guarantee  # noqa: B018


def test_compiled_blocks_play_as_lazy_ones(monkeypatch):
    def play(horizon):
        learner = TUNED.start(vg.Setting(3, horizon))
        for payoffs in np.random.default_rng(0).random((40, 3)):
            yield learner.mix().tolist()
            learner.observe(0, payoffs)

    lazy = list(play(None))
    assert kernels.kind(TUNED.state(vg.Setting(3, 40)))
    monkeypatch.setattr(kernels, "PATIENCE", -1)
    assert list(play(40)) == lazy


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Doubling(), "give Doubling"),
        (lambda: Doubling(Delayed(vg.Hedge())).start(vg.Setting(2, delay=1)), "feedback at once"),
        (lambda: Doubling(Clock, length=4), "length=lambda"),
        (lambda: Doubling(Clock, length=lambda k: k).start(vg.Setting(2)), "length of block 0"),
        (lambda: Doubling(Clock, length=lambda k: 1).start(vg.Setting(2, 10**9)), "lengths grow"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(vg.InputError, match=message):
        call()
