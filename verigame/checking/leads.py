"""What the search knows about one of Nature's sequences, from the runs played on it so far."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from verigame.checking.adversaries import Opponent
from verigame.checking.betting import growth
from verigame.checking.families import BASE, Genes
from verigame.checking.judging import Judge, Ruling
from verigame.checking.trials import Trial
from verigame.model.numbers import Floats, Integers

GRID = 60
"""A test may be cut at so many stages of a sequence, and at the worst stage of its first run."""
TIE_BREAK = 1e-3
"""The weight of plain regret in a margin. It steers the search where a measure is flat."""
OUTLIER, NEAR = 2, 0.3
"""A run is a disaster if its measure is OUTLIER times the median, and NEAR times the bound."""


@dataclass(frozen=True)
class Disaster:
    """A long `trial` on which a minority of runs may do very badly, with the `multiples` foreseen.

    Such a run shows itself at `stage`, by a measure above `cut`.
    """

    trial: Trial
    stage: int
    cut: float
    multiples: Floats


@dataclass(eq=False)
class Lead:
    """A sequence and its runs. All of this only steers the search, and refutes nothing.

    A run's `margins` are its measure / bound late in the run, and that ratio extrapolated to
    `horizon`. Its `multiples` are what a bet would have won at the stages of the `grid`. The
    `parent` is the shorter sequence that this one grew from. `worst` holds the largest ratio of a
    run, and that run's seed.
    """

    judge: Judge
    opponent: Opponent
    genes: Genes | None
    first: Ruling
    horizon: int
    parent: "Lead | None" = None
    margins: list[tuple[float, float]] = field(default_factory=list)
    multiples: list[Floats] = field(default_factory=list)
    ends: list[float] = field(default_factory=list)
    runs: list[Ruling] = field(default_factory=list)
    cleared: bool = False
    worst: tuple[float, int] = (-math.inf, 0)
    grid: Integers = field(init=False)
    scores: Floats = field(init=False)

    def __post_init__(self) -> None:
        stages = self.first.stages
        places = np.searchsorted(stages, np.geomspace(1, stages[-1], GRID).round())
        self.grid = np.union1d(places, [self.first.ratios.argmax()])
        if self.parent:  # One run says little of a mean, so the parent's runs count too.
            self.margins += [tuple(self.parent.scores)] * min(len(self.parent.ends) // 2, 3)
        self.add(self.first)

    @property
    def trial(self) -> Trial:
        return self.first.trial

    def add(self, run: Ruling) -> None:
        now, rise = _peak(run)
        if self.parent and not self.judge.statistical:
            # A learner tuned to the horizon climbs within each play, yet no higher in a longer one.
            steps = math.log(len(run.trial) / len(self.parent.trial), 4)
            rise = min(rise, min(now / max(self.parent.scores[0], 1e-9), 3**steps) ** (1 / steps))
        later = now * np.clip(rise, 0.5, 3) ** math.log(self.horizon / len(run.trial), 4)
        self.margins.append((now + TIE_BREAK * run.regret, later + TIE_BREAK * run.regret))
        self.worst = max(self.worst, (self.margins[-1][0], run.trial.seed))
        self.ends.append(float(run.ratios[-1]))
        self.scores = self.judge.summary(np.array(self.margins))
        if self.judge.statistical:
            self.runs.append(run.at(self.grid))
            self.multiples.append(self.judge.multiples(self.runs[-1]))

    def nominate(self) -> tuple[float, int, Floats]:
        """A rank, the stage at which a bet gains most for its cost, and the multiples seen there.

        The rank is 0 if no bet would have gained. A gain that one lost bet would undo counts less.
        """
        seen = np.array(self.multiples)
        if seen.mean(axis=0).max() <= 1:
            return 0, 0, seen
        stages = np.resize(self.first.stages[self.grid], seen.shape[1])
        gains = growth(np.vstack([seen, 0 * seen[:1]])) + growth(seen) / 20
        k = int((ranks := gains / np.sqrt(stages + BASE)).argmax())
        return float(ranks[k]), int(stages[k]), seen[:, k]

    def disaster(self, length: int) -> Disaster | None:
        """The sequence extended to `length`, if its worst run is far worse than the median."""
        if not self.judge.on_mean or len(self.runs) < 3:
            return None
        worst = max(self.runs, key=lambda run: run.measure[-1])
        usual = np.median([run.measure for run in self.runs], axis=0)
        apart = worst.measure > OUTLIER * abs(usual)
        now, rise = _peak(worst)
        if not apart[-1] or now < NEAR:
            return None
        # Runs are screened at the first stage from which the worst stays apart from the median,
        # but not in the first quarter.
        stays = np.logical_and.accumulate(apart[::-1])[::-1]
        k = int((stays & (worst.stages >= len(self.trial) // 4)).argmax())
        multiples = np.zeros(len(self.runs))
        multiples[0] = now * min(rise, 4) ** math.log(length / len(self.trial), 4)
        # Random arms keep their last means. Any other sequence repeats its last quarter.
        past = self.trial.outcomes
        tail = np.resize(past[-1 if self.trial.noise else -len(past) // 4 :], length - len(past))
        trial = replace(self.trial, outcomes=np.concatenate([past, tail]), horizon=length)
        cut = float(worst.measure[k] + usual[k]) / 2
        return Disaster(trial, int(worst.stages[k]), cut, multiples)


def _peak(run: Ruling) -> tuple[float, float]:
    """The peak ratio in the last half of the run, and its rise since a quarter of that length."""
    n, ratios = run.stages[-1], np.nan_to_num(run.ratios, posinf=1e9, neginf=0)
    early, late = (
        ratios[(n // (2 * k) < run.stages) & (run.stages <= n // k)].max(initial=0) for k in (4, 1)
    )
    return float(late), float(late / max(early, 1e-9))
