"""The variables of a play: the stage, the payoffs, the mix, the regret and the horizon."""

from __future__ import annotations

from dataclasses import dataclass

from verigame.proving.tracing.values import (
    ACTIONS,
    AXIS,
    over_actions,
)
from verigame.symbolic.syntax import (
    REAL,
    STAGE,
    ZERO,
    Node,
    Variable,
    add,
    make,
    mul,
    sub,
)

NOW = Variable("n", STAGE, schematic=True)
"""The number of stages played. The next stage has the payoffs U[n] and the mix x[n]."""
PAST = Variable("t", STAGE, schematic=True)
"""The stage of a summand of `play.total`, while it is told apart from the present one."""
START, NEXT, ELAPSED = make("zero"), make("next", NOW()), make("real", NOW())
PAYOFFS, MIX, REGRET = (Variable(name, REAL, (STAGE, ACTIONS)) for name in "UxR")
DRAWN, HORIZON = Variable("action", ACTIONS, (STAGE,)), Variable("T", REAL)


def entry_of(variable: Variable, stage: Node | None = None) -> Node:
    """A number at this stage, or a vector's entry at `AXIS`."""
    return variable(stage or NOW(), *[AXIS()][: len(variable.arguments) - 1])


@dataclass(frozen=True)
class Field:
    """A family on the stages, with its `first` value and the `step` to its next."""

    variable: Variable
    first: Node
    step: Node


EARNED = over_actions("sum", mul(entry_of(MIX), entry_of(PAYOFFS)))
GAIN = sub(entry_of(PAYOFFS), EARNED)
TOTAL_REGRET = Field(REGRET, ZERO, add(entry_of(REGRET), GAIN))
"""The regret is defined here, whatever the learner keeps: R[n + 1] = R[n] + U[n] − ⟨x[n], U[n]⟩."""
