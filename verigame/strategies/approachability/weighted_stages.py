"""Blackwell's strategy when stages do not count alike: durations, and activations (section 2.3)."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from verigame.errors import InputError
from verigame.guarantees.approachability import Approachability, allowance, radius, separation
from verigame.guarantees.history import History, Inequality
from verigame.learners.feedback import Outcome
from verigame.learners.protocols import State
from verigame.learners.setting import Setting
from verigame.model.auxiliary import positive_table
from verigame.model.numbers import Entries, Floats, Number, Rationals, rational
from verigame.model.targets import Polyhedron
from verigame.numerics import Array
from verigame.play.runs import Run
from verigame.strategies.approachability.blackwell import BlackwellState, BlackwellVariant


@dataclass
class WeightedStagesState:
    """The state of `Activated`, and of `Timed` with a function: stage n counts for `pace(n)`."""

    inner: BlackwellState
    pace: Callable[[int], Array]
    stage: int = 1

    def mix(self) -> Array:
        self.inner.pace[:] = self.pace(self.stage)
        return self.inner.mix()

    def observe(self, action: int, outcome: Outcome) -> None:
        self.inner.observe(action, outcome)
        self.stage += 1


@dataclass(frozen=True)
class _WeightedStages(BlackwellVariant):
    """A variant whose mean weighs stage n by `_pace(n)`, or each pair of actions by `_table`."""

    def state(self, setting: Setting) -> State[Outcome]:
        inner = self.inner.state(setting, table := self._table(setting))
        return WeightedStagesState(inner, partial(self._pace, setting)) if table is None else inner

    @property
    def guarantee(self) -> Approachability:
        return replace(super().guarantee, average=self._average)

    @abstractmethod
    def _pace(self, setting: Setting, n: int) -> Array:
        """The weight of stage n: one for each coordinate, or a single one for all."""

    def _table(self, setting: Setting) -> Array | None:
        return None

    def _means(self, history: History) -> tuple[Array, Array]:
        """The means after 0, 1, … stages, and the share of each stage in the mean that follows it.

        A coordinate that has not counted yet has no mean, and is put inside the target.
        """
        setting, target, weights = history.setting, self.inner.target, history.weights
        if (table := self._table(setting)) is None:
            paces = np.array([self._pace(setting, n + 1) for n in range(len(history))])
        else:
            weights, paces = weights * table.T[history.outcomes], setting.zeros(1, 1) + 1
        payoffs = history.payoffs.reshape(*weights.shape, -1)
        sums = np.cumsum((weights[..., None] * payoffs).sum(axis=1) * paces, axis=0)
        times = weights.sum(axis=1, keepdims=True) * paces
        elapsed = np.cumsum(times, axis=0)
        inside, counted = target.project(setting.zeros(1, target.dimension)), elapsed > 0
        elapsed = np.where(counted, elapsed, 1)
        return np.concatenate([inside, np.where(counted, sums / elapsed, inside)]), times / elapsed

    def _average(self, history: History) -> Array:
        return history.at(self._means(history)[0][1:])

    def _condition(self, history: History) -> Inequality:
        means, shares = self._means(history)
        shares = np.where(np.cumsum(shares, axis=0) > shares, shares, 0 * shares)
        largest = shares.max(axis=1, keepdims=True)
        weights = history.at(shares / np.where(largest > 0, largest, 1))
        table = self._table(history.setting)
        return separation(self.inner.target, history, history.at(means[:-1]), weights, table)


@dataclass(frozen=True)
class Timed(_WeightedStages):
    """Bring Σ τ_m ρ_m / Σ τ_m to the target of `inner`, when stage m lasts τ_m > 0.

    `durations` is a function of the stage, or an I x J table. If a ball of radius r holds the
    payoffs, the distance is at most 2r√(Σ τ_m²)/Σ τ_m on every path. For a table that is at most
    2r√(κ/n), with κ = max τ/min τ, and the target must be a B-set of the payoffs per unit of time.
    If `inner` is sampled, the bounds hold in mean square, and that of a table becomes 4rκ/√n.

    >>> game, strategy = vg.Game([[1], [-1]]), Timed(vg.Blackwell(vg.Point(0)), [[1], [9]])
    >>> print(strategy.distance(vg.simulate(game, strategy, vg.Fixed([0]), stages=99))[0, -1] < 0.1)
    True
    """

    durations: Callable[[int], Number] | Entries

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(_sums=[(0.0, 0.0)])  # Entry n is Σ τ_m and √(Σ τ_m²) over n stages.
        if not callable(self.durations):
            table = Rationals(self.durations, "durations", [2])
            exact = positive_table(table, "durations", table.shape)
            vars(self).update(durations=table, _ratio=float(exact.max() / exact.min()))

    def distance(self, run: Run) -> Floats:
        """The distance from the payoff per unit of time to the target, as runs x checkpoints.

        The `durations` must be a table.
        """
        if (table := self._table(Setting.of(run.game))) is None:
            raise InputError("a run keeps no order of stages; give the durations as a table")
        shares = run.joint * table
        shares /= shares.sum(axis=(2, 3), keepdims=True)
        return self.inner.target.distance(np.tensordot(shares, run.game.vectors.astype(float)))

    def _pace(self, setting: Setting, n: int) -> Array:
        length = self.durations(n) if callable(self.durations) else 1
        if (exact := rational(length, f"durations({n})")) <= 0:
            raise InputError(f"durations({n}) is {length}; give a number above 0")
        return setting.zeros(1) + setting.number(exact)

    def _table(self, setting: Setting) -> Array | None:
        if callable(self.durations):
            return None
        shape = setting.known_game().payoffs.shape[:2]
        return setting.array(positive_table(self.durations, "durations", shape))

    def _bound(self, n: int, setting: Setting) -> float:
        diameter = 2 * radius(setting.known_game())
        if ratio := vars(self).get("_ratio"):
            return diameter * (2 * ratio if self.sampled else math.sqrt(ratio)) / math.sqrt(n)
        sums = vars(self)["_sums"]
        while len(sums) <= n:
            length = float(self._pace(setting, len(sums))[0])
            sums.append((sums[-1][0] + length, math.hypot(sums[-1][1], length)))
        return float(diameter * sums[n][1] / sums[n][0])


@dataclass(frozen=True)
class Activated(_WeightedStages):
    """Approach the box of `inner` when stage n counts only in the coordinates `active(n)`.

    Each coordinate is averaged over its own stages, and enters Blackwell's condition with the
    weight a = (active now)/(stages active so far) (Theorem 2.15). With f the mean less its
    projection, ‖f_n‖² + 2 Σ_{m<n} ⟨a f_m, f_m⟩ ≤ (π²/6) Σ_k Δ_k² on every path, where Δ_k is the
    range of coordinate k. There is no rate, since a coordinate may be active ever more rarely.

    >>> strategy = Activated(vg.Blackwell(vg.Orthant(2)), lambda n: [True, n % 2 == 0])
    >>> strategy.start(vg.Setting.of(vg.Game([[[1, -1]], [[-1, 1]]]))).mix()
    array([0.5, 0.5])
    """

    active: Callable[[int], Entries]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.inner.target, Polyhedron) and self.inner.target.sides):
            raise InputError("activations need a product of intervals; give a Box or an Orthant")
        if not callable(self.active):
            raise InputError(f"active is {self.active!r}; give `lambda n: [True, False, ...]`")

    @property
    def guarantee(self) -> Approachability:
        return replace(super().guarantee, sharper=() if self.sampled else (self._energy,))

    def _bound(self, n: int, setting: Setting) -> float:
        """√(Σ_k Δ_k²): no mean is further than that from a box that can be approached."""
        return float(np.linalg.norm(np.ptp(setting.known_game().payoffs.floats, axis=(0, 1))))

    def _pace(self, setting: Setting, n: int) -> Array:
        flags, size = np.array(self.active(n), object), self.inner.target.dimension
        if flags.shape != (size,) or not all(flag in (0, 1) for flag in flags):
            raise InputError(f"active({n}) is {flags.tolist()}; give {size} booleans")
        return np.asarray(setting.zeros(size) + flags.astype(int))

    def _energy(self, history: History) -> Inequality:
        (means, shares), target = self._means(history), self.inner.target
        squares = (means - target.project(means)) ** 2
        now = squares[1:].sum(axis=1)
        energy = history.at(now + 2 * np.cumsum((shares * squares[:-1]).sum(axis=1)))
        most = math.pi**2 / 6 * self._bound(1, history.setting) ** 2
        rounding = 4 * history.stages * allowance(history, target, history.at(now))
        return Inequality("‖f‖² + 2Σ⟨a f, f⟩ ≤ (π²/6) Σ Δ²", energy, most, rounding)
