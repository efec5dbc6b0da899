"""Regret and approachability under partial monitoring (chapters 6 to 8).

A file's name ends with the number of its main result.

naive_grid_6_16: Theorems 6.16, 7.17 and 8.12; Lemma 6.17; Propositions 6.22 and 7.7.
worst_case_evaluation_6_19: Assumption 6.15; Corollary 6.19; Propositions 6.18, 6.20 and 6.25.
best_response_complex_7_18: Lemma 7.9; Propositions 7.18, 7.28 and 7.29; Theorem 7.30.
laguerre_rates_7_20: Theorems 7.14, 7.19, 7.20 and 7.23.
calibration_on_complexes_7_22: Theorem 7.22, and calibration between neighbours.
approachability_8_8: Theorem 8.8; the doubling trick (Proposition 6.24, Corollary 8.13).
incomplete_information_8_14: Theorem 8.14.
block_weights: The strategy of Lugosi, Mannor and Stoltz.
observable_games: `NeighbourhoodWatch`, `CBP` and `FromSignals`, which the thesis does not have.
found_cells: `Laguerre` when it finds its cells during play.
examples: Label-efficient prediction, matching pennies, and private types.
shared_checks: The games and the checks that these files share.
stage_conditions: The conditions of the proofs, checked at each stage of the compiled strategies.

The longer proofs have files of their own.

optimal_rates: Theorems 7.19 and 7.20.
finite_responses: The responses and the linear forms that those two theorems use.
observed_outcomes: Theorems 7.14 and 7.22.
regular_evaluation: Theorem 6.16, for a bounded evaluation.
flag_estimates: Lemma 6.17.
consistency_from_calibration: Propositions 7.7 and 6.25.
best_response_areas: Lemma 7.9.
typed_play: Draws and sums by type, and the rule that draws the type.
regret_by_type: That rule's regret on unbiased estimates: its mean, its tails and its limit.
exploration: Weights of order n^(−1/3), and importance-weighted gains.
largest_sum, largest_sum_tails: Sums that meet Blackwell's condition for the negative orthant.
"""
