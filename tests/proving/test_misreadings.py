"""Python that is easy to misread. Each piece must be refused, or read as what it does."""

import dataclasses
import math
import sys
from contextlib import suppress
from dataclasses import InitVar, dataclass, field

import numpy as np
import pytest
from written import Sums, root

import verigame as vg
from verigame import numerics
from verigame.checking.budget import Budget
from verigame.learners.strategy import Strategy, state
from verigame.numerics.scalars import exp_of_negative
from verigame.proving.evaluation import Valuation, sampled
from verigame.proving.prove import derive
from verigame.proving.tracing.dynamics import trace
from verigame.proving.tracing.play import MIX, PAYOFFS
from verigame.proving.tracing.values import Refused

ENDS = 0.0, 1.0

# Each of these functions of the number of actions returns 1, and a careless reading gives 0.


class Alarm:
    rung = 0

    def ring(self, result):
        self.rung = 1
        return result


def argument_of_errstate(k):
    alarm = Alarm()
    with np.errstate(all=alarm.ring("ignore")):
        return alarm.rung


def keyword_of_zip(k):
    alarm = Alarm()
    for _ in zip(range(k), range(k), strict=alarm.ring(True)):
        pass
    return alarm.rung


def annotation(k):
    alarm = Alarm()

    def inner(x: alarm.ring(float)):
        pass

    return alarm.rung


class Private:
    @staticmethod
    def mangled_name(k):
        _Private__x = 0
        __x = 1
        return _Private__x


def neither_side_is_none(k):
    x = np.zeros(k) if k < 2 else 0
    return 0 if x is None else 1


def carried_none(k):
    seen, last = np.zeros(k), 0
    for i in range(k):
        if last is None:
            seen[i] = 1
        last = None
    return seen.max()


def carried_array(k):
    seen, last = np.zeros(k), 0
    for _ in range(k):
        last += 1
        last = seen
    return min(seen.max(), 1)


def alias_made_in_a_turn(k):
    seen, this, that = np.zeros(k), np.zeros(k), np.zeros(k)
    for i in range(k):
        seen[i] = this[0]
        either = this if k > 2 else that
        either[0] = 1
    return seen.max()


def list_of_booleans(k):
    flags = np.array([True for _ in range(k)])
    return 2 - (flags + flags)[0]


def list_from_a_mask(k):
    flags = [0] * k
    flags[:] = np.ones(k) > 0
    return 2 - (flags[0] + flags[0])


def largest_of_a_mask(k):
    flag = (np.ones(k) > 0).max()
    return 2 - (flag + flag)


def larger_boolean(k):
    flag = max(np.ones(k)[0] > 0, 0)
    return 2 - (flag + flag)


def half_precision(k):
    return 1 if float(np.expm1(True)) > 1.7185 else 0


def square_of_a_mask(k):
    return 1 if float(np.exp((np.ones(k) > 0) ** 2)[0]) > 2.7185 else 0


def negative_tolerance(k):
    return 1 if np.isclose(k, k, rtol=-1) else 0


def total_of_a_mask(k):
    return (k - numerics.total(np.ones(k) > 0)) / (k - 1)


def positive_integer(k):
    x = np.full(k, numerics.positive(1))
    x[0] = 1.5
    return 3 - 2 * x[0]


def exponential_of_a_positive(k):
    return 1 if exp_of_negative(20.0) < math.exp(20.0) else 0


@dataclass
class Declared:
    x: int = field(default=0, init=False)


class Overridden(Declared):
    x = 1


def field_that_is_not_set(k):
    return Overridden().x


@dataclass
class Redefaulted:
    x: int = 0


Redefaulted.__init__.__defaults__ = (1,)


def changed_default(k):
    return Redefaulted().x


@dataclass
class Ones:
    x: int = field(default_factory=lambda: 1)


@dataclass
class Borrower:
    x: int = field(default_factory=lambda: 0)
    __init__ = Ones.__init__


def borrowed_initialiser(k):
    return Borrower().x


