"""The most reward under constraints on the mean payoff, adapting to Nature's empirical play."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from verigame.analysis.approachability.hindsight import normalised
from verigame.compiler.kernels import compiled
from verigame.guarantees.constrained import ConstrainedRegret
from verigame.learners.feedback import Outcome
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.catalog import reward_weights
from verigame.model.games import Game
from verigame.model.numbers import Entries, Rationals
from verigame.model.targets import Orthant, Polyhedron
from verigame.numerics import Array, Real, dot, fill, like, normalise, scaled, total
from verigame.numerics.matrices import add_weighted_rows
from verigame.numerics.stage_game import StageGame, stage_game
from verigame.strategies.approachability.blackwell import projected_game
from verigame.strategies.approachability.responses import NoResponse, ResponseBasedState

NOISE = 2.0**-40
"""In doubles, a response may miss by this share of each range, besides the error of `StageGame`."""


@compiled
@dataclass(frozen=True)
class _BestResponder:
    """Finds the mix of most reward that meets the T constraints against y.

    `margins` is I x J x (T + 1): the slack of each constraint, and then the reward.
    Let g(c) be the value of the game whose columns are the T slacks, and the reward less c. It is
    concave, and its largest root is r*(y). Newton's method reaches that root from above in finitely
    many steps, since the slope of g is minus the weight of the last column. `asked` is the last y.
    """

    margins: Array
    game: StageGame
    asked: Array
    noise: Real

    def respond(self, y: Array) -> Array:
        table, last, known = self.game.payoffs, self.margins.shape[2] - 1, True
        for j in range(len(y)):
            known = known and y[j] == self.asked[j]
        if known:
            return self.game.x
        fill(self.asked, 0)
        for i in range(len(table)):
            add_weighted_rows(fill(table[i], 0), y, self.margins[i], 1)
        rise = -like(self.noise, 1)
        while True:
            for i in range(len(table)):
                table[i, last] += rise
            value = self.game.solve()
            if value >= -self.noise:
                scaled(y, 1, self.asked)
                return self.game.x
            # The reward has a range of 1, so a longer step shows that no level can be reached.
            if -value - self.noise > self.game.y[last]:
                raise NoResponse(y.copy())
            rise = (-value - self.noise / 2) / self.game.y[last]


@compiled
@dataclass(frozen=True)
class ConstrainedState:
    """Keeps ‖`inner.gap`‖² ≤ nD², where D² is `squared_diameter`. `counts` are Nature's columns.

    A saddle point adds at most D² to that square. Any other pair (x, y) adds at most D to the
    norm, so it may be played whenever ‖gap‖ ≤ D(√n − 1).
    """

    inner: ResponseBasedState
    counts: Array
    squared_diameter: Real

    def mix(self) -> Array:
        n, game = total(self.counts) + 1, self.inner.projected.game
        room = n + 1 - dot(self.inner.gap, self.inner.gap) / self.squared_diameter
        if room < 0 or room * room < 4 * n:  # ‖gap‖ > D(√n − 1), without a square root.
            return self.inner.mix()
        empirical = normalise(scaled(self.counts, 1, game.y))
        return scaled(self.inner.responder.respond(empirical), 1, game.x)

    def observe(self, action: int, outcome: int) -> None:
        self.inner.observe(action, outcome)
        self.counts[outcome] += 1


@dataclass(frozen=True)
class Constrained(Strategy[Outcome]):
    """Earn the most `reward`·ρ̄ while ρ̄ approaches `target`, an approachable polyhedron.

    Let r*(y) be the most reward of a mix that keeps the constraints against y. The strategy earns
    the closed convex envelope of r* at Nature's empirical law ȳ (Mannor, Tsitsiklis and Yu, 2009),
    which is at least the best reward of `solve`. It is `ResponseBased` (Bernstein and Shimkin,
    2015) on the excesses, the reward and ȳ, but plays the best response to ȳ whenever its bound
    leaves room.

    With T constraints, let ε = √((T + 3)/n). On every path of mixed payoffs, each mean excess is at
    most ε times its range. For each linear θ ≤ r*, the mean reward is at least
    θ·ȳ − ε √(Δ² + ‖θ − mean θ‖²), where Δ is the range of the reward.

    >>> game = vg.Game([[[0, 0], [0, 0]], [[3, 1], [2, 4]]])
    >>> strategy = Constrained(vg.Polyhedron([[0, 1]], [1]), reward=[1, 0])
    >>> vg.simulate(game, strategy, vg.Fixed([0]), stages=1000).payoff[0, -1].round(2)
    array([3., 1.])
    """

    target: Polyhedron
    reward: Entries

    def __post_init__(self) -> None:
        vars(self).update(reward=reward_weights(self.reward, self.target))

    def state(self, setting: Setting) -> ConstrainedState:
        margins = setting.array(
            normalised(setting.known_game(), self.target, Rationals(self.reward))
        )
        I, J, size = margins.shape
        lifted = setting.zeros(I, J, size + J)
        lifted[..., :size], lifted[:, range(J), range(size, size + J)] = margins, setting.number(1)
        projected = projected_game(replace(setting, game=Game(lifted)), Orthant(size + J))
        margins[..., :-1] *= -1
        noise = setting.number(0 if setting.exact else NOISE)
        best = _BestResponder(margins, stage_game(I, size, setting.exact), setting.zeros(J), noise)
        inner = ResponseBasedState(projected, best, setting.zeros(size + J), False)
        return ConstrainedState(inner, setting.zeros(J), setting.number(size + 2))

    @property
    def guarantee(self) -> ConstrainedRegret:
        return ConstrainedRegret(self._bound, target=self.target, reward=Rationals(self.reward))

    def _bound(self, n: int, setting: Setting) -> float:
        return math.sqrt((len(self.target.offsets) + 3) / n)
