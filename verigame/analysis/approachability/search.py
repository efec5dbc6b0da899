"""Branch and bound over Nature's mixes and over the laws on constraints, taking turns.

The target is approachable once safe cells cover either simplex. It is not once a witness is found.
"""

import heapq
import math
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations
from typing import Literal, TypeAlias

import numpy as np

from verigame.analysis.approachability.cell_programs import Relaxation, Side
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.exact.matrices import Fmpqs, array, extremes, fmpqs, fractions, matrix
from verigame.exact.polytopes import Polytope
from verigame.model.numbers import Exact
from verigame.printing import Printable

MAX_ENTRIES = 2_000_000
"""No program of a cell is built with more entries than this."""
CHEAP_ENTRIES = 3000
"""When a good cut of a cell is known, its program is tried first only if it is this small."""
OVERHEAD = 2000
"""The fixed cost of solving a program, counted in entries."""
PROBE_BITS = 10
"""The point where a witness is sought is rounded to so many bits, to keep its program short."""


@dataclass(frozen=True, eq=False)
class Split(Printable):
    """A cell cut in two: normal·p ≤ 0, then normal·p ≥ 0."""

    normal: Exact


@dataclass(frozen=True, eq=False)
class Leaf(Printable):
    """A safe cell: a response to each of its vertices, or one for all if `points` is None."""

    points: Exact | None
    responses: Exact
    ceilings: Exact | None


Node: TypeAlias = Split | Leaf


@dataclass(frozen=True, eq=False)
class Cover(Printable):
    """A tree of cuts, in preorder, whose leaves are all safe.

    Constraint t is multiplied by scales[t], and left out if that is 0: no payoff violates it.
    """

    side: Literal["nature", "constraints"]
    scales: Exact
    nodes: tuple[Node, ...]

    @property
    def cells(self) -> int:
        return (len(self.nodes) + 1) // 2

    def __repr__(self) -> str:
        return f"Cover(side={self.side!r}, cells={self.cells})"


@dataclass(frozen=True, eq=False)
class Attack:
    """A candidate witness: Σ_t weights[t] M_t(i, mixes[t]) ≥ `excess` for every row i.

    The mixes share one flag. The target fails if `excess` is above 0.
    """

    excess: Fraction
    weights: Exact
    mixes: Exact


@dataclass(order=True, frozen=True)
class _Cell:
    margin: Fraction
    path: tuple[int, ...]
    polytope: Polytope = field(compare=False)


class _Tree:
    """The cells of one side. `open` is a heap of those not yet proved safe, least margin first."""

    def __init__(self, side: Side, margin: Fraction) -> None:
        self.side = side
        self.open = [_Cell(margin, (), Polytope.simplex(side.size))]
        self.nodes: dict[tuple[int, ...], Node] = {}
        self.closed: list[Fraction] = []
        self.work = 0
        self.tight: Fmpqs | None = None
        """A point whose excess is exactly 0. A cell around it is safe only if it is a vertex."""

    @property
    def margin(self) -> Fraction:
        return min([cell.margin for cell in self.open[:1]] + self.closed)

    @property
    def cost(self) -> int:
        """The entries of the next program. Work is counted, not timed, so that runs repeat."""
        cell = self.open[0]
        return math.prod(
            self.side.shape(len(cell.polytope.vertices) if cell.path else self.side.size)
        )

    def close(self, leaf: Leaf, excess: Fraction) -> None:
        self.nodes[heapq.heappop(self.open).path] = leaf
        self.closed.append(-excess)

    def split(self, normal: Fmpqs, excess: Fraction, deadline: Deadline) -> None:
        cell = self.open[0]
        halves = [cell.polytope.cut(sign * normal, 0, deadline=deadline) for sign in (1, -1)]
        self.nodes[heapq.heappop(self.open).path] = Split(fractions(normal))
        for index, half in enumerate(halves):
            heapq.heappush(self.open, _Cell(max(cell.margin, -excess), (*cell.path, index), half))

    def bisector(self, points: Fmpqs, weights: Fmpqs | None = None) -> Fmpqs:
        """The normal of a cut between the vertices of positive weight, where they differ most."""
        size, basis = self.side.size, self.side.basis
        axes = np.eye(size, dtype=object) if basis is None or self.side.name != "nature" else basis
        seen, shares = array(matrix(points) * matrix(axes.T)), np.ones(len(points), object)
        ends = (shares if weights is None else weights).nonzero()[0]
        if len(points) > size or weights is None:
            lows, highs = seen[ends].min(axis=0), seen[ends].max(axis=0)
            k = (highs - lows).argmax()
            grid = 2 ** (4 / (highs[k] - lows[k])).ceil().bit_length()
            return np.asarray(axes[k] * grid - ((lows[k] + highs[k]) * grid / 2).floor())
        # A simplex is cut through all its vertices but two, so that both halves are simplices.
        barycentric = array(matrix(points.T).inv())
        if self.tight is not None:
            inside = barycentric @ self.tight
            if inside.min() >= 0 and np.count_nonzero(inside) > 1:
                shares, ends = inside, inside.nonzero()[0]
        v, w = max(combinations(ends, 2), key=lambda e: np.square(seen[e[0]] - seen[e[1]]).sum())
        return np.asarray(shares[w] * barycentric[v] - shares[v] * barycentric[w])


