"""The betting tests of a bound in expectation or with `delta`.

The runs of the search choose which sequences to test. A test uses only fresh runs, in the order of
their seeds, so that this choice cannot raise its false-alarm level.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from verigame.checking.betting import evidence, growth
from verigame.checking.counterexamples import Counterexample
from verigame.checking.judging import START_COST, Judge, Ruling, marks
from verigame.checking.leads import Disaster, Lead
from verigame.checking.trials import SEEDS, Plan, Trial
from verigame.model.numbers import Floats

NOMINEES, DISASTERS = 6, 2
"""Each round tests at most so many sequences as they are, and pursues so many rare disasters."""
PATIENCE, PATIENT_RUNS = 20, 160
"""A test may cost as much as so many of the longest runs, or else play so many runs."""
FEWEST_RUNS, LOOK_GROWTH = 4, 1.15
"""A test first looks after so many runs, and then each time that their number has grown so much."""
AHEAD = 0.3
"""A test goes on at any cost once its best stake has this share of the log wealth that refutes."""
HINT, SUSPECT = 1.5, 3
"""The mean's excess over the bound, in standard errors, at which a test goes on although it cannot
expect to win, and at which it leaves a doubt. Neither refutes anything."""


@dataclass
class Bettor:
    """Runs rounds of tests, each at the false-alarm `level`, and hands any failure to `note`."""

    judge: Judge
    rng: np.random.Generator
    stages: int
    level: float
    note: Callable[[Counterexample | None], None]
    tests: int = 0
    suspects: list[str] = field(default_factory=list)

    def most_runs(self, stages: int) -> int:
        return max(PATIENCE * self.stages // (stages + START_COST), PATIENT_RUNS)

    def round(self, leads: list[Lead], last: bool) -> None:
        """Test the leads on which a bet would have gained most.

        Before the `last` round it tests only where it expects to win soon, since a longer play may
        win for less. The worst run that led here counts twice in that hope, so that a few good runs
        do not clear a learner that fails in a minority of them.
        """
        nominees = [(*lead.nominate(), lead) for lead in leads if lead.multiples]
        nominees = [each for each in nominees if each[0] > 0 and not each[-1].cleared]
        end = self.judge.stages + PATIENCE * self.stages // 4
        for _, stage, seen, lead in sorted(nominees, key=lambda each: -each[0])[:NOMINEES]:
            most = self.most_runs(stage) // (1 if last else 4)
            if not last and (self.judge.stages > end or not self._can_win(seen, 0, most)):
                continue
            for fresh in self._looks(trial := lead.trial.until(stage)):
                hope = np.concatenate([seen, [seen.max()], fresh])
                lead.cleared = bool(hope.mean() <= 1)
                patient = last and not lead.cleared and len(fresh) < PATIENT_RUNS
                if not self._goes_on(trial, fresh, hope, most - len(fresh), last, patient):
                    break

    def pursue(self, leads: list[Lead], length: int) -> None:
        """Test the sequences of the worst single runs again, in plays of this greater `length`.

        Only the runs that start as badly are played to the end. The others count as the best
        possible, which keeps the test valid, and they cost little.
        """
        found = [each for lead in leads if (each := lead.disaster(length))]
        found = [each for each in found if each.multiples.mean() > 1]
        for disaster in sorted(found, key=lambda each: -each.multiples.mean())[:DISASTERS]:
            end, last = self.judge.stages + PATIENCE * self.stages, length == self.stages
            for fresh in self._looks(disaster.trial, disaster):
                # The forecast stands until a few runs have shown where such a start leads.
                early = np.count_nonzero(fresh) < FEWEST_RUNS - 1
                hope = np.concatenate([disaster.multiples if early else [], fresh])
                cost = disaster.stage + length * np.count_nonzero(hope) / len(hope)
                left = int((end - self.judge.stages) / cost)
                patient = (early and len(fresh) < PATIENT_RUNS) or (last and fresh.mean() > 1)
                if not self._goes_on(disaster.trial, fresh, hope, left, last, patient):
                    break

    def _looks(self, trial: Trial, screen: Disaster | None = None) -> Iterator[Floats]:
        """Play fresh runs and test them. At each look, yield their multiples at the last stage."""
        self.tests += 1
        trial = replace(trial, seed=int(self.rng.integers(SEEDS // 2)))
        runs: dict[int, Ruling] = {}
        ends: list[Floats | list[int]] = []
        look = FEWEST_RUNS
        start = trial.until(screen.stage) if screen else trial
        for seed in count(trial.seed + 1):
            upcoming = ((replace(start, seed=later), None) for later in count(seed + 1))
            ruling: Ruling | None = self._play(replace(start, seed=seed), upcoming)
            if screen and ruling:
                bad = ruling.measure[-1] > screen.cut
                ruling = self._play(replace(trial, seed=seed)) if bad else None
            if ruling:
                runs[seed - trial.seed] = ruling = ruling.at(marks(ruling))
            ends.append(self.judge.multiples(ruling.at(np.array([-1]))) if ruling else [0])
            if len(ends) >= look or (screen and ruling):
                look = math.ceil(LOOK_GROWTH * len(ends))
                self.note(self.judge.test(trial, runs, len(ends), self.level))
                table = np.array(ends, float)
                yield table[:, table.mean(axis=0).argmax()]

    def _play(self, trial: Trial, upcoming: Iterable[Plan] | None = None) -> Ruling:
        self.note((ruling := self.judge.play(trial, None, upcoming)).failure)
        return ruling

    def _can_win(self, multiples: Floats, wealth: float, runs: int) -> bool:
        return bool(wealth + runs * growth(multiples) >= self.judge.threshold(self.level))

    def _goes_on(
        self, trial: Trial, fresh: Floats, hope: Floats, left: int, last: bool, anyway: bool = False
    ) -> bool:
        """Whether to play more of the runs `left`. A `last` test that stops may leave a doubt."""
        excess = fresh.mean() - 1
        error = fresh.std(ddof=1) / math.sqrt(len(fresh)) if len(fresh) > 1 else math.inf
        if len(fresh) * growth(fresh) >= AHEAD * self.judge.threshold(self.level):
            return True
        anyway = anyway or (last and excess > HINT * error)
        if left > 0 and (anyway or self._can_win(hope, float(evidence(fresh, 1)), left)):
            return True
        if last and excess > SUSPECT * error:
            self.suspects.append(trial.label)
        return False
