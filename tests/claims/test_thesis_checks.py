"""Checks of the thesis whose bound is loose still fail on a player who ignores the strategy."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from verigame.claims import Sample
from verigame.claims.evidence import Mismatch
from verigame.thesis.approachability.weak_approachability import random_guesses
from verigame.thesis.transport import displacement


@pytest.mark.parametrize("guess", range(1, 9))
def test_no_fixed_guess_passes_for_a_random_one(guess):
    t = Sample(seed=0, effort=1, level=1e-8)
    t.rng = SimpleNamespace(
        integers=lambda low, high, size: np.full(size, guess), binomial=t.rng.binomial
    )
    with pytest.raises(Mismatch, match="the mean 0 of"):
        random_guesses.function(t)


def test_uniform_play_does_not_pass_for_displacement_approachability(monkeypatch):
    class Uniform(displacement.Player):
        def mix(self):
            return 0 * super().mix() + Fraction(1, 2)

    monkeypatch.setattr(displacement, "Player", Uniform)
    result = displacement.along_a_line.run()
    assert not result.passed
    assert "≤ 0" in result.details[0]
