"""The most reward w·ρ that the player can guarantee while the mean payoff approaches a polyhedron.

The reward c can be guaranteed when the target, cut by w·z ≥ c, is approachable. So a cover proves
a lower bound on the best reward, and a witness proves an upper one.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import ROUND_FLOOR, Context
from fractions import Fraction

import numpy as np

from verigame.analysis.approachability.decision import Witness, decide, excess_tables
from verigame.analysis.approachability.search import Cover
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.exact.lp import Program
from verigame.exact.matrices import Fmpqs, extremes, fmpqs, fractions
from verigame.model.games import Game
from verigame.model.laws import Law
from verigame.model.numbers import Exact, Rationals
from verigame.model.targets import Polyhedron
from verigame.printing import Printable

DESCENT = 8
"""The next level is 1/DESCENT of the way down from the upper bound, which is usually sharp."""


@dataclass(frozen=True)
class BestReward(Printable):
    """`lower` ≤ v < `upper`, where v is the most `reward`·ρ̄ guaranteed with ρ̄ near `constraints`.

    Under full monitoring v = inf_y r*(y), where r*(y) is the most reward of a mix that keeps the
    constraints against y in `game`. `cover` proves `lower`, and `witness` proves `upper`. They
    are at most `width` apart, unless the search `timed_out`.

    >>> game = vg.Game([[[0, 0], [0, 0]], [[3, 1], [2, 4]]])
    >>> print(vg.solve(game, vg.Polyhedron([[0, 1]], [1]), reward=[1, 0], width=0.1).best_reward)
    The best reward that can be guaranteed is at least 0.45, and below 0.55.
    """

    game: Game = field(repr=False)
    constraints: Polyhedron = field(repr=False)
    reward: Rationals
    width: Fraction
    lower: Fraction
    upper: Fraction
    cover: Cover = field(repr=False)
    witness: Witness = field(repr=False)

    @property
    def timed_out(self) -> bool:
        return self.upper - self.lower > self.width

    @property
    def target(self) -> Polyhedron:
        """The constraints with a reward of at least `lower`: a set that can be approached."""
        return earning(self.constraints, self.reward, self.lower)

    def __str__(self) -> str:
        lower, upper, width = map(_decimal, (self.lower, self.upper, self.width))
        late = f" The time ran out before these came within {width}." * self.timed_out
        return (
            f"The best reward that can be guaranteed is at least {lower}, and below {upper}.{late}"
        )


def earning(constraints: Polyhedron, reward: Rationals, level: Fraction) -> Polyhedron:
    """The polyhedron `constraints`, with reward·z ≥ level added as its last constraint."""
    normals = np.vstack([constraints.normals.exact, -reward.exact])
    return Polyhedron(normals, [*constraints.offsets, -level])


def excesses_and_reward(game: Game, constraints: Polyhedron, reward: Rationals) -> Fmpqs:
    """T + 1 tables of size I x J: the excess a_t·ρ − b_t over each constraint, then the reward."""
    forms = fmpqs(np.vstack([constraints.normals.exact, reward.exact]))
    return excess_tables(game, forms, fmpqs([*constraints.offsets, 0]))


def reward_in_hindsight(rows: Fmpqs, deadline: Deadline) -> tuple[Fraction, Exact]:
    """max rows[-1]·x over the laws x with rows[:-1]·x ≤ 0, and the multipliers of those rows."""
    bounds = rows[:-1], [0] * (len(rows) - 1)
    best = Program(rows[-1], bounds, ([[1] * rows.shape[1]], [1])).maximum(deadline)
    return best.value, best.duals


def best_reward(
    game: Game,
    constraints: Polyhedron,
    cover: Cover,
    reward: Rationals,
    width: Fraction | None,
    deadline: Deadline,
) -> BestReward:
    """Bounds on the best reward, given the `cover` that shows `constraints` to be approachable.

    The levels tried are multiples of a step of half the width, and `low`, `high` and `level` count
    these steps. The last lower bound is then a whole step below the best reward that Nature is
    known to allow, which leaves its cover some slack.
    """
    tables = excesses_and_reward(game, constraints, reward)
    least, most = fractions(fmpqs(extremes(tables[-1])))
    width = width or _power_of_ten(most - least or Fraction(1)) / 1000
    step = width / 2

    def refuted(mixes: tuple[Law, ...], value: Fraction, prices: Exact) -> tuple[int, Witness]:
        """The first level above `value`, and a witness against it.

        Against `mixes`, each row's reward less Σ_t prices[t]·excess_t must be at most `value`.
        """
        level, weights = value // step + 1, np.array([*prices, Fraction(1)])
        q, gap = Law(weights / weights.sum()), (level * step - value) / weights.sum()
        direction = Rationals(q.exact @ earning(constraints, reward, value).normals.exact)
        return level, Witness(q, mixes, game.flag(mixes[0]), direction, gap)

    def held_by(mixes: tuple[Law, ...]) -> tuple[int, Witness]:
        """The first level above the best reward in hindsight against `mixes`, and its witness."""
        rows = np.array([table @ fmpqs(y) for table, y in zip(tables, mixes, strict=True)])
        return refuted(mixes, *reward_in_hindsight(rows, deadline))

    # No payoff earns less than the lowest level, so the cover may leave that constraint out.
    low, cover = least // step, replace(cover, scales=np.array([*cover.scales, Fraction(0)]))
    uniform = (Law.uniform(game.outcomes),) * len(tables)
    high, witness = refuted(uniform, most, np.full(len(tables) - 1, Fraction(0)))
    with suppress(OutOfTime):
        high, witness = held_by(uniform)
        hard = low  # The last level that stayed undecided in half of the remaining time.
        while high - low > 2:
            deadline.check()
            level = high - max(2, (high - low) // DESCENT)
            if low < hard < high:
                level = (low + hard) // 2 if low + 1 < hard else hard + 1
            target = earning(constraints, reward, level * step)
            found = decide(game, target, time_limit=deadline.remaining / 2)
            if found.cover is not None:
                low, cover = level, found.cover
            elif found.witness is not None:
                high, witness = level, found.witness
                high, witness = held_by(witness.mixes)
            elif low < hard < level:
                break
            else:
                hard = level
    return BestReward(game, constraints, reward, width, low * step, high * step, cover, witness)


def _power_of_ten(number: Fraction) -> Fraction:
    """The largest power of ten that is at most `number`."""
    digit = Context(1, ROUND_FLOOR).divide(number.numerator, number.denominator)
    return Fraction(10) ** digit.adjusted()


def _decimal(number: Fraction) -> str:
    """The number as a decimal if that is exact and short, or else as a fraction."""
    decimal = Context(30).divide(number.numerator, number.denominator)
    return f"{decimal:g}" if decimal == number else str(number)
