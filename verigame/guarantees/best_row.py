"""Regret against the best row, for a learner that sees only signals."""

from dataclasses import dataclass

from verigame.guarantees.regret import Regret
from verigame.learners.feedback import Signal


@dataclass(frozen=True)
class BestRowRegret(Regret[Signal]):
    """E[max_k ρ(k, ȳ_n) − ρ̄_n] ≤ `bound` on each fixed sequence, seeing only signals.

    This is the regret whose rate `classify` gives. It is at least that of `SignalRegret`, and the
    two are equal if the flag determines Nature's law.

    >>> print(BestRowRegret(lambda n, setting: 5 * n**-0.5).feedback)
    signal
    """

    name = "regret against the best row"
