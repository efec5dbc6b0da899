import pickle
from dataclasses import replace
from fractions import Fraction as F

import numpy as np
import pytest

import verigame as vg
from verigame.analysis.signals import regret as signal_regret
from verigame.analysis.signals.compact import compact_game
from verigame.analysis.signals.flags import Flags
from verigame.exact.deadline import OutOfTime
from verigame.guarantees.signals import RegretByType, SignalRegret
from verigame.model.catalog import GAMES
from verigame.strategies.calibration.complexes import ComplexForecaster
from verigame.strategies.signals.blackwell import SignalBlackwell
from verigame.strategies.signals.block_weights import BlockWeights
from verigame.strategies.signals.naive_grid import NaiveGrid

LABELS, DARK = GAMES["label-efficient"].game, GAMES["pennies-in-the-dark"].game


def random_game(seed, actions=3, outcomes=5):
    rng = np.random.default_rng(seed)
    chances = rng.integers(5, size=(2, outcomes))[np.arange(actions) % 2] / 4
    return vg.Game(rng.integers(-9, 10, (actions, outcomes)), np.stack([chances, 1 - chances], 2))


class Steady:
    def __init__(self, x):
        self.x = x

    def mix(self):
        return self.x

    def observe(self, action, signal):
        pass


class Asking:
    """Label-efficient prediction: ask for the label now and then, and follow the weights."""

    def __init__(self, sign=1, ask=lambda n: n ** (-1 / 3) / 2):
        self.sign, self.ask, self.n, self.lead = sign, ask, 1, 0.0

    def mix(self):
        e, p = self.ask(self.n), (1 + np.tanh(self.lead * self.n ** (-2 / 3))) / 2
        return [e, (1 - e) * p, (1 - e) * (1 - p)]

    def observe(self, action, signal):
        if action == 0:
            self.lead += self.sign * (1 - 2 * signal) / self.ask(self.n)
        self.n += 1


@pytest.mark.parametrize("p", [0, F(48, 100), F(52, 100), 1])
def test_label_efficient_regret_is_below_its_target(p):
    run = vg.simulate(LABELS, vg.Laguerre(), vg.Iid([p, 1 - p]), stages=10**5, runs=100)
    assert 0.3 < run.internal_regret[:, -1].mean() * 10 ** (5 / 3) <= 0.6


def test_printed_tuning_pays_for_uniform_exploration():
    run = vg.simulate(LABELS, vg.Laguerre(printed=True), vg.Iid([1, 0]), stages=10**5, runs=4)
    assert run.internal_regret[:, -1].mean() * 10 ** (5 / 3) == pytest.approx(3, abs=0.1)


def test_exploration_goes_to_the_cheapest_clear_signal():
    clear, faint, none = [[1, 0], [0, 1]], [[0.6, 0.4], [0.4, 0.6]], [[1, 0], [1, 0]]
    game = vg.Game([[-9, -9], [0, 0], [0, 0], [1, 0], [0, 1]], [clear, clear, faint, none, none])
    law = vg.Laguerre().plan(game).exploration.law.floats
    assert law[1] > 0.95 and not law[3:].any()


@pytest.mark.parametrize(
    "game",
    [
        DARK,
        vg.Game([[3]]),
        vg.Game([[2, 2], [2, 2]], [["a", "b"], ["c", "c"]]),
        vg.Game([[1, 1], [0, -1]], [["c", "c"], ["a", "b"]]),
        vg.Game([[1, 0], [0, 1]], [["a", "b"], ["b", "a"]]),
        vg.Game([[0, 1, 0], [-1, -1, -1]], [["c"] * 3, ["a", "b", "b"]]),
        vg.Game([[-1, -1], [1, 0], [0, 1]], [["c", "c"], ["a", "b"], ["a", "b"]]),
        vg.Game([[1, 0, 1], [-5, -5, -5]], [["c"] * 3, ["a", "b", "d"]]),
        GAMES["optimistic-evaluation"].game,
    ],
)
@pytest.mark.parametrize("calibration", ["diagram", "neighbours"])
def test_games_that_need_no_exploration(game, calibration):
    strategy = vg.Laguerre(calibration=calibration)
    assert strategy.plan(game).exploration.scale == 0
    run = vg.simulate(game, strategy, vg.Adversary(), stages=10_000, runs=10)
    bound = strategy.bound(10_000, vg.Setting.of(game))
    assert run.type_regrets[:, -1].max(axis=1).mean() <= bound < 0.1


