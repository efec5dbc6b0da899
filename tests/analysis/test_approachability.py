"""Values and decisions, against oracles that share no code with the search."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from verigame.analysis.approachability.decision import decide
from verigame.analysis.certificates import certificate
from verigame.analysis.signals.flags import Flags
from verigame.analysis.values import value
from verigame.checker import recheck
from verigame.errors import InputError, LimitError
from verigame.model.games import Game
from verigame.model.laws import Flag
from verigame.model.targets import Polyhedron

HAIR = Fraction(1, 10**12)
STEPS = [[0, 1], [-1, 0]]
BIG = 2**62


def checked(game, target):
    decision = decide(game, target, time_limit=None)
    assert recheck(certificate(game, decision))
    assert decision.margin[0] <= decision.margin[1]
    return decision


def below(size, offset=0):
    return Polyhedron(np.eye(size, dtype=int), [offset] * size)


@pytest.mark.parametrize(
    ("payoffs", "expected"),
    [
        ([[0]], 0),
        ([[-7, -7]] * 3, -7),
        ([[3, -1, 3, -1], [3, -1, 3, -1], [-2, 4, -2, 4]], 1),
        ([[1, 0], [0, "1/2"], ["0.3333333333"] * 2], "1/3"),
        ([[1, 0], [0, "1/2"], ["0.33333333333333333334"] * 2], "0.33333333333333333334"),
        ([[-2, -2, -2], [1, 1, 1], [-2, 3, -(10**7)]], 1),
        ([[BIG, 1 - BIG], [3 - BIG, BIG - 7]], "-2767011611056432743/3689348814741910321"),
        (np.eye(12, dtype=int).astype(object) * 10**400, Fraction(10**400, 12)),
    ],
)
def test_values_that_doubles_get_wrong(payoffs, expected):
    best = value(payoffs)
    assert best.value == Fraction(expected)
    assert recheck(certificate(Game(payoffs), best))


def test_vector_payoffs_have_no_value():
    with pytest.raises(InputError, match="needs scalars"):
        value([[[1, 2]]])


def worst_excess(M, fibres):
    """min_x max_t max_{y in the fibre} M_t(x,y), by HiGHS."""
    rows = np.concatenate([y @ table.T for table in M for y in fibres])
    size = rows.shape[1]
    inequalities = np.hstack([rows, -np.ones((len(rows), 1))]), np.zeros(len(rows))
    bounds = [(0, None)] * size + [(None, None)]
    return linprog([0] * size + [1], *inequalities, [[1] * size + [0]], [1], bounds).fun


@pytest.mark.parametrize("seed", range(24))
def test_verdicts_agree_with_a_grid_of_flags(seed):
    """The signal tells which group of columns was played, so a fibre's vertices are known."""
    rng = np.random.default_rng(seed)
    groups = [[0], [1]] if seed % 2 else [[0, 1], [2, 3]]
    labels = [k for k, group in enumerate(groups) for _ in group]
    payoffs, normals = rng.integers(-5, 6, (3, len(labels), 2)), rng.integers(-2, 3, (3, 2))
    game = Game(payoffs, None if seed % 2 else [labels, [0] * 4, [0] * 4])
    M, eye = np.einsum("td,ijd->tij", normals, payoffs), np.eye(len(labels))
    excess = max(
        worst_excess(M, [np.array([p * eye[a] + (1 - p) * eye[b] for a, b in product(*groups)])])
        for p in np.linspace(0, 1, 41)
    )
    error = np.ptp(M) / 80 + 1e-6  # Each flag is within 1/80 of the grid.
    for offset, verdict in ((excess + error, True), (excess - 1e-6, False)):
        decision = checked(game, target := Polyhedron(normals, [offset] * 3))
        assert decision.approachable is verdict
        low, high = decision.margin
        assert low <= offset - excess + 1e-7 and offset - excess - error <= high
        if verdict:
            flag = game.flag(y := rng.dirichlet(np.ones(len(labels))))
            for x, other in product(map(decision.response, (y, flag)), Flags(game).fibre(flag)):
                assert game.payoff(x, other) in target


def regrets(A):
    return A.T[None] - A[:, :, None]


def internal_regrets(A):
    eye = np.eye(len(A), dtype=int)
    return (eye[:, None, :, None] * regrets(A)[:, :, None]).reshape(*A.shape, -1)


@pytest.mark.parametrize("size", [2, 3, 4])
@pytest.mark.parametrize("vectors", [regrets, internal_regrets])
def test_regret_orthants_have_margin_zero(vectors, size):
    rng = np.random.default_rng(size)
    for spread in (1, 2, 100, 100, 10**6):
        game = Game(vectors(rng.integers(-spread, spread + 1, (size, size))))
        assert checked(game, below(game.dimension)).margin == (0, 0)
        assert checked(game, below(game.dimension, -HAIR)).excludable


