"""Follow the perturbed leader, with the law of its choice in closed form."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.guarantees.conditions import past_gains, plays
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import Payoffs
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.numerics import Array, fill, largest, normalise
from verigame.strategies.regret.hedge import HedgeState, start_hedge


@compiled
@dataclass(frozen=True)
class PerturbedLeaderState:
    """Plays x_i = a_i ∫₀¹ Π_{k≠i} (1 − a_k u) du, where a is Hedge's mix scaled to a maximum of 1.

    The integrand is a polynomial, so Gauss's rule with these `nodes` and `weights` is exact.
    """

    inner: HedgeState
    nodes: Array
    weights: Array
    x: Array

    def mix(self) -> Array:
        law = self.inner.mix()
        top = largest(law)
        fill(self.x, 0)
        for q in range(len(self.nodes)):
            u, product = self.nodes[q] / top, self.weights[q]
            for k in range(len(law)):
                product *= 1 - law[k] * u
            for k in range(len(law)):
                self.x[k] += law[k] * product / (1 - law[k] * u)
        return normalise(self.x)

    def observe(self, action: int, payoffs: Array) -> None:
        self.inner.observe(action, payoffs)


@dataclass(frozen=True)
class PerturbedLeader(Strategy[Payoffs]):
    """Play the i that maximises η_t Σ_{m<t} U_m(i)/Δ + Z_i, for exponential noise Z (section 4.3).

    `mix` is the exact law of that choice, so the bound holds on every path. With h = Σ_{k=2}^I 1/k,
    the total regret is at most Δ(h/η_n + Σ η_t/4). The rate η_t = √(2h/t) then keeps the external
    regret below Δ√(2h/n) ≤ Δ√(2 ln I/n). Gumbel noise would give `Hedge`.

    >>> learner = PerturbedLeader().start(vg.Setting(actions=2))
    >>> learner.observe(0, [0.0, 1.0])
    >>> learner.mix().round(2)
    array([0.25, 0.75])
    """

    def state(self, setting: Setting) -> PerturbedLeaderState:
        rate = setting.number(_rate(setting.actions)) / setting.span
        nodes, weights = map(setting.array, _gauss((setting.actions + 1) // 2))
        inner = start_hedge(setting, rate, decreasing=True)
        return PerturbedLeaderState(inner, nodes, weights, setting.zeros(setting.actions))

    @property
    def guarantee(self) -> ExternalRegret:
        return ExternalRegret(_bound, conditions=(_rule,))


@cache
def _rate(actions: int) -> float:
    return math.sqrt(2 * sum(1 / k for k in range(2, actions + 1)))


@cache
def _gauss(count: int) -> tuple[Array, Array]:
    """The nodes and the weights of the Gauss-Legendre rule on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def _bound(n: int, setting: Setting) -> float:
    return setting.span * _rate(setting.actions) / math.sqrt(n)


def _rule(history: History) -> Inequality:
    size, gains = history.setting.actions, past_gains(history)
    rates = _rate(size) * np.sqrt(history.stages) / history.setting.span
    odds = np.exp(rates[:, None] * (gains - gains.max(axis=1, keepdims=True)))
    law = np.zeros_like(odds)
    for u, weight in zip(*_gauss(size), strict=True):
        below = 1 - odds * u  # The probability that each perturbed score is below −ln u.
        law += weight * odds * below.prod(axis=1, keepdims=True) / below
    rounding = 8 * rates * history.rounding + 64 * size**2 * history.epsilon
    return plays(history, "the law of the perturbed leader", law, rounding)
