"""The reward in hindsight r*(y): the most that a mix earns against y within the constraints.

In general no strategy earns r* of Nature's empirical play, but one earns its convex envelope
(Mannor, Tsitsiklis and Yu, 2009). Here that is the closed envelope: the supremum of the linear
forms below r*. Where the constraints leave no slack r* can jump up, so the closed envelope can be
below r* even at a pure column.
"""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache

import numpy as np

from verigame.analysis.approachability.best_reward import (
    best_reward,
    excesses_and_reward,
    reward_in_hindsight,
)
from verigame.analysis.approachability.decision import TIME_LIMIT, decide
from verigame.errors import InputError, LimitError
from verigame.exact.deadline import NEVER, Deadline
from verigame.exact.lp import Program
from verigame.exact.matrices import fmpqs, fractions
from verigame.model.games import Game
from verigame.model.numbers import Exact, Rationals
from verigame.model.targets import Polyhedron, require_dimension

MAX_FLOORS = 16
"""The most linear forms sought below r*. Each takes a search for a best reward."""
WIDTH = Fraction(1, 100)
"""Each form comes this close to r* somewhere, as a share of the range of the reward."""


@lru_cache(4)
def normalised(game: Game, constraints: Polyhedron, reward: Rationals) -> Rationals:
    """I x J x (T + 1) payoffs: the excesses over the T constraints that can fail, and the reward.

    Each excess is divided by the length of the least interval that holds its values and 0. The
    reward is mapped onto [0, 1]. So nothing depends on the units of the costs or of the reward.
    """
    require_dimension(game, constraints)
    *excesses, gains = excesses_and_reward(game, constraints, reward)
    tables = [M / (M.max() - min(M.min(), 0)) for M in excesses if M.max() > 0]
    tables.append((gains - gains.min()) / (gains.max() - gains.min() or 1))
    return Rationals(fractions(np.stack(tables, axis=2)))


@lru_cache(4)
def hindsight_floors(payoffs: Rationals) -> Exact:
    """Rows θ with θ·y ≤ r*(y) for every y, in a game with these `normalised` payoffs.

    If v is guaranteed when the reward in column j is lowered by θ_j, then θ + v is such a row. The
    first θ is 0. The others are Kelley's cutting planes for the envelope, at the uniform law and
    at a law near each column.
    """
    deadline, (_, J, size) = Deadline(TIME_LIMIT), payoffs.shape
    axes, tables = np.eye(size, dtype=int), fmpqs(payoffs.exact).transpose(2, 0, 1)
    orthant = Polyhedron(axes[:-1] if size > 1 else [[0]], [0] * max(size - 1, 1))
    late = LimitError(
        f"the reward in hindsight was not bounded within {TIME_LIMIT:g} s; check a smaller game, "
        "or only the constraints with Approachability(target, bound)"
    )
    decision = decide(Game(payoffs), orthant, time_limit=deadline.remaining)
    if decision.witness is not None:
        raise InputError("no strategy keeps these constraints; decide(game, target) shows why")
    if decision.cover is None:
        raise late

    laws = list(np.eye(J, dtype=int) * Fraction(1))
    centre = np.full(J, Fraction(1, J))
    anchors = [centre, *((4 * law + centre) / 5 for law in laws)]
    heights = [reward_in_hindsight(tables @ fmpqs(y), NEVER)[0] for y in laws]
    floors: list[Exact] = []
    tilt = 0 * centre
    while len(floors) < MAX_FLOORS:
        tilted = Game(payoffs.exact - np.outer(tilt, axes[-1]))
        best = best_reward(tilted, orthant, decision.cover, Rationals(axes[-1]), WIDTH, deadline)
        if best.timed_out:
            raise late
        floors.append(tilt + best.lower)
        laws.append(best.witness.mixes[-1].exact)
        heights.append(reward_in_hindsight(tables @ fmpqs(laws[-1]), NEVER)[0])
        planes = [Program(y, (laws, heights), free=range(J)).maximum() for y in anchors]
        gaps = [p.value - max(f @ y for f in floors) for p, y in zip(planes, anchors, strict=True)]
        if max(gaps) <= 2 * WIDTH:
            break
        # Short numbers keep the next search quick.
        tilt = planes[gaps.index(max(gaps))].point // (WIDTH / 10) * (WIDTH / 10)
    return np.array(floors)
