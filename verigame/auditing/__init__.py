"""From a user's log to its audit. The scores and the test are in `analysis.logs`."""
