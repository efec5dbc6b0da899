"""The linear program that proves a target safe on one cell of Nature's choices.

M_t(i,j) is the excess of the payoff over constraint t. The target fails exactly when a law q on
constraints, and mixed actions y_t of one flag, make Σ q_t M_t(i, y_t) > 0 for every row i. That sum
is bilinear in the response x and in either q or y. So if each vertex p_v of a cell has a response
x_v, with M(x_v, p_w) + M(x_w, p_v) ≤ 0 for all v and w, then Σ α_v x_v is safe at Σ α_v p_v.

Under signals, the maximum over the y of a flag is replaced by its dual: M_t(x, ·) ≤ φ_t, for a
vector φ_t on columns whose mean depends on the flag alone. The φ_t are called ceilings.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np

from verigame.exact.deadline import NEVER, Deadline
from verigame.exact.lp import Program
from verigame.exact.matrices import Fmpqs, array, fmpqs, matrix
from verigame.model.numbers import Exact

SECONDS_PER_ENTRY = 1e-6
"""A program is not begun unless the deadline leaves this much time for each of its entries."""


@dataclass(frozen=True, eq=False)
class Relaxation:
    """Responses to the vertices of a cell. Interpolated, they have an excess of at most `excess`.

    At a single point the bound is exact. `duals[v, w]` weighs the conditions of a pair v ≤ w.
    """

    excess: Fraction
    responses: Exact
    ceilings: Exact | None
    duals: Exact


class Side:
    """The simplex of Nature's mixed actions y, or that of the laws q on constraints.

    `excess` is M, T x I x J. The rows of `basis` span the ceilings. It is None if the signals
    reveal y, since no ceiling is then needed.
    """

    def __init__(
        self, name: Literal["nature", "constraints"], excess: Fmpqs, basis: Fmpqs | None
    ) -> None:
        self.name, self.excess, self.basis = name, excess, basis
        T, I, J = excess.shape
        self.size = J if name == "nature" else T
        # Vertex p_v has the variables z_v, which start with x_v and obey own·z_v ≤ 0. The pair v, w
        # has the variables u. With ε the excess to minimise, condition k of that pair reads
        # Σ_a (p_v[a] forms[a,k]·z_w + p_w[a] forms[a,k]·z_v) + shared[k]·u ≤ 2 ε slack[k].
        self._forms = excess.transpose((2, 0, 1) if name == "nature" else (0, 2, 1))
        self._own = np.zeros((0, I), object)
        self._shared = np.zeros((self._forms.shape[1], 0), object)
        self._slack = np.ones(self._forms.shape[1], object)
        if basis is None:
            return
        eye = np.eye(T, dtype=object)
        ceilings: Fmpqs = np.kron(eye, basis.T)
        rows = excess.transpose(0, 2, 1).reshape(T * J, I)
        if name == "nature":
            means = ceilings.reshape(T, J, -1).transpose(1, 0, 2)
            self._forms = np.concatenate([np.zeros((J, T, I), object), means], axis=2)
            self._own = np.hstack([rows, -ceilings])
        else:
            self._forms = np.eye(T, T + 1, dtype=object).repeat(J, axis=1)[..., None]
            self._forms = self._forms * np.vstack([rows, np.zeros((J, I), object)])
            self._shared = np.vstack([-ceilings, np.tile(basis.T, T)])
            self._slack = np.array([0] * (T * J) + [1] * J, object)

    def shape(self, vertices: int) -> tuple[int, int]:
        """The numbers of inequalities and of variables in the program of a cell."""
        pairs, (conditions, shared) = vertices * (vertices + 1) // 2, self._shared.shape
        own, width = self._own.shape
        return pairs * conditions + vertices * own, vertices * width + pairs * shared + 1

    def relax(self, points: Fmpqs, deadline: Deadline = NEVER) -> Relaxation:
        """The responses to `points` that make the bound on their hull least."""
        (T, I, _), count = self.excess.shape, len(points)
        (conditions, shared), (own, width) = self._shared.shape, self._own.shape
        deadline.check(ahead=SECONDS_PER_ENTRY * math.prod(self.shape(count)))
        forms = array(matrix(points) * matrix(self._forms.reshape(self.size, -1)))
        forms = forms.reshape(count, conditions, width)
        pairs = list(combinations_with_replacement(range(count), 2))
        table = np.full(self.shape(count), fmpqs([0])[0])
        sums = np.zeros((count, table.shape[1]), object)

        def block(index: int, size: int, start: int = 0) -> slice:
            return slice(start + index * size, start + (index + 1) * size)

        for index, (v, w) in enumerate(pairs):
            deadline.check()
            rows = table[block(index, conditions)]
            rows[:, block(v, width)] = forms[w]
            rows[:, block(w, width)] += forms[v]
            rows[:, block(index, shared, count * width)] = self._shared
            rows[:, -1] = -2 * self._slack
        for v in range(count):
            table[block(v, own, len(pairs) * conditions), block(v, width)] = self._own
            sums[v, v * width :][:I] = 1
        costs, free = [0] * (table.shape[1] - 1) + [-1], np.flatnonzero(sums.sum(axis=0) == 0)
        program = Program(costs, (table, [0] * len(table)), (sums, [1] * count), free)
        best = program.maximum(deadline)

        chosen = best.point[: count * width].reshape(count, width)
        ceilings = None
        if self.basis is not None:
            coordinates = chosen[:, I:] if self.name == "nature" else best.point[count * width : -1]
            ceilings = fmpqs(coordinates).reshape(-1, T, len(self.basis)) @ self.basis
        duals = np.zeros((count, count, conditions), object)
        on_pairs = best.duals[: len(pairs) * conditions]
        duals[np.triu_indices(count)] = on_pairs.reshape(-1, conditions)
        return Relaxation(-best.value, chosen[:, :I], ceilings, duals)
