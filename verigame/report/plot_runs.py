"""Pictures of simulated play: a measure against the stage, or the path of the average payoff."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from verigame.errors import InputError
from verigame.guarantees.guarantee import Guarantee, declared_by
from verigame.learners.protocols import Maker
from verigame.learners.strategy import Strategy
from verigame.play.bandit import BanditRun
from verigame.play.runs import Run
from verigame.play.self_play import SelfPlay
from verigame.report import curves
from verigame.report.bounds import average_bounds, bounded_measure
from verigame.report.curves import Bound, Curve
from verigame.report.drawing import BESIDE, GREY, PALETTE, RED, finish, literal, shade
from verigame.report.measures import Played, names_of, require_measure, values_of

PATHS = 20
"""The most runs whose paths are drawn."""
TITLES = {
    "distance": "Distance to the target",
    "pseudo_regret": "Pseudo-regret",
    "hannan_gap": "Gap to the Hannan set",
    "correlated_gap": "Gap to the correlated equilibria",
}


@dataclass(frozen=True)
class Options:
    """The options of `plot` that apply to simulated play."""

    measure: str | None
    total: bool
    bounds: bool
    learner: Maker[Any] | None
    guarantee: Guarantee[Any] | None

    def player(self, played: Played) -> object:
        return self.learner or getattr(played, "strategy", None)

    def bounded(self, played: Played) -> tuple[Any, str | None]:
        """The guarantee to draw, by default the player's, and the measure that it bounds."""
        held = self.guarantee or declared_by(self.player(played))
        if isinstance(played, SelfPlay) or held is None:
            return None, None
        return held, bounded_measure(held, played)


def runs(labelled: Mapping[str | None, Played], options: Options, ax: Axes) -> None:
    """One measure of each result, on the same axes. A single result may have no label."""
    first, total = next(iter(labelled.values())), options.total
    if any(type(other) is not type(first) for other in labelled.values()):
        raise InputError("these results are of different kinds; draw each kind on its own axes")
    earlier, summed = curves.last_drawn(ax) or (None, total)
    if summed != total:
        raise InputError(f"the curves on these axes have total={summed}; give the same")
    if options.guarantee or earlier not in names_of(first):
        earlier = None
    measure = options.measure or earlier or _default_measure(labelled, options)
    if isinstance(first, Run) and measure == "payoff" and first.game.dimension == 2 and not total:
        return _paths(labelled, ax)
    drawn = [c for label, run in labelled.items() for c in _curves(label, run, measure, options)]
    if len(drawn) > len(PALETTE):
        raise InputError(
            f"there are {len(drawn)} curves; give a dict of at most {len(PALETTE)} runs"
        )
    earned = measure in ("payoff", "gain")
    curves.draw(drawn, ax, falling=not (total or earned), total=total)
    if earned and not total:
        _landmarks(list(labelled.values()), ax)
    titles = [TITLES.get(m, m.replace("_", " ").capitalize()) for m in curves.measures(ax)]
    title = " and ".join([titles[0], *(t[0].lower() + t[1:] for t in titles[1:])])
    unit = "total over the stages" if total else "average per stage"
    finish(ax, title, "stage", unit, **curves.placed(curves.legend(ax), ax))


def _default_measure(labelled: Mapping[str | None, Played], options: Options) -> str:
    """The distance if there is a target, or what the guarantees bound if they all agree."""
    first, *others = results = list(labelled.values())
    if isinstance(first, BanditRun):
        alone = None in labelled and not (options.total or options.guarantee or options.learner)
        return "gain" if alone else "pseudo_regret"
    shared = next(name for name in names_of(first) if all(name in names_of(o) for o in others))
    bounded = {options.bounded(played)[1] for played in results}
    if len(bounded) > 1 or (shared == "distance" and not options.guarantee):
        return shared
    return bounded.pop() or shared


