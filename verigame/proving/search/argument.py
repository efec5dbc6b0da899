"""The proof in order: each mix is a law, each operation is defined, the invariants, the bound."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

from verigame.checking.budget import Budget
from verigame.proving.conclusions import (
    NOT_NEGATIVE,
    SUMS_TO_ONE,
    Conclusion,
    bound_at,
    conclusions,
    nontrivial_obligations,
)
from verigame.proving.evaluation import sampled
from verigame.proving.search import algorithms, closed_forms, invariants
from verigame.proving.search.algorithms import Slack, inherit, slack_of
from verigame.proving.search.learner_proof import Depth, LearnerProof, after, at_action
from verigame.proving.search.one_stage import OneStage
from verigame.proving.search.stuck import Stuck, showing
from verigame.proving.search.tactics import Open
from verigame.proving.tracing.dynamics import Dynamics
from verigame.proving.tracing.play import ELAPSED, HORIZON, MIX, NEXT, NOW, REGRET, START, entry_of
from verigame.proving.tracing.values import AXIS, SIZE, Condition
from verigame.symbolic.library import functions, laws, regret, simplex
from verigame.symbolic.syntax import ONE, ZERO, Node, add, family, make, number
from verigame.symbolic.theorems import Statement, Theorem

_ANY_SIZE = 0
"""In place of the least number of actions, this asks for a proof that supposes nothing of it."""


class _Argument:
    """The proof for a single action if `least` is 1, and otherwise for `least` or more."""

    def __init__(
        self, dynamics: Dynamics, total: bool, least: int, budget: Budget, hard: set[Conclusion]
    ) -> None:
        self.p = p = LearnerProof(dynamics, budget)
        self.total, self.single, self._signs_found = total, least == 1, False
        p.samples = [*sampled(dynamics, 1 if self.single else max(least, 2) + 2)]
        self.search = OneStage(p, [1] if self.single else [max(least, 2), least + 5], hard)
        if self.single:
            p.d.rewrite(p.suppose(SIZE, "=", ONE))
        elif least == _ANY_SIZE:
            (one,) = p.apply(laws.below_sum, {"u": family([AXIS], ONE)})
            size = p.keep(p.d.establish(p.stated(ONE, "≤", SIZE), by=[one.node])).difference
            p.apply(functions.log_increases, {"a": ONE, "b": SIZE}, [size])
        else:
            many = p.suppose(number(least), "≤", SIZE).difference
            p.apply(functions.log_is_positive, {"a": SIZE}, [many])
        if make("log", number(2)) in dynamics.bound.parts():
            for fact in p.apply(functions.log_of_two, {}):
                p.keep(fact.statement)
        if HORIZON in dynamics.free:
            p.show(ZERO, "<", HORIZON())
        p.unfold()

    def _keep_projections(self) -> None:
        """Keep that each projection is a law, and brings no vertex farther."""
        p = self.p
        mixes = (after(stage, p.dynamics.mix) for stage in (NOW(), START))
        formulas = *mixes, *(field.step for field in p.dynamics.fields)
        for part in (part for formula in formulas for part in formula.parts()):
            if part.head == "nearest" and not part.args[1].depth:
                _, mass, *bounds = p.apply(simplex.projection, {"u": part.args[1]})
                p.d.rewrite(mass.statement)
                p.facts += [fact.statement for fact in bounds]

    def _find_signs(self) -> None:
        if not self._signs_found:
            closed_forms.find_signs(self.p)
            self._signs_found = True

    def _prove(
        self, what: str, tactic: Callable[..., Statement], conclusion: Conclusion
    ) -> Statement:
        """Try a tactic, and if it fails try it again with the signs of the fields."""
        with showing(what, conclusion):
            if not self._signs_found:
                with suppress(Open):
                    return tactic(*conclusion)
            self._find_signs()
            return tactic(*conclusion)

    def _bound(self, slacks: list[Slack], by_stage: bool = False) -> Statement:
        """Establish the user's bound, by showing that its slack is at least one of these.

        It is shown for stage 1 and stage n + 2 if `by_stage`, and else for any stage n ≥ 1.
        """
        p, goal = self.p, bound_at(NEXT, self.p.dynamics, self.total)

        def via(stage: Node) -> list[Node]:
            totals = [slack(stage) for slack in slacks]
            return totals if self.total else [make("div", s, make("real", stage)) for s in totals]

        if by_stage:
            return p.always(*goal, Depth.CACHES, lambda stage: via(make("next", stage)))
        excess, _, _ = bound_at(NOW(), p.dynamics, self.total, Condition(ONE, ELAPSED))
        if slacks:
            general = p.show(at_action(excess), "≤", ZERO, via(NOW()))
        else:
            general = self.search.establish(at_action(excess), "≤", ZERO, inductive=False)
        return p.d.establish(p.stated(*goal), after(NEXT, general.difference))

    def _known_bound(self, trivial: Slack) -> Statement:
        """Recognise the algorithm, and compare each bound that it has with the user's."""
        p, failures = self.p, list[Stuck]()
        p.open(Depth.CACHES)
        for algorithm, by_stage in (algorithms.hedge, True), (algorithms.matching, False):
            try:
                for slack in algorithm(p):
                    try:
                        return self._bound([slack, trivial], by_stage)
                    except Open as error:
                        stuck = Stuck("the bound follows from the one that was proved", error)
                        stage = make("next", NEXT) if by_stage else NOW()
                        sharp = at_action(add(slack(stage), entry_of(REGRET, stage)))
                        stuck.proved_bound = stage, p.simplify(sharp)
                        failures.append(stuck)
            except Stuck as stuck:
                failures.append(stuck)
            if failures:
                break
        with suppress(Open):
            return self._bound([trivial])
        unknown = "this is regret matching or Hedge; for another algorithm, give an invariant"
        raise failures[0] if failures else Stuck(unknown)

    def theorem(self, known: bool) -> Theorem:
        p = self.p
        closed_forms.solve(p, closed_forms.counters(p))
        self._keep_projections()
        law = partial(self._prove, "each mix is a law", p.of_the_mix)
        p.d.rewrite(p.keep(law(SUMS_TO_ONE)))
        try:
            p.keep(p.as_written(MIX, after(NEXT, p.dynamics.mix)))
        except Open:
            p.keep(law(NOT_NEGATIVE))
        if known and not self.single:
            closed_forms.solve(p, [f for f in p.unsolved if f.variable.name.startswith("self")])
        if not known:
            self._find_signs()
            invariants.keep_laws_below_one(p)
            self.search.proportions += invariants.kept_proportions(p)
        for obligation, conclusion in nontrivial_obligations(p.dynamics):
            self._prove(
                f"{obligation.purpose}, at {obligation.place}",
                p.directly_or_by_induction if known else self.search.establish,
                conclusion,
            )
        trivial, nothing = inherit(p, regret.any_learner)
        if self.single:
            p.keep(p.d.establish(p.stated(entry_of(REGRET), "≤", ZERO), by=[nothing.node]))
        if not known:
            invariants.keep_squares(p)
            invariants.establish(self.search)
        with showing("the bound holds" if known else "the bound follows from the invariant"):
            if known and not self.single:
                self._known_bound(slack_of(trivial))
            else:
                self._bound([slack_of(nothing)] * self.single)
        if known:
            invariants.establish(self.search)
        return p.d.theorem(
            [p.d.establish(p.stated(*q)) for q in conclusions(p.dynamics, self.total)]
        )


