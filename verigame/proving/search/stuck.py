"""Where the search for a proof gave up."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from verigame.proving.conclusions import Conclusion
from verigame.proving.search.tactics import Open
from verigame.symbolic.syntax import Node, Unproved


class Stuck(Unproved):
    """What was not shown, in words, and the `goal` that stayed open, if there is one.

    `conclusion` is the part of the theorem that was being proved. `proved_bound` is a stage, with a
    bound that was proved on the total regret there. `single` is true if the failure is in the case
    of one action.
    """

    def __init__(
        self, what: str, cause: Unproved | None = None, conclusion: Conclusion | None = None
    ) -> None:
        super().__init__(what)
        self.goal, self.conclusion = cause if isinstance(cause, Open) else None, conclusion
        self.proved_bound: tuple[Node, Node] | None = None
        self.single = False


@contextmanager
def showing(what: str, conclusion: Conclusion | None = None) -> Iterator[None]:
    """Turn a failure in the block into `Stuck` on `what`, unless it is one already."""
    try:
        yield
    except Stuck:
        raise
    except Unproved as error:
        raise Stuck(what, error, conclusion) from error
