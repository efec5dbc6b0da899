"""Flags, the best-response complex, arrangements and constants, against independent routes."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from verigame.analysis.signals.arrangements import arrangement, buck_bound, refine
from verigame.analysis.signals.constants import (
    complex_hoffman_squared,
    hoffman_squared,
    payoff_lipschitz_squared,
    worst_case_lipschitz_squared,
)
from verigame.analysis.signals.flags import Flags, extreme_points
from verigame.analysis.signals.responses import response_complex
from verigame.checking import generators
from verigame.errors import InputError, LimitError
from verigame.exact.deadline import OutOfTime
from verigame.exact.matrices import affine_dimension
from verigame.exact.polytopes import Polytope
from verigame.model.catalog import GAMES
from verigame.model.games import Game
from verigame.model.laguerre import LaguerreDiagram

LABELS = GAMES["label-efficient"].game


def seeded_game(seed, rows=3, columns=5):
    """Two signals, random for odd seeds, that hide part of Nature's law."""
    rng = np.random.default_rng(seed)
    grain = 1 + 3 * (seed % 2)
    chance = rng.integers(0, grain + 1, (rows, columns)) / grain
    return Game(rng.integers(-9, 10, (rows, columns)), np.stack([chance, 1 - chance], 2))


GAMES_WITH_SIGNALS = generators.games(signals=(1, 3)) | st.integers(0, 10**6).map(seeded_game)


def highs(game, flag, x=None):
    """W(x,μ), or V(μ) without x, in floats: min t over the y of flag μ with (x·)ρ(·,y) ≤ t."""
    payoffs = game.payoffs.floats if x is None else [x.floats @ game.payoffs.floats]
    signals = game.signal_laws.floats.transpose(0, 2, 1).reshape(-1, game.outcomes)
    return linprog(
        [0] * game.outcomes + [1],
        [[*row, -1] for row in payoffs],
        [0] * len(payoffs),
        [[*row, 0] for row in signals],
        flag.floats.ravel(),
        [(0, None)] * game.outcomes + [(None, None)],
    ).fun


def centre(cells, cell):
    corners = [c.outcome.exact for c in cells.corners() if cell in c.cells]
    return cells.game.flag(sum(corners) / len(corners))


@given(GAMES_WITH_SIGNALS, st.data())
def test_each_cells_response_is_optimal_against_an_independent_program(game, data):
    cells = response_complex(game)
    points = [centre(cells, k) for k in range(len(cells))] + [data.draw(generators.flags(game))]
    for flag in points + [game.flag(corner.outcome) for corner in cells.corners()[:5]]:
        best = pytest.approx(highs(game, flag), abs=1e-8)
        assert float(cells.value(flag)) == best
        assert cells.diagram.cells(flag) == cells.cells(flag)
        for k in cells.cells(flag):
            assert highs(game, flag, cells.responses[k]) == best


@given(GAMES_WITH_SIGNALS | generators.games())
def test_no_cell_or_corner_is_redundant(game):
    cells = response_complex(game)
    for k in range(len(cells)):
        vertices = [flag.exact.ravel() for flag in cells.vertices(k)]
        assert cells.cells(centre(cells, k)) == (k,)
        assert affine_dimension(vertices) == cells.flags.dimension
        assert len(extreme_points(vertices)) == len(vertices)
    assert set(cells.flags.vertices) <= {game.flag(c.outcome) for c in cells.corners()}


def test_a_five_by_eight_game_has_dozens_of_cells():
    cells = response_complex(game := seeded_game(2, 5, 8))
    assert len(cells) >= 30
    for k, x in enumerate(cells.responses):
        flag = centre(cells, k)
        assert highs(game, flag, x) == pytest.approx(highs(game, flag), abs=1e-8)


def test_a_cell_of_width_1e_minus_30_is_kept():
    half = Fraction(1, 2) + Fraction(1, 10**30)
    game = Game([[1, 0, 0], [0, 1, 1], [half] * 3], [["a", "b", "b"]] * 3)
    assert len(response_complex(game)) == 3


def test_full_monitoring_lists_no_vertex_until_asked():
    assert len(response_complex(Game(np.eye(30, dtype=int)), time_limit=60)) == 30


def test_running_out_of_time_gives_no_partial_complex():
    with pytest.raises(OutOfTime):
        response_complex(seeded_game(0, 12, 24), time_limit=0.1)
    with pytest.raises(OutOfTime):
        refine(response_complex(seeded_game(2, 5, 8)), time_limit=0.05)


def test_forms_avoid_blind_actions_and_follow_the_weights():
    game = Game(np.zeros((3, 2), int), [["a", "b"], ["a", "b"], ["c", "c"]])
    flags = Flags(game)
    assert (flags.lift([[4, 8]]) == [[[2, 4, 0], [2, 4, 0], [0, 0, 0]]]).all()
    weighted = flags.lift([[4, 8]], ["3/8", "1/8", "1/2"])
    assert (weighted == [[[3, 6, 0], [1, 2, 0], [0, 0, 0]]]).all()
    with pytest.raises(InputError, match="do not determine"):
        flags.lift([[4, 8]], [0, 0, 1])