def test_external_regret_needs_one_cell_at_any_size():
    game = Game(regrets(np.random.default_rng(0).integers(-99, 100, (10, 10))))
    assert checked(game, below(10)).cover.cells == 1


@pytest.mark.parametrize("size", [2, 5])
def test_matching_nature_exactly(size):
    eye = np.eye(size, dtype=int)
    game, normals = Game(eye[:, None] - eye[None]), np.vstack([eye, -eye])
    y = [Fraction(2 * k + 1, size**2) for k in range(size)]
    assert list(checked(game, Polyhedron(normals, [0] * 2 * size)).response(y)) == y
    assert checked(game, Polyhedron(normals, [-HAIR] + [0] * (2 * size - 1))).excludable


def test_a_half_line_turns_at_the_value():
    game = Game(np.random.default_rng(0).random((7, 6)))
    v = value(game).value
    assert checked(game, Polyhedron([[-1]], [-v])).margin == (0, 0)
    assert checked(game, Polyhedron([[-1]], [-v - HAIR])).witness.gap == HAIR


@pytest.mark.parametrize("unit", [1, Fraction(1, 10**30), 10**400])
def test_an_irrational_threshold_in_any_units(unit):
    """Against y the best max(z₁, z₂) is 2y(1−y)/(1+y), whose maximum is 6 − 4√2."""
    game = Game([[[0, 0], [2 * unit, 0]], [[0, 1], [0, 0]]])
    threshold = Fraction("0.34314575050761980479")
    for offset, verdict in ((threshold + HAIR, True), (threshold - HAIR, False)):
        decision = checked(game, Polyhedron([[1, 0], [0, 1]], [offset * unit, offset]))
        assert decision.approachable is verdict


@pytest.mark.parametrize("idle", [0, 1])
def test_a_tangent_that_halving_never_meets(idle):
    """The excess peaks at 0 at y = (7/12, 5/12): on an edge, if a harmless column is added."""
    rows = [[[0, 3], [-3, 0]], [[-2, 0], [1, -3]]]
    game = Game([row + [[-9, -9]] * idle for row in rows])
    decision = decide(game, Polyhedron(np.eye(2, dtype=int), ["-23/24", 0]))
    assert decision.margin == (0, 0) and recheck(certificate(game, decision))


def test_signals_leave_excludability_open():
    interval, dark = Polyhedron([[1], [-1]], ["1/2", 0]), Game(STEPS, [["c", "c"]] * 2)
    assert checked(Game(STEPS), interval).excludable is False
    decision = checked(dark, interval)
    assert (decision.approachable, decision.excludable) == (False, None) and not decision
    assert decision.witness.gap == Fraction(1, 4) and "cannot tell" in str(decision)
    assert checked(dark, Polyhedron([[1], [-1]], [1, 0])).approachable
    assert checked(dark, Polyhedron([[-1]], [-HAIR])).excludable
    assert checked(dark, Polyhedron([[1], [-1]], [1, -HAIR])).excludable


def test_empty_and_unbreakable_targets():
    assert checked(Game(STEPS), Polyhedron([[1], [-1]], [0, -HAIR])).excludable
    assert checked(Game(STEPS), Polyhedron([[0]], [-1])).excludable
    assert checked(Game(STEPS), Polyhedron([[0], [1]], [0, 9])).margin == (0, 0)


def test_no_time_gives_true_bounds_and_no_verdict():
    game = Game(np.random.default_rng(1).integers(0, 9, (5, 4, 3)))
    late, full = decide(game, below(3, 6), time_limit=0), checked(game, below(3, 6))
    assert late.approachable is late.excludable is None and not late and "Undecided" in str(late)
    assert late.margin[0] <= full.margin[0] <= full.margin[1] <= late.margin[1]
    with pytest.raises(InputError, match="nothing to certify"):
        certificate(game, late)


def test_refusals():
    with pytest.raises(InputError, match="dimension 2"):
        decide(Game(STEPS), below(2))
    with pytest.raises(LimitError, match="1000 constraints"):
        decide(Game(STEPS), Polyhedron([[1]] * 1001, [0] * 1001))
    decision = decide(Game(STEPS), Polyhedron([[-1]], [-1]))
    with pytest.raises(InputError, match="no response"):
        decision.response([1, 0])
    with pytest.raises(InputError, match="no law of Nature"):
        decision.response(Flag([[1, 0], [0, 1]]))
