"""The exponential weights by blocks of Lugosi, Mannor and Stoltz (section 6.2)."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

import verigame as vg
from verigame.analysis import Flags
from verigame.analysis.signals.constants import worst_case_lipschitz_squared
from verigame.claims import Claim, Example, Sample, compiled_play, for_all, statistical
from verigame.model.numbers import Floats
from verigame.strategies import BlockWeights
from verigame.thesis.signals.exploration import importance_weights
from verigame.thesis.signals.shared_checks import LABELS, falls_at_rate, mean_within, random_game


def _tuning(actions: int, n: int) -> tuple[int, float, float]:
    """The length m = n^(3/5) of a block, Hedge's rate η for ⌈n/m⌉ rounds, and γ = n^(−1/5)."""
    length = round(n ** (3 / 5))
    return length, math.sqrt(8 * math.log(actions) / math.ceil(n / length)), n ** (-1 / 5)


def _bound(game: vg.Game, n: int) -> float:
    """The sum of the regret of the weights, the costs of the unfinished block and of exploring,
    and twice the error in W."""
    (length, rate, gamma), size = _tuning(game.actions, n), game.actions
    weights = length * math.log(size) / (rate * n) + rate / 8
    error = math.sqrt(worst_case_lipschitz_squared(game) / (gamma * length)) * size
    return float(np.ptp(game.payoffs.floats)) * (weights + n % length / n + gamma) + 2 * error


@for_all(12)
def block_updates(t: Example) -> None:
    """On random games with random signals, compiled and with the default tuning: the mix is held
    for n^(3/5) stages, each block adds to the gains a supergradient of W at the exact projection of
    its estimate, and the next mix is their exponential weights, with n^(−1/5) of uniform play. The
    shipped bound is that of the proof."""
    game, n, sums = random_game(t, 3), 200 - t.integer(0, 180), []
    history = compiled_play(t, BlockWeights(), game, n, lambda state: sums.append([*state.gains]))
    (length, rate, gamma), flags = _tuning(game.actions, n), Flags(game)
    gains = np.zeros(game.actions)
    for start in range(0, n, length):
        block, weights = slice(start, start + length), np.exp(rate * gains)
        x = (1 - gamma) * (p := weights / weights.sum()) + gamma / game.actions
        t.at_most(abs(history.mixes[block] - x).max(), 0, 1e-9)
        if block.stop > n:
            break
        estimate = np.zeros(game.signal_laws.shape[::2])
        np.add.at(estimate, (history.actions[block], np.asarray(history.signals)[block]), 1)
        flag = flags.nearest(estimate := estimate / (length * x[:, None]))
        before, gains = gains, np.array(sums[block.stop - 1])
        gradient = (gains - before) * history.setting.span + float(game.payoffs[0, 0])
        mix, other = np.array(list(map(Fraction, p))), t.law(game.actions)
        t.equal(flags.worst_case(mix / mix.sum(), flag), p @ gradient, 1e-6)
        t.at_most(flags.worst_case(other, flag), other @ gradient, 1e-6)
        t.reach("an estimate that is no feasible flag", abs(flag.floats - estimate).max() > 0.1)
    t.equal(BlockWeights().guarantee.bound(n, history.setting), _bound(game, n), 1e-9)


@statistical()
def blocks_on_labels(t: Sample) -> None:
    """In label-efficient prediction, with the default tuning, the regret after 10⁶ stages keeps
    its bound. From the horizon 10⁴ to 10⁶ it falls as n^(−1/5)."""

    def regrets(n: int, nature: vg.Nature, runs: int, seed: int) -> Floats:
        options: Any = {"stages": n, "runs": runs, "seed": seed, "checkpoints": []}
        return vg.simulate(LABELS, BlockWeights(), nature, **options).external_regret

    y = Fraction(int(t.rng.integers(4)), 30)  # Nearer to 1/2, even the wrong label keeps the bound.
    mean_within(t, regrets(10**6, vg.Iid([y, 1 - y]), 40, t.seed), _bound(LABELS, 10**6))
    falls_at_rate(t, {n: regrets(n, vg.Iid([0.7, 0.3]), 4, 0) for n in (10**4, 10**6)}, 1 / 5)


ALGORITHM_LMS_BLOCKS = Claim(
    "algorithm-lms-blocks",
    "6.2",
    """For a known horizon n, hold a mix for n^(3/5) stages, estimate and project the flag, and
    update exponential weights with a supergradient of W. The expected external regret is
    O(n^(−1/5)).""",
    [importance_weights, block_updates, blocks_on_labels],
    unchecked="the rate in games other than label-efficient prediction",
)
