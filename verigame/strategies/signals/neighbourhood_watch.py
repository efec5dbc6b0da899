"""Regret of order n^(−1/2) against any Nature, in every easy game."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verigame.analysis.signals.comparisons import Comparisons, class_of, comparisons
from verigame.analysis.signals.regret import once
from verigame.compiler.kernels import compiled
from verigame.errors import InputError, require_positive
from verigame.guarantees.best_row import BestRowRegret
from verigame.learners.feedback import Signal
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy
from verigame.model.games import Game
from verigame.model.numbers import Floats
from verigame.numerics import add_scaled, dot, fill, normalise, softmax
from verigame.numerics.invariant_laws import invariant_law


@dataclass(frozen=True, eq=False)
class WatchPlan:
    """The tables and constants of one game, in the notation of `NeighbourhoodWatch`.

    `chains[k,a,b]` is P_k(a,b), and `laws[a,b]` is μ_ab. `forms[c,σ,k,a]` is Σ_b h_kab v_ab(c,σ).
    `floors[c]` is β_c, `variances[c]` is V_c, and `unit` is Δ.
    """

    chains: Floats
    laws: Floats
    forms: Floats
    floors: Floats
    variances: Floats
    unit: float

    @classmethod
    def of(cls, compared: Comparisons) -> WatchPlan:
        rows, routes, length = compared.rows, compared.routes, compared.length
        size, (actions, signals, _) = len(rows), compared.forms.shape
        laws, forms = np.zeros((size, size, actions)), np.zeros((actions, signals, size, size))
        laws[range(size), range(size), rows] = 1
        variances = np.zeros(actions)
        for l, (a, b) in enumerate(compared.links):
            form, law = compared.forms[..., l], laws[a, b]
            used = form.any(axis=1)
            # Half of the mass is on the rows that the form uses. The other half goes to a and b,
            # in the shares that make the law earn (ρ_a + ρ_b)/2.
            place = compared.places[l, used].mean()
            law[used] = 1 / (2 * used.sum())
            law[rows[[a, b]]] += place / 2, (1 - place) / 2
            laws[b, a] = law
            forms[..., a] += form[..., None] * routes[:, a, b]
            forms[..., b] -= form[..., None] * routes[:, b, a]
            variances[used] = np.maximum(variances[used], (form[used] ** 2).max(axis=1) / law[used])
        stays = 1 - routes.sum(axis=2, keepdims=True) / length
        chains, floors = routes / length + stays * np.eye(size), abs(forms).max(axis=(1, 2, 3))
        return cls(chains, laws, forms, floors, length**2 * variances, compared.unit)

    @property
    def entropy(self) -> float:
        return math.log(len(self.chains))

    @property
    def first_cost(self) -> float:
        """D_0. With one Pareto optimal row it is 1, which makes the rate 0."""
        return 2 * float(self.floors.sum()) * self.entropy or 1.0


@compiled
@dataclass(frozen=True)
class NeighbourhoodWatchState:
    """`estimates` sums the X_k, `cost[0]` is D, and `forced[0]` is Z − 1.

    `chain` is P, and `rates` is a copy of it that the search for an invariant law overwrites.
    """

    chains: Floats
    laws: Floats
    forms: Floats
    floors: Floats
    entropy: float
    cost: Floats
    forced: Floats
    estimates: Floats
    q: Floats
    p: Floats
    x: Floats
    chain: Floats
    rates: Floats

    def mix(self) -> Floats:
        rate, size, x = self.entropy / self.cost[0], len(self.q), self.x
        softmax(self.estimates, rate, self.q)
        for a in range(size):
            for b in range(size):
                self.chain[a, b] = self.rates[a, b] = dot(self.q, self.chains[:, a, b])
        invariant_law(self.rates, self.p)
        fill(x, 0)
        for a in range(size):
            for b in range(size):
                add_scaled(x, self.laws[a, b], self.p[a] * self.chain[a, b])
        self.forced[0] = 0
        for c in range(len(x)):
            lacking = max(rate * self.floors[c] - x[c], 0.0)
            x[c] += lacking
            self.forced[0] += lacking
        return normalise(x)

    def observe(self, action: int, signal: int) -> None:
        rate, square = self.entropy / self.cost[0], 0.0
        for k in range(len(self.q)):
            estimate = dot(self.forms[action, signal, k], self.p) / self.x[action]
            self.estimates[k] += estimate
            square += self.q[k] * estimate * estimate
        self.cost[0] += rate * square + self.forced[0]


@dataclass(frozen=True)
class NeighbourhoodWatch(Strategy[Signal]):
    """Regret O(n^(−1/2)) against the best row in any easy game, and 0 in a trivial one.

    Signals may be random and rows degenerate, and there is nothing to tune. Like the
    NeighbourhoodWatch2 of Lattimore and Szepesvári (2019), it plays the invariant law of a chain
    that moves between neighbours, and shares mass with the rows that lie between them. Unlike
    theirs, it has one set of weights and an adaptive rate, so its bound is proved below.
    A game is refused if its analysis takes over `time_limit` seconds.

    Notation. Payoffs count in units of Δ, the widest gap within a column. There are K Pareto
    optimal rows. For linked rows a and b, the form v_ab(c,σ) on the signals of the rows c between
    them has the mean ρ_b − ρ_a. Weights h ≥ 0 give ρ_k − ρ_a ≤ Σ_b h_kab (ρ_b − ρ_a), with
    Σ_b h_kab ≤ H. (See `Comparisons`.) The chain P_k moves from a to b with probability h_kab/H.
    μ_ab is a law that earns (ρ_a + ρ_b)/2 and weighs each row that v_ab uses, and μ_aa is row a.
    Let β_c = max |Σ_b h_kab v_ab(c,σ)|, B = Σ β_c, V_c = H² max v_ab(c,σ)²/μ_ab(c) and V = Σ V_c.

    A stage. The rate is η = ln K/D, where D starts at D_0 = 2B ln K.
    1. Let q_k ∝ exp(η Σ X_k), over the past stages. Let p be invariant for P = Σ q_k P_k.
    2. Let z = Σ p_a P(a,b) μ_ab. Play x = max(z, ηβ)/Z, where 1 ≤ Z ≤ 1 + ηB ≤ 3/2.
    3. On the row c and the signal σ, let X_k = Σ p_a h_kab v_ab(c,σ)/x_c.
    4. Add d = η Σ q_k X_k² + Z − 1 to D.

    Bound. On any sequence, the expected total regret is at most
    Δ(2√((3V + 2B) n ln K) + D_0 + 2M), where M = 1/2 + (9/4) max V_c/β_c. If Nature reacts to the
    draws, that bounds the expected regret against each row.

    Proof. Since p is invariant, z earns what p does, and E Σ q_k X_k = 0. By the choice of h,
    E X_k ≥ ρ_k − ρ(p), and x earns at most Z − 1 less than z. As |ηX_k| ≤ Z ≤ 3/2, where
    e^u ≤ 1 + u + u², exponential weights at a falling rate give, summed over the stages,
    Σ X_k ≤ ln K/η_n + Σ (⟨q,X⟩ + η⟨q,X²⟩). So the regret is at most 2 E D_n − D_0. By
    Cauchy-Schwarz, x_c² ⟨q,X²⟩ ≤ H² Σ p_a P(a,b) v_ab(c,σ)² ≤ V_c z_c ≤ (3/2) V_c x_c. Hence
    E d ≤ η(3V/2 + B), and d ≤ M since x_c ≥ 2ηβ_c/3. A stage adds 2d ln K/η + d² to D², so
    (E D_n)² ≤ D_0² + (3V + 2B) n ln K + M E D_n, and E D_n ≤ M + D_0 + √((3V + 2B) n ln K).

    >>> apples = vg.load("apple-tasting").game
    >>> print(NeighbourhoodWatch().plan(apples).floors)
    [0. 1.]
    >>> print(f"{NeighbourhoodWatch().guarantee.bound(10**4, vg.Setting.of(apples)):.0f}")
    482
    """

    time_limit: float | None = 60

    def __post_init__(self) -> None:
        require_positive(time_limit=self.time_limit)

    def plan(self, game: Game) -> WatchPlan:
        def make() -> WatchPlan:
            if (kind := class_of(game, self.time_limit)).name in ("hard", "hopeless"):
                raise InputError(f"the game is {kind}; NeighbourhoodWatch needs an easy one")
            return WatchPlan.of(comparisons(game, self.time_limit))

        return once(game, "watch", make)

    def state(self, setting: Setting) -> NeighbourhoodWatchState:
        if setting.exact:
            raise InputError("exponential weights are irrational; use floats")
        plan = self.plan(setting.known_game())
        size = len(plan.chains)
        return NeighbourhoodWatchState(
            chains=plan.chains,
            laws=plan.laws,
            forms=plan.forms,
            floors=plan.floors,
            entropy=plan.entropy,
            cost=np.full(1, plan.first_cost),
            forced=np.zeros(1),
            estimates=np.zeros(size),
            q=np.zeros(size),
            p=np.zeros(size),
            x=np.zeros(setting.actions),
            chain=np.zeros((size, size)),
            rates=np.zeros((size, size)),
        )

    @property
    def guarantee(self) -> BestRowRegret:
        return BestRowRegret(self._bound, total=True)

    def _bound(self, n: int, setting: Setting) -> float:
        plan = self.plan(setting.known_game())
        if not (used := plan.floors > 0).any():
            return 0
        step = 1 / 2 + 9 / 4 * (plan.variances[used] / plan.floors[used]).max()
        growth = (3 * plan.variances.sum() + 2 * plan.floors.sum()) * plan.entropy
        return float(plan.unit * (2 * math.sqrt(growth * n) + plan.first_cost + 2 * step))
