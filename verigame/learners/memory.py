"""The limit on memory."""

from verigame.errors import LimitError

MEMORY = 4 * 2**30
"""The most bytes that the tables of one result may take, and likewise the running learners."""


def require_memory(size: int, what: str, remedy: str) -> None:
    if size > MEMORY:
        raise LimitError(
            f"{what} would take {size / 2**30:,.1f} GiB and the limit is {MEMORY // 2**30} GiB; "
            + remedy
        )
