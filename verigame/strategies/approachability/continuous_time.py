"""Approachability in continuous time: ż = ρ(x(z), j) − z (Benaïm, Hofbauer and Sorin)."""

from __future__ import annotations

import numpy as np

from verigame.errors import InputError, LimitError, require_positive, whole
from verigame.guarantees.approachability import vectors
from verigame.learners.natures import Nature
from verigame.learners.setting import Setting
from verigame.model.games import Game
from verigame.model.numbers import Entries, Floats, Rationals
from verigame.model.targets import Target, require_target
from verigame.numerics import draw
from verigame.strategies.approachability.blackwell import projected_game

MAX_STEPS = 10**6
"""The most steps of one path. Each runs in Python, and its point is kept."""


def flow(
    game: Game,
    target: Target,
    nature: Nature,
    start: Entries,
    *,
    time: float,
    step: float = 0.01,
    seed: int = 0,
) -> Floats:
    """Euler's scheme for ż = ρ(x(z), j) − z in `game`, where x(z) is Blackwell's mix for `target`.

    The path runs from `start` until `time`, and row n is its point at time n·`step`. `nature`
    chooses the column j at each step, and `seed` fixes the draws.

    On a B-set the exact flow has d(z_t) ≤ e^{−t} d(z_0). A step of length h ≤ 1/2 obeys
    d_{n+1}² ≤ (1 − 2h) d_n² + h²‖ρ − z_n‖², so d_n² ≤ e^{−2nh} d_0² + hK²/2 if ‖ρ − z‖ ≤ K.

    >>> flow(vg.Game([[0]]), vg.Point(0), vg.Fixed([0]), 8, time=1, step=0.5).ravel()
    array([8., 4., 2.])
    """
    require_target(target)
    require_positive(time=time or 0, step=step or 0)
    if step > 0.5:
        raise InputError(f"step is {step}; give at most 0.5")
    if time / step > MAX_STEPS:
        raise LimitError(f"time / step is over {MAX_STEPS:,}; take a longer step")
    setting, rng = Setting.of(game), np.random.default_rng(whole(seed, "seed", 0))
    projected, payoffs = projected_game(setting, target), vectors(setting, target)
    projector, opponent = target.projector(), nature.state(game)
    path = [Rationals(start, "start", [0, 1]).floats.reshape(-1)]
    target.distance(path[0])  # Refuses a start of the wrong length.
    for u, v in rng.random((round(time / step), 2)):
        nearest = projector.project(z := path[-1])
        projected.direction[:] = z - nearest
        x = projected.separating_mix(nearest)
        outcome = opponent.choose(x, u)
        opponent.observe(draw(x, v), outcome)
        path.append(z + step * (x @ payoffs[:, outcome] - z))
    return np.array(path)
