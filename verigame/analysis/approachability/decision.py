"""Exact decisions on whether the player can approach a polyhedron (Theorems 2.4 and 8.8)."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

import numpy as np

from verigame.analysis.approachability.cell_programs import Side
from verigame.analysis.approachability.search import MAX_ENTRIES, Cover, CoverSearch
from verigame.analysis.signals.flags import Flags
from verigame.errors import InputError, LimitError
from verigame.exact.deadline import Deadline, OutOfTime, watcher
from verigame.exact.matrices import Fmpqs, array, extremes, fmpqs, fractions, matrix
from verigame.model.games import Game
from verigame.model.laws import Flag, Law, law_on
from verigame.model.numbers import Entries, Rationals, blockwise
from verigame.model.targets import Polyhedron, require_dimension
from verigame.printing import Printable, in_parentheses

TIME_LIMIT = 20.0
"""The seconds that a decision may take unless told otherwise."""
PREPARATION = 0.25
"""Converting the game gets this many seconds under any shorter limit, to bound the margin."""
MAX_SIZE = 1000
"""The most constraints, and the most columns, that a decision takes."""
EXCLUSION_SECONDS = 2
"""Once a target fails, the most time spent seeking a witness that holds under full monitoring."""
PRODUCTS_PER_BLOCK = 4096
"""FLINT cannot be interrupted, so the deadline is checked after so many multiplications."""


@dataclass(frozen=True)
class Witness(Printable):
    """Why a target fails: Σ_t weights[t] (a_t·ρ(i, mixes[t]) − b_t) ≥ gap > 0 for every row i.

    All the mixes, one for each constraint a_t·z ≤ b_t, give the same flag. If they are equal, that
    mix keeps direction·ρ at least `gap` above its maximum on the target, whatever the player does.
    """

    weights: Law
    mixes: tuple[Law, ...]
    flag: Flag
    direction: Rationals
    gap: Fraction

    @property
    def nature(self) -> Law | None:
        """The one mixed action that excludes the target, if the witness needs only one."""
        return self.mixes[0] if len(set(self.mixes)) == 1 else None

    def __str__(self) -> str:
        if self.nature is not None:
            return (
                f"If Nature plays {self.nature}, every expected payoff lies at least {self.gap} "
                f"beyond the target in the direction {in_parentheses(self.direction)}."
            )
        cases = (f"constraint {t} under {y}" for t, y in enumerate(self.mixes) if self.weights[t])
        return (
            f"Every response breaks {' or '.join(cases)}, by at least {self.gap}, "
            "and the signals cannot tell these mixed actions of Nature apart."
        )


@dataclass(frozen=True)
class Decision(Printable):
    """Whether `target` can be approached in `game`, as `decide` found.

    `approachable` is True with a `cover`, False with a `witness`, or None if time ran out.
    The margin is the most that can be taken off every offset with the target still approachable;
    it lies between the two numbers in `margin`. A decision is truthy only if it is approachable.

    >>> print(decide(vg.Game([[0, 1], [-1, 0]]), vg.Point(0)).response(["1/4", "3/4"]))
    (1/4, 3/4)
    """

    game: Game = field(repr=False)
    target: Polyhedron = field(repr=False)
    approachable: bool | None
    margin: tuple[Fraction, Fraction]
    cover: Cover | None
    witness: Witness | None
    _flags: Flags = field(repr=False, compare=False)
    _nature: Side | None = field(repr=False, compare=False)

    @property
    def excludable(self) -> bool | None:
        """Whether Nature can keep the average away; None where the theory does not tell.

        A target that fails only because of the signals may be neither approachable nor
        excludable (Proposition 8.9).
        """
        if self.witness is not None and self.witness.nature is not None:
            return True
        return False if self.approachable else None

    def response(self, y: Entries | Flag) -> Law:
        """An x with ρ(x, y') in the target for each y' with the flag of y. A `Flag` serves as y."""
        if isinstance(y, Flag):  # Any vector with this flag will do, even one that is no law.
            mix = np.zeros(self.game.outcomes, object)
            mix[self._flags.pivots] = self._flags.coordinates(y)
        else:
            mix = law_on(self.game.outcomes, "actions", y, "y").exact
        if self._nature is None:
            raise InputError("the time ran out before the game was read; decide with more time")
        best = self._nature.relax(fmpqs([mix]))
        if best.excess > 0:
            raise InputError("no response to this y stays in the target; it is not approachable")
        return Law(best.responses[0])

    def __bool__(self) -> bool:
        return self.approachable is True

    def __str__(self) -> str:
        low, high = self.margin
        ends = _short(low, ROUND_FLOOR), _short(high, ROUND_CEILING)
        where = ends[0] if ends[0] == ends[1] else f"in [{', '.join(ends)}]"
        margin = f"The margin is {where}."
        if self.cover is not None:
            cells = "one cell" if self.cover.cells == 1 else f"{self.cover.cells} cells"
            return f"Approachable, by a cover of {cells}. {margin}"
        if self.witness is None:
            return f"Undecided in the time allowed. {margin}"
        also = ", and excludable" if self.excludable else " (it need not be excludable)"
        return f"Not approachable{also}. {self.witness}"


def decide(game: Game, target: Polyhedron, *, time_limit: float | None = TIME_LIMIT) -> Decision:
    """Whether the player can approach the polyhedron `target` in `game`, decided exactly.

    That holds if each flag μ has an x with ρ(x,y) in the target for all y of flag μ (Theorem 8.8).
    Under full monitoring this is Blackwell's condition (Theorem 2.4). Scalar payoffs count as
    d = 1. The question is NP-hard, so after `time_limit` seconds the answer is "undecided".

    >>> print(decide(Game([[0, 1], [-1, 0]]), Polyhedron([[1], [-1]], [0, 0])))
    Approachable, by a cover of one cell. The margin is 0.
    """
    deadline = Deadline(time_limit)
    if not isinstance(game, Game) or not isinstance(target, Polyhedron):
        raise InputError(
            f"got a {type(game).__name__} and a {type(target).__name__}; "
            "give a Game and a Polyhedron"
        )
    require_dimension(game, target)
    flags = Flags(game)
    try:
        return _decide_and_exclude(flags, target, deadline)
    except OutOfTime:  # The search never began, so only the sizes of the entries bound the margin.
        most = game.dimension * target.normals.bound * game.payoffs.bound + target.offsets.bound
        margin = Fraction(-most), Fraction(most)
        return Decision(game, target, None, margin, None, None, flags, None)


def _decide_and_exclude(flags: Flags, target: Polyhedron, deadline: Deadline) -> Decision:
    """The decision, with a witness that excludes the target if one is soon found."""
    game = flags.game
    T, I, J = len(target.offsets), game.actions, game.outcomes
    with deadline.at_least(PREPARATION).watching():
        hidden = game.signals is not None and J <= MAX_SIZE and not flags.revealing
    entries = T * J * (T * (I + len(flags.basis)) if hidden else I)
    if max(T, J) > MAX_SIZE or entries > MAX_ENTRIES:
        raise LimitError(
            f"{T} constraints on a {I} x {J} game need a program of {entries} entries; the limits "
            f"are {MAX_ENTRIES} entries, {MAX_SIZE} constraints and {MAX_SIZE} columns"
        )
    decision = _decide(flags, target, flags.basis if hidden else None, deadline)
    if decision.approachable is False and not decision.excludable:
        # A witness that would survive full monitoring is stronger, and worth a brief search.
        with suppress(OutOfTime):
            brief = Deadline(min(deadline.remaining, EXCLUSION_SECONDS))
            observed = _decide(flags, target, None, brief)
            if observed.witness is not None:
                return replace(decision, witness=observed.witness)
    return decision


def excess_tables(game: Game, normals: Fmpqs, offsets: Fmpqs) -> Fmpqs:
    """M_t(i,j) = a_t·ρ(i,j) − b_t, as a T x I x J array."""
    payoffs, forms = fmpqs(game.vectors).reshape(-1, game.dimension), matrix(normals)
    blocks, count = [], 1 + len(payoffs) * normals.size // PRODUCTS_PER_BLOCK
    for block in np.array_split(payoffs, min(len(payoffs), count)):
        watcher().check()
        blocks.append(array(forms * matrix(block.T)) - offsets[:, None])
    return np.hstack(blocks).reshape(-1, game.actions, game.outcomes)


def _decide(flags: Flags, target: Polyhedron, basis: Fmpqs | None, deadline: Deadline) -> Decision:
    """One search. `basis` spans what signals reveal of y, and is None for full monitoring."""
    game, cover, witness = flags.game, None, None
    with deadline.at_least(PREPARATION).watching():
        normals = fmpqs(target.normals.exact)
        excess = excess_tables(game, normals, fmpqs(target.offsets.exact))
        # The constraints that no payoff violates are left out, but one at least is kept.
        lows, highs = fmpqs(list(map(extremes, excess))).T
        kept = highs > 0
        kept[highs.argmax()] = True
        factors = _scales(normals[kept], lows[kept], highs[kept])
        scaled = blockwise(np.multiply, excess[kept], factors[:, None, None])
        search = CoverSearch(scaled, basis, deadline)
    scales = np.full(len(kept), Fraction(0))
    scales[kept] = fractions(factors)

    with suppress(OutOfTime), deadline.watching():
        if covered := search.run():
            cover = Cover(covered[0].name, scales, covered[1])
    attack, weights = search.attack, scales.copy()
    weights[kept] *= attack.weights
    gap = attack.excess / weights.sum()
    if gap > 0:
        q = Law(weights / weights.sum())
        # A constraint without weight needs no mix of its own, and repeats another.
        used = dict(zip(q.exact.nonzero()[0], attack.mixes[attack.weights > 0], strict=True))
        mixes = tuple(Law(used[t if t in used else min(used)]) for t in range(len(q)))
        direction = Rationals(q.exact @ target.normals.exact)
        witness = Witness(q, mixes, game.flag(mixes[0]), direction, gap)
    low = min([*(search.margin / scales[kept]), *-fractions(highs[~kept])])
    verdict = None if cover is None and witness is None else witness is None
    return Decision(game, target, verdict, (low, -gap), cover, witness, flags, search.nature.side)


def _scales(normals: Fmpqs, lows: Fmpqs, highs: Fmpqs) -> Fmpqs:
    """Factors that bring every constraint's range of excesses to between about 1/8 and 1.

    Normals of one size share a factor if they can, since that symmetry lets a single cell prove
    that the orthant of external regrets is approachable.
    """
    sizes = fmpqs([size or 1 for size in abs(normals).max(axis=1)])
    ranges = fmpqs([b - a or abs(a) or 1 for a, b in zip(lows, highs, strict=True)]) / sizes
    widest = ranges.max()
    unit = Fraction(2) ** (widest.q.bit_length() - widest.p.bit_length())
    boosts = [8 ** (((widest / width).floor().bit_length() - 1) // 3) for width in ranges]
    return np.asarray(fmpqs([unit * boost for boost in boosts]) / sizes)


def _short(bound: Fraction, rounding: str) -> str:
    """A bound as it is if short, or else rounded outwards to four digits."""
    if max(abs(bound.numerator), bound.denominator) < 10**6:
        return str(bound)
    return f"{Context(4, rounding).divide(bound.numerator, bound.denominator):g}"
