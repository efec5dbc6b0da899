"""Regret and approachability under partial monitoring (chapters 6 to 8)."""
