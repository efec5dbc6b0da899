"""The evidence that a learner fails: readable, saved as JSON, and replayed without a search."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from verigame.checking.trials import Noise, Trial
from verigame.errors import InputError, whole
from verigame.guarantees.guarantee import Guarantee
from verigame.learners.protocols import Maker
from verigame.model.games import Game
from verigame.model.numbers import Floats, Rationals
from verigame.printing import Printable, in_full
from verigame.writing import write_whole

if TYPE_CHECKING:
    from verigame.checking.check import CheckReport

FORMAT = "verigame-counterexample"
LATER_KEYS = ("delay", "noise", "since")
"""A file with any of these, or `finished`, has version 2: a reader must not ignore them."""


class Verdict(StrEnum):
    """Testing refutes or fails to refute. It never proves.

    >>> report = vg.check(vg.Hedge(), vg.ExternalRegret(lambda n, setting: 0), stages=9)
    >>> report.verdict is Verdict.BROKEN
    True
    """

    INVALID = "invalid"
    BROKEN = "bound-broken"
    DIFFERS = "differs"
    INCONCLUSIVE = "inconclusive"
    NOT_REFUTED = "not-refuted"


@dataclass(frozen=True, eq=False)
class Counterexample(Printable):
    """A trial that ends at the stage where the learner fails.

    `reason` is the inequality `left` ≤ `right` that is false there, or the invalid act. For a bound
    in expectation, `left` is a mean over `runs` seeds, which a test rejects at level `level`.
    With `delta` it is the share of them that exceed the bound. `mixes` are those of the last
    stages played, in the worst of the runs. If only some runs were played to the end, `finished`
    numbers them, and the others count as the best possible.

    `trial` holds Nature's sequence and the seed, and `verdict` says what kind of failure this is.

    >>> report = vg.check(vg.Hedge(), vg.ExternalRegret(lambda n, setting: 0), stages=9)
    >>> report.counterexample.stage, report.counterexample.left
    (1, 0.5)
    """

    verdict: Verdict
    reason: str
    trial: Trial
    mixes: Floats
    left: float | None = None
    right: float | None = None
    runs: int = 1
    level: float | None = None
    finished: tuple[int, ...] = ()

    @property
    def stage(self) -> int:
        return len(self.trial)

    @property
    def payoffs(self) -> Floats:
        """Nature's payoff vectors, a row a stage."""
        return self.trial.payoffs()

    def replay(self, make: Maker[Any], guarantee: Guarantee[Any]) -> Counterexample | None:
        """Play the same trial again. None means that this learner keeps this guarantee on it."""
        from verigame.checking.comparing import judge_of

        return judge_of(make, guarantee).replay(self)

    def check(self, make: Maker[Any], guarantee: Guarantee[Any]) -> CheckReport:
        """The verdict of a replay, for a regression test.

        Where `replay` gives None, this is still inconclusive if the trial cannot show the saved
        kind of failure under this `guarantee`.
        """
        from verigame.checking.check import replayed

        return replayed(self, make, guarantee, "the counterexample")

    def __str__(self) -> str:
        trial = self.trial
        lines = [f"At stage {self.stage:,}, with {trial.actions} actions ({trial.label}):"]
        if self.left is None or self.right is None:
            lines.append(f"  {self.reason}")
        else:
            digits = 6 if abs(self.left - self.right) > 1e-5 * abs(self.left) else 15
            sides = f"{self.left:.{digits}g} > {self.right:.{digits}g}"
            lines.append(f"  {self.reason} fails: {sides}")
        if self.level is not None:
            lines.append(f"  (the mean of {self.runs} runs; false-alarm level {self.level:.1g})")
        if self.finished:
            others = self.runs - len(self.finished)
            lines.append(f"  ({others} of them started well, and count as the best possible)")
        if 0 < trial.since < self.stage:
            lines.append(f"  (on stages {trial.since + 1:,} to {self.stage:,})")
        if trial.delay:
            lines.append(f"  (the feedback comes {trial.delay:,} stages late)")
        if trial.noise:
            lines.append(f"  ({trial.noise})")
        first = self.stage - len(self.mixes) + 1
        table = [
            ("stage", "mix", "column" if trial.game else "means" if trial.noise else "payoffs")
        ]
        table += [("…", "", "")] * (first > 1)
        for n, x in enumerate(self.mixes, first):
            j = trial.outcomes[n - 1]
            played = trial.game.columns[j] if trial.game else vector(trial.columns[j])
            table.append((f"{n:,}", "—" if np.isnan(x).any() else vector(x), played))
        widths = [max(len(row[k]) for row in table) for k in (0, 1)]
        lines += [f"  {n:>{widths[0]}}  {x:<{widths[1]}}  {u}".rstrip() for n, x, u in table]
        return "\n".join(lines)

    def as_json(self) -> dict[str, Any]:
        trial, game = self.trial, self.trial.game
        used, outcomes = np.unique(trial.outcomes, return_inverse=True)
        nature: dict[str, Any] = {"columns": trial.columns[used].tolist()}
        if game:
            outcomes = trial.outcomes
            tables = {"payoffs": game.payoffs, "signals": game.signals}
            exact = {k: in_full(_texts, v) for k, v in tables.items() if v is not None}
            names = {key: getattr(game, key) for key in ("rows", "columns", "signal_names")}
            nature = {"game": exact | names}
        later = {key: value for key in LATER_KEYS if (value := getattr(trial, key))}
        later |= {"noise": trial.noise._asdict()} if trial.noise else {}
        later |= {"finished": list(self.finished)} if self.finished else {}
        return {
            "format": FORMAT,
            "version": 2 if later else 1,
            **later,
            **{key: getattr(self, key) for key in ("verdict", "reason", "stage", "runs", "level")},
            **{key: _finite(getattr(self, key)) for key in ("left", "right")},
            **{key: getattr(trial, key) for key in ("name", "payoff_range", "horizon", "seed")},
            "mixes": [[_finite(p) for p in x] for x in self.mixes.tolist()],
            **nature,
            "outcomes": outcomes.tolist(),
        }

    def save(self, path: str | Path) -> None:
        write_whole(path, json.dumps(self.as_json()) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> Counterexample:
        try:
            saved = json.loads(Path(path).read_bytes())
            if saved["format"] != FORMAT or saved["version"] not in (1, 2):
                raise ValueError(f"it is not version 1 or 2 of {FORMAT}")
            game = Game(**saved["game"]) if "game" in saved else None
            table = game.payoffs if game else Rationals(saved["columns"], "columns", [2])
            columns = table.floats.swapaxes(0, 1).copy() if game else table.floats
            outcomes = np.array([whole(j, "an outcome", 0) for j in saved["outcomes"]], np.int64)
            if outcomes.max() >= len(columns):
                raise ValueError(f"an outcome is {outcomes.max()}, which is not a column")
            low, high = map(float, saved["payoff_range"])
            numbers = saved["horizon"], whole(saved["seed"], "seed", 0)
            trial = Trial(str(saved["name"]), columns, outcomes, (low, high), *numbers, game)
            delay, since = (whole(saved.get(key, 0), key, 0) for key in ("delay", "since"))
            trial = replace(trial, delay=delay, since=since, noise=_noise(saved.get("noise")))
            trial.setting()
            left, right = (None if saved[k] is None else float(saved[k]) for k in ("left", "right"))
            level = None if saved["level"] is None else false_alarm_level(saved["level"])
            mixes = np.array(saved["mixes"], float).reshape(-1, trial.actions)[-len(trial) :]
            verdict, runs = Verdict(saved["verdict"]), whole(saved["runs"], "runs")
            finished = tuple(sorted({whole(run, "a run") for run in saved.get("finished", ())}))
            if max(finished, default=0) > runs:
                raise ValueError(f"run {max(finished)} is finished, but there are only {runs}")
            reason = str(saved["reason"])
            return cls(verdict, reason, trial, mixes, left, right, runs, level, finished)
        except KeyError as error:
            raise InputError(f"{path} is not a counterexample: it lacks {error}") from None
        except (OSError, ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"{path} cannot be read as a counterexample: {error}") from None


def _noise(saved: Any) -> Noise | None:
    if saved is None:
        return None
    law, size = saved["law"], float(saved["size"])
    if not 0 <= size <= {"bernoulli": 1, "uniform": 1, "gaussian": 1e300}.get(law, -1):
        raise ValueError(f"the noise is {saved!r}")
    return Noise(law, size)


def _texts(table: Rationals) -> object:
    return table.exact.astype(str).tolist()


def vector(values: Floats) -> str:
    return f"({', '.join([f'{v:.4g}' for v in values[:8]] + ['…'] * (len(values) > 8))})"


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def false_alarm_level(level: object) -> float:
    if not (isinstance(level, float) and 0 < level < 1):
        raise InputError(f"level is {level!r}; give a probability between 0 and 1")
    return level
