"""Approachability by reduction: to an auxiliary game, or to any learner without regret."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.errors import InputError
from verigame.guarantees.approachability import Approachability, mean_payoff
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History
from verigame.guarantees.regret import ExternalRegret
from verigame.learners.feedback import PAYOFFS, Outcome, Payoffs, feedback_of
from verigame.learners.protocols import Maker, State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy, state
from verigame.model.auxiliary import excesses
from verigame.model.games import Game
from verigame.model.targets import Polyhedron, Target, require_target
from verigame.numerics import Array, Real
from verigame.strategies.approachability.blackwell import Approaching, Blackwell, Steering, steering


@dataclass(frozen=True)
class Reduced(Strategy[Outcome]):
    """Play any game as Blackwell would play `game`, on the same actions, to approach `goal`.

    `verigame.model.auxiliary` makes such pairs: `Reduced(*epigraph(game))` has no external regret
    (Proposition 5.1), and `Reduced(*excesses(game, target))` approaches a polyhedron through an
    orthant. The guarantee is Blackwell's, in the auxiliary game.
    """

    game: Game
    goal: Target
    sampled: bool = False

    def __post_init__(self) -> None:
        require_target(self.goal)

    def state(self, setting: Setting) -> Approaching:
        played, own = setting.known_game().payoffs.shape[:2], self.game.payoffs.shape[:2]
        if played != own:
            raise InputError(f"the game has shape {played}; give {own}, as the auxiliary game has")
        return Blackwell(self.goal, self.sampled).state(replace(setting, game=self.game))

    @property
    def guarantee(self) -> Approachability:
        return replace(Blackwell(self.goal, self.sampled).guarantee, game=self.game)


@dataclass(frozen=True)
class Violation(Guarantee[Outcome]):
    """max_t (⟨a_t, ρ̄_n⟩ − b_t) ≤ bound, for the constraints ⟨a_t, z⟩ ≤ b_t of `target`."""

    target: Polyhedron = field(kw_only=True)

    name = "largest excess over a constraint"

    def measure(self, history: History) -> Array:
        normals, offsets = map(history.setting.array, (self.target.normals, self.target.offsets))
        return np.asarray(np.maximum((mean_payoff(history) @ normals.T - offsets).max(axis=1), 0))

    def rounding(self, history: History) -> Array:
        return np.asarray(history.rounding * abs(self.target.normals.floats).sum(axis=1).max())


@compiled
@dataclass(frozen=True)
class Dual:
    """`learner` weighs the constraints, and is paid their `excess` under the reply to it."""

    learner: State[Payoffs]
    steering: Steering
    origin: Array
    excess: Array
    scale: Real

    def mix(self) -> Array:
        weights = self.learner.mix()
        for t in range(len(self.excess)):
            self.steering.direction[t] = weights[t] * self.scale
        return self.steering.steer(self.origin)

    def observe(self, action: int, outcome: int) -> None:
        steering, heaviest = self.steering, 0
        for t in range(len(self.excess)):
            self.excess[t] = steering.centre[t]
            for i in range(len(steering.game.x)):
                self.excess[t] += steering.game.x[i] * steering.payoffs[t, i, outcome]
            if steering.direction[t] > steering.direction[heaviest]:
                heaviest = t
        self.learner.observe(heaviest, self.excess)


@dataclass(frozen=True)
class FromLearner(Strategy[Outcome]):
    """Approach a polyhedron with any online linear learner (Abernethy, Bartlett and Hazan, 2011).

    `learner` picks a law q on the constraints; the player keeps Σ q_t (⟨a_t, ρ⟩ − b_t) ≤ 0 against
    every column, and pays the learner each excess. So on every path the largest mean excess is at
    most the learner's external regret: with `Hedge` it grows as √(ln T) for T constraints. Nothing
    is projected. `NotABSet` gives its witness in the space of excesses.
    """

    target: Polyhedron
    learner: Maker[Payoffs]

    def __post_init__(self) -> None:
        require_target(self.target, Polyhedron)
        if feedback_of(self.learner, PAYOFFS) != PAYOFFS or getattr(self.learner, "sampled", False):
            raise InputError("the learner must see all payoffs and not be sampled, as Hedge() does")

    def state(self, setting: Setting) -> Dual:
        game, orthant, inner = _dual(setting.known_game(), self.target)
        steer = steering(replace(setting, game=game), orthant)
        inner = replace(inner, horizon=setting.horizon, rng=setting.rng, exact=setting.exact)
        origin, excess = setting.zeros(2, inner.actions)
        return Dual(state(self.learner, inner), steer, origin, excess, steer.reach or inner.span)

    @property
    def guarantee(self) -> Violation:
        regret = getattr(self.learner, "guarantee", None)
        if not isinstance(regret, ExternalRegret):
            raise InputError("the learner promises no external regret; give Violation(bound, ...)")
        settings: dict[tuple[int, int | None], tuple[Game, Setting]] = {}

        def bound(n: int, setting: Setting) -> float:
            game = setting.known_game()
            if (key := (id(game), setting.horizon)) not in settings:  # Hashing a game is slow.
                settings[key] = game, replace(_dual(game, self.target)[2], horizon=setting.horizon)
            return max(regret.bound(n, settings[key][1]), 0)

        return Violation(bound, target=self.target)


@lru_cache(4)
def _dual(game: Game, target: Polyhedron) -> tuple[Game, Polyhedron, Setting]:
    """The game of excesses, its orthant, and the setting of a learner on the constraints."""
    auxiliary, orthant = excesses(game, target)
    return auxiliary, orthant, Setting(orthant.dimension, None, Setting.of(auxiliary).payoff_range)
