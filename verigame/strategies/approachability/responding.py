"""Approachability from responses: for each y an x with ρ(x,y) in the target, and no projection."""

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
from verigame.numerics import Array, Real
from verigame.numerics.stage_game import StageGame, stage_game
from verigame.strategies.approachability.blackwell import Steering, listed, steering
from verigame.strategies.calibration.grids import Forecaster

Response: TypeAlias = Callable[[Array], Entries]


class NoResponse(InputError):
    """No response was found that puts the payoff against the mix `nature` in the target."""

    def __init__(self, nature: Array) -> None:
        super().__init__(nature)
        self.nature = nature

    def __str__(self) -> str:
        return (
            f"the response to Nature's mix {listed(self.nature)} misses the target; "
            "enlarge the target, or mend `response` if you gave one"
        )


class Responder(Protocol):
    def respond(self, y: Array, /) -> Array: ...


@compiled
@dataclass(frozen=True)
class _Deepest:
    """The x that maximises the least of the `slacks`, J x I x T, against y."""

    slacks: Array
    game: StageGame
    noise: Real

    def respond(self, y: Array) -> Array:
        table = self.game.payoffs
        for i in range(table.shape[0]):
            for t in range(table.shape[1]):
                table[i, t] = y[0] * self.slacks[0, i, t]
                for j in range(1, len(y)):
                    table[i, t] += y[j] * self.slacks[j, i, t]
        if self.game.solve() < -self.noise:
            raise NoResponse(y.copy())
        return self.game.x


@dataclass(frozen=True)
class _Given:
    """A user's response, which is held to the target."""

    response: Response
    target: Target
    setting: Setting

    def respond(self, y: Array) -> Array:
        x = Law(self.response(y.copy()), "the response")
        payoffs = vectors(self.setting, self.target)
        if len(x) != len(payoffs):
            raise InputError(f"the response has {len(x)} entries; give {len(payoffs)}")
        mix = self.setting.array(x.weights)
        noise = 0 if self.setting.exact else 1e-7 * abs(payoffs).max()
        if self.target.distance(mix @ (y @ payoffs)) > noise:
            raise NoResponse(y.copy())
        return mix


def responder(setting: Setting, target: Target, response: Response | None) -> Responder:
    if response is not None:
        return _Given(response, target, setting)
    require_target(target, Polyhedron)
    assert isinstance(target, Polyhedron)
    payoffs = vectors(setting, target)
    normals, offsets = setting.array(target.normals), setting.array(target.offsets)
    # Each slack is measured against the terms of its sum, so that rounding is alike in all.
    sizes = abs(normals) @ abs(payoffs).max(axis=(0, 1)) + abs(offsets)
    slacks = (offsets - payoffs @ normals.T) / np.where(sizes > 0, sizes, 1)
    noise = setting.number(0 if setting.exact else target.precision * sum(payoffs.shape))
    return _Deepest(
        slacks.swapaxes(0, 1).copy(),
        stage_game(setting.actions, len(offsets), setting.exact),
        noise,
    )


def _require_responses(target: Target, response: Response | None) -> None:
    require_target(target)
    if not target.convex:
        raise InputError("responses approach only a convex target; use Blackwell(target)")
    if not (callable(response) or (response is None and isinstance(target, Polyhedron))):
        raise InputError("give `response=lambda y: x`; only a Polyhedron can do without one")


@compiled
@dataclass(frozen=True)
class Tracking:
    """`lead` is the sum of the payoffs, less that of the aims, which all lie in the target."""

    steering: Steering
    responder: Responder
    lead: Array
    sampled: bool

    def mix(self) -> Array:
        for k in range(len(self.lead)):
            self.steering.direction[k] = self.lead[k]
        self.steering.solve(self.steering.centre)
        return self.steering.game.x

    def observe(self, action: int, outcome: int) -> None:
        payoffs, x, y = self.steering.payoffs, self.steering.game.x, self.steering.game.y
        response = self.responder.respond(y)
        for i in range(len(x)):
            weight = int(i == action) if self.sampled else x[i]
            for k in range(len(self.lead)):
                self.lead[k] += weight * payoffs[k, i, outcome]
                if response[i] != 0:
                    for j in range(len(y)):
                        self.lead[k] -= response[i] * y[j] * payoffs[k, i, j]


