"""An invariant by induction, where its step is an inequality on one stage that needs estimates."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property, partial

from flint import fmpq

from verigame.proving.conclusions import Conclusion, is_of_a_stage
from verigame.proving.evaluation import varied
from verigame.proving.search import relaxations
from verigame.proving.search.combinations import atoms_of
from verigame.proving.search.estimates import Estimator
from verigame.proving.search.learner_proof import Depth, LearnerProof, after, at_action
from verigame.proving.search.probes import Probes
from verigame.proving.search.tactics import ANY_ACTION, Open
from verigame.proving.tracing.play import ELAPSED, MIX, NEXT, NOW, START, entry_of
from verigame.proving.tracing.values import AXIS, over_actions
from verigame.symbolic.polynomials import read, written
from verigame.symbolic.reasons import POSITIVE
from verigame.symbolic.syntax import (
    ZERO,
    Node,
    Unproved,
    Variable,
    add,
    family,
    make,
    mul,
    neg,
    sub,
    substituted,
)
from verigame.symbolic.theorems import Relation, Statement


class OneStage:
    """The search by estimates, which is guided by plays with these numbers of `actions`.

    `hard` gathers the relations that needed estimates, which another case then tries first.
    `proportions` are the facts x Σw = w that have been kept so far. With them each weight is
    written as x times a total, so that a stage is about the mix and the payoffs alone.
    """

    def __init__(self, p: LearnerProof, actions: list[int], hard: set[Conclusion]) -> None:
        self.p, self.actions, self.hard = p, actions, hard
        self.proportions: list[Statement] = []
        self._shares: list[Statement] = []

    @cached_property
    def probes(self) -> Probes:
        return Probes(self.p, [*varied(self.p.dynamics, self.actions)])

    def _share(self, proportion: Statement) -> Statement:
        """From x Σw = w, an equation for one atom of w[k] in terms of x[k] and a new total W."""
        p, x = self.p, at_action(entry_of(MIX))
        if len(weight := read(p.form(proportion.right))) != 1:
            raise Unproved("the weight is not one product")
        ((m, c),) = weight.items()
        own = frozenset(item for item in m if ANY_ACTION in item[0].free)
        v, scale = written({own: fmpq(1)}), written({m - own: c})
        mass = over_actions("sum", substituted(v, {ANY_ACTION: AXIS()}))
        name = f"mass {len(self.probes.meanings)}"
        W = p.auxiliary(name, after(START, mass), lambda _: after(NEXT, mass))
        assert isinstance(W.head, Variable)
        self.probes.meanings[W.head] = family([NOW], mass)
        same = p.always(W, "=", mass, Depth.CACHES).difference
        strict = p.n.sign(v).signs == POSITIVE
        p.d.establish(p.stated(ZERO, "<" if strict else "≤", W), add(mass, same))
        error = add(make("div", proportion.difference, scale), mul(x, same))
        error = p.d.establish(p.stated(mul(x, W), "=", v), error).difference
        if strict:
            p.d.establish(p.stated(ZERO, "<", x), make("div", add(v, error), W))
        for atom in atoms_of([{own: fmpq(1)}]):
            if (atom, 1) in own:
                rest = written({own - {(atom, 1)}: fmpq(1)})
                value, slack = make("div", mul(x, W), rest), neg(make("div", error, rest))
            else:
                value = p.form(make("div", mul(v, atom), mul(x, W)))
                slack = make("div", mul(atom, error), mul(x, W))
            if atom not in value.parts():
                return p.d.establish(p.stated(atom, "=", value), slack)
        raise Unproved("no atom of the weight can be solved for")

    def _in_shares(self) -> Estimator:
        """Use the shares at the stage that the present block holds fixed."""
        for share in self._shares:
            self.p.d.rewrite(self.p.d.establish(self.p.stated(share.left, "=", share.right)))
        return Estimator(self.p, self.probes)

    def _step(self, goal: Statement) -> None:
        e, following = self._in_shares(), after(NEXT, goal.difference)
        with suppress(Unproved):
            norms = relaxations.of_norms(e, goal.difference)
            change = e.shown(sub(following, goal.difference), norms).difference
            result = self.p.stated(after(NEXT, goal.left), goal.relation, after(NEXT, goal.right))
            self.p.d.establish(result, add(change, goal.difference))
            return
        if goal.relation == "<":
            e.positive(following)
        else:
            e.shown(following, relaxations.of_norms(e, goal.difference))

    def _at_once(self, left: Node, relation: Relation, right: Node) -> Statement:
        p = self.p

        def at_this_stage() -> Statement:
            e, goal = self._in_shares(), p.stated(left, relation, right)
            fact = (e.positive if relation == "<" else e.shown)(goal.difference)
            return p.d.establish(goal, fact.difference)

        def never() -> Statement:
            return p.d.establish(p.stated(ZERO, "<", ZERO), sub(ELAPSED, ELAPSED))

        # The second case is n < n. The split only serves to hold the stage fixed.
        return p.cases(p.stated(ELAPSED, "≤", ELAPSED), at_this_stage, never)

    def _estimated(self, conclusion: Conclusion, inductive: bool) -> Statement:
        while self.proportions:
            with suppress(Unproved):
                self._shares.append(self._share(self.proportions.pop()))
        if inductive:
            return self.p.always(*conclusion, step=self._step)
        return self._at_once(*conclusion)

    def establish(
        self, left: Node, relation: Relation, right: Node, inductive: bool = True
    ) -> Statement:
        """Establish a relation by combining the facts, and else by estimates.

        An induction is tried if it is `inductive`, and does not speak of the stage's payoffs.
        """
        p, conclusion = self.p, (left, relation, right)
        estimated = partial(
            self._estimated, conclusion, inductive and not is_of_a_stage(conclusion)
        )
        if expected := conclusion in self.hard:
            with suppress(Unproved):
                return estimated()
        try:
            return (p.directly_or_by_induction if inductive else p.show)(*conclusion)
        except Open:
            if not expected:
                with suppress(Unproved):
                    result = estimated()
                    self.hard.add(conclusion)
                    return result
            raise
