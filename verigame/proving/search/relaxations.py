"""Estimates that make a goal simpler, as when a logarithm gives way to its tangent.

Each is a quantity that is not negative, to be taken away from the goal. None is proved until the
probes allow what it leaves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, product
from typing import TYPE_CHECKING, TypeAlias

from flint import fmpq

from verigame.proving.search.closed_forms import coefficient
from verigame.proving.search.combinations import Known, atoms_of, times
from verigame.proving.search.learner_proof import after
from verigame.proving.search.ranges import ends_of, interval_of
from verigame.proving.search.tactics import ANY_ACTION
from verigame.proving.tracing.play import GAIN, MIX, NEXT, NOW, PAYOFFS
from verigame.proving.tracing.values import ACTIONS, AXIS
from verigame.symbolic.lemmas import Lemma
from verigame.symbolic.library import foundations, functions, laws, parabolas
from verigame.symbolic.operators import total
from verigame.symbolic.polynomials import Monomial, Polynomial, balanced, read, written
from verigame.symbolic.reasons import NONNEGATIVE
from verigame.symbolic.syntax import (
    ONE,
    ZERO,
    Node,
    Variable,
    add,
    at,
    family,
    make,
    mul,
    neg,
    number,
    power,
    sub,
    substituted,
)

if TYPE_CHECKING:
    from verigame.proving.search.estimates import Estimator

Bounds: TypeAlias = Callable[[bool], Iterator[Known]]
"""Given True, the gaps f − g for lower bounds g on some f. Given False, g − f for upper bounds."""


def new_action() -> Variable:
    return Variable("", ACTIONS, schematic=True)


def summed(index: Variable, node: Node) -> Node:
    return total(make("all", ACTIONS), index, node)


def _instance(e: Estimator, lemma: Lemma, **values: Node) -> Known:
    """The gap in a lemma's one conclusion."""
    theorem = lemma.theorem
    given = {variable: values[variable.name] for variable in theorem.variables}

    def establish() -> None:
        for premise in (own.statement.instantiated(given) for own in theorem.premises):
            (e.positive if premise.relation == "<" else e.shown)(premise.difference)
        e.p.apply(lemma, values)

    return Known(theorem.conclusions[0].instantiated(given).difference, establish=establish)


def _weighted(
    e: Estimator, weight: Node, bounds: Bounds, index: Variable | None = None
) -> Iterator[Known]:
    """Estimates of the term weight·f, or of its sum over the `index`."""

    def establish(size: Node, gap: Known) -> None:
        e.shown(size), gap.establish()

    for size in (size for size in (weight, neg(weight)) if e.probes.allow(size)):
        for gap in bounds(size is weight):
            node = summed(index, mul(size, gap.node)) if index else mul(size, gap.node)
            yield Known(node, establish=partial(establish, size, gap))


def _terms(e: Estimator, form: Polynomial) -> Iterator[tuple[Monomial, fmpq, Variable | None]]:
    """Each monomial with one of its sums opened at an index, and then each as it is."""
    index = new_action()
    for m, c in form.items():
        for atom in atoms_of([{m: c}]):
            if atom.head == "sum" and (atom, 1) in m:
                for inner, d in e.p.n.expanded(at(atom.args[1], index())).polynomial.items():
                    yield times(m - {(atom, 1)}, inner), c * d, index
    yield from ((m, c, None) for m, c in form.items())


def _of_log(e: Estimator, a: Node, lower: bool) -> Iterator[Known]:
    """ln a is expanded around its value when the payoffs are all 0, or all at one end."""
    levels = ZERO, *reversed(e.p.dynamics.payoff_range)
    flat = (substituted(a, {PAYOFFS: family([NOW, AXIS], level)}) for level in levels)
    for b in dict.fromkeys([*map(e.p.form, flat), ONE]):
        if b is not ZERO and e.probes.allow(b):
            if lower:
                yield _instance(e, parabolas.log_above_parabola, a=a, b=b)
            yield _instance(e, functions.log_gap, a=b if lower else a, b=a if lower else b)


def _of_exp(e: Estimator, t: Node, index: Variable | None, lower: bool) -> Iterator[Known]:
    if lower:
        yield _instance(e, foundations.exp_tangent, x=t)
        return
    yield _instance(e, parabolas.exp_below_parabola, t=t)
    if e.probes.allow(neg(t)):
        yield _instance(e, parabolas.exp_of_a_loss, t=t)
    # If t is z less a penalty of the second order, the code has z as one of its terms.
    parts = (part for field in e.p.dynamics.fields for part in field.step.parts())
    for part in parts:
        if part.head == "mul" and not part.depth and PAYOFFS in part.free:
            term = substituted(part, {AXIS: (index or ANY_ACTION)()})
            for z in (z for z in (term, neg(term)) if e.probes.allow(sub(sub(z, mul(z, z)), t))):
                yield _instance(e, parabolas.exp_below_line, t=t, z=z)
    if (ends := interval_of(e.p, read(t))) and ends[0] < ends[1]:
        yield _instance(e, parabolas.exp_below_chord, t=t, a=number(ends[0]), b=number(ends[1]))


def _of_exponentials(
    e: Estimator, m: Monomial, c: fmpq, index: Variable | None, factors: Monomial
) -> Iterator[Known]:
    """Estimates of the term c·m, which take these `factors` of it as one exponential."""
    t = e.p.form(balanced([mul(number(k), a.args[0]) for a, k in factors], add))
    return _weighted(e, written({m - factors: c}), partial(_of_exp, e, t, index), index)


