"""Label-efficient prediction and its lower bound, matching pennies, and private types."""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np

import verigame as vg
from verigame.analysis import Flags, classify, response_complex
from verigame.claims import Claim, Evidence, Grade, certificate, erratum, proof
from verigame.model.catalog import GAMES
from verigame.model.grids import simplex_grid
from verigame.model.numbers import Exact
from verigame.symbolic import Proof, Term, maximum, minimum
from verigame.thesis.signals.shared_checks import LABELS

SEGMENT = simplex_grid(2, 8)
_DARK, _PENNIES = GAMES["pennies-in-the-dark"].game, GAMES["matching-pennies"].game


def _chance(p: Proof, name: str) -> tuple[Term, Term]:
    """Declare a number in [0, 1]. Return it, and the fact that it is at most 1."""
    value = p.nonnegative(name)
    return value, p.given_at_most(value, 1)


@proof
def labels_at_every_flag(p: Proof) -> None:
    """Nature plays G with chance y. After o the signal has the law α under G and β under B, and
    after g or b it has the law γ. Since α ≠ β, two chances y and y′ with one flag are equal. The
    likelier label earns V = max(y, 1 − y), and any mix (o, g, b) earns at least o/2 less."""
    (S,), (y, _), x = p.sets("S"), _chance(p, "y"), [p.nonnegative(name) for name in "ogb"]
    mass, law = p.given_equal(x[0] + x[1] + x[2], 1), np.array([y, 1 - y])
    good, bad, blind, other = p.law("α", S), p.law("β", S), p.law("γ", S), p.real("y′")
    apart = (good - bad).norm2()
    p.given_at_most(0, apart, strict=True)
    p.instance(α=lambda s: s.value)
    seen = p.define("s_o", y * good + (1 - y) * bad)
    moved = seen - (other * good + (1 - other) * bad)
    p.conclude(p.equal(moved.norm2(), (y - other) ** 2 * apart))
    for name in "gb":
        p.conclude(p.equal(p.define(f"s_{name}", y * blind + (1 - y) * blind), blind))
    rows = zip("ogb", LABELS.payoffs.exact, strict=True)
    earned, value = [p.define(f"ρ_{name}", row @ law) for name, row in rows], maximum(y, 1 - y)
    p.conclude(p.equal(maximum(earned[1], earned[2]), value))
    over_g, over_b = (1 - 2 * y).plus, (2 * y - 1).plus
    slack = x[0] * (over_g + over_b) / 2 + x[1] * over_g + x[2] * over_b - value * mass
    p.conclude(p.at_most(np.dot(x, earned), value - x[0] / 2, slack))


@certificate
def label_efficient(t: Evidence) -> None:
    """The complex has the cells of g and b, whose forms read only the signal of o. The game is
    hard, and hopeless without o."""
    flags, cells = Flags(LABELS), response_complex(LABELS)
    t.equal(cells.floors, [[1, 0], [0, 1]])
    t.equal([x.exact for x in cells.responses], [[0, 1, 0], [0, 0, 1]])
    t.equal(cells.forms[:, 1:], 0)
    for y in SEGMENT:
        flag = LABELS.flag(y)
        t.equal([flags.best(flag).value, cells.value(flag)], max(y))
        t.less(flags.worst_case([1, 0, 0], flag), max(y))
    blind = vg.Game(LABELS.payoffs[1:], LABELS.signal_laws[1:])
    t.equal([classify(LABELS).name, classify(blind).name], ["hard", "hopeless"])


@erratum(
    23,
    Grade.SLIP,
    printed="The table pays g (0, 1) and b (1, 0) against (G, B), and g is said to answer G.",
    correction="The row g pays (1, 0), and b pays (0, 1).",
)
def E23(t: Evidence) -> None:
    def answer(game: vg.Game) -> str:
        return LABELS.rows[Flags(game).best(game.flag([1, 0])).strategy.exact.argmax()]

    printed = answer(vg.Game([[0, 0], [0, 1], [1, 0]], LABELS.signal_laws))
    t.refute(printed == "g", f"In the printed table the best response to G is {printed}.")
    t.equal(answer(LABELS), "g")


