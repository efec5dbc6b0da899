"""The premises of the theorem on a traced learner, and the induction on its stages."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import partial

from verigame.checking.budget import Budget
from verigame.proving.search.tactics import ANY_ACTION, Open, Tactics
from verigame.proving.tracing.dynamics import Dynamics
from verigame.proving.tracing.play import (
    DRAWN,
    HORIZON,
    MIX,
    NEXT,
    NOW,
    PAYOFFS,
    REGRET,
    START,
    TOTAL_REGRET,
    Field,
    entry_of,
)
from verigame.proving.tracing.values import ACTIONS, AXIS
from verigame.symbolic import blocks
from verigame.symbolic.indices import Index
from verigame.symbolic.syntax import (
    ONE,
    REAL,
    STAGE,
    ZERO,
    Node,
    Variable,
    add,
    make,
    mul,
    power,
    sub,
    substituted,
)
from verigame.symbolic.theorems import Definition, Premise, Relation, Statement


class Depth(IntEnum):
    """How much is unfolded at stage n + 1.

    `CACHES` are the fields that are computed afresh, or from the new values of others. `STEPS` adds
    all the recursions, and `MIX` also the formula of x[n].
    """

    CACHES, STEPS, MIX = range(3)


def after(stage: Node, node: Node) -> Node:
    """A formula in n, at another stage."""
    return substituted(node, {NOW: stage})


def at_action(node: Node) -> Node:
    """A vector's entry at the action k, on which a proof may split."""
    return substituted(node, {AXIS: ANY_ACTION()})


def _as_mixture(node: Node) -> Node:
    """The same formula, with each choice between u and v written as a mixture of the two."""
    node = node.with_args(map(_as_mixture, node.args))
    if node.head != "cases":
        return node
    low, high, yes, no = node.args
    test = make("indicator", low, high)
    return add(mul(test, yes), mul(power(sub(ONE, test), 2), no))


