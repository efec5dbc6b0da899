"""The strategies whose rate follows a game's class, and the choice among them."""

import copy
import pickle
from dataclasses import dataclass, replace
from fractions import Fraction as F
from functools import cache

import numpy as np
import pytest
from plays import BOX, NUMBERS, VECTORS, play

import verigame as vg
from verigame.analysis import classify
from verigame.analysis.signals import comparisons as comparing
from verigame.cli import players
from verigame.model.catalog import GAMES
from verigame.strategies import (
    CBP,
    UCB1,
    AdaHedge,
    FromSignals,
    NeighbourhoodWatch,
    SignalBlackwell,
    TsallisINF,
)

APPLES, SPAM, LABELS, DARK = (
    GAMES[name].game
    for name in ("apple-tasting", "spam-filtering", "label-efficient", "pennies-in-the-dark")
)
MIDPOINT = vg.Game([[0, -1], [-1, 0], [-0.5, -0.5]], [list("nn"), list("nn"), list("ab")])
"""Easy, though only a row that is never the best alone sees anything."""
NOISY = vg.Game([[1, 0], [0, 1]], [[[1, 0], [1, 0]], [[0.9, 0.1], [0.2, 0.8]]])
SHARED = vg.Game(NOISY.payoffs, NOISY.signals.exact[[1, 1]])
ARMS = vg.Game([[1, 1, 0, 0], [3, 0, 3, 0]], [list("wwll"), list("wlwl")])
SHOWN = vg.Game(NUMBERS.payoffs, [list("abcdefg"), list("gfedcba"), list("abcdefg")])
TRIVIAL = vg.Game([[0, 1], [2, 1]], [list("ab"), list("ab")])


@cache
def random_games(name):
    """Games of this class. Many are degenerate, and half have random signals."""
    rng, games = np.random.default_rng(0), []
    while len(games) < 16:
        shape = rng.integers(3, 7), rng.integers(2, 4)
        payoffs = rng.integers(-4, 5, shape)
        payoffs = np.vstack([4 * payoffs, payoffs[0] + 3 * payoffs[1]])
        chances = rng.integers(5, size=payoffs.shape) / 4 * (rng.random((len(payoffs), 1)) < 0.6)
        chances = chances.round() if len(games) % 2 else chances
        if classify(game := vg.Game(payoffs, np.stack([chances, 1 - chances], 2))).name == name:
            games.append(game)
    return games


def test_forms_places_and_routes_are_what_they_say():
    lengths = []
    for game in [MIDPOINT, *random_games("easy"), *random_games("hard")]:
        found = comparing.comparisons(game, None)
        every = game.payoffs.floats / found.unit
        assert np.ptp(every, axis=0).max() == pytest.approx(1)
        payoffs, (a, b) = every[found.rows], found.links.T
        means = np.einsum("cjs,csl->lj", game.signal_laws.floats, found.forms)
        assert means == pytest.approx(payoffs[b] - payoffs[a])
        for l, c in np.argwhere(~np.isnan(found.places)):
            place = found.places[l, c]
            assert every[c] == pytest.approx((1 - place) * payoffs[a[l]] + place * payoffs[b[l]])
        outside = found.forms.any(axis=1).T & np.isnan(found.places)
        assert outside.any() == (classify(game).name == "hard")
        gains = payoffs - payoffs[:, None]
        routed = np.einsum("kab,abj->akj", found.routes, gains)
        assert (routed >= gains - 1e-12).all() and (found.routes >= 0).all()
        linked = {*zip(a, b, strict=True), *zip(b, a, strict=True)}
        assert {*map(tuple, np.argwhere(found.routes.any(axis=0)))} <= linked
        lengths.append(found.length)
    assert max(lengths) > 1


