"""The purely informative game: Theorem 9.4, Lemmas 9.6 and 9.7, and Proposition 9.23."""

from fractions import Fraction
from itertools import combinations, permutations
from operator import itemgetter

import numpy as np

import verigame as vg
from verigame.analysis import Flags, InformativeGame, compatible, w1, w2_squared
from verigame.checking.generators import games, targets
from verigame.claims import Claim, Evidence, Example, Grade, certificate, erratum, for_all, proof
from verigame.exact.matrices import Fmpqs, array, fractions, matrix, rank
from verigame.model.catalog import GAMES
from verigame.model.measures import Measure
from verigame.model.numbers import Exact
from verigame.symbolic import Proof, maximum
from verigame.thesis.signals.approachability_8_8 import NUDGE, THEOREM_8_8

HALF = Fraction(1, 2)
_DARK = GAMES["pennies-in-the-dark"].game
_PURE = np.eye(2, dtype=int)


def interval(game: vg.Game, measure: Measure) -> list[Fraction]:
    """The vertices of ρ(θ) in a scalar game, in increasing order."""
    return sorted(z for (z,) in compatible(game, measure))


def apart_and_merged() -> tuple[list[Fraction], list[Fraction]]:
    """∫ P(x,μ) dξ and P(x, E ξ) in optimistic-evaluation, for ξ even on the flags of L and R."""
    game = GAMES["optimistic-evaluation"].game
    theta = Measure(InformativeGame.of(game, [[1]], [[1, 0, 0], [0, 0, 1]]).grid)
    return interval(game, theta), interval(game, Measure([theta.mean]))


def approachable_on(grid: InformativeGame, target: vg.Polyhedron) -> bool | None:
    return vg.decide(
        grid.excess(target), vg.Orthant(len(target.offsets)), time_limit=None
    ).approachable


def _support(game: vg.Game, measure: Measure, directions: Exact) -> Exact:
    return np.asarray((np.array(compatible(game, measure)) @ directions.T).max(axis=0))


def _in_the_dark(*mixes: list[Fraction | int]) -> Measure:
    return Measure(InformativeGame.of(_DARK, mixes, [[1, 0]]).grid)


@for_all(12)
def lifts_are_linear(t: Example) -> None:
    """In games with signals, the support function of ρ(θ) is linear in θ and is what the shipped
    lift of a polyhedron constrains. That gives (iii)."""
    game, target = t.draw(games((1, 2), (2, 3), 2, (1, 2))), t.draw(targets(2))
    grid = InformativeGame.of(game, t.law(2, game.actions), t.law(2, game.outcomes))
    weights = t.law(4)
    measure = grid.measure(weights)
    heights = _support(game, measure, target.normals.exact)
    t.equal(grid.lift(game, target).normals.exact @ weights, heights)
    t.equal(grid.lift(game, target).offsets, target.offsets)
    sizes = len(measure.atoms), len(compatible(game, measure))
    t.reach("several atoms and a set of payoffs", min(sizes) > 1)


@for_all(12)
def lifts_agree(t: Example) -> None:
    """(i) for polyhedra. With full monitoring, on the grid of pure actions, both games give the
    same verdict. With signals, the lift fails at the flag where the target does, and otherwise
    holds a response to each flag tried."""
    game, drawn = t.draw(games((2, 3), (2, 3), 2, (1, 2))), t.draw(targets(2))
    target = vg.Polyhedron(drawn.normals, drawn.offsets.exact + NUDGE)
    rows, columns = (np.eye(size, dtype=int) for size in (game.actions, game.outcomes))
    seen = vg.Game(game.payoffs)
    grid = InformativeGame.of(seen, rows, columns)
    observed, decision = (vg.decide(g, target, time_limit=None) for g in (seen, game))
    t.equal(approachable_on(grid, grid.lift(seen, target)), observed.approachable)
    y = decision.witness.mixes[0].exact if decision.witness else t.law(game.outcomes)
    x = decision.response(y).exact if decision else t.law(game.actions)
    grid = InformativeGame.of(game, [x, *rows], [y])
    t.equal(approachable_on(grid, grid.lift(game, target)), decision.approachable)
    t.reach("an approachable target", bool(decision))
    t.reach("a target that is not", not decision)


