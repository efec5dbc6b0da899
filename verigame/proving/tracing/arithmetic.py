"""Operators on numbers and vectors, entry by entry.

Each division, root and logarithm leaves the obligation that it is defined.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from fractions import Fraction

from verigame.proving.tracing.heap import Heap, same
from verigame.proving.tracing.play import HORIZON
from verigame.proving.tracing.values import (
    ACTIONS,
    AXIS,
    SIZE,
    Array,
    AtEachStage,
    Boxed,
    Condition,
    Either,
    Infinity,
    Instance,
    Number,
    Outside,
    Position,
    Raised,
    Refused,
    Selection,
    Unusable,
    Value,
    as_number,
    chosen,
    described,
    extreme,
    is_number,
    over_actions,
)
from verigame.symbolic.syntax import ONE, ZERO, Node, at, make, mul, power, sub

MAX_EXPONENT = 32
_FOLDED: dict[str, Callable[..., Value]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "abs": abs,
}
_KEEP_BOOLEANS = {"maximum", "minimum", "pow"}
_KEEP_INTEGERS = {*_FOLDED, *_KEEP_BOOLEANS}


def _is_constant(value: Value) -> bool:
    return type(value) in (int, Fraction)


def scalar(heap: Heap, head: str, *operands: Value) -> Value:
    """One operation on numbers."""
    if any(u is None for u in operands):
        raise Raised
    if all(isinstance(u, Condition | bool) for u in operands):
        raise Refused("arithmetic on booleans alone differs between Python and numpy")
    if head in _KEEP_BOOLEANS and any(isinstance(u, Condition | bool) for u in operands):
        raise Refused("this may give a boolean or a small integer; multiply the boolean by 1.0")
    first, last = operands[0], operands[-1]
    if all(map(_is_constant, operands)):
        if head in _FOLDED:
            return _FOLDED[head](*operands)
        if head == "div" and last:
            return Fraction(first) / last
        if head == "pow" and last.denominator == 1 and abs(last) <= MAX_EXPONENT and first:
            result = Fraction(first) ** int(last)
            return int(result) if {type(first), type(last)} == {int} and last >= 0 else result
    if head == "neg" and isinstance(first, Infinity):
        return Infinity(-first.sign)
    if (
        head in ("maximum", "minimum")
        and (far := Infinity(-1 if head == "maximum" else 1)) in operands
    ):
        return as_number(last if first == far else first)
    numbers = [as_number(u) for u in operands]
    nodes, wholes = [u.node for u in numbers], [u.whole for u in numbers]
    if head in ("maximum", "minimum"):  # Python's max returns either operand as it is.
        heap.tests.append(sub(*nodes))
        return Number(extreme(head, *nodes), any(wholes))
    whole = head in _KEEP_INTEGERS and all(wholes)
    if head == "pow":
        if whole:  # numpy raises, and an integer may be one of numpy's.
            heap.require("an integer has no negative power; make it a float", "≤", nodes[1])
        return Number(_power(heap, nodes[0], last), whole)
    for mask, other in (operands, operands[::-1]) if head == "mul" else ():
        if isinstance(mask, Condition):
            return Number(chosen(mask, as_number(other).node, ZERO), whole)
    return Number(_applied(heap, head, *nodes), whole)


def _applied(heap: Heap, head: str, *nodes: Node) -> Node:
    neutral = {"add": ZERO, "sub": ZERO, "mul": ONE, "div": ONE}.get(head)
    if nodes[-1] is neutral or (nodes[0] is neutral and head in ("add", "mul")):
        return nodes[0] if nodes[-1] is neutral else nodes[1]
    if head == "add" and nodes[1].head == "neg":
        return sub(nodes[0], *nodes[1].args)
    if head == "div":
        heap.require("the divisor is not 0", "<", make("abs", nodes[1]))
    elif head == "log":
        heap.require("the logarithm is of a positive number", "<", nodes[0])
    elif head == "sqrt":
        heap.require("the root is not of a negative number", "≤", nodes[0])
    return make(head, *nodes)


def _power(heap: Heap, base: Node, exponent: Value) -> Node:
    if _is_constant(exponent) and exponent.denominator <= 2 and abs(exponent) <= MAX_EXPONENT:
        root = base if exponent.denominator == 1 else _applied(heap, "sqrt", base)
        result = root if abs(exponent.numerator) == 1 else power(root, abs(exponent.numerator))
        return result if exponent >= 0 else _applied(heap, "div", ONE, result)
    times = as_number(exponent).node
    if base is make("exp", ONE):
        return make("exp", times)
    heap.require("the base of a power is positive (b^y is read as exp(y ln b))", "<", base)
    return make("exp", mul(times, make("log", base)))


def is_vector(value: Value) -> bool:
    return isinstance(value, Array) or (isinstance(value, Condition) and value.vector)


def entry(heap: Heap, value: Value) -> Value:
    """A vector's entry at `AXIS`, or the number itself."""
    if isinstance(value, Boxed):
        return value.entry
    if isinstance(value, Condition):
        return Condition(value.low, value.high, value.holds)
    return heap.read(value) if isinstance(value, Array) else value


