"""Approachability under full monitoring (chapter 2, section 5.3)."""
