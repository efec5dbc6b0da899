"""The uninformed player's task, as a game of approachability (the proof of Theorem 8.14)."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verigame.analysis.approachability.decision import TIME_LIMIT, decide
from verigame.errors import InputError
from verigame.exact.deadline import Deadline
from verigame.model.games import Game
from verigame.model.incomplete import IncompleteGame
from verigame.model.laws import Law
from verigame.model.numbers import Entries, Number, Rationals, rational
from verigame.model.targets import Box
from verigame.printing import Printable, brief

CLEARANCE = Fraction(1, 10**6)
"""Under signals, m is raised by this share of the range of the payoffs. Where it is tangent to u,
no finite set of replies need approach it."""
MAX_DOUBLINGS = 30
"""A ceiling is refused if a penalty of about 10⁹ times the range does not make it approachable."""


@dataclass(frozen=True)
class AuxiliaryGame(Printable):
    """The uninformed player picks the rows of `game`. If he approaches `target`, then whichever
    state k is true, his average payment there ends below `ceiling[k]`.

    Payoffs have a coordinate for each state. `columns[k]` are the informed player's actions in k.
    """

    game: Game
    ceiling: tuple[Fraction, ...]
    columns: tuple[range, ...]

    @property
    def target(self) -> Box:
        return Box(high=self.ceiling)

    def outcome(self, state: int, x: Law) -> Law:
        """The law on the columns when the informed player plays x in this state."""
        law = np.zeros(self.game.outcomes, object)
        law[self.columns[state]] = x.exact
        return Law(law)


def auxiliary(
    game: IncompleteGame,
    ceiling: Entries,
    *,
    slack: Number = "1/100",
    time_limit: float | None = TIME_LIMIT,
) -> AuxiliaryGame:
    """The game with payoffs (ρ^k(i,j))_k, where m + R₋^K is approachable if u(q) ≤ ⟨m,q⟩ for all q.

    If signals depend on the state, a column is a pair (k,i), and pays −L in the other states: a
    flag that state k cannot send then frees coordinate k. This is bilinear, at the price of raising
    m by `slack` times the range of the payoffs. L is doubled until the target is proved
    approachable. After `time_limit` seconds, it raises `OutOfTime`.
    """
    count, actions, outcomes = game.states.shape
    m, payoffs = Rationals(ceiling, "ceiling", [1]).exact, game.states.exact.transpose(2, 1, 0)
    if len(m) != count:
        raise InputError(f"ceiling has {len(m)} entries; give one for each of {count} states")
    if (share := rational(slack, "slack")) <= 0:
        raise InputError(f"slack is {brief(slack)}; give a number above 0")
    deadline, span, same = Deadline(time_limit), np.ptp(payoffs) or 1, (range(actions),) * count
    if game.signals is None:
        return AuxiliaryGame(Game(payoffs), tuple(m), same)
    if (game.signals.exact == game.signals[0]).all():
        common = Game(payoffs, game.signals[0].swapaxes(0, 1), signal_names=game.signal_names)
        return AuxiliaryGame(common, tuple(m + min(share, CLEARANCE) * span), same)
    columns = tuple(range(k * actions, (k + 1) * actions) for k in range(count))
    own = np.eye(count, dtype=bool).repeat(actions, axis=0)
    signals = game.signals.exact.reshape(count * actions, outcomes, -1).swapaxes(0, 1)
    for doublings in range(MAX_DOUBLINGS):
        table = np.where(own, np.tile(payoffs, (1, count, 1)), m - span * 2**doublings)
        penalised = Game(table, signals, signal_names=game.signal_names)
        task = AuxiliaryGame(penalised, tuple(m + share * span), columns)
        if decide(task.game, task.target, time_limit=deadline.remaining):
            return task
        deadline.check()
    raise InputError("the states cannot be held to this ceiling; give the one from concavify")
