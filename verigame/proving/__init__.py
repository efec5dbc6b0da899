"""Proving a user's learner from its code, and having Lean's kernel check any theorem again.

`prove` reads the code with `tracing`, and tests that reading with `agreement` and `evaluation`. It
states the `conclusions`, proves them with `search`, and says what is left open with `explanations`.
`export` writes a theorem in Lean, from its `statements`, `scripts` and `certificates`, and `kernel`
runs Lean.
"""
