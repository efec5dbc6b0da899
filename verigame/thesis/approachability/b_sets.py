"""The proofs of Blackwell's theorem, of his linear program, and of the condition on normals."""

from __future__ import annotations

from verigame.claims import proof
from verigame.symbolic import Fact, Lemma, Proof, Term
from verigame.symbolic.library.foundations import minimax
from verigame.symbolic.library.functions import from_squares
from verigame.symbolic.library.laws import (
    below_sum,
    cauchy_schwarz,
    maximum_below,
    mean_below_maximum,
)
from verigame.symbolic.library.processes import any_process
from verigame.thesis.approachability.plays import RepeatedGame, mean_of, projections, timed_mean
from verigame.thesis.approachability.rates import blackwell_induction, late_stage


@proof
def blackwell_step_near_target(p: Proof) -> None:
    """After the time T, let a stage of length τ meet Blackwell's condition and have
    E‖ρ − π‖² ≤ K. Then it adds at most τ²K to the mean of (time · distance to π)²."""
    W, D = p.sets("Ω D")
    T, tau, K = p.nonnegative("T"), p.nonnegative("τ"), p.real("K")
    x, rho, z, pi = p.law("x", W), p.real("ρ", W, D), p.real("z", D), p.real("π", D)
    condition = p.given_at_most(T * (x @ (rho - pi) @ (z - pi)), 0)
    near = p.given_at_most(x @ ((rho - pi) ** 2).sum(axis=1), K)
    after = x @ ((T * z + tau * rho - (T + tau) * pi) ** 2).sum(axis=1)
    bound = T**2 * (z - pi).norm2() + tau**2 * K
    p.at_most(after, bound, slack=2 * tau * condition + tau**2 * near)


@Lemma
def potential_grows(p: Proof) -> None:
    """Let the payoffs have the squared diameter K, and let every stage but the first meet
    Blackwell's condition. Then a stage of length τ adds at most τ²K to the mean of (T d)²."""
    play, (D,) = any_process(p), p.sets("D")
    H, q = play.histories, play.law
    h, w, v = H.any(), H.draws.any(), H.draws.any()
    rho, pi, K = p.real("ρ", H.draws, D), p.real("π", H, D), p.real("K")
    durations, times, z = timed_mean(p, "z", H, rho, p.real("z₀", D))
    T, tau, after = times[h.stage], durations[h.stage], h.then(w)
    squares, _ = projections(p, H, z, pi)
    condition = p.given_at_most(T * (q[h] @ (rho - pi[h]) @ (z[h] - pi[h])), 0)
    diameter = p.given_at_most((rho[w] - rho[v]).norm2(), K)
    p.instance({"z₀": 0}, ρ=0, π=0, τ=1)

    with p.induction_on(h, T * (z[h] - rho[v]).norm2(), "≤", T * K) as inside:
        slack = inside + tau * diameter + T * tau / (T + tau) * (z[h] - rho[w]).norm2()
        p.at_most((T + tau) * (z[after] - rho[v]).norm2(), (T + tau) * K, slack=slack)
    # ‖ρ − π‖² + d² = ‖ρ − z‖² + 2⟨ρ − π, z − π⟩, so both are small even if π is far from 0.
    jump = q[h] @ ((rho - pi[h]) ** 2).sum(axis=1)
    small = p.at_most(T * (jump + squares[h]), T * K, slack=q[h] @ inside.over(v) + 2 * condition)
    V = (T**2 * squares[h]).over(h)
    goal = play.next_mean(V)[h], V[h] + tau**2 * K

    def first_stage(_: Fact) -> Fact:
        p.rewrite(p.equal(T, 0))
        spare = (small + T * jump).subs(h, after)
        return p.at_most(*goal, slack=tau * (q[h] @ spare.over(w)))

    def later(_: Fact) -> Fact:
        near = p.at_most(jump, K, slack=small / T + squares[h])
        here = {"T": T, "τ": tau, "x": q[h], "z": z[h], "π": pi[h]}
        (step,) = p.use(blackwell_step_near_target, here, by=[condition, near])
        closer = p.at_most(squares[after], (z[after] - pi[h]).norm2())
        return p.at_most(*goal, slack=step + (T + tau) ** 2 * (q[h] @ closer.over(w)))

    p.conclude(p.split(T, 0, first_stage, later))