EXAMPLE_LABEL_EFFICIENT = Claim(
    "example-label-efficient",
    "6.2",
    """Let the payoffs be o: (0,0), g: (1,0), b: (0,1), as E23 corrects them, and let the law of the
    signal depend on the outcome only after o. Then V(y) = max(y, 1 − y). Only o tells the flags
    apart, and it is never a best response.""",
    [label_efficient],
    proved_by=[labels_at_every_flag],
    errata=[E23],
)


@proof
def dark_at_every_mix(p: Proof) -> None:
    """The signal always has the law c, so every law y of Nature has the same flag. The mix x earns
    at least W, the lesser of its payoffs against the two columns. That is −|2x − 1|, which is at
    most 0, and is 0 only at x = 1/2."""
    (x, _), (y, rest) = _chance(p, "x"), _chance(p, "y")
    law, blind = np.array([y, 1 - y]), p.law("c", *p.sets("S"))
    p.conclude(p.equal(p.define("s", y * blind + (1 - y) * blind), blind))
    columns = zip("TH", np.array([x, 1 - x]) @ _DARK.payoffs.exact, strict=True)
    tails, heads = (p.define(f"ρ_{name}", earned) for name, earned in columns)
    worst, slack = p.define("W", minimum(tails, heads)), y * (tails - heads).plus
    p.conclude(p.at_most(worst, law @ [tails, heads], slack + rest * (heads - tails).plus))
    p.conclude(p.equal(worst, -abs(2 * x - 1)))


@certificate
def dark_pennies(t: Evidence) -> None:
    """There is one flag, whose fibre is the simplex, and one cell. W is checked at x = k/8."""
    flags = Flags(_DARK)
    (flag,), (response,) = flags.vertices, response_complex(_DARK).responses
    t.equal(sorted(map(tuple, flags.fibre(flag))), [(0, 1), (1, 0)])
    t.equal([flags.worst_case(x, flag) for x in SEGMENT], -abs(2 * SEGMENT[:, 0] - 1))
    t.equal(response.exact, Fraction(1, 2))


EXAMPLE_PENNIES_IN_THE_DARK = Claim(
    "example-pennies-in-the-dark",
    "7.2",
    """In matching pennies without signals W(x) = −|2x − 1|. The only best response is 1/2, and each
    pure action is worth −1.""",
    [dark_pennies],
    proved_by=[dark_at_every_mix],
)


@proof
def voronoi_at_every_law(p: Proof) -> None:
    """The gain of T over H is 4 times the difference of the squared distances to 1/4 and 3/4."""
    y = p.real("y")
    rows = zip("TH", _PENNIES.payoffs.exact @ [y, 1 - y], strict=True)
    tails, heads = (p.define(f"ρ_{name}", earned) for name, earned in rows)
    p.equal(tails - heads, 4 * ((y - Fraction(1, 4)) ** 2 - (y - Fraction(3, 4)) ** 2))


@certificate
def voronoi_pennies(t: Evidence) -> None:
    """The areas are [1/2, 1] and [0, 1/2], and each point k/8 lies in the same cells of both."""
    cells, diagram = response_complex(_PENNIES), vg.LaguerreDiagram([["3/4"], ["1/4"]])
    ends = [sorted(2 * flag[0][0] for flag in cells.vertices(cell)) for cell in (0, 1)]
    t.equal(ends, [[1, 2], [0, 1]])
    for y in SEGMENT:
        t.equal(diagram.cells(y[:1]), cells.cells(_PENNIES.flag(y)))


EXAMPLE_PENNIES_VORONOI = Claim(
    "example-pennies-voronoi",
    "7.1",
    "The best-response areas of matching pennies are the Voronoi cells of the sites 1/4 and 3/4.",
    [voronoi_pennies],
    proved_by=[voronoi_at_every_law],
)


def least_regret(stages: int, bias: Fraction) -> Fraction:
    """A lower bound on every strategy's worst regret in label-efficient prediction.

    Nature tosses a coin, then plays G with chance 1/2 ± bias at each stage. Backward induction on
    the odds of that coin gives the most that any strategy can earn.
    """
    laws = Fraction(1, 2) + bias * np.array([[1, -1], [-1, 1]])
    payoffs = (LABELS.payoffs.exact @ laws.T).tolist()
    chances = np.moveaxis(laws @ LABELS.signal_laws.exact, 1, 2).tolist()

    @cache
    def most(left: int, belief: Fraction) -> Fraction:
        totals = []
        for (first, second), signals in zip(payoffs, chances, strict=True) if left else ():
            totals.append(belief * first + (1 - belief) * second)
            for if_first, if_second in filter(any, signals):
                chance = belief * if_first + (1 - belief) * if_second
                totals[-1] += chance * most(left - 1, belief * if_first / chance)
        return max(totals, default=Fraction())

    return Fraction(np.max(payoffs, axis=0).mean() - most(stages, Fraction(1, 2)) / stages)


