"""The loop of `Bandit.play`, and the arms that pay its rewards."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.random import Generator

from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import every, in_lanes, select
from verigame.compiler.references import borrow
from verigame.errors import InputError
from verigame.learners.feedback import Reward
from verigame.learners.protocols import State
from verigame.model.numbers import Floats, Integers, Rationals
from verigame.numerics import draw
from verigame.printing import brief

MAX_ARMS = 10
"""The most arms that have a game, whose columns are the 2^arms ways that they can pay."""


@in_lanes
@compiled
@dataclass(frozen=True)
class Arms:
    """Gaussian arms of deviation `sigma`, or Bernoulli arms if that is 0.

    Bernoulli arms that have a game draw one of its columns, so that `simulate` plays the same runs.
    Column j takes the uniform numbers from `ends[j − 1]` to `ends[j]`, and its binary digits say
    what the arms pay. To shorten the search, `guide[k]` is the column of the number k/len(guide).
    """

    means: Floats
    sigma: float
    ends: Floats
    guide: Integers

    def pay(self, arm: int, u: float, v: float) -> float:
        """The reward of `arm`, given two uniform numbers in [0, 1)."""
        if self.sigma > 0:  # Box and Muller's transform.
            noise = math.sqrt(-2 * math.log(1 - u)) * math.cos(2 * math.pi * v)
            return float(self.means[arm] + self.sigma * noise)
        if len(self.means) > MAX_ARMS:
            return select(u >= 1 - self.means[arm], 1.0, 0.0)
        column = self.guide[int(u * len(self.guide))]
        while not every(u < self.ends[column]):
            column += int(u >= self.ends[column])
        return float((column >> (len(self.means) - 1 - arm)) & 1)


def arms_of(means: Rationals, sigma: float) -> Arms:
    """The ends are summed exactly, as `Iid` sums them, so a column of chance 0 is never drawn."""
    weights = np.ones(1, object)  # Whole numbers, in proportion to the chances of the columns.
    for mean in means.exact if not sigma and len(means) <= MAX_ARMS else ():
        odds = np.array([mean.denominator - mean.numerator, mean.numerator], object)
        weights = np.outer(weights, odds).ravel()
    sums = weights.cumsum()
    ends, cells = (sums / sums[-1]).astype(float), 16 * len(sums)
    guide = ends.searchsorted(np.arange(cells) / cells, "right").astype(np.int64)
    ends.flags.writeable = guide.flags.writeable = False
    return Arms(means.floats, sigma, ends, guide)


@dataclass(frozen=True)
class UsersArms:
    """Arms that pay what the user's function returns."""

    reward: Callable[[int, Generator], float]
    rng: Generator

    def pay(self, arm: int, u: float, v: float) -> float:
        reward = self.reward(int(arm), self.rng)
        if not (isinstance(reward, Real | np.bool_) and math.isfinite(reward)):
            raise InputError(f"rewards({arm}, rng) returned {brief(reward)}; give a finite number")
        return float(reward)


def pull(
    learner: State[Reward],
    arms: Arms | UsersArms,
    marks: Integers,
    wins: Floats,
    pulls: Integers,
    mixes: Floats,
    done: int,
    c: int,
    uniforms: Floats,
) -> tuple[int, int, int]:
    """A `Loop` that adds to each arm's wins and pulls, and keeps the mixes of the marked stages."""
    learner, arms, size = borrow(learner), borrow(arms), pulls.shape[1]
    for n in range(len(uniforms)):
        c += int(done + n == marks[c])
        x = learner.mix()
        arm = draw(x, uniforms[n, 0])
        if not every(arm >= 0) or len(x) != size:
            return done + n, c, 0
        if done + n + 1 == marks[c]:
            for i in range(size):
                mixes[c, i] = x[i]
        reward = arms.pay(arm, uniforms[n, 1], uniforms[n, 2])
        learner.observe(arm, reward)
        wins[c, arm] += reward
        pulls[c, arm] += 1
    return done + len(uniforms), c, -1