@Lemma
def bounded_potential(p: Proof) -> None:
    """Let ‖ρ‖² ≤ B, and let every stage but the first meet Blackwell's condition. Then a stage adds
    at most 4B to the mean of (n d)²."""
    play, (D,) = any_process(p), p.sets("D")
    H, q = play.histories, play.law
    h, w, v = H.any(), H.draws.any(), H.draws.any()
    rho, pi, B = p.real("ρ", H.draws, D), p.real("π", H, D), p.real("B")
    z = mean_of(p, "z", H, rho, p.real("z₀", D))
    _, nearest = projections(p, H, z, pi)
    condition = p.given_at_most(h.length * (q[h] @ (rho - pi[h]) @ (z[h] - pi[h])), 0)
    bounded = p.given_at_most(rho[w].norm2(), B)
    p.instance({"z₀": 0}, ρ=0, π=0)
    slack = 2 * bounded + 2 * bounded.subs(w, v) + (rho[w] + rho[v]).norm2()
    diameter = p.at_most((rho[w] - rho[v]).norm2(), 4 * B, slack=slack)
    reasons = nearest, condition, diameter
    p.conclude(*p.use(potential_grows, τ=1, T=lambda n: n.value, K=4 * B, by=reasons))


def _blackwell_plays(p: Proof, game: RepeatedGame) -> tuple[Term, Term, Term, Fact, Term]:
    """ρ̄, π and d², with the hypotheses that π is nearest and that x separates after stage 1."""
    h, pi = game.H.any("h"), p.real("π", game.H, game.D)
    z = mean_of(p, "ρ̄", game.H, game.cells, game.origin)
    squares, nearest = projections(p, game.H, z, pi)
    separates = p.given_at_most(h.length * (game.x[h] @ game.projected(z[h], pi[h])), 0)
    p.instance(ρ=0, π=0)
    return z, pi, squares, nearest, game.y[h] @ separates


def _conclude_rates(p: Proof, game: RepeatedGame, squares: Term, K: Term, step: Term) -> None:
    """Conclude Blackwell's three bounds, if a stage adds at most K to the mean of (n d)²."""
    late_stage(p)
    V = game.H.each(lambda h: h.length**2 * squares[h])
    p.conclude(*p.use(blackwell_induction, q=game.play.law, V=V, X=squares, K=K, by=step))


@proof
def blackwell_theorem(p: Proof) -> None:
    """Blackwell's theorem with K = 2M. On a closed B-set, let the mix x[h] meet Blackwell's
    condition at every stage but the first. Against every Nature, E d_N² ≤ 4M²/N, the distance
    reaches η after stage N with chance at most 8M²/(η²N), and it tends to 0 almost surely."""
    game = RepeatedGame(p)
    M, bounded = game.bounded(p)
    z, _, squares, nearest, condition = _blackwell_plays(p, game)
    given = {"q": game.play.law, "ρ": game.cells, "z₀": 0, "z": z, "B": M**2}
    (step,) = p.use(bounded_potential, given, by=[nearest, condition, bounded])
    _conclude_rates(p, game, squares, 4 * M**2, step)


@proof
def blackwell_theorem_for_a_bounded_set(p: Proof) -> None:
    """If the set lies within ‖E‖ of 0, Blackwell's theorem also holds with K = M + ‖E‖."""
    game = RepeatedGame(p)
    (M, bounded), size = game.bounded(p), p.nonnegative("‖E‖")
    z, pi, squares, _, condition = _blackwell_plays(p, game)
    h, w, q = game.H.any(), game.H.draws.any(), game.play.law
    within, rho = p.given_at_most(pi[h].norm2(), size**2), game.cells[w]

    (inner, _), short = p.use(cauchy_schwarz, w=1, u=rho, v=-pi[h]), bounded[w.parts]
    reasons = inner, short * size**2, rho.norm2() * within
    (angle,) = p.use(from_squares, a=-rho @ pi[h], b=M * size, by=reasons)
    near = p.at_most((rho - pi[h]).norm2(), (M + size) ** 2, slack=short + within + 2 * angle)
    here = {"T": h.length, "τ": 1, "x": q[h], "ρ": game.cells, "z": z[h], "π": pi[h]}
    premises = condition, q[h] @ near.over(w)
    (step,) = p.use(blackwell_step_near_target, here, K=(M + size) ** 2, by=premises)
    closer = p.at_most(squares[h.then(w)], (z[h.then(w)] - pi[h]).norm2())
    grows = step + (h.length + 1) ** 2 * (q[h] @ closer.over(w))
    _conclude_rates(p, game, squares, (M + size) ** 2, grows)


@proof
def linear_program(p: Proof) -> None:
    """The program "minimise v over the mixes x with xG ≤ v" has a solution, which a mix y* of its
    dual certifies. This x minimises the largest entry of xG: no mix x′ does better."""
    I, J = p.sets("I J")
    G, other = p.real("G", I, J), p.law("x′", I)
    game = p.use(minimax, A=-G)
    x, y, v = game.term("x"), p.witness("y*", game.term("y")), p.witness("v", -game.term("v"))
    primal, dual = p.at_most(x @ G, v, by=game), p.at_most(v, G @ y, by=game)
    top = p.use(maximum_below, u=x @ G, c=v, by=primal)
    reasons = top, other @ dual, p.use(mean_below_maximum, x=y, u=other @ G, by=game)
    p.conclude(*game[:2], p.at_most(0, y, by=game), p.equal(y.sum(), 1, by=game), primal, dual)
    p.conclude(p.at_most((x @ G).max(), (other @ G).max(), by=reasons))


