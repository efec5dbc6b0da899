"""Check the compiled strategies against each step of the proofs of Theorems 6.16, 7.20 and 8.8.

Only a plan's data is read: its responses, scores, estimator, and the law and scale of its
exploration. Weights, sums, constants and bounds are computed here, so that a fault in the shipped
formula cannot agree with itself.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

import verigame as vg
from verigame.claims import Example, compiled_play
from verigame.guarantees.signals import constraints
from verigame.model.numbers import Floats
from verigame.strategies import NaiveGrid, SignalBlackwell

ROUNDING = 1e-9
LATE = 10**5
"""The last stage at which the shipped bound is compared with that of the proof."""


class Argument:
    """What the proof for `strategy` asks of each stage in `game`, and the bound that follows."""

    def __init__(self, strategy: Any, game: vg.Game) -> None:
        self.strategy, self.game, self.plan = strategy, game, (plan := strategy.plan(game))
        self.approaches = isinstance(strategy, SignalBlackwell)
        self.printed = getattr(strategy, "printed", False)
        self.explored, self.scale = plan.exploration.law.floats, float(plan.exploration.scale)
        self.laws = game.signal_laws.floats
        self.forms = np.broadcast_to(plan.forms.floats, (game.actions, *plan.forms.shape[1:]))
        # Type l adds differences[l] @ scores to the sums. Under regret each type has its own.
        unit = np.eye(len(plan.scores))
        blocks = [unit[plus] - unit[minus] for plus, minus in plan.gains]
        if not self.approaches:
            owners = np.repeat(range(len(blocks)), list(map(len, blocks)))[:, None]
            blocks = [np.vstack(blocks) * (owners == l) for l in range(len(blocks))]
        self.differences = np.array(blocks)
        self.gains = self.differences @ plan.scores.floats  # Types x sums x columns.

    def weights(self, stages: int) -> Floats:
        """e_t: 0 if nothing is explored, a constant on the naive grid, else min(1, κ/∛t)."""
        if isinstance(self.strategy, NaiveGrid):
            return np.full(stages, float(self.strategy.exploration) * (self.scale > 0))
        return np.minimum(self.scale / np.cbrt(np.arange(1, stages + 1)), 1)

    @cached_property
    def moments(self) -> Floats:
        """The mean square of the form of each gain, as types x sums x actions x columns."""
        forms = np.einsum("lkr,isr->lkis", self.differences, self.forms)
        return np.asarray(np.einsum("ijs,lkis->lkij", self.laws, forms**2))

    @cached_property
    def weighted_moments(self) -> Floats:
        """Σ_i moments/q_i, as types x sums x columns. Divided by e, it bounds the mean square of
        each importance-weighted gain."""
        used = self.explored > 0
        return np.asarray(1 / self.explored[used] @ self.moments[:, :, used])

    @cached_property
    def noise(self) -> float:
        """σ²: the estimated gains have a variance of at most σ²/e, or σ² if nothing is explored."""
        if self.scale:
            return float(self.weighted_moments.sum(axis=1).max())
        return max((self.moments.sum(axis=1) - (self.gains**2).sum(axis=1)[:, None]).max(), 0)

    @cached_property
    def cost(self) -> float:
        """C: the most that exploring adds to the regret of a type, or to the excesses."""
        payoffs = np.tensordot(self.explored, self.game.vectors.astype(float), 1)
        if not self.approaches:
            return max((self.plan.responses.floats @ self.game.payoffs.floats - payoffs.T).max(), 0)
        normals, offsets = (part.astype(float) for part in constraints(self.strategy.target))
        binding = (self.game.vectors.astype(float) @ normals.T > offsets).any(axis=(0, 1))
        if not binding.any():
            return 0
        ceilings = self.plan.unit * self.gains.min(axis=0).T
        added = (payoffs @ normals.T - offsets)[:, binding] - ceilings
        return float(np.linalg.norm(np.maximum(added, 0), axis=1).max())

    @property
    def epsilon(self) -> float:
        """The part of the bound on regret that never vanishes: the ε of `transfer`, and on the
        naive grid the cost of exploring. It is a bound on each stage of a type."""
        steady = self.weights(1)[0] if isinstance(self.strategy, NaiveGrid) else 0
        return transfer(self.strategy, self.game)[0] + float(self.cost * steady)

    def bound(self, n: int) -> float:
        """(√(nD² + σ²S) + σ√S + C Σ e_t)/n on the excess, where S = Σ 1/e_t, or n if e is 0.

        For regret, D√n is added to the first two terms if each stage updates every type, and the
        slope H of `transfer` multiplies their sum. The ε of `transfer` is then added, and Δ/(2√n)
        for the draws of the actions.
        """
        e, squares = self.weights(n), (self.gains**2).sum(axis=1)
        noise = self.noise * ((1 / e).sum() if self.scale else n)
        sums = self.plan.unit * (math.sqrt(n * squares.max() + noise) + math.sqrt(noise))
        if self.approaches:
            return float(sums + self.cost * e.sum()) / n
        sums += (not self.printed) * self.plan.unit * math.sqrt(n * squares.max())
        epsilon, slope = transfer(self.strategy, self.game)
        draws = np.ptp(self.game.payoffs.floats) * math.sqrt(n) / 2
        return epsilon + float(slope * sums + self.cost * e.sum() + draws) / n


def transfer(strategy: Any, game: vg.Game) -> tuple[float, float]:
    """(ε, H): a type's regret is at most ε plus H times its best gain. Theorem 7.20 has (0, 1)."""
    if getattr(strategy, "calibration", None) == "diagram":
        return 0, 1
    epsilon, slope = strategy.forecasts(game).transfer
    return epsilon, slope


