"""One rung of the climb: which sequence to play next, given the plays of that length so far."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from verigame.checking.adversaries import Arena, Opponent
from verigame.checking.families import Genes, member
from verigame.checking.judging import Judge
from verigame.checking.leads import Lead
from verigame.checking.trials import SEEDS, Plan, Trial

NEAR, NEAR_EFFORT = 0.7, 3
"""A rung on which a play reaches the share NEAR of a bound on every path gets NEAR_EFFORT times
its usual plays."""
MOVES = ("promote", "promote", "mutate"), ("promote", "repeat", "mutate", "invent", "repeat")
"""What a rung does in turn: for a bound on every path, and for a bound on many runs."""


@dataclass(frozen=True)
class Step:
    """A play of the search. It `repeats` a lead on a new seed, or else starts a lead against its
    `opponent`, who may have `genes` and a shorter `parent`. With neither, it is only judged."""

    plan: Plan
    opponent: Opponent | None = None
    genes: Genes | None = None
    parent: Lead | None = None
    repeats: Lead | None = None


def new_sequence(
    source: Opponent | Genes,
    arena: Arena,
    stages: int,
    rng: np.random.Generator,
    parent: Lead | None = None,
    seed: int | None = None,
) -> Step:
    """The first play against an adversary or a member of the family, on `seed` if one is given."""
    genes = source if isinstance(source, Genes) else None
    opponent = member(source, arena, stages, rng) if isinstance(source, Genes) else source
    trial, rule = arena.plan(opponent, stages, rng)
    return Step((replace(trial, seed=seed or trial.seed), rule), opponent, genes, parent)


def redrawn(trial: Trial, rng: np.random.Generator) -> Trial:
    """The same sequence, on a new seed."""
    return replace(trial, seed=int(rng.integers(SEEDS)))


@dataclass
class Rung:
    """So many `plays` of this `length`, or more if one comes near the bound.

    `below` are the leads of the rung before, and `waiting` those of them that have not yet been
    promoted, that is, played at this length. `taken` counts the steps.
    """

    judge: Judge
    arena: Arena
    length: int
    plays: int
    below: list[Lead]
    waiting: list[Lead]
    taken: int = 0

    def next_step(self, here: list[Lead], rng: np.random.Generator) -> Step | None:
        """The step to take, given the leads `here` on this rung. None ends the rung."""
        k, many, extra = self.taken, self.judge.statistical, self.taken >= self.plays
        if extra and (many or k >= NEAR_EFFORT * self.plays or _best(here, 0).scores[0] < NEAR):
            return None
        self.taken += 1
        move = MOVES[many][k % len(MOVES[many])]
        # The choice goes in turn to what heads for the bound, and to what is nearest now.
        view = (k + 1) % 2
        members = [lead for lead in here if lead.genes] or [x for x in self.below if x.genes]
        # The draws of a run that went over the bound may do worse on another sequence.
        ratio, seed = max((lead.worst for lead in here), default=(0, 0))
        unlucky = seed if self.judge.on_mean and ratio > 1 and view else None
        where = self.arena, self.length, rng
        if move == "promote" and self.waiting and not extra:
            # Only members of the family can be improved, so they get a share of the places.
            eligible = [lead for lead in self.waiting if lead.genes or k % 3 != 1]
            self.waiting.remove(parent := _best(eligible or self.waiting, view))
            return new_sequence(parent.genes or parent.opponent, *where, parent)
        if move == "repeat":
            lead = _best(here, view)
            return Step((redrawn(lead.trial, rng), None), repeats=lead)
        if members and (move == "mutate" or extra) and (self.below or k > self.plays // 3):
            lead = max(members, key=lambda lead: lead.worst) if unlucky else _best(members, view)
            assert lead.genes is not None
            shorter = lead if lead in self.below else lead.parent
            return new_sequence(lead.genes.mutated(rng), *where, shorter, unlucky)
        return new_sequence(Genes.random(rng), *where, seed=unlucky)

    def guesses(self, step: Step, here: list[Lead], rng: np.random.Generator) -> Iterator[Step]:
        """The steps after `step`, if no play changes the ranking of the leads `here`.

        On a rung without a lead, the first is taken to do as well as its parent.
        """
        if not here and step.parent:
            here = [lead := copy.copy(step.parent)]
            lead.first, lead.parent = replace(lead.first, trial=step.plan[0]), step.parent
        rung = replace(self, waiting=list(self.waiting))
        while here and (later := rung.next_step(here, rng)):
            yield later


def _best(leads: list[Lead], view: int) -> Lead:
    """The lead with the best score in this view. One with few runs gets the benefit of doubt."""
    return max(leads, key=lambda lead: lead.scores[view] * (1 + len(lead.ends) ** -0.5))
