"""Sparing compiled loops the cost of counting references."""

from typing import TypeVar

T = TypeVar("T")


def borrow(state: T) -> T:
    """`state` itself. Compiled, its arrays count no references: the caller keeps them alive."""
    return state
