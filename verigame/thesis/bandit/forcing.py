"""Theorems on forced exploration (question 8).

Γ_L(n) is 1 if n is a date of arm L, and F_L[n] counts its dates below n. The theorems ask less
than the lab does: that A, the better arm, has infinitely many dates, and that B's have density 0.
"""

from collections.abc import Callable

from verigame.claims import proof
from verigame.symbolic import (
    BITS,
    STAGES,
    Fact,
    Index,
    Lemma,
    Proof,
    Term,
    indicator,
    quotient,
)
from verigame.symbolic.events import event
from verigame.symbolic.library.foundations import (
    archimedes,
    limit_from_windows,
    windows_from_limit,
)
from verigame.symbolic.library.functions import maximum_at_most
from verigame.symbolic.library.limits import limit_of_sum
from verigame.symbolic.library.processes import stages
from verigame.symbolic.library.tails import maximal
from verigame.thesis.approachability.doob import increasing
from verigame.thesis.bandit.convergence import (
    maximal_until,
    potential,
    potential_falls,
    potential_is_high,
)
from verigame.thesis.bandit.gains import below_mean_step, estimate_converges, short_steps
from verigame.thesis.bandit.process import A, Arms, B, H


class _Forcing:
    """Play that pulls A on A's dates, B on B's, and else A unless its estimate is the smaller."""

    def __init__(self, p: Proof) -> None:
        self._p, self.arms, self.h = p, (arms := Arms(p)), (h := H.any())
        self._dates = [p.choice(f"Γ_{name}", BITS, STAGES) for name in "AB"]
        self.on_a, self.on_b = (dates(h.stage).value for dates in self._dates)
        for on in self.on_a, self.on_b:
            p.at_most(on, 1, slack=(1 - on) ** 2)
        self.leads = indicator(arms.estimates[h, B], arms.estimates[h, A])
        free = (1 - self.on_a) * (1 - self.on_b)
        self.x = x = p.define("p", self.on_a + free * self.leads)
        p.at_most(0, x, slack=self.on_a + free**2 * self.leads)
        p.at_most(x, 1, slack=(1 - self.on_a) ** 2 * self.on_b + free**2 * (1 - self.leads) ** 2)
        self.play = arms.play(x.over(h))

    def count(self, name: str) -> Term:
        """F_A or F_B."""
        p, dates, n = self._p, self._dates["AB".index(name)], STAGES.any("n")
        F = p.recursion(f"F_{name}", STAGES, 0, lambda F, n: F + dates(n).value)
        with p.induction_on(n, 0, "≤", F[n]):
            pass
        return F

    def given_endless(self) -> tuple[Term, Callable[..., Index], Term]:
        """The hypothesis that A has k dates below the stage K(k), for each k."""
        F, K, k = self.count("A"), self._p.choice("K", STAGES, STAGES), STAGES.any("k")
        self._p.instance(Γ_A=lambda _: BITS.yes, F_A=lambda n: n.value, K=lambda k: k)
        return F, K, self._p.given_at_most(k.value, F[K(k)]).over(k)

    def given_rare(self) -> tuple[Term, Term, Term]:
        """The hypothesis that B has at most (n + C_k)/(k + 1) dates below n, for each k."""
        F, C = self.count("B"), self._p.nonnegative("C", STAGES)
        k, n = STAGES.any("k"), STAGES.any("n")
        self._p.instance(Γ_B=lambda _: BITS.no)
        return F, C, self._p.given_at_most(F[n], (n.value + C[k]) / (k.value + 1)).over(k, n)

    def given_apart(self) -> Fact:
        return self._p.given_at_most(self.arms.b, self.arms.a, strict=True)


