"""Feedback follows from a type argument, and every stage loop delivers it."""

from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

import numpy as np
import pytest

import verigame as vg
from examples.graph_feedback import Exp3Set, Exp3SetState, RingRegret

GAME = vg.Game([[3, -1, 0], [-1, 1, 2]])
Seen, Other = TypeVar("Seen"), TypeVar("Other")


def spying(argument):
    """A uniform strategy and a guarantee for this type argument, and all that the former sees."""
    seen = []

    class Uniform:
        def __init__(self, setting):
            self.x = np.full(setting.actions, 1 / setting.actions)

        def mix(self):
            return self.x

        def observe(self, action, feedback):
            seen.append(feedback)

    class Regret(vg.Regret[argument]): ...

    class Spy(vg.Strategy[argument]):
        guarantee = Regret(lambda n, setting: setting.span / 4)

        def state(self, setting):
            return Uniform(setting)

    return Spy(), seen


@dataclass(frozen=True)
class Best(vg.Feedback[str]):
    name, depends_on_draw = "best action", False

    def channel(self, setting):
        return self

    def send(self, action, outcome, payoffs, u):
        return f"action {payoffs.argmax()}"


LOOPS = {
    "rows": lambda spy: vg.simulate(GAME, spy, vg.Adversary(), stages=3),
    "columns": lambda spy: vg.simulate(GAME, vg.Hedge(), spy, stages=3),
    "self-play": lambda spy: vg.self_play(GAME, spy, stages=3),
    "check": lambda spy: vg.check(spy, actions=2, stages=3, examples=0),
    "worst case": lambda spy: vg.worst_case(spy, stages=2),
    "doubling": lambda spy: vg.simulate(
        GAME, vg.strategies.Doubling(spy), vg.Adversary(), stages=3
    ),
}


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize(
    ("argument", "kind"),
    [(vg.Payoffs, np.ndarray), (vg.Reward, float), (Annotated[str, Best()], str)],
)
def test_each_loop_delivers_the_feedback_of_the_type_argument(loop, argument, kind):
    spy, seen = spying(argument)
    LOOPS[loop](spy)
    assert seen and all(isinstance(value, kind) for value in seen)


def test_only_feedback_that_depends_on_the_draw_makes_a_bound_one_in_expectation():
    arguments = vg.Payoffs, vg.Reward, vg.Outcome, vg.Signal, Annotated[str, Best()]
    found = [spying(argument)[0].guarantee.in_expectation for argument in arguments]
    assert found == [False, True, False, True, False]


def test_the_type_argument_is_followed_through_generic_classes():
    class Wrapper(vg.Strategy[Seen], Generic[Other, Seen]): ...

    class Bandit(Wrapper[int, vg.Reward]): ...

    class Tuned(Bandit): ...

    assert Tuned.feedback == vg.Exp3().feedback != vg.Hedge().feedback


def test_a_class_cannot_disagree_with_its_type_argument():
    class Agreeing(vg.Strategy[vg.Reward]):
        feedback = "reward"

    assert Agreeing.feedback == vg.Exp3().feedback
    with pytest.raises(vg.InputError, match="gives it the reward, but it says"):

        class Disagreeing(vg.Strategy[vg.Reward]):
            feedback = "payoffs"

    with pytest.raises(vg.InputError, match="names no feedback"):

        class Unknown(vg.Guarantee[str]): ...


def test_a_channel_that_draws_cannot_pass_for_a_certain_one():
    class Noisy(Best):
        def send(self, action, outcome, payoffs, u):
            return str(u < 0.5)

    with pytest.raises(TypeError):
        vg.worst_case(spying(Annotated[str, Noisy()])[0], stages=2)


def test_a_fault_in_a_feedback_is_no_verdict_on_the_learner():
    class Broken(Best):
        def send(self, action, outcome, payoffs, u):
            payoffs[0] = 0

    with pytest.raises(ValueError, match="read-only"):
        LOOPS["check"](spying(Annotated[str, Broken()])[0])


def test_the_guarantee_of_the_example_catches_a_learner_that_reads_gains_as_losses():
    class Flipped(Exp3SetState):
        def observe(self, action, seen):
            super().observe(action, {k: 1 - payoff for k, payoff in seen.items()})

    guarantee = Exp3Set().guarantee
    assert isinstance(guarantee, RingRegret) and guarantee.in_expectation
    assert vg.check(Flipped, guarantee, actions=6, stages=300, examples=0).verdict == "bound-broken"


def test_feedback_without_parameters_equals_any_other_of_its_class():
    class Plain(vg.Feedback[int]):
        name, channel, send = "best action", Best.channel, Best.send

    class Regret(vg.Regret[Annotated[int, Plain()]]): ...

    spy, seen = spying(Annotated[int, Plain()])
    vg.check(spy, Regret(lambda n, setting: 0.25), actions=2, stages=3, examples=0)
    assert seen
    near, far = Plain(), Plain()
    near.radius, far.radius = 1, 2
    assert near != far and Plain() != Best()


def test_a_measure_below_its_floor_is_named_with_the_remedy():
    class Loss(vg.Guarantee[vg.Reward]):
        name = "loss"

        def measure(self, history):
            return history.mean(history.earned * 0 - 1)

    with pytest.raises(vg.InputError, match=r"the loss is -1, below its floor.*method `floor`"):
        vg.check(vg.Exp3(), Loss(lambda n, setting: 1), stages=20, examples=0)


class Amount(vg.Feedback[float]):
    """Feedback that keeps the default `validate`, so a whole number stays one."""

    name = "amount"

    def channel(self, setting):
        raise NotImplementedError


@vg.compiled
@dataclass(frozen=True)
class Total:
    total: np.ndarray

    def mix(self):
        return np.full(2, 0.5)

    def observe(self, action, amount):
        self.total[0] += amount


def test_a_learner_stepped_by_hand_reads_a_float_after_many_whole_numbers():
    class Adding(vg.Strategy[Annotated[float, Amount()]]):
        guarantee = None

        def state(self, setting):
            return Total(np.zeros(1))

    learner = Adding().start(vg.Setting(2))
    learner.patience = 0
    for _ in range(200):
        learner.observe(0, 0)
    learner.observe(0, 0.5)
    assert learner.state.total[0] == 0.5
