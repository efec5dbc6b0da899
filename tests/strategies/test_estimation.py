"""The estimates, tunings and constants of the strategies for signals, against their definitions."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import pi, sqrt

import numpy as np
import pytest
from numpy.linalg import norm
from plays import play, softmax, wander

import verigame as vg
from verigame import strategies as s
from verigame.analysis.signals.flags import Flags
from verigame.analysis.signals.regret import Benchmark
from verigame.model.catalog import GAMES
from verigame.strategies.signals.estimation import Exploration, decay

CLEAR, FAINT = [[0.9, 0.1], [0.2, 0.8]], [[0.75, 0.25], [0.5, 0.5]]
NONE = [[1, 0], [1, 0]]
PAYOFFS = [[-3, -1], [0, 0.5], [7, -2], [-1, 4], [4, 2]]
COSTLY = vg.Game(PAYOFFS, [CLEAR, FAINT, NONE, NONE, NONE])
NOISY = vg.Game(PAYOFFS[2:], [CLEAR, FAINT, CLEAR])
OPEN = vg.Game(PAYOFFS[2:])
REGRETS = vg.Game(COSTLY.payoffs[2:4].T - COSTLY.payoffs[..., None], COSTLY.signals)
PLANS = [
    (vg.Laguerre(), COSTLY),
    (vg.Laguerre(printed=True), COSTLY),
    (vg.Laguerre(calibration="neighbours"), COSTLY),
    (vg.Laguerre(True, "complex"), COSTLY),
    (vg.Laguerre(calibration="complex"), NOISY),
    (vg.Laguerre(), NOISY),
    (vg.Laguerre(), OPEN),
    (s.NaiveGrid(2, 0.3), COSTLY),
    (s.NaiveGrid(3), NOISY),
    (s.SignalBlackwell(vg.Orthant(2)), REGRETS),
]
each_plan = pytest.mark.parametrize(("strategy", "game"), PLANS)


def moments(plan):
    """For each type: its true gains, and the mean squares of the forms, as I x J x gains."""
    scores, laws = plan.scores.floats, plan.game.signal_laws.floats
    for a, b in plan.gains:
        yield (
            (scores[a] - scores[b]).T,
            laws @ (plan.forms.floats[..., a] - plan.forms.floats[..., b]) ** 2,
        )


def over(law):
    return np.array([p and 1 / p for p in law.floats])


@each_plan
def test_the_constants_and_the_bound(strategy, game):
    plan, setting = strategy.plan(game), vg.Setting.of(game)
    law, scale = plan.exploration.law, plan.exploration.scale
    size = max((gains**2).sum(axis=1).max() for gains, _ in moments(plan))
    noise = max(
        (over(law) @ squares.sum(axis=2) if scale else (squares - gains**2).sum(axis=2)).max()
        for gains, squares in moments(plan)
    )
    cost = max(norm(np.maximum(law.floats @ plan.losses[:, j], 0)) for j in range(game.outcomes))
    assert (
        plan.constants == pytest.approx((size, noise, cost)) and abs(plan.scores.exact).max() == 1
    )
    for n in 3, 1000:
        explored, inverses = plan.exploration.sums(n)
        gain = plan.unit * (sqrt(n * size + noise * inverses) + sqrt(noise * inverses)) / n
        drawn, loss = plan.unit * sqrt(size / n), plan.unit * cost * explored / n
        if isinstance(strategy, s.SignalBlackwell):
            expected = gain + loss
        else:
            epsilon, slope = strategy.forecasts(game).transfer
            if isinstance(strategy, s.NaiveGrid):
                assert strategy.calibration.bound(n, setting) == pytest.approx(gain + drawn)
                assert strategy.epsilon(game) == pytest.approx(epsilon + loss)
            elif strategy.calibration == "diagram":
                slope = 1
            gain += 0 if getattr(strategy, "printed", False) else drawn
            expected = epsilon + slope * gain + loss + setting.span / (2 * sqrt(n))
        assert strategy.guarantee.bound(n, setting) == pytest.approx(expected)


@pytest.mark.parametrize(("strategy", "game"), PLANS[:-1])
def test_a_loss_is_the_shortfall_from_the_best_response(strategy, game):
    plan, payoffs = strategy.plan(game), game.payoffs.floats
    best = (plan.responses.floats @ payoffs).max(axis=0)
    np.testing.assert_allclose(plan.unit * plan.losses[..., 0], best - payoffs, atol=1e-12)


@pytest.mark.parametrize(("strategy", "game"), PLANS[:-1])
def test_calibration_transfers_to_regret(strategy, game):
    (epsilon, slope), plan = strategy.forecasts(game).transfer, strategy.plan(game)
    laws = np.linspace([1, 0], [0, 1], 1201)
    scores = plan.unit * plan.scores.floats @ laws.T
    regrets = (laws @ game.payoffs.floats.T).max(
        axis=1
    ) - plan.responses.floats @ game.payoffs.floats @ laws.T
    behind = np.array([np.maximum(scores[a] - scores[b], 0).max(axis=0) for a, b in plan.gains])
    assert np.all(regrets <= epsilon + slope * behind + 1e-9)
    assert epsilon == pytest.approx(regrets[behind < 1e-12].max(), abs=1e-9)


def test_between_two_cells_regret_is_the_lead_in_score():
    forecasts = vg.Laguerre().forecasts(vg.Game(PAYOFFS[2:4]))
    assert forecasts.transfer == pytest.approx((0, 1))


@pytest.mark.parametrize("scale", [0.3, 2.5])
@pytest.mark.parametrize("n", [1, 9, 15, 16, 17, 400])
def test_sums_of_exploration_are_bounded_by_their_integrals(scale, n):
    decaying, t = Exploration(vg.Law([1]), Fraction(scale), True), np.arange(1, n + 1)
    weights = np.minimum(scale * t ** (-1 / 3), 1)
    full = (weights == 1).sum()
    integral = full + 3 / 4 * ((n + 1) ** (4 / 3) - (full + 1) ** (4 / 3)) / scale
    np.testing.assert_allclose(decaying.weights(t), weights)
    assert decaying.sums(n) == pytest.approx((min(n, 3 / 2 * scale * n ** (2 / 3)), integral))
    assert np.all(np.add(decaying.sums(n), 1e-9) >= (weights.sum(), (1 / weights).sum()))
    assert Exploration(vg.Law([1]), Fraction(1, 4)).sums(n) == (n / 4, 4 * n)
    assert Exploration(vg.Law([1])).sums(n) == (0, n)


def test_the_exact_decay_is_exact_at_cubes_and_near_elsewhere():
    assert [decay(Fraction(3), n) for n in (1, 8, 1000)] == [3, Fraction(3, 2), Fraction(3, 10)]
    for n in range(1, 200):
        root = 3 / decay(Fraction(3), n)
        assert root.denominator <= 16 and abs(root - n ** (1 / 3)) < 1 / 32
        assert decay(3.0, n) == pytest.approx(3 * n ** (-1 / 3))


@pytest.mark.parametrize("strategy", [vg.Laguerre(), vg.Laguerre(calibration="neighbours")])
def test_exploration_balances_noise_against_cost(strategy):
    signals = [["a", "b", "b"], ["b", "a", "b"], *[["c"] * 3] * 3]
    plan = strategy.plan(
        game := vg.Game([[-1, -2, -1], [-9, -4, -7], [5, 0, 1], [0, 3, 2], [1, 1, 6]], signals)
    )
    law, squares = plan.exploration.law, np.concatenate([m for _, m in moments(plan)], axis=2)
    noise = np.tensordot(over(law), squares, 1).max()
    scale = (noise / (12 * pi * plan.cost(law.floats) ** 2)) ** (1 / 3)
    assert float(plan.exploration.scale) == pytest.approx(scale, rel=5e-3)
    costs = plan.losses.clip(0).max(axis=(1, 2))
    weights = np.sqrt(squares.max(axis=(1, 2)) / np.maximum(costs, 1e-9))
    np.testing.assert_allclose(law.floats, weights / weights.sum(), atol=1 / 240)
    np.testing.assert_allclose(plan.forms.floats.sum(axis=1), 0, atol=1e-12)
    printed = replace(strategy, printed=True).plan(game).exploration
    assert printed == Exploration(vg.Law.uniform(5), 5, True)


class Listening:
    """Holds one law on the types, and keeps what it is told."""

    def __init__(self, law):
        self.law = law

    def mix(self):
        return self.law

    def observe(self, label, estimates):
        self.label, self.estimates = label, estimates.copy()


class Uniform:
    def __init__(self, value):
        self.random = lambda: value


@each_plan
@pytest.mark.parametrize("sampled", [False, True])
def test_estimates_are_unbiased_and_types_have_their_law(strategy, game, sampled):
    plan, draws, stage = strategy.plan(game), np.arange(0.3183, 40) / 40, 1000
    types = np.arange(1.0, len(plan.responses) + 1)
    inner, e = Listening(types / types.sum()), plan.exploration.weights(np.array(stage))
    plays = (1 - e) * plan.responses.floats + e * plan.exploration.law.floats
    state = plan.state(vg.Setting.of(game), inner, sampled)
    x, means = inner.law @ plays, np.zeros((len(types), game.outcomes, len(plan.scores)))
    for i, signal in product(np.flatnonzero(x), range(len(game.signal_names))):
        given, labels = inner.law * plays[:, i] / x[i], []
        for u in draws:
            vars(state)["rng"], state.stage[0] = Uniform(u), stage - 1
            assert abs(state.mix() - x).max() < 1e-12
            state.observe(i, signal)
            labels.append(l := state.last_type())
            assert l == inner.label and state.stage[0] == stage
            if labels.count(l) == 1:
                chance = (plays[l, i] if sampled else x[i]) * game.signal_laws.floats[i, :, signal]
                means[l] += np.outer(chance * (1 if sampled else given[l]), inner.estimates)
        assert labels == np.searchsorted(given.cumsum(), draws, "right").tolist()
    for mean in means if sampled else [means.sum(axis=0)]:
        np.testing.assert_allclose(mean.T, plan.scores.floats, atol=1e-9)


@each_plan
def test_the_mix_is_held_to_the_exploration(strategy, game):
    exploration, (explores,) = strategy.plan(game).exploration, strategy.guarantee.conditions
    for history in wander(game), play(strategy, game):
        least = np.outer(exploration.weights(history.stages), exploration.law.floats)
        found = explores(history)
        np.testing.assert_allclose(found.left, (least - history.mixes).max(axis=1))
        assert found.right == 0 and 0 < found.rounding <= 1e-6
    assert np.all(found.left <= 1e-12)


@pytest.mark.parametrize(("strategy", "game"), [PLANS[3], PLANS[4], PLANS[-1]])
def test_the_law_of_types_meets_blackwells_condition(strategy, game):
    plan, rng = strategy.plan(game), np.random.default_rng(0)
    inner, shared = strategy.state(vg.Setting.of(game)).inner, game is REGRETS
    sums = [np.zeros(len(a)) for a, _ in plan.gains]
    for _ in range(20):
        law, scores = inner.mix().copy(), plan.scores.floats
        pulls = [np.maximum(sum(sums) if shared else own, 0) for own in sums]
        table = [
            pull @ (scores[a] - scores[b]) for pull, (a, b) in zip(pulls, plan.gains, strict=True)
        ]
        assert (law @ table).max() == pytest.approx(-vg.value(-np.array(table)).value, abs=1e-9)
        assert (law @ table).max() <= 1e-9
        inner.observe(label := rng.integers(len(law)), estimates := rng.normal(size=len(scores)))
        weights = np.eye(len(law))[label] if getattr(strategy, "printed", False) else law
        for own, weight, (a, b) in zip(sums, weights, plan.gains, strict=True):
            own += weight * (estimates[a] - estimates[b])
        np.testing.assert_allclose(inner.sums, sum(sums) if shared else np.concatenate(sums))


def test_ceilings_lie_above_the_excesses():
    target = vg.Polyhedron([[2, 0], [0, 3], [1, 1]], [1, 0, 99])
    plan = s.SignalBlackwell(target).plan(REGRETS)
    excess = REGRETS.payoffs.floats - [0.5, 0]
    tops = np.array([plan.unit * (plan.scores[a] - plan.scores[b]).T for a, b in plan.gains], float)
    np.testing.assert_allclose(tops, np.tensordot(plan.responses.floats, excess, 1), atol=1e-12)
    np.testing.assert_allclose(plan.unit * plan.losses, excess - tops.min(axis=0), atol=1e-12)
    for loose in vg.Box(high=[99, 99]), vg.Box(high=[3, 5]):
        safe = s.SignalBlackwell(loose).plan(REGRETS)
        assert not safe.scores.exact.any() and safe.exploration.scale == 0 and safe.unit == 1


def test_the_grid_is_scored_by_squared_distances_between_flags():
    strategy, history = s.NaiveGrid(2), wander(COSTLY, 30)
    sites = np.array([flag.floats.ravel() for flag in strategy.grid(COSTLY)])
    flags = COSTLY.signal_laws.floats.swapaxes(0, 1).reshape(2, -1)[history.outcomes]
    squares = ((flags[:, None] - sites) ** 2).sum(axis=2)
    gains = [
        ((history.types == l)[:, None] * (squares[:, [l]] - squares)).cumsum(0) for l in (0, 1)
    ]
    expected = np.max(gains, axis=(0, 2)) / history.stages
    np.testing.assert_allclose(strategy.calibration.measure(history), expected, atol=1e-12)
    unit = strategy.plan(COSTLY).unit
    np.testing.assert_allclose(strategy.calibration.rounding(history), 1e-12 * unit)


HALF_SEEN = vg.Game([[4, -1, 2], [0, 3, -2], [1, 1, 0]], [["a", "a", "b"], ["c"] * 3, ["c"] * 3])


@pytest.mark.parametrize("game", [COSTLY, HALF_SEEN])
def test_block_weights_climb_the_worst_case_of_the_projected_flag(game):
    strategy, setting, rng = (
        s.BlockWeights(4, 0.5),
        vg.Setting.of(game, 40),
        np.random.default_rng(1),
    )
    state, flags, gains = strategy.state(setting), Flags(game), np.zeros(game.actions)
    for _ in range(10):
        p = softmax(strategy.tuning(setting)[1] * gains / setting.span)
        x, estimate = p / 2 + 1 / (2 * game.actions), np.zeros(game.signal_laws.shape[::2])
        for j in rng.integers(game.outcomes, size=4):
            np.testing.assert_allclose(state.mix(), x, atol=1e-7)
            i = rng.choice(game.actions, p=x)
            state.observe(
                i, signal := rng.choice(estimate.shape[1], p=game.signal_laws.floats[i, j])
            )
            estimate[i, signal] += 1 / (4 * x[i])
        replies = [game.payoffs.floats @ y.floats for y in flags.fibre(flags.nearest(estimate))]
        gains += min(replies, key=p.__matmul__)


@pytest.mark.parametrize("game", [COSTLY, HALF_SEEN, OPEN, vg.Game([[2, 2]], [["c", "c"]])])
def test_the_benchmark_by_programs_is_the_exact_one(game):
    counts = np.random.default_rng(0).integers(12, size=(90, game.outcomes))
    counts[0], counts[-1], benchmark = np.eye(game.outcomes)[0], 0, Benchmark(game)
    totals = benchmark.total(counts)
    np.testing.assert_allclose(benchmark.by_programs(counts), totals, atol=1e-7)
    for total, own in zip(totals[:3], counts[:3], strict=True):
        value = Flags(game).best(game.flag(own.astype(object) * Fraction(1, int(own.sum())))).value
        assert total == pytest.approx(own.sum() * (value - game.payoffs[0, 0]))


def test_a_mix_that_is_best_on_every_cell_is_the_only_type():
    game = vg.Game([[1, 2, 4, 0], [3, 0, 1, 2]], [["a", "a", "b", "b"]] * 2)
    assert len(vg.Laguerre().plan(game).responses) == len(vg.Laguerre().cells(game))
    bent = vg.Game([[0, -1, 0]], GAMES["optimistic-evaluation"].game.signals)
    assert (len(vg.Laguerre().cells(bent)), len(vg.Laguerre().plan(bent).responses)) == (2, 1)
