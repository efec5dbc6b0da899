"""The steps inside learners of regret and bandit rules, on inputs that play seldom reaches."""

import numpy as np
import pytest
from plays import NUMBERS, play, softmax

import verigame as vg
from verigame import strategies as s


def test_regret_testing_redraws_uniformly_just_when_a_block_fails():
    strategy = s.RegretTesting(divisions=4, block=3, tolerance=0.25)
    state, seen = strategy.state(vg.Setting(2, None, (0, 2), np.random.default_rng(0))), []
    for _ in range(400):
        held = state.mix().copy()
        for payoffs in [[2.0, 0.0]] * 3 + [[0.0, 2.0]] * 3 * int(held[0] >= 0.75):
            assert state.mix().tolist() == held.tolist()  # A regret of just 0.25 passes.
            state.observe(0, np.array(payoffs))
        seen.append(int(4 * state.mix()[0]))
    assert np.bincount(seen) == pytest.approx([80] * 5, abs=25)


@pytest.mark.parametrize("loss", [s.ABSOLUTE_LOSS, s.SQUARE_LOSS, s.LOG_LOSS])
def test_advice_is_weighed_by_its_past_losses(loss):
    rng = np.random.default_rng(0)
    advice, y = rng.uniform(0.02, 0.98, (12, 3)), rng.random((12, 1))
    logarithmic = -y * np.log(advice) - (1 - y) * np.log(1 - advice)
    losses, rate = {"absolute": (abs(advice - y), 0), "square": ((advice - y) ** 2, 2)}.get(
        loss.name, (logarithmic, 1)
    )
    for strategy in None, vg.Hedge(0.7):
        merged, span = s.aggregate(advice, y[:, 0], loss, strategy), max(np.ptp(losses), 1)
        rates = np.sqrt(4 * np.log(3) / np.arange(1, 13)) / span
        rates = [0.7 / span] * 12 if strategy else [rate] * 12 if rate else rates
        weights = np.array([softmax(-r * losses[:n].sum(axis=0)) for n, r in enumerate(rates)])
        np.testing.assert_allclose(merged.weights, weights)
        if strategy or rate != 2:
            np.testing.assert_allclose(merged.forecasts, (weights * advice).sum(axis=1))
        else:
            at_0, at_1 = (np.log((weights * np.exp(-2 * (advice - k) ** 2)).sum(1)) for k in (0, 1))
            np.testing.assert_allclose(merged.forecasts, 1 / 2 + (at_1 - at_0) / 4)
        assert merged.loss == pytest.approx(loss.function(merged.forecasts, y[:, 0]).mean())
        assert merged.regret == pytest.approx(merged.loss - losses.mean(axis=0).min())


def test_blum_mansour_plays_the_stationary_law_of_regret_matchers():
    history, regrets = play(s.BlumMansour(), NUMBERS), np.zeros((3, 3))
    for x, payoffs in zip(history.mixes, history.payoffs, strict=True):
        weights = np.where(regrets.max(axis=1, keepdims=True) > 1e-12, regrets.clip(0), 1)
        laws = weights / weights.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(x @ laws, x, atol=1e-9)
        regrets += x[:, None] * (payoffs - (laws @ payoffs)[:, None])


def test_a_sampled_inner_learner_draws_its_own_actions():
    state = s.SwapMatching([[0, 0], [1, 1]], vg.RegretMatching(sampled=True)).state
    after = set()
    for seed in range(12):
        learner = state(vg.Setting(2, rng=np.random.default_rng(seed)))
        learner.mix()
        learner.observe(0, np.array([0.0, 1.0]))
        after.add(learner.mix()[1])
    assert after == {0.5, 1}  # No regret if it drew the better swap.


@pytest.mark.parametrize("wrap", [s.Doubling, s.Delayed])
@pytest.mark.parametrize("reduction", [s.StoltzLugosi, s.BlumMansour])
def test_a_reduction_plays_a_wrapped_learner_that_has_no_guarantee(reduction, wrap):
    plain, shipped = reduction(wrap(vg.Hedge().start)), reduction(wrap(vg.Hedge()))
    np.testing.assert_allclose(play(plain, NUMBERS, 9).mixes, play(shipped, NUMBERS, 9).mixes)
    with pytest.raises(vg.InputError, match="for a guarantee"):
        _ = plain.guarantee


def test_a_bound_with_a_delta_gives_no_approachability_on_every_path():
    class Likely(vg.RegretMatching):
        guarantee = vg.ExternalRegret(lambda n, setting: n**-0.5, delta=0.1)

    with pytest.raises(vg.InputError, match="on every path"):
        _ = s.FromLearner(vg.Point(0), Likely()).guarantee


def test_narendras_ode_is_logistic_in_the_summed_steps():
    times = np.cumsum([0, *(2.5 / (2.5 + np.arange(1, 6)))])
    found = s.Narendra(2.5, 0.3).ode(vg.Bandit([0.7, 0.2]), range(1, 7))
    np.testing.assert_allclose(found / (1 - found), 3 / 7 * np.exp(times / 2))


def test_the_declared_softmax_survives_a_long_lead():
    strategy = vg.Hedge(400)
    found = strategy.guarantee.conditions[0](play(strategy, NUMBERS, 60))
    assert np.all(found.left <= found.rounding)


def test_greedy_splits_a_tie_among_the_leaders_alone():
    state = s.Greedy().state(vg.Setting(4))
    for arm, reward in enumerate([0.25, 0.5, 0.0, 0.5]):
        state.observe(arm, reward)
    assert state.mix().tolist() == [0, 0.5, 0, 0.5]


def test_the_first_block_speaks_for_the_doubling():
    doubling = s.Doubling(blocks=lambda k: vg.RegretMatching(sampled=k == 0))
    assert doubling.sampled and doubling.guarantee.sampled and not s.Doubling(abs).sampled


def test_results_print_without_their_tables():
    game, grid = vg.Game([[12345]]), s.WeakForecaster(2, 1)
    printed = [
        s.aggregate([[0.5]], [1], s.SQUARE_LOSS),
        s.SQUARE_LOSS,
        s.SwapMatching([[0, 0]]),
        s.SwapMatching([[0, 0]]).guarantee,
        grid,
        vg.decide(game, vg.Orthant(1)),
        vg.analysis.classify(game),
    ]
    for text in map(repr, printed):
        assert not any(f"{word}(" in text for word in ("array", "Game", "Box", "Diagram")), text
    assert grid == s.WeakForecaster(2, 1) and "function" not in repr(s.SQUARE_LOSS)


def test_a_later_block_may_have_fewer_conditions_and_have_more_types():
    doubling = s.Doubling(blocks=lambda k: s.FictitiousPlay() if k else vg.Hedge())
    found = doubling.guarantee.conditions[0](play(doubling, NUMBERS, 4))
    assert np.all(found.left <= found.right + found.rounding)
    grids = s.Doubling(blocks=lambda k: s.NaiveGrid(k + 1))
    assert grids.state(vg.Setting.of(vg.Game(np.eye(2)), 3)).types == 3
