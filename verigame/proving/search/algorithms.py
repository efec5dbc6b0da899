"""Recognising regret matching and Hedge in a learner's mix, and inheriting their bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise, product
from typing import TypeAlias

import numpy as np

from verigame.proving.search.closed_forms import coefficient, is_constant, rate_of
from verigame.proving.search.learner_proof import LearnerProof, after, at_action
from verigame.proving.search.stuck import Stuck, showing
from verigame.proving.search.tactics import ANY_ACTION, Open
from verigame.proving.tracing.play import (
    ELAPSED,
    GAIN,
    MIX,
    NEXT,
    NOW,
    PAYOFFS,
    REGRET,
    START,
    TOTAL_REGRET,
    entry_of,
)
from verigame.proving.tracing.values import ACTIONS, AXIS, SIZE
from verigame.symbolic.elementary import exp, sqrt
from verigame.symbolic.indices import Index
from verigame.symbolic.library import regret
from verigame.symbolic.polynomials import read
from verigame.symbolic.proof import Conclusions, Result
from verigame.symbolic.sets import IndexSet
from verigame.symbolic.syntax import (
    ONE,
    ZERO,
    Node,
    Unproved,
    add,
    make,
    number,
    replaced,
    sub,
    substituted,
)
from verigame.symbolic.terms import Term

Slack: TypeAlias = Callable[[Node], Node]
"""For a stage m, the slack B − R[m, k] of a bound B on the regret. The proof knows its sign."""


def _vector(p: LearnerProof, entry: Node) -> Term:
    return Term(entry, [ACTIONS], p.n)


def inherit(p: LearnerProof, theorem: Result, **values: Term) -> Conclusions:
    """Apply a theorem of the library to this play."""
    low, high = map(p.term, p.dynamics.payoff_range)
    given = {"I": IndexSet(ACTIONS), "a": low, "Δ": high - low, **values}
    return p.use(theorem, given, by=[p.term(fact.difference) for fact in p.facts])


def slack_of(fact: Term) -> Slack:
    """The slack of a proved bound on the regret at every stage."""
    return lambda stage: at_action(fact[Index(stage)].node)


def _regret_candidates(p: LearnerProof) -> Iterator[tuple[Term, Term]]:
    """Candidates for the vector Q whose positive part regret matching plays, each with a unit.

    Q is the total regret R, perhaps plus an initial value, or a formula in the fields such that
    some update takes the positive part of a multiple of Q + r, where r is the stage's regret. The
    unit is the factor that converts the field into Q.
    """
    payoff, found = at_action(entry_of(PAYOFFS)), dict[Node, Node]()
    for field in p.unsolved:
        now, step = at_action(entry_of(field.variable)), p.settled(at_action(field.step))
        step = p.form(
            replaced(step, at_action(entry_of(REGRET, NEXT)), at_action(TOTAL_REGRET.step))
        )
        for part in (part for part in step.parts() if part.head == "plus" and not part.depth):
            own, new = (coefficient(read(part.args[0]), atom) for atom in (now, payoff))
            if new is not ZERO:
                queue = p.form(sub(make("div", part.args[0], new), at_action(GAIN)))
                unit = ONE if own is ZERO else p.form(make("div", own, new))
                found.setdefault(substituted(queue, {ANY_ACTION: AXIS()}), unit)
    found[entry_of(REGRET)] = ONE
    starts = (
        f.first for f in p.dynamics.fields if f not in p.unsolved and f.variable.arguments[1:]
    )
    found |= {add(entry_of(REGRET), first): ONE for first in starts if first is not ZERO}
    for queue, unit in found.items():
        if PAYOFFS not in queue.free and AXIS in queue.free:
            yield _vector(p, queue), p.term(unit)


def _thresholds(p: LearnerProof) -> list[Node]:
    """The positive numbers that the code compares something with, as in `total > 1e-12`."""
    formulas = p.dynamics.mix, *(field.step for field in p.dynamics.fields)
    tests = [part for node in formulas for part in node.parts() if part.head == "cases"]
    on_play = [
        test for test in tests if any(v.arguments[1:] for side in test.args[:2] for v in side.free)
    ]
    sides = [side for test in on_play for side in test.args[:2]]
    return [*dict.fromkeys(side for side in sides if side.head == "number" and side is not ZERO)]


def _seems_to_match(p: LearnerProof, queue: Node, weight: Node) -> bool:
    """Whether the mix is proportional to (Q + cL)⁺ in the samples. This discards wrong guesses."""
    for before, state in pairwise(p.samples):
        last = before.vector(GAIN)
        w = np.maximum(state.vector(queue) + state.vector(weight) * last, 0)
        if not np.allclose(state.values[MIX] * w.sum(), w):
            return False
    return True


def matching(p: LearnerProof) -> Iterator[Slack]:
    """The bound of regret matching, if x ∝ (Q + cL)⁺, where L is the last stage's regret."""
    x, r = _vector(p, entry_of(MIX)), _vector(p, GAIN)
    last = _vector(p, p.auxiliary("L", ZERO, lambda _: GAIN, vector=True))
    numbers = (part for part in p.dynamics.mix.parts() if part.head == "number")
    for (Q, unit), c in product([*_regret_candidates(p)], dict.fromkeys([ZERO, ONE, *numbers])):
        if not _seems_to_match(p, Q.node, c):
            continue
        levels = [
            p.term(level) * size * unit for level in _thresholds(p) for size in (1, p.term(SIZE))
        ]
        for theta in (*(level for level in levels if is_constant(level.node)), p.term(ZERO)):
            w, later = (Q + p.term(c) * last).plus, _vector(p, after(NEXT, Q.node))
            try:
                p.of_the_mix(((w.sum() - theta).plus * (x * w.sum() - w)).node, "=", ZERO)
                p.keep(p.by_a_step((Q + r).node, "≤", later.node))
                p.keep(p.by_a_step(later.plus.node, "=", (Q + r).plus.node))
                start = p.term(p.form(at_action(after(START, Q.node))))
                values = {"Q": Q.over(Index(NOW())), "c": p.term(c), "θ": theta, "q": start}
                bound, squares = inherit(p, regret.matching_rate, **values)
            except Unproved:
                continue
            p.keep(squares.statement)
            yield slack_of(bound)
            return


