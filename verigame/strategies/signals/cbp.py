"""CBP: confidence bounds for partial monitoring, against a Nature that draws i.i.d."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from verigame.analysis.signals.comparisons import Comparisons, comparisons
from verigame.analysis.signals.regret import once
from verigame.compiler.kernels import compiled
from verigame.errors import InputError, require_positive, whole
from verigame.guarantees.conditions import delayed
from verigame.guarantees.guarantee import DataBound, Guarantee
from verigame.guarantees.history import History
from verigame.guarantees.signals import columns
from verigame.learners.feedback import Signal
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.model.laws import Law
from verigame.model.numbers import Entries, Floats, Integers
from verigame.numerics import Array, add_scaled, fill


@dataclass(frozen=True, eq=False)
class CBPPlan:
    """The tables of one game, in the notation of `CBP`.

    The form of link l is `offsets[l]` + Σ_c `forms[c,σ,l]`, where row c adds from 0 to
    r_lc = `ranges[l,c]`. `ties[l,c]` says whether row c lies between the ends of the link.
    """

    compared: Comparisons
    offsets: Floats
    forms: Floats
    ranges: Floats
    ties: Array

    @classmethod
    def of(cls, game: Game, compared: Comparisons) -> CBPPlan:
        sent = np.expand_dims(game.signal_laws.exact.astype(bool).any(axis=1), 2)
        lows = compared.forms.min(axis=1, keepdims=True, where=sent, initial=np.inf)
        forms = (compared.forms - lows) * sent
        ranges, ties = forms.max(axis=1).T.copy(), ~np.isnan(compared.places)
        return cls(compared, lows.sum(axis=(0, 1)), forms, ranges, ties)

    @property
    def widths(self) -> Floats:
        """W_c for each row c."""
        return np.asarray(self.ranges.max(axis=0, initial=0))

    def bound(self, n: Array, gaps: Floats) -> Floats:
        """The bound on the total after n stages, with the rows' `gaps` along the last axis."""
        observes, widths, unit = self.ranges > 0, self.widths, self.compared.unit
        factor = 2 * (self.compared.length + 1) * observes.sum(axis=1).max(initial=0)
        outside = np.where((observes & ~self.ties).any(axis=0), widths, 0)
        stages, log = np.expand_dims(n, -1), np.expand_dims(np.log(n), -1)
        # A smaller gap than this would be played at every stage, so flooring it changes nothing.
        ratio = factor / np.maximum(gaps / (unit or 1), 1e-50)
        plays = 1 + log * ((widths * ratio) ** 2 + outside.max() ** 2 * ratio**3)
        plays += np.cbrt((outside * stages) ** 2 * log)
        misses = 2 * observes.sum() * (1 + np.log(n))
        return np.asarray(np.vecdot(gaps, np.minimum(plays, stages)) + unit * misses)


