"""The invariant law of a Markov chain, from a dense or a banded matrix of rates."""

from verigame.numerics import Array, fill, like, normalise

HUGE = 2**60
"""An unnormalised law is rescaled before an entry passes this, so that none overflows."""


def invariant_law(rates: Array, x: Array) -> Array:
    """Write a law with Σ_k x_k A[k,i] = x_i Σ_k A[i,k] for every i, where A = `rates` ≥ 0.

    Grassmann-Taksar-Heyman elimination never subtracts, so rates of any size keep their relative
    accuracy. It ignores the diagonal and overwrites `rates`. On a reducible chain it returns the
    law of one closed class.
    """
    size = len(x)
    last = size - 1
    for k in range(size - 1):
        outflow = rates[k, k + 1]
        for j in range(k + 2, size):
            outflow += rates[k, j]
        if outflow == 0:  # No later state can be reached from k, so its class is closed.
            last = k
            break
        rates[k, k] = outflow
        for j in range(k + 1, size):
            rates[k, j] /= outflow
        for i in range(k + 1, size):
            through = rates[i, k]
            if through != 0:
                for j in range(k + 1, size):
                    rates[i, j] += through * rates[k, j]
    fill(x, 0)
    x[last] += 1
    for k in range(last - 1, -1, -1):
        inflow = x[k]
        for i in range(k + 1, last + 1):
            inflow += x[i] * rates[i, k]
        if inflow != 0:  # x is normalised at each step, so that it cannot overflow.
            total = inflow + rates[k, k]
            x[k], rest = inflow / total, rates[k, k] / total
            for i in range(k + 1, last + 1):
                x[i] *= rest
    return x


def banded_law(band: Array, width: int, x: Array) -> Array:
    """`invariant_law` for the rates A[i, i + d] = band[i, middle + d], |d| ≤ `width`.

    Elimination fills in nothing outside the band, so it takes len(x)·width² steps.
    """
    middle, last = band.shape[1] // 2, len(x) - 1
    for k in range(len(x) - 1):
        reach = min(width, len(x) - 1 - k)
        outflow = band[k, middle + 1]
        for d in range(2, reach + 1):
            outflow += band[k, middle + d]
        if outflow == 0:
            last = k
            break
        band[k, middle] = outflow
        for d in range(1, reach + 1 if k + 2 < len(x) else 0):
            share = band[k, middle + d] / outflow
            for c in range(1, reach + 1):
                band[k + c, middle + d - c] += band[k + c, middle - c] * share
    fill(x, 0)
    x[last] += 1
    for k in range(last - 1, -1, -1):
        for c in range(1, min(width, last - k) + 1):
            x[k] += x[k + c] * band[k + c, middle - c]
        if x[k] > HUGE * band[k, middle]:
            for i in range(last, k, -1):
                x[i] *= band[k, middle] / x[k]
            x[k] = like(x[k], 1)
        else:
            x[k] /= band[k, middle]
    return normalise(x)
