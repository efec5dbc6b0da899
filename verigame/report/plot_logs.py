"""Pictures of one recorded play: a counterexample, and the audits of a log."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from verigame.analysis.logs.audit import Audit, Group
from verigame.analysis.logs.regrets import RegretAudit
from verigame.analysis.logs.reliability import Reliability
from verigame.checking.check import guarantee_of
from verigame.checking.comparing import judge_of
from verigame.checking.counterexamples import Counterexample, Verdict
from verigame.checking.judging import Judge
from verigame.checking.trials import global_randomness_kept, record
from verigame.errors import InputError
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.sameness import SameAs
from verigame.learners.protocols import Maker
from verigame.model.numbers import Floats, Integers
from verigame.report.drawing import BLUE, GREY, NAMED, PALETTE, RED, finish, literal, name_rows


def counterexample(
    found: Counterexample, learner: Maker[Any] | None, guarantee: Guarantee[Any] | None, ax: Axes
) -> None:
    if learner is None and guarantee is not None:
        raise InputError("a counterexample keeps its last stages only; give learner= to replay it")
    title = f"At stage {found.stage:,}: {literal(found.reason, 180)}"
    title += " fails" * (found.left is not None)
    held = None if learner is None else guarantee_of(learner, guarantee)
    if learner and held and found.verdict is not Verdict.INVALID and not isinstance(held, SameAs):
        with global_randomness_kept():
            stages, left, right = _sides(found, judge_of(learner, held))
        mean = f", over {found.runs:,} runs" * (found.runs > 1)
        names = literal(found.reason, 100).partition(" ≤ ")
        dots = "." * (len(stages) < 50)
        ax.plot(
            stages,
            left,
            dots + "-",
            color=BLUE,
            label=(names[0] if names[1] else "left side") + mean,
        )
        ax.plot(stages, right, dots + "--", color=RED, label=names[2] or "right side")
        ax.plot(stages[-1], left[-1], "o", color=RED, fillstyle="none", markersize=12)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if len(stages) >= 50:
            positive = min(left[-1], right.min()) > 0
            ax.set(xscale="log", yscale="log" if positive else "linear")
            ax.set_ylim(bottom=max(ax.get_ylim()[0], right.min() / 100) if positive else None)
        ax.grid(alpha=0.25)
        return finish(ax, title, "stage")
    _last_stages(found, ax)
    finish(ax, title, "stage", "action")


def _sides(found: Counterexample, judge: Judge) -> tuple[Integers, Floats, Floats]:
    """The two sides of the inequality that fails, from a replay."""
    again, guarantee = judge.replay(found), judge.guarantee
    if again is None or again.reason != found.reason:
        raise InputError("this learner and guarantee do not fail that way; give those checked")
    history = record(judge.make, guarantee.feedback, again.trial).history.scored(guarantee.sampled)
    for condition in guarantee.conditions + guarantee.sharper:
        if (claim := condition(history)).name == found.reason:
            left, right, _ = np.broadcast_arrays(claim.left, claim.right, history.stages)
            return history.stages, left, right
    rulings = [run for _, run in judge.runs(found)] if found.level else [judge.play(found.trial)]
    if guarantee.delta and found.level:
        shares = np.mean([r.measure > r.bound for r in rulings], axis=0)
        return rulings[0].stages, shares, np.full(len(shares), guarantee.delta)
    first, others = rulings[0], found.runs - len(rulings)
    total = np.sum([run.measure for run in rulings], axis=0) + others * first.floor
    return first.stages, total / found.runs, first.bound


def _last_stages(found: Counterexample, ax: Axes) -> None:
    """The payoffs of the last stages as a table, shaded by the probability of each action."""
    count, actions = found.mixes.shape
    image = ax.imshow(found.mixes.T, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="probability in the mix (numbers are payoffs)")
    stages = range(found.stage - count + 1, found.stage + 1)
    ax.set_xticks(range(count), [f"{n:,}" for n in stages])
    game = found.trial.game
    name_rows(ax, list(game.rows if game else map(str, range(actions))))
    for (k, i), p in np.ndenumerate(found.mixes if actions <= NAMED else np.empty((0, 0))):
        payoff = np.ravel(found.trial.columns[found.trial.outcomes[stages[k] - 1], i])
        words = literal(", ".join(f"{u:.3g}" for u in payoff), 14) + "\n(no mix)" * int(np.isnan(p))
        ax.text(k, i, words, ha="center", va="center", color="white" if p > 0.6 else "black")


def reliability(scores: Reliability, ax: Axes) -> None:
    said, seen, counts = np.array([(b.forecast, b.outcome, b.count) for b in scores.table]).T
    lows, highs = np.array([(b.low, b.high) for b in scores.table]).T
    ax.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1, label="calibrated")
    if isinstance(scores, Audit) and len(scores.groups) > 1:
        _groups(scores.groups, ax)
    else:
        ax.vlines(said, said, seen, color=RED, linewidth=1)
        ax.plot(said, seen, "o", color=BLUE, markersize=6 if len(said) < 40 else 2, label="a bin")
    heights = 0.12 * counts / counts.max()
    style: dict[str, Any] = {"color": GREY, "alpha": 0.25, "label": "forecasts in the bin"}
    bars = ax.bar((lows + highs) / 2, heights, 0.92 * (highs - lows), -0.2, **style)
    if highs[0] - lows[0] > 1 / NAMED:
        ax.bar_label(bars, [f"{n:,.0f}" if n < 1e5 else f"{n:.0e}" for n in counts], fontsize=7)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.2, 1.03), yticks=np.linspace(0, 1, 6))
    title = f"{scores.count:,} forecasts, calibration error {scores.calibration_error:.3g}"
    if isinstance(scores, Audit):
        title += f"\n{'Rejected' if scores.rejected else 'Not rejected'} at level {scores.level:g}"
        if rejected := sum(group.rejected for group in scores.groups):
            title += f", in {rejected} of {len(scores.groups):,} groups"
        if len(scores.groups) > NAMED:
            title += f"\nThe {NAMED} groups with the least p-values are drawn"
    finish(ax, title, "mean forecast", "mean outcome", loc="upper left")


def _groups(groups: Sequence[Group], ax: Axes) -> None:
    """A curve for each of the groups with the least p-values. The rejected ones are named."""
    shown = sorted(groups, key=lambda group: group.p_value)[:NAMED]
    kept = [group for group in shown if not group.rejected]
    for colour, group in zip(PALETTE, shown, strict=False):
        said, seen, counts = np.array([(b.forecast, b.outcome, b.count) for b in group.table]).T
        style: dict[str, Any] = {"color": colour, "zorder": 3}
        label = f"rejected: {literal(group.name, 30)}"
        if not group.rejected:
            style, label = {"color": GREY, "alpha": 0.35}, "not rejected" * (group is kept[0])
        ax.plot(said, seen, linewidth=1.2, label=label, **style)
        ax.scatter(said, seen, s=4 + 40 * counts / counts.max(), linewidths=0, **style)


def regrets(audit: RegretAudit, ax: Axes) -> None:
    table = np.array(audit.table)
    bars = ax.barh(range(len(table)), gains := table.max(axis=1), 0.6, color=BLUE)
    name_rows(ax, list(audit.actions))
    if len(table) <= 2 * NAMED:
        better = (f"→ {literal(audit.actions[k], 20)}" for k in table.argmax(axis=1))
        ax.bar_label(bars, [b * bool(g > 0) for b, g in zip(better, gains, strict=True)], padding=4)
    ax.set_xlim(0, 1.4 * gains.max() or 1)
    title = f"Swap regret {audit.swap_regret:.3g} over {audit.count:,} stages"
    finish(ax, title, "gain per stage from the best replacement", "action played")
