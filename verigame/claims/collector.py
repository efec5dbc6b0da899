"""Proofs keep millions of objects, which the garbage collector would visit again and again."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")

THRESHOLDS = 200_000, 100
"""New objects between two collections, and collections between two visits to the survivors."""


def collect_seldom() -> None:
    gc.set_threshold(*THRESHOLDS)


def never_collecting(job: Callable[[], Result]) -> Result:
    """Run a proof, and hide all that it keeps from the collector for good.

    A proof leaves few cycles, but this is only for a process that ends with `verify`.
    """
    gc.collect(0)
    gc.disable()
    try:
        return job()
    finally:
        gc.freeze()
        gc.enable()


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