def _sums_of_rates(first: Term, later: Term, n: Term) -> Iterator[Term]:
    """Candidate bounds on η_1 + … + η_(n+2), sharpest first, for a rate constant or like 1/√n."""
    if is_constant(later.node):
        yield first + (n + 1) * later
    else:
        yield first * (2 * sqrt(n + 2) - 1)
        yield 2 * first * sqrt(n + 1)
        yield 2 * (n + 2) * later
        yield (n + 2) * first


def hedge(p: LearnerProof) -> Iterator[Slack]:
    """The bounds of Hedge, at stage 1 and at n + 2, if the mix is in proportion to exp(ηR)."""
    x, R = _vector(p, entry_of(MIX)), _vector(p, entry_of(REGRET))
    if not any(part.head == "exp" for part in p.form(after(NEXT, x.node)).parts()):
        return
    mix, total = (at_action(after(NEXT, v.node)) for v in (x, R))
    later = rate_of(read(p.settled(mix)), total)
    if later is ZERO or any(variable.arguments for variable in later.free):
        return
    # The first mix is uniform at any rate. Use the formula's rate there, if it is valid.
    first = replaced(p.form(later), ELAPSED, number(-1))
    try:
        p.show(ZERO, "<", first), p.show(after(START, later), "≤", first)
    except Open:
        first = after(START, later)
    eta = p.term(p.auxiliary("η", first, lambda _: later))
    with showing("Hedge's rate is positive and never rises"):
        p.always(ZERO, "<", eta.node)
        p.always(after(NEXT, eta.node), "≤", eta.node)
    with showing("the mix is in proportion to exponential weights"):
        p.of_the_mix((x * exp(eta * R).sum()).node, "=", exp(eta * R).node)
    result = inherit(p, regret.hedge_rate)
    (bound,), rates, now = result, result.term("V"), Index(NOW())
    low, high = map(p.term, p.dynamics.payoff_range)

    def slack(afterwards: Term, stage: Node) -> Node:
        return at_action((afterwards if NOW in stage.free else bound[Index(START)]).node)

    for most in _sums_of_rates(p.term(first), p.term(later), p.term(ELAPSED)):
        with suppress(Open):
            spare = p.term(p.always(rates[now.next.next].node, "≤", most.node).difference)
            yield partial(slack, bound[now.next] + (high - low) ** 2 / 8 * spare)
    raise Stuck("Hedge's rate is constant, or falls like 1/√t")
