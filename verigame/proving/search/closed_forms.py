"""Closed forms of a learner's fields, such as counts, totals, means and weights.

Each is guessed from the field's update, and then proved by induction.
"""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from verigame.proving.search.learner_proof import Depth, LearnerProof, after, at_action
from verigame.proving.search.tactics import Open
from verigame.proving.tracing.play import (
    EARNED,
    ELAPSED,
    HORIZON,
    MIX,
    NEXT,
    NOW,
    PAYOFFS,
    REGRET,
    START,
    Field,
    entry_of,
)
from verigame.proving.tracing.values import ACTIONS, AXIS, over_actions
from verigame.symbolic.operators import origin
from verigame.symbolic.polynomials import Polynomial, read, written
from verigame.symbolic.syntax import (
    ONE,
    REAL,
    ZERO,
    Node,
    Unproved,
    Variable,
    add,
    family,
    make,
    mul,
    number,
    replaced,
    sub,
    substituted,
)


def is_constant(node: Node) -> bool:
    """Whether it depends on the setting alone."""
    return node.free <= {*ACTIONS.free, HORIZON}


def coefficient(form: Polynomial, atom: Node) -> Node:
    """The coefficient of an atom, from the monomials in which its exponent is 1."""
    return written({m - {(atom, 1)}: c for m, c in form.items() if (atom, 1) in m})


def rate_of(form: Polynomial, atom: Node) -> Node:
    """The η of a factor exp(η·atom) in the first monomial that has one."""
    for m in form:
        parts = [(coefficient(read(a.args[0]), atom), k) for a, k in m if a.head == "exp"]
        rate = ZERO
        for slope, k in sorted(parts, key=lambda part: part[0].key):
            rate = rate if slope is ZERO else add(rate, mul(number(k), slope))
        if rate is not ZERO:
            return rate
    return ZERO


def one_stage_earlier(p: LearnerProof, node: Node) -> Node:
    """A formula that is independent of play, with n − 1 in place of n."""
    unknown = Variable("", REAL)
    return substituted(replaced(p.form(node), ELAPSED, unknown()), {unknown: sub(ELAPSED, ONE)})


def _total(p: LearnerProof, step: Node) -> Node | None:
    """The sum of `step` over the past stages, if it is αU + β⟨x, U⟩ + γ for constant α, β, γ."""
    form, earned = read(p.settled(at_action(step))), p.form(EARNED)
    alpha, beta = coefficient(form, at_action(entry_of(PAYOFFS))), coefficient(form, earned)
    gamma = p.form(at_action(sub(step, add(mul(alpha, entry_of(PAYOFFS)), mul(beta, earned)))))
    if not all(map(is_constant, (alpha, beta, gamma))):
        return None
    result = mul(gamma, ELAPSED)
    if alpha is not ZERO:
        result = add(mul(alpha, entry_of(REGRET)), result)
    if (both := p.form(add(alpha, beta))) is not ZERO:
        result = add(
            result, mul(both, p.auxiliary("earnings", ZERO, lambda last: add(last, EARNED)))
        )
    return result


def _as_total(p: LearnerProof, field: Field) -> bool:
    """Try to write the field as a total, or as a mean over n or n + 1 stages."""
    now = entry_of(field.variable)
    for count in ONE, ELAPSED, add(ELAPSED, ONE):
        if total := _total(p, sub(mul(after(NEXT, count), field.step), mul(count, now))):
            value = add(mul(after(START, count), field.first), total)
            scaled = p.always(mul(count, now), "=", value)
            stage = NEXT if count is ELAPSED else NOW()
            goal = p.stated(after(stage, now), "=", after(stage, make("div", value, count)))
            p.d.rewrite(p.d.establish(goal, after(stage, make("div", scaled.difference, count))))
            return True
    return False


