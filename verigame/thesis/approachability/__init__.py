"""Approachability under full monitoring (chapter 2 and section 5.3).

blackwell: B-sets and Blackwell's theorem (2.2, 2.3, 2.5, 6.6, 8.4, 9.11).
convex_sets: approachable or excludable (2.4, 6.7, 8.5, 8.6).
weak_approachability: Blackwell's segments (2.7, 8.7), and an interval without signals (8.9).
l2_spaces: L² (2.9 to 2.12), unbounded payoffs, and activations (2.15, 2.16).
continuous_time, durations (2.13, 2.14) and bounded_memory: the rest of section 2.3.
reductions: regret from approachability (5.1), and approachability from calibration.
constrained: the most reward under constraints, which the thesis does not have.
instances: what these share.

The long proofs are beside them:
plays: the repeated game, its means and its projections.
rates, doob and summable: from a bound on one stage to rates, and to almost sure limits.
b_sets: Blackwell's theorem, his linear program, and proximal normals.
timed_means and unbounded: stages of unequal length, and unbounded payoffs.
epigraph and calibrated: the two reductions.
segments and no_signals: the two examples of sets that are neither approachable nor excludable.
half_spaces: a half-space is one or the other, even without signals.
"""
