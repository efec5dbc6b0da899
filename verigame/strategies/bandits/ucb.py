"""UCB1: optimism by Hoeffding's inequality."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import in_lanes
from verigame.errors import require_positive
from verigame.guarantees.guarantee import on_draws
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.stochastic import PseudoRegret
from verigame.learners.feedback import Reward
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Floats
from verigame.numerics import Array, Real, add_scaled, scaled
from verigame.strategies.bandits.arms import follows_index, leader, over_gaps, sure_of


@in_lanes
@compiled
@dataclass(frozen=True)
class UCB1State:
    """Each arm's rewards above `low`, pulls N, mean and width 1/√N. A new arm's mean is ∞."""

    wins: Floats
    pulls: Floats
    means: Floats
    widths: Floats
    indices: Floats
    played: Floats
    x: Array
    low: Real
    sigma: float

    def mix(self) -> Array:
        bonus = self.sigma * math.sqrt(8 * math.log(max(self.played[0], 1.0)))
        scaled(self.widths, bonus, self.indices)
        return sure_of(leader(add_scaled(self.indices, self.means, 1.0)), self.x)

    def observe(self, action: int, reward: Real) -> None:
        self.wins[action] += reward - self.low
        self.pulls[action] += 1
        self.means[action] = self.wins[action] / self.pulls[action]
        self.widths[action] = 1 / math.sqrt(self.pulls[action])
        self.played[0] += 1


@dataclass(frozen=True)
class UCB1(Strategy[Reward]):
    """Pull each arm once. After t stages, pull the first arm of highest mean + Δ√(2 ln t/N).

    N counts the arm's pulls, and Δ is the range of the rewards. On i.i.d. arms with gaps g, the
    total pseudo-regret is at most Σ_{g > 0} (8Δ² ln n/g + (1 + π²/3) g) (Auer, Cesa-Bianchi and
    Fischer, 2002, Theorem 1). The proof uses only Hoeffding's tail. So for Gaussian rewards of
    standard deviation at most `sigma`, give that: 2·sigma then stands for Δ.

    >>> learner = UCB1().start(vg.Setting(actions=2))
    >>> for arm, reward in (0, 1.0), (1, 0.0), (0, 0.0), (0, 0.0):
    ...     learner.observe(arm, reward)
    >>> learner.mix()
    array([0., 1.])
    """

    sigma: float | None = None

    def __post_init__(self) -> None:
        require_positive(sigma=self.sigma)

    def _span(self, setting: Setting) -> float:
        return float(setting.span if self.sigma is None else 2 * self.sigma)

    def state(self, setting: Setting) -> UCB1State:
        x, low = setting.zeros(setting.actions), setting.number(setting.payoff_range[0])
        wins, pulls, means, widths, indices = np.zeros((5, setting.actions))
        means += math.inf
        sigma = self._span(setting) / 2
        return UCB1State(wins, pulls, means, widths, indices, np.zeros(1), x, low, sigma)

    @property
    def guarantee(self) -> PseudoRegret:
        guarantee = PseudoRegret(
            self._bound, total=True, rewards="bounded", conditions=(self._rule,)
        )
        if self.sigma is None:
            return guarantee
        return replace(guarantee, rewards="gaussian", sigma=float(self.sigma))

    def _bound(self, n: int, setting: Setting, gaps: Floats) -> float:
        span = self._span(setting)
        return over_gaps(lambda g: 8 * math.log(n) / g + (1 + math.pi**2 / 3) * g, span, gaps)

    @on_draws
    def _rule(self, history: History) -> Inequality:
        width = self._span(history.setting) / history.setting.span

        def index(means: Floats, pulls: Floats, stages: Floats) -> Floats:
            return np.asarray(
                means + width * np.sqrt(2 * np.log(np.maximum(stages - 1, 1)) / pulls)
            )

        return follows_index(history, index)
