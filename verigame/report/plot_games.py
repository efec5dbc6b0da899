"""Pictures of what `solve` finds: optimal mixes, targets, cells, and u under Cav u."""

from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from verigame.analysis.approachability.decision import Decision
from verigame.analysis.incomplete.concavification import Concavification
from verigame.analysis.incomplete.non_revealing import non_revealing
from verigame.analysis.signals.responses import ResponseComplex, response_complex
from verigame.analysis.solution import Solution, named_mix
from verigame.analysis.values import Maximin, Value
from verigame.errors import InputError
from verigame.exact.deadline import Deadline
from verigame.exact.matrices import fractions
from verigame.model.games import Game
from verigame.model.incomplete import IncompleteGame
from verigame.model.laguerre import LaguerreDiagram
from verigame.model.numbers import Floats
from verigame.printing import rounded
from verigame.report import drawing
from verigame.report.drawing import BESIDE, BLUE, GREY, NAMED, RED, TRIANGLE, finish, literal

SAMPLING = 30
"""The most seconds spent computing u on its grid of beliefs."""


def require_drawable(game: Game | IncompleteGame) -> None:
    if isinstance(game, IncompleteGame):
        if len(game.states) not in (2, 3):
            raise InputError(f"u is drawn for 2 or 3 states, and this game has {len(game.states)}")
    elif game.dimension > 2:
        raise InputError(f"a target is drawn in 1 or 2 coordinates; payoffs have {game.dimension}")


def solution(found: Solution, ax: Axes) -> None:
    """Draw the first of these that was found: Cav u, the target, the cells, the optimal mixes."""
    game, cells = found.game, found.responses
    if isinstance(game, IncompleteGame) and found.concavification:
        return concavification(game, found.concavification, ax)
    if found.decision is not None:
        return decision(found.decision, ax)
    if not (isinstance(game, Game) and found.value):
        raise InputError("nothing was decided in the time allowed, so there is nothing to draw")
    if game.signals is None and game.outcomes in (2, 3) and game.actions <= 2 * NAMED:
        cells = response_complex(game)
    if cells and (game.outcomes in (2, 3) or cells.flags.dimension in (1, 2)):
        return responses(cells, ax, found.value)
    saddle_point(found.value, ax, game)


def saddle_point(best: Value, ax: Axes, game: Game | None = None) -> None:
    names: list[str] = []
    sides = ("row", "the player", best.strategy, BLUE), ("column", "Nature", best.nature, RED)
    # The minimising mix is not how player 2 plays, unless the game is zero-sum.
    for side, who, law, colour in sides[: 1 if isinstance(best, Maximin) else 2]:
        support = np.flatnonzero(law.exact)
        ax.barh(len(names) + np.arange(len(support)), law.floats[support], color=colour, label=who)
        names += [f"{side} {getattr(game, side + 's')[k] if game else k}" for k in support]
    drawing.name_rows(ax, names)
    if len(names) > 2 * NAMED:
        ax.set_yticks([])
    title = "Not zero-sum: a safe mix" if isinstance(best, Maximin) else "Optimal mixed actions"
    finish(ax, f"{title}, with {_named(best)}", "probability", **BESIDE)


def decision(found: Decision, ax: Axes) -> None:
    """The target, and the payoffs that the player can reach against each column and witness."""
    require_drawable(game := found.game)
    payoffs = game.payoffs.floats.reshape(game.actions, game.outcomes, -1)
    sets = [(f"column {name}", payoffs[:, j], False) for j, name in enumerate(game.columns)]
    for y in dict.fromkeys(found.witness.mixes if found.witness else ()):
        sets.append((named_mix(y, game.columns), y.floats @ payoffs, True))
    drawing.shade(ax, found.target, payoffs.reshape(-1, game.dimension), upright=True)
    for k, (name, points, witness) in enumerate(sets):
        style: dict[str, Any] = {"color": "black", "linestyle": "--"} if witness else {}
        if game.dimension == 1:
            ax.plot([points.min(), points.max()], [k, k], marker="o", **style)
        else:
            named = len(sets) <= NAMED or witness
            label = f"{'witness' if witness else 'against'} {literal(name, 30)}" if named else None
            corners = drawing.hull(points)
            (edge,) = ax.plot(*np.vstack([corners, corners[0]]).T, marker=".", label=label, **style)
            ax.fill(*corners.T, color=edge.get_color(), alpha=0.1, linewidth=0)
    verdict = {True: "approachable", False: "not approachable", None: "undecided"}
    title = f"What the player can reach. The target is {verdict[found.approachable]}"
    if found.witness and found.witness.nature is None:
        title += ": the witnesses look alike, and no one response suits them all"
    if game.dimension == 1:
        drawing.name_rows(ax, ["witness " * witness + name for name, _, witness in sets])
        return finish(ax, title, "payoff", "against", **BESIDE)
    finish(ax, title, "coordinate 0", "coordinate 1", **BESIDE)


