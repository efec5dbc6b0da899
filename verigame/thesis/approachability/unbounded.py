"""The proofs for unbounded payoffs: Blackwell's limit, and Kolmogorov's strong law."""

from verigame.claims import proof
from verigame.symbolic import STAGES, Proof
from verigame.symbolic.library.limits import limit_of_multiple
from verigame.symbolic.library.processes import any_process
from verigame.thesis.approachability.b_sets import blackwell_step_near_target
from verigame.thesis.approachability.plays import projections, running_mean
from verigame.thesis.approachability.summable import (
    converges_almost_surely,
    from_means,
    means_converge,
    robbins_siegmund,
)


@proof
def summable_payoffs(p: Proof) -> None:
    """Let the draw ω pay U[h, ω], of any size, and let each stage meet Blackwell's condition. Let
    G[h] be the mean of ‖U[h, ω]‖² over the next draw. If Σ G_n/(n + 1)² converges almost surely,
    then the distance tends to 0 almost surely."""
    play, (D,) = any_process(p), p.sets("D")
    H, q = play.histories, play.law
    h, w = H.any("h"), H.draws.any()
    U, pi, n, after = p.real("U", H, H.draws, D), p.real("π", H, D), h.length, h.then(w)
    z = running_mean(p, "ρ̄", H, U, D.each(lambda d: 0))
    squares, _ = projections(p, H, z, pi)
    condition = p.given_at_most(q[h] @ (U[h] - pi[h]) @ (z[h] - pi[h]), 0)
    G = p.define("G", (q[h] @ (U[h] ** 2).sum(axis=1)).over(h))
    c = (G[h] / (n + 1) ** 2).over(h)
    converges_almost_surely(p, play, c)
    p.instance(U=0, π=0)

    Q = z[h].norm2()
    spare = 2 * condition + squares[h] + q[h] @ ((U[h] + z[h]) ** 2).sum(axis=1)
    here = {"T": n, "τ": 1, "x": q[h], "ρ": U[h], "z": z[h], "π": pi[h], "K": 2 * G[h] + 2 * Q}
    (step,) = p.use(blackwell_step_near_target, here, by=[n * condition, spare])
    closer = p.at_most(squares[after], (z[after] - pi[h]).norm2())
    # The mean itself may be large, so the potential X also holds its square.
    X = (squares[h] + 6 * Q / (n + 1)).over(h)
    with p.induction_on(h, Q, "≤", n * Q) as begun:
        p.at_most(z[after].norm2(), (n + 1) * z[after].norm2(), slack=n * z[after].norm2())
    spread = q[h] @ ((U[h] - z[h]) ** 2).sum(axis=1)
    slack = (step + n * squares[h]) / (n + 1) + (n + 1) * (q[h] @ closer.over(w))
    slack += (6 * n * spread + 4 * begun + 6 * G[h]) / ((n + 1) * (n + 2))
    bound = n * X[h] + 8 * G[h] / (n + 1)
    shrinks = p.at_most((n + 1) * play.next_mean(X)[h], bound, slack=slack)
    given = {"X": X, "c": c, "K": 8, "T": lambda n: n.value}
    limit = p.use(robbins_siegmund, given, l=lambda k: k, by=shrinks)
    p.conclude(*p.use(limit_of_multiple, X=squares, Y=X, c=1, by=limit))


@proof
def kolmogorov(p: Proof) -> None:
    """Kolmogorov's strong law, as the case of the set {0}. If the terms X have the variances v, and
    Σ v_n/n² converges, then the mean Z of the centred terms tends to 0 almost surely."""
    play, (D,) = any_process(p), p.sets("D")
    H, q, h, n = play.histories, play.law, play.histories.any("h"), STAGES.any("n")
    X = p.real("X", H, H.draws, D)
    U = (X[h] - q[h] @ X[h]).over(h)
    Z = running_mean(p, "Z", H, U, D.each(lambda d: 0))
    G = q[h] @ (U[h] ** 2).sum(axis=1)
    v = p.define("v", play.mean(G.over(h), n).over(n))
    r, m = means_converge(p, (v[n] / (n.value + 1) ** 2).over(n))
    p.instance(X=0, r=0)
    summable = from_means(p, play, (G / (h.length + 1) ** 2).over(h), r, m)
    limit = p.use(summable_payoffs, {"ρ̄": Z, **summable}, U=U, π=0)
    p.conclude(p.equal(play.limit(Z[h].norm2().over(h)), 1, by=limit))
