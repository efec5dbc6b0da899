"""Learning from signals: estimate some linear scores of the flag, and learn on the estimates.

A strategy of this kind has private types l, each with a mixed action x(l). A learner with
full information chooses the type, and is fed unbiased estimates of scores ⟨g_r, y⟩ that depend on
Nature's law y through its flag alone (Lemma 6.17).
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from verigame.analysis.signals.flags import Flags
from verigame.compiler.kernels import compiled
from verigame.errors import InputError
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import Payoffs, Signal
from verigame.learners.protocols import State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.model.laws import Law
from verigame.model.numbers import Exact, Floats, Integers, Rationals
from verigame.numerics import Array, Real, add_scaled, like, scaled
from verigame.numerics.scalars import when_compiled

ROUNDS = 6
"""How many exploration laws are tried, each weighing the actions by the last one's variances."""
LEAST_COST = 1e-3
"""Added to the cost of exploring each action, so that a free action gets a finite weight."""
LAW_STEPS = 240
"""An exploration law's weights are whole numbers up to this, which keeps its fractions short."""


def _decay(scale: Real, stage: int) -> Real:
    return scale / math.pow(stage, 1 / 3)


@when_compiled(_decay)
def decay(scale: Real, stage: int) -> Real:
    """scale · stage^(−1/3). On Fractions the root is rounded, and exact at the cubes."""
    if isinstance(scale, float):
        return _decay(scale, stage)
    return scale / Fraction(1 / _decay(1.0, stage)).limit_denominator(16)


@compiled
@dataclass(frozen=True)
class FlagEstimationState:
    """Type l plays (1 − e) x(l) + e · `explored`, and `inner` gives the `law` of the type.

    The type is drawn after the action, from its law given that action. That is the same joint law
    as drawing it first, but `mix` reveals nothing private. After action i and signal s, score r is
    estimated by offsets[r] + forms[i,s,r]. If the learner explores, the form is divided by the
    probability of i. `weight` holds this stage's e, and `stage` the number of stages played.
    """

    inner: State[Payoffs]
    responses: Array
    explored: Array
    forms: Array
    offsets: Array
    scale: Real
    decays: bool
    sampled: bool
    types: int
    rng: np.random.Generator
    stage: Integers
    drawn_type: Integers
    weight: Array
    law: Array
    x: Array
    estimates: Array

    def mix(self) -> Array:
        e = self.scale
        if self.decays:
            e = min(decay(e, self.stage[0] + 1), like(e, 1))
        self.weight[0] = e
        scaled(self.explored, e, self.x)
        law = self.inner.mix()
        for l in range(len(law)):
            self.law[l] = law[l]
            if law[l] != 0:
                add_scaled(self.x, self.responses[l], (1 - e) * law[l])
        return self.x

    def observe(self, action: int, signal: int) -> None:
        e, chance = self.weight[0], self.x[action]
        # Draw the type by inversion. `own` is the probability of the action under that type.
        drawn, left, own = 0, self.rng.random() * chance, chance
        for l in range(len(self.law)):
            if self.law[l] != 0:
                given = (1 - e) * self.responses[l, action] + e * self.explored[action]
                if given != 0:
                    drawn, left, own = l, left - self.law[l] * given, given
                    if left < 0:
                        break
        self.stage[0] += 1
        self.drawn_type[0] = drawn
        factor = like(e, 1) if e == 0 else 1 / (own if self.sampled else chance)
        table = min(action, len(self.forms) - 1)  # Under full monitoring, all actions share one.
        for r in range(len(self.estimates)):  # One pass is faster than a copy and `add_scaled`.
            self.estimates[r] = self.offsets[r] + factor * self.forms[table, signal, r]
        self.inner.observe(drawn, self.estimates)

    def last_type(self) -> int:
        return int(self.drawn_type[0])


@dataclass(frozen=True)
class Exploration:
    """Stage n plays `law` with the weight e_n = min(1, scale · n^(−1/3)), or `scale` throughout."""

    law: Law
    scale: Fraction = Fraction(0)
    decays: bool = False

    def weights(self, stages: Integers) -> Floats:
        return np.asarray(np.minimum(float(self.scale) / np.cbrt(stages) ** self.decays, 1))

    def sums(self, n: int) -> tuple[float, float]:
        """Upper bounds on Σ e_t and Σ 1/e_t over t ≤ n. Without exploration, 0 and n."""
        scale = float(self.scale)
        if not self.decays:
            return scale * n, n / (scale or 1)
        clipped = min(scale**3, n)
        inverses = 0.75 * ((n + 1) ** (4 / 3) - math.floor(clipped + 1) ** (4 / 3)) / scale
        return min(n, 1.5 * scale * n ** (2 / 3)), math.floor(clipped) + inverses


