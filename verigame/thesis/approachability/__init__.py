"""Approachability under full monitoring (chapter 2 and section 5.3)."""
