"""The class of a game with signals."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from verigame.analysis.signals.observability import classify
from verigame.analysis.solution import solve
from verigame.exact.matrices import rank
from verigame.exact.polytopes import Polytope
from verigame.model.catalog import GAMES
from verigame.model.games import Game

# Losses, signals and class. The standard games follow pmlib and Lattimore and Szepesvári's Bandit
# Algorithms; the classes of the spam games and of the last four are model-labelled.
CASES = {
    "bandit_3": (
        "1 1 1 1 0 0 0 0 / 1 1 0 0 1 1 0 0 / 1 0 1 0 1 0 1 0",
        "aaaabbbb / aabbaabb / abababab",
        "easy",
    ),
    "dynamic_pricing_4_c2": (
        "0 1 2 3 / 2 0 1 2 / 2 2 0 1 / 2 2 2 0",
        "aaaa / abbb / aabb / aaab",
        "hard",
    ),
    "bartok_thesis_3x3": ("1 1 0 / 0 1 1 / 1 0 1", "abb / aba / aab", "easy"),
    "apple_tasting": ("1 0 / 0 1", "aa / ab", "easy"),
    "dynamic_pricing_2_c1": ("0 1 / 1 0", "aa / ab", "easy"),
    "spam_c0": ("0 1 / 1 0 / 0 0", "aa / aa / ab", "trivial"),
    "spam_c1_3": ("0 1 / 1 0 / 1/3 1/3", "aa / aa / ab", "easy"),
    "spam_c1_2": ("0 1 / 1 0 / 1/2 1/2", "aa / aa / ab", "easy"),
    "spam_c3_5": ("0 1 / 1 0 / 3/5 3/5", "aa / aa / ab", "hard"),
    "label_efficient_classic": ("1 1 / 1 0 / 0 1", "ab / aa / aa", "hard"),
    "blind_hopeless": ("0 1 / 1 0", "aa / aa", "hopeless"),
    "blind_trivial": ("0 0 / 1 1", "aa / aa", "trivial"),
    "full_information_2_experts": ("1 1 0 0 / 1 0 1 0", "abcd / abcd", "easy"),
    "dominated_action_unobservable": ("0 1 1 / 1 0 0 / 2 3 5", "abb / abb / aaa", "easy"),
    "duplicate_action_carries_signal": ("0 1 / 1 0 / 1 0", "aa / aa / ab", "easy"),
    "single_outcome": ("1 / 0 / 0", "a / a / a", "trivial"),
}


@pytest.mark.parametrize(("losses", "signals", "name"), CASES.values(), ids=CASES)
def test_known_games(losses, signals, name):
    payoffs = [[-Fraction(loss) for loss in row.split()] for row in losses.split(" / ")]
    assert classify(Game(payoffs, [list(row) for row in signals.split(" / ")])).name == name


def by_definition(game):
    """The class and the pairs that could decide it, from the vertices of the cells."""
    payoffs, full = game.payoffs.exact, game.outcomes - 1

    def cell(*rows):
        gains = np.concatenate([payoffs - payoffs[i] for i in rows])
        return Polytope.simplex(game.outcomes).intersect((gains, [0] * len(gains)))

    def observable(a, b, rows):
        seen = [vector for i in rows for vector in game.signal_laws[i].T]
        return rank([*seen, payoffs[a] - payoffs[b]]) == rank(seen)

    def incident(a, b):
        earned = payoffs @ np.transpose(cell(a, b).vertices)
        return np.flatnonzero((earned == earned[a]).all(axis=1))

    every = range(game.actions)
    pareto = [i for i in every if cell(i).dimension == full]
    neighbours = [pair for pair in combinations(pareto, 2) if cell(*pair).dimension == full - 1]
    if pairs := [pair for pair in neighbours if not observable(*pair, every)]:
        return "hopeless", pairs
    if pairs := [pair for pair in neighbours if not observable(*pair, incident(*pair))]:
        return "hard", pairs
    return "easy" if neighbours else "trivial", [None]


@pytest.mark.parametrize("labelled", [True, False])
def test_random_degenerate_games_follow_the_definition(labelled):
    rng, seen = np.random.default_rng(0), set()
    for _ in range(300):
        shape = rng.integers(2, 7), rng.integers(2, 5)
        payoffs, signals = rng.integers(0, 3, shape), rng.random(shape) < 0.3
        if not labelled:
            chances = (1 + signals * rng.integers(1, 4, shape)) / 4
            signals = np.stack([chances, 1 - chances], axis=2)
        game = Game(payoffs, signals)
        found, (name, pairs) = classify(game), by_definition(game)
        assert (found.name, found.pair in pairs) == (name, True)
        if found.pair:
            earned = game.payoffs.exact @ found.tie.exact
            assert set(earned[list(found.pair)]) == {earned.max()}
        seen.add(name)
    assert len(seen) == 4


def test_the_deciding_pair_is_named():
    assert "comparing g with b" in str(classify(GAMES["label-efficient"].game))
    assert classify(GAMES["matching-pennies"].game).name == "easy"


def test_a_random_signal_counts_if_its_law_depends_on_the_column():
    coin, faint = [[0.5, 0.5]] * 2, [[0.5, 0.5], [0.501, 0.499]]
    for signals, name in [
        ([faint, coin, coin], "easy"),
        ([coin, coin, faint], "hard"),
        ([coin, coin, coin], "hopeless"),
    ]:
        assert solve(Game([[1, 0], [0, 1], [0, 0]], signals)).classification.name == name