def test_each_step_of_the_watchs_proof_holds_at_random_states():
    rng, tightest = np.random.default_rng(0), 0
    for game in [APPLES, SPAM, MIDPOINT, NOISY, *random_games("easy")]:
        plan, laws = NeighbourhoodWatch().plan(game), game.signal_laws.floats
        payoffs, rows = game.payoffs.floats / plan.unit, list(classify(game).pareto)
        used = plan.floors > 0
        for spread in (0, 1, 3, 10, 30, 1000):
            state = NeighbourhoodWatch().state(vg.Setting.of(game))
            state.cost[0] *= rng.choice([1, 10, 1000])
            rate = plan.entropy / state.cost[0]
            state.estimates[:] = spread * rng.normal(size=len(rows)) / rate
            x = state.mix()
            assert x.min() >= 0 and state.forced[0] <= rate * plan.floors.sum() + 1e-12 <= 0.51
            X, d = np.zeros((*laws.shape[::2], len(rows))), np.zeros(laws.shape[::2])
            for c, signal in np.argwhere(laws.any(axis=1) & (x > 0)[:, None]):
                (after := copy.deepcopy(state)).observe(c, signal)
                X[c, signal] = after.estimates - state.estimates
                d[c, signal] = after.cost[0] - state.cost[0]
            means, costs = (np.einsum("c,cjs,cs...->...j", x, laws, v) for v in (X, d))
            assert state.q @ means == pytest.approx(0, abs=1e-7)
            assert (payoffs[rows] - x @ payoffs <= means + state.forced[0] + 1e-7).all()
            assert abs(rate * X).max() <= 3 / 2 + 1e-7
            assert d.max() <= 1 / 2 + 9 / 4 * (plan.variances[used] / plan.floors[used]).max()
            most = rate * (3 / 2 * plan.variances.sum() + plan.floors.sum())
            tightest = max(tightest, costs.max() / most)
    assert 0.25 < tightest <= 1


@dataclass(frozen=True)
class Misreading(NeighbourhoodWatch):
    def state(self, setting):
        return replace(state := super().state(setting), forms=-state.forms)


@dataclass(frozen=True)
class Incurious(NeighbourhoodWatch):
    """Shares no mass with the rows between two neighbours, and forces none on them."""

    def state(self, setting):
        state = super().state(setting)
        ends = np.einsum("aac->ac", state.laws)
        return replace(state, laws=(ends + ends[:, None]) / 2, floors=0 * state.floors)


@dataclass(frozen=True)
class Hasty(CBP):
    """Its intervals are a hundred times too narrow."""

    def state(self, setting):
        return replace(state := super().state(setting), ranges=state.ranges / 100)


def verdict(strategy, game, stages):
    return vg.check(strategy, game=game, stages=stages, examples=5, climb=False).verdict


@pytest.mark.parametrize(
    ("strategy", "broken", "game", "stages"),
    [
        (NeighbourhoodWatch(), Misreading(), APPLES, 1000),
        (NeighbourhoodWatch(), Incurious(), MIDPOINT, 1000),
        (CBP(), Hasty(), NOISY, 8000),
    ],
)
def test_check_passes_a_strategy_and_refutes_a_broken_one(strategy, broken, game, stages):
    assert verdict(strategy, game, stages) is vg.Verdict.NOT_REFUTED
    assert verdict(broken, game, stages) is vg.Verdict.BROKEN


def total_regret(game, strategy, p, stages, runs):
    run = vg.simulate(game, strategy, vg.Iid([1 - p, p]), stages=stages, runs=runs, checkpoints=())
    return stages * run.external_regret.mean()


@pytest.mark.parametrize("p", [0, F(1, 2), F(51, 100), F(52, 100), 1])
def test_apple_tasting_is_played_at_its_rate(p):
    assert total_regret(APPLES, vg.strategy_for(APPLES), p, 10**5, 30) <= 1.3 * 10**2.5


def test_the_watch_keeps_its_bound_against_a_nature_that_reads_its_mix():
    strategy, setting = NeighbourhoodWatch(), vg.Setting.of(SPAM)
    nature = vg.Adversary(SPAM.gaps)
    run = vg.simulate(SPAM, strategy, nature, stages=10**5, runs=5, checkpoints=())
    assert 10**5 * run.external_regret.mean() <= strategy.guarantee.bound(10**5, setting)


