"""Everything that can be said exactly about one game, within a time limit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

from verigame.analysis.approachability.best_reward import BestReward, best_reward
from verigame.analysis.approachability.decision import TIME_LIMIT, Decision, decide
from verigame.analysis.incomplete.concavification import Concavification, concavify
from verigame.analysis.signals.observability import Classification, classify
from verigame.analysis.signals.responses import ResponseComplex, response_complex
from verigame.analysis.values import Maximin, Value, value
from verigame.errors import InputError
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.model.catalog import Loaded, problem_of, reward_weights
from verigame.model.games import Game
from verigame.model.incomplete import IncompleteGame
from verigame.model.laws import Law
from verigame.model.numbers import Entries, Number, Rationals, rational
from verigame.model.targets import Polyhedron
from verigame.printing import Printable, brief, in_parentheses, one_line

T = TypeVar("T")

GRACE = 1.0
"""Reading, the value and the class take polynomial time, and get at least this many seconds."""
SHOWN = 20
"""A printed solution lists at most this many cells."""


@dataclass(frozen=True)
class Solution(Printable):
    """The answers for one game. An answer is None if it does not apply, or if time ran out.

    `undecided` names those for which time ran out, among "value", "class", "responses",
    "approachable" and "best_reward".

    Scalar payoffs have a `value`, and with signals `responses` and a `classification`. A target has
    a `decision`, and a game with a prior its `concavification`. The weights `reward` have a
    `best_reward` if the target is approachable; its bounds hold even if time ran out.

    >>> vg.solve(vg.load("apple-tasting")).classification.name
    'easy'
    """

    game: Game | IncompleteGame
    value: Value | None = None
    classification: Classification | None = None
    responses: ResponseComplex | None = None
    decision: Decision | None = None
    concavification: Concavification | None = None
    undecided: tuple[str, ...] = ()
    reward: Rationals | None = None
    best_reward: BestReward | None = None

    def __str__(self) -> str:
        lines = []
        if isinstance(game := self.game, Game):
            if self.value:
                lines += _value(self.value, game)
            if self.classification:
                lines.append(f"Class: {self.classification}")
            if self.responses:
                lines += _cells(self.responses)
        lines += [str(part) for part in (self.decision, self.concavification) if part is not None]
        if self.best_reward is not None:
            lines.append(str(self.best_reward))
        elif "best_reward" in self.undecided:
            lines.append("No reward is known to be guaranteed until the constraints are decided.")
        elif self.reward is not None:
            lines.append("The constraints cannot be kept, whatever reward is given up.")
        if "responses" in self.undecided:
            lines.append("The best-response complex is too large for the time limit.")
        if missing := [name for name in ("value", "class") if name in self.undecided]:
            lines.append(f"The time ran out before the {' and the '.join(missing)} could be found.")
        return "\n".join(lines)


def solve(
    game: Loaded | IncompleteGame,
    target: Polyhedron | None = None,
    *,
    reward: Entries | None = None,
    width: Number | None = None,
    time_limit: float | None = TIME_LIMIT,
) -> Solution:
    """Answer each question that applies to the game, exactly.

    Scalar payoffs have a value; with signals, also a best-response complex and a class.
    A target is approachable or not. A game with a prior has the value Cav u.
    In a game that is not zero-sum, the value is player 1's maximin.
    With the weights w as `reward`, the most w·ρ̄ that can be guaranteed while approaching the target
    is bounded to within `width`. By default that is a thousandth of the range of w·ρ, rounded down
    to a power of ten. What is unfinished after `time_limit` seconds in all is `undecided`.

    >>> print(solve(Game([[2, -1], [-1, 1]], rows=["T", "B"], columns=["L", "R"])))
    Value: 1/5
      the player guarantees it with 2/5 T + 3/5 B
      Nature holds the player to it with 2/5 L + 3/5 R
    """
    return solve_by(Deadline(time_limit), game, target, reward, width)


def solve_by(
    deadline: Deadline,
    game: Loaded | IncompleteGame,
    target: Polyhedron | None = None,
    reward: Entries | None = None,
    width: Number | None = None,
) -> Solution:
    """`solve` under a `deadline` that may have started earlier, such as before a file was read."""
    patient, undecided = deadline.at_least(GRACE), []

    def attempt(name: str, answer: Callable[..., T], seconds: float) -> T | None:
        try:
            return answer(game, time_limit=seconds)
        except OutOfTime:
            undecided.append(name)
            return None

    if isinstance(game, IncompleteGame):
        if not (target is None and reward is None and width is None):
            raise InputError("a game with a prior takes no target, reward or width; leave it out")
        bounds = attempt("value", concavify, deadline.remaining)
        late = bounds is None or bounds.timed_out
        return Solution(game, concavification=bounds, undecided=("value",) * late)
    problem = problem_of(game)
    game, target = problem.game, problem.target if target is None else target
    reward = problem.reward if reward is None else reward
    weights = None if reward is None else reward_weights(reward, target)
    within = None if width is None else _width(width, weights)
    if game.dimension > 1 and target is None:
        raise InputError(
            f"payoffs have {game.dimension} coordinates, so the game has no value; "
            "give a target to approach"
        )
    best = kind = cells = decision = most = None
    if game.dimension == 1:
        best = attempt("value", value, patient.remaining)
    if game.dimension == 1 and game.signals is not None:
        kind = attempt("class", classify, patient.remaining)
        cells = attempt("responses", response_complex, deadline.remaining / (2 if target else 1))
    if target is not None:
        decision = decide(game, target, time_limit=deadline.remaining)
        undecided += ["approachable"] * (decision.approachable is None)
        if weights is not None:
            if decision.cover is not None:
                most = best_reward(game, target, decision.cover, weights, within, deadline)
            undecided += ["best_reward"] * (most.timed_out if most else decision.witness is None)
    return Solution(game, best, kind, cells, decision, None, tuple(undecided), weights, most)


def _width(width: Number, reward: Rationals | None) -> Fraction:
    if reward is None:
        raise InputError("width is that of the bounds on a reward; give a reward, or leave it out")
    if (number := rational(width, "width")) <= 0:
        raise InputError(f"width is {brief(number, str)}; give a number above 0")
    return number


def _value(best: Value, game: Game) -> list[str]:
    number, mix = _number(best.value), named_mix(best.strategy, game.rows)
    if isinstance(best, Maximin):
        return [
            "The game is not zero-sum, so it has no value. No equilibrium was computed.",
            f"Player 1's maximin (security level): {number}",
            f"  player 1 guarantees it with {mix}, whatever player 2 does",
        ]
    lines = [
        f"Value: {number}",
        f"  the player guarantees it with {mix}",
        f"  Nature holds the player to it with {named_mix(best.nature, game.columns)}",
    ]
    if game.opponent is None:
        return lines
    total = game.payoffs[0, 0] + game.opponent[0, 0]
    kind = f"constant-sum (the payoffs add up to {total}), so it counts as " if total else ""
    return [f"The game is {kind}zero-sum.", *lines]


def _number(number: Fraction) -> str:
    """The exact number, and beside a long one its decimal."""
    long = number.denominator > 1000 and 1e-300 < abs(number) < 1e300
    return f"{number} ≈ {float(number):.6g}" if long else str(number)


def named_mix(law: Law, names: Sequence[str]) -> str:
    """A law as 1/3 T + 2/3 B. Names that could be read as numbers are set in brackets."""
    labels = [name if name[:1].isalpha() else f"[{name}]" for name in map(one_line, names)]
    return " + ".join(n if p == 1 else f"{p} {n}" for n, p in zip(labels, law, strict=True) if p)


def _cells(cells: ResponseComplex) -> list[str]:
    game, count = cells.game, len(cells)
    lines = [
        f"Best responses: {count} cell{'s' * (count > 1)}, "
        f"on flags of dimension {cells.flags.dimension}",
        "  With Nature on y, play the line whose floor·y is highest. The flag alone tells which.",
    ]
    for x, floor in zip(cells.responses[:SHOWN], cells.floors, strict=False):
        lines.append(f"  {named_mix(x, game.rows)}, with floor {in_parentheses(floor)}")
    return lines + [f"  … and {count - SHOWN} more"] * (count > SHOWN)
