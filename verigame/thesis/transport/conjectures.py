"""The conjectures that close chapter 9: the rate W₂² = O(1/n), and pure strategies.

Let X = Ξ = [0,1], h(t) = 3t² − 2t³ and f_k(x,y) = (h(x) − k)(1 − 2h(y)), a smoothed regret of
matching pennies for not having played k. Ẽ holds the measures on {0,1} × [0,1] with ∫f₀ ≤ 0 and
∫f₁ ≤ 0. It is closed and convex. Since h is flat at 0 and 1, removing a regret R costs W₂² ≥ R/6
and not R², and Nature can force a regret of order 1/√n. This one set bears on both conjectures.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

import verigame as vg
from verigame.analysis import InformativeGame
from verigame.claims import Claim, Evidence, certificate, proof, witness
from verigame.model.measures import Measure
from verigame.model.numbers import Exact
from verigame.symbolic import Proof, Term
from verigame.thesis.stepping import Player
from verigame.thesis.transport.informative_game import HALF, approachable_on
from verigame.thesis.transport.wasserstein import weak_duality


def _h(t: Any) -> Any:
    return 3 * t**2 - 2 * t**3


def _f(k: int, x: Any, y: Any) -> Any:
    return (_h(x) - k) * (1 - 2 * _h(y))


def _in_unit_interval(p: Proof, name: str) -> Term:
    p.given_at_most(t := p.nonnegative(name), 1)
    return t


def _flat(p: Proof, t: Term, end: int) -> Callable[[int], Term]:
    """For t in [0,1] and a sign s, the fact 3(t − end)² − s(h(t) − end) ≥ 0."""
    d, rest = (1 - t, t) if end else (t, 1 - t)
    gap = d**2 * (1 + 2 * rest)
    return lambda s: p.at_most(
        s * (_h(t) - end), 3 * d**2, slack=2 * d**3 + (1 - s * (1 - 2 * end)) * gap
    )


def _forced(lead: Any, walk: Any, left: Any, a: Any) -> Any:
    """A regret that Nature can force with `left` stages to go, for any a > 0.

    With signs σ_m = 1 − 2y_m, `walk` is Σ σ_m and `lead` is Σ (∫h dx_m − 1/2)σ_m, so that
    n ∫f_k dθ̄_n = lead ± walk/2. This is the mean, over fair signs to come, of a quartic below that.
    """
    second, fourth = walk**2 + left, walk**4 + 6 * walk**2 * left + 3 * left**2 - 2 * left
    return lead + (3 * second / a - fourth / a**3) / 4


@proof
def set_is_approachable(p: Proof) -> None:
    """On [0,1]², let h(t) = 3t² − 2t³ and f_k(x,y) = (h(x) − k)(1 − 2h(y)). Let Ẽ hold the measures
    on {0,1} × [0,1] with ∫f₀ ≤ 0 and ∫f₁ ≤ 0. It meets the condition of Theorem 9.24: δ_k ⊗ ξ lies
    in it, for k the nearer end to ∫h dξ. It follows, though it is not proved here, that regret
    matching on x ∈ {0,1} removes both regrets, and by compactness approaches Ẽ."""
    lean = p.nonnegative("|∫h dξ − 1/2|")
    for k, other in product((0, 1), repeat=2):
        mean = HALF + (2 * k - 1) * lean
        p.at_most((_h(k) - other) * (1 - 2 * mean), 0)


@proof
def regret_costs_distance(p: Proof) -> None:
    """f_k(z) − f_k(z') ≤ 6‖z − z'‖² for all z in [0,1] × {0,1} and z' in {0,1} × [0,1]. By weak
    duality, W₂²(θ̄_n, Ẽ) ≥ ∫f_k dθ̄_n / 6 when Nature plays only 0 and 1."""
    x, y = _in_unit_interval(p, "x"), _in_unit_interval(p, "y")
    for k, played, allowed in product((0, 1), repeat=3):
        across, along = _flat(p, x, allowed), _flat(p, y, played)
        costs = p.at_most(
            _f(k, x, played) - _f(k, allowed, y),
            6 * ((x - allowed) ** 2 + (y - played) ** 2),
            slack=across(1 - 2 * played) + across(0) + 2 * along(allowed - k),
        )
        p.conclude(costs)


@proof
def regret_is_forced(p: Proof) -> None:
    """For every n and every strategy, some sequence of 0s and 1s makes max_k n ∫f_k dθ̄_n ≥
    √(3n)/6. A potential starts above that, is the mean of its values after Nature's two moves, so
    that one of them does not lower it, and ends below the regret."""
    a, lead, walk, left, u = p.positive("√(3n)"), *map(p.real, ("lead", "walk", "left", "∫h dx"))
    p.at_most(a / 6, _forced(0, 0, a**2 / 3, a))
    moves = [_forced(lead + (u - HALF) * s, walk + s, left - 1, a) for s in (1, -1)]
    p.equal((moves[0] + moves[1]) / 2, _forced(lead, walk, left, a))
    size = p.nonnegative("|walk|")
    for k, y in product((0, 1), repeat=2):
        p.equal(_f(k, u, y), (_h(u) - HALF) * (1 - 2 * y) + (1 - 2 * k) * (1 - 2 * y) * HALF)
        slack = size * (size - a) ** 2 * (size + 2 * a) / (4 * a**3)
        p.at_most(_forced(lead, (1 - 2 * k) * size, 0, a), lead + size / 2, slack=slack)


_GRID = InformativeGame([0, 1], [0, 0.25, 0.5, 0.75, 1])
_SET = vg.Polyhedron([[_f(k, x, y) for x, y in _GRID.grid] for k in (0, 1)], [0, 0])
"""The measures of Ẽ that lie on the grid."""


@certificate
def against_blackwell(t: Evidence) -> None:
    """On a 2 x 5 grid the set is approachable. Nature follows the potential against the shipped
    strategy, with mixes rounded to 10⁻⁶, and the regret and the exact projection obey the bounds at
    n = 12, 48 and 192."""
    t.equal(approachable_on(_GRID, _SET), True)
    for m in (2, 4, 8):
        player = Player(vg.Blackwell(vg.Orthant(2)), _GRID.excess(_SET), exact=False)
        sums: Exact = np.zeros(_GRID.shape, object)
        lead, walk, n, a = Fraction(0), 0, 3 * m**2, Fraction(3 * m)
        for left in reversed(range(n)):
            u = Fraction(round(player.mix()[1] * 10**6), 10**6)
            values = {s: _forced(lead + (u - HALF) * s, walk + s, left, a) for s in (1, -1)}
            sign = max(values, key=values.__getitem__)
            lead, walk, column = lead + (u - HALF) * sign, walk + sign, 2 - 2 * sign
            sums[:, column] += [1 - u, u]
            player.observe(column)
        regret = max(_SET.normals.exact @ sums.ravel())
        t.at_most(a / 6, regret)
        t.at_most(regret / 6, n * _GRID.project(_GRID.measure(sums / n), _SET).cost)


@witness
def no_constant(t: Evidence) -> None:
    """The three proofs together give n W₂² ≥ √(3n)/36 for every n, whatever the strategy. No
    result of the thesis rests on the conjecture."""
    for step in (set_is_approachable, regret_costs_distance, regret_is_forced):
        step.function(Proof())
    a = Fraction(36 * 1000)
    least = _forced(0, 0, n := a**2 / 3, a) / 6
    t.refute(
        least <= 1000,
        "on [0,1]², let h(t) = 3t² − 2t³, and let Ẽ hold the measures on {0,1} × [0,1] with "
        "∫(h(x) − k)(1 − 2h(y)) ≤ 0 for k = 0 and 1. It is convex and approachable, yet for each "
        "strategy and each n some sequence gives n W₂² ≥ √(3n)/36, which is unbounded: at "
        f"n = {n} it passes 1000. So for some convex sets W₂² can be held at order 1/√n; the rate "
        "may still hold for a narrower class.",
    )


CONJECTURE_RATE = Claim(
    "conjecture-9-rate",
    "9.4",
    """For each approachable set Ẽ, some strategy ensures W₂²(θ̄_n, Ẽ) = O(1/n), uniformly in
    Nature's strategy as in Definition 9.3.""",
    [weak_duality, set_is_approachable, regret_costs_distance, regret_is_forced, against_blackwell],
    refuted_by=[no_constant],
)


