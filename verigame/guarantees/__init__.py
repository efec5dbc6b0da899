"""The guarantees that a learner may have, and the record of play on which they are judged."""
