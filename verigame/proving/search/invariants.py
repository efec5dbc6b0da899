"""Proving the invariants that the user gives, with the facts that such proofs usually need."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations, product

from verigame.proving.conclusions import as_conclusion
from verigame.proving.search.learner_proof import LearnerProof, at_action
from verigame.proving.search.one_stage import OneStage
from verigame.proving.search.stuck import showing
from verigame.proving.search.tactics import ANY_ACTION, Open
from verigame.proving.tracing.play import GAIN, MIX, PAYOFFS, entry_of
from verigame.proving.tracing.values import AXIS, over_actions
from verigame.symbolic.library import functions, laws, weights
from verigame.symbolic.reasons import NONNEGATIVE
from verigame.symbolic.syntax import ONE, ZERO, Node, Unproved, add, at, family, make, mul, sub
from verigame.symbolic.theorems import Statement


def keep_squares(p: LearnerProof) -> None:
    """Keep the bounds on the squares of a payoff and of a stage's regret."""
    low, high = p.dynamics.payoff_range
    span, payoff = sub(high, low), entry_of(PAYOFFS)
    for margins in (sub(payoff, low), sub(high, payoff)), (add(GAIN, span), sub(span, GAIN)):
        factors = [p.show(ZERO, "≤", at_action(margin)).difference for margin in margins]
        p.keep(p.d.establish(p.d.statement(ZERO, "≤", mul(*factors))))


def keep_laws_below_one(p: LearnerProof) -> None:
    """Keep that no entry of the mix, or of a field that is a law, exceeds 1."""
    vectors = (f.variable for f in p.dynamics.fields if f.variable.arguments[1:])
    for x in dict.fromkeys(p.form(entry_of(variable)) for variable in (MIX, *vectors)):
        if p.form(over_actions("sum", x)) is ONE:
            with suppress(Unproved):
                (below,) = p.apply(laws.below_sum, {"u": family([AXIS], x)})
                p.keep(p.d.establish(p.stated(x, "≤", ONE), at_action(below.node)))


def kept_proportions(p: LearnerProof) -> Iterator[Statement]:
    """Keep that x Σw = w, for each sum that the mix divides by or normalises."""
    for part in p.dynamics.mix.parts():
        mass = part.args[1] if part.head == "div" else part
        if (
            part.head in ("div", "proportional")
            and mass.head in ("sum", "proportional")
            and not mass.args[1].depth
        ):
            w = at(mass.args[1], AXIS())
            with suppress(Open):
                yield p.keep(p.of_the_mix(mul(entry_of(MIX), over_actions("sum", w)), "=", w))


def _keep_plain_signs(p: LearnerProof, formula: Node) -> None:
    """Keep that squares and their sums are not negative, before expanding them hides it."""
    for part in at_action(formula).parts():
        closed = part.head in ("sum", "pow") and not part.depth
        if closed and p.n.sign(part, NONNEGATIVE).signs <= NONNEGATIVE:
            p.keep(p.d.establish(p.d.statement(ZERO, "≤", part)))


def _keep_logs_of_sums(p: LearnerProof, formula: Node) -> None:
    """Keep that v_k ≤ ln Σ exp(v), and ⟨x, v⟩ ≤ ln⟨x, exp v⟩, for such sums inside a logarithm."""
    inside = (part for log in formula.parts() if log.head == "log" for part in log.parts())
    for total in dict.fromkeys(part for part in inside if part.head == "sum" and not part.depth):
        term = at(total.args[1], AXIS())
        for x, w in permutations(term.args) if term.head == "mul" else [(ONE, term)]:
            if w.head == "exp":
                lemma = weights.below_soft_maximum if x is ONE else weights.below_exponential_mean
                law = {} if x is ONE else {"x": family([AXIS], x)}
                with suppress(Unproved):
                    p.keep(p.apply(lemma, {"u": family([AXIS], *w.args)} | law)[0].statement)


def _keep_entries_of_norms(p: LearnerProof, facts: list[Statement]) -> None:
    """Where the invariants give ‖v‖² ≤ c, keep that each entry of v is at most √c."""
    sums, reasons = [f.left for f in facts if f.left.head == "sum"], [f.difference for f in facts]
    for norm, most in product(sums, (fact.right for fact in facts)):
        square = at(norm.args[1], ANY_ACTION())
        twice = square.head == "mul" and square.args[0] is square.args[1]
        if twice or (square.head, square.value) == ("pow", 2):
            with suppress(Unproved):
                below = p.d.establish(p.d.statement(norm, "≤", most), by=reasons).difference
                p.d.establish(p.d.statement(ZERO, "≤", most), add(below, norm))
                (each,) = p.apply(laws.below_sum, {"u": norm.args[1]})
                values = {"a": square.args[0], "b": make("sqrt", most)}
                p.keep(p.apply(functions.from_squares, values, [each.node, below])[0].statement)


def _keep_exponents(p: LearnerProof, facts: list[Statement]) -> None:
    """Where an invariant gives Σ exp(v) ≤ c, keep that each entry of v is at most ln c."""
    for fact in (fact for fact in facts if fact.left.head == "sum"):
        if (term := at(fact.left.args[1], ANY_ACTION())).head == "exp":
            with suppress(Unproved):
                p.d.establish(p.d.statement(ZERO, "<", fact.right), add(fact.difference, fact.left))
                (each,) = p.apply(laws.below_sum, {"u": fact.left.args[1]})
                values = {"a": term.args[0], "b": make("log", fact.right)}
                reasons = [each.node, fact.difference]
                p.keep(p.apply(functions.from_exponentials, values, reasons)[0].statement)


def establish(search: OneStage) -> None:
    """Prove and keep each invariant in turn."""
    p = search.p
    facts, count = [], len(p.dynamics.invariants)
    for place, conclusion in enumerate(map(as_conclusion, p.dynamics.invariants), 1):
        _keep_plain_signs(p, formula := sub(conclusion[0], conclusion[2]))
        _keep_logs_of_sums(p, formula)
        name = "the invariant" if count == 1 else f"invariant {place}"
        with showing(f"{name} holds at every stage", conclusion):
            facts.append(p.keep(search.establish(*conclusion)))
    _keep_entries_of_norms(p, facts)
    _keep_exponents(p, facts)
