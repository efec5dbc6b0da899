"""The compact case: Nature picks payoffs and a flag from a polytope (Theorem 7.23)."""

from __future__ import annotations

import numpy as np

from verigame.errors import InputError, require_instance, whole
from verigame.exact.deadline import Deadline
from verigame.exact.polytopes import Polytope
from verigame.model.games import Game
from verigame.model.targets import Polyhedron


def compact_game(graph: Polyhedron, actions: int, *, time_limit: float | None = 60) -> Game:
    """The finite game whose columns are the vertices of `graph`, to be played by any strategy.

    A point of `graph` lists the payoffs of the `actions`, then each action's law on the signals.
    The constraints that make these laws are added for you. Each point is a mixture of the columns,
    with the same flag and expected payoffs (Theorem 7.23). `time_limit` is in seconds.

    >>> hint = Polyhedron([[1, -1, 0], [-1, 0, 0]], [0, 0])  # 0 ≤ payoff ≤ P(signal 0)
    >>> compact_game(hint, actions=1).payoffs.shape
    (1, 3)
    """
    require_instance(graph, Polyhedron, "graph", "a Polyhedron(normals, offsets)")
    actions, size = whole(actions, "actions"), graph.dimension
    if size % actions or size == actions:
        raise InputError(
            f"the graph has dimension {size}; give {actions} payoffs, then {actions} laws of "
            "one length"
        )
    eye = np.eye(size, dtype=int)[actions:]
    walls = np.vstack([graph.normals.exact, -eye]), [*graph.offsets, *[0] * len(eye)]
    totals = eye.reshape(actions, -1, size).sum(axis=1), [1] * actions
    points = Polytope.space(size).intersect(walls, totals, Deadline(time_limit))
    if points.empty or len(points.rays) or len(points.lines):
        raise InputError("the graph is empty or unbounded; give a polytope with a point in it")
    vertices = np.array(sorted(points.vertices), object)
    laws = vertices[:, actions:].reshape(len(vertices), actions, -1)
    return Game(vertices[:, :actions].T, laws.swapaxes(0, 1))