@certificate
def small_horizons(t: Evidence) -> None:
    """Against a coin of unknown bias ±1/(3k), the best strategy has regret above 1/(7k), for the
    horizons n = k³ = 1, 8, 27 and 64. A bias of ±49/100 is easy to learn, and leaves a regret below
    1/7 at n = 8."""
    for k in t.each([1, 2, 3, 4]):
        t.less(Fraction(1, 7 * k), least_regret(k**3, Fraction(1, 3 * k)))
    t.less(least_regret(8, Fraction(49, 100)), Fraction(1, 7))


REMARK_LOWER_BOUND = Claim(
    "remark-lower-bound",
    "7.2",
    """In label-efficient prediction each strategy has expected regret above n^(−1/3)/7 against some
    sequence of outcomes (cited from Cesa-Bianchi, Lugosi and Stoltz).""",
    [small_horizons],
    unchecked="the horizons that are not listed",
)

_Play = tuple[tuple[int, int, int], ...]
"""The (action, outcome, signal) of each stage."""

_NOISY = vg.Game([[1, 0], [0, 1]], [[["1/4", "3/4"], ["2/3", "1/3"]], [[1, 0], ["1/2", "1/2"]]])
_RESPONSES = np.array([[3, 1], [1, 3]]) * Fraction(1, 4)


def _next_type(last: int, action: int, signal: int) -> Exact:
    keep = Fraction(1 + action + 2 * signal, 5)
    return np.array([keep, 1 - keep])[:: 1 - 2 * last]


def _plays(chance_of_actions: Callable[[list[tuple[int, int]]], Fraction]) -> dict[_Play, Fraction]:
    """The law of three stages, against a Nature that reacts to the last action and signal."""
    law: dict[_Play, Fraction] = defaultdict(Fraction)
    for play in product(np.ndindex(2, 2, 2), repeat=3):
        law[play], repeat = chance_of_actions([(i, s) for i, _, s in play]), Fraction(1, 3)
        for i, j, s in play:
            law[play] *= (repeat if j else 1 - repeat) * _NOISY.signal_laws[i, j, s]
            repeat = Fraction(1 + i + 2 * s, 7)
    return law


@certificate
def private_types(t: Evidence) -> None:
    """A strategy with two private types, in a 2x2 game with random signals, has the same law of
    three stages as the behavioural one that tracks the law of its type by Bayes's rule. Without
    that rule the two laws differ."""

    def typed(seen: list[tuple[int, int]]) -> Fraction:
        total = Fraction()
        for types in product((0, 1), repeat=len(seen)):
            chance, law = Fraction(1), _RESPONSES[0]
            for label, (action, signal) in zip(types, seen, strict=True):
                chance *= law[label] * _RESPONSES[label, action]
                law = _next_type(label, action, signal)
            total += chance
        return total

    def behavioural(seen: list[tuple[int, int]], bayes: bool = True) -> Fraction:
        chance, belief = Fraction(1), _RESPONSES[0]
        for action, signal in seen:
            x = belief @ _RESPONSES
            chance *= x[action]
            belief = belief * _RESPONSES[:, action] / x[action] if bayes else belief
            belief = belief @ [_next_type(label, action, signal) for label in (0, 1)]
        return chance

    law = _plays(typed)
    t.equal(sum(law.values()), 1)
    t.equal([*_plays(behavioural).values()], [*law.values()])
    t.true(_plays(lambda seen: behavioural(seen, bayes=False)) != law, "the filter matters")


REMARK_STRATEGY_SPACE = Claim(
    "remark-strategy-space",
    "6.2",
    """A strategy that draws private types has a behavioural strategy with the same law of plays,
    against every strategy of Nature.""",
    [private_types],
    unchecked="all but one instance; in general this is Kuhn's theorem",
)