@dataclass(frozen=True)
class ResponseBased(Strategy[Outcome]):
    """Track a mean of points of a convex target (Bernstein and Shimkin, 2015).

    With λ the mean payoff less the mean aim, take a saddle point (x, y) of ⟨λ, ρ⟩, play x, and aim
    at ρ(response(y), y). On every path d(ρ̄_n) ≤ ‖λ_n‖ ≤ 2r/√n, if a ball of radius r holds the
    payoffs; with `sampled`, in mean square. A polyhedron finds its own responses.
    """

    target: Target
    response: Response | None = None
    sampled: bool = False

    def __post_init__(self) -> None:
        _require_responses(self.target, self.response)

    def state(self, setting: Setting) -> Tracking:
        parts = steering(setting, self.target), responder(setting, self.target, self.response)
        return Tracking(*parts, setting.zeros(self.target.dimension), bool(self.sampled))

    @property
    def guarantee(self) -> Approachability:
        return Approachability(self.target, _tracking_bound, sampled=self.sampled)


def _tracking_bound(n: int, setting: Setting) -> float:
    return 2 * radius(setting.known_game()) / math.sqrt(n)


@compiled
@dataclass(frozen=True)
class Answering:
    """Plays responses[l] with the probability that `forecaster` gives to forecast l."""

    forecaster: State[Outcome]
    responses: Array
    x: Array

    def mix(self) -> Array:
        forecasts = self.forecaster.mix()
        for i in range(len(self.x)):
            self.x[i] = forecasts[0] * self.responses[0, i]
            for l in range(1, len(forecasts)):
                self.x[i] += forecasts[l] * self.responses[l, i]
        return self.x

    def observe(self, action: int, outcome: Outcome) -> None:
        self.forecaster.observe(0, outcome)


@dataclass(frozen=True)
class CalibratedResponse(Strategy[Outcome]):
    """Forecast Nature's mix on a grid of L points, and play a response to it (section 5.3).

    On every path d(ρ̄_n) ≤ Λ√(δ² + √L ‖R̄_n⁺‖): ρ is Λ-Lipschitz in y, δ is the covering radius of
    the grid, and R̄_n is the forecaster's internal regret. So the Λδ-neighbourhood is approached.
    """

    target: Target
    divisions: int = 10
    response: Response | None = None

    def __post_init__(self) -> None:
        _require_responses(self.target, self.response)
        vars(self).update(divisions=whole(self.divisions, "divisions"))

    def state(self, setting: Setting) -> Answering:
        forecaster = _forecaster(setting.known_game().outcomes, self.divisions)
        respond = Kernel(_respond, responder(setting, self.target, self.response))
        responses = np.array([respond.call(y) for y in setting.array(forecaster.diagram.sites)])
        inner = forecaster.state(replace(setting, actions=len(responses), game=forecaster.game))
        return Answering(inner, responses, setting.zeros(setting.actions))

    @property
    def guarantee(self) -> Approachability:
        return Approachability(self.target, self._bound)

    def _bound(self, n: int, setting: Setting) -> float:
        game = setting.known_game()
        size, forecaster = game.outcomes, _forecaster(game.outcomes, self.divisions)
        covering = (size // 2) * (size - size // 2) / size / self.divisions**2
        regret = _regret_bound(size, self.divisions) / math.sqrt(n)
        return lipschitz(game) * math.sqrt(covering + math.sqrt(len(forecaster.diagram)) * regret)


def lipschitz(game: Game) -> float:
    """The least Λ with ‖ρ(x,y) − ρ(x,y')‖ ≤ Λ‖y − y'‖ on mixes. It is at most max_i ‖ρ(i,·)‖."""
    if "_lipschitz" not in vars(game):  # The bound asks for it at every stage.
        rows = game.payoffs.floats.reshape(game.actions, game.outcomes, -1)
        centred = rows - rows.mean(axis=1, keepdims=True)
        vars(game)["_lipschitz"] = np.linalg.norm(centred, 2, axis=(1, 2)).max()
    return float(vars(game)["_lipschitz"])


_forecaster = cache(Forecaster.on_grid)


@cache
def _regret_bound(outcomes: int, divisions: int) -> float:
    forecaster = _forecaster(outcomes, divisions)
    return forecaster.guarantee.bound(1, Setting.of(forecaster.game))


def _respond(responder: Responder, y: Array) -> Array:
    return responder.respond(y).copy()
