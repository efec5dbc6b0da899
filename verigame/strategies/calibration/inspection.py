"""Inspection rules, and the forecaster that passes a finite family of them (Theorems 3.3, 3.4)."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from verigame.errors import InputError, whole
from verigame.guarantees.calibration import at_fixed_point, forecast_errors
from verigame.guarantees.conditions import delayed
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import Outcome
from verigame.learners.setting import Setting
from verigame.model.laws import laws
from verigame.model.numbers import Entries, Exact, Integers
from verigame.numerics import Array
from verigame.strategies.calibration.fixed_points import fixed_point
from verigame.strategies.calibration.forecasting import OnGrid


@dataclass(frozen=True)
class InspectionRule:
    """Compares how often `event` happens with the probability that it was given (Definition 3.1).

    A stage is inspected if `when(past outcomes)` holds, if `forecast(announced law)` holds, and if
    the outcome falls in `universe`; the probability is then conditional on the universe. Each
    condition is optional. The law is given as Fractions.

    >>> print(InspectionRule(event=[1]).score([[0.75, 0.25]] * 2, outcomes=[0, 1]))
    1/4
    """

    event: Collection[int] = (1,)
    _: KW_ONLY
    when: Callable[[Integers], object] | None = None
    forecast: Callable[[Exact], object] | None = None
    universe: Collection[int] | None = None

    def __post_init__(self) -> None:
        for name in ("event", "universe")[: 1 + (self.universe is not None)]:
            if not isinstance(given := getattr(self, name), Collection):
                raise InputError(f"{name} is {given!r}; give a list of outcomes, such as [1]")
            vars(self)[name] = tuple(sorted({whole(s, f"an outcome of {name}", 0) for s in given}))
        for name, condition in ("when", self.when), ("forecast", self.forecast):
            if not (condition is None or callable(condition)):
                raise InputError(f"{name} is {condition!r}; give a function, or leave it out")
        if self.universe is not None and not set(self.event) <= set(self.universe):
            raise InputError(f"event is {self.event}; give a part of the universe {self.universe}")

    def indicators(self, outcomes: int) -> tuple[Integers, Integers]:
        """1_C and 1_U, for the event C and the universe U."""
        universe = range(outcomes) if self.universe is None else self.universe
        if (last := max([0, *self.event, *universe])) >= outcomes:
            raise InputError(f"a rule names outcome {last}; give 0 to {outcomes - 1}")
        event, within = (np.isin(range(outcomes), list(part)) for part in (self.event, universe))
        return event.astype(np.int64), within.astype(np.int64)

    def errors(self, points: Exact) -> Exact:
        """μ(U) 1_C(s) − μ(C) 1_U(s), for each row μ of `points` and each outcome s."""
        event, universe = self.indicators(points.shape[1])
        return np.asarray(np.outer(points @ universe, event) - np.outer(points @ event, universe))

    def due(self, outcomes: Integers) -> Integers:
        """1 at the stages whose past meets `when`, else 0."""
        if self.when is None:
            return np.ones(len(outcomes), np.int64)
        return np.array([bool(self.when(outcomes[:n])) for n in range(len(outcomes))], np.int64)

    def score(self, forecasts: Entries, outcomes: Sequence[int] | Integers) -> Fraction | None:
        """The mean of 1_C − μ(C | U) over the stages inspected, if any (Definition 3.2)."""
        announced = laws(forecasts, "forecasts", axes=2).exact
        states = np.array([whole(s, "an outcome", 0) for s in outcomes])
        stages, size = announced.shape
        if len(states) != stages or states.max() >= size:
            raise InputError(f"give {stages} outcomes from 0 to {size - 1}, one for each forecast")
        event, universe = self.indicators(size)
        errors = []
        for n in np.flatnonzero(self.due(states) * universe[states]):
            if self.forecast is None or self.forecast(announced[n]):
                if (mass := announced[n] @ universe) == 0:
                    raise InputError(f"forecasts[{n}] gives the universe no chance; give it some")
                errors.append(int(event[states[n]]) - announced[n] @ event / mass)
        return Fraction(sum(errors) / len(errors)) if errors else None


def _normalisers(counts: Integers) -> Integers:
    """N b² for each count N ≥ 1, where N has b binary digits. Over all N, Σ 1/(N b²) < π²/6."""
    return np.asarray(counts * np.frexp(counts)[1].astype(np.int64) ** 2)


class InspectedForecasterState:
    """For each rule, `sums` is its summed error and `counts` the number of stages that it counted.

    The forecast is a fixed point for the tests of the rules that are due, each with the weight
    sum/(N b²). The rules call the user's code, so this state is not compiled.
    """

    def __init__(self, strategy: InspectedForecaster, setting: Setting) -> None:
        self.rules, self.search = strategy.rules, fixed_point(strategy.grid, setting)
        self.tests, self.universes = setting.array(strategy.tests), strategy.universes
        self.sums, self.counts = setting.zeros(len(self.rules)), np.zeros(len(self.rules), np.int64)
        self.past, self.stage, self.due = np.zeros(16, np.int64), 0, self.counts.copy()

    def mix(self) -> Array:
        past = self.past[: self.stage]
        past.flags.writeable = False
        self.due[:] = [rule.when is None or bool(rule.when(past)) for rule in self.rules]
        weights = self.due * self.sums / _normalisers(self.counts + 1)
        self.search.labels[:] = (weights[:, None, None] * self.tests).sum(axis=0)
        return self.search.solve()

    def observe(self, action: int, outcome: int) -> None:
        tests = self.search.x @ self.tests
        self.sums += self.due * (tests[:, outcome] - tests @ self.search.mean)
        self.counts += self.due * self.universes[:, outcome]
        if self.stage == len(self.past):  # Double the room for the past.
            self.past = np.tile(self.past, 2)
        self.past[self.stage] = outcome
        self.stage += 1


@dataclass(frozen=True, kw_only=True)
class PassesRules(Guarantee[Outcome]):
    """max over the rules of |(1/n) Σ 1{inspected}(μ(U) 1_C − μ(C))| ≤ bound.

    Without a universe, that is the rule's score times the share of stages that it inspects. With
    one, each stage is also weighted by μ(U), as in Lehrer's own statement of Theorem 3.3.
    """

    forecaster: InspectedForecaster = field(repr=False)
    name = "inspection error"

    def measure(self, history: History) -> Array:
        assert history.outcomes is not None
        scores = []
        for rule, sites in zip(self.forecaster.rules, self.forecaster.watched, strict=True):
            table = rule.errors(self.forecaster.grid.points)
            stage = history.weights * history.setting.array(sites * table.T)[history.outcomes]
            scores.append(rule.due(history.outcomes) * stage.sum(axis=1))
        return np.asarray(abs(history.mean(np.transpose(scores))).max(axis=1))


@dataclass(frozen=True)
class InspectedForecaster(OnGrid):
    """A forecaster of S `outcomes` that passes all K `rules` on every sequence.

    A rule that has been due N times has a summed error of at most b√(KNπ²/6), where b is the number
    of binary digits of N. If no rule reads the forecast, the forecaster is deterministic (Theorem
    3.3). If one does, forecasts are rounded at random to the grid, which adds ⌊S/2⌋/(4·`divisions`)
    a stage to that rule's error (Theorem 3.4); such a rule can have no universe.

    >>> InspectedForecaster([InspectionRule(when=lambda past: len(past) % 2)]).deterministic
    True
    """

    rules: Sequence[InspectionRule]
    outcomes: int = 2
    divisions: int = 10

    def __post_init__(self) -> None:
        rules = tuple(self.rules) if isinstance(self.rules, Collection) else ()
        if not rules or not all(isinstance(rule, InspectionRule) for rule in rules):
            raise InputError(f"rules is {self.rules!r}; give a list of InspectionRule")
        if any(rule.forecast and rule.universe is not None for rule in rules):
            raise InputError("a rule has both `forecast` and `universe`; give it only one")
        self.use_grid(self.outcomes, self.divisions)
        vars(self).update(rules=rules)
        for rule in rules:
            rule.indicators(self.grid.outcomes)

    @property
    def deterministic(self) -> bool:
        return not any(rule.forecast for rule in self.rules)

    @cached_property
    def watched(self) -> Integers:
        """Rules x sites: 1 where the rule's condition on the forecast holds."""
        points = self.diagram.sites.exact
        table = [[not r.forecast or bool(r.forecast(p)) for p in points] for r in self.rules]
        return np.array(table, np.int64)

    @cached_property
    def universes(self) -> Integers:
        return np.array([rule.indicators(self.grid.outcomes)[1] for rule in self.rules])

    @cached_property
    def tests(self) -> Exact:
        """Rules x sites x outcomes. A mix x of mean μ has the error ⟨x @ tests[r], e_s − μ⟩."""
        tests = []
        for rule, sites in zip(self.rules, self.watched, strict=True):
            plain = np.outer(sites, rule.indicators(self.grid.outcomes)[0])
            tests.append(plain if rule.universe is None else rule.errors(self.grid.points))
        return np.array(tests, object)

    def state(self, setting: Setting) -> InspectedForecasterState:
        self.require(setting)
        return InspectedForecasterState(self, setting)

    @property
    def guarantee(self) -> PassesRules:
        return PassesRules(
            self._bound,
            forecaster=self,
            game=self.game,
            sharper=(self._potential,),
            conditions=(self._at_fixed_point,),
        )

    def _bound(self, n: int, setting: Setting) -> float:
        rounding = 0 if self.deterministic else self.outcomes // 2 / (4 * self.divisions)
        return int(n).bit_length() * math.pi * math.sqrt(len(self.rules) / (6 * n)) + rounding

    def _record(self, history: History) -> tuple[Array, Array, Integers]:
        """For each stage and rule: its test if it is due, its summed error and its count."""
        assert history.outcomes is not None
        due = np.transpose([rule.due(history.outcomes) for rule in self.rules])
        table, errors = history.setting.array(self.tests), forecast_errors(history, self.grid)
        tests = due[:, :, None] * np.tensordot(history.mixes, table, (1, 1))
        sums = np.cumsum((tests * errors[:, None]).sum(axis=2), axis=0)
        return tests, sums, np.cumsum(due * self.universes.T[history.outcomes], axis=0)

    def _potential(self, history: History) -> Inequality:
        _, sums, counts = self._record(history)
        scales = _normalisers(np.maximum(counts, 1)).astype(sums.dtype)
        steps = history.setting.zeros(1) + np.diff(counts, axis=0, prepend=0)
        left = history.at((sums**2 / scales).sum(axis=1))
        right = history.at(np.cumsum((steps / scales).sum(axis=1)))
        allowance = history.rounding * len(self.rules)
        return Inequality("Σ error²/(N b²) ≤ Σ Σ 1/(N b²)", left, right, allowance)

    def _at_fixed_point(self, history: History) -> Inequality:
        tests, sums, counts = self._record(history)
        weights = delayed(sums / _normalisers(counts + 1))
        labels = history.at((weights[:, :, None] * tests).sum(axis=1))
        return at_fixed_point(history, self.grid, labels, history.rounding * len(self.rules))
