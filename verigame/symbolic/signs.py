"""The rule of signs: facts, squares, and sums and products of quantities of known sign."""

from functools import cache
from itertools import chain

from verigame.symbolic.facts import Facts
from verigame.symbolic.operators import unfolded
from verigame.symbolic.reasons import (
    ANY,
    COMPUTED,
    NONNEGATIVE,
    NULL,
    POSITIVE,
    Equation,
    Sign,
    Signs,
    by_definition,
    for_every,
    unknown,
)
from verigame.symbolic.syntax import ONE, Node, add, at, make, mul, neg, power, remembered, unused

_ALWAYS = {"exp": POSITIVE} | dict.fromkeys(("delta", "bit", "step", "real"), NONNEGATIVE)


def written_sign(facts: Facts, node: Node) -> Sign:
    """The signs that the facts leave possible, going by the way the node is written."""
    if (sign := facts.sign_cache.get(node)) is None:
        sign = facts.sign(node)
        if len(sign.signs) > 1:
            sign = sign.meet(_from_parts(facts, node))
        facts.sign_cache[node] = sign
    return sign


def _from_parts(facts: Facts, node: Node) -> Sign:
    head = node.head
    if equation := _spelt_out(node) or facts.value(node):
        return written_sign(facts, equation.right).moved(equation)
    if head == "number":
        p, q = int(node.value.p), int(node.value.q)
        if p == 0:
            return Sign(NULL, node, ("sign_zero",))
        whole = ("sign_whole", p, COMPUTED)
        return Sign(POSITIVE, node, whole if q == 1 else ("sign_ratio", p, q, COMPUTED, COMPUTED))
    if isinstance(head, str) and head in _ALWAYS:
        return Sign(_ALWAYS[head], node, (f"sign_{head}", *node.args))
    if head == "sum":
        return _of_sum(facts, node)
    if head not in ("add", "mul", "neg", "inv", "plus", "sqrt"):
        return unknown(node)
    return combined(str(head), *[written_sign(facts, arg) for arg in node.args])


def combined(head: str, *parts: Sign) -> Sign:
    """The signs of an operation, from those of its operands."""
    node = make(head, *[part.node for part in parts])
    if head == "mul" and node.args[0] is node.args[1]:
        head, parts = "square", parts[:1]
    these, those = parts[0].signs, parts[-1].signs
    signs = _added(these, those) if head == "add" else _of_operation(head, these, those)
    if signs == ANY:
        return unknown(node)
    return Sign(signs, node, (f"sign_{head}", signs, *chain(*parts), COMPUTED))


@cache
def _of_operation(head: str, these: Signs, those: Signs) -> Signs:
    return {
        "mul": frozenset(a * b for a in these for b in those),
        "square": frozenset(a * a for a in these),
        "neg": frozenset(-a for a in these),
        "inv": these,
        "plus": frozenset(max(a, 0) for a in these),
        "sqrt": POSITIVE if these <= POSITIVE else NONNEGATIVE,
    }[head]


@remembered
def _spelt_out(node: Node) -> Equation | None:
    """The node in terms of the operations that have a rule."""
    match node.head, node.args:
        case "sub", (a, b):
            return Equation(node, add(a, neg(b)), ("sub_as_add", a, b))
        case "div", (a, b):
            return Equation(node, mul(a, make("inv", b)), ("div_as_mul", a, b))
        case "reciprocal", (a,):
            return by_definition(node, make("inv", a))
        case "pow", (a,) if node.value == 0:
            return Equation(node, ONE, ("power_zero", a))
        case "pow", (a,) if node.value % 2:
            return Equation(
                node, mul(power(a, node.value - 1), a), ("power_next", a, node.value - 1)
            )
        case "pow", (a,):
            root = power(a, node.value // 2)
            return Equation(node, mul(root, root), ("power_even", a, node.value // 2))
    definition = unfolded(node)
    return by_definition(node, definition) if definition else None


def _of_sum(facts: Facts, node: Node) -> Sign:
    domain, terms = node.args
    index = unused(terms.args[0], node.free)
    each = written_sign(facts, at(terms, index()))
    signs = _added(each.signs, each.signs)
    if signs == ANY:
        return unknown(node)
    every = for_every([index], each.within(signs))
    return Sign(signs, node, ("sign_sum", signs, domain, terms, every, COMPUTED))


@cache
def _added(these: Signs, those: Signs) -> Signs:
    pairs = [(a, b) for a in these for b in those]
    return ANY if any(a * b < 0 for a, b in pairs) else frozenset(a or b for a, b in pairs)
