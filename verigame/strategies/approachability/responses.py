"""Approachability from responses: for each y an x with ρ(x,y) in the target, and no projection."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol, TypeAlias

import numpy as np

from verigame.compiler.kernels import Kernel, compiled
from verigame.errors import InputError, whole
from verigame.guarantees.approachability import Approachability, radius, vectors
from verigame.learners.feedback import Outcome
from verigame.learners.protocols import State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.model.laws import Law
from verigame.model.numbers import Entries
from verigame.model.targets import Polyhedron, Target, require_target
from verigame.numerics import Array, Real, add_scaled, fill, scaled
from verigame.numerics.matrices import add_weighted_rows
from verigame.numerics.stage_game import StageGame, stage_game
from verigame.strategies.approachability.blackwell import (
    ProjectedGame,
    format_vector,
    projected_game,
)
from verigame.strategies.calibration.grids import Forecaster

Response: TypeAlias = Callable[[Array], Entries]

RESPONSE_TOLERANCE = 1e-7
"""A user's response, often from a solver, may miss by this share of the largest payoff."""


class NoResponse(InputError):
    """No response was found that puts the payoff against the mix `nature` in the target."""

    def __init__(self, nature: Array) -> None:
        super().__init__(nature)
        self.nature = nature

    def __str__(self) -> str:
        return (
            f"the response to Nature's mix {format_vector(self.nature)} misses the target; "
            "enlarge the target, or mend `response` if you gave one"
        )


class Responder(Protocol):
    def respond(self, y: Array, /) -> Array: ...


@compiled
@dataclass(frozen=True)
class _PolyhedronResponder:
    """The response that maximises the least slack of a polyhedron. `slacks` is I x J x T."""

    slacks: Array
    game: StageGame
    noise: Real

    def respond(self, y: Array) -> Array:
        for i in range(len(self.slacks)):
            add_weighted_rows(fill(self.game.payoffs[i], 0), y, self.slacks[i], 1)
        if self.game.solve() < -self.noise:
            raise NoResponse(y.copy())
        return self.game.x


@dataclass(frozen=True)
class _UserResponder:
    """A user's response function. Each answer is checked to put the payoff in the target."""

    response: Response
    target: Target
    setting: Setting

    def respond(self, y: Array) -> Array:
        x = Law(self.response(y.copy()), "the response")
        payoffs = vectors(self.setting, self.target)
        if len(x) != len(payoffs):
            raise InputError(f"the response has {len(x)} entries; give {len(payoffs)}")
        mix = self.setting.array(x.weights)
        noise = 0 if self.setting.exact else RESPONSE_TOLERANCE * abs(payoffs).max()
        if self.target.distance(mix @ (y @ payoffs)) > noise:
            raise NoResponse(y.copy())
        return mix


def responder(setting: Setting, target: Target, response: Response | None) -> Responder:
    """The user's `response` with its answers checked, or else the responses of a polyhedron."""
    if response is not None:
        return _UserResponder(response, target, setting)
    assert isinstance(target, Polyhedron)
    payoffs = vectors(setting, target)
    normals, offsets = setting.array(target.normals), setting.array(target.offsets)
    # Dividing each slack by the size of the terms in its sum gives all the same rounding error.
    sizes = abs(normals) @ abs(payoffs).max(axis=(0, 1)) + abs(offsets)
    slacks = (offsets - payoffs @ normals.T) / np.where(sizes > 0, sizes, 1)
    noise = setting.number(0 if setting.exact else target.precision * sum(payoffs.shape))
    solver = stage_game(setting.actions, len(offsets), setting.exact)
    return _PolyhedronResponder(slacks, solver, noise)


def _require_responses(target: Target, response: Response | None) -> None:
    require_target(target)
    if not target.convex:
        raise InputError("responses approach only a convex target; use Blackwell(target)")
    if not (callable(response) or (response is None and isinstance(target, Polyhedron))):
        raise InputError("give `response=lambda y: x`; only a Polyhedron can do without one")


@compiled
@dataclass(frozen=True)
class ResponseBasedState:
    """`gap` is nλ: the sum of the payoffs, less the sum of the points aimed at."""

    projected: ProjectedGame
    responder: Responder
    gap: Array
    sampled: bool

    def mix(self) -> Array:
        scaled(self.gap, 1, self.projected.direction)
        self.projected.solve(self.projected.centre)
        return self.projected.game.x

    def observe(self, action: int, outcome: int) -> None:
        payoffs, x, y = self.projected.payoffs, self.projected.game.x, self.projected.game.y
        response = self.responder.respond(y)
        for i in range(len(x)):
            add_scaled(self.gap, payoffs[:, i, outcome], int(i == action) if self.sampled else x[i])
            if response[i] != 0:
                add_weighted_rows(self.gap, y, payoffs[:, i].T, -response[i])