def _up_to_a_constant(p: LearnerProof, field: Field) -> bool:
    """Try to write the field as αR + z or z·exp(αR), for numbers α and z at each stage."""
    step = substituted(field.step, {MIX: family([NOW, AXIS], p.dynamics.mix)})
    form, payoff = read(p.settled(at_action(step))), at_action(entry_of(PAYOFFS))
    now, regret = entry_of(field.variable), entry_of(REGRET)
    join, part = ("add", "sub") if rate_of(form, payoff) is ZERO else ("mul", "div")
    slope = (coefficient if join == "add" else rate_of)(form, payoff)
    others = {f.variable for f in p.unsolved} - {field.variable}
    if (
        slope is ZERO
        or not p.is_independent_of_play(slope)
        or step.free & others
        or AXIS in field.first.free
        or field.variable not in step.free
    ):
        return False
    base = mul(slope if is_constant(slope) else one_stage_earlier(p, slope), regret)
    base = base if join == "add" else make("exp", base)

    def following(z: Node) -> Node:
        value = substituted(step, {field.variable: family([NOW, AXIS], make(join, z, base))})
        return substituted(make(part, value, after(NEXT, base)), {AXIS: origin(ACTIONS)})

    z = p.auxiliary(f"level of {field.variable.name}", field.first, following)
    if join == "mul":
        p.always(ZERO, "<", z)
    p.d.rewrite(p.always(now, "=", make(join, z, base), Depth.MIX))
    return True


def _as_shifted_total(p: LearnerProof, field: Field) -> bool:
    """Try to write the field as a total plus a multiple of another, such as the last regret."""
    now = entry_of(field.variable)
    for other in (f for f in p.unsolved if f.variable in field.step.free - {field.variable}):
        last = entry_of(other.variable)
        c = coefficient(read(p.settled(at_action(field.step))), at_action(last))
        change = sub(add(field.step, mul(c, other.step)), add(now, mul(c, last)))
        if is_constant(c) and (total := _total(p, change)):
            first = add(field.first, mul(c, other.first))
            p.d.rewrite(p.always(now, "=", sub(add(first, total), mul(c, last))))
            return True
    return False


def _as_schedule(p: LearnerProof, field: Field) -> bool:
    """Try to write the field as a function of the stage, if each update recomputes it."""
    if field.variable in field.step.free or not p.is_independent_of_play(at_action(field.step)):
        return False
    p.d.rewrite(p.always(entry_of(field.variable), "=", one_stage_earlier(p, field.step)))
    return True


def _as_flag(p: LearnerProof, field: Field) -> bool:
    """Try to write the field as a flag that is set in the first stage and never changes."""
    value = substituted(field.step, {field.variable: family([NOW], field.first)})
    if not is_constant(value := p.form(value)) or field.variable not in field.step.free:
        return False
    now = entry_of(field.variable)
    p.d.rewrite(p.always(now, "=", make("cases", ELAPSED, ZERO, field.first, value)))
    return True


def solve(p: LearnerProof, fields: list[Field]) -> None:
    """Replace as many of these fields as possible by formulas in the regret and the stage."""
    while True:
        count = len(p.unsolved)
        for field in (field for field in fields if field in p.unsolved):
            vector = len(field.variable.arguments) == 2
            others = (_up_to_a_constant, _as_shifted_total) if vector else (_as_flag, _as_schedule)
            for guess in (_as_total, *others):
                with suppress(Unproved):
                    if guess(p, field):
                        del p.unsolved[field]
                        break
        if len(p.unsolved) == count:
            return


def counters(p: LearnerProof) -> list[Field]:
    """The fields that do not depend on play."""
    fields = list(p.unsolved)
    while True:
        allowed = {f.variable for f in fields}
        kept = [f for f in fields if all(v in allowed or not v.arguments for v in f.step.free)]
        if kept == fields:
            return fields
        fields = kept


def _positive(p: LearnerProof, field: Field) -> None:
    now = entry_of(field.variable)
    with suppress(Open):
        if all((sample.vector(now) > 0).all() for sample in p.samples):
            p.keep(p.always(ZERO, "<", now, Depth.MIX))
            return
    try:
        p.keep(p.as_written(field.variable, field.step))
    except Open:
        p.keep(p.always(ZERO, "≤", now, Depth.MIX))


def _of_mass_one(p: LearnerProof, field: Field) -> None:
    mass = over_actions("sum", entry_of(field.variable))
    p.d.rewrite(p.keep(p.always(mass, "=", ONE, Depth.MIX)))


def find_signs(p: LearnerProof) -> None:
    """Keep each field's sign, and that it sums to 1, wherever an induction shows it."""
    waiting = [
        partial(guess, p, field)
        for field in p.unsolved
        for guess in (_positive, _of_mass_one)[: len(field.variable.arguments)]
    ]
    while True:
        count = len(waiting)
        for guess in list(waiting):
            with suppress(Open):
                guess()
                waiting.remove(guess)
        if len(waiting) in (0, count):
            return
