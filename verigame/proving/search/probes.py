"""A formula's values in many states that occur. They guide the search, and prove nothing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from verigame.model.numbers import Floats
from verigame.proving.evaluation import State
from verigame.proving.search.tactics import ANY_ACTION, Tactics
from verigame.proving.tracing.values import ACTIONS
from verigame.symbolic.operators import origin
from verigame.symbolic.syntax import Node, Variable, substituted

_ROUNDING = 1e-11
"""A value is taken for 0 if it is smaller than this, relative to its terms."""


class Probes:
    """The `states`, each at every action k. Any other index stands for the first action.

    `meanings` has the formulas of the variables that only the proof defines.
    """

    def __init__(self, p: Tactics, states: Sequence[State]) -> None:
        self.p, self.states = p, states
        self.meanings: dict[Variable, Node] = {}
        self._atoms: dict[Node, Floats] = {}
        self._count = sum(state.actions for state in states)

    def _of_atom(self, atom: Node) -> Floats:
        others = (v for v in atom.free if v.schematic and v.sort is ACTIONS and v is not ANY_ACTION)
        atom = substituted(atom, dict.fromkeys(others, origin(ACTIONS)) | self.meanings)
        if atom not in self._atoms:
            try:
                rows = [np.resize(s.vector(atom, ANY_ACTION), s.actions) for s in self.states]
            except KeyError:
                rows = [np.full(self._count, np.nan)]
            self._atoms[atom] = np.concatenate(rows)
        return self._atoms[atom]

    def _signs(self, node: Node) -> Floats:
        value, size = np.zeros(self._count), np.zeros(self._count)
        with np.errstate(all="ignore"):
            for m, c in self.p.n.expanded(node).polynomial.items():
                term = float(c) * np.prod([self._of_atom(atom) ** k for atom, k in m], axis=0)
                value, size = value + term, size + abs(term)
            return np.where(abs(value) <= _ROUNDING * size, 0, np.sign(value))

    def allow(self, node: Node) -> bool:
        """Whether the formula is negative in no state that meets the present suppositions."""
        wrong = self._signs(node) < 0
        for case in self.p.suppositions:
            wrong &= np.isin(self._signs(case.difference), [*case.signs])
        return not wrong.any()
