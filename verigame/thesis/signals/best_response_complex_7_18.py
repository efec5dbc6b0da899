"""The best-response complex: Lemma 7.9, Propositions 7.18, 7.28 and 7.29, and Theorem 7.30."""

from fractions import Fraction
from itertools import combinations

import numpy as np

import verigame as vg
from verigame.analysis import Flags, ResponseComplex, response_complex
from verigame.analysis.values import saddle
from verigame.claims import Claim, Evidence, Example, Grade, certificate, erratum, for_all, proof
from verigame.exact.polytopes import Point, Polytope
from verigame.model.catalog import GAMES
from verigame.model.grids import simplex_grid
from verigame.model.numbers import Exact
from verigame.symbolic import Proof
from verigame.thesis.signals.best_response_areas import full_areas_cover, full_overlap_is_equality
from verigame.thesis.signals.shared_checks import graph_game, random_game, worst_on_graph


def _area(payoffs: Exact, *rows: int) -> Polytope:
    """The laws of Nature to which each of these rows is a best response."""
    gains = np.concatenate([payoffs - payoffs[i] for i in rows])
    return Polytope.simplex(payoffs.shape[1]).intersect((gains, [0] * len(gains)))


@for_all()
def full_areas(t: Example) -> None:
    """On random games, the complex has the distinct areas of full dimension. They meet in lower
    dimension, and one of them holds each vertex of each area left out."""
    payoffs = t.array(t.integer(2, 5), t.integer(2, 3))
    full, cells = payoffs.shape[1] - 1, response_complex(vg.Game(payoffs))
    rows = [int(x.exact.argmax()) for x in cells.responses]
    areas = [_area(payoffs, i) for i in range(len(payoffs))]
    wide = {frozenset(area.vertices) for area in areas if area.dimension == full}
    shipped = [frozenset(tuple(flag[0]) for flag in cells.vertices(k)) for k in range(len(cells))]
    t.true(set(shipped) == wide and len(shipped) == len(wide), "the cells are the full areas")
    for pair in combinations(rows, 2):
        t.less(_area(payoffs, *pair).dimension, full)
    for y in (vertex for area in areas for vertex in area.vertices):
        t.equal((payoffs[rows] @ y).max(), (payoffs @ y).max())
    t.reach("a thin area", any(0 <= area.dimension < full for area in areas))
    t.reach("several cells", len(cells) > 1)


@erratum(
    30,
    Grade.GAP,
    printed="The proof keeps each distinct non-empty area.",
    correction="Keep those of full dimension; Definition 7.8 should also ask that they cover K.",
)
def E30(t: Evidence) -> None:
    game = vg.Game([[1, 0], [0, 1], ["1/2", "1/2"]])
    area = _area(game.payoffs.exact, 2)
    t.true(not area.empty, "the third area is not empty")
    t.refute(
        area.dimension == 1,
        f"For the rows (1,0), (0,1), (1/2,1/2), the third area has dimension {area.dimension}.",
    )
    t.equal(len(response_complex(game)), 2)


LEMMA_7_9 = Claim(
    "lemma-7.9",
    "7.1",
    "The distinct best-response areas of full dimension cover Δ(J), with disjoint interiors.",
    [full_areas],
    proved_by=[full_areas_cover, full_overlap_is_equality],
    errata=[E30],
)


@proof
def duality(p: Proof) -> None:
    """A linear form of the flag that lies below ρ(x,·) bounds W(x,·) from below. If at each corner
    of a cell some law of Nature holds every row to that form, then no mix z guarantees more than
    the form anywhere in the cell."""
    I, J, S, C = p.sets("I J S C")
    rho, s, form = p.real("ρ", I, J), p.real("s", S, J), p.real("λ", S)
    x, z, y, shares = p.law("x", I), p.law("z", I), p.nonnegative("y", J), p.nonnegative("a", C)
    below = p.given_at_most(form @ s, x @ rho)
    p.at_most(form @ (s @ y), x @ rho @ y, slack=below @ y)
    corners = p.nonnegative("y_c", C, J)
    tight = p.given_at_most(rho @ corners.T, form @ (s @ corners.T))
    mixed = shares @ corners
    p.at_most(z @ rho @ mixed, form @ (s @ mixed), slack=z @ tight @ shares)


