"""The Hoeffding-Azuma inequality on the line and in R^d: Lemmas 7.24, 7.25 and 9.9."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from math import comb

import numpy as np

import verigame as vg
from verigame.claims import Claim, Evidence, Example, Grade, certificate, erratum, for_all, proof
from verigame.symbolic import Proof, Term, exp, log, sqrt
from verigame.thesis.calibration.norm_tails import (
    hoeffding_azuma,
    hoeffding_azuma_for_vectors,
    late_means_are_small,
)

_Step = dict[tuple[int, int], Fraction]
"""A centred law on the integer plane."""


def _tail(n: int, epsilon: Fraction, bound: int) -> Term:
    return 2 * exp(-n * epsilon**2 / (2 * bound**2))


def _two_points(a: int, b: int, direction: tuple[int, int]) -> _Step:
    """The centred law on −a and b times `direction`."""
    u, v = direction
    return {(-a * u, -a * v): Fraction(b, a + b), (b * u, b * v): Fraction(a, a + b)}


def _worst(steps: list[_Step], radius: int) -> Callable[[int], Fraction]:
    """n ↦ the largest P(‖S_n‖ ≥ radius) when each step's law may depend on the past."""

    @cache
    def chance(left: int, x: int = 0, y: int = 0) -> Fraction:
        if (reached := x * x + y * y >= radius**2) or not left:
            return Fraction(reached)  # Once there, the martingale may stand still.
        after = {(u, v): chance(left - 1, abs(x + u), abs(y + v)) for law in steps for u, v in law}
        return Fraction(max(sum(p * after[step] for step, p in law.items()) for law in steps))

    return chance


def _tails(t: Evidence, steps: list[_Step], bound: int, radii: range, horizon: int) -> None:
    for radius in radii:
        worst = _worst(steps, radius)
        stages = range(1, horizon + 1)
        for n in stages:
            t.at_most(worst(n), _tail(n, Fraction(radius, n), bound))
        halved = any(worst(n) > _tail(n, Fraction(2 * radius, n), bound) for n in stages)
        t.reach("a tail that the bound for K/2 would miss", halved)


@certificate
def worst_on_the_line(t: Evidence) -> None:
    """Backward induction over all martingales with integer steps of size at most 3, for n ≤ 16 and
    nε = 6, 12 and 18."""
    steps = [_two_points(a, b, (1, 0)) for a in (1, 2, 3) for b in (1, 2, 3)]
    _tails(t, steps, 3, range(6, 19, 6), 16)


@certificate
def worst_in_the_plane(t: Evidence) -> None:
    """Backward induction over the martingales that choose at each stage a fair step of length 5 in
    one of six directions, for n ≤ 8 and nε = 15 and 25."""
    directions = (5, 0), (4, 3), (3, 4), (0, 5), (-3, 4), (-4, 3)
    _tails(t, [_two_points(1, 1, direction) for direction in directions], 5, range(15, 26, 10), 8)


def cosh_coefficient(k: int, start: Fraction, most: Fraction) -> Fraction:
    """The coefficient of λ^(2k)/(2k)! in cosh λ‖a‖ cosh λK, for ‖a‖² = start and K² = most."""
    return Fraction(sum(comb(2 * k, 2 * m) * start**m * most ** (k - m) for m in range(k + 1)))


@for_all()
def cosh_step(t: Example) -> None:
    """For a centred U with ‖U‖ ≤ K, in dimension 1 to 3, E cosh λ‖a + U‖ ≤ cosh λ‖a‖ cosh λK holds
    exactly for the coefficients of λ², …, λ¹²."""
    count, dimension = t.integer(2, 4), t.integer(1, 3)
    law = (count * t.law(count) + 1) / (2 * count)
    values, a = t.array(count, dimension), t.array(dimension)
    values = values - law @ values
    start, most = (a**2).sum(), (values**2).sum(axis=1).max()
    for k in range(1, 7):
        bound = cosh_coefficient(k, start, most)
        moment = law @ ((a + values) ** 2).sum(axis=1) ** k
        t.at_most(moment, bound)
        t.reach("a moment above half its bound", k > 1 and start * most > 0 and 2 * moment > bound)