@dataclass(frozen=True)
class ResponseBased(Strategy[Outcome]):
    """Approach the convex `target` by tracking a mean of its points (Bernstein and Shimkin, 2015).

    `response(y)` must give a mix x with ρ(x,y) in the target. For a polyhedron it is optional.
    Each stage aims at a point of the target, and λ is the mean payoff less the mean of those
    points. Take a saddle point (x, y) of ⟨λ, ρ⟩, play x, and aim at ρ(`response(y)`, y). On every
    path d(ρ̄_n) ≤ ‖λ_n‖ ≤ 2r/√n, if a ball of radius r holds the payoffs. With `sampled`, the bound
    holds in mean square.

    >>> game, strategy = vg.Game([[0, 1], [-1, 0]]), ResponseBased(vg.Point(0), lambda y: y)
    >>> print(vg.simulate(game, strategy, vg.Fixed([0, 1, 1]), stages=100).distance[0, -1] <= 0.2)
    True
    """

    target: Target
    response: Response | None = None
    sampled: bool = False

    def __post_init__(self) -> None:
        _require_responses(self.target, self.response)

    def state(self, setting: Setting) -> ResponseBasedState:
        projected, gap = projected_game(setting, self.target), setting.zeros(self.target.dimension)
        responses = responder(setting, self.target, self.response)
        return ResponseBasedState(projected, responses, gap, bool(self.sampled))

    @property
    def guarantee(self) -> Approachability:
        return Approachability(self.target, self._bound, sampled=self.sampled)

    def _bound(self, n: int, setting: Setting) -> float:
        return 2 * radius(setting.known_game()) / math.sqrt(n)


@compiled
@dataclass(frozen=True)
class CalibratedResponseState:
    """Plays responses[l] with the probability that `forecaster` gives to forecast l."""

    forecaster: State[Outcome]
    responses: Array
    x: Array

    def mix(self) -> Array:
        return add_weighted_rows(fill(self.x, 0), self.forecaster.mix(), self.responses, 1)

    def observe(self, action: int, outcome: Outcome) -> None:
        self.forecaster.observe(0, outcome)


@dataclass(frozen=True)
class CalibratedResponse(Strategy[Outcome]):
    """Forecast Nature's mix on a grid of L points, and play a response to it (section 5.3).

    On every path d(ρ̄_n) ≤ Λ√(δ² + √L ‖R̄_n⁺‖): ρ is Λ-Lipschitz in y, δ is the covering radius of
    the grid, and R̄_n is the forecaster's internal regret. So the Λδ-neighbourhood is approached.
    The grid has the step 1/`divisions`. `target` and `response` are as in `ResponseBased`.

    >>> CalibratedResponse(vg.Point(0), 2).start(vg.Setting.of(vg.Game([[0, 1], [-1, 0]]))).mix()
    array([0.5, 0.5])
    """

    target: Target
    divisions: int = 10
    response: Response | None = None

    def __post_init__(self) -> None:
        _require_responses(self.target, self.response)
        vars(self).update(divisions=whole(self.divisions, "divisions"))

    def state(self, setting: Setting) -> CalibratedResponseState:
        forecaster = _forecaster(setting.known_game().outcomes, self.divisions)
        respond = Kernel(_respond, responder(setting, self.target, self.response))
        responses = np.array([respond.call(y) for y in setting.array(forecaster.diagram.sites)])
        inner = forecaster.state(replace(setting, actions=len(responses), game=forecaster.game))
        return CalibratedResponseState(inner, responses, setting.zeros(setting.actions))

    @property
    def guarantee(self) -> Approachability:
        return Approachability(self.target, self._bound)

    def _bound(self, n: int, setting: Setting) -> float:
        game = setting.known_game()
        covering, regret = _forecast_errors(game.outcomes, self.divisions)
        return lipschitz(game) * math.sqrt(covering + regret / math.sqrt(n))


def lipschitz(game: Game) -> float:
    """The least Λ with ‖ρ(x,y) − ρ(x,y')‖ ≤ Λ‖y − y'‖ on mixes. It is at most max_i ‖ρ(i,·)‖."""
    if "_lipschitz" not in vars(game):  # The bound asks for it at every stage.
        rows = game.payoffs.floats.reshape(game.actions, game.outcomes, -1)
        centred = rows - rows.mean(axis=1, keepdims=True)
        vars(game)["_lipschitz"] = np.linalg.norm(centred, 2, axis=(1, 2)).max()
    return float(vars(game)["_lipschitz"])


_forecaster = cache(Forecaster.on_grid)


@cache
def _forecast_errors(outcomes: int, divisions: int) -> tuple[float, float]:
    """δ², and the constant c of √L ‖R̄_n⁺‖ ≤ c/√n."""
    forecaster, half = _forecaster(outcomes, divisions), outcomes // 2
    regret = forecaster.guarantee.average_bound(1, Setting.of(forecaster.game))
    covering = half * (outcomes - half) / outcomes / divisions**2
    return covering, math.sqrt(len(forecaster.diagram)) * regret


def _respond(responder: Responder, y: Array) -> Array:
    return responder.respond(y).copy()