def _on_fibre(game: vg.Game, flag: vg.Flag) -> Exact:
    """The payoffs against the vertices of the fibre, which give W and V without linear forms."""
    return np.asarray(game.payoffs.exact @ np.transpose(Flags(game).fibre(flag)))


def _responses_above(payoffs: Exact, value: Exact | Fraction) -> set[Point]:
    """The vertices of the set of the x that earn at least `value` in each column."""
    bounds = -np.broadcast_to(np.array(value), payoffs.shape[1])
    return set(Polytope.simplex(len(payoffs)).intersect((-payoffs.T, bounds)).vertices)


def _check_complex(t: Evidence, cells: ResponseComplex) -> None:
    """The cells meet the hypotheses of `duality`, match the diagram, and have full dimension."""
    game = cells.game
    payoffs, floors = game.payoffs.exact, cells.floors.exact
    t.equal(np.einsum("lis,ijs->lj", cells.forms.exact, game.signal_laws.exact), floors)
    t.at_most(floors, np.array([x.exact for x in cells.responses]) @ payoffs)
    for corner in cells.corners():
        y = corner.outcome.exact
        t.equal([(payoffs @ y).max(), *floors[list(corner.cells)] @ y], corner.value)
        t.equal(cells.diagram.cells(game.flag(y).exact), corner.cells)
    for cell in range(len(cells)):
        own = [set(corner.cells) for corner in cells.corners() if cell in corner.cells]
        t.equal(list(set.intersection(*own)), [cell])


def _constant_inside(t: Evidence, cells: ResponseComplex) -> None:
    """At two inner points of each cell, the best responses are the x above the cell's floor."""
    for cell, floor in enumerate(cells.floors):
        corners = np.array([flag.exact for flag in cells.vertices(cell)])
        expected = _responses_above(cells.game.payoffs.exact, floor)
        for weights in ([1] * len(corners), [k**2 + 1 for k in range(len(corners))]):
            flag = vg.Flag(np.tensordot(np.array(weights, object), corners, 1) / sum(weights))
            t.equal(cells.cells(flag), [cell])
            payoffs = _on_fibre(cells.game, flag)
            found = _responses_above(payoffs, saddle(payoffs)[0])
            t.true(found == expected, "the best responses agree")


@certificate
def shipped_games(t: Evidence) -> None:
    """The complex of each shipped scalar game meets the hypotheses of the proof, and the set of
    best responses is the same at two inner points of each cell."""
    for game in t.each([problem.game for problem in GAMES.values() if problem.game.scalar]):
        _check_complex(t, cells := response_complex(game))
        _constant_inside(t, cells)


@for_all(30)
def optimal_responses(t: Example) -> None:
    """On random games with random signals, the cells meet the hypotheses of the proof, and at a
    random flag each cell's response is optimal in the matrix game on the fibre's vertices."""
    game = random_game(t)
    _check_complex(t, cells := response_complex(game))
    for flag in map(game.flag, t.law(3, game.outcomes)):
        payoffs = _on_fibre(game, flag)
        worst = [(cells.responses[cell].exact @ payoffs).min() for cell in cells.cells(flag)]
        t.equal([cells.value(flag), *worst], saddle(payoffs)[0])
    mixed = any(max(x) < 1 for x in cells.responses)
    t.reach("several cells and a mixed response", len(cells) > 1 and mixed)


@for_all(10)
def constant_responses(t: Example) -> None:
    """On random games with random signals, the whole set of best responses is the same at two
    inner points of each cell."""
    _constant_inside(t, cells := response_complex(random_game(t, 3)))
    t.reach("several cells", len(cells) > 1)


