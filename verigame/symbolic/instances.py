"""Exact small instances: one that meets a theorem's hypotheses, or one that breaks an assumption.

Each finite set is {0, 1}, and each variable takes a few simple values. The prover itself decides
every condition, for all stages and histories, so an instance that it reports is certain.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from flint import fmpq

from verigame.symbolic.applications import Values, as_value
from verigame.symbolic.linear import from_facts
from verigame.symbolic.normal import Normaliser
from verigame.symbolic.operators import is_finite, origin, sort_of
from verigame.symbolic.reasons import ANY, NONPOSITIVE, POSITIVE, Signs
from verigame.symbolic.syntax import (
    BIT,
    FINITE,
    ONE,
    REAL,
    STAGE,
    ZERO,
    Node,
    Unproved,
    Variable,
    add,
    at,
    axes,
    family,
    in_order,
    make,
    number,
    sub,
    substituted,
)
from verigame.symbolic.theorems import Premise, Statement, Theorem

BUDGET = 4000
"""How many values one search may try."""
_NUMBERS = [
    number(fmpq(text))
    for text in ["1", "0", "1/2", "2", "-1", "1/4", "-1/2", "4", "1/100", "100", "-100"]
]

Condition = tuple[Statement, Signs]
"""The difference of this statement must have one of these signs."""


def _elements(sort: Node) -> list[Node]:
    if sort.head == "Pairs":
        return [make("pair", *sort.args, *both) for both in product(*map(_elements, sort.args))]
    if sort is BIT:
        return [make("no"), make("yes")]
    if sort is STAGE:
        return [origin(sort), one := make("next", origin(sort)), make("next", one)]
    return [
        origin(sort),
        *(make("extend", *sort.args, origin(sort), i) for i in _elements(*sort.args)),
    ]


def _simple(sort: Node, indices: Sequence[Node]) -> list[Node]:
    """Simple values of this sort, which may depend on the indices."""
    if sort is not REAL:
        return [*_elements(sort), *(i for i in indices if sort_of(i) is sort)]
    bits = [i for i in indices if sort_of(i) is BIT]
    varying = [make("bit", i) for i in bits] + [make("delta", BIT, *bits[-2:])] * (len(bits) > 1)
    varying += [sub(ONE, value) for value in varying]
    for time in map(_time, indices):
        varying += [time, make("div", ONE, add(time, ONE))] if time else []
    return [*_NUMBERS, *varying]


def _time(index: Node) -> Node | None:
    sort = sort_of(index)
    if sort.head == "History":
        return make("real", make("length", *sort.args, index))
    return make("real", index) if sort is STAGE else None


class _Search:
    """Backtracking over the variables that the conditions need. It jumps back to the cause."""

    def __init__(
        self, theorem: Theorem, conditions: list[Condition], hints: Mapping[str, Any]
    ) -> None:
        self.hints, self.normaliser, self.tries = hints, Normaliser(), 0
        self.definitions: dict[Variable | None, list[Statement]] = {}
        for premise in (p for p in theorem.premises if p.kind == "definition"):
            self.definitions.setdefault(premise.variable, []).append(premise.statement)
        self.order: list[Variable] = []
        self.unknown: set[Node] = set()
        self.conditions = list(conditions)
        for statement, _ in conditions:
            for variable in in_order(statement.free):
                self._need(theorem, variable)
        self.values: Values = {
            v: as_value(v, hints[v.name], {}) if v.name in hints else BIT
            for v in theorem.variables
            if v.sort is FINITE
        }

    def _need(self, theorem: Theorem, variable: Variable) -> None:
        if variable not in self.order and variable.sort is not FINITE:
            own = [p.statement for p in theorem.premises if p.variable is variable]
            for other in in_order(frozenset().union(*(s.free for s in own)) - {variable}):
                self._need(theorem, other)
            self.order.append(variable)
            if len(self.definitions.get(variable, ())) != 1:
                self.conditions += [(statement, statement.signs) for statement in own]

    def _candidates(self, variable: Variable) -> Iterator[Node]:
        indices = axes(substituted(sort, self.values) for sort in variable.arguments)
        if variable.name in self.hints:
            yield as_value(variable, self.hints[variable.name], self.values)
        elif equations := self.definitions.get(variable):
            first = equations[0].instantiated({**self.values, variable: family(indices, ZERO)})
            yield family(indices, first.right)
            if len(equations) > 1:
                yield family(indices, add(first.right, _time(indices[0]()) or ZERO))
                # What holds of an unknown family holds of the recursion's solution.
                free = Variable(variable.name, REAL, tuple(index.sort for index in indices))
                self.unknown.add(value := family(indices, free(*(index() for index in indices))))
                yield value
        else:
            simple = _simple(substituted(variable.sort, self.values), [i() for i in indices])
            yield from (family(indices, value) for value in simple)

    def _holds(self, statement: Statement, signs: Signs) -> bool:
        instance = statement.instantiated(self.values)
        node, indices = instance.difference, list(instance.indices)
        defined = (variable for variable, own in self.definitions.items() if statement in own)
        if any(variable and self.values[variable] in self.unknown for variable in defined):
            return True
        if instance.left.head == "limit":  # It is surely 1 for values that are never positive.
            if instance.right is not ONE or 0 not in signs:
                return False
            values = instance.left.args[2]
            indices.append(history := Variable("", values.args[0], schematic=True))
            node, signs = at(values, history()), NONPOSITIVE
        finite = [i for i in indices if is_finite(i.sort)]
        cases = (
            dict(zip(finite, c, strict=True)) for c in product(*(_elements(i.sort) for i in finite))
        )
        return all(self.normaliser.sign(substituted(node, c), signs).signs <= signs for c in cases)

    def conflict(self, place: int = 0) -> set[Variable] | None:
        """Extend the values from this place on; if that fails, return the variables to blame."""
        last = self.order[place - 1] if place else None
        for statement, signs in self.conditions:
            needed = [v for v in self.order if v in statement.free]
            if (needed[-1] if needed else None) is last and not self._holds(statement, signs):
                return set(needed)
        if place == len(self.order):
            return None
        variable = self.order[place]
        blamed = {v for s in self.definitions.get(variable, ()) for v in s.free}
        for value in self._candidates(variable):
            self.tries += 1
            if self.tries > BUDGET:
                return set()
            self.values[variable] = value
            causes = self.conflict(place + 1)
            if causes is None or variable not in causes:
                return causes
            blamed |= causes
        return blamed - {variable}

    def result(self) -> Values | None:
        if self.conflict() is not None:
            return None
        return {v: self.values[v] for v in in_order(self.values) if v not in self.definitions}


def _stated(premises: Sequence[Premise], *kinds: str) -> list[Condition]:
    return [(p.statement, p.statement.signs) for p in premises if p.kind in kinds]


def with_instances(theorem: Theorem, hints: Mapping[str, Any], normaliser: Normaliser) -> Theorem:
    """The theorem, with an instance of its hypotheses and any against its assumptions."""
    if strangers := hints.keys() - {variable.name for variable in theorem.variables}:
        raise Unproved(f"the instance names {min(strangers)}, which is no variable of the theorem")
    taken = [s.difference for s, _ in _stated(theorem.premises, "hypothesis", "assumption")]
    if theorem.assumptions and from_facts(normaliser, ZERO, taken, POSITIVE).signs <= POSITIVE:
        raise Unproved("the assumptions are contradictory")
    hypotheses = _stated(theorem.premises, "hypothesis")
    instance = _Search(theorem, hypotheses, hints).result() if hypotheses else {}
    if instance is None:
        raise Unproved(
            "no instance was found that meets the hypotheses. They may be contradictory; "
            "if not, give some values with p.instance"
        )
    counterexamples = {}
    for place, premise in enumerate(theorem.premises):
        if premise.kind == "assumption":
            statement = premise.statement
            somewhere = statement.at(
                {i: replace(i, schematic=False)() for i in statement.indices}, ()
            )
            before = hypotheses + _stated(theorem.premises[:place], "assumption")
            found = _Search(theorem, [*before, (somewhere, ANY - statement.signs)], {}).result()
            if found is not None:
                counterexamples[statement] = found
    return replace(theorem, instance=instance, counterexamples=counterexamples)