@Lemma
def excess_stays(p: Proof) -> None:
    """Let D lose g in {0, 1}, and gain 1 with the chance y. Then the mean of D⁺ does not rise,
    unless y > 0, g = 0 and D > −1."""
    D, y, g = p.real("D"), p.nonnegative("y"), p.nonnegative("g")
    rest, off = p.given_at_most(y, 1), p.given_at_most(g, 1)
    safe = p.given_at_most(y * (1 - g) * (D + 1).plus, 0)
    chord, spare = off * (D + 1).plus + g * D.plus, off * (-D - 1).plus + g * (-D).plus
    (up,) = p.use(maximum_at_most, a=D + 1 - g, b=0, c=chord, by=spare)
    (down,) = p.use(maximum_at_most, a=D - g, b=0, c=D.plus, by=(-D).plus)
    mean = y * (D + 1 - g).plus + (1 - y) * (D - g).plus
    p.conclude(p.at_most(mean, D.plus, slack=y * up + rest * down + safe + y * off * D.plus))


@proof
def worse_arm_is_rare(p: Proof) -> None:
    """With probability 1, N_B is at most the number of B's dates plus n_0, which is 1 more than the
    last stage so far with θ̂_A < θ̂_B."""
    f, n = _Forcing(p), STAGES.any("n")
    F, N, h, play, estimates = f.count("B"), f.arms.pulls, f.h, f.play, f.arms.estimates

    def later(settled: Term, g: Index, _: Index) -> Term:
        leads = f.leads.subs(h, g)
        return leads * settled + (1 - leads) * (g.length + 1)

    settled, total = p.recursion("n_0", H, 0, later), f.arms.pulls_add_up()[h]
    D = N[h, B] - F[h.stage] - settled[h]
    Z = D.plus.over(h)

    def ordered(_: Fact) -> Fact:
        (stays,) = p.use(excess_stays, D=D, y=1 - f.x, g=f.on_b, by=f.x)
        return p.at_most(play.next_mean(Z)[h], Z[h], slack=stays)

    def misordered(_: Fact) -> Fact:
        room = p.at_most(N[h, B], F[h.stage.next] + h.length, N[h, A] - total + F[h.stage] + f.on_b)
        p.at_most(N[h, B], F[h.stage.next] + h.length + 1, slack=room + 1)
        return p.at_most(play.next_mean(Z)[h], Z[h], slack=Z[h])

    p.split(estimates[h, B], estimates[h, A], ordered, misordered)
    (mean,) = p.use(stages, V=Z, b=0, a=1)
    p.conclude(p.equal(play.mean(Z, n), 0, by=[mean[n], play.mean(Z, n)]))


@Lemma
def better_arm_is_learnt(p: Proof) -> None:
    """If A has infinitely many dates, then θ̂_A → θ_A almost surely."""
    f, k = _Forcing(p), STAGES.any("k")
    (F, K, reached), N, h, play = f.given_endless(), f.arms.pulls.T[A], f.h, f.play
    # A is pulled on each of its dates, so N_A falls short of F_A with chance 0.
    D, small, start = F[h.stage] - N[h], 1 / (k.value + 1), K(k.next)
    X, Z = (1 / (1 + N[h]) - 1 / (1 + h.length)).over(h), D.plus.over(h)
    (stays,) = p.use(excess_stays, D=D, y=1 - f.x, g=1 - f.on_a)
    p.at_most(play.next_mean(Z)[h], Z[h], slack=stays)
    goal, (grown,) = (event(X, small, start)[h], Z[h]), p.use(increasing, u=F, m=start)

    def plain(_: Fact) -> Fact:
        return p.at_most(*goal)

    def few(gap: Fact) -> Fact:
        short = (gap + 1 / (1 + h.length)) * (1 + N[h]) / small
        return p.at_most(*goal, slack=short + grown[h.stage] + reached[k.next] + (-D).plus)

    p.split(start.value, h.length, lambda _: p.split(small, X[h], few, plain), plain)
    (never,), last = p.use(maximal, Z=Z, X=X, c=1, η=small, N=start), STAGES.any("M")
    p.at_most(play.reaches(X, small, start, last), small, slack=never[last] + small)
    grows = p.use(limit_from_windows, X=X, N=lambda j: K(j.next))
    p.conclude(*p.use(estimate_converges, U=lambda _, coin: coin, L=A, by=grows))


