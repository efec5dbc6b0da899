"""What a learner may promise, and the record of play on which that is judged."""
