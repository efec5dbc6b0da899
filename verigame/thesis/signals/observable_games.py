"""Regret against the best row, in games that are not hopeless. The thesis has none of these.

Of a strategy's tables only the `Comparisons` and the laws μ are read, and each is checked first.
"""

import math
from functools import partial
from typing import Any

import numpy as np

import verigame as vg
from verigame.analysis.signals.comparisons import Comparisons, class_of, comparisons
from verigame.claims import Claim, Example, compiled_play, for_all
from verigame.model.numbers import Floats
from verigame.strategies import CBP, AdaHedge, FromSignals, NeighbourhoodWatch, TsallisINF
from verigame.thesis.signals.shared_checks import check_refusal
from verigame.thesis.signals.stage_conditions import LATE, ROUNDING
from verigame.thesis.stepping import jolted_play, vanishes


def game_of_class(rng: np.random.Generator, name: str) -> vg.Game:
    """A random game of this class, with labels or random signals. Some rows are blind.

    Four rows are the quadratic scores of forecasts, so they are Pareto optimal. One more lies
    between two of them, and the last is dominated.
    """
    while True:
        columns, grain = int(rng.integers(2, 4)), int(rng.choice([1, 4]))
        forecasts = rng.multinomial(12, rng.dirichlet([2] * columns, 4))
        scores = 24 * forecasts - (forecasts**2).sum(axis=1, keepdims=True)
        payoffs = np.vstack([4 * scores, scores[0] + 3 * scores[1], 4 * scores[2] - 99])
        chances = rng.integers(grain + 1, size=payoffs.shape) * (rng.random((6, 1)) < 0.7) / grain
        order = rng.permutation(6)
        game = vg.Game(payoffs[order], np.stack([chances, 1 - chances], 2)[order])
        if class_of(game, None).name == name:
            return game


def _compared(t: Example, game: vg.Game) -> tuple[Comparisons, Floats, float]:
    """Check the comparisons of `game`. Return them, the payoffs in units of Δ, and H."""
    found = comparisons(game, None)
    t.equal(found.unit, np.ptp(game.payoffs.floats, axis=0).max(), ROUNDING)
    every = game.payoffs.floats / found.unit
    payoffs, (a, b) = every[found.rows], found.links.T
    means = np.einsum("cjs,csl->lj", game.signal_laws.floats, found.forms)
    vanishes(t, means - (payoffs[b] - payoffs[a]))
    l, c = np.nonzero(~np.isnan(found.places))
    place = found.places[l, c, None]
    vanishes(t, (1 - place) * payoffs[a[l]] + place * payoffs[b[l]] - every[c])
    t.at_most(abs(place - 1 / 2).max(), 1 / 2)
    outside = found.forms.any(axis=1).T & np.isnan(found.places)
    t.equal(outside.any(), class_of(game, None).name == "hard")

    gains, routes = payoffs - payoffs[:, None], found.routes.copy()
    t.at_most((gains - np.einsum("kab,abj->akj", routes, gains)).max(), 0, ROUNDING)
    t.at_most(-routes.min(), 0)
    length = max(routes.sum(axis=2).max(), 1)
    routes[:, a, b] = routes[:, b, a] = 0
    vanishes(t, routes, 0)
    t.reach("a route of weight H > 1", length > 1)
    t.reach("a row strictly between two linked rows", ((place > 0) & (place < 1)).any())
    t.reach("random signals", (game.signal_laws.floats % 1).any())
    return found, every, length