def _misleads(f: _Forcing, L: Term) -> Term:
    """1 if θ̂_A < θ̂_B although N_B > L, and else 0."""
    early = indicator(1 / (1 + L), 1 / (1 + f.arms.pulls[f.h, B]))
    return (1 - early) * (1 - f.leads)


@Lemma
def rarely_misled(p: Proof) -> None:
    """Let θ_A > θ_B, and let A have infinitely many dates. If L is large, then after some stage the
    chance that ever θ̂_A < θ̂_B although N_B > L is at most δ."""
    f, L, delta = _Forcing(p), p.positive("L"), p.positive("δ")
    f.given_endless()
    arms, h, play, epsilon = f.arms, f.h, f.play, f.given_apart() / 2
    large = p.given_at_most(16, L * delta * epsilon**2)
    p.instance(θ_A=1, θ_B=0, L=64, δ=1)
    N, M = arms.pulls.T[B], (arms.wins - arms.theta * arms.pulls).T[B]
    Y, Z = abs(arms.estimates.T[A] - arms.a), 4 * potential(M, N + L) / epsilon**2
    learnt = p.use(windows_from_limit, X=Y, η=epsilon, δ=delta / 4, by=p.use(better_arm_is_learnt))
    K, last = learnt.element("N"), STAGES.any("M")
    steps = BITS.each(lambda X: X.value - arms.b)
    p.at_most(arms.rewards[B] @ steps**2, 1, slack=arms.b**2 + arms.b_loses)
    (falls,) = p.use(potential_falls, w=arms.rewards[B], Y=steps, M=M[h], V=N[h] + L, d=1)
    bad, begun = event(Y, epsilon, K)[h], indicator(K.value, h.length)
    slack = 4 * (1 - bad) ** 2 * (1 - f.x) * falls / epsilon**2
    p.at_most(0, (1 - bad) * (Z - play.next_mean(Z))[h], slack=slack)

    (high,) = p.use(potential_is_high, M=M[h], V=N[h], L=L, ε=epsilon)
    X = _misleads(f, L).over(h)
    goal, error = (event(X, 1, K)[h], bad + Z[h]), arms.estimates[h, A] - arms.a

    def plain(_: Fact) -> Fact:
        return p.at_most(*goal, slack=Z[h])

    def many(gap: Fact) -> Fact:
        p.at_most(0, N[h], strict=True, slack=gap * (1 + L) * (1 + N[h]) + L)
        return p.split(arms.estimates[h, B], arms.estimates[h, A], plain, misordered)

    def misordered(order: Fact) -> Fact:
        def close(gap: Fact) -> Fact:
            ratio = quotient(M[h], N[h])
            p.at_most(epsilon, abs(ratio), slack=order + gap + 2 * (error.plus + (-ratio).plus))
            return p.at_most(*goal, slack=high + (1 - begun) ** 2)

        return p.split(epsilon, Y[h], plain, close)

    p.split(1 / (1 + L), 1 / (1 + N[h]), plain, many)
    (chance,) = p.use(maximal_until, X=X, Y=Y, Z=Z, η=1, θ=epsilon, N=K, K=K)
    slack = chance[last] + 2 * learnt[0][last] + large / (2 * L * epsilon**2)
    p.conclude(p.at_most(play.reaches(X, 1, K, last), delta, slack=slack))


