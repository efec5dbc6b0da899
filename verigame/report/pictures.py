"""`plot`: one call that draws a result. matplotlib is an extra, so it is imported on demand."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verigame.analysis.approachability.decision import Decision
from verigame.analysis.logs.regrets import RegretAudit
from verigame.analysis.logs.reliability import Reliability
from verigame.analysis.signals.responses import ResponseComplex
from verigame.analysis.solution import Solution
from verigame.analysis.values import Value
from verigame.checking.check import CheckReport
from verigame.checking.counterexamples import Counterexample
from verigame.errors import InputError, VerigameError
from verigame.guarantees.guarantee import Guarantee
from verigame.learners.protocols import Maker
from verigame.model.laguerre import LaguerreDiagram
from verigame.report.measures import Played, cases
from verigame.writing import write_whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from verigame.report.plot_runs import Options

SIZE = (6.8, 4.6)


def plot(
    result: object,
    ax: Axes | None = None,
    *,
    measure: str | None = None,
    total: bool = False,
    label: str | None = None,
    bounds: bool = True,
    guarantee: Guarantee[Any] | None = None,
    learner: Maker[Any] | None = None,
) -> Axes:
    """Draw `result` on `ax`, by default in a new figure, and return the axes.

    - What `simulate`, `Bandit.play` or `self_play` returns: a measure against the stage, under the
      bound of `guarantee`, by default that of the `learner` who played. `measure` names it, such
      as "swap_regret", "pseudo_regret" or "payoff". With `total` it is a sum over the stages, and
      not an average. `label` names the curve, for a comparison with others on the same axes.
      `bounds=False` leaves out the bounds.
    - A dict from labels to such results, or what `sweep` returns: a curve for each.
    - What `check` finds: the last mixes and payoffs. Given the `learner`, and its
      `guarantee` if it carries none, both sides of the broken inequality along the play.
    - What `solve`, `value`, `decide`, `response_complex`, `audit` or `audit_regret` returns, or a
      `LaguerreDiagram`.

    The default measure is the one already on `ax`, or else the distance to a target, or what the
    guarantee bounds. A bandit's run shows its gain, and its pseudo-regret in a total or comparison.

    >>> plot(vg.value([[2, -1], [-1, 1]])).get_title(loc='left')
    'Optimal mixed actions, with value 1/5'
    """
    require_matplotlib()
    from verigame.report.plot_runs import Options

    if not (guarantee is None or isinstance(guarantee, Guarantee)):
        raise InputError(f"guarantee is {guarantee!r}; give one such as Hedge().guarantee")
    draw = _drawing(result, label, Options(measure, bool(total), bounds, learner, guarantee))
    if ax is not None:
        if not hasattr(ax, "plot"):
            raise InputError(
                f"ax is {ax!r}; give one Axes, or save with plot(result).figure.savefig(name)"
            )
        draw(ax)
        return ax
    from matplotlib import pyplot

    figure, ax = pyplot.subplots(figsize=SIZE, layout="constrained")
    try:
        draw(ax)
    except BaseException:
        pyplot.close(figure)  # Or a notebook shows empty axes under the error.
        raise
    return ax


def save_plot(path: Path, result: object, **options: Any) -> None:
    """`plot` to a file, in the format that its name ends in. It needs no screen."""
    from matplotlib.figure import Figure

    figure, image = Figure(SIZE, layout="constrained"), BytesIO()
    plot(result, figure.subplots(), **options)
    figure.savefig(image, format=path.suffix[1:].lower(), dpi=150)
    write_whole(path, image.getvalue())


def require_matplotlib() -> None:
    if find_spec("matplotlib") is None:
        raise VerigameError("pictures need matplotlib; install it with: pip install matplotlib")


def _drawing(result: object, label: str | None, options: Options) -> Callable[[Axes], None]:
    from verigame.report import plot_games, plot_logs, plot_runs

    if isinstance(result, CheckReport):
        if result.counterexample is None:
            raise InputError(f"the verdict is {result.verdict}, so there is no play to draw")
        result = result.counterexample
    if labelled := _labelled(result, label):
        return partial(plot_runs.runs, labelled, options)
    if options.total or options.measure or label is not None or not options.bounds:
        raise InputError("each of measure=, total=, label= and bounds= is for a Run; leave it out")
    if isinstance(result, Counterexample):
        return partial(plot_logs.counterexample, result, options.learner, options.guarantee)
    if options.guarantee or options.learner:
        raise InputError(
            "learner= and guarantee= are for a Run or a counterexample; leave them out"
        )
    drawings: dict[type, Callable[[Any, Axes], None]] = {
        Solution: plot_games.solution,
        Value: plot_games.saddle_point,
        Decision: plot_games.decision,
        ResponseComplex: plot_games.responses,
        LaguerreDiagram: plot_games.laguerre,
        Reliability: plot_logs.reliability,
        RegretAudit: plot_logs.regrets,
    }
    for kind, draw in drawings.items():
        if isinstance(result, kind):
            return partial(draw, result)
    raise InputError(
        f"there is no picture of a {type(result).__name__}; give what simulate, check, solve, "
        "value, decide, response_complex, audit, Bandit.play, self_play or sweep returns, "
        "a dict of runs by their labels, or a LaguerreDiagram"
    )


def _labelled(result: object, label: str | None) -> dict[str | None, Played]:
    """The simulated play in `result`, by its labels in the legend. It is empty if there is none."""
    if isinstance(result, Played):
        return {None if label is None else str(label): result}
    keys, parts = cases(result)
    if parts.get(()) is result:
        return {}
    labelled: dict[str | None, Played] = {}
    for values, part in parts.items():
        words = [
            str(value) if isinstance(value, str) or key == "label" else f"{key} = {value}"
            for key, value in zip(keys, values, strict=True)
        ]
        name = ", ".join(words if label is None else [str(label), *words])
        if not isinstance(part, Played):
            raise InputError(
                f"{name!r} is a {type(part).__name__}; only what simulate, Bandit.play or "
                "self_play returns is compared"
            )
        if name in labelled:
            raise InputError(f"two results have the label {name!r}; give each its own")
        labelled[name] = part
    return labelled
