"""What the informed player can do without giving the state away (section 8.4)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np

from verigame.exact.deadline import NEVER, Deadline
from verigame.exact.lp import Constraints, Optimum, Program
from verigame.exact.matrices import Fmpqs, fmpqs, row_basis
from verigame.exact.polytopes import Polytope
from verigame.model.incomplete import IncompleteGame, require_incomplete_game
from verigame.model.laws import Law
from verigame.model.numbers import Entries, blockwise
from verigame.printing import Printable


@dataclass(frozen=True)
class NonRevealing(Printable):
    """Playing actions[k] in state k guarantees u(belief) = `value` and reveals nothing.

    `actions` has the states that `belief` allows. They all give the signals the same laws.
    """

    belief: Law
    value: Fraction
    actions: dict[int, Law]

    def __str__(self) -> str:
        plays = [f"{x} in state {k}" for k, x in self.actions.items()]
        if len(laws := set(self.actions.values())) == 1:
            plays = [str(*laws)]
        return f"u = {self.value} at the belief {self.belief}, by playing {' and '.join(plays)}"


def non_revealing(
    game: IncompleteGame, belief: Entries | None = None, deadline: Deadline = NEVER
) -> NonRevealing | None:
    """u(p) = max min_j Σ_k p_k ρ^k(x^k, j) over the x^k whose flags s^k(x^k) agree where p_k > 0.

    p is `belief`, or the prior of `game`. None stands for −∞: whatever is played reveals something.
    Raises `OutOfTime` past the `deadline`.

    >>> game = IncompleteGame([[[1, 0], [0, 0]], [[0, 0], [0, 1]]], ["1/3", "2/3"])
    >>> print(non_revealing(game))
    u = 2/9 at the belief (1/3, 2/3), by playing (2/3, 1/3)
    """
    require_incomplete_game(game)
    p = game.prior if belief is None else game.belief(belief)
    states = p.exact.nonzero()[0].tolist()
    factors = fmpqs(p.exact[states, None, None]), fmpqs(game.states[states])
    gains = blockwise(np.multiply, *factors)
    floor = np.insert(-gains.reshape(-1, game.outcomes).T, 0, 1, axis=1)
    rows, bounds = _same_flags(game, states)
    best = Program(
        [1] + [0] * (floor.shape[1] - 1),
        (floor, [0] * game.outcomes),
        (np.insert(fmpqs(rows), 0, 0, axis=1), bounds),
        free=[0],
    ).solve(deadline)
    if not isinstance(best, Optimum):
        return None
    actions = map(Law, best.point[1:].reshape(len(states), -1))
    return NonRevealing(p, best.value, dict(zip(states, actions, strict=True)))


def non_revealing_games(
    game: IncompleteGame, deadline: Deadline = NEVER
) -> Iterator[tuple[list[int], Fmpqs]]:
    """Sets of states, each with a K x V x J array G, such that u(q) = max val(Σ_k q_k G[k]).

    The maximum is over the sets that hold the support of q, which lies in that of the prior. The
    V rows are the extreme non-revealing profiles. One set is enough if signals ignore the state.
    """
    possible = game.prior.exact.nonzero()[0].tolist()
    payoffs = fmpqs(game.states)
    if game.signals is None:
        yield possible, payoffs
        return
    common = (game.signals[possible] == game.signals[possible[0]]).all()
    for count in [len(possible)] if common else range(2, len(possible) + 1):
        for states in map(list, combinations(possible, count)):
            size = count * game.actions
            orthant = Polytope.space(size).intersect((-np.eye(size, dtype=int), [0] * size))
            profiles = orthant.intersect(equalities=_same_flags(game, states), deadline=deadline)
            if not profiles.empty:
                x = fmpqs(profiles.vertices).reshape(-1, count, game.actions).swapaxes(0, 1)
                table = np.zeros((len(payoffs), x.shape[1], game.outcomes), object)
                table[states] = x @ payoffs[states]
                yield states, table
    if not common:
        yield from (([k], payoffs) for k in possible)


def _same_flags(game: IncompleteGame, states: Sequence[int]) -> Constraints:
    """Equalities on the concatenated x^k: each sums to 1, and all have the same flag."""
    count, size = len(states), game.actions
    flags = np.tile(np.eye(size, dtype=int), (count, 1, 1))
    if game.signals is not None:
        flags = game.signals[states].reshape(count, size, -1)
    rows = np.zeros((count, flags.shape[2], count, size), object)
    for k in range(1, count):
        rows[k, :, 0], rows[k, :, k] = -flags[0].T, flags[k].T
    # Equal flags have equal sums, so it is enough that the first x^k sums to 1.
    agree = row_basis(fmpqs(rows.reshape(-1, count * size)))
    total = [1] * size + [0] * (count - 1) * size
    return np.vstack([total, agree]), [1] + [0] * len(agree)
