"""Approachability in the Wasserstein space (chapter 9).

wasserstein: Kantorovich duality (9.2), barycentric fields and Brenier's map (9.12 to 9.18).
informative_game: the game on measures that stands for a game with signals (9.4, 9.6, 9.7, 9.23).
kantorovich_potentials: approaching a set of measures (9.20, 9.22, 9.24).
grid_cycle: the proof that, on a grid, the step of Theorem 9.20 need not converge.
displacement: convex games and displacement approachability (9.28 to 9.30).
conjectures: the two that close the chapter.
"""
