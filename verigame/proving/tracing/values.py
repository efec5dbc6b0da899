"""What a traced program computes with. Numbers are real; a float is the decimal it prints as."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from verigame.errors import VerigameError
from verigame.symbolic import polynomials
from verigame.symbolic.constants import constant
from verigame.symbolic.normal import Normaliser
from verigame.symbolic.syntax import (
    FINITE,
    ONE,
    ZERO,
    Node,
    Variable,
    add,
    axes,
    family,
    make,
    mul,
    number,
    sub,
)

ACTIONS = Variable("I", FINITE)()
SIZE = make("size", ACTIONS)
(AXIS,) = axes([ACTIONS])
"""The formula of a vector gives its entry at this index."""

Value: TypeAlias = Any
"""None, a bool, a str, an int, a Fraction for a float, a tuple, or an instance of a class here."""


class Refused(VerigameError):
    """The code leaves the subset that can be read. `place` is its file and line, once known."""

    place = ""

    def __str__(self) -> str:
        return f"{self.place}: {self.args[0]}" if self.place else str(self.args[0])


class Raised(Exception):
    """The traced code raises an exception on this path."""

    place = ""


class TraceAgain(Exception):
    """The trace must start afresh with this hint, such as the place of a list that grows."""


@dataclass(frozen=True)
class Number:
    """A number that depends on the inputs. It is `whole` if its type may be an integer type."""

    node: Node
    whole: bool = False


@dataclass(frozen=True)
class Infinity:
    sign: int


@dataclass(frozen=True)
class Position:
    """An action: the one drawn, or that of a loop."""

    node: Node


@dataclass(frozen=True)
class Condition:
    """low ≤ high if it `holds`, and high < low if not. A `vector` is an array of booleans."""

    low: Node
    high: Node
    holds: bool = True
    vector: bool = False

    def __invert__(self) -> Condition:
        return Condition(self.low, self.high, not self.holds, self.vector)

    def choice(self, yes: Node, no: Node) -> Node:
        return make("cases", self.low, self.high, *((yes, no) if self.holds else (no, yes)))

    @property
    def indicator(self) -> Node:
        value = make("indicator", self.low, self.high)
        return value if self.holds else sub(ONE, value)


@dataclass(frozen=True)
class AtEachStage:
    """What `play.each` returns. An invariant may return it, and nothing may compute with it."""

    condition: Condition


@dataclass(frozen=True)
class Either:
    """`yes` if the condition holds, and else `no`. At least one, such as None, is not a number."""

    condition: Condition
    yes: Value
    no: Value


@dataclass(frozen=True)
class Unusable:
    """A value that may be stored, and never used."""

    reason: str


EMPTY = Unusable("this list or dictionary may be empty; fill it in a loop over the actions")
UNSET = Unusable("this may have no value yet")


@dataclass(frozen=True, eq=False)
class Outside:
    """An object that the traced code did not make. It can be read or called, and never changed."""

    content: Any


@dataclass(frozen=True)
class Started:
    """What `Strategy.start` returns. It caches and copies mixes, so it is not just its `state`."""

    state: Value


@dataclass(frozen=True)
class Actions:
    """`range(actions)`."""


@dataclass(frozen=True)
class Identity:
    """`np.eye(actions)`, of which only a row is read."""


@dataclass(frozen=True)
class Selection:
    """`array[mask]`: the `entry` at each action where the vector `mask` holds."""

    mask: Condition
    entry: Number


@dataclass(frozen=True)
class Boxed:
    """A number in an array with no axis, or a comparison in an array with a `single` entry."""

    entry: Number | Condition
    single: bool


@dataclass(frozen=True)
class View:
    """The "keys", the "values" or the "items" of a dictionary."""

    table: Instance
    part: str


@dataclass(eq=False)
class Cell:
    """A mutable object. If `frozen` is not empty, it says why this one must not change."""

    slots: dict[str, Value] = field(default_factory=dict)
    frozen: str = ""


@dataclass(eq=False)
class Instance(Cell):
    kind: type = object


@dataclass(eq=False)
class Array(Cell):
    """A numpy vector, or a list if `listed`, with an entry for each action or a `single` one.

    Its one slot, `entry`, is a `Number`. A list that is still empty has none, and a tuple is a list
    that is `immutable`. Depending on the branches taken, it may be the same object as any of its
    `aliases`. A list literal records its `place` in the source, in case it turns out to grow.
    """

    listed: bool = False
    single: bool = False
    immutable: bool = False
    aliases: set[Array] = field(default_factory=set)
    place: str = ""

    def retry_as_growing(self) -> None:
        if self.place:
            raise TraceAgain(self.place)

    def may_be(self, other: Array) -> None:
        self.frozen = self.frozen or other.frozen
        for alias in (other, *other.aliases - {self}):
            self.aliases.add(alias)
            alias.aliases.add(self)


def lifted(content: object) -> Value:
    """A Python object as a value. A subclass of a plain type may do anything, and is `Outside`."""
    kind = type(content)
    if content is None or kind in (bool, int, str):
        return content
    if isinstance(content, tuple) and kind is tuple:
        return tuple(map(lifted, content))
    if isinstance(content, np.int64) and kind is np.int64:
        return Number(constant(int(content)), whole=True)
    if isinstance(content, float) and kind in (float, np.float64) and not math.isnan(content):
        if math.isinf(content):
            return Infinity(1 if content > 0 else -1)
        return Number(make("exp", ONE)) if content == math.e else Fraction(repr(float(content)))
    return Outside(content)


def described(value: Value) -> str:
    if isinstance(value, Outside):
        content = value.content
        name = getattr(content, "__name__", None) if callable(content) else None
        return f"`{name}`" if name else f"an outside `{type(content).__name__}`"
    if isinstance(value, Array):
        return "a tuple" if value.immutable else "a list" if value.listed else "an array"
    if isinstance(value, Instance) and issubclass(value.kind, dict | list):
        return "a list that is no vector" if value.kind is list else "a dictionary"
    if isinstance(value, Unusable):
        return f"not known: {value.reason}"
    if isinstance(value, Started):
        return "a started strategy (hold its `state(setting)` instead)"
    if isinstance(value, Either):
        return f"what is {described(value.yes)} or {described(value.no)}, by cases"
    if isinstance(value, bool | Condition):
        return "an array of booleans" if getattr(value, "vector", False) else "a boolean"
    names = {Number: "a number", Fraction: "a number", Position: "an action", Instance: "an object"}
    return names.get(type(value), f"a value of the kind `{type(value).__name__.lower()}`")


def is_number(value: Value) -> bool:
    return type(value) in (int, Fraction, Number)


def numeric(value: Value) -> Value:
    """The value, which must be a number. A boolean is refused, since numpy adds those as `or`."""
    if not is_number(value):
        raise Refused(f"a number is needed here, and this is {described(value)}")
    return value


def as_number(value: Value) -> Number:
    if isinstance(value, Number):
        return value
    if isinstance(value, Condition) and not value.vector:
        return Number(value.indicator, whole=True)
    if isinstance(value, int | Fraction):
        return Number(constant(value), isinstance(value, int))
    raise Refused(f"a number is needed here, and this is {described(value)}")


def over_actions(head: str, entry: Node) -> Node:
    """The "sum", the "greatest" or the "least" of a vector's entries."""
    return make(head, make("all", ACTIONS) if head == "sum" else ACTIONS, family([AXIS], entry))