@given(GAMES_WITH_SIGNALS, st.data())
def test_evaluations_are_the_ends_of_the_compatible_payoffs(game, data):
    flags, x = Flags(game), data.draw(generators.laws(game.actions))
    flag = data.draw(generators.flags(game))
    assert all(game.flag(y) == flag for y in flags.fibre(flag))
    ends = {(flags.worst_case(x, flag),), (flags.optimistic(x, flag),)}
    assert set(flags.compatible(x, flag)) == ends
    assert float(flags.worst_case(x, flag)) == pytest.approx(highs(game, flag, x), abs=1e-8)


def test_compatible_vector_payoffs():
    game = GAMES["convex-game"].game
    assert set(Flags(game).compatible([1, 0], game.flag([1, 0, 0]))) == {(0, -1), (1, -2)}
    with pytest.raises(InputError, match="needs scalars"):
        response_complex(game)


@given(GAMES_WITH_SIGNALS, st.data())
def test_the_nearest_flag_makes_an_obtuse_angle_with_every_other(game, data):
    flags, point = Flags(game), data.draw(generators.tables(*game.signal_laws.shape[::2]))
    nearest = flags.nearest(point)
    assert nearest in flags
    for vertex in flags.vertices:
        assert ((point - nearest.exact) * (vertex.exact - nearest.exact)).sum() <= 0


def test_a_flag_that_nature_cannot_produce_is_refused():
    flags, outside = Flags(LABELS), [[0, 0, 1]] * 3
    assert outside not in flags
    for ask in (flags.best, flags.fibre, response_complex(LABELS).cells):
        with pytest.raises(InputError, match="no law of Nature"):
            ask(outside)
    with pytest.raises(InputError, match="shape"):
        flags.best([[1, 0]])


@given(generators.tables((1, 4), 3, low=-2, high=2), st.booleans())
def test_arrangements_have_every_open_sign_pattern_and_every_wall(planes, bounded):
    domain = Polytope.simplex(2) if bounded else Polytope.space(2)
    pieces = arrangement(planes[:, :2], planes[:, 2], domain)
    assert len(pieces) <= buck_bound(len(pieces.offsets), domain.dimension)
    assert (np.sign(pieces.points @ pieces.normals.T - pieces.offsets) == pieces.signs).all()

    def dimension(*patterns):
        signs = np.concatenate(patterns)
        rows = np.tile(np.column_stack([pieces.normals, pieces.offsets]), (len(patterns), 1))
        rows = -signs[:, None] * rows
        return domain.intersect((rows[:, :2], rows[:, 2])).dimension

    patterns = 2 * np.array([*np.ndindex(*[2] * len(pieces.offsets))], int) - 1
    assert len(pieces) == sum(dimension(signs) == domain.dimension for signs in patterns)
    pairs = combinations(range(len(pieces)), 2)
    walls = [pair for pair in pairs if dimension(*pieces.signs[[*pair]]) == domain.dimension - 1]
    assert sorted(pieces.neighbours) == walls


@pytest.mark.parametrize("seed", range(6))
def test_the_arrangement_refines_the_envelope(seed):
    cells = response_complex(game := seeded_game(seed, 2, 5))
    pieces, responses = refine(cells)
    diagram, owners = pieces.diagram, []
    for k, point in enumerate(pieces.points):
        (owner,) = cells.cells(point.reshape(game.actions, -1))
        assert (diagram.cells(point), responses[k]) == ((k,), cells.responses[owner])
        owners.append(owner)
    walls = {tuple(sorted((owners[a], owners[b]))) for a, b in pieces.neighbours}
    assert sorted(wall for wall in walls if wall[0] != wall[1]) == cells.neighbours()
    assert set(owners) == set(range(len(cells)))


def test_constants_of_small_games():
    assert payoff_lipschitz_squared(Game([[1, -1, 2], [0, 3, 0]])) == (10, 9)
    assert worst_case_lipschitz_squared(LABELS) == Fraction(1, 2)
    assert worst_case_lipschitz_squared(GAMES["pennies-in-the-dark"].game) == 0
    assert complex_hoffman_squared(response_complex(LABELS)) == Fraction(1, 2)
    assert hoffman_squared(LaguerreDiagram([[1, 2]])) == 0
    with pytest.raises(LimitError, match="subsets"):
        hoffman_squared(LaguerreDiagram(np.eye(40, 10, dtype=int)))


@pytest.mark.parametrize("seed", range(6))
def test_the_hoffman_constant_of_a_complex_bounds_the_distance_to_each_cell(seed):
    cells = response_complex(game := seeded_game(seed, 2, 4))
    constant = complex_hoffman_squared(cells)
    for k in range(len(cells)):
        laws = np.array([flag.exact for flag in cells.vertices(k)]).swapaxes(0, 1)
        cell = Flags(Game(np.zeros(laws.shape[:2], int), laws))
        for corner in cells.corners():
            flag = game.flag(corner.outcome)
            loss = corner.value - cells.floors[k] @ corner.outcome.exact
            assert ((flag.exact - cell.nearest(flag).exact) ** 2).sum() <= constant * loss**2