def responses(cells: ResponseComplex, ax: Axes, best: Value | None = None) -> None:
    """The cells, on Nature's mixed actions if there are 2 or 3 columns, or else on the flags."""
    game, flags = cells.game, cells.flags
    own = game.outcomes in (2, 3)
    z = np.eye(game.outcomes) if own else fractions(flags.basis).T.astype(float)
    if z.shape[1] not in (2, 3):
        raise InputError(
            f"the game has {game.outcomes} columns and flags of dimension {flags.dimension}; "
            "cells are drawn for 2 or 3 columns, or for flags of dimension 1 or 2"
        )
    place = z @ (TRIANGLE if z.shape[1] == 3 else [[0], [1]])
    labels = [f"play {literal(named_mix(x, game.rows))}" for x in cells.responses]
    heights = cells.floors.floats
    tiles = _tile(ax, place, heights, labels)
    ends = place.argmin(), place.argmax()
    if place.shape[1] == 1:
        x = place[ends, 0]
        for l, tile in tiles.items():
            ax.plot(x, heights[l, ends], color=GREY, linewidth=0.6)
            own_x = tile[:, 0].min(), tile[:, 0].max()
            ax.plot(own_x, np.interp(own_x, x, heights[l, ends]), color="black")
        names = [literal(game.columns[j], 20) for j in ends]
        ax.set_xticks(np.linspace(x[0], x[1], 5), [names[0], "1/4", "1/2", "3/4", names[1]])
    else:
        corners = [int(abs(place - c).sum(axis=1).argmin()) for c in drawing.hull(place)]
        drawing.polygon(ax, place[corners], [game.columns[j] for j in corners])
    if best:
        point = [*best.nature.floats @ place, float(best.value)][:2]
        ax.plot(*point, "o", color=RED, label=_named(best), clip_on=False)
    where = "Nature's mixed actions" if own else "the flags"
    finish(ax, f"Best responses on {where}", where, "what the player can guarantee", **BESIDE)


def laguerre(diagram: LaguerreDiagram, ax: Axes) -> None:
    """The cells, on the simplex if the sites have 3 coordinates or are laws on 2 states.

    Otherwise they are drawn in a box around the sites.
    """
    sites, d = diagram.sites.floats, diagram.dimension
    if d > 3:
        raise InputError(
            f"the sites have {d} coordinates, and at most 3 are drawn; "
            "for best responses, give the complex itself"
        )
    if d == 3 or (d == 2 and np.allclose(sites.sum(axis=1), 1) and sites.min() >= 0):
        corners, place = np.eye(d), TRIANGLE if d == 3 else np.array([[0.0], [1]])
        shown = (sites - (sites.sum(axis=1, keepdims=True) - 1) / d) @ place
    else:
        margin = 0.25 * np.ptp(sites, axis=0).max() or 1
        sides = zip(sites.min(axis=0) - margin, sites.max(axis=0) + margin, strict=True)
        corners = place = np.array(list(product(*sides)))
        shown = sites
    powers = np.array([diagram.powers(corner) for corner in corners]).T
    _tile(ax, place, (powers[0] - powers).astype(float), [])
    x, y = shown[:, 0], shown[:, 1] if place.shape[1] == 2 else np.zeros(len(shown))
    ax.scatter(x, y, 30, _colour(np.arange(len(x))), edgecolors="black", zorder=3, clip_on=False)
    for l in range(len(x) * (len(x) <= 2 * NAMED)):
        ax.annotate(str(l), (x[l], y[l]), (4, 4), textcoords="offset points")
    if d == 3:
        drawing.polygon(ax, TRIANGLE, ["(1, 0, 0)", "(0, 1, 0)", "(0, 0, 1)"])
    elif place.shape[1] == 2:
        ax.set(aspect="equal", xlim=place[[0, -1], 0], ylim=place[[0, -1], 1])
    else:
        ax.set(yticks=[], box_aspect=0.2)
    axes = ("coordinate 0", "coordinate 1") if place.shape[1] == 2 else (f"coordinate {d - 1}",)
    finish(ax, f"Laguerre cells of {len(diagram)} sites", *axes)