@pytest.mark.parametrize("scale, shift", [(F(1, 10**200), 0), (10**200, 0), (1, 10**12)])
def test_play_ignores_the_scale_of_payoffs(scale, shift):
    game = random_game(0)
    moved = vg.Game(game.payoffs.exact * scale + shift, game.signals)
    runs = [
        vg.simulate(g, vg.Laguerre(), vg.Fixed([0, 3, 4]), stages=50_000) for g in (game, moved)
    ]
    assert np.array_equal(runs[0].counts, runs[1].counts)
    assert runs[1].internal_regret / float(scale) == pytest.approx(runs[0].internal_regret)


def test_compiled_play_is_the_interpreted_play():
    class Wrapped:
        def __init__(self, setting):
            state = vg.Laguerre().state(setting)
            self.mix, self.observe, self.last_type = state.mix, state.observe, state.last_type
            self.types = state.types

    game, nature = random_game(0), vg.Iid([0.2] * 5)
    fast = vg.simulate(game, vg.Laguerre(), nature, stages=50_000, checkpoints=[500])
    slow = vg.simulate(game, Wrapped, nature, stages=500, checkpoints=[500])
    assert np.array_equal(fast.counts[:, :1], slow.counts)
    assert np.array_equal(fast.weights[:, :1], slow.weights)


def test_the_analysis_is_done_once_and_travels_with_the_game(monkeypatch):
    game = random_game(1)
    NaiveGrid(1, evaluation=lambda x, flag: 0).plan(game)
    first = vg.simulate(game, vg.Laguerre(), vg.Adversary(), stages=20, runs=3).internal_regret
    monkeypatch.delattr(signal_regret, "response_complex")
    copy = pickle.loads(pickle.dumps(game))
    again = vg.simulate(copy, vg.Laguerre(), vg.Adversary(), stages=20, runs=3).internal_regret
    assert np.array_equal(first, again)


def exact_regret(game, counts):
    if not (n := int(counts.sum())):
        return 0
    value = Flags(game).best(game.flag(counts.sum(axis=0).astype(object) * F(1, n))).value
    return float(n * value - (counts * game.payoffs.exact).sum())


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize("too_large", [True, False])
def test_measures_match_their_definitions(typed, too_large, monkeypatch):
    def refuse(*_):
        raise OutOfTime

    game = random_game(2)
    strategy = vg.Laguerre() if typed else lambda setting: Steady([0.2, 0.3, 0.5])
    run = vg.simulate(game, strategy, vg.Iid([0.2] * 5), stages=200, runs=2)
    if too_large:
        monkeypatch.setattr(signal_regret, "complex_of", refuse)
    for r, c in np.ndindex(run.external_regret.shape):
        counts, n = run.counts[r, c], run.stages[c]
        parts = counts if typed else np.eye(3, dtype=int)[..., None] * counts[0]
        regrets = [exact_regret(game, part) / n for part in parts]
        assert run.internal_regret[r, c] == pytest.approx(max(regrets), abs=1e-8)
        assert run.swap_regret[r, c] == pytest.approx(np.maximum(regrets, 0).sum(), abs=1e-8)
        total = exact_regret(game, counts.sum(axis=0))
        assert run.external_regret[r, c] == pytest.approx(total / n, abs=1e-8)


def test_the_guarantees_measure_what_runs_do():
    game, rng = random_game(2), np.random.default_rng(0)
    i, j, types = rng.integers(3, size=60), rng.integers(5, size=60), rng.integers(4, size=60)
    steps = np.zeros((60, 4, 3, 5), int)
    steps[np.arange(60), types, i, j] = 1
    run = vg.Run(game, np.arange(1, 61), None, steps.cumsum(axis=0)[None], typed=True)
    payoffs = game.payoffs.floats.T[j]
    history = vg.History(vg.Setting.of(game), np.eye(3)[i], i, payoffs, j, None, types)
    assert SignalRegret(max).measure(history) == pytest.approx(run.external_regret[0])
    assert np.all(SignalRegret(max).floor(history) <= run.external_regret[0] + 1e-12)
    assert RegretByType(max).measure(history) == pytest.approx(run.internal_regret[0].clip(0))
    untyped = replace(
        run, counts=run.counts.sum(axis=2, keepdims=True), typed=False
    ).internal_regret[0]
    assert RegretByType(max).measure(replace(history, types=None)) == pytest.approx(untyped.clip(0))


