"""Learners that see only their own reward, against any sequence of payoffs.

The rules for stochastic arms, such as greedy play, are in `strategies.bandit_rules`.
"""