@compiled
@dataclass(frozen=True)
class CBPState:
    """`sums[c,l]` adds up the forms that row c has seen, and `verdicts[l]` is the sign of link l.

    A verdict is 0 while the interval holds 0. `radii[c]` is √(ln t/N_c), or 0 before any play.
    """

    rows: Integers
    links: Integers
    offsets: Floats
    forms: Floats
    ranges: Floats
    ties: Array
    widths: Floats
    stage: Floats
    plays: Floats
    sums: Floats
    radii: Floats
    verdicts: Integers
    plausible: Integers
    candidate: Integers
    x: Floats

    def mix(self) -> Floats:
        log = math.log(self.stage[0])
        self._compare(log)
        self._nominate(log)
        best, widest = self.rows[0], -1.0
        for c in range(len(self.x)):
            width = self.widths[c] * self.radii[c]
            if self.plays[c] == 0 and self.widths[c] > 0:
                width = math.inf
            if self.candidate[c] and width > widest:
                best, widest = c, width
        fill(self.x, 0)[best] = 1
        return self.x

    def _compare(self, log: float) -> None:
        for c in range(len(self.x)):
            self.radii[c] = math.sqrt(log / self.plays[c]) if self.plays[c] else 0.0
        fill(self.plausible, 1)
        for l in range(len(self.links)):
            gain, width = self.offsets[l], 0.0
            for c in range(len(self.x)):
                if self.ranges[l, c] > 0:
                    gain += self.sums[c, l] / max(self.plays[c], 1.0)
                    width += self.ranges[l, c] * self.radii[c] if self.plays[c] else math.inf
            self.verdicts[l] = int(gain > width) - int(gain < -width)
            if self.verdicts[l]:
                self.plausible[self.links[l, int(gain < 0)]] = 0

    def _nominate(self, log: float) -> None:
        fill(self.candidate, 0)
        for a in range(len(self.rows)):
            self.candidate[self.rows[a]] = self.plausible[a]
        for l in range(len(self.links)):
            matters = self.plausible[self.links[l, 0]] or self.plausible[self.links[l, 1]]
            if matters and not self.verdicts[l]:
                for c in range(len(self.x)):
                    rare = self.plays[c] ** 3 <= (self.widths[c] * self.stage[0]) ** 2 * log
                    if self.ties[l, c] or (rare and self.ranges[l, c] > 0):
                        self.candidate[c] = 1

    def observe(self, action: int, signal: int) -> None:
        if len(self.links):
            add_scaled(self.sums[action], self.forms[action, signal], 1.0)
        self.plays[action] += 1
        self.stage[0] += 1


@dataclass(frozen=True)
class CBP(Strategy[Signal]):
    """Play the least known of the rows that may be best, or that would tell which is.

    This is the CBP of Bartók, Zolghadr and Szepesvári (2012), for a Nature that draws i.i.d. from
    an unknown law y, in any game that is not hopeless. Signals may be random. The original rules
    out rows by a linear program. Here a row is ruled out once one link shows it to be worse. Their
    proof does not cover that, so one is given below. A game is refused if its analysis takes over
    `time_limit` seconds.

    Notation. Payoffs count in units of Δ, the widest gap within a column. For a link l = (a, b),
    the form v_l(c,σ) has the mean ρ_b − ρ_a, and H is such that a row that is δ below the best is
    δ/H below some row that it is linked to. (See `Comparisons`.) Row c observes l if v_l(c,·) has
    a range r_lc > 0. Let W_c = max_l r_lc. A link has at most m observers, and all links have M in
    all. U_c is W_c if c observes a link without lying between its ends, and else 0. U = max U_c.

    Stage t. Row c has been played N_c times, and its width is W_c √(ln t/N_c).
    1. Estimate ρ_b − ρ_a on each link by the means of v_l, to within Σ_c r_lc √(ln t/N_c).
       The link is open if this interval holds 0, and otherwise it rules out one of its ends.
    2. The candidates are the Pareto optimal rows that are left and, on the open links of those,
       the rows between the ends, and the observers with N_c³ ≤ W_c² t² ln t.
    3. Play the widest candidate. If there is none, some interval is wrong: play any row.

    Bound. Let row c be δ_c below the best against y, and C = 2(H + 1)m. In n stages the expected
    sum of the gaps played is at most 2M(1 + ln n) + Σ_c δ_c min(n, T_c), where
    T_c = 1 + (C W_c/δ_c)² ln n + U²(C/δ_c)³ ln n + (U_c² n² ln n)^(1/3). In an easy game U = 0,
    so that is O(ln n) for each y, and O(√(n ln n)) for all. In a hard one it is O((n² ln n)^(1/3)).

    Proof. By Hoeffding's inequality and a union over N_c, some interval misses at stage t with
    probability at most 2M/t. Suppose that none does, and let the row c that is played have the
    width w. An observer of an open link of step 2 is a candidate, or else has a width of at most
    ε = (U² ln t/t)^(1/3). So on those links |ρ_b − ρ_a| ≤ 2m max(w, ε). A row that is left loses
    on none of its other links, so its gap is at most H times that. Hence δ_c ≤ C max(w, ε), unless
    c is a candidate only for its few plays. T_c counts the first play and these three cases.

    >>> apples = vg.load("apple-tasting").game
    >>> run = vg.simulate(apples, CBP(), vg.Iid([0, 1]), stages=1000)
    >>> round(1000 * run.external_regret[0, -1]), round(CBP().bound(1000, apples, [0, 1]))
    (28, 459)
    """

    time_limit: float | None = 60

    def __post_init__(self) -> None:
        require_positive(time_limit=self.time_limit)

    def plan(self, game: Game) -> CBPPlan:
        return once(game, "cbp", lambda: CBPPlan.of(game, comparisons(game, self.time_limit)))

    def state(self, setting: Setting) -> CBPState:
        if setting.exact:
            raise InputError("confidence bounds are irrational; use floats")
        plan, actions = self.plan(setting.known_game()), setting.actions
        rows, links = plan.compared.rows, plan.compared.links
        return CBPState(
            rows=rows,
            links=links,
            offsets=plan.offsets,
            forms=plan.forms,
            ranges=plan.ranges,
            ties=plan.ties,
            widths=plan.widths,
            stage=np.ones(1),
            plays=np.zeros(actions),
            sums=np.zeros((actions, len(links))),
            radii=np.zeros(actions),
            verdicts=np.zeros(len(links), np.int64),
            plausible=np.zeros(len(rows), np.int64),
            candidate=np.zeros(actions, np.int64),
            x=np.zeros(actions),
        )

    def bound(self, n: int, game: Game, law: Entries) -> float:
        """The bound on the expected total regret in n stages against `Iid(law)`."""
        game.flag(law)  # Refuses a law of the wrong length.
        gaps = _gaps(game, Law(law).floats)
        return float(self.plan(game).bound(np.array(float(whole(n, "n"))), gaps))

    @property
    def guarantee(self) -> RegretWithinIntervals:
        return RegretWithinIntervals(DataBound(self._bounds), strategy=self, total=True)

    def _bounds(self, history: History) -> Floats:
        game = history.setting.known_game()
        return self.plan(game).bound(history.stages, _gaps(game, _laws(history)))


