"""The measures of changing worlds, random arms and domains, against their definitions."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import verigame as vg


def played(stages, actions=3, seed=0, **more):
    rng = np.random.default_rng(seed)
    mixes, payoffs = rng.dirichlet([1] * actions, stages), rng.random((stages, actions))
    return vg.History(vg.Setting(actions), mixes, mixes.argmax(axis=1), payoffs, **more)


@pytest.mark.parametrize("switches", [0, 1, 2, 9])
def test_switching_regret_is_that_against_the_best_sequence(switches):
    history, guarantee = played(6), vg.SwitchingRegret(lambda n, s: 1, switches=switches)
    for n, measure in enumerate(guarantee.measure(history), 1):
        paths = [p for p in product(range(3), repeat=n) if np.count_nonzero(np.diff(p)) <= switches]
        best = max(history.instant_regrets[range(n), path].sum() for path in paths)
        assert measure == pytest.approx(best / n)
    assert np.all(guarantee.floor(history) <= guarantee.measure(history))


@pytest.mark.parametrize("seed", range(5))
def test_interval_regret_is_on_a_true_interval_and_finds_the_worst(seed):
    history = played(300, seed=seed)
    guarantee = vg.IntervalRegret(lambda length, s: length**0.7 + 3, total=True)
    lengths, regrets = guarantee.lengths(history), history.instant_regrets
    totals = guarantee.measure(history) * lengths
    for n, length in enumerate(lengths, 1):
        assert totals[n - 1] == pytest.approx(regrets[n - length : n].sum(axis=0).max())
    every = ((a, b) for b in range(301) for a in range(b))
    worst = max(regrets[a:b].sum(axis=0).max() / ((b - a) ** 0.7 + 3) for a, b in every)
    assert (totals / guarantee.bounds(history)).max() == pytest.approx(worst, rel=0.02)


@pytest.mark.parametrize("since", [0, 40])
def test_interval_regret_is_at_least_as_tight_as_on_the_whole_play(since):
    history = played(300, seed=3, since=since)
    history.payoffs[:, 0] = np.minimum(history.payoffs[:, 0] + 0.2, 1)
    guarantee = vg.IntervalRegret(lambda length, s: length**0.5, total=True)
    shares = guarantee.measure(history) * guarantee.lengths(history) / guarantee.bounds(history)
    whole = history.instant_regrets.cumsum(axis=0).max(axis=1) / history.stages**0.5
    assert np.all(shares >= whole - 1e-12)


def test_pseudo_regret_reads_the_means_and_the_least_gaps_so_far():
    means, given = np.array([[0.9, 0.4, 0.9], [0.1, 0.7, 0.7], [0.6, 0.5, 0.7]]), []
    history = replace(played(3, means=means), actions=np.array([1, 0, 2]), sampled=True)
    guarantee = vg.PseudoRegret(lambda n, s, gaps: given.append(gaps) or 1, switches=2)
    assert guarantee.measure(history) == pytest.approx([0.5, 1.1 / 2, 1.1 / 3])
    guarantee.bounds(history)
    assert np.allclose(given, [[0, 0.5, 0], [0.6, 0.5, 0], [0.1, 0.2, 0]])


@pytest.mark.parametrize(
    ("domain", "best"),
    [
        (vg.Ball([1, 0], 2), 3 + 2 * 5),
        (vg.Box([0, -1], [2, 5]), 6 + 4),
        (vg.Polyhedron([[-1, 0], [0, -1], [1, 2]], [0, 0, 4]), 12),
    ],
)
def test_linear_regret_is_against_the_best_point(domain, best):
    history = vg.History(
        vg.Setting(2), np.array([[1.0, 0]]), np.zeros(1, int), np.array([[3.0, -4]])
    )
    assert vg.LinearRegret(lambda n, s: 1, domain=domain).measure(history) == pytest.approx(
        best - 3
    )


def test_combinators_read_a_total_as_a_total():
    class Total(vg.Hedge):
        guarantee = vg.ExternalRegret(lambda n, s: n**0.5, total=True)

    class Average(vg.Hedge):
        guarantee = vg.ExternalRegret(lambda n, s: n**-0.5)

    for combine in vg.strategies.BlumMansour, vg.strategies.Doubling:
        bounds = [combine(s()).guarantee.average_bound(50, vg.Setting(3)) for s in (Total, Average)]
        assert bounds[0] == pytest.approx(bounds[1])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: vg.PseudoRegret(lambda n, s: 1), "n, setting, gaps"),
        (lambda: vg.PseudoRegret(lambda n, s, g: 1, rewards="normal"), "gaussian"),
        (lambda: vg.BanditRegret(lambda n, s: 1, delta=5), "between 0 and 1"),
        (lambda: vg.ExternalRegret(lambda n, s: 1, sharper=None), "a tuple of functions"),
        (lambda: vg.SwitchingRegret(lambda n, s: 1, switches=-1), "switches"),
        (lambda: vg.IntervalRegret(vg.DataBound(len)), "many intervals"),
        (lambda: vg.LinearRegret(lambda n, s: 1, domain=vg.Orthant(2)), "unbounded"),
        (lambda: vg.LinearRegret(lambda n, s: 1, domain=vg.Polyhedron([[1, 1]], [1])), "unbounded"),
        (lambda: vg.SameAs(3), "reference"),
        (lambda: vg.DataBound(lambda h: 1).on(played(3)), "each stage"),
    ],
)
def test_a_malformed_guarantee_is_refused(build, message):
    with pytest.raises(vg.InputError, match=message):
        build()