def vector(heap: Heap, value: Value) -> Number:
    """The entry at `AXIS` of a value that must have one entry for each action."""
    if not is_vector(value):
        raise Refused(f"a vector is needed here, and this is {described(value)}")
    if isinstance(value, Array) and value.single:
        heap.require_one_action()
    return as_number(entry(heap, value))


def _is_float(value: Value) -> bool:
    return isinstance(value, Infinity) or (is_number(value) and not as_number(value).whole)


def entrywise(heap: Heap, rule: Callable[..., Value], *operands: Value) -> Value:
    """Broadcast a rule on numbers, as numpy does."""
    if masks := {u.mask for u in operands if isinstance(u, Selection)}:
        if len(masks) > 1 or any(map(is_vector, operands)):
            raise Refused("these arrays may have different lengths")
        with heap.supposing(entry(heap, mask := masks.pop())):
            result = rule(*(u.entry if isinstance(u, Selection) else u for u in operands))
        if not is_number(result):
            raise Refused("what a mask selects is read only in arithmetic, a sum or an assignment")
        return Selection(mask, as_number(result))
    vectors = [u for u in operands if is_vector(u) or (isinstance(u, Boxed) and u.single)]
    entries = [entry(heap, u) for u in operands]
    result = rule(*entries)
    # One operand of floats makes the whole result of floats.
    if isinstance(result, Number) and any(map(_is_float, entries)):
        result = Number(result.node)
    if not vectors:
        return result
    single = all(isinstance(u, Array | Boxed) and u.single for u in vectors)
    if isinstance(result, Condition):
        return Boxed(result, single) if single else replace(result, vector=True)
    if not is_number(result):
        raise Refused(f"an array cannot hold {described(result)} here")
    return heap.array(result, single=single)


def ufunc(heap: Heap, head: str, *operands: Value) -> Value:
    return entrywise(heap, lambda *entries: scalar(heap, head, *entries), *operands)


def require_numpy(operands: tuple[Value, ...]) -> None:
    vectors = [u for u in operands if is_vector(u)]
    if vectors and all(isinstance(u, Array) and u.listed for u in vectors):
        raise Refused("operators do not act on a list entry by entry; make it an array")


def operation(heap: Heap, head: str, *operands: Value) -> Value:
    """A Python operator."""
    for items, times in (operands, operands[::-1]) if head == "mul" else ():
        if times == Number(SIZE, True):
            if isinstance(items, Array) and items.listed and items.single:
                return heap.array(heap.read(items), listed=True, immutable=items.immutable)
            if isinstance(items, tuple) and len(items) == 1 and is_number(items[0]):
                return heap.array(items[0], listed=True, immutable=True)
    if head == "add" and all(isinstance(u, tuple) for u in operands):
        # A tuple of arrays may stand for the rows of a matrix, which `+` would not join.
        joined = tuple(item for u in operands for item in u)
        if not all(isinstance(item, Condition | AtEachStage) for item in joined):
            raise Refused("`+` joins tuples only if they hold nothing but comparisons")
        return joined
    require_numpy(operands)
    return ufunc(heap, head, *operands)


