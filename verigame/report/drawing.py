"""What the pictures share: their colours, users' words as text, targets, and cells in a plane."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.spatial import ConvexHull, HalfspaceIntersection

from verigame.model.numbers import Floats
from verigame.model.targets import Target, Union
from verigame.printing import text

BLUE, RED, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#666666"
"""Colour-blind readers can tell these apart too."""
PALETTE = [BLUE, RED, GREEN, "#cc79a7", "#e69f00", "#000000"]
PALETTE += ["#56b4e9", "#882255", "#999933", "#332288", "#8c564b", "#117733"]
"""The colours of curves that are compared, in order."""
NAMED = 12
"""With more cells, actions or bins than this, a picture does not name each."""
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
TRIANGLE = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])


def literal(words: object, width: int = 40) -> str:
    """A user's words on one line, cut to `width`, and never read as mathematics."""
    line = text(words).replace("\n", " ")
    return (line if len(line) <= width else line[: width - 1] + "…").replace("$", r"\$")


def finish(ax: Axes, title: str, x: str = "", y: str = "", **legend: Any) -> None:
    """Add the title, the names of the axes and, if anything has a label, a legend."""
    ax.set_title(
        "\n".join(fill(line, 68) for line in title.split("\n")), loc="left", fontsize="medium"
    )
    ax.set(xlabel=x, ylabel=y)
    ax.spines[["top", "right"]].set_visible(False)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(**{"frameon": False, "fontsize": "small", **legend})


def name_rows(ax: Axes, names: list[str]) -> None:
    """Name the rows at the heights 0, 1, …, with the first on top."""
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    if len(names) <= 2 * NAMED:
        ax.set_yticks(range(len(names)), [literal(name, 30) for name in names])


def polygon(ax: Axes, corners: Floats, names: list[str]) -> None:
    """Replace the axes by the outline of a polygon, with a name at each corner."""
    ax.fill(*corners.T, fill=False, edgecolor=GREY)
    for corner, name in zip(corners, names, strict=True):
        shift = 0, 12 if corner[1] > corners[:, 1].mean() else -12
        place: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center"}
        ax.annotate(literal(name, 20), corner, shift, **place)
    ax.use_sticky_edges = False
    ax.margins(0.08)
    ax.set_aspect("equal")
    ax.set_axis_off()


def shade(ax: Axes, target: Target, points: Floats, upright: bool = False) -> None:
    """Shade the target, in a frame around these points and their projections on it.

    A target on a line lies along the y axis or, if `upright`, along the x axis.
    """
    points = np.vstack([points, target.project(points)])
    centre, half = (points.max(0) + points.min(0)) / 2, 0.56 * (np.ptp(points, axis=0).max() or 1)
    style: dict[str, Any] = {"facecolor": GREEN + "30", "edgecolor": GREEN, "linewidth": 2}
    style |= {"label": "target", "zorder": 1}
    # The projection of a loop around the frame outlines the part of a convex set inside it.
    turn = np.exp(2j * np.pi * np.arange(720) / 720)
    loop = centre + 3 * half * np.c_[turn.real, turn.imag][:, : target.dimension]
    for piece in _pieces(target):
        outline = piece.project(loop)
        if not piece.convex:
            grid = np.stack(np.meshgrid(*np.linspace(centre - half, centre + half, 60).T), -1)
            outline = piece.project(grid.reshape(-1, target.dimension))
        if target.dimension == 1:
            band, line = (ax.axvspan, ax.axvline) if upright else (ax.axhspan, ax.axhline)
            if piece.convex:
                band(outline.min(), outline.max(), **style)
            for z in () if piece.convex else np.unique(outline):
                line(z, color=GREEN, zorder=1, label=style.pop("label", None))
        elif piece.convex and np.ptp(outline, axis=0).max() > half / 100:
            ax.fill(*outline.T, **style)
        else:
            x, y = np.unique(outline, axis=0).T
            ax.scatter(x, y, s=60 if piece.convex else 4, **style)
        style.pop("label", None)
    axes = ("x" if upright else "y") if target.dimension == 1 else "xy"
    ax.set(**{f"{axis}lim": (c - half, c + half) for axis, c in zip(axes, centre, strict=True)})
    if target.dimension == 2:
        ax.locator_params(nbins=5)
        ax.set_aspect("equal")


def _pieces(target: Target) -> list[Target]:
    return [p for t in target.pieces for p in _pieces(t)] if isinstance(target, Union) else [target]


def hull(points: Floats) -> Floats:
    """The corners of the convex hull in order. It may be a polygon, a segment or a point."""
    points = np.unique(points, axis=0)
    unit = (points - points[0]) / np.maximum(np.ptp(points, axis=0), 1e-300)
    if np.linalg.matrix_rank(unit) < 2:
        return points[[0, -1]]
    corners: Floats = points[ConvexHull(unit, qhull_options="QJ").vertices]
    return corners


def cells(points: Floats, heights: Floats) -> dict[int, Floats]:
    """The polygon where each affine function is highest, within the hull of `points` in the plane.

    heights[l, k] is function l at point k. The corners are those of the epigraph of the maximum.
    """
    heights = heights - heights.mean(axis=0)
    heights /= abs(heights).max() or 1
    forms = np.linalg.lstsq(np.c_[points, np.ones(len(points))], heights.T)[0].T
    walls = np.insert(ConvexHull(points).equations, 2, 0, axis=1)
    epigraph = np.vstack([walls, np.insert(forms, 2, -1, axis=1), [0, 0, 1, -3]])
    corners = HalfspaceIntersection(epigraph, np.append(points.mean(axis=0), 2)).intersections
    values = forms[:, :2] @ corners[:, :2].T + forms[:, 2:]
    best = values >= values.max(axis=0) - 1e-9
    return {l: hull(corners[own, :2]) for l, own in enumerate(best) if own.sum() > 2}
