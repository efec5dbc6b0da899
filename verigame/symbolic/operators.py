"""What the heads of `syntax` mean, for those that are defined from others.

Sorts are finite sets (a variable, `Bit`, or `Pairs` of two), the stages `Nat`, and the `History` of
draws from a finite set. An operator takes its sets first. Every equation here holds in Lean by
unfolding a definition of the prelude.
"""

from collections.abc import Callable

from verigame.symbolic.syntax import (
    BIT,
    ONE,
    STAGE,
    ZERO,
    Node,
    Variable,
    add,
    at,
    family,
    make,
    mul,
    neg,
    remembered,
    sub,
    unused,
)


def histories(draws: Node) -> Node:
    return make("History", draws)


def is_finite(sort: Node) -> bool:
    """Whether the sort is a finite set. Only those have sums, maxima and pairs."""
    return isinstance(sort.head, Variable) or sort.head in ("Bit", "Pairs")


def sort_of(index: Node) -> Node:
    if isinstance(index.head, Variable):
        return index.head.sort
    if index.head in ("first", "left", "right"):
        return index.args[index.head == "right"]
    if index.head in ("start", "extend"):
        return histories(index.args[0])
    if index.head == "pair":
        return make("Pairs", *index.args[:2])
    return BIT if index.head in ("no", "yes") else STAGE


def origin(sort: Node) -> Node:
    """An index that every sort has: stage 0, the empty history, or the first element of a set."""
    if sort is STAGE:
        return make("zero")
    return make("start", *sort.args) if sort.head == "History" else make("first", sort)


@remembered
def evaluated(index: Node) -> Node:
    """The index with its projections and lengths worked out."""
    if not index.is_index:
        return index
    index = index.with_args(map(evaluated, index.args))
    last = index.args[-1] if index.args else index
    if index.head in ("left", "right") and last.head == "pair":
        return last.args[2 + (index.head == "right")]
    if index.head == "length" and last.head == "start":
        return make("zero")
    if index.head == "length" and last.head == "extend":
        return make("next", evaluated(make("length", *last.args[:2])))
    return make("no") if index.head == "first" and last is BIT else index


def total(domain: Node, index: Variable, body: Node) -> Node:
    """The sum of `body` over a domain: `all` of a set, or the `paths` of some length."""
    return make("sum", domain, family([index], body))


def _over(sort: Node, near: Node, body: Callable[[Node], Node]) -> Node:
    index = unused(sort, near.free)
    return family([index], body(index()))


def _reaches(node: Node) -> Node:
    draws, law, values, level, first, last = node.args

    def event(history: Node) -> Node:
        late = make("indicator", make("real", first), make("real", make("length", draws, history)))
        return mul(late, make("indicator", level, at(values, history)))

    happens = _over(histories(draws), node, event)
    happened = _over(histories(draws), node, lambda history: make("peak", draws, happens, history))
    return make("expect", draws, law, last, happened)


@remembered
def unfolded(node: Node) -> Node | None:
    """The definition of a derived operator, or of a recursive one at a known last step."""
    match node.head, node.args:
        case "minus", (u,):
            return neg(make("plus", neg(u)))
        case "abs", (u,):
            return add(make("plus", u), make("plus", neg(u)))
        case "maximum", (u, v):
            return add(v, make("plus", sub(u, v)))
        case "minimum", (u, v):
            return sub(u, make("plus", sub(u, v)))
        case "indicator", (u, v):
            return make("step", sub(v, u))
        case "cases", (a, b, u, v):
            return add(v, mul(make("indicator", a, b), sub(u, v)))
        case "quotient", (u, v):
            return mul(u, make("reciprocal", v))
        case "proportional", (over, weights, index):
            mass = make("sum", make("all", over), weights)
            spare = make("div", sub(ONE, make("quotient", mass, mass)), make("size", over))
            return add(make("quotient", at(weights, index), mass), spare)
        case "size", (over,):
            return make("sum", make("all", over), make("family", over, ONE))
        case "least", (over, values):
            return neg(make("greatest", over, _over(over, node, lambda i: neg(at(values, i)))))
        case "expect", (draws, law, stage, values):
            h = unused(histories(draws), node.free)
            weighted = mul(make("chance", draws, law, h()), at(values, h()))
            return total(make("paths", draws, stage), h, weighted)
        case "reaches", _:
            return _reaches(node)
        case "real" | "bit" | "chance" | "peak", (*others, last):
            return _last_step(node.head, others, evaluated(last))
    return None


def _last_step(head: str | Variable, others: list[Node], index: Node) -> Node | None:
    match head, index.head:
        case ("real", "zero") | ("bit", "no"):
            return ZERO
        case ("bit", "yes") | ("chance", "start"):
            return ONE
        case "real", "next":
            return add(make("real", *index.args), ONE)
        case "chance", "extend":
            return mul(make(head, *others, index.args[1]), at(others[1], *index.args[1:]))
        case "peak", "start":
            return at(others[1], index)
        case "peak", "extend":
            return make("maximum", make(head, *others, index.args[1]), at(others[1], index))
    return None