@for_all()
def watch_stages(t: Example) -> None:
    """On random easy games, from played and from random sums, each compiled stage has the rate,
    weights, invariant law, mix and updates of `NeighbourhoodWatch`. Against every column they meet
    the inequalities of its proof. The shipped bound is the one that follows."""
    game = game_of_class(np.random.default_rng(t.integer(0, 2**32)), "easy")
    (found, payoffs, H), strategy = _compared(t, game), NeighbourhoodWatch()
    h, K, mu = found.routes, len(found.rows), strategy.plan(game).laws
    v = np.zeros((K, K, *found.forms.shape[:2]))
    v[*found.links.T] = found.forms.transpose(2, 0, 1)
    v -= v.swapaxes(0, 1)
    squares, forms = (v**2).max(axis=3), np.einsum("kab,abcs->kacs", h, v)
    beta = abs(forms).max(axis=(0, 1, 3))
    V = H**2 * (squares / np.where(squares > 0, mu, 1)).max(axis=(0, 1))
    M, first = 1 / 2 + 9 / 4 * (V[beta > 0] / beta[beta > 0]).max(), 2 * beta.sum() * math.log(K)

    def jolt(state: Any, rng: np.random.Generator) -> None:
        state.cost[0] = first * rng.choice([1, 10, 1000])
        state.estimates[:] = rng.choice([1, 3, 10, 100]) * state.cost[0] * rng.normal(size=K)

    history, before, after = jolted_play(t, strategy, game, 100, "cost estimates p", jolt)
    t.equal([before.cost[0, 0], *before.estimates[0]], [first, *[0] * K], ROUNDING)
    eta, p = math.log(K) / before.cost, after.p
    q = np.exp(eta * (before.estimates - before.estimates.max(axis=1, keepdims=True)))
    q /= q.sum(axis=1, keepdims=True)
    moves = np.einsum("na,nk,kab->nab", p, q, h / H)
    t.at_most(-min(p.min(), mu.min()), 0)
    vanishes(t, np.c_[moves.sum(axis=1) - moves.sum(axis=2), p.sum(axis=1) - 1])
    z = np.tensordot(moves, mu) + (p - moves.sum(axis=2)) @ np.eye(game.actions)[found.rows]
    vanishes(t, np.c_[z @ payoffs - p @ payoffs[found.rows], z.sum(axis=1) - 1])
    Z = np.maximum(z, eta * beta).sum(axis=1, keepdims=True)
    vanishes(t, (x := history.mixes) - np.maximum(z, eta * beta) / Z)

    X = np.einsum("na,kacs,nc->ncsk", p, forms, 1 / np.where(beta > 0, x, 1))
    d = np.einsum("nk,ncsk->ncs", eta * q, X**2) + (Z - 1)[..., None]
    drawn = np.arange(len(x)), history.actions, history.signals
    vanishes(t, eta * (after.estimates - before.estimates - X[drawn]))
    vanishes(t, eta[:, 0] * ((after.cost - before.cost)[:, 0] - d[drawn]))
    chances = x[..., None, None] * game.signal_laws.floats
    means, costs = np.einsum("ncjs,ncsk->nkj", chances, X), np.einsum("ncjs,ncs->nj", chances, d)
    vanishes(t, np.einsum("nk,nkj->nj", q, means))
    regrets = payoffs[found.rows] - (x @ payoffs + Z - 1)[:, None]
    t.at_most((regrets - means).max(), 0, ROUNDING)
    t.at_most([abs(eta[..., None, None] * X).max(), d.max()], [3 / 2, M], ROUNDING)
    t.at_most((costs / eta).max(), 3 / 2 * V.sum() + beta.sum(), ROUNDING)
    t.reach("mass forced on a row", Z.max() > 1.01)
    t.reach("a stage with no mass forced", Z.min() < 1 + ROUNDING)

    for n in 1, LATE:
        bound = 2 * math.sqrt((3 * V.sum() + 2 * beta.sum()) * n * math.log(K)) + first + 2 * M
        t.equal(strategy.guarantee.bound(n, history.setting) / (found.unit * bound), 1, ROUNDING)