def test_one_type_is_not_mistaken_for_none():
    typed = vg.simulate(DARK, vg.Laguerre(), vg.Iid([1, 0]), stages=50_000)
    untyped = vg.simulate(DARK, lambda _: Steady([0.5, 0.5]), vg.Iid([1, 0]), stages=2000)
    assert abs(typed.internal_regret[0, -1]) < 0.02
    assert untyped.internal_regret[0, -1] == pytest.approx(0.5, abs=0.05)


QUICK = {"stages": 300, "examples": 5}
RATE = SignalRegret(lambda n, setting: 2 * n ** (-1 / 3))


def test_check_passes_sound_learners():
    assert vg.check(vg.Laguerre(), game=LABELS, **QUICK)
    assert vg.check(lambda _: Asking(), RATE, game=LABELS, **QUICK)
    assert vg.check(lambda _: Steady([0.5, 0.5]), vg.Laguerre().guarantee, game=DARK, **QUICK)


@pytest.mark.parametrize(
    "make, guarantee",
    [
        (lambda _: Asking(sign=-1), RATE),
        (lambda _: Asking(ask=lambda n: 0.5), RATE),
        (lambda _: Asking(ask=lambda n: n**-2.0), RATE),
        (lambda _: Steady([1 / 3] * 3), vg.Laguerre().guarantee),
    ],
)
def test_check_catches_broken_learners(make, guarantee):
    report = vg.check(make, guarantee, game=LABELS, stages=1000, examples=0)
    assert report.verdict is vg.Verdict.BROKEN


def test_check_sees_a_learner_that_does_not_explore():
    report = vg.check(
        lambda _: Steady([0, 0.5, 0.5]), vg.Laguerre().guarantee, game=LABELS, stages=9
    )
    assert report.verdict is vg.Verdict.DIFFERS


def test_the_other_guarantees_hold_in_check():
    regrets = vg.Game(LABELS.payoffs[1:].T - LABELS.payoffs[..., None], LABELS.signals)
    approach, short = SignalBlackwell(vg.Orthant(2)), {"stages": 12, "examples": 0}
    assert vg.check(approach, game=regrets, **short)
    assert vg.check(NaiveGrid(2), NaiveGrid(2).calibration, game=LABELS, **short)
    assert vg.check(vg.strategies.Doubling(NaiveGrid(2)), game=LABELS, **short)
    report = vg.check(
        lambda _: Steady([0.5, 0.5, 0]), approach.guarantee, game=regrets, stages=1000
    )
    assert report.verdict is vg.Verdict.BROKEN


def test_blocks_learn_but_more_slowly():
    nature, stages = vg.Iid([0.9, 0.1]), 10**6
    blocks, cells = (
        vg.simulate(LABELS, strategy, nature, stages=stages).external_regret[0, -1]
        for strategy in (BlockWeights(), vg.Laguerre())
    )
    assert 3 * cells < blocks < BlockWeights().bound(stages, vg.Setting.of(LABELS, stages)) / 3


INTERVAL = GAMES["no-signal-interval"]
WIDE = vg.Game(np.eye(12, dtype=int))


@pytest.mark.parametrize(
    "act, message",
    [
        (lambda: NaiveGrid().plan(WIDE), "352,716 points.*Laguerre"),
        (lambda: NaiveGrid(exploration=0), "weight in"),
        (lambda: NaiveGrid(1, evaluation=lambda x, f: np.nan).plan(LABELS), "the evaluation"),
        (lambda: vg.Laguerre(calibration="grid"), "give one of"),
        (lambda: vg.Laguerre(time_limit=1e-9).plan(random_game(3)), "time_limit"),
        (lambda: vg.Laguerre().start(vg.Setting(2)), "must know the game"),
        (lambda: vg.Laguerre().plan(GAMES["convex-game"].game), "needs scalars"),
        (lambda: SignalBlackwell(INTERVAL.target).plan(INTERVAL.game), "not approachable"),
        (lambda: SignalBlackwell(vg.Orthant(2)).plan(LABELS), "dimension 2"),
        (lambda: SignalBlackwell(vg.Ball([0], 1)), "NaiveGrid"),
        (lambda: BlockWeights().start(vg.Setting.of(LABELS)), "Doubling"),
        (lambda: ComplexForecaster([vg.Orthant(2), vg.Orthant(3)]), "list of cells"),
        (lambda: compact_game(vg.Polyhedron([[1, 0, 0]], [1]), 1), "unbounded"),
    ],
)
def test_refusals(act, message):
    with pytest.raises(vg.InputError, match=message):
        act()
