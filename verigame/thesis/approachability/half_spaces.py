"""A half-space is approachable or excludable by a constant mix, whatever the signals."""

from verigame.claims import proof
from verigame.symbolic import Histories, Lemma, Proof
from verigame.symbolic.library.functions import positive_part_grows, positive_part_scales
from verigame.symbolic.library.processes import any_process
from verigame.thesis.approachability.plays import both_draw, mean_of
from verigame.thesis.approachability.rates import blackwell_induction, late_stage


@Lemma
def stays_below(p: Proof) -> None:
    """If each payoff A has a conditional mean of at most v, and (A − v)² ≤ K, then the excess d of
    the mean payoff over v keeps Blackwell's bounds."""
    H = (play := any_process(p)).histories
    A, v, K, h, w = p.real("A", H.draws), p.real("v"), p.nonnegative("K"), H.any(), H.draws.any()
    z, n, q = mean_of(p, "z", H, A, 0), h.length, play.law[h]
    safe, short = p.given_at_most(q @ A, v), p.given_at_most((A - v) ** 2, K)
    late_stage(p)
    V, X = ((n * (z[h] - v)).plus ** 2).over(h), p.define("d", (z - v).plus) ** 2
    (grows,) = p.use(positive_part_grows, u=n * (z[h] - v), r=A[w] - v)
    slack = q @ (grows.over(w) + short) + 2 * (n * (z[h] - v)).plus * safe
    step = p.at_most(play.next_mean(V)[h], V[h] + K, slack=slack)
    (scales,) = p.use(positive_part_scales, c=n, u=z[h] - v)
    covers = scales * (n * (z[h] - v).plus + (n * (z[h] - v)).plus)
    p.conclude(*p.use(blackwell_induction, V=V, X=X, by=[step, covers]))


@proof
def half_space_is_decided(p: Proof) -> None:
    """For the half-space {⟨a, z⟩ ≤ b}, let A = ⟨a, ρ⟩ have the value v and the optimal mixes x* and
    y*, as `linear_program` gives them. They need no signal. Against every y, x* keeps the mean Ā
    from exceeding v, so the half-space is approachable if v ≤ b. Against every x, y* keeps it from
    falling below v, so the half-space is excludable if v > b."""
    I, J = p.sets("I J")
    H = Histories(I * J)
    A, v, K, h = p.real("A", I, J), p.real("v"), p.nonnegative("K"), H.any()
    safe, harsh = p.law("x*", I), p.law("y*", J)
    x, y = p.law("x", H, I), p.law("y", H, J)
    below, above = p.given_at_most(safe @ A, v), p.given_at_most(v, A @ harsh)
    short, cells = p.given_at_most((A - v) ** 2, K), H.draws.each(lambda w: A[w.parts])
    z = mean_of(p, "Ā", H, cells, 0)
    excess, shortfall = p.define("excess", (z - v).plus), p.define("shortfall", (v - z).plus)
    late_stage(p)
    held = both_draw(p, H.each(lambda _: safe), y, H, "x*⊗y").law
    p.conclude(*p.use(stays_below, q=held, A=cells, z=z, d=excess, by=[y[h] @ below, short]))
    pushed = both_draw(p, x, H.each(lambda _: harsh), H, "x⊗y*").law
    p.conclude(
        *p.use(stays_below, q=pushed, A=-cells, z=-z, v=-v, d=shortfall, by=[x[h] @ above, short])
    )