def polynomial(node: Node) -> polynomials.Polynomial:
    """The normal form of a formula, under no assumptions."""
    return Normaliser(total=True).reduced(node).polynomial


def chosen(condition: Condition, yes: Node, no: Node) -> Node:
    """`yes` or `no`, as a maximum or a positive part where the two agree on the boundary."""
    if yes is no:
        return yes
    above, below = (yes, no) if condition.holds else (no, yes)
    low, high = condition.low, condition.high
    if {above, below} == {low, high}:
        return extreme("maximum" if above is high else "minimum", low, high)
    gap, jump = polynomial(sub(high, low)), polynomial(sub(above, below))
    if any(gap) and jump:
        slope = polynomials.leading(jump) / polynomials.leading(gap)
        if polynomials.scaled(gap, slope) == jump:
            return add(below, mul(number(slope), make("plus", sub(high, low))))
    if ZERO in (yes, no) and (ratio := no if yes is ZERO else yes).head == "div":
        top = chosen(condition, *(side if side is ZERO else ratio.args[0] for side in (yes, no)))
        if top.head != "cases":
            return make("quotient", top, ratio.args[1])
    return condition.choice(yes, no)


def extreme(head: str, u: Node, v: Node) -> Node:
    if head == "maximum" and ZERO in (u, v):
        return make("plus", v if u is ZERO else u)
    return make(head, u, v)