@erratum(
    37,
    Grade.GAP,
    printed="Best responses, constant on a cell, are so on its preimage by the projection.",
    correction="""They are constant only inside the cell, so the preimage of each face needs cells
    of its own. The proposition stands. For play it is enough to tile the flag polytope.""",
)
def E37(t: Evidence) -> None:
    game = vg.Game([[0, 1], [0, 0]], [[["1/4", "3/4"], ["3/4", "1/4"]]] * 2)
    t.equal(len(response_complex(game)), 1)
    tables = (_on_fibre(game, Flags(game).nearest([law, law])) for law in simplex_grid(2, 8)[3::4])
    inside, outside = (_responses_above(payoffs, saddle(payoffs)[0]) for payoffs in tables)
    t.equal([len(inside), len(outside)], [1, 2])
    t.refute(
        inside == outside,
        "Rows (0,1), (0,0) and chances (1/4, 3/4) of a signal make one cell. Inside it only the "
        "first row is best, and at the chance 1/8, which projects on its end, every action is.",
    )


@erratum(
    37,
    Grade.GAP,
    printed="In the outline of the proof, the sets of the μ that a given x solves form a complex.",
    correction="Such a set is a union of cells, and need not be convex. The theorem stands.",
)
def E37_areas(t: Evidence) -> None:
    game = vg.Game([[1, -1, 1], [0, 0, 0]], [simplex_grid(2, 2)] * 2)
    cells, laws = response_complex(game), simplex_grid(2, 2)
    best = [cells.flags.worst_case([1, 0], [q, q]) == cells.value([q, q]) for q in laws]
    t.true(best[0] and best[2], "the first row is best at both ends")
    t.refute(
        best[1],
        "With rows (1,−1,1), (0,0,0) and chances (0, 1/2, 1) of a signal, the first row is best at "
        "the chances 0 and 1, and not at 1/2.",
    )
    t.equal([x[0] for x in cells.responses], [1, 0, 1])


_OUTSIDE = "the rest of Δ(S)^I, to which the thesis extends the complex by projection"

PROPOSITION_7_18 = Claim(
    "proposition-7.18",
    "7.2",
    """Finitely many polytopes cover the flag polytope, each with a mixed action that is a best
    response, for W, to all of its flags.""",
    [duality, shipped_games, optimal_responses],
    unchecked=_OUTSIDE,
)

PROPOSITION_7_28 = Claim(
    "proposition-7.28",
    "7.4",
    "The set of best responses is constant inside each cell of a finite complex of the flags.",
    [duality, shipped_games, constant_responses],
    unchecked=_OUTSIDE,
    errata=[E37],
)


@certificate
def compact_case(t: Evidence) -> None:
    """For the graph |2q − 1 − U₁| ≤ 1/2, |U₁ + U₂| ≤ 1/2, the game on its vertices has constant
    best responses in each cell, and they earn V in the program on the graph's inequalities."""
    cells = response_complex(graph_game())
    _check_complex(t, cells)
    _constant_inside(t, cells)
    t.less(1, len(cells))
    for law in simplex_grid(2, 8):
        flag = np.array([law, law])
        for cell in cells.cells(flag):
            t.equal(worst_on_graph(cells.responses[cell].exact, law[0]), cells.value(flag))


PROPOSITION_7_29 = Claim(
    "proposition-7.29",
    "7.4",
    """If Nature chooses payoffs and a flag in a polytope, the set of best responses is constant
    inside each cell of a finite complex.""",
    [duality, compact_case, constant_responses],
    unchecked=_OUTSIDE,
)


@for_all(10)
def parametric_programs(t: Example) -> None:
    """For a random polygon D, a random polytope of pairs (y, μ) in R² × [0,1] and a random A, take
    their vertices as rows and columns. The solutions, as weights on the vertices of D, are the same
    at two inner points of each cell."""
    rng = np.random.default_rng(t.integer(0, 2**32))
    corners, graph, A = (rng.integers(-4, 5, shape) for shape in ((3, 2), (5, 2), (2, 2)))
    signals = simplex_grid(2, 4)[rng.integers(0, 5, len(graph))]
    cells = response_complex(vg.Game(corners @ A @ graph.T, [signals] * len(corners)))
    _check_complex(t, cells)
    _constant_inside(t, cells)
    t.reach("several cells", len(cells) > 1)


THEOREM_7_30 = Claim(
    "theorem-7.30",
    "7.4",
    """If D is a polytope and so is the graph of μ ↦ S_μ, the set of solutions of
    max_{x ∈ D} min_{y ∈ S_μ} xAy is constant inside each cell of a finite complex.""",
    [duality, compact_case, parametric_programs],
    errata=[E37_areas],
)
