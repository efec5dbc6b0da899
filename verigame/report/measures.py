"""What pictures and tables read from simulated play: its measures, and the labels of its cases."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from verigame.errors import InputError
from verigame.model.games import Game
from verigame.model.numbers import Floats
from verigame.play.bandit import BanditRun, BanditTree
from verigame.play.runs import Run
from verigame.play.self_play import SelfPlay
from verigame.report.sweeps import Sweep

Played: TypeAlias = Run | BanditRun | SelfPlay

REGRETS = ["external_regret", "internal_regret", "swap_regret"]


def names_in(game: Game, target: object) -> list[str]:
    """The measures of runs of this game, starting with the one to draw by default."""
    return ["distance"] * (target is not None) + REGRETS * game.scalar + ["payoff"]


def names_of(played: Played) -> list[str]:
    """The measures of these runs, starting with the one to draw by default."""
    if isinstance(played, BanditTree):
        raise InputError("the paths of a tree are not equally likely; give what `play` returns")
    if isinstance(played, BanditRun):
        return ["pseudo_regret", "gain"]
    if isinstance(played, SelfPlay):
        gaps = ["duality_gap"] * played.game.constant_sum + ["hannan_gap", "correlated_gap"]
        return [*gaps, *REGRETS, "payoff"]
    return names_in(played.game, played.target)


def require_measure(name: str, known: list[str]) -> None:
    if name not in known:
        raise InputError(f"the measure is {name!r}; in this game give {' or '.join(known)}")


def values_of(played: Played, name: str, total: bool) -> Floats:
    """A measure as runs x checkpoints, with a last axis if it has players or coordinates.

    A `total` is the average multiplied by the number of stages.
    """
    require_measure(name, names_of(played))
    if isinstance(played, SelfPlay):
        if total and played.weighting:
            raise InputError("weighted averages have no total; leave out total= or weighting=")
        name = "payoffs" if name == "payoff" else name
    values: Floats = getattr(played, name)
    return values * played.stages.reshape(-1, *[1] * (values.ndim - 2)) if total else values


def cases(result: object) -> tuple[tuple[str, ...], Mapping[tuple[Any, ...], object]]:
    """The names of what tells the cases of a sweep or a dict apart, and each case by their values.

    Any other result is a single case, with no such name.
    """
    if isinstance(result, Sweep):
        return result.parameters, result.runs
    if not isinstance(result, Mapping):
        return (), {(): result}
    if not result:
        raise InputError('the dict is empty; give results by their labels, as in {"Hedge": run}')
    return ("label",), {(label,): case for label, case in result.items()}
