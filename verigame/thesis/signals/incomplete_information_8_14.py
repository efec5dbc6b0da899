"""Theorem 8.14 (Aumann and Maschler): with one informed player, the value is Cav u."""

from fractions import Fraction

import numpy as np

import verigame as vg
from verigame.analysis import concavify, non_revealing
from verigame.analysis.incomplete.uninformed import CLEARANCE, auxiliary
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    Sample,
    certificate,
    erratum,
    for_all,
    proof,
    statistical,
)
from verigame.strategies import duel, uninformed_strategy
from verigame.symbolic import Proof

_HIDE_ALL = np.array([[[1, 0], [0, 0]], [[0, 0], [0, 1]]])
_REVEAL_PART = [[[4, 0, 2], [4, 0, -2]], [[0, 4, -2], [0, 4, 2]]]


def examples(p: Fraction = Fraction(1, 2)) -> dict[str, vg.IncompleteGame]:
    """Aumann and Maschler's three games, and the first without signals. State 0 has the prior p."""
    return {
        "hide all": vg.IncompleteGame(_HIDE_ALL, [p, 1 - p]),
        "reveal all": vg.IncompleteGame(-_HIDE_ALL, [p, 1 - p]),
        "reveal a part": vg.IncompleteGame(_REVEAL_PART, [p, 1 - p]),
        "no signals": vg.IncompleteGame(_HIDE_ALL, [p, 1 - p], [["c", "c"], ["c", "c"]]),
    }


@proof
def interpolated_replies(p: Proof) -> None:
    """Let each corner q_v of a cell of beliefs have a reply y_v, and let E(q, y) be the payoff less
    ⟨m, q⟩. If E(q_v, y_w) + E(q_w, y_v) ≤ 0 for each pair of corners, the interpolated reply has
    E ≤ 0 on the whole cell. The upper bound on Cav u rests on this."""
    V, K, J = p.sets("V K J")
    a, q, y = p.nonnegative("a", V), p.real("q", V, K), p.real("y", V, J)
    excess = p.real("(ρ − m)", K, J)
    table = q @ excess @ y.T
    pairs = p.given_at_most(table + table.T, 0)
    p.at_most((a @ q) @ excess @ (a @ y), 0, slack=a @ pairs @ a / 2)


@certificate
def four_games(t: Evidence) -> None:
    """In Aumann and Maschler's three games, and the first without signals, u and Cav u match their
    formulas at p = 0, 1/8, …, 1. The lower and upper bounds on Cav u are equal there. At 1/2 the
    values are 1/4, 0, 1 and 1/2."""
    for p in (Fraction(k, 8) for k in range(9)):
        low, middle = min(p, 1 - p), p * (1 - p)
        hidden = [middle, -middle, min(4 * low, abs(4 * p - 2)), low]
        results = [concavify(game, time_limit=None) for game in examples(p).values()]
        t.equal([r.non_revealing for r in results], hidden)
        t.equal([r.value for r in results], [middle, 0, min(4 * low, 1), low])


@certificate
def hiding_behind_signals(t: Evidence) -> None:
    """The third game is still worth 1 if one state swaps both its rows and their signals.
    Unswapped, the lottery plays the top row with probability 3/4 in one state and 1/4 in the
    other."""
    signals = [["a"] * 3, ["b"] * 3]
    payoffs = [_REVEAL_PART[0], _REVEAL_PART[1][::-1]]
    swapped = vg.IncompleteGame(payoffs, [0.5, 0.5], [signals, signals[::-1]])
    result = concavify(swapped, time_limit=None)
    t.equal([result.lower, result.upper], 1)
    result = concavify(examples()["reveal a part"], time_limit=None)
    t.equal([4 * sum(chance * x[0] for chance, x in result.lottery(k)) for k in (0, 1)], [3, 1])


