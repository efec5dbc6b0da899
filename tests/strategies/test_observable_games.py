"""The strategies whose rate follows a game's class, and the choice among them."""

import pickle
from dataclasses import dataclass, replace
from fractions import Fraction as F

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
from verigame.thesis.signals.observable_games import game_of_class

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
    games = (game_of_class(np.random.default_rng(k), ("easy", "hard")[k % 2]) for k in range(20))
    for game in (game for game in games if not (game.signal_laws.floats % 1).any()):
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
def test_check_passes_decoded_signals_and_refutes_a_wrong_decoding(inner, game):
    strategy = FromSignals(inner)
    assert verdict(strategy, game, 400) is vg.Verdict.NOT_REFUTED
    # The same signals, decoded with the payoffs of another game.
    other = vg.Setting.of(vg.Game(game.payoffs.floats.max() - game.payoffs.floats, game.signals))
    held = replace(strategy.guarantee, conditions=(), sharper=())
    report = vg.check(lambda _: strategy.start(other), held, game=game, stages=400, examples=0)
    assert report.verdict is vg.Verdict.BROKEN


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [0, 3, 4, 1, 2]])
@pytest.mark.parametrize("options", [{}, {"grow": True}, {"grow": True, "capacity": 1}])
def test_laguerre_takes_a_bonus_that_the_flags_hide(order, options):
    """The last two rows guarantee as much as the two before, but lose 1 in the last two columns."""
    payoffs = np.array([[-1, -1, 0, 0], [1, 0, 2, 1], [0, 1, 1, 2], [1, 0, 1, 0], [0, 1, 0, 1]])
    game = vg.Game(payoffs[order], [list("abab"), *[list("cccc")] * 4])
    assert classify(game).name == "hard"
    for law in [0, 0, 0.8, 0.2], [0, 0, 0.2, 0.8]:
        run = vg.simulate(game, vg.Laguerre(**options), vg.Iid(law), stages=200)
        assert not run.row_frequencies[0, -1, np.array(order) > 2].any()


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
