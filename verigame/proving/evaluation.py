"""Traced formulas on doubles. This guards the trace and explains a failure; it proves nothing."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from verigame.model.numbers import Floats
from verigame.numerics import onto_simplex
from verigame.proving.tracing.dynamics import Dynamics
from verigame.proving.tracing.play import (
    DRAWN,
    HORIZON,
    MIX,
    NEXT,
    NOW,
    PAYOFFS,
    REGRET,
    TOTAL_REGRET,
)
from verigame.proving.tracing.values import ACTIONS, AXIS
from verigame.symbolic.operators import unfolded
from verigame.symbolic.syntax import Node, Variable, at, substituted, unused

_Indices: TypeAlias = dict[Variable, int | EllipsisType]
"""The action that each index stands for. One of them may be `...`, for all actions at once."""

_RULES: dict[str | Variable, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg")},
    "div": np.divide,
    "inv": lambda u: np.divide(1, u),
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "plus": lambda u: np.maximum(u, 0),
    "step": lambda u: 1.0 * (u >= 0),
    "reciprocal": lambda u: np.where(u, np.divide(1, u), 0),
    "cases": lambda a, b, u, v: np.where(a <= b, u, v),
    "zero": lambda: 0,
    "next": lambda n: n + 1,
    "real": np.float64,
}


@dataclass(frozen=True)
class Valuation:
    """Values for a formula's variables: the numbers of `actions` and `stages`, and a `horizon`.

    These three may be arrays if the formula has no other variable. `values` has the entries of any
    other variables at the present stage.
    """

    actions: Any
    horizon: Any
    stages: Any = 0
    values: Mapping[Variable, Floats] = field(default_factory=dict)

    def vector(self, node: Node, index: Variable = AXIS) -> Floats:
        """A formula's value at each action, or its one value if it has no `index`.

        The index of a loop over the actions is identified with `index`.
        """
        turns = (v for v in node.free if v.schematic and v.sort is ACTIONS)
        node = substituted(node, dict.fromkeys(turns, index()))
        with np.errstate(all="ignore"):
            value = self._value(node, {index: ...}, {})
        return np.array(self._spread(value) if index in node.free else [value], float)

    @property
    def _length(self) -> int:
        if np.ndim(self.actions):
            raise KeyError("a vector has no entries for many numbers of actions at once")
        return int(self.actions)

    def _spread(self, value: Any) -> Floats:
        return np.broadcast_to(value, self._length).astype(float)

    def _value(self, node: Node, indices: _Indices, known: dict[tuple[Any, ...], Any]) -> Any:
        key = node, *(item for item in indices.items() if item[0] in node.free)
        if key not in known:
            known[key] = self._computed(
                node, indices, lambda part, more={}: self._value(part, indices | more, known)
            )
        return known[key]

    def _computed(self, node: Node, indices: _Indices, value: Callable[..., Any]) -> Any:
        match node.head, node.args:
            case Variable() as variable, ():
                return ({NOW: self.stages, HORIZON: self.horizon} | indices)[variable]
            case Variable() as variable, (stage, *action):
                if value(stage) > self.stages + 1:
                    raise KeyError(variable.name)
                if variable.sort is ACTIONS and variable is not DRAWN:
                    return np.argmax(value(self._scores(variable, value(stage)), {AXIS: ...}))
                if value(stage) > self.stages:
                    return value(
                        self._following(variable), {AXIS: value(*action)} if action else {}
                    )
                entries = self.values[variable]
                return entries[value(action[0]) if action and len(entries) > 1 else 0]
            case "sum" | "greatest" | "nearest", (_, body, *action):
                entry = at(body, (index := unused(body.args[0], node.free))())
                if index not in entry.free and not action:
                    return value(entry) * (self.actions if node.head == "sum" else 1)
                if any(indices.get(outer) is ... for outer in body.free):
                    (outer,) = (outer for outer in node.free if indices.get(outer) is ...)
                    return np.array([value(node, {outer: k}) for k in range(self._length)])
                entries = self._spread(value(entry, {index: ...}))
                if action:
                    return onto_simplex(entries)[value(*action)]
                return entries.sum() if node.head == "sum" else entries.max()
            case "number", _:
                return np.float64(float(node.value))
            case "pow", (base,):
                return value(base) ** node.value
            case "first", _:
                return 0
            case "delta", (_, i, k):
                actions = np.arange(self._length)
                return 1.0 * (actions[value(i)] == actions[value(k)])
        return (
            _RULES[node.head](*map(value, node.args))
            if node.head in _RULES
            else value(unfolded(node))
        )

    def _following(self, variable: Variable) -> Node:
        raise KeyError(variable.name)

    def _scores(self, leader: Variable, stage: int) -> Node:
        raise KeyError(leader.name)


@dataclass(frozen=True, kw_only=True)
class State(Valuation):
    """A traced learner after `stages` stages. Its values are its fields and the total regret."""

    dynamics: Dynamics

    @classmethod
    def first(cls, dynamics: Dynamics, actions: int, horizon: int) -> State:
        empty = cls(actions, horizon, dynamics=dynamics)
        values = {f.variable: empty.vector(f.first) for f in dynamics.fields}
        return replace(empty, values=values | {REGRET: np.zeros(actions)})

    def mix(self) -> Floats:
        return self.vector(self.dynamics.mix)

    def seeing(self, action: int, payoffs: Floats) -> State:
        """This state, with the mix, the action and the payoffs of its next stage."""
        return replace(
            self,
            values={**self.values, MIX: self.mix(), PAYOFFS: payoffs, DRAWN: np.array([action])},
        )

    def following(self) -> State:
        """The state after the stage that this one is `seeing`."""
        values = {f.variable: self.vector(f.step) for f in (*self.dynamics.fields, TOTAL_REGRET)}
        return replace(self, stages=self.stages + 1, values=values)

    def _following(self, variable: Variable) -> Node:
        if variable is MIX:
            return substituted(self.dynamics.mix, {NOW: NEXT})
        return {f.variable: f.step for f in (*self.dynamics.fields, TOTAL_REGRET)}[variable]

    def _scores(self, leader: Variable, stage: int) -> Node:
        if stage > self.stages:
            raise KeyError(leader.name)
        return self.dynamics.leaders[leader]


Nature: TypeAlias = Callable[[State, np.random.Generator], Floats]
"""The next payoffs, as parts of their range: 0 is the least, and 1 the most."""


def at_random(state: State, rng: np.random.Generator) -> Floats:
    return rng.random(int(state.actions))


def _mostly_extreme(state: State, rng: np.random.Generator) -> Floats:
    return np.clip(3 * at_random(state, rng) - 1, 0, 1)


def played(state: State, stages: int, nature: Nature = at_random) -> Iterator[State]:
    """The states of one play, from this one on. Each is seeing its next stage."""
    rng, actions = np.random.default_rng(0), state.actions
    low, high = (state.vector(end)[0] for end in state.dynamics.payoff_range)
    for _ in range(stages):
        yield (
            state := state.seeing(
                int(rng.integers(actions)), low + (high - low) * nature(state, rng)
            )
        )
        state = state.following()


def sampled(dynamics: Dynamics, actions: int, stages: int = 5) -> Iterator[State]:
    """The first states of one play."""
    return played(State.first(dynamics, actions, 2 * stages), stages)


def varied(dynamics: Dynamics, sizes: list[int], stages: int = 20) -> Iterator[State]:
    """The states of a play with each number of actions, on payoffs that are mostly extreme."""
    for actions in sizes:
        yield from played(State.first(dynamics, actions, stages), stages, _mostly_extreme)
