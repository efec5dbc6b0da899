"""Operations on matrices, which like those on vectors work in place and allocate nothing."""

from verigame.numerics.scalars import Array, Real


def add_weighted_rows(x: Array, weights: Array, rows: Array, c: Real) -> Array:
    """x += c Σ_i weights_i rows_i. Rows of weight 0 cost nothing.

    >>> add_weighted_rows(np.ones(2), np.array([1.0, 2.0]), np.eye(2), 3)
    array([4., 7.])
    """
    for i in range(len(weights)):
        if weights[i] != 0:
            weight = c * weights[i]
            for j in range(len(x)):
                x[j] = x[j] + weight * rows[i, j]
    return x
