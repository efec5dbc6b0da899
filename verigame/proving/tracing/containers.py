"""Dictionaries, and lists that grow from stage to stage. Each is an `Instance` of its own type.

A dictionary has a slot for each string key. Its slot `BY_ACTION` is the list of its values at the
actions, which are either all keys or none. A growing list keeps only its length and its last item.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial

from verigame.proving.tracing.arithmetic import scalar
from verigame.proving.tracing.heap import Heap
from verigame.proving.tracing.values import (
    UNSET,
    Actions,
    Array,
    Instance,
    Number,
    Outside,
    Position,
    Refused,
    Selection,
    TraceAgain,
    Value,
    View,
    as_number,
    described,
    is_number,
    lifted,
    numeric,
)
from verigame.symbolic.syntax import ZERO

BY_ACTION, _LAST = "", "last"


def is_a(value: Value, *kinds: type) -> bool:
    return isinstance(value, Instance) and any(value.kind is kind for kind in kinds)


def is_dictionary(value: Value) -> bool:
    outside = isinstance(value, Outside) and type(value.content) is dict
    return outside or is_a(value, dict, defaultdict)


def _changeable(owner: Instance) -> dict[str, Value]:
    if owner.frozen:
        raise Refused(f"this changes {described(owner)}, but {owner.frozen}")
    return owner.slots


# Dictionaries.


def dictionary(
    heap: Heap, named: Mapping[str, Value], entry: Number | None = None, kind: type = dict
) -> Instance:
    """One with these string keys, and with the actions as keys if there is an `entry`."""
    values = heap.array(entry, listed=True) if entry else heap.new(Array(listed=True))
    return heap.new(Instance({BY_ACTION: values, **{name(k): named[k] for k in named}}, kind=kind))


def name(key: Value) -> str:
    if not (isinstance(key, str) and key and "." not in key):
        raise Refused(f"a key must be an action or a name, and this is {described(key)}")
    return key


def with_default(heap: Heap, factory: Value, /) -> Instance:
    """`defaultdict(float)`. Which keys it has is not followed, so only its entries are read."""
    if not (isinstance(factory, Outside) and any(factory.content is f for f in (float, int))):
        raise Refused("a `defaultdict` is read only with `float` or `int`")
    return dictionary(heap, {}, Number(ZERO, factory.content is int), defaultdict)


def from_keys(heap: Heap, keys: Value, value: Value, /) -> Instance:
    if not isinstance(listed(heap, keys), Actions):
        raise Refused(f"the keys must be all the actions, and this is {described(keys)}")
    return dictionary(heap, {}, as_number(numeric(value)))


def named_items(heap: Heap, value: Value) -> dict[str, Value]:
    """What `**value` passes."""
    if isinstance(value, Outside) and type(value.content) is dict:
        return {name(lifted(key)): lifted(item) for key, item in value.content.items()}
    if not is_a(value, dict) or not heap.is_empty(by_action(heap, value)):
        raise Refused(f"a dictionary of names is needed here, and this is {described(value)}")
    return {key: heap.resolved(item) for key, item in value.slots.items() if key != BY_ACTION}


def by_action(heap: Heap, table: Instance) -> Array:
    values: Array = heap.resolved(table.slots[BY_ACTION])
    return values


def _all_values(heap: Heap, table: Instance) -> Array:
    if table.kind is not dict or len(table.slots) > 1:
        raise Refused("only a plain dictionary whose keys are the actions is read as a whole")
    heap.read(values := by_action(heap, table))
    return values


def listed(heap: Heap, value: Value) -> Value:
    """The keys or the values that iterating over a dictionary yields. Other values stay."""
    view = View(value, "keys") if is_a(value, dict, defaultdict) else value
    if not isinstance(view, View) or view.part == "items":
        return value
    values = _all_values(heap, view.table)
    return values if view.part == "values" else Actions()


def pairs(heap: Heap, view: View) -> Callable[[Position], Value]:
    """What a loop over `table.items()` yields at each action."""
    values = _all_values(heap, view.table)
    return lambda position: (position, heap.read(values, position.node))


def lookup(heap: Heap, table: Value, key: Value, *default: Value) -> Value:
    """`table[key]`, or with a default `table.get(key, default)`."""
    if isinstance(key, Position) and isinstance(table, Instance):
        if default and table.kind is defaultdict:
            raise Refused("`get` is not read on a `defaultdict`")
        return heap.read(by_action(heap, table), key.node)
    items = table.slots if isinstance(table, Instance) else named_items(heap, table)
    if name(key) not in items and (not default or is_a(table, defaultdict)):
        raise Refused(f"there is no key {key!r}")
    return items.get(key, *default)


def store(heap: Heap, table: Instance, key: Value, value: Value) -> None:
    """`table[key] = value`."""
    if isinstance(value, Selection):  # `table[key] += 1` would change it under its other names.
        raise Refused("what a mask selects is not read as a new value in a dictionary")
    if not isinstance(key, Position):
        if heap.looping and name(key) not in table.slots:
            raise Refused("a new key is not read inside a loop")
        _changeable(table)[name(key)] = value
    elif (values := by_action(heap, table)).slots:
        heap.read(values, key.node)
        heap.write(values, as_number(numeric(value)), key.node)
    else:
        heap.append(values, value, key.node)


def copied(heap: Heap, table: Value, /) -> Instance:
    if not is_a(table, dict) or heap.is_empty(by_action(heap, table)):
        return dictionary(heap, named_items(heap, table))
    return dictionary(heap, {}, heap.read(_all_values(heap, table)))


# Lists that grow.


def new_list(heap: Heap, items: list[Value], place: str) -> Array | Instance:
    """A list made at this place. It is taken for a vector until it is seen to grow otherwise."""
    if place in heap.hints or len(items) > 1 or not all(map(is_number, items)):
        log = heap.new(Instance({"length": 0}, kind=list))
        for item in items:
            _append(heap, log, item)
        return log
    made = heap.array(items[0], True, single=True) if items else heap.new(Array(listed=True))
    made.place = place
    return made


def _append(heap: Heap, owner: Instance, item: Value, /) -> None:
    slots = _changeable(owner)
    slots["length"] = scalar(heap, "add", heap.resolved(slots["length"]), 1)
    # Keeping the item gives it a second name, so that is done only if some code asks for it.
    if _LAST in heap.hints:
        slots[_LAST] = item


def last(heap: Heap, owner: Instance, key: Value) -> Value:
    if not (type(key) is int and key == -1):
        raise Refused("of a list that grows, only the length and the last item are read")
    if _LAST not in heap.hints:
        raise TraceAgain(_LAST)
    return owner.slots.get(_LAST, UNSET)


def method(heap: Heap, owner: Value, attribute: str) -> Value:
    """A method of a dictionary or of a growing list, as a primitive with its owner."""
    if is_a(owner, list) and attribute == "append":
        return partial(_append, heap, owner)
    if is_a(owner, dict) and attribute in ("keys", "values", "items"):
        return partial(View, owner, attribute)
    if is_a(owner, dict) and attribute == "copy":
        return partial(copied, heap, owner)
    if attribute == "get" and not is_a(owner, list):
        return partial(lambda table, key, default=None, /: lookup(heap, table, key, default), owner)
    raise Refused(f"`.{attribute}` of {described(owner)} is outside the subset that `prove` reads")
