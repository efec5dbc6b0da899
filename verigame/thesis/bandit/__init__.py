"""The lab on the two-armed bandit."""