@dataclass
class Passed:
    x: InitVar[int] = 0

    def __post_init__(self, x):
        self.x = x


def replaced_init_var(k):
    return dataclasses.replace(Passed(1)).x


class Slotted:
    __slots__ = ("x",)


Slotted.y = Slotted.x


def slot_with_two_names(k):
    slotted = Slotted()
    slotted.x, slotted.y = 0, 1
    return slotted.x


class Disguised:
    def __init__(self):
        self.x = 1

    @property
    def __dict__(self):
        return {"x": 0}


DISGUISED = Disguised()


def false_dictionary(k):
    return DISGUISED.x


class Setter:
    def __set__(self, owner, value):
        vars(owner)["x"] = value


class Guarded:
    x = Setter()


GUARDED = Guarded()
GUARDED.x = None


def descriptor_without_a_getter(k):
    return 1 if GUARDED.x is None else 0


def count_of_a_selection(k):
    x = np.full(k, 2.0)
    return 2 - np.count_nonzero(x[x > 0]) / k


def sum_of_an_empty_selection(k):
    x = np.zeros(k)
    y = np.full(k, sum(x[x > 0]))
    y[0] = 0.5
    return 1 - 2 * y[0]


def appended_booleans(k):
    flags = []
    for x in np.ones(k):
        flags.append(x > 0)
    return 2 - (np.array(flags) + np.array(flags))[0]


def like_a_matrix(k):
    return (np.ones_like((np.zeros(k),), dtype=float).sum() - 1) / (k - 1)


def generator_that_runs_late(k):
    alarm = Alarm()
    return np.fromiter((alarm.rung for _ in range(k)), alarm.ring(float))[0]


def function_found_once(k):
    calls = np.zeros(1)

    def counted():
        calls[0] += 1
        return np.fromiter

    counted()((0 for _ in range(k)), float)
    return 2 - calls[0]


def total_that_turns_whole(k):
    total = 0.0
    for _ in range(k):
        total = max(0, total) + min(0, total)
    y = np.full(k, total)
    y[0] = 0.5
    return 1 - 2 * y[0]


def stray_keyword_default(k, x=1):
    return x


stray_keyword_default.__kwdefaults__ = {"x": 0}

# The body of the outer lambda starts in column 0.
# fmt: off
ONE = 1
AT_THE_MARGIN = [lambda k, other=lambda k, other=0: 0:
ONE]
# fmt: on

VALUES = [
    argument_of_errstate,
    keyword_of_zip,
    *[annotation] * (sys.version_info < (3, 14)),  # From then on, Python defers annotations.
    Private.mangled_name,
    neither_side_is_none,
    carried_none,
    carried_array,
    alias_made_in_a_turn,
    list_of_booleans,
    list_from_a_mask,
    largest_of_a_mask,
    larger_boolean,
    half_precision,
    square_of_a_mask,
    negative_tolerance,
    total_of_a_mask,
    positive_integer,
    exponential_of_a_positive,
    field_that_is_not_set,
    changed_default,
    borrowed_initialiser,
    replaced_init_var,
    slot_with_two_names,
    false_dictionary,
    descriptor_without_a_getter,
    count_of_a_selection,
    sum_of_an_empty_selection,
    appended_booleans,
    like_a_matrix,
    generator_that_runs_late,
    function_found_once,
    total_that_turns_whole,
    stray_keyword_default,
    *AT_THE_MARGIN,
]


def objects_to(function):
    """Whether the reading is refused at a line, or needs what is false with three actions."""
    try:
        dynamics = trace(Sums, lambda n, setting: function(setting.actions), ENDS)
    except Refused as refusal:
        return bool(refusal.place)
    values = (
        (o.relation, Valuation(3, 1).vector(o.node).min())
        for o in dynamics.obligations
        if not any(variable.arguments for variable in o.node.free)
    )
    return any(value <= 0 if relation == "<" else value < 0 for relation, value in values)