@erratum(
    45,
    Grade.GAP,
    printed="(9.2) says that ∫ co{p_κ} dθ = co{∫ p_κ dθ}.",
    correction="Only ⊃ holds. Lemma 9.6 stands: the support function of ρ(θ) in a unit direction q "
    "is ∫ max_κ ⟨q,p_κ⟩ dθ, whose integrand is L-Lipschitz.",
)
def hull_of_integrals(t: Evidence) -> None:
    theta = _in_the_dark([1, 0], [0, 1])
    left, right = interval(_DARK, theta), sorted({*theta.mean[:2] @ _DARK.payoffs.exact})
    t.refute(
        left == right,
        "in matching pennies in the dark, with θ even on the two pure actions, the left side is "
        f"[{left[0]}, {left[-1]}] and the right side is {{{right[0]}}}.",
    )
    t.true(left[0] <= right[0] <= right[-1] <= left[-1], "the right side lies in the left")


@erratum(
    46,
    Grade.GAP,
    printed="""The proof of Proposition 9.23 uses ρ(x ⊗ ξ) ⊂ P(E x, E ξ), and that of Theorem 9.4
    also replaces x by its mean.""",
    correction="P(E x, μ) ⊂ ∫ P(x,μ) dx and ∫ P(x,μ) dξ ⊂ P(x, E ξ), which is enough.",
)
def mean_of_mixed_actions(t: Evidence) -> None:
    low, high = interval(_DARK, _in_the_dark([1, 0], [0, 1]))
    (centre,) = interval(_DARK, _in_the_dark([HALF, HALF]))
    t.refute(
        low == centre == high,
        "in matching pennies in the dark, with x even on the two pure actions, "
        f"ρ(x ⊗ ξ) = [{low}, {high}] but P(E x, E ξ) = {{{centre}}}.",
    )
    t.true(low <= centre <= high, "P(E x, μ) lies in ∫ P(x,μ) dx")
    (point,), (low, high) = apart_and_merged()
    t.true(low <= point <= high, "∫ P(x,μ) dξ lies in P(x, E ξ)")


THEOREM_9_4 = Claim(
    "theorem-9.4",
    "9.1",
    """Let ρ(θ) = ∫ P(x,ξ) dθ and ρ̃(E) = {θ : ρ(θ) ⊂ E}. (i) A closed set E is approachable if and
    only if ρ̃(E) is, in the purely informative game. (ii) If Ẽ is approachable, so is the union
    ρ(Ẽ). (iii) Both maps keep convexity.""",
    [lifts_are_linear, lifts_agree],
    unchecked="sets that are not polyhedra, and (ii) beyond the lifts of polyhedra",
    errata=[hull_of_integrals, mean_of_mixed_actions],
)
PROPOSITION_9_23 = Claim(
    "proposition-9.23",
    "9.3",
    "A closed convex set C is approachable if and only if each ξ has an x with P(x,ξ) ⊂ C.",
    restates=THEOREM_8_8,
    errata=[mean_of_mixed_actions],
)


@proof
def second_column(p: Proof) -> None:
    """Against the second column each outcome (x,ξ) lies at a squared distance of 2 or more from the
    first row and column, and W₂² to a Dirac mass is the mean of that."""
    (x,) = p.array("x", 1)
    p.at_most(2, ((np.array([x, 1 - x, 0, 1]) - [1, 0, 1, 0]) ** 2).sum(), slack=2 * (1 - x) ** 2)


@certificate
def no_converse(t: Evidence) -> None:
    """The shipped code finds ρ(Ẽ) = {0}, and that {0} is approachable and Ẽ is not."""
    game = vg.Game(0 * _PURE)
    only = Measure([[1, 0, 1, 0]])
    t.equal(interval(game, only), [0])
    t.equal(vg.decide(game, vg.Polyhedron([[1], [-1]], [0, 0]), time_limit=None).approachable, True)
    grid = InformativeGame.of(game, _PURE, _PURE)
    t.equal(approachable_on(grid, vg.Polyhedron([[-1, 0, 0, 0]], [-1])), False)


EXAMPLE_CONVERSE = Claim(
    "example-9.4-converse",
    "9.1",
    """Theorem 9.4 (ii) has no converse. In the 2 x 2 game of zeros, let Ẽ hold only the Dirac mass
    at the first row and column. Then ρ(Ẽ) = {0} is approachable and Ẽ is not.""",
    [second_column, no_converse],
)


@for_all(15)
def lipschitz_payoffs(t: Example) -> None:
    """With full monitoring or none, the support functions of ρ(θ) and ρ(θ') differ by at most
    L W₁(θ,θ') in a unit direction, and W₁ ≤ W₂. L bounds the gradient of ρ on the simplices."""
    rho, dark, q = t.array(2, 2, 2), t.integer(0, 1), t.array(1, 2)
    game = vg.Game(rho, [["c"] * 2] * 2 if dark else None)
    first, second = (
        InformativeGame.of(game, t.law(2, 2), t.law(1, 2)).measure(t.law(2)) for _ in range(2)
    )
    slopes = [(np.diff(rho, axis=axis) ** 2).sum(axis=2).max() / 2 for axis in range(2 - dark)]
    (gap,), (low, high) = _support(game, first, q) - _support(game, second, q), w1(first, second)
    t.at_most(gap**2, (q**2).sum() * sum(slopes) * high**2)
    t.at_most(low**2, w2_squared(first, second).cost)
    t.reach("different payoffs in the dark", bool(dark and gap))