NEIGHBOURHOOD_WATCH = Claim(
    "algorithm-neighbourhood-watch",
    "7.3",
    """Beyond the thesis. In an easy game, with labels or random signals, `NeighbourhoodWatch` has
    an expected total regret against the best row of at most Δ(2√((3V + 2B) n ln K) + D₀ + 2M), on
    any fixed sequence of columns. If Nature reacts to the draws, that bounds the expected regret
    against each row. There are K Pareto optimal rows, and the strategy's docstring defines the
    other constants.""",
    [watch_stages],
    unchecked="the sum of the stages' inequalities, which the strategy's docstring derives",
)


@for_all(25)
def confidence_stages(t: Example) -> None:
    """On random easy and hard games, from played and from random counts, each compiled stage of
    `CBP` plays the widest candidate. If the intervals hold under a law, the row played is within
    C max(w, ε) of the best, or is a rare observer. The shipped bound is the one that follows."""
    rng = np.random.default_rng(t.integer(0, 2**32))
    for name in "easy", "hard":
        _confidence_stages(t, game_of_class(rng, name), rng)


def _confidence_stages(t: Example, game: vg.Game, rng: np.random.Generator) -> None:
    (found, payoffs, H), laws = _compared(t, game), game.signal_laws.floats
    (a, b), rows, ties = found.links.T, found.rows, ~np.isnan(found.places)
    seen = np.where(laws.max(axis=1)[..., None] > 0, found.forms, np.nan)
    lows = np.nanmin(seen, axis=1)  # The state sums each form less its least value.
    r = (np.nanmax(seen, axis=1) - lows).T
    W, C = r.max(axis=0), 2 * (H + 1) * (r > 0).sum(axis=1).max()
    U = W * ((r > 0) & ~ties).any(axis=0)
    law = vg.Law(rng.multinomial(8, rng.dirichlet([1] * game.outcomes)) / 8)
    gaps = (payoffs @ law.floats).max() - payoffs @ law.floats
    expected = np.einsum("j,cjs,csl->cl", law.floats, laws, found.forms) - lows

    def jolt(state: Any, rng: np.random.Generator) -> None:
        """A long past against `law`, with about as many plays as make an observer rare."""
        state.stage[0] = stage = 10 ** rng.integers(2, 10)
        state.plays[:] = np.round(stage ** rng.uniform(0.6, 1, game.actions))
        state.sums[:] = state.plays[:, None] * expected

    history, before, after = jolted_play(t, CBP(), game, 120, "stage plays sums", jolt)
    played, c, now = history.mixes, history.actions, np.arange(len(history))
    t.equal([before.stage[0, 0], before.plays[0].any(), before.sums[0].any()], [1, False, False])
    vanishes(t, np.c_[after.plays - before.plays - played, after.stage - before.stage - 1], 0)
    steps = played[..., None] * (found.forms[c, history.signals] - lows[c])[:, None]
    vanishes(t, (after.sums - before.sums - steps) / after.plays.clip(1)[..., None])

    N, log = before.plays, np.log(before.stage)
    radii = np.where(N > 0, np.sqrt(log / N.clip(1)), 1e100)
    gains, widths = (lows + before.sums / N.clip(1)[..., None]).sum(axis=1), radii @ r.T
    left = (gains > widths) @ np.eye(len(rows))[a] + (gains < -widths) @ np.eye(len(rows))[b] == 0
    unsettled = (abs(gains) <= widths) & (left[:, a] | left[:, b])
    contends = (left @ np.eye(game.actions)[rows] > 0) | unsettled @ ties
    candidates = contends | (unsettled @ (r > 0)) & (W**2 * before.stage**2 * log >= N**3)
    w, some = np.where(N > 0, W * radii, 1e100 * (W > 0)), candidates.any(axis=1)
    t.at_most(some, candidates[now, c])
    vanishes(t, (w[now, c] - (w * candidates).max(axis=1))[some])

    held = (abs(gains - (gaps[rows[a]] - gaps[rows[b]])) <= widths).all(axis=1)
    epsilon, rare = np.cbrt(U.max() ** 2 * log / before.stage)[:, 0], ~contends[now, c]
    t.at_most(held, some)
    t.at_most(((gaps[c] - C * np.maximum(w[now, c], epsilon)) * held * ~rare).max(), 0, ROUNDING)
    t.at_most(held & rare, U[c] > 0)
    t.reach("a row played only as a rare observer", (held & rare).any())
    t.reach("a row ruled out, and a link still open", (unsettled.any(1) & ~left.all(1)).any())
    t.reach("intervals that bound the gap played", (held & (C * w[now, c] < gaps.max())).any())

    delta, W, U, most = gaps[gaps > ROUNDING], W[gaps > ROUNDING], U[gaps > ROUNDING], U.max()
    for n in 2, LATE, 10**15:
        ln = math.log(n)
        T = 1 + (C * W / delta) ** 2 * ln + most**2 * (C / delta) ** 3 * ln
        bound = 2 * (r > 0).sum() * (1 + ln) + delta @ np.minimum(n, T + np.cbrt(U**2 * n * n * ln))
        t.equal(CBP().bound(n, game, law) / (found.unit * bound), 1, ROUNDING)