def theorem_of(dynamics: Dynamics, total: bool, least: int, known: bool, budget: Budget) -> Theorem:
    """The theorem for `least` actions or more, or `Stuck`.

    A `known` algorithm is recognised. For another, the invariants must lead to the bound.
    """
    hard: set[Conclusion] = set()

    def case(least: int, name: str) -> Theorem:
        try:
            with showing("the proof goes through"):
                found = _Argument(dynamics, total, least, budget, hard).theorem(known)
        except Stuck as stuck:
            stuck.single = least == 1
            raise
        return replace(found, name=name, module="learner")

    several = case(max(least, 2), "several_actions")
    if least > 1:
        return several
    if hard:  # The plays of one action would tell no estimate from another.
        with suppress(Stuck):
            return case(_ANY_SIZE, "every_size")
    single, p = case(1, "one_action"), LearnerProof(dynamics, budget)

    def from_case(theorem: Theorem, conclusion: Conclusion) -> Statement:
        if theorem is single:
            size = p.apply(laws.below_sum, {"u": family([AXIS], ONE)})
        else:
            size = p.apply(simplex.at_least_two, {})
        reasons = [fact.node for fact in size] + [fact.difference for fact in p.facts]
        p.apply(SimpleNamespace(theorem=theorem), {}, reasons)
        return p.d.establish(p.stated(*conclusion))

    few = p.d.statement(SIZE, "≤", ONE)
    proved = [
        p.cases(
            few, partial(from_case, single, conclusion), partial(from_case, several, conclusion)
        )
        for conclusion in conclusions(dynamics, total)
    ]
    return replace(p.d.theorem(proved), name="every_size", module="learner")
