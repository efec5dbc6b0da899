"""Regret under signals against the number of stages: python benchmarks/rates.py [POWER [RUNS]]

Horizons go from 10^3 to 10^POWER, by default 10^6. At each, pilot runs pick the worst of several
stationary natures, and fresh runs give the mean and its 95% interval: RUNS of them (by default 40)
at the longest horizon, and more at the shorter ones.

The targets are exponents near -1/2 for NeighbourhoodWatch and Theorem 7.19, and -1/3 for Theorem
7.20. At n = 10^5, against every stationary nature, they are a regret of at most 1.3 n^(-1/2) in
apple tasting, and a regret by type of at most 0.6 n^(-1/3) in label-efficient prediction.
"""

import math
import sys
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

import verigame as vg
from verigame.analysis import classify
from verigame.analysis.signals.regret import Benchmark
from verigame.model.catalog import GAMES
from verigame.strategies import CBP, BlockWeights, NaiveGrid, NeighbourhoodWatch

APPLES, LABELS = GAMES["apple-tasting"].game, GAMES["label-efficient"].game
TWINS = vg.Game(np.eye(3, dtype=int), [list("nnn"), list("nnn"), list("aab")])
NOISY = vg.Game([[1, 0], [0, 1]], [[["3/4", "1/4"], ["1/4", "3/4"]]] * 2)
CYCLE = vg.Game([[0, 0, 1], [1, 0, 0], [0, 1, 0]], [list("abb"), list("bab"), list("bba")])
DEAR = vg.Game([[0, -1], [-1, 0], ["-1/2", "-1/2"]], [list("nn"), list("nn"), list("ab")])
STRATEGIES: dict[str, vg.Strategy[Any]] = {
    "NeighbourhoodWatch": NeighbourhoodWatch(),
    "CBP": CBP(),
    "Laguerre": vg.Laguerre(),
    "Laguerre, printed": vg.Laguerre(printed=True),
    "NaiveGrid": NaiveGrid(),
    "BlockWeights": BlockWeights(),
}
CASES = [
    ("apple tasting", APPLES, [*STRATEGIES]),
    ("label-efficient", LABELS, [*STRATEGIES]),
    ("hidden twins", TWINS, [*STRATEGIES]),
    ("spam, cost 1/3", GAMES["spam-filtering"].game, ["NeighbourhoodWatch"]),
    ("spam, cost 1/2", DEAR, ["NeighbourhoodWatch"]),
    ("cycle", CYCLE, ["NeighbourhoodWatch"]),
    ("noisy pennies", NOISY, ["NeighbourhoodWatch", "Laguerre"]),
]


def natures(game: vg.Game, steps: list[float]) -> Iterator[vg.Iid]:
    """The laws at each of these steps from Nature's optimal law, where rows tie, to each column."""
    tie = vg.value(game).nature.exact
    for step, corner in product(steps, np.eye(game.outcomes, dtype=int)):
        yield vg.Iid(tie + Fraction(step).limit_denominator(10**6) * (corner - tie))


def play(
    game: vg.Game, strategy: vg.Strategy[Any], nature: vg.Iid, n: int, runs: int, seed: int = 0
) -> vg.Run:
    return vg.simulate(game, strategy, nature, stages=n, runs=runs, seed=seed, checkpoints=[])


def worst(game: vg.Game, strategy: vg.Strategy[Any], n: int, runs: int) -> np.ndarray:
    """The hard natures are at a distance from the tie that shrinks with the horizon."""

    def regrets(nature: vg.Iid, runs: int, seed: int) -> np.ndarray:
        # Scoring the mixes keeps the mean of `external_regret`, without the noise of the draws.
        weights = play(game, strategy, nature, n, runs, seed).weights
        return Benchmark.of(game).regret(weights).ravel() / n

    laws = natures(game, [5 * n ** (-1 / 2), 2 * n ** (-1 / 3), 2 * n ** (-1 / 5), 1])
    nature = max(laws, key=lambda nature: regrets(nature, runs // 2, 2 * n).mean())
    return regrets(nature, runs, 2 * n + 1)


def interval(sample: np.ndarray) -> str:
    """The mean to three digits, and its margin unless that rounds to 0."""
    places = 2 - math.floor(math.log10(abs(sample.mean())))
    margin = round(1.96 * sample.std(ddof=1) / len(sample) ** 0.5, places)
    return f"{sample.mean():.{places}f}" + (f" ± {margin:.{places}f}" if margin else "")


def row(game: vg.Game, strategy: vg.Strategy[Any], counts: dict[int, int]) -> list[str]:
    """The regret at each horizon, then the fitted exponent with a bootstrap interval."""
    try:
        strategy.state(vg.Setting.of(game, min(counts)))
    except vg.InputError:
        return [""] * len(counts) + ["refused"]
    samples = [worst(game, strategy, n, runs) for n, runs in counts.items()]
    rng = np.random.default_rng(0)
    again = [rng.choice(x, (2000, len(x))).mean(axis=1) for x in samples]
    low, high = np.quantile(np.polyfit(np.log([*counts]), np.log(again), 1)[0], [0.025, 0.975])
    slope = np.polyfit(np.log([*counts]), np.log([x.mean() for x in samples]), 1)[0]
    return [*map(interval, samples), f"{slope:.2f} [{low:.2f}, {high:.2f}]"]


def main(power: int = 6, runs: int = 40) -> None:
    if power < 4 or runs < 10:
        sys.exit("give a power of at least 4, and at least 10 runs")
    counts = {10**k: runs * min(3 ** (power - k), 25) for k in range(3, power + 1)}
    titles = ["Game", "Strategy", *(f"10^{k}" for k in range(3, power + 1)), "Exponent"]
    print("|", " | ".join(titles), "|\n|" + "---|" * len(titles))
    for title, game, names in CASES:
        for name in names:
            cells = f"{title} ({classify(game).name})", name, *row(game, STRATEGIES[name], counts)
            print("|", " | ".join(cells), "|", flush=True)

    steps = [0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.1, 0.4, 1]
    print(f"\nAt 10^5 stages, against the worst of {2 * len(steps)} natures:")
    for game, name, measure, root, count in [
        (APPLES, "NeighbourhoodWatch", "external_regret", 2, 2 * runs),
        (LABELS, "Laguerre", "internal_regret", 3, 5 * runs),
        (LABELS, "Laguerre, printed", "internal_regret", 3, runs // 2),
    ]:
        played = (play(game, STRATEGIES[name], law, 10**5, count) for law in natures(game, steps))
        sample = max((getattr(run, measure).ravel() for run in played), key=np.mean)
        print(f"{name}: {measure} times n^(1/{root}) is {interval(sample * 10 ** (5 / root))}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