CONFIDENCE_BOUNDS = Claim(
    "algorithm-cbp",
    "7.3",
    """Beyond the thesis. Against an i.i.d. Nature in a game that is not hopeless, the gaps δ that
    `CBP` plays sum in expectation to at most 2M(1 + ln n) + Σ δ_c min(n, T_c). Gaps count in units
    of the widest gap within a column, and the strategy's docstring defines M and T_c. The bound is
    O(ln n) for each law in an easy game, and O((n² ln n)^(1/3)) in a hard one.""",
    [confidence_stages],
    unchecked="the chance that an interval misses, and the count of the stages",
)


@for_all(10)
def decoded_stages(t: Example) -> None:
    """On random games whose random signals determine the reward, or all payoffs, compiled
    `FromSignals` plays the mixes that its inner strategy plays when told them, and has its bound.
    It refuses the game once one signal can hide a difference."""
    rng = np.random.default_rng(t.integer(0, 2**32))
    payoffs = rng.integers(-1, 2, (3, 5))[:, rng.permutation([0, 1, 2, 3, 4, 4])]
    payoffs[0, :2] = -2, 3
    rewards, columns = payoffs + 2, np.unique(payoffs, axis=1, return_inverse=True)[1]
    for inner, labels in (TsallisINF(), rewards), (AdaHedge(), (columns + rewards[:, :1]) % 6):
        heads = rng.integers(3, size=(*payoffs.shape, 1)) / 2
        signals = np.dstack([np.eye(6)[labels] * heads, np.eye(6)[labels] * (1 - heads)])
        strategy, game, bare = FromSignals(inner), vg.Game(payoffs, signals), vg.Game(payoffs)
        history = compiled_play(t, strategy, game, 30)
        told = inner.start(setting := vg.Setting.of(bare, 30))
        for x, i, earned in zip(history.mixes, history.actions, history.payoffs, strict=True):
            vanishes(t, told.mix() - x)
            told.observe(i, earned[i] if labels is rewards else earned)
        t.equal(strategy.guarantee.bound(30, history.setting), inner.guarantee.bound(30, setting))
        t.reach("mixes that move far", np.ptp(history.mixes, axis=0).max() > 0.3)

        signals[0, 0] = (signals[0, 0] + signals[0, 1]) / 2
        hidden = vg.Setting.of(vg.Game(payoffs, signals))
        check_refusal(t, partial(strategy.start, hidden), "the signals do not determine")


DECODED_SIGNALS = Claim(
    "algorithm-decoded-signals",
    "7.3",
    """Beyond the thesis. If the row and its signal determine the reward, or all payoffs, a strategy
    that learns from those plays on signals as it would without them, and keeps its bound.""",
    [decoded_stages],
)
