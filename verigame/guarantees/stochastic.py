"""Pseudo-regret, on arms whose rewards are drawn independently around their means."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from verigame.errors import InputError, require_positive, whole
from verigame.guarantees.guarantee import DataBound, Guarantee
from verigame.guarantees.history import History
from verigame.learners.feedback import Reward
from verigame.learners.setting import Setting
from verigame.model.numbers import Floats
from verigame.numerics import Array

Rewards: TypeAlias = Literal["bernoulli", "bounded", "gaussian"]


@dataclass(frozen=True)
class PseudoRegret(Guarantee[Reward]):
    """E (1/n) Σ (max_k μ_k − μ_a) ≤ `bound(n, setting, gaps)`, on i.i.d. arms with any means μ.

    Here a is the arm drawn. `gaps` is the array of the max_k μ_k − μ_i, so a best arm has a 0.
    The means lie in the setting's payoff range, and `check` searches them. The `rewards` are
    "bernoulli" (one end of the range or the other), "bounded" (any law on the range), or
    "gaussian" with the standard deviation `sigma`.

    The means may change `switches` times, and regret is against the best arm between two changes.
    An arm's gap is then the least positive one that it has had so far.

    >>> def auer(n, setting, gaps):
    ...     return sum(8 * np.log(n) / gap + 4.3 * gap for gap in gaps if gap > 0)
    >>> print(PseudoRegret(auer, total=True).average_bound(1, vg.Setting(2), [0, 0.5]))
    2.15
    """

    bound: Callable[[int, Setting, Floats], float] | DataBound  # type: ignore[assignment]
    _: KW_ONLY
    rewards: Rewards = "bernoulli"
    sigma: float = 1.0
    switches: int = 0

    name = "pseudo-regret"
    arguments = "n, setting, gaps"
    reads_play = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_rewards(self.rewards)
        require_positive(sigma=self.sigma)
        vars(self).update(switches=whole(self.switches, "switches", 0))
        if self.game is not None:
            raise InputError("pseudo-regret is on random arms, and not in a game; drop game=")

    def measure(self, history: History) -> Array:
        return history.mean(np.vecdot(history.weights, _gaps(history)))

    def bounds(self, history: History) -> Floats:
        if isinstance(self.bound, DataBound):
            return self.bound.on(history)
        gaps = _gaps(history)
        least = history.at(np.minimum.accumulate(np.where(gaps > 0, gaps, np.inf)))
        rows = zip(history.stages.tolist(), np.where(least < np.inf, least, 0), strict=True)
        return np.array([self.bound(n, history.setting, row) for n, row in rows], float)


def require_rewards(rewards: object) -> None:
    if rewards not in get_args(Rewards):
        raise InputError(f"rewards is {rewards!r}; give {' or '.join(get_args(Rewards))}")


def _gaps(history: History) -> Floats:
    if history.means is None:
        raise InputError("pseudo-regret needs the means of the arms; use check() or Bandit")
    return np.asarray(history.means.max(axis=1, keepdims=True) - history.means)
