"""The search that `check` runs: short games, a library of adversaries, and then a climb.

The climb searches a family of adversaries on ever longer plays. Each length is called a rung.
"""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from verigame.checking.adversaries import Arena, Opponent, cycle
from verigame.checking.counterexamples import Counterexample
from verigame.checking.families import BASE, Genes
from verigame.checking.judging import Judge
from verigame.checking.leads import Lead
from verigame.checking.means import DISASTERS, NOMINEES, Bettor
from verigame.checking.power import Power
from verigame.checking.rungs import NEAR, Rung, Step, new_sequence, redrawn
from verigame.checking.trials import SEEDS, SIDE_BY_SIDE

SIDE_BY_SIDE_STAGES = 8
"""Two learners that share state show it within a few stages."""
WIDE_STAGES = 40
"""On many actions each adversary plays only this long, since such stages are slow to judge."""
ENDURANCE = (1, 1, 2, 4)
"""`stages` is divided by these to give the lengths of the long runs of `Arena.endurance`."""
RUNG = 5
"""The plays on each rung of the climb are at most this many times longer than on the last."""
RUNG_STAGES, RUNG_PLAYS = (24_000, 200_000), (10, 30)
"""A rung gets so many stages, or the cost of so many of the longest plays if that is less: for a
bound on every path, and for a bound on many runs."""


class _Refuted(Exception):
    """Ends the search."""