@Lemma
def worse_arm_fades(p: Proof) -> None:
    """If θ_A > θ_B, A has infinitely many dates, and B's have density 0, then N_B/n tends to 0
    almost surely."""
    f, k, last = _Forcing(p), STAGES.any("k"), STAGES.any("M")
    f.given_endless()
    (F, C, rare), h, play, gap = f.given_rare(), f.h, f.play, f.given_apart()
    N, n, small, total = f.arms.pulls.T[B], h.length, 1 / (k.value + 1), f.arms.pulls_add_up()[h]
    large = p.use(archimedes, x=128 / (small * gap**2))
    L = large.element("N").value + 1
    p.at_most(16, L * (small / 2) * (gap / 2) ** 2, slack=(large[0] + 1) * small * gap**2 / 8)
    misled = p.use(rarely_misled, N=f.arms.pulls, L=L, δ=small / 2)
    K, Y = misled.element("N"), _misleads(f, L)

    # Until the estimates mislead, D cannot rise above 0.
    D = N[h] - F[h.stage] - K.value - L - 1
    Z, bad = D.plus.over(h), event(Y.over(h), 1, K)[h]
    step = 0, (1 - bad) * (Z - play.next_mean(Z))[h]

    def safe(_: Fact) -> Fact:
        (stays,) = p.use(excess_stays, D=D, y=1 - f.x, g=f.on_b, by=f.x)
        return p.at_most(*step, slack=(1 - bad) ** 2 * stays)

    def soon(before: Fact) -> Fact:
        return safe(p.at_most(D + 1, 0, before - total + f.arms.pulls[h, A] + F[h.stage] + L))

    def few(before: Fact) -> Fact:
        return safe(p.at_most(D + 1, 0, before * (1 + L) * (1 + N[h]) + F[h.stage] + K.value))

    def many(_: Fact) -> Fact:
        estimates = f.arms.estimates[h]
        return p.split(estimates[B], estimates[A], safe, lambda _: p.at_most(*step))

    p.split(K.value, n, lambda _: p.split(1 / (1 + L), 1 / (1 + N[h]), few, many), soon)

    finer = p.use(archimedes, x=2 / small)
    j = finer.element("N")
    debt = C[j] + K.value + L + 2
    late = p.use(archimedes, x=2 * debt / small)
    start, X = late.element("N"), quotient(N[h], n).over(h)
    goal = event(X, small, start)[h], bad + Z[h]

    def plain(_: Fact) -> Fact:
        return p.at_most(*goal, slack=bad + Z[h])

    def after(since: Fact) -> Fact:
        p.at_most(0, n, strict=True, slack=since + late[0] + 2 * debt / small)
        rounding = (n * small * (finer[0] + 1) / 2 + C[j] * j.value) / (j.value + 1)
        rest = rare[j, h.stage] + rounding + (since + late[0]) * small / 2 + (-D).plus + bad
        return p.split(small, X[h], lambda far: p.at_most(*goal, slack=n * far + rest), plain)

    p.split(start.value, n, after, plain)
    (chance,) = p.use(maximal_until, X=X, Y=Y.over(h), Z=Z, η=small, θ=1, N=start, K=K)
    p.at_most(play.reaches(X, small, start, last), small, slack=chance[last] + 2 * misled[0][last])
    p.conclude(*p.use(limit_from_windows, X=X, N=lambda i: start.subs(k, i)))


@proof
def forcing_earns_the_best(p: Proof) -> None:
    """If θ_A > θ_B, A has infinitely many dates, and B's have density 0, then G_n → θ_A almost
    surely."""
    f = _Forcing(p)
    f.given_endless()
    f.given_rare()
    arms, h, gap, n = f.arms, f.h, f.given_apart(), f.h.length
    ratio, share = quotient(arms.martingale[h], n), quotient(arms.pulls[h, B], n)
    error, noise = arms.gain[h] - arms.a, abs(ratio) + indicator(n, 0)
    total, goal = arms.pulls_add_up()[h], (abs(error), noise + share)
    short_steps(p, arms)
    limits = p.use(below_mean_step, X=noise.over(h)), p.use(worse_arm_fades)

    def at_start(none: Fact) -> Fact:
        p.rewrite(p.equal(n, 0, by=[none, n]))
        return p.at_most(*goal, slack=arms.a_loses)

    def later(_: Fact) -> Fact:
        drift, spare = arms.a * total / n, (arms.a_loses + arms.b) * share
        return p.split(
            error,
            0,
            lambda _: p.at_most(*goal, slack=2 * ratio.plus + spare + drift),
            lambda _: p.at_most(*goal, slack=2 * (-ratio).plus + (1 + gap) * share - drift),
        )

    near = p.split(n, 0, at_start, later)
    values = {"X": abs(error).over(h), "Y": noise.over(h), "Z": share.over(h), "c": 1}
    p.conclude(*p.use(limit_of_sum, values, by=[limits, near]))
