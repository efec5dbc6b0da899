"""Learners without external, internal or swap regret (chapter 4, section 5.1).

Each strategy has a compiled state, which plays, and a guarantee, which states the same rule again
on a whole history. The two are written apart on purpose, so that each checks the other.
"""
