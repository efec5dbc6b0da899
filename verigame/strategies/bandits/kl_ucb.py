"""KL-UCB: optimism by Chernoff's inequality."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import every, in_lanes, select
from verigame.guarantees.conditions import OPENING
from verigame.guarantees.guarantee import on_draws
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.stochastic import PseudoRegret
from verigame.learners.feedback import Reward
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Floats
from verigame.numerics import Array, Real
from verigame.strategies.bandits.arms import (
    Scale,
    follows_index,
    leader,
    over_gaps,
    scale_of,
    sure_of,
)

BELOW_ONE = math.nextafter(1, 0)


def exploration(t: float) -> float:
    """ln f(t), where f(t) = 1 + t ln² t."""
    return math.log(1 + t * math.log(t) ** 2)


def upper_confidence(p: float, level: float) -> float:
    """The largest q with d(p, q) ≤ `level`, which is above 0.

    In z = −ln(1 − q), d = (1 − p) z − p ln q − the entropy of p. That is convex and increasing
    where q > p, so Newton's method falls to the root from any point above it. A NaN gives a NaN.
    """
    p = min(p, BELOW_ONE)
    goal = level - (1 - p) * math.log1p(-p) - p * math.log(max(p, 1e-300))
    z, pinsker = goal / (1 - p), p + math.sqrt(level / 2)
    z = select(pinsker < 1, min(z, -math.log1p(-min(pinsker, BELOW_ONE))), z)
    while True:
        q = -math.expm1(-z)
        excess = (1 - p) * z - p * math.log(q) - goal
        settled = (excess <= 1e-14 * goal) | (q <= p) | (q != q)
        if every(settled):
            return q
        z -= select(settled, 0.0, excess * q / (q - p))


def padded(q: float) -> float:
    """A bound q on an index, raised towards 1 by more than the error of `upper_confidence`."""
    room = max(1 - q, 0.0)
    return q + min(room, 1e-9 * room + 1e-15)


def surely_below(q: float, p: float, pulls: float, level: float) -> bool:
    """A test without logarithms, which q passes only if q < p or `pulls` · d(p, q) < `level`.

    d(p, q) = ∫_p^q (x − p)/v(x) dx, where v(x) = x(1 − x). The convex 1/v lies below its chord, so
    d(p, q) ≤ (q − p)² (1/v(p) + 2/v(q))/6.
    """
    q = min(q, 1.0)
    v, w = p * (1 - p), q * (1 - q)
    return (q < p) | (pulls * (q - p) * (q - p) * (w + 2 * v) < 6 * level * v * w)


@in_lanes
@compiled
@dataclass(frozen=True)
class KLUCBState:
    """Each arm's rescaled rewards and its pulls. Only an index that may be highest is solved for.

    Until its arm is pulled again, an index is a concave function of the level ln f(t). So it stays
    below the tangent taken when it was last solved, which has the value `indices` and the slope
    `slopes` at the level `levels`. `ceilings` holds these bounds at the present level. They are
    padded unless they are the index itself, so the arm is the one that solving for all would give.
    """

    wins: Floats
    pulls: Floats
    indices: Floats
    slopes: Floats
    levels: Floats
    ceilings: Floats
    stage: Floats
    x: Array
    scale: Scale

    def mix(self) -> Array:
        """Solve for the arm of highest ceiling, until its index is known to be the highest."""
        level = exploration(self.stage[0])
        while True:
            for i in range(len(self.x)):
                rise = level - self.levels[i]
                tangent = self.indices[i] + rise * self.slopes[i]
                self.ceilings[i] = select(rise > 0, padded(tangent), tangent)
            arm, rival = leader(self.ceilings), 0.0
            for i in range(len(self.x)):
                rival = max(rival, select(i == arm, 0.0, self.ceilings[i]))
            wins, pulls = self.wins[arm], self.pulls[arm]
            known = (pulls == 0) | (self.levels[arm] == level)
            known |= surely_below(padded(rival), wins / max(pulls, 1.0), pulls, level)
            if every(known):
                return sure_of(arm, self.x)
            self.solve(select(known, math.nan, wins), pulls, level)  # Lanes skip a NaN.

    def solve(self, wins: float, pulls: float, level: float) -> None:
        """Take a new tangent for every arm that has these `wins` and `pulls`."""
        p = wins / pulls
        q = upper_confidence(p, level / pulls)
        slope = q * (1 - q) / (pulls * max(q - p, 1e-100))
        for i in range(len(self.x)):
            alike = (self.wins[i] == wins) & (self.pulls[i] == pulls)
            self.indices[i] = select(alike, q, self.indices[i])
            self.slopes[i] = select(alike, slope, self.slopes[i])
            self.levels[i] = select(alike, level, self.levels[i])

    def observe(self, action: int, reward: Real) -> None:
        self.wins[action] += self.scale.share(reward)
        self.pulls[action] += 1
        self.indices[action], self.slopes[action] = 1.0, 0.0  # No index is above this line.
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
        wins, pulls, indices, slopes, levels, ceilings = np.zeros((6, setting.actions))
        indices += math.inf  # So each arm is first pulled once.
        x, scale = setting.zeros(setting.actions), scale_of(setting)
        return KLUCBState(wins, pulls, indices, slopes, levels, ceilings, np.ones(1), x, scale)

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
