"""The guarantee that a learner is the same algorithm as another."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from verigame.errors import InputError
from verigame.guarantees.guarantee import Bound, Guarantee, declared_by
from verigame.guarantees.history import History
from verigame.guarantees.linear import Domain
from verigame.guarantees.stochastic import Rewards, require_rewards
from verigame.learners.feedback import PAYOFFS, as_feedback, feedback_of
from verigame.learners.protocols import Maker
from verigame.model.targets import Ball, Polyhedron
from verigame.numerics import Array


@dataclass(frozen=True)
class SameAs(Guarantee[Any]):
    """The learner plays as `reference` does, which is any strategy or maker of learners.

    After the same past, their mixes agree up to rounding. If either draws at random by itself, or
    shows no law, their runs on each fixed sequence have the same law, which a betting test judges.

    `feedback` is by default the one that the reference declares, or else the payoffs. With
    `rewards` the two meet only random arms, as in `PseudoRegret`. With a `domain` they play its
    points, as in `LinearRegret`. The reference's own guarantee supplies the `game`, the `actions`
    and the `domain` that are not given.

    >>> print(vg.check(vg.RegretMatchingPlus(), SameAs(vg.RegretMatching())).verdict)
    differs
    """

    bound: Bound = field(default=lambda n, setting: 0, init=False, repr=False, compare=False)
    reference: Maker[Any]
    feedback: Any = field(default=None, kw_only=True)
    rewards: Rewards | None = field(default=None, kw_only=True)
    domain: Ball | Polyhedron | None = field(default=None, kw_only=True)

    name = "difference from the reference"
    reads_play = True

    def __post_init__(self) -> None:
        reference = self.reference
        if not (callable(reference) or hasattr(reference, "start")):
            raise InputError(f"reference is {reference!r}; give a strategy, or a learner's class")
        if self.total or self.delta or self.sampled or self.sharper or self.conditions:
            raise InputError("SameAs has no bound; drop total, delta, sampled and the conditions")
        if self.rewards is not None:
            require_rewards(self.rewards)
        own = declared_by(reference)
        given = {key: getattr(self, key) for key in ("game", "actions", "domain")}
        vars(self).update({k: getattr(own, k, None) if v is None else v for k, v in given.items()})
        if self.domain is not None:
            vars(self).update(actions=Domain(self.domain).shape.dimension)
        feedback = self.feedback or feedback_of(reference, PAYOFFS)
        vars(self).update(feedback=as_feedback(feedback), bound=type(self).bound)

    def measure(self, history: History) -> Array:
        """The total payoff of the drawn actions, on which the runs of the two are compared."""
        earned = history.scored(self.domain is None).earned.reshape(len(history), -1)
        return history.at(np.cumsum(earned.sum(axis=1)))
