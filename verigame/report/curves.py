"""Measures against the stage: the mean of the runs, a band around it, and a bound above it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import ScaledTranslation

from verigame.model.numbers import Floats, Integers
from verigame.report.drawing import GREY, PALETTE

MARKERS = "os^DPX<>pdh*"
"""One for each colour, for pages printed in grey."""
LINEAR_REACH, LOG_REACH = 3, 10
"""The axes stretch to a bound that is at most so many times the highest value of the runs."""
INSIDE = 3
"""A legend with more entries than this goes under the axes, where it hides nothing."""


@dataclass(frozen=True)
class Bound:
    stages: Integers
    values: Floats
    label: str
    dashes: Literal["--", "-.", ":"]


@dataclass(frozen=True)
class Curve:
    """The `values` of a `measure`, as runs x `stages`.

    Its band is ± 2 standard errors if it is `compared` with others, and otherwise the range of the
    runs and their middle half.
    """

    label: str
    measure: str
    stages: Integers
    values: Floats
    compared: bool
    bound: Bound | None = None


class _Mean(Line2D):
    """The line of a curve's mean, by which a later picture on the same axes finds it."""

    measure: str
    total: bool
    bound: Line2D | None = None


def last_drawn(ax: Axes) -> tuple[str, bool] | None:
    """The measure of the last curve on these axes and whether it is a total, if there is one."""
    return next(((m.measure, m.total) for m in reversed(ax.lines) if isinstance(m, _Mean)), None)


def measures(ax: Axes) -> list[str]:
    """The measures of the curves on these axes, in the order in which they were first drawn."""
    return list(dict.fromkeys(line.measure for line in ax.lines if isinstance(line, _Mean)))


def draw(curves: Sequence[Curve], ax: Axes, falling: bool, total: bool) -> None:
    """Draw each curve in a colour of its own.

    Measures that are `falling` to 0 get log-log axes, unless no mean is positive or earlier curves
    have linear ones. The axis of stages is linear only for a `total` whose checkpoints are spread
    evenly.
    """
    means = np.concatenate([curve.values.mean(axis=0) for curve in curves])
    positive, floor = means[means > 0], None
    if ax.get_yscale() == "log" if last_drawn(ax) else falling and len(positive):
        floor = positive.min() / 5 if len(positive) else ax.get_ylim()[0]
        ax.set_yscale("log")
    if not total or any(np.median(curve.stages) < curve.stages[-1] / 4 for curve in curves):
        ax.set_xscale("log")
    lines = [_mean_and_band(curve, ax, floor) for curve in curves]
    reach = ax.dataLim.y1 * (LOG_REACH if floor else LINEAR_REACH)
    for curve, line in zip(curves, lines, strict=True):
        line.measure, line.total = curve.measure, total
        if bound := curve.bound:
            points = np.c_[bound.stages, bound.values]
            line.bound = Line2D(*points.T, color=line.get_color(), linestyle=bound.dashes)
            line.bound.set(label=bound.label, linewidth=1.2)
            ax.add_artist(line.bound)  # Unlike `plot`, this leaves the limits of the axes alone.
            if bound.values[-1] <= reach:
                ax.update_datalim(points[bound.values <= reach])
    ax.autoscale_view()
    ax.grid(alpha=0.25)
    for drawn in (line.bound for line in ax.lines if isinstance(line, _Mean) and line.bound):
        # A bound that leaves the picture at once would look like a vertical line.
        x, y = (ax.transScale + ax.transLimits).transform(drawn.get_xydata()).T
        drawn.set_visible(bool(y[-1] <= 1 or x[y <= 1].max(initial=0) > 0.2))


def _mean_and_band(curve: Curve, ax: Axes, floor: float | None) -> _Mean:
    """Draw a curve without its bound, in the next colour, and return the line of its mean.

    A logarithmic axis has no place for 0. Bands are cut at its `floor`, and a mean that is not
    positive is marked on its edge.
    """
    stages, values, runs = curve.stages, curve.values, len(curve.values)
    k = sum(isinstance(line, _Mean) for line in ax.lines) % len(PALETTE)
    colour, mean, label = PALETTE[k], values.mean(axis=0), curve.label
    if curve.compared:
        error = 2 * values.std(axis=0, ddof=1) / runs**0.5 if runs > 1 else 0
        bands = [(mean - error, mean + error)] * (runs > 1)
    else:
        label += ", " * bool(label) + (
            f"mean and range of {runs:,} runs" if runs > 1 else "one run"
        )
        shares = (0, 0.25)[: (runs > 1) + (runs > 7)]
        bands = [tuple(np.quantile(values, [share, 1 - share], axis=0)) for share in shares]
    line = _Mean(stages, np.where(mean > 0, mean, np.nan) if floor else mean, color=colour)
    line.set(label=label, marker=MARKERS[k], markersize=3.5)
    if len(stages) >= 40 and (mean.min() > 0 or not floor):  # A lone point needs its marker.
        line.set_markevery((0.01 * k, 0.1))
    ax.add_line(line)
    for band in bands:
        low, high = np.maximum(band, floor or -np.inf)
        shaded = ax.fill_between(stages, low, high, color=colour, alpha=0.15, linewidth=0)
        if curve.compared:
            shaded.set_label(f"± 2 standard errors of {runs:,} runs")
    if floor:
        line.sticky_edges.y.append(floor)  # No margin below, so a cut band runs off the axes.
        if len(none := stages[mean <= 0]):
            (marks,) = ax.plot(none, [0.015] * len(none), "v", transform=ax.get_xaxis_transform())
            marks.set(color=colour, markersize=5, label="0 or less")
    return line


def legend(ax: Axes) -> dict[str, Any]:
    """The entries of a short legend: each mean, then each other label once.

    What several curves share is grey. A bound that ends above the picture is given in figures
    beside the name of its curve.
    """
    handles: list[Artist] = []
    labels: list[str] = []
    kinds: dict[str, list[Artist]] = {}
    for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
        if isinstance(handle, _Mean):
            end = np.asarray(handle.bound.get_ydata())[-1] if handle.bound else -np.inf
            if end > ax.get_ylim()[1]:
                label += f" (bound ends at {end:{',.0f' if 100 <= end < 1e7 else '.3g'}})"
            handles.append(handle)
            labels.append(label)
        elif handle.get_visible():
            kinds.setdefault(label, []).append(handle)
    for label, (first, *others) in kinds.items():
        handles.append(_grey(first) if others else first)
        labels.append(label)
    return {"handles": handles, "labels": labels}


def _grey(handle: Artist) -> Artist:
    if not isinstance(handle, Line2D):
        return Patch(color=GREY, alpha=0.2, linewidth=0)
    (copy := Line2D([], [])).update_from(handle)
    copy.set_color(GREY)
    return copy


def placed(legend: dict[str, Any], ax: Axes) -> dict[str, Any]:
    """`legend` with its place. Only a figure with a layout engine makes room under the axes."""
    figure, labels = ax.figure.figure, legend["labels"]
    if len(labels) <= INSIDE or not figure.get_layout_engine():
        return legend | {"frameon": True, "edgecolor": "none"}
    under = ax.transAxes + ScaledTranslation(0, -0.5, figure.dpi_scale_trans)
    inches = ax.get_position(original=True).width * ax.figure.bbox.width / figure.dpi
    # An entry is about this wide in inches, and the legend may reach into the margins.
    entry = 0.5 + 0.05 * max(map(len, labels))
    columns = int(1.15 * inches / entry) or 1
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": under}
    return legend | place | {"ncols": columns}
