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
from verigame.play.bandit import BanditRun
from verigame.play.runs import Run
from verigame.writing import write_whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZE = (6.8, 4.6)


def plot(
    result: object,
    ax: Axes | None = None,
    *,
    measure: str | None = None,
    guarantee: Guarantee[Any] | None = None,
    learner: Maker[Any] | None = None,
) -> Axes:
    """Draw `result` on `ax`, by default in a new figure, and return the axes.

    - A `Run`: a regret or the distance, under the bound of `guarantee`, by default that of the
      `learner` who played. `measure` names another of `run.measures`; "payoff" is the
      path of the average payoff.
    - What `check` finds: the last mixes and payoffs. Given the `learner`, and its
      `guarantee` if it carries none, both sides of the broken inequality along the play.
    - What `solve`, `value`, `decide`, `response_complex`, `audit`, `audit_regret` or `Bandit.play`
      returns, or a `LaguerreDiagram`.

    >>> plot(vg.value([[2, -1], [-1, 1]])).get_title(loc='left')
    'Optimal mixed actions, with value 1/5'
    """
    draw = _drawing(result, measure, guarantee, learner)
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


def _drawing(
    result: object, measure: str | None, guarantee: object, learner: Maker[Any] | None
) -> Callable[[Axes], None]:
    require_matplotlib()
    from verigame.report import plot_games, plot_logs, plot_runs

    if not (guarantee is None or isinstance(guarantee, Guarantee)):
        raise InputError(f"guarantee is {guarantee!r}; give one such as Hedge().guarantee")
    if isinstance(result, CheckReport):
        if result.counterexample is None:
            raise InputError(f"the verdict is {result.verdict}, so there is no play to draw")
        result = result.counterexample
    if isinstance(result, Run):
        return partial(plot_runs.run, result, measure, learner, guarantee)
    if isinstance(result, Counterexample) and measure is None:
        return partial(plot_logs.counterexample, result, learner, guarantee)
    if any(option is not None for option in (measure, guarantee, learner)):
        raise InputError(
            "measure= is for a Run, and learner= and guarantee= for a Run or a counterexample; "
            "leave out what does not apply"
        )
    drawings: dict[type, Callable[[Any, Axes], None]] = {
        BanditRun: plot_runs.gain,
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
        "value, decide, response_complex, audit or Bandit.play returns, or a LaguerreDiagram"
    )
