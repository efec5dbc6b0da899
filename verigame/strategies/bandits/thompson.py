"""Thompson sampling, with a uniform prior on each arm's mean."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.guarantees.stochastic import PseudoRegret
from verigame.learners.feedback import Reward
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.numbers import Floats
from verigame.numerics import Array, Real
from verigame.strategies.bandits.arms import Scale, leader, over_gaps, scale_of, sure_of


def gamma(rng: np.random.Generator, shape: float) -> float:
    """A draw from the Gamma law of a `shape` above 1, by Marsaglia and Tsang's method.

    With d = shape − 1/3, a normal x and v = 1 + x/√(9d), it accepts d v³ if a uniform u has
    ln u < x²/2 + d(1 − v³ + ln v³). The right side is −3d ∫_1^v (s − 1)³/s ds, which is at least
    −x⁴/(108 d min(v, 1)), and ln u ≤ u − 1. So most draws need no logarithm.
    """
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    accepted, cube = False, 0.0  # With a return in the loop, numba would count references to rng.
    while not accepted:
        x = rng.standard_normal()
        v = 1 + c * x
        if v > 0:
            u, cube, square = rng.random(), v * v * v, x * x
            accepted = square * square < 108 * d * min(v, 1.0) * (1 - u) or u == 0
            accepted = accepted or math.log(u) < square / 2 + d * (1 - cube + math.log(cube))
    return d * cube


def beta(rng: np.random.Generator, a: float, b: float) -> float:
    """A draw from Beta(a, b), for a, b > 1. It is that of `rng.beta`, but faster once compiled."""
    first = gamma(rng, a)
    return first / (first + gamma(rng, b))


@compiled
@dataclass(frozen=True)
class ThompsonSamplingState:
    """Each arm's `wins` and `losses`, and the last `samples` of the posteriors."""

    wins: Floats
    losses: Floats
    samples: Floats
    x: Array
    scale: Scale
    rng: np.random.Generator

    def mix(self) -> Array:
        for i in range(len(self.samples)):
            a, b = 1 + self.wins[i], 1 + self.losses[i]
            self.samples[i] = beta(self.rng, a, b) if min(a, b) > 1 else self.rng.beta(a, b)
        return sure_of(leader(self.samples), self.x)

    def observe(self, action: int, reward: Real) -> None:
        won = int(self.rng.random() < self.scale.share(reward))
        self.wins[action] += won
        self.losses[action] += 1 - won


@dataclass(frozen=True)
class ThompsonSampling(Strategy[Reward]):
    """Draw θ_i from Beta(1 + wins_i, 1 + losses_i) for each arm i, and pull the highest.

    A reward r, rescaled to [0, 1], is a win with probability r (Agrawal and Goyal, 2012,
    Algorithm 2). The draws use `setting.rng`, and the mix is sure of the arm that they chose.
    On i.i.d. arms with gaps g and rewards of range Δ, the total pseudo-regret is at most
    Σ_{g > 0} (g + Δ² (4 ln n + 2 ln(2Δ/g) + 7)/g).

    The paper's theorems leave their constants open, so here is a proof. Let Δ = 1, let μ be the
    mean of a best arm, and let arm i have the gap g = 2ε. Split the pulls of i at y = μ − ε.

    1. Pulls with θ_i > y. After s pulls, θ_i > y has the chance P(Bin(s + 1, y) ≤ Bin(s, y − ε)),
       at most exp(−sε²) by Hoeffding's inequality. So these pulls number at most
       Σ_{s ≥ 0} min(1, n exp(−sε²)) ≤ 1 + (ln n + 1)/ε² on average.
    2. Pulls with θ_i ≤ y. At each stage, their chance is at most that of pulling the best arm,
       times the odds O_s that its θ is at most y, given its s pulls so far. So they number at most
       Σ_s E O_s. With w the likelihood of those s pulls, O_s = ∫_0^y w/∫_y^1 w. Cauchy and Schwarz
       give 1/∫_y^1 w ≤ ∫_y^μ φ²/w for the density φ(q) = 2(μ − q)/ε². For p < q < μ,
       E w(p)/w(q) = (1 − (q − p)(μ − q)/(q(1 − q)))^s, whose sum over s is at most
       1/(4(q − p)(μ − q)). Integrating over p and q gives Σ_s E O_s ≤ (ln(1/ε)/2 + 3/4)/ε².

    >>> run = vg.Bandit([0.7, 0.3]).play(ThompsonSampling(), stages=1000)
    >>> bool(run.pulls[0, -1, 0] > 950)
    True
    """

    def state(self, setting: Setting) -> ThompsonSamplingState:
        x, (wins, losses, samples) = setting.zeros(setting.actions), np.zeros((3, setting.actions))
        return ThompsonSamplingState(wins, losses, samples, x, scale_of(setting), setting.rng)

    @property
    def guarantee(self) -> PseudoRegret:
        return PseudoRegret(_bound, total=True, rewards="bounded")


def _bound(n: int, setting: Setting, gaps: Floats) -> float:
    def cost(g: Floats) -> Floats:
        return np.asarray(g + (4 * math.log(n) + 2 * np.log(2 / g) + 7) / g)

    return over_gaps(cost, setting.span, gaps)
