"""From external to internal and swap regret, over all stages: the proofs of section 4.3.

A learner is given by its mix after each history, so the theorems hold for every learner.
"""

from verigame.claims import proof
from verigame.symbolic import (
    Fact,
    Histories,
    Index,
    IndexSet,
    Lemma,
    Process,
    Proof,
    Term,
    pair,
    quotient,
)
from verigame.symbolic.library.foundations import below_maximum, maximum_attained, on_the_diagonal
from verigame.symbolic.library.functions import below_positive_part
from verigame.symbolic.library.laws import invariant_law, jensen_for_squares
from verigame.symbolic.library.limits import limit_by_comparison, limit_of_sum, strong_law
from verigame.symbolic.library.processes import any_process
from verigame.thesis.regret.matching_rates import internal_sums, zero_matrix


def _per_stage(total: Term, h: Index) -> Term:
    """The process of the means, from the sum at the history h."""
    return quotient(total, h.length).over(h)


@Lemma
def same_drift(p: Proof) -> None:
    """Let the sums X and Y start at 0, and have steps of the same conditional mean, and of at most
    B in size. If limsup Y_n/n ≤ 0 almost surely, then limsup X_n/n ≤ 0 too."""
    H = (play := any_process(p)).histories
    X, Y, B, h, w = p.real("X", H), p.real("Y", H), p.real("B"), H.any(), H.draws.any()
    x, y = X[h.then(w)] - X[h], Y[h.then(w)] - Y[h]
    start = p.given_equal(X[H.first], 0), p.given_equal(Y[H.first], 0)
    fair = p.given_equal(play.law[h] @ x.over(w), play.law[h] @ y.over(w))
    room = p.given_at_most(x**2, B**2) + p.given_at_most(y**2, B**2)
    known = p.given_equal(play.limit(_per_stage(Y[h], h)), 1)

    variance = play.law[h] @ (2 * room + (x + y) ** 2).over(w)
    noise = p.use(strong_law, S=X - Y, K=4 * B**2, by=[start, fair, variance])
    mean, other = _per_stage(X[h], h), _per_stage(Y[h], h)
    gap = abs(_per_stage((X - Y)[h], h))
    parts = [p.use(below_positive_part, u=u[h]) for u in (other, gap)]
    p.conclude(*p.use(limit_of_sum, X=mean, Y=other, Z=gap, c=1, by=[known, noise, parts]))


@Lemma
def gains_are_bounded(p: Proof) -> None:
    """If |U| ≤ B, the payoffs of two laws differ by at most 2B."""
    (I,) = p.sets("I")
    x, y, U, B = p.law("x", I), p.law("y", I), p.real("U", I), p.real("B")
    room = p.given_at_most(U**2, B**2)
    means = [p.use(jensen_for_squares, x=law, u=U)[0] + law @ room for law in (x, y)]
    slack = 2 * means[0] + 2 * means[1] + (x @ U + y @ U) ** 2
    p.conclude(p.at_most((x @ U - y @ U) ** 2, 4 * B**2, slack=slack))


def _experts(I: IndexSet, x: Term) -> Term:
    """For each i and k the law x^{i→k}, which moves the weight of i to k."""
    return I.each(lambda i: I.each(lambda k: x + x[i] * (I.identity[k] - I.identity[i])))


def _mixture(I: IndexSet, theta: Term, values: Term) -> Term:
    return I.sum(lambda i: I.sum(lambda k: theta[pair(i, k)] * values[i, k]))


@proof
def experts_have_a_fixed_point(p: Proof) -> None:
    """Whatever the weights Θ on the experts i→k, some law p is ΣΘ^{i→k} p^{i→k}."""
    (I,) = p.sets("I")
    theta = p.law("Θ", I * I)
    balanced = p.use(invariant_law, A=lambda i, k: theta[pair(i, k)])
    x = p.witness("p", balanced.term("x"))
    p.conclude(p.at_most(0, x, by=balanced), p.equal(x.sum(), 1, by=balanced))
    p.conclude(p.equal(x, _mixture(I, theta, _experts(I, x)), by=balanced))


