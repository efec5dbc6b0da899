"""Regular grids on the simplex."""

from fractions import Fraction
from itertools import combinations
from math import comb

import numpy as np

from verigame.errors import LimitError, whole
from verigame.model.numbers import Exact

MAX_ENTRIES = 25 * 10**6


def simplex_grid(size: int, divisions: int, limit: int = 10**6) -> Exact:
    """The laws on `size` points whose entries are multiples of 1/`divisions`, one per row.

    On two points, row l is (1 − l/divisions, l/divisions).
    """
    size, divisions = whole(size, "the number of outcomes"), whole(divisions, "divisions")
    slots = divisions + size - 1
    # C(a + b, a) ≥ 2^min(a, b), so past 64 the count need not be computed.
    count = comb(slots, size - 1) if min(size - 1, divisions) <= 64 else None
    if count is None or count > limit:
        points = "over 2^64" if count is None or count > 2**64 else f"{count:,}"
        raise LimitError(
            f"a grid with {divisions} divisions on {size} outcomes has {points} points and the "
            f"limit is {limit:,}; use fewer divisions"
        )
    if count * size > MAX_ENTRIES:
        raise LimitError(
            f"a grid of {count:,} laws on {size:,} outcomes has more than {MAX_ENTRIES:,} entries; "
            "use fewer divisions or outcomes"
        )
    # Stars and bars: each way to put size − 1 bars in the slots gives one law.
    bars = np.array([(-1, *c, slots) for c in combinations(range(slots), size - 1)])
    return np.asarray((np.diff(bars)[::-1] - 1).astype(object) * Fraction(1, divisions))
