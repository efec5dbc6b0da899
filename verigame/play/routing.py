"""`route`: the users of a congested network learn which path to take."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verigame.compiler.kernels import EAGER, Kernel
from verigame.compiler.references import borrow
from verigame.errors import InputError, whole
from verigame.learners.feedback import PAYOFFS, Channel, Payoffs, require_feedback
from verigame.learners.protocols import Maker, State
from verigame.learners.setting import Setting
from verigame.learners.strategy import state
from verigame.model.laws import Law
from verigame.model.networks import Network
from verigame.model.numbers import Floats, Integers
from verigame.numerics import add_scaled, add_shifted, dot, draw
from verigame.numerics.vectors import spare_uniform

_CROSSINGS_PER_CALL = 10**4
"""`route` plays in calls of this size, so that Ctrl-C gets through between them."""


@dataclass(frozen=True)
class Traffic:
    """The mean flow, its exact Wardrop gap, and the users' external regret.

    By convexity the potential of `flow` exceeds the least by at most `regret`.
    """

    flow: Law
    gap: Fraction
    regret: float

    def __repr__(self) -> str:
        flow = np.array2string(self.flow.floats, precision=4, separator=", ")
        return f"Traffic(flow={flow}, gap={float(self.gap):.4g}, regret={self.regret:.4g})"


def _play_stages(
    learner: State[Payoffs],
    channel: Channel[Payoffs],
    crossings: Integers,
    coefficients: Floats,
    edges: Floats,
    tables: Floats,
    uniforms: Floats,
) -> bool:
    """Play a stage for each of `uniforms`. Returns False if a mix is not a law.

    A row (path, edge) of `crossings` puts the edge on the path. `edges` holds each edge's load, and
    then its cost. The rows of `tables` are the paths' payoffs, summed flows and summed regrets.
    """
    learner, payoffs, flows, regrets = borrow(learner), tables[0], tables[1], tables[2]
    for u in uniforms:
        x = learner.mix()
        action = draw(x, u)
        if action < 0 or len(x) != len(flows):
            return False
        edges[:], payoffs[:] = 0, 0
        for m in range(len(crossings)):
            edges[crossings[m, 1]] += x[crossings[m, 0]]
        for e in range(len(edges)):
            load, edges[e] = edges[e], 0
            for d in range(coefficients.shape[1] - 1, -1, -1):
                edges[e] = edges[e] * load + coefficients[e, d]
        for m in range(len(crossings)):
            payoffs[crossings[m, 0]] -= edges[crossings[m, 1]]
        add_scaled(flows, x, 1)
        add_shifted(regrets, payoffs, -dot(x, payoffs))
        learner.observe(action, channel.send(action, -1, payoffs, spare_uniform(u)))
    return True


def route(network: Network, strategy: Maker[Payoffs], *, stages: int, seed: int = 0) -> Traffic:
    """Every user follows `strategy` on minus the costs of the paths, so the flow is its mix."""
    require_feedback(strategy, PAYOFFS)
    stages, rng = whole(stages, "stages"), np.random.default_rng(whole(seed, "seed", 0))
    costs, paths = network.coefficients.floats, network.paths
    dearest = max(costs[list(path)].sum() for path in paths)
    setting = Setting(len(paths), stages, (-dearest or -1, 0), rng.spawn(1)[0])
    crossings = np.array([(k, edge) for k, path in enumerate(paths) for edge in path])
    tables, step = np.zeros((3, len(paths))), max(_CROSSINGS_PER_CALL // len(crossings), 1)
    learner, channel = state(strategy, setting), PAYOFFS.channel(setting)
    arrays = crossings, costs, np.zeros(len(costs)), tables
    kernel = Kernel(_play_stages, learner, channel, *arrays, eager=stages >= EAGER, by_rows=True)
    for done in range(0, stages, step):
        if not kernel.call(rng.random(min(step, stages - done))):
            raise InputError("the learner's mix() is not a law on the paths; check() shows why")
    flow = Law(tables[1] / tables[1].sum())
    return Traffic(flow, network.wardrop_gap(flow), float(tables[2].max() / stages))