def mixes_and_estimates(
    t: Example,
    proof: Argument,
    history: vg.History,
    theta: Floats,
    responses: Floats,
    estimates: Floats,
) -> None:
    """The mix is (1 − e) Σ θ_l x(l) + e q. The estimates are importance-weighted and unbiased."""
    plan, e, now = proof.plan, proof.weights(len(history))[:, None], np.arange(len(history))
    t.at_most(-theta.min(), 0)
    plays = (1 - e)[..., None] * responses + (e * proof.explored)[:, None]
    t.equal(history.mixes, np.einsum("nl,nli->ni", theta, plays), ROUNDING)
    own = plays[now, history.types, history.actions]
    t.less(0, (theta[now, history.types] * own).min())

    chance = own if proof.printed else history.mixes[now, history.actions]
    forms = proof.forms[history.actions, history.signals] / (chance[:, None] if proof.scale else 1)
    t.at_most(abs(estimates - plan.offsets.floats - forms).max(), 0, ROUNDING)
    means = proof.laws @ proof.forms
    if proof.scale:
        means = means[proof.explored > 0].sum(axis=0, keepdims=True)
    else:
        means = means[plan.responses.floats.any(axis=0)]
    t.at_most(abs(means + plan.offsets.floats - plan.scores.floats.T).max(), 0, ROUNDING)


def follows_its_proof(t: Example, strategy: Any, game: vg.Game, stages: int = 150) -> Argument:
    """Check each compiled stage, and that the shipped bound is 1 to 2 times that of the proof.

    Against every column, the law θ of the type meets Blackwell's condition for the sums of the
    estimates. Unless a matrix game gives it, θ is an invariant law of their positive parts.
    """
    proof, seen = Argument(strategy, game), []
    history = compiled_play(
        t, strategy, game, stages, lambda state: seen.append([*state.law, *state.estimates])
    )
    plan = proof.plan
    theta, estimates = np.split(np.array(seen), [len(plan.responses)], axis=1)
    mixes_and_estimates(t, proof, history, theta, plan.responses.floats, estimates)

    learnt = np.eye(len(plan.responses))[history.types] if proof.printed else theta
    steps = np.einsum("nl,nlk->nk", learnt, np.tensordot(estimates, proof.differences, (1, 2)))
    sums = np.cumsum(steps, axis=0) - steps
    pulls = np.einsum("nl,nlj->nj", theta, np.tensordot(np.maximum(sums, 0), proof.gains, (1, 1)))
    size = 1 + abs(sums).max(initial=0)
    t.at_most(pulls.max() / size, 0, 100 * ROUNDING)
    if not proof.approaches and getattr(strategy, "calibration", None) != "complex":
        flows = np.einsum("nl,nk,lkr->nr", theta, np.maximum(sums, 0), proof.differences)
        t.at_most(abs(flows).max() / size, 0, ROUNDING)
    t.reach("sums of both signs", ((sums > 0.1).any(axis=1) & (sums < -0.1).any(axis=1)).any())

    for n in 1, stages, LATE:
        bound = strategy.guarantee.bound(n, history.setting)
        t.at_most([proof.bound(n), bound], [bound, 2 * proof.bound(n)], 1e-6)
    return proof


def explores_as_tuned(t: Example, proof: Argument) -> None:
    """As printed, q is uniform and κ = I. Otherwise κ³ = v/(12π C²) to three digits, where v/e
    bounds the variance of one estimated gain."""
    if proof.scale and proof.printed:
        t.equal(proof.scale, proof.game.actions)
        t.equal(proof.explored, 1 / proof.game.actions, ROUNDING)
    elif proof.scale and (cost := proof.cost / proof.plan.unit) > 1e-6:
        best = np.cbrt(proof.weighted_moments.max() / (12 * math.pi * cost**2))
        t.at_most(abs(proof.scale - best), best / 200 + ROUNDING)
    decays = 0 < proof.scale < 4 and proof.cost > 0.1
    t.reach("exploration that costs, and that decays within 64 stages", bool(decays))
