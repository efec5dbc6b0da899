"""The games that ship by name: the thesis's examples and three classics of partial monitoring."""

from dataclasses import dataclass
from typing import Protocol, TypeAlias, runtime_checkable

from verigame.errors import InputError
from verigame.model.games import Game, require_game
from verigame.model.numbers import Entries, Rationals
from verigame.model.targets import Orthant, Polyhedron, require_target
from verigame.printing import Printable, in_parentheses, one_line


@dataclass(frozen=True)
class Problem(Printable):
    """A game, with the set to approach if there is one, and the weights of a reward to earn."""

    game: Game
    target: Polyhedron | None = None
    title: str = ""
    reward: Rationals | None = None

    @property
    def opponent(self) -> Rationals | None:
        """The column player's own I x J payoffs, when the source gives them."""
        return self.game.opponent

    def __str__(self) -> str:
        reward = self.reward and f"Reward: {in_parentheses(self.reward)}·z"
        parts = one_line(self.title), self.game, self.target, reward
        return "\n".join(str(part) for part in parts if part)


def reward_weights(reward: Entries, target: Polyhedron | None) -> Rationals:
    """The weights w of a reward w·z, to be earned under the constraints of `target`."""
    if target is None:
        raise InputError("a reward is earned under constraints; give them as a target")
    require_target(target, Polyhedron)
    weights = Rationals(reward, "reward")
    if weights.shape != (target.dimension,):
        raise InputError(
            f"reward has shape {weights.shape}; give a list with a weight for each of the "
            f"target's {target.dimension} coordinates"
        )
    return weights


@runtime_checkable
class TwoPlayers(Protocol):
    """The contents of a file with a table for each player."""

    def problem(self) -> Problem: ...


Loaded: TypeAlias = Game | Problem | TwoPlayers
"""A game, or what `load` or `read` finds in a file."""


def problem_of(game: Loaded) -> Problem:
    """The game with its target, if it has one. Anything else is refused."""
    if isinstance(game, Problem):
        return game
    if isinstance(game, TwoPlayers):
        return game.problem()
    require_game(game)
    return Problem(game)


BLACKWELL_SEGMENTS = (
    Polyhedron([[1, 0], [-1, 0], [0, 1], [0, -1]], ["1/2", "-1/2", "1/4", 0]),
    Polyhedron([[1, 0], [-1, 0], [0, 1], [0, -1]], [1, -1, 1, "-1/4"]),
)
"""{1/2} x [0,1/4] and {1} x [1/4,1]. In "blackwell-weak" their union is weakly approachable, and
neither approachable nor excludable. That game's `target` is the union's convex hull."""

_PENNIES = [[1, -1], [-1, 1]]
_DARK = [["c", "c"], ["c", "c"]]
_HANDS = ["rock", "paper", "scissors"]

GAMES = {
    "figure-1": Problem(
        Game([[0, -1], [1, -2]], rows=["H", "B"], columns=["G", "D"]),
        title="Figure 1, left: a zero-sum game",
    ),
    "figure-1-vector": Problem(
        Game(
            [[[0, 0, 0], [-1, -2, -3]], [[1, 0, -1], [-2, 2, 100]]],
            rows=["H", "B"],
            columns=["G", "D"],
        ),
        Orthant(3),
        "Figure 1, right: vector payoffs, here with the negative orthant as target",
    ),
    "matching-pennies": Problem(
        Game(_PENNIES, rows=["T", "H"], columns=["T", "H"]), title="Matching pennies"
    ),
    "rock-paper-scissors": Problem(
        Game([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], rows=_HANDS, columns=_HANDS),
        title="Rock, paper, scissors",
    ),
    "blackwell-weak": Problem(
        Game([[[0, 0], [0, 0]], [[1, 0], [1, 1]]], rows=["T", "B"], columns=["L", "R"]),
        Polyhedron([[-1, 0], [1, 0], [1, -2], [-3, 2]], ["-1/2", 1, "1/2", -1]),
        "Blackwell's example of weak approachability, with the convex hull of his set",
    ),
    # The thesis prints rows g and b the other way round (E23).
    "label-efficient": Problem(
        Game(
            [[0, 0], [1, 0], [0, 1]],
            [["a", "b"], *_DARK],
            rows=["o", "g", "b"],
            columns=["G", "B"],
        ),
        title="Label-efficient prediction",
    ),
    "pennies-in-the-dark": Problem(
        Game(_PENNIES, _DARK, rows=["T", "H"], columns=["T", "H"]),
        title="Matching pennies in the dark",
    ),
    "no-signal-interval": Problem(
        Game([[0, 1], [-1, 0]], _DARK, rows=["T", "B"], columns=["L", "R"]),
        Polyhedron([[1], [-1]], ["1/2", 0]),
        "Proposition 8.9: without signals, [0, 1/2] is neither approachable nor excludable",
    ),
    "optimistic-evaluation": Problem(
        Game(
            [[0, 1, 0]],
            [[[1, 0], ["1/2", "1/2"], [0, 1]]],
            rows=["T"],
            columns=["L", "C", "R"],
            signal_names=["a", "b"],
        ),
        title="Optimistic evaluation: no internal regret, yet external regret 1",
    ),
    "convex-game": Problem(
        Game(
            [[[0, -1], [1, -2], [2, -4]], [[1, 0], [2, -1], [3, -3]]],
            [["a", "a", "b"], ["a", "a", "b"]],
            rows=["T", "B"],
            columns=["L", "C", "R"],
        ),
        Polyhedron([[-1, 0], [1, 0]], [-1, 2]),
        "The convex game of section 9.4, here with the first payoff to be kept in [1, 2]",
    ),
    "apple-tasting": Problem(
        Game(
            [[-1, 0], [0, -1]],
            [["blind", "blind"], ["rotten", "good"]],
            rows=["sell", "taste"],
            columns=["rotten", "good"],
        ),
        title="Apple tasting",
    ),
    "dynamic-pricing": Problem(
        Game(
            [[price - worth if price <= worth else -2 for worth in range(4)] for price in range(4)],
            [["sold" if price <= worth else "unsold" for worth in range(4)] for price in range(4)],
            rows=[f"price {k}" for k in range(1, 5)],
            columns=[f"worth {k}" for k in range(1, 5)],
        ),
        title="Dynamic pricing: four prices, and a lost sale costs 2",
    ),
    "spam-filtering": Problem(
        Game(
            [[0, -1], [-1, 0], ["-1/3", "-1/3"]],
            [["none", "none"], ["none", "none"], ["ham", "spam"]],
            rows=["deliver", "block", "ask"],
            columns=["ham", "spam"],
        ),
        title="Spam filtering: asking costs 1/3",
    ),
}
