"""The guarantee of keeping constraints on the mean payoff while earning a reward."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from verigame.analysis.approachability.hindsight import hindsight_floors, normalised
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import PRECISION, History
from verigame.learners.feedback import Outcome
from verigame.model.numbers import Rationals
from verigame.model.targets import Polyhedron
from verigame.numerics import Array


@dataclass(frozen=True)
class ConstrainedRegret(Guarantee[Outcome]):
    """The mean excesses over `target`, and the shortfall of the mean `reward`, are at most `bound`.

    Both are in `normalised` units. The shortfall is the largest (θ·ȳ_n − r̄_n)/√(1 + ‖θ − mean θ‖²)
    over the `hindsight_floors` θ: finitely many linear forms that are proved to lie below the
    reward in hindsight. One of them is constant, and below the best reward by at most 1% of the
    reward's range.
    """

    target: Polyhedron = field(kw_only=True)
    reward: Rationals = field(kw_only=True)

    name = "excess over a constraint or shortfall of the reward"

    def measure(self, history: History) -> Array:
        payoffs = normalised(history.setting.known_game(), self.target, self.reward)
        met = history.setting.array(payoffs).swapaxes(0, 1)[history.outcomes]
        earned = np.einsum("ni,nik->nk", history.weights, met)
        floors = hindsight_floors(payoffs)
        # Each length is rounded up, so that an exact history is judged exactly.
        lengths = np.sqrt(1 + floors.shape[1] * floors.astype(float).var(axis=1)) + PRECISION
        shortfalls = history.setting.array(floors).T[history.outcomes] - earned[:, -1:]
        errors = np.hstack([earned[:, :-1], shortfalls / history.setting.array(lengths)])
        return np.asarray(np.maximum(history.mean(errors).max(axis=1), 0))

    def rounding(self, history: History) -> Array:
        return np.asarray(
            (PRECISION + 2 * history.epsilon * history.stages) * bool(history.epsilon)
        )
