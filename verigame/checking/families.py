"""A family of adversaries with continuous parameters, in which the search moves by small steps.

Each member plays a few columns in turn, in blocks. That covers a constant gap, one switch at any
time, square waves of any period, coins with any bias, and the means of random arms.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from verigame.checking.adversaries import Arena, Opponent, fixed
from verigame.model.numbers import Floats, Integers

BASE = 1000
"""The genes give the length of a block in a play of this many stages."""
STEP = 0.12
"""The standard deviation of a small change to a gene."""


class Genes(NamedTuple):
    """A member of the family. Each gene lies in [0, 1).

    `size` picks the number of actions. In the first block the action `winner` leads its `rival` by
    `gap`, and in the next it trails by `later_gap`, unless `shape` picks another kind of change.
    `level` lifts both payoffs, and `rest` sets those of the other actions. `noise` picks sure or
    random payoffs. `block` is the length of a block, `phase` cuts the first one short, and
    `stretch` says how blocks grow with the play. `since` picks where a fixed interval starts.
    """

    size: float
    shape: float
    winner: float
    rival: float
    gap: float
    later_gap: float
    level: float
    rest: float
    noise: float
    block: float
    phase: float
    stretch: float
    since: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Genes":
        return cls(*rng.random(len(cls._fields)).tolist())

    @classmethod
    def sweep(cls) -> "Iterator[Genes]":
        """Even waves of every scale, and single switches, with the full gap on the fewest actions.

        Random genes seldom give a full gap and the right timing at once.
        """
        plain = cls(*[0.0] * len(cls._fields))._replace(noise=0.9, stretch=0.5, since=0.7)
        for block in np.linspace(0.1, 0.55, 8).tolist():
            yield plain._replace(block=block, phase=0.425)
        for phase in (0.2, 0.4, 0.6):
            yield plain._replace(block=0.8, phase=phase)

    def mutated(self, rng: np.random.Generator) -> "Genes":
        """A neighbour: some of the continuous genes move a little, and one gene may start anew."""
        genes = self._asdict()
        for name in rng.permutation(["gap", "level", "block", "phase"])[: rng.integers(1, 4)]:
            genes[name] = float(np.clip(genes[name] + STEP * rng.normal(), 0, 1 - 1e-9))
        if rng.random() < 0.5:
            genes[rng.choice(self._fields)] = rng.random()
        return Genes(**genes)


def member(genes: Genes, arena: Arena, stages: int, rng: np.random.Generator) -> Opponent:
    """The adversary that `genes` describe, for a play of so many stages."""
    blocks, timing = _blocks(genes, stages, arena.arms.switches if arena.arms else stages)
    changes = [0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist()]
    since = changes[_pick(genes.since**2, min(len(changes), 8))] * arena.intervals
    gap, coins = _gap(genes.gap), genes.noise < 0.35
    if arena.game is not None:
        pair = np.array(_pair(genes, arena.game.outcomes))
        other = rng.random(stages) < (1 - gap) * _ends(genes.level)
        name = f"mostly column {pair[0]}" + f", swapped with column {pair[1]} {timing}" * bool(
            timing
        )
        return Opponent(name, fixed(pair[(blocks + other) % 2]), arena.menu, since=since)

    unit = _columns(genes, arena.sizes[_pick(genes.size**2, len(arena.sizes))])
    outcomes = blocks % len(unit)
    if arena.arms:
        name = "random rewards " + (
            f"whose means change {timing}" if timing else "with fixed means"
        )
        noise = arena.arms.noise(genes.noise)
        return Opponent(name, fixed(outcomes), arena.columns(unit), noise, since)
    if coins:
        tosses = rng.random((stages, unit.shape[1])) < unit[outcomes]
        unit, outcomes = tosses.astype(float), np.arange(stages)
    name = f"{'coin tosses' if coins else 'payoffs'} with a gap of {gap:.2g} between actions"
    name += f", changing {timing}" * bool(timing)
    return Opponent(name, fixed(outcomes), arena.columns(unit), since=since)


def _blocks(genes: Genes, stages: int, most: int) -> tuple[Integers, str]:
    """The number of each stage's block, which is at most `most`, and when the blocks change."""
    length = stages
    if genes.block < 0.6:
        # In a longer play a block keeps its length, grows as the root, or keeps its share.
        growth = (stages / BASE) ** (_pick(genes.stretch, 3) / 2)
        length = max(round(BASE ** (genes.block / 0.6) * growth), stages // (most + 1), 1)
    first = max(round(length * min(genes.phase / 0.85, 1)), 1)
    blocks = np.minimum((np.arange(stages) + length - first) // length, most)
    timings = ["", f"after stage {first:,}", f"every {length:,} stages"]
    return blocks, timings[min(blocks[-1], 2)]


def _columns(genes: Genes, size: int) -> Floats:
    """The payoffs or the means in each kind of block, in [0, 1]."""
    gap, level = _gap(genes.gap), _ends(genes.level)
    gaps = np.array([gap, gap if genes.later_gap < 0.6 else _gap((genes.later_gap - 0.6) / 0.4)])
    low, (winner, rival) = level * (1 - gaps), _pair(genes, size)
    # The other actions are as good as the loser, or worse by any amount.
    columns = np.outer(low, np.full(size, min(2 * genes.rest, 1)))
    columns[:, rival] = low + gaps * [0, 1]
    columns[:, winner] = low + gaps * [1, 0]
    shape = _pick(genes.shape, 6)
    if shape == 3:  # The win goes round all the actions.
        return np.array([np.roll(columns[0], k) for k in range(size)])
    if shape == 4:  # Every payoff is reflected.
        columns[1] = 1 - columns[0]
    if shape == 5 and size > 1:  # The winner is overtaken, and cannot tell from its own payoff.
        columns[:] = columns[0] * (1 - gaps[1] / 2)
        columns[1, rival] = columns[1, winner] + gaps[1] / 2
    return columns


def _pair(genes: Genes, size: int) -> tuple[int, int]:
    winner = _pick(genes.winner, size)
    return winner, (winner + 1 + _pick(genes.rival, size - 1)) % size


def _pick(gene: float, count: int) -> int:
    return int(gene * count)


def _gap(gene: float) -> float:
    """From 1 down to 1/128. A share of the genes give 1 itself."""
    return float(2 ** (-7 * (max(gene - 0.15, 0) / 0.85) ** 2))


def _ends(gene: float) -> float:
    """From 0 to 1. A share of the genes give each end."""
    return min(max(1.5 * gene - 0.25, 0), 1)
