"""The lab on the two-armed bandit.

exploration: the oracle, greedy play and forced exploration (questions 1, 4, 5 and 8 to 11).
martingales: the martingales and their law of large numbers (questions 2, 3, 6, 7 and 12 to 16).
narendra: Narendra's scheme (questions 17 to 22).

Those three files hold the claims. Their theorems are in:

process: the bandit as a process of the prover.
gains: the gain and the estimates under any strategy, and the oracle.
greedy: the chance that greedy play keeps each arm.
forcing: forced exploration.
large_numbers: the law of large numbers for martingales.
scheme: Narendra's scheme.
convergence: lemmas on almost sure limits, for any process.
"""