class Constants(NamedTuple):
    """The constants of the bounds of an `EstimationPlan`, in multiples of its `unit`."""

    size: float  # D², the largest squared norm of a stage's true gains.
    noise: float  # σ²: the estimated gains of stage t have a total variance of at most σ²/e_t.
    cost: float  # C, the most that a stage of exploration can lose.


@dataclass(frozen=True, eq=False)
class EstimationPlan:
    """All that is computed before play in one game: the types, the scores and their estimator.

    Row l of `responses` is x(l), and row r of `scores` is g_r. `gains[l]` holds two arrays of
    indices, a and b. When type l is played, the inner learner adds scores[a] − scores[b] to its
    sums, and keeps their positive part small by Blackwell's condition. `losses[i,j]` is the most
    that playing i in place of a response adds to them against column j. Scores and losses are in
    multiples of `unit`. `forms` and `offsets` are the estimator of `FlagEstimationState`.
    """

    game: Game
    responses: Rationals
    scores: Rationals
    gains: Sequence[tuple[Integers, Integers]]
    losses: Floats
    unit: float
    exploration: Exploration
    forms: Rationals
    offsets: Rationals

    @classmethod
    def of(
        cls,
        game: Game,
        responses: Exact,
        scores: Exact,
        gains: Sequence[tuple[Integers, Integers]],
        losses: Exact,
        printed: bool = False,
    ) -> Self:
        """Explore only if some response cannot estimate the scores from its own signals.

        With `printed`, exploration is uniform with the weight min(1, I n^(−1/3)) (erratum E39).
        """
        unit = abs(scores).max() or Fraction(1)
        scores, no_offsets = scores / unit, Rationals([0] * len(scores))
        parts = Rationals(responses), Rationals(scores), gains, Rationals(losses / unit).floats
        uniform = Exploration(Law.uniform(game.actions))
        if (direct := _direct(game, responses, scores)) is not None:
            return cls(game, *parts, float(unit), uniform, Rationals(direct), no_offsets)
        forms = Rationals(Flags(game).lift(scores).transpose(1, 2, 0))
        exploration = replace(uniform, scale=Fraction(game.actions), decays=True)
        plan = cls(game, *parts, float(unit), exploration, forms, no_offsets)
        return plan if printed else plan._tuned()

    def _tuned(self) -> Self:
        """Balance the noise of one estimated gain against the cost C of exploring.

        If stage t has the variance v/e_t, the summed noise is nearly normal, and the larger of two
        such sums has the mean √(v Σ 1/e_t / π). Exploring costs C Σ e_t. For e_t = κ t^(−1/3), the
        total is least at κ³ = v/(12π C²), where it is proportional to (vC)^(1/3). The exploration
        law q that minimises vC is sought by iterating q_i ∝ √(v_i/C_i).
        """
        flags, tried = Flags(self.game), []
        costs = np.array([self.cost(e) for e in np.eye(self.game.actions)])
        weights = np.ones(self.game.actions)
        for _ in range(ROUNDS):
            forms = flags.lift(self.scores, Law(_rounded(weights))).transpose(1, 2, 0)
            # Centring each action's form on the signals that it can send lowers its variance.
            sent = (self.game.signal_laws.exact != 0).any(axis=1)[..., None].astype(int)
            means = forms.sum(axis=1, keepdims=True) / sent.sum(axis=1, keepdims=True)
            centred, offsets = Rationals(forms - sent * means), Rationals(means.sum(axis=(0, 1)))
            plan = replace(self, forms=centred, offsets=offsets)
            variances = np.max([m.max(axis=(1, 2), initial=0) for m in plan._moments()], axis=0)
            weights = np.sqrt(variances / (costs + LEAST_COST))
            law = Law(_rounded(weights))
            spreads = (np.tensordot(_inverse(law), m, 1).max(initial=0) for m in plan._moments())
            noise, cost = max(spreads), max(self.cost(law.floats), 1e-9)
            scale = Fraction(f"{(noise / (12 * math.pi * cost**2)) ** (1 / 3):.3g}")
            tried.append((noise * cost, replace(plan, exploration=Exploration(law, scale, True))))
        return min(tried, key=lambda pair: pair[0])[1]

    def cost(self, law: Floats) -> float:
        """The most that a stage played with `law` can lose."""
        excess = np.maximum(np.tensordot(law, self.losses, 1), 0)
        return float(np.linalg.norm(excess, axis=1).max())

    def _moments(self) -> Iterator[Floats]:
        """For each type, E(forms[i,s,a] − forms[i,s,b])² under s(i,j), as I x J x pairs."""
        forms = self.forms.floats
        for plus, minus in self.gains:
            yield self.game.signal_laws.floats @ (forms[..., plus] - forms[..., minus]) ** 2

    @cached_property
    def constants(self) -> Constants:
        scores, law = self.scores.floats, self.exploration.law
        squares = [((scores[plus] - scores[minus]) ** 2).sum(axis=0) for plus, minus in self.gains]
        noise = 0.0
        if self.exploration.scale:
            noise = max((_inverse(law) @ m.sum(axis=2)).max() for m in self._moments())
        elif self.game.signals is not None:
            pairs = zip(self._moments(), squares, strict=True)
            noise = max(0, *((m.sum(axis=2) - square).max() for m, square in pairs))
        return Constants(float(np.max(squares)), float(noise), self.cost(law.floats))

    def gain(self, n: int, drawn: bool) -> float:
        """A bound on E‖(mean true gains)⁺‖: (√(nD² + σ²S) + σ√S)/n, where S = Σ 1/e_t.

        The first term is Blackwell's bound on the estimates, and the second is their error. With
        `drawn`, each stage is scored under the type drawn although the learner updated every type
        in proportion to its probability, which adds D/√n.
        """
        (size, noise, _), inverses = self.constants, self.exploration.sums(n)[1]
        total = math.sqrt(n * size + noise * inverses) + math.sqrt(noise * inverses)
        return self.unit * (total + drawn * math.sqrt(n * size)) / n

    def loss(self, n: int) -> float:
        """C Σ e_t / n, the mean cost of exploring."""
        return self.unit * self.constants.cost * self.exploration.sums(n)[0] / n

    def state(self, setting: Setting, inner: Any, sampled: bool = False) -> FlagEstimationState:
        """`inner` is a state with one action for each type, whose payoffs are the estimates."""
        types = len(self.responses)
        return FlagEstimationState(
            inner=inner,
            responses=setting.array(self.responses),
            explored=setting.array(self.exploration.law),
            forms=setting.array(self.forms),
            offsets=setting.array(self.offsets),
            scale=setting.number(self.exploration.scale),
            decays=self.exploration.decays,
            sampled=bool(sampled),
            types=types,
            rng=setting.rng,
            stage=np.zeros(1, np.int64),
            drawn_type=np.zeros(1, np.int64),
            weight=setting.zeros(1),
            law=setting.zeros(types),
            x=setting.zeros(self.game.actions),
            estimates=setting.zeros(len(self.scores)),
        )


