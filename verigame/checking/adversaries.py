"""The library of adversaries: a pattern of play on a menu of columns.

In a known game the menu is the game. Otherwise Nature may pick any payoffs in the range, and each
pattern gets the menus on which it is hardest to play against.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from verigame.checking.trials import SEEDS, Noise, Plan, Rule, Trial
from verigame.model.games import Game
from verigame.model.numbers import Floats, Integers
from verigame.model.targets import Ball, Polyhedron

Pattern: TypeAlias = Callable[[Floats, int, np.random.Generator], Integers | Rule]
"""From the menu and the number of stages, the columns to play or a rule that picks them."""
TABLE = 64
"""Internal regret is chased on at most this many actions: it takes a table for each column."""

_LATE_SWITCH = "the first column for long, and then the last"
_BIASED_DRAWS = "columns drawn from a random law"


def fixed(outcomes: Integers) -> Pattern:
    return lambda menu, n, rng: outcomes


def constant(column: int) -> Pattern:
    return lambda menu, n, rng: np.full(n, column % len(menu))


def switch(share: float) -> Pattern:
    return lambda menu, n, rng: (np.arange(n) >= share * n) * (len(menu) - 1)


def cycle(menu: Floats, n: int, rng: np.random.Generator) -> Integers:
    return np.arange(n) % len(menu)


def growing_blocks(menu: Floats, n: int, rng: np.random.Generator) -> Integers:
    return np.log2(np.arange(1, n + 1)).astype(np.int64) % len(menu)


def random_blocks(menu: Floats, n: int, rng: np.random.Generator) -> Integers:
    changes = np.cumsum(rng.random(n) < n**-0.5)
    return np.asarray(rng.integers(len(menu), size=n + 1)[changes])


def uniform(menu: Floats, n: int, rng: np.random.Generator) -> Integers:
    return rng.integers(len(menu), size=n)


def biased(menu: Floats, n: int, rng: np.random.Generator) -> Integers:
    return rng.choice(len(menu), size=n, p=rng.dirichlet(np.ones(len(menu))))


def least_payoff(menu: Floats, n: int, rng: np.random.Generator) -> Rule:
    """Against a forecaster this is Oakes's adversary. Vector payoffs get a random direction."""
    costs = menu if menu.ndim == 2 else menu @ rng.normal(size=menu.shape[2])
    return lambda x: int(costs.dot(x).argmin())


def _greedy(steps: Callable[[Floats], Floats], score: Callable[[Floats, int], Floats]) -> Rule:
    """Adds to a running sum the step, one for each column, that makes its `score` greatest."""
    total: Any = 0
    stage = 0

    def rule(x: list[float]) -> int:
        nonlocal total, stage
        stage += 1
        sums = total + steps(np.array(x))
        column = int(score(sums, stage).argmax())
        total = sums[column]
        return column

    return rule


def _excess(sums: Floats, stage: int) -> Floats:
    excess = np.maximum(sums, 0).reshape(len(sums), -1)
    return np.asarray(np.vecdot(excess, excess))


def chase_external(menu: Floats, n: int, rng: np.random.Generator) -> Rule:
    return _greedy(lambda x: menu - menu.dot(x)[:, None], _excess)


def chase_internal(menu: Floats, n: int, rng: np.random.Generator) -> Rule:
    gains = menu[:, None, :] - menu[:, :, None]
    return _greedy(lambda x: x[:, None] * gains, _excess)


def flee(target: Any) -> Pattern:
    def pattern(menu: Floats, n: int, rng: np.random.Generator) -> Rule:
        vectors = menu.reshape(*menu.shape[:2], -1)
        return _greedy(lambda x: x @ vectors, lambda sums, stage: target.distance(sums / stage))

    return pattern


@dataclass(frozen=True)
class Opponent:
    """An adversary: a `pattern` on a `menu` of columns. The other fields are those of `Trial`."""

    name: str
    pattern: Pattern
    menu: Floats
    noise: Noise | None = None
    since: int = 0


