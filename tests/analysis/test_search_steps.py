"""The steps of the exact searches. A poor step still ends in a true answer, only later."""

from fractions import Fraction as F

import numpy as np
import pytest

import verigame as vg
from verigame.analysis.approachability.search import CoverSearch
from verigame.analysis.incomplete.concavification import _Cell
from verigame.exact.deadline import NEVER, Deadline, OutOfTime
from verigame.exact.matrices import fmpqs, fractions


def excesses(seed, shape=(3, 4, 3)):
    return np.random.default_rng(seed).integers(-9, 6, shape)


@pytest.mark.parametrize("seed", range(4))
def test_a_search_starts_from_the_best_pure_attack_and_the_safest_row(seed):
    M = excesses(seed)
    search = CoverSearch(fmpqs(M), None, NEVER)
    assert search.margin == -min(M[:, i].max() for i in range(4))
    assert search.attack.excess == M.min(axis=1).max()


@pytest.mark.parametrize("seed", range(8))
def test_an_attack_is_made_of_laws_and_does_what_it_says(seed):
    M = excesses(seed)
    search = CoverSearch(fmpqs(M), None, NEVER)
    for step in lambda: None, lambda: search._respond(fmpqs([F(1, 3)] * 3)), search.run:
        step()
        excess, weights, mixes = vars(search.attack).values()
        assert weights.sum() == 1 and mixes.sum(axis=1).tolist() == [1] * 3
        assert (weights @ (M @ mixes[0])).min() == excess


@pytest.mark.parametrize("slow", ["nature", "constraints"])
def test_one_side_goes_on_when_the_other_is_out_of_time(slow, monkeypatch):
    step, stalled = CoverSearch._step, [slow]

    def hurried(search, tree):
        if tree.side.name in stalled:
            raise OutOfTime
        step(search, tree)

    monkeypatch.setattr(CoverSearch, "_step", hurried)
    game, target = vg.Game([[[0, 0], [2, 0]], [[0, 1], [0, 0]]]), vg.Box(high=[0.4, 0.4])
    assert vg.decide(game, target, time_limit=None).cover.side != slow
    stalled[:] = "nature", "constraints"
    assert vg.decide(game, target, time_limit=None).approachable is None


def test_a_program_is_not_begun_without_a_microsecond_an_entry(monkeypatch):
    side, asked = CoverSearch(fmpqs(excesses(0)), None, NEVER).nature.side, []
    monkeypatch.setattr(Deadline, "check", lambda self, ahead=0: asked.append(ahead))
    side.relax(fmpqs(np.eye(3, dtype=int)))
    assert side.shape(3) == (6 * 3, 3 * 4 + 1) and asked[0] == pytest.approx(18 * 13e-6)


def test_a_cell_is_cut_across_its_widest_extent():
    tree = CoverSearch(fmpqs(excesses(0)), None, NEVER).nature
    points = fmpqs([[0, 1, 0], ["1/8", "7/8", 0], ["1/9", "2/9", "2/3"], ["1/7", "1/2", "5/14"]])
    # The second coordinate runs from 2/9 to 1, and 1/2 is the eighth below its middle.
    normal = fractions(tree.bisector(points))
    assert normal @ [F(1, 2), F(1, 2), 0] == 0 and normal @ [0, F(1, 2), F(1, 2)] == 0
    simplex, weights = points[:3], fmpqs([1, 1, 1])
    assert (fractions(simplex @ tree.bisector(simplex, weights))).tolist() == [1, 0, -1]
    tree.tight = fmpqs(["1/4", "1/4", "1/2"]) @ simplex
    normal = tree.bisector(simplex, weights)
    assert normal @ tree.tight == 0 and normal @ simplex[1] == 0


@pytest.mark.parametrize("seed", range(30, 42))
def test_signals_do_not_hide_that_a_target_is_excludable(seed):
    payoffs, target = excesses(seed, (2, 3, 2)), vg.Box(high=[-1, -1])
    dark, seen = (vg.decide(vg.Game(payoffs, s), target) for s in ([["c"] * 3] * 2, None))
    assert bool(dark.excludable) == bool(seen.excludable)


@pytest.mark.parametrize("seed", range(4))
def test_replies_bound_u_on_a_cell_and_leave_a_tight_cut(seed):
    states, m = excesses(seed, (2, 3, 3)), fmpqs([1, -2])
    cell = _Cell(fmpqs(states), fmpqs([[1, 0], ["1/5", "4/5"]]))
    assert fractions(cell.middles[:, 0]).tolist() == [1, F(3, 5), F(1, 5)]
    before = cell.excess(m)
    cell.reply(m, NEVER)
    assert cell.excess(m) <= before
    for k in range(1, 6):
        q = np.array([F(k, 5), F(5 - k, 5)])
        u = vg.value(np.tensordot(q, states, 1)).value
        assert u - q @ [1, -2] <= fractions([cell.excess(m)])[0]
    assert all(c.height - c.belief @ m == cell.excess(m) and c.belief.sum() == 1 for c in cell.cuts)