def _colour(cell: Any) -> Any:
    """The colour of a cell. It is pale, so that lines and names show on it."""
    return 0.25 + 0.75 * np.array(colormaps["Set3"](cell % 12))


def _tile(ax: Axes, place: Floats, heights: Floats, labels: list[str]) -> dict[int, Floats]:
    """Colour each cell. A segment is tiled as a strip."""
    strip = place.shape[1] == 1
    if strip:
        ax.set_xlim(place.min(), place.max())
        place = np.c_[np.tile(place[:, 0], 2), np.repeat([0, 1], len(place))]
        heights = np.tile(heights, 2)
    tiles = drawing.cells(place, heights)
    for l, tile in tiles.items():
        style: dict[str, Any] = {"facecolor": _colour(l), "edgecolor": GREY, "linewidth": 0.4}
        style["label"] = labels[l] if 0 < len(labels) <= NAMED else None
        if strip:
            ax.axvspan(tile[:, 0].min(), tile[:, 0].max(), **style)
        else:
            ax.fill(*tile.T, **style)
    return tiles


def concavification(game: IncompleteGame, found: Concavification, ax: Axes) -> None:
    """u on a grid of beliefs, and the concave envelope of those values. −∞ is left blank."""
    require_drawable(game)
    count, deadline = len(game.states), Deadline(SAMPLING)
    steps = 120 if count == 2 else 24
    heads = (k for k in product(range(steps + 1), repeat=count - 1) if sum(k) <= steps)
    grid = {tuple(Fraction(n, steps) for n in (*k, steps - sum(k))) for k in heads}
    split = [play.belief for _, play in found.splitting]
    beliefs = sorted(grid | {tuple(q) for q in [game.prior, *split] if count == 2})
    plays = (non_revealing(game, q, deadline) for q in beliefs)
    u = np.array([play.value if play else np.nan for play in plays], float)
    finite = np.isfinite(u)
    q, prior = np.array(beliefs, float), game.prior.floats
    posteriors = np.array([law.floats for law in split])
    if count == 2:
        p, low = q[:, 0], np.nanmin(u) - (np.nanmax(abs(u)) or 1)
        roof = drawing.hull(np.r_[np.c_[p, u][finite], [[0, low], [1, low]]])
        roof = np.unique(roof[roof[:, 1] > low], axis=0)
        ax.plot(*roof.T, "--", color=RED, label="Cav u", zorder=3)
        ax.plot(p, u, "-" if finite.all() else ".-", color=BLUE, label="u")
        ends = np.c_[posteriors[:, 0], [float(play.value) for _, play in found.splitting]]
        start = np.array([prior[0], float(found.lower)])
    else:
        x, y = (q @ TRIANGLE).T
        field = ax.tricontourf(x, y, u, 14) if finite.all() else ax.scatter(x, y, c=u)
        ax.figure.colorbar(field, ax=ax, label="u, by revealing nothing", shrink=0.8)
        drawing.polygon(ax, TRIANGLE, [f"state {k}" for k in range(3)])
        ends, start = posteriors @ TRIANGLE, prior @ TRIANGLE
        for end in ends:
            ax.plot(*np.c_[start, end], color=RED)
    ax.plot(*ends.T, "o", color="black", markerfacecolor="white", label="posteriors", zorder=4)
    ax.plot(*start, "o", color=RED, markersize=5, label="at the prior", zorder=5)
    value = f"= {_short(found.lower)}"
    if found.value is None:
        value = f"is between {float(found.lower):.6g} and {float(found.upper):.6g}"
    title = f"At the prior, Cav u {value}"
    finish(ax, title, "probability of state 0", "value", **BESIDE if count == 2 else {})


def _named(best: Value) -> str:
    name = "player 1's maximin" if isinstance(best, Maximin) else "value"
    return f"{name} {_short(best.value)}"


def _short(number: Fraction) -> str:
    simple = max(abs(number.numerator), number.denominator) < 10**4
    return str(number) if simple else f"about {rounded(number, 6)}"