def _play_of_experts(p: Proof) -> tuple[Histories, IndexSet, Term, Term, Term, Term, Fact]:
    """Each stage draws an expert and an action. V is the experts' payoff, and p the fixed point."""
    (I,) = p.sets("I")
    H = Histories(I * I * I)
    theta, x, U, h = p.law("Θ", H, I * I), p.law("p", H, I), p.real("U", H, I), H.any()
    experts = p.define("p→", _experts(I, x[h])).over(h)
    V = p.define("V", experts[h] @ U[h]).over(h)
    fixed = p.given_equal(x[h], _mixture(I, theta[h], experts[h]))
    earns = p.equal(x[h] @ U[h], _mixture(I, theta[h], V[h]), using=fixed @ U[h])
    return H, I, theta, x, U, V, earns


@proof
def experts_regret_is_internal(p: Proof) -> None:
    """If p = ΣΘ^{i→k} p^{i→k} at each stage, then after every history the external regret r of Θ is
    the internal regret R of p, both on mixed payoffs."""
    H, I, theta, x, U, V, earns = _play_of_experts(p)
    h = H.any()
    r = p.recursion("r", H, zero_matrix(I), lambda r, h, _: r + V[h] - _mixture(I, theta[h], V[h]))
    R = internal_sums(p, H, I, U, lambda h, _: x[h])
    with p.induction_on(h, R[h], "=", r[h], by=earns) as same:
        pass
    p.conclude(same)


@Lemma
def experts_are_laws(p: Proof) -> None:
    """Moving the weight of i to k leaves no weight negative."""
    (I,) = p.sets("I")
    x, i, k, l = p.law("x", I), I.any("i"), I.any("k"), I.any("l")
    delta = I.identity
    moved = p.use(on_the_diagonal, u=x)
    slack = x[l] * (1 - delta[i, l]) ** 2 + x[i] * delta[k, l]
    p.conclude(p.at_most(0, _experts(I, x)[i, k, l], slack=slack, by=moved))


@proof
def experts_give_internal_consistency(p: Proof) -> None:
    """If p = ΣΘ^{i→k} p^{i→k} at each stage, payoffs are bounded, and Θ has no external regret r
    on the experts that it draws, then p has no internal regret R on the actions that it draws."""
    H, I, theta, x, U, V, earns = _play_of_experts(p)
    B, delta, h, w = p.real("B"), I.identity, H.any(), H.draws.any()
    bounded = p.given_at_most(U**2, B**2)
    expert, action = w.parts
    q = p.define("q", (theta[h, expert] * x[h, action]).over(w)).over(h)
    play = Process(p, q)

    def external(r: Term, h: Index, w: Index) -> Term:
        return r + V[h] - V[h][w.parts[0].parts]

    r = p.recursion("r", H, zero_matrix(I), external)
    R = internal_sums(p, H, I, U, lambda _, w: delta[w.parts[1]])
    i, k = I.any("i"), I.any("k")
    known = p.given_equal(play.limit(_per_stage(r[h, i, k], h)), 1)
    p.instance(U=0)

    laws, experts = p.use(experts_are_laws, x=x[h]), _experts(I, x[h])
    between_experts = p.use(
        gains_are_bounded, x=experts[i, k], y=experts[expert.parts], U=U[h], by=[laws, bounded]
    )
    (gain,) = p.use(gains_are_bounded, x=delta[k], y=delta[i], U=U[h], by=bounded)
    played = delta[action, i]
    between_actions = p.at_most(
        played * (U[h, k] - U[h, i]) ** 2,
        4 * B**2,
        slack=played * gain + 4 * B**2 * (1 - played) ** 2,
    )
    X, Y = R[h, i, k].over(h), r[h, i, k].over(h)
    reasons = known, earns, between_experts, between_actions
    p.conclude(*p.use(same_drift, q=q, X=X, Y=Y, B=2 * B, by=reasons))


@proof
def mixes_have_a_fixed_point(p: Proof) -> None:
    """Whatever the mixes Q[i] of the learners, some law p is pQ."""
    (I,) = p.sets("I")
    Q = p.law("Q", I, I)
    balanced = p.use(invariant_law, A=Q)
    x = p.witness("p", balanced.term("x"))
    p.conclude(p.at_most(0, x, by=balanced), p.equal(x.sum(), 1, by=balanced))
    p.conclude(p.equal(x, x @ Q, by=balanced))