@dataclass(frozen=True)
class Arms:
    """Random arms, with the `rewards`, `sigma` and `switches` of `PseudoRegret`."""

    rewards: str
    sigma: float
    switches: int

    def noise(self, choice: float) -> Noise:
        """One of the laws allowed, for a `choice` in [0, 1)."""
        laws = [Noise(self.rewards, self.sigma if self.rewards == "gaussian" else 1)]
        if self.rewards == "bounded":
            laws = [*(Noise("bernoulli", size) for size in (1, 1, 0.5, 0)), Noise("uniform", 1)]
        return laws[int(choice * len(laws))]


@dataclass(frozen=True)
class Arena:
    """What Nature may do: pick columns of `game`, or any payoffs for `sizes` actions.

    A `wide` number of actions, if there is one, is played only briefly. On random `arms` Nature
    picks only their means. With `intervals`, it also picks the stage from which regret counts.
    """

    payoff_range: tuple[float, float]
    sizes: tuple[int, ...]
    game: Game | None = None
    target: Any = None
    wide: int | None = None
    delay: int = 0
    arms: Arms | None = None
    domain: Ball | Polyhedron | None = None
    intervals: bool = False

    def columns(self, unit: Any) -> Floats:
        """Payoffs given in [0, 1], moved to the range."""
        low, high = self.payoff_range
        return np.asarray(np.clip(low + (high - low) * np.array(unit, float), low, high))

    @property
    def menu(self) -> Floats:
        assert self.game is not None
        return np.ascontiguousarray(self.game.payoffs.floats.swapaxes(0, 1))

    def plan(self, opponent: Opponent, stages: int, rng: np.random.Generator) -> Plan:
        """Draw a trial against `opponent`. If it adapts, its rule will fill in the outcomes."""
        chosen = opponent.pattern(opponent.menu, stages, rng)
        outcomes, rule = (
            (np.zeros(stages, np.int64), chosen) if callable(chosen) else (chosen, None)
        )
        known = self.payoff_range, stages, int(rng.integers(SEEDS)), self.game, self.delay
        own = opponent.noise, opponent.since, self.domain
        return Trial(opponent.name, opponent.menu, outcomes, *known, *own), rule

    def library(self, rng: np.random.Generator) -> Iterator[Opponent]:
        """The adversaries that every learner meets."""
        if self.game is not None:
            yield from self._on_game()
            return
        if self.arms:
            pairs = (0.6, 0.4), (1, 0), (0.5, 0), (1, 0.5), (0.9, 0.8), (0.2, 0.1), (0.5, 0.5)
            for size, pair, winner in product(self.sizes, pairs, (0, -1)):
                yield self._on_arms(size, *pair, winner, rng)
            return
        for size in self.sizes:
            one = np.eye(size)
            corners = (
                list(product((0, 1), repeat=size)) if size <= 5 else rng.random((32, size)) < 0.5
            )
            means = np.linspace(0.4, 0.6, size)
            uneven = np.vstack([one[:1] / 2, one[1:]])
            overtaken = [(1 - one[-1]) / 2, one[-1] / 2 + 0.5]
            late_start = [0 * means, (5 + 3 * one[0]) / 8]
            cyclic = (1 + np.roll(one, 1, 1) - np.roll(one, -1, 1)) / 2
            levels = rng.integers(0, 17, (16, size)) / 16
            tosses = rng.random((256, size)) < means
            tiny = rng.integers(0, 17, (16, size)) * 2.0**-44
            for name, pattern, unit in [
                ("the first action always wins", constant(0), one),
                ("the last action always wins", constant(-1), one),
                ("all actions pay well, the last a little better", constant(-1), 0.75 + one / 4),
                ("all actions pay badly, the first a little better", constant(0), one / 4),
                ("the first action wins briefly, and then the last", switch(0.1), one),
                ("the first action wins for long, and then the last", switch(0.35), one),
                ("the last action turns from worst to best", switch(0.25), overtaken),
                ("the actions win in turn", cycle, uneven),
                ("the actions win in turn, for ever longer", growing_blocks, one),
                ("no action pays at first, and then all pay well", switch(0.15), late_start),
                ("random payoffs that change at random times", random_blocks, levels),
                ("each payoff is the toss of a fair coin", uniform, corners),
                ("each payoff is the toss of a biased coin", uniform, tosses),
                ("tiny random payoffs", biased, tiny),
                ("the least likely action wins", least_payoff, one),
                ("the most likely action loses", least_payoff, 1 - one),
                ("the payoffs that add most to external regret", chase_external, corners),
                ("the payoffs that add most to internal regret", chase_internal, corners),
                ("the best reply to the mix in rock-paper-scissors", least_payoff, cyclic),
            ]:
                if pattern is not chase_internal or size <= TABLE:
                    yield Opponent(name, pattern, self.columns(unit))
            if self.domain:
                name = "the worst payoffs for the point played"
                yield Opponent(name, least_payoff, self.columns(corners))

    def _on_arms(
        self, size: int, best: float, rest: float, winner: int, rng: np.random.Generator
    ) -> Opponent:
        assert self.arms is not None
        means = self.columns([np.where(np.eye(size)[winner], best, rest)])
        name = "random rewards with fixed means"
        return Opponent(name, constant(0), means, self.arms.noise(rng.random()))

    def _on_game(self) -> Iterator[Opponent]:
        menu = self.menu
        patterns = [(f"always column {j}", constant(j)) for j in range(min(len(menu), 16))]
        patterns += [
            ("the first column briefly, and then the last", switch(0.1)),
            (_LATE_SWITCH, switch(0.35)),
            ("the columns in turn", cycle),
            ("the columns in turn, each for ever longer", growing_blocks),
            ("a random column that changes at random times", random_blocks),
            ("columns drawn uniformly", uniform),
            *[(_BIASED_DRAWS, biased)] * 4,
        ]
        if menu.ndim == 2:
            patterns += [("the worst column for the mix", least_payoff)]
            patterns += [("the column that adds most to external regret", chase_external)]
            if menu.shape[1] <= TABLE:
                patterns += [("the column that adds most to internal regret", chase_internal)]
        else:
            patterns += [("the column that pushes the payoff furthest one way", least_payoff)] * 4
        if self.target is not None:
            name = "the column that takes the average furthest from the target"
            patterns += [(name, flee(self.target))]
        return (Opponent(name, pattern, menu) for name, pattern in patterns)

    def endurance(self, rng: np.random.Generator) -> Iterator[Opponent]:
        """Adversaries for long runs, in which a learner's sums may overflow, underflow or
        grow too large to follow a change."""
        if self.game is not None:
            yield Opponent(_LATE_SWITCH, switch(0.35), self.menu)
            yield Opponent(_BIASED_DRAWS, biased, self.menu)
            return
        if self.arms:
            yield self._on_arms(max(self.sizes), 1, 63 / 64, -1, rng)
            yield self._on_arms(min(self.sizes), 0.75, 0.25, -1, rng)
            return
        few, many = np.eye(min(self.sizes)), np.eye(max(self.sizes))
        top = [many[0] + many[-1] * 63 / 64, many[-1] + many[0] * 7 / 8]
        # No action pulls ahead, so the mix keeps moving and a slip at one stage shows.
        coins = rng.random((16, len(many))) < 0.5
        for name, pattern, unit in [
            ("two actions pay well, and the better one changes late", switch(0.8), top),
            ("all actions pay badly, and the best one changes late", switch(0.8), many / 64),
            ("the first action wins for long, and then the last", switch(0.4), few),
            ("coin tosses under which all actions are equal", uniform, np.vstack([coins, ~coins])),
        ]:
            yield Opponent(name, pattern, self.columns(unit))
