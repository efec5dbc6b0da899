"""Approachability by reduction: to an auxiliary game, or to any learner without regret."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

from verigame.compiler.kernels import compiled
from verigame.errors import InputError
from verigame.guarantees.approachability import Approachability, ConstraintExcess
from verigame.learners.feedback import PAYOFFS, Outcome, Payoffs, feedback_of
from verigame.learners.protocols import Maker, State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy, state
from verigame.model.auxiliary import excesses
from verigame.model.games import Game
from verigame.model.targets import Polyhedron, Target, require_target
from verigame.numerics import Array, Real, scaled
from verigame.numerics.matrices import add_weighted_rows
from verigame.strategies.approachability.blackwell import (
    Blackwell,
    BlackwellState,
    ProjectedGame,
    projected_game,
)
from verigame.strategies.regret.reductions import bounds_every_path


@dataclass(frozen=True)
class Reduced(Strategy[Outcome]):
    """In any game of the same shape, play what `Blackwell(goal)` plays in the auxiliary `game`.

    `verigame.model.auxiliary` makes such pairs: `Reduced(*epigraph(game))` has no external regret
    (Proposition 5.1), and `Reduced(*excesses(game, target))` approaches a polyhedron through an
    orthant. The guarantee and `sampled` are those of `Blackwell`, in the auxiliary game.

    >>> strategy = Reduced(*excesses(vg.Game([[0, 1], [-1, 0]]), vg.Point(0)))
    >>> strategy.guarantee.target
    Orthant(2)
    """

    game: Game
    goal: Target
    sampled: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.game, Game):
            raise InputError(f"game is a {type(self.game).__name__}; give a Game")
        require_target(self.goal)

    def state(self, setting: Setting) -> BlackwellState:
        played, own = setting.known_game().payoffs.shape[:2], self.game.payoffs.shape[:2]
        if played != own:
            raise InputError(f"the game has shape {played}; give {own}, as the auxiliary game has")
        return Blackwell(self.goal, self.sampled).state(replace(setting, game=self.game))

    @property
    def guarantee(self) -> Approachability:
        return replace(Blackwell(self.goal, self.sampled).guarantee, game=self.game)


@compiled
@dataclass(frozen=True)
class FromLearnerState:
    """`projected` is the game of excesses, in the direction of the learner's weights.

    The weights are multiplied by `scale`, because `ProjectedGame` allows for rounding as if the
    direction were in the units of the payoffs.
    """

    learner: State[Payoffs]
    projected: ProjectedGame
    origin: Array
    excess: Array
    scale: Real

    def mix(self) -> Array:
        scaled(self.learner.mix(), self.scale, self.projected.direction)
        return self.projected.separating_mix(self.origin)

    def observe(self, action: int, outcome: int) -> None:
        projected = self.projected
        scaled(projected.centre, 1, self.excess)
        add_weighted_rows(self.excess, projected.game.x, projected.payoffs[..., outcome].T, 1)
        # No constraint is drawn, so the one of most weight is passed as the learner's action.
        self.learner.observe(int(projected.direction.argmax()), self.excess)


@dataclass(frozen=True)
class FromLearner(Strategy[Outcome]):
    """Approach the polyhedron `target` with any learner (Abernethy, Bartlett and Hazan, 2011).

    `learner` picks a law q on the constraints, and its payoffs are their excesses ⟨a_t, ρ⟩ − b_t.
    The player keeps the mean excess under q at most 0 against every column. So on every path the
    largest mean excess is at most the learner's external regret, which for `Hedge` and T
    constraints is O(√(ln T/n)). No projection is needed. If `NotABSet` is raised, its point and
    direction are in the space of excesses.

    >>> game, strategy = vg.Game([[0, 1], [-1, 0]]), FromLearner(vg.Point(0), vg.Hedge())
    >>> print(vg.simulate(game, strategy, vg.Fixed([0, 1, 1]), stages=100).distance[0, -1] < 0.1)
    True
    """

    target: Polyhedron
    learner: Maker[Payoffs]

    def __post_init__(self) -> None:
        require_target(self.target, Polyhedron)
        if feedback_of(self.learner, PAYOFFS) != PAYOFFS or getattr(self.learner, "sampled", False):
            raise InputError("the learner must see all payoffs and not be sampled, as Hedge() does")

    def state(self, setting: Setting) -> FromLearnerState:
        game, orthant, inner = _on_constraints(setting.known_game(), self.target)
        projected = projected_game(replace(setting, game=game), orthant)
        inner = replace(inner, horizon=setting.horizon, rng=setting.rng, exact=setting.exact)
        origin, excess = setting.zeros(2, inner.actions)
        scale = projected.reach or inner.span
        return FromLearnerState(state(self.learner, inner), projected, origin, excess, scale)

    @property
    def guarantee(self) -> ConstraintExcess:
        if not (isinstance(self.learner, Strategy) and bounds_every_path(self.learner)):
            raise InputError(
                "the learner has no external regret bound on every path; give ConstraintExcess(...)"
            )
        regret = self.learner.guarantee
        settings: dict[tuple[int, int | None], tuple[Game, Setting]] = {}

        def bound(n: int, setting: Setting) -> float:
            game = setting.known_game()
            if (key := (id(game), setting.horizon)) not in settings:  # Hashing a game is slow.
                _, _, inner = _on_constraints(game, self.target)
                settings[key] = game, replace(inner, horizon=setting.horizon)
            return max(regret.average_bound(n, settings[key][1]), 0)

        return ConstraintExcess(bound, target=self.target)


@lru_cache(4)
def _on_constraints(game: Game, target: Polyhedron) -> tuple[Game, Polyhedron, Setting]:
    """The game of excesses, its orthant, and the setting of a learner on the constraints."""
    auxiliary, orthant = excesses(game, target)
    return auxiliary, orthant, Setting(orthant.dimension, None, Setting.of(auxiliary).payoff_range)
