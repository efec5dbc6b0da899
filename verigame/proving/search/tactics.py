"""Proving one relation with no hint: simplify its atoms, split its cases, and combine facts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial, reduce
from itertools import product

import numpy as np

from verigame.checking.budget import Budget
from verigame.proving.evaluation import Valuation
from verigame.proving.search import lemmas
from verigame.proving.search.combinations import Known, atoms_of, slack_for, times
from verigame.proving.tracing.play import HORIZON, NOW
from verigame.proving.tracing.values import ACTIONS
from verigame.symbolic import blocks, polynomials
from verigame.symbolic.deduction import Deduction
from verigame.symbolic.lemmas import Lemma
from verigame.symbolic.library import functions
from verigame.symbolic.linear import from_facts
from verigame.symbolic.normal import Normaliser
from verigame.symbolic.operators import sort_of, total
from verigame.symbolic.polynomials import written
from verigame.symbolic.proof import Conclusions, Proof, Result
from verigame.symbolic.reasons import NONNEGATIVE, NULL, POSITIVE, Signs
from verigame.symbolic.sets import IndexSet
from verigame.symbolic.syntax import (
    FINITE,
    ONE,
    STAGE,
    ZERO,
    Node,
    Unproved,
    Variable,
    add,
    at,
    axes,
    make,
    mul,
    sub,
    substituted,
)
from verigame.symbolic.terms import Term
from verigame.symbolic.theorems import Relation, Statement

ROUNDS, QUICK_ROUNDS = 5, 3
"""The rounds of linear programming for a goal, and for a sign that would avoid a case split."""
MAX_CASES = 8
"""How deep cases may nest."""
_BY_SIGN = "step", "reciprocal", "plus"
ANY_ACTION, _EACH = (Variable(name, ACTIONS, schematic=True) for name in "kj")
"""The action that a goal speaks of, and the one at which a sum is opened."""
_SIZES = {*ACTIONS.free, HORIZON, NOW}
_GRID = Valuation(
    *np.meshgrid([1, 2, 3, 9, 1e3, 1e5], [1, 2, 3, 9, 1e3, 1e5], [0, 1, 2, 8, 1e3, 1e5])
)


class Open(Unproved):
    """No proof of the `goal` was found, in the case that these `suppositions` describe."""

    def __init__(self, goal: Statement, suppositions: Sequence[Statement]) -> None:
        super().__init__("no proof was found")
        self.goal, self.suppositions = goal, tuple(suppositions)


class Tactics(Proof):
    """A proof about the actions I that finds its own steps, from the `facts` kept so far.

    Its terms are total: the theorem says separately that each division is defined. `samples`
    are states that really occur, so no search is made for what is false in one.
    """

    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self.budget, self.n = budget, Normaliser(total=True, intervals=False)
        self.d = self._deduction = Deduction(self.n)
        self.facts: list[Statement] = []
        self.samples: Sequence[Valuation] = ()
        self.suppositions: list[Statement] = []

    def term(self, node: Node) -> Term:
        """A node as a term. A family becomes an array."""
        if node.head == "family":
            return Term(at(node, axes([ACTIONS])[0]()), [ACTIONS], self.n)
        return Term(node, (), self.n)

    def form(self, node: Node) -> Node:
        return self.n.settled(node).equation.right

    def keep(self, fact: Statement) -> Statement:
        self.facts.append(fact)
        return fact

    def apply(self, lemma: Result, values: dict[str, Node], by: Iterable[Node] = ()) -> Conclusions:
        given = {v.name: IndexSet(ACTIONS) for v in lemma.theorem.variables if v.sort is FINITE}
        terms = {name: self.term(node) for name, node in values.items()}
        return self.use(lemma, given | terms, by=map(self.term, by))

    @contextmanager
    def supposing(self, *facts: Statement) -> Iterator[None]:
        """Keep these, and all that follows, only while the prover's own block lasts."""
        count = len(self.facts)
        self.facts += facts
        try:
            yield
        finally:
            del self.facts[count:]

    def reasons(self) -> list[Node]:
        """The kept facts, as quantities of known sign."""
        return [fact.difference for fact in self.facts]

    # Simplifying.

    def _parameters(self) -> list[Node]:
        """The facts that have no action as an index."""
        return [
            fact.difference for fact in self.facts if all(i.sort is STAGE for i in fact.indices)
        ]

    def _signs(self, node: Node) -> Signs:
        """Its signs, after an attempt to establish a strict one from multiples of the facts."""
        for low, high in (ZERO, node), (node, ZERO):
            if len(self.n.sign(node).signs) > 1:
                for relation in "<", "≤":
                    with suppress(Unproved):
                        self.d.establish(
                            self.d.statement(low, relation, high), by=self._parameters()
                        )
                        break
        return self.n.sign(node).signs

    def simplify(self, node: Node) -> Node:
        """The normal form, once each root, logarithm and positive part has lost its factors."""
        tried: set[Node] = set()
        while True:
            form = self.form(node)
            atoms = (p for p in lemmas.opened(form, _EACH) if p.head in ("sqrt", "log", "plus"))
            for atom in (atom for atom in atoms if atom not in tried):
                tried.add(atom)
                if self._factor(atom) or self.form(node) is not form:
                    break
            else:
                return form

    def _factor(self, atom: Node) -> bool:
        self.budget.check()
        if (
            atom.head == "log"
            and _EACH not in atom.free
            and self._signs(sub(atom.args[0], ONE)) == POSITIVE != self.n.sign(atom).signs
        ):
            self.apply(functions.log_is_positive, {"a": atom.args[0]}, [sub(atom.args[0], ONE)])
        if atom.head == "plus":  # The normal form writes v⁺ as v + (−v)⁺, which hides its sign.
            for inner in atoms_of([polynomials.read(atom.args[0])]):
                if inner.head == "plus" and -1 in self.n.sign(sub(inner, inner.args[0])).signs:
                    self.apply(functions.below_positive_part, {"u": inner.args[0]})
        plain = atom.head == "plus" or _EACH in atom.free
        use = lemmas.factored(atom, (lambda u: self.n.sign(u).signs) if plain else self._signs)
        if not use or ("b" in use[1] and self.form(use[1]["b"]) is self.form(atom)):
            return False
        try:
            self.rewrite(self.apply(*use)[0])
        except Unproved:
            return False
        return True

    def undecided(self, node: Node) -> list[Node]:
        """The atoms, inner ones first, that a case would settle."""
        parts = lemmas.opened(self.form(node), _EACH)
        atoms = [part for part in parts if part.head in _BY_SIGN and _EACH not in part.free]
        # The case of one entry is seldom needed. Its own inner atoms still come before it.
        return sorted(atoms, key=lambda atom: any(v.schematic and v is not NOW for v in atom.free))

    def sides(self, atom: Node) -> tuple[Statement, Statement]:
        """Two cases that bring this atom nearer to a value."""
        (u,) = atom.args
        upward = atom.head == "step" or self.n.sign(u).signs == {-1, 0}
        low, high = (ZERO, u) if upward else (u, ZERO)
        return self.d.statement(low, "≤", high), self.d.statement(high, "<", low)

    def _settle(self, atom: Node) -> bool:
        """Try to show that only one of the atom's cases can happen."""
        sides = [*self.sides(atom), self.d.statement(ZERO, "≤", atom.args[0])]
        new = (s for s in sides[: 2 + (atom.head == "plus")] if not self._is_plain(s))
        return any(self.combined(side, ZERO, QUICK_ROUNDS) for side in new)

    def settled(self, node: Node) -> Node:
        """The simplest form that needs no case."""
        self.simplify(node)
        while any(map(self._settle, self.undecided(node))):
            self.simplify(node)
        return self.form(node)

    # Proving.

    def _is_plain(self, goal: Statement) -> bool:
        return self.n.sign(goal.difference, goal.signs).signs <= goal.signs

    def show(
        self, left: Node, relation: Relation, right: Node, via: Sequence[Node] = ()
    ) -> Statement:
        """Establish a relation, or raise `Open`.

        `via` lists quantities that are known not to be negative. It is then enough to show that
        right − left is at least one of them.
        """
        self.budget.check()
        goal = self.d.statement(left, relation, right)
        if self._is_plain(goal):
            return self.d.establish(goal)
        rest = sub(goal.difference, via[0]) if via else goal.difference
        self.simplify(rest)
        if self._is_plain(goal):
            return self.d.establish(goal)
        atoms = self.undecided(rest) if len(self.suppositions) < MAX_CASES else []
        # A positive part of what depends on play is often bounded as a whole, with no case.
        pressing = [
            a
            for a in atoms
            if a.head != "plus" or relation == "=" or not any(v.arguments for v in a.free)
        ]
        if not pressing:
            for spent in via or [ZERO]:
                if result := self.combined(goal, spent, ROUNDS):
                    return result
            if len(via) > 1 and not atoms and (result := self._combine_with_all(goal, via)):
                return result
        again = partial(self.show, left, relation, right, via)
        for atom in (pressing or atoms)[:1]:
            return again() if self._settle(atom) else self.cases(self.sides(atom)[0], again, again)
        raise Open(goal, self.suppositions)

    def cases(self, low: Statement, *proofs: Callable[[], Statement]) -> Statement:
        """What the first function establishes given `low`, and the second given its opposite."""

        def case(proof: Callable[[], Statement], supposition: Statement) -> Statement:
            self.suppositions.append(supposition)
            try:
                with self.supposing(supposition):
                    return proof()
            finally:
                self.suppositions.pop()

        return blocks.split(self.d, low, [partial(case, proof) for proof in proofs])

    def combined(self, goal: Statement, spent: Node, rounds: int) -> Statement | None:
        """The goal, if it exceeds `spent` by a combination of the facts. No case is split."""
        self.budget.check()
        if goal.relation == "=":
            with suppress(Unproved):
                return self.d.establish(
                    goal, by=[f.difference for f in self.facts if f.relation == "="]
                )
            for factor in polynomials.factored(self.n.settled(goal.difference).polynomial)[1]:
                vanishes = self.d.statement(factor, "≤", ZERO)
                if self.n.sign(factor).signs == NONNEGATIVE and self.combined(
                    vanishes, ZERO, QUICK_ROUNDS
                ):
                    return self.d.establish(goal) if self._is_plain(goal) else None
            return None
        rest = goal.difference if spent is ZERO else sub(goal.difference, spent)
        if self._is_false(form := self.simplify(rest), goal.relation == "<"):
            return None
        if goal.relation == "<":  # The program on doubles would miss a margin such as 1e-12.
            with suppress(Unproved):
                return self.d.establish(goal, by=self._parameters())
        return self._from_pool(goal, spent, self._pool(form), rounds)

    def _combine_with_all(self, goal: Statement, via: Sequence[Node]) -> Statement | None:
        """Use all of `via` at once, as when one bound is better early and another late."""
        rests = [self.simplify(sub(goal.difference, spent)) for spent in via]
        if self._is_false(reduce(partial(make, "maximum"), rests), strict=False):
            return None
        pool = [fact for rest in rests for fact in self._pool(rest)]
        return self._from_pool(goal, ZERO, [*pool, *map(Known, via)], ROUNDS)

    def _from_pool(
        self, goal: Statement, spent: Node, pool: list[Known], rounds: int
    ) -> Statement | None:
        rest = goal.difference if spent is ZERO else sub(goal.difference, spent)
        if found := slack_for(self.n, rest, pool, goal.relation == "<", rounds):
            with suppress(Unproved):
                for fact in found[1]:
                    fact.establish()
                return self.d.establish(goal, add(spent, found[0]))
        return None

    def is_independent_of_play(self, node: Node) -> bool:
        """Whether it depends only on the number of actions, the stage and the horizon."""
        return self.form(node).free <= _SIZES

    def _is_false(self, form: Node, strict: bool) -> bool:
        """Whether a formula is clearly negative in some sample, so that no search is needed."""
        cases = [f for f in self.facts if f in self.suppositions or f.difference.free <= _SIZES]
        for sample in [_GRID] if form.free <= _SIZES else self.samples:
            with suppress(KeyError):  # The sample has no value for some variable.
                values = sample.vector(form, ANY_ACTION)
                wrong = (values < -1e-9) | (strict and not self.suppositions) & (values == 0)
                for fact in (
                    f for f in cases if sample is not _GRID or f.difference.free <= _SIZES
                ):
                    wrong = wrong & np.isin(
                        np.sign(sample.vector(fact.difference, ANY_ACTION).round(9)), [*fact.signs]
                    )
                if wrong.any():
                    return True
        return False

    # The facts that bear on a goal.

    def _pool(self, goal: Node) -> list[Known]:
        """Instances of the kept facts and of the lemmas, at the indices and atoms of the goal."""
        closed = [part for part in goal.parts() if part.is_index and not part.depth]
        actions = [index for index in closed if sort_of(index) is ACTIONS]
        stages = [i for i in closed if sort_of(i) is STAGE] or [make("zero")]
        played = any(v.arguments for v in goal.free)
        scalars: list[Known] = [Known(make("real", stage)) for stage in stages]
        entries: list[Known] = []

        def offer(fact: Statement, establish: Callable[[], object] = lambda: None) -> None:
            if played or not any(v.arguments for v in fact.free):
                holes = [i for i in fact.indices if i in fact.difference.free]
                for values in product(
                    *(stages if i.sort is STAGE else [*actions, _EACH()] for i in holes)
                ):
                    node = substituted(fact.difference, dict(zip(holes, values, strict=True)))
                    self.simplify(node)
                    (entries if _EACH in node.free else scalars).append(
                        Known(node, fact.signs, establish)
                    )

        for fact in [*self.facts]:
            offer(fact)
        own = self._forms(
            [
                goal,
                *(
                    case.difference
                    for case in self.suppositions
                    if played or case.difference.free <= _SIZES
                ),
            ]
        )
        near = [
            form
            for form in self._forms(f.node for f in scalars)
            if set(atoms_of([form])) & set(atoms_of(own))
        ]
        atoms, reasons = atoms_of(own + near), [fact.node for fact in scalars]
        atoms += [
            p
            for a in atoms
            if a.head == "log"
            for p in a.parts()
            if p.head == "sum" and not p.depth
        ]
        inner = [
            p for a in atoms if a.head == "sum" for p in lemmas.opened(a, _EACH) if _EACH in p.free
        ]
        uses = lemmas.suggested(atoms, [*dict.fromkeys(inner)])
        for lemma, values in {(lemma, *own.values()): (lemma, own) for lemma, own in uses}.values():
            establish = cache(partial(self.apply, lemma, values, reasons))
            for conclusion in self._instance(lemma, values, reasons):
                offer(conclusion, establish)
        return scalars + self._sums(goal, scalars, entries) if played else scalars

    def _forms(self, nodes: Iterable[Node]) -> list[polynomials.Polynomial]:
        return [self.n.expanded(node).polynomial for node in nodes]

    def _instance(
        self, lemma: Lemma, values: dict[str, Node], facts: list[Node]
    ) -> list[Statement]:
        """The lemma's conclusions at these values, if its premises follow from the facts."""
        theorem = lemma.theorem
        given = {v: ACTIONS if v.sort is FINITE else values[v.name] for v in theorem.variables}
        for premise in (p.statement.instantiated(given) for p in theorem.premises):
            if not (
                self._is_plain(premise)
                or from_facts(self.n, premise.difference, facts, premise.signs).signs
                <= premise.signs
            ):
                return []
        outer = [_EACH] * any(_EACH in node.free for node in values.values())
        conclusions = (conclusion.instantiated(given) for conclusion in theorem.conclusions)
        return [c.at({}, (*outer, *c.indices)) for c in conclusions]

    def _sums(self, goal: Node, scalars: list[Known], entries: list[Known]) -> list[Known]:
        """Sum facts on entries over the actions, weighted to match sums that already occur."""
        found: dict[Node, Known] = {}
        nodes, done = [goal, *(fact.node for fact in scalars)], set()
        for _ in range(2):
            sums = [a for a in atoms_of(self._forms(nodes)) if a.head == "sum" and a not in done]
            done.update(sums)
            bodies = [m for a in sums for m in self.n.expanded(at(a.args[1], _EACH())).polynomial]
            for body, fact in product(bodies, entries):
                for m in self.n.linear(fact.node).polynomial:
                    own = frozenset(item for item in m if _EACH in item[0].free)
                    factor = times(body, own, -1)
                    if own and all(k > 0 or dict(body).get(a, 0) < 0 for a, k in factor):
                        weight = written(polynomials.monomial(factor))
                        if fact.signs == NULL or self.n.sign(weight).signs <= NONNEGATIVE:
                            node = total(make("all", ACTIONS), _EACH, mul(weight, fact.node))
                            found.setdefault(node, Known(node, fact.signs | {0}, fact.establish))
            nodes = list(found)
        return list(found.values())
