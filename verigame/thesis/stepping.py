"""Play a strategy for a check: compiled, on long runs, or one stage at a time."""

import re
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import numpy as np

import verigame as vg
from verigame.claims import Example, Sample, compiled_play, meets_conditions
from verigame.model.numbers import Floats, Integers
from verigame.numerics import Array
from verigame.strategies.calibration.forecasting import Forecasting


def holds_compiled(
    t: Example,
    strategy: vg.Strategy[Any],
    game: vg.Game,
    stages: int = 60,
    watch: Callable[[Any], object] | None = None,
) -> vg.History:
    """Require that a compiled play meets the conditions of `strategy` and, unless the strategy is
    sampled, its bound."""
    history, guarantee = compiled_play(t, strategy, game, stages, watch), strategy.guarantee
    meets_conditions(t, strategy, history)
    if not guarantee.sampled:
        bounds = [guarantee.bound(n, history.setting) for n in history.stages.tolist()]
        t.at_most(guarantee.measure(history), bounds, guarantee.rounding(history).max())
    return history


def jolted_play(
    t: Example,
    strategy: vg.Strategy[Any],
    game: vg.Game,
    stages: int,
    fields: str,
    jolt: Callable[[Any, np.random.Generator], object],
) -> tuple[vg.History, SimpleNamespace, SimpleNamespace]:
    """A compiled play, and these `fields` of the state before and after each stage.

    After one stage in eight, `jolt` overwrites the state's sums. A condition on each stage must
    hold whatever they are, and a short play would not reach the hard ones. The field "inner.gap"
    is returned as `gap`, and "inner.gap:u" as `u`, with the stages along the first axis.
    """
    rng = np.random.default_rng(t.integer(0, 2**32))
    readers = {re.findall(r"\w+", f)[-1]: attrgetter(f.split(":")[0]) for f in fields.split()}

    def read(state: Any) -> list[Array]:
        return [np.array(reader(state)) for reader in readers.values()]

    def watch(state: Any) -> None:
        after.append(read(state))
        if rng.random() < 1 / 8:
            jolt(state, rng)
        before.append(read(state))

    def stacked(records: list[list[Array]]) -> SimpleNamespace:
        columns = map(np.array, zip(*records, strict=True))
        return SimpleNamespace(**dict(zip(readers, columns, strict=True)))

    before, after = [read(strategy.state(vg.Setting.of(game, stages)))], list[list[Array]]()
    history = compiled_play(t, strategy, game, stages, watch)
    return history, stacked(before[:-1]), stacked(after)


def vanishes(t: Example, errors: Array, tolerance: float = 1e-9) -> None:
    """Every entry of `errors` is 0 up to rounding. On a whole play this is faster than `equal`."""
    t.at_most(abs(errors).max(initial=0), 0, tolerance)


def long_errors(t: Sample, forecaster: Forecasting, stages: Integers) -> Iterator[Floats]:
    """Yield the calibration errors f(l)(s̄(l) − μ(l)), with the axes `stages` x sites x states:
    first against a random law, and then against Oakes's adversary."""
    law = t.rng.integers(1, 100, forecaster.diagram.dimension).astype(object) * Fraction(1)
    for nature in vg.Iid(law / law.sum()), forecaster.oakes:
        options: Any = {"stages": int(stages[-1]), "checkpoints": stages.tolist(), "seed": t.seed}
        joint = vg.simulate(forecaster.game, forecaster, nature, **options).joint[0]
        yield joint - joint.sum(axis=2, keepdims=True) * forecaster.forecasts


class Player:
    """A strategy in `game`, in exact arithmetic unless `exact` is False."""

    def __init__(
        self,
        strategy: vg.Strategy[Any],
        game: vg.Game,
        horizon: int | None = None,
        exact: bool = True,
    ) -> None:
        self.game, self.setting = game, vg.Setting.of(game, horizon, exact=exact)
        self.state: Any = strategy.state(self.setting)
        self.channel = strategy.feedback.channel(self.setting)
        self.payoffs = self.setting.array(game.vectors).swapaxes(0, 1)

    def mix(self) -> Array:
        return np.array(self.state.mix())

    def observe(self, column: int, action: int = 0) -> None:
        """End the stage. Only a sampled strategy reads the `action`."""
        self.state.observe(action, self.channel.send(action, column, self.payoffs[column], 0.0))

    def means(self, columns: Iterable[int]) -> Array:
        """Play against `columns`, and return the mean of the mixed payoffs after each stage."""
        total, means = 0, []
        for n, column in enumerate(map(int, columns), 1):
            total = total + self.mix() @ self.payoffs[column]
            self.observe(column)
            means.append(total / n)
        return np.array(means)

    def mixes(self, moves: Iterable[tuple[int, int]]) -> Array:
        """Play these (action, column) pairs, and return the mix of each stage."""
        mixes = []
        for action, column in moves:
            mixes.append(self.mix())
            self.observe(column, action)
        return np.array(mixes)
