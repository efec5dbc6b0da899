"""Reading and setting entries: at an action, at 0, under a mask, or all at once."""

from collections import defaultdict

from verigame.proving.tracing import arrays, containers, objects
from verigame.proving.tracing.heap import Heap, same
from verigame.proving.tracing.values import (
    ACTIONS,
    AXIS,
    Array,
    Condition,
    Identity,
    Number,
    Outside,
    Position,
    Refused,
    Selection,
    Value,
    as_number,
    chosen,
    described,
    is_number,
)
from verigame.symbolic.syntax import Node, make

WHOLE = Outside(slice(None))
"""The subscript `:`."""


def _position(key: Value) -> Node:
    if not (isinstance(key, Position) or same(key, 0)):
        raise Refused(f"an entry is taken at an action or at 0, and this is {described(key)}")
    return key.node if isinstance(key, Position) else make("first", ACTIONS)


def _action(array: Array, key: Value) -> Node | None:
    if array.single and not same(key, 0):
        raise Refused("this array has only the entry 0")
    return None if array.single else _position(key)


def _is_mask(array: Array, key: Value) -> bool:
    return isinstance(key, Condition) and key.vector and not (array.listed or array.single)


def item(heap: Heap, owner: Value, key: Value) -> Value:
    owner = objects.unpacked(owner)
    if isinstance(owner, tuple) and type(key) is int and -len(owner) <= key < len(owner):
        return owner[key]
    if containers.is_dictionary(owner):
        return containers.lookup(heap, owner, key)
    if containers.is_a(owner, list):
        return containers.last(heap, owner, key)
    if isinstance(owner, Identity):
        row = heap.array(Number(make("delta", ACTIONS, _position(key), AXIS())))
        row.frozen = "it is a row of a matrix; copy it"
        return row
    if not isinstance(owner, Array):
        raise Refused(f"an entry of {described(owner)} is not read, and could hide state")
    if key is WHOLE:  # numpy gives a view of the same entries, and a list a copy.
        if not owner.listed:
            return owner
        return heap.array(heap.read(owner), True, owner.single, owner.immutable)
    if same(key, -1):
        owner.retry_as_growing()
    if _is_mask(owner, key):
        return Selection(key, heap.read(owner))
    return heap.read(owner, _action(owner, key))


def set_item(heap: Heap, owner: Value, key: Value, value: Value) -> None:
    if containers.is_a(owner, dict, defaultdict):
        return containers.store(heap, owner, key, value)
    if not isinstance(owner, Array):
        raise Refused(f"this keeps state outside the learner, in {described(owner)}")
    if owner.listed:  # It must have its entries already.
        heap.read(owner, key.node if isinstance(key, Position) else None)
    if key is WHOLE and not (owner.listed and owner.single):
        arrays.assign_all(heap, owner, value)
    elif _is_mask(owner, key) and isinstance(value, Selection) and value.mask == key:
        heap.write(owner, Number(chosen(key, value.entry.node, heap.read(owner).node)))
    elif not is_number(value):
        raise Refused(f"an entry must be set to a number, and this is {described(value)}")
    elif _is_mask(owner, key):
        heap.write(owner, Number(chosen(key, as_number(value).node, heap.read(owner).node)))
    else:
        heap.write(owner, as_number(value), _action(owner, key))
