"""Draw the figures of the two-armed bandit lab: python examples/bandit_lab.py FOLDER"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from verigame import Bandit
from verigame.strategies import ForcedExploration, Greedy, Narendra, Oracle

BANDIT = Bandit([0.6, 0.4])
STAGES = 10_000
TIMES = np.unique(np.geomspace(1, STAGES, 200).astype(int))
CUBES = ForcedExploration([lambda k: k**3, lambda k: k**3 + 1])


def play(strategy, runs):
    return BANDIT.play(strategy, stages=STAGES, runs=runs, checkpoints=TIMES)


def paths(axes, values, title, label):
    axes.plot(TIMES, values[:30].T, color="C0", alpha=0.4, linewidth=0.8)
    axes.set(xscale="log", xlabel="stage $n$", ylabel=label, title=title)


def mark_the_arms(axes):
    axes.axhline(0.6, color="C2", linestyle="--", label=r"$\theta_A$")
    axes.axhline(0.4, color="C3", linestyle="--", label=r"$\theta_B$")
    axes.legend(loc="lower right")


def greedy(left, right, runs):
    """Questions 4 and 5: greedy play keeps the first arm that pays"""
    run = play(Greedy(), runs)
    paths(left, run.gain, "Some runs", "$G_n$")
    mark_the_arms(left)
    right.hist(run.gain[:, -1], bins=60)
    title = rf"B is kept in {1 - run.p[:, -1].mean():.1%} of runs; in theory 40%"
    right.set(xlabel=f"$G_n$ at $n$ = {STAGES:,}", ylabel="runs", title=title)


def martingale(left, right, runs):
    """Questions 2, 3 and 16: the martingale is small beside its bracket"""
    run = play(ForcedExploration(), 30)
    paths(left, run.martingale, "Under forced exploration", "$M_n$")
    spread = 2 * np.sqrt(run.bracket.mean(axis=0))
    left.plot(TIMES, spread, "k--", label=r"$\pm 2\sqrt{\langle M\rangle_n}$")
    left.plot(TIMES, -spread, "k--")
    left.set(xscale="linear")
    left.legend(loc="upper left")
    ratio = run.martingale / run.bracket
    paths(right, ratio, "The law of large numbers", r"$M_n/\langle M\rangle_n$")


def forced_exploration(left, right, runs):
    """Questions 7 to 9: forced pulls at the squares find the better arm"""
    run = play(ForcedExploration(), runs)
    paths(left, run.estimates[..., 0], "Estimates: A in blue, B in orange", r"$\hat\theta^L_n$")
    left.plot(TIMES, run.estimates[:30, :, 1].T, color="C1", alpha=0.4, linewidth=0.8)
    mark_the_arms(left)
    for rule in Oracle(BANDIT), ForcedExploration(), Narendra(), Greedy():
        right.plot(TIMES, play(rule, runs).gain.mean(axis=0), label=type(rule).__name__)
    right.set(xscale="log", xlabel="stage $n$", ylabel="mean of $G_n$", title="The four rules")
    right.set_ylim(bottom=0.47)
    right.legend(loc="lower right", ncols=2)


def central_limit(left, right, runs):
    """Questions 10 and 11: the central limit theorem, forcing at the cubes, n = 10,000"""
    grid, forced = np.linspace(-4, 4, 200), sum(CUBES.forced(STAGES).values())
    for axes, (a, b) in (left, (0.9, 0.1)), (right, (0.6, 0.4)):
        gain = Bandit([a, b]).play(CUBES, stages=STAGES, runs=runs).gain[:, -1]
        z = (STAGES * (gain - a) + (a - b) * forced) / np.sqrt(STAGES * a * (1 - a))
        # Bins of a whole number of wins, and the runs out of sight still count in the total.
        width = 10 / np.sqrt(STAGES * a * (1 - a))
        bins = np.arange(-4, 4 + width, width) + width / 77
        axes.hist(z, bins, weights=np.full(runs, 1 / (runs * width)))
        axes.plot(grid, np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi), "k", label="$N(0,1)$")
        title = rf"$\theta$ = ({a}, {b}): s.d. {z.std():.2f}, {np.mean(z < -4):.1%} below −4"
        axes.set(xlabel="$G_n$, centred for B's forced pulls and scaled", title=title)
        axes.legend()


def narendra(left, right, runs):
    """Questions 19 to 21: Narendra's scheme beside its differential equation"""
    for axes, rule in (left, Narendra(c=1)), (right, Narendra(c=2.5)):
        run = play(rule, runs)
        paths(axes, run.p, rf"$c$ = {rule.c}, so $c\theta_B$ = {0.4 * rule.c:g}", "$p_n$")
        axes.plot(TIMES, rule.ode(BANDIT, TIMES), "k", label="differential equation")
        axes.plot(TIMES, run.p.mean(axis=0), "C1", label="mean of all runs")
        axes.set_ylim(-0.14, 1.03)
        axes.legend(loc="lower left", ncols=2)


def narendra_fails(left, right, runs):
    """Question 22: with large steps, Narendra's scheme can settle on the worse arm"""
    paths(left, play(Narendra(c=10), 30).p, r"$c$ = 10, so $c\theta_B$ = 4", "$p_n$")
    steps = np.array([1, 2, 2.5, 3, 4, 5, 7, 10, 15, 20])
    results = [BANDIT.play(Narendra(c, p=0.1), stages=2000, runs=runs) for c in steps]
    right.plot(
        steps, [np.mean(run.pulls[:, -1, 0] == 0) for run in results], "o", label="simulated"
    )
    c = np.linspace(10 / 3, 20, 100)
    right.plot(c, 1 - 0.1 * c / (0.4 * c - 1), "k", label=r"bound $1 - p_1 c/(c\theta_B - 1)$")
    right.axvline(2.5, color="grey", linestyle=":", label=r"$c\theta_B = 1$")
    right.set(xlabel="$c$", ylabel="share of runs", title="A unpulled in 2,000 stages, $p_1$ = 0.1")
    right.legend(loc="lower right")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=4000)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for draw in greedy, martingale, forced_exploration, central_limit, narendra, narendra_fails:
        figure = Figure(figsize=(11, 4.2), layout="constrained")
        draw(*figure.subplots(1, 2), options.runs)
        figure.suptitle(draw.__doc__)
        figure.savefig(path := options.folder / f"{draw.__name__}.png", dpi=110)
        print(path)


if __name__ == "__main__":
    main()
