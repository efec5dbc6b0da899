"""KL-UCB: optimism by Chernoff's inequality."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.guarantees.conditions import OPENING
from verigame.guarantees.guarantee import on_draws
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.stochastic import PseudoRegret
from verigame.learners.feedback import Reward
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Floats
from verigame.numerics import Array, Real
from verigame.strategies.bandits.arms import Scale, follows_index, on_leader, over_gaps, scale_of


def exploration(t: float) -> float:
    """ln f(t), where f(t) = 1 + t ln² t."""
    return math.log(1 + t * math.log(t) ** 2)


def upper_confidence(p: float, level: float) -> float:
    """The largest q with d(p, q) ≤ `level`, which is above 0.

    In z = −ln(1 − q), d = (1 − p) z − p ln q − the entropy of p. That is convex and increasing
    where q > p, so Newton's method falls to the root from any point above it.
    """
    if p >= 1:
        return 1.0
    goal = level - (1 - p) * math.log1p(-p) - (p * math.log(p) if p > 0 else 0.0)
    z, pinsker = goal / (1 - p), p + math.sqrt(level / 2)
    if pinsker < 1:
        z = min(z, -math.log1p(-pinsker))
    while True:
        q = -math.expm1(-z)
        excess = (1 - p) * z - p * math.log(q) - goal
        if excess <= 1e-14 * goal or q <= p:
            return q
        z -= excess * q / (q - p)


@compiled
@dataclass(frozen=True)
class KLUCBState:
    """Each arm's rescaled rewards, its pulls and its index, which is infinite at first."""

    wins: Floats
    pulls: Floats
    indices: Floats
    stage: Floats
    x: Array
    scale: Scale

    def mix(self) -> Array:
        level = exploration(self.stage[0])
        for i in range(len(self.pulls)):
            if self.pulls[i] > 0:
                mean = self.wins[i] / self.pulls[i]
                self.indices[i] = upper_confidence(mean, level / self.pulls[i])
        return on_leader(self.indices, self.x)

    def observe(self, action: int, reward: Real) -> None:
        self.wins[action] += self.scale.share(reward)
        self.pulls[action] += 1
        self.stage[0] += 1


@dataclass(frozen=True)
class KLUCB(Strategy[Reward]):
    """Pull each arm once. At stage t, pull the first arm of highest max{q: N d(p, q) ≤ ln f(t)}.

    The arm has N pulls and the mean reward p, rescaled to [0, 1]. d is the relative entropy of
    Bernoulli laws, and f(t) = 1 + t ln² t. On i.i.d. arms, one of mean μ and gap g = μ* − μ is
    pulled at most ln f(n)/d(μ + a, μ* − b) + 1/(2a²) + 2/b² times on average, for any a, b > 0 with
    a + b < g (Lattimore and Szepesvári, 2020, Theorem 10.6). The proof uses only Chernoff's tail,
    which bounded rewards share with Bernoulli ones.

    The guarantee knows the gaps alone, so it takes Pinsker's d ≥ 2(g − a − b)² and the best a and
    b. For rewards of range Δ, the total pseudo-regret is at most
    Σ_{g > 0} Δ² (∛ln f(n) + 1 + ∛4)³/(2g).

    >>> run = vg.Bandit([0.1, 0.02]).play(KLUCB(), stages=1000)
    >>> bool(run.pulls[0, -1, 0] > 800)
    True
    """

    def state(self, setting: Setting) -> KLUCBState:
        x, (wins, pulls, indices) = setting.zeros(setting.actions), np.zeros((3, setting.actions))
        return KLUCBState(wins, pulls, indices + math.inf, np.ones(1), x, scale_of(setting))

    @property
    def guarantee(self) -> PseudoRegret:
        return PseudoRegret(_bound, total=True, rewards="bounded", conditions=(_rule,))


def _bound(n: int, setting: Setting, gaps: Floats) -> float:
    cost = (math.cbrt(exploration(n)) + 1 + math.cbrt(4)) ** 3 / 2
    return over_gaps(lambda g: cost / g, setting.span, gaps)


@on_draws
def _rule(history: History) -> Inequality:
    """An optional condition, on the first stages alone since each index solves an equation."""

    def index(means: Floats, pulls: Floats, stages: Floats) -> Floats:
        scores, early = np.zeros_like(means), (stages[:, 0] > 1) & (stages[:, 0] <= OPENING)
        for n, i in np.argwhere(early[:, None] & (pulls > 0)):
            scores[n, i] = upper_confidence(means[n, i], exploration(stages[n, 0]) / pulls[n, i])
        return scores

    return follows_index(history, index)
