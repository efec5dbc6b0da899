"""`Laguerre` on a complex too large to list: its types are the cells that play meets."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from verigame.analysis.signals.constants import steepest_form
from verigame.analysis.signals.flags import Flags
from verigame.analysis.signals.responses import pareto_rows
from verigame.compiler.kernels import compiled
from verigame.errors import InputError
from verigame.exact.matrices import fmpqs, fractions, row_basis
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.model.numbers import Floats, Integers, Rationals
from verigame.numerics import add_scaled, dot, fill, scaled
from verigame.numerics.stage_game import StageGame, stage_game
from verigame.strategies.signals.estimation import EstimationPlan, FlagEstimationState
from verigame.strategies.signals.found_cells import FoundCells

BUDGET = 1.5
"""β. The mean flag is the forecast for as long as the calibration error is at most β G_t."""
REFRESH = 1.1
"""The mean flag is recomputed once the number of stages has grown by this factor."""


@compiled
@dataclass(frozen=True)
class GrowingState:
    """The law of the type, block by block, in the notation of `GrowingForecaster`.

    `errors` is U, `forecast` is z, `cell[0]` is m, `slope` is θ, `squares[0]` is G², and `weight`
    holds e. The block began after stage `start[0]`, and ends with stage `end[0]`. The estimates
    sum to `block` in it, and to `past` before it. `mean` is the flag nearest to their mean after
    stage `taken[0]`, and its cell is `leader[0]`. The spare type has the index −1.
    """

    cells: FoundCells
    hedging: StageGame
    spare: StageGame
    size: float
    noise: float
    steepest: float
    weight: Floats
    law: Floats
    errors: Floats
    squares: Floats
    forecast: Floats
    mean: Floats
    slope: Floats
    block: Floats
    past: Floats
    cell: Integers
    leader: Integers
    taken: Integers
    start: Integers
    end: Integers
    stage: Integers

    def mix(self) -> Floats:
        if self.stage[0] == self.end[0]:
            self.close_block()
            self.open_block()
        return self.law

    def observe(self, drawn: int, estimates: Floats) -> None:
        add_scaled(self.block, estimates, 1.0)
        self.squares[0] += 4 * self.size + self.variance()
        self.stage[0] += 1

    def variance(self) -> float:
        """σ²/e, or σ² without exploration."""
        return float(self.noise / self.weight[0] if self.weight[0] > 0 else self.noise)

    def close_block(self) -> None:
        length = self.end[0] - self.start[0]
        if self.cell[0] >= 0:
            for l in range(self.cells.count[0]):
                add_scaled(self.errors[l], self.block, self.law[l])
            add_scaled(self.errors[self.cell[0]], self.forecast, -1.0 * length)
        else:
            rate = 1 / math.sqrt(self.squares[0])
            add_scaled(self.slope, self.block, rate)
            add_scaled(self.slope, self.forecast, -rate * length)
            norm = math.sqrt(dot(self.slope, self.slope))
            if norm > self.steepest:
                scaled(self.slope, self.steepest / norm, self.slope)
        add_scaled(self.past, self.block, 1.0)
        fill(self.block, 0)

    def open_block(self) -> None:
        self.start[0] = self.stage[0]  # A block at most doubles the number of stages.
        self.end[0] += 1 + int(min(self.variance() / (4 * self.size), self.stage[0]))
        epsilon, error, known = 1 / math.sqrt(self.end[0]), 0.0, self.cells.count[0]
        for l in range(known):
            error += dot(self.errors[l], self.errors[l])
        hedges = error > BUDGET**2 * self.squares[0]
        cell = self.cell[0] = self.hedge(epsilon) if hedges else self.follow(epsilon)
        fill(self.law, 0)
        if hedges and 0 <= cell < known:
            for l in range(known):
                self.law[l] = self.hedging.x[l]
        else:
            self.law[cell] = 1
        if cell < 0:
            self.respond_to_slope()

    def follow(self, epsilon: float) -> int:
        """Forecast the mean flag, and return its cell."""
        if self.stage[0] >= REFRESH * self.taken[0]:
            self.taken[0] = self.stage[0]
            scaled(self.past, 1 / max(self.stage[0], 1), self.mean)
            self.cells.flag(self.cells.nearest(self.mean), self.mean)
            # The blocks that use this cell end by stage 4·end, so half of ε serves them all.
            self.leader[0] = self.cells.find(self.mean, epsilon / 2)
        scaled(self.mean, 1.0, self.forecast)
        return int(self.leader[0])

    def hedge(self, epsilon: float) -> int:
        """Solve min_p max_y Σ p_l ⟨U_l, a(y)⟩, forecast that a(y), and return its cell."""
        table, known, least = self.hedging.payoffs, self.cells.count[0], 0.0
        for l in range(known):
            for j in range(table.shape[1]):
                table[l, j] = -dot(self.errors[l], self.cells.points[j])
                least = min(least, table[l, j])
        for l in range(known, len(table)):  # Make the rows of unused types strictly dominated.
            for j in range(table.shape[1]):
                table[l, j] = 2 * least - 1
        self.hedging.solve()
        return self.cells.find(self.cells.flag(self.hedging.y, self.forecast), epsilon)

    def respond_to_slope(self) -> None:
        """Solve the game ρ(i,j) − ⟨θ, a(j)⟩. The spare type plays its x, and forecasts a(y)."""
        (actions, outcomes), pareto = self.spare.payoffs.shape, self.cells.pareto
        for j in range(outcomes):
            height = dot(self.slope, self.cells.points[j])
            for i in range(actions):
                self.spare.payoffs[i, j] = self.cells.payoffs[pareto[i], j] - height
        self.spare.solve()
        for i in range(actions):
            self.cells.responses[-1, pareto[i]] = self.spare.x[i]
        self.cells.flag(self.spare.y, self.forecast)


@dataclass(frozen=True, eq=False)
class GrowingForecaster:
    """Forecast the flag, play the response of its cell, and keep the forecasts calibrated.

    Payoffs are mapped onto [−1, 1], in multiples of Δ/2. The flag of column j has the coordinates
    a(j): 1, then independent entries of 2 s(j) − 1. These are the scores of `plan`, followed by a
    zero. Its estimate â_t is unbiased, with a variance of at most σ²/e_t, and ‖a(j)‖ ≤ D. Let
    G_t² = Σ_{s ≤ t} (4D² + σ²/e_s) and ε_t = 1/√t. Without exploration, read 1 for e_t.

    After t stages, the next block lasts 1 + ⌊min(σ²/(4D²e), t)⌋ stages. It has a law p of the type,
    a forecast z, and a type m whose floor is within ε_t of V at a flag z′ within ε_t of z. Each
    stage adds p_l â_t to the calibration error U_l of each type l, and subtracts z from U_m.

    1. If ‖U‖ ≤ βG, p plays m, and z is the flag that is about nearest, in the maximum norm, to the
       mean of all estimates. That mean is recomputed once t has grown by a tenth.
    2. Otherwise p and z solve min_p max_z Σ p_l ⟨U_l, z⟩ over the types so far, as in Bernstein and
       Shimkin's response-based approachability. If m is new, p plays m.
    3. If `FoundCells` gives no m, the block goes to one spare type, and U is unchanged. Its x and
       z = a(y) solve the game ρ(i,j) − ⟨θ, a(j)⟩. After the block θ moves by Σ (â_t − z)/G, and is
       projected on the ball of radius H.

    Each type but the spare has one response throughout. The spare only keeps a low external regret
    over its own stages.
    """

    plan: EstimationPlan
    payoffs: Rationals
    pareto: Integers

    @classmethod
    def of(cls, game: Game) -> Self:
        flags = Flags(game)
        payoffs = fractions(flags.payoffs)
        low, high = payoffs.min(), payoffs.max()
        unit = (high - low) / 2 or Fraction(1)
        rows = np.vstack([fmpqs([1] * game.outcomes), 2 * flags.signal_matrix - 1])
        points = fractions(rows[[row.nonzero()[0][0] for row in row_basis(rows.T)]])
        scores, size = unit * np.vstack([points, 0 * points[0]]), len(points)
        gains, pure = [(np.arange(size), np.full(size, size))], np.eye(game.actions, dtype=int)
        losses = game.vectors.max(axis=0) - game.vectors
        plan = EstimationPlan.of(game, pure, scores, gains, losses)
        return cls(
            plan, Rationals((payoffs - low) / unit - 1), np.array(pareto_rows(flags.payoffs))
        )

    @cached_property
    def steepest(self) -> float:
        """H, which bounds the norm of every form of V and of each W(x,·)."""
        return steepest_form(self.payoffs.exact, self.plan.scores.exact[:-1])

    def state(self, setting: Setting, capacity: int) -> FlagEstimationState:
        if setting.exact:
            raise InputError("cells are found in doubles; on Fractions, give Laguerre(grow=False)")
        points, types = self.plan.scores.floats[:-1].T.copy(), capacity + 1
        cells = FoundCells.empty(self.payoffs.floats.copy(), self.pareto, points, capacity)
        (outcomes, size), constants = points.shape, self.plan.constants
        vectors = {name: np.zeros(size) for name in ("forecast", "mean", "slope", "block", "past")}
        counters = "cell", "leader", "taken", "start", "end", "stage"
        zeros: dict[str, Any] = vectors | {name: np.zeros(1, np.int64) for name in counters}
        inner = GrowingState(
            cells,
            stage_game(capacity, outcomes, exact=False),
            stage_game(len(self.pareto), outcomes, exact=False),
            constants.size,
            constants.noise,
            self.steepest,
            weight=np.zeros(1),
            law=np.zeros(types),
            errors=np.zeros((capacity, size)),
            squares=np.zeros(1),
            **zeros,
        )
        # The two states share the responses, which `cells` writes, and e, which `inner` reads.
        state = replace(self.plan.state(setting, inner), types=types, law=np.zeros(types))
        return replace(state, responses=cells.responses, weight=inner.weight)

    def bound(self, n: int) -> float:
        """(Δ/2)((2H² + 12H + 4) G_n + (4H + 3)√n)/n + C Σ e_t/n, against any Nature.

        It is O(n^(−1/3)), or O(n^(−1/2)) without exploration, whatever the number of cells. Write G
        for G_n, with β = 3/2. Extend V and W(x,·) homogeneously to sums of flags. Each is a maximum
        of linear forms of norm at most H, the `steepest_form`, and so is H-Lipschitz.

        One block. Let it have b stages, and add g² to G². It adds X to U, or X/G to θ. The true
        flags make a part of X of norm at most 2Db ≤ g, by the choice of b. The rest is a sum of
        martingale differences, of mean square at most g². So E‖X‖² ≤ 4g².

        Calibration. In case 2, Σ p_l ⟨U_l, a(j)⟩ ≤ ⟨U_m, z⟩ for all j: by the minimax theorem, or
        because U_m = 0. So E⟨U, X⟩ ≤ 0 whenever U is outside the ball of radius βG_t. The squared
        distance to that growing ball then gains at most E‖X‖² a block, and E‖U‖ ≤ (β + 2)G.

        A cell. Let Z_l sum the true flags of the stages of type l, and Z′_l sum z′ over the stages
        with m = l. Z − Z′ differs from U by the errors of the estimates, the draws of the type and
        the z − z′, whose mean norms are at most G, D√n ≤ G/2 and Σ ε_t ≤ 2√n. V is subadditive and
        the floor is linear and below W(x(l),·), so V(Z′_l) ≤ W(x(l), Z′_l) + 2√n. The response
        earns at least W(x(l), Z_l), which is then at least V(Z_l) − 2H‖Z_l − Z′_l‖ − 2√n. The
        largest regret of a response thus has a mean of at most 2H((β + 7/2)G + 2√n) + 2√n.

        The spare. Its game gives ρ(x,j) ≥ V(z) + ⟨θ, a(j) − z⟩. Let λ be the form that attains V at
        the sum of its flags. As ⟨λ, z⟩ ≤ V(z), its regret is at most Σ ⟨λ − θ, a(j_t) − z⟩. With
        â_t for a(j_t) that is the regret of projected gradient ascent, which is at most
        2H²G + Σ ‖X‖²/(2G_t), of mean at most 2H²G + 4G. The errors of the estimates add 2HG.

        Last, exploring costs all types together at most C Σ e_t, and the draws of the actions add
        at most Δ√n/2. Every step bounds the Euclidean norm over the types, or their sum, so the
        external regret is at most √(number of types) times this bound.
        """
        plan, slope, (size, noise, _) = self.plan, self.steepest, self.plan.constants
        g = math.sqrt(4 * n * size + noise * plan.exploration.sums(n)[1])
        total = (2 * slope * (slope + BUDGET + 4.5) + 4) * g + (4 * slope + 3) * math.sqrt(n)
        return plan.unit * total / n + plan.loss(n)