class CoverSearch:
    """The search for the excesses M (T x I x J) and the ceilings' basis, as in `Side`.

    Whenever it stops, `attack.excess` ≤ max_flag min_x max_t M_t ≤ −`margin`.
    """

    def __init__(self, excess: Fmpqs, basis: Fmpqs | None, deadline: Deadline) -> None:
        self.deadline = deadline
        margin = -fractions([min(extremes(row)[1] for row in excess.swapaxes(0, 1))])[0]
        self.nature = _Tree(Side("nature", excess, basis), margin)
        self.constraints = _Tree(Side("constraints", excess, basis), margin)
        T, _, J = excess.shape
        floors = fractions(fmpqs([[extremes(column)[0] for column in table.T] for table in excess]))
        t, j = divmod(floors.argmax(), J)
        q, y = (fractions(fmpqs(np.arange(size) == k)) for size, k in ((T, t), (J, j)))
        self.attack = Attack(floors[t, j], q, np.tile(y, (T, 1)))

    @property
    def margin(self) -> Fraction:
        return max(self.nature.margin, self.constraints.margin)

    def run(self) -> tuple[Side, tuple[Node, ...]] | None:
        """The side that was covered and its tree, or None once `attack` is a witness.

        It raises `OutOfTime` when neither side can take another step before the deadline.
        """
        if self.attack.excess <= 0:
            self._attack_with(_law(np.ones(self.constraints.side.size, int)))
        trees = [self.nature] + [self.constraints] * (self.constraints.cost <= MAX_ENTRIES)
        while self.attack.excess <= 0:
            tree = min(trees, key=lambda tree: tree.work + min(tree.cost, MAX_ENTRIES))
            try:
                self._step(tree)
            except OutOfTime:  # This side's next step is too long. The other's may not be.
                trees.remove(tree)
                if not trees:
                    raise
            if not tree.open:
                return tree.side, tuple(node for _, node in sorted(tree.nodes.items()))
        return None

    def _relax(self, tree: _Tree, points: Fmpqs) -> Relaxation:
        tree.work += OVERHEAD + math.prod(tree.side.shape(len(points)))
        return tree.side.relax(points, self.deadline)

    def _step(self, tree: _Tree) -> None:
        """Close the tree's worst cell or cut it in two, unless a witness turns up first."""
        cell, cost, normal = tree.open[0], tree.cost, None
        points = fmpqs(cell.polytope.vertices)
        if tree is self.nature:
            # The response to the centre may be safe on the whole cell. Otherwise, if it has no
            # slack, cut where it stops being safe: bisection would never find that hyperplane.
            centre = self._respond(_law(points.sum(axis=0)))
            if self.attack.excess > 0:
                return None
            x = fmpqs(centre.responses[0])
            forms = x @ tree.side.excess if centre.ceilings is None else centre.ceilings[0]
            heights = array(matrix(forms) * matrix(points.T))
            tree.work += 5 * points.size + heights.size
            worst, excess = heights.argmax() // len(points), fractions([heights.max()])[0]
            if excess <= 0:
                return tree.close(_leaf(None, centre), excess)
            if (centre.excess == 0 or cost > MAX_ENTRIES) and heights[worst].min() < 0:
                normal = forms[worst]
            if cost > (CHEAP_ENTRIES if cell.path and normal is not None else MAX_ENTRIES):
                normal = tree.bisector(points) if normal is None else normal
                return tree.split(normal, excess, self.deadline)
        best = self._relax(tree, points)
        if best.excess <= 0:
            return tree.close(_leaf(points, best), best.excess)
        # The duals point to where the bound is weakest: look for a witness there.
        pairs = fmpqs(best.duals).sum(axis=2)
        weights = _law(pairs.sum(axis=0) + pairs.sum(axis=1), bits=PROBE_BITS)
        probe = self._respond if tree is self.nature else self._attack_with
        probe(weights @ points)
        # Halving never lands on a tangent point such as 7/12, so guess it. The bound errs by about
        # the square of the cell's width, and fractions of denominator n lie 1/n² apart.
        most = math.isqrt(math.isqrt(int(1 / best.excess)))
        if most > 2 * tree.side.size and self.attack.excess <= 0:
            guess = _law(np.array([p.limit_denominator(most) for p in fractions(weights @ points)]))
            if probe(guess).excess == 0:
                tree.tight = guess
        if self.attack.excess <= 0:
            normal = tree.bisector(points, weights) if normal is None else normal
            tree.split(normal, best.excess, self.deadline)
        return None

    def _respond(self, y: Fmpqs) -> Relaxation:
        """The best response to y. If its excess is the largest yet, attack with its dual law q."""
        best = self._relax(self.nature, y[None])
        if best.excess > self.attack.excess:
            self._attack_with(fmpqs(best.duals[0, 0] * 2), again=False)
        return best

    def _attack_with(self, q: Fmpqs, again: bool = True) -> Relaxation:
        """Keep Nature's best reply to q if it beats `attack`. If `again`, respond to it in turn."""
        best = self._relax(self.constraints, q[None])
        if best.excess <= self.attack.excess:
            return best
        T, _, J = self.constraints.side.excess.shape
        mixes = np.resize(2 * best.duals[0, 0], (T, J))
        self.attack = Attack(best.excess, fractions(q), mixes)
        if again and best.excess <= 0:
            self._respond(_law(mixes[0]))
        if self.attack.excess == 0:
            self.constraints.tight = _law(self.attack.weights)
            self.nature.tight = _law(self.attack.mixes[0])
        return best


def _leaf(points: Fmpqs | None, best: Relaxation) -> Leaf:
    vertices, ceilings = (None if a is None else fractions(a) for a in (points, best.ceilings))
    return Leaf(vertices, best.responses, ceilings)


def _law(weights: Fmpqs, bits: int = 128) -> Fmpqs:
    """`weights` normalised, and rounded if their denominators are long."""
    law = fmpqs(weights)
    law /= law.sum()
    if max(p.q for p in law).bit_length() > bits:
        law = fmpqs([(p * 2**bits).ceil() for p in law])
    return np.asarray(law / law.sum())
