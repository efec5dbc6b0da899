"""Draw the pictures of the documentation: python examples/pictures.py [FOLDER]."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import verigame as vg


def learning(figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    game, nature = vg.load("rock-paper-scissors").game, vg.Iid(["1/3", "1/3", "1/3"])
    stages = np.geomspace(1, 10**5, 31).round().astype(int)
    run = vg.simulate(game, vg.Hedge(), nature, stages=10**5, runs=50, checkpoints=stages)
    vg.plot(run, left)
    game = vg.Game([[[3, 1], [-1, 3]], [[-3, -1], [1, -3]], [[2, 3], [3, -2]]])
    strategy, nature = vg.Blackwell(vg.Ball([0, 0], 0.7)), vg.Iid([0.5, 0.5])
    run = vg.simulate(game, strategy, nature, stages=100, runs=5, checkpoints=range(1, 100))
    vg.plot(run.realised, right, measure="payoff")


def comparing(figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    bandit, stages = vg.Bandit([0.6, 0.5, 0.4]), range(1, 10_000, 100)
    rules = {
        "UCB1": vg.strategies.UCB1(),
        "Exp3": vg.Exp3(),
        "Tsallis-INF": vg.strategies.TsallisINF(),
        "Thompson sampling": vg.strategies.ThompsonSampling(),
    }
    runs = {
        name: bandit.play(rule, stages=10_000, runs=100, checkpoints=stages)
        for name, rule in rules.items()
    }
    vg.plot(runs, left, total=True, bounds=False)
    game, nature = vg.load("rock-paper-scissors").game, vg.Iid([0.3, 0.3, 0.4])
    for name, strategy in ("Hedge", vg.Hedge()), ("Regret matching", vg.RegretMatching()):
        vg.plot(vg.simulate(game, strategy, nature, stages=10**4, runs=50), right, label=name)


def solving(figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    vg.plot(vg.solve(vg.load("rock-paper-scissors")), left)
    states = [[[4, 0, 2], [4, 0, -2]], [[0, 4, -2], [0, 4, 2]]]
    vg.plot(vg.solve(vg.IncompleteGame(states, ["2/5", "3/5"])), right)


if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else "docs/images")
    folder.mkdir(exist_ok=True)
    for draw in (learning, comparing, solving):
        draw(figure := Figure((11, 4.2), layout="constrained"))
        figure.savefig(folder / f"{draw.__name__}.png", dpi=100)
