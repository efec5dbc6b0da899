"""External, internal and swap regret, in floats or exactly, over any leading axes.

All three are read off the table R[i,k] = mean of 1{i played}·(U_k − U_i): the gain from having
played k whenever i was played. They are averages per stage.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def regret_table(gains: NDArray[Any]) -> NDArray[Any]:
    """R, from gains[..., i, k] = mean of 1{i played}·U_k."""
    table: NDArray[Any] = gains - np.diagonal(gains, axis1=-2, axis2=-1)[..., None]
    return table


def regrets(joint: NDArray[Any], payoffs: NDArray[Any]) -> NDArray[Any]:
    """R, from a law joint[..., i, j] on the cells of the I x J `payoffs`."""
    # Regret ignores a constant added to a column; removing the largest entry limits rounding.
    return regret_table(joint @ (payoffs - payoffs.max(axis=0)).T)


def external_regret(table: NDArray[Any]) -> Any:
    """max_k Σ_i R[i,k]: the gain from the best fixed action. It can be negative."""
    return table.sum(axis=-2).max(axis=-1)


def internal_regret(table: NDArray[Any]) -> Any:
    """max_{i,k} R[i,k]: the gain from the best replacement of one action."""
    return table.max(axis=(-2, -1))


def swap_regret(table: NDArray[Any]) -> Any:
    """Σ_i max_k R[i,k]: the gain from the best replacement of every action."""
    return table.max(axis=-1).sum(axis=-1)