def by_polynomials(e: Estimator, form: Polynomial) -> Iterator[Known]:
    """Estimates of one logarithm of the payoffs, or else of one product of their exponentials."""

    def moved(m: Monomial, head: str) -> list[Node]:
        return [a for a in atoms_of([{m: fmpq(1)}]) if a.head == head and PAYOFFS in a.free]

    terms = [*_terms(e, form)]
    for m, c, index in terms:
        for atom in (atom for atom in moved(m, "log") if (atom, 1) in m):
            inside = index is not None and index in atom.free
            weight = coefficient({m: c} if inside else form, atom)
            bounds = partial(_of_log, e, atom.args[0])
            return _weighted(e, weight, bounds, index if inside else None)
    for m, c, index in terms:
        if atoms := moved(m, "exp"):
            every = [a for a, _ in m if a.head == "exp"]
            atoms += [a for a in every if e.p.is_independent_of_play(a)]
            # The other factors may be weights, or a guess that the payoffs are measured from.
            groups = (frozenset(item for item in m if item[0] in own) for own in (atoms, every))
            estimates = partial(_of_exponentials, e, m, c, index)
            return chain.from_iterable(map(estimates, dict.fromkeys(groups)))
    return iter(())


def of_second_moments(e: Estimator, form: Polynomial) -> Iterator[Known]:
    """In a sum Σ w·u², bound u² above by its chord, and below by its tangent at the mean of u."""

    def bounds(u: Node, weight: Node, index: Variable, lower: bool) -> Iterator[Known]:
        if lower:
            mean = make("div", summed(index, mul(weight, u)), summed(index, weight))
            yield Known(power(sub(u, mean), 2))
        elif (ends := ends_of(e.p, u)) and ends[1]:
            margins = sub(u, ends[0]), sub(ends[1], u)
            yield Known(mul(*margins), establish=lambda: [*map(e.shown, margins)])

    for m, c, index in _terms(e, form):
        if index and (square := (u := PAYOFFS(NOW(), index()), 2)) in m:
            own = frozenset(item for item in m - {square} if index in item[0].free)
            estimates = partial(bounds, u, written({own: fmpq(1)}), index)
            yield from _weighted(e, written({m - {square}: c}), estimates, index)


def by_one_term(e: Estimator, form: Polynomial) -> Iterator[Known]:
    """A sum of terms that are not negative is at least its term at the goal's action."""
    for atom in atoms_of([form]) if any(ANY_ACTION in a.free for a in atoms_of([form])) else ():
        if atom.head == "sum" and (c := form.get(frozenset([(atom, 1)]), 0)) > 0:
            term = at(atom.args[1], ANY_ACTION())
            if e.p.n.sign(term).signs <= NONNEGATIVE:
                establish = partial(e.p.apply, laws.below_sum, {"u": atom.args[1]})
                yield Known(mul(number(c), sub(atom, term)), establish=establish)


def by_facts(e: Estimator, form: Polynomial) -> Iterator[Known]:
    """Multiples of the facts that cancel a term of the goal for which no range is known."""
    p, law = e.p, e.p.form(MIX(NOW(), AXIS())).head

    def is_hard(atom: Node) -> bool:
        unbounded = any(v.arguments and v not in (PAYOFFS, law) for v in atom.free)
        return unbounded or any(part.head in ("nearest", "log", "exp") for part in atom.parts())

    hard = [(m, c) for m, c in form.items() if any(is_hard(atom) for atom, _ in m)]
    for fact in reversed([f for f in p.facts if f.relation != "="]) if hard else ():
        holes = (i for i in fact.indices if i.sort is ACTIONS and i not in p.n.facts.fixed)
        node = substituted(fact.difference, dict.fromkeys(holes, ANY_ACTION()))
        p.simplify(node)
        own = p.n.linear(node).polynomial
        factors = [
            written({times(m, other, -1): c / d})
            for (m, c), (other, d) in product(hard, own.items())
            if c * d > 0 and not any(is_hard(atom) for atom, _ in times(m, other, -1))
        ]
        for factor in dict.fromkeys(factors if len(own) > 1 else []):
            defined = all(part.head != "reciprocal" for part in p.form(factor).parts())
            if defined and p.n.sign(factor).signs <= NONNEGATIVE:
                yield Known(mul(factor, node))


def of_norms(e: Estimator, slack: Node) -> Iterator[Known]:
    """Estimates at stage n + 1 of each ‖v⁺‖² that the `slack` of an invariant takes away.

    For a part t of v's update, v[n + 1]⁺ ≤ t⁺, and (t⁺)² is expanded around v or around t − r.
    """
    j, form = new_action(), read(slack)

    def bounds(square: Node, v: Node, step: Node, lower: bool) -> Iterator[Known]:
        parts = (t for t in step.parts() if not t.depth and t.head != "family")
        own = [substituted(t, {AXIS: j()}) for t in parts if {v.head, PAYOFFS} <= t.free]
        for t in sorted(own, key=lambda t: len([*t.parts()])) if not lower else ():
            shrinks = sub(power(make("plus", t), 2), after(NEXT, square))
            for u in (v, sub(t, substituted(GAIN, {AXIS: j()}))) * e.probes.allow(shrinks):
                grows = _instance(e, functions.positive_part_grows, u=u, r=sub(t, u))
                yield Known(
                    add(shrinks, grows.node),
                    establish=lambda a=shrinks, b=grows: (e.shown(a), b.establish()),  # type: ignore[misc]
                )

    for norm, field in product(atoms_of([form]), e.p.dynamics.fields):
        if norm.head == "sum" and field.variable.arguments[1:]:
            square, v = at(norm.args[1], j()), field.variable(NOW(), j())
            if any(square in (power(b, 2), mul(b, b)) for b in (v, make("plus", v))):
                estimates = partial(bounds, square, v, field.step)
                yield from _weighted(e, coefficient(form, norm), estimates, j)
