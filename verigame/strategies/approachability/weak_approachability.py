"""Blackwell's set that can be reached at any known horizon, yet not approached (section 2.1)."""

from __future__ import annotations

import math
from dataclasses import dataclass

from verigame.errors import InputError
from verigame.guarantees.approachability import Approachability
from verigame.learners.feedback import Outcome
from verigame.learners.natures import Adaptive
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.catalog import BLACKWELL_SEGMENTS, GAMES
from verigame.model.numbers import Floats, Integers
from verigame.model.targets import Union
from verigame.numerics import Array

GAME = GAMES["blackwell-weak"].game
SEGMENTS = Union(*BLACKWELL_SEGMENTS)


@dataclass
class TwoPhasesState:
    """`rights` counts how often Nature played the right column in the first `half` stages."""

    half: int
    rows: Array
    stage: int = 0
    rights: int = 0

    def mix(self) -> Array:
        bottom = self.stage < self.half or 2 * self.rights >= max(self.half, 1)
        row: Array = self.rows[int(bottom)]
        return row

    def observe(self, action: int, outcome: Outcome) -> None:
        self.rights += outcome * (self.stage < self.half)
        self.stage += 1


@dataclass(frozen=True)
class TwoPhases(Strategy[Outcome]):
    """Reach one of two segments at the horizon T, in the game "blackwell-weak".

    Play the bottom row for ⌊T/2⌋ stages. Then play the top row if the mean of the second coordinate
    is below 1/2, and otherwise stay on the bottom row. The mean payoff at stage T lies on a segment
    if T is even, and within 1/(2T) of one if T is odd.

    >>> print(vg.simulate(GAME, TwoPhases(), vg.Fixed([0, 1, 1]), stages=10).distance[0, -1])
    0.0
    """

    target = SEGMENTS

    def state(self, setting: Setting) -> TwoPhasesState:
        if setting.horizon is None or setting.known_game().payoffs != GAME.payoffs:
            raise InputError('this strategy needs a horizon, and the game "blackwell-weak"')
        return TwoPhasesState(setting.horizon // 2, setting.array([[1, 0], [0, 1]]))

    @property
    def guarantee(self) -> Approachability:
        return Approachability(SEGMENTS, _at_the_horizon, game=GAME)


def _at_the_horizon(n: int, setting: Setting) -> float:
    return n % 2 / (2 * n) if n == setting.horizon else math.inf


def _threshold(x: Floats, counts: Integers) -> int:
    return int(4 * counts[1].sum() < 3 * counts.sum())


THRESHOLD = Adaptive(_threshold)
"""Nature plays right while the mean of the first coordinate is below 3/4, and otherwise left.

Against it, no play converges to the segments.
"""