def _curves(label: str | None, played: Played, measure: str, options: Options) -> Iterator[Curve]:
    """The curve of a measure under its bound, or one curve for each player or coordinate."""
    require_measure(measure, names_of(played))
    (held, bounded), player, bound = options.bounded(played), options.player(played), None
    if options.guarantee and bounded != measure:
        if isinstance(played, BanditRun) and not bounded:
            raise InputError(
                "the guarantee bounds no measure of these arms. A PseudoRegret must name their "
                "kind of rewards, and the means must lie in the bandit's payoff_range"
            )
        raise InputError(
            f"the guarantee is on {options.guarantee.name}, which is not this run's {measure}; "
            + (f'give measure="{bounded}"' if bounded else "leave it out")
        )
    name = type(player).__name__ * isinstance(player, Strategy) if label is None else _entry(label)
    if isinstance(played, Run) and bounded == measure and options.bounds:
        if options.guarantee or played.sampled == getattr(player, "sampled", False):
            if played.sampled != held.sampled:
                name += ", " * bool(name) + f"on the {'drawn actions' if held.sampled else 'mixes'}"
            played = played.realised if held.sampled else played.mixed
        # A run that the user scored the other way stays so, and the bound is not about it.
        bound = _bound(held, played, options.total) if played.sampled == held.sampled else None
    elif isinstance(played, BanditRun) and bounded == measure and options.bounds:
        bound = _bound(held, played, options.total)
    values = values_of(played, measure, options.total)
    if not (isinstance(played, BanditRun) or options.total or measure == "payoff"):
        # Rounding errors would stretch a logarithmic axis over many decades.
        values = np.where(abs(values) > 1e-13 * abs(played.game.payoffs.floats).max(), values, 0)
    if values.ndim == 2:
        yield Curve(name, measure, played.stages, values, label is not None, bound)
        return
    part = "player" if isinstance(played, SelfPlay) else "coordinate"
    prefix = "" if label is None else f"{name}, "
    for k in range(values.shape[2]):
        yield Curve(f"{prefix}{part} {k}", measure, played.stages, values[..., k], compared=True)


def _entry(label: str) -> str:
    """A legend skips a label that is empty or begins with an underscore, unless a space leads."""
    return " " * (label[:1] in "_") + literal(label, 60)


def _bound(held: Guarantee[Any], run: Run | BanditRun, total: bool) -> Bound:
    stages = np.unique(np.geomspace(run.stages[0], run.stages[-1], 200).round().astype(int))
    values = average_bounds(held, run, stages) * (stages if total else 1)
    if held.delta:
        chance = f"{1 - held.delta:g}" if held.delta >= 1e-3 else f"1 − {held.delta:g}"
        return Bound(stages, values, f"bound with probability {chance}", ":")
    if held.in_expectation:
        return Bound(stages, values, "bound in expectation", "-.")
    return Bound(stages, values, "bound on every run", "--")


def _landmarks(results: list[Played], ax: Axes) -> None:
    """The means of the arms, or a target on a line, if all the results have the same."""
    first = results[0]
    if isinstance(first, BanditRun):
        if all(isinstance(r, BanditRun) and np.array_equal(r.theta, first.theta) for r in results):
            for arm, mean in enumerate(first.theta):
                label = None if arm else "the arms' means"
                ax.axhline(mean, color=GREY, linestyle="--", linewidth=1, label=label)
    elif isinstance(first, Run) and first.game.dimension == 1:
        _shade_target([run for run in results if isinstance(run, Run)], ax)


def _shade_target(results: list[Run], ax: Axes) -> None:
    target = results[0].target
    if target is not None and all(run.target == target for run in results):
        payoffs = [run.game.payoffs.floats.reshape(-1, run.game.dimension) for run in results]
        shade(ax, target, np.vstack(payoffs))


def _paths(labelled: Mapping[str | None, Played], ax: Axes) -> None:
    """The average payoff in the plane, with the first run of each result in bold."""
    planar = {k: r for k, r in labelled.items() if isinstance(r, Run) and r.game.dimension == 2}
    if not len(labelled) == len(planar) <= len(PALETTE):
        raise InputError(f"paths are drawn for at most {len(PALETTE)} results with 2 coordinates")
    _shade_target(list(planar.values()), ax)
    payoffs = np.vstack([run.game.payoffs.floats.reshape(-1, 2) for run in planar.values()])
    ax.plot(*payoffs.T, "x", color=GREY, label="the game's payoffs")
    for (label, run), colour in zip(planar.items(), PALETTE, strict=False):
        paths, name = run.payoff[:PATHS], "the first run" if label is None else _entry(label)
        for path in paths[1:]:
            ax.plot(*path.T, color=colour, alpha=0.2, linewidth=0.8)
        ax.plot(*paths[0].T, ".-", color=colour, label=name, markersize=3)
    for (label, run), colour in zip(planar.items(), PALETTE, strict=False):
        paths = run.payoff[:PATHS]
        start, end = (f"stage {n:,}" for n in run.stages[[0, -1]])
        ax.plot(*paths[0, 0], "o", color=colour, fillstyle="none", label=start)
        ends = RED if label is None else colour
        ax.plot(*paths[:, -1].T, "o", color=ends, markersize=5, label=end, zorder=3)
    title = "The path of the average payoff"
    finish(ax, title, "coordinate 0", "coordinate 1", **BESIDE, **curves.legend(ax))
