"""The invariant law of a Markov chain."""

from verigame.numerics import Array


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
        if outflow == 0:  # No way on from k: its class is closed.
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
    x[:] = rates[0, 0] - rates[0, 0]
    x[last] += 1
    for k in range(last - 1, -1, -1):
        inflow = x[k]
        for i in range(k + 1, last + 1):
            inflow += x[i] * rates[i, k]
        if inflow != 0:  # Staying a law at each step rules out overflow.
            total = inflow + rates[k, k]
            x[k], rest = inflow / total, rates[k, k] / total
            for i in range(k + 1, last + 1):
                x[i] *= rest
    return x
