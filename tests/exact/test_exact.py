"""The LP solver, vertex enumeration and projection, held to their proofs or to brute force."""

import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from flint import fmpq_mat

from verigame.errors import InputError, VerigameError
from verigame.exact import lp
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.exact.lp import Infeasible, Optimum, Program, Unbounded
from verigame.exact.matrices import affine_dimension, rank
from verigame.exact.polytopes import Polytope, project


def small_integers(rng, *shape):
    return rng.integers(-2, 3, shape).astype(object)


def assert_proved(outcome, c, A, b, E, e, free):
    signed = [j for j in range(len(c)) if j not in free]
    if not isinstance(outcome, Infeasible):
        x = outcome.point
        assert all(A @ x <= b) and all(E @ x == e) and all(x[signed] >= 0)
    if isinstance(outcome, Unbounded):
        ray = outcome.ray
        assert all(A @ ray <= 0) and not any(E @ ray) and all(ray[signed] >= 0) and c @ ray > 0
        return
    u, w = outcome.duals, outcome.equality_duals
    reduced = u @ A + w @ E - (c if isinstance(outcome, Optimum) else 0)
    assert all(u >= 0) and all(reduced >= 0) and not any(reduced[free])
    if isinstance(outcome, Optimum):
        assert outcome.value == c @ outcome.point == u @ b + w @ e
    else:
        assert u @ b + w @ e < 0


def any_basis(table, kinds, deadline):
    size = random.randrange(min(table.shape))
    return tuple(np.array(random.sample(range(n - 1), size), int) for n in table.shape)


@pytest.mark.parametrize("proposal", ["none", "doubles", "wrong"])
def test_every_outcome_of_a_degenerate_program_is_proved(proposal, monkeypatch):
    monkeypatch.setattr(lp, "SMALL", 10**9 if proposal == "none" else 0)
    if proposal == "wrong":
        random.seed(0)
        monkeypatch.setattr(lp, "_propose", any_basis)
    rng, seen = np.random.default_rng(0), set()
    for _ in range(600):
        n, m, k = rng.integers([1, 0, 0], [7, 8, 4])
        c, A, b, E, e = (small_integers(rng, *s) for s in [(n,), (m, n), (m,), (k, n), (k,)])
        free = [j for j in range(n) if rng.random() < 0.3]
        outcome = Program(c, (A, b), (E, e), free).solve()
        assert_proved(outcome, c, A, b, E, e, free)
        seen.add(type(outcome))
    assert seen == {Optimum, Infeasible, Unbounded}


@pytest.mark.parametrize("scale", [Fraction(1, 10**400), Fraction(1, 10**18), 10**400])
def test_entries_beyond_doubles(scale):
    rng = np.random.default_rng(1)
    c, b, E = np.ones(15, object), np.ones(15, object), np.zeros((0, 15), object)
    A = 1 + abs(small_integers(rng, 15, 15)) * scale
    assert_proved(Program(c, (A, b)).maximum(), c, A, b, E, E[:, 0], [])


def test_beales_program_does_not_cycle():
    rows = [["1/4", -8, -1, 9], ["1/2", -12, "-1/2", 3], [0, 0, 1, 0]]
    assert Program(["3/4", -20, "1/2", -6], (rows, [0, 0, 1])).maximum().value == Fraction(5, 4)


def test_a_feasible_set_of_one_point():
    program = Program([-1, 5], ([[1, "1/4"], [-1, "-1/4"], [1, 1]], [3, -3, 3]))
    for best in (program.maximum(), program.minimum()):
        assert best.value == -3 == best.duals @ [3, -3, 3] and list(best.point) == [3, 0]


def test_refusals():
    with pytest.raises(VerigameError, match="unbounded"):
        Program([1]).maximum()
    with pytest.raises(InputError, match="2 coefficients"):
        Program([1, 1], ([[1]], [1]))
    with pytest.raises(InputError, match="time limit"):
        Deadline(float("nan"))
    with pytest.raises(OutOfTime):
        Program([1], ([[1]], [1])).solve(Deadline(0))
    with pytest.raises(OutOfTime):
        Polytope.simplex(3).cut([1, 0, 0], 0, deadline=Deadline(0))


def brute_vertices(A, b):
    for rows in map(list, combinations(range(len(A)), A.shape[1])):
        if rank(A[rows]) == len(rows):
            z = fmpq_mat(A[rows].tolist()).solve(fmpq_mat(b[rows, None].tolist()))
            z = np.array([Fraction(str(entry)) for entry in z.entries()])
            if all(A @ z <= b):
                yield tuple(z)


def test_generators_against_brute_force_and_the_lp():
    rng, dimensions = np.random.default_rng(2), set()
    for _ in range(300):
        n, m, k = rng.integers([1, 0, 0], [5, 8, 2])
        A, b, E, e = (small_integers(rng, *s) for s in [(m, n), (m,), (k, n), (k,)])
        polytope = Polytope.space(n).intersect((A, b), (E, e))
        dimensions.add(polytope.dimension)
        rows, bounds = np.vstack([E, A, -E]), np.hstack([e, b, -e])
        if not polytope.lines:
            assert sorted(polytope.vertices) == sorted(set(brute_vertices(rows, bounds)))
        for vertex, tight in polytope.incidences.items():
            assert tight == set(np.flatnonzero((rows @ vertex == bounds)[: k + m]))
        c = small_integers(rng, n)
        outcome = Program(c, (A, b), (E, e), range(n)).solve()
        rises = any(c @ r > 0 for r in polytope.rays) or any(c @ l for l in polytope.lines)
        assert (polytope.empty, rises) == (type(outcome) is Infeasible, type(outcome) is Unbounded)
        if isinstance(outcome, Optimum):
            assert outcome.value == max(c @ vertex for vertex in polytope.vertices)
    assert dimensions == {-1, 0, 1, 2, 3, 4}


def test_the_birkhoff_polytope_has_the_permutations_as_vertices():
    eye, ones = np.eye(4, dtype=int), np.ones(4, int)
    margins = np.vstack([np.kron(eye, ones), np.kron(ones, eye)])
    polytope = Polytope.space(16).intersect((-np.eye(16), [0] * 16), (margins, [1] * 8))
    assert len(polytope.vertices) == 24
    assert polytope.dimension == affine_dimension(polytope.vertices) == 9


def test_projection_makes_an_obtuse_angle_with_the_whole_polyhedron():
    rng, empty = np.random.default_rng(3), 0
    for _ in range(200):
        n, m, k = rng.integers([1, 0, 0], [5, 8, 2])
        p, A, b, E, e = (small_integers(rng, *s) for s in [(n,), (m, n), (m,), (k, n), (k,)])
        if Polytope.space(n).intersect((A, b), (E, e)).empty:
            empty += 1
            with pytest.raises(InputError, match="empty"):
                project(p, (A, b), (E, e))
            continue
        z = project(p, (A, b), (E, e))
        assert all(A @ z <= b) and all(E @ z == e)
        assert Program(p - z, (A, b), (E, e), range(n)).maximum().value == (p - z) @ z
    assert 0 < empty < 200
