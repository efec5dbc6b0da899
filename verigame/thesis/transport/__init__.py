"""Approachability in the Wasserstein space (chapter 9)."""
