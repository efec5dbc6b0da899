"""Regret and its uses (chapter 4 and section 5.1)."""