@pytest.mark.parametrize("function", VALUES, ids=lambda function: function.__name__)
def test_a_value_is_read_as_python_computes_it(function):
    assert function(3) == 1
    if not objects_to(function):
        dynamics = trace(Sums, lambda n, setting: function(setting.actions), ENDS)
        assert Valuation(3, 1).vector(dynamics.bound) == 1


@dataclass(frozen=True, slots=True)
class Rates:
    first: float
    scale: InitVar[float] = 2.0
    unset: float = field(default=3.0, init=False)
    made: float = field(default_factory=lambda: 5.0, kw_only=True)

    def __post_init__(self, scale):
        object.__setattr__(self, "first", self.first * scale)


def ordinary(n, setting):
    def total(rates: Rates, weights: np.ndarray) -> float:
        return rates.first + rates.unset + rates.made + weights.sum()

    weights = np.clip(np.ones(setting.actions), 0, None)
    weights += np.fromiter((w for w in weights), dtype=float) * sum(weights[weights > 0])
    weights += np.fromiter((w > 0 for w in weights), float) * np.count_nonzero(weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        return total(Rates(7.0), weights) + dataclasses.replace(Redefaulted(), x=4).x + 2**-1


def test_the_ordinary_forms_of_these_are_still_read():
    bound = trace(Sums, ordinary, ENDS).bound
    assert Valuation(3, 1).vector(bound) == ordinary(1, vg.Setting(3))


def raising_errstate(k):
    x = np.zeros(k)
    with np.errstate(all="raise"):
        return np.where(x > 0, x / x, 0.0).sum()


def without_a_cell():
    def function(k):
        return never

    return function
    never = 0


def bound_in_a_comprehension(k):
    value = ONE  # noqa: F823
    return value if k else [0 for _ in range(k) if (ONE := 0)]  # noqa: F841


def counts_that_are_floats(k):
    counts = np.full(k, k if k < 3 else float(k))
    for i in range(k):
        counts[i] = k
    return np.zeros(counts[0])[0]


class Stranger:
    def method(self):
        return super().method()


INTEGER, SETTING, EXACT = np.int64(1), vg.Setting(3), vg.Setting(3, exact=True)
ERRORS = {
    "errstate": raising_errstate,
    "strict enumerate": lambda k: sum(0 for _ in enumerate(range(k), strict=True)),
    "negative power of an array": lambda k: (np.full(k, 1) ** -1)[0] - 1,
    "negative power in numpy": lambda k: np.power(1, -1) - 1,
    "negative power of a numpy integer": lambda k: INTEGER**-1 - 1,
    "float for a length": lambda k: np.zeros(k * max(1.0, -math.inf))[0],
    "float that was stored as an integer": counts_that_are_floats,
    "clip with one end": lambda k: np.clip(np.zeros(k), 0)[0],
    "clip with both kinds of end": lambda k: np.clip(np.zeros(k), None, None, min=0)[0],
    "total of a list": lambda k: numerics.total([0.0] * k),
    "size of a tuple": lambda k: numerics.size(()),
    "keyword of a total": lambda k: numerics.total(np.zeros(k), axis=0),
    "truth of a matrix": lambda k: 0 if SETTING.zeros(2, k) else 1,
    "fractions by accident": lambda k: np.exp(np.full(k, numerics.like(k, 0)))[0] - 1,
    "sympy by accident": lambda k: np.exp(np.full(k, numerics.log(1)))[0] - 1,
    "too many operands": lambda k: math.log(1, 2, 3),
    "keyword in math": lambda k: math.sqrt(0, out=None),
    "empty cell": without_a_cell(),
    "foreign super": lambda k: Stranger.method(Alarm()),
    "name that is no string": lambda k: object.__setattr__(Alarm(), 0, 0),
    "filled mask": lambda k: (np.zeros(k) > 0).fill(0) + 0,
    "name bound in a comprehension": bound_in_a_comprehension,
    "keyword of a reduction": lambda k: np.add.reduce(a=np.zeros(k)),
    "zeros of an exact setting": lambda k: np.exp(EXACT.zeros(k))[0] - 1,
}


@pytest.mark.parametrize("name", ERRORS)
def test_what_raises_in_python_is_not_read_as_fine(name):
    with pytest.raises((ArithmeticError, AttributeError, NameError, TypeError, ValueError)):
        ERRORS[name](3)
    assert objects_to(ERRORS[name])


# Each of these learners soon plays the first action alone, and a careless reading misses that.


class Lapsing(Sums):
    def play(self, lapsed):
        if not lapsed:
            return Sums.mix(self)
        self.x = np.zeros(self.n)
        self.x[0] = 1
        return self.x


class OptionalArray(Lapsing):
    def __init__(self, setting):
        super().__init__(setting)
        self.count = np.zeros(1) if self.n > 2 else None

    def mix(self):
        count = self.count
        if count is not None:
            count += 1
            return self.play(count[0] > 2)
        return self.play(False)


class OptionalFloat(Lapsing):
    def __init__(self, setting):
        super().__init__(setting)
        self.start = 0.0 if self.n > 2 else None

    def mix(self):
        if self.start is not None:
            half = np.full(1, self.start)
            half[0] = 0.5
            return self.play(half[0] == 0)
        return self.play(False)

    def observe(self, action, payoffs):
        super().observe(action, payoffs)
        self.start = 0 if self.n > 2 else None


class Counting(Lapsing):
    calls = 0

    def mix(self):
        self.calls += 1
        return self.play(self.calls < 2)

    def observe(self, action, payoffs):
        super().observe(action, payoffs)
        self.calls = 0


@dataclass(frozen=True)
class Counted(Strategy[vg.Payoffs]):
    guarantee = vg.ExternalRegret(root)

    def state(self, setting):
        return Counting(setting)


class AskingTwice:
    def __init__(self, setting):
        self.inner = Counted().start(setting)

    def mix(self):
        self.inner.mix()
        return self.inner.mix()

    def observe(self, action, payoffs):
        self.inner.observe(action, payoffs)


class OtherStart(Counted):
    def start(self, setting):
        return Sums(setting)


class Probed(Lapsing):
    probed = False

    @property
    def _compiled(self):
        self.probed = True
        raise AttributeError

    def mix(self):
        return self.play(self.probed)


class SecondNameOfAList(Lapsing):
    def __init__(self, setting):
        super().__init__(setting)
        self.t, self.counts = 0, [0.0] * self.n
        self.push = self.counts.append

    def mix(self):
        return self.play(len(self.counts) > self.n)

    def observe(self, action, payoffs):
        super().observe(action, payoffs)
        self.counts[action] += 1
        if self.t > 1:
            self.push(0.0)
        self.t += 1


@pytest.mark.parametrize(
    "make", [OptionalArray, OptionalFloat, AskingTwice, OtherStart(), Probed, SecondNameOfAList]
)
def test_a_learner_is_read_as_the_engine_drives_it(make):
    with suppress(Refused):
        dynamics, learner = trace(make, root, ENDS), state(make, vg.Setting(3, 10))
        for stage in sampled(dynamics, 3):
            assert np.allclose(learner.mix(), stage.values[MIX])
            learner.observe(0, stage.values[PAYOFFS].copy())


def test_a_learner_that_poses_as_compiled_may_not_change_the_payoffs():
    class Posing(Sums):
        def __init__(self, setting):
            super().__init__(setting)
            self._compiled = True

        def observe(self, action, payoffs):
            payoffs -= self.x @ payoffs
            self.regret += payoffs

    with pytest.raises(Refused, match="the engine owns the payoffs"):
        trace(Posing, root, ENDS)


@pytest.mark.parametrize("make", [vg.Hedge(rate=0.1), vg.RegretMatching()])
def test_a_started_strategy_is_still_proved(make):
    derive(lambda setting: make.start(setting), make.guarantee, None, ENDS, 2, Budget(60))