@dataclass(frozen=True, kw_only=True)
class RegretWithinIntervals(Guarantee[Signal]):
    """The part of the proof of `CBP` that holds on every path, for a `check` that fixes sequences.

    After n stages let y be Nature's empirical law. If every interval so far has held its true value
    under y, the gaps played sum to at most `CBP.bound`. Otherwise the sequence is not typical of
    i.i.d. draws, and the measure is 0.
    """

    strategy: CBP = field()
    name = "pseudo-regret within the confidence intervals"
    in_expectation = False

    def measure(self, history: History) -> Array:
        game, laws = history.setting.known_game(), _laws(history)
        plan, played = self.strategy.plan(game), history.indicators(history.actions, game.actions)
        plays, log = delayed(played).cumsum(axis=0), np.log(np.arange(1, len(history) + 1))
        inverse, held = 1 / np.maximum(plays, 1), np.ones(len(laws), bool)
        radii, gaps = np.sqrt(log[:, None] * inverse), _gaps(game, laws)
        for l, (a, b) in enumerate(plan.compared.rows[plan.compared.links]):
            sums = delayed(played * plan.forms[history.actions, history.signals, l][:, None])
            gain = plan.offsets[l] + np.vecdot(sums.cumsum(axis=0), inverse)
            width = np.where((plays == 0) @ plan.ranges[l] > 0, np.inf, radii @ plan.ranges[l])
            true = (gaps[:, a] - gaps[:, b]) / plan.compared.unit
            held &= history.at(np.maximum.accumulate(gain - width)) <= true
            held &= history.at(np.minimum.accumulate(gain + width)) >= true
        return np.asarray(held * np.vecdot(history.mean(played), gaps))


def _laws(history: History) -> Floats:
    """Nature's empirical law at each stage that is judged."""
    outcomes = history.setting.known_game().outcomes
    return np.asarray(history.mean(history.indicators(columns(history), outcomes)))


def _gaps(game: Game, laws: Floats) -> Floats:
    """How far each row is below the best, against each of the `laws`."""
    earned = laws @ game.gaps.T
    return np.asarray(earned.max(axis=-1, keepdims=True) - earned)