@pytest.mark.parametrize("game", [APPLES, NOISY, LABELS])
def test_cbp_keeps_its_bound_against_iid_draws(game):
    for p in F(1, 10), F(9, 10):
        assert total_regret(game, CBP(), p, 10**5, 3) <= CBP().bound(10**5, game, [1 - p, p]) < 5e4


def test_cbp_has_logarithmic_regret_in_an_easy_game():
    # It tastes while 2√(ln t/N) covers the gap of 1.
    for n in 10**3, 10**6:
        assert total_regret(APPLES, CBP(), 1, n, 1) == pytest.approx(4 * np.log(n), abs=1)


def test_cbp_asks_for_labels_only_so_often():
    run = vg.simulate(LABELS, CBP(), vg.Iid([0.5, 0.5]), stages=(n := 10**5))
    assert n * run.row_frequencies[0, -1, 0] == pytest.approx(np.cbrt(4 * n**2 * np.log(n)), abs=1)


def test_cbps_measure_is_the_pseudo_regret_of_an_iid_play():
    held, stages = CBP().guarantee, 300
    for game in [*random_games("easy")[1:8:2], *random_games("hard")[1:8:2]]:
        history = play(CBP(), game, stages)
        signals = game.signal_laws.floats.argmax(axis=2)[history.actions, history.outcomes]
        earned = history.payoffs.mean(axis=0)
        regret = earned.max() - earned[history.actions].mean()
        assert held.measure(replace(history, signals=signals))[-1] == pytest.approx(regret)


def test_a_sequence_that_fools_cbp_is_not_held_against_it():
    """Apples are good exactly when CBP tastes one."""
    fooling, n = vg.Adversary([[0, 1], [1, 0]]), 5000
    regrets = [
        n * vg.simulate(APPLES, strategy, fooling, stages=n).external_regret[0, -1]
        for strategy in (CBP(), NeighbourhoodWatch())
    ]
    assert regrets[0] > 0.9 * n > 10 * regrets[1]
    options = {"game": APPLES, "stages": n, "examples": 0, "climb": False}
    options["adversaries"] = [lambda stage, mix, setting: int(mix[1])]
    assert vg.check(CBP(), **options).passed
    assert vg.check(CBP(), NeighbourhoodWatch().guarantee, **options).verdict is vg.Verdict.BROKEN


@pytest.mark.parametrize("strategy", [NeighbourhoodWatch(), CBP()])
def test_a_trivial_game_is_played_without_regret(strategy):
    for game in TRIVIAL, vg.Game([[1]], [["a"]]), vg.Game([[1, 2], [1, 2]], [list("ab")] * 2):
        assert play(strategy, game).instant_regrets.max() == 0


@pytest.mark.parametrize("strategy", [NeighbourhoodWatch(), CBP()])
def test_play_ignores_the_scale_and_an_offset_in_each_column(strategy):
    moved = vg.Game(SPAM.payoffs.exact / 10**30 + [F(1, 10**28), 0], SPAM.signals)
    assert (play(strategy, moved, 99).mixes == play(strategy, SPAM, 99).mixes).all()
    assert pickle.loads(pickle.dumps(moved)) == moved


@pytest.mark.parametrize(("inner", "game"), [(TsallisINF(), ARMS), (AdaHedge(), SHOWN)])
def test_decoded_signals_give_the_inner_play_and_bound(inner, game):
    strategy, bare = FromSignals(inner), vg.Game(game.payoffs)
    history, learner = play(strategy, game, 40), inner.start(vg.Setting.of(bare))
    for x, i, payoffs in zip(history.mixes, history.actions, history.payoffs, strict=True):
        assert (learner.mix() == x).all()
        learner.observe(i, payoffs[i] if game is ARMS else payoffs)
    assert verdict(strategy, game, 400) is vg.Verdict.NOT_REFUTED
    # The same signals, decoded with the payoffs of another game.
    other = vg.Setting.of(vg.Game(game.payoffs.floats.max() - game.payoffs.floats, game.signals))
    held = replace(strategy.guarantee, conditions=(), sharper=())
    report = vg.check(lambda _: strategy.start(other), held, game=game, stages=400, examples=0)
    assert report.verdict is vg.Verdict.BROKEN


