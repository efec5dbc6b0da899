"""Games are exact but are played in doubles. Payoffs that doubles would lose are refused here."""

from verigame.errors import LimitError
from verigame.model.numbers import Floats, Rationals

MAX_RATIO = 2.0**42
"""The most that a payoff may be, divided by the widest gap. That gap then keeps 3 digits."""
SMALLEST, LARGEST = 1e-290, 1e290
"""Sums and averages over 10^17 stages of numbers in this range neither underflow nor overflow."""


def playable_gaps(payoffs: Rationals, axis: int = 0, name: str = "payoffs") -> Floats:
    """Each payoff less the highest along `axis`, which indexes the actions of its player.

    That player's regret depends on these gaps alone. It raises `LimitError` if rounding to doubles
    would lose even the widest gap. A gap that is merely tiny beside the others is accepted.
    """
    size = abs(payoffs.floats).max()
    if size > LARGEST:
        raise LimitError(
            f"the {name} reach {size:.3g}, and their sums overflow a float; rescale the {name}"
        )
    gaps, unequal = payoffs.gaps(axis)
    widest = abs(gaps).max()
    if not unequal:  # No action is better than another, so only the payoffs themselves matter.
        spread, unequal = payoffs.gaps(None)
        widest = abs(spread).max() if unequal else size
        unequal = unequal or bool(payoffs.head(*[1] * payoffs.ndim).any())
    if unequal and size > MAX_RATIO * widest and size >= SMALLEST:
        raise LimitError(
            f"the {name} reach {size:.3g} but the actions differ by at most {widest:.3g}, which "
            "floats would round away; subtract the offset from each column that has it, and from "
            "any target (regret is unchanged)"
        )
    if unequal and widest < SMALLEST:
        raise LimitError(
            f"the {name} differ by less than {SMALLEST:g}, which underflows a float; "
            f"multiply the {name}, and any target, by a power of 10"
        )
    return gaps
