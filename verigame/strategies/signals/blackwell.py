"""Approach a polyhedron while seeing only signals (Theorem 8.8, Corollary 8.13).

Let M_t(i,j) be the excess of the payoff over constraint t. A *ceiling* for x is a function
φ_t ≥ M_t(x, ·) on columns whose mean under y depends on the flag of y alone, so that signals can
estimate it. By duality, Condition (8.4) says that each y has an x with ceilings of mean ≤ 0.
Finitely many such pairs (x, φ) suffice, and Blackwell's strategy on them approaches the orthant.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verigame.analysis.approachability.decision import TIME_LIMIT, decide
from verigame.analysis.signals.flags import Flags
from verigame.analysis.signals.regret import once
from verigame.compiler.kernels import compiled
from verigame.errors import InputError, LimitError, require_positive
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.exact.lp import Program
from verigame.exact.matrices import fractions
from verigame.guarantees.approachability import vectors
from verigame.guarantees.signals import SignalApproachability, constraints
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.model.laws import Law
from verigame.model.numbers import Exact, Integers
from verigame.model.targets import Orthant, Polyhedron
from verigame.numerics import Array, like, positive
from verigame.numerics.stage_game import StageGame, stage_game
from verigame.strategies.signals.estimation import (
    EstimationPlan,
    FlagEstimation,
    FlagEstimationState,
)


@compiled
@dataclass(frozen=True)
class SignalBlackwellState:
    """Blackwell's strategy for the negative orthant, on estimated payoffs.

    Row (l, a, b, k) of `entries` says that type l adds score a less score b to `sums[k]`.
    """

    entries: Integers
    scores: Array
    sums: Array
    game: StageGame
    sampled: bool

    def mix(self) -> Array:
        table = self.game.payoffs
        table[:] = like(self.game.rounding, 0)
        for row in range(len(self.entries)):
            l, a, b = self.entries[row, 0], self.entries[row, 1], self.entries[row, 2]
            weight = positive(self.sums[self.entries[row, 3]])
            if weight != 0:
                for j in range(table.shape[1]):
                    table[l, j] -= weight * (self.scores[a, j] - self.scores[b, j])
        self.game.solve()
        return self.game.x

    def observe(self, drawn: int, estimates: Array) -> None:
        for row in range(len(self.entries)):
            l, a, b = self.entries[row, 0], self.entries[row, 1], self.entries[row, 2]
            weight = int(l == drawn) if self.sampled else self.game.x[l]
            self.sums[self.entries[row, 3]] += weight * (estimates[a] - estimates[b])


def orthant_state(
    setting: Setting, plan: EstimationPlan, shared: bool, sampled: bool = False
) -> SignalBlackwellState:
    """The state before stage 1. If `shared`, all types add their gains to the same sums."""
    rows = [
        (l, a, b, k)
        for l, pairs in enumerate(plan.gains)
        for k, (a, b) in enumerate(zip(*pairs, strict=True))
    ]
    entries = np.array(rows, np.int64).reshape(-1, 4)
    if not shared:
        entries[:, 3] = np.arange(len(entries))
    solver = stage_game(len(plan.gains), plan.game.outcomes, setting.exact)
    sums = setting.zeros(entries[:, 3].max(initial=0) + 1)
    return SignalBlackwellState(entries, setting.array(plan.scores), sums, solver, bool(sampled))


def ceilings(flags: Flags, excess: Exact, deadline: Deadline) -> tuple[Exact, Exact]:
    """Mixed actions and their ceilings, L x I and L x J x T, that can approach the orthant.

    While some law y and weights q have Σ q_t φ_t(y) > 0 for all the pairs (x, φ) so far, add the
    pair that minimises that sum. It is a vertex of a fixed polyhedron, so the loop ends.
    """
    (I, J, T), basis = excess.shape, fractions(flags.basis)
    size = T * len(basis)
    below = np.hstack(
        [excess.transpose(2, 1, 0).reshape(-1, I), np.kron(np.eye(T, dtype=int), -basis.T)]
    )

    def least(y: Exact, q: Exact, fixed: tuple[Exact, Exact]) -> Exact:
        """The x and the coordinates of φ that minimise Σ q_t φ_t(y), under `fixed` equalities."""
        costs = [0] * I + list(np.kron(q, basis @ y))
        program = Program(costs, (below, [0] * len(below)), fixed, range(I, I + size))
        return program.minimum(deadline).point

    def lowest(y: Exact, q: Exact) -> tuple[Exact, Exact]:
        x = least(y, q, (np.array([[1] * I + [0] * size]), np.ones(1, int)))[:I]
        # Fix x and solve again, so that the constraints of weight 0 get low ceilings too.
        point = least(y, np.ones(T, int), (np.eye(I, I + size, dtype=int), x))
        return x, (point[I:].reshape(T, -1) @ basis).T

    pairs = [lowest(Law.uniform(J).exact, Law.uniform(T).exact)]
    while True:
        responses, tops = map(np.array, zip(*pairs, strict=True))
        decision = decide(Game(tops), Orthant(T), time_limit=min(deadline.remaining, 1e9))
        if decision.approachable:
            # If a single mix suffices, 0 is a ceiling for it, and nothing needs estimating.
            return responses, tops * (len(pairs) > 1)
        if decision.witness is None:
            raise OutOfTime
        y, q = decision.witness.mixes[0], decision.witness.weights
        pairs.append(lowest(y.exact, q.exact))
        if y.exact @ pairs[-1][1] @ q.exact > 0:
            raise InputError(
                f"the target is not approachable: no mixed action stays in it against every law "
                f"with the signals of {y}; enlarge it, or see decide(game, target)"
            )


@dataclass(frozen=True)
class SignalBlackwell(FlagEstimation):
    """Approach any polyhedral `target` that `decide` finds approachable, seeing only the signals.

    The expected excess over the constraints is O(n^(−1/3)), and O(n^(−1/2)) when nothing needs
    exploring (Theorem 8.8). One strategy thus serves every ε, with no grid and no restart. A target
    is refused before play unless it is shown to be approachable within `time_limit` seconds.

    >>> dark = vg.Game([[1, -1], [-1, 1]], signals=[["c", "c"], ["c", "c"]])
    >>> SignalBlackwell(vg.Point([0])).plan(dark).responses
    [['1/2', '1/2']]
    """

    target: Polyhedron
    time_limit: float | None = 3 * TIME_LIMIT

    def __post_init__(self) -> None:
        require_positive(time_limit=self.time_limit)
        if not isinstance(self.target, Polyhedron):
            raise InputError(
                f"target is {self.target!r}; give a Polyhedron, "
                "or for another convex set play NaiveGrid with minus the distance as evaluation"
            )

    def plan(self, game: Game) -> EstimationPlan:
        """Score l·T + t is the ceiling φ_t of type l, and the last score is 0."""
        return once(game, (type(self), self._key), lambda: self._plan(game))

    @cached_property
    def _key(self) -> str:
        return str([self.target.normals.tolist(), self.target.offsets.tolist()])

    def _plan(self, game: Game) -> EstimationPlan:
        normals, offsets = constraints(self.target)
        excess = vectors(Setting.of(game, exact=True), self.target) @ normals.T - offsets
        # A constraint that every payoff meets would only add noise.
        binding = (excess > 0).any(axis=(0, 1))
        excess = excess[..., binding] if binding.any() else 0 * excess[..., :1]
        try:
            responses, tops = ceilings(Flags(game), excess, Deadline(self.time_limit))
        except OutOfTime:
            raise LimitError(
                f"approachability was not settled in {self.time_limit:g} s; raise time_limit"
            ) from None
        types, outcomes, size = tops.shape
        scores = np.vstack([tops.transpose(0, 2, 1).reshape(-1, outcomes), 0 * tops[0, :, 0]])
        gains = [(np.arange(size) + l * size, np.full(size, -1)) for l in range(types)]
        return EstimationPlan.of(game, responses, scores, gains, excess - tops.min(axis=0))

    def state(self, setting: Setting) -> FlagEstimationState:
        plan = self.plan(setting.known_game())
        return plan.state(setting, orthant_state(setting, plan, shared=True))

    @property
    def guarantee(self) -> SignalApproachability:
        return SignalApproachability(self.bound, target=self.target, conditions=(self.explores,))

    def bound(self, n: int, setting: Setting) -> float:
        """(√(nD² + σ²S) + σ√S + C Σ e_t)/n, in the notation of `EstimationPlan`."""
        plan = self.plan(setting.known_game())
        return plan.gain(n, drawn=False) + plan.loss(n)
