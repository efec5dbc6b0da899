"""The four classes of games with signals.

The definitions are those of Bartók, Foster, Pál, Rakhlin and Szepesvári (2014), as Lattimore and
Szepesvári extend them to degenerate and duplicate actions (Bandit Algorithms, chapter 37). The
regret in question compares with the best row in hindsight. It is not the regret of the thesis,
which compares with what the flags guarantee and vanishes even in a hopeless game.

Those authors take signals to be labels. For random signals, the probabilities s(i,·)(σ) take the
place of the labels' indicators, and the rates are the same. `NeighbourhoodWatch` reaches that of
easy games, and `Laguerre` that of hard ones.

Here is a sketch of the lower bounds. Take a law of full support inside the facet of two neighbours,
and move it by ±ε in a direction that changes which is the better. Each signal keeps a positive
probability, so a stage tells the two laws apart by a relative entropy of O(ε²), as with labels.
Until they are told apart, a stage loses Ω(ε) against one of them. With ε = n^(−1/2) that is the
bound for easy games. In a hard game, the direction can be one that no row between the two sees.
The other rows lose Ω(1) a stage, and must be played Ω(1/ε²) times, so take ε = n^(−1/3). In a
hopeless game it can be one that no row sees, and ε is a constant.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Literal

import numpy as np

from verigame.analysis.signals.flags import Flags
from verigame.analysis.signals.responses import pareto_rows
from verigame.exact.deadline import Deadline
from verigame.exact.lp import Program
from verigame.exact.matrices import Fmpqs, matrix
from verigame.model.games import Game
from verigame.model.laws import Law
from verigame.printing import Printable, one_line

_REASONS = {
    "trivial": "no regret: {} is always best",
    "easy": "regret of order n^(-1/2): neighbours can be compared by actions that tie with them",
    "hard": "regret of order n^(-1/3): comparing {} with {} takes an action that is worse",
    "hopeless": "regret that does not vanish: no signals can compare {} with {}",
}


@dataclass(frozen=True)
class Classification(Printable):
    """The class of a game, and its Pareto optimal rows (of equal rows, the first).

    In a hard or hopeless game, `pair` is two neighbouring rows that are not locally, or not even
    globally, observable. `tie` is a law of Nature inside the facet where both are best.
    """

    game: Game = field(repr=False)
    name: Literal["trivial", "easy", "hard", "hopeless"]
    pareto: tuple[int, ...]
    pair: tuple[int, int] | None = None
    tie: Law | None = None

    def __str__(self) -> str:
        names = (one_line(self.game.rows[i]) for i in self.pair or self.pareto)
        return f"{self.name}, with {_REASONS[self.name].format(*names)}"


def classify(game: Game, *, time_limit: float | None = None) -> Classification:
    """Whether `game` is trivial, easy, hard or hopeless, exactly and in polynomial time.

    Two Pareto optimal rows are neighbours if their best-response areas share a facet. They are
    globally observable if the signals of all rows determine the difference of their payoffs, and
    locally observable if those of the rows that are best on that facet do. Signals may be random.
    After `time_limit` seconds, it raises `OutOfTime`.

    >>> print(classify(Game([[1, -1], [-1, 1]], [["c", "c"], ["c", "c"]], rows=["T", "H"])))
    hopeless, with regret that does not vanish: no signals can compare T with H
    """
    with Deadline(time_limit).watching() as deadline:
        return _classify(Flags(game), deadline)


def _classify(flags: Flags, deadline: Deadline) -> Classification:
    game = flags.game
    payoffs = flags.payoffs
    pareto = tuple(pareto_rows(payoffs, deadline))
    if len(pareto) == 1:
        return Classification(game, "trivial", pareto)
    if game.signals is None:
        return Classification(game, "easy", pareto)
    signals = flags.signal_matrix.reshape(game.actions, -1, game.outcomes)
    revealed = [own[own.astype(bool).any(axis=1)] for own in signals]

    def local(a: int, b: int) -> Iterable[Fmpqs]:
        return (revealed[c] for c in between(payoffs, a, b))

    # Neighbours link all Pareto optimal rows, so they are globally observable if all pairs are.
    hopeless = not _spans([flags.basis], payoffs[list(pareto)] - payoffs[pareto[0]])
    for a, b in combinations(pareto, 2):
        deadline.check()
        if _spans([flags.basis] if hopeless else local(a, b), payoffs[[a]] - payoffs[b]):
            continue
        if tie := inside_facet(payoffs, pareto, a, b, deadline):
            return Classification(game, "hopeless" if hopeless else "hard", pareto, (a, b), tie)
    return Classification(game, "easy", pareto)


def _spans(blocks: Iterable[Fmpqs], vectors: Fmpqs) -> bool:
    """Whether the rows of `blocks` span all the `vectors`."""
    rows = np.concatenate(list(blocks))
    return matrix(np.concatenate([rows, vectors])).rank() == matrix(rows).rank()


def between(payoffs: Fmpqs, a: int, b: int) -> dict[int, Any]:
    """The rows equal to (1 − θ) a + θ b, each with its θ: for neighbours, those best on the facet.

    If rows a and b are Pareto optimal, θ is in [0, 1].
    """
    step = payoffs[b] - payoffs[a]
    j = step.nonzero()[0][0]
    return {
        c: share
        for c, share in enumerate((payoffs[:, j] - payoffs[a, j]) / step[j])
        if all(u - v == share * d for u, v, d in zip(payoffs[c], payoffs[a], step, strict=True))
    }


def inside_facet(
    payoffs: Fmpqs, pareto: Iterable[int], a: int, b: int, deadline: Deadline
) -> Law | None:
    """A law of full support on which rows a and b tie and beat the rest of `pareto`, if any."""
    size, others = payoffs.shape[1], payoffs[[c for c in pareto if c not in (a, b)]]
    strict = np.concatenate([others - payoffs[a], -np.eye(size, dtype=object)])
    widest = Program(
        [0] * size + [1],
        (np.insert(strict, size, 1, axis=1), [0] * len(strict)),
        ([[*(payoffs[a] - payoffs[b]), 0], [1] * size + [0]], [0, 1]),
        free=[size],
    ).maximum(deadline)
    return Law(widest.point[:-1]) if widest.value > 0 else None
