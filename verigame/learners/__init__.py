"""What a learner is: its setting, its feedback, strategies, and the natures that it meets."""
