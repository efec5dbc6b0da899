"""The user's own adversaries, which are validated so that they cannot refute a true bound."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pickle import PicklingError
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from verigame.checking.adversaries import Arena, Opponent, Pattern
from verigame.checking.trials import Rule
from verigame.errors import InputError
from verigame.learners.feedback import index
from verigame.learners.setting import Setting
from verigame.model.numbers import Floats, Integers, Rationals

Adversary: TypeAlias = ArrayLike | Callable[[int, Floats, Setting], ArrayLike]
"""Nature's moves, which repeat when they run out, or a function `(stage, mix, setting)` that
returns one move."""


def opponents(given: Sequence[Adversary], arena: Arena, any_size: bool) -> Iterator[Opponent]:
    """A move is a column's index in a game, the means of random arms, and else a payoff vector.

    With `any_size`, a table may have another number of actions than the arena's.
    """
    if not isinstance(given, list | tuple):
        raise InputError(f"adversaries is {given!r}; give a list of tables or functions")
    for number, adversary in enumerate(given, 1):
        name = str(getattr(adversary, "__name__", "<")).partition("<")[0]
        name = name or f"number {number} in your list"
        if callable(adversary):
            if arena.arms:
                raise InputError("random arms cannot react to the learner; give a table of means")
            for size in arena.sizes:
                menu = arena.menu if arena.game else arena.columns(np.zeros((1, size)))
                yield Opponent(name, _asking(adversary, arena, size), menu)
        elif arena.game:
            moves = [_move(j, arena, 0) for j in np.ravel(np.array(adversary, object))]
            yield Opponent(name, _repeating(np.array(moves or [_move((), arena, 0)])), arena.menu)
        else:
            table = np.atleast_2d(Rationals(np.array(adversary, object), name, [1, 2]).floats)
            size = table.shape[1] if any_size or table.shape[1] in arena.sizes else arena.sizes[0]
            menu, order = np.unique([_move(row, arena, size) for row in table], False, True, axis=0)
            if not arena.arms:
                yield Opponent(name, _repeating(order), menu)
            elif np.count_nonzero(np.diff(order)) > arena.arms.switches:
                raise InputError(f"{name} changes the means too often; raise switches")
            else:
                yield Opponent(name, _staying(order), menu, arena.arms.noise(0))


def _repeating(moves: Integers) -> Pattern:
    return lambda menu, n, rng: np.resize(moves, n)


def _staying(moves: Integers) -> Pattern:
    """The last means stay, since a repetition would add switches."""
    return lambda menu, n, rng: moves[np.minimum(np.arange(n), len(moves) - 1)]


def _asking(adversary: Callable[..., Any], arena: Arena, size: int) -> Pattern:
    def pattern(menu: Floats, n: int, rng: np.random.Generator) -> Rule:
        setting = Setting(
            size, n, arena.payoff_range, rng, arena.game, delay=arena.delay, domain=arena.domain
        )
        return _Asking(adversary, arena, setting)

    return pattern


@dataclass
class _Asking:
    """The rule that asks a user's function for each move.

    It is never sent to a worker, since the function may keep state or draw from `setting.rng`.
    """

    adversary: Callable[..., Any]
    arena: Arena
    setting: Setting
    stage: int = 0

    def __call__(self, x: list[float]) -> Any:
        self.stage += 1
        move = self.adversary(self.stage, np.array(x, float), self.setting)
        return _move(move, self.arena, self.setting.actions)

    def __reduce__(self) -> NoReturn:
        raise PicklingError("a user's adversary stays in this process")


def _move(move: Any, arena: Arena, size: int) -> Any:
    if arena.game:
        return index(move, arena.game.outcomes, "an adversary's column")
    low, high = arena.payoff_range
    try:
        payoffs = np.array(move, float)
        if payoffs.shape == (size,) and low <= payoffs.min() and payoffs.max() <= high:
            return payoffs
    except (TypeError, ValueError):
        pass
    raise InputError(f"an adversary plays {move!r}; give {size} payoffs from {low:g} to {high:g}")