def _play_of_shares(p: Proof) -> tuple[Histories, Term, Term, Term, Term]:
    """Learner i plays Q[i] and is paid p(i)U, and r[i] is its regret. They earn what p does."""
    H = Histories(I := p.sets("I")[0])
    Q, x, U, h = p.law("Q", H, I, I), p.law("p", H, I), p.real("U", H, I), H.any()
    fixed = p.given_equal(x[h], x[h] @ Q[h])

    def external(r: Term, h: Index, _: Index) -> Term:
        return r + I.each(lambda i: x[h, i] * U[h] - Q[h, i] @ (x[h, i] * U[h]))

    return H, x, U, p.recursion("r", H, zero_matrix(I), external), fixed @ U[h]


@proof
def swap_regret_is_a_sum(p: Proof) -> None:
    """If p = pQ at each stage, then after every history the swap regret is the sum of the learners'
    external regrets r. On mixed payoffs a swap φ gains Σ R[i, φ(i)]: none gains more than that sum,
    and one gains as much."""
    H, x, U, r, earns = _play_of_shares(p)
    I, h, i = H.draws, H.any(), H.draws.any()
    swap = p.choice("φ", I, I)
    R = internal_sums(p, H, I, U, lambda h, _: x[h])
    # The two regrets differ by a constant on each row, and these constants sum to 0.
    offset, k = I.each(lambda i: r[h, i, i]), I.any()
    with p.induction_on(h, R[h, i, k], "=", r[h, i, k] - offset[i]) as rows:
        pass
    with p.induction_on(h, offset.sum(), "=", 0, by=earns) as cancels:
        pass
    p.rewrite(rows)
    total = r[h].max(axis=1).sum()
    room = p.use(below_maximum, u=r[h, i])[0][swap(i)].over(i).sum()
    p.conclude(p.at_most(I.sum(lambda i: R[h, i, swap(i)]), total, slack=room, by=cancels))
    attained = p.use(maximum_attained, u=r[h, i])
    gain = R[h, i, attained.element("best")].over(i).sum()
    p.conclude(p.equal(gain, total, using=attained[0].over(i).sum(), by=cancels))


@proof
def shares_give_swap_consistency(p: Proof) -> None:
    """If p = pQ at each stage, payoffs are bounded, and no learner has external regret r, then on
    the actions drawn no swap φ has regret S."""
    H, x, U, r, earns = _play_of_shares(p)
    I, h, i, k, w = H.draws, H.any(), H.draws.any("i"), H.draws.any("k"), H.draws.any()
    B, swap, play, delta = p.real("B"), p.choice("φ", I, I), Process(p, x), I.identity
    bounded = p.given_at_most(U**2, B**2)
    S = p.recursion("S", H, 0, lambda S, h, i: S + U[h, swap(i)] - U[h, i])
    known = p.given_equal(play.limit(_per_stage(r[h, i, k], h)), 1)
    p.instance(U=0)

    own = I.each(lambda i: r[h, i, swap(i)])
    means = _per_stage(own[i], h).over(i)
    parts = p.use(below_positive_part, u=means[i, h])[0].over(i).sum()
    X = _per_stage(own.sum(), h)
    mixed = p.use(limit_by_comparison, q=x, X=X, Y=means, c=1, by=[known.subs(k, swap(i)), parts])

    (drawn,) = p.use(gains_are_bounded, x=delta[swap(w)], y=delta[w], U=U[h], by=bounded)
    gains = I.each(lambda i: U[h, swap(i)] - U[h, i])
    mean = p.use(jensen_for_squares, x=x[h], u=gains)[0] + x[h] @ drawn.over(w)
    step = own.sum().subs(h, h.then(w)) - own.sum()
    same = p.equal(step, x[h] @ gains, by=earns)
    short = p.at_most(step**2, 4 * B**2, slack=mean - same * (step + x[h] @ gains))
    reasons = mixed, earns, drawn, short
    p.conclude(*p.use(same_drift, q=x, X=S, Y=own.sum().over(h), B=2 * B, by=reasons))
