"""A new kind of feedback, a learner for it and its guarantee, all outside verigame.

The actions lie on a ring, and playing one also shows the payoffs of its two neighbours. The learner
is Exp3-SET: exponential weights on losses, each divided by the chance that it was seen.
"""

import math
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np

import verigame as vg


@dataclass(frozen=True)
class Ring(vg.Feedback[dict[int, float]]):
    name = "payoffs of the neighbours"

    def channel(self, setting: vg.Setting) -> "Ring":
        return self

    def send(self, action: int, outcome: int, payoffs: vg.Payoffs, u: float) -> dict[int, float]:
        return {k: float(payoffs[k]) for k in neighbours(action, len(payoffs))}


Neighbours: TypeAlias = Annotated[dict[int, float], Ring()]


def neighbours(action: int, actions: int) -> set[int]:
    return {(action + step) % actions for step in (-1, 0, 1)}


def independence(actions: int) -> int:
    """α, the most actions of which no two are neighbours."""
    return max(actions // 2, 1)


class RingRegret(vg.Regret[Neighbours]):
    name = "regret on the ring"


class Exp3SetState:
    def __init__(self, setting: vg.Setting) -> None:
        self.setting, self.stage = setting, 1
        self.losses, self.x = np.zeros((2, setting.actions))

    def mix(self) -> vg.Payoffs:
        size = self.setting.actions
        rate = math.sqrt(math.log(size) / (independence(size) * self.stage))
        vg.numerics.softmax(-self.losses, rate, self.x)
        return np.asarray(self.x)

    def observe(self, action: int, seen: Neighbours) -> None:
        for k, payoff in seen.items():
            chance = sum(self.x[i] for i in neighbours(k, len(self.x)))
            self.losses[k] += (self.setting.payoff_range[1] - payoff) / self.setting.span / chance
        self.stage += 1


def bound(n: int, setting: vg.Setting) -> float:
    """2Δ√(α ln I / n): the bound of Exp3, with α in place of the number of actions I."""
    size = setting.actions
    return 2 * setting.span * math.sqrt(independence(size) * math.log(size) / n)


class Exp3Set(vg.Strategy[Neighbours]):
    def state(self, setting: vg.Setting) -> Exp3SetState:
        return Exp3SetState(setting)

    @property
    def guarantee(self) -> RingRegret:
        return RingRegret(bound)


if __name__ == "__main__":
    print(vg.assert_guarantee(Exp3Set(), actions=6, stages=1000, examples=10))
    game = vg.Game(np.random.default_rng(0).random((6, 6)))
    print(vg.simulate(game, Exp3Set(), vg.Adversary(), stages=2000))
