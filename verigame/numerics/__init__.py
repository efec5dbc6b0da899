"""The vocabulary in which strategies are written, for floats, Fractions and the prover alike."""

from verigame.numerics.scalars import Array, Real, exp, like, log, positive, sqrt
from verigame.numerics.vectors import (
    add_scaled,
    add_shifted,
    dot,
    draw,
    fill,
    largest,
    normalise,
    positive_part,
    scaled,
    shifted,
    size,
    softmax,
    total,
    with_uniform,
)

__all__ = [
    "Array",
    "Real",
    "add_scaled",
    "add_shifted",
    "dot",
    "draw",
    "exp",
    "fill",
    "largest",
    "like",
    "log",
    "normalise",
    "positive",
    "positive_part",
    "scaled",
    "shifted",
    "size",
    "softmax",
    "sqrt",
    "total",
    "with_uniform",
]