FAINT = vg.Game([[1, 0], [0, 1]], [[[1, 0], [1 - F(1, 10**60), F(1, 10**60)]]] * 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NeighbourhoodWatch().plan(LABELS), "is hard"),
        (lambda: NeighbourhoodWatch().plan(DARK), "is hopeless"),
        (lambda: CBP().plan(DARK), "play Laguerre"),
        (lambda: CBP().plan(VECTORS), "needs scalars"),
        (lambda: CBP().plan(FAINT), "too faint"),
        (lambda: CBP().bound(9, APPLES, [1]), "1 entries"),
        (lambda: CBP().bound(0, APPLES, [1, 0]), "n is 0"),
        (lambda: CBP(time_limit=0), "time_limit"),
        (lambda: CBP(1e-9).plan(vg.Game(SPAM.payoffs, SPAM.signals)), "raise time_limit"),
        (lambda: CBP().start(vg.Setting.of(APPLES, exact=True)), "floats"),
        (lambda: NeighbourhoodWatch().start(vg.Setting.of(APPLES, exact=True)), "floats"),
        (lambda: NeighbourhoodWatch().start(vg.Setting(2)), "know the game"),
        (lambda: FromSignals(CBP()), "learns from its reward"),
        (lambda: FromSignals(UCB1()).guarantee, "no bound"),
        (lambda: FromSignals(AdaHedge()).start(vg.Setting.of(ARMS)), "determine the payoffs"),
        (lambda: FromSignals(UCB1()).start(vg.Setting.of(NOISY)), "determine the reward"),
        (lambda: vg.strategy_for(VECTORS), "give a target"),
        (lambda: vg.strategy_for(NUMBERS, BOX), "dimension"),
        (lambda: vg.strategy_for(NUMBERS, [0]), "target is"),
        (lambda: vg.strategy_for([[1]]), "give a Game"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(vg.InputError, match=message):
        call()


def test_a_game_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(comparing, "MAX_ENTRIES", 3 * 3 * 3**2 - 1)
    with pytest.raises(vg.LimitError):
        comparing.comparisons(SPAM, None)
    monkeypatch.setattr(comparing, "MAX_ENTRIES", 3 * 3 * 3**2)
    assert len(comparing.comparisons(SPAM, None).links) == 2


@pytest.mark.parametrize(
    ("game", "best"),
    [
        (NUMBERS, AdaHedge()),
        (SHOWN, FromSignals(AdaHedge())),
        (ARMS, FromSignals(TsallisINF())),
        *((game, NeighbourhoodWatch()) for game in (TRIVIAL, APPLES, MIDPOINT, NOISY)),
        *((game, vg.Laguerre()) for game in (LABELS, DARK, SHARED)),
        (GAMES["convex-game"], SignalBlackwell(GAMES["convex-game"].target)),
        (GAMES["blackwell-weak"], vg.Blackwell(GAMES["blackwell-weak"].target)),
    ],
)
def test_the_choice_follows_the_class_and_can_be_typed(game, best):
    assert vg.strategy_for(game) == best
    assert players.strategy(players.spelt(best), game if hasattr(game, "game") else None) == best


def test_a_given_target_comes_before_the_files():
    everything = vg.Box(high=[9, 9])
    assert vg.strategy_for(GAMES["blackwell-weak"], everything) == vg.Blackwell(everything)


def test_simulate_plays_the_choice_unless_told_otherwise(typed):
    line = "simulate apple-tasting --stages 200"
    status, out, _ = typed(f"{line} --json")
    assert (status, out) == (0, typed(f"{line} --strategy NeighbourhoodWatch --json")[1])
    assert typed(line)[1].startswith("NeighbourhoodWatch against uniform")
    assert typed(f"{line} --strategy cbp --json")[1]["strategy"] == "cbp"
    assert "give a target" in typed("simulate game.json", payoffs=[[[0, 1]]])[2]
