"""Theorems for other proofs to `use`.

`foundations` holds all that is not proved here: the prover's rules, and the cited results. The rest
is derived from them: `functions` for exp, log, roots and positive parts, `laws` for finite sums,
maxima, Jensen and Hoeffding, `simplex` for the projection, `processes` for the rule for stages,
`tails` for the maximal inequality and Azuma's bound, `limits` for almost sure limits, `weights` for
the exponential potential, `parabolas` for bounds of the second order on exp and log, and `regret`
for regret matching and Hedge on every path.
"""

from verigame.symbolic.library import (
    foundations,
    functions,
    laws,
    limits,
    parabolas,
    processes,
    regret,
    simplex,
    tails,
    weights,
)

__all__ = [
    "foundations",
    "functions",
    "laws",
    "limits",
    "parabolas",
    "processes",
    "regret",
    "simplex",
    "tails",
    "weights",
]
