"""The loop of `self_play`, for any number of players whose learners may be of any types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from verigame.analysis.equilibria import facing
from verigame.compiler.kernels import compiled
from verigame.compiler.lanes import every, in_lanes, packed, select, widened
from verigame.compiler.references import borrow
from verigame.compiler.states import kind
from verigame.learners.feedback import PAYOFFS, Channel, feedback_of
from verigame.learners.protocols import Maker, State
from verigame.learners.setting import Setting, range_of
from verigame.learners.strategy import state
from verigame.model.numbers import Floats, Integers
from verigame.numerics import draw
from verigame.numerics.vectors import spare_uniform


@compiled
@dataclass(frozen=True)
class Sparse:
    """A law: `chances[m]` on `points[m]`, for m below `length[0]`."""

    points: Integers
    chances: Floats
    length: Integers

    def restart(self) -> None:
        """Become the product of no laws."""
        self.points[0], self.chances[0], self.length[0] = 0, 1.0, 1

    def hold(self, x: Floats) -> None:
        length = 0
        for i in range(len(x)):  # No branch: which entries vanish is hard to predict.
            self.points[length], self.chances[length] = i, x[i]
            length += x[i] != 0
        self.length[0] = length

    def multiply(self, other: "Sparse") -> None:
        """Become the product with `other`, whose index varies fastest."""
        size, width = len(other.points), other.length[0]
        for a in range(self.length[0] - 1, -1, -1):  # Backwards, to write past what is unread.
            point, chance = self.points[a], self.chances[a]
            for b in range(width):
                self.points[a * width + b] = point * size + other.points[b]
                self.chances[a * width + b] = chance * other.chances[b]
        self.length[0] *= width

    def mean(self, rows: Floats, out: Floats) -> None:
        """Write the mean of `rows`, four rows at a time to spare loads and stores."""
        at, chances, length = self.points, self.chances, self.length[0]
        a, p = rows[at[0]], chances[0]
        for k in range(len(out)):
            out[k] = p * a[k]
        for m in range(1, length - 3, 4):
            a, b, c, d = rows[at[m]], rows[at[m + 1]], rows[at[m + 2]], rows[at[m + 3]]
            p, q, r, s = chances[m], chances[m + 1], chances[m + 2], chances[m + 3]
            for k in range(len(out)):
                out[k] += (p * a[k] + q * b[k]) + (r * c[k] + s * d[k])
        for m in range(length - (length - 1) % 4, length):
            a, p = rows[at[m]], chances[m]
            for k in range(len(out)):
                out[k] += p * a[k]


@in_lanes
@compiled
@dataclass(frozen=True)
class Dense(Sparse):
    """A law in lanes, on the `points` that have a chance in some run.

    `points` and `length` are shared by the lanes. `present[m]` is 1 in the runs whose `Sparse` law
    would list `points[m]`, and 0 in the others. `steps` is room for `mean`.
    """

    present: Integers
    steps: Integers

    def restart(self) -> None:
        self.points[0], self.chances[0], self.present[0], self.length[0] = 0, 1.0, 1, 1

    def hold(self, x: Floats) -> None:
        length = 0
        for i in range(len(x)):
            self.points[length], self.chances[length] = i, x[i]
            self.present[length] = int(x[i] != 0)
            length += not every(x[i] == 0)
        self.length[0] = length

    def multiply(self, other: Any) -> None:
        size, width = len(other.points), other.length[0]
        for a in range(self.length[0] - 1, -1, -1):
            point, present, chance = self.points[a], self.present[a], self.chances[a]
            for b in range(width):
                self.points[a * width + b] = point * size + other.points[b]
                self.present[a * width + b] = present & other.present[b]
                self.chances[a * width + b] = chance * other.chances[b]
        self.length[0] *= width

    def mean(self, rows: Floats, out: Floats) -> None:
        """Round as `Sparse.mean` does: the first term, then fours as two pairs, then the rest."""
        at, chances, steps, length, terms = self.points, self.chances, self.steps, self.length[0], 0
        for m in range(length):
            terms += self.present[m]
        if every(terms <= 4):
            for k in range(len(out)):
                total = 0.0
                for m in range(length):
                    total += chances[m] * rows[at[m], k]
                out[k] = total
            return
        # The fours are the terms 1 to `last`. Step 2 ends a first pair, and step 0 joins the total.
        seen, last = 0, (terms - 1) & -4
        for m in range(length):
            step = select(seen <= last, seen & 3, 0)
            steps[m], seen = select(self.present[m] == 1, step, 3), seen + self.present[m]
        for k in range(len(out)):
            total, first, second = 0.0, 0.0, 0.0
            for m in range(length):
                second += chances[m] * rows[at[m], k]
                paired, ended = steps[m] == 2, steps[m] == 0
                total = select(ended, total + (first + second), total)
                first = select(paired, second, select(ended, 0.0, first))
                second = select(paired | ended, 0.0, second)
            out[k] = total


@in_lanes
@compiled
@dataclass(frozen=True)
class Seat:
    """One player at a stage: the `action` drawn, and the `payoffs` that each action would earn.

    `rows[p]` holds those payoffs against the others' profile p. `shown` is the law that the others
    face, and `own` is the same law without its zeros.
    """

    rows: Floats
    payoffs: Floats
    action: Integers
    shown: Floats
    own: Sparse


@in_lanes
@compiled
@dataclass(frozen=True)
class Group:
    """The learners of consecutive players that share a type, and those of the `rest`.

    The nesting lets unlike types compile together, and the tuple compiles each type once.
    """

    learners: tuple[State[Any], ...]
    channels: tuple[Channel[Any], ...]
    rest: "Group | _Nobody"

    def choose(self, first: int, seats: tuple[Seat, ...], uniforms: Floats, sampled: bool) -> int:
        """Returns the first player whose mix is no law, or -1."""
        for k in range(len(self.learners)):
            x, seat = self.learners[k].mix(), seats[first + k]
            seat.action[0] = action = draw(x, uniforms[first + k])
            if not every(action >= 0) or len(x) != len(seat.shown):
                return first + k
            for i in range(len(x)):
                seat.shown[i] = 1.0 * (i == action) if sampled else x[i]
            seat.own.hold(seat.shown)
        return self.rest.choose(first + len(self.learners), seats, uniforms, sampled)

    def learn(self, first: int, seats: tuple[Seat, ...], uniforms: Floats) -> None:
        for k in range(len(self.learners)):
            seat = seats[first + k]
            u = spare_uniform(uniforms[first + k])
            seen = self.channels[k].send(seat.action[0], -1, seat.payoffs, u)
            self.learners[k].observe(seat.action[0], seen)
        self.rest.learn(first + len(self.learners), seats, uniforms)


@in_lanes
@compiled
@dataclass(frozen=True)
class _Nobody:
    """The end of the chain of groups."""

    players: int

    def choose(self, first: int, seats: tuple[Seat, ...], uniforms: Floats, sampled: bool) -> int:
        return -1

    def learn(self, first: int, seats: tuple[Seat, ...], uniforms: Floats) -> None:
        pass


def opponents(seats: tuple[Seat, ...], player: int, spare: Sparse) -> Sparse:
    """The law of the profile of the others."""
    if len(seats) == 2:
        return seats[1 - player].own
    spare.restart()
    for other in range(len(seats)):
        if other != player:
            spare.multiply(seats[other].own)
    return spare


def play_together(
    group: Group,
    seats: tuple[Seat, ...],
    spare: Sparse,
    sampled: bool,
    weighting: float,
    marks: Integers,
    joint: Floats,
    done: int,
    c: int,
    uniforms: Floats,
) -> tuple[int, int, int]:
    """A `Loop` that adds the law of play, times stage^`weighting`, to joint[c].

    Its columns are the actions of the last player. A fault is a player whose mix is no law.
    """
    group, seats, spare, joint = borrow(group), borrow(seats), borrow(spare), borrow(joint)
    uniforms, others, last = borrow(uniforms), spare, seats[-1].shown
    for n in range(len(uniforms)):
        c += int(done + n == marks[c])
        fault = group.choose(0, seats, uniforms[n], sampled)
        if fault >= 0:
            return done + n, c, fault
        for player in range(len(seats)):
            others = opponents(seats, player, spare)
            others.mean(seats[player].rows, seats[player].payoffs)
        group.learn(0, seats, uniforms[n])
        scale = (done + n + 1.0) ** weighting if weighting else 1.0
        for m in range(others.length[0]):
            row, weight = joint[c, others.points[m]], scale * others.chances[m]
            for k in range(len(last)):
                row[k] += weight * last[k]
    return done + len(uniforms), c, -1


def _sparse(size: int) -> Sparse:
    return Sparse(np.zeros(size, np.int64), np.zeros(size), np.zeros(1, np.int64))


def _dense(law: Sparse) -> Dense:
    size = len(law.points)
    return Dense(
        np.arange(size), packed(law.chances), np.array([size]), *widened((law.points, law.points))
    )


def seat_in_lanes(
    group: Group, seats: tuple[Seat, ...], spare: Sparse
) -> tuple[Group, tuple[Seat, ...], Dense]:
    """What `seat_players` gave, for runs side by side."""
    seats = tuple(replace(widened(seat), rows=seat.rows, own=_dense(seat.own)) for seat in seats)
    return widened(group), seats, _dense(spare)


def _player(maker: Maker[Any], setting: Setting) -> tuple[State[Any], Channel[Any]]:
    channel = feedback_of(maker, PAYOFFS).channel(setting)  # It may refuse before the learner does.
    learner = state(maker, setting)
    if hasattr(learner, "feedback"):
        channel = feedback_of(learner, PAYOFFS).channel(setting)
    return learner, channel


def seat_players(
    payoffs: Floats,
    makers: Sequence[Maker[Any]],
    streams: Sequence[np.random.Generator],
    horizon: int,
) -> tuple[Group, tuple[Seat, ...], Sparse]:
    """The states before stage 1. Each player knows the range of their own payoffs, and no more."""
    players, *sizes = payoffs.shape
    learners, seats = [], []
    for l, (own, size) in enumerate(zip(payoffs, sizes, strict=True)):
        learners.append(_player(makers[l], Setting(size, horizon, range_of(own), streams[l])))
        rows, action = np.array(facing(own, l, players).T, order="C"), np.zeros(1, np.int64)
        seats.append(Seat(rows, np.zeros(size), action, np.zeros(size), _sparse(size)))
    group: Any = _Nobody(players)
    for alike in reversed([tuple(alike) for _, alike in groupby(learners, kind)]):
        group = Group(tuple(own for own, _ in alike), tuple(own for _, own in alike), group)
    return group, tuple(seats), _sparse(payoffs[0].size // min(sizes))