@proof
def chernoff(p: Proof) -> None:
    """Markov's inequality leaves the exponent nλ²K²/2 − λnε, which is least at λ = ε/K²."""
    n, K, epsilon, rate = p.positive("n"), p.positive("K"), p.positive("ε"), p.real("λ")

    def exponent(at: Term) -> Term:
        return n * at**2 * K**2 / 2 - at * n * epsilon

    best, least = epsilon / K**2, -n * epsilon**2 / (2 * K**2)
    p.equal(exponent(best), least)
    p.at_most(least, exponent(rate), slack=n * K**2 * (rate - best) ** 2 / 2)


@erratum(
    38,
    Grade.SLIP,
    printed="(7.17) reads P(|Ū_n| ≤ K√(2 ln(2/δ))) ≤ 1 − δ.",
    correction="P(|Ū_n| ≤ K√(2 ln(2/δ)/n)) ≥ 1 − δ. The last term of (7.14) lacks 1/√n too.",
)
def E38(t: Evidence) -> None:
    half = Fraction(1, 2)
    chance = sum(half for step in (half, -half) if abs(step) <= sqrt(2 * log(4)))
    t.refute(
        chance <= half, f"for one step of ±1/2, K = 1 and δ = 1/2, the probability is {chance}."
    )
    for n in (10, 40):
        radius = sqrt(2 * log(4) / n)
        inside = (k for k in range(n + 1) if abs(Fraction(2 * k, n) - 1) <= radius)
        t.at_most(half, sum(comb(n, k) for k in inside) * half**n)


LEMMA_7_24 = Claim(
    "lemma-7.24",
    "7.3",
    """In a play with finite draws, as in the games of chapter 7, martingale differences with
    |U_n| ≤ K have P(|Ū_n| ≥ ε) ≤ 2 exp(−nε²/(2K²)). So |Ū_n| ≤ K√(2 ln(2/δ)/n) with probability at
    least 1 − δ.""",
    [cosh_step, worst_on_the_line],
    proved_by=[hoeffding_azuma],
    errata=[E38],
)


@erratum(
    40,
    Grade.FALSE,
    printed="After Lemma 7.25, P(max |Ū_n^{lk}| ≥ ε) ≤ 2L² exp(−nε²/8).",
    correction="Ū^{lk} is not centred: only its positive part is small. The lemma itself stands.",
)
def E40(t: Evidence) -> None:
    powers = vg.LaguerreDiagram(np.eye(2, dtype=int)).powers([1, 0])
    regret, bound = powers[0] - powers[1], 4 * _tail(100, Fraction(1), 2)
    t.at_most(bound, Fraction(1, 10**4))
    t.refute(
        int(abs(regret) >= 1) <= bound,
        f"with sites e₁, e₂, Nature on e₁ and type 1 kept, Ū^{{12}} = {regret} surely, while the "
        "bound at n = 100 and ε = 1 is below 1/10000.",
    )


LEMMA_7_25 = Claim(
    "lemma-7.25",
    "7.3",
    """In a play with finite draws, as in the games of chapter 7, martingale differences in R^d with
    ‖U_n‖ ≤ K have P(‖Ū_n‖ ≥ ε) ≤ 2 max(1, √(nε²/(2K²))) exp(−nε²/(2K²)). It holds even without the
    maximum.""",
    [cosh_step, worst_in_the_plane],
    proved_by=[hoeffding_azuma_for_vectors],
    errata=[E40],
)

LEMMA_9_9 = Claim(
    "lemma-9.9",
    "9.1",
    """Martingale differences with |U_n| ≤ K have P(|Ū_n| ≥ ε) ≤ 2 exp(−nε²/(2K²)). For every ε > 0,
    some N has E sup_{n ≥ N} |Ū_n| ≤ ε.""",
    [late_means_are_small, worst_on_the_line],
    unchecked="""a general probability space. The proof covers draws from a finite set, such as the
    actions and signals of a finite game""",
    restates=LEMMA_7_24,
)