@for_all(15)
def both_guarantees(t: Example) -> None:
    """In random games with 2 or 3 states, whose signals are the actions, common to the states or
    particular to each: the lottery guarantees the lower bound against a player who knows its
    outcome's flag, u stays below the ceiling at random beliefs, and the ceiling plus 10⁻⁶ is
    approachable."""
    count, kind = t.integer(2, 3), t.integer(0, 2)
    labels = np.where(t.array(count, 2, 2) > 0, "a", "b")
    prior = (t.law(count) + Fraction(t.integer(0, 1), 2)).tolist()
    states = t.array(count, 2, 2) - np.resize(_HIDE_ALL, (count, 2, 2))
    game = vg.IncompleteGame(states, np.divide(prior, sum(prior)), [None, labels[0], labels][kind])
    result, p = concavify(game, precision="1/100", time_limit=None), game.prior.exact
    task = auxiliary(game, result.ceiling, time_limit=None)
    gains: dict[object, object] = {}
    for k in p.nonzero()[0].tolist():
        t.equal(sum(chance for chance, _ in result.lottery(k)), 1)
        for chance, x in result.lottery(k):
            flag = task.game.flag(task.outcome(k, x))
            gains[flag] = gains.get(flag, 0) + p[k] * chance * (x.exact @ states[k])
    t.at_most(result.lower, sum(np.min(np.array(gain)) for gain in gains.values()))
    t.equal(p @ result.ceiling, result.upper)
    t.at_most([result.lower, result.upper - np.ptp(states) / 100], [result.upper, result.lower])
    for q in t.law(3, count):
        if play := non_revealing(game, q):
            t.at_most(play.value, q @ result.ceiling)
    raised = vg.Box(high=[m + CLEARANCE for m in task.ceiling])
    t.equal(vg.decide(task.game, raised, time_limit=None).approachable, True)
    t.reach("a prior that is split", len(result.splitting) > 1)
    t.reach("signals that depend on the state", task.game.outcomes > game.actions)


@statistical()
def play_converges(t: Sample) -> None:
    """In the four games, after 400 stages of the two strategies, each state is within the
    uninformed player's bound of its ceiling on every path, and the mean payoff is at least the
    value."""
    for game in t.each(list(examples().values())):
        solution = concavify(game, time_limit=None)
        played = duel(game, stages=400, runs=400 + 100 * t.effort, seed=t.seed, solution=solution)
        task = auxiliary(game, solution.ceiling)
        room = uninformed_strategy(task).guarantee.bound(400, vg.Setting.of(task.game))
        t.at_most(played.payoffs[:, -1].max(axis=0), np.array(task.ceiling, float) + room)
        span = game.states.floats.min(), game.states.floats.max()
        t.mean_at_least(played.payoff[:, -1], float(solution.lower), span)


@erratum(
    44,
    Grade.SLIP,
    printed="The uninformed player's target is called m + R₊^K.",
    correction="It is m + R₋^K.",
)
def E44(t: Evidence) -> None:
    game = examples()["hide all"]
    task = auxiliary(game, concavify(game, time_limit=None).ceiling)
    t.refute(
        vg.decide(task.game, vg.Box(low=task.ceiling), time_limit=None).approachable is not False,
        f"With states [[1,0],[0,0]] and [[0,0],[0,1]], m = ({', '.join(map(str, task.ceiling))}), "
        "and the first row keeps the second coordinate at 0: m + R₊² is not approachable.",
    )
    t.equal(vg.decide(task.game, task.target, time_limit=None).approachable, True)


THEOREM_8_14 = Claim(
    "theorem-8.14",
    "8.4",
    """(Aumann and Maschler.) With one informed player, the repeated game has the value Cav u(p),
    where u is the value of the non-revealing game. Splitting guarantees it; so does approaching
    m + R₋^K, for an m with ⟨m,p⟩ = Cav u(p) and u ≤ ⟨m,·⟩.""",
    [interpolated_replies, four_games, hiding_behind_signals, both_guarantees, play_converges],
    unchecked="that no strategy of the uninformed player beats the lottery over many stages",
    errata=[E44],
)