@dataclass(frozen=True)
class FlagEstimation(Strategy[Signal]):
    """The base of the strategies that play an `EstimationPlan`."""

    @abstractmethod
    def plan(self, game: Game) -> EstimationPlan:
        """The responses, the estimator and the `exploration` in this game."""

    def explores(self, history: History) -> Inequality:
        """The condition that every mix gives each action its share of the exploration."""
        exploration = self.plan(history.setting.known_game()).exploration
        least = np.outer(exploration.weights(history.stages), exploration.law.floats)
        short = (least - history.at(history.mixes).astype(float)).max(axis=1)
        return Inequality("the mix is at least the exploration", short, 0, 1e-6)


def _direct(game: Game, responses: Exact, scores: Exact) -> Exact | None:
    """Forms with which each action of a response estimates the scores alone, or else None."""
    if game.signals is None:
        return scores.T[None]
    forms = np.zeros((game.actions, len(game.signal_names), len(scores)), object)
    for i in np.flatnonzero((responses != 0).any(axis=0)):
        try:
            alone = Game([[0] * game.outcomes], [game.signals[i]])
            forms[i] = Flags(alone).lift(scores)[:, 0].T
        except InputError:
            return None
    return forms


def _rounded(weights: Floats) -> Exact:
    """A law with short fractions, near the proportions of `weights` and with their support."""
    shares = np.ceil(weights / weights.max() * LAW_STEPS).astype(int).astype(object)
    return np.asarray(shares * Fraction(1, shares.sum()))


def _inverse(law: Law) -> Floats:
    return np.divide(1, law.floats, np.zeros(len(law)), where=law.floats > 0)
