"""The stages at which a run is measured, within the limit on memory."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from verigame.errors import InputError, LimitError, whole
from verigame.learners.memory import MEMORY, require_memory
from verigame.model.numbers import Integers

Checkpoints: TypeAlias = Sequence[int] | Integers | None


def kept_stages(stages: int, chosen: Checkpoints, size: int) -> Integers:
    """The stages at which tables of `size` bytes are kept. Large tables get fewer by default."""
    if stages >= 2**62:
        raise LimitError(f"stages is {stages}; the limit is 2**62")
    if chosen is None:
        marks = [m * 10**k for k in range(19) for m in (1, 2, 5) if m * 10**k < stages] + [stages]
        stride = -(-len(marks) // max(MEMORY // 16 // size, 1))
        marks = marks[::-stride][::-1]
    else:
        marks = sorted({whole(n, "a checkpoint") for n in chosen} | {stages})
        if marks[-1] > stages:
            raise InputError(f"a checkpoint is {marks[-1]}; give stages from 1 to {stages}")
    remedy = "ask for fewer runs or checkpoints"
    require_memory(min(size * len(marks), 2**99), "the tables of these runs", remedy)
    return np.array(marks, np.int64)