@dataclass
class Search:
    """One search, and what it has found so far. `tried` describes it for the report."""

    judge: Judge
    arena: Arena
    rng: np.random.Generator
    stages: int
    level: float
    own: Sequence[Opponent] = ()
    climbs: bool = True
    failure: Counterexample | None = None
    closest: float | None = None
    doubts: bool = False
    tried: list[str] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)

    def __post_init__(self) -> None:
        steps = math.ceil(math.log(max(self.stages / BASE, 1), RUNG))
        lengths = (int(float(f"{n:.2g}")) for n in np.geomspace(BASE, self.stages, steps + 1)[:-1])
        self.rungs = [*(n for n in lengths if n < self.stages), self.stages]
        self.rungs = self.rungs if self.climbs else sorted({self.rungs[0], self.stages})
        level = self.level / ((NOMINEES + DISASTERS) * len(self.rungs))
        self.bettor = Bettor(self.judge, self.rng, self.stages, level, self.note)

    def rung_stages(self) -> int:
        many = self.judge.statistical
        return min(RUNG_STAGES[many], RUNG_PLAYS[many] * self.stages)

    def planned(self) -> int:
        """About how many stages a search that finds nothing plays."""
        library = 20 * len(self.arena.sizes) * self.rungs[0]
        climb = sum(max(self.rung_stages(), n) for n in self.rungs) * self.climbs
        return library + climb + (3 + len(self.own)) * self.stages

    def run(self, examples: int) -> None:
        with suppress(_Refuted):
            library = list(self.arena.library(self.rng))
            pair = replace(library[0], name=SIDE_BY_SIDE, pattern=cycle)
            self.take(Step(self.arena.plan(pair, min(self.stages, SIDE_BY_SIDE_STAGES), self.rng)))
            self.play_short_games(examples)
            long_runs = self.long_runs()
            if self.judge.lookahead:
                self.judge.lookahead.reserve(step.plan for step in long_runs)
            self.play_library([*self.own, *library])
            self.climb(long_runs)
            if self.judge.statistical:
                tests = f"{self.bettor.tests} betting tests on fresh seeds, with false-alarm level"
                self.tried.append(
                    f"{tests} {self.level:g} in all"
                    if self.bettor.tests
                    else "no sequence did badly enough over its runs to call for a betting test"
                )
            for label in self.bettor.suspects[:1]:
                self.doubt(f"the mean seems above the bound ({label}); raise stages")
            self.tried.append(self.judge.effort())
            if not self.failure:
                self.conclude()
        if self.failure:
            self.failure = self.judge.shrink(self.failure, self.arena.sizes, self.stages)

    def take(self, step: Step, upcoming: Iterable[Step] = ()) -> None:
        """Play a step, and keep what it shows. `upcoming` guesses at the next steps."""
        ruling = self.judge.play(*step.plan, (later.plan for later in upcoming))
        self.note(ruling.failure)
        if step.plan[1] and self.judge.statistical:
            # An adaptive adversary's sequence may suit only the draws that it met.
            ruling = self.judge.play(redrawn(ruling.trial, self.rng))
            self.note(ruling.failure)
        if step.repeats:
            step.repeats.add(ruling)
        elif step.opponent:
            lead = Lead(self.judge, step.opponent, step.genes, ruling, self.stages, step.parent)
            self.leads.append(lead)

    def foreseen(self, steps: Callable[[np.random.Generator], Iterable[Step]]) -> Iterator[Step]:
        """The `steps` as they will be drawn, found on a copy of the generator."""
        rng = copy.deepcopy(self.rng)
        for step in steps(rng):
            yield step
            if step.plan[1] and self.judge.statistical:
                redrawn(step.plan[0], rng)

    def follow(self, sources: Sequence[Opponent | Genes], stages: int) -> None:
        """Play a new sequence from each of the `sources`."""

        def steps(first: int, rng: np.random.Generator) -> Iterator[Step]:
            return (new_sequence(each, self.arena, stages, rng) for each in sources[first:])

        for k, step in enumerate(steps(0, self.rng)):
            self.take(step, self.foreseen(partial(steps, k + 1)))

    def note(self, failure: Counterexample | None) -> None:
        """Record a failure. One that only departs from the algorithm may let the search go on."""
        if failure and self.judge.settles(failure):
            self.failure = failure
            raise _Refuted
        self.failure = self.failure or failure

    def doubt(self, reason: str) -> None:
        self.doubts = True
        self.tried.append(reason)

    def play_short_games(self, examples: int) -> None:
        if examples and not self.arena.arms:
            from verigame.checking.short_games import failing_short_game

            seed = int(self.rng.integers(SEEDS))
            self.note(failing_short_game(self.judge, self.arena, self.stages, examples, seed))
            self.tried.append(f"{examples} short games from Hypothesis")

    def play_library(self, library: list[Opponent]) -> None:
        self.follow(library, self.rungs[0])
        sizes = ", ".join(map(str, self.arena.sizes))
        self.tried.append(
            f"{len(library)} adversaries for {self.rungs[0]:,} stages, on {sizes} actions"
        )
        if wide := self.arena.wide:
            for opponent in replace(self.arena, sizes=(wide,)).library(self.rng):
                plan = self.arena.plan(opponent, min(self.stages, WIDE_STAGES), self.rng)
                self.note(self.judge.play(*plan).failure)
            self.tried[-1] += f", and briefly on {wide}"

    def climb(self, long_runs: list[Step]) -> None:
        """Search the family on ever longer plays, starting each rung from the best of the last."""
        below: list[Lead] = []
        for rung, length in enumerate(self.rungs):
            first, plays = len(self.leads) if rung else 0, self.judge.trials
            last = length == self.stages
            # The sweep varies when the payoffs change, which fixed means never do.
            timed = not self.arena.arms or self.arena.arms.switches
            if timed and self.climbs and not rung:
                self.follow(list(Genes.sweep()), length)
            promising = not (last and below) or self.judge.statistical or any(map(_rising, below))
            if self.climbs and promising:
                self.explore(length, below, first)
            below = self.leads[first:]
            if last and rung:
                self.follow(self.own, self.stages)
                for step in () if self.failure else long_runs:
                    self.take(step)
            if plays := self.judge.trials - plays:
                more = f"{plays:,} more {'play' if plays == 1 else 'plays'}"
                self.tried.append(f"a search in {more}, of up to {length:,} stages")
            self.bettor.round(self.leads if last else below, last)
            if not last:
                self.bettor.pursue(self.leads, self.rungs[rung + 1])

    def explore(self, length: int, below: list[Lead], first: int) -> None:
        """One rung. Its leads start at index `first`, and `below` are those of the rung before."""
        plays = max(self.rung_stages() // length, 1 + self.judge.statistical)
        rung = Rung(self.judge, self.arena, length, plays, below, waiting=list(below))
        while step := rung.next_step(self.leads[first:], self.rng):
            self.take(step, self.foreseen(partial(rung.guesses, step, self.leads[first:])))

    def long_runs(self) -> list[Step]:
        """The runs that expose an overflow, an underflow or a slip late in the play.

        They draw from a generator of their own, so that workers can play them during the climb.
        """
        rng = self.rng.spawn(1)[0]
        opponents = zip(self.arena.endurance(rng), ENDURANCE, strict=False)
        return [
            new_sequence(opponent, self.arena, max(self.stages // share, self.rungs[0]), rng)
            for opponent, share in opponents
            if len(self.rungs) > 1
        ]

    def conclude(self) -> None:
        """Say how near the learner came to the bound, and whether any play could have broken it."""
        enough = min(max(len(lead.ends) for lead in self.leads), 4)
        ends = {
            lead: float(self.judge.summary(np.array(lead.ends)))
            for lead in self.leads
            if len(lead.ends) >= enough
        }
        nearest = max(ends, key=lambda lead: ends[lead])
        trial, runs = nearest.trial, len(nearest.ends)
        finding = self.judge.power(self.bettor.most_runs(1), self.bettor.level)
        if finding is None:
            self.closest = ends[nearest]
            self.tried.append(
                f"{self.judge.name} reached {self.closest:.0%} of the bound at stage "
                f"{len(trial):,}{f' over {runs} runs' * (runs > 1)}, with {trial.actions} actions "
                f"({trial.label})"
            )
            plays = [lead.first for lead in self.leads]
            finding = Power(self.judge, plays, self.bettor.most_runs, self.bettor.level).assess()
        if finding:
            self.tried.append(finding.reason)
            self.doubts |= not finding.passes


def _rising(lead: Lead) -> bool:
    """Whether a longer play of this sequence might break a bound on every path."""
    now, later = lead.scores
    return bool(later > max(NEAR, 1.05 * now) or later > 1)