class LearnerProof(Tactics):
    """A proof that starts from a learner's definitions, and from payoffs in their range.

    The mix is unfolded only at stage 0 and at n + 1, so in a step of an induction x[n] is any law.
    The recursions of the regret and of the `unsolved` fields are unfolded only where asked.
    """

    def __init__(self, dynamics: Dynamics, budget: Budget) -> None:
        super().__init__(budget)
        self.dynamics, free = dynamics, dynamics.free
        self.unsolved: dict[Field, Statement] = {}
        given = [PAYOFFS, *(v for v in (DRAWN, *dynamics.leaders, HORIZON) if v in free)]
        defined = [*(field.variable for field in dynamics.fields), MIX, REGRET]
        self.d.admit(ACTIONS)
        self.d.variables |= dict.fromkeys([*given, *defined], "real")
        self._equations = {
            f: [*map(partial(self._given, f.variable), self.equations(f))] for f in dynamics.fields
        }
        self.played = self._given(MIX, self.stated(entry_of(MIX), "=", dynamics.mix))
        self._regret = [*map(partial(self._given, REGRET), self.equations(TOTAL_REGRET))]
        low, high = dynamics.payoff_range
        self.suppose(low, "≤", entry_of(PAYOFFS))
        self.suppose(entry_of(PAYOFFS), "≤", high)
        if HORIZON in free:
            self.suppose(ONE, "≤", HORIZON())

    def stated(self, left: Node, relation: Relation, right: Node) -> Statement:
        return self.d.statement(at_action(left), relation, at_action(right))

    def equations(self, field: Field) -> tuple[Statement, Statement]:
        first, following = (entry_of(field.variable, stage) for stage in (START, NEXT))
        return self.stated(first, "=", field.first), self.stated(following, "=", field.step)

    def _given(self, variable: Variable, equation: Statement) -> Statement:
        self.d.premises.append(Premise("definition", equation, variable))
        return self.d.know(equation)

    def suppose(self, left: Node, relation: Relation, right: Node) -> Statement:
        return self.keep(self.d.suppose(Premise("hypothesis", self.stated(left, relation, right))))

    def unfold(self) -> None:
        """Start to compute with the definitions."""
        for field, (first, step) in self._equations.items():
            self.d.rewrite(first)
            self.unsolved[field] = step
        self.d.rewrite(self._regret[0])
        if isinstance(self.dynamics.mix.head, Variable):
            return self.d.rewrite(self.played)
        for stage in START, NEXT:
            instance = self.stated(entry_of(MIX, stage), "=", after(stage, self.dynamics.mix))
            self.d.rewrite(self.d.establish(instance))

    def open(self, depth: Depth) -> None:
        """Unfold the definitions to this depth, until the present block ends."""
        for field, step in self.unsolved.items():
            later = any(part.args[:1] == (NEXT,) and part.args[1:] for part in field.step.parts())
            if depth > Depth.CACHES or later or field.variable not in field.step.free:
                self.d.rewrite(step)
        if depth >= Depth.STEPS:
            self.d.rewrite(self._regret[1])
        if depth is Depth.MIX and not isinstance(self.dynamics.mix.head, Variable):
            self.d.rewrite(self.played)

    def by_a_step(self, left: Node, relation: Relation, right: Node) -> Statement:
        """Establish a relation between stages n and n + 1."""

        def opened() -> Statement:
            self.open(Depth.STEPS)
            return self.show(at_action(left), relation, at_action(right))

        # The second case is 0 < 0. The split only serves to forget the unfolding afterwards.
        return self.cases(self.stated(ZERO, "≤", ZERO), opened, lambda: self.d.known[-1])

    def auxiliary(
        self, name: str, first: Node, step: Callable[[Node], Node], vector: bool = False
    ) -> Node:
        """Define a sequence from `first` and `step(its entry)`. The theorem does not mention it."""
        known = [v for v in (*self.d.variables, *self.d.local) if v.name == name]
        variable = known[0] if known else Variable(name, REAL, (STAGE, ACTIONS)[: 1 + vector])
        if not known:
            self.d.local[variable] = None
            self.d.define(
                Definition(
                    variable, self.equations(Field(variable, first, step(entry_of(variable))))
                )
            )
        return entry_of(variable)

    def always(
        self,
        left: Node,
        relation: Relation,
        right: Node,
        depth: Depth = Depth.STEPS,
        via: Callable[[Node], Sequence[Node]] = lambda stage: (),
        step: Callable[[Statement], object] | None = None,
    ) -> Statement:
        """Establish a relation at every stage, by induction. `via(stage)` is passed to `show`.

        If `step` is given, it takes the relation at stage n, and establishes it at n + 1.
        """
        goal = self.stated(left, relation, right)

        def at_stage(stage: Node, spent: Sequence[Node] = ()) -> None:
            self.show(
                after(stage, goal.left), relation, after(stage, goal.right), via(stage) or spent
            )

        if NOW not in goal.indices:
            return self.show(goal.left, relation, goal.right)
        at_stage(START)
        with (
            blocks.induction(self.d, Index(NOW()), goal, []) as whole,
            self.supposing(self.d.known[-1]),
        ):
            if relation == "=":
                self.d.rewrite(self.d.known[-1])
            self.open(depth)
            if step:
                step(goal)
            else:
                # If the step differs from the hypothesis by a term independent of play, bound that.
                spent = [goal.difference] * self.is_independent_of_play(
                    sub(after(NEXT, goal.difference), goal.difference)
                )
                at_stage(NEXT, spent if relation == "≤" else [])
        return whole

    def as_written(self, variable: Variable, following: Node) -> Statement:
        """Establish that a family is not negative, if the formula of its next value shows that.

        This avoids the normal form, which can hide the sign of a positive part.
        """

        def whole(stage: Node) -> list[Node]:
            slack = at_action(_as_mixture(following))
            if stage is NEXT and not self._is_plain(goal := self.d.statement(ZERO, "≤", slack)):
                raise Open(goal, ())
            return [slack] * (stage is NEXT)

        return self.always(ZERO, "≤", entry_of(variable), Depth.STEPS, whole)

    def of_the_mix(self, left: Node, relation: Relation, right: Node) -> Statement:
        """Establish a relation on the mix, first without unfolding the fields' recursions."""
        with suppress(Open):
            return self.always(left, relation, right, Depth.CACHES)
        return self.always(left, relation, right)

    def directly_or_by_induction(self, left: Node, relation: Relation, right: Node) -> Statement:
        """Establish a relation from the facts at hand, or else by induction."""
        with suppress(Open):
            return self.show(at_action(left), relation, at_action(right))
        # Unfolding the mix helps if it has no cases. Otherwise the facts about it are more useful.
        branches = any(part.head in ("cases", "proportional") for part in self.dynamics.mix.parts())
        first, second = (Depth.STEPS, Depth.MIX) if branches else (Depth.MIX, Depth.STEPS)
        try:
            return self.always(left, relation, right, first)
        except Open as error:
            with suppress(Open):
                return self.always(left, relation, right, second)
            raise error from None
