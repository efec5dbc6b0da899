"""The regret of a log of actions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from verigame.analysis import regret
from verigame.analysis.logs.layout import aligned
from verigame.errors import InputError, LimitError
from verigame.model.numbers import Floats, Integers
from verigame.printing import Printable, one_line

MAX_ACTIONS = 1_000


@dataclass(frozen=True)
class RegretAudit(Printable):
    """The `payoff`, `external_regret`, `internal_regret` and `swap_regret` of a log, per stage.

    `table[i][k]` is the gain from playing k whenever i was played, and `plays` counts each of
    the `actions`. The log has `count` stages, besides those `skipped` for a missing value.

    >>> vg.audit_regret([0, 0], [[0, 1], [0, 3]]).table
    ((0.0, 2.0), (0.0, 0.0))
    """

    count: int
    payoff: float
    external_regret: float
    internal_regret: float
    swap_regret: float
    actions: tuple[str, ...]
    plays: tuple[int, ...]
    table: tuple[tuple[float, ...], ...]
    skipped: int

    def __str__(self) -> str:
        table = np.array(self.table)
        skipped = f" ({self.skipped:,} skipped for a missing value)" if self.skipped else ""
        rows = [
            [
                name,
                f"{plays:,}",
                f"{row.max():.6g}",
                self.actions[row.argmax()] * int(row.max() > 0),
            ]
            for name, plays, row in zip(self.actions, self.plays, table, strict=True)
        ]
        best = one_line(self.actions[table.sum(axis=0).argmax()])
        lines = [
            f"Stages           {self.count:,}{skipped}",
            f"Mean payoff      {self.payoff:.6g}",
            f"External regret  {self.external_regret:.6g} (against always playing {best})",
            f"Internal regret  {self.internal_regret:.6g}",
            f"Swap regret      {self.swap_regret:.6g}",
            "",
            *aligned(["action", "plays", "regret", "better"], rows),
        ]
        return "\n".join(lines)


def audit_actions(played: Integers, payoffs: Floats, actions: Sequence[str]) -> RegretAudit:
    """Audit n actions, given the n x I payoffs of all actions. -1 and NaN skip their rows."""
    if len(actions) > MAX_ACTIONS:
        raise LimitError(f"there are {len(actions):,} actions; the limit is {MAX_ACTIONS:,}")
    known = (played >= 0) & ~np.isnan(payoffs).any(axis=1)
    if not (count := int(known.sum())):
        raise InputError("no row has both an action and every payoff")
    played, payoffs = played[known], payoffs[known]
    if abs(payoffs).max() > 1e150:
        raise LimitError("a payoff is beyond ±1e150; rescale the payoffs")
    earned = payoffs[np.arange(count), played]
    # Subtracting before summing keeps the digits that a large common offset would take.
    table = np.stack([np.bincount(played, u - earned, len(actions)) for u in payoffs.T], 1) / count
    return RegretAudit(
        count=count,
        payoff=float(earned.mean()),
        external_regret=float(regret.external_regret(table)),
        internal_regret=float(regret.internal_regret(table)),
        swap_regret=float(regret.swap_regret(table)),
        actions=tuple(actions),
        plays=tuple(np.bincount(played, minlength=len(actions)).tolist()),
        table=tuple(map(tuple, table.tolist())),
        skipped=len(known) - count,
    )
