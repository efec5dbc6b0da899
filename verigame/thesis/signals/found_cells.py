"""`Laguerre` when it finds its cells during play, in the notation of `GrowingForecaster`."""

import math
from itertools import combinations
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.linalg import matrix_rank, norm

import verigame as vg
from verigame.analysis.values import saddle
from verigame.claims import Claim, Example, for_all
from verigame.exact.matrices import fmpqs
from verigame.model.numbers import Floats
from verigame.thesis.signals.shared_checks import random_game, with_blind_action
from verigame.thesis.signals.stage_conditions import LATE, ROUNDING, Argument, mixes_and_estimates
from verigame.thesis.stepping import jolted_play, vanishes

STAGES, BETA, PENALTY = 120, 3 / 2, 1024
SOLVER = 1e-6
"""The error allowed to a matrix game, whose entries reach the penalty."""
FIELDS = """law responses estimates inner.errors inner.slope inner.forecast inner.cell inner.start
inner.end inner.taken inner.squares inner.cells.floors inner.cells.count inner.cells.game.y
inner.spare.y:reply"""


class Blocks:
    """A compiled play in `game`, with a check for each condition that the proof puts on its blocks.

    `rho` is the payoffs mapped onto [−1, 1], the columns of `a` are the flags, and `G[n]` is G_n.
    """

    def __init__(self, t: Example, game: vg.Game, capacity: int) -> None:
        self.t, self.capacity = t, capacity
        self.proof = proof = Argument(vg.Laguerre(grow=True, capacity=capacity), game)
        payoffs, self.a = game.payoffs.floats, proof.plan.scores.floats[:-1]
        self.unit = np.ptp(payoffs) / 2 or 1
        self.rho = (payoffs - payoffs.min()) / self.unit - 1
        flags = np.hstack([*game.signal_laws.floats]).T
        t.equal([matrix_rank(m) for m in (flags, self.a, np.r_[flags, self.a])], len(self.a))
        t.equal([*self.a[0], abs(self.a).max()], 1)
        bases = map(list, combinations(range(game.outcomes), len(self.a)))
        self.H = max(
            norm(np.linalg.solve(self.a.T[J], self.rho.T[J]), axis=0).max()
            for J in bases
            if abs(np.linalg.det(self.a.T[J])) > ROUNDING
        )
        self.D2 = (self.a**2).sum(axis=0).max()
        self.variances = proof.noise / (proof.weights(STAGES) + (not proof.scale))
        self.G = np.sqrt(np.cumsum([0, *(4 * self.D2 + self.variances)]))

        history, self.before, self.after = jolted_play(
            t, proof.strategy, game, STAGES, FIELDS, self.jolt
        )
        self.setting, seen = history.setting, self.after
        mixes_and_estimates(t, proof, history, seen.law, seen.responses, seen.estimates)
        vanishes(t, seen.squares[:, 0] / self.G[1:] ** 2 - 1)
        self.sums = np.cumsum([0 * self.a[:, 0], *seen.estimates[:, :-1]], axis=0)

    def jolt(self, state: Any, rng: np.random.Generator) -> None:
        """Draw errors U of a norm on either side of βG, and a slope θ of norm H."""
        U, theta = state.inner.errors[: state.inner.cells.count[0]], state.inner.slope
        for part, size in (U, rng.uniform(0.5, 3) * self.G[state.stage[0]]), (theta, self.H):
            part[:] = rng.normal(size=part.shape)
            part *= size / (norm(part) or 1)

    def stage(self, n: int) -> Any:
        """The state after stage n + 1."""
        return SimpleNamespace(**{name: values[n] for name, values in vars(self.after).items()})

    def check(self) -> None:
        """Check the length, forecast and type of each block. `y` is a law with its flag z′."""
        t, n, taken, seen = self.t, 0, 0, self.after
        while n < STAGES:
            now, most = self.stage(n), min(self.variances[n] / (4 * self.D2), n)
            end, m, z, p = int(now.end[0]), int(now.cell[0]), now.forecast, now.law
            t.at_most([most, end - n], [end - n, most + 1], ROUNDING)
            for held in seen.law, seen.forecast, seen.cell, seen.responses, seen.end:
                vanishes(t, held[n:end] - held[n], 0)
            if n:
                self.check_update(int(seen.start[n - 1, 0]), n)
            if n and abs(norm(now.errors) / self.G[n] - BETA) < ROUNDING:
                return  # At ‖U‖ = βG, rounding decides which case is played.
            hedges, known = norm(now.errors) > BETA * self.G[n], int(self.before.count[n, 0])
            if not hedges and n >= 1.1 * taken:
                taken, leading = n, (now.y, m)
            y = now.y if hedges else leading[0]
            if hedges and m >= 0:
                pulls = p[:-1] @ now.errors @ self.a
                t.at_most((pulls.max() - now.errors[m] @ z) / self.G[n], 0, SOLVER)
            else:
                t.equal([p[m], now.taken[0], m if hedges else leading[1]], [1, taken, m])
            if m >= 0:
                self.check_cell(now, y, known, 1 / math.sqrt(end))
            else:
                self.check_spare(now)
            if not hedges and m >= 0 and n == taken and n % 4 == 3:  # An exact game is slow.
                self.check_forecast(z, self.sums[n] / n)
            t.reach("a random type, to correct the calibration", 0 < p[m] < 0.99)
            t.reach("a new cell, to correct the calibration", hedges and m >= known)
            t.reach("a block of several stages", end > n + 1)
            n = end

    def check_update(self, start: int, n: int) -> None:
        """The block of the stages start + 1 to n adds X to U, or else X/G to θ."""
        last, U, theta = self.stage(n - 1), self.before.errors[n].copy(), self.before.slope[n]
        estimated, forecast = self.sums[n] - self.sums[start], (n - start) * last.forecast
        if (m := last.cell[0]) >= 0:
            U += np.outer(last.law[:-1], estimated)
            U[m] -= forecast
        else:
            theta = theta + (estimated - forecast) / self.G[n]
            self.t.reach("a slope that is projected", norm(theta) > self.H)
            theta = theta / max(1, norm(theta) / self.H)
        vanishes(self.t, np.r_[self.after.errors[n] - U, [self.after.slope[n] - theta]], SOLVER)

    def check_cell(self, now: Any, y: Floats, known: int, epsilon: float) -> None:
        """The floor of m is within ε of V at z′ = a(y), which is within ε of z."""
        t, m = self.t, now.cell[0]
        t.at_most([-y.min(), abs(y.sum() - 1)], 0, ROUNDING)
        misses = (self.rho @ y).max() - now.floors[m] @ y, norm(self.a @ y - now.forecast)
        t.at_most(misses, epsilon, ROUNDING)
        t.equal(now.count[0], max(known, m + 1))

    def check_spare(self, now: Any) -> None:
        """The spare type has ρ(x,j) ≥ V(z) + ⟨θ, a(j) − z⟩. Unless a form is too steep for the
        penalty, it plays only once the capacity is reached."""
        t, z = self.t, now.forecast
        t.equal(self.a @ now.reply, z, ROUNDING)
        least = (self.rho @ now.reply).max() + now.slope @ (self.a - z[:, None])
        t.at_most(least, now.responses[-1] @ self.rho, SOLVER)
        if self.H * math.sqrt(len(z)) < PENALTY:
            t.equal(now.count[0], self.capacity)
        t.reach("a block of the spare type", True)

    def check_forecast(self, z: Floats, mean: Floats) -> None:
        """In the maximum norm, z is within 2/`PENALTY` of being the flag nearest to `mean`."""
        misses = self.a - mean[:, None]
        least = float(saddle(fmpqs(np.vstack([misses, -misses])))[0])
        self.t.at_most(abs(z - mean).max(), least + 2 / PENALTY, SOLVER)
        self.t.reach("a mean of the estimates that is no flag", least > 0.1)

    def check_cells(self) -> None:
        """A cell never changes. Its floor is linear in the flag, and below its response."""
        last, seen = self.stage(-1), self.after
        found = (np.arange(self.capacity + 1) < seen.count)[..., None]
        vanishes(
            self.t,
            np.dstack([seen.responses - last.responses, seen.floors - last.floors]) * found,
            0,
        )
        x, floors = last.responses[: last.count[0]], last.floors[: last.count[0]]
        self.t.at_most(np.c_[floors - x @ self.rho, -x].max(initial=0), 0, ROUNDING)
        vanishes(self.t, floors @ np.linalg.pinv(self.a) @ self.a - floors, SOLVER)

    def check_bound(self, n: int) -> None:
        """The shipped bound is that of the claim, with upper bounds on Σ e_t and Σ 1/e_t."""
        proof, H, e = self.proof, self.H, self.proof.weights(n)
        explored, inverses = proof.plan.exploration.sums(n)
        self.t.at_most([e.sum(), (1 / (e + (not proof.scale))).sum()], [explored, inverses], SOLVER)
        G = math.sqrt(4 * self.D2 * n + proof.noise * inverses)
        total = self.unit * ((2 * H**2 + 12 * H + 4) * G + (4 * H + 3) * math.sqrt(n))
        bound = proof.strategy.guarantee.bound(n, self.setting)
        self.t.equal(n * bound / (total + proof.cost * explored), 1, ROUNDING)


@for_all(20)
def growing_blocks(t: Example) -> None:
    """On random games with random signals, with room for one cell or for all, from played and from
    random errors, each compiled block has the length and the updates of the proof. Its cell's
    response is nearly best for its forecast. When the error of calibration exceeds βG, the block
    meets Blackwell's condition. The spare type meets its own inequality, and the shipped bound is
    that of the proof."""
    game = random_game(t)
    for played, capacity in (game, 16), (with_blind_action(game), 16), (game, 1):
        (blocks := Blocks(t, played, capacity)).check()
        blocks.check_cells()
        blocks.check_bound(1)
        blocks.check_bound(LATE // 10)


FOUND_CELLS = Claim(
    "algorithm-found-cells",
    "7.3",
    """Beyond the thesis. `Laguerre(grow=True)` finds its cells during play. At any capacity its
    expected regret by type is at most ((Δ/2)((2H² + 12H + 4) G_n + (4H + 3)√n) + C Σ e_t)/n, in the
    notation of `GrowingForecaster`. That is O(n^(−1/3)), or O(n^(−1/2)) without exploration.""",
    [growing_blocks],
    unchecked="the sum of the blocks' inequalities, which `GrowingForecaster.bound` derives",
)