LEMMA_9_6 = Claim(
    "lemma-9.6",
    "9.1",
    """If P(x,ξ) ⊂ R^k is the convex hull of L-Lipschitz maps, each point of ρ(θ) is within
    √k L W₁(θ,θ') of ρ(θ'). If L is a Euclidean constant, the factor √k can be dropped.""",
    [lipschitz_payoffs],
    unchecked="signals that reveal part of Nature's action, and measures with a continuous part",
    errata=[hull_of_integrals],
)


def _basic_solutions(flags: Flags, z: Fmpqs) -> list[Exact]:
    """The values at z of the linear maps B⁻¹, one for each basis B of the flag map."""
    rows, size = flags.basis.shape
    solutions = []
    for columns in map(list, combinations(range(size), rows)):
        if rank(block := flags.basis[:, columns]) == rows:
            solutions.append(np.zeros(size, object))
            solutions[-1][columns] = fractions(array(matrix(block).solve(matrix(z[:, None])))[:, 0])
    return solutions


@for_all(15)
def chambers(t: Example) -> None:
    """Let y_π(μ) be the least point of the fibre in the lexicographic order π. These points are its
    vertices, each is one of finitely many linear maps of μ, and between two flags y_π moves no
    more than those maps do."""
    game = t.draw(games((1, 2), (2, 4), signals=(2, 3)))
    flags, ends = Flags(game), [game.flag(y) for y in t.law(2, game.outcomes)]
    fibres = [{tuple(y) for y in flags.fibre(mu)} for mu in ends]
    linear = np.array([_basic_solutions(flags, flags.coordinates(mu)) for mu in ends])
    orders = list(permutations(range(game.outcomes)))
    least = [[min(fibre, key=itemgetter(*order)) for order in orders] for fibre in fibres]
    for fibre, points, values in zip(fibres, least, linear, strict=True):
        feasible = {tuple(y) for y in values if min(y) >= 0}
        t.true(fibre == set(points) == feasible, "the y_π are the vertices and the basic solutions")
    t.at_most(abs(np.diff(np.array(least), axis=0)).max(), abs(np.diff(linear, axis=0)).max())
    t.reach("two flags, one with a large fibre", ends[0] != ends[1] and len(fibres[0]) > 1)


LEMMA_9_7 = Claim(
    "lemma-9.7",
    "9.1",
    """The fibres s⁻¹(μ) are the convex hulls of finitely many continuous, piecewise affine maps of
    μ. So P(x,μ) is a convex hull of Lipschitz maps.""",
    [chambers],
)


@proof
def always_too_wide(p: Proof) -> None:
    """The two columns send the same signals. So if θ plays T with mean weight x, then ρ(θ) holds
    the payoffs of both against x. They differ by 1, and one lies at least 1/4 outside [0, 1/2]."""
    game, top = GAMES["no-signal-interval"].game, p.real("x")
    p.all_equal(game.signal_laws.exact[:, 0], game.signal_laws.exact[:, 1])
    left, right = (
        p.define(name, top * game.payoffs[0, j] + (1 - top) * game.payoffs[1, j])
        for j, name in enumerate(("left", "right"))
    )
    outside = maximum(-left, right - HALF)
    p.conclude(p.equal(right - left, 1))
    p.conclude(p.split(-left, right - HALF, lambda gap: p.at_most(HALF / 2, outside, by=gap)))


@certificate
def empty_on_a_grid(t: Evidence) -> None:
    """At five mixed actions, the two constraints of the shipped lift have a total excess of 1/2."""
    game, mixes = GAMES["no-signal-interval"].game, [[k / 4, 1 - k / 4] for k in range(5)]
    grid = InformativeGame.of(game, mixes, [[1, 0]])
    excess = grid.excess(grid.lift(game, vg.Polyhedron([[1], [-1]], [HALF, 0])))
    t.equal(excess.payoffs.exact.sum(axis=2), HALF)


EXAMPLE_EMPTY_LIFT = Claim(
    "example-empty-lift",
    "9.3",
    """With rows (0,1) and (−1,0) and no signals, the lift of [0, 1/2] is empty: each ρ(θ) holds two
    points at distance 1.""",
    [always_too_wide, empty_on_a_grid],
    unchecked="that the integral ρ(θ) of a general measure holds both payoffs of its mean action",
)
