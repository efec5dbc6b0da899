"""Exponential weights by blocks (Lugosi, Mannor and Stoltz): the baseline for signals."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.analysis.signals.constants import worst_case_lipschitz_squared
from verigame.analysis.signals.flags import Flags
from verigame.analysis.signals.regret import Benchmark, once
from verigame.compiler.kernels import compiled
from verigame.errors import InputError, LimitError, require_positive, whole
from verigame.exact.deadline import OutOfTime
from verigame.exact.matrices import fmpqs, fractions
from verigame.guarantees.signals import SignalRegret
from verigame.learners.feedback import Signal
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.model.numbers import Floats, Integers
from verigame.model.targets import Polyhedron
from verigame.numerics import add_scaled, dot, fill, softmax, with_uniform
from verigame.numerics.projections import Projector
from verigame.numerics.stage_game import StageGame, stage_game


@compiled
@dataclass(frozen=True)
class BlockWeightsState:
    """Plays x for a block of `length` stages, while it sums an `estimate` of the block's flag.

    Flags are written on the orthonormal `axes`, and `flags[:, j]` is that of column j. The worst
    law y with a flag μ solves the matrix game min_y ρ(p, y) + `penalty`·‖s(y) − μ‖_∞, since the
    penalty exceeds the Lipschitz constant of W. `p` is x before exploration is mixed in.
    """

    payoffs: Floats
    axes: Floats
    flags: Floats
    projector: Projector
    game: StageGame
    penalty: float
    length: int
    rate: float
    exploration: float
    stage: Integers
    estimate: Floats
    gains: Floats
    p: Floats
    x: Floats

    def mix(self) -> Floats:
        return self.x

    def observe(self, action: int, signal: int) -> None:
        add_scaled(self.estimate, self.axes[action, signal], 1 / (self.length * self.x[action]))
        self.stage[0] += 1
        if self.stage[0] % self.length == 0:
            y = self.worst(self.projector.project(self.estimate))
            for i in range(len(self.x)):
                self.gains[i] += dot(self.payoffs[i], y)
            with_uniform(softmax(self.gains, self.rate, self.p), self.exploration, self.x)
            fill(self.estimate, 0)

    def worst(self, flag: Floats) -> Floats:
        """A y with W(p, flag) = ρ(p, y), which makes ρ(·, y) a supergradient of W(·, flag)."""
        table = self.game.payoffs
        for j in range(table.shape[1]):
            earned = dot(self.p, self.payoffs[:, j])
            for k in range(len(flag)):
                miss = self.penalty * (self.flags[k, j] - flag[k])
                table[2 * k, j], table[2 * k + 1, j] = earned + miss, earned - miss
        self.game.solve()
        return self.game.y


@dataclass(frozen=True)
class BlockWeights(Strategy[Signal]):
    """Exponential weights by blocks (Lugosi, Mannor and Stoltz), with external regret O(n^(−1/5)).

    It holds a mix for m = `length` stages, estimates their flag, projects it on the feasible flags,
    and updates the weights with a supergradient of W(·, flag). It explores uniformly with the
    weight γ = `exploration`. For a horizon n the defaults are m = n^(3/5) and γ = n^(−1/5), and the
    rate is η = √(8 ln I/⌈n/m⌉) on payoffs of range 1. Without a horizon, play it in `Doubling`.
    A game is refused if the Lipschitz constant of W takes over `time_limit` seconds to compute.

    >>> length, rate, exploration = BlockWeights().tuning(vg.Setting(actions=2, horizon=10**5))
    >>> length, round(exploration, 2)
    (1000, 0.1)
    """

    length: int | None = None
    exploration: float | None = None
    time_limit: float | None = 60

    def __post_init__(self) -> None:
        require_positive(exploration=self.exploration, time_limit=self.time_limit)
        if (self.exploration or 0) > 1:
            raise InputError(f"exploration is {self.exploration}; give a weight in (0, 1]")
        vars(self).update(length=None if self.length is None else whole(self.length, "length"))

    def tuning(self, setting: Setting) -> tuple[int, float, float]:
        """The length m of a block, the rate η and the weight γ of exploration."""
        if (n := setting.horizon) is None:
            raise InputError("BlockWeights needs a horizon; give one, or Doubling(BlockWeights())")
        length = self.length or round(n**0.6)
        rate = math.sqrt(8 * math.log(max(setting.actions, 2)) / math.ceil(n / length))
        return length, rate, float(self.exploration or n**-0.2)

    def slope(self, game: Game) -> float:
        """M_W, the Lipschitz constant of W in the flag, for payoffs scaled to range 1."""

        def make() -> float:
            square = worst_case_lipschitz_squared(game, time_limit=self.time_limit)
            return math.sqrt(square / (np.ptp(game.payoffs.exact) or 1) ** 2)

        try:
            return once(game, "slope", make)
        except OutOfTime:
            raise LimitError(
                f"the Lipschitz constant of W takes over {self.time_limit:g} s; raise time_limit"
            ) from None

    def state(self, setting: Setting) -> BlockWeightsState:
        if setting.exact:
            raise InputError("exponential weights are irrational; use floats")
        game, (length, rate, exploration) = setting.known_game(), self.tuning(setting)
        payoffs, slope = Benchmark.of(game).payoffs, self.slope(game)
        axes, flags, feasible = once(game, "axes", lambda: _coordinates(game))
        uniform = np.full(game.actions, 1 / game.actions)
        return BlockWeightsState(
            payoffs=payoffs / (np.ptp(payoffs) or 1),
            axes=axes,
            flags=flags,
            projector=feasible.projector(),
            game=stage_game(2 * len(flags), game.outcomes, setting.exact),
            penalty=2 * math.sqrt(len(flags)) * slope + 1,
            length=length,
            rate=rate,
            exploration=exploration,
            stage=np.zeros(1, np.int64),
            estimate=np.zeros(len(flags)),
            gains=np.zeros(game.actions),
            p=uniform.copy(),
            x=uniform,
        )

    @property
    def guarantee(self) -> SignalRegret:
        return SignalRegret(self.bound)

    def bound(self, n: int, setting: Setting) -> float:
        """Δ((m ln I/η + n − bm)/n + η/8 + γ + 2 M_W I/√(γm)), after b whole blocks."""
        (length, rate, gamma), size = self.tuning(setting), setting.actions
        weights = (length * math.log(size) / rate + n % length) / n + rate / 8
        estimates = 2 * self.slope(setting.known_game()) * size / math.sqrt(gamma * length)
        return float(setting.span) * (weights + gamma + estimates)


def _coordinates(game: Game) -> tuple[Floats, Floats, Polyhedron]:
    """Orthonormal axes for the span of the flags, each column's flag on them, and their hull."""
    flags = Flags(game)
    signals = fractions(flags.signal_matrix).astype(float)
    axes, triangle = np.linalg.qr(signals[:, flags.pivots])
    walls, total = fractions(fmpqs(flags.facets()[0])).astype(float), np.ones(len(triangle))
    normals = np.vstack([walls, total, -total]) @ np.linalg.inv(triangle)
    hull = Polyhedron(normals, [0] * len(walls) + [1, -1])
    return np.ascontiguousarray(axes).reshape(game.actions, -1, len(total)), axes.T @ signals, hull
