"""The steps of the Wasserstein analysis, against their definitions."""

from fractions import Fraction as F

import numpy as np

import verigame as vg
from verigame import analysis as a
from verigame.model.measures import Measure


def test_w1_is_bracketed_to_64_bits():
    assert a.w1(Measure([[0, 0]]), Measure([[3, 4], ["3/7", "4/7"]])) == (F(20, 7),) * 2
    low, high = a.w1(Measure([[0, 0]]), Measure([[1, 1]]))
    assert low**2 < 2 < high**2 and high - low == F(1, 2**64)


def test_potentials_start_at_zero_and_fields_are_mean_moves():
    best = a.w2_squared(Measure([0, 2], [0.25, 0.75]), Measure([1, 5], [0.5, 0.5]))
    assert best.phi[0] == 0 and best.potential([0, 2]).tolist() == best.phi.tolist()
    assert [field.ravel().tolist() for field in best.fields] == [[-1, F(-5, 3)], [0, -3]]


def test_a_lift_has_the_least_weighted_spread():
    signals = [[[1, 0], [0.5, 0.5]], [[0.25, 0.75], [1, 0]], [[1, 0], [1, 0]]]
    flags = a.Flags(game := vg.Game(np.zeros((3, 2)), signals))
    for weights in [F(1, 3)] * 3, [F(1, 8), F(5, 8), F(1, 4)], [1, 0, 0]:
        form = flags.lift([[3, -2]], weights)[0]
        assert np.tensordot(form, game.signal_laws.exact, ((0, 1), (0, 2))).tolist() == [3, -2]
        # Slopes t_i must make up Σ t_i d_i = 5, and the least Σ t_i²/w_i has t_i ∝ w_i d_i.
        slopes = np.multiply(weights[:2], [F(1, 2), F(-3, 4)])
        slopes *= 5 / (slopes @ [F(1, 2), F(-3, 4)])
        assert (form[:2, 0] - form[:2, 1]).tolist() == slopes.tolist() and not form[2].any()
        assert form[0].sum() * weights[1] == form[1].sum() * weights[0]


def test_convexity_tries_every_law_of_its_grid(monkeypatch):
    tried = []
    monkeypatch.setattr(
        "verigame.analysis.wasserstein.convex_games.explanation",
        lambda game, joint, deadline: tried.append(tuple(joint.ravel())) or True,
    )
    assert a.convexity(vg.Game([[0, 0], [0, 1]]), divisions=3).convex is None
    assert len(tried) == 10 + 20 and len(set(tried)) == 26 and {sum(z) for z in tried} == {1}
    assert tried[1] == (F(1, 2), 0, 0, F(1, 2))
