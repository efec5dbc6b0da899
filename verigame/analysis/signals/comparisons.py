"""How signals compare the Pareto optimal rows, two at a time, in a game that is not hopeless."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from verigame.analysis.signals.flags import Flags
from verigame.analysis.signals.observability import (
    Classification,
    between,
    classify,
    inside_facet,
)
from verigame.analysis.signals.regret import once
from verigame.errors import InputError, LimitError
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.exact.lp import Program
from verigame.exact.matrices import Fmpqs
from verigame.model.games import Game
from verigame.model.numbers import Exact, Floats, Integers

MAX_ENTRIES = 10**7
"""The limit on rows x signals x (Pareto optimal rows)², and on (Pareto optimal rows)³."""
LARGEST = 10**50
"""The limit on an entry of a form or of a route, so that no product of a few of them overflows."""


@dataclass(frozen=True, eq=False)
class Comparisons:
    """The K Pareto optimal `rows`, and `links` (a, b) between them, which index `rows`.

    Payoffs count in units of Δ = `unit`, the widest gap within a column. All neighbours are linked,
    and so is any pair that the rows between them can compare. Everything is found exactly, and
    then rounded. For link l, let g_ab(j) = ρ(b,j) − ρ(a,j).

    - `forms[c,σ,l]` is v_ab(c,σ), with Σ_c Σ_σ s(c,j)(σ) v_ab(c,σ) = g_ab(j) for every column j.
      It uses only the rows between a and b, if they suffice.
    - `places[l,c]` is the θ with ρ(c,·) = (1 − θ) ρ(a,·) + θ ρ(b,·), and NaN if there is none.
    - `routes[k,a,b]` is h_kab ≥ 0, with ρ(k,·) − ρ(a,·) ≤ Σ_b h_kab g_ab in every column. It is 0
      unless a and b are linked. It exists by Farkas's lemma, since a is best wherever it is no
      worse than its neighbours.
    """

    rows: Integers
    links: Integers
    unit: float
    forms: Floats
    places: Floats
    routes: Floats

    @property
    def length(self) -> float:
        """H, the largest Σ_b h_kab, or 1 if that is more."""
        return float(self.routes.sum(axis=2).max(initial=1))


def class_of(game: Game, time_limit: float | None) -> Classification:
    """`classify`, cached on the game. It raises `LimitError` after `time_limit` seconds."""
    try:
        return once(game, "class", lambda: classify(game, time_limit=time_limit))
    except OutOfTime:
        raise LimitError(f"the class takes over {time_limit:g} s; raise time_limit") from None


def comparisons(game: Game, time_limit: float | None) -> Comparisons:
    """The comparisons of `game`, cached on it. A game that is hopeless or too large is refused."""
    deadline = Deadline(time_limit)
    if (kind := class_of(game, time_limit)).name == "hopeless":
        raise InputError(f"the game is {kind}; play Laguerre, whose regret is against the flags")
    size = len(kind.pareto)
    if size**2 * max(game.actions * len(game.signal_names), size) > MAX_ENTRIES:
        raise LimitError(
            f"comparing {size:,} Pareto optimal rows takes over {MAX_ENTRIES:,} numbers; "
            "give the game fewer rows or signals"
        )
    try:
        with deadline.watching():
            return once(game, "comparisons", lambda: _compare(game, kind.pareto, deadline))
    except OutOfTime:
        raise LimitError(f"comparing rows takes over {time_limit:g} s; raise time_limit") from None


def _compare(game: Game, rows: tuple[int, ...], deadline: Deadline) -> Comparisons:
    flags, size = Flags(game), len(rows)
    unit = np.ptp(flags.payoffs, axis=0).max()
    payoffs, forms, places = flags.payoffs / (unit or 1), {}, []
    for link in combinations(range(size), 2):
        deadline.check()
        a, b = (rows[end] for end in link)
        gain, shares = payoffs[b] - payoffs[a], between(payoffs, a, b)
        if (form := _local_form(game, list(shares), gain)) is None:
            if not inside_facet(payoffs, rows, a, b, deadline):
                continue
            form = flags.lift(gain)[0]
        forms[link] = _rounded(form)
        places.append([float(shares.get(c, np.nan)) for c in range(game.actions)])
    table = np.reshape([*forms.values()], (len(forms), game.actions, len(game.signal_names)))
    links = np.array([*forms], np.int64).reshape(-1, 2)
    return Comparisons(
        np.array(rows, np.int64),
        links,
        float(unit),
        np.ascontiguousarray(table.transpose(1, 2, 0)),
        np.reshape(places, (len(links), game.actions)),
        _routes(payoffs[list(rows)], links, deadline),
    )


def _local_form(game: Game, rows: list[int], gain: Fmpqs) -> Exact | None:
    """The form of least variance whose mean is `gain`, on the signals of these rows alone."""
    form = np.zeros(game.signal_laws.shape[::2], object)
    try:
        form[rows] = Flags(Game(game.vectors[rows], game.signal_laws.exact[rows])).lift(gain)[0]
    except InputError:
        return None
    return form


def _routes(payoffs: Fmpqs, links: Integers, deadline: Deadline) -> Floats:
    """`Comparisons.routes`: h_ka is the link from a to k if there is one, or else has least sum."""
    size = len(payoffs)
    linked, routes = np.zeros((size, size), bool), np.zeros((size, size, size))
    linked[*links.T] = linked[*links.T[::-1]] = True
    for k, a in permutations(range(size), 2):
        if linked[a, k]:
            routes[k, a, k] = 1
        else:
            losses = payoffs[a] - payoffs[linked[a]]
            least = Program([1] * len(losses), (losses.T, payoffs[a] - payoffs[k]))
            routes[k, a, linked[a]] = _rounded(least.minimum(deadline).point)
    return routes


def _rounded(numbers: Exact) -> Floats:
    if abs(numbers).max() > LARGEST:
        raise LimitError("some signals are too faint, or rows too alike, to compare in doubles")
    return numbers.astype(float)
