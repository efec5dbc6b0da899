"""The shipped strategy with the best guarantee for a game."""

from __future__ import annotations

from typing import Any, cast

from verigame.analysis.signals.comparisons import class_of
from verigame.analysis.signals.flags import Flags
from verigame.analysis.solution import solve
from verigame.errors import InputError, LimitError, require_positive
from verigame.learners.feedback import PAYOFFS, REWARD
from verigame.learners.strategy import Strategy
from verigame.model.catalog import Loaded, problem_of
from verigame.model.games import Game
from verigame.model.numbers import Rationals
from verigame.model.targets import Polyhedron, Target, require_dimension, require_target
from verigame.strategies.approachability.blackwell import Blackwell
from verigame.strategies.approachability.constrained import Constrained
from verigame.strategies.bandits.tsallis import TsallisINF
from verigame.strategies.regret.adaptive_hedge import AdaHedge
from verigame.strategies.signals.blackwell import SignalBlackwell
from verigame.strategies.signals.decoding import FromSignals, decoded
from verigame.strategies.signals.laguerre import Laguerre
from verigame.strategies.signals.neighbourhood_watch import NeighbourhoodWatch


def strategy_for(
    game: Loaded, target: Target | None = None, *, time_limit: float | None = 60
) -> Strategy[Any]:
    """The shipped strategy with the best rate in `game`, against any Nature.

    It is the first of these that applies.

    - With a reward loaded with the game: `Constrained`, or with signals `SignalBlackwell` on the
      target cut at the best reward that `solve` certifies.
    - With a `target`, by default the one loaded with the game: `Blackwell`, or with signals
      `SignalBlackwell`. A target that cannot be approached raises an error in play.
    - Without signals: `AdaHedge`.
    - In a trivial game: `NeighbourhoodWatch`, which keeps to the best row.
    - If the signal determines all payoffs: `FromSignals(AdaHedge())`.
    - If it determines the player's own payoff: `FromSignals(TsallisINF())`.
    - If all rows see the same random signal, and its law determines Nature's: `Laguerre`, which
      then has the rate n^(−1/2) without exploring.
    - In any other easy game: `NeighbourhoodWatch`.
    - In a hard or hopeless game: `Laguerre`. In a hopeless one, its regret is measured against V,
      the most that a player who knows the flag can secure.

    It raises `LimitError` if the class or the reward takes over `time_limit` seconds to find.

    >>> for name in "matching-pennies", "apple-tasting", "label-efficient", "convex-game":
    ...     print(type(strategy_for(vg.load(name))).__name__)
    AdaHedge
    NeighbourhoodWatch
    Laguerre
    SignalBlackwell
    """
    require_positive(time_limit=time_limit)
    problem = problem_of(game)
    game, target = problem.game, problem.target if target is None else target
    if target is not None:
        require_target(target)
        require_dimension(game, target)
        if game.signals is None and problem.reward is None:
            return Blackwell(target)
        require_target(target, Polyhedron)
        return _within(game, cast(Polyhedron, target), problem.reward, time_limit)
    if not game.scalar:
        raise InputError("the payoffs are vectors, so no row is best; give a target to approach")
    if game.signals is None:
        return AdaHedge()
    if (game.payoffs.exact == game.payoffs.exact.max(axis=0)).all(axis=1).any():
        return NeighbourhoodWatch(time_limit)
    if decoded(game, PAYOFFS) is not None:
        return FromSignals(AdaHedge())
    if decoded(game, REWARD) is not None:
        return FromSignals(TsallisINF())
    shared = (game.signals.exact == game.signals.exact[:1]).all() and Flags(game).revealing
    if shared or class_of(game, time_limit).name in ("hard", "hopeless"):
        return Laguerre(time_limit=time_limit)
    return NeighbourhoodWatch(time_limit)


def _within(
    game: Game, target: Polyhedron, reward: Rationals | None, time_limit: float | None
) -> Strategy[Any]:
    """The strategy for a polyhedron, in a game that has signals or a reward."""
    if reward is None:
        return SignalBlackwell(target)
    if game.signals is None:
        return Constrained(target, reward)
    solution = solve(game, target, reward=reward, time_limit=time_limit)
    if "best_reward" in solution.undecided:
        raise LimitError(f"the best reward takes over {time_limit:g} s; raise time_limit")
    return SignalBlackwell(solution.best_reward.target if solution.best_reward else target)
