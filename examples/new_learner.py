"""A new learner, from its first line to checked, compiled and simulated.

It plays in proportion to the squares of its positive regrets. That is the potential ‖r⁺‖₃², whose
external regret is at most Δ√(2 (I − 1)^(2/3) / n).
"""

from dataclasses import dataclass

import numpy as np

import verigame as vg
from verigame.numerics import add_shifted, dot, normalise, positive_part


@vg.compiled  # Optional: without this line everything below works, only slower.
@dataclass(frozen=True)
class Squares:
    regrets: vg.Payoffs
    x: vg.Payoffs

    def mix(self) -> vg.Payoffs:
        positive_part(self.regrets, self.x)
        self.x[:] *= self.x
        return normalise(self.x)

    def observe(self, action: int, payoffs: vg.Payoffs) -> None:
        add_shifted(self.regrets, payoffs, -dot(self.x, payoffs))


def bound(n: int, setting: vg.Setting) -> float:
    return float(setting.span * (2 * (setting.actions - 1) ** (2 / 3) / n) ** 0.5)


@dataclass(frozen=True)
class SquareMatching(vg.Strategy[vg.Payoffs]):
    def state(self, setting: vg.Setting) -> Squares:
        return Squares(np.zeros(setting.actions), np.zeros(setting.actions))

    @property
    def guarantee(self) -> vg.ExternalRegret:
        return vg.ExternalRegret(bound)


if __name__ == "__main__":
    print(vg.check(SquareMatching()))
    print(vg.check(SquareMatching(), vg.RegretMatching().guarantee))
    game = vg.Game([[3, -1], [-1, 1]])
    run = vg.simulate(game, SquareMatching(), SquareMatching(), stages=10**7)
    print("Self-play:", run.row_frequencies[0, -1].round(3), "against (1/3, 2/3)")
