"""Forecasts and calibration (chapter 3, sections 5.2 and 7.1).

empirical_tests: tests that can be gamed, Oakes's adversary, and the other examples of section 3.1.
inspection_rules: Theorems 3.3 and 3.4, and the inspector's game.
merging: Theorem 3.8, Blackwell and Dubins, and Bayesian forecasters.
from_internal_regret: Lemmas 5.8 and 6.12; Theorems 5.7, 6.13 and 7.12; Proposition 7.5.
grid_calibration: Theorem 3.12, Lemma 6.3, best replies to forecasts, and the size of a grid.
graph_calibration: Lemmas 5.10 and 5.12, and Theorem 5.11.
weak_calibration: Lemma 5.13, Theorem 5.14, weak calibration and random rounding.
high_probability: Corollaries 7.6 and 7.13.
laguerre_diagrams: Proposition 7.10, Lemma 7.11, Buck's bound and rescaling.
hoeffding_azuma: Lemmas 7.24, 7.25 and 9.9.

The longer proofs are beside them:

binary_states: Dawid's expert, the alternating sequence and the Markov chain.
likelihood: a likelihood that keeps up with the truth gives almost weak merging.
regret_rates: the rates of internal regret, when both players draw.
calibrated_play: an invariant law of the regrets is calibrated, on grids, diagrams and graphs.
nets: finite ε-nets, and ε-calibration from calibration on one.
rounding: random rounding makes a weakly calibrated forecaster ε-calibrated.
best_replies: best replies to calibrated forecasts have no internal regret.
arrangements: hyperplanes make a Laguerre diagram.
hyperbolic_cosine: cosh √t is convex.
norm_tails: Gaussian tails for martingales in any dimension, and for their positive parts.
"""