@proof
def pure_play_stays_away(p: Proof) -> None:
    """If y is an end of [0,1] at least 1/2 from x, then 8‖(x,y) − z'‖² ≥ 1 − f₀(z') − f₁(z') for
    all z' in {0,1} × [0,1]. By weak duality, any average of such plays has W₂² ≥ 1/8 to Ẽ."""
    y, beyond = _in_unit_interval(p, "y"), p.nonnegative("|x − 1/2|")
    for played, allowed in product((0, 1), repeat=2):
        along = _flat(p, y, played)
        x = HALF + (1 - 2 * played) * beyond
        across = beyond + beyond**2 if allowed == played else (x - allowed) ** 2
        far = p.at_most(
            1 - _f(0, allowed, y) - _f(1, allowed, y),
            8 * ((x - allowed) ** 2 + (y - played) ** 2),
            slack=8 * across + 2 * along(2 * allowed - 1),
        )
        p.conclude(far)


@certificate
def pure_play_is_foreseen(t: Evidence) -> None:
    """Nature knows the function that gives x_n, and answers with the farther end of [0,1]. For
    each two actions among 0, 1/2 and 1, the exact projection on the grid costs at least 1/8."""
    for xs in product((0, 0.5, 1), repeat=2):
        play = Measure([(x, int(x <= 0.5)) for x in xs])
        t.at_most(Fraction(1, 8), _GRID.project(play, _SET).cost)


CONJECTURE_PURE = Claim(
    "conjecture-9-pure",
    "9.4",
    "The results of chapter 9 still hold when strategies are functions from histories to X and Ξ.",
    [weak_duality, set_is_approachable, pure_play_stays_away, pure_play_is_foreseen],
    out_of_reach="""The thesis does not say which results, nor how their conditions would change.
    The checks show only that Theorem 9.24 does not carry over word for word: the set of
    conjecture-9-rate meets its condition, yet against such a function Nature keeps W₂² ≥ 1/8.""",
)
