"""Applying a theorem: match its variables, meet its premises, and take its conclusions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from verigame.symbolic.deduction import Deduction
from verigame.symbolic.indices import Index
from verigame.symbolic.notation import show
from verigame.symbolic.operators import is_finite, sort_of
from verigame.symbolic.reasons import Reason, applied
from verigame.symbolic.sets import IndexSet
from verigame.symbolic.syntax import (
    FINITE,
    REAL,
    Node,
    Unproved,
    Variable,
    axes,
    family,
    in_order,
    matches,
    substituted,
)
from verigame.symbolic.terms import Term, require_axes, term
from verigame.symbolic.theorems import Application, Definition, Statement, Theorem

Values = dict[Variable, Node]


def as_value(variable: Variable, given: Any, sets: Values) -> Node:
    """What a user gave for a variable, as a set, an index, or a family of its indices."""
    indices = axes(substituted(sort, sets) for sort in variable.arguments)
    if variable.sort is FINITE:
        if not isinstance(given, IndexSet):
            raise Unproved(f"{variable.name} is a finite set, not {given!r}")
        return given.sort
    if callable(given):
        indices = tuple(Variable("", index.sort, schematic=True) for index in indices)
        entry: Callable[..., object] = given
        given, sorts = entry(*(Index(index()) for index in indices)), []
    else:
        sorts = [index.sort for index in indices]
    if variable.sort is REAL:
        require_axes(value := term(given), sorts)
        return family(indices, value.node)
    if not isinstance(given, Index):
        raise Unproved(f"{variable.name} is an index of {show(variable.sort)}, not {given!r}")
    return family(indices, given.of(substituted(variable.sort, sets)))


def _sets(theorem: Theorem, given: Mapping[str, Any], namesakes: dict[str, Variable]) -> Values:
    """The theorem's sets: as given, or as the axes of its other variables show, or by name."""
    sets = frozenset(v for v in theorem.variables if v.sort is FINITE)
    found = {v: as_value(v, given[v.name], {}) for v in sets if v.name in given}
    for variable in theorem.variables:
        value = given.get(variable.name)
        pairs = [(variable.sort, sort_of(value.node))] if isinstance(value, Index) else []
        if isinstance(value, Term):
            pairs = list(zip(variable.arguments[::-1], value.sorts[::-1], strict=False))
        for wanted, actual in pairs:
            matches(wanted, actual, sets, found)
    for variable in sets - found.keys():
        if variable.name not in namesakes or namesakes[variable.name].sort is not FINITE:
            raise Unproved(f"{theorem.name} needs its set {variable.name}")
        found[variable] = namesakes[variable.name]()
    for variable in in_order(sets):
        if not is_finite(sort := found[variable]):
            raise Unproved(
                f"{theorem.name} needs a finite set as {variable.name}, not {show(sort)}"
            )
    return found


def _whole(variable: Variable) -> Node:
    indices = axes(variable.arguments)
    return family(indices, variable(*(index() for index in indices)))


def _values(d: Deduction, theorem: Theorem, given: Mapping[str, Any]) -> Values:
    names = [variable.name for variable in theorem.variables]
    if strangers := [name for name in given if names.count(name) != 1]:
        known = ", ".join(filter(None, names))
        raise Unproved(f"{theorem.name} has no single variable {strangers[0]}; it has {known}")
    namesakes = {v.name: v for v in (*d.local, *d.variables) if v.name}
    values = _sets(theorem, given, namesakes)
    for variable in (v for v in theorem.variables if v.sort is not FINITE):
        sort, *arguments = (substituted(s, values) for s in (variable.sort, *variable.arguments))
        equations = [
            p.statement
            for p in theorem.premises
            if (p.kind, p.variable) == ("definition", variable)
        ]
        namesake = namesakes.get(variable.name)
        if variable.name in given:
            values[variable] = as_value(variable, given[variable.name], values)
        elif namesake and (namesake.sort, *namesake.arguments) == (sort, *arguments):
            values[variable] = _whole(namesake)
        elif len(equations) == 1:
            equation = equations[0].instantiated(values | {variable: _whole(variable)})
            values[variable] = family(equation.indices, equation.right)
        elif equations:
            d.local[new := Variable(variable.name, sort, tuple(arguments))] = None
            values[variable] = _whole(new)
            copies = tuple(equation.instantiated(values) for equation in equations)
            if any(v.schematic for equation in copies for v in equation.free):
                raise Unproved(f"{theorem.name} needs its variable {variable.name}")
            d.define(Definition(new, copies))
        elif sort is not REAL and not arguments:
            values[variable] = Variable(variable.name, sort, schematic=True)()
        else:
            raise Unproved(f"{theorem.name} needs its variable {variable.name}")
    return {variable: d.admit(values[variable]) for variable in theorem.variables}


def _met(d: Deduction, theorem: Theorem, goal: Statement, by: Sequence[Node]) -> Reason:
    """Establish a premise, which holds for its own indices, at the caller's schematic ones."""
    outer = [i for i in d.normaliser.facts.holes(goal.left, goal.right) if i not in goal.indices]
    try:
        whole = d.establish(goal.at({}, (*outer, *goal.indices)), by=by)
    except Unproved as error:
        raise Unproved(f"a premise of {theorem.name} is not met: {error}") from error
    return applied(("fact", whole), *(index() for index in outer))


def apply_theorem(
    d: Deduction, theorem: Theorem, given: Mapping[str, Any], by: Sequence[Node]
) -> tuple[Application, Values]:
    """Record the application, and return it with the value of each variable and witness."""
    values = _values(d, theorem, given)
    met = [_met(d, theorem, p.statement.instantiated(values), by) for p in theorem.premises]
    reason = applied(("theorem", theorem), *values.values(), *met)
    outer, witnesses = tuple(d.normaliser.facts.holes(*values.values())), []
    for witness in theorem.witnesses:
        sort, *arguments = (substituted(s, values) for s in (witness.sort, *witness.arguments))
        new = Variable(witness.name, sort, (*(index.sort for index in outer), *arguments))
        own = axes(arguments)
        values[witness] = family(own, new(*(index() for index in (*outer, *own))))
        d.local[new] = None
        d.hidden.add(new)
        witnesses.append(new)
    parts = (conclusion.instantiated(values) for conclusion in theorem.conclusions)
    conclusions = tuple(part.at({}, (*outer, *part.indices)) for part in parts)
    d.steps.append(step := Application(theorem, outer, tuple(witnesses), conclusions, reason))
    for conclusion in conclusions:
        d.know(conclusion)
    return step, values