@proof
def obtuse_at_projection(p: Proof) -> None:
    """Let π be the projection of z on a convex set, and c a point of the set. As 0 ≤ λ ≤ 1, the
    point π + λ(c − π) lies in the set too, and so it is no nearer to z. Then ⟨c − π, z − π⟩ ≤ 0."""
    (D,) = p.sets("D")
    z, pi, c = p.real("z", D), p.real("π", D), p.real("c", D)
    angle, square = (c - pi) @ (z - pi), (c - pi).norm2()
    whole = 1 + angle.plus + square
    share = p.define("λ", angle.plus / whole)
    nearest = p.given_at_most((z - pi).norm2(), (z - pi - share * (c - pi)).norm2())
    p.conclude(p.at_most(0, share), p.at_most(share, 1, slack=(1 + square) / whole))

    def acute(_: Fact) -> Fact:
        return p.at_most(angle, 0, slack=(nearest * whole**2 / angle**2 + 2 + square) / 2)

    p.conclude(p.split(angle, 0, lambda _: p.at_most(angle, 0), acute))


@proof
def minimisers_approach(p: Proof) -> None:
    """Let x[h] minimise the largest entry of xG in the projected game G[h], and let y*[h] solve the
    dual program. Let some mix x*[h] have x*Gy* ≤ 0. On a B-set, Blackwell's mix is one. On a convex
    set, a response to y* is one, since its payoff lies in the set and so makes an obtuse angle at
    π. Then max xG ≤ 0, and the strategy x keeps Blackwell's bounds."""
    game = RepeatedGame(p)
    H, h, i = game.H, game.H.any("h"), game.I.any("i")
    (_, bounded), pi = game.bounded(p), p.real("π", H, game.D)
    z = mean_of(p, "ρ̄", H, game.cells, game.origin)
    _, nearest = projections(p, H, z, pi)
    G = p.define("G", game.projected(z[h], pi[h]).over(h))
    dual, response = p.law("y*", H, game.J), p.law("x*", H, game.I)
    optimal = p.given_at_most(game.x[h] @ G[h], G[h, i] @ dual[h])
    lands = p.given_at_most(response[h] @ G[h] @ dual[h], 0)
    p.instance(ρ=0, π=0)
    late_stage(p)
    separates = p.at_most(game.x[h] @ G[h], 0, slack=response[h] @ optimal.over(i) + lands)
    p.conclude(*p.use(maximum_below, u=game.x[h] @ G[h], c=0, by=separates))
    p.conclude(*p.use(blackwell_theorem, by=[bounded, nearest, h.length * separates]))


@proof
def condition_on_normals(p: Proof) -> None:
    """Let q be a proximal normal at e: no point of the set is nearer to e + τq. Then e is the only
    projection π of z = e + τq/2, so Blackwell's condition at z is the condition for q at e."""
    I, J, D = p.sets("I J D")
    rho, x, tau = p.real("ρ", I, J, D), p.law("x", I), p.positive("τ")
    e, q, pi, d = p.real("e", D), p.real("q", D), p.real("π", D), D.any("d")
    z = p.define("z", e + tau * q / 2)
    normal = p.given_at_most((tau * q).norm2(), (e + tau * q - pi).norm2())
    nearest = p.given_at_most((z - pi).norm2(), (z - e).norm2())
    separates = p.given_at_most((x.weigh(rho) - pi) @ (z - pi), 0)
    p.instance(ρ=0, e=0, π=0)
    (entry,) = p.use(below_sum, u=(pi - e) ** 2)
    square = p.at_most((pi[d] - e[d]) ** 2, 0, slack=entry[d] + normal + 2 * nearest)
    sides = [p.use(from_squares, a=gap, b=0, by=square) for gap in (pi[d] - e[d], e[d] - pi[d])]
    same = p.rewrite(p.equal(pi[d], e[d], by=sides))
    p.conclude(same, p.at_most((x.weigh(rho) - e) @ q, 0, slack=2 * separates / tau))


@proof
def condition_on_points(p: Proof) -> None:
    """Conversely, if π is a projection of z, then q = z − π is a proximal normal at π, with τ = 1:
    no point e of the set is nearer to π + q. The condition for q is Blackwell's condition at z."""
    I, J, D = p.sets("I J D")
    rho, x = p.real("ρ", I, J, D), p.law("x", I)
    z, pi, e = p.real("z", D), p.real("π", D), p.real("e", D)
    q = p.define("q", z - pi)
    nearest = p.given_at_most((z - pi).norm2(), (z - e).norm2())
    p.at_most(q.norm2(), (pi + q - e).norm2(), by=nearest)
    p.equal((x.weigh(rho) - pi) @ q, (x.weigh(rho) - pi) @ (z - pi))