def logical(both: bool, this: Value, that: Value) -> Condition:
    """`this & that` if `both`, and else `this | that`."""
    if not (isinstance(this, Condition) and isinstance(that, Condition)):
        raise Refused("& and | are read only between comparisons")
    count = make("mul" if both else "add", this.indicator, that.indicator)
    return Condition(ONE, count, vector=this.vector or that.vector)


def throughout(mask: Condition) -> Condition:
    """The condition that a mask holds at every action, as one on its worst entry."""
    excess = mask.low if mask.high is ZERO else sub(mask.low, mask.high)
    return Condition(over_actions("greatest" if mask.holds else "least", excess), ZERO, mask.holds)


def _at_most(low: Node, high: Node, holds: bool) -> Condition:
    """low ≤ high, or its opposite. "No entry is counted" is restated on the entries themselves."""
    count = low.args[0] if low.head == "abs" else low
    if high is ZERO and count.head == "sum" and AXIS not in count.free:
        summand = at(count.args[1], AXIS())
        opposite = summand.head == "sub" and summand.args[0] is ONE
        if (test := summand.args[1] if opposite else summand).head == "indicator":
            none = throughout(Condition(test.args[0], test.args[1], opposite))
            return none if holds else ~none
    return Condition(low, high, holds)


def is_member(value: Value) -> bool:
    """Whether it is a member of an enumeration, and equal to nothing else."""
    kind = type(value.content if isinstance(value, Outside) else None)
    return issubclass(kind, Enum) and (kind.__eq__, kind.__ne__) == (object.__eq__, object.__ne__)


def _compared(heap: Heap, relation: str, left: Value, right: Value) -> Value:
    if all(type(u) in (int, Fraction, bool) for u in (left, right)) or (
        relation in ("eq", "ne") and all(isinstance(u, str | None) for u in (left, right))
    ):
        return getattr(operator, relation)(left, right)
    if relation in ("eq", "ne") and is_member(left) and is_member(right):
        return (left.content is right.content) == (relation == "eq")
    if isinstance(left, Position) and isinstance(right, Position) and relation in ("eq", "ne"):
        return Condition(ONE, make("delta", ACTIONS, left.node, right.node), relation == "eq")
    a, b = as_number(left).node, as_number(right).node
    heap.tests.append(sub(a, b))
    if relation in ("eq", "ne"):
        return _at_most(make("abs", a if b is ZERO else sub(a, b)), ZERO, relation == "eq")
    low, high = (a, b) if relation in ("le", "gt") else (b, a)
    return _at_most(low, high, relation in ("le", "ge"))


def comparison(heap: Heap, relation: str, left: Value, right: Value) -> Value:
    """`relation` names a function of the module `operator`."""
    require_numpy((left, right))
    if (
        isinstance(left, tuple)
        and relation in ("eq", "ne")
        and same(left, right)
        and all(map(is_number, left))
    ):
        return relation == "eq"
    return entrywise(heap, lambda a, b: _compared(heap, relation, a, b), left, right)


def is_none(value: Value) -> Condition | bool:
    if not isinstance(value, Either):
        return value is None
    if not all(
        side is None or is_number(side) or isinstance(side, Array) for side in (value.yes, value.no)
    ):
        raise Refused("this may have no value yet")
    if value.yes is not None and value.no is not None:
        return False
    return value.condition if value.yes is None else ~value.condition


def truth(value: Value) -> Condition | bool:
    if isinstance(value, Condition) and not value.vector:
        return value
    if isinstance(value, Boxed):
        return truth(value.entry)
    if isinstance(value, Instance) and value.kind is list:
        return truth(value.slots["length"])
    if isinstance(value, Array):
        value.retry_as_growing()
    if value is None or isinstance(value, bool | int | Fraction | str):
        return bool(value)
    # A tuple of arrays may stand for the rows of a matrix.
    if isinstance(value, tuple) and not any(
        isinstance(u, Array | Either | Unusable) for u in value
    ):
        return bool(value)
    if isinstance(value, Number) and value.node in (SIZE, HORIZON()):
        return True
    if isinstance(value, Number):
        return _at_most(make("abs", value.node), ZERO, holds=False)
    raise Refused(f"{described(value)} cannot be tested for truth")
