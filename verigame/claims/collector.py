"""Proofs keep millions of objects, which the garbage collector would visit again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

THRESHOLDS = 200_000, 100
"""New objects between two collections, and collections between two visits to the survivors."""


def collect_seldom() -> None:
    gc.set_threshold(*THRESHOLDS)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Collect seldom for a while, unless that is already so, or the collector is turned off."""
    before = gc.get_threshold()
    if often := 0 < before[0] < THRESHOLDS[0]:
        collect_seldom()
    try:
        yield
    finally:
        if often:
            gc.set_threshold(*before)
